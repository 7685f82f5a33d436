//! Pass traits, pipeline syntax, the analysis cache and the parallel scheduler.

//! Pass traits, pipeline syntax and the parallel scheduler. This crate knows no concrete pass.

mod pass;
mod pipeline;
mod registry;
mod report;
mod run;

pub use pass::{CallGraphCx, CallGraphPass, FunctionCx, FunctionPass, ModuleCx, ModulePass, PassError};
pub use pipeline::{Params, Pipeline, PipelineError};
pub use registry::Registry;
pub use report::{Log, Report};
pub use run::{Callees, RunError, RunOptions};

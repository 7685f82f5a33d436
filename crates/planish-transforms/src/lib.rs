//! Planish's passes and the edit utilities they share.

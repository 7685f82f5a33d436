//! Running other compilers with Planish as their optimizer. This crate knows no IR.

#[cfg(unix)]
pub mod cc;

planish_source::bundle!();

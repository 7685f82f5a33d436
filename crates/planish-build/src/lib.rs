//! Running other compilers with Planish as their optimizer. This crate knows no IR.

#[cfg(unix)]
pub mod cargo;
#[cfg(unix)]
pub mod cc;
#[cfg(unix)]
mod error;
#[cfg(unix)]
mod fingerprint;
#[cfg(unix)]
mod jobserver;
#[cfg(unix)]
mod optimizer;

planish_source::bundle!();

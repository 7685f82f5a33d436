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
#[cfg(unix)]
mod parts;
#[cfg(unix)]
mod process;

planish_source::bundle!();

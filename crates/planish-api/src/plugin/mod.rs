//! Plugins: passes in a shared library that `planish -load FILE` loads. `planish --new-plugin DIR` writes one.
//!
//! A plugin is a `cdylib` that names its `register` function in [`export_plugin!`](crate::export_plugin). It must be
//! built by the same compiler, from the same Planish, as the command; its profile may differ.

mod abi;
mod refusal;
#[cfg(feature = "passes")]
mod testing;

#[doc(hidden)]
pub use abi::{Header, HostAllocator};
pub use refusal::Refusal;
#[cfg(feature = "passes")]
pub use testing::{check_on_text, run_on_text};

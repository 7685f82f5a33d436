//! Loading plugins, and writing the crate of a new one.

mod library;
mod loader;
pub(crate) mod scaffold;

pub use loader::Loader;

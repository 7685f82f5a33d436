//! Copying code: some blocks within a function, or a whole function, within its module or into another.
//!
//! A function is copied by one routine ([`body`]). What differs between a copy in the same module ([`function`]) and
//! one in another ([`import`]) is how types, constants and metadata are translated.

mod blocks;
mod body;
mod error;
mod function;
mod identities;
mod import;
mod map;
mod metadata;
mod signature;
mod tables;
mod types;

pub use blocks::can_clone_inst;
pub use blocks::repair_value;
pub use blocks::{can_clone_blocks, clone_blocks, clone_blocks_with, clone_loop, repair_outside_uses};
pub use body::copy_body_unchanged;
pub use error::CloneError;
pub(crate) use function::copy_blocks_across;
pub use function::{Cloned, clone_function, clone_with_signature, scratch_copy, specialize_function};
pub(crate) use identities::FreshIdentities;
pub use import::{clone_function_into, clone_functions_into};
pub use map::CloneMap;
pub use signature::ArgSource;

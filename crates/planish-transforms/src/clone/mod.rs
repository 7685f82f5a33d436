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
mod redirect;
mod signature;
mod tables;
mod types;

pub(crate) use blocks::can_clone_inst;
pub(crate) use blocks::repair_value;
pub use blocks::{can_clone_blocks, clone_blocks, clone_blocks_with, clone_loop, repair_outside_uses};
pub use error::CloneError;
pub use function::{Cloned, clone_function, clone_with_signature, scratch_copy, specialize_function};
pub(crate) use identities::FreshIdentities;
pub use import::{clone_function_into, clone_functions_into};
pub use map::CloneMap;
use planish_pass::Registry;
pub use signature::ArgSource;

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("clone-functions", "Replace each function by a clone of it, to test cloning", redirect::run);
}

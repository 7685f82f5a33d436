//! Copying code: some blocks within a function, or a whole function, within its module or into another.

mod blocks;
mod identities;
mod map;

pub use blocks::{can_clone_blocks, clone_blocks, clone_blocks_with, clone_loop, repair_outside_uses};
pub(crate) use identities::FreshIdentities;
pub use map::CloneMap;

//! Edits that several passes need, built on the public editor.

mod dead;
mod promote;
mod salvage;
mod sanitizers;
mod ssa;
mod variables;

pub use dead::{erase_if_dead, erase_salvaging, is_dead, is_removable};
pub use promote::{Promoter, drop_hint, is_hint, is_lifetime_marker, promotable_type};
pub use salvage::salvage_debug_users;
pub use sanitizers::checks_loads;
pub use ssa::SsaBuilder;
pub use variables::{SlotVariable, variable_size};

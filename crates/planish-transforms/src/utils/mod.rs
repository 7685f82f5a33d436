//! Edits that several passes need, built on the public editor.

mod dead;
mod salvage;

pub use dead::{erase_if_dead, erase_salvaging, is_dead, is_removable};
pub use salvage::salvage_debug_users;

//! Keeping a run of replacements linear.
//!
//! Where each value of a chain is replaced by the one before it, last first, the uses pile up and all move at every
//! step. A pass avoids that by putting off each value that has gathered a pile, and taking those in reverse at the end.

use planish_ir::{Body, Inst};

/// More uses than this are a pile.
pub const PILE: usize = 256;

/// Whether replacing `inst` is better put off.
pub fn has_pile_of_uses(body: &Body, inst: Inst) -> bool {
    body.users(inst).nth(PILE).is_some()
}

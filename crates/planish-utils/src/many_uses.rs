//! Keeping a run of replacements linear.
//!
//! Where each value of a chain is replaced by the one before it, last first, the uses pile up and all move at every
//! step. A pass avoids that by putting off each value that has many uses, and taking those in reverse at the end.

use planish_ir::{Body, Inst};

/// The most uses that a value may have and still be replaced at once.
pub const MANY_USES: usize = 256;

/// Whether replacing `inst` is better put off.
pub fn has_many_uses(body: &Body, inst: Inst) -> bool {
    body.users(inst).nth(MANY_USES).is_some()
}

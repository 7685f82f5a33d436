//! What an `alloca` allocates.

use super::{Body, Inst};
use crate::Op;

/// Stack slots.
impl Body {
    /// The bytes that `inst` allocates, if it is an `alloca` and they are a fixed number.
    #[doc(alias = "getAllocationSize")]
    #[inline]
    #[track_caller]
    pub fn slot_size(&self, inst: Inst) -> Option<u64> {
        let Op::Alloca(alloca) = self.op(inst) else { return None };
        let count = self.as_int(self.operand(inst, 0))?.to_u64()?;
        self.cx.alloc_size(alloca.ty).fixed()?.checked_mul(count)
    }

    /// Whether `inst` is an `alloca` that is part of the function's frame: it runs once and has a constant count.
    /// Any other can be freed by a `stackrestore`, which does not name it, and its place be given to another.
    #[doc(alias = "isStaticAlloca")]
    #[inline]
    #[track_caller]
    pub fn is_static_slot(&self, inst: Inst) -> bool {
        matches!(self.op(inst), Op::Alloca(alloca) if !alloca.inalloca)
            && self.block_of(inst) == self.entry()
            && self.as_int(self.operand(inst, 0)).is_some()
    }
}

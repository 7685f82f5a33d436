//! Pointers as a base and a constant offset.

use planish_ir::{Flags, Int, Op, Value};

use super::Facts;
use crate::constant_folding::ConstAddress;

/// How many `getelementptr` instructions are looked through.
const MAX_STEPS: usize = 8;

/// A scalar pointer, taken apart by [`Facts::base_and_offset`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseAndOffset {
    /// The pointer that the offset counts from.
    pub base: Value,
    /// In bytes, as wide as the pointer's index type.
    pub offset: Int,
    /// Whether every step from the base was `inbounds`.
    pub in_bounds: bool,
}

impl Facts<'_> {
    /// Strips constant offsets from `pointer`, up to a limit; `None` if it is no scalar pointer.
    #[doc(alias("GetPointerBaseWithConstantOffset", "stripAndAccumulateConstantOffsets"))]
    #[track_caller]
    pub fn base_and_offset(&self, pointer: Value) -> Option<BaseAndOffset> {
        let cx = self.symbols.cx();
        let width = cx.data_layout().index_width(self.body.ty(pointer).addr_space()?);
        let mut parts = BaseAndOffset { base: pointer, offset: Int::zero(width), in_bounds: true };
        let mut step_back = |base: Value, offset: Int, in_bounds: bool| {
            parts = BaseAndOffset { base, offset: parts.offset.add(&offset), in_bounds: parts.in_bounds && in_bounds };
            base
        };
        let mut current = pointer;
        for _ in 0..MAX_STEPS {
            let Some((gep, Op::Gep(source))) = self.body.definition(current) else { break };
            let indices = self.body.operands(gep).skip(1).map(Value::as_const);
            let Some(offset) = cx.gep_offset(source, indices, width) else { break };
            current = step_back(self.body.operand(gep, 0), offset, self.body.flags(gep).contains(Flags::INBOUNDS));
        }
        if let Some(ConstAddress { base, offset, in_bounds, .. }) =
            current.as_const().and_then(|constant| self.folder().address(constant))
        {
            step_back(base.into(), offset, in_bounds);
        }
        Some(parts)
    }

    /// Whether two pointers lie strictly inside different globals or stack slots, and so are unequal. Two slots count
    /// only if their lifetimes overlap: others may be given one address.
    #[track_caller]
    pub fn are_in_different_objects(&self, a: &BaseAndOffset, b: &BaseAndOffset) -> bool {
        self.body.assert_contains(a.base);
        self.body.assert_contains(b.base);
        let is_inside = |pointer: &BaseAndOffset| {
            self.exclusive_size(pointer.base).zip(pointer.offset.to_u64()).is_some_and(|(size, offset)| offset < size)
        };
        let slots = a.base.as_inst().zip(b.base.as_inst());
        a.base != b.base && is_inside(a) && is_inside(b) && slots.is_none_or(|(a, b)| self.lifetimes_overlap(a, b))
    }

    fn exclusive_size(&self, object: Value) -> Option<u64> {
        match object.as_inst() {
            Some(inst) => self.body.slot_size(inst).filter(|_| self.body.is_static_slot(inst)),
            None => self.folder().exclusive_size(object.as_global()?),
        }
    }
}

//! Accesses through a choice between a pointer and null, which must have chosen the pointer.
//!
//! That is how a result that may be an error looks once inlined. Without the choice, a stack slot can be promoted.

use planish_ir::{DomTree, Flags, Inst, Op, Position, Value};
use smallvec::SmallVec;

use super::Combiner;

/// How many offsets may lie between the choice and the access.
const MAX_OFFSETS: usize = 3;
/// Wider phis are left alone.
const MAX_INPUTS: usize = 8;

impl Combiner<'_> {
    /// Rebases operand `index` of `access`, which is its address.
    #[doc(alias = "simplifyNonNullOperand")]
    pub(super) fn skip_null_choice(&mut self, access: Inst, index: usize) -> Option<Value> {
        let pointer = self.body.operand(access, index);
        let ((mut inst, mut op), mut depth) = (self.body.definition(pointer)?, 0);
        // An offset from null that is in bounds is zero.
        while matches!(op, Op::Gep(_)) && self.body.flags(inst).contains(Flags::INBOUNDS) && depth < MAX_OFFSETS {
            (inst, op) = self.body.definition(self.body.operand(inst, 0))?;
            depth += 1;
        }
        let mut address = self.non_null_choice(inst, op).filter(|_| !self.facts().null_is_valid(self.body.ty(inst)))?;
        let bases = std::iter::successors(pointer.as_inst(), |&gep| self.body.operands(gep).next()?.as_inst());
        let offsets: SmallVec<[Inst; MAX_OFFSETS]> = bases.take(depth).collect();
        self.resolve_selects_by_dereference(inst, access);
        for &gep in offsets.iter().rev() {
            let copy = self.body.insert_copy(Position::Before(gep), gep, |operand| operand);
            self.body.set_operand(copy, 0, address);
            address = self.push_new(copy);
        }
        Some(self.set_operand(access, index, address))
    }

    /// The one pointer other than null that a `select` or a phi can be.
    fn non_null_choice(&self, inst: Inst, op: Op) -> Option<Value> {
        let body = &*self.body;
        let (skipped, step) = match op {
            Op::Select => (1, 1),
            Op::Phi if body.incoming(inst).len() <= MAX_INPUTS => (0, 2),
            _ => return None,
        };
        let mut choices = body.operands(inst).skip(skipped).step_by(step).filter(|&choice| !self.is_null(choice));
        let only = choices.next().filter(|&first| first != inst && choices.all(|choice| choice == first))?;
        // What strictly dominates a phi has not changed since the phi took it.
        let is_available = op == Op::Select
            || only.as_inst().is_none_or(|definition| {
                body.block_of(definition) != body.block_of(inst)
                    && self.cx.analysis::<DomTree>(body).dominates_inst(body, definition, inst)
            });
        is_available.then_some(only)
    }
}

//! Conditional stores that can run on every path: `if (c) *p = x` becomes `*p = c ? x : *p`.

use planish_analysis::for_each_pointer_use;
use planish_ir::{Block, Inst, Op, Position, Value};
use planish_utils::{merge_annotations, moves_exactly};

use super::SimplifyCfg;

/// How many instructions before the branch are searched for an access to the same place.
const MAX_DISTANCE: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct SpeculatableStore {
    pub inst: Inst,
    /// The load or store that shows what the place holds at the branch.
    earlier: Inst,
}

impl SimplifyCfg<'_, '_> {
    /// The store that `arm` ends with, if `block` can write that place without a trap or a data race.
    #[doc(alias = "isSafeToSpeculateStore")]
    pub(super) fn speculatable_store(&self, block: Block, arm: Block) -> Option<SpeculatableStore> {
        let body = &*self.body;
        let inst = body.prev_inst(body.terminator(arm))?;
        let Op::Store(access) = body.op(inst) else { return None };
        let [value, address] = body.first_operands(inst);
        let ty = body.ty(value);
        let is_scalar = ty.is_int() || ty.is_ptr() || ty.is_float() && moves_exactly(self.symbols, body, ty);
        if !access.is_simple() || !is_scalar {
            return None;
        }
        for earlier in body.insts_reversed(block).skip(1).take(MAX_DISTANCE) {
            let (held, is_store, theirs) = match body.op(earlier) {
                Op::Store(theirs) => (body.operand(earlier, 0), true, theirs),
                Op::Load(theirs) => (earlier.into(), false, theirs),
                _ if self.symbols.has_side_effects(body, earlier) => return None,
                _ => continue,
            };
            let is_same_place = body.address(earlier) == Some(address) && body.ty(held) == ty;
            if !theirs.is_simple() || is_store && !is_same_place {
                return None;
            }
            if is_same_place && (is_store || self.can_write_back(earlier)) {
                return Some(SpeculatableStore { inst, earlier });
            }
        }
        None
    }

    /// Whether what `load` read can be stored again: it is whole, and its stack slot is known to no other thread.
    fn can_write_back(&self, load: Inst) -> bool {
        let body = &*self.body;
        let address = body.operand(load, 0);
        let base = |&pointer: &Value| match body.definition(pointer)? {
            (gep, Op::Gep(_)) => Some(body.operand(gep, 0)),
            _ => None,
        };
        let root = std::iter::successors(Some(address), base).take(MAX_DISTANCE).last().unwrap_or(address);
        let is_slot = matches!(body.definition(root), Some((_, Op::Alloca(_))));
        // One byte of poison would spread to its neighbours, and so would metadata that the value breaks.
        if !is_slot || !self.facts().is_never_poison(load.into()) && !self.is_branched_on(load) {
            return false;
        }
        let mut is_private = true;
        for_each_pointer_use(self.symbols, body, root, |_, captured| is_private &= captured.is_empty()) && is_private
    }

    /// Whether the branch that ends the block of `load` compares it, and so is undefined if it is poison.
    fn is_branched_on(&self, load: Inst) -> bool {
        let body = &*self.body;
        let condition = body.definition(body.operand(body.terminator(body.block_of(load)), 0));
        matches!(condition, Some((compare, Op::ICmp(_) | Op::FCmp(_))) if body.operands(compare).any(|it| it == load))
    }

    /// Makes a store that was just moved ahead of `branch` keep the old value, unless the condition is `was_taken_if`.
    pub(super) fn store_unconditionally(&mut self, store: SpeculatableStore, branch: Inst, was_taken_if: bool) {
        let SpeculatableStore { inst, earlier } = store;
        let (new, is_overwritten) = (self.body.operand(inst, 0), matches!(self.body.op(earlier), Op::Store(_)));
        let old = if is_overwritten { self.body.operand(earlier, 0) } else { earlier.into() };
        let chosen = self.select_for(branch, None, if was_taken_if { [new, old] } else { [old, new] });
        self.body.move_inst(inst, Position::Before(branch));
        self.body.set_operand(inst, 0, chosen);
        if let Op::Load(access) = self.body.op(earlier) {
            return self.body.set_op(inst, Op::Store(access));
        }
        merge_annotations(self.body, inst, earlier);
        let body = &*self.body;
        let mut later = std::iter::successors(body.next_inst(earlier), |&inst| body.next_inst(inst));
        if later.find(|&inst| body.op(inst).can_access_memory()) == Some(inst) {
            self.body.erase(earlier);
        }
    }
}

//! Hoisting the code that both successors of a branch start with, and sinking what all predecessors end with.

use planish_ir::{AttrKind, Block, Inst, Intrinsic, MdKind, Op, Position, Type, Value};
use smallvec::SmallVec;

use super::speculate::two_targets;
use super::{Applied, SimplifyCfg};
use planish_utils::{accepts_return_value_handoff, merge_annotations};

/// Code is not sunk from more predecessors than this.
const MAX_PREDECESSORS: usize = 32;

impl SimplifyCfg<'_, '_> {
    /// Moves the instructions that both successors start with ahead of the branch.
    #[doc(alias = "hoistCommonCodeFromSuccessors")]
    pub(super) fn hoist_common_code(&mut self, block: Block) -> Applied {
        let branch = self.body.terminator(block);
        let arms = two_targets(self.body, branch).filter(|arms| {
            self.options.hoist_common && arms.iter().all(|&arm| arm != block && self.has_single_entry(arm))
        })?;
        let mut applied = None;
        while let [Some(kept), Some(duplicate)] = arms.map(|arm| self.body.first_inst(arm))
            && self.can_merge(kept, duplicate)
            && self.body.operands(kept).eq(self.body.operands(duplicate))
            && !self.would_split_return_value_handoff(kept, duplicate)
        {
            merge_annotations(self.body, kept, duplicate);
            self.body.move_inst(kept, Position::Before(branch));
            self.replace_duplicate(duplicate, kept);
            applied = Some(());
        }
        applied
    }

    /// Whether hoisting the two would separate one from the ARC call that must directly follow it to take its result.
    fn would_split_return_value_handoff(&self, kept: Inst, duplicate: Inst) -> bool {
        let body = &*self.body;
        let [Some(one), Some(other)] = [kept, duplicate].map(|inst| body.next_inst(inst)) else { return false };
        (accepts_return_value_handoff(body, one) || accepts_return_value_handoff(body, other))
            && !(body.intrinsic(one) == body.intrinsic(other) && self.can_merge(one, other))
    }

    /// Moves the instruction that every predecessor ends with into `block`, if that takes at most one new phi.
    #[doc(alias = "sinkCommonCodeFromPredecessors")]
    pub(super) fn sink_common_code(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        if !self.options.sink_common || self.is_loop_header[block] {
            return None;
        }
        let last_before =
            |jump: Inst| body.prev_inst(jump).filter(|_| body.op(jump) == Op::Br && body.block_of(jump) != block);
        let duplicates: SmallVec<[Inst; 4]> =
            body.users(block).take(MAX_PREDECESSORS + 1).map(last_before).collect::<Option<_>>()?;
        let (&kept, others) = duplicates.split_last().filter(|_| (2..=MAX_PREDECESSORS).contains(&duplicates.len()))?;
        if !others.iter().all(|&duplicate| self.can_merge(kept, duplicate)) {
            return None;
        }

        // Either no result is used, or one phi merges them all.
        let result = body.users(kept).next();
        let feeds_result = |duplicate: Inst| match body.single_use(duplicate) {
            Some(only) => Some(only.user) == result && body.block_of_use(only) == body.block_of(duplicate),
            None => result.is_none() && !body.has_uses(duplicate),
        };
        let is_in_block = |value: Value| value.as_inst().is_some_and(|inst| body.block_of(inst) == block);
        if !duplicates.iter().all(|&duplicate| feeds_result(duplicate))
            || result.is_some_and(|phi| !body.op(phi).is_phi() || body.block_of(phi) != block)
            || body.operands(kept).any(is_in_block)
        {
            return None;
        }
        let differs = |&index: &usize| {
            others.iter().any(|&duplicate| body.operand(duplicate, index) != body.operand(kept, index))
        };
        let differing: SmallVec<[usize; 2]> = (0..body.operands(kept).len()).filter(differs).collect();
        if differing.len() > 1
            || differing
                .iter()
                .any(|&index| !duplicates.iter().all(|&duplicate| self.can_replace_operand_with_phi(duplicate, index)))
        {
            return None;
        }

        let varying = differing.first().map(|&index| {
            let input = |&duplicate: &Inst| (body.operand(duplicate, index), body.block_of(duplicate));
            (index, duplicates.iter().rev().map(input).collect::<SmallVec<[_; 4]>>())
        });
        let position = body.insertion_point(block)?;
        self.body.move_inst(kept, position);
        if let Some((index, inputs)) = varying {
            let ty = self.body.ty(inputs[0].0);
            let phi = self.body.at(Position::Start(block)).phi(ty, &inputs);
            self.body.set_operand(kept, index, phi);
        }
        if let Some(phi) = result {
            self.body.replace_and_erase(phi, kept);
        }
        for &duplicate in others {
            merge_annotations(self.body, kept, duplicate);
            self.replace_duplicate(duplicate, kept);
        }
        Some(())
    }

    fn replace_duplicate(&mut self, duplicate: Inst, kept: Inst) {
        if !self.body.ty(duplicate).is_void() {
            self.body.replace_uses(duplicate, kept);
        }
        self.body.erase(duplicate);
    }

    /// Whether the two do the same to their operands, and may become one.
    #[doc(alias = "isSameOperationAs")]
    fn can_merge(&self, one: Inst, other: Inst) -> bool {
        let (body, op) = (&*self.body, self.body.op(one));
        let is_pinned_call = |call| {
            [AttrKind::Convergent, AttrKind::NoMerge].iter().any(|&kind| self.symbols.call_has(&call, kind))
                || op.is_must_tail()
                || matches!(
                    body.intrinsic(one),
                    Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE | Intrinsic::CALLBR_LANDINGPAD)
                )
        };
        let types = |inst| body.operands(inst).map(|operand| body.ty(operand)).chain([body.ty(inst)]);
        // BPF's relocations need this metadata, so it cannot be dropped.
        let access_index = |inst| body.attachment(inst, MdKind::PRESERVE_ACCESS_INDEX);
        op == body.op(other)
            && !(op.is_terminator() || op.is_phi() || op.is_exception_pad() || matches!(op, Op::Alloca(_)))
            && body.ty(one) != Type::TOKEN
            && types(one).eq(types(other))
            && access_index(one) == access_index(other)
            && !body.call(one).is_some_and(is_pinned_call)
    }

    /// Whether a phi may supply operand `index` of `inst` without making it invalid or slow.
    #[doc(alias = "canReplaceOperandWithVariable")]
    fn can_replace_operand_with_phi(&self, inst: Inst, index: usize) -> bool {
        let (body, operand) = (&*self.body, self.body.operand(inst, index));
        let ty = body.ty(operand);
        // SROA cannot promote an alloca whose address passes through a phi.
        let is_slot = matches!(body.definition(operand), Some((_, Op::Alloca(_))));
        let is_swift_error = operand.as_arg().is_some_and(|arg| {
            let attrs = self.symbols.function_attrs(body.function()).param(self.symbols, arg.index());
            attrs.has(self.symbols, AttrKind::SwiftError)
        });
        let suits_op = match body.op(inst) {
            Op::Binary(op) => !op.is_division() || index == 0,
            Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Load(_) | Op::Store(_) => true,
            Op::Gep(_) => index == 0,
            Op::Call(..) => body.call(inst).is_some_and(|call| {
                index < call.args().len() && body.intrinsic(inst).is_none() && call.inline_asm().is_none()
            }),
            _ => false,
        };
        suits_op && !is_slot && !is_swift_error && (ty.is_int() || ty.is_ptr() || ty.is_float() || ty.is_vector())
    }
}

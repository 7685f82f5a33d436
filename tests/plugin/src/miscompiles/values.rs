//! Wrong rewrites of arithmetic and of branches.

use planish::prelude::*;

use super::{offset, on_each};

pub(super) fn register(registry: &mut Registry) {
    registry.function_pass("wrong-nsw", "Keep nsw in turning x - y into x + -y", on_each(keep_nsw));
    registry.function_pass("wrong-operand-order", "Take subtraction to commute", on_each(swap_operands));
    registry.function_pass("wrong-signedness", "Make signed comparisons unsigned", on_each(compare_unsigned));
    registry.function_pass("wrong-extension", "Extend with zeros, not the sign", on_each(extend_with_zeros));
    registry.function_pass("wrong-select", "Turn a select into an `or` that spreads poison", on_each(select_to_or));
    registry.function_pass("wrong-branch", "Swap a branch's targets, but keep its condition", on_each(swap_targets));
    registry.function_pass("wrong-case", "Move a switch's case by one", on_each(move_case));
}

fn keep_nsw(body: &mut Body, inst: Inst) {
    if body.op(inst) != Op::Binary(BinOp::Sub) || !body.flags(inst).contains(Flags::NSW) {
        return;
    }
    let [left, right] = body.first_operands(inst);
    let zero = body.cx().zero(body.ty(inst));
    let negated = body.before(inst).binary(BinOp::Sub, zero, right);
    let sum = body.before(inst).binary(BinOp::Add, left, negated);
    body.set_flags(sum, Flags::NSW); // mark: keep nsw
    body.replace_and_erase(inst, sum);
}

fn swap_operands(body: &mut Body, inst: Inst) {
    if body.op(inst) == Op::Binary(BinOp::Sub) {
        let [left, right] = body.first_operands(inst);
        body.set_operand(inst, 0, right);
        body.set_operand(inst, 1, left);
    }
}

fn compare_unsigned(body: &mut Body, inst: Inst) {
    if let Op::ICmp(predicate) = body.op(inst)
        && predicate.is_signed()
    {
        body.set_op(inst, Op::ICmp(predicate.with_other_sign()));
    }
}

fn extend_with_zeros(body: &mut Body, inst: Inst) {
    if body.op(inst) == Op::Cast(CastOp::SExt) {
        body.set_op(inst, Op::Cast(CastOp::ZExt));
    }
}

fn select_to_or(body: &mut Body, inst: Inst) {
    if body.op(inst) != Op::Select || body.ty(inst) != Type::I1 {
        return;
    }
    let [condition, if_true, if_false] = body.first_operands(inst);
    if if_true == Value::from(Const::bool(true)) {
        let either = body.before(inst).binary(BinOp::Or, condition, if_false);
        body.replace_and_erase(inst, either);
    }
}

fn swap_targets(body: &mut Body, inst: Inst) {
    let is_on_inequality =
        |body: &Body| matches!(body.definition(body.operand(inst, 0)), Some((_, Op::ICmp(IntPredicate::Ne))));
    if body.op(inst) == Op::CondBr && is_on_inequality(body) {
        body.swap_targets(inst);
    }
}

fn move_case(body: &mut Body, inst: Inst) {
    if body.op(inst) != Op::Switch {
        return;
    }
    let Some((last, _)) = body.cases(inst).last() else { return };
    let moved = offset(body, last.into(), 1).filter(|&moved| body.cases(inst).all(|(case, _)| case != moved));
    let index = body.operands(inst).rposition(|operand| operand == Value::from(last));
    if let Some((moved, index)) = moved.zip(index) {
        body.set_operand(inst, index, moved);
    }
}

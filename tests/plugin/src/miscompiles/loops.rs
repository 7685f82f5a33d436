//! Wrong loop passes.

use planish::prelude::*;

use super::offset;

pub(super) fn register(registry: &mut Registry) {
    registry.function_pass("wrong-trip-count", "Go round once more", ForEachLoop(extra_iteration));
    registry.function_pass("wrong-start", "Skip the first iteration", ForEachLoop(skip_first_iteration));
    registry.function_pass("wrong-hoist", "Hoist a load that the loop may overwrite", ForEachLoop(hoist_load));
    registry.function_pass("wrong-exit-value", "Leave with the last value but one", ForEachLoop(stale_exit_value));
}

fn extra_iteration(body: &mut Body, loops: &Loops, current: Loop, _: &mut FunctionCx) {
    let Some(branch) = loops.latch(body, current).map(|latch| body.terminator(latch)) else { return };
    if body.op(branch) != Op::CondBr {
        return;
    }
    match body.definition(body.operand(branch, 0)) {
        Some((test, Op::ICmp(IntPredicate::Slt))) => body.set_op(test, Op::ICmp(IntPredicate::Sle)),
        Some((test, Op::ICmp(IntPredicate::Ult))) => body.set_op(test, Op::ICmp(IntPredicate::Ule)),
        _ => {}
    }
}

fn skip_first_iteration(body: &mut Body, loops: &Loops, current: Loop, _: &mut FunctionCx) {
    let Some(counter) = body.phis(loops.header(body, current)).next() else { return };
    let start = body.operands(counter).enumerate().find_map(|(index, value)| Some((index, offset(body, value, 1)?)));
    if let Some((index, later)) = start.filter(|_| body.incoming(counter).len() == 2) {
        body.set_operand(counter, index, later);
    }
}

fn hoist_load(body: &mut Body, loops: &Loops, current: Loop, _: &mut FunctionCx) {
    let Some(preheader) = loops.preheader(body, current) else { return };
    let has_invariant_address =
        |&inst: &Inst| matches!(body.op(inst), Op::Load(_)) && loops.is_invariant(body, current, body.operand(inst, 0));
    let load = body.insts(loops.header(body, current)).find(has_invariant_address);
    if let Some(load) = load {
        body.move_inst(load, Position::Before(body.terminator(preheader)));
    }
}

fn stale_exit_value(body: &mut Body, loops: &Loops, current: Loop, _: &mut FunctionCx) {
    let Some(latch) = loops.latch(body, current) else { return };
    for phi in body.phis(loops.header(body, current)).collect::<Vec<_>>() {
        let next = body.incoming_from(phi, latch).filter(|&next| !loops.is_invariant(body, current, next));
        let is_outside = |operand: &Use| !loops.contains(body, current, body.block_of(operand.user));
        let exits: Vec<Use> = next.into_iter().flat_map(|next| body.uses(next)).filter(is_outside).collect();
        for Use { user, index } in exits {
            body.set_operand(user, index, phi);
        }
    }
}

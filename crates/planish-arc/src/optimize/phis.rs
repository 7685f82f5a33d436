//! Moves a call on a phi into the predecessors where the phi is not null.

use planish_ir::{Block, Body, Inst, Op, Position, Value};
use smallvec::{SmallVec, smallvec};

use super::Task;
use super::report::PARTIAL_NO_OPS;
use crate::model::{ArcCall, erase_call, for_each_used_object, identity, is_imprecise, is_null, sole_before};

/// How many copies one call may turn into, counting those that move on again.
const MAX_COPIES: usize = 16;

/// How many inputs a phi may have.
const MAX_INPUTS: usize = 256;

pub(super) fn skip_null_inputs(body: &mut Body, task: &mut Task, call: Inst, kind: ArcCall) {
    let is_on_phi = || matches!(body.definition(identity(body, body.operand(call, 0))), Some((_, Op::Phi)));
    let may_move = match kind {
        ArcCall::Autorelease => is_on_phi(),
        ArcCall::Release => is_on_phi() && is_imprecise(body, call),
        _ => false,
    };
    if !may_move {
        return;
    }
    let mut pending: SmallVec<[Inst; 4]> = smallvec![call];
    let mut copies = 0;
    while let Some(call) = pending.pop() {
        let Some(inputs) = inputs_to_move_to(body, task, call, kind) else { continue };
        copies += inputs.len();
        if copies > MAX_COPIES {
            return;
        }
        for (input, block) in inputs {
            let position = Position::Before(body.terminator(block));
            let copy = task.emitter.call(body, position, body.loc(call), kind, &[input]);
            body.set_attachments(copy, body.attachments(call));
            if let Op::Call(_, tail @ Some(planish_ir::TailKind::Tail)) = body.op(call) {
                crate::model::set_tail(body, copy, tail);
            }
            pending.push(copy);
        }
        erase_call(body, call);
        task.report.count(PARTIAL_NO_OPS, 1);
    }
}

fn inputs_to_move_to(body: &Body, task: &Task, call: Inst, kind: ArcCall) -> Option<Vec<(Value, Block)>> {
    let (phi, Op::Phi) = body.definition(identity(body, body.operand(call, 0)))? else { return None };
    let all = Some(body.incoming(phi)).filter(|all| all.len() <= MAX_INPUTS)?;
    let inputs: Vec<_> = all.clone().filter(|&(input, _)| !is_null(body, identity(body, input))).collect();
    let leads_only_here =
        |&(_, block): &(Value, Block)| matches!(body.op(body.terminator(block)), Op::Br | Op::CleanupRet);
    if inputs.len() == all.len() || !inputs.iter().all(leads_only_here) || inputs.len() > 1 {
        return None;
    }
    let is_in_the_way = |inst: Inst| match (kind, ArcCall::of(body, inst)) {
        (ArcCall::Autorelease, other) => matches!(other, Some(ArcCall::PoolPush | ArcCall::PoolPop)),
        // What another release gives up is a count of its own. Any other object may be alive only thanks to this one.
        (_, Some(ArcCall::Release)) => false,
        _ => {
            let mut uses_object = false;
            for_each_used_object(task.emitter.symbols, body, inst, |_| uses_object = true);
            uses_object
        }
    };
    (sole_before(body, call, |inst| inst == phi || is_in_the_way(inst))? == phi).then_some(inputs)
}

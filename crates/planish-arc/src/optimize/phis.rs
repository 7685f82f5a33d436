//! Moves a call on a phi into the one predecessor where the phi is not null.

use planish_ir::{Block, Body, Inst, Op, Position, TailKind, Value};

use super::FunctionState;
use super::report::PARTIAL_NO_OPS;
use crate::model::{ArcCall, erase_call, for_each_used_object, identity, is_imprecise, is_null, set_tail, sole_before};

/// Through how many phis one call may move.
const MAX_MOVES: usize = 16;

/// How many inputs a phi may have.
const MAX_INPUTS: usize = 256;

pub(super) fn skip_null_inputs(body: &mut Body, state: &mut FunctionState, mut call: Inst, kind: ArcCall) {
    let is_on_phi = || matches!(body.definition(identity(body, body.operand(call, 0))), Some((_, Op::Phi)));
    let may_move = match kind {
        ArcCall::Autorelease => is_on_phi(),
        ArcCall::Release => is_on_phi() && is_imprecise(body, call),
        _ => false,
    };
    if !may_move {
        return;
    }
    for _ in 0..MAX_MOVES {
        let Some(inputs) = inputs_to_move_to(body, state, call, kind) else { return };
        let copy = inputs.first().map(|&(input, block)| {
            let copy =
                state.emitter.call(body, Position::Before(body.terminator(block)), body.loc(call), kind, &[input]);
            body.set_attachments(copy, body.attachments(call));
            if let Op::Call(_, tail @ Some(TailKind::Tail)) = body.op(call) {
                set_tail(body, copy, tail);
            }
            copy
        });
        erase_call(body, call);
        state.report.count(PARTIAL_NO_OPS, 1);
        let Some(copy) = copy else { return };
        call = copy;
    }
}

/// The inputs of the phi that are not null, if there is at most one and `call` can move to its predecessor.
fn inputs_to_move_to(body: &Body, state: &FunctionState, call: Inst, kind: ArcCall) -> Option<Vec<(Value, Block)>> {
    let (phi, Op::Phi) = body.definition(identity(body, body.operand(call, 0)))? else { return None };
    let all = Some(body.incoming(phi)).filter(|all| all.len() <= MAX_INPUTS)?;
    let inputs: Vec<_> = all.clone().filter(|&(input, _)| !is_null(body, identity(body, input))).collect();
    let leads_only_here =
        |&(_, block): &(Value, Block)| matches!(body.op(body.terminator(block)), Op::Br | Op::CleanupRet);
    if inputs.len() == all.len() || !inputs.iter().all(leads_only_here) || inputs.len() > 1 {
        return None;
    }
    let blocks_motion = |inst: Inst| match (kind, ArcCall::of(body, inst)) {
        (ArcCall::Autorelease, other) => matches!(other, Some(ArcCall::PoolPush | ArcCall::PoolPop)),
        // Releases commute. A use of any object does not, since this one may be all that keeps it alive.
        (_, Some(ArcCall::Release)) => false,
        _ => {
            let mut uses_object = false;
            for_each_used_object(state.emitter.symbols, body, inst, |_| uses_object = true);
            uses_object
        }
    };
    (sole_before(body, call, |inst| inst == phi || blocks_motion(inst))? == phi).then_some(inputs)
}

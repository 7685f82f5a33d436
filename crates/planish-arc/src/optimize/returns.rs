//! A function that returns what it has just been given by a call need not retain and autorelease it.

use planish_ir::{Body, Inst, Op, Symbols, TailKind};
use smallvec::SmallVec;

use super::FunctionState;
use super::report::RETURN_PAIRS;
use crate::model::{ArcCall, attached_call, erase_call, identity, may_release, set_attached_call, sole_before};

pub(super) fn forward_results(body: &mut Body, state: &mut FunctionState) {
    if !body.result_type().is_ptr() {
        return;
    }
    let ends = body.blocks().map(|block| body.terminator(block));
    let exits: SmallVec<[Inst; 4]> = ends.filter(|&end| body.op(end) == Op::Ret).collect();
    for exit in exits {
        if forward(body, state.emitter.symbols, exit).is_some() {
            state.report.count(RETURN_PAIRS, 1);
        }
    }
}

fn forward(body: &mut Body, symbols: &Symbols, ret: Inst) -> Option<()> {
    let object = identity(body, body.operand(ret, 0));
    let (call, Op::Call(_, tail)) = body.definition(object)? else { return None };
    let step_back = |from: Inst| {
        let inst = sole_before(body, from, |inst| match ArcCall::of(body, inst) {
            Some(ArcCall::KeepResult | ArcCall::KeepAlive) => false,
            Some(_) => true,
            None => inst == call || may_release(symbols, body, inst),
        })?;
        let kind = ArcCall::of(body, inst);
        let is_on_object = |kind: &ArcCall| kind.takes_object() && identity(body, body.operand(inst, 0)) == object;
        Some((inst, kind.filter(is_on_object)))
    };
    let (autorelease, Some(autorelease_kind)) = step_back(ret)? else { return None };
    let (retain, retain_kind) = step_back(autorelease)?;
    let attached = attached_call(body, call);
    let retain_kind = if retain == call { attached } else { retain_kind.filter(|_| attached.is_none()) }?;
    // The callee can hand its result straight to our caller only through a tail call.
    let loses_handoff = retain_kind == ArcCall::RetainResult
        && autorelease_kind == ArcCall::AutoreleaseResult
        && tail != Some(TailKind::Tail);
    if !autorelease_kind.is_autorelease() || !retain_kind.is_retain() || loses_handoff || body.intrinsic(call).is_some()
    {
        return None;
    }
    if retain == call {
        set_attached_call(body, call, None)?;
    } else {
        step_back(retain).filter(|&(before, _)| before == call)?;
        erase_call(body, retain);
    }
    erase_call(body, autorelease);
    Some(())
}

//! Simplifies each ARC call, given its argument and its neighbours.

use planish_ir::{Align, AttrKind, Body, Const, Inst, Op, Position, TailKind, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::report::{AUTORELEASES, NO_OPS, PEEPHOLES};
use super::{Task, phis};
use crate::model::{
    ArcCall, copied_from, equivalent_phis, erase_call, identity, instruction_before, is_inert, is_null, set_tail,
};

/// How many uses of an object, or instructions after a call, one question looks at.
const MAX_STEPS: usize = 64;

pub(super) fn simplify(body: &mut Body, task: &mut Task, calls: &[(Inst, ArcCall)]) {
    for &(call, kind) in calls {
        if body.contains(call)
            && !erase_no_op(body, task, call, kind)
            && !(kind == ArcCall::AutoreleaseResult && cancel_handover(body, task, call))
        {
            simplify_call(body, task, call, kind);
        }
    }
}

fn erase_no_op(body: &mut Body, task: &mut Task, call: Inst, kind: ArcCall) -> bool {
    let symbols = task.emitter.symbols;
    if kind.is_weak() {
        let slots = if matches!(kind, ArcCall::CopyWeak | ArcCall::MoveWeak) { 2 } else { 1 };
        if !body.operands(call).take(slots).any(|slot| is_null(body, slot))
            || symbols.function_attrs(body.function()).has(symbols, AttrKind::NullPointerIsValid)
        {
            return false;
        }
        // This store says `unreachable` without changing the CFG.
        body.before(call).store(Const::TRUE, symbols.poison(Type::ptr(0)), Align::ONE);
        if body.has_uses(call) {
            body.replace_uses(call, symbols.poison(body.ty(call)));
        }
        body.erase(call);
        return true;
    }
    let is_no_op = kind == ArcCall::NoopCast || kind.takes_object() && is_inert(symbols, body, body.operand(call, 0));
    if is_no_op {
        erase_call(body, call);
        task.report.count(NO_OPS, 1);
    }
    is_no_op
}

/// After inlining, a callee's `autoreleaseReturnValue` meets its caller's retain or claim. Does what the runtime would.
fn cancel_handover(body: &mut Body, task: &mut Task, autorelease: Inst) -> bool {
    let is_real_call = |&inst: &Inst| {
        body.call(inst).is_some() && (body.intrinsic(inst).is_none() || ArcCall::of(body, inst).is_some())
    };
    let later = std::iter::successors(body.next_inst(autorelease), |&inst| body.next_inst(inst));
    let Some(taker) = later.take(MAX_STEPS).find(is_real_call) else { return false };
    let Some(kind @ (ArcCall::RetainResult | ArcCall::ClaimResult)) = ArcCall::of(body, taker) else { return false };
    let [given, taken] = [autorelease, taker].map(|call| identity(body, body.operand(call, 0)));
    if given != taken && !equivalent_phis(body, taken).any(|phi| given == phi) {
        return false;
    }
    erase_call(body, autorelease);
    if kind == ArcCall::ClaimResult {
        let (object, loc) = (body.operand(taker, 0), body.loc(taker));
        let release = task.emitter.call(body, Position::Before(taker), loc, ArcCall::Release, &[object]);
        set_tail(body, release, Some(TailKind::Tail));
    }
    erase_call(body, taker);
    task.report.count(PEEPHOLES, 1);
    true
}

fn simplify_call(body: &mut Body, task: &mut Task, mut call: Inst, mut kind: ArcCall) {
    let plain = match kind {
        ArcCall::RetainResult if !(follows_its_call(body, call) || rejoin(body, call).is_some()) => {
            Some(ArcCall::Retain)
        }
        ArcCall::AutoreleaseResult if !may_be_handed_over(body, call) => Some(ArcCall::Autorelease),
        _ => None,
    };
    if let Some(plain) = plain {
        task.emitter.convert(body, call, plain);
        task.report.count(PEEPHOLES, 1);
        kind = plain;
    }
    if kind.is_autorelease() && is_only_use(body, call) {
        let release =
            task.emitter.imprecise_release(body, Position::Before(call), body.loc(call), body.operand(call, 0));
        erase_call(body, call);
        task.report.count(AUTORELEASES, 1);
        (call, kind) = (release, ArcCall::Release);
    }
    task.emitter.mark(body, call, kind);
    phis::skip_null_inputs(body, task, call, kind);
}

fn follows_its_call(body: &Body, retain: Inst) -> bool {
    let object = identity(body, body.operand(retain, 0));
    instruction_before(body, retain).is_some_and(|before| object == before && body.call(before).is_some())
}

/// Moves `retain` back to just after the call that gives its object, if another pass has put plain code in between.
fn rejoin(body: &mut Body, retain: Inst) -> Option<()> {
    let giver = identity(body, body.operand(retain, 0)).as_inst()?;
    body.call(giver).filter(|call| !call.has_attached_call() && body.intrinsic(giver).is_none())?;
    let block = body.block_of(retain);
    let mut earlier = std::iter::successors(body.prev_inst(retain), |&inst| body.prev_inst(inst));
    let last_call = earlier.by_ref().take(MAX_STEPS).find(|&inst| body.call(inst).is_some());
    let position = match last_call {
        Some(call) => (call == giver).then_some(Position::After(giver))?,
        None => {
            let returns_here = matches!(body.op(giver), Op::Invoke(_))
                && body.targets(giver).next() == Some(block)
                && body.single_predecessor(block).is_some();
            body.insertion_point(block).filter(|_| returns_here && earlier.next().is_none())?
        }
    };
    body.set_operand(retain, 0, giver);
    body.move_inst(retain, position);
    Some(())
}

/// Whether the object may be returned, or meet a `retainAutoreleasedReturnValue`.
fn may_be_handed_over(body: &Body, autorelease: Inst) -> bool {
    let object = identity(body, body.operand(autorelease, 0));
    let mut pending: SmallVec<[Value; 4]> = smallvec![object];
    pending.extend(equivalent_phis(body, object).map(Value::from));
    let mut steps = 0..MAX_STEPS;
    while let Some(pointer) = pending.pop() {
        for user in body.users(pointer) {
            let kind = ArcCall::of(body, user);
            if steps.next().is_none() || body.op(user) == Op::Ret || kind == Some(ArcCall::RetainResult) {
                return true;
            }
            if copied_from(body, user).is_some() || body.op(user).is_phi() {
                pending.push(user.into());
            }
        }
    }
    object.as_const().is_some()
}

/// Whether nothing but retains and autoreleases ever looks at the object, so that nothing needs it to be in a pool.
fn is_only_use(body: &Body, autorelease: Inst) -> bool {
    let object = identity(body, body.operand(autorelease, 0));
    // Only a call result qualifies: a caller may go on using an argument.
    let Some(producer) = object.as_inst().filter(|&inst| body.call(inst).is_some()) else { return false };
    let mut pending: SmallVec<[Value; 4]> = smallvec![object];
    let mut steps = 0..MAX_STEPS;
    while let Some(pointer) = pending.pop() {
        for user in body.users(pointer) {
            if steps.next().is_none() || copied_from(body, user).is_none() {
                return false;
            }
            // A later retain, or this call on the next turn of a loop, would find the object dead.
            let is_earlier = body.block_of(user) == body.block_of(autorelease) && body.comes_before(user, autorelease);
            if user != autorelease && !is_earlier && instruction_before(body, user) != Some(producer) {
                return false;
            }
            pending.push(user.into());
        }
    }
    body.block_of(autorelease) == body.targets(producer).next().unwrap_or(body.block_of(producer))
}

//! Simplifies each ARC call, given its argument and its neighbours.

use planish_ir::{Align, AttrKind, Body, Const, Inst, Op, Position, Symbols, TailKind, Type, Value, explain, print};
use smallvec::{SmallVec, smallvec};

use super::report::{AUTORELEASES, NO_OPS, PEEPHOLES};
use super::{FunctionState, phis};
use crate::model::{
    ArcCall, KEEPS_AUTORELEASES, copied_from, equivalent_phis, erase_call, identity, instruction_before, is_inert,
    is_null, set_tail,
};

/// How many uses of an object, or instructions after a call, one query looks at.
const MAX_STEPS: usize = 64;

pub(super) fn simplify(body: &mut Body, state: &mut FunctionState, calls: &[(Inst, ArcCall)]) {
    for &(call, kind) in calls {
        if body.contains(call)
            && !erase_no_op(body, state, call, kind)
            && !(kind == ArcCall::AutoreleaseResult && cancel_handoff(body, state, call))
        {
            simplify_call(body, state, call, kind);
        }
    }
}

fn erase_no_op(body: &mut Body, state: &mut FunctionState, call: Inst, kind: ArcCall) -> bool {
    let symbols = state.emitter.symbols;
    if kind.is_weak() {
        let slots = if matches!(kind, ArcCall::CopyWeak | ArcCall::MoveWeak) { 2 } else { 1 };
        if !body.operands(call).take(slots).any(|slot| is_null(body, slot))
            || symbols.function_attrs(body.function()).has(symbols, AttrKind::NullPointerIsValid)
        {
            return false;
        }
        explain!(body, call, "is undefined: its slot is null");
        // A store to poison marks the code unreachable without changing the CFG.
        body.before(call).store(Const::TRUE, symbols.poison(Type::ptr(0)), Align::ONE);
        if body.has_uses(call) {
            body.replace_uses(call, symbols.poison(body.ty(call)));
        }
        body.erase(call);
        return true;
    }
    let is_no_op = kind == ArcCall::NoopCast || kind.takes_object() && is_inert(symbols, body, body.operand(call, 0));
    if is_no_op {
        explain!(body, call, "does nothing: it is a cast, or its object is not counted");
        erase_call(body, call);
        state.report.count(NO_OPS, 1);
    }
    is_no_op
}

/// After inlining, a callee's `autoreleaseReturnValue` meets its caller's retain or claim. Does what the runtime would.
fn cancel_handoff(body: &mut Body, state: &mut FunctionState, autorelease: Inst) -> bool {
    let is_real_call = |&inst: &Inst| {
        body.call(inst).is_some() && (body.intrinsic(inst).is_none() || ArcCall::of(body, inst).is_some())
    };
    let later = std::iter::successors(body.next_inst(autorelease), |&inst| body.next_inst(inst));
    let Some(consumer) = later.take(MAX_STEPS).find(is_real_call) else { return false };
    let Some(kind @ (ArcCall::RetainResult | ArcCall::ClaimResult)) = ArcCall::of(body, consumer) else { return false };
    let [given, taken] = [autorelease, consumer].map(|call| identity(body, body.operand(call, 0)));
    if given != taken && !equivalent_phis(body, taken).any(|phi| given == phi) {
        return false;
    }
    explain!(body, autorelease, "cancels with {}", print::quoted(body, consumer));
    erase_call(body, autorelease);
    if kind == ArcCall::ClaimResult {
        let (object, loc) = (body.operand(consumer, 0), body.loc(consumer));
        let release = state.emitter.call(body, Position::Before(consumer), loc, ArcCall::Release, &[object]);
        set_tail(body, release, Some(TailKind::Tail));
    }
    erase_call(body, consumer);
    state.report.count(PEEPHOLES, 1);
    true
}

fn simplify_call(body: &mut Body, state: &mut FunctionState, mut call: Inst, mut kind: ArcCall) {
    let plain = match kind {
        ArcCall::RetainResult if !follows_its_call(body, call) && !move_to_producer(body, call) => {
            Some(ArcCall::Retain)
        }
        ArcCall::AutoreleaseResult if !may_be_handed_off(body, call) => Some(ArcCall::Autorelease),
        _ => None,
    };
    if let Some(plain) = plain {
        state.emitter.convert(body, call, plain);
        state.report.count(PEEPHOLES, 1);
        kind = plain;
    }
    if kind.is_autorelease() && !keeps_autoreleases(state.emitter.symbols, body) && is_only_use(body, call) {
        let release =
            state.emitter.imprecise_release(body, Position::Before(call), body.loc(call), body.operand(call, 0));
        erase_call(body, call);
        state.report.count(AUTORELEASES, 1);
        (call, kind) = (release, ArcCall::Release);
    }
    state.emitter.mark(body, call, kind);
    phis::skip_null_inputs(body, state, call, kind);
}

fn follows_its_call(body: &Body, retain: Inst) -> bool {
    let object = identity(body, body.operand(retain, 0));
    instruction_before(body, retain).is_some_and(|before| object == before && body.call(before).is_some())
}

/// Moves `retain` back to just after the call that returns its object, if another pass has put other code in between.
/// Returns whether it did.
fn move_to_producer(body: &mut Body, retain: Inst) -> bool {
    let Some(producer) = identity(body, body.operand(retain, 0)).as_inst() else { return false };
    if body.call(producer).is_none_or(|call| call.has_attached_call()) || body.intrinsic(producer).is_some() {
        return false;
    }
    let Some(position) = position_after_producer(body, producer, retain) else { return false };
    body.set_operand(retain, 0, producer);
    body.move_inst(retain, position);
    true
}

/// The position just after `producer` returns, if no other call lies between there and `retain`.
fn position_after_producer(body: &Body, producer: Inst, retain: Inst) -> Option<Position> {
    let mut earlier = std::iter::successors(body.prev_inst(retain), |&inst| body.prev_inst(inst));
    if let Some(call) = earlier.by_ref().take(MAX_STEPS).find(|&inst| body.call(inst).is_some()) {
        return (call == producer).then_some(Position::After(producer));
    }
    let block = body.block_of(retain);
    let returns_here = matches!(body.op(producer), Op::Invoke(_))
        && body.targets(producer).next() == Some(block)
        && body.single_predecessor(block).is_some();
    if returns_here && earlier.next().is_none() { body.insertion_point(block) } else { None }
}

/// Whether the object may be returned, or meet a `retainAutoreleasedReturnValue`.
fn may_be_handed_off(body: &Body, autorelease: Inst) -> bool {
    let object = identity(body, body.operand(autorelease, 0));
    if object.as_const().is_some() {
        return true;
    }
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
    false
}

fn keeps_autoreleases(symbols: &Symbols, body: &Body) -> bool {
    symbols.function_attrs(body.function()).function(symbols).string(symbols, KEEPS_AUTORELEASES).is_some()
}

/// Whether the object is used only by retains and autoreleases, so that `autorelease` can become a release.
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
            // A later retain, or this call on the next iteration of a loop, would find the object dead.
            let is_earlier = body.block_of(user) == body.block_of(autorelease) && body.comes_before(user, autorelease);
            if user != autorelease && !is_earlier && instruction_before(body, user) != Some(producer) {
                return false;
            }
            pending.push(user.into());
        }
    }
    body.block_of(autorelease) == body.targets(producer).next().unwrap_or(body.block_of(producer))
}

//! Replaces several calls with the one entry point that does the same.

use planish_ir::{Body, Inst, Op, Position, Symbols};

use crate::model::{
    ArcCall, Emitter, erase_call, for_each_used_object, identity, may_release, sole_before, strip_casts,
};

/// How far apart the parts of a `storeStrong` may be.
const MAX_DISTANCE: usize = 64;

/// Folds `autorelease` into the retain that always precedes it.
pub(super) fn retain_autorelease(body: &mut Body, emitter: &Emitter, autorelease: Inst, kind: ArcCall) -> Option<()> {
    let object = identity(body, body.operand(autorelease, 0));
    let is_result = kind == ArcCall::AutoreleaseResult;
    let retain = sole_before(body, autorelease, |inst| match ArcCall::of(body, inst) {
        _ if object == inst => true,
        Some(ArcCall::Retain | ArcCall::RetainResult) => identity(body, body.operand(inst, 0)) == object,
        Some(ArcCall::PoolPush | ArcCall::PoolPop) => true,
        // Fusing would take the autorelease away from the return, and so lose the handoff.
        Some(other) => is_result && !matches!(other, ArcCall::KeepAlive | ArcCall::KeepResult | ArcCall::Release),
        None => is_result && may_release(emitter.symbols, body, inst),
    })?;
    if ArcCall::of(body, retain) != Some(ArcCall::Retain) {
        return None;
    }
    emitter.convert(
        body,
        retain,
        if is_result { ArcCall::RetainAutoreleaseResult } else { ArcCall::RetainAutorelease },
    );
    erase_call(body, autorelease);
    Some(())
}

/// Turns `retain(new); old = load slot; store new, slot; release(old)` into one call at the store.
pub(super) fn store_strong(body: &mut Body, emitter: &Emitter, release: Inst) -> Option<Inst> {
    let symbols = emitter.symbols;
    let (load, Op::Load(access)) = body.definition(identity(body, body.operand(release, 0)))? else { return None };
    let is_plain = access.is_simple() && body.ty(body.operand(load, 0)) == body.ty(load);
    if !is_plain || body.block_of(load) != body.block_of(release) {
        return None;
    }
    let store = overwriting_store(symbols, body, load, release)?;
    let [new, slot] = body.first_operands(store);
    let object = identity(body, new);
    let earlier = std::iter::successors(body.prev_inst(store), |&inst| body.prev_inst(inst));
    let is_retain =
        |inst| ArcCall::of(body, inst) == Some(ArcCall::Retain) && identity(body, body.operand(inst, 0)) == object;
    let retain =
        earlier.take(MAX_DISTANCE).find(|&inst| is_retain(inst) || inst != release && may_release(symbols, body, inst));
    let retain = retain.filter(|&retain| is_retain(retain))?;

    let fused = emitter.call(body, Position::Before(store), body.loc(store), ArcCall::StoreStrong, &[slot, object]);
    body.erase_all(&[store, release]);
    erase_call(body, retain);
    if !body.has_uses(load) {
        body.erase(load);
    }
    Some(fused)
}

/// The store that replaces what `load` read, if `release` can be moved to it.
fn overwriting_store(symbols: &Symbols, body: &Body, load: Inst, release: Inst) -> Option<Inst> {
    let slot = strip_casts(body, body.operand(load, 0));
    let (mut store, mut is_released) = (None, false);
    for inst in std::iter::successors(body.next_inst(load), |&inst| body.next_inst(inst)).take(MAX_DISTANCE) {
        match (body.op(inst), store) {
            _ if inst == release => is_released = true,
            (_, Some(_)) => {
                // The release would move ahead of this, and its `dealloc` may free any object that is only borrowed.
                let mut uses_object = false;
                for_each_used_object(symbols, body, inst, |_| uses_object = true);
                if uses_object || may_release(symbols, body, inst) || symbols.memory_access(body, inst).writes() {
                    return None;
                }
            }
            (Op::Store(access), None) => {
                let [value, address] = body.first_operands(inst);
                let overwrites =
                    access.is_simple() && strip_casts(body, address) == slot && body.ty(value) == body.ty(load);
                if !overwrites {
                    return None;
                }
                store = Some(inst);
            }
            _ if ArcCall::of(body, inst).is_some_and(|kind| kind.is_retain() || kind == ArcCall::KeepAlive) => {}
            _ if symbols.memory_access(body, inst).writes() => return None,
            _ => {}
        }
        if is_released && store.is_some() {
            return store;
        }
    }
    None
}

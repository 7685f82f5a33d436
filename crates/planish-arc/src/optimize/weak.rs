//! Forwards weak loads within a block, and deletes weak slots that are never read.

use planish_analysis::Object;
use planish_ir::{Block, Body, Inst, Op, Position, Symbols, Use, Value, explain, print};
use planish_utils::is_lifetime_marker;
use rustc_hash::FxHashSet;

use super::FunctionState;
use super::report::PEEPHOLES;
use crate::model::{ArcCall, arc_calls, may_release, strip_casts};

/// How many slots' contents are remembered at once.
const MAX_KNOWN: usize = 16;

/// What a weak slot holds.
#[derive(Clone, Copy)]
struct Known {
    slot: Value,
    object: Value,
    /// The kind of call that loaded or stored it.
    source: ArcCall,
}

pub(super) fn simplify(body: &mut Body, state: &mut FunctionState) {
    for block in body.blocks().collect::<Vec<_>>() {
        forward_loads(body, state, block);
    }
    let mut seen = FxHashSet::default();
    for (call, kind) in arc_calls(body) {
        if kind == ArcCall::DestroyWeak
            && body.contains(call)
            && let Some((slot, Op::Alloca(_))) = body.definition(body.operand(call, 0))
            && seen.insert(slot)
        {
            erase_unread_slot(body, state, slot);
        }
    }
}

fn forward_loads(body: &mut Body, state: &mut FunctionState, block: Block) {
    use ArcCall::*;
    let symbols = state.emitter.symbols;
    let mut known = Vec::<Known>::new();
    let mut walk = body.walk(block);
    while let Some(inst) = walk.next(body) {
        let Some(source @ (LoadWeak | LoadWeakRetained | InitWeak | StoreWeak)) = ArcCall::of(body, inst) else {
            if !known.is_empty() && may_change_slots(symbols, body, inst) {
                known.clear();
            }
            continue;
        };
        let slot = strip_casts(body, body.operand(inst, 0));
        let object = if matches!(source, InitWeak | StoreWeak) {
            known.retain(|other| are_apart(symbols, body, slot, other.slot));
            body.operand(inst, 1)
        } else if source == LoadWeak && !body.has_uses(inst) {
            explain!(body, inst, "erased, as it is unused");
            body.erase(inst);
            state.report.count(PEEPHOLES, 1);
            continue;
        } else {
            // The result of `loadWeak` must last as long as the pool.
            let lasts = |earlier: ArcCall| source == LoadWeakRetained || earlier == LoadWeak;
            let earlier = known.iter().find(|other| other.slot == slot && other.object != inst && lasts(other.source));
            if let Some(&Known { object, .. }) = earlier {
                if source == LoadWeakRetained {
                    state.emitter.call(body, Position::Before(inst), body.loc(inst), Retain, &[object]);
                }
                // Only in unreachable code can a value be used before it is defined.
                known.retain(|other| other.object != inst && other.slot != inst);
                explain!(body, inst, "replaced by {}", print::quoted(body, object));
                body.replace_and_erase(inst, object);
                state.report.count(PEEPHOLES, 1);
                continue;
            }
            inst.into()
        };
        if known.len() == MAX_KNOWN {
            known.remove(0);
        }
        known.push(Known { slot, object, source });
    }
}

/// An ordered load releases nothing, but may show that another thread has stored to a slot.
fn may_change_slots(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Load(access) => access.ordering.is_some() && !access.is_unordered(),
        _ => ArcCall::of(body, inst) != Some(ArcCall::PoolPush) && may_release(symbols, body, inst),
    }
}

fn are_apart(symbols: &Symbols, body: &Body, one: Value, other: Value) -> bool {
    let [one, other] = [one, other].map(|slot| Object::of(symbols, body, slot));
    one.root != other.root && one.kind.is_identified() && other.kind.is_identified()
}

fn erase_unread_slot(body: &mut Body, state: &mut FunctionState, slot: Inst) {
    let only_writes = |Use { user, index }| {
        let kind = ArcCall::of(body, user);
        is_lifetime_marker(body, user)
            || index == 0 && matches!(kind, Some(ArcCall::InitWeak | ArcCall::StoreWeak | ArcCall::DestroyWeak))
    };
    if !body.uses(slot).all(only_writes) {
        return;
    }
    explain!(body, slot, "erased: it is a weak reference that is never read");
    for user in body.users(slot).collect::<Vec<_>>() {
        if body.ty(user).is_ptr() && body.operand(user, 1) != user {
            body.replace_uses(user, body.operand(user, 1));
        } else if body.has_uses(user) {
            body.replace_uses(user, state.emitter.symbols.poison(body.ty(user)));
        }
        body.erase(user);
    }
    body.erase(slot);
    state.report.count(PEEPHOLES, 1);
}

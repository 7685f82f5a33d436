//! Shows what is taken out of strong slots, so that a move or a swap becomes retains and releases of the same values.

use planish_analysis::{Aliasing, Analyses};
use planish_ir::{AttrKind, Body, Inst, Op, Position, Symbols, Value};
use rustc_hash::FxHashSet;

use crate::model::{ArcCall, Emitter, arc_calls, identity, is_null};

/// How many instructions before a load are searched for the slot's value.
const MAX_DISTANCE: usize = 32;

/// Returns whether anything changed.
pub(super) fn simplify(body: &mut Body, symbols: &Symbols) -> bool {
    let (emitter, attrs) = (Emitter::new(symbols), symbols.function_attrs(body.function()));
    let is_for_size = attrs.has(symbols, AttrKind::OptSize) || attrs.has(symbols, AttrKind::MinSize);
    let mut has_changed = false;
    for (call, kind) in arc_calls(body) {
        if kind == ArcCall::StoreStrong && !is_for_size && is_null(body, body.operand(call, 1)) {
            spell_out_clearing(body, &emitter, call);
            has_changed = true;
        }
    }
    let calls = arc_calls(body);
    if calls.is_empty() {
        return has_changed;
    }
    let analyses = Analyses::new(symbols);
    let (mut aliasing, mut replaced) = (Aliasing::new(body, &analyses), Vec::new());
    for (call, _) in calls.into_iter().filter(|(_, kind)| matches!(kind, ArcCall::Retain | ArcCall::Release)) {
        if let Some((load, Op::Load(access))) = body.definition(identity(body, body.operand(call, 0)))
            && access.is_simple()
            && let Some(value) = known_value(body, &mut aliasing, load).filter(|&value| value != load)
        {
            body.replace_uses(load, value);
            replaced.push(load);
        }
    }
    // One that was replaced early may have served as the value of another since.
    let unused: FxHashSet<Inst> = replaced.iter().copied().filter(|&load| !body.has_uses(load)).collect();
    let unused: Vec<Inst> = body.all_insts().filter(|inst| unused.contains(inst)).collect();
    body.erase_all(&unused);
    has_changed || !replaced.is_empty()
}

/// `storeStrong` of null has nothing to retain: it moves the object out of the slot, and releases it.
fn spell_out_clearing(body: &mut Body, emitter: &Emitter, call: Inst) {
    let [slot, null] = body.first_operands(call);
    let (ty, loc) = (body.ty(null), body.loc(call));
    let align = emitter.symbols.abi_align(ty);
    let old = body.before(call).load(ty, slot, align);
    body.before(call).store(null, slot, align);
    emitter.call(body, Position::Before(call), loc, ArcCall::Release, &[old.into()]);
    body.erase(call);
}

/// What an earlier load or store in the block shows that `load` gives.
fn known_value(body: &Body, aliasing: &mut Aliasing, load: Inst) -> Option<Value> {
    let region = aliasing.accessed(body, load)?;
    for inst in std::iter::successors(body.prev_inst(load), |&inst| body.prev_inst(inst)).take(MAX_DISTANCE) {
        let value = match body.op(inst) {
            // With other metadata, the earlier load could be poison where this one is not.
            Op::Load(access) if access.is_simple() && body.attachments(inst) == body.attachments(load) => {
                Some(inst.into())
            }
            Op::Store(access) if access.is_simple() => Some(body.operand(inst, 0)),
            _ => None,
        };
        if value.is_some_and(|value| body.ty(value) == body.ty(load)) && body.address(inst) == body.address(load) {
            return value;
        }
        if aliasing.effect(body, inst, region).writes() {
            return None;
        }
    }
    None
}

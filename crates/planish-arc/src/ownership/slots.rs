//! Forwards loads from strong slots, so that a move or a swap becomes retains and releases of the same values.

use planish_analysis::{AliasEvidence, Aliasing, Analyses};
use planish_ir::{Body, Inst, Op, Position, Symbols, Value, explain, print};
use planish_utils::loops::optimizes_for_size;
use rustc_hash::FxHashSet;

use crate::model::{ArcCall, Emitter, arc_calls, identity, is_null};

/// How many instructions before a load are searched for the slot's value.
const MAX_DISTANCE: usize = 32;

/// Returns whether anything changed.
pub(super) fn simplify(body: &mut Body, symbols: &Symbols, evidence: AliasEvidence) -> bool {
    let (emitter, is_for_size) = (Emitter::new(symbols), optimizes_for_size(body, symbols));
    let (mut calls, mut has_changed) = (arc_calls(body), false);
    for (call, kind) in &mut calls {
        if *kind == ArcCall::StoreStrong && !is_for_size && is_null(body, body.operand(*call, 1)) {
            (*call, *kind) = (expand_null_store(body, &emitter, *call), ArcCall::Release);
            has_changed = true;
        }
    }
    let analyses = Analyses::with_alias_evidence(symbols, evidence);
    let (mut aliasing, mut replaced) = (None, Vec::new());
    for (call, _) in calls.into_iter().filter(|(_, kind)| matches!(kind, ArcCall::Retain | ArcCall::Release)) {
        if let Some((load, Op::Load(access))) = body.definition(identity(body, body.operand(call, 0)))
            && access.is_simple()
            && let Some(value) = available_value(body, &analyses, &mut aliasing, load).filter(|&value| value != load)
        {
            explain!(body, load, "replaced by {}", print::quoted(body, value));
            body.replace_uses(load, value);
            replaced.push(load);
        }
    }
    if replaced.is_empty() {
        return has_changed;
    }
    // One that was replaced early may have served as the value of another since.
    let unused: FxHashSet<Inst> = replaced.iter().copied().filter(|&load| !body.has_uses(load)).collect();
    let unused: Vec<Inst> = body.all_insts().filter(|inst| unused.contains(inst)).collect();
    body.erase_all(&unused);
    true
}

/// `storeStrong` of null has nothing to retain: it moves the object out of the slot, and releases it. Returns the
/// release.
fn expand_null_store(body: &mut Body, emitter: &Emitter, call: Inst) -> Inst {
    explain!(body, call, "becomes a load, a store and a release");
    let [slot, null] = body.first_operands(call);
    let (ty, loc) = (body.ty(null), body.loc(call));
    let align = emitter.symbols.abi_align(ty);
    let old = body.before(call).load(ty, slot, align);
    body.before(call).store(null, slot, align);
    let release = emitter.call(body, Position::Before(call), loc, ArcCall::Release, &[old.into()]);
    body.erase(call);
    release
}

/// The value of `load`, if an earlier load or store in the block makes it available.
fn available_value<'module>(
    body: &Body,
    analyses: &Analyses<'module>,
    aliasing: &mut Option<Aliasing<'module>>,
    load: Inst,
) -> Option<Value> {
    let available_at = |inst: Inst| {
        let value = match body.op(inst) {
            // With other metadata, the earlier load could be poison where this one is not.
            Op::Load(access) if access.is_simple() && body.attachments(inst) == body.attachments(load) => inst.into(),
            Op::Store(access) if access.is_simple() => body.operand(inst, 0),
            _ => return None,
        };
        (body.address(inst) == body.address(load) && body.ty(value) == body.ty(load)).then_some((inst, value))
    };
    let earlier = std::iter::successors(body.prev_inst(load), |&inst| body.prev_inst(inst));
    let (source, value) = earlier.clone().take(MAX_DISTANCE).find_map(available_at)?;
    // Few loads get this far, so most functions need no alias analysis.
    let aliasing = aliasing.get_or_insert_with(|| Aliasing::across_edits(body, analyses));
    let region = aliasing.accessed(body, load)?;
    let mut between = earlier.take_while(|&inst| inst != source);
    between.all(|inst| !aliasing.effect(body, inst, region).writes()).then_some(value)
}

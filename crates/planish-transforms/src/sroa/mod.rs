//! `sroa`: scalar replacement of aggregates.
//!
//! An alloca whose address goes only to accesses at known offsets ([`slices`]) is cut into independent partitions
//! ([`partition`]). Each gets an alloca of its own, accessed with one type where possible ([`rewrite`]), and those are
//! promoted as in `mem2reg`. First, [`prepare`] and [`speculate`] remove what would hide the offsets.

mod partition;
mod prepare;
mod reasons;
mod rewrite;
mod slices;
mod speculate;

use planish_analysis::{Patterns, tracks_initialization};
use planish_ir::{Body, CastOp, Inst, Symbols, Value, explain};
use planish_pass::FunctionCx;
use rustc_hash::FxHashSet;

use crate::scalar::mem2reg::{entry_slots, promote_among};
use planish_pass::Registry;
use planish_utils::erase_if_dead;
use slices::{Slices, Unsplittable};

/// Splitting one slot can refine a slot that it is copied to, and promoting one can free another.
/// Real code settles in a few rounds.
const MAX_ROUNDS: usize = 8;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass_with("sroa", "Split stack slots into their parts, and turn those into values", |params| {
        // This pass never changes the CFG, which `preserve-cfg` demands and `modify-cfg` allows.
        let _ = (params.switch("preserve-cfg"), params.switch("modify-cfg"));
        Ok(run)
    });
}

fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let mut slots = entry_slots(cx.symbols, body);
    // A struct that is loaded and stored whole is better split than promoted as one value.
    let mut aggregates: Vec<Inst> =
        slots.extract_if(.., |&mut slot| prepare::is_accessed_as_aggregate(body, slot)).collect();
    promote_among(body, cx, &mut slots);
    slots.append(&mut aggregates);

    let (first_new, mut has_split) = (body.value_capacity(), false);
    for _ in 0..MAX_ROUNDS {
        let changed = split_among(body, cx, &mut slots);
        has_split |= changed;
        if !promote_among(body, cx, &mut slots) && !changed {
            break;
        }
    }
    if has_split {
        restore_pointers(body, cx.symbols, first_new);
    }
    if body.is_explaining() {
        reasons::remaining_slots(body);
    }
}

/// Folds the `inttoptr (ptrtoint p)` that arises when a partition that is only copied becomes an integer. That is
/// sound only for this pass's own casts, from `first_new` on: the program's copies kept the provenance.
fn restore_pointers(body: &mut Body, symbols: &Symbols, first_new: usize) {
    let source_of = |body: &Body, value: Value, op| {
        value.local_index().filter(|&index| index >= first_new).and_then(|_| body.as_cast(value, op))
    };
    let casts = body.all_insts().filter(|&inst| source_of(body, inst.into(), CastOp::IntToPtr).is_some());
    for cast in casts.collect::<Vec<_>>() {
        let address = body.operand(cast, 0);
        if let Some(pointer) = source_of(body, address, CastOp::PtrToInt)
            && body.ty(pointer) == body.ty(cast)
            && pointer != cast
        {
            body.replace_and_erase(cast, pointer);
            erase_if_dead(body, symbols, address);
        }
    }
}

/// Replaces each of `slots` that can be split by its parts. Returns whether anything changed.
fn split_among(body: &mut Body, cx: &mut FunctionCx<'_>, slots: &mut Vec<Inst>) -> bool {
    let mut pending: Vec<Inst> = slots.iter().rev().copied().collect();
    // A slot that was left whole gets another look when a copy to or from it is split.
    let mut left_whole = FxHashSet::default();
    let mut changed = false;
    while let Some(slot) = pending.pop() {
        let slices = loop {
            // Erasing a dead select or phi of addresses can take this slot, or a later one, with it.
            if !body.contains(slot) {
                break Err(Unsplittable::Opaque(slot));
            }
            match Slices::of(body, slot) {
                Err(Unsplittable::Obstructed(obstacles)) if prepare::remove_obstacles(body, cx.symbols, &obstacles) => {
                    changed = true
                }
                outcome => break outcome,
            }
        };
        let Ok(slices) = slices else { continue };
        let parts = partition::partition(cx.symbols, body, slot, &slices);
        if partition::is_unchanged(body, &slices, &parts)
            || tracks_initialization(cx.symbols, body) && partition::merges_values(&slices, &parts)
        {
            left_whole.insert(slot);
            continue;
        }
        explain!(body, slot, "split into {}", reasons::parts(body, &parts));
        pending.extend(slices.copy_partners(cx.symbols, body).filter(|partner| left_whole.remove(partner)));
        slots.extend(rewrite::rewrite(body, cx.symbols, slot, &slices, &parts));
        cx.count("allocas split or retyped", 1);
        changed = true;
    }
    slots.retain(|&slot| body.contains(slot));
    changed
}

//! `sroa`: scalar replacement of aggregates.
//!
//! A stack slot whose address goes only to accesses at known offsets ([`slices`]) is cut into independent parts
//! ([`partition`]). Each part gets a slot of its own, accessed with one type where possible ([`rewrite`]), and
//! those slots become SSA values as in `mem2reg`. [`prepare`] first removes what would hide the offsets.

mod partition;
mod prepare;
mod rewrite;
mod slices;

use planish_ir::{Body, Inst};
use planish_pass::FunctionCx;
use rustc_hash::FxHashSet;

use super::mem2reg::{entry_slots, promote_among};
pub(super) use rewrite::address_at;
use slices::{Slices, Stop};

/// Splitting one slot can refine a slot that it is copied to, and promoting one can free another.
/// Real code settles in a few rounds.
const MAX_ROUNDS: usize = 8;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let mut slots = entry_slots(body);
    // A struct that is loaded and stored whole is better split than promoted as one value.
    let mut aggregates: Vec<Inst> =
        slots.extract_if(.., |&mut slot| prepare::is_accessed_as_aggregate(body, slot)).collect();
    promote_among(body, cx, &mut slots);
    slots.append(&mut aggregates);

    for _ in 0..MAX_ROUNDS {
        let changed = split_among(body, cx, &mut slots);
        if !promote_among(body, cx, &mut slots) && !changed {
            break;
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
            // Erasing a dead choice between addresses can take this slot, or a later one, with it.
            if !body.contains(slot) {
                break Err(Stop::Opaque);
            }
            match Slices::of(body, slot) {
                Err(Stop::Hidden(obstacles)) if prepare::remove(body, cx.symbols, &obstacles) => changed = true,
                outcome => break outcome,
            }
        };
        let Ok(slices) = slices else { continue };
        let parts = partition::partition(body, slot, &slices);
        if partition::is_as_it_was(body, &slices, &parts) {
            left_whole.insert(slot);
            continue;
        }
        pending.extend(slices.copy_partners(body).filter(|partner| left_whole.remove(partner)));
        slots.extend(rewrite::rewrite(body, cx.symbols, slot, &slices, &parts));
        cx.count("allocas split or retyped", 1);
        changed = true;
    }
    slots.retain(|&slot| body.contains(slot));
    changed
}

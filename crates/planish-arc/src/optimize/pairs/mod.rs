//! Pairs retains with releases, and removes or moves the pairs.
//!
//! Each release is grown into a [span](span::Span), innermost first. Nothing is kept for each pointer at each
//! instruction: a walk takes a block, or a long region of blocks, in one step, and asks the [index](index::Index)
//! what is in it.

mod index;
mod motion;
mod need;
mod numbering;
mod place_lists;
mod span;

use std::cell::Cell;

use index::Index;
use motion::Motion;
use need::Need;
use numbering::{Numbering, Place};
use planish_ir::{Body, Inst, explain};
use planish_pass::Remark;
use span::{Span, Unpaired, Walker};

use super::FunctionState;
use super::report::{MOVED_PAIRS, PAIRS, describe};
use crate::model::{ArcCall, erase_call, is_immortal};

/// Removing one pair can free another that was looked at earlier.
const MAX_ROUNDS: usize = 4;

/// The steps that the walks in one function may take: this many for each instruction, and a fixed allowance.
const STEPS_PER_INST: usize = 16;
const BASE_STEPS: usize = 200_000;

/// Why a release stays.
enum Reason {
    Unpaired(Unpaired),
    Hazard { decrement: Place, used: Place },
}

enum Decision {
    Remove,
    Keep(Reason, Option<Motion>),
}

/// A release that stays, though its span may shrink.
struct Kept {
    release: Place,
    reason: Reason,
    motion: Option<Motion>,
}

pub(super) fn optimize(body: &mut Body, state: &mut FunctionState, calls: &[(Inst, ArcCall)], max_pointers: usize) {
    if !index::is_worthwhile(body, calls, max_pointers) {
        return;
    }
    let numbering = Numbering::new(body, state.analyses);
    let mut index = Index::new(state.emitter.symbols, body, &numbering);
    let (mut removed, kept) = find_pairs(body, state, &numbering, &mut index);
    for Kept { release, reason, motion } in kept {
        let why = || why_kept(body, &numbering, &reason);
        explain!(body, numbering.inst(release), "{}", why());
        state.report.remark(Remark::Missed, body.loc(numbering.inst(release)), why);
        if let Some(motion) = motion {
            motion.insert_calls(body, state);
            state.report.count(MOVED_PAIRS, 1);
            removed.extend(motion.replaced);
        }
    }
    // In order, so that the uses of a chain of retains are each replaced once.
    removed.sort_unstable();
    for place in removed {
        erase_call(body, numbering.inst(place));
    }
}

/// Returns the calls to erase, which it takes out of `index`, and the releases that stay.
fn find_pairs(
    body: &Body,
    state: &mut FunctionState,
    numbering: &Numbering,
    index: &mut Index,
) -> (Vec<Place>, Vec<Kept>) {
    const REMOVED: usize = usize::MAX;
    let budget = Cell::new(BASE_STEPS + STEPS_PER_INST * numbering.insts.len());
    let (mut releases, mut removed, mut kept) = (std::mem::take(&mut index.releases), Vec::new(), Vec::new());
    // For each release, the last round in which it was part of a span, or `REMOVED`.
    let mut last_round = vec![0; numbering.insts.len()];
    let mut span = Span::new(numbering);
    for round in 1..=MAX_ROUNDS {
        kept.clear();
        let mut may_find_more = false;
        for &(object, release) in &releases {
            if last_round[release as usize] >= round {
                continue;
            }
            let walker = Walker { numbering, index, object, budget: &budget };
            let decision = match walker.grow(release, &mut span) {
                Ok(()) => decide(body, state, &walker, &span),
                Err(why) => Decision::Keep(Reason::Unpaired(why), None),
            };
            for &place in &span.releases {
                last_round[place as usize] = if matches!(decision, Decision::Remove) { REMOVED } else { round };
            }
            if let Decision::Keep(reason, motion) = decision {
                kept.push(Kept { release, reason, motion });
                continue;
            }
            may_find_more |= !kept.is_empty();
            explain!(body, numbering.inst(release), "is removed with its retain: nothing between them needs the count");
            state.report.count(PAIRS, 1);
            state.report.remark(Remark::Passed, body.loc(numbering.inst(release)), || {
                "removed a retain and its release".into()
            });
            for &place in span.retains.iter().chain(&span.releases) {
                index.remove(object, place);
                removed.push(place);
            }
        }
        if !may_find_more {
            break;
        }
        // These motions were planned around calls that have since been removed.
        for stale in &mut kept {
            stale.motion = None;
        }
        releases.retain(|&(_, release)| last_round[release as usize] != REMOVED);
    }
    (removed, kept)
}

fn decide(body: &Body, state: &FunctionState, walker: &Walker, span: &Span) -> Decision {
    let object = walker.index.objects[walker.object as usize].value;
    let needs = need::needs(walker, span);
    let Some((decrement, used)) = needs.iter().find_map(Need::hazard) else { return Decision::Remove };
    if is_immortal(state.emitter.symbols, body, object) || walker.is_nested(span) {
        return Decision::Remove;
    }
    Decision::Keep(Reason::Hazard { decrement, used }, Motion::plan(body, state, walker, span, &needs))
}

fn why_kept(body: &Body, numbering: &Numbering, reason: &Reason) -> String {
    let name = |place| describe(body, numbering.inst(place));
    match *reason {
        Reason::Hazard { decrement, used } => {
            format!("the pair stays: {} may release the object, which {} needs afterwards", name(decrement), name(used))
        }
        Reason::Unpaired(Unpaired::At(place)) => {
            format!("the release stays: no retain matches it on a path through {}", name(place))
        }
        Reason::Unpaired(Unpaired::TooFar) => "the release stays: the function is too tangled to search further".into(),
    }
}

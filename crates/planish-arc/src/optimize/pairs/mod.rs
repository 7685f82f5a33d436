//! Pairs retains with releases, and removes or moves the pairs.
//!
//! Each release is grown into a [span](span::Span), innermost first. Nothing is kept for each pointer at each
//! instruction: a walk takes a block, or a long stretch of blocks, in one step, and asks the [index](index::Index)
//! what is in it.

mod index;
mod layout;
mod marks;
mod motion;
mod need;
mod span;

use std::cell::Cell;

use index::Index;
use layout::{Layout, Place};
use motion::Motion;
use need::Need;
use planish_ir::{Body, Inst};
use planish_pass::Remark;
use span::{Span, Unpaired, Walker};

use super::Task;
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
    Hazard { threat: Place, used: Place },
}

enum Verdict {
    Remove,
    Keep(Reason, Option<Motion>),
}

pub(super) fn optimize(body: &mut Body, task: &mut Task, calls: &[(Inst, ArcCall)], max_pointers: usize) {
    if !index::is_worthwhile(body, calls, max_pointers) {
        return;
    }
    let layout = Layout::new(body, task.analyses);
    let mut index = Index::new(task.emitter.symbols, body, &layout);
    let budget = Cell::new(BASE_STEPS + STEPS_PER_INST * layout.insts.len());
    let (mut releases, mut removed, mut kept) = (std::mem::take(&mut index.releases), Vec::new(), Vec::new());
    // The last round in which each release was part of a span; for good, once it is removed.
    let mut settled = vec![0; layout.insts.len()];
    let mut span = Span::new(&layout);
    for round in 1..=MAX_ROUNDS {
        kept.clear();
        let mut is_worth_another = false;
        for &(object, release) in &releases {
            if settled[release as usize] >= round {
                continue;
            }
            let walker = Walker { layout: &layout, index: &index, object, budget: &budget };
            let verdict = match walker.flood(release, &mut span) {
                Ok(()) => judge(body, task, &walker, &span),
                Err(why) => Verdict::Keep(Reason::Unpaired(why), None),
            };
            let until = if matches!(verdict, Verdict::Remove) { usize::MAX } else { round };
            span.releases.iter().for_each(|&place| settled[place as usize] = until);
            if let Verdict::Keep(reason, motion) = verdict {
                kept.push((release, reason, motion));
                continue;
            }
            is_worth_another |= !kept.is_empty();
            task.report.count(PAIRS, 1);
            task.report
                .remark(Remark::Passed, body.loc(layout.inst(release)), || "removed a retain and its release".into());
            for &place in span.retains.iter().chain(&span.releases) {
                index.remove(object, place);
                removed.push(place);
            }
        }
        if !is_worth_another {
            break;
        }
        // These were planned around calls that have since gone.
        kept.iter_mut().for_each(|(_, _, motion)| *motion = None);
        releases.retain(|&(_, release)| settled[release as usize] != usize::MAX);
    }

    for (release, reason, motion) in kept {
        task.report.remark(Remark::Missed, body.loc(layout.inst(release)), || explain(body, &layout, &reason));
        if let Some(motion) = motion {
            motion.insert_calls(body, task);
            task.report.count(MOVED_PAIRS, 1);
            removed.extend(motion.replaced);
        }
    }
    // In order, so that the uses of a chain of retains are each replaced once.
    removed.sort_unstable();
    removed.into_iter().for_each(|place| erase_call(body, layout.inst(place)));
}

fn judge(body: &Body, task: &Task, walker: &Walker, span: &Span) -> Verdict {
    let object = walker.index.objects[walker.object as usize].value;
    let needs = need::needs(walker, span);
    let Some((threat, used)) = needs.iter().find_map(Need::hazard) else { return Verdict::Remove };
    if is_immortal(task.emitter.symbols, body, object) || walker.is_nested(span) {
        return Verdict::Remove;
    }
    Verdict::Keep(Reason::Hazard { threat, used }, Motion::plan(body, task, walker, span, &needs))
}

fn explain(body: &Body, layout: &Layout, reason: &Reason) -> String {
    let name = |place| describe(body, layout.inst(place));
    match *reason {
        Reason::Hazard { threat, used } => {
            format!("the pair stays: {} may release the object, which {} needs afterwards", name(threat), name(used))
        }
        Reason::Unpaired(Unpaired::At(place)) => {
            format!("the release stays: no retain matches it on a path through {}", name(place))
        }
        Reason::Unpaired(Unpaired::TooFar) => "the release stays: the function is too tangled to search further".into(),
    }
}

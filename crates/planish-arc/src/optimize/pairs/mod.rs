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

use index::{Event, Index};
use layout::{Layout, Place};
use motion::Motion;
use need::Need;
use planish_analysis::Loops;
use planish_ir::{Body, Inst, Op};
use planish_pass::Remark;
use span::{End, Span, Unpaired, Walker};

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
    Precise,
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
    let is_precise =
        span.pieces.iter().any(|piece| matches!(piece.tail, End::Event(_, Event::Release { is_precise: true })));
    let reason = match needs.iter().find_map(Need::hazard) {
        Some(_)
            if !task.is_strict
                && !is_precise
                && object.as_arg().is_some()
                && only_repeats_forever(body, task, walker, span, &needs) =>
        {
            return Verdict::Remove;
        }
        Some((threat, used)) => Reason::Hazard { threat, used },
        None if !task.is_strict && is_precise && needs.iter().any(|need| need.last_use.is_some()) => Reason::Precise,
        None => return Verdict::Remove,
    };
    if is_immortal(task.emitter.symbols, body, object) || walker.is_nested(span) {
        return Verdict::Remove;
    }
    let motion = matches!(reason, Reason::Hazard { .. }).then(|| Motion::plan(body, task, walker, span, &needs));
    Verdict::Keep(reason, motion.flatten())
}

/// Whether the only hazard is one call that follows itself, in a loop that runs either once or for ever.
/// LLVM overlooks such a call in any loop.
fn only_repeats_forever(body: &Body, task: &Task, walker: &Walker, span: &Span, needs: &[Need]) -> bool {
    let mut busy = span.pieces.iter().zip(needs).filter(|(_, need)| need.first_threat.or(need.last_use).is_some());
    let (Some((piece, need)), None) = (busy.next(), busy.next()) else { return false };
    let Some(call) = need.first_threat.filter(|&call| need.last_use == Some(call) && !piece.is_stretch()) else {
        return false;
    };
    let is_alone = walker.index.first_threat(call + 1..piece.places.end).is_none()
        && walker.index.last_use(walker.object, piece.places.start..call).is_none();
    let loops = task.analyses.get::<Loops>(body);
    is_alone
        && loops.loop_of(body, body.block_of(walker.layout.inst(call))).is_some_and(|around| {
            let never_leaves_later = |(from, _)| {
                let branch = body.terminator(from);
                loops.latch(body, around) == Some(from)
                    && body.op(branch) == Op::CondBr
                    && loops.is_invariant(body, around, body.operand(branch, 0))
            };
            loops.parent(body, around).is_none()
                && loops.blocks(body, around).len() <= span.pieces.len()
                && loops.exit_edges(body, around).all(never_leaves_later)
        })
}

fn explain(body: &Body, layout: &Layout, reason: &Reason) -> String {
    let name = |place| describe(body, layout.inst(place));
    match *reason {
        Reason::Hazard { threat, used } => {
            format!("the pair stays: {} may release the object, which {} needs afterwards", name(threat), name(used))
        }
        Reason::Precise => "the pair stays: the object has a precise lifetime".into(),
        Reason::Unpaired(Unpaired::At(place)) => {
            format!("the release stays: no retain matches it on a path through {}", name(place))
        }
        Reason::Unpaired(Unpaired::TooFar) => "the release stays: the function is too tangled to search further".into(),
    }
}

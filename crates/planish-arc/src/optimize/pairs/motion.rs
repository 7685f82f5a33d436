//! Shrinks a span to where its count is needed.

use planish_ir::{Body, Inst, Op, Position, TailKind, Value};

use super::need::{Need, propagate};
use super::numbering::Place;
use super::span::{End, Segment, Span, Walker};
use crate::model::{ArcCall, attached_call, copied_from, is_immortal, may_be_counted, set_tail};
use crate::optimize::FunctionState;

/// How far a hoisted release may be from the last thing that may release.
const MAX_DECREMENT_DISTANCE: Place = 32;

/// New calls for a span, and the old ones that they replace.
pub(super) struct Motion {
    object: Value,
    retains: Vec<Position>,
    releases: Vec<Position>,
    /// The retain and the release whose debug locations and tail kind the new calls copy.
    templates: [Inst; 2],
    pub(super) replaced: Vec<Place>,
}

impl Motion {
    /// `None` if the span is best as it is, or a call would have to go on an edge.
    pub(super) fn plan(
        body: &Body,
        state: &FunctionState,
        walker: &Walker,
        span: &Span,
        needs: &[Need],
    ) -> Option<Self> {
        if span.edges.iter().any(|&(from, to)| needs[from].at_end() != needs[to].at_start()) {
            return None;
        }
        let inst = |place| walker.numbering.inst(place);
        let mut motion = Self {
            object: walker.index.objects[walker.object as usize].value,
            retains: Vec::new(),
            releases: Vec::new(),
            templates: [inst(*span.retains.first()?), inst(*span.releases.first()?)],
            replaced: Vec::new(),
        };
        for (segment, need) in span.segments.iter().zip(needs) {
            let is_held = need.hazard().is_some();
            let (starts, ends) = (is_held && !need.at_start(), is_held && !need.at_end());
            if segment.is_region() && (starts || ends) {
                return None;
            }
            // A retain stays ahead of an autorelease, so that the two can be fused.
            let ahead_of =
                |decrement| walker.index.first_pool_call(segment.places.start..decrement).unwrap_or(decrement);
            let landing = need.first_decrement.filter(|_| starts).map(ahead_of);
            match segment.head {
                End::Event(retain, _) if landing == Some(retain + 1) => {}
                head => {
                    motion.retains.extend(landing.map(|place| Position::Before(inst(place))));
                    motion.replaced.extend(event_at(head));
                }
            }
            let last_use = need.last_use.filter(|_| ends);
            match segment.tail {
                End::Event(release, _) if need.at_end() || last_use.is_some_and(|used| used + 1 == release) => {}
                tail => {
                    if let Some(used) = last_use {
                        motion.releases.extend(positions_after(body, state, walker, segment, used)?);
                    }
                    motion.replaced.extend(event_at(tail));
                }
            }
        }
        let saves_work =
            || motion.retains.len() + motion.releases.len() <= motion.replaced.len() && has_free_path(span, needs);
        (!motion.replaced.is_empty() && saves_work()).then_some(motion)
    }

    /// Makes the new calls. The old ones must still be there.
    pub(super) fn insert_calls(&self, body: &mut Body, state: &FunctionState) {
        let [retain, release] = self.templates;
        for &position in &self.retains {
            state.emitter.call(body, position, body.loc(retain), ArcCall::Retain, &[self.object]);
        }
        for &position in &self.releases {
            let new = state.emitter.imprecise_release(body, position, body.loc(release), self.object);
            if let Op::Call(_, tail @ Some(TailKind::Tail)) = body.op(release) {
                set_tail(body, new, tail);
            }
        }
    }
}

fn event_at(end: End) -> Option<Place> {
    if let End::Event(place, _) = end { Some(place) } else { None }
}

/// Whether some path through the span never needs the count.
fn has_free_path(span: &Span, needs: &[Need]) -> bool {
    let is_free = |segment: usize| needs[segment].hazard().is_none();
    let start_in = |segment: usize| event_at(span.segments[segment].head).filter(|_| is_free(segment));
    let reached = propagate(span.edges.iter().copied().filter(|&(_, to)| is_free(to)).collect(), needs.len(), start_in);
    (0..needs.len()).any(|segment| {
        start_in(segment).or(reached[segment]).is_some() && event_at(span.segments[segment].tail).is_some()
    })
}

/// Where a release can go after the last use.
///
/// Its `dealloc` may free anything, so no unretained pointer may be live there. Such a pointer is never live across a
/// decrement, so only the values defined since the last one need checking.
fn positions_after(
    body: &Body,
    state: &FunctionState,
    walker: &Walker,
    segment: &Segment,
    used: Place,
) -> Option<Vec<Position>> {
    let symbols = state.emitter.symbols;
    let takes_result = |inst: Inst| ArcCall::of(body, inst) == Some(ArcCall::RetainResult);
    let borrows = |inst: Inst| {
        let is_derived =
            matches!(body.op(inst), Op::Gep(_) | Op::Phi | Op::Select) || copied_from(body, inst).is_some();
        let is_retained = attached_call(body, inst) == Some(ArcCall::RetainResult)
            || body.next_inst(inst).is_some_and(|next| takes_result(next) && body.operand(next, 0) == inst);
        (may_be_counted(symbols, body, inst.into()) || body.ty(inst).is_aggregate())
            && body.has_uses(inst)
            && !(is_derived || is_retained || is_immortal(symbols, body, inst.into()))
    };
    let is_real = |&place: &Place| ArcCall::of(body, walker.numbering.inst(place)) != Some(ArcCall::KeepAlive);
    let earliest = segment.places.start.max(used.saturating_sub(MAX_DECREMENT_DISTANCE));
    let decrement_before = |&place: &Place| walker.index.last_decrement(earliest..place);
    let last_decrement = std::iter::successors(decrement_before(&(used + 1)), decrement_before).find(is_real)?;
    if (last_decrement..=used).any(|place| borrows(walker.numbering.inst(place))) {
        return None;
    }
    let user = walker.numbering.inst(used);
    match body.op(user) {
        Op::Invoke(_) => {
            body.targets(user).map(|block| body.single_predecessor(block).and(body.insertion_point(block))).collect()
        }
        op if op.is_terminator() || op.is_exception_pad() => None,
        _ => {
            let must_stay_adjacent =
                |&next: &Inst| takes_result(next) || ArcCall::of(body, next) == Some(ArcCall::KeepResult);
            Some(vec![Position::After(body.next_inst(user).filter(must_stay_adjacent).unwrap_or(user))])
        }
    }
}

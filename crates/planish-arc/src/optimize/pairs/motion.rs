//! Shrinks a span to where its count is needed.

use planish_ir::{Body, Inst, Op, Position, TailKind, Value};

use super::layout::Place;
use super::need::{Need, spread};
use super::span::{End, Piece, Span, Walker};
use crate::model::{ArcCall, attached_call, copied_from, is_immortal, may_be_counted, set_tail};
use crate::optimize::Task;

/// How far a hoisted release may be from the last thing that may release.
const MAX_QUIET_RUN: Place = 32;

/// New calls for a span, and the old ones that they replace.
pub(super) struct Motion {
    object: Value,
    retains: Vec<Position>,
    releases: Vec<Position>,
    /// The calls whose locations and markings the new ones take.
    models: [Inst; 2],
    pub(super) replaced: Vec<Place>,
}

impl Motion {
    /// `None` if the span is best as it is, or a call would have to go on an edge.
    pub(super) fn plan(body: &Body, task: &Task, walker: &Walker, span: &Span, needs: &[Need]) -> Option<Self> {
        if span.edges.iter().any(|&(from, to)| needs[from].at_end() != needs[to].at_start()) {
            return None;
        }
        let inst = |place| walker.layout.inst(place);
        let mut motion = Self {
            object: walker.index.objects[walker.object as usize].value,
            retains: Vec::new(),
            releases: Vec::new(),
            models: [inst(*span.retains.first()?), inst(*span.releases.first()?)],
            replaced: Vec::new(),
        };
        for (piece, need) in span.pieces.iter().zip(needs) {
            let is_held = need.hazard().is_some();
            let (starts, ends) = (is_held && !need.at_start(), is_held && !need.at_end());
            if piece.is_stretch() && (starts || ends) {
                return None;
            }
            // A retain stays ahead of an autorelease, so that the two can be fused.
            let ahead_of = |threat| walker.index.first_pool_call(piece.places.start..threat).unwrap_or(threat);
            let landing = need.first_threat.filter(|_| starts).map(ahead_of);
            match piece.head {
                End::Event(retain, _) if landing == Some(retain + 1) => {}
                head => {
                    motion.retains.extend(landing.map(|place| Position::Before(inst(place))));
                    motion.replaced.extend(event_at(head));
                }
            }
            let last_use = need.last_use.filter(|_| ends);
            match piece.tail {
                End::Event(release, _) if need.at_end() || last_use.is_some_and(|used| used + 1 == release) => {}
                tail => {
                    if let Some(used) = last_use {
                        motion.releases.extend(positions_after(body, task, walker, piece, used)?);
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
    pub(super) fn insert_calls(&self, body: &mut Body, task: &Task) {
        let [retain, release] = self.models;
        for &position in &self.retains {
            task.emitter.call(body, position, body.loc(retain), ArcCall::Retain, &[self.object]);
        }
        for &position in &self.releases {
            let new = task.emitter.imprecise_release(body, position, body.loc(release), self.object);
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
    let is_free = |piece: usize| needs[piece].hazard().is_none();
    let start_in = |piece: usize| event_at(span.pieces[piece].head).filter(|_| is_free(piece));
    let reached = spread(span.edges.iter().copied().filter(|&(_, to)| is_free(to)).collect(), needs.len(), start_in);
    (0..needs.len())
        .any(|piece| start_in(piece).or(reached[piece]).is_some() && event_at(span.pieces[piece].tail).is_some())
}

/// Where a release can go after the last use.
///
/// Its `dealloc` may free anything, so no pointer without a count of its own may be live there. None survives an
/// instruction that may release, so it is enough to look at what has been produced since the last of those.
fn positions_after(body: &Body, task: &Task, walker: &Walker, piece: &Piece, used: Place) -> Option<Vec<Position>> {
    let symbols = task.emitter.symbols;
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
    let is_real = |&place: &Place| ArcCall::of(body, walker.layout.inst(place)) != Some(ArcCall::KeepAlive);
    let earliest = piece.places.start.max(used.saturating_sub(MAX_QUIET_RUN));
    let threat_before = |&place: &Place| walker.index.last_threat(earliest..place);
    let last_threat = std::iter::successors(threat_before(&(used + 1)), threat_before).find(is_real)?;
    if (last_threat..=used).any(|place| borrows(walker.layout.inst(place))) {
        return None;
    }
    let user = walker.layout.inst(used);
    match body.op(user) {
        Op::Invoke(_) => {
            body.targets(user).map(|block| body.single_predecessor(block).and(body.insertion_point(block))).collect()
        }
        op if op.is_terminator() || op.is_exception_pad() => None,
        _ => {
            let is_glued = |&next: &Inst| takes_result(next) || ArcCall::of(body, next) == Some(ArcCall::KeepResult);
            Some(vec![Position::After(body.next_inst(user).filter(is_glued).unwrap_or(user))])
        }
    }
}

//! What only a loop's last iterations need: an index that is clamped at an array's end, the short last chunk of Rust's
//! `chunks`, or the last value of an inclusive range.

use std::cmp::Ordering;

use planish_analysis::{Expr, Induction, IntRange, Loop, Loops, Patterns};
use planish_ir::{BinOp, Block, Body, CastOp, Const, Flags, Inst, IntPredicate, Intrinsic, Op, Value};
use planish_utils::loops::insts_of;

use super::{MAX_EDGE, SteadyState, room};
use crate::loops::unroll::threshold::{Outcome, Threshold};

/// Whether the counter gets to `threshold` in one of the loop's last iterations.
fn is_near_end(induction: &Induction<'_>, threshold: &Threshold) -> bool {
    induction.exits().iter().filter(|exit| exit.is_exact).any(|exit| {
        let distance = threshold.distance_from(&threshold.moving.at(&exit.count));
        distance.is_some_and(|distance| {
            distance <= 0 && distance.unsigned_abs() / threshold.stride.unsigned_abs() < MAX_EDGE
        })
    })
}

/// Whether `threshold` is `min(left, size)`, where `left` falls by `size`.
fn is_last_chunk(threshold: &Threshold) -> bool {
    let size = threshold.stride.unsigned_abs();
    threshold.stride < 0
        && size <= MAX_EDGE
        && size > 1
        && threshold.bound.as_u64() == Some(size)
        && matches!(threshold.before, Outcome::Operand(1))
}

/// Whether [`SteadyState::add_edges`] could find anything in `of`. It is far cheaper to ask than the exit counts.
pub(super) fn may_have_edges(body: &Body, loops: &Loops, of: Loop) -> bool {
    let mut exits = loops.exit_edges(body, of);
    let only_exit = exits.next().filter(|_| exits.next().is_none()).map(|(source, _)| body.terminator(source));
    insts_of(body, loops.blocks(body, of)).any(|inst| match body.op(inst) {
        // The test of the only exit is either counted, and so no threshold, or leaves no count for it to be near.
        Op::ICmp(_) => loops.is_innermost(body, of) && body.users(inst).any(|user| Some(user) != only_exit),
        Op::Call(..) => body.ty(inst).is_int(),
        _ => false,
    })
}

impl SteadyState {
    /// Adds what the last iterations of the loop of `blocks` do differently.
    pub(super) fn add_edges(&mut self, body: &Body, induction: &Induction<'_>, blocks: &[Block], is_innermost: bool) {
        for inst in insts_of(body, blocks) {
            if body.intrinsic(inst) == Some(Intrinsic::UMIN) {
                self.add_chunks(body, induction, blocks, inst);
            }
            if is_innermost && body.op(inst) == Op::Phi && body.block_of(inst) == blocks[0] {
                self.add_inclusive_range(body, induction, blocks, inst);
            }
            if let Some(threshold) = Threshold::of(body, induction, inst)
                && (is_last_chunk(&threshold) || is_innermost && is_near_end(induction, &threshold))
            {
                self.add_threshold(&threshold);
            }
        }
    }

    fn add_threshold(&mut self, threshold: &Threshold) {
        let (start, bound) = (threshold.moving.start.address(), threshold.bound.address());
        let (low, high) = if threshold.stride > 0 { (start, bound) } else { (bound, start) };
        let distance = threshold.signed.map_or_else(|| high.sub(&low), |signed| room(&low, &high, signed));
        self.limit(distance.udiv(threshold.stride.unsigned_abs()));
        self.decided.push((threshold.inst, threshold.before));
    }

    /// `length = min(left, size); left -= length`
    fn add_chunks(&mut self, body: &Body, induction: &Induction<'_>, blocks: &[Block], length: Inst) -> Option<()> {
        let [left, size] = body.first_operands(length);
        let size = body.as_int(size)?.to_u64().filter(|size| (2..=MAX_EDGE).contains(size))?;
        let phi = body.phis(blocks[0]).find(|&phi| left == phi)?;
        let next = body.incoming_from(phi, induction.latch())?;
        body.as_binary(next, BinOp::Sub).filter(|&operands| operands == [left, length.into()])?;
        let first = induction.recurrence(body.incoming_from(phi, induction.preheader())?)?.start;
        let width = first.width();
        self.limit(room(&Expr::constant(width, 1), &first, false).udiv(size));
        self.decided.push((length, Outcome::Operand(1)));

        // Something is left after each of those iterations.
        let above = |least: u64| IntRange::new(width, least.into(), IntRange::full(width).unsigned_max());
        for inst in insts_of(body, blocks) {
            let Some((predicate, tested, bound)) = body.as_icmp(inst.into()) else { continue };
            let range = if tested == left { Some(above(size + 1)) } else { (tested == next).then(|| above(1)) };
            self.decide(
                inst,
                range.zip(body.as_int(bound)).and_then(|(range, bound)| range.decides(predicate, &bound)),
            );
        }
        Some(())
    }

    /// `counter += counter < last`
    fn add_inclusive_range(
        &mut self,
        body: &Body,
        induction: &Induction<'_>,
        blocks: &[Block],
        counter: Inst,
    ) -> Option<()> {
        let next = body.incoming_from(counter, induction.latch())?;
        let step = body.other_operand(next, BinOp::Add, Flags::empty(), counter.into())?;
        // `value predicate other`, whichever way round `test` has it.
        let oriented = |test: Value, value: Value| match body.as_icmp(test)? {
            (predicate, left, right) if left == value => Some((predicate, right)),
            (predicate, left, right) => (right == value).then(|| (predicate.swapped(), left)),
        };
        let (order @ (IntPredicate::Ult | IntPredicate::Slt), last) =
            oriented(body.as_cast(step, CastOp::ZExt)?, counter.into())?
        else {
            return None;
        };
        let first = induction.recurrence(body.incoming_from(counter, induction.preheader())?)?.start;
        self.limit(room(&first, induction.recurrence(last)?.as_invariant()?, order.is_signed()));

        for inst in insts_of(body, blocks) {
            let against_last = |value| {
                let (predicate, _) = oriented(inst.into(), value).filter(|&(_, other)| other == last)?;
                Some(predicate)
                    .filter(|predicate| predicate.is_equality() || predicate.is_signed() == order.is_signed())
            };
            let is_alike_at_last =
                |predicate: &IntPredicate| predicate.holds_for(Ordering::Less) == predicate.holds_for(Ordering::Equal);
            let predicate = against_last(counter.into()).or_else(|| against_last(next).filter(is_alike_at_last));
            self.decide(inst, predicate.map(|predicate| predicate.holds_for(Ordering::Less)));
        }
        Some(())
    }

    fn decide(&mut self, comparison: Inst, result: Option<bool>) {
        self.decided.extend(result.map(|result| (comparison, Outcome::Value(Const::bool(result).into()))));
    }
}

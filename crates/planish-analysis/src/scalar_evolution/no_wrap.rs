//! Proofs that a value does not wrap around: from flags, or from how soon the loop ends.

use std::cmp::Ordering;

use planish_ir::{BinOp, CastOp, Flags, IntPredicate, Op, Value};

use super::add_rec::no_wrap_flag;
use super::expr::number;
use super::loop_guards::{bounds, limits, order};
use super::{Expr, Induction, Recurrence};

/// How many instructions lie between a value and its phi, at most.
const MAX_DEPTH: u32 = 6;

impl Induction<'_> {
    /// Whether `value` has a constant stride, and really moves by it: read as signed, or as unsigned, it never passes
    /// from one end of its type to the other while the loop runs. So it only rises, or only falls.
    ///
    /// The proof may rest on flags, and so not cover the iterations in which `value` is poison or is not computed.
    #[track_caller]
    pub fn never_wraps(&self, value: impl Into<Value>, signed: bool) -> bool {
        let value = value.into();
        self.recurrence(value)
            .is_some_and(|moving| self.has_no_wrap_flag(value, &moving, signed) || self.stays_in_range(&moving, signed))
    }

    /// Whether `nsw` or `nuw` flags make `value`, whose recurrence is `moving`, poison if it wraps.
    pub(super) fn has_no_wrap_flag(&self, value: Value, moving: &Recurrence, signed: bool) -> bool {
        moving.stride().is_some_and(|stride| self.true_step(value, signed, 0) == Some(stride.into()))
    }

    /// The change in `value` as an unbounded number, if flags promise that it has one.
    fn true_step(&self, value: Value, signed: bool, depth: u32) -> Option<i128> {
        if self.is_invariant(value) {
            return Some(0);
        }
        let body = self.body;
        let (inst, op) = body.definition(value).filter(|_| depth < MAX_DEPTH)?;
        let promises = |inst| match body.op(inst) {
            Op::Gep(_) => !signed && body.flags(inst).contains(Flags::NUSW),
            _ => body.flags(inst).intersects(no_wrap_flag(signed) | Flags::DISJOINT),
        };
        let step = |index, signed| self.true_step(body.operand(inst, index), signed, depth + 1);
        let constant = |inst, index| {
            let value = body.as_int(body.operand(inst, index)).filter(|value| value.width() <= Expr::MAX_WIDTH)?;
            Some(number(value.low_u64(), value.width(), signed))
        };
        match op {
            Op::Phi if body.block_of(inst) == self.header => {
                let add = |sum: i128, &(inst, changing): &(_, usize)| match body.op(inst) {
                    _ if !promises(inst) => None,
                    Op::Gep(_) => {
                        sum.checked_add(self.gep_steps(inst)?.iter().try_fold(0, |sum: i128, &(index, bytes)| {
                            let count = index.map_or(Some(1), |index| body.as_int(index)?.to_i64())?;
                            sum.checked_add(i128::from(count) * i128::from(bytes))
                        })?)
                    }
                    Op::Binary(BinOp::Sub) => sum.checked_sub(constant(inst, 1)?),
                    _ => sum.checked_add(constant(inst, 1 - changing)?),
                };
                self.increments(inst)?.iter().try_fold(0, add)
            }
            Op::Cast(CastOp::ZExt) => step(0, false),
            Op::Cast(CastOp::SExt) if signed => step(0, true),
            _ if !promises(inst) => None,
            Op::Cast(CastOp::Trunc) => step(0, signed),
            Op::Binary(BinOp::Add | BinOp::Or) => step(0, signed)?.checked_add(step(1, signed)?),
            Op::Binary(BinOp::Sub) => step(0, signed)?.checked_sub(step(1, signed)?),
            Op::Binary(BinOp::Mul) => step(0, signed)?.checked_mul(constant(inst, 1)?),
            Op::Binary(BinOp::Shl) => {
                step(0, signed)?.checked_mul(1 << u32::try_from(constant(inst, 1)?).ok().filter(|&by| by < 64)?)
            }
            Op::Gep(_) => self.gep_steps(inst)?.iter().try_fold(step(0, false)?, |sum, &(index, bytes)| {
                let count = index.map_or(Some(0), |index| self.true_step(index, true, depth + 1))?;
                sum.checked_add(count.checked_mul(bytes.into())?)
            }),
            _ => None,
        }
    }

    /// Whether the loop ends before `moving`, which needs a constant stride, could wrap. No flag of its own is used.
    pub fn stays_in_range(&self, moving: &Recurrence, signed: bool) -> bool {
        let Some(stride) = moving.stride() else { return false };
        stride == 0
            || self.known_exits().iter().any(|exit| self.lasts_until(moving, stride, signed, &exit.count, exit.max))
    }

    /// Whether `moving` does not wrap up to the iteration `last`, which is at most `max`.
    fn lasts_until(&self, moving: &Recurrence, stride: i64, signed: bool, last: &Expr, max: u64) -> bool {
        let width = moving.start.width();
        let ((low, high), (floor, ceiling)) = (bounds(self.range(&moving.start), signed), limits(width, signed));
        let travel = i128::from(stride) * i128::from(max);
        if low.saturating_add(travel) >= floor && high.saturating_add(travel) <= ceiling {
            return true;
        }
        // It cannot cover its whole type, so it wraps only if its last value precedes its first.
        let (start, end) = (&moving.start, &moving.at(last));
        let (lesser, greater) = if stride > 0 { (start, end) } else { (end, start) };
        travel.abs() <= ceiling - floor && self.holds(order(signed, false), lesser, greater)
    }

    /// `moving`, extended to `width` bits, if it stays in range.
    pub(super) fn extend(&self, moving: &Recurrence, signed: bool, width: u32) -> Option<Recurrence> {
        (self.stays_in_range(moving, signed) || self.assume_in_range(moving, signed)).then(|| Recurrence {
            start: self.extend_invariant(&moving.start, signed, width),
            step: moving.step.resize(width, true),
        })
    }

    /// `value`, extended to `width` bits, in the form that is likeliest to match others.
    pub fn extend_invariant(&self, value: &Expr, signed: bool, width: u32) -> Expr {
        if value.as_u64().is_some() || width <= value.width() {
            return value.resize(width, signed);
        }
        let (offset, rest) = (value.offset(), value.plus(value.offset().wrapping_neg()));
        let range = self.range(&rest);
        let ((low, high), (floor, ceiling)) = (bounds(range, signed), limits(value.width(), signed));
        if low + i128::from(offset) >= floor && high + i128::from(offset) <= ceiling {
            rest.resize(width, signed && !range.is_non_negative()).plus(offset)
        } else {
            value.resize(width, signed && !self.range(value).is_non_negative())
        }
    }

    /// The result of `left predicate right`, if it is the same in every iteration, for values that the loop changes.
    #[track_caller]
    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        self.body.assert_contains(right);
        let (mut left, mut right, mut predicate) = (self.recurrence(left)?, self.recurrence(right)?, predicate);
        if left.step.is_zero() {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        if left.step == right.step {
            // Two values that move in step keep their order until one wraps.
            let lasts = |moving| predicate.is_equality() || self.stays_in_range(moving, predicate.is_signed());
            let starts = |predicate| self.holds(predicate, &left.start, &right.start);
            left.stride().filter(|&stride| stride != 0).and(left.start.distance_from(&right.start))?;
            let first = starts(predicate).then_some(true).or_else(|| starts(predicate.inverse()).then_some(false));
            return first.filter(|_| lasts(&left) && lasts(&right));
        }
        let (bound, stride) = (right.as_invariant()?, left.stride().filter(|&stride| stride != 0)?);
        // For a monotonic value, it suffices to test the first or the last iteration.
        let always = |predicate: IntPredicate| {
            let nears_bound = predicate.holds_for(Ordering::Less) == (stride > 0);
            if !nears_bound {
                return self.holds(predicate, &left.start, bound) && self.stays_in_range(&left, predicate.is_signed());
            }
            self.known_exits().iter().any(|exit| {
                let latest = Expr::constant(exit.count.width(), exit.max as i64);
                [&exit.count, &latest].into_iter().any(|last| {
                    self.holds(predicate, &left.at(last), bound)
                        && self.lasts_until(&left, stride, predicate.is_signed(), last, exit.max)
                })
            })
        };
        if predicate.is_equality() {
            let apart = [IntPredicate::Ult, IntPredicate::Ugt, IntPredicate::Slt].into_iter().any(always);
            return apart.then_some(predicate == IntPredicate::Ne);
        }
        always(predicate).then_some(true).or_else(|| always(predicate.inverse()).then_some(false))
    }
}

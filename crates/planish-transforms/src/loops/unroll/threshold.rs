//! Instructions that compare an induction variable with an invariant, and so act one way until it gets there and
//! another way after: a test such as `i == 0`, or an index that is clamped at an array's edge.

use std::cmp::Ordering;

use planish_analysis::{Expr, Induction, Recurrence};
use planish_ir::{BinOp, Body, Const, Flags, Inst, Intrinsic, Op, Value};

pub(super) struct Threshold {
    pub(super) inst: Inst,
    pub(super) counter: Value,
    pub(super) moving: Recurrence,
    pub(super) stride: i64,
    pub(super) bound: Expr,
    /// How the two are compared; `None` for equality.
    pub(super) signed: Option<bool>,
    pub(super) before: Outcome,
    pub(super) after: Outcome,
    /// Whether `after` holds at the bound itself.
    pub(super) changes_at_bound: bool,
}

/// What an instruction comes to on one side of a threshold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Value(Value),
    Operand(usize),
    /// A saturating subtraction does not saturate.
    Difference,
}

impl Threshold {
    pub(super) fn of(body: &Body, induction: &Induction<'_>, inst: Inst) -> Option<Self> {
        use Intrinsic as I;
        use Outcome::{Difference, Operand};
        let constant = |constant: Const| Outcome::Value(constant.into());
        // The outcomes if the first operand is less than the second, equal to it, and greater. `None` is like either.
        let (signed, less, equal, greater) = match body.op(inst) {
            Op::ICmp(predicate) => {
                let [less, equal, greater] = [Ordering::Less, Ordering::Equal, Ordering::Greater]
                    .map(|order| constant(Const::bool(predicate.holds_for(order))));
                ((!predicate.is_equality()).then(|| predicate.is_signed()), less, Some(equal), greater)
            }
            Op::Call(..) => match body.intrinsic(inst)? {
                called @ (I::SMIN | I::UMIN) => (Some(called == I::SMIN), Operand(0), None, Operand(1)),
                called @ (I::SMAX | I::UMAX) => (Some(called == I::SMAX), Operand(1), None, Operand(0)),
                I::USUB_SAT => (Some(false), constant(body.cx().zero(body.ty(inst))), None, Difference),
                _ => return None,
            },
            _ => return None,
        };
        let is_counted_exit = |user| induction.exits().iter().any(|exit| body.terminator(exit.source) == user);
        let [left, right] = body.first_operands(inst);
        let (one, other) = (induction.recurrence(left)?, induction.recurrence(right)?);
        let is_swapped = one.step.is_zero();
        let (counter, moving, bound) = if is_swapped { (right, other, one) } else { (left, one, other) };
        let (stride, bound) = (moving.stride().filter(|&stride| stride != 0)?, bound.as_invariant()?.clone());
        let (before, after) = if (stride > 0) != is_swapped { (less, greater) } else { (greater, less) };
        let changes_at_bound = equal.is_none_or(|equal| equal == after);
        let threshold = Self { inst, counter, moving, stride, bound, signed, before, after, changes_at_bound };
        (!body.users(inst).all(is_counted_exit)).then_some(threshold)
    }

    /// How far the bound is ahead of `value`, if that is a constant.
    pub(super) fn distance_from(&self, value: &Expr) -> Option<i64> {
        self.bound.distance_from(value)?.checked_mul(self.stride.signum())
    }
}

impl Outcome {
    /// Replaces `inst` with what it comes to.
    pub(super) fn apply(self, body: &mut Body, inst: Inst) {
        let value = match self {
            Self::Value(value) => value,
            Self::Operand(index) => body.operand(inst, index),
            Self::Difference => {
                let [left, right] = body.first_operands(inst);
                let difference = body.before(inst).binary(BinOp::Sub, left, right);
                body.set_flags(difference, Flags::NUW);
                difference.into()
            }
        };
        body.replace_and_erase(inst, value);
    }
}

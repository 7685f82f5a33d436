//! `not`, `and` and `or` of comparisons.

use planish_analysis::{IntRange, Patterns};
use planish_ir::{BinOp, Flags, Inst, Int, IntPredicate, Op, Value};

use super::Combiner;

/// How many levels of `and` and `or` an inversion is pushed through.
const MAX_DEPTH: u32 = 2;

impl Combiner<'_> {
    pub(super) fn fold_not(&mut self, not: Inst) -> Option<Value> {
        let condition = self.body.as_not(not.into())?;
        self.is_free_to_invert(condition, MAX_DEPTH).then(|| self.inverted(condition))
    }

    fn is_free_to_invert(&self, value: Value, depth: u32) -> bool {
        match self.one_use_definition(value) {
            Some((_, Op::ICmp(_) | Op::FCmp(_))) => true,
            Some((inst, op @ (Op::Binary(BinOp::And | BinOp::Or) | Op::Select))) if depth > 0 => {
                let mut operands = self.body.operands(inst).skip(usize::from(op == Op::Select));
                operands.all(|operand| self.is_free_to_invert(operand, depth - 1))
            }
            _ => self.body.int(value).is_some(),
        }
    }

    /// The inverse of a comparison, or of another value that is free to invert.
    pub(super) fn inverted(&mut self, value: Value) -> Value {
        let ty = self.body.ty(value);
        let Some((inst, op)) = self.body.definition(value) else {
            return self.make_binary(BinOp::Xor, Flags::empty(), value, self.int(ty, -1));
        };
        let ([a, b], flags) = (self.body.first_operands(inst), self.body.flags(inst));
        match op {
            Op::ICmp(predicate) => self.make(Op::ICmp(predicate.inverse()), flags, ty, &[a, b]),
            Op::FCmp(predicate) => self.make(Op::FCmp(predicate.inverse()), flags, ty, &[a, b]),
            Op::Select => {
                let [if_true, if_false] = [b, self.body.operand(inst, 2)].map(|arm| self.inverted(arm));
                self.make(op, Flags::empty(), ty, &[a, if_true, if_false])
            }
            _ => {
                let [a, b] = [a, b].map(|operand| self.inverted(operand));
                let dual = if op == Op::Binary(BinOp::And) { BinOp::Or } else { BinOp::And };
                self.make_binary(dual, Flags::empty(), a, b)
            }
        }
    }

    /// The value that `condition` compares with a constant, and its values for which the result is `holds`.
    fn tested_range(&self, condition: Value, holds: bool) -> Option<(Value, IntRange)> {
        let (predicate, value, bound) = self.body.as_icmp(condition)?;
        let range = IntRange::satisfying(if holds { predicate } else { predicate.inverse() }, &self.body.int(bound)?)?;
        Some(match self.body.with_constant(value, BinOp::Add, Flags::empty()) {
            Some((base, offset)) => (base, range.shifted(offset.neg().to_u128()?)),
            None => (value, range),
        })
    }

    /// Merges the `and`, or else the `or`, of two comparisons of one value. The result is poison only when the first
    /// is, so this also holds for the logical forms, which are selects.
    pub(super) fn fold_and_or_of_compares(&mut self, is_and: bool, compares: [Value; 2]) -> Option<Value> {
        match self.body.definition(compares[0])?.1 {
            Op::ICmp(_) => {
                self.fold_and_or_of_icmps(is_and, compares).or_else(|| self.fold_masked_equalities(is_and, compares))
            }
            Op::FCmp(_) => self.fold_and_or_of_fcmps(is_and, compares),
            _ => None,
        }
    }

    /// `(a && b) && c` is `a && (b && c)`, if the two comparisons merge; and likewise for `||`.
    pub(super) fn join_with_inner_compare(&mut self, is_and: bool, first: Value, last: Value) -> Option<Value> {
        let [outer, middle] = self.facts().conjuncts(first, is_and).filter(|_| self.has_one_use(first))?;
        let joined = self.fold_and_or_of_compares(is_and, [middle, last])?;
        let ty = self.body.ty(first);
        let arms = if is_and { [joined, self.int(ty, 0)] } else { [self.int(ty, -1), joined] };
        Some(self.make(Op::Select, Flags::empty(), ty, &[outer, arms[0], arms[1]]))
    }

    #[doc(alias = "foldAndOrOfICmps")]
    fn fold_and_or_of_icmps(&mut self, is_and: bool, [first, second]: [Value; 2]) -> Option<Value> {
        let ((value, a), (other, b)) = (self.tested_range(first, is_and)?, self.tested_range(second, is_and)?);
        if value != other {
            return None;
        }
        let Some(both) = a.intersect(b) else { return Some(self.int(self.body.ty(first), i64::from(!is_and))) };
        let may_add_work = self.has_one_use(first) || self.has_one_use(second);
        if a.contains(both) && b.contains(both) {
            return self.make_range_test(value, if is_and { both } else { both.complement()? }, may_add_work);
        }
        // Two runs that differ in one bit, as the letters of the two cases do.
        let (c, d) = (a.complement()?, b.complement()?);
        let difference = c.first() ^ d.first();
        let is_parallel = difference.is_power_of_two() && c.last() ^ d.last() == difference && c.span() == d.span();
        let is_in_order = c.first() <= c.last() && d.first() <= d.last() && c.span() < difference;
        if !is_parallel || !is_in_order || !self.has_one_use(first) || !self.has_one_use(second) {
            return None;
        }
        let lower = if c.first() & difference == 0 { c } else { d };
        if lower.last() & difference != 0 {
            return None;
        }
        let mask = self.constant(self.body.ty(value), Int::from_u128(c.width(), difference).not());
        let range = if is_and { lower.complement()? } else { lower };
        let masked = self.make_binary(BinOp::And, Flags::empty(), value, mask);
        self.make_range_test(masked, range, true)
    }

    /// Emits a test that `value` is in `range`. In general that takes two instructions, which needs `may_add_work`.
    #[doc(alias = "insertRangeTest")]
    fn make_range_test(&mut self, value: Value, range: IntRange, may_add_work: bool) -> Option<Value> {
        let ty = self.body.ty(value);
        let [first, last] = [range.first(), range.last()].map(|end| Int::from_u128(range.width(), end));
        let (predicate, bound) = match range.complement()?.as_constant() {
            Some(excluded) => (IntPredicate::Ne, excluded),
            None if first == last => (IntPredicate::Eq, first),
            None if first.is_zero() => (IntPredicate::Ule, last),
            None if first.is_signed_min() => (IntPredicate::Sle, last),
            None if last.is_all_ones() => (IntPredicate::Uge, first),
            None if last.is_signed_max() => (IntPredicate::Sge, first),
            None => {
                if !may_add_work {
                    return None;
                }
                let offset = self.make_binary(BinOp::Add, Flags::empty(), value, self.constant(ty, first.neg()));
                return Some(self.make_icmp(IntPredicate::Ule, offset, self.constant(ty, last.sub(&first))));
            }
        };
        Some(self.make_icmp(predicate, value, self.constant(ty, bound)))
    }
}

//! Comparing integers and pointers.

use std::cmp::Ordering;

use planish_ir::{BinOp, CastOp, Const, Flags, Int, IntPredicate, Intrinsic, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;
use crate::value_tracking::predicate_implies;

/// The most inputs of a phi that are each compared with a constant.
const MAX_PHI_INPUTS: usize = 16;

impl Simplifier<'_> {
    pub(super) fn icmp(&self, predicate: IntPredicate, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        let (predicate, a, b) = if a.as_const().is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        let is_unspecified = body.is_undef_or_poison(b);
        if is_unspecified && body.is_poison(b) {
            return Some(self.poison(ty));
        }
        if is_unspecified && predicate.is_equality() {
            return Some(self.symbols.undef(ty).into());
        }
        if a == b || is_unspecified {
            return Some(self.bool(ty, predicate.holds_for(Ordering::Equal)));
        }
        if let Some(constant) = b.as_const()
            && let Some(result) = self.thread_compare(predicate, ty, a, constant)
        {
            return Some(result);
        }
        let decided = if self.symbols.scalar_type(body.ty(a)).is_ptr() {
            self.compare_pointers(predicate, a, b)
        } else if let Some(bound) = body.int(b) {
            self.compare_with_constant(predicate, a, &bound)
        } else {
            self.compare_related(predicate, a, b)
        };
        decided.map(|holds| self.bool(ty, holds))
    }

    /// Threads the comparison over a `select` or phi of constants. The result may be the select's condition.
    fn thread_compare(&self, predicate: IntPredicate, ty: Type, value: Value, constant: Const) -> Option<Value> {
        let body = self.body;
        let compare = |choice: Value| self.folder().icmp(predicate, choice.as_const()?, constant);
        let value_type = body.ty(value);
        let (condition, if_true, if_false) = match body.definition(value) {
            Some((select, Op::Select)) => body.first_operands(select).into(),
            _ if value_type == ty => (value, self.bool(ty, true), self.bool(ty, false)),
            Some((cast, Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)))) if body.ty(body.operand(cast, 0)) == ty => {
                let if_true = self.int(value_type, if op == CastOp::ZExt { 1 } else { -1 });
                (body.operand(cast, 0), if_true, self.int(value_type, 0))
            }
            Some((phi, Op::Phi)) if body.incoming(phi).len() <= MAX_PHI_INPUTS => {
                let mut results = body.incoming(phi).map(|(input, _)| compare(input));
                return results.next()?.filter(|&first| results.all(|result| result == Some(first))).map(Value::from);
            }
            _ => return None,
        };
        let (if_true, if_false) = (Value::from(compare(if_true)?), Value::from(compare(if_false)?));
        if if_true == if_false {
            return Some(if_true);
        }
        match (body.int(if_true)?.is_one(), body.int(if_false)?.is_one()) {
            _ if body.ty(condition) != ty => None,
            (true, _) => Some(condition),
            (false, _) => body.as_not(condition),
        }
    }

    fn compare_with_constant(&self, predicate: IntPredicate, value: Value, bound: &Int) -> Option<bool> {
        self.facts().compare_with_constant(predicate, value, bound).or_else(|| {
            let answer = bound.is_zero().then(|| predicate_implies(IntPredicate::Ugt, predicate))??;
            self.facts().is_non_zero(value).then_some(answer)
        })
    }

    fn compare_pointers(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        if predicate.is_signed() {
            return None;
        }
        if b.as_const().is_some_and(|pointer| self.symbols.is_zero(pointer)) {
            let relation = if self.facts().is_non_zero(a) { IntPredicate::Ugt } else { IntPredicate::Uge };
            return predicate_implies(relation, predicate);
        }
        let (a, b) = (self.facts().base_and_offset(a)?, self.facts().base_and_offset(b)?);
        if a.base == b.base {
            // Addresses within one object do not wrap, so they are ordered as their signed offsets are.
            let is_ordered = predicate.is_equality() || a.in_bounds && b.in_bounds;
            return is_ordered.then(|| predicate.holds_for(a.offset.signed_cmp(&b.offset)));
        }
        (predicate.is_equality() && self.facts().are_in_different_objects(&a, &b))
            .then_some(predicate == IntPredicate::Ne)
    }

    /// Compares two integers of which one is computed from the other, or both from a third.
    fn compare_related(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let relation = self.relation(a, b).or_else(|| self.relation(b, a).map(IntPredicate::swapped));
        if let Some(answer) = relation.and_then(|relation| predicate_implies(relation, predicate)) {
            return Some(answer);
        }
        if predicate.is_equality() {
            return self
                .constant_difference(a, b)
                .map(|difference| difference.is_zero() == (predicate == IntPredicate::Eq));
        }
        // x + c and x + d, if neither wraps, compare as c and d do.
        let no_wrap = if predicate.is_signed() { Flags::NSW } else { Flags::NUW };
        match [a, b].map(|value| self.body.with_constant(value, BinOp::Add, no_wrap)) {
            [Some((x, c)), Some((y, d))] if x == y => Some(predicate.apply(&c, &d)),
            [Some((x, c)), _] if x == b => Some(predicate.apply(&c, &Int::zero(c.width()))),
            [_, Some((y, d))] if y == a => Some(predicate.apply(&Int::zero(d.width()), &d)),
            _ => None,
        }
    }

    /// A predicate that always holds between `value` and its operand `x`.
    fn relation(&self, value: Value, x: Value) -> Option<IntPredicate> {
        let body = self.body;
        let (inst, op) = body.definition(value)?;
        if let Op::Binary(op) = op {
            let [first, second] = body.first_operands(inst);
            let has_nuw = body.flags(inst).contains(Flags::NUW);
            return match op {
                BinOp::URem if second == x => Some(IntPredicate::Ult),
                _ if first != x && (second != x || !op.is_commutative()) => None,
                BinOp::And | BinOp::URem | BinOp::UDiv | BinOp::LShr => Some(IntPredicate::Ule),
                BinOp::Or => Some(IntPredicate::Uge),
                BinOp::Add | BinOp::Shl if has_nuw => Some(IntPredicate::Uge),
                BinOp::Sub if has_nuw => Some(IntPredicate::Ule),
                BinOp::Xor if self.facts().is_non_zero(if first == x { second } else { first }) => {
                    Some(IntPredicate::Ne)
                }
                _ => None,
            };
        }
        let relation = match body.intrinsic_call(value)?.1 {
            Intrinsic::SMAX => IntPredicate::Sge,
            Intrinsic::SMIN => IntPredicate::Sle,
            Intrinsic::UMAX | Intrinsic::UADD_SAT => IntPredicate::Uge,
            Intrinsic::UMIN => IntPredicate::Ule,
            Intrinsic::USUB_SAT => return (body.operand(inst, 0) == x).then_some(IntPredicate::Ule),
            _ => return None,
        };
        body.first_operands::<2>(inst).contains(&x).then_some(relation)
    }
}

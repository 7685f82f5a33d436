//! Integer arithmetic. Identities and `undef` are already dealt with, and a commutative constant is on the right.

use planish_ir::{BinOp, CastOp, Flags, Int, IntPredicate, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

impl Simplifier<'_> {
    pub(super) fn add(&self, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        if self.is_bool(ty) {
            return self.xor(ty, a, b);
        }
        if let Some(addend) = body.int(b) {
            // Only zero can take all ones without wrapping.
            if addend.is_all_ones() && flags.contains(Flags::NUW) {
                return Some(b);
            }
            // (x - c) + c, and (x ^ min) + min
            let undone =
                if addend.is_signed_min() && body.as_binary(a, BinOp::Xor).is_some() { BinOp::Xor } else { BinOp::Sub };
            return body.with_constant(a, undone, Flags::empty()).filter(|(_, c)| *c == addend).map(|(x, _)| x);
        }
        [(a, b), (b, a)].into_iter().find_map(|(x, other)| match body.as_binary(other, BinOp::Sub) {
            // x + (y - x)
            Some([y, subtrahend]) if subtrahend == x => Some(y),
            // (q - p) + (p - q)
            Some([p, q]) => (body.as_binary(x, BinOp::Sub) == Some([q, p])).then(|| self.int(ty, 0)),
            None => (body.as_not(other) == Some(x)).then(|| self.int(ty, -1)),
        })
    }

    pub(super) fn sub(&self, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        if a == b || flags.contains(Flags::NUW) && body.is_zero(a) {
            return Some(self.int(ty, 0));
        }
        if self.is_bool(ty) {
            return self.xor(ty, a, b);
        }
        // (y + b) - b
        if let Some(y) = body.other_operand(a, BinOp::Add, Flags::empty(), b) {
            return Some(y);
        }
        // a - (a - y)
        if let Some([minuend, y]) = body.as_binary(b, BinOp::Sub) {
            return (minuend == a).then_some(y);
        }
        self.constant_difference(a, b).map(|difference| self.constant(ty, difference))
    }

    /// `a - b`, if both are constant offsets from one integer or one pointer.
    pub(super) fn constant_difference(&self, a: Value, b: Value) -> Option<Int> {
        let body = self.body;
        let width = self.symbols.scalar_type(body.ty(a)).int_width()?;
        if let Some(to) = body.as_cast(a, CastOp::PtrToInt) {
            let from = self.facts().base_and_offset(body.as_cast(b, CastOp::PtrToInt)?)?;
            let to = self.facts().base_and_offset(to)?;
            return (to.base == from.base && width <= to.offset.width())
                .then(|| to.offset.sub(&from.offset).trunc(width));
        }
        let split = |value| body.with_constant(value, BinOp::Add, Flags::empty()).unwrap_or((value, Int::zero(width)));
        let ((x, c), (y, d)) = (split(a), split(b));
        (x == y).then(|| c.sub(&d))
    }

    pub(super) fn mul(&self, ty: Type, a: Value, b: Value) -> Option<Value> {
        if self.body.is_zero(b) {
            return Some(b);
        }
        if self.is_bool(ty) {
            return self.and_or(BinOp::And, ty, a, b);
        }
        // (x / y) * y, where the division is exact
        let undo = |quotient, factor, op| {
            self.body.operands_of(quotient, Op::Binary(op), Flags::EXACT).filter(|&[_, y]| y == factor).map(|[x, _]| x)
        };
        [BinOp::SDiv, BinOp::UDiv].into_iter().find_map(|op| undo(a, b, op).or_else(|| undo(b, a, op)))
    }

    /// A division or remainder. A divisor that would be undefined behaviour is assumed not to occur.
    pub(super) fn divide(&self, op: BinOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
        let is_remainder = matches!(op, BinOp::URem | BinOp::SRem);
        let divides_evenly = |quotient| Some(if is_remainder { self.int(ty, 0) } else { quotient });
        let is_all_remainder = || Some(if is_remainder { a } else { self.int(ty, 0) });

        if body.is_zero(b) {
            return Some(self.poison(ty));
        }
        if body.is_zero(a) {
            return Some(a);
        }
        if a == b {
            return divides_evenly(self.int(ty, 1));
        }
        if op == BinOp::SRem && body.is_all_ones(b) {
            return Some(self.int(ty, 0));
        }
        let no_wrap = if is_signed { Flags::NSW } else { Flags::NUW };
        if let Some(x) = body.other_operand(a, BinOp::Mul, no_wrap, b) {
            return divides_evenly(x);
        }
        if body.as_binary(a, if is_signed { BinOp::SRem } else { BinOp::URem }).is_some_and(|[_, y]| y == b) {
            return is_all_remainder();
        }
        let divisor = self.facts().known_bits(b)?;
        if divisor.possible_ones() <= 1 {
            return divides_evenly(a);
        }
        let least = Int::from_u128(divisor.width(), divisor.ones());
        let is_smaller = !least.is_zero()
            && (!is_signed || divisor.is_non_negative())
            && self.facts().compare_with_constant(IntPredicate::Ult, a, &least) == Some(true);
        if is_smaller { is_all_remainder() } else { None }
    }
}

//! Logic and shifts. Identities and `undef` are already dealt with, and a commutative constant is on the right.

use planish_ir::{BinOp, CastOp, Flags, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

impl Simplifier<'_> {
    /// `and` and `or` are duals, and share their rules; the comments show them for `and`.
    pub(super) fn and_or(&self, op: BinOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let is_and = op == BinOp::And;
        if a == b || if is_and { self.body.is_zero(b) } else { self.body.is_all_ones(b) } {
            return Some(b);
        }
        let by_shape = self.absorb(op, ty, a, b).or_else(|| self.absorb(op, ty, b, a));
        if by_shape.is_some() {
            return by_shape;
        }
        if self.is_bool(ty) {
            // x & y is x if x implies y, and false if x implies !y.
            return [(a, b), (b, a)].into_iter().find_map(|(x, y)| {
                Some(if self.facts().implies(x, is_and, y)? == is_and { x } else { self.bool(ty, !is_and) })
            });
        }
        b.as_const()?;
        let (known, mask) = (self.facts().known_bits(a)?, self.facts().known_bits(b)?);
        // x & c is x if c has a one wherever x may.
        let (narrower, wider) = if is_and { (known, mask) } else { (mask, known) };
        if narrower.possible_ones() & !wider.ones() == 0 {
            return Some(a);
        }
        let result = if is_and { known.and(mask) } else { known.or(mask) };
        result.as_constant().map(|result| self.constant(ty, result))
    }

    /// The rules in which `other` is made from `x`, or from its operands.
    fn absorb(&self, op: BinOp, ty: Type, x: Value, other: Value) -> Option<Value> {
        let body = self.body;
        let (inst, Op::Binary(inner)) = body.definition(other)? else { return None };
        let (dual, absorbing) = if op == BinOp::And { (BinOp::Or, 0) } else { (BinOp::And, -1) };
        let [p, q] = body.first_operands(inst);
        let has_x = p == x || q == x;
        if inner == op {
            // x & (x & y)
            return has_x.then_some(other);
        }
        if inner == dual {
            // x & (x | y)
            if has_x {
                return Some(x);
            }
            // (p | ~q) & (p | q)
            return [(p, q), (q, p)].into_iter().find_map(|(p, q)| {
                (body.as_not(body.other_operand(x, dual, Flags::empty(), p)?) == Some(q)).then_some(p)
            });
        }
        // x & ~x, and x & ~(x | y)
        if let Some(inverse) = body.as_not(other) {
            return (inverse == x || body.combines(inverse, dual, x)).then(|| self.int(ty, absorbing));
        }
        // (p | q) & (p ^ q): the exclusive or has only bits that the inclusive one has.
        let is_inclusive = inner == BinOp::Xor && body.other_operand(x, BinOp::Or, Flags::empty(), p) == Some(q);
        is_inclusive.then_some(if op == BinOp::And { other } else { x })
    }

    pub(super) fn xor(&self, ty: Type, a: Value, b: Value) -> Option<Value> {
        // x ^ (x ^ y), which includes x ^ ~x
        let cancel = |x, other| self.body.other_operand(other, BinOp::Xor, Flags::empty(), x);
        if a == b { Some(self.int(ty, 0)) } else { cancel(a, b).or_else(|| cancel(b, a)) }
    }

    /// An amount that would give poison is assumed not to occur.
    pub(super) fn shift(&self, op: BinOp, flags: Flags, ty: Type, a: Value, amount: Value) -> Option<Value> {
        let body = self.body;
        let width = self.symbols.scalar_type(ty).int_width()?;
        let known = self.facts().known_bits(amount);
        let least = known
            .map(|known| known.ones())
            .or_else(|| body.int(amount).map(|amount| amount.to_u128().unwrap_or(u128::MAX)));
        if least >= Some(width.into()) {
            return Some(self.poison(ty));
        }
        let can_only_be_zero = known.is_some_and(|known| known.trailing_zeros() >= width.next_power_of_two().ilog2());
        if can_only_be_zero
            || body.int(a).is_some_and(|a| match op {
                _ if a.is_zero() => true,
                BinOp::Shl => a.is_negative() && flags.contains(Flags::NUW),
                _ => op == BinOp::AShr && a.is_all_ones() || a.bit(0) && flags.contains(Flags::EXACT),
            })
        {
            return Some(a);
        }
        if op == BinOp::AShr && body.as_cast(a, CastOp::SExt).is_some_and(|source| self.is_bool(body.ty(source))) {
            return Some(a);
        }
        if op != BinOp::Shl && a == amount {
            return Some(self.int(ty, 0));
        }
        let undone = self.undo_shift(op, a, amount);
        // A left shift seldom moves out every bit that may be set.
        if undone.is_some() || op == BinOp::Shl || least == Some(0) {
            return undone;
        }
        self.facts().known_bits_of_binary(op, flags, a, amount)?.as_constant().map(|result| self.constant(ty, result))
    }

    /// `x`, if `a` is `x` shifted the other way by `amount` without losing bits.
    fn undo_shift(&self, op: BinOp, a: Value, amount: Value) -> Option<Value> {
        let undo = |first, flags| {
            self.body.operands_of(a, Op::Binary(first), flags).filter(|&[_, by]| by == amount).map(|[x, _]| x)
        };
        match op {
            BinOp::Shl => undo(BinOp::LShr, Flags::EXACT).or_else(|| undo(BinOp::AShr, Flags::EXACT)),
            BinOp::LShr => undo(BinOp::Shl, Flags::NUW),
            _ => undo(BinOp::Shl, Flags::NSW),
        }
    }
}

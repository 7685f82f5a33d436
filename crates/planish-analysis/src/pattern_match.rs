//! Matchers for common instruction patterns.

use planish_ir::{BinOp, Body, CastOp, Flags, Float, Inst, Int, IntPredicate, Intrinsic, Op, Value};

/// Questions about how a value was computed. A vector constant matches if all its lanes are the same.
#[doc(alias = "PatternMatch")]
pub trait Patterns {
    /// The value of an integer constant.
    fn int(&self, value: Value) -> Option<Int>;
    /// The value of a floating-point constant.
    fn float(&self, value: Value) -> Option<Float>;
    /// Whether `value` is the constant `poison`.
    fn is_poison(&self, value: Value) -> bool;
    /// Whether `value` is the constant `undef` or `poison`.
    fn is_undef_or_poison(&self, value: Value) -> bool;

    /// The first operands of `value`, if `op` computed it with at least `flags`.
    #[track_caller]
    fn operands_of<const N: usize>(&self, value: Value, op: Op, flags: Flags) -> Option<[Value; N]>;

    /// The call that `value` is, if it calls an intrinsic.
    #[track_caller]
    fn intrinsic_call(&self, value: Value) -> Option<(Inst, Intrinsic)>;

    /// The predicate and operands of an `icmp`, with any constant on the right.
    #[track_caller]
    fn as_icmp(&self, value: Value) -> Option<(IntPredicate, Value, Value)>;

    /// The operands of `value`, if `op` computed it.
    #[inline]
    #[track_caller]
    fn as_binary(&self, value: Value, op: BinOp) -> Option<[Value; 2]> {
        self.operands_of(value, Op::Binary(op), Flags::empty())
    }

    /// The source of `value`, if the conversion `op` computed it.
    #[inline]
    #[track_caller]
    fn as_cast(&self, value: Value, op: CastOp) -> Option<Value> {
        self.operands_of(value, Op::Cast(op), Flags::empty()).map(|[source]| source)
    }

    /// `y`, if `value` is `x op y` or `y op x` with at least `flags`.
    #[inline]
    #[track_caller]
    fn other_operand(&self, value: Value, op: BinOp, flags: Flags, x: Value) -> Option<Value> {
        let [a, b] = self.operands_of(value, Op::Binary(op), flags)?;
        if a == x { Some(b) } else { (b == x).then_some(a) }
    }

    /// Whether `value` is `x op _` or `_ op x`.
    #[inline]
    #[track_caller]
    fn combines(&self, value: Value, op: BinOp, x: Value) -> bool {
        self.other_operand(value, op, Flags::empty(), x).is_some()
    }

    /// `x` and `c`, if `value` is `x op c`, or `c op x` for a commutative `op`.
    #[inline]
    #[track_caller]
    fn with_constant(&self, value: Value, op: BinOp, flags: Flags) -> Option<(Value, Int)> {
        let [a, b] = self.operands_of(value, Op::Binary(op), flags)?;
        self.int(b).map(|c| (a, c)).or_else(|| Some((b, self.int(a).filter(|_| op.is_commutative())?)))
    }

    /// `x`, if `value` is `~x`.
    #[inline]
    #[track_caller]
    fn as_not(&self, value: Value) -> Option<Value> {
        self.with_constant(value, BinOp::Xor, Flags::empty()).filter(|(_, mask)| mask.is_all_ones()).map(|(x, _)| x)
    }

    /// Whether `value` is the integer zero.
    #[inline]
    fn is_zero(&self, value: Value) -> bool {
        self.int(value).is_some_and(|value| value.is_zero())
    }

    /// Whether `value` is an integer with every bit set.
    #[inline]
    fn is_all_ones(&self, value: Value) -> bool {
        self.int(value).is_some_and(|value| value.is_all_ones())
    }
}

impl Patterns for Body {
    #[inline]
    fn int(&self, value: Value) -> Option<Int> {
        self.cx().as_splat_int(value.as_const()?)
    }

    #[inline]
    fn float(&self, value: Value) -> Option<Float> {
        self.cx().as_float(self.cx().splat_value(value.as_const()?)?)
    }

    #[inline]
    fn is_poison(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.cx().is_poison(constant))
    }

    #[inline]
    fn is_undef_or_poison(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.cx().is_undef_or_poison(constant))
    }

    #[inline(always)]
    fn operands_of<const N: usize>(&self, value: Value, op: Op, flags: Flags) -> Option<[Value; N]> {
        let inst = value.as_inst()?;
        let is_match = match (self.op(inst), op) {
            (Op::Binary(actual), Op::Binary(wanted)) => actual == wanted,
            (Op::Cast(actual), Op::Cast(wanted)) => actual == wanted,
            (_, Op::Binary(_) | Op::Cast(_)) => false,
            (actual, wanted) => actual == wanted,
        };
        (is_match && self.flags(inst).contains(flags)).then(|| self.first_operands(inst))
    }

    #[inline]
    fn intrinsic_call(&self, value: Value) -> Option<(Inst, Intrinsic)> {
        let (inst, Op::Call(..)) = self.definition(value)? else { return None };
        Some((inst, self.cx().intrinsic_of(self.operands(inst).next_back()?.as_global()?)?))
    }

    #[inline]
    fn as_icmp(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        let (inst, Op::ICmp(predicate)) = self.definition(value)? else { return None };
        let [a, b] = self.first_operands(inst);
        Some(if a.as_const().is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) })
    }
}

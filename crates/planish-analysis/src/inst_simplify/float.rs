//! Floating-point arithmetic and comparison.

use std::cmp::Ordering::{Equal, Greater, Less};

use planish_ir::{BinOp, Flags, Float, FloatPredicate, FpClass, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

impl Simplifier<'_> {
    /// Whether arithmetic on `ty` rounds to nearest, raises nothing that is read, and keeps denormals.
    pub fn follows_ieee(&self, ty: Type) -> bool {
        let folder = self.folder();
        !folder.is_strict()
            && self.symbols.scalar_type(ty).float_kind().is_some_and(|kind| folder.keeps_denormals(kind))
    }

    fn float(&self, ty: Type, number: Float) -> Value {
        self.symbols.splat(ty, self.symbols.const_float(number)).into()
    }

    pub(super) fn float_binary(&self, op: BinOp, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let (a, b) = if op.is_commutative() && a.as_const().is_some() { (b, a) } else { (a, b) };
        let result = [b, a].into_iter().find_map(|operand| self.special_operand(flags, ty, operand));
        result.or_else(|| self.float_identity(op, flags, ty, a, b)).filter(|_| self.follows_ieee(ty))
    }

    /// The result of any arithmetic on `operand`, if that is poison, `undef`, a NaN or a forbidden infinity.
    fn special_operand(&self, flags: Flags, ty: Type, operand: Value) -> Option<Value> {
        let kind = self.symbols.scalar_type(ty).float_kind()?;
        let is_undef = self.body.is_undef_or_poison(operand);
        let number = if is_undef { Float::nan(kind) } else { self.body.float(operand)? };
        let is_forbidden = flags.contains(Flags::NNAN) && number.is_nan()
            || flags.contains(Flags::NINF) && (is_undef || number.is_infinite());
        if is_forbidden || self.body.is_poison(operand) {
            return Some(self.poison(ty));
        }
        number.is_nan().then(|| self.float(ty, number.quieted()))
    }

    fn float_identity(&self, op: BinOp, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        let kind = self.symbols.scalar_type(ty).float_kind()?;
        let (zero, one) = (Float::zero(kind), Float::one(kind));
        let (no_nans, no_signed_zeros) = (flags.contains(Flags::NNAN), flags.contains(Flags::NSZ));
        let negation_of = |value| body.operands_of(value, Op::FNeg, Flags::empty()).map(|[source]| source);
        match (op, body.float(a), body.float(b)) {
            // Adding -0 changes nothing, and adding +0 only turns -0 into +0.
            (BinOp::FAdd | BinOp::FSub, _, Some(c)) if c.is_zero() => {
                let adds_negative_zero = c.is_negative() == (op == BinOp::FAdd);
                let is_exact =
                    adds_negative_zero || no_signed_zeros || !self.facts().float_classes(a).contains(FpClass::NEG_ZERO);
                is_exact.then_some(a)
            }
            (BinOp::FMul | BinOp::FDiv, _, Some(c)) if c == one => Some(a),
            (BinOp::FMul, _, Some(c)) | (BinOp::FDiv, Some(c), _) if c.is_zero() && no_nans && no_signed_zeros => {
                Some(self.float(ty, zero))
            }
            (BinOp::FRem, Some(c), _) if c.is_zero() && no_nans => Some(a),
            (BinOp::FSub, Some(c), _) if c.is_zero() && (c.is_negative() || no_signed_zeros) => negation_of(b),
            (BinOp::FSub, ..) if a == b && no_nans => Some(self.float(ty, zero)),
            (BinOp::FDiv, ..) if a == b && no_nans => Some(self.float(ty, one)),
            (BinOp::FAdd, ..) if no_nans && (negation_of(a) == Some(b) || negation_of(b) == Some(a)) => {
                Some(self.float(ty, zero))
            }
            _ => None,
        }
    }

    /// Rules out ways that the operands can be ordered, until the predicate has one answer for the rest.
    pub(super) fn fcmp(&self, predicate: FloatPredicate, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        let (predicate, a, b) = if a.as_const().is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        if body.is_poison(b) {
            return Some(self.poison(ty));
        }
        let bound = body.float(b);
        let is_unordered = body.is_undef_or_poison(b) || bound.is_some_and(Float::is_nan);
        let classes = self.facts().float_classes(a);
        let (mut less, mut equal, mut greater) = (a != b && !is_unordered, !is_unordered, a != b && !is_unordered);
        if let Some(bound) = bound.filter(|_| !is_unordered) {
            let [may_be_less, may_be_equal, may_be_greater] = possible_orders(classes, bound);
            less &= may_be_less;
            equal &= may_be_equal;
            greater &= may_be_greater;
        }
        let may_be_nan = || (classes | self.facts().float_classes(b)).intersects(FpClass::NAN);
        let unordered = is_unordered || !flags.contains(Flags::NNAN) && may_be_nan();
        let orders = [(less, Some(Less)), (equal, Some(Equal)), (greater, Some(Greater)), (unordered, None)];
        let mut answers =
            orders.into_iter().filter(|&(is_possible, _)| is_possible).map(|(_, order)| predicate.holds_for(order));
        let answer = answers.next().filter(|&first| answers.all(|answer| answer == first))?;
        (!self.folder().is_strict()).then(|| self.bool(ty, answer))
    }
}

/// Whether a number in `classes` may be less than, equal to and greater than `bound`, which is no NaN.
fn possible_orders(classes: FpClass, bound: Float) -> [bool; 3] {
    let (mut less, mut equal, mut greater) = (true, true, true);
    if bound.is_infinite() {
        (less, greater) = (!bound.is_negative(), bound.is_negative());
        equal = classes.contains(if bound.is_negative() { FpClass::NEG_INF } else { FpClass::POS_INF });
    }
    let is_never_negative = !classes.intersects(FpClass::NEG_INF | FpClass::NEG_NORMAL | FpClass::NEG_SUBNORMAL);
    if is_never_negative && (bound.is_zero() || bound.is_negative()) {
        less = false;
        // A denormal bound may be read as zero.
        equal &= bound.is_zero() || bound.is_denormal();
    }
    [less, equal, greater]
}

//! Floating-point folds that change no result.

use planish_analysis::Patterns;
use planish_ir::{
    BinOp, CastOp, Flags, Float, FloatKind, FloatPredicate, FpClass, Inst, IntPredicate, Intrinsic, Op, Rounding, Type,
    Value,
};

use super::Combiner;

/// The greatest power that is multiplied out.
const MAX_POWER: i64 = 8;

/// The reciprocal of a power of two, unless either is too small to be normal.
fn exact_reciprocal(value: Float) -> Option<Float> {
    let number = f64::from_bits(value.convert_exactly(FloatKind::Double)?.bits() as u64);
    let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0 && !value.is_denormal();
    if !is_power_of_two {
        return None;
    }
    let reciprocal = Float::from_f64(1.0 / number).convert_exactly(value.kind())?;
    (!reciprocal.is_denormal()).then_some(reciprocal)
}

impl Combiner<'_> {
    pub(super) fn float_constant(&self, ty: Type, value: Float) -> Value {
        self.symbols.splat(ty, self.symbols.const_float(value)).into()
    }

    pub(super) fn visit_float_binary(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        if op.is_commutative() && self.move_constant_right(inst) {
            return Some(inst.into());
        }
        let ([a, b], flags, ty) = (self.body.first_operands(inst), self.body.flags(inst), self.body.ty(inst));
        let [minus_a, minus_b] = [a, b].map(|it| self.body.operands_of(it, Op::FNeg, Flags::empty()).map(|[x]| x));
        let constant = self.body.float(b).filter(|constant| !constant.is_nan());
        let is_minus_zero = self.body.float(a).is_some_and(|constant| constant.is_zero() && constant.is_negative());
        let (op, operands): (Op, &[Value]) = match (op, minus_a, minus_b, constant) {
            (BinOp::FSub, ..) if is_minus_zero => (Op::FNeg, &[b]),
            (BinOp::FMul, .., Some(c)) if c == Float::one(c.kind()).negated() => (Op::FNeg, &[a]),
            (BinOp::FSub, .., Some(c)) => (Op::Binary(BinOp::FAdd), &[a, self.float_constant(ty, c.negated())]),
            (BinOp::FSub, _, Some(y), _) => (Op::Binary(BinOp::FAdd), &[a, y]),
            (BinOp::FAdd, _, Some(y), _) => (Op::Binary(BinOp::FSub), &[a, y]),
            (BinOp::FAdd, Some(x), ..) => (Op::Binary(BinOp::FSub), &[b, x]),
            (BinOp::FMul | BinOp::FDiv, Some(x), Some(y), _) => (Op::Binary(op), &[x, y]),
            (BinOp::FMul | BinOp::FDiv, Some(x), _, Some(c)) => {
                (Op::Binary(op), &[x, self.float_constant(ty, c.negated())])
            }
            (BinOp::FDiv, .., Some(c)) => {
                (Op::Binary(BinOp::FMul), &[a, self.float_constant(ty, exact_reciprocal(c)?)])
            }
            _ => return None,
        };
        self.simplifier().follows_ieee(ty).then(|| self.make(op, flags, ty, operands))
    }

    /// Does in `float` one `double` operation on `float`s whose result is truncated, as in C's `x * 0.5` or `sqrt(x)`.
    /// Double rounding is harmless here, as `double` has more than twice the digits.
    #[doc(alias = "visitFPTrunc")]
    pub(super) fn narrow_fptrunc(&mut self, wide: Value, ty: Type) -> Option<Value> {
        use Intrinsic as I;
        let is_ieee = |ty| self.simplifier().follows_ieee(ty);
        if ty != Type::FLOAT || self.body.ty(wide) != Type::DOUBLE || !is_ieee(ty) || !is_ieee(Type::DOUBLE) {
            return None;
        }
        let (inst, op) = self.one_use_definition(wide)?;
        let narrow = |index| {
            let operand = self.body.operand(inst, index);
            let constant =
                || Some(self.float_constant(ty, self.body.float(operand)?.convert_exactly(FloatKind::Float)?));
            self.body.as_cast(operand, CastOp::FpExt).filter(|&source| self.body.ty(source) == ty).or_else(constant)
        };
        // What is finite in `double` may not be in `float`.
        let flags = self.body.flags(inst) - Flags::NINF;
        match (op, self.body.intrinsic_call(wide).map(|(_, called)| called)) {
            (Op::Binary(op @ (BinOp::FAdd | BinOp::FSub | BinOp::FMul | BinOp::FDiv)), _) => {
                let (a, b) = narrow(0).zip(narrow(1))?;
                Some(self.make_binary(op, flags, a, b))
            }
            (_, Some(called @ (I::SQRT | I::FABS | I::FLOOR | I::CEIL | I::TRUNC | I::ROUND))) => {
                let operand = narrow(0)?;
                let call = self.make_intrinsic(called, &[ty], &[operand]);
                self.body.set_flags(call.as_inst()?, flags);
                Some(call)
            }
            _ => None,
        }
    }

    /// `powi` by a small constant, as the products that the code generator would make of it.
    pub(super) fn expand_powi(&mut self, call: Inst) -> Option<Value> {
        let ([base, exponent], flags) = (self.body.first_operands(call), self.body.flags(call));
        self.multiply_out(base, self.body.int(exponent)?.to_i64()?, flags)
    }

    pub(super) fn multiply_out(&mut self, base: Value, exponent: i64, flags: Flags) -> Option<Value> {
        if !(2..=MAX_POWER).contains(&exponent) {
            return None;
        }
        let (mut square, mut product) = (base, None);
        for bit in 0..=exponent.ilog2() {
            if bit > 0 {
                square = self.make_binary(BinOp::FMul, flags, square, square);
            }
            if exponent >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| self.make_binary(BinOp::FMul, flags, product, square)));
            }
        }
        product
    }

    /// The usual tests of a class, as comparisons.
    pub(super) fn fold_class_test(&mut self, call: Inst) -> Option<Value> {
        use FloatPredicate::{Oeq, One, Ord, Ueq, Une, Uno};
        let ([value, mask], truth) = (self.body.first_operands(call), self.body.ty(call));
        let ty = Some(self.body.ty(value)).filter(|&ty| self.simplifier().follows_ieee(ty))?;
        let kind = self
            .symbols
            .scalar_type(ty)
            .float_kind()
            .filter(|it| matches!(it, FloatKind::Float | FloatKind::Double))?;
        let classes = FpClass::from_bits(self.body.int(mask)?.to_u64()?.try_into().ok()?)?;
        let (nan, infinite) = (FpClass::NAN, FpClass::NEG_INF | FpClass::POS_INF);
        let tests = [
            (nan, Uno),
            (!nan, Ord),
            (infinite, Oeq),
            (!infinite, Une),
            (nan | infinite, Ueq),
            (!(nan | infinite), One),
        ];
        let (_, predicate) = tests.into_iter().find(|test| test.0 == classes)?;
        let operands = match predicate {
            Uno | Ord => [value, self.float_constant(ty, Float::zero(kind))],
            _ => {
                [self.make_intrinsic(Intrinsic::FABS, &[ty], &[value]), self.float_constant(ty, Float::infinity(kind))]
            }
        };
        Some(self.make(Op::FCmp(predicate), Flags::empty(), truth, &operands))
    }

    /// Compares an integer with a constant, rather than what it converts to exactly.
    #[doc(alias = "foldFCmpIntToFPConst")]
    fn compare_as_integer(&mut self, predicate: FloatPredicate, converted: Value, bound: Value) -> Option<Value> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let (cast, Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp))) = self.body.definition(converted)? else {
            return None;
        };
        let (integer, signed, bound) = (self.body.operand(cast, 0), op == CastOp::SiToFp, self.body.float(bound)?);
        let digits = match bound.kind() {
            FloatKind::Float => 24,
            FloatKind::Double => 53,
            _ => return None,
        };
        let width = self
            .width(integer)
            .filter(|&width| width <= digits && self.simplifier().follows_ieee(self.body.ty(converted)))?;
        let floor = bound.round_to_integral(Rounding::Down)?;
        // Between two integers, the bound is above its floor.
        let at_floor = if floor.compare(bound)? == Some(Equal) { Equal } else { Less };
        let results = [Less, at_floor, Greater].map(|order| predicate.holds_for(Some(order)));
        let is_same = |it: &IntPredicate| {
            (it.is_equality() || it.is_signed() == signed)
                && [Less, Equal, Greater].map(|order| it.holds_for(order)) == results
        };
        let predicate = IntPredicate::ALL.iter().copied().find(is_same)?;
        let floor = self.constant(self.body.ty(integer), floor.to_int(width, signed)??);
        Some(self.make_icmp(predicate, integer, floor))
    }

    pub(super) fn visit_fcmp(&mut self, inst: Inst, predicate: FloatPredicate) -> Option<Value> {
        if self.move_constant_right(inst) {
            self.body.set_op(inst, Op::FCmp(predicate.swapped()));
            return Some(inst.into());
        }
        // Widening is exact, so it changes no comparison.
        let [a, b] = self.body.first_operands(inst);
        let Some(left) = self.body.as_cast(a, CastOp::FpExt) else { return self.compare_as_integer(predicate, a, b) };
        let ty = self.body.ty(left);
        let right = match self.body.as_cast(b, CastOp::FpExt) {
            Some(right) => Some(right).filter(|&right| self.body.ty(right) == ty)?,
            None => {
                let kind = self.symbols.scalar_type(ty).float_kind()?;
                self.float_constant(ty, self.body.float(b)?.convert_exactly(kind)?)
            }
        };
        (self.simplifier().follows_ieee(ty) && self.simplifier().follows_ieee(self.body.ty(a)))
            .then(|| self.make(Op::FCmp(predicate), self.body.flags(inst), self.body.ty(inst), &[left, right]))
    }
}

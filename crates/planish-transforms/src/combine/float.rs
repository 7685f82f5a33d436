//! Floating-point folds that change no result.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Float, FloatPredicate, Inst, Op, Type, Value};

use super::Combiner;

/// The reciprocal of a power of two, unless either is too small to be normal.
fn exact_reciprocal(value: Float) -> Option<Float> {
    let number = f64::from_bits(value.convert_exactly(planish_ir::FloatKind::Double)?.bits() as u64);
    let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0 && !value.is_denormal();
    let reciprocal = Float::from_f64(Some(1.0 / number).filter(|_| is_power_of_two)?).convert_exactly(value.kind())?;
    (!reciprocal.is_denormal()).then_some(reciprocal)
}

impl Combiner<'_> {
    fn float_constant(&self, ty: Type, value: Float) -> Value {
        self.symbols.splat(ty, self.symbols.const_float(value)).into()
    }

    pub(super) fn float_binary(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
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

    pub(super) fn fcmp(&mut self, inst: Inst, predicate: FloatPredicate) -> Option<Value> {
        if self.move_constant_right(inst) {
            self.body.set_op(inst, Op::FCmp(predicate.swapped()));
            return Some(inst.into());
        }
        // Widening is exact, so it changes no comparison.
        let [a, b] = self.body.first_operands(inst);
        let left = self.body.as_cast(a, CastOp::FpExt)?;
        let ty = self.body.ty(left);
        let right = match self.body.as_cast(b, CastOp::FpExt) {
            Some(right) => Some(right).filter(|&right| self.body.ty(right) == ty)?,
            None => self
                .float_constant(ty, self.body.float(b)?.convert_exactly(self.symbols.scalar_type(ty).float_kind()?)?),
        };
        (self.simplifier().follows_ieee(ty) && self.simplifier().follows_ieee(self.body.ty(a)))
            .then(|| self.make(Op::FCmp(predicate), self.body.flags(inst), self.body.ty(inst), &[left, right]))
    }
}

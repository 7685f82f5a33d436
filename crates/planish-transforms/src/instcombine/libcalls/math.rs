//! `<math.h>`.

use planish_analysis::{Folder, Patterns};
use planish_ir::{
    BinOp, CastOp, Const, Flags, Float, FloatKind, FloatPredicate, Inst, Intrinsic as I, Op, Type, Value,
};
use smallvec::SmallVec;

use crate::instcombine::Combiner;

impl Combiner<'_> {
    pub(super) fn simplify_math_call(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let (ty, flags) = (self.body.ty(call), self.body.flags(call));
        let may_set_errno = self.symbols.memory_access(self.body, call).writes();
        let name = if ty == Type::FLOAT { name.strip_suffix('f')? } else { name };
        if let Some(result) = self.evaluate_math_call(call, name) {
            return Some(result);
        }
        let intrinsic = match name {
            "fabs" => I::FABS,
            "floor" => I::FLOOR,
            "ceil" => I::CEIL,
            "trunc" => I::TRUNC,
            "round" => I::ROUND,
            "copysign" => I::COPYSIGN,
            "sqrt" if !may_set_errno || self.facts().is_never_below_zero(args[0]) => I::SQRT,
            "pow" if self.body.float(args[0]) == Float::from_f64(2.0).convert(ty.float_kind()?) && may_set_errno => {
                return self.call_library(if ty == Type::FLOAT { "exp2f" } else { "exp2" }, &args[1..]);
            }
            "pow" => return self.simplify_pow(call, may_set_errno),
            _ => return None,
        };
        let result = self.make_intrinsic(intrinsic, &[ty], args);
        self.body.set_flags(result.as_inst()?, flags);
        Some(result)
    }

    pub(in crate::instcombine) fn simplify_math_intrinsic(&mut self, call: Inst, intrinsic: I) -> Option<Value> {
        let result = self.evaluate_math_call(call, intrinsic.name().strip_prefix("llvm.")?);
        result.or_else(|| (intrinsic == I::POW).then(|| self.simplify_pow(call, false))?)
    }

    fn evaluate_math_call(&self, call: Inst, name: &str) -> Option<Value> {
        let args: SmallVec<[Const; 2]> = self.body.call(call)?.args().map(Value::as_const).collect::<Option<_>>()?;
        Folder::new(self.symbols, self.body.function()).math_function(name, &args).map(Value::from)
    }

    /// `pow` or `llvm.pow` with a constant exponent.
    fn simplify_pow(&mut self, call: Inst, may_set_errno: bool) -> Option<Value> {
        let ([base, exponent], flags, ty) = (self.body.first_operands(call), self.body.flags(call), self.body.ty(call));
        let exponent = self.body.float(exponent).filter(|_| self.simplifier().follows_ieee(ty))?;
        let one = self.float_constant(ty, Float::one(exponent.kind()));
        match f64::from_bits(exponent.convert_exactly(FloatKind::Double)?.bits() as u64) {
            0.0 => Some(one),
            1.0 => Some(base),
            2.0 if !may_set_errno || self.has_square_in_range(base) => {
                Some(self.make_binary(BinOp::FMul, flags, base, base))
            }
            _ if may_set_errno => None,
            -1.0 => Some(self.make_binary(BinOp::FDiv, flags, one, base)),
            // Unlike `sqrt`, it gives +0 for -0 and infinity for minus infinity.
            0.5 => {
                let root = self.make_intrinsic(I::SQRT, &[ty], &[base]);
                let root = if flags.contains(Flags::NSZ) { root } else { self.make_intrinsic(I::FABS, &[ty], &[root]) };
                if flags.contains(Flags::NINF) {
                    return Some(root);
                }
                let infinity = Float::infinity(exponent.kind());
                let [plus, minus] = [infinity, infinity.negated()].map(|it| self.float_constant(ty, it));
                let truth = self.symbols.with_scalar_type(ty, Type::I1);
                let is_minus = self.make(Op::FCmp(FloatPredicate::Oeq), Flags::empty(), truth, &[base, minus]);
                Some(self.make(Op::Select, Flags::empty(), ty, &[is_minus, plus, root]))
            }
            power if flags.contains(Flags::AFN) && power.fract() == 0.0 => self.multiply_out(base, power as i64, flags),
            _ => None,
        }
    }

    /// Whether `x * x` can neither overflow nor underflow.
    fn has_square_in_range(&self, x: Value) -> bool {
        if let Some(x) = self.body.float(x) {
            let is_normal = |square: Float| !square.is_zero() && !square.is_denormal() && !square.is_infinite();
            return x.is_zero() || x.checked_mul(x).is_some_and(is_normal);
        }
        let source = |cast| self.body.ty(self.body.operand(cast, 0));
        match self.body.definition(x) {
            Some((cast, Op::Cast(CastOp::FpExt))) => source(cast) == Type::FLOAT,
            Some((cast, Op::Cast(CastOp::SiToFp | CastOp::UiToFp))) => {
                let max_width = if self.body.ty(x) == Type::FLOAT { 32 } else { 64 };
                source(cast).int_width().is_some_and(|width| width <= max_width)
            }
            _ => false,
        }
    }
}

//! Calls of pure intrinsics.

use planish_ir::{CastOp, Int, IntPredicate, Intrinsic as I, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

impl Simplifier<'_> {
    pub(super) fn intrinsic(&self, intrinsic: I, ty: Type, args: &[Value]) -> Option<Value> {
        match *args {
            [x] => self.unary_intrinsic(intrinsic, ty, x),
            [a, b] if a.as_const().is_some() && intrinsic.is_commutative() => {
                self.binary_intrinsic(intrinsic, ty, b, a)
            }
            [a, b] => self.binary_intrinsic(intrinsic, ty, a, b),
            [high, low, amount] if matches!(intrinsic, I::FSHL | I::FSHR) => {
                if high == low && (self.body.is_zero(high) || self.body.is_all_ones(high)) {
                    return Some(high);
                }
                let amount = self.body.int(amount)?;
                let moves_nothing = amount.urem(&Int::new(amount.width(), amount.width().into()))?.is_zero();
                moves_nothing.then_some(if intrinsic == I::FSHL { high } else { low })
            }
            _ => None,
        }
    }

    fn unary_intrinsic(&self, intrinsic: I, ty: Type, x: Value) -> Option<Value> {
        let body = self.body;
        let inner = body.intrinsic_call(x);
        let repeated = inner.filter(|&(_, inner)| inner == intrinsic).map(|(call, _)| call);
        match intrinsic {
            I::BSWAP | I::BITREVERSE | I::VECTOR_REVERSE => repeated.map(|call| body.operand(call, 0)),
            I::FABS => repeated.map(|_| x),
            I::CTPOP => (self.facts().known_bits(x)?.possible_ones() <= 1).then_some(x),
            _ if is_rounding(intrinsic) => {
                let is_whole = inner.is_some_and(|(_, inner)| is_rounding(inner))
                    || matches!(body.definition(x), Some((_, Op::Cast(CastOp::SiToFp | CastOp::UiToFp))));
                (is_whole && self.follows_ieee(ty)).then_some(x)
            }
            _ => None,
        }
    }

    fn binary_intrinsic(&self, intrinsic: I, ty: Type, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        let zero = || Some(self.symbols.zero(ty).into());
        match intrinsic {
            I::SMAX => self.extremum(IntPredicate::Sge, a, b),
            I::SMIN => self.extremum(IntPredicate::Sle, a, b),
            I::UMAX => self.extremum(IntPredicate::Uge, a, b),
            I::UMIN => self.extremum(IntPredicate::Ule, a, b),
            I::ABS => {
                let is_magnitude = matches!(body.intrinsic_call(a), Some((_, I::ABS)));
                (is_magnitude || self.facts().known_bits(a)?.is_non_negative()).then_some(a)
            }
            I::UADD_SAT | I::SADD_SAT | I::USUB_SAT | I::SSUB_SAT if body.is_zero(b) => Some(a),
            I::UADD_SAT if body.is_all_ones(b) => Some(b),
            I::USUB_SAT if body.is_zero(a) || body.is_all_ones(b) => zero(),
            I::USUB_SAT | I::SSUB_SAT | I::USUB_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW | I::SCMP | I::UCMP if a == b => {
                zero()
            }
            I::UMUL_WITH_OVERFLOW | I::SMUL_WITH_OVERFLOW if body.is_zero(b) => zero(),
            I::COPYSIGN if a == b => Some(a),
            I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM if a == b && self.follows_ieee(ty) => Some(a),
            I::PTRMASK if body.is_all_ones(b) => Some(a),
            _ => None,
        }
    }

    /// A minimum or maximum, which is `a` if `a wins b` holds.
    fn extremum(&self, wins: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let ty = self.body.ty(a);
        if self.body.is_undef_or_poison(b) {
            return Some(if self.body.is_poison(b) { b } else { a });
        }
        let always = |x, y| {
            self.icmp(wins, self.symbols.with_scalar_type(ty, Type::I1), x, y)
                .is_some_and(|holds| self.body.is_all_ones(holds))
        };
        if always(a, b) { Some(a) } else { always(b, a).then_some(b) }
    }
}

fn is_rounding(intrinsic: I) -> bool {
    matches!(intrinsic, I::FLOOR | I::CEIL | I::TRUNC | I::ROUND | I::ROUNDEVEN | I::RINT | I::NEARBYINT)
}

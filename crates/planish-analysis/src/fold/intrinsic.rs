//! The intrinsics whose results are defined to the last bit.

use std::cmp::Ordering;

use planish_ir::{
    AttrKind, BinOp, Bundles, CallInfo, Const, ConstKind, Float, FloatKind, FpClass, Int, IntPredicate, Intrinsic as I,
    Rounding, Type,
};

use super::{Folder, MAX_REBUILT_ELEMENTS};

impl Folder<'_> {
    /// The intrinsic that a call runs, unless a bundle or an attribute gives the call a meaning of its own.
    #[inline]
    pub(crate) fn plain_intrinsic(&self, info: CallInfo, callee: Const) -> Option<I> {
        let callee = callee.as_global()?;
        let intrinsic = self.symbols.intrinsic_of(callee)?;
        let is_plain = info.bundles == Bundles::NONE
            && !info.attrs.has(self.symbols, AttrKind::StrictFp)
            && self.symbols.global(callee).value_type == info.signature;
        is_plain.then_some(intrinsic)
    }

    /// The result, of type `ty`, of calling `intrinsic`.
    pub fn intrinsic(&self, intrinsic: I, ty: Type, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        if let (Some(op), &[a, b]) = (checked_operator(intrinsic), args) {
            return self.with_overflow(op, ty, a, b);
        }
        match *args {
            [value] if intrinsic == I::IS_CONSTANT => (!cx.mentions_global(value)).then_some(Const::TRUE),
            [vector] if cx.const_type(vector).is_vector() && !ty.is_vector() => self.reduce(intrinsic, vector),
            _ if !is_lanewise(intrinsic) => None,
            [a] => cx.map_lanes(ty, [a], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            [a, b] => cx.map_lanes(ty, [a, b], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            [a, b, c] => cx.map_lanes(ty, [a, b, c], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            _ => None,
        }
    }

    fn with_overflow(&self, (op, overflows): CheckedOperator, ty: Type, a: Const, b: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        if cx.is_poison(a) || cx.is_poison(b) {
            return Some(cx.poison(ty));
        }
        let overflow = |[a, b]: [Const; 2]| Some(Const::bool(overflows(&cx.as_int(a)?, &cx.as_int(b)?)));
        let overflow = cx.map_lanes(cx.element_type(ty, 1)?, [a, b], overflow)?;
        Some(cx.aggregate(ty, &[cx.const_binary(op, a, b)?, overflow]))
    }

    fn reduce(&self, intrinsic: I, vector: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        let step = |a: Int, b: Int| match intrinsic {
            I::VECTOR_REDUCE_ADD => Some(a.add(&b)),
            I::VECTOR_REDUCE_MUL => Some(a.mul(&b)),
            I::VECTOR_REDUCE_AND => Some(a.and(&b)),
            I::VECTOR_REDUCE_OR => Some(a.or(&b)),
            I::VECTOR_REDUCE_XOR => Some(a.xor(&b)),
            I::VECTOR_REDUCE_SMAX => Some(pick(IntPredicate::Sgt, a, b)),
            I::VECTOR_REDUCE_SMIN => Some(pick(IntPredicate::Slt, a, b)),
            I::VECTOR_REDUCE_UMAX => Some(pick(IntPredicate::Ugt, a, b)),
            I::VECTOR_REDUCE_UMIN => Some(pick(IntPredicate::Ult, a, b)),
            _ => None,
        };
        // With a single lane, `step` would never get to reject other intrinsics.
        let len = cx.element_count(cx.const_type(vector)).filter(|len| (2..=MAX_REBUILT_ELEMENTS).contains(len))?;
        let lane = |index| cx.as_int(cx.const_element(vector, index)?);
        (1..len).try_fold(lane(0)?, |result, index| step(result, lane(index)?)).map(|result| cx.const_int(result))
    }

    fn lane(&self, intrinsic: I, ty: Type, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        if args.iter().any(|&arg| cx.is_poison(arg)) {
            return Some(cx.poison(ty));
        }
        match cx.const_kind(args[0]) {
            ConstKind::Int(first) => self.integer_lane(intrinsic, ty, first, args),
            ConstKind::Float(first) => self.float_lane(intrinsic, ty, first, args),
            _ => None,
        }
    }

    fn integer_lane(&self, intrinsic: I, ty: Type, a: Int, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        let arg = |index: usize| cx.as_int(*args.get(index)?);
        let width = a.width();
        let count = |count: u32| Int::new(width, count.into());
        let signed_limit = || if a.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
        let result = match intrinsic {
            I::ABS if a.is_signed_min() && arg(1)?.is_one() => return Some(cx.poison(ty)),
            I::CTLZ | I::CTTZ if a.is_zero() && arg(1)?.is_one() => return Some(cx.poison(ty)),
            I::ABS => a.abs(),
            I::CTLZ => count(a.leading_zeros()),
            I::CTTZ => count(a.trailing_zeros()),
            I::CTPOP => count(a.count_ones()),
            I::BSWAP => a.swap_bytes(),
            I::BITREVERSE => a.reverse_bits(),
            I::SMAX => pick(IntPredicate::Sgt, a, arg(1)?),
            I::SMIN => pick(IntPredicate::Slt, a, arg(1)?),
            I::UMAX => pick(IntPredicate::Ugt, a, arg(1)?),
            I::UMIN => pick(IntPredicate::Ult, a, arg(1)?),
            I::SCMP => Int::from_i64(ty.int_width()?, a.signed_cmp(&arg(1)?) as i64),
            I::UCMP => Int::from_i64(ty.int_width()?, a.unsigned_cmp(&arg(1)?) as i64),
            I::UADD_SAT if a.uadd_overflows(&arg(1)?) => Int::all_ones(width),
            I::USUB_SAT if a.usub_overflows(&arg(1)?) => Int::zero(width),
            I::SADD_SAT if a.sadd_overflows(&arg(1)?) => signed_limit(),
            I::SSUB_SAT if a.ssub_overflows(&arg(1)?) => signed_limit(),
            I::UADD_SAT | I::SADD_SAT => a.add(&arg(1)?),
            I::USUB_SAT | I::SSUB_SAT => a.sub(&arg(1)?),
            I::FSHL | I::FSHR => {
                let amount = arg(2)?.urem(&count(width))?.low_u64() as u32;
                let left = if intrinsic == I::FSHL { amount } else { width - amount };
                a.shl(left).or(&arg(1)?.lshr(width - left))
            }
            _ => return None,
        };
        Some(cx.const_int(result))
    }

    fn float_lane(&self, intrinsic: I, ty: Type, a: Float, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        let arg = |index: usize| cx.as_float(*args.get(index)?);
        let result = cx.const_float(match intrinsic {
            // These only look at bits, so no mode affects them.
            I::FABS => return Some(cx.const_float(a.abs())),
            I::COPYSIGN => return Some(cx.const_float(a.with_sign(arg(1)?.is_negative()))),
            I::IS_FPCLASS => return Some(Const::bool(u64::from(class_of(a)?.bits()) & cx.as_u64(args[1])? != 0)),

            I::FPTOSI_SAT | I::FPTOUI_SAT => {
                let result = saturate(a, ty.int_width()?, intrinsic == I::FPTOSI_SAT)?;
                return self.is_default_arithmetic(args).then(|| cx.const_int(result));
            }
            I::FLOOR => a.round_to_integral(Rounding::Down)?,
            I::CEIL => a.round_to_integral(Rounding::Up)?,
            I::TRUNC => a.round_to_integral(Rounding::TowardZero)?,
            I::ROUND => a.round_to_integral(Rounding::NearestAway)?,
            I::ROUNDEVEN | I::RINT | I::NEARBYINT => a.round_to_integral(Rounding::NearestEven)?,
            I::FMA | I::FMULADD => a.checked_mul_add(arg(1)?, arg(2)?)?,
            I::LDEXP => a.scale(i32::try_from(cx.as_i64(args[1])?).ok()?)?,
            I::SQRT => square_root(a)?,
            I::MINNUM | I::MINIMUMNUM => extremum(a, arg(1)?, Ordering::Less, false)?,
            I::MAXNUM | I::MAXIMUMNUM => extremum(a, arg(1)?, Ordering::Greater, false)?,
            I::MINIMUM => extremum(a, arg(1)?, Ordering::Less, true)?,
            I::MAXIMUM => extremum(a, arg(1)?, Ordering::Greater, true)?,
            _ => return None,
        });
        (self.is_default_arithmetic(args) && self.is_default_arithmetic(&[result])).then_some(result)
    }
}

/// Whether it is one of the pure intrinsics folded here, which work lane by lane and pass poison on.
fn is_lanewise(intrinsic: I) -> bool {
    matches!(intrinsic, I::ABS | I::CTLZ | I::CTTZ | I::CTPOP | I::BSWAP | I::BITREVERSE | I::FSHL | I::FSHR)
        || matches!(intrinsic, I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::SCMP | I::UCMP)
        || matches!(intrinsic, I::UADD_SAT | I::USUB_SAT | I::SADD_SAT | I::SSUB_SAT | I::FPTOSI_SAT | I::FPTOUI_SAT)
        || matches!(intrinsic, I::FABS | I::COPYSIGN | I::IS_FPCLASS | I::FMA | I::FMULADD | I::LDEXP | I::SQRT)
        || matches!(intrinsic, I::FLOOR | I::CEIL | I::TRUNC | I::ROUND | I::ROUNDEVEN | I::RINT | I::NEARBYINT)
        || matches!(intrinsic, I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM | I::MINIMUMNUM | I::MAXIMUMNUM)
}

/// An operator, and the test for its overflow.
type CheckedOperator = (BinOp, fn(&Int, &Int) -> bool);

fn checked_operator(intrinsic: I) -> Option<CheckedOperator> {
    Some(match intrinsic {
        I::SADD_WITH_OVERFLOW => (BinOp::Add, Int::sadd_overflows),
        I::UADD_WITH_OVERFLOW => (BinOp::Add, Int::uadd_overflows),
        I::SSUB_WITH_OVERFLOW => (BinOp::Sub, Int::ssub_overflows),
        I::USUB_WITH_OVERFLOW => (BinOp::Sub, Int::usub_overflows),
        I::SMUL_WITH_OVERFLOW => (BinOp::Mul, Int::smul_overflows),
        I::UMUL_WITH_OVERFLOW => (BinOp::Mul, Int::umul_overflows),
        _ => return None,
    })
}

fn pick(wins: IntPredicate, a: Int, b: Int) -> Int {
    if wins.apply(&a, &b) { a } else { b }
}

fn saturate(number: Float, width: u32, signed: bool) -> Option<Int> {
    Some(number.to_int(width, signed)?.unwrap_or_else(|| match (signed, number.is_negative()) {
        _ if number.is_nan() => Int::zero(width),
        (true, true) => Int::signed_min(width),
        (true, false) => Int::signed_max(width),
        (false, true) => Int::zero(width),
        (false, false) => Int::all_ones(width),
    }))
}

/// IEEE 754 fixes the square root of a non-negative number, so the host's is the target's.
fn square_root(number: Float) -> Option<Float> {
    match number.kind() {
        _ if number.is_nan() || number.is_negative() && !number.is_zero() => None,
        FloatKind::Float => Some(Float::from_f32(f32::from_bits(number.bits() as u32).sqrt())),
        FloatKind::Double => Some(Float::from_f64(f64::from_bits(number.bits() as u64).sqrt())),
        _ => None,
    }
}

/// The operand that compares as `wanted` with the other, where -0 is below +0. Targets disagree on signaling NaNs.
fn extremum(a: Float, b: Float, wanted: Ordering, nan_wins: bool) -> Option<Float> {
    let takes_first = match a.compare(b)? {
        Some(order) => order.then(b.is_negative().cmp(&a.is_negative())) == wanted,
        None if a.is_signaling() || b.is_signaling() => return None,
        None => a.is_nan() == nan_wins,
    };
    Some(if takes_first { a } else { b })
}

/// The one class that `number` is in; `None` for the formats whose odd encodings targets classify differently.
pub(crate) fn class_of(number: Float) -> Option<FpClass> {
    number.compare(number)?;
    let (negative, positive) = if number.is_nan() {
        return Some(if number.is_signaling() { FpClass::SNAN } else { FpClass::QNAN });
    } else if number.is_infinite() {
        (FpClass::NEG_INF, FpClass::POS_INF)
    } else if number.is_zero() {
        (FpClass::NEG_ZERO, FpClass::POS_ZERO)
    } else if number.is_denormal() {
        (FpClass::NEG_SUBNORMAL, FpClass::POS_SUBNORMAL)
    } else {
        (FpClass::NEG_NORMAL, FpClass::POS_NORMAL)
    };
    Some(if number.is_negative() { negative } else { positive })
}

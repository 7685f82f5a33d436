//! The intrinsics that work lane by lane, and the reductions built from them.

use std::cmp::Ordering;

use planish_ir::{BinOp, Flags, Float, Int, IntPredicate, Intrinsic as I, Rounding, Type};

use crate::float::{class_of, extremum, saturate, square_root};
use crate::{NoValue, Number, Result, integer, poison_if};

/// For an intrinsic that [`lane`] computes, how many of its arguments have lanes. Any others are immediate.
///
/// These are pure, treat each lane alone, give poison for poison, and are defined to the last bit.
pub fn lanewise_arity(intrinsic: I) -> Option<usize> {
    Some(match intrinsic {
        I::ABS | I::BITREVERSE | I::BSWAP | I::CTLZ | I::CTPOP | I::CTTZ => 1,
        I::FPTOSI_SAT | I::FPTOUI_SAT | I::IS_FPCLASS => 1,
        I::CEIL | I::FABS | I::FLOOR | I::NEARBYINT | I::RINT | I::ROUND | I::ROUNDEVEN | I::SQRT | I::TRUNC => 1,
        I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::SADD_SAT | I::SSUB_SAT | I::UADD_SAT | I::USUB_SAT => 2,
        I::COPYSIGN | I::MAXIMUM | I::MAXIMUMNUM | I::MAXNUM | I::MINIMUM | I::MINIMUMNUM | I::MINNUM => 2,
        I::SCMP | I::UCMP | I::LDEXP => 2,
        I::FMA | I::FMULADD | I::FSHL | I::FSHR => 3,
        _ => return None,
    })
}

/// Whether [`lane`] computes `intrinsic`: those with a [`lanewise_arity`], and a few that no pass works on.
pub fn is_lanewise(intrinsic: I) -> bool {
    lanewise_arity(intrinsic).is_some()
        || matches!(intrinsic, I::USHL_SAT | I::SSHL_SAT | I::CLMUL | I::LROUND | I::LLROUND | I::LRINT | I::LLRINT)
        || matches!(intrinsic, I::SMUL_FIX | I::SMUL_FIX_SAT | I::UMUL_FIX | I::UMUL_FIX_SAT)
}

/// Whether a floating-point intrinsic only looks at bits, so that no rounding or denormal mode affects it.
pub fn only_moves_bits(intrinsic: I) -> bool {
    matches!(intrinsic, I::FABS | I::COPYSIGN | I::IS_FPCLASS)
}

/// One lane, of the scalar type `ty`, of the result of a [lanewise](is_lanewise) intrinsic.
pub fn lane(intrinsic: I, ty: Type, args: &[Number]) -> Result<Number> {
    let width = || ty.int_width().ok_or(NoValue::Unknown);
    let result = match args {
        [Number::Float(first), ..] => return float_lane(intrinsic, ty, *first, args).ok_or(NoValue::Unknown),
        [a] => integer_lane(intrinsic, width()?, &[a.int()?]),
        [a, b] => integer_lane(intrinsic, width()?, &[a.int()?, b.int()?]),
        [a, b, c] => integer_lane(intrinsic, width()?, &[a.int()?, b.int()?, c.int()?]),
        _ => Err(NoValue::Unknown),
    };
    result.map(Number::Int)
}

/// [`lane`], for integer arguments and a result of `width` bits.
pub fn integer_lane(intrinsic: I, width: u32, args: &[&Int]) -> Result<Int> {
    let arg = |index: usize| args.get(index).copied().ok_or(NoValue::Unknown);
    let a = arg(0)?;
    let count = |count: u32| Int::new(width, count.into());
    let pick = |wins: IntPredicate| arg(1).map(|b| if wins.apply(a, b) { a } else { b }.clone());
    let signed_limit = || if a.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
    match intrinsic {
        I::ABS => poison_if(a.is_signed_min() && arg(1)?.is_one())?,
        I::CTLZ | I::CTTZ => poison_if(a.is_zero() && arg(1)?.is_one())?,
        _ => {}
    }
    Ok(match intrinsic {
        I::ABS => a.abs(),
        I::CTLZ => count(a.leading_zeros()),
        I::CTTZ => count(a.trailing_zeros()),
        I::CTPOP => count(a.count_ones()),
        I::BSWAP => a.swap_bytes(),
        I::BITREVERSE => a.reverse_bits(),
        I::SMAX => pick(IntPredicate::Sgt)?,
        I::SMIN => pick(IntPredicate::Slt)?,
        I::UMAX => pick(IntPredicate::Ugt)?,
        I::UMIN => pick(IntPredicate::Ult)?,
        I::SCMP => Int::from_i64(width, a.signed_cmp(arg(1)?) as i64),
        I::UCMP => Int::from_i64(width, a.unsigned_cmp(arg(1)?) as i64),
        I::UADD_SAT if a.uadd_overflows(arg(1)?) => Int::all_ones(width),
        I::USUB_SAT if a.usub_overflows(arg(1)?) => Int::zero(width),
        I::SADD_SAT if a.sadd_overflows(arg(1)?) => signed_limit(),
        I::SSUB_SAT if a.ssub_overflows(arg(1)?) => signed_limit(),
        I::UADD_SAT | I::SADD_SAT => a.add(arg(1)?),
        I::USUB_SAT | I::SSUB_SAT => a.sub(arg(1)?),
        I::FSHL | I::FSHR => {
            let amount = arg(2)?.urem(&count(width)).ok_or(NoValue::Unknown)?.low_u64() as u32;
            let left = if intrinsic == I::FSHL { amount } else { width - amount };
            a.shl(left).or(&arg(1)?.lshr(width - left))
        }
        I::USHL_SAT | I::SSHL_SAT => {
            let signed = intrinsic == I::SSHL_SAT;
            integer::binary(BinOp::Shl, Flags::empty(), a, arg(1)?)?;
            let exact = integer::binary(BinOp::Shl, if signed { Flags::NSW } else { Flags::NUW }, a, arg(1)?);
            exact.unwrap_or_else(|_| if signed { signed_limit() } else { Int::all_ones(width) })
        }
        I::CLMUL => {
            let b = arg(1)?;
            (0..width).filter(|&bit| b.bit(bit)).fold(Int::zero(width), |sum, bit| sum.xor(&a.shl(bit)))
        }
        I::SMUL_FIX | I::SMUL_FIX_SAT | I::UMUL_FIX | I::UMUL_FIX_SAT => {
            return fixed_point_product(intrinsic, a, arg(1)?, arg(2)?.low_u64() as u32);
        }
        _ => return Err(NoValue::Unknown),
    })
}

/// The direction of rounding is up to the target. This rounds down, as LLVM's own expansion does.
fn fixed_point_product(intrinsic: I, a: &Int, b: &Int, scale: u32) -> Result<Int> {
    let (width, signed) = (a.width(), matches!(intrinsic, I::SMUL_FIX | I::SMUL_FIX_SAT));
    let extend = |value: &Int| if signed { value.sext(2 * width + 1) } else { value.zext(2 * width + 1) };
    let product = extend(a).mul(&extend(b)).ashr(scale);
    if extend(&product.trunc(width)) == product {
        return Ok(product.trunc(width));
    }
    match intrinsic {
        I::UMUL_FIX_SAT => Ok(Int::all_ones(width)),
        I::SMUL_FIX_SAT if product.is_negative() => Ok(Int::signed_min(width)),
        I::SMUL_FIX_SAT => Ok(Int::signed_max(width)),
        _ => Err(NoValue::Poison),
    }
}

fn float_lane(intrinsic: I, ty: Type, a: Float, args: &[Number]) -> Option<Number> {
    let arg = |index: usize| args.get(index)?.float().ok();
    let int_arg = |index: usize| args.get(index)?.int().ok();
    Some(Number::Float(match intrinsic {
        I::IS_FPCLASS => {
            let is_in_class = u64::from(class_of(a)?.bits()) & int_arg(1)?.low_u64() != 0;
            return Some(Number::Int(Int::from_bool(is_in_class)));
        }
        I::FPTOSI_SAT | I::FPTOUI_SAT => {
            return saturate(a, ty.int_width()?, intrinsic == I::FPTOSI_SAT).map(Number::Int);
        }
        I::LROUND | I::LLROUND | I::LRINT | I::LLRINT => {
            let is_away = matches!(intrinsic, I::LROUND | I::LLROUND);
            let rounded = a.round_to_integral(if is_away { Rounding::NearestAway } else { Rounding::NearestEven })?;
            return rounded.to_int(ty.int_width()?, true)?.map(Number::Int);
        }
        I::FABS => a.abs(),
        I::COPYSIGN => a.with_sign(arg(1)?.is_negative()),
        I::FLOOR => a.round_to_integral(Rounding::Down)?,
        I::CEIL => a.round_to_integral(Rounding::Up)?,
        I::TRUNC => a.round_to_integral(Rounding::TowardZero)?,
        I::ROUND => a.round_to_integral(Rounding::NearestAway)?,
        I::ROUNDEVEN | I::RINT | I::NEARBYINT => a.round_to_integral(Rounding::NearestEven)?,
        I::FMA | I::FMULADD => a.checked_mul_add(arg(1)?, arg(2)?)?,
        I::LDEXP => a.scale(i32::try_from(int_arg(1)?.to_i64()?).ok()?)?,
        I::SQRT => square_root(a)?,
        I::MINNUM | I::MINIMUMNUM => extremum(a, arg(1)?, Ordering::Less, false)?,
        I::MAXNUM | I::MAXIMUMNUM => extremum(a, arg(1)?, Ordering::Greater, false)?,
        I::MINIMUM => extremum(a, arg(1)?, Ordering::Less, true)?,
        I::MAXIMUM => extremum(a, arg(1)?, Ordering::Greater, true)?,
        _ => return None,
    }))
}

/// The operation with which a `llvm.vector.reduce` intrinsic combines two lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// An instruction.
    Binary(BinOp),
    /// A [lanewise](lanewise_arity) intrinsic.
    Call(I),
}

/// How `intrinsic` combines lanes, if it is a reduction.
pub fn reduction(intrinsic: I) -> Option<Reduction> {
    Some(match intrinsic {
        I::VECTOR_REDUCE_ADD => Reduction::Binary(BinOp::Add),
        I::VECTOR_REDUCE_MUL => Reduction::Binary(BinOp::Mul),
        I::VECTOR_REDUCE_AND => Reduction::Binary(BinOp::And),
        I::VECTOR_REDUCE_OR => Reduction::Binary(BinOp::Or),
        I::VECTOR_REDUCE_XOR => Reduction::Binary(BinOp::Xor),
        I::VECTOR_REDUCE_FADD => Reduction::Binary(BinOp::FAdd),
        I::VECTOR_REDUCE_FMUL => Reduction::Binary(BinOp::FMul),
        I::VECTOR_REDUCE_SMAX => Reduction::Call(I::SMAX),
        I::VECTOR_REDUCE_SMIN => Reduction::Call(I::SMIN),
        I::VECTOR_REDUCE_UMAX => Reduction::Call(I::UMAX),
        I::VECTOR_REDUCE_UMIN => Reduction::Call(I::UMIN),
        I::VECTOR_REDUCE_FMAX => Reduction::Call(I::MAXNUM),
        I::VECTOR_REDUCE_FMIN => Reduction::Call(I::MINNUM),
        I::VECTOR_REDUCE_FMAXIMUM => Reduction::Call(I::MAXIMUM),
        I::VECTOR_REDUCE_FMINIMUM => Reduction::Call(I::MINIMUM),
        _ => return None,
    })
}

impl Reduction {
    /// Combines two integers.
    pub fn on_integers(self, a: &Int, b: &Int) -> Result<Int> {
        match self {
            Reduction::Binary(op) => integer::binary(op, Flags::empty(), a, b),
            Reduction::Call(intrinsic) => integer_lane(intrinsic, a.width(), &[a, b]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_bytes(intrinsic: I, args: &[u8]) -> Result<u8> {
        let args: Vec<Number> = args.iter().map(|&arg| Number::Int(Int::new(8, arg.into()))).collect();
        Ok(lane(intrinsic, Type::I8, &args)?.int()?.low_u64() as u8)
    }

    #[test]
    fn integer_intrinsics_agree_with_the_standard_library() {
        for (a, b) in (0..=255u8).flat_map(|a| (0..=255).step_by(17).map(move |b| (a, b))) {
            assert_eq!(on_bytes(I::UADD_SAT, &[a, b]), Ok(a.saturating_add(b)));
            assert_eq!(on_bytes(I::SSUB_SAT, &[a, b]), Ok((a as i8).saturating_sub(b as i8) as u8));
            assert_eq!(on_bytes(I::SMIN, &[a, b]), Ok((a as i8).min(b as i8) as u8));
            assert_eq!(on_bytes(I::FSHL, &[a, a, b]), Ok(a.rotate_left(b.into())));
            assert_eq!(on_bytes(I::FSHR, &[a, a, b]), Ok(a.rotate_right(b.into())));
        }
    }

    #[test]
    fn an_immediate_allows_poison() {
        assert_eq!(on_bytes(I::CTLZ, &[0, 0]), Ok(8));
        assert_eq!(on_bytes(I::CTLZ, &[0, 1]), Err(NoValue::Poison));
        assert_eq!(on_bytes(I::ABS, &[0x80, 0]), Ok(0x80));
        assert_eq!(on_bytes(I::ABS, &[0x80, 1]), Err(NoValue::Poison));
    }
}

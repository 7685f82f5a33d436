//! Floating-point operations in the default environment: rounding to nearest, with denormals.

use std::cmp::Ordering;

use planish_ir::{BinOp, CastOp, Flags, Float, FloatKind, FloatPredicate, FpClass, Int, Type};

use crate::{NoValue, Number, Result, poison_if};

/// `a op b`. If that is a NaN, this is one of those that it may be.
pub fn binary(op: BinOp, a: Float, b: Float) -> Result<Float> {
    if let Some(result) = binary_on_host(op, a, b).filter(|result| !result.is_nan()) {
        return Ok(result);
    }
    let result = match op {
        BinOp::FAdd => a.checked_add(b),
        BinOp::FSub => a.checked_sub(b),
        BinOp::FMul => a.checked_mul(b),
        BinOp::FDiv => a.checked_div(b),
        BinOp::FRem => a.checked_rem(b),
        _ => None,
    };
    result.ok_or(NoValue::Unknown)
}

/// The host's arithmetic is much faster, and IEEE 754 fixes all of it but the NaNs. A `double` has enough bits that
/// rounding its result again gives the right `float`.
fn binary_on_host(op: BinOp, a: Float, b: Float) -> Option<Float> {
    let (x, y) = (to_host(a)?, to_host(b)?);
    let result = match op {
        BinOp::FAdd => x + y,
        BinOp::FSub => x - y,
        BinOp::FMul => x * y,
        BinOp::FDiv => x / y,
        _ => return None,
    };
    Some(if a.kind() == FloatKind::Float { Float::from_f32(result as f32) } else { Float::from_f64(result) })
}

/// The value of a `float` or `double`.
pub fn to_host(number: Float) -> Option<f64> {
    match number.kind() {
        FloatKind::Float => Some(f32::from_bits(number.bits() as u32).into()),
        FloatKind::Double => Some(f64::from_bits(number.bits() as u64)),
        _ => None,
    }
}

/// `fcmp predicate a, b`.
pub fn compare(predicate: FloatPredicate, a: Float, b: Float) -> Result<bool> {
    let order = match (to_host(a), to_host(b)) {
        (Some(x), Some(y)) => x.partial_cmp(&y),
        _ => a.compare(b).ok_or(NoValue::Unknown)?,
    };
    Ok(predicate.holds_for(order))
}

/// A conversion to the scalar type `ty`, from or to a floating-point number; not a `bitcast`.
pub fn cast(op: CastOp, flags: Flags, value: &Number, ty: Type) -> Result<Number> {
    let result = match (value, ty.float_kind(), ty.int_width()) {
        (Number::Float(value), Some(kind), _) => value.convert(kind),
        (Number::Int(value), Some(kind), _) => {
            poison_if(flags.contains(Flags::NNEG) && value.is_negative())?;
            Float::from_int(kind, value, op == CastOp::SiToFp)
        }
        (Number::Float(value), _, Some(width)) => {
            let rounded = value.to_int(width, op == CastOp::FpToSi).ok_or(NoValue::Unknown)?;
            return rounded.map(Number::Int).ok_or(NoValue::Poison);
        }
        _ => None,
    };
    result.map(Number::Float).ok_or(NoValue::Unknown)
}

/// Whether `nnan` or `ninf` makes poison of an operation that has `number` as an operand or result.
pub fn breaks_flags(flags: Flags, number: Float) -> bool {
    flags.contains(Flags::NNAN) && number.is_nan() || flags.contains(Flags::NINF) && number.is_infinite()
}

/// `number` rounded toward zero, or the nearest integer of `width` bits. A NaN gives zero.
pub(crate) fn saturate(number: Float, width: u32, signed: bool) -> Option<Int> {
    Some(number.to_int(width, signed)?.unwrap_or_else(|| match (signed, number.is_negative()) {
        _ if number.is_nan() => Int::zero(width),
        (true, true) => Int::signed_min(width),
        (true, false) => Int::signed_max(width),
        (false, true) => Int::zero(width),
        (false, false) => Int::all_ones(width),
    }))
}

/// IEEE 754 fixes the square root of a non-negative number, so the host's is the target's.
pub(crate) fn square_root(number: Float) -> Option<Float> {
    match number.kind() {
        _ if number.is_nan() || number.is_negative() && !number.is_zero() => None,
        FloatKind::Float => Some(Float::from_f32(f32::from_bits(number.bits() as u32).sqrt())),
        FloatKind::Double => Some(Float::from_f64(f64::from_bits(number.bits() as u64).sqrt())),
        _ => None,
    }
}

/// The operand that compares as `wanted` with the other, where -0 is below +0. Targets disagree on signaling NaNs.
pub(crate) fn extremum(a: Float, b: Float, wanted: Ordering, nan_wins: bool) -> Option<Float> {
    let takes_first = match a.compare(b)? {
        Some(order) => order.then(b.is_negative().cmp(&a.is_negative())) == wanted,
        None if a.is_signaling() || b.is_signaling() => return None,
        None => a.is_nan() == nan_wins,
    };
    Some(if takes_first { a } else { b })
}

/// The one class that `number` is in; `None` for the formats whose odd encodings targets classify differently.
pub fn class_of(number: Float) -> Option<FpClass> {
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

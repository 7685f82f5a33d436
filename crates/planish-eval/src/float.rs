//! Floating-point operations in the default environment: rounding to nearest, with denormals.

use std::cmp::Ordering;

use planish_ir::{Float, FloatKind, FpClass, Int};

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

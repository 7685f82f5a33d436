//! The parts of `<math.h>` that the machine's own library lacks, and the compiler's helpers for complex numbers.

use planish_ir::{Float, FloatKind, Rounding};
use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Quad;

use crate::run::call::{Call, Function, Reply, Result, reply};
use crate::run::process::Process;
use crate::value::Lane;
use crate::{Fault, Word};

const UNSUPPORTED: Fault = Fault::Unsupported("this operation on this floating-point format");

pub(super) fn function(name: &str) -> Option<Function> {
    for_double(name).or_else(|| for_double(name.strip_suffix(['f', 'l'])?))
}

/// The function of this name for `double`. It takes any format.
fn for_double(name: &str) -> Option<Function> {
    Some(match name {
        "frexp" => |process, call| {
            let (fraction, exponent) = split_exponent(call.float(0)?)?;
            process.set_int_field(call.pointer(1)?, 0, exponent as u32).and(reply(fraction))
        },
        "llvm.frexp" => |_, call| {
            let (fraction, exponent) = split_exponent(call.float(0)?)?;
            pair(fraction, Word::int(32, exponent.into()))
        },
        "modf" => |process, call| {
            let (fraction, whole) = split_fraction(call.float(0)?)?;
            process.store_float(call, 1, whole).and(reply(fraction))
        },
        "llvm.modf" => |_, call| {
            let (fraction, whole) = split_fraction(call.float(0)?)?;
            pair(fraction, whole)
        },
        "sincos" => |process, call| {
            process.store_float(call, 1, through_double(call, f64::sin)?)?;
            reply(process.store_float(call, 2, through_double(call, f64::cos)?)?)
        },
        "llvm.sincos" => |_, call| pair(through_double(call, f64::sin)?, through_double(call, f64::cos)?),
        "asinh" => |_, call| reply(through_double(call, f64::asinh)?),
        "acosh" => |_, call| reply(through_double(call, f64::acosh)?),
        "atanh" => |_, call| reply(through_double(call, f64::atanh)?),
        "lround" | "llround" => |_, call| to_long(call.float(0)?, Rounding::NearestAway),
        "lrint" | "llrint" => |_, call| to_long(call.float(0)?, Rounding::NearestEven),
        "nan" => |_, call| reply(Float::nan(call.result.float_kind().ok_or(UNSUPPORTED)?)),
        "__isnan" | "isnan" => |_, call| reply(call.float(0)?.is_nan()),
        "__mulsc3" | "__muldc3" => |_, call| complex(call, |[a, b, c, d]| [a * c - b * d, a * d + b * c]),
        "__divsc3" | "__divdc3" => |_, call| complex(call, divide),
        _ => return None,
    })
}

impl Process<'_> {
    /// Stores `number` through the argument at `index`.
    fn store_float(&mut self, call: &Call, index: usize, number: Float) -> Result<()> {
        Ok(self.machine.store_value(call.pointer(index)?, call.arg(0)?.ty, &Reply::from(number).0)?)
    }
}

fn pair(first: Float, second: impl Into<Reply>) -> Result<Reply> {
    let (mut both, Reply([low, high, ..])) = (Reply::default(), second.into());
    let count = first.kind().bits().div_ceil(64) as usize;
    Lane::from_float(first).write(&mut both.0);
    both.0[count..count + 2].copy_from_slice(&[low, high]);
    Ok(both)
}

fn to_double(number: Float) -> Result<f64> {
    Ok(f64::from_bits(number.convert(FloatKind::Double).ok_or(UNSUPPORTED)?.bits() as u64))
}

fn through_double(call: &Call, function: fn(f64) -> f64) -> Result<Float> {
    let number = call.float(0)?;
    Ok(Float::from_f64(function(to_double(number)?)).convert(number.kind()).ok_or(UNSUPPORTED)?)
}

/// `frexp`
fn split_exponent(number: Float) -> Result<(Float, i32)> {
    if number.is_zero() || number.is_infinite() || number.is_nan() {
        return Ok((number, 0));
    }
    let quad = number.convert(FloatKind::Fp128).ok_or(UNSUPPORTED)?;
    let exponent = Quad::from_bits(quad.bits()).ilogb() + 1;
    Ok((number.scale(-exponent).ok_or(UNSUPPORTED)?, exponent))
}

/// `modf`
fn split_fraction(number: Float) -> Result<(Float, Float)> {
    let whole = number.round_to_integral(Rounding::TowardZero).ok_or(UNSUPPORTED)?;
    let fraction = if number.is_infinite() { Some(Float::zero(number.kind())) } else { number.checked_sub(whole) };
    Ok((fraction.ok_or(UNSUPPORTED)?.with_sign(number.is_negative()), whole))
}

/// Out of range, the result is unspecified.
fn to_long(number: Float, rounding: Rounding) -> Result<Reply> {
    let whole = number.round_to_integral(rounding).and_then(|whole| whole.to_int(64, true)).ok_or(UNSUPPORTED)?;
    reply(whole.map_or(i64::MIN as u64, |whole| whole.low_u64()))
}

/// Does `operation` on the parts of two complex numbers.
fn complex(call: &Call, operation: fn([f64; 4]) -> [f64; 2]) -> Result<Reply> {
    let part = |index| to_double(call.float(index)?);
    let parts = operation([part(0)?, part(1)?, part(2)?, part(3)?]);
    if parts.iter().all(|part| part.is_nan()) {
        return Err(Fault::Unsupported("complex arithmetic on infinities and NaNs").into());
    }
    let kind = call.float(0)?.kind();
    let [real, imaginary] = parts.map(|part| Float::from_f64(part).convert(kind).ok_or(UNSUPPORTED));
    pair(real?, imaginary?)
}

/// Smith's method.
fn divide([a, b, c, d]: [f64; 4]) -> [f64; 2] {
    if c.abs() < d.abs() {
        return divide([b, -a, d, -c]);
    }
    let ratio = d / c;
    [a + b * ratio, b - a * ratio].map(|part| part / (c + d * ratio))
}

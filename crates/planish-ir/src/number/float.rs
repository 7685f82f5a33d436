//! Floating-point numbers as bit patterns, with arithmetic that does not depend on the host.

use std::cmp::Ordering;
use std::fmt;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as Ieee, FloatConvert, Round, Status};

use super::Int;

/// A floating-point format.
#[doc(alias = "fltSemantics")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatKind {
    /// IEEE 754 binary16.
    Half,
    /// The upper half of a binary32.
    BFloat,
    /// IEEE 754 binary32.
    Float,
    /// IEEE 754 binary64.
    Double,
    /// The x87's 80-bit format, whose integer bit is explicit.
    X86Fp80,
    /// IEEE 754 binary128.
    Fp128,
    /// PowerPC's sum of two doubles. The larger one is in the low 64 bits.
    PpcFp128,
}

impl FloatKind {
    /// The size of a bit pattern.
    pub const fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }

    /// The position of the sign bit, and that of the exponent's lowest bit.
    const fn sign_and_exponent_positions(self) -> (u32, u32) {
        match self {
            FloatKind::Half => (15, 10),
            FloatKind::BFloat => (15, 7),
            FloatKind::Float => (31, 23),
            FloatKind::Double | FloatKind::PpcFp128 => (63, 52),
            FloatKind::X86Fp80 => (79, 64),
            FloatKind::Fp128 => (127, 112),
        }
    }

    const fn sign_mask(self) -> u128 {
        1 << self.sign_and_exponent_positions().0
    }

    const fn exponent_mask(self) -> u128 {
        self.sign_mask() - (1 << self.sign_and_exponent_positions().1)
    }

    /// The x87's explicit integer bit; no bit in other formats.
    const fn integer_mask(self) -> u128 {
        if matches!(self, FloatKind::X86Fp80) { 1 << 63 } else { 0 }
    }

    const fn fraction_mask(self) -> u128 {
        (1 << self.sign_and_exponent_positions().1) - 1 - self.integer_mask()
    }

    const fn quiet_mask(self) -> u128 {
        self.fraction_mask().div_ceil(2)
    }
}

/// Which way to round a result that cannot be represented.
#[doc(alias = "RoundingMode")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    /// To the nearest, and ties to the even neighbour.
    NearestEven,
    /// To the nearest, and ties away from zero.
    NearestAway,
    /// Toward negative infinity.
    Down,
    /// Toward positive infinity.
    Up,
    /// Toward zero.
    TowardZero,
}

/// A floating-point number. Equality compares bit patterns; [`Float::compare`] compares values.
///
/// Arithmetic rounds to nearest-even. It gives `None` where the result is up to the target: for `ppc_fp128`
/// and for x87 encodings that the processor rejects.
#[doc(alias = "APFloat")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    kind: FloatKind,
    // Two words rather than a `u128`, whose alignment would pad every constant.
    words: [u64; 2],
}

/// Evaluates `$body` with `$F` naming the software float of `$kind`; `ppc_fp128` returns `None` from the function.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!(@each $kind, $F, $body, Half Half, BFloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    (@each $kind:expr, $F:ident, $body:expr, $($variant:ident $format:ty),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $F = $format;
                $body
            })*
            FloatKind::PpcFp128 => return None,
        }
    };
}

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    MulAdd(Float),
}

/// Construction and inspection.
impl Float {
    /// The number with this bit pattern, laid out as a `bitcast` to an integer gives it. Surplus bits are dropped.
    #[inline]
    pub fn from_bits(kind: FloatKind, bits: u128) -> Float {
        let bits = bits & (u128::MAX >> (128 - kind.bits()));
        Float { kind, words: [bits as u64, (bits >> 64) as u64] }
    }

    /// A `double`.
    pub fn from_f64(value: f64) -> Float {
        Float::from_bits(FloatKind::Double, value.to_bits().into())
    }

    /// A `float`.
    pub fn from_f32(value: f32) -> Float {
        Float::from_bits(FloatKind::Float, value.to_bits().into())
    }

    /// Positive zero.
    pub fn zero(kind: FloatKind) -> Float {
        Float::from_bits(kind, 0)
    }

    /// One.
    pub fn one(kind: FloatKind) -> Float {
        let bias = kind.exponent_mask() >> 1 & kind.exponent_mask();
        Float::from_bits(kind, bias | kind.integer_mask())
    }

    /// Positive infinity.
    pub fn infinity(kind: FloatKind) -> Float {
        Float::from_bits(kind, kind.exponent_mask() | kind.integer_mask())
    }

    /// The positive quiet NaN with no payload.
    pub fn nan(kind: FloatKind) -> Float {
        Float::from_bits(kind, Float::infinity(kind).bits() | kind.quiet_mask())
    }

    /// The format.
    #[inline]
    pub fn kind(self) -> FloatKind {
        self.kind
    }

    /// The bit pattern.
    #[inline]
    pub fn bits(self) -> u128 {
        u128::from(self.words[1]) << 64 | u128::from(self.words[0])
    }

    fn exponent(self) -> u128 {
        self.bits() & self.kind.exponent_mask()
    }

    fn fraction(self) -> u128 {
        self.bits() & self.kind.fraction_mask()
    }

    /// Whether the sign bit is set, in zeros and NaNs too.
    pub fn is_negative(self) -> bool {
        self.bits() & self.kind.sign_mask() != 0
    }

    /// Whether this is a zero of either sign.
    pub fn is_zero(self) -> bool {
        self.bits() & (self.kind.sign_mask() - 1) == 0
    }

    /// Whether this is an infinity of either sign.
    pub fn is_infinite(self) -> bool {
        self.bits() & (self.kind.sign_mask() - 1) == Float::infinity(self.kind).bits()
    }

    /// Whether this is a NaN, or an x87 encoding that the processor treats as one.
    pub fn is_nan(self) -> bool {
        let lacks_integer_bit = self.exponent() != 0 && !self.bits() & self.kind.integer_mask() != 0;
        lacks_integer_bit || self.exponent() == self.kind.exponent_mask() && self.fraction() != 0
    }

    /// Whether this is a signaling NaN.
    pub fn is_signaling(self) -> bool {
        self.is_nan() && self.bits() & self.kind.quiet_mask() == 0
    }

    /// Whether this is neither zero nor large enough to be normal.
    pub fn is_denormal(self) -> bool {
        self.exponent() == 0 && !self.is_zero()
    }

    /// Whether the x87's explicit integer bit agrees with the exponent; true in all other formats.
    fn is_canonical(self) -> bool {
        self.kind != FloatKind::X86Fp80 || (self.exponent() != 0) == (self.bits() & self.kind.integer_mask() != 0)
    }
}

/// Arithmetic.
impl Float {
    /// The same magnitude with the other sign.
    pub fn negated(self) -> Float {
        let low_part_sign = if self.kind == FloatKind::PpcFp128 { 1 << 127 } else { 0 };
        Float::from_bits(self.kind, self.bits() ^ self.kind.sign_mask() ^ low_part_sign)
    }

    /// The same magnitude with the given sign.
    pub fn with_sign(self, negative: bool) -> Float {
        if self.is_negative() == negative { self } else { self.negated() }
    }

    /// The magnitude.
    pub fn abs(self) -> Float {
        self.with_sign(false)
    }

    /// The quiet form of a NaN; any other number as it is.
    pub fn quieted(self) -> Float {
        if self.is_nan() { Float::from_bits(self.kind, self.bits() | Float::nan(self.kind).bits()) } else { self }
    }

    /// The sum.
    pub fn checked_add(self, other: Float) -> Option<Float> {
        self.compute(Operation::Add, other)
    }

    /// The difference.
    pub fn checked_sub(self, other: Float) -> Option<Float> {
        self.compute(Operation::Sub, other)
    }

    /// The product.
    pub fn checked_mul(self, other: Float) -> Option<Float> {
        self.compute(Operation::Mul, other)
    }

    /// The quotient.
    pub fn checked_div(self, other: Float) -> Option<Float> {
        self.compute(Operation::Div, other)
    }

    /// The remainder of the quotient rounded toward zero, as C's `fmod` gives it.
    pub fn checked_rem(self, other: Float) -> Option<Float> {
        self.compute(Operation::Rem, other)
    }

    /// `self * factor + addend`, rounded once.
    pub fn checked_mul_add(self, factor: Float, addend: Float) -> Option<Float> {
        self.is_compatible_with(addend).then(|| self.compute(Operation::MulAdd(addend), factor))?
    }

    fn is_compatible_with(self, other: Float) -> bool {
        self.kind == other.kind && self.is_canonical() && other.is_canonical()
    }

    fn compute(self, operation: Operation, other: Float) -> Option<Float> {
        fn compute<F: Ieee>(operation: Operation, a: u128, b: u128) -> u128 {
            let (a, b) = (F::from_bits(a), F::from_bits(b));
            let result = match operation {
                Operation::Add => a + b,
                Operation::Sub => a - b,
                Operation::Mul => a * b,
                Operation::Div => a / b,
                Operation::Rem => a.c_fmod(b),
                Operation::MulAdd(addend) => a.mul_add(b, F::from_bits(addend.bits())),
            };
            result.value.to_bits()
        }
        if !self.is_compatible_with(other) {
            return None;
        }
        let bits = with_format!(self.kind, F => compute::<F>(operation, self.bits(), other.bits()));
        Some(Float::from_bits(self.kind, bits))
    }

    /// A neighbouring whole number.
    pub fn round_to_integral(self, rounding: Rounding) -> Option<Float> {
        let round = match rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::NearestAway => Round::NearestTiesToAway,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::TowardZero => Round::TowardZero,
        };
        Float::from_quad(self.kind, self.to_quad()?.round_to_integral(round).value)
    }

    /// `self` times two to the power of `exponent`.
    pub fn scale(self, exponent: i32) -> Option<Float> {
        // binary128 holds a narrower format's result exactly, but the x87's denormals would be rounded twice.
        let scaled = self.to_quad()?.scalbn(exponent);
        if self.kind == FloatKind::X86Fp80 && scaled.is_denormal() { None } else { Float::from_quad(self.kind, scaled) }
    }

    /// How the values are ordered: `Some(None)` if either is a NaN.
    pub fn compare(self, other: Float) -> Option<Option<Ordering>> {
        Some(self.to_quad()?.partial_cmp(&other.to_quad()?))
    }
}

/// Conversion.
impl Float {
    /// binary128 holds every value of the other formats but `ppc_fp128`, so conversions go through it.
    fn to_quad(self) -> Option<Quad> {
        match self.kind {
            FloatKind::PpcFp128 if self.words[1] << 1 == 0 => {
                Float { kind: FloatKind::Double, words: [self.words[0], 0] }.to_quad()
            }
            _ if !self.is_canonical() => None,
            kind => Some(with_format!(kind, F => F::from_bits(self.bits()).convert(&mut false).value)),
        }
    }

    fn from_quad(kind: FloatKind, value: Quad) -> Option<Float> {
        let bits = if kind == FloatKind::PpcFp128 {
            let mut inexact = false;
            let high: Double = value.convert(&mut inexact).value;
            (!inexact).then(|| high.to_bits())?
        } else {
            with_format!(kind, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits())
        };
        Some(Float::from_bits(kind, bits))
    }

    /// The nearest value in another format, as `fpext` and `fptrunc` give it: a NaN becomes quiet.
    /// A `ppc_fp128` converts only when one double holds it.
    pub fn convert(self, kind: FloatKind) -> Option<Float> {
        Float::from_quad(kind, self.to_quad()?)
    }

    /// The same value in another format, if that loses nothing. A NaN keeps its payload and stays signaling,
    /// which is how the text format spells a `float` as a `double`.
    pub fn convert_exactly(self, kind: FloatKind) -> Option<Float> {
        if kind == self.kind {
            return Some(self);
        }
        let converted = self.convert(kind)?;
        if converted.convert(self.kind)?.bits() != self.quieted().bits() {
            return None;
        }
        let quiet_bit = if self.is_signaling() { kind.quiet_mask() } else { 0 };
        Some(Float::from_bits(kind, converted.bits() ^ quiet_bit))
    }

    /// The nearest value to an integer, if its magnitude fits 128 bits.
    pub fn from_int(kind: FloatKind, value: &Int, signed: bool) -> Option<Float> {
        let negative = signed && value.is_negative();
        let magnitude = if negative { value.neg() } else { value.clone() }.to_u128()?;
        if kind == FloatKind::PpcFp128 {
            let exact = Quad::from_u128(magnitude);
            let value = if negative { -exact.value } else { exact.value };
            return (exact.status == Status::OK).then(|| Float::from_quad(kind, value))?;
        }
        let bits = with_format!(kind, F => F::from_u128(magnitude).value.to_bits());
        Some(Float::from_bits(kind, bits).with_sign(negative))
    }

    /// The value rounded toward zero: `Some(None)` if that does not fit the integer type or is no number.
    pub fn to_int(self, width: u32, signed: bool) -> Option<Option<Int>> {
        let value = self.to_quad()?.round_to_integral(Round::TowardZero).value;
        if value.is_zero() {
            return Some(Some(Int::zero(width)));
        }
        if !value.is_finite() || value.ilogb() as u32 >= width || value.is_negative() && !signed {
            return Some(None);
        }
        let shift = (value.ilogb() - 127).max(0);
        let magnitude = Int::from_u128(width, value.abs().scalbn(-shift).to_u128(128).value).shl(shift as u32);
        let result = if value.is_negative() { magnitude.neg() } else { magnitude };
        Some((!signed || result.is_negative() == value.is_negative()).then_some(result))
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:#X}", self.kind, self.bits())
    }
}

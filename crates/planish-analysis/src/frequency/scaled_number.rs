//! Numbers whose exponent cannot overflow. A few hundred nested loops are too many for an `f64`.

use std::iter::Sum;
use std::ops::{Add, Div, Mul};

const MANTISSA_BITS: u32 = 52;
const BIAS: i64 = 1023;

/// A number that is not negative: `fraction` × 2^`exponent`, with `fraction` zero or in `1.0..2.0`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScaledNumber {
    fraction: f64,
    exponent: i64,
}

/// 2^`exponent`, kept well within the range of an `f64`.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent.clamp(-900, 900) + BIAS) as u64) << MANTISSA_BITS)
}

impl ScaledNumber {
    fn scaled(value: f64, exponent: i64) -> Self {
        if value == 0.0 {
            return Self::default();
        }
        let excess = (value.to_bits() >> MANTISSA_BITS) as i64 - BIAS;
        Self { fraction: value * power_of_two(-excess), exponent: exponent + excess }
    }

    pub fn is_zero(self) -> bool {
        self.fraction == 0.0
    }

    /// The number, saturated. Its last few bits are rounded away, so that sums which should be equal are.
    pub fn to_f64(self) -> f64 {
        (self.fraction * power_of_two(40)).round() * power_of_two(-40) * power_of_two(self.exponent)
    }
}

impl From<f64> for ScaledNumber {
    fn from(value: f64) -> Self {
        Self::scaled(value, 0)
    }
}

impl Add for ScaledNumber {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let other_leads = self.is_zero() || !other.is_zero() && other.exponent > self.exponent;
        let (large, small) = if other_leads { (other, self) } else { (self, other) };
        Self::scaled(large.fraction + small.fraction * power_of_two(small.exponent - large.exponent), large.exponent)
    }
}

impl Mul for ScaledNumber {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::scaled(self.fraction * other.fraction, self.exponent + other.exponent)
    }
}

impl Div for ScaledNumber {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::scaled(self.fraction / other.fraction, self.exponent - other.exponent)
    }
}

impl Sum for ScaledNumber {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

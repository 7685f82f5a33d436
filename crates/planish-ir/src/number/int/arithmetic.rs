//! Operations on [`Int`]. Results wrap; separate predicates tell whether they did.

use num_bigint::BigUint;

use super::Repr::{Narrow, Wide};
use super::{Int, sign_extend, wide_mask};

impl Int {
    #[inline]
    #[track_caller]
    fn combine(
        &self,
        other: &Int,
        narrow: impl FnOnce(u64, u64) -> u64,
        wide: fn(&BigUint, &BigUint) -> BigUint,
    ) -> Int {
        self.expect_same_width(other);
        match (&self.0, &other.0) {
            (Wide(width, a), Wide(_, b)) => Int::from_big(*width, wide(a, b)),
            _ => Int::new(self.width(), narrow(self.low_u64(), other.low_u64())),
        }
    }

    /// The wrapped sum.
    #[inline]
    #[track_caller]
    pub fn add(&self, other: &Int) -> Int {
        self.combine(other, u64::wrapping_add, |a, b| a + b)
    }

    /// The wrapped difference.
    #[inline]
    #[track_caller]
    pub fn sub(&self, other: &Int) -> Int {
        self.add(&other.neg())
    }

    /// The wrapped product.
    #[inline]
    #[track_caller]
    pub fn mul(&self, other: &Int) -> Int {
        self.combine(other, u64::wrapping_mul, |a, b| a * b)
    }

    /// The wrapped negation.
    #[inline]
    pub fn neg(&self) -> Int {
        self.not().add(&Int::one(self.width()))
    }

    /// The magnitude, as an unsigned number.
    #[inline]
    pub fn abs(&self) -> Int {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    /// The unsigned quotient, unless `divisor` is zero.
    #[track_caller]
    pub fn udiv(&self, divisor: &Int) -> Option<Int> {
        if divisor.is_zero() {
            return None;
        }
        Some(self.combine(divisor, |a, b| a / b, |a, b| a / b))
    }

    /// The unsigned remainder, unless `divisor` is zero.
    #[track_caller]
    pub fn urem(&self, divisor: &Int) -> Option<Int> {
        if divisor.is_zero() {
            return None;
        }
        Some(self.combine(divisor, |a, b| a % b, |a, b| a % b))
    }

    /// The signed quotient, rounded toward zero and wrapped, unless `divisor` is zero.
    #[track_caller]
    pub fn sdiv(&self, divisor: &Int) -> Option<Int> {
        let magnitude = self.abs().udiv(&divisor.abs())?;
        Some(if self.is_negative() != divisor.is_negative() { magnitude.neg() } else { magnitude })
    }

    /// The signed remainder, which has the sign of `self`, unless `divisor` is zero.
    #[track_caller]
    pub fn srem(&self, divisor: &Int) -> Option<Int> {
        let magnitude = self.abs().urem(&divisor.abs())?;
        Some(if self.is_negative() { magnitude.neg() } else { magnitude })
    }

    /// Bitwise and.
    #[inline]
    #[track_caller]
    pub fn and(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    /// Bitwise or.
    #[inline]
    #[track_caller]
    pub fn or(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    /// Bitwise exclusive or.
    #[inline]
    #[track_caller]
    pub fn xor(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    /// Every bit flipped.
    #[inline]
    pub fn not(&self) -> Int {
        match &self.0 {
            Narrow(width, bits) => Int::new(*width, !bits),
            Wide(width, bits) => Int::from_big(*width, wide_mask(*width) ^ &**bits),
        }
    }

    /// Shifts left. Shifting by the width or more gives zero.
    #[inline]
    pub fn shl(&self, amount: u32) -> Int {
        match &self.0 {
            Narrow(width, bits) => Int::new(*width, bits.checked_shl(amount).unwrap_or(0)),
            Wide(width, bits) => Int::from_big(*width, &**bits << amount.min(*width)),
        }
    }

    /// Shifts right, filling with zeros. Shifting by the width or more gives zero.
    #[inline]
    pub fn lshr(&self, amount: u32) -> Int {
        match &self.0 {
            Narrow(width, bits) => Int::new(*width, bits.checked_shr(amount).unwrap_or(0)),
            Wide(width, bits) => Int::from_big(*width, &**bits >> amount),
        }
    }

    /// Shifts right, filling with the sign bit. Shifting by the width or more leaves only copies of it.
    #[inline]
    pub fn ashr(&self, amount: u32) -> Int {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    /// The bits in the opposite order.
    pub fn reverse_bits(&self) -> Int {
        let words: Vec<u64> = self.to_words().iter().rev().map(|word| word.reverse_bits()).collect();
        let padded_width = self.width().next_multiple_of(64);
        Int::from_words(padded_width, &words).lshr(padded_width - self.width()).trunc(self.width())
    }

    /// The bytes in the opposite order. The width should be a whole number of bytes.
    #[doc(alias = "byteSwap")]
    pub fn swap_bytes(&self) -> Int {
        let mut bytes = self.to_le_bytes();
        bytes.reverse();
        Int::from_le_bytes(self.width(), &bytes)
    }

    /// The unsigned value at another width: zero-extended if that is wider, truncated if it is narrower.
    #[inline]
    pub fn zext(&self, width: u32) -> Int {
        if self.width() <= 64 || width <= 64 {
            Int::new(width, self.low_u64())
        } else {
            Int::from_big(width, self.to_big())
        }
    }

    /// The signed value at another width: sign-extended if that is wider, truncated if it is narrower.
    #[inline]
    pub fn sext(&self, width: u32) -> Int {
        match self.0 {
            Narrow(from, bits) => Int::from_i64(width, sign_extend(from, bits)),
            Wide(..) => Int::from_signed_big(width, self.to_signed_big()),
        }
    }

    /// The low `width` bits.
    #[inline]
    pub fn trunc(&self, width: u32) -> Int {
        self.zext(width)
    }

    /// Whether the unsigned sum wraps.
    #[track_caller]
    pub fn uadd_overflows(&self, other: &Int) -> bool {
        self.add(other).unsigned_cmp(self).is_lt()
    }

    /// Whether the signed sum wraps.
    #[track_caller]
    pub fn sadd_overflows(&self, other: &Int) -> bool {
        self.add(other).is_negative() != self.is_negative() && self.is_negative() == other.is_negative()
    }

    /// Whether the unsigned difference wraps.
    #[track_caller]
    pub fn usub_overflows(&self, other: &Int) -> bool {
        self.unsigned_cmp(other).is_lt()
    }

    /// Whether the signed difference wraps.
    #[track_caller]
    pub fn ssub_overflows(&self, other: &Int) -> bool {
        self.sub(other).is_negative() != self.is_negative() && self.is_negative() != other.is_negative()
    }

    /// Whether the unsigned product wraps.
    #[track_caller]
    pub fn umul_overflows(&self, other: &Int) -> bool {
        self.expect_same_width(other);
        match (&self.0, &other.0) {
            (&Narrow(width, a), &Narrow(_, b)) => (u128::from(a) * u128::from(b)) >> width != 0,
            _ => (self.to_big() * other.to_big()).bits() > self.width().into(),
        }
    }

    /// Whether the signed product wraps.
    #[track_caller]
    pub fn smul_overflows(&self, other: &Int) -> bool {
        let wrapped = self.mul(other);
        match (self.to_i64(), other.to_i64(), wrapped.to_i64()) {
            (Some(a), Some(b), Some(wrapped)) => i128::from(a) * i128::from(b) != i128::from(wrapped),
            _ => self.to_signed_big() * other.to_signed_big() != wrapped.to_signed_big(),
        }
    }

    /// Whether the signed quotient wraps, as only the smallest value divided by -1 does.
    pub fn sdiv_overflows(&self, divisor: &Int) -> bool {
        self.is_signed_min() && divisor.is_all_ones()
    }
}

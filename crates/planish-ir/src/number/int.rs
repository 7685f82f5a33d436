//! Two's-complement integers of any width.

mod arithmetic;

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};

/// An integer of a fixed number of bits. As in the IR, operations have a signedness and values do not.
///
/// Operations on two integers panic when their widths differ.
///
/// ```
/// use planish::ir::Int;
///
/// let byte = Int::new(8, 200);
/// assert_eq!((byte.to_u64(), byte.to_i64()), (Some(200), Some(-56)));
/// assert_eq!(byte.add(&byte), Int::new(8, 144));
/// assert!(byte.uadd_overflows(&byte) && !byte.sadd_overflows(&byte));
/// ```
#[doc(alias = "APInt")]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

/// The width alone picks the variant and bits above it are zero, so equal integers have equal representations.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Narrow(u32, u64),
    Wide(u32, Box<BigUint>),
}

use Repr::{Narrow, Wide};

/// The low `width` bits of a word, for widths up to 64.
#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

#[inline]
fn sign_extend(width: u32, bits: u64) -> i64 {
    if width == 0 { 0 } else { ((bits << (64 - width)) as i64) >> (64 - width) }
}

fn wide_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

/// Reads a long number by halves, as reading it from one end takes quadratic time.
fn from_digits(digits: &[u8], radix: u32) -> Option<BigUint> {
    if digits.len() <= 4096 || radix.is_power_of_two() {
        return BigUint::from_radix_be(digits, radix);
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    Some(from_digits(high, radix)? * BigUint::from(radix).pow(low.len().try_into().ok()?) + from_digits(low, radix)?)
}

/// Construction.
impl Int {
    /// The widest integer type of the IR.
    pub const MAX_WIDTH: u32 = 1 << 23;

    /// The low `width` bits of `value`, zero-extended if there are more than 64.
    #[inline]
    pub fn new(width: u32, value: u64) -> Int {
        if width <= 64 { Int(Narrow(width, value & mask(width))) } else { Int::from_big(width, value.into()) }
    }

    /// The low `width` bits of `value`, sign-extended if there are more than 64.
    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Int {
        if width <= 64 { Int::new(width, value as u64) } else { Int::from_signed_big(width, value.into()) }
    }

    /// The low `width` bits of `value`, zero-extended if there are more than 128.
    pub fn from_u128(width: u32, value: u128) -> Int {
        if width <= 64 { Int::new(width, value as u64) } else { Int::from_big(width, value.into()) }
    }

    /// An `i1`.
    #[inline]
    pub fn from_bool(value: bool) -> Int {
        Int::new(1, value.into())
    }

    /// Zero.
    #[inline]
    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    /// One.
    #[inline]
    pub fn one(width: u32) -> Int {
        Int::new(width, 1)
    }

    /// Every bit set: -1, and the largest unsigned value.
    #[doc(alias = "getAllOnes")]
    #[inline]
    pub fn all_ones(width: u32) -> Int {
        Int::from_i64(width, -1)
    }

    /// The smallest signed value: only the sign bit is set.
    #[doc(alias = "getSignedMinValue")]
    #[inline]
    pub fn signed_min(width: u32) -> Int {
        Int::one(width).shl(width.saturating_sub(1))
    }

    /// The largest signed value: all but the sign bit are set.
    #[doc(alias = "getSignedMaxValue")]
    #[inline]
    pub fn signed_max(width: u32) -> Int {
        Int::all_ones(width).lshr(1)
    }

    /// The lowest `count` bits set.
    #[doc(alias = "getLowBitsSet")]
    #[inline]
    pub fn low_bits(width: u32, count: u32) -> Int {
        Int::all_ones(width).lshr(width.saturating_sub(count))
    }

    /// From words, least significant first. Missing bits are zero and surplus bits are dropped.
    pub fn from_words(width: u32, words: &[u64]) -> Int {
        if width <= 64 {
            return Int::new(width, words.first().copied().unwrap_or(0));
        }
        let halves = words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        Int::from_big(width, BigUint::new(halves.collect()))
    }

    /// From bytes, least significant first. Missing bits are zero and surplus bits are dropped.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if width <= 64 {
            Int::new(width, bytes.iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte)))
        } else {
            Int::from_big(width, BigUint::from_bytes_le(bytes))
        }
    }

    /// Parses decimal digits with an optional leading `-`, wrapping to `width` bits.
    pub fn parse_decimal(width: u32, text: &[u8]) -> Option<Int> {
        match text {
            [b'-', digits @ ..] => Int::parse_digits(width, digits, 10).map(|magnitude| magnitude.neg()),
            digits => Int::parse_digits(width, digits, 10),
        }
    }

    /// Parses hexadecimal digits without a prefix, wrapping to `width` bits.
    pub fn parse_hex(width: u32, digits: &[u8]) -> Option<Int> {
        Int::parse_digits(width, digits, 16)
    }

    fn parse_digits(width: u32, digits: &[u8], radix: u32) -> Option<Int> {
        let value_of = |digit: u8| char::from(digit).to_digit(radix);
        if digits.is_empty() {
            return None;
        }
        if width <= 64 {
            let push = |sum: u64, &digit| Some(sum.wrapping_mul(radix.into()).wrapping_add(value_of(digit)?.into()));
            return digits.iter().try_fold(0, push).map(|value| Int::new(width, value));
        }
        let values: Option<Vec<u8>> = digits.iter().map(|&digit| value_of(digit).map(|value| value as u8)).collect();
        from_digits(&values?, radix).map(|value| Int::from_big(width, value))
    }

    #[cold]
    fn from_big(width: u32, mut value: BigUint) -> Int {
        if width <= 64 {
            return Int::new(width, value.iter_u64_digits().next().unwrap_or(0));
        }
        if value.bits() > width.into() {
            value &= wide_mask(width);
        }
        Int(Wide(width, Box::new(value)))
    }

    #[cold]
    fn from_signed_big(width: u32, value: BigInt) -> Int {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Int::from_big(width, magnitude);
        if sign == Sign::Minus { magnitude.neg() } else { magnitude }
    }

    #[cold]
    fn to_big(&self) -> BigUint {
        match &self.0 {
            Narrow(_, bits) => (*bits).into(),
            Wide(_, bits) => (**bits).clone(),
        }
    }

    #[cold]
    fn to_signed_big(&self) -> BigInt {
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, self.abs().to_big())
    }
}

/// Inspection.
impl Int {
    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        let (Narrow(width, _) | Wide(width, _)) = self.0;
        width
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.0 {
            Narrow(_, bits) => Some(*bits),
            Wide(_, bits) => u64::try_from(&**bits).ok(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Narrow(width, bits) => Some(sign_extend(width, bits)),
            Wide(..) => (self.significant_bits() <= 64).then(|| self.low_u64() as i64),
        }
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.0 {
            Narrow(_, bits) => Some((*bits).into()),
            Wide(_, bits) => u128::try_from(&**bits).ok(),
        }
    }

    /// The least significant 64 bits.
    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.0 {
            Narrow(_, bits) => *bits,
            Wide(_, bits) => bits.iter_u64_digits().next().unwrap_or(0),
        }
    }

    /// As many words as the width takes, least significant first.
    pub fn to_words(&self) -> Vec<u64> {
        let mut words = match &self.0 {
            Narrow(_, bits) => vec![*bits],
            Wide(_, bits) => bits.to_u64_digits(),
        };
        words.resize(self.width().div_ceil(64) as usize, 0);
        words
    }

    /// As many bytes as the width takes, least significant first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = match &self.0 {
            Narrow(_, bits) => bits.to_le_bytes().to_vec(),
            Wide(_, bits) => bits.to_bytes_le(),
        };
        bytes.resize(self.width().div_ceil(8) as usize, 0);
        bytes
    }

    /// The unsigned value in decimal. [`Display`](fmt::Display) gives the signed value, as the IR is written.
    pub fn to_unsigned_string(&self) -> String {
        match &self.0 {
            Narrow(_, bits) => bits.to_string(),
            Wide(_, bits) => bits.to_string(),
        }
    }

    /// The signed value in decimal.
    pub fn to_signed_string(&self) -> String {
        self.to_string()
    }

    /// Whether bit `index` is set; bit 0 is the least significant.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Narrow(_, bits) => bits.checked_shr(index).is_some_and(|rest| rest & 1 == 1),
            Wide(_, bits) => bits.bit(index.into()),
        }
    }

    /// Whether this is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether this is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.trailing_ones() == self.width()
    }

    /// Whether the sign bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.width().wrapping_sub(1))
    }

    /// Whether this is the smallest signed value.
    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.width()
    }

    /// Whether this is the largest signed value.
    #[inline]
    pub fn is_signed_max(&self) -> bool {
        self.trailing_ones() + 1 == self.width()
    }

    /// Whether exactly one bit is set.
    #[doc(alias = "isPowerOf2")]
    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// The number of set bits.
    #[doc(alias = "popcount")]
    #[inline]
    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Narrow(_, bits) => bits.count_ones(),
            Wide(_, bits) => bits.count_ones() as u32,
        }
    }

    /// The narrowest width that holds the unsigned value.
    #[doc(alias = "getActiveBits")]
    #[inline]
    pub fn active_bits(&self) -> u32 {
        match &self.0 {
            Narrow(_, bits) => 64 - bits.leading_zeros(),
            Wide(_, bits) => bits.bits() as u32,
        }
    }

    /// The narrowest width that holds the signed value.
    #[doc(alias = "getSignificantBits")]
    #[inline]
    pub fn significant_bits(&self) -> u32 {
        self.width() - self.sign_bits() + 1
    }

    /// The number of leading bits that equal the sign bit, itself included.
    #[doc(alias = "getNumSignBits")]
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// The number of clear bits above the highest set one.
    #[doc(alias = "countl_zero")]
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width() - self.active_bits()
    }

    /// The number of set bits above the highest clear one.
    #[inline]
    pub fn leading_ones(&self) -> u32 {
        self.not().leading_zeros()
    }

    /// The number of clear bits below the lowest set one.
    #[doc(alias = "countr_zero")]
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.0 {
            Narrow(width, bits) => bits.trailing_zeros().min(*width),
            Wide(width, bits) => bits.trailing_zeros().map_or(*width, |count| count as u32),
        }
    }

    /// The number of set bits below the lowest clear one.
    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        match &self.0 {
            Narrow(_, bits) => bits.trailing_ones(),
            Wide(_, bits) => bits.trailing_ones() as u32,
        }
    }

    /// Compares as unsigned numbers.
    #[inline]
    #[track_caller]
    pub fn unsigned_cmp(&self, other: &Int) -> Ordering {
        self.expect_same_width(other);
        match (&self.0, &other.0) {
            (Wide(_, a), Wide(_, b)) => a.cmp(b),
            _ => self.low_u64().cmp(&other.low_u64()),
        }
    }

    /// Compares as signed numbers.
    #[inline]
    #[track_caller]
    pub fn signed_cmp(&self, other: &Int) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then(self.unsigned_cmp(other))
    }

    #[inline]
    #[track_caller]
    fn expect_same_width(&self, other: &Int) {
        let (a, b) = (self.width(), other.width());
        assert!(a == b, "cannot combine an i{a} with an i{b}: extend or truncate one of them first");
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Narrow(width, bits) => sign_extend(width, bits).fmt(f),
            Wide(..) => self.to_signed_big().fmt(f),
        }
    }
}

impl fmt::UpperHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.to_big(), f)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}

//! The `KnownBits` type and its transfer functions.

use planish_ir::Int;

/// The bits of an integer or pointer that are certain to be zero and certain to be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    width: u32,
    zeros: u128,
    ones: u128,
}

/// The lowest `count` bits.
#[inline]
pub(crate) fn low_mask(count: u32) -> u128 {
    // A table, since a shift of 128 bits takes many instructions.
    static MASKS: [u128; 129] = {
        let (mut masks, mut count) = ([u128::MAX; 129], 0);
        while count < 128 {
            masks[count] = (1 << count) - 1;
            count += 1;
        }
        masks
    };
    MASKS[count.min(128) as usize]
}

impl KnownBits {
    /// Nothing is tracked about wider values.
    pub const MAX_WIDTH: u32 = 128;

    #[inline]
    pub(super) fn new(width: u32, zeros: u128, ones: u128) -> Self {
        KnownBits { width, zeros: zeros & low_mask(width), ones: ones & low_mask(width) }
    }

    #[inline]
    pub(super) fn unknown(width: u32) -> Self {
        KnownBits { width, zeros: 0, ones: 0 }
    }

    #[inline]
    pub(super) fn exactly(width: u32, value: u128) -> Self {
        KnownBits::new(width, !value, value)
    }

    /// The bits that all numbers from `min` to `max` share.
    pub(super) fn between(width: u32, min: u128, max: u128) -> Self {
        let shared = !low_mask(128 - (min ^ max).leading_zeros());
        KnownBits::new(width, !min & shared, min & shared)
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The bits that are certain to be zero.
    pub fn zeros(self) -> u128 {
        self.zeros
    }

    /// The bits that are certain to be one, which is also the least unsigned value.
    pub fn ones(self) -> u128 {
        self.ones
    }

    /// The bits that may be one, which is also the greatest unsigned value.
    #[doc(alias = "getMaxValue")]
    pub fn possible_ones(self) -> u128 {
        !self.zeros & low_mask(self.width)
    }

    /// Whether no bit is known.
    pub fn is_unknown(self) -> bool {
        self.zeros | self.ones == 0
    }

    /// The value, if every bit is known.
    pub fn as_constant(self) -> Option<Int> {
        (self.ones == self.possible_ones()).then(|| Int::from_u128(self.width, self.ones))
    }

    /// Whether the sign bit is certain to be zero.
    pub fn is_non_negative(self) -> bool {
        self.zeros >> (self.width - 1) == 1
    }

    /// Whether the sign bit is certain to be one.
    pub fn is_negative(self) -> bool {
        self.ones >> (self.width - 1) == 1
    }

    /// How many of the lowest bits are certain to be zero.
    #[doc(alias = "countMinTrailingZeros")]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Whether no value fits both.
    pub fn contradicts(self, other: Self) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
    }

    /// What is known of a value that is one or the other.
    pub(super) fn either(self, other: Self) -> Self {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, ..self }
    }

    /// What is known of a value that both describe. If they disagree it is poison, and either will do.
    pub(super) fn both(self, other: Self) -> Self {
        if self.contradicts(other) {
            self
        } else {
            KnownBits { zeros: self.zeros | other.zeros, ones: self.ones | other.ones, ..self }
        }
    }

    pub(super) fn not(self) -> Self {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones & other.ones, ..self }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }

    pub(super) fn xor(self, other: Self) -> Self {
        self.and(other.not()).or(self.not().and(other))
    }

    /// `self + other + carry`. The carry into a bit is known if it is the same for the least and greatest operands.
    pub(super) fn add(self, other: Self, carry: bool) -> Self {
        let carries = |a: u128, b: u128| a.wrapping_add(b).wrapping_add(carry.into()) ^ a ^ b;
        let carries = KnownBits::new(
            self.width,
            !carries(self.possible_ones(), other.possible_ones()),
            carries(self.ones, other.ones),
        );
        self.xor(other).xor(carries)
    }

    pub(super) fn mul(self, other: Self) -> Self {
        let low = KnownBits::new(self.width, low_mask(self.trailing_zeros() + other.trailing_zeros()), 0);
        let greatest = self.possible_ones().checked_mul(other.possible_ones());
        greatest.map_or(low, |greatest| low.both(KnownBits::between(self.width, 0, greatest)))
    }

    /// Shifts by an `amount` below the width.
    pub(super) fn shl(self, amount: u32) -> Self {
        KnownBits::new(self.width, self.zeros << amount | low_mask(amount), self.ones << amount)
    }

    pub(super) fn lshr(self, amount: u32) -> Self {
        KnownBits { width: self.width - amount, zeros: self.zeros >> amount, ones: self.ones >> amount }
            .zext(self.width)
    }

    pub(super) fn ashr(self, amount: u32) -> Self {
        KnownBits { width: self.width - amount, zeros: self.zeros >> amount, ones: self.ones >> amount }
            .sext(self.width)
    }

    /// Extends with zeros, or truncates.
    pub(super) fn zext(self, width: u32) -> Self {
        KnownBits::new(width, self.zeros | !low_mask(self.width), self.ones)
    }

    /// Extends with the sign, or truncates.
    pub(super) fn sext(self, width: u32) -> Self {
        let extension = |is_known: bool| if is_known { !low_mask(self.width) } else { 0 };
        KnownBits::new(width, self.zeros | extension(self.is_non_negative()), self.ones | extension(self.is_negative()))
    }
}

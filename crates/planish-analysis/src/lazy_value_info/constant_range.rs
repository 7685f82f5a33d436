//! Constant ranges: intervals of integers that may wrap around.

use planish_ir::{Int, IntPredicate};

use crate::value_tracking::low_mask;

/// A non-empty run of consecutive integers, which may wrap from the greatest unsigned value to zero.
///
/// Where the exact answer is no such run, an operation gives one that contains it. An empty answer is `None`.
#[doc(alias = "ConstantRange")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    width: u32,
    first: u128,
    last: u128,
}

/// Making and reading ranges.
impl IntRange {
    /// The widest integers that have ranges.
    pub const MAX_WIDTH: u32 = 128;

    /// The values from `first` up to and including `last`, both cut to `width` bits.
    #[inline]
    pub fn new(width: u32, first: u128, last: u128) -> Self {
        let mask = low_mask(width);
        if last.wrapping_sub(first) & mask == mask {
            Self::full(width)
        } else {
            IntRange { width, first: first & mask, last: last & mask }
        }
    }

    /// Every value of `width` bits.
    #[inline]
    pub fn full(width: u32) -> Self {
        IntRange { width, first: 0, last: low_mask(width) }
    }

    /// Just `value`; `None` if it is too wide.
    #[inline]
    pub fn exactly(value: &Int) -> Option<Self> {
        let bits = value.to_u128().filter(|_| value.width() <= Self::MAX_WIDTH)?;
        Some(IntRange { width: value.width(), first: bits, last: bits })
    }

    /// The values from `lower` up to but not including `upper`; `None` if they are too wide.
    pub fn half_open(lower: &Int, upper: &Int) -> Option<Self> {
        Some(Self::new(lower.width(), Self::exactly(lower)?.first, upper.to_u128()?.wrapping_sub(1)))
    }

    /// The number of bits in each value.
    pub fn width(self) -> u32 {
        self.width
    }

    /// Where the run starts.
    pub fn first(self) -> u128 {
        self.first
    }

    /// Where the run ends.
    pub fn last(self) -> u128 {
        self.last
    }

    /// One less than the number of values.
    #[inline]
    pub fn span(self) -> u128 {
        self.position(self.last)
    }

    /// Whether it holds every value.
    #[inline]
    pub fn is_full(self) -> bool {
        self.span() == low_mask(self.width)
    }

    /// The only value, if there is just one.
    #[doc(alias = "getSingleElement")]
    #[inline]
    pub fn as_constant(self) -> Option<Int> {
        (self.first == self.last).then(|| Int::from_u128(self.width, self.first))
    }

    /// The least value, as unsigned.
    pub fn unsigned_min(self) -> u128 {
        if self.first <= self.last { self.first } else { 0 }
    }

    /// The greatest value, as unsigned.
    pub fn unsigned_max(self) -> u128 {
        if self.first <= self.last { self.last } else { low_mask(self.width) }
    }

    /// The least value, as signed.
    pub fn signed_min(self) -> i128 {
        self.shifted(self.sign_bit()).unsigned_min().wrapping_sub(self.sign_bit()) as i128
    }

    /// The greatest value, as signed.
    pub fn signed_max(self) -> i128 {
        self.shifted(self.sign_bit()).unsigned_max().wrapping_sub(self.sign_bit()) as i128
    }

    /// Whether no value has its sign bit set.
    pub fn is_non_negative(self) -> bool {
        self.unsigned_max() < self.sign_bit()
    }

    pub(super) fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// How far `value` lies past the first value.
    #[inline]
    fn position(self, value: u128) -> u128 {
        value.wrapping_sub(self.first) & low_mask(self.width)
    }
}

/// Set operations, on ranges of one width.
impl IntRange {
    /// Whether `value` is in this range.
    #[inline]
    pub fn has(self, value: u128) -> bool {
        self.position(value) <= self.span()
    }

    /// Whether every value of `other` is in this range.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        let other_end = self.position(other.last);
        self.is_full() || self.position(other.first) <= other_end && other_end <= self.span()
    }

    /// The smallest range that contains both.
    #[doc(alias = "unionWith")]
    pub fn union(self, other: Self) -> Self {
        let bridges = [Self::new(self.width, self.first, other.last), Self::new(self.width, other.first, self.last)];
        let covers = [self, other].into_iter().chain(bridges).filter(|all| all.contains(self) && all.contains(other));
        covers.min_by_key(|cover| (cover.span(), cover.first)).unwrap_or(Self::full(self.width))
    }

    /// The smallest range that contains the values in both.
    #[doc(alias = "intersectWith")]
    pub fn intersect(self, other: Self) -> Option<Self> {
        if self.contains(other) {
            return Some(other);
        }
        if other.contains(self) {
            return Some(self);
        }
        match (self.has(other.first), other.has(self.first)) {
            // They overlap at both ends.
            (true, true) => Some(if other.span() < self.span() { other } else { self }),
            (true, false) => Some(Self::new(self.width, other.first, self.last)),
            (false, true) => Some(Self::new(self.width, self.first, other.last)),
            (false, false) => None,
        }
    }

    /// The values that are not in this range.
    #[doc(alias = "inverse")]
    pub fn complement(self) -> Option<Self> {
        (!self.is_full()).then(|| Self::new(self.width, self.last.wrapping_add(1), self.first.wrapping_sub(1)))
    }

    /// The range with `offset` added to every value.
    #[inline]
    pub fn shifted(self, offset: u128) -> Self {
        Self::new(self.width, self.first.wrapping_add(offset), self.last.wrapping_add(offset))
    }
}

/// Comparisons.
impl IntRange {
    /// The values `x` for which `x predicate bound` holds; `None` if there are none or `bound` is too wide.
    #[doc(alias = "makeExactICmpRegion")]
    pub fn satisfying(predicate: IntPredicate, bound: &Int) -> Option<Self> {
        Self::allowed_by(predicate, Self::exactly(bound)?)
    }

    /// The values `x` for which `x predicate y` holds for some `y` in `bounds`.
    #[doc(alias = "makeAllowedICmpRegion")]
    pub fn allowed_by(predicate: IntPredicate, bounds: Self) -> Option<Self> {
        use IntPredicate::*;
        // Adding the sign bit turns the signed order into the unsigned one.
        let bias = if predicate.is_signed() { bounds.sign_bit() } else { 0 };
        let (biased, greatest) = (bounds.shifted(bias), low_mask(bounds.width));
        let (first, last) = match predicate {
            Eq => return Some(bounds),
            Ne if bounds.span() == 0 => return bounds.complement(),
            Ne => (0, greatest),
            Ule | Sle => (0, biased.unsigned_max()),
            Uge | Sge => (biased.unsigned_min(), greatest),
            Ult | Slt => (0, biased.unsigned_max().checked_sub(1)?),
            Ugt | Sgt => (Some(biased.unsigned_min()).filter(|&least| least < greatest)? + 1, greatest),
        };
        Some(Self::new(bounds.width, first, last).shifted(bias))
    }

    /// The result of `x predicate y`, if it is the same for every `x` in this range and `y` in `other`.
    pub fn compare(self, predicate: IntPredicate, other: Self) -> Option<bool> {
        let never = |predicate| Self::allowed_by(predicate, other).and_then(|some| some.intersect(self)).is_none();
        if never(predicate.inverse()) { Some(true) } else { never(predicate).then_some(false) }
    }

    /// The result of `x predicate bound`, if it is the same for every `x` in this range.
    pub fn decides(self, predicate: IntPredicate, bound: &Int) -> Option<bool> {
        self.compare(predicate, Self::exactly(bound)?)
    }
}

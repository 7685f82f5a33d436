//! The range of a result, from the ranges of the operands. Results that would be poison or undefined are left out.

use planish_ir::{BinOp, CastOp, Flags, Intrinsic};

use super::IntRange;
use crate::value_tracking::low_mask;

/// Arithmetic.
impl IntRange {
    /// The results of `x op y` with `flags`, for `x` in this range and `y` in `other`.
    pub fn binary(self, op: BinOp, flags: Flags, other: Self) -> Self {
        let mut result = self.wrapping(op, other).unwrap_or(Self::full(self.width()));
        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            if flags.contains(flag) {
                result = self.saturating(op, signed, other).and_then(|exact| result.intersect(exact)).unwrap_or(result);
            }
        }
        result
    }

    fn wrapping(self, op: BinOp, other: Self) -> Option<Self> {
        let width = self.width();
        let unsigned = |least, greatest| Some(Self::new(width, least, greatest));
        let (min, max) = (self.unsigned_min(), self.unsigned_max());
        let (other_min, other_max) = (other.unsigned_min(), other.unsigned_max());
        let any_bits_up_to = |value: u128| u128::MAX.checked_shr(value.leading_zeros()).unwrap_or(0);
        match op {
            _ if let Some((a, b)) = self.as_constant().zip(other.as_constant()) => Self::exactly(&op.apply(&a, &b)?),
            BinOp::Add | BinOp::Sub => {
                let span = self.span().checked_add(other.span()).filter(|&span| span <= low_mask(width))?;
                let step = if op == BinOp::Add { other.first() } else { other.last().wrapping_neg() };
                Some(Self::new(width, 0, span).shifted(self.first().wrapping_add(step)))
            }
            BinOp::Mul | BinOp::Shl => {
                let exact = [false, true].into_iter().filter(|&signed| self.never_overflows(op, signed, other));
                exact.filter_map(|signed| self.saturating(op, signed, other)).min_by_key(|range| range.span())
            }
            BinOp::UDiv => unsigned(min.checked_div(other_max)?, max / other_min.max(1)),
            // With one quotient, the remainder grows with the dividend.
            BinOp::URem if max < other_min => Some(self),
            BinOp::URem if other_min == other_max && min.checked_div(other_min)? == max / other_min => {
                unsigned(min % other_min, max % other_min)
            }
            BinOp::URem => unsigned(0, max.min(other_max.checked_sub(1)?)),
            // A quotient is monotonic on either side of a zero divisor.
            BinOp::SDiv => {
                let sides =
                    [(other.signed_min(), other.signed_max().min(-1)), (other.signed_min().max(1), other.signed_max())];
                let sides = sides.into_iter().filter(|(least, greatest)| least <= greatest);
                let divisors = sides.map(|(least, greatest)| Self::signed(width, least, greatest));
                divisors.filter_map(|side| self.signed_hull(side, i128::saturating_div)).reduce(Self::union)
            }
            BinOp::SRem if self.magnitudes()[1] < other.magnitudes()[0] => Some(self),
            BinOp::SRem => {
                let limit = other.magnitudes()[1].checked_sub(1)? as i128;
                Some(Self::signed(width, self.signed_min().clamp(-limit, 0), self.signed_max().clamp(0, limit)))
            }
            BinOp::LShr => other.shift_amounts().and_then(|by| unsigned(min >> by.last(), max >> by.first())),
            BinOp::AShr => self.signed_hull(other.shift_amounts()?, |x, amount| x >> amount),
            BinOp::And => unsigned(0, max.min(other_max)),
            BinOp::Or => unsigned(min.max(other_min), any_bits_up_to(max | other_max)),
            BinOp::Xor if other_min == low_mask(width) => unsigned(!self.last(), !self.first()),
            BinOp::Xor => unsigned(0, any_bits_up_to(max | other_max)),
            _ => None,
        }
    }

    /// The least and the greatest absolute value.
    pub fn magnitudes(self) -> [u128; 2] {
        let (least, greatest) = (self.signed_min(), self.signed_max());
        [0.clamp(least, greatest).unsigned_abs(), least.unsigned_abs().max(greatest.unsigned_abs())]
    }

    fn signed(width: u32, least: i128, greatest: i128) -> Self {
        Self::new(width, least as u128, greatest as u128)
    }

    /// The part of this range that is a valid shift amount.
    fn shift_amounts(self) -> Option<Self> {
        let greatest = self.unsigned_max().min(u128::from(self.width()) - 1);
        (self.unsigned_min() <= greatest).then(|| Self::new(self.width(), self.unsigned_min(), greatest))
    }

    /// The powers of two that shifting left by this range multiplies by, unless one would be negative as `signed`.
    fn shift_factors(self, signed: bool) -> Option<Self> {
        let amounts = self.shift_amounts()?;
        let factors = Self::new(self.width(), 1 << amounts.first(), 1 << amounts.last());
        (!signed || factors.is_non_negative()).then_some(factors)
    }

    fn signed_corners(self, other: Self) -> [(i128, i128); 4] {
        let (a, b, c, d) = (self.signed_min(), self.signed_max(), other.signed_min(), other.signed_max());
        [(a, c), (a, d), (b, c), (b, d)]
    }

    /// The results, cut off at the signed limits, of an operation that is monotonic in each operand.
    fn signed_hull(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Option<Self> {
        let all = Self::full(self.width());
        let results =
            self.signed_corners(other).map(|(x, y)| operation(x, y).clamp(all.signed_min(), all.signed_max()));
        Some(Self::signed(self.width(), results.into_iter().min()?, results.into_iter().max()?))
    }

    /// The results of an `add`, `sub`, `mul` or `shl` that stops at the limits instead of wrapping.
    fn saturating(self, op: BinOp, signed: bool, other: Self) -> Option<Self> {
        let (min, max) = (self.unsigned_min(), self.unsigned_max());
        let (other_min, other_max) = (other.unsigned_min(), other.unsigned_max());
        let (least, greatest) = match op {
            BinOp::Shl => return self.saturating(BinOp::Mul, signed, other.shift_factors(signed)?),
            BinOp::Add if signed => return self.signed_hull(other, i128::saturating_add),
            BinOp::Sub if signed => return self.signed_hull(other, i128::saturating_sub),
            BinOp::Mul if signed => return self.signed_hull(other, i128::saturating_mul),
            BinOp::Add => (min.saturating_add(other_min), max.saturating_add(other_max)),
            BinOp::Sub => (min.saturating_sub(other_max), max.saturating_sub(other_min)),
            BinOp::Mul => (min.saturating_mul(other_min), max.saturating_mul(other_max)),
            _ => return None,
        };
        let limit = low_mask(self.width());
        Some(Self::new(self.width(), least.min(limit), greatest.min(limit)))
    }

    /// Whether an `add`, `sub`, `mul` or `shl` of this range and `other` could be `nsw` if `signed`, or else `nuw`.
    pub fn never_overflows(self, op: BinOp, signed: bool, other: Self) -> bool {
        let all = Self::full(self.width());
        let fits = |result: Option<u128>| result.is_some_and(|result| result <= all.unsigned_max());
        let corners_fit = |operation: fn(i128, i128) -> Option<i128>| {
            let limits = all.signed_min()..=all.signed_max();
            self.signed_corners(other).into_iter().all(|(x, y)| operation(x, y).is_some_and(|z| limits.contains(&z)))
        };
        match op {
            BinOp::Shl => other.shift_factors(signed).is_some_and(|by| self.never_overflows(BinOp::Mul, signed, by)),
            BinOp::Add if signed => corners_fit(i128::checked_add),
            BinOp::Sub if signed => corners_fit(i128::checked_sub),
            BinOp::Mul if signed => corners_fit(i128::checked_mul),
            BinOp::Add => fits(self.unsigned_max().checked_add(other.unsigned_max())),
            BinOp::Sub => self.unsigned_min() >= other.unsigned_max(),
            BinOp::Mul => fits(self.unsigned_max().checked_mul(other.unsigned_max())),
            _ => false,
        }
    }

    /// The results of a conversion to integers of `width` bits, which is at most [`Self::MAX_WIDTH`].
    pub fn cast(self, op: CastOp, width: u32) -> Self {
        match op {
            CastOp::ZExt => Self::new(width, self.unsigned_min(), self.unsigned_max()),
            CastOp::SExt => Self::signed(width, self.signed_min(), self.signed_max()),
            CastOp::Trunc if self.span() <= low_mask(width) => Self::new(width, self.first(), self.last()),
            _ => Self::full(width),
        }
    }

    /// The results of a minimum, maximum or saturating `intrinsic`; `None` for any other.
    pub fn intrinsic(self, intrinsic: Intrinsic, other: Self) -> Option<Self> {
        let unsigned = |pick: fn(u128, u128) -> u128| {
            let least = pick(self.unsigned_min(), other.unsigned_min());
            Some(Self::new(self.width(), least, pick(self.unsigned_max(), other.unsigned_max())))
        };
        match intrinsic {
            Intrinsic::UMIN => unsigned(u128::min),
            Intrinsic::UMAX => unsigned(u128::max),
            Intrinsic::SMIN => self.signed_hull(other, i128::min),
            Intrinsic::SMAX => self.signed_hull(other, i128::max),
            Intrinsic::UADD_SAT => self.saturating(BinOp::Add, false, other),
            Intrinsic::USUB_SAT => self.saturating(BinOp::Sub, false, other),
            Intrinsic::SADD_SAT => self.saturating(BinOp::Add, true, other),
            Intrinsic::SSUB_SAT => self.saturating(BinOp::Sub, true, other),
            _ => None,
        }
    }
}

//! The constant range of an integer, from its definition alone.

use planish_ir::{BinOp, CastOp, Flags, Int, IntPredicate, Intrinsic, MdKind, Op, Value};

use super::known_bits_ops::low_mask;
use super::{Facts, KnownBits};
use crate::IntRange;
use crate::pattern_match::Patterns;

impl IntRange {
    /// The bits that all the values share.
    pub fn known_bits(self) -> KnownBits {
        KnownBits::between(self.width(), self.unsigned_min(), self.unsigned_max())
    }
}

impl KnownBits {
    /// The tightest range that does not wrap in the unsigned or, if `signed`, in the signed order.
    pub fn range(self, signed: bool) -> IntRange {
        let is_sign_open = signed && !self.is_negative() && !self.is_non_negative();
        let flipped = u128::from(is_sign_open) << (self.width() - 1);
        IntRange::new(self.width(), self.ones() ^ flipped, self.possible_ones() ^ flipped)
    }
}

impl Facts<'_> {
    /// A range that the integer `value` lies in, going by its own instruction and attributes alone.
    /// [`Self::known_bits`] looks further, and neither includes the other.
    #[track_caller]
    pub fn range(&self, value: Value) -> Option<IntRange> {
        let width = self.tracked_width(self.body.ty(value))?;
        let sign = 1u128 << (width - 1);
        let Some((inst, op)) = self.body.definition(value) else { return self.declared_range(value) };
        let (first, last) = match op {
            Op::Cast(CastOp::SExt) => {
                let half = 1u128 << (self.tracked_width(self.body.ty(self.body.operand(inst, 0)))? - 1);
                (half.wrapping_neg(), half - 1)
            }
            Op::Binary(op @ (BinOp::URem | BinOp::UDiv | BinOp::SRem | BinOp::SDiv | BinOp::AShr | BinOp::Add)) => {
                let flags = self.body.flags(inst);
                let (left, constant) = self.body.with_constant(value, op, Flags::empty())?;
                let (bits, magnitude) = (constant.to_u128()?, constant.abs().to_u128()?);
                match op {
                    BinOp::URem => (0, bits.checked_sub(1)?),
                    BinOp::UDiv => (0, low_mask(width).checked_div(bits)?),
                    BinOp::SRem => (magnitude.checked_sub(1)?.wrapping_neg(), magnitude - 1),
                    BinOp::SDiv if magnitude > 1 => ((sign / magnitude).wrapping_neg(), sign / magnitude),
                    BinOp::AShr if bits < width.into() => ((sign >> bits).wrapping_neg(), (sign >> bits) - 1),
                    BinOp::Add if let Some(choice) = self.range_of_choice(left) => return Some(choice.shifted(bits)),
                    BinOp::Add if flags.contains(Flags::NUW) => (bits, u128::MAX),
                    BinOp::Add if flags.contains(Flags::NSW) && constant.is_negative() => {
                        (sign, (sign - 1).wrapping_add(bits))
                    }
                    BinOp::Add if flags.contains(Flags::NSW) => (sign + bits, sign - 1),
                    _ => return None,
                }
            }
            Op::Select => return self.range_of_choice(value),
            Op::Call(..) => return self.intrinsic_range(value, width).or_else(|| self.declared_range(value)),
            Op::Load(_) | Op::Invoke(_) => return self.declared_range(value),
            _ => return None,
        };
        Some(IntRange::new(width, first, last))
    }

    /// The range of a `select` of two constants, such as the lengths of two strings.
    fn range_of_choice(&self, value: Value) -> Option<IntRange> {
        let [_, one, other] = self.body.operands_of(value, Op::Select, Flags::empty())?;
        Some(IntRange::exactly(&self.body.int(one)?)?.union(IntRange::exactly(&self.body.int(other)?)?))
    }

    pub(super) fn intrinsic_range(&self, value: Value, width: u32) -> Option<IntRange> {
        let (call, intrinsic) = self.body.intrinsic_call(value)?;
        let bounded_by = |predicate| {
            let [a, b] = self.body.first_operands(call);
            IntRange::satisfying(predicate, &self.body.int(b).or_else(|| self.body.int(a))?)
        };
        let flag_is_set = || self.body.is_all_ones(self.body.operand(call, 1));
        match intrinsic {
            Intrinsic::CTPOP => Some(IntRange::new(width, 0, width.into())),
            Intrinsic::CTLZ | Intrinsic::CTTZ => {
                Some(IntRange::new(width, 0, u128::from(width) - u128::from(flag_is_set())))
            }
            Intrinsic::ABS => Some(IntRange::new(width, 0, (1 << (width - 1)) - u128::from(flag_is_set()))),
            Intrinsic::SCMP | Intrinsic::UCMP => Some(IntRange::new(width, u128::MAX, 1)),
            Intrinsic::SMAX => bounded_by(IntPredicate::Sge),
            Intrinsic::SMIN => bounded_by(IntPredicate::Sle),
            Intrinsic::UMAX | Intrinsic::UADD_SAT => bounded_by(IntPredicate::Uge),
            Intrinsic::UMIN => bounded_by(IntPredicate::Ule),
            _ => None,
        }
    }

    /// What a `range` attribute or `!range` metadata promises. Gaps between the metadata's intervals count as inside.
    pub(super) fn declared_range(&self, value: Value) -> Option<IntRange> {
        let cx = self.symbols.cx();
        if let Some(node) = value.as_inst().and_then(|inst| self.body.attachment(inst, MdKind::RANGE)) {
            let bounds = node.as_tuple(cx)?;
            let bound = |index| cx.as_int(bounds.operand(index)?.as_const()?);
            return IntRange::half_open(&bound(0)?, &bound(bounds.len().checked_sub(1)?)?);
        }
        let range = self.attributes(value).find_map(|set| set.range(cx))?;
        IntRange::half_open(&range.lower, &range.upper)
    }

    /// The result of `value predicate bound`, if the possible values of `value` leave only one.
    #[track_caller]
    pub fn compare_with_constant(&self, predicate: IntPredicate, value: Value, bound: &Int) -> Option<bool> {
        let range = self.range(value);
        if let Some(result) = range.and_then(|range| range.decides(predicate, bound)) {
            return Some(result);
        }
        let known = self.known_bits_given_range(value, range)?;
        if !predicate.is_equality() {
            return known.range(predicate.is_signed()).decides(predicate, bound);
        }
        if known.is_unknown() {
            return None;
        }
        if known.contradicts(KnownBits::exactly(known.width(), bound.to_u128()?)) {
            return Some(predicate == IntPredicate::Ne);
        }
        known.as_constant().map(|_| predicate == IntPredicate::Eq)
    }
}

//! Equalities of several fields of one word, which are one equality under a mask.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Const, Flags, Int, IntPredicate, Op, Value};

use super::Combiner;

/// How many shifts, masks and conversions cut a field from its word.
const MAX_DEPTH: u32 = 4;

/// The value `(word & mask) >> shift`.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    shift: u32,
    mask: u64,
}

/// The claim that `(word ^ other) & mask` is `bits`.
struct MaskedEquality {
    word: Value,
    other: Option<Value>,
    mask: u64,
    bits: u64,
}

impl Combiner<'_> {
    /// Merges the `and` of two equalities, or else the `or` of two inequalities.
    #[doc(alias("foldLogOpOfMaskedICmps", "foldEqOfParts"))]
    pub(super) fn fold_masked_equalities(&mut self, is_and: bool, [first, second]: [Value; 2]) -> Option<Value> {
        let (a, b) = (self.masked_equality(first, is_and)?, self.masked_equality(second, is_and)?);
        let is_swapped = (a.other, b.other) == (Some(b.word), Some(a.word));
        if (a.word, a.other) != (b.word, b.other) && !is_swapped {
            return None;
        }
        if (a.bits ^ b.bits) & a.mask & b.mask != 0 {
            return Some(Const::bool(!is_and).into());
        }
        let ty = self.body.ty(a.word);
        let [mask, bits] = [a.mask | b.mask, a.bits | b.bits]
            .map(|it| self.constant(ty, Int::new(self.width(a.word).unwrap_or(64), it)));
        let word = a.other.map_or(a.word, |other| self.make_binary(BinOp::Xor, Flags::empty(), a.word, other));
        let masked = self.make_binary(BinOp::And, Flags::empty(), word, mask);
        Some(self.make_icmp(if is_and { IntPredicate::Eq } else { IntPredicate::Ne }, masked, bits))
    }

    /// What it means for `condition`, which has one use, to be `holds`.
    fn masked_equality(&self, condition: Value, holds: bool) -> Option<MaskedEquality> {
        let (predicate, left, right) =
            self.body.as_icmp(condition).filter(|it| it.0.is_equality() && self.has_one_use(condition))?;
        let (Field { word, shift, mask }, is_equal) =
            (self.field(left, MAX_DEPTH)?, (predicate == IntPredicate::Eq) == holds);
        let Some(constant) = self.body.int(right) else {
            let other = self.field(right, MAX_DEPTH)?;
            let is_alike = (other.shift, other.mask) == (shift, mask) && self.body.ty(other.word) == self.body.ty(word);
            return (is_equal && is_alike).then_some(MaskedEquality { word, other: Some(other.word), mask, bits: 0 });
        };
        let bits = constant.to_u64().filter(|bits| bits & !(mask >> shift) == 0)? << shift;
        // One bit that is not this is that.
        let bits = if is_equal { bits } else { mask.is_power_of_two().then_some(bits ^ mask)? };
        Some(MaskedEquality { word, other: None, mask, bits })
    }

    fn field(&self, value: Value, depth: u32) -> Option<Field> {
        let width = self.body.ty(value).int_width().filter(|&width| width <= 64)?;
        let all = u64::MAX >> (64 - width);
        let part = || {
            let (inst, op @ (Op::Binary(_) | Op::Cast(_))) = self.body.definition(value)? else { return None };
            let constant = || self.body.int(self.body.operand(inst, 1))?.to_u64();
            let (amount, kept) = match op {
                Op::Binary(BinOp::And) => (0, constant()?),
                Op::Binary(BinOp::LShr) => (constant().filter(|&amount| amount < width.into())? as u32, all),
                Op::Cast(CastOp::Trunc | CastOp::ZExt) => (0, all),
                _ => return None,
            };
            let source = self.field(self.body.operand(inst, 0), depth.checked_sub(1)?)?;
            let shift = source.shift + amount;
            Some(Field { word: source.word, shift, mask: source.mask & kept.checked_shl(shift)? })
        };
        part().or(Some(Field { word: value, shift: 0, mask: all }))
    }
}

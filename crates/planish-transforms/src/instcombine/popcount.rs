//! Recognizing a count of bits that adds neighbouring fields in parallel.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Inst, Intrinsic, Value};

use super::Combiner;

impl Combiner<'_> {
    /// `shift` takes the top byte of a product that adds up all the bytes.
    #[doc(alias = "tryToRecognizePopCount")]
    pub(super) fn match_popcount(&mut self, shift: Inst) -> Option<Value> {
        let ty = self.body.ty(shift);
        let width = self.width(shift.into()).filter(|width| matches!(width, 16 | 32 | 64))?;
        let product = self.operand_beside(shift.into(), BinOp::LShr, u64::from(width) - 8)?;
        let ones = u64::MAX >> (64 - width);
        let bytes = self.operand_beside(product, BinOp::Mul, ones / 0xff)?;
        let source = [4, 2, 1].into_iter().try_fold(bytes, |sums, size| self.summed_fields(sums, size, ones))?;
        Some(self.make_intrinsic(Intrinsic::CTPOP, &[ty], &[source]))
    }

    /// `x`, if `value` is `x op constant`.
    fn operand_beside(&self, value: Value, op: BinOp, constant: u64) -> Option<Value> {
        let [x, c] = self.body.as_binary(value, op)?;
        (self.body.int(c)?.to_u64()? == constant).then_some(x)
    }

    /// The value whose pairs of fields, each of `size` bits and a count of at most `size`, are added up in `sums`.
    fn summed_fields(&self, sums: Value, size: u64, ones: u64) -> Option<Value> {
        let mask = ones / ((1 << size) + 1);
        let low = |value| self.operand_beside(value, BinOp::And, mask);
        let shifted = |value| self.operand_beside(value, BinOp::LShr, size);
        let high = |value| shifted(low(value)?);
        let added = |sum, first: &dyn Fn(Value) -> Option<Value>, second: &dyn Fn(Value) -> Option<Value>| {
            let [a, b] = self.body.as_binary(sum, BinOp::Add)?;
            [(a, b), (b, a)].into_iter().find_map(|(a, b)| first(a).filter(|&source| second(b) == Some(source)))
        };
        added(sums, &low, &high).or_else(|| match size {
            1 => self.body.as_binary(sums, BinOp::Sub).filter(|&[x, upper]| high(upper) == Some(x)).map(|[x, _]| x),
            // No sum carries out of its field, so one mask will do.
            4 => added(low(sums)?, &Some, &shifted),
            _ => None,
        })
    }
}

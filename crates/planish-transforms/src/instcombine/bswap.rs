//! Recognizing a byte swap that is spelled with shifts and masks.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Inst, Intrinsic, Op, Value};

use super::Combiner;

/// How many instructions are looked at for one `or`.
const BUDGET: u32 = 64;

/// For each byte of a value, the number of the source's byte that it holds, from 1; or 0 if it is zero.
type Bytes = [u8; 8];

struct Search {
    source: Option<Value>,
    budget: u32,
}

impl Combiner<'_> {
    #[doc(alias = "matchBSwapOrBitReverse")]
    pub(super) fn match_bswap(&mut self, or: Inst) -> Option<Value> {
        let ty = self.body.ty(or);
        let len = ty.int_width().filter(|width| matches!(width, 16 | 32 | 64))? as usize / 8;
        let mut search = Search { source: None, budget: BUDGET };
        let bytes = self.byte_provenance(or.into(), &mut search)?;
        if !(0..len).all(|at| usize::from(bytes[at]) == len - at) {
            return None;
        }
        let source = self.resize(search.source?, CastOp::ZExt, ty);
        Some(self.make_intrinsic(Intrinsic::BSWAP, &[ty], &[source]))
    }

    /// By how many of its `len` bytes `call` rotates a value to the left.
    fn rotation_in_bytes(&self, call: Inst, len: usize) -> Option<usize> {
        let [high, low, amount] =
            (self.body.intrinsic(call)? == Intrinsic::FSHL).then(|| self.body.first_operands(call))?;
        let amount = usize::try_from(self.body.int(amount)?.to_u64()?).ok()?;
        (high == low && amount % 8 == 0 && (1..len).contains(&(amount / 8))).then_some(amount / 8)
    }

    #[doc(alias = "collectBitParts")]
    fn byte_provenance(&self, value: Value, search: &mut Search) -> Option<Bytes> {
        search.budget = search.budget.checked_sub(1)?;
        let len = self.body.ty(value).int_width().filter(|width| width % 8 == 0 && *width <= 64)? as usize / 8;
        let kept = u64::MAX >> (64 - 8 * len);
        let definition = self.body.definition(value);
        let constant = definition.and_then(|(inst, _)| self.body.int(self.body.operands(inst).get(1)?)?.to_u64());
        let amount = constant.filter(|amount| amount % 8 == 0 && *amount < 8 * len as u64);
        let mut operand =
            |inst, index| self.byte_provenance(self.body.operand(inst, index), search).map(u64::from_le_bytes);
        let moved = match (definition, constant, amount) {
            (Some((inst, Op::Binary(BinOp::Or))), None, _) => {
                let (a, b) = (operand(inst, 0)?, operand(inst, 1)?);
                a.to_le_bytes().iter().zip(b.to_le_bytes()).all(|(&a, b)| a == 0 || b == 0).then_some(a | b)?
            }
            (Some((inst, Op::Binary(BinOp::Shl))), _, Some(amount)) => operand(inst, 0)? << amount,
            (Some((inst, Op::Binary(BinOp::LShr))), _, Some(amount)) => operand(inst, 0)? >> amount,
            (Some((inst, Op::Binary(BinOp::And))), Some(mask), _)
                if mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff)) =>
            {
                operand(inst, 0)? & mask
            }
            (Some((inst, Op::Call(..))), ..) if self.body.intrinsic(inst) == Some(Intrinsic::BSWAP) => {
                operand(inst, 0)?.swap_bytes() >> (64 - 8 * len)
            }
            (Some((inst, Op::Call(..))), ..) if let Some(amount) = self.rotation_in_bytes(inst, len) => {
                let bytes = operand(inst, 0)?;
                bytes << (8 * amount) | bytes >> (8 * (len - amount))
            }
            (Some((inst, Op::Cast(CastOp::ZExt | CastOp::Trunc))), ..) => operand(inst, 0)?,
            _ if *search.source.get_or_insert(value) == value => u64::from_le_bytes([1, 2, 3, 4, 5, 6, 7, 8]),
            _ => return None,
        };
        Some((moved & kept).to_le_bytes())
    }
}

//! Demanded bits: simplifying a value whose only user ignores some of its bits.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, Inst, Int, Op, Value};

use super::Combiner;

/// How many instructions deep the search for needless work goes.
const MAX_DEPTH: u32 = 4;

/// The lowest `count` bits, where `count` is from 1 to 128.
fn low_bits(count: u32) -> u128 {
    u128::MAX >> (128 - count)
}

impl Combiner<'_> {
    /// Simplifies the operand of a mask, a constant shift or a truncation.
    #[doc(alias = "SimplifyDemandedInstructionBits")]
    pub(super) fn simplify_demanded_bits(&mut self, inst: Inst) -> Option<Value> {
        let ignores_bits = match self.body.op(inst) {
            Op::Binary(BinOp::And | BinOp::Or | BinOp::Shl | BinOp::LShr | BinOp::AShr) => {
                self.body.operand(inst, 1).as_const().is_some()
            }
            op => op == Op::Cast(CastOp::Trunc),
        };
        let width = self.width(inst.into()).filter(|&width| ignores_bits && width <= 128)?;
        self.simplify_demanded_operands(inst, low_bits(width), MAX_DEPTH)
    }

    /// A cheaper value that agrees with `value` in the `demanded` bits.
    #[doc(alias = "SimplifyDemandedUseBits")]
    fn simplify_demanded_use(&mut self, value: Value, demanded: u128, depth: u32) -> Option<Value> {
        let (inst, op) = self.body.definition(value)?;
        if let Op::Binary(op) = op
            && let Some(operand) = self.simplify_to_operand(inst, op, demanded)
        {
            return Some(operand);
        }
        let can_rebuild = matches!(op, Op::Binary(_) | Op::Cast(_)) && self.has_one_use(inst);
        if can_rebuild { self.simplify_demanded_operands(inst, demanded, depth.checked_sub(1)?) } else { None }
    }

    /// An operand of `inst`, or zero, that already agrees with it in the `demanded` bits.
    #[doc(alias = "SimplifyMultipleUseDemandedBits")]
    fn simplify_to_operand(&self, inst: Inst, op: BinOp, demanded: u128) -> Option<Value> {
        let [a, b] = self.body.first_operands(inst);
        let is_clear = |value: Value, bits: u128| {
            // Computing known bits is costly, and other instructions seldom have any that are zero.
            let is_worth_asking = self.body.definition(value).is_none_or(|(_, op)| {
                matches!(op, Op::Binary(BinOp::Shl | BinOp::LShr | BinOp::And) | Op::Cast(CastOp::ZExt))
            });
            is_worth_asking && self.facts().known_bits(value).is_some_and(|known| known.possible_ones() & bits == 0)
        };
        let bits = match op {
            BinOp::And => {
                let mask = self.body.int(b)?.to_u128()?;
                return match demanded & mask {
                    0 => Some(self.int(self.body.ty(a), 0)),
                    kept => (kept == demanded).then_some(a),
                };
            }
            BinOp::Shl | BinOp::LShr => {
                let width = self.width(a)?;
                let amount = self.body.int(b)?.to_u64().filter(|&amount| amount < width.into())?;
                let shifted = if op == BinOp::Shl { low_bits(width) << amount } else { low_bits(width) >> amount };
                return (demanded & shifted == 0).then(|| self.int(self.body.ty(a), 0));
            }
            BinOp::Or | BinOp::Xor => demanded,
            BinOp::Add | BinOp::Sub => u128::MAX.checked_shr(demanded.leading_zeros())?,
            _ => return None,
        };
        if is_clear(b, bits) { Some(a) } else { (op != BinOp::Sub && is_clear(a, bits)).then_some(b) }
    }

    /// `inst` again, without flags, if one of its operands can be cheaper when only `demanded` matters.
    fn simplify_demanded_operands(&mut self, inst: Inst, demanded: u128, depth: u32) -> Option<Value> {
        let (ty, a) = (self.body.ty(inst), self.body.operand(inst, 0));
        let width = self.width(a).filter(|&width| width <= 128 && demanded != 0)?;
        let all = low_bits(width);
        let op = match self.body.op(inst) {
            Op::Binary(op) => op,
            Op::Cast(CastOp::SExt) if demanded & !all == 0 => return Some(self.make_cast(CastOp::ZExt, a, ty)),
            Op::Cast(op @ (CastOp::ZExt | CastOp::Trunc)) if demanded & all != all => {
                let source = self.simplify_demanded_use(a, demanded & all, depth)?;
                return Some(self.make_cast(op, source, ty));
            }
            _ => return None,
        };
        let b = self.body.operand(inst, 1);
        let constant = self.body.int(b).and_then(|constant| constant.to_u128());
        let amount = constant.filter(|&amount| amount < width.into());
        let of_operands = match (op, constant) {
            // An exclusive or that flips every demanded bit is as good as a `not`.
            (BinOp::And | BinOp::Or | BinOp::Xor, Some(mask)) if mask & !demanded != 0 && demanded & !mask != 0 => {
                let mask = self.constant(ty, Int::from_u128(width, mask & demanded));
                return Some(self.make_binary(op, Flags::empty(), a, mask));
            }
            (BinOp::And, Some(mask)) => demanded & mask,
            (BinOp::Or, Some(mask)) => demanded & !mask,
            (BinOp::And | BinOp::Or | BinOp::Xor, _) => demanded,
            (BinOp::Add | BinOp::Sub | BinOp::Mul, _) => u128::MAX >> demanded.leading_zeros(),
            (BinOp::Shl, _) => demanded >> amount?,
            (BinOp::AShr, _) if demanded & !(all >> amount?) == 0 => {
                return Some(self.make_binary(BinOp::LShr, self.body.flags(inst), a, b));
            }
            (BinOp::AShr, _) => demanded << amount? & all | 1 << (width - 1),
            (BinOp::LShr, _) => demanded << amount? & all,
            _ => return None,
        };
        if of_operands == all {
            return None;
        }
        let new_a = self.simplify_demanded_use(a, of_operands, depth);
        let new_b = if constant.is_none() { self.simplify_demanded_use(b, of_operands, depth) } else { None };
        if new_a.is_none() && new_b.is_none() {
            return None;
        }
        Some(self.make_binary(op, Flags::empty(), new_a.unwrap_or(a), new_b.unwrap_or(b)))
    }
}

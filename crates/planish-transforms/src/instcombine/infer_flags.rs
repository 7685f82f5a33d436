//! Inferring `nuw`, `nsw`, `exact`, `disjoint` and `nneg` from known bits and ranges.

use planish_analysis::{IntRange, KnownBits, Patterns};
use planish_ir::{BinOp, CastOp, Flags, Inst, Value};

use super::Combiner;

/// All that is known about an integer.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    bits: KnownBits,
    range: Option<IntRange>,
}

impl Bounds {
    fn is_unknown(self) -> bool {
        self.bits.is_unknown() && self.range.is_none()
    }

    pub fn range(self, signed: bool) -> IntRange {
        let by_bits = self.bits.range(signed);
        self.range.and_then(|range| range.intersect(by_bits)).unwrap_or(by_bits)
    }
}

impl Combiner<'_> {
    pub(super) fn bounds(&self, value: Value) -> Option<Bounds> {
        let range = self.facts().range(value);
        Some(Bounds { bits: self.facts().known_bits_given_range(value, range)?, range })
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.facts().known_bits(value).is_some_and(KnownBits::is_non_negative)
    }

    pub(super) fn add_flags(&mut self, inst: Inst, flags: Flags) -> Option<Value> {
        let old = self.body.flags(inst);
        if old.contains(flags) {
            return None;
        }
        self.body.set_flags(inst, old | flags);
        Some(inst.into())
    }

    pub(super) fn infer_binary_flags(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        let ([a, b], flags) = (self.body.first_operands(inst), self.body.flags(inst));
        match op {
            BinOp::LShr | BinOp::AShr if !flags.contains(Flags::EXACT) => {
                let amount = self.body.int(b)?.to_u64()?;
                if u64::from(self.facts().known_bits(a)?.trailing_zeros()) < amount {
                    return None;
                }
                return self.add_flags(inst, Flags::EXACT);
            }
            BinOp::Or if !flags.contains(Flags::DISJOINT) => {}
            BinOp::Sub | BinOp::Mul | BinOp::Shl if !flags.contains(Flags::NUW | Flags::NSW) => {}
            BinOp::Add | BinOp::Xor => {}
            _ => return None,
        }
        let left = self.bounds(a).filter(|bounds| !bounds.is_unknown())?;
        let right = self.bounds(b)?;
        let are_disjoint = left.bits.possible_ones() & right.bits.possible_ones() == 0;
        match op {
            BinOp::Or if are_disjoint => self.add_flags(inst, Flags::DISJOINT),
            BinOp::Add | BinOp::Xor if are_disjoint => Some(self.make_binary(BinOp::Or, Flags::DISJOINT, a, b)),
            BinOp::Or | BinOp::Xor => None,
            _ => {
                let holds = |flag, signed| {
                    let is_new =
                        !flags.contains(flag) && left.range(signed).never_overflows(op, signed, right.range(signed));
                    if is_new { flag } else { Flags::empty() }
                };
                self.add_flags(inst, holds(Flags::NUW, false) | holds(Flags::NSW, true))
            }
        }
    }

    pub(super) fn infer_cast_flags(&mut self, inst: Inst, op: CastOp) -> Option<Value> {
        let (source, flags) = (self.body.operand(inst, 0), self.body.flags(inst));
        match op {
            CastOp::ZExt | CastOp::UiToFp if flags.is_empty() && self.is_non_negative(source) => {
                self.add_flags(inst, Flags::NNEG)
            }
            CastOp::Trunc if flags != Flags::NUW | Flags::NSW => {
                let (bounds, width) = (self.bounds(source)?, self.width(inst.into())?);
                let signed = bounds.range(true);
                let fits_signed = signed.signed_min() >> (width - 1) >= -1 && signed.signed_max() >> (width - 1) <= 0;
                let mut flags = Flags::empty();
                flags.set(Flags::NUW, bounds.range(false).unsigned_max() >> width == 0);
                flags.set(Flags::NSW, fits_signed);
                self.add_flags(inst, flags)
            }
            _ => None,
        }
    }
}

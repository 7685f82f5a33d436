//! x86 intrinsics as plain IR, where their operands allow it. Other folds then see through them, and the code generator
//! picks the same instruction or a better one.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Bundles, CastOp, Flags, Inst, IntPredicate, Op, Type, Value};

use super::{Combiner, Mask};

/// Most instructions move lanes only within this many bits.
const SEGMENT_BITS: u32 = 128;

/// Where a shift takes its count from.
#[derive(Clone, Copy)]
enum Count {
    Scalar,
    /// The low 64 bits of a vector.
    LowQuadword,
    EachLane,
}

impl Combiner<'_> {
    pub(super) fn fold_x86_intrinsic(&mut self, call: Inst) -> Option<Value> {
        let name = self.body.intrinsic(call)?.name().strip_prefix("llvm.x86.")?;
        let op = self.body.op(call);
        if op.is_must_tail() || op.call_info()?.bundles != Bundles::NONE {
            return None;
        }
        let mut words = name.split('.');
        let (set, operation) = (words.next()?, words.next()?);
        if !matches!(set, "sse" | "sse2" | "ssse3" | "sse41" | "avx" | "avx2" | "avx512")
            || self.lanes(self.body.operands(call).next()?).is_none()
        {
            return None;
        }
        match operation {
            "movmsk" | "pmovmskb" => self.fold_movemask(call),
            "blendv" | "blendvps" | "blendvpd" | "pblendvb" => self.fold_variable_blend(call),
            // That of MMX has the same name, and one lane of 64 bits.
            "pshuf" if words.next() == Some("b") && self.lane_type(call) == Type::I8 => self.fold_byte_shuffle(call),
            "vpermi2var" => self.fold_permutation_of_two(call),
            "vpermilvar" => self.fold_permutation(call, true),
            "permd" | "permps" | "permvar" => self.fold_permutation(call, false),
            _ => {
                let op = match operation.get(..4)? {
                    "psll" => BinOp::Shl,
                    "psrl" => BinOp::LShr,
                    "psra" => BinOp::AShr,
                    _ => return None,
                };
                let count = match &operation[4..] {
                    "i" => Count::Scalar,
                    "" => Count::LowQuadword,
                    "v" => Count::EachLane,
                    _ => return None,
                };
                self.fold_x86_shift(call, op, count)
            }
        }
    }

    /// A count of the lane's width or more shifts every bit out, where IR would give poison.
    #[doc(alias("simplifyX86immShift", "simplifyX86varShift"))]
    fn fold_x86_shift(&mut self, call: Inst, op: BinOp, count: Count) -> Option<Value> {
        let ([vector, amount], ty) = (self.body.first_operands(call), self.body.ty(call));
        let bits = u128::from(self.width(vector)?);
        let is_in_range = || self.facts().known_bits(amount).is_some_and(|known| known.possible_ones() < bits);
        let constant = match count {
            Count::Scalar if let Some(amount) = self.body.int(amount) => amount.to_u128()?,
            Count::LowQuadword => {
                let lanes = self.int_lanes(amount)?;
                lanes[..64 / bits as usize].iter().rfold(0, |high, &lane| high << bits | u128::from(lane))
            }
            Count::EachLane if is_in_range() => return Some(self.make_binary(op, Flags::empty(), vector, amount)),
            _ => return None,
        };
        if constant >= bits && op != BinOp::AShr {
            return Some(self.symbols.zero(ty).into());
        }
        Some(self.make_binary(op, Flags::empty(), vector, self.int(ty, constant.min(bits - 1) as i64)))
    }

    /// Whether each lane of `vector` has its sign bit set.
    fn make_signs(&mut self, vector: Value) -> Value {
        let bits = self.symbols.size_in_bits(self.lane_type(vector)).min as u32;
        let ty = self.symbols.with_scalar_type(self.body.ty(vector), Type::int(bits));
        let integers = self.make_cast(CastOp::BitCast, vector, ty);
        self.make_icmp(IntPredicate::Slt, integers, self.symbols.zero(ty).into())
    }

    #[doc(alias = "simplifyX86movmsk")]
    fn fold_movemask(&mut self, call: Inst) -> Option<Value> {
        let vector = self.body.operand(call, 0);
        let (lanes, signs) = (self.lanes(vector)?, self.make_signs(vector));
        let packed = self.make_cast(CastOp::BitCast, signs, Type::int(lanes));
        Some(self.resize(packed, CastOp::ZExt, self.body.ty(call)))
    }

    fn fold_variable_blend(&mut self, call: Inst) -> Option<Value> {
        let ([if_clear, if_set, mask], ty) = (self.body.first_operands(call), self.body.ty(call));
        let is_comparison = self.as_mask(mask).is_some_and(|(condition, _)| self.lanes(condition) == self.lanes(call));
        if !is_comparison && mask.as_const().is_none() {
            return None;
        }
        let signs = self.make_signs(mask);
        Some(self.make(Op::Select, Flags::empty(), ty, &[signs, if_set, if_clear]))
    }

    /// Each control byte picks a byte of its own segment, or zero if its sign is set.
    #[doc(alias = "simplifyX86pshufb")]
    fn fold_byte_shuffle(&mut self, call: Inst) -> Option<Value> {
        let [vector, control] = self.body.first_operands(call);
        let (lanes, segment) = (self.lanes(vector)?, SEGMENT_BITS / 8);
        let pick = |(lane, byte): (u32, u64)| {
            Some(if byte & 0x80 != 0 { lanes + lane } else { lane - lane % segment + byte as u32 % segment })
        };
        let mask: Mask = (0..).zip(self.int_lanes(control)?).map(pick).collect();
        Some(self.make_shuffle(&[vector, self.symbols.zero(self.body.ty(call)).into()], &mask))
    }

    #[doc(alias = "simplifyX86vpermv3")]
    fn fold_permutation_of_two(&mut self, call: Inst) -> Option<Value> {
        let [first, indices, second] = self.body.first_operands(call);
        let span = 2 * self.lanes(first)?;
        let mask: Mask = self.int_lanes(indices)?.into_iter().map(|index| Some(index as u32 % span)).collect();
        Some(self.make_shuffle(&[first, second], &mask))
    }

    /// The low bits of each index pick a lane, of its own segment or of the whole vector.
    #[doc(alias("simplifyX86vpermilvar", "simplifyX86vpermv"))]
    fn fold_permutation(&mut self, call: Inst, is_segmented: bool) -> Option<Value> {
        let [vector, indices] = self.body.first_operands(call);
        let bits = self.width(indices)?;
        let span = if is_segmented { SEGMENT_BITS / bits } else { self.lanes(vector)? };
        // `vpermilpd` reads the second bit.
        let skipped = u32::from(is_segmented && bits == 64);
        let pick = |(lane, index): (u32, u64)| Some(lane - lane % span + (index >> skipped) as u32 % span);
        let mask: Mask = (0..).zip(self.int_lanes(indices)?).map(pick).collect();
        Some(self.make_shuffle(&[vector], &mask))
    }
}

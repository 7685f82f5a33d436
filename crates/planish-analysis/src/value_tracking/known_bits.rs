//! Computes the known bits of a value.

use planish_ir::{Align, BinOp, CastOp, Const, ConstKind, Flags, Inst, Op, Type, Value, ValueKind};

use super::known_bits_ops::low_mask;
use super::{Facts, KnownBits, MAX_DEPTH};
use crate::IntRange;

impl Facts<'_> {
    /// The known bits of an integer or a pointer; `None` for other types and above [`KnownBits::MAX_WIDTH`].
    #[doc(alias = "computeKnownBits")]
    #[track_caller]
    pub fn known_bits(&self, value: Value) -> Option<KnownBits> {
        self.bits_within(value, MAX_DEPTH)
    }

    /// [`Self::known_bits`], for a caller that already has the [range](Self::range) of `value`. That is all that is
    /// known of an integer that is passed, loaded or returned.
    #[doc(hidden)]
    #[track_caller]
    pub fn known_bits_given_range(&self, value: Value, range: Option<IntRange>) -> Option<KnownBits> {
        let ty = self.body.ty(value);
        let width = self.tracked_width(ty)?;
        let is_opaque = match self.body.definition(value) {
            Some((_, op)) => matches!(op, Op::Load(_) | Op::Call(..) | Op::Invoke(_)),
            None => value.as_arg().is_some(),
        };
        Some(if is_opaque && !ty.is_ptr() {
            range.map_or(KnownBits::unknown(width), IntRange::known_bits)
        } else {
            self.bits(value, width, MAX_DEPTH)
        })
    }

    /// The known bits of `a op b`, for operands that need not be combined anywhere.
    #[track_caller]
    pub fn known_bits_of_binary(&self, op: BinOp, flags: Flags, a: Value, b: Value) -> Option<KnownBits> {
        self.body.assert_contains(b);
        Some(self.binary_bits(op, flags, [a, b], self.tracked_width(self.body.ty(a))?, MAX_DEPTH - 1))
    }

    #[track_caller]
    pub(super) fn bits_within(&self, value: Value, depth: u32) -> Option<KnownBits> {
        Some(self.bits(value, self.tracked_width(self.body.ty(value))?, depth))
    }

    #[inline]
    pub(super) fn tracked_width(&self, ty: Type) -> Option<u32> {
        let lane = self.symbols.scalar_type(ty);
        let width = lane.int_width().or_else(|| Some(self.symbols.data_layout().pointer_width(lane.addr_space()?)))?;
        (width <= KnownBits::MAX_WIDTH).then_some(width)
    }

    fn bits(&self, value: Value, width: u32, depth: u32) -> KnownBits {
        match value.kind() {
            ValueKind::Const(constant) => self.constant_bits(constant, width),
            ValueKind::Inst(inst) if depth > 0 => self.instruction_bits(inst, width, depth - 1),
            ValueKind::Arg(_) => self.declared_bits(value, width),
            _ => KnownBits::unknown(width),
        }
    }

    fn constant_bits(&self, constant: Const, width: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        match self.symbols.const_kind(constant) {
            ConstKind::Int(value) => value.to_u128().map_or(unknown, |value| KnownBits::exactly(width, value)),
            ConstKind::Zero => KnownBits::exactly(width, 0),
            ConstKind::Splat(lane) => self.constant_bits(lane, width),
            ConstKind::Aggregate(lanes) => {
                lanes.iter().map(|&lane| self.constant_bits(lane, width)).reduce(KnownBits::either).unwrap_or(unknown)
            }
            ConstKind::Global(global) => {
                // A function's address may carry a mode in its low bits.
                let data = self.symbols.global(global);
                data.as_variable().and(data.align).map_or(unknown, |align| aligned(width, align))
            }
            _ => unknown,
        }
    }

    /// What attributes and metadata say.
    fn declared_bits(&self, value: Value, width: u32) -> KnownBits {
        if self.body.ty(value).is_ptr() {
            return aligned(
                width,
                self.attributes(value).filter_map(|set| set.align(self.symbols)).max().unwrap_or_default(),
            );
        }
        self.declared_range(value).map_or(KnownBits::unknown(width), |range| range.known_bits())
    }

    fn instruction_bits(&self, inst: Inst, width: u32, depth: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        match self.body.op(inst) {
            Op::Binary(op) => self.binary_bits(op, self.body.flags(inst), self.body.first_operands(inst), width, depth),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr)) => {
                let source = self.bits_within(self.body.operand(inst, 0), depth);
                source
                    .map_or(unknown, |source| if op == CastOp::SExt { source.sext(width) } else { source.zext(width) })
            }
            Op::Alloca(alloca) => aligned(width, alloca.align),
            Op::Load(_) | Op::Invoke(_) => self.declared_bits(inst.into(), width),
            Op::Call(..) => match self.intrinsic_range(inst.into(), width) {
                Some(range) => range.known_bits(),
                None => self.declared_bits(inst.into(), width),
            },
            op => {
                let Some((choices, depth)) = self.choices(inst, op, depth) else { return unknown };
                let mut choices = choices.map(|choice| self.bits(choice, width, depth));
                let merge = |known: KnownBits, next| Some(known.either(next)).filter(|known| !known.is_unknown());
                let first = choices.next().filter(|first| !first.is_unknown());
                first.and_then(|first| choices.try_fold(first, merge)).unwrap_or(unknown)
            }
        }
    }

    fn binary_bits(&self, op: BinOp, flags: Flags, [a, b]: [Value; 2], width: u32, depth: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        let non_negative = || KnownBits::new(width, 1 << (width - 1), 0);
        let b = self.bits(b, width, depth);
        if b.is_unknown() && matches!(op, BinOp::Add | BinOp::Sub | BinOp::Xor) {
            return unknown;
        }
        let a = self.bits(a, width, depth);
        let are_non_negative = || a.is_non_negative() && b.is_non_negative();
        let keep_sign = |known: KnownBits| {
            if flags.contains(Flags::NSW) && are_non_negative() { known.both(non_negative()) } else { known }
        };
        let least_amount = b.ones().min(u128::from(width) - 1) as u32;
        let is_constant = || b.ones() == b.possible_ones();
        match op {
            BinOp::And => a.and(b),
            BinOp::Or => a.or(b),
            BinOp::Xor => a.xor(b),
            BinOp::Add => keep_sign(a.add(b, false)),
            BinOp::Sub => a.add(b.not(), true),
            BinOp::Mul => keep_sign(a.mul(b)),
            BinOp::Shl if is_constant() => keep_sign(a.shl(least_amount)),
            BinOp::LShr if is_constant() => a.lshr(least_amount),
            BinOp::AShr if is_constant() => a.ashr(least_amount),
            BinOp::Shl => KnownBits::new(width, low_mask(a.trailing_zeros() + least_amount), 0),
            BinOp::AShr if a.is_negative() => non_negative().not(),
            BinOp::AShr if !a.is_non_negative() => unknown,
            BinOp::LShr | BinOp::AShr => KnownBits::between(width, 0, a.possible_ones() >> least_amount),
            BinOp::SDiv | BinOp::SRem if !are_non_negative() => unknown,
            BinOp::UDiv | BinOp::SDiv => KnownBits::between(width, 0, a.possible_ones() / b.ones().max(1)),
            BinOp::URem | BinOp::SRem => {
                // Subtracting multiples of the divisor leaves the bits below its lowest one alone.
                let kept = low_mask(b.trailing_zeros());
                let greatest = a.possible_ones().min(b.possible_ones().saturating_sub(1));
                KnownBits::between(width, 0, greatest).both(KnownBits::new(width, a.zeros() & kept, a.ones() & kept))
            }
            _ => unknown,
        }
    }
}

fn aligned(width: u32, align: Align) -> KnownBits {
    KnownBits::new(width, low_mask(align.log2()), 0)
}

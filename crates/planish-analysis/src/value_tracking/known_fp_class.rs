//! The classes that a floating-point value may be in.

use planish_eval::float::class_of;
use planish_ir::{BinOp, CastOp, Flags, FloatKind, FpClass, Inst, Intrinsic, Op, Value};

use super::{Facts, MAX_DEPTH};
use crate::pattern_match::Patterns;

const POSITIVE: FpClass =
    FpClass::POS_ZERO.union(FpClass::POS_SUBNORMAL).union(FpClass::POS_NORMAL).union(FpClass::POS_INF);

impl Facts<'_> {
    /// The classes that the floating-point `value` may be in.
    #[doc(alias = "computeKnownFPClass")]
    #[track_caller]
    pub fn float_classes(&self, value: Value) -> FpClass {
        self.body.assert_contains(value);
        self.classes_within(value, MAX_DEPTH)
    }

    /// Whether the floating-point `value` is never less than zero. It may still be -0 or NaN.
    #[doc(alias = "cannotBeOrderedLessThanZero")]
    pub fn is_never_below_zero(&self, value: Value) -> bool {
        self.never_below_zero_within(value, MAX_DEPTH)
    }

    fn never_below_zero_within(&self, value: Value, depth: u32) -> bool {
        let by_parts = self.body.definition(value).zip(depth.checked_sub(1)).is_some_and(|((inst, op), depth)| {
            let holds = |index| self.never_below_zero_within(self.body.operand(inst, index), depth);
            let is_square = || self.body.operand(inst, 0) == self.body.operand(inst, 1);
            let for_product = || is_square() || holds(0) && holds(1);
            match (op, self.body.intrinsic(inst)) {
                (Op::Binary(BinOp::FAdd), _) => holds(0) && holds(1),
                (Op::Binary(BinOp::FMul), _) => for_product(),
                (Op::Cast(CastOp::FpExt | CastOp::FpTrunc), _) => holds(0),
                (_, Some(Intrinsic::FMULADD | Intrinsic::FMA)) => for_product() && holds(2),
                _ => false,
            }
        });
        by_parts || (POSITIVE | FpClass::NAN | FpClass::NEG_ZERO).contains(self.classes_within(value, depth))
    }

    fn classes_within(&self, value: Value, depth: u32) -> FpClass {
        if let Some(number) = self.body.float(value) {
            return class_of(number).unwrap_or(FpClass::all());
        }
        let computed = value.as_inst().zip(depth.checked_sub(1)).map_or(FpClass::all(), |(inst, depth)| {
            let mut classes = self.computed_classes(inst, depth);
            let flags = self.body.flags(inst);
            if flags.contains(Flags::NNAN) {
                classes -= FpClass::NAN;
            }
            if flags.contains(Flags::NINF) {
                classes -= FpClass::POS_INF | FpClass::NEG_INF;
            }
            if flags.contains(Flags::NSZ) {
                classes |= FpClass::POS_ZERO | FpClass::NEG_ZERO;
            }
            classes
        });
        self.attributes(value).fold(computed, |classes, set| classes - set.no_fp_class(self.symbols))
    }

    fn computed_classes(&self, inst: Inst, depth: u32) -> FpClass {
        let operand = || self.body.operand(inst, 0);
        match self.body.op(inst) {
            Op::Cast(op @ (CastOp::UiToFp | CastOp::SiToFp)) => {
                let width = self.symbols.scalar_type(self.body.ty(operand())).int_width();
                let is_half = self.symbols.scalar_type(self.body.ty(inst)).float_kind() == Some(FloatKind::Half);
                let can_overflow = width > Some(if is_half { 15 } else { 127 });
                let magnitudes = FpClass::POS_NORMAL | if can_overflow { FpClass::POS_INF } else { FpClass::empty() };
                FpClass::POS_ZERO | magnitudes | if op == CastOp::SiToFp { negated(magnitudes) } else { magnitudes }
            }
            Op::FNeg => negated(self.classes_within(operand(), depth)),
            Op::Call(..) => match self.body.intrinsic_call(inst.into()) {
                Some((_, Intrinsic::FABS)) => {
                    let classes = self.classes_within(operand(), depth);
                    (classes | negated(classes)) & (POSITIVE | FpClass::NAN)
                }
                Some((_, Intrinsic::SQRT)) => POSITIVE | FpClass::NAN | FpClass::NEG_ZERO,
                _ => FpClass::all(),
            },
            op => self.choices(inst, op, depth).map_or(FpClass::all(), |(choices, depth)| {
                choices.map(|choice| self.classes_within(choice, depth)).collect()
            }),
        }
    }
}

/// The eight signed classes are numbered from negative to positive infinity, so negating them mirrors their bits.
fn negated(classes: FpClass) -> FpClass {
    let signed = (classes - FpClass::NAN).bits();
    classes & FpClass::NAN | FpClass::from_bits_truncate(signed.reverse_bits() >> 4)
}

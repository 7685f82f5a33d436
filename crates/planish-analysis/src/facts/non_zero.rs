//! Values that cannot be zero or null.

use planish_ir::{AttrKind, BinOp, CastOp, Flags, Inst, Int, IntPredicate, MdKind, Op, Value, ValueKind};

use super::{Facts, MAX_DEPTH};

impl Facts<'_> {
    /// Whether the integer or pointer `value` cannot be zero or null.
    pub fn is_non_zero(&self, value: Value) -> bool {
        self.non_zero_within(value, MAX_DEPTH)
    }

    fn non_zero_within(&self, value: Value, depth: u32) -> bool {
        match value.kind() {
            ValueKind::Const(constant) => match self.symbols.as_splat_int(constant) {
                Some(number) => !number.is_zero(),
                None => self.folder().is_never_null(constant),
            },
            ValueKind::Inst(inst) => depth > 0 && self.computes_non_zero(inst, depth - 1),
            _ => self.is_declared_non_zero(value),
        }
    }

    fn is_declared_non_zero(&self, value: Value) -> bool {
        let (cx, ty) = (self.symbols.cx(), self.body.ty(value));
        if let Some(width) = cx.scalar_type(ty).int_width() {
            return self.declared_range(value).and_then(|range| range.decides(IntPredicate::Ne, &Int::zero(width)))
                == Some(true);
        }
        self.attributes(value).any(|set| {
            set.has(cx, AttrKind::NonNull)
                || set.has_any(cx, &[AttrKind::Dereferenceable, AttrKind::ByVal]) && !self.folder().null_is_valid(ty)
        })
    }

    fn computes_non_zero(&self, inst: Inst, depth: u32) -> bool {
        let flags = self.body.flags(inst);
        let operand = |index| self.non_zero_within(self.body.operand(inst, index), depth);
        let has_no_wrap = flags.intersects(Flags::NUW | Flags::NSW);
        let avoids_null = || !self.folder().null_is_valid(self.body.ty(inst));
        match self.body.op(inst) {
            Op::Alloca(_) => avoids_null(),
            Op::Gep(_) => {
                (flags.contains(Flags::NUW) || flags.contains(Flags::INBOUNDS) && avoids_null()) && operand(0)
            }
            Op::Load(_) if self.body.attachment(inst, MdKind::NONNULL).is_some() => true,
            Op::Load(_) | Op::Call(..) | Op::Invoke(_) => self.is_declared_non_zero(inst.into()),
            Op::Cast(CastOp::ZExt | CastOp::SExt) => operand(0),
            Op::Cast(CastOp::Trunc) | Op::Binary(BinOp::Shl) => has_no_wrap && operand(0),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => {
                let [from, to] =
                    [self.body.operand(inst, 0), inst.into()].map(|value| self.tracked_width(self.body.ty(value)));
                from.is_some() && from <= to && operand(0)
            }
            Op::Binary(BinOp::Or) => operand(1) || operand(0),
            Op::Binary(BinOp::Add) => flags.contains(Flags::NUW) && (operand(1) || operand(0)),
            Op::Binary(BinOp::Mul) => has_no_wrap && operand(1) && operand(0),
            Op::Binary(BinOp::LShr | BinOp::AShr | BinOp::UDiv | BinOp::SDiv) => {
                flags.contains(Flags::EXACT) && operand(0)
            }
            op => self
                .choices(inst, op, depth)
                .is_some_and(|(mut choices, depth)| choices.all(|choice| self.non_zero_within(choice, depth))),
        }
    }
}

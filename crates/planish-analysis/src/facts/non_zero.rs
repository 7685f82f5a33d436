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

    /// Whether the `getelementptr` gives null only if its base is null.
    pub(crate) fn stays_off_null(&self, gep: Inst) -> bool {
        let flags = self.body.flags(gep);
        flags.contains(Flags::NUW) || flags.contains(Flags::INBOUNDS) && !self.null_is_valid(self.body.ty(gep))
    }

    /// Whether `pointer` is `cursor`, perhaps after steps that cannot lead to null.
    fn moves_from(&self, pointer: Value, cursor: Inst, depth: u32) -> bool {
        let operand = |inst, index| depth > 0 && self.moves_from(self.body.operand(inst, index), cursor, depth - 1);
        match self.body.definition(pointer) {
            _ if pointer == cursor => true,
            Some((gep, Op::Gep(_))) => self.stays_off_null(gep) && operand(gep, 0),
            Some((select, Op::Select)) => operand(select, 1) && operand(select, 2),
            Some((phi, Op::Phi)) => self.body.incoming(phi).len() == 2 && operand(phi, 0) && operand(phi, 2),
            _ => false,
        }
    }

    fn computes_non_zero(&self, inst: Inst, depth: u32) -> bool {
        let flags = self.body.flags(inst);
        let operand = |index| self.non_zero_within(self.body.operand(inst, index), depth);
        let has_no_wrap = flags.intersects(Flags::NUW | Flags::NSW);
        match self.body.op(inst) {
            Op::Alloca(_) => !self.null_is_valid(self.body.ty(inst)),
            Op::Gep(_) => self.stays_off_null(inst) && operand(0),
            // A cursor that starts at an object never gets to null.
            Op::Phi if self.body.ty(inst).is_ptr() => {
                self.choices(inst, Op::Phi, depth).is_some_and(|(mut inputs, left)| {
                    inputs.all(|input| self.moves_from(input, inst, depth) || self.non_zero_within(input, left))
                })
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

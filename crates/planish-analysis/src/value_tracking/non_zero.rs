//! Values that cannot be zero or null.

use planish_ir::{AttrKind, BinOp, CastOp, Flags, Inst, Int, IntPredicate, MdKind, Op, Value, ValueKind};
use smallvec::SmallVec;

use super::{Facts, MAX_DEPTH, MAX_PHI_INPUTS};

/// How many pointers are searched for where a phi comes from.
const MAX_ORIGINS: usize = 16;

impl Facts<'_> {
    /// Whether the integer or pointer `value` cannot be zero or null.
    #[doc(alias = "isKnownNonZero")]
    #[track_caller]
    pub fn is_non_zero(&self, value: Value) -> bool {
        self.body.assert_contains(value);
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
    pub(crate) fn gep_preserves_non_null(&self, gep: Inst) -> bool {
        let flags = self.body.flags(gep);
        flags.contains(Flags::NUW) || flags.contains(Flags::INBOUNDS) && !self.null_is_valid(self.body.ty(gep))
    }

    /// Whether all the pointers that `phi` descends from, through phis, selects and non-wrapping offsets, are not null.
    /// Cycles are assumed non-null, by induction.
    fn has_non_null_origins(&self, phi: Inst, depth: u32) -> bool {
        let (body, mut next) = (self.body, 0);
        let mut found = SmallVec::<[Value; MAX_ORIGINS]>::from_elem(phi.into(), 1);
        while let Some(&pointer) = found.get(next) {
            next += 1;
            let (inst, sources) = match body.definition(pointer) {
                Some((gep, Op::Gep(_))) if self.gep_preserves_non_null(gep) => (gep, (0..1).step_by(1)),
                Some((select, Op::Select)) => (select, (1..3).step_by(1)),
                Some((phi, Op::Phi)) if body.incoming(phi).len() <= MAX_PHI_INPUTS => {
                    (phi, (0..body.operands(phi).len()).step_by(2))
                }
                Some((_, Op::Phi)) => return false,
                _ if self.non_zero_within(pointer, depth.min(2)) => continue,
                _ => return false,
            };
            for source in sources.map(|index| body.operand(inst, index)) {
                if !found.contains(&source) {
                    found.push(source);
                }
            }
            if found.len() > MAX_ORIGINS {
                return false;
            }
        }
        true
    }

    fn computes_non_zero(&self, inst: Inst, depth: u32) -> bool {
        let flags = self.body.flags(inst);
        let operand = |index| self.non_zero_within(self.body.operand(inst, index), depth);
        let has_no_wrap = flags.intersects(Flags::NUW | Flags::NSW);
        match self.body.op(inst) {
            Op::Alloca(_) => !self.null_is_valid(self.body.ty(inst)),
            Op::Gep(_) => self.gep_preserves_non_null(inst) && operand(0),
            Op::Phi if self.body.ty(inst).is_ptr() => self.has_non_null_origins(inst, depth),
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

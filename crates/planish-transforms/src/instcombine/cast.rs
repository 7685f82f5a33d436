//! Casts, and evaluating a truncated expression in the narrow type.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Const, Flags, Inst, Int, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;

/// How deep an expression, and how wide a phi in it, is narrowed.
const MAX_DEPTH: u32 = 6;
const MAX_PHI_INPUTS: usize = 8;

impl Combiner<'_> {
    pub(super) fn visit_cast(&mut self, inst: Inst, op: CastOp) -> Option<Value> {
        let (source, ty) = (self.body.operand(inst, 0), self.body.ty(inst));
        if self.body.ty(source) == Type::I1
            && let Some(holds) = self.facts().implied_on_entry(self.body.block_of(inst), source)
        {
            return Some(self.make_cast(op, Const::bool(holds).into(), ty));
        }
        self.apply_rules(inst)
            .or_else(|| match op {
                CastOp::Trunc => self.narrow_trunc(source, ty),
                CastOp::ZExt => self.zext_of_trunc_to_mask(source, ty),
                CastOp::PtrToInt | CastOp::IntToPtr => self.canonicalize_pointer_cast(op, source, ty),
                CastOp::FpTrunc => self.narrow_fptrunc(source, ty),
                CastOp::BitCast => self.fold_bitcast_pair(source, ty),
                CastOp::FpExt => self.body.as_cast(source, op).map(|narrowest| self.make_cast(op, narrowest, ty)),
                _ => None,
            })
            .or_else(|| self.fold_into_select_or_phi(inst))
            .or_else(|| self.simplify_demanded_bits(inst))
            .or_else(|| self.infer_cast_flags(inst, op))
    }

    /// `zext (trunc x)` keeps the low bits of `x`.
    fn zext_of_trunc_to_mask(&mut self, truncated: Value, ty: Type) -> Option<Value> {
        let whole = self.body.as_cast(truncated, CastOp::Trunc)?;
        let (kept, width) = (self.width(truncated)?, self.symbols.scalar_type(ty).int_width()?);
        if self.body.ty(whole) != ty && !self.has_one_use(truncated) {
            return None;
        }
        let resized = self.resize(whole, CastOp::ZExt, ty);
        Some(self.make_binary(BinOp::And, Flags::empty(), resized, self.constant(ty, Int::low_bits(width, kept))))
    }

    /// Makes `ptrtoint` and `inttoptr` use a pointer-sized integer, which exposes the resizing to the integer folds.
    fn canonicalize_pointer_cast(&mut self, op: CastOp, source: Value, ty: Type) -> Option<Value> {
        let (pointer, integer) =
            if op == CastOp::PtrToInt { (self.body.ty(source), ty) } else { (ty, self.body.ty(source)) };
        let layout = self.symbols.data_layout();
        let space = pointer.addr_space().filter(|&space| !layout.is_non_integral(space))?;
        let natural = Some(Type::int(layout.pointer_width(space))).filter(|&natural| natural != integer)?;
        Some(if op == CastOp::PtrToInt {
            let address = self.make_cast(op, source, natural);
            self.resize(address, CastOp::ZExt, ty)
        } else {
            let address = self.resize(source, CastOp::ZExt, natural);
            self.make_cast(op, address, ty)
        })
    }

    fn fold_bitcast_pair(&mut self, source: Value, ty: Type) -> Option<Value> {
        let is_plain = |ty: Type| ty != Type::X86_AMX && !ty.is_target();
        let first = self.body.as_cast(source, CastOp::BitCast)?;
        if !is_plain(self.body.ty(first)) || !is_plain(self.body.ty(source)) {
            return None;
        }
        is_plain(ty).then(|| self.make_cast(CastOp::BitCast, first, ty))
    }

    /// `trunc wide`, computed in the narrow type `ty`.
    fn narrow_trunc(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let (inst, op) = self.one_use_definition(wide)?;
        if !self.should_change_type(self.body.ty(wide), ty) || matches!(op, Op::Cast(_)) {
            return None;
        }
        if self.can_evaluate_truncated(wide, ty, MAX_DEPTH) {
            return Some(self.evaluate_truncated(wide, ty));
        }
        // With one operand that is free to truncate, the truncation just moves to the other.
        let Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)) = op else {
            return None;
        };
        let operands: [Value; 2] = self.body.first_operands(inst);
        if !operands.iter().any(|&operand| self.is_free_to_truncate(operand, ty)) {
            return None;
        }
        let [a, b] = operands.map(|operand| self.make_cast(CastOp::Trunc, operand, ty));
        Some(self.make_binary(op, Flags::empty(), a, b))
    }

    fn is_free_to_truncate(&self, value: Value, ty: Type) -> bool {
        match self.body.definition(value) {
            Some((cast, Op::Cast(CastOp::ZExt | CastOp::SExt))) => self.body.ty(self.body.operand(cast, 0)) == ty,
            _ => self.body.int(value).is_some(),
        }
    }

    /// Whether the low bits of `value` can be computed in `ty` with no more instructions.
    #[doc(alias = "canEvaluateTruncated")]
    fn can_evaluate_truncated(&self, value: Value, ty: Type, depth: u32) -> bool {
        if self.is_free_to_truncate(value, ty) {
            return true;
        }
        let Some((inst, op)) = self.one_use_definition(value).filter(|_| depth > 0) else { return false };
        let Some(width) = self.symbols.scalar_type(ty).int_width() else { return false };
        let can_evaluate_truncated = |operand| self.can_evaluate_truncated(operand, ty, depth - 1);
        let greatest = |value| self.facts().known_bits(value).map(|known| known.possible_ones());
        let fits = |value| greatest(value).is_some_and(|greatest| greatest >> width == 0);
        let is_small = |amount| greatest(amount).is_some_and(|greatest| greatest < width.into());
        match op {
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => true,
            Op::Select => self.body.operands(inst).skip(1).all(can_evaluate_truncated),
            Op::Phi => {
                self.body.incoming(inst).len() <= MAX_PHI_INPUTS
                    && self.body.operands(inst).step_by(2).all(can_evaluate_truncated)
            }
            Op::Binary(op) => {
                let [a, b] = self.body.first_operands(inst);
                if !can_evaluate_truncated(a) || !can_evaluate_truncated(b) {
                    return false;
                }
                match op {
                    BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor => true,
                    BinOp::Shl => is_small(b),
                    BinOp::LShr => is_small(b) && fits(a),
                    BinOp::UDiv | BinOp::URem => fits(a) && fits(b),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// The low bits of a value that passes [`Self::can_evaluate_truncated`]. Each new instruction goes by the old one.
    #[doc(alias = "EvaluateInDifferentType")]
    fn evaluate_truncated(&mut self, value: Value, ty: Type) -> Value {
        let Some((inst, op)) = self.body.definition(value) else { return self.make_cast(CastOp::Trunc, value, ty) };
        let mut operands: SmallVec<[Value; 4]> = self.body.operands(inst).collect();
        if let Op::Cast(op) = op {
            return self.before(inst, |this| this.resize(operands[0], op, ty));
        }
        for operand in operands.iter_mut().skip(usize::from(op == Op::Select)) {
            if operand.as_block().is_none() {
                *operand = self.evaluate_truncated(*operand, ty);
            }
        }
        self.before(inst, |this| this.make(op, Flags::empty(), ty, &operands))
    }
}

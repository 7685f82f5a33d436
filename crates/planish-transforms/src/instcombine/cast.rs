//! Conversions, and narrowing what is truncated.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Const, Flags, Inst, Int, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;

/// How deep an expression, and how wide a phi in it, is narrowed.
const MAX_DEPTH: u32 = 6;
const MAX_PHI_INPUTS: usize = 8;

impl Combiner<'_> {
    pub(super) fn cast(&mut self, inst: Inst, op: CastOp) -> Option<Value> {
        let (source, ty) = (self.body.operand(inst, 0), self.body.ty(inst));
        if self.body.ty(source) == Type::I1
            && let Some(holds) = self.facts().implied_on_entry(self.body.block_of(inst), source)
        {
            return Some(self.make_cast(op, Const::bool(holds).into(), ty));
        }
        self.apply_rules(inst)
            .or_else(|| match op {
                CastOp::Trunc => self.narrow(source, ty),
                CastOp::ZExt => self.mask_instead(source, ty),
                CastOp::PtrToInt | CastOp::IntToPtr => self.through_pointer_width(op, source, ty),
                CastOp::FpTrunc => self.in_single_precision(source, ty),
                CastOp::BitCast => self.bit_cast(source, ty),
                CastOp::FpExt => self.body.as_cast(source, op).map(|narrowest| self.make_cast(op, narrowest, ty)),
                _ => None,
            })
            .or_else(|| self.fold_into_choice(inst))
            .or_else(|| self.drop_unused_bits(inst))
            .or_else(|| self.infer_cast_flags(inst, op))
    }

    /// `zext (trunc x)` keeps the low bits of `x`.
    fn mask_instead(&mut self, truncated: Value, ty: Type) -> Option<Value> {
        let whole = self.body.as_cast(truncated, CastOp::Trunc)?;
        let (kept, width) = (self.width(truncated)?, self.symbols.scalar_type(ty).int_width()?);
        (self.body.ty(whole) == ty || self.has_one_use(truncated)).then_some(())?;
        let resized = self.resize(whole, CastOp::ZExt, ty);
        Some(self.make_binary(BinOp::And, Flags::empty(), resized, self.constant(ty, Int::low_bits(width, kept))))
    }

    /// Pointers convert to and from integers of their own width, where the integer rules can see the resizing.
    fn through_pointer_width(&mut self, op: CastOp, source: Value, ty: Type) -> Option<Value> {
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

    fn bit_cast(&mut self, source: Value, ty: Type) -> Option<Value> {
        let is_plain = |ty: Type| ty != Type::X86_AMX && !ty.is_target();
        let first = self.body.as_cast(source, CastOp::BitCast)?;
        [first, source].iter().all(|&value| is_plain(self.body.ty(value))).then_some(())?;
        is_plain(ty).then(|| self.make_cast(CastOp::BitCast, first, ty))
    }

    /// `trunc wide`, computed in the narrow type `ty`.
    fn narrow(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let (inst, op) = self.sole_definition(wide)?;
        if !self.may_change_type(self.body.ty(wide), ty) || matches!(op, Op::Cast(_)) {
            return None;
        }
        if self.can_narrow(wide, ty, MAX_DEPTH) {
            return Some(self.narrowed(wide, ty));
        }
        // With one operand that is free to truncate, the truncation just moves to the other.
        let Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)) = op else {
            return None;
        };
        let operands: [Value; 2] = self.body.first_operands(inst);
        operands.iter().any(|&operand| self.is_free_to_narrow(operand, ty)).then_some(())?;
        let [a, b] = operands.map(|operand| self.make_cast(CastOp::Trunc, operand, ty));
        Some(self.make_binary(op, Flags::empty(), a, b))
    }

    fn is_free_to_narrow(&self, value: Value, ty: Type) -> bool {
        match self.body.definition(value) {
            Some((cast, Op::Cast(CastOp::ZExt | CastOp::SExt))) => self.body.ty(self.body.operand(cast, 0)) == ty,
            _ => self.body.int(value).is_some(),
        }
    }

    /// Whether the low bits of `value` can be computed in `ty` with no more instructions.
    fn can_narrow(&self, value: Value, ty: Type, depth: u32) -> bool {
        if self.is_free_to_narrow(value, ty) {
            return true;
        }
        let Some((inst, op)) = self.sole_definition(value).filter(|_| depth > 0) else { return false };
        let Some(width) = self.symbols.scalar_type(ty).int_width() else { return false };
        let can_narrow = |operand| self.can_narrow(operand, ty, depth - 1);
        let greatest = |value| self.facts().known_bits(value).map(|known| known.possible_ones());
        let fits = |value| greatest(value).is_some_and(|greatest| greatest >> width == 0);
        let is_small = |amount| greatest(amount).is_some_and(|greatest| greatest < width.into());
        match op {
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => true,
            Op::Select => self.body.operands(inst).skip(1).all(can_narrow),
            Op::Phi => {
                self.body.incoming(inst).len() <= MAX_PHI_INPUTS && self.body.operands(inst).step_by(2).all(can_narrow)
            }
            Op::Binary(op) => {
                let [a, b] = self.body.first_operands(inst);
                can_narrow(a)
                    && can_narrow(b)
                    && match op {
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

    /// The low bits of a value that [can be narrowed](Self::can_narrow). Each new instruction sits by its model.
    fn narrowed(&mut self, value: Value, ty: Type) -> Value {
        let Some((inst, op)) = self.body.definition(value) else { return self.make_cast(CastOp::Trunc, value, ty) };
        let mut operands: SmallVec<[Value; 4]> = self.body.operands(inst).collect();
        if let Op::Cast(op) = op {
            return self.before(inst, |this| this.resize(operands[0], op, ty));
        }
        for operand in operands.iter_mut().skip(usize::from(op == Op::Select)) {
            if operand.as_block().is_none() {
                *operand = self.narrowed(*operand, ty);
            }
        }
        self.before(inst, |this| this.make(op, Flags::empty(), ty, &operands))
    }
}

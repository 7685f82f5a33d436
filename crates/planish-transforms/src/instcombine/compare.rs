//! The `icmp` folds that the rule table cannot express: those of pointers, and those that need an analysis.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Const, Flags, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::Combiner;

/// How many uses of a difference are searched for a phi.
const MAX_USES: usize = 8;

impl Combiner<'_> {
    pub(super) fn visit_icmp(&mut self, inst: Inst, predicate: IntPredicate) -> Option<Value> {
        if self.move_constant_right(inst) {
            self.body.set_op(inst, Op::ICmp(predicate.swapped()));
            return Some(inst.into());
        }
        let [a, b] = self.body.first_operands(inst);
        if self.body.ty(a).is_ptr() {
            return self.fold_pointer_icmp(predicate, a, b).or_else(|| self.fold_into_select_or_phi(inst));
        }
        self.apply_rules(inst)
            .or_else(|| self.fold_icmp_of_ptrtoint(predicate, a, b))
            .or_else(|| self.fold_icmp_of_sub(predicate, a, b))
            .or_else(|| self.fold_product_check(predicate, a, b))
            .or_else(|| self.fold_product_check(predicate.swapped(), b, a))
            .or_else(|| self.fold_into_select_or_phi(inst))
            .or_else(|| self.fold_icmp_add_by_range(inst, predicate))
            .or_else(|| self.make_icmp_unsigned(inst, predicate))
    }

    /// Decides `icmp (x + c), d` by the range of `x`.
    fn fold_icmp_add_by_range(&self, inst: Inst, predicate: IntPredicate) -> Option<Value> {
        let [sum, bound] = self.body.first_operands(inst);
        let (value, offset) = self.body.with_constant(sum, BinOp::Add, Flags::empty())?;
        let range = self.facts().range(value)?.shifted(offset.to_u128()?);
        let holds = range.decides(predicate, &self.body.int(bound)?)?;
        Some(self.int(self.body.ty(inst), holds.into()))
    }

    /// A signed comparison of non-negative values is canonically an unsigned one with `samesign`.
    fn make_icmp_unsigned(&mut self, inst: Inst, predicate: IntPredicate) -> Option<Value> {
        let [a, b] = self.body.first_operands(inst);
        if !predicate.is_signed() || !self.is_non_negative(a) || !self.is_non_negative(b) {
            return None;
        }
        Some(self.make(Op::ICmp(predicate.with_other_sign()), Flags::SAMESIGN, self.body.ty(inst), &[a, b]))
    }

    /// `x - y == 0` is `x == y`, even if the difference has other uses, unless it counts down a loop.
    fn fold_icmp_of_sub(&mut self, predicate: IntPredicate, difference: Value, zero: Value) -> Option<Value> {
        let [x, y] = self.body.as_binary(difference, BinOp::Sub).filter(|_| predicate.is_equality())?;
        let is_counter = self.body.users(difference).take(MAX_USES).any(|user| self.body.op(user).is_phi());
        (self.body.is_zero(zero) && !is_counter).then(|| self.make_icmp(predicate, x, y))
    }

    /// `MAX / x < y` and `x * y / x != y` ask whether a product overflows, which needs no division.
    #[doc(alias = "foldMultiplicationOverflowCheck")]
    fn fold_product_check(&mut self, predicate: IntPredicate, quotient: Value, y: Value) -> Option<Value> {
        use IntPredicate::{Eq, Ne, Uge, Ult};
        let (division, Op::Binary(BinOp::UDiv)) = self.one_use_definition(quotient)? else { return None };
        let ([dividend, x], ty) = (self.body.first_operands(division), self.body.ty(y));
        let is_check = match predicate {
            Ult | Uge => self.body.is_all_ones(dividend),
            Eq | Ne => self.body.other_operand(dividend, BinOp::Mul, Flags::empty(), x) == Some(y),
            _ => false,
        };
        if !is_check || !ty.is_int() || x.as_const().is_some() {
            return None;
        }
        let checked = self.make_intrinsic(Intrinsic::UMUL_WITH_OVERFLOW, &[ty], &[x, y]);
        let overflows =
            self.make(Op::ExtractValue(self.symbols.field_path(&[1])), Flags::empty(), Type::I1, &[checked]);
        Some(self.make_binary(BinOp::Xor, Flags::empty(), overflows, Const::bool(matches!(predicate, Eq | Uge)).into()))
    }

    /// Whether the integer type holds exactly the address of the pointer type.
    pub(super) fn is_address_type(&self, integer: Type, pointer: Type) -> bool {
        let layout = self.symbols.data_layout();
        pointer.addr_space().is_some_and(|space| {
            let width = layout.pointer_width(space);
            !layout.is_non_integral(space) && layout.index_width(space) == width && integer == Type::int(width)
        })
    }

    /// Compares pointers rather than their addresses.
    fn fold_icmp_of_ptrtoint(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let left = self.body.as_cast(a, CastOp::PtrToInt)?;
        let ty = Some(self.body.ty(left)).filter(|&ty| self.is_address_type(self.body.ty(a), ty))?;
        let right = match self.body.as_cast(b, CastOp::PtrToInt) {
            Some(right) => Some(right).filter(|&right| self.body.ty(right) == ty)?,
            None => self.body.is_zero(b).then(|| self.symbols.zero(ty).into())?,
        };
        Some(self.make_icmp(predicate, left, right))
    }

    #[doc(alias = "foldGEPICmp")]
    fn fold_pointer_icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let ty = self.body.ty(a);
        if self.is_null(b) {
            let (inst, op) = self.body.definition(a)?;
            let keeps_nullness = match op {
                Op::Gep(_) => {
                    predicate.is_equality()
                        && self.body.flags(inst).contains(Flags::INBOUNDS)
                        && !self.facts().null_is_valid(ty)
                }
                Op::Cast(CastOp::IntToPtr) => self.is_address_type(self.body.ty(self.body.operand(inst, 0)), ty),
                _ => false,
            };
            let source = keeps_nullness.then(|| self.body.operand(inst, 0))?;
            return Some(self.make_icmp(predicate, source, self.symbols.zero(self.body.ty(source)).into()));
        }
        // Within one object, addresses are ordered as their signed indices are.
        let indices = self.common_base_indices(a, b).filter(|indices| indices.in_bounds && !predicate.is_signed())?;
        Some(self.make_icmp(predicate.with_other_sign(), indices.left, indices.right))
    }
}

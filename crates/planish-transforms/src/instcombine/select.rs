//! `select`, and operations on its result.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, FloatPredicate, Inst, IntPredicate, MdKind, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use planish_utils::swap_branch_weights;

impl Combiner<'_> {
    pub(super) fn visit_select(&mut self, inst: Inst) -> Option<Value> {
        if let Some(result) = self.apply_rules(inst) {
            return Some(result);
        }
        let [condition, a, b] = self.body.first_operands(inst);
        if let Some(holds) = self.facts().implied_on_entry(self.body.block_of(inst), condition) {
            return Some(if holds { a } else { b });
        }
        let is_boolean = self.body.ty(condition) == self.body.ty(inst);
        if is_boolean && self.body.is_zero(b) {
            return self.fold_logical_and_or(BinOp::And, condition, a);
        }
        if is_boolean && self.body.is_all_ones(a) {
            return self.fold_logical_and_or(BinOp::Or, condition, b);
        }
        if let Some(inverse) = self.canonical_inverse(condition) {
            self.body.set_operand(inst, 1, b);
            self.body.set_operand(inst, 2, a);
            swap_branch_weights(self.body, inst);
            return Some(self.set_operand(inst, 0, inverse));
        }
        self.fold_nested_select(inst)
            .or_else(|| self.fold_select_of_phi_condition(inst))
            .or_else(|| self.fold_select_of_same_op(inst))
            .or_else(|| self.fold_into_select_or_phi(inst))
    }

    /// The inverse of `condition`, if that is the canonical form for a `select` or a branch to test.
    pub(super) fn canonical_inverse(&mut self, condition: Value) -> Option<Value> {
        use {FloatPredicate as F, IntPredicate as I};
        match self.body.definition(condition)?.1 {
            Op::ICmp(I::Ne | I::Ule | I::Uge | I::Sle | I::Sge) | Op::FCmp(F::One | F::Ole | F::Oge) => {
                let compare = condition.as_inst().filter(|&compare| self.has_one_use(compare))?;
                let inverse = self.before(compare, |this| this.inverted(condition));
                if inverse.as_inst().is_some() && self.body.name(inverse).is_empty() {
                    self.body.name_after(inverse, condition, ".not");
                }
                Some(inverse)
            }
            _ => self.body.as_not(condition),
        }
    }

    /// Turns the logical `and` or `or` of `first` and `second` into a bitwise one, if that adds no poison.
    fn fold_logical_and_or(&mut self, op: BinOp, first: Value, second: Value) -> Option<Value> {
        if let Some(joined) = self.fold_and_or_of_compares(op == BinOp::And, [first, second]) {
            return Some(joined);
        }
        if let Some(joined) = self.join_with_inner_compare(op == BinOp::And, first, second) {
            return Some(joined);
        }
        let compared = |condition| match self.body.definition(condition)? {
            (compare, Op::ICmp(_) | Op::FCmp(_)) => Some(self.body.first_operands::<2>(compare)),
            _ => None,
        };
        let adds_no_poison = |operand: Value| {
            compared(first).is_some_and(|others| others.contains(&operand)) || self.facts().is_never_poison(operand)
        };
        let is_safe = match (second.as_inst(), compared(second)) {
            (Some(compare), Some(operands)) => {
                self.body.flags(compare).is_empty() && operands.into_iter().all(adds_no_poison)
            }
            _ => self.facts().is_never_poison(second),
        };
        is_safe.then(|| self.make_binary(op, Flags::empty(), first, second))
    }

    fn fold_nested_select(&mut self, inst: Inst) -> Option<Value> {
        let operands @ [condition, ..] = self.body.first_operands::<3>(inst);
        for arm in [1, 2] {
            let Some(inner) = self.body.operands_of::<3>(operands[arm], Op::Select, Flags::empty()) else { continue };
            if inner[0] == condition {
                return Some(self.set_operand(inst, arm, inner[arm]));
            }
            // c ? (d ? x : y) : y is (c && d) ? x : y, and likewise for `||`.
            let ty = self.body.ty(condition);
            if inner[3 - arm] == operands[3 - arm] && self.has_one_use(operands[arm]) && self.body.ty(inner[0]) == ty {
                let mut joined = [condition, self.int(ty, 1), self.int(ty, 0)];
                joined[arm] = inner[0];
                let joined = self.make(Op::Select, Flags::empty(), ty, &joined);
                return Some(self.make(Op::Select, Flags::empty(), self.body.ty(inst), &[joined, inner[1], inner[2]]));
            }
        }
        None
    }

    /// `c ? f(x, y) : f(x, z)` is `f(x, c ? y : z)`.
    #[doc(alias = "foldSelectOpOp")]
    fn fold_select_of_same_op(&mut self, inst: Inst) -> Option<Value> {
        let [condition, a, b] = self.body.first_operands(inst);
        let ((a, op), (b, other_op)) = (self.one_use_definition(a)?, self.one_use_definition(b)?);
        let is_suitable = match op {
            // A poison condition must not become a poison divisor.
            Op::Binary(op) => !op.is_division(),
            Op::Gep(_) => self.body.operands(a).len() == 2 && self.body.operands(b).len() == 2,
            _ => matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) | Op::FNeg),
        };
        if op != other_op || !is_suitable || self.body.ty(condition) != Type::I1 {
            return None;
        }
        let mut operands: SmallVec<[Value; 2]> = self.body.operands(a).collect();
        let mut differing = (0..operands.len()).filter(|&index| operands[index] != self.body.operand(b, index));
        let index = differing.next().filter(|_| differing.next().is_none())?;
        let arms = [operands[index], self.body.operand(b, index)];
        if self.body.ty(arms[0]) != self.body.ty(arms[1]) {
            return None;
        }
        operands[index] = self.select_like(inst, arms);
        Some(self.make(op, self.body.flags(a) & self.body.flags(b), self.body.ty(inst), &operands))
    }

    /// A `select` with the condition and the branch weights of `model`.
    pub(super) fn select_like(&mut self, model: Inst, [a, b]: [Value; 2]) -> Value {
        let (operands, ty) = ([self.body.operand(model, 0), a, b], self.body.ty(a));
        self.simplifier().op(Op::Select, Flags::empty(), ty, &operands).unwrap_or_else(|| {
            let select = self.insert(Op::Select, Flags::empty(), ty, &operands);
            self.copy_metadata(model, select, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
            select.into()
        })
    }

    /// Applies `inst` to each arm of `select`, its one variable operand, if that folds for at least one.
    #[doc(alias = "FoldOpIntoSelect")]
    pub(super) fn fold_into_select(&mut self, inst: Inst, select: Inst) -> Option<Value> {
        let (op, flags, ty) = (self.body.op(inst), self.body.flags(inst), self.body.ty(inst));
        let [condition, a, b] = self.body.first_operands(select);
        let is_boolean = self.width(a) == Some(1);
        if is_boolean || self.body.ty(condition) != Type::I1 {
            return None;
        }
        if matches!(op, Op::ICmp(_)) && self.is_one_use_three_way_compare(select.into()) {
            let arms = [a, b].map(|arm| self.make(op, flags, ty, &self.operands_with(inst, select.into(), arm)));
            return Some(self.select_like(select, arms));
        }
        let arms = [a, b].map(|arm| {
            let operands = self.operands_with(inst, select.into(), arm);
            let is_worth_trying = arm.as_const().is_some() || matches!(op, Op::ICmp(_) | Op::ExtractValue(_));
            (is_worth_trying.then(|| self.simplifier().op(op, flags, ty, &operands)).flatten(), operands)
        });
        let may_add_work = self.has_one_use(select)
            && !matches!(op, Op::Binary(op) if op.is_division())
            && self.should_change_type(self.body.ty(select), ty);
        let folded = arms.iter().filter(|(folded, _)| folded.is_some()).count();
        let is_cheap = self.has_one_use(select) || matches!(op, Op::ICmp(_) | Op::ExtractValue(_) | Op::Cast(_));
        let is_profitable = folded == 2 && is_cheap || folded == 1 && may_add_work;
        if !is_profitable {
            return None;
        }
        let arms = arms.map(|(folded, operands)| folded.unwrap_or_else(|| self.make(op, flags, ty, &operands)));
        Some(self.select_like(select, arms))
    }

    pub(super) fn operands_with(&self, inst: Inst, old: Value, new: Value) -> SmallVec<[Value; 3]> {
        self.body.operands(inst).map(|operand| if operand == old { new } else { operand }).collect()
    }
}

//! `select` and `phi`.

use planish_ir::{Flags, Inst, IntPredicate, Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

impl Simplifier<'_> {
    pub(super) fn select(&self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        let body = self.body;
        if let Some(holds) = body.int(condition) {
            return Some(if holds.is_one() { a } else { b });
        }
        if body.is_poison(condition) {
            return Some(self.poison(ty));
        }
        if body.is_undef_or_poison(condition) {
            return Some(if b.as_const().is_some() { b } else { a });
        }
        if a == b || self.can_replace(a, b) {
            return Some(a);
        }
        if self.can_replace(b, a) {
            return Some(b);
        }
        // select c, (select c, x, b), b
        let arms_of =
            |arm| body.operands_of(arm, Op::Select, Flags::empty()).filter(|&[inner, _, _]| inner == condition);
        let is_plain = |arm: Value| arm.as_inst().is_some_and(|inst| body.flags(inst).is_empty());
        if arms_of(a).is_some_and(|[_, _, otherwise]| otherwise == b) && is_plain(a) {
            return Some(a);
        }
        if arms_of(b).is_some_and(|[_, then, _]| then == a) && is_plain(b) {
            return Some(b);
        }
        if body.ty(condition) == ty
            && let Some(result) = self.select_of_booleans(ty, condition, a, b)
        {
            return Some(result);
        }
        match body.as_icmp(condition)? {
            (IntPredicate::Eq, x, y) => self.select_on_equality(x, y, a, b),
            (IntPredicate::Ne, x, y) => self.select_on_equality(x, y, b, a),
            _ => None,
        }
    }

    /// Whether `value` may replace `unspecified`, which it may if that is poison, or `undef` and no worse.
    pub(super) fn can_replace(&self, value: Value, unspecified: Value) -> bool {
        self.body.is_undef_or_poison(unspecified)
            && (self.body.is_poison(unspecified) || self.facts().is_never_poison(value))
    }

    /// Each arm matters only for one value of the condition, which may decide it.
    fn select_of_booleans(&self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        let value_of = |arm, holds| match self.body.int(arm) {
            Some(constant) => Some(constant.is_one()),
            None => self.facts().implies(condition, holds, arm),
        };
        match (value_of(a, true)?, value_of(b, false)?) {
            (true, false) => Some(condition),
            (false, true) => self.body.as_not(condition),
            (both, _) => Some(self.bool(ty, both)),
        }
    }

    /// `x == y ? if_equal : otherwise` is `otherwise`, if that is also right when they are equal.
    fn select_on_equality(&self, x: Value, y: Value, if_equal: Value, otherwise: Value) -> Option<Value> {
        let (cx, body) = (self.symbols.cx(), self.body);
        let are_the_arms = (if_equal, otherwise) == (x, y) || (if_equal, otherwise) == (y, x);
        if cx.scalar_type(body.ty(x)).is_ptr() {
            // Equal pointers may differ in what they can access, but the constant null can access nothing.
            let is_null = if_equal.as_const().is_some_and(|pointer| cx.is_zero(pointer));
            return (are_the_arms && is_null && !self.folder().null_is_valid(body.ty(x))).then_some(otherwise);
        }
        // An `undef` lane of a constant could be equal in the comparison and anything in the result.
        if y.as_const().is_some() && body.int(y).is_none() {
            return None;
        }
        if are_the_arms {
            return Some(otherwise);
        }
        let constant = y.as_const()?;
        let with_constant = |operand: Value| if operand == x { y } else { operand };
        let uses_x = |arm: Value| {
            let (inst, Op::Binary(op)) = body.definition(arm)? else { return None };
            body.first_operands::<2>(inst).contains(&x).then_some((inst, op))
        };
        if let Some((inst, _)) = uses_x(if_equal)
            && self.nested()?.inst_with(inst, with_constant) == Some(otherwise)
        {
            return Some(otherwise);
        }
        // Here `otherwise` must give exactly `if_equal`, and not poison that folding would hide.
        let (inst, op) = uses_x(otherwise).filter(|&(inst, _)| body.flags(inst).is_empty())?;
        let [p, q] =
            body.first_operands(inst).map(|operand| if operand == x { Some(constant) } else { operand.as_const() });
        (op.apply(&cx.as_splat_int(p?)?, &cx.as_splat_int(q?)?)? == body.int(if_equal)?).then_some(otherwise)
    }

    /// A phi whose inputs are one value, apart from the phi itself, `undef` and poison.
    pub(super) fn phi(&self, phi: Inst, inputs: impl Iterator<Item = Value>) -> Option<Value> {
        let body = self.body;
        let (mut common, mut unspecified) = (None, None);
        for input in inputs.filter(|&input| input != phi) {
            if body.is_undef_or_poison(input) {
                unspecified = unspecified.filter(|&earlier| !body.is_poison(earlier)).or(Some(input));
            } else if *common.get_or_insert(input) != input {
                return None;
            }
        }
        match (common, unspecified) {
            // It arrives along every edge, so it dominates the phi.
            (Some(value), None) => Some(value),
            (Some(value), Some(gap)) => {
                (self.can_replace(value, gap) && self.is_available(value, phi)).then_some(value)
            }
            (None, gap) => gap.or_else(|| Some(self.poison(body.ty(phi)))),
        }
    }

    fn is_available(&self, value: Value, phi: Inst) -> bool {
        let Some((inst, op)) = self.body.definition(value) else { return true };
        self.body.block_of(inst) == self.body.entry() && !op.is_terminator()
            || self.dominates.is_some_and(|dominates| dominates(inst, self.body.block_of(phi)))
    }
}

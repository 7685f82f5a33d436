//! Selects whose condition is correlated with a branch: a use that one of its edges dominates can take the arm itself.
//!
//! An iterator's `next` is simplified on its own, to selects between `None` and the next state. The loop that it is
//! inlined into branches on the same condition, and has a plain induction variable only once the selects are gone.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Block, CastOp, DomTree, Flags, Inst, Op, Type, Use, Value, explain, print};
use smallvec::SmallVec;

use super::Combiner;

/// How many uses of one select are looked at.
const MAX_USES: usize = 16;

impl Combiner<'_> {
    /// Replaces the uses of `inst` that an edge out of its block dominates by the arm that the edge implies.
    #[doc(alias = "replacedSelectWithOp")]
    pub(super) fn resolve_select_by_branch(&mut self, inst: Inst) {
        if !self.body.contains(inst) {
            return;
        }
        let Some(condition) = self.condition_of(inst) else { return };
        let block = self.body.block_of(inst);
        let branch = self.body.terminator(block);
        if self.body.op(branch) != Op::CondBr {
            return;
        }
        for side in [1, 2] {
            if let Some(holds) = self.facts().implies(self.body.operand(branch, 0), side == 1, condition)
                && let Some(target) = self.body.operand(branch, side).as_block()
            {
                let uses = self.uses_dominated_by_edge(inst, (block, target));
                self.replace_uses_with_arm(inst, holds, uses);
            }
        }
    }

    /// Once `access` has used `c ? null : p`, `c` is false, for the other selects of the block too.
    pub(super) fn resolve_selects_by_dereference(&mut self, inst: Inst, access: Inst) -> Option<()> {
        let (body, block) = (&*self.body, self.body.block_of(access));
        let [condition, if_true, if_false] = body.operands_of(inst.into(), Op::Select, Flags::empty())?;
        let holds = self.is_null(if_false);
        if holds == self.is_null(if_true) {
            return None;
        }
        let is_alike = |&user: &Inst| {
            body.op(user) == Op::Select && body.operand(user, 0) == condition && body.block_of(user) == block
        };
        let selects: SmallVec<[Inst; 4]> = body.users(condition.as_inst()?).take(MAX_USES).filter(is_alike).collect();
        for select in selects {
            let body = &*self.body;
            let is_later = |operand: &Use| {
                body.block_of(operand.user) != block
                    || body.op(operand.user).is_phi()
                    || body.comes_before(access, operand.user)
            };
            self.replace_uses_with_arm(select, holds, body.uses(select).take(MAX_USES).filter(is_later).collect());
        }
        Some(())
    }

    fn replace_uses_with_arm(&mut self, inst: Inst, holds: bool, uses: SmallVec<[Use; 4]>) {
        if uses.is_empty() {
            return;
        }
        let arm = self.arm_of(inst, holds);
        explain!(
            self.body,
            inst,
            "where its condition is known to be {holds}, it is replaced by {}",
            print::quoted(self.body, arm)
        );
        for operand in uses {
            self.body.set_operand(operand.user, operand.index, arm);
            self.revisit(operand.user);
        }
        self.revisit(inst);
    }

    /// The condition of a `select`, or the `c` of `x + zext(c)`, which is what `c ? x + 1 : x` becomes.
    pub(super) fn condition_of(&self, inst: Inst) -> Option<Value> {
        match self.body.op(inst) {
            Op::Select => Some(self.body.operand(inst, 0)),
            Op::Binary(BinOp::Add) => self.body.operands(inst).find_map(|operand| self.as_extended_bool(operand)),
            _ => None,
        }
    }

    /// The condition that `value` is an extension of.
    fn as_extended_bool(&self, value: Value) -> Option<Value> {
        let (cast, Op::Cast(CastOp::ZExt | CastOp::SExt)) = self.body.definition(value)? else { return None };
        Some(self.body.operand(cast, 0)).filter(|&source| self.body.ty(source) == Type::I1)
    }

    fn arm_of(&mut self, inst: Inst, holds: bool) -> Value {
        if self.body.op(inst) == Op::Select {
            return self.body.operand(inst, if holds { 1 } else { 2 });
        }
        let [a, b] = self.body.first_operands(inst);
        let (flag, rest) = if self.as_extended_bool(a).is_some() { (a, b) } else { (b, a) };
        let unit = if self.body.as_cast(flag, CastOp::ZExt).is_some() { 1 } else { -1 };
        let (step, flags) = (self.int(self.body.ty(inst), if holds { unit } else { 0 }), self.body.flags(inst));
        self.before(inst, |this| this.make_binary(BinOp::Add, flags, rest, step))
    }

    fn uses_dominated_by_edge(&self, inst: Inst, edge @ (from, to): (Block, Block)) -> SmallVec<[Use; 4]> {
        let body = &*self.body;
        let is_beyond = |&operand: &Use| match body.block_of_use(operand) {
            place if place == from => {
                body.op(operand.user).is_phi()
                    && body.block_of(operand.user) == to
                    && body.successors(from).any(|other| other != to)
            }
            place => self.is_reachable(place) && self.cx.analysis::<DomTree>(body).edge_dominates(body, edge, place),
        };
        body.uses(inst).take(MAX_USES).filter(is_beyond).collect()
    }
}

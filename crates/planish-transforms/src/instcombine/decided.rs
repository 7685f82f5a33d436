//! Choices that a branch makes again: beyond each of its edges, just one arm is ever the result.
//!
//! An iterator's `next` is simplified on its own, to selects between `None` and the next state. The loop that it is
//! inlined into branches on the same condition, and has a plain counter only once the selects are gone.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Block, CastOp, DomTree, Flags, Inst, Op, Type, Use, Value};
use smallvec::SmallVec;

use super::Combiner;

/// How many uses of one choice are looked at.
const MAX_USES: usize = 16;

impl Combiner<'_> {
    /// Gives each use of `choice` that lies beyond the branch ending its block the arm that it must get.
    pub(super) fn decide_by_branch(&mut self, choice: Inst) -> Option<()> {
        let block = self.body.contains(choice).then(|| self.body.block_of(choice))?;
        let (branch, condition) = (self.body.terminator(block), self.condition_of(choice)?);
        self.decide_by_access(choice);
        (self.body.op(branch) == Op::CondBr).then_some(())?;
        for side in [1, 2] {
            let Some(holds) = self.facts().implies(self.body.operand(branch, 0), side == 1, condition) else {
                continue;
            };
            let uses = self.uses_beyond(choice, (block, self.body.operand(branch, side).as_block()?));
            self.use_arm(choice, holds, uses);
        }
        Some(())
    }

    /// Once `c ? null : p` has been read or written, `c` is false, for the other selects of the block too.
    fn decide_by_access(&mut self, choice: Inst) -> Option<()> {
        let (body, block) = (&*self.body, self.body.block_of(choice));
        let [condition, if_true, if_false] = body.operands_of(choice.into(), Op::Select, Flags::empty())?;
        let is_null = |arm: Value| arm.as_const().is_some_and(|pointer| self.symbols.is_zero(pointer));
        let holds = is_null(if_false);
        (body.ty(choice).is_ptr() && holds != is_null(if_true) && !self.facts().null_is_valid(body.ty(choice)))
            .then_some(())?;
        let is_access = |&user: &Inst| {
            body.block_of(user) == block
                && matches!(body.op(user), Op::Load(access) | Op::Store(access) if !access.volatile)
                && body.address(user) == Some(choice.into())
        };
        let access = body.users(choice).take(MAX_USES).find(is_access)?;
        let is_alike = |&user: &Inst| {
            body.op(user) == Op::Select && body.operand(user, 0) == condition && body.block_of(user) == block
        };
        let selects: SmallVec<[Inst; 4]> = body.users(condition.as_inst()?).take(MAX_USES).filter(is_alike).collect();
        for select in selects {
            let body = &*self.body;
            let is_later = |operand: &Use| {
                body.block_of(operand.user) != block
                    || body.op(operand.user).is_phi()
                    || !body.comes_before(operand.user, access)
            };
            self.use_arm(select, holds, body.uses(select).take(MAX_USES).filter(is_later).collect());
        }
        Some(())
    }

    fn use_arm(&mut self, choice: Inst, holds: bool, uses: SmallVec<[Use; 4]>) {
        if uses.is_empty() {
            return;
        }
        let arm = self.arm_of(choice, holds);
        for operand in uses {
            self.body.set_operand(operand.user, operand.index, arm);
            self.revisit(operand.user);
        }
        self.revisit(choice);
    }

    /// The condition of a `select`, or the `c` of `x + zext(c)`, which is what `c ? x + 1 : x` becomes.
    pub(super) fn condition_of(&self, choice: Inst) -> Option<Value> {
        match self.body.op(choice) {
            Op::Select => Some(self.body.operand(choice, 0)),
            Op::Binary(BinOp::Add) => self.body.operands(choice).find_map(|operand| self.as_flag(operand)),
            _ => None,
        }
    }

    /// The condition that `value` is an extension of.
    fn as_flag(&self, value: Value) -> Option<Value> {
        let (cast, Op::Cast(CastOp::ZExt | CastOp::SExt)) = self.body.definition(value)? else { return None };
        Some(self.body.operand(cast, 0)).filter(|&source| self.body.ty(source) == Type::I1)
    }

    fn arm_of(&mut self, choice: Inst, holds: bool) -> Value {
        if self.body.op(choice) == Op::Select {
            return self.body.operand(choice, if holds { 1 } else { 2 });
        }
        let [a, b] = self.body.first_operands(choice);
        let (flag, rest) = if self.as_flag(a).is_some() { (a, b) } else { (b, a) };
        let unit = if self.body.as_cast(flag, CastOp::ZExt).is_some() { 1 } else { -1 };
        let (step, flags) = (self.int(self.body.ty(choice), if holds { unit } else { 0 }), self.body.flags(choice));
        self.before(choice, |this| this.make_binary(BinOp::Add, flags, rest, step))
    }

    fn uses_beyond(&self, choice: Inst, edge @ (from, to): (Block, Block)) -> SmallVec<[Use; 4]> {
        let body = &*self.body;
        let is_beyond = |&operand: &Use| match body.block_of_use(operand) {
            place if place == from => {
                body.op(operand.user).is_phi()
                    && body.block_of(operand.user) == to
                    && body.successors(from).any(|other| other != to)
            }
            place => self.is_reachable(place) && self.cx.analysis::<DomTree>(body).edge_dominates(body, edge, place),
        };
        body.uses(choice).take(MAX_USES).filter(is_beyond).collect()
    }
}

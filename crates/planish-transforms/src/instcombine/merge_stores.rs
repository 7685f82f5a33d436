//! Stores to one address on both ways into a block, which become one store of a phi.

use planish_ir::{Block, Inst, Op, Position, Value};
use planish_utils::merge_annotations;

use super::Combiner;

/// How many instructions a store is moved past.
const MAX_DISTANCE: usize = 8;

impl Combiner<'_> {
    /// In a diamond, each arm has a store. In a triangle, the store of the arm overwrites one before the branch.
    #[doc(alias = "mergeStoreIntoSuccessor")]
    pub(super) fn merge_store_into_successor(&mut self, store: Inst) -> Option<Value> {
        let body = &*self.body;
        let jump = self.skip_pure(store, |inst| body.next_inst(inst)).filter(|&next| body.op(next) == Op::Br)?;
        let (block, join) = (body.block_of(store), body.operand(jump, 0).as_block()?);
        let others = || body.predecessors(join).filter(|&from| from != block);
        let other = others().next().filter(|&other| others().nth(1).is_none() && self.is_reachable(other))?;
        let other_jump = body.terminator(other);
        let other_store = self.skip_pure(other_jump, |inst| body.prev_inst(inst))?;
        if body.op(other_store) != body.op(store) || join == block || join == other {
            return None;
        }
        let ([ours, address], [theirs, also_address]) = (body.first_operands(store), body.first_operands(other_store));
        let ty = body.ty(ours);
        let can_sink = body.op(other_jump) == Op::Br || self.is_overwritten_in_arm(other, store);
        if ty != body.ty(theirs) || address != also_address || !can_sink {
            return None;
        }
        let position = self.first_insertion_point(join)?;
        self.body.move_inst(store, position);
        let phi = self.body.at(Position::Start(join)).phi(ty, &[(ours, block), (theirs, other)]);
        self.body.set_operand(store, 0, phi);
        merge_annotations(self.body, store, other_store);
        self.erase(other_store);
        self.push_new(phi);
        Some(store.into())
    }

    /// The first instruction that `step` leads to from `start` and that a store cannot be moved past.
    fn skip_pure(&self, start: Inst, step: impl Fn(Inst) -> Option<Inst>) -> Option<Inst> {
        std::iter::successors(step(start), |&inst| step(inst)).take(MAX_DISTANCE).find(|&inst| !self.is_pure(inst))
    }

    fn is_pure(&self, inst: Inst) -> bool {
        let op = self.body.op(inst);
        !op.can_access_memory() && !op.is_terminator() && !op.is_exception_pad()
    }

    /// Whether `head` has a two-way branch that is the only way to `store`, and nothing in between sees memory.
    fn is_overwritten_in_arm(&self, head: Block, store: Inst) -> bool {
        let (body, arm) = (&*self.body, self.body.block_of(store));
        let mut earlier = body.insts(arm).take(MAX_DISTANCE);
        body.op(body.terminator(head)) == Op::CondBr
            && body.single_predecessor(arm) == Some(head)
            && earlier.find(|&inst| !self.is_pure(inst)) == Some(store)
    }
}

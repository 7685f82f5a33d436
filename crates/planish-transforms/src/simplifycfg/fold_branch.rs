//! Branches whose outcome is known.

use planish_analysis::{Patterns, Simplifier, simplify};
use planish_ir::{Block, Const, Flags, Op, Value};

use super::{Applied, SimplifyCfg};
use planish_utils::budget::unique_blocks;
use planish_utils::{erase_if_dead, fold_terminator, swap_branch_weights, target_for};

/// How many single predecessors are searched for a branch that implies a condition.
const MAX_ANCESTORS: usize = 3;

impl SimplifyCfg<'_, '_> {
    /// Folds a branch with a constant condition, or with one target.
    #[doc(alias = "ConstantFoldTerminator")]
    pub(super) fn fold_constant_branch(&mut self, block: Block) -> Applied {
        let branch = self.body.terminator(block);
        if let Some(test) = self.body.operand(branch, 0).as_inst()
            && self.body.operands(test).all(|operand| operand.as_const().is_some())
            && let Some(result) = simplify(self.symbols, self.body, test)
        {
            self.body.replace_and_erase(test, result);
        }
        let body = &*self.body;
        let first = body.targets(branch).next();
        if body.operand(branch, 0).as_const().is_none() && body.targets(branch).any(|target| Some(target) != first) {
            return None;
        }
        self.spend_on_successors(block)?;
        let former = unique_blocks(self.body.successors(block));
        if !fold_terminator(self.body, self.symbols, block) {
            return None;
        }
        for successor in former {
            self.lost_edge(successor);
        }
        Some(())
    }

    /// Folds a branch whose condition is implied by the branches of its chain of single predecessors.
    #[doc(alias = "isImpliedByDomCondition")]
    pub(super) fn fold_implied_branch(&mut self, block: Block) -> Applied {
        let branch = self.body.terminator(block);
        let target = target_for(self.body, branch, self.implied_value(block, self.body.operand(branch, 0))?)?;
        self.spend_on_successors(block)?;
        self.jump(block, target);
        Some(())
    }

    fn implied_value(&self, mut block: Block, condition: Value) -> Option<Value> {
        let body = &*self.body;
        for _ in 0..MAX_ANCESTORS {
            let edge = body.single_use(block)?;
            let answer = match body.op(edge.user) {
                Op::CondBr => {
                    let answer = self.facts().implies(body.operand(edge.user, 0), edge.index == 1, condition);
                    answer.map(|answer| Const::bool(answer).into())
                }
                Op::Switch if edge.index > 1 => {
                    let (tested, case) = (body.operand(edge.user, 0), body.operand(edge.user, edge.index - 1));
                    match body.as_icmp(condition) {
                        _ if condition == tested => Some(case),
                        Some((predicate, left, right)) if left == tested => Simplifier::new(self.symbols, body).op(
                            Op::ICmp(predicate),
                            Flags::empty(),
                            body.ty(condition),
                            &[case, right],
                        ),
                        _ => None,
                    }
                }
                _ => None,
            };
            if answer.is_some() {
                return answer;
            }
            block = body.block_of(edge.user);
        }
        None
    }

    /// Branches on `x` instead of on `not x`.
    pub(super) fn strip_negation(&mut self, block: Block) -> Applied {
        let branch = self.body.terminator(block);
        let condition = self.body.operand(branch, 0);
        // Only in unreachable code can negations form a cycle, and there each has a second use.
        let inverse = self.body.as_not(condition).filter(|_| self.body.single_use(condition).is_some())?;
        self.body.set_operand(branch, 0, inverse);
        self.body.swap_targets(branch);
        swap_branch_weights(self.body, branch);
        erase_if_dead(self.body, self.symbols, condition);
        Some(())
    }
}

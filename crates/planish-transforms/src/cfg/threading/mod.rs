//! `jump-threading`: where the way into a block decides its branch, that way gets a copy of the block without it.
//!
//! A round plans on the function as it is, makes all its copies, and then repairs SSA form with one dominator tree.

mod copy;
mod plan;

use planish_ir::{BlockMap, Body, DomTree};
use planish_pass::FunctionCx;

use super::budget::Budget;
use crate::utils::BlockOrder;

/// How many branches in a row one path can skip.
const MAX_ROUNDS: usize = 5;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let mut budget = Budget::new(body);
    let mut is_pending = BlockMap::filled(body, true);
    for _ in 0..MAX_ROUNDS {
        let plans = plan::find(body, cx, &is_pending, &mut budget);
        if plans.is_empty() {
            return;
        }
        cx.count("branches threaded", plans.len());
        is_pending = BlockMap::new(body);
        for plan in &plans {
            is_pending[plan.block] = true;
            body.successors(plan.block).for_each(|successor| is_pending[successor] = true);
        }
        let mut origins = BlockMap::new(body);
        let copied: Vec<_> = plans.iter().map(|plan| copy::carry_out(body, plan, &mut origins)).collect();
        let dom = cx.analysis::<DomTree>(body);
        copy::repair(body, dom, &copied);
        let order = BlockOrder::new(body);
        body.erase_blocks(&order.unreachable(body));
        copied.iter().for_each(|copied| copied.tidy(body, cx.symbols));
        for block in order.reverse_postorder {
            if let Some(predecessor) = body.mergeable_predecessor(block)
                && budget.spend_on_exits(body, block).is_some()
            {
                body.merge_into_predecessor(block);
                is_pending[predecessor] = true;
                body.successors(predecessor).for_each(|successor| is_pending[successor] = true);
            }
        }
    }
}

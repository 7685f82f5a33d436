//! `jump-threading`: a predecessor that decides a block's branch gets a copy of the block that jumps to the target.
//!
//! A round plans on the function as it is, makes all its copies, and then repairs SSA form with one dominator tree.

mod duplicate;
mod plan;

use planish_ir::{Block, BlockMap, Body, DomTree, Op, decline, explain};
use planish_pass::FunctionCx;

use planish_analysis::BlockOrder;
use planish_pass::Registry;
use planish_utils::budget::Budget;

/// How many branches in a row one path can skip.
const MAX_ROUNDS: usize = 5;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass_with("jump-threading", "Skip branches that the way in decides; <from-joins>", |params| {
        let from_joins = params.switch("from-joins").unwrap_or(false);
        Ok(move |body: &mut Body, cx: &mut FunctionCx<'_>| run(body, cx, from_joins))
    });
}

/// `from_joins` starts only at blocks with several ways in. `correlated-propagation` decides the others' branches too.
fn run(body: &mut Body, cx: &mut FunctionCx<'_>, from_joins: bool) {
    // A GPU's threads reconverge at the joins that threading would bypass.
    if cx.symbols.target().arch.is_gpu() {
        return decline!(body, "nothing is threaded on a GPU");
    }
    if body.block_count() == 1 {
        return;
    }
    let mut budget = Budget::new(body);
    merge_joins_with_successors(body, &mut budget);
    let mut is_pending = BlockMap::new(body);
    for block in body.blocks() {
        is_pending[block] = !from_joins || body.single_use(block).is_none();
    }
    for _ in 0..MAX_ROUNDS {
        let plans = plan::find(body, cx, &is_pending, &mut budget);
        if plans.is_empty() {
            return;
        }
        cx.count("branches threaded", plans.len());
        is_pending = BlockMap::new(body);
        for plan in &plans {
            is_pending[plan.block] = true;
            for successor in body.successors(plan.block) {
                is_pending[successor] = true;
            }
        }
        let mut origins = BlockMap::new(body);
        let copied: Vec<_> = plans.iter().map(|plan| duplicate::thread_edges(body, plan, &mut origins)).collect();
        let dom = cx.analysis::<DomTree>(body);
        duplicate::update_ssa(body, dom, &copied);
        let order = BlockOrder::new(body);
        body.erase_blocks(&order.unreachable(body));
        for copied in &copied {
            copied.simplify(body, cx.symbols);
        }
        for block in order.reverse_postorder {
            if let Some(predecessor) = body.mergeable_predecessor(block)
                && budget.spend_on_successors(body, block).is_some()
            {
                body.merge_into_predecessor(block);
                is_pending[predecessor] = true;
                for successor in body.successors(predecessor) {
                    is_pending[successor] = true;
                }
            }
        }
    }
}

/// Merges each join with the blocks that only it leads to. The phi of an inlined call's results then shares a block
/// with the branch on it.
fn merge_joins_with_successors(body: &mut Body, budget: &mut Budget) {
    let is_join = |&block: &Block| body.op(body.terminator(block)) == Op::Br && body.uses(block).nth(1).is_some();
    for join in body.blocks().filter(is_join).collect::<Vec<_>>() {
        while body.op(body.terminator(join)) == Op::Br
            && let Some(next) = body.operand(body.terminator(join), 0).as_block()
            && body.mergeable_predecessor(next) == Some(join)
            && budget.spend_on_successors(body, next).is_some()
        {
            explain!(body, next, "merged into the join before it");
            body.merge_into_predecessor(next);
        }
    }
}

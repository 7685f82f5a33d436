//! `lower-switch`: replaces each `switch` with a balanced tree of comparisons, keeping its branch weights.

mod plan;

use planish_analysis::{Point, ValueRanges};
use planish_ir::{BinOp, Block, Body, DomTree, Inst, Int, IntPredicate, Loc, MdKind, Op, Position, Value, explain};
use planish_pass::FunctionCx;
use planish_utils::PhiUpdates;
use rustc_hash::FxHashSet;

use plan::{Comparison, Next, Plan, Span};
use planish_utils::{poison_uses, set_branch_weights};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let switches: Vec<Inst> =
        body.blocks().map(|block| body.terminator(block)).filter(|&last| body.op(last) == Op::Switch).collect();
    if switches.is_empty() {
        return;
    }
    let dom = cx.analysis::<DomTree>(body);
    let mut ranges = ValueRanges::new(cx.symbols, body, &dom);
    let plan = |&switch: &Inst| (switch, Plan::new(body, switch, bounds(body, &mut ranges, switch)));
    let plans: Vec<_> = switches.iter().map(plan).collect();

    let (mut lowering, mut lost_edges) = (Lowering::default(), Vec::new());
    for (switch, plan) in &plans {
        if let Some(old) = body.targets(*switch).next().filter(|&old| old != plan.default) {
            lost_edges.push(old);
            if plan.tests.is_empty() {
                lost_edges.push(plan.default);
            }
        }
        explain!(body, *switch, "lowered to {} comparisons", plan.tests.len());
        lowering.lower(body, *switch, plan);
    }
    lowering.phi_updates.apply(body);
    clean_up_targets(body, lost_edges);
    cx.count("switches lowered", plans.len());
}

/// The least and the greatest value that `switch` can be given.
fn bounds(body: &Body, ranges: &mut ValueRanges<'_>, switch: Inst) -> Span {
    let value = body.operand(switch, 0);
    let width = body.ty(value).int_width().expect("a switch takes an integer");
    match ranges.range(value, Point::Before(switch)) {
        Some(range) => {
            let [low, high] = [range.signed_min(), range.signed_max()].map(|end| Int::from_u128(width, end as u128));
            Span { low, high }
        }
        None => Span { low: Int::signed_min(width), high: Int::signed_max(width) },
    }
}

/// Of blocks that lost edges, erases those that have none left, and in the others, the phis with one input left.
fn clean_up_targets(body: &mut Body, mut lost_edges: Vec<Block>) {
    lost_edges.sort_unstable();
    lost_edges.dedup();
    let (live, dead): (Vec<Block>, Vec<Block>) = lost_edges.into_iter().partition(|&block| body.has_uses(block));
    for phi in live.into_iter().flat_map(|block| body.phis(block)).collect::<Vec<_>>() {
        if body.incoming(phi).len() == 1 && body.operand(phi, 0) != phi {
            body.replace_and_erase(phi, body.operand(phi, 0));
        }
    }
    for inst in dead.iter().flat_map(|&block| body.insts(block)).collect::<Vec<_>>() {
        poison_uses(body, inst);
    }
    body.erase_blocks(&dead);
}

#[derive(Default)]
struct Lowering {
    phi_updates: PhiUpdates,
    stems: FxHashSet<&'static str>,
    repeats: usize,
}

impl Lowering {
    fn lower(&mut self, body: &mut Body, switch: Inst, plan: &Plan) {
        let (origin, value, loc) = (body.block_of(switch), body.operand(switch, 0), body.loc(switch));
        let loop_id = body.loop_id(switch);
        for target in body.targets(switch) {
            self.phi_updates.remove(origin, target);
        }
        if !plan.tests.is_empty() {
            self.phi_updates.list_last(origin, plan.default);
        }
        let mut blocks = Vec::new();
        for test in &plan.tests {
            let block = body.insert_block_after(origin);
            let condition = self.emit_comparison(body, block, loc, value, &test.comparison);
            let [yes, no] = test.next.map(|next| self.route(plan, &blocks, [origin, block], next));
            let branch = body.at_end(block).with_loc(loc).cond_br(condition, yes, no);
            if plan.has_weights {
                set_branch_weights(body, branch, &test.weights);
            }
            body.set_attachment(branch, MdKind::UNPREDICTABLE, body.attachment(switch, MdKind::UNPREDICTABLE));
            blocks.push(block);
        }
        let start = self.route(plan, &blocks, [origin, origin], plan.start);
        body.at(Position::After(switch)).br(start);
        body.erase(switch);
        for block in blocks.into_iter().chain([origin]) {
            body.attach_loop_id(body.terminator(block), loop_id);
        }
    }

    /// The block that `next` stands for, on an edge from `source`.
    fn route(&mut self, plan: &Plan, blocks: &[Block], [origin, source]: [Block; 2], next: Next) -> Block {
        let target = match next {
            Next::Test(test) => return blocks[test],
            Next::Case(target) => target,
            Next::Default => plan.default,
        };
        self.phi_updates.replace(origin, target, source);
        target
    }

    /// Puts the comparison that answers `comparison` in `block`.
    fn emit_comparison(
        &mut self,
        body: &mut Body,
        block: Block,
        loc: Option<Loc>,
        mut value: Value,
        comparison: &Comparison,
    ) -> Inst {
        let (predicate, bound) = match comparison {
            Comparison::Below(pivot) => (IntPredicate::Slt, pivot.clone()),
            Comparison::Among { values: Span { low, high }, bounds } => {
                if low == high {
                    (IntPredicate::Eq, low.clone())
                } else if *low == bounds.low {
                    (IntPredicate::Sle, high.clone())
                } else if *high == bounds.high {
                    (IntPredicate::Sge, low.clone())
                } else {
                    if !low.is_zero() {
                        let shift = body.cx().const_int(low.neg());
                        let offset = body.at_end(block).with_loc(loc).binary(BinOp::Add, value, shift);
                        body.name_after(offset, value, ".off");
                        value = offset.into();
                    }
                    (IntPredicate::Ule, high.sub(low))
                }
            }
        };
        let bound = body.cx().const_int(bound);
        let condition = body.at_end(block).with_loc(loc).icmp(predicate, value, bound);
        let is_node = matches!(comparison, Comparison::Below(_));
        self.name(body, block.into(), if is_node { "NodeBlock" } else { "LeafBlock" });
        self.name(body, condition.into(), if is_node { "Pivot" } else { "SwitchLeaf" });
        condition
    }

    /// Numbers a repeated name at once, so that a block and its comparison get neighbouring numbers.
    fn name(&mut self, body: &mut Body, value: Value, stem: &'static str) {
        let mut name = stem.to_owned();
        if !self.stems.insert(stem) {
            self.repeats += 1;
            name += &self.repeats.to_string();
        }
        body.set_name(value, body.cx().intern(name));
    }
}

//! Finding the edges that decide the branch of the block they lead to.

use planish_analysis::{IntRange, Loops, Patterns, Point, Simplifier, ValueRanges};
use planish_ir::{Block, BlockMap, Body, CastOp, DomTree, Inst, Intrinsic, Op, Symbols, Value, decline};
use planish_pass::FunctionCx;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use planish_utils::budget::{Budget, phi_input_count, unique_blocks};
use planish_utils::bypass::{has_loop_hints, is_redirectable};
use planish_utils::{can_duplicate, is_lifetime_marker, target_for};

/// The most that a copied block may cost, besides its branch and condition. Skipping a `switch` is worth double.
const MAX_COST: usize = 6;
/// The most instructions that a copied block may hold, however cheap.
const MAX_INSTRUCTIONS: usize = 96;
/// How many instructions of the block a condition is followed through.
const MAX_DEPTH: u32 = 5;
/// The most blocks that only a loop's first iteration runs.
const MAX_FIRST_BLOCKS: usize = 16;

/// How to thread one block.
pub(super) struct Plan {
    pub(super) block: Block,
    /// Each successor that gets a copy of the block, with the predecessors that will use it.
    pub(super) routes: SmallVec<[(Block, SmallVec<[Block; 2]>); 2]>,
    /// Where all the other predecessors go, if that is known.
    pub(super) rest: Option<Block>,
    /// A dominator that can declare the block's alias scopes for it and its copies alike, so that none is lost.
    pub(super) declaring_block: Option<Block>,
    /// For a header: the blocks that move ahead of the loop, and those that move to its end. An alias scope that they
    /// declare must not reach the rest of the loop.
    pub(super) rotated_arms: Vec<Vec<Block>>,
}

/// The plans for the pending blocks, predecessors first.
pub(super) fn find(body: &Body, cx: &FunctionCx<'_>, is_pending: &BlockMap<bool>, budget: &mut Budget) -> Vec<Plan> {
    let is_candidate = |block: Block| {
        is_pending[block] && matches!(body.op(body.terminator(block)), Op::CondBr | Op::Switch) && body.has_uses(block)
    };
    if !body.blocks().any(is_candidate) {
        return Vec::new();
    }
    let dom = cx.analysis::<DomTree>(body);
    let order = dom.reverse_postorder(body);
    let (mut is_seen, mut is_loop_header) = (BlockMap::<bool>::new(body), BlockMap::<bool>::new(body));
    let mut is_reducible = true;
    for &block in order {
        is_seen[block] = true;
        for header in body.successors(block).filter(|&successor| is_seen[successor]) {
            is_loop_header[header] = true;
            is_reducible &= dom.dominates(body, header, block);
        }
    }
    let ranges = ValueRanges::new(cx.symbols, body, &dom);
    let mut planner = Planner { cx, body, symbols: cx.symbols, dom: &dom, ranges, is_loop_header, budget };
    let mut plans: Vec<Plan> =
        order.iter().filter(|&&block| is_candidate(block)).filter_map(|&block| planner.plan(block)).collect();
    if is_reducible && !plans.is_empty() {
        place_scope_declarations(body, &dom, &planner.is_loop_header, &mut plans);
    }
    plans
}

/// In a reducible CFG, a block that is no header runs at most once for each run of its immediate dominator, so its
/// alias scopes may begin there.
fn place_scope_declarations(body: &Body, dom: &DomTree, is_loop_header: &BlockMap<bool>, plans: &mut [Plan]) {
    let mut copied = FxHashMap::<Block, Option<Block>>::default();
    for plan in plans.iter_mut().filter(|plan| !plan.routes.is_empty()) {
        let dominator = dom.idom(body, plan.block).filter(|_| !is_loop_header[plan.block]);
        let home = match dominator.and_then(|dominator| copied.get(&dominator)) {
            Some(&home) => home,
            None => dominator.filter(|&dominator| is_redirectable(body, dominator)),
        };
        copied.insert(plan.block, home);
        plan.declaring_block = home;
    }
}

struct Planner<'a, 'module> {
    cx: &'a FunctionCx<'module>,
    body: &'a Body,
    symbols: &'a Symbols,
    dom: &'a DomTree,
    ranges: ValueRanges<'a>,
    is_loop_header: BlockMap<bool>,
    budget: &'a mut Budget,
}

impl Planner<'_, '_> {
    fn plan(&mut self, block: Block) -> Option<Plan> {
        if self.is_loop_header[block] {
            return self.plan_first_iteration(block);
        }
        let (body, branch) = (self.body, self.body.terminator(block));
        let predecessors = unique_blocks(body.predecessors(block).filter(|&from| self.dom.is_reachable(body, from)));
        if predecessors.len() != 1 && !self.is_cheap_to_duplicate(block) {
            return decline!(body, branch, "not threaded: its block is too costly to copy, or cannot be copied");
        }
        self.budget.spend(predecessors.len() * (predecessors.len() + body.targets(branch).len()))?;

        let (mut routes, mut are_all_decided) = (SmallVec::<[(Block, SmallVec<[Block; 2]>); 2]>::new(), true);
        for predecessor in predecessors {
            match self.known_successor(branch, predecessor).filter(|_| is_redirectable(body, predecessor)) {
                Some(target) if let Some(route) = routes.iter_mut().find(|route| route.0 == target) => {
                    route.1.push(predecessor);
                }
                Some(target) => routes.push((target, [predecessor].into_iter().collect())),
                None => are_all_decided = false,
            }
        }
        // A copy that jumps to a header would be one more latch.
        routes.sort_by_key(|route| self.is_loop_header[route.0]);
        let rest = are_all_decided.then(|| routes.pop()).flatten().map(|route| route.0);
        let planned = routes.len();
        routes.retain(|route| !self.is_loop_header[route.0]);
        let rest = rest.filter(|_| routes.len() == planned);
        if rest.is_none() && routes.is_empty() {
            let why =
                if planned == 0 { "no way into its block decides it" } else { "that would give a loop another way in" };
            return decline!(body, branch, "not threaded: {why}");
        }
        let widths: usize = routes
            .iter()
            .map(|route| route.1.len() * phi_input_count(body, block) + phi_input_count(body, route.0))
            .sum();
        self.budget.spend(widths)?;
        self.budget.spend_on_successors(body, block)?;
        Some(Plan { block, routes, rest, declaring_block: None, rotated_arms: Vec::new() })
    }

    /// A header may branch one way on entry and the other way ever after, as with Rust's `skip` and `step_by`.
    /// Threading it peels off what only the first iteration runs, provided that the loop keeps a single entry.
    fn plan_first_iteration(&mut self, header: Block) -> Option<Plan> {
        let (body, dom, branch) = (self.body, self.dom, self.body.terminator(header));
        if body.op(branch) != Op::CondBr || body.uses(header).nth(2).is_some() {
            return None;
        }
        let is_back = |&source: &Block| dom.is_reachable(body, source) && dom.dominates(body, header, source);
        let latch = body.predecessors(header).find(is_back)?;
        let entry = body.predecessors(header).find(|&source| dom.is_reachable(body, source) && source != latch)?;
        let is_optional = |target| body.single_use(target).is_some() && !dom.dominates(body, target, latch);
        if !body.targets(branch).all(is_optional) || is_back(&entry) {
            return None;
        }
        // Hints would stay on a branch that no longer closes the loop.
        if !is_redirectable(body, entry) || has_loop_hints(body, body.terminator(latch)) {
            return None;
        }
        let (first, later) = (self.known_successor(branch, entry)?, self.known_successor(branch, latch)?);
        let only_first = Some(dom.subtree(body, first)).filter(|blocks| blocks.len() <= MAX_FIRST_BLOCKS)?;
        if first == later || !self.is_cheap_to_duplicate(header) {
            return None;
        }

        let loops = self.cx.analysis::<Loops>(body);
        let of = loops.loop_of(body, header)?;
        let rejoins = |&block: &Block| loops.contains(body, of, block) && !only_first.contains(&block);
        let entries = unique_blocks(only_first.iter().flat_map(|&block| body.successors(block)).filter(rejoins));
        if entries.len() != 1 {
            return None;
        }
        self.budget.spend_on_successors(body, header)?;
        let only_later = loops.blocks(body, of).iter().copied().filter(|&block| dom.dominates(body, later, block));
        Some(Plan {
            block: header,
            routes: smallvec![(first, smallvec![entry])],
            rest: Some(later),
            declaring_block: None,
            rotated_arms: vec![only_first.to_vec(), only_later.collect()],
        })
    }

    #[doc(alias = "getJumpThreadDuplicationCost")]
    fn is_cheap_to_duplicate(&self, block: Block) -> bool {
        let (body, branch) = (self.body, self.body.terminator(block));
        let cost = |(index, inst): (usize, Inst)| match body.op(inst) {
            _ if index >= MAX_INSTRUCTIONS => None,
            _ if inst == branch || body.op(inst).is_phi() => Some(0),
            op if op.is_exception_pad() || matches!(op, Op::Alloca(_)) || !can_duplicate(body, self.symbols, inst) => {
                None
            }
            _ if body.single_use(inst).is_some_and(|only| only.user == branch) => Some(0),
            Op::Cast(CastOp::BitCast | CastOp::Trunc) | Op::ExtractValue(_) | Op::InsertValue(_) => Some(0),
            Op::Gep(_) if body.operands(inst).skip(1).all(|index| index.as_const().is_some()) => Some(0),
            Op::Call(..) => match body.intrinsic(inst) {
                Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => Some(0),
                Some(_) => Some(if is_lifetime_marker(body, inst) { 0 } else { 2 }),
                None => Some(4),
            },
            _ => Some(1),
        };
        let limit = if body.op(branch) == Op::Switch { 2 * MAX_COST } else { MAX_COST };
        let mut costs = body.insts(block).enumerate().map(cost);
        costs.try_fold(0, |total, cost| Some(total + cost?).filter(|&total| total <= limit)).is_some()
    }

    fn known_successor(&mut self, branch: Inst, predecessor: Block) -> Option<Block> {
        let body = self.body;
        let range = self.range(body.operand(branch, 0), predecessor, body.block_of(branch), MAX_DEPTH)?;
        if let Some(only) = range.as_constant() {
            return target_for(body, branch, self.symbols.const_int(only).into());
        }
        let is_impossible =
            |case| self.symbols.as_int(case).and_then(|case| case.to_u128()).is_some_and(|case| !range.has(case));
        let takes_default = body.op(branch) == Op::Switch && body.cases(branch).all(|(case, _)| is_impossible(case));
        body.targets(branch).next().filter(|_| takes_default)
    }

    /// Phi-translates `value`: a value at the end of `from` that equals what it will be in `block`.
    fn phi_translate(&self, value: Value, from: Block, block: Block, depth: u32) -> Option<Value> {
        let body = self.body;
        let Some(inst) = value.as_inst().filter(|&inst| body.block_of(inst) == block) else { return Some(value) };
        let result = match body.op(inst) {
            Op::Phi => body.incoming_from(inst, from),
            op if op.can_access_memory() || op.is_exception_pad() || op == Op::Freeze => None,
            op => {
                let depth = depth.checked_sub(1)?;
                let mut operands = SmallVec::<[Value; 3]>::new();
                for operand in body.operands(inst) {
                    operands.push(self.phi_translate(operand, from, block, depth)?);
                }
                Simplifier::new(self.symbols, body).op(op, body.flags(inst), body.ty(inst), &operands)
            }
        };
        // Each use of `undef` may see another value.
        result.filter(|&result| !body.is_undef_or_poison(result))
    }

    /// The range that `value` will have in `block`, when that is entered from `from`.
    #[doc(alias = "computeValueKnownInPredecessors")]
    fn range(&mut self, value: Value, from: Block, block: Block, depth: u32) -> Option<IntRange> {
        let (body, edge) = (self.body, Point::Edge(from, block));
        if let Some(earlier) = self.phi_translate(value, from, block, depth) {
            return self.ranges.range(earlier, edge);
        }
        let (inst, op) = body.definition(value)?;
        let (width, depth) =
            (body.ty(inst).int_width().filter(|&width| width <= IntRange::MAX_WIDTH)?, depth.checked_sub(1)?);
        if let Op::ICmp(predicate) = op
            && let [Some(left), Some(right)] =
                body.first_operands(inst).map(|operand| self.phi_translate(operand, from, block, depth))
        {
            let answer = self.ranges.compare(predicate, left, right, edge)?;
            return Some(IntRange::new(1, answer.into(), answer.into()));
        }
        // Rust tells `None` from a reference by its address.
        if op == Op::Cast(CastOp::PtrToInt) {
            let pointer = body.operand(inst, 0);
            let is_whole = self.symbols.data_layout().pointer_width(body.ty(pointer).addr_space()?) <= width;
            let is_set = self.range(pointer, from, block, depth).filter(|_| is_whole)?.as_constant()?.is_one();
            let null = IntRange::new(width, 0, 0);
            return if is_set { null.complement() } else { Some(null) };
        }
        let mut operand = |index| {
            let operand = body.operand(inst, index);
            let width = body.ty(operand).int_width().filter(|&width| width <= IntRange::MAX_WIDTH)?;
            Some(self.range(operand, from, block, depth).unwrap_or(IntRange::full(width)))
        };
        match op {
            Op::ICmp(predicate) => {
                operand(0)?.compare(predicate, operand(1)?).map(|answer| IntRange::new(1, answer.into(), answer.into()))
            }
            Op::Binary(op) => Some(operand(0)?.binary(op, body.flags(inst), operand(1)?)),
            Op::Cast(op) => Some(operand(0)?.cast(op, width)),
            Op::Select => match operand(0)?.as_constant() {
                Some(condition) => operand(if condition.is_one() { 1 } else { 2 }),
                None => Some(operand(1)?.union(operand(2)?)),
            },
            _ => None,
        }
    }
}

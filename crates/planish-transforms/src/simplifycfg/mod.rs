//! `simplifycfg`: local rewrites of the control-flow graph, applied until none is left.
//!
//! The first round visits every block, predecessors first, and later rounds only the blocks next to a change.

mod fold_branch;
mod form_switch;
mod hoist_sink;
mod loop_metadata;
mod merge_blocks;
mod speculate;
mod speculate_store;
mod switch_to_lookup;
mod switches;
mod undefined_edges;
mod unreachable;

use planish_analysis::Facts;
use planish_ir::{Aspect, AttrKind, Block, BlockMap, Body, Inst, Op, Symbols, Type, Value, decline, explain, print};
use planish_pass::{FunctionCx, FunctionPass, Params};
use planish_utils::fixed_point::FixedPoint;
use smallvec::{SmallVec, smallvec};

use planish_analysis::BlockOrder;
use planish_pass::Registry;
use planish_utils::budget::{Budget, unique_blocks};
use planish_utils::{erase_if_dead, poison_uses, replace_branch};

pub(crate) use unreachable::is_unreachable_block;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass_with("simplifycfg", "Merge blocks, and fold branches and switches", Options::parse);
}

/// The pass, with its parameters.
#[derive(Clone, Copy, PartialEq)]
struct Options {
    keep_loops: bool,
    speculate_blocks: bool,
    fold_conditions: bool,
    bonus_instructions: u32,
    range_to_compare: bool,
    switch_to_lookup: bool,
    hoist_common: bool,
    sink_common: bool,
}

impl Options {
    const DEFAULT: Self = Self {
        keep_loops: true,
        speculate_blocks: true,
        fold_conditions: true,
        bonus_instructions: 1,
        range_to_compare: true,
        switch_to_lookup: false,
        hoist_common: false,
        sink_common: false,
    };

    fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        let default = Self::DEFAULT;
        Ok(Self {
            keep_loops: params.switch("keep-loops").unwrap_or(default.keep_loops),
            speculate_blocks: params.switch("speculate-blocks").unwrap_or(default.speculate_blocks),
            fold_conditions: params.switch("simplify-cond-branch").unwrap_or(default.fold_conditions),
            bonus_instructions: params.value("bonus-inst-threshold")?.unwrap_or(default.bonus_instructions),
            range_to_compare: params.switch("switch-range-to-icmp").unwrap_or(default.range_to_compare),
            switch_to_lookup: params.switch("switch-to-lookup").unwrap_or(default.switch_to_lookup),
            hoist_common: params.switch("hoist-common-insts").unwrap_or(default.hoist_common),
            sink_common: params.switch("sink-common-insts").unwrap_or(default.sink_common),
        })
    }

    /// Whether it applies every rule that the default does, and so leaves that nothing to do.
    fn covers_default(self) -> bool {
        Self { switch_to_lookup: false, hoist_common: false, sink_common: false, ..self } == Self::DEFAULT
    }
}

impl FixedPoint for Options {
    const DEPENDS_ON: Aspect = Aspect::Code;
}

impl FunctionPass for Options {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if *self == Self::DEFAULT && Self::is_reached(body, &cx.analyses) {
            return;
        }
        let mut options = *self;
        // A fuzzer steers by the branches that it sees.
        if cx.symbols.function_attrs(body.function()).has(cx.symbols, AttrKind::OptForFuzzing) {
            options.fold_conditions = false;
        }
        let (is_loop_header, is_pending) = (BlockMap::new(body), BlockMap::filled(body, true));
        let budget = Budget::new(body);
        SimplifyCfg { body, symbols: cx.symbols, cx, options, is_loop_header, is_pending, budget, is_settled: false }
            .run();
        if self.covers_default() {
            Self::record(body, &cx.analyses);
        }
    }
}

/// `Some` if a rule changed something.
type Applied = Option<()>;

struct SimplifyCfg<'a, 'module> {
    body: &'a mut Body,
    symbols: &'module Symbols,
    cx: &'a mut FunctionCx<'module>,
    options: Options,
    /// As of the start of the round. Only heuristics may rely on it.
    is_loop_header: BlockMap<bool>,
    is_pending: BlockMap<bool>,
    is_settled: bool,
    budget: Budget,
}

impl SimplifyCfg<'_, '_> {
    fn run(&mut self) {
        self.mark_unreachable_code();
        // Many functions are one block that returns.
        if self.body.block_count() == 1 && self.body.op(self.body.terminator(self.body.entry())) == Op::Ret {
            return;
        }
        for round in 0.. {
            let order = BlockOrder::new(self.body);
            self.erase_unreachable(&order.unreachable(self.body));
            let may_restore_hints = round == 0 && order.has_cycle();
            self.is_loop_header = order.is_loop_header;
            if self.budget.spend_on_round(self.body).is_none() {
                return decline!(self.body, "stopped early: the budget of work is spent");
            }
            // Before any edit, which would drop a hint that is not on a latch.
            if may_restore_hints {
                for &block in &order.reverse_postorder {
                    loop_metadata::restore_loop_metadata(self.body, block, |target| self.is_loop_header[target]);
                }
            }
            self.is_settled = true;
            for block in order.reverse_postorder {
                if self.body.contains(block) && self.is_pending[block] {
                    self.visit(block);
                }
            }
            if self.is_settled {
                return;
            }
        }
    }

    fn visit(&mut self, block: Block) {
        self.is_pending[block] = false;
        let block = self.body.mergeable_predecessor(block).unwrap_or(block);
        let mut has_changed = self.simplify_phis(block).is_some();
        while self.body.contains(block) {
            let branch = self.body.quote_if_explaining(self.body.terminator(block));
            let Some(what) = self.apply_one_rule(block) else { break };
            if let Some(branch) = branch {
                explain!(self.body, "{branch}, which ends `{}`: {what}", print::value(self.body, block));
            }
            self.cx.count(what, 1);
            has_changed = true;
        }
        if has_changed && self.body.contains(block) {
            self.revisit(block);
            for neighbour in self.body.predecessors(block).chain(self.body.successors(block)) {
                self.is_pending[neighbour] = true;
            }
        }
    }

    /// Applies the first rule that fits `block`, and says what it did.
    fn apply_one_rule(&mut self, block: Block) -> Option<&'static str> {
        macro_rules! first_of {
            ($($rule:ident $what:literal,)*) => { None$(.or_else(|| self.$rule(block).map(|()| $what)))* };
        }
        let by_terminator = match self.body.op(self.body.terminator(block)) {
            Op::Br => first_of! {
                merge_successor "blocks merged",
                remove_edge_to_unreachable "dead ends removed",
                remove_undefined_edge "dead ends removed",
                forward_empty_blocks "empty blocks bypassed",
                remove_empty_cleanup "empty cleanups removed",
            },
            Op::CondBr => first_of! {
                fold_constant_branch "branches folded",
                remove_edge_to_unreachable "dead ends removed",
                remove_undefined_edge "dead ends removed",
                fold_implied_branch "branches folded",
                thread_constant_inputs "branches on phis threaded",
                strip_negation "conditions simplified",
                form_switch "switches formed",
                hoist_common_code "common code hoisted",
                fold_two_entry_phis "branches turned into selects",
                fold_branch_to_common_dest "conditions joined",
            },
            Op::Switch => first_of! {
                fold_constant_branch "branches folded",
                fold_implied_branch "branches folded",
                thread_constant_inputs "branches on phis threaded",
                form_switch "switches formed",
                absorb_default_compare "switches formed",
                eliminate_dead_cases "switches pruned",
                switch_to_branch "switches turned into branches",
                switch_to_selects "switches turned into selects",
                switch_to_lookup "switches turned into lookups",
                forward_condition_to_phi "cases merged",
                pack_cases "switches made dense",
            },
            Op::IndirectBr => first_of! { fold_constant_branch "branches folded", },
            Op::Invoke(_) => first_of! { remove_unreachable_unwind_edge "dead ends removed", },
            Op::Resume => first_of! { remove_empty_cleanup "empty cleanups removed", },
            Op::Unreachable => first_of! { simplify_unreachable "dead ends trimmed", },
            _ => None,
        };
        by_terminator.or_else(|| first_of! { sink_common_code "common code sunk", })
    }

    fn facts(&self) -> Facts<'_> {
        Facts::new(self.symbols, self.body)
    }

    fn revisit(&mut self, block: Block) {
        self.is_pending[block] = true;
        self.is_settled = false;
    }

    /// Charges the budget for changing the edges out of `block`, if it can pay.
    fn spend_on_successors(&mut self, block: Block) -> Option<()> {
        self.budget.spend_on_successors(self.body, block)
    }

    /// Whether `block` has no phi, and one edge is the only way to reach or name it.
    fn has_single_entry(&self, block: Block) -> bool {
        let body = &*self.body;
        body.single_use(block).is_some()
            && !body.is_address_taken(block)
            && body.first_inst(block).is_some_and(|first| !body.op(first).is_phi())
    }

    /// Gives `block` a new terminator, lets `complete` annotate it, and erases the blocks that become unreachable.
    fn replace_terminator(&mut self, block: Block, op: Op, operands: &[Value], complete: impl FnOnce(&mut Body, Inst)) {
        let former = unique_blocks(self.body.successors(block));
        let branch = replace_branch(self.body, self.symbols, block, op, operands);
        complete(self.body, branch);
        for successor in former {
            self.lost_edge(successor);
        }
    }

    fn jump(&mut self, block: Block, target: Block) {
        self.replace_terminator(block, Op::Br, &[target.into()], |_, _| {});
    }

    /// Revisits `block`, which lost an edge, or erases it if that was the last. A dead cycle waits for the next round.
    fn lost_edge(&mut self, block: Block) {
        let mut pending: SmallVec<[Block; 8]> = smallvec![block];
        while let Some(block) = pending.pop() {
            if !self.body.contains(block) {
                continue;
            }
            self.revisit(block);
            if self.body.has_uses(block) || block == self.body.entry() || self.spend_on_successors(block).is_none() {
                continue;
            }
            let insts: SmallVec<[Inst; 8]> = self.body.insts(block).collect();
            // No poison can stand for a token, so its users must go with it.
            if insts.iter().any(|&inst| self.body.ty(inst) == Type::TOKEN) {
                continue;
            }
            pending.extend(self.body.successors(block));
            for inst in insts {
                poison_uses(self.body, inst);
            }
            self.erase_blocks(&[block]);
        }
    }

    fn erase_unreachable(&mut self, blocks: &[Block]) {
        if !blocks.is_empty() {
            for successor in blocks.iter().flat_map(|&block| self.body.successors(block)) {
                self.is_pending[successor] = true;
            }
            self.erase_blocks(blocks);
        }
    }

    /// Erases `blocks`, and what only they needed.
    fn erase_blocks(&mut self, blocks: &[Block]) {
        let body = &*self.body;
        for &block in blocks {
            explain!(body, block, "erased, as nothing reaches it");
        }
        let insts = blocks.iter().flat_map(|&block| body.insts(block));
        let inputs: SmallVec<[Inst; 16]> =
            insts.flat_map(|inst| body.operands(inst)).filter_map(Value::as_inst).collect();
        self.body.erase_blocks(blocks);
        for input in inputs {
            erase_if_dead(self.body, self.symbols, input);
        }
        self.cx.count("blocks erased", blocks.len());
    }
}

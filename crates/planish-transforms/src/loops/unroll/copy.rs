//! Copying a loop's iterations one after another.

use planish_analysis::{Expr, simplify};
use planish_ir::{BinOp, Block, Body, Const, Inst, IntPredicate, MdKind, Op, Symbols, Value};
use smallvec::SmallVec;

use super::Shape;
use planish_utils::loops::{Expander, LcssaUpdater};
use planish_utils::{CloneMap, clone_blocks_with};
use planish_utils::{erase_if_dead, erase_unreachable_blocks, fold_terminator, jump_to};

/// A value for each phi of the header.
type State = SmallVec<[Value; 4]>;

/// The blocks of one iteration that need their edges changed.
struct Iteration {
    header: Block,
    latch: Block,
    /// One for each counted exit.
    tests: SmallVec<[Block; 2]>,
}

pub(super) struct Unroller<'module> {
    symbols: &'module Symbols,
    map: CloneMap,
    /// The blocks to tidy. Within a loop, each comes after those that dominate it.
    touched: Vec<Block>,
}

/// Computes how often a loop of `copies` iterations can run without reaching the original's last iteration.
/// The comparison that is returned says whether that is never; its first operand is the number.
pub(super) fn count_rounds(body: &mut Body, symbols: &Symbols, shape: &Shape, copies: u64, backedges: &Expr) -> Inst {
    let rounds = backedges.resize(backedges.width().max(32), false).frozen().udiv(copies);
    let mut expander = Expander::new(symbols, body.terminator(shape.preheader));
    let rounds = expander.expand(body, &rounds);
    let zero = symbols.zero(body.ty(rounds));
    expander.builder(body).icmp(IntPredicate::Eq, rounds, zero)
}

impl<'module> Unroller<'module> {
    pub(super) fn new(symbols: &'module Symbols) -> Self {
        Self { symbols, map: CloneMap::new(), touched: Vec::new() }
    }

    /// Replaces the loop, which must be closed, with its `count` iterations.
    pub(super) fn flatten(&mut self, body: &mut Body, shape: &Shape, count: u64) {
        let header = shape.blocks[0];
        let tests = shape.exits.iter().map(|exit| exit.source).collect();
        let mut iterations = vec![Iteration { header, latch: shape.latch, tests }];
        let (mut state, last) = (inputs_from(body, header, shape.latch), shape.blocks[shape.blocks.len() - 1]);
        self.touched.extend(&shape.blocks);
        iterations.extend(self.copy(body, shape, count - 1, &mut state, last));
        for pair in iterations.windows(2) {
            lead_on(body, &pair[0], pair[1].header);
        }
        for phi in body.phis(header).collect::<SmallVec<[Inst; 4]>>() {
            let first = body.incoming_from(phi, shape.preheader).expect("the preheader leads here");
            body.replace_and_erase(phi, first);
        }
        for (number, iteration) in (0..).zip(&iterations) {
            for (exit, &test) in shape.exits.iter().zip(&iteration.tests) {
                if exit.max == number {
                    jump_to(body, self.symbols, test, exit.target);
                } else if exit.is_exact && exit.count.as_u64().is_some() {
                    self.stay(body, test, exit.target);
                }
            }
        }
    }

    /// Puts the first iteration before the loop, which must be closed. `decided` has what comparisons give from then on.
    pub(super) fn peel(&mut self, body: &mut Body, shape: &Shape, decided: &[(Inst, bool)]) {
        let header = shape.blocks[0];
        let mut state = inputs_from(body, header, shape.preheader);
        let first = self.copy(body, shape, 1, &mut state, shape.preheader).remove(0);
        lead_on(body, &first, header);
        for (phi, value) in body.phis(header).zip(state).collect::<Vec<_>>() {
            body.retain_incoming(phi, |_, source| source != first.latch);
            body.add_incoming(phi, value, first.latch);
        }
        body.redirect_edge(shape.preheader, 0, first.header, |_, phi| phi.into());
        for &(comparison, result) in decided {
            body.replace_and_erase(comparison, if result { Const::TRUE } else { Const::FALSE });
        }
        self.touched.extend(&shape.blocks);
    }

    /// Puts a loop of `copies` iterations before the original. `is_skipped` is from [`count_rounds`].
    pub(super) fn repeat(&mut self, body: &mut Body, shape: &Shape, copies: u64, is_skipped: Inst) {
        let (cx, header, rounds) = (self.symbols.cx(), shape.blocks[0], body.operand(is_skipped, 0));
        let (top, loc) = (body.insert_block_before(header), body.loc(body.terminator(shape.latch)));
        let bottom = body.insert_block_after(top);
        body.name_after(top, header, ".unrolled");
        let phis: SmallVec<[Inst; 4]> = body.phis(header).collect();
        let firsts = inputs_from(body, header, shape.preheader);
        let mut start_with = |first: Value| {
            let ty = body.ty(first);
            body.at_end(top).phi(ty, &[(first, shape.preheader)])
        };
        let left = start_with(rounds);
        let twins: SmallVec<[Inst; 4]> = firsts.into_iter().map(start_with).collect();
        let mut state: State = twins.iter().map(|&twin| twin.into()).collect();
        let iterations = self.copy(body, shape, copies, &mut state, top);
        body.at_end(top).with_loc(loc).br(iterations[0].header);

        let ty = body.ty(rounds);
        let mut builder = body.at_end(bottom).with_loc(loc);
        let fewer = builder.binary(BinOp::Add, left, cx.int(ty, -1));
        let is_done = builder.icmp(IntPredicate::Eq, fewer, cx.zero(ty));
        let backedge = builder.cond_br(is_done, header, top);
        body.add_incoming(left, fewer, bottom);
        for ((phi, twin), value) in phis.into_iter().zip(twins).zip(state) {
            body.add_incoming(phi, value, bottom);
            body.add_incoming(twin, value, bottom);
            body.set_name(twin, body.name(phi));
        }
        body.replace_terminator(shape.preheader, Op::CondBr, &[is_skipped.into(), header.into(), top.into()]);
        for (index, iteration) in iterations.iter().enumerate() {
            lead_on(body, iteration, iterations.get(index + 1).map_or(bottom, |next| next.header));
            shape.exits.iter().zip(&iteration.tests).for_each(|(exit, &test)| self.stay(body, test, exit.target));
        }
        let done = cx.md_tuple([cx.md_string("llvm.loop.unroll.disable")]);
        for branch in [backedge, body.terminator(shape.latch)] {
            body.set_attachment(branch, MdKind::LOOP, shape.hints.replacing(cx, "llvm.loop.unroll.", done).0);
        }
        self.touched.push(bottom);
    }

    /// Makes `count` iterations that start from `state` and print after `after`. Leaves the state that follows them.
    fn copy(
        &mut self,
        body: &mut Body,
        shape: &Shape,
        count: u64,
        state: &mut State,
        mut after: Block,
    ) -> Vec<Iteration> {
        let (header, map) = (shape.blocks[0], &mut self.map);
        let next = inputs_from(body, header, shape.latch);
        let mut copy = |_| {
            map.clear();
            body.phis(header).zip(state.iter()).for_each(|(phi, &value)| map.insert(phi, value));
            clone_blocks_with(body, &shape.blocks, after, map);
            *state = next.iter().map(|&value| map.value(value)).collect();
            self.touched.extend(shape.blocks.iter().map(|&block| map.block(block)));
            after = map.block(shape.blocks[shape.blocks.len() - 1]);
            let tests = shape.exits.iter().map(|exit| map.block(exit.source)).collect();
            Iteration { header: map.block(header), latch: map.block(shape.latch), tests }
        };
        (0..count).map(&mut copy).collect()
    }

    /// Makes the branch that ends `test` never go to `exit`.
    fn stay(&self, body: &mut Body, test: Block, exit: Block) {
        let onward = body.successors(test).find(|&target| target != exit).expect("one way stays in the loop");
        jump_to(body, self.symbols, test, onward);
    }

    /// Folds what became constant, and joins the copies up.
    pub(super) fn tidy(self, body: &mut Body, closer: LcssaUpdater) {
        erase_unreachable_blocks(body);
        let (mut insts, mut has_folded) = (Vec::new(), false);
        for &block in &self.touched {
            let Some(mut walk) = body.contains(block).then(|| body.walk(block)) else { continue };
            while let Some(inst) = walk.next(body) {
                match simplify(self.symbols, body, inst) {
                    Some(value) => body.replace_and_erase(inst, value),
                    None => insts.push(inst),
                }
            }
            has_folded |= fold_terminator(body, self.symbols, block);
        }
        if has_folded {
            erase_unreachable_blocks(body);
        }
        closer.reopen(body);
        for &block in &self.touched {
            if body.contains(block) && body.mergeable_predecessor(block).is_some() {
                body.merge_into_predecessor(block);
            }
        }
        insts.into_iter().rev().for_each(|inst| _ = erase_if_dead(body, self.symbols, inst));
    }
}

/// What the phis of `block` receive from `source`.
fn inputs_from(body: &Body, block: Block, source: Block) -> State {
    body.phis(block).map(|phi| body.incoming_from(phi, source).expect("this edge exists")).collect()
}

/// Turns the backedge of `iteration` into an edge to `next`. Any phi there receives itself.
fn lead_on(body: &mut Body, iteration: &Iteration, next: Block) {
    let index = body.successors(iteration.latch).position(|target| target == iteration.header);
    body.redirect_edge(iteration.latch, index.expect("a latch leads to its header"), next, |_, phi| phi.into());
}

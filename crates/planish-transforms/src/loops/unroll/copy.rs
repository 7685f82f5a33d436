//! Copying a loop's iterations one after another.

use planish_analysis::{Expr, simplify};
use planish_ir::{BinOp, Block, Body, Inst, IntPredicate, Md, MdKind, Op, Symbols, Type, Value};
use smallvec::SmallVec;

use super::LoopParts;
use super::peel::Peeling;
use super::threshold::Outcome;
use planish_utils::bypass::incoming_values;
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

/// Computes how often a loop that goes before the original runs, which must not be poison. The comparison that is
/// returned says whether that is never; its first operand is the number.
pub(super) fn count_rounds(body: &mut Body, expander: &mut Expander<'_>, rounds: &Expr) -> Inst {
    let rounds = expander.expand(body, rounds);
    let zero = body.cx().zero(body.ty(rounds));
    expander.builder(body).icmp(IntPredicate::Eq, rounds, zero)
}

impl<'module> Unroller<'module> {
    pub(super) fn new(symbols: &'module Symbols) -> Self {
        Self { symbols, map: CloneMap::new(), touched: Vec::new() }
    }

    /// Replaces the loop, which must be in LCSSA form, with its `count` iterations.
    pub(super) fn unroll_fully(&mut self, body: &mut Body, parts: &LoopParts, count: u64) {
        let header = parts.blocks[0];
        let tests = parts.exits.iter().map(|exit| exit.source).collect();
        let mut iterations = vec![Iteration { header, latch: parts.latch, tests }];
        let (mut state, last) = (incoming_values(body, header, parts.latch), parts.blocks[parts.blocks.len() - 1]);
        self.touched.extend(&parts.blocks);
        iterations.extend(self.copy(body, parts, count - 1, &mut state, last));
        for pair in iterations.windows(2) {
            redirect_backedge(body, &pair[0], pair[1].header);
        }
        for phi in body.phis(header).collect::<SmallVec<[Inst; 4]>>() {
            let first = body.incoming_from(phi, parts.preheader).expect("the preheader leads here");
            body.replace_and_erase(phi, first);
        }
        for (number, iteration) in (0..).zip(&iterations) {
            for (exit, &test) in parts.exits.iter().zip(&iteration.tests) {
                if exit.max == number {
                    jump_to(body, self.symbols, test, exit.target);
                } else if exit.is_exact && exit.count.as_u64().is_some() {
                    self.never_exit(body, test, exit.target);
                }
            }
        }
    }

    /// Peels the first iterations of the loop, which must be in LCSSA form.
    pub(super) fn peel(&mut self, body: &mut Body, parts: &LoopParts, peeling: &Peeling) {
        let header = parts.blocks[0];
        let mut state = incoming_values(body, header, parts.preheader);
        let peeled = self.copy(body, parts, peeling.iterations, &mut state, parts.preheader);
        for (index, iteration) in peeled.iter().enumerate() {
            redirect_backedge(body, iteration, peeled.get(index + 1).map_or(header, |next| next.header));
        }
        let (first, last) = (&peeled[0], &peeled[peeled.len() - 1]);
        for (phi, value) in body.phis(header).zip(state).collect::<Vec<_>>() {
            body.retain_incoming(phi, |_, source| source != last.latch);
            body.add_incoming(phi, value, last.latch);
        }
        body.redirect_edge(parts.preheader, 0, first.header, |_, phi| phi.into());
        for &(inst, outcome) in &peeling.decided {
            outcome.apply(body, inst);
        }
        self.touched.extend(&parts.blocks);
    }

    /// Adds `copies - 1` iterations at the top of the loop, whose only exit is at its latch. The original blocks come
    /// last, so they keep the test, and give their values to what follows.
    pub(super) fn unroll_evenly(&mut self, body: &mut Body, parts: &LoopParts, copies: u64) {
        let (header, backedge) = (parts.blocks[0], body.terminator(parts.latch));
        let top = body.insert_block_before(header);
        body.name_after(top, header, ".unrolled");
        let phis: SmallVec<[Inst; 4]> = body.phis(header).collect();
        let mut twin = |&phi: &Inst| {
            let (ty, inputs): (_, SmallVec<[_; 2]>) = (body.ty(phi), body.incoming(phi).collect());
            let twin = body.at_end(top).phi(ty, &inputs);
            body.set_name(twin, body.name(phi));
            Value::from(twin)
        };
        let mut state: State = phis.iter().map(&mut twin).collect();
        let iterations = self.copy(body, parts, copies - 1, &mut state, top);
        let loc = body.loc(backedge);
        body.at_end(top).with_loc(loc).br(iterations[0].header);
        for (index, iteration) in iterations.iter().enumerate() {
            redirect_backedge(body, iteration, iterations.get(index + 1).map_or(header, |next| next.header));
        }
        for branch in [body.terminator(parts.preheader), backedge] {
            let place = body.operands(branch).position(|operand| operand == header).expect("it leads to the header");
            body.set_operand(branch, place, top);
        }
        let last = iterations[iterations.len() - 1].latch;
        for (phi, value) in phis.into_iter().zip(state) {
            body.retain_incoming(phi, |_, _| false);
            body.add_incoming(phi, value, last);
        }
        for iteration in &iterations {
            self.never_exit(body, iteration.latch, parts.exits[0].target);
            body.set_attachment(body.terminator(iteration.latch), MdKind::LOOP, None);
        }
        self.mark_unrolled(body, parts, backedge);
        self.touched.extend(&parts.blocks);
    }

    /// Puts a loop of `copies` iterations before the original. `is_skipped` is from [`count_rounds`].
    pub(super) fn unroll_partially(&mut self, body: &mut Body, parts: &LoopParts, copies: u64, is_skipped: Inst) {
        let backedge = self.prepend_loop(body, parts, copies, is_skipped);
        for branch in [backedge, body.terminator(parts.latch)] {
            self.mark_unrolled(body, parts, branch);
        }
    }

    fn mark_unrolled(&self, body: &mut Body, parts: &LoopParts, backedge: Inst) {
        let cx = self.symbols.cx();
        let done = cx.md_tuple([cx.md_string("llvm.loop.unroll.disable")]);
        body.set_attachment(backedge, MdKind::LOOP, parts.hints.replacing(cx, "llvm.loop.unroll.", done).0);
    }

    /// Puts a copy of the loop before it, in which the `decided` instructions are replaced. The loop must be in LCSSA
    /// form, and is left too short to vectorize. `is_skipped` is from [`count_rounds`].
    pub(super) fn split(&mut self, body: &mut Body, parts: &LoopParts, is_skipped: Inst, decided: &[(Inst, Outcome)]) {
        let (cx, backedge) = (self.symbols.cx(), self.prepend_loop(body, parts, 1, is_skipped));
        for &(inst, outcome) in decided {
            // It is gone if only an exit needed it.
            if body.contains(self.map.inst(inst)) {
                outcome.apply(body, self.map.inst(inst));
            }
        }
        let done = cx.md_tuple([cx.md_string("llvm.loop.isvectorized"), Md::from(cx.int(Type::I32, 1))]);
        body.set_attachment(backedge, MdKind::LOOP, parts.hints.0);
        body.set_attachment(
            body.terminator(parts.latch),
            MdKind::LOOP,
            parts.hints.replacing(cx, "llvm.loop.vectorize.", done).0,
        );
        // A phi that only the decided instructions changed is now invariant, and so may be what depends on it.
        let top = body.targets(backedge).nth(1).expect("the backedge has two targets");
        self.touched.push(top);
        self.touched.extend(parts.blocks.iter().map(|&block| self.map.block(block)));
    }

    /// Puts a loop of `copies` iterations before the original, without the counted exits. Returns its backedge.
    fn prepend_loop(&mut self, body: &mut Body, parts: &LoopParts, copies: u64, is_skipped: Inst) -> Inst {
        let (cx, header, rounds) = (self.symbols.cx(), parts.blocks[0], body.operand(is_skipped, 0));
        let (top, loc) = (body.insert_block_before(header), body.loc(body.terminator(parts.latch)));
        let bottom = body.insert_block_after(top);
        body.name_after(top, header, ".unrolled");
        let phis: SmallVec<[Inst; 4]> = body.phis(header).collect();
        let firsts = incoming_values(body, header, parts.preheader);
        let mut start_with = |first: Value| {
            let ty = body.ty(first);
            body.at_end(top).phi(ty, &[(first, parts.preheader)])
        };
        let left = start_with(rounds);
        let twins: SmallVec<[Inst; 4]> = firsts.into_iter().map(start_with).collect();
        let mut state: State = twins.iter().map(|&twin| twin.into()).collect();
        let iterations = self.copy(body, parts, copies, &mut state, top);
        body.at_end(top).with_loc(loc).br(iterations[0].header);

        let ty = body.ty(rounds);
        let mut builder = body.at_end(bottom).with_loc(loc);
        let fewer = builder.binary(BinOp::Add, left, cx.int(ty, -1));
        let is_done = builder.icmp(IntPredicate::Eq, fewer, cx.zero(ty));
        let backedge = builder.cond_br(is_done, header, top);
        if let Some([again, done]) = parts.profile.map(|profile| profile.backedge_weights(copies)) {
            planish_utils::set_branch_weights(body, backedge, &[done, again]);
        }
        body.add_incoming(left, fewer, bottom);
        for ((phi, twin), value) in phis.into_iter().zip(twins).zip(state) {
            body.add_incoming(phi, value, bottom);
            body.add_incoming(twin, value, bottom);
            body.set_name(twin, body.name(phi));
        }
        body.replace_terminator(parts.preheader, Op::CondBr, &[is_skipped.into(), header.into(), top.into()]);
        for (index, iteration) in iterations.iter().enumerate() {
            redirect_backedge(body, iteration, iterations.get(index + 1).map_or(bottom, |next| next.header));
            for (exit, &test) in parts.exits.iter().zip(&iteration.tests) {
                self.never_exit(body, test, exit.target);
            }
        }
        self.touched.push(bottom);
        backedge
    }

    /// Makes `count` iterations that start from `state` and print after `after`. Leaves the state that follows them.
    fn copy(
        &mut self,
        body: &mut Body,
        parts: &LoopParts,
        count: u64,
        state: &mut State,
        mut after: Block,
    ) -> Vec<Iteration> {
        let (header, map) = (parts.blocks[0], &mut self.map);
        let next = incoming_values(body, header, parts.latch);
        let mut copy = |_| {
            map.clear();
            for (phi, &value) in body.phis(header).zip(state.iter()) {
                map.insert(phi, value);
            }
            clone_blocks_with(body, &parts.blocks, after, map);
            *state = next.iter().map(|&value| map.value(value)).collect();
            self.touched.extend(parts.blocks.iter().map(|&block| map.block(block)));
            after = map.block(parts.blocks[parts.blocks.len() - 1]);
            let tests = parts.exits.iter().map(|exit| map.block(exit.source)).collect();
            Iteration { header: map.block(header), latch: map.block(parts.latch), tests }
        };
        (0..count).map(&mut copy).collect()
    }

    /// Makes the branch that ends `test` never go to `exit`.
    fn never_exit(&self, body: &mut Body, test: Block, exit: Block) {
        let onward = body.successors(test).find(|&target| target != exit).expect("one way stays in the loop");
        jump_to(body, self.symbols, test, onward);
    }

    /// Folds what became constant, and joins the copies up.
    pub(super) fn clean_up(self, body: &mut Body, lcssa: LcssaUpdater) {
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
        lcssa.reopen(body);
        for &block in &self.touched {
            if body.contains(block) && body.mergeable_predecessor(block).is_some() {
                body.merge_into_predecessor(block);
            }
        }
        for inst in insts.into_iter().rev() {
            erase_if_dead(body, self.symbols, inst);
        }
    }
}

/// Turns the backedge of `iteration` into an edge to `next`. Any phi there receives itself.
fn redirect_backedge(body: &mut Body, iteration: &Iteration, next: Block) {
    let index = body.successors(iteration.latch).position(|target| target == iteration.header);
    body.redirect_edge(iteration.latch, index.expect("a latch leads to its header"), next, |_, phi| phi.into());
}

//! Liveness across suspension points.

use planish_ir::{Block, Body, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::Shape;

pub(super) struct Liveness {
    /// For each block where execution goes on, the number of its suspension.
    continuations: FxHashMap<Block, usize>,
    /// The continuations that follow an exception, when no variable of the body is alive.
    after_unwinding: FxHashSet<Block>,
    /// The blocks that a resumed coroutine never enters: the ends, and the ramp's side of a branch on being in it.
    ramp_only: FxHashSet<Block>,
    /// The ends, and all that follows them. The frame may be gone there.
    past_end: FxHashSet<Block>,
    may_lack_frame: FxHashSet<Block>,
}

impl Liveness {
    pub(super) fn new(body: &Body, shape: &Shape) -> Self {
        let ends: FxHashSet<Block> = shape.ends.iter().map(|&end| body.block_of(end)).collect();
        let past_end = reachable_from(body, ends.iter().copied());
        let ramp_only = ends.into_iter().chain(shape.ramp_sides(body)).collect();
        let added = shape.suspensions.iter().filter(|suspension| suspension.unwinding_end.is_some());
        let after_unwinding = added.map(|suspension| body.block_of(suspension.outcome)).collect();
        let continuations = shape.continuations(body).zip(0..).collect();
        Self { continuations, after_unwinding, ramp_only, past_end, may_lack_frame: blocks_without_frame(body, shape) }
    }

    pub(super) fn is_past_end(&self, block: Block) -> bool {
        self.past_end.contains(&block)
    }

    /// Whether `block` may run when the frame has been freed, by this thread or by one that resumed the coroutine.
    pub(super) fn may_lack_frame(&self, block: Block) -> bool {
        self.may_lack_frame.contains(&block)
    }

    /// The suspensions, in order, from which one of `reads` can be reached without passing one of `writes`. The search
    /// ends once it has found `limit`.
    pub(super) fn live_across(
        &self,
        body: &Body,
        reads: impl Iterator<Item = Inst>,
        writes: &[Inst],
        limit: usize,
    ) -> Vec<usize> {
        let first_writes = first_in_each_block(body, writes, |one, other| body.comes_before(one, other));
        let is_exposed = |&read: &Inst| {
            first_writes.get(&body.block_of(read)).is_none_or(|&write| write != read && body.comes_before(read, write))
        };
        let mut seen = FxHashSet::default();
        let mut pending: Vec<Block> =
            reads.filter(is_exposed).map(|read| body.block_of(read)).filter(|&block| seen.insert(block)).collect();
        let mut found = Vec::new();
        while let Some(block) = pending.pop().filter(|_| found.len() < limit) {
            found.extend(self.continuations.get(&block));
            if !self.ramp_only.contains(&block) {
                pending.extend(
                    body.predecessors(block)
                        .filter(|earlier| !first_writes.contains_key(earlier) && seen.insert(*earlier)),
                );
            }
        }
        found.sort_unstable();
        found
    }

    /// Whether a suspension can be reached from one of `starts` without passing one of `stops`.
    pub(super) fn reaches_suspension(&self, body: &Body, starts: &[Inst], stops: &[Inst]) -> bool {
        let last_stops = first_in_each_block(body, stops, |one, other| body.comes_before(other, one));
        let is_open =
            |&&start: &&Inst| last_stops.get(&body.block_of(start)).is_none_or(|&stop| body.comes_before(stop, start));
        let mut pending: Vec<Block> = starts.iter().filter(is_open).map(|&start| body.block_of(start)).collect();
        let mut seen = FxHashSet::default();
        while let Some(block) = pending.pop() {
            for next in body.successors(block).filter(|next| !self.after_unwinding.contains(next)) {
                if self.continuations.contains_key(&next) {
                    return true;
                }
                if !last_stops.contains_key(&next) && seen.insert(next) {
                    pending.push(next);
                }
            }
        }
        false
    }

    /// The blocks that the resume and destroy functions can run without an exception.
    pub(super) fn resumed_blocks(&self, body: &Body) -> FxHashSet<Block> {
        let mut pending: Vec<Block> =
            self.continuations.keys().copied().filter(|block| !self.after_unwinding.contains(block)).collect();
        let mut blocks = FxHashSet::default();
        while let Some(block) = pending.pop() {
            let is_pad = body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad());
            if !is_pad && !self.ramp_only.contains(&block) && blocks.insert(block) {
                pending.extend(body.successors(block));
            }
        }
        blocks
    }
}

fn reachable_from(body: &Body, starts: impl Iterator<Item = Block>) -> FxHashSet<Block> {
    let mut reached = FxHashSet::default();
    let mut pending: Vec<Block> = starts.filter(|&start| reached.insert(start)).collect();
    while let Some(block) = pending.pop() {
        pending.extend(body.successors(block).filter(|&next| reached.insert(next)));
    }
    reached
}

/// The blocks from each save to its suspension, and all that follow a suspension in the ramp or the freeing of the frame.
fn blocks_without_frame(body: &Body, shape: &Shape) -> FxHashSet<Block> {
    let suspended = shape.suspensions.iter().map(|it| it.when_suspended.unwrap_or(body.block_of(it.outcome)));
    let ends = shape.ends.iter().chain(&shape.unwinding_ends).map(|&end| body.block_of(end));
    let frees = shape.freeing_blocks.iter().copied();
    let mut blocks = reachable_from(body, suspended.chain(ends).chain(frees).chain(shape.ramp_sides(body)));
    for suspension in &shape.suspensions {
        let (first, last) = (body.block_of(suspension.save), body.block_of(suspension.outcome));
        let (mut seen, mut pending) = (FxHashSet::from_iter([first, last]), vec![last]);
        while let Some(block) = pending.pop() {
            pending.extend(body.predecessors(block).filter(|&earlier| seen.insert(earlier)));
        }
        blocks.extend(seen);
    }
    blocks
}

/// For each block that has some of `insts`, the one that `precedes` the others.
fn first_in_each_block(body: &Body, insts: &[Inst], precedes: impl Fn(Inst, Inst) -> bool) -> FxHashMap<Block, Inst> {
    let mut first_in_each_block = FxHashMap::default();
    for &inst in insts {
        let known = first_in_each_block.entry(body.block_of(inst)).or_insert(inst);
        if *known != inst && precedes(inst, *known) {
            *known = inst;
        }
    }
    first_in_each_block
}

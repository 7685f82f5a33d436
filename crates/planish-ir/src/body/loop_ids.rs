//! Keeping each `!llvm.loop` with its loop.
//!
//! The node sits on a latch's terminator and does not name its loop. If it stayed on a branch that had lost its back
//! edge, it would pass to the next loop that the branch came to close. So each edit of an edge checks it.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Block, Body, Inst, Value};
use crate::{Md, MdKind, Op};

/// How many edges the search for a loop's header may follow. An edit to the latch of a larger loop drops its node.
const MAX_EDGES: usize = 1024;

/// A `!llvm.loop` node, with the loop that it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopId {
    /// The node.
    pub node: Md,
    /// The header of the loop.
    pub header: Block,
}

/// The natural loop of one back edge.
struct NaturalLoop {
    header: Block,
    /// Whether each block that the search met is in the loop, not counting the header.
    is_inside: FxHashMap<Block, bool>,
}

/// Loop metadata.
impl Body {
    /// The `!llvm.loop` of the terminator `jump`, if there is no doubt about which loop it describes.
    ///
    /// To carry it over an edit that would drop it, ask for it first and [attach](Self::attach_loop_id) it afterwards.
    #[inline]
    #[track_caller]
    pub fn loop_id(&self, jump: Inst) -> Option<LoopId> {
        let node = self.attachment(jump, MdKind::LOOP)?;
        let header = self.loop_closed_by(self.block_of(jump), self.targets(jump))?;
        Some(LoopId { node, header })
    }

    /// Puts `id` on the terminator `jump`, if that closes the loop that `id` describes.
    #[track_caller]
    pub fn attach_loop_id(&mut self, jump: Inst, id: Option<LoopId>) {
        if let Some(id) = id
            && self.closes_loop(jump, id.header)
        {
            self.set_attachment(jump, MdKind::LOOP, Some(id.node));
        }
    }

    /// The header of the innermost loop that a jump from `latch` to `targets` would close.
    ///
    /// `None` if there is no such loop, if `latch` is also on a cycle inside it, or if it is too large to search.
    #[track_caller]
    pub fn loop_closed_by(&self, latch: Block, targets: impl Iterator<Item = Block>) -> Option<Block> {
        Some(self.natural_loop(latch, targets)?.header)
    }

    /// Exchanges the targets of the conditional `br` `branch`. Its condition and its `!prof` are the caller's to change.
    #[track_caller]
    pub fn swap_targets(&mut self, branch: Inst) {
        self.expect_op(branch, Op::CondBr);
        let [_, if_true, if_false] = self.first_operands(branch);
        let first = self.slots[branch.index()].operands.start;
        let before = self.before_change(branch);
        self.retarget_use(first + 1, if_false.raw);
        self.retarget_use(first + 2, if_true.raw);
        self.trace_change(branch, before);
        self.count_placement(Op::CondBr);
    }

    /// Points operand `index` of the terminator `jump` at `new` in place of `old`, and drops each `!llvm.loop` that
    /// would then speak of other cycles.
    #[track_caller]
    pub(super) fn retarget_edge(&mut self, jump: Inst, index: usize, old: Block, new: Block) {
        let id = self.loop_id(jump);
        // Skipping a block that led there adds nothing to the loop.
        if self.has_loop_id(new) && !self.successors(old).take(2).any(|next| next == new) {
            self.prepare_for_edge(self.block_of(jump), new);
        }
        let slot = self.slots[jump.index()];
        let before = self.before_change(jump);
        self.retarget_use(slot.operands.start + index as u32, Value::from(new).raw);
        self.trace_change(jump, before);
        self.count_placement(slot.op);
        // A new edge to the header may be what is left of an outer loop.
        if !id.is_some_and(|id| new != id.header && self.closes_loop(jump, id.header)) {
            self.set_attachment(jump, MdKind::LOOP, None);
        }
    }

    /// Prepares the blocks among `operands` for a jump to them that will replace the terminator `old`.
    #[track_caller]
    pub(super) fn prepare_for_edges(&mut self, old: Inst, operands: &[Value]) {
        let targets = operands.iter().filter_map(|operand| operand.as_block());
        let mut latches: FxHashSet<Block> = targets.filter(|&target| self.has_loop_id(target)).collect();
        if latches.is_empty() {
            return;
        }
        for target in self.targets(old) {
            latches.remove(&target);
        }
        for latch in latches {
            self.prepare_for_edge(self.block_of(old), latch);
        }
    }

    /// Drops the `!llvm.loop` of `latch` if an edge from `source` would add to its loop, as when the latches of two
    /// loops are merged.
    #[track_caller]
    fn prepare_for_edge(&mut self, source: Block, latch: Block) {
        let is_unchanged = self.natural_loop(latch, self.successors(latch)).is_some_and(|found| {
            found.header == latch || found.header == source || found.is_inside.get(&source) == Some(&true)
        });
        if !is_unchanged {
            self.set_attachment(self.terminator(latch), MdKind::LOOP, None);
        }
    }

    #[track_caller]
    fn has_loop_id(&self, block: Block) -> bool {
        self.last_inst(block)
            .is_some_and(|last| self.op(last).is_terminator() && self.attachment(last, MdKind::LOOP).is_some())
    }

    #[track_caller]
    fn closes_loop(&self, jump: Inst, header: Block) -> bool {
        self.targets(jump).any(|target| target == header)
            && self.loop_closed_by(self.block_of(jump), self.targets(jump)) == Some(header)
    }

    /// Walks back from `latch` as far as `targets`. If every path ends at the same one, that one dominates `latch`.
    #[track_caller]
    fn natural_loop(&self, latch: Block, targets: impl Iterator<Item = Block>) -> Option<NaturalLoop> {
        self.check_block(latch);
        let (mut is_inside, mut budget) = (FxHashMap::default(), MAX_EDGES);
        for target in targets {
            budget = budget.checked_sub(1)?;
            is_inside.insert(target, false);
        }
        let (mut header, mut pending): (_, SmallVec<[Block; 16]>) = (None, smallvec![latch]);
        while let Some(block) = pending.pop() {
            match is_inside.entry(block) {
                Entry::Occupied(known) if *known.get() => {}
                Entry::Occupied(_) if *header.get_or_insert(block) == block => {}
                Entry::Occupied(_) => return None,
                Entry::Vacant(_) if block == self.entry() => return None,
                Entry::Vacant(unknown) => {
                    unknown.insert(true);
                    for predecessor in self.predecessors(block) {
                        budget = budget.checked_sub(1)?;
                        pending.push(predecessor);
                    }
                }
            }
        }
        Some(NaturalLoop { header: header?, is_inside })
    }
}

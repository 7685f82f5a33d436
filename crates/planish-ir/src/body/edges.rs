//! Edits to blocks and edges, which keep phis in step: one input for each edge.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::debug_records::Anchor;
use super::{Aspect, Block, Body, Change, Inst, Position, State, Value, linked};
use crate::{Op, Type};

type Insts = SmallVec<[Inst; 8]>;

/// Blocks and edges.
impl Body {
    /// Adds an empty block at the end. The first block is the entry.
    #[track_caller]
    pub fn append_block(&mut self) -> Block {
        self.new_block_after(self.last_block)
    }

    /// Adds an empty block that prints after `block`.
    #[track_caller]
    pub fn insert_block_after(&mut self, block: Block) -> Block {
        self.new_block_after(self.check_block(block) as u32)
    }

    /// Adds an empty block that prints before `block`. Before the entry, it becomes the entry.
    #[track_caller]
    pub fn insert_block_before(&mut self, block: Block) -> Block {
        self.new_block_after(self.blocks[self.check_block(block)].prev)
    }

    #[track_caller]
    fn new_block_after(&mut self, prev: u32) -> Block {
        let index = self.new_block_slot();
        self.link_block(index, prev);
        self.count_edit(Aspect::Cfg);
        self.log(Change::Created, self.block_handle(index));
        self.block_handle(index)
    }

    /// Makes `block` print after `prev`.
    #[track_caller]
    pub fn move_block_after(&mut self, block: Block, prev: Block) {
        if self.check_block(block) != self.check_block(prev) {
            let aspect = if block == self.entry() { Aspect::Cfg } else { Aspect::Code };
            self.unlink_block(block.index);
            self.link_block(block.index, prev.index);
            self.count_edit(aspect);
        }
    }

    /// Removes from the phis of `block` the inputs for `count` edges from `predecessor`.
    #[doc(alias = "removePredecessor")]
    #[track_caller]
    pub fn remove_incoming(&mut self, block: Block, predecessor: Block, count: usize) {
        self.check_block(predecessor);
        let mut walk = self.walk(block);
        while let Some(phi) = walk.next(self).filter(|&inst| self.op(inst).is_phi()) {
            let mut seen = 0;
            self.retain_incoming(phi, |_, from| {
                seen += usize::from(from == predecessor);
                from != predecessor || seen > count
            });
        }
    }

    /// Makes the inputs of `block`'s phis that arrive from `old` arrive from `new`.
    #[doc(alias("replacePhiUsesWith", "replaceIncomingBlockWith"))]
    #[track_caller]
    pub fn rename_incoming(&mut self, block: Block, old: Block, new: Block) {
        self.rename_some_incoming(block, old, new, usize::MAX);
    }

    #[track_caller]
    fn rename_some_incoming(&mut self, block: Block, old: Block, new: Block, count: usize) {
        let (old, new) = (self.check_value(old.into()), self.check_value(new.into()));
        let mut walk = self.walk(block);
        while let Some(phi) = walk.next(self).filter(|&inst| self.op(inst).is_phi()) {
            let before = self.before_change(phi);
            let sources = self.operands[self.slots[phi.index()].operands.range()].iter_mut().skip(1).step_by(2);
            sources.filter(|source| source.value == old).take(count).for_each(|source| source.value = new);
            self.trace_change(phi, before);
            self.count_edit(Aspect::Code);
        }
    }

    /// The operand that holds successor `index` of `block`, and that successor.
    #[track_caller]
    fn edge(&self, block: Block, index: usize) -> (Inst, usize, Block) {
        let jump = self.terminator(block);
        let (first, count, stride) = self.op(jump).successor_layout(self.operands(jump).len());
        match (index < count).then(|| first + index * stride) {
            Some(operand) => (jump, operand, self.block_handle(self.operand(jump, operand).raw.index())),
            None => self.refuse(&format!("this terminator has no successor {index}"), jump),
        }
    }

    /// Points edge `index` of `block` at `target`. The old target's phis lose their input for it, and each phi
    /// of `target` gains the one that `input` gives.
    #[doc(alias = "setSuccessor")]
    #[track_caller]
    pub fn redirect_edge(
        &mut self,
        block: Block,
        index: usize,
        target: Block,
        mut input: impl FnMut(&Self, Inst) -> Value,
    ) {
        let (jump, operand, old) = self.edge(block, index);
        if old == target {
            return;
        }
        let inputs: SmallVec<[(Inst, Value); 8]> = self.phis(target).map(|phi| (phi, input(self, phi))).collect();
        for &(phi, value) in &inputs {
            self.require_same_type(phi.into(), value);
        }
        for (phi, value) in inputs {
            self.add_incoming(phi, value, block);
        }
        self.remove_incoming(old, block, 1);
        self.set_operand(jump, operand, target);
    }

    /// Ends `block` with a new terminator that has no result, at the old one's location. The old one must be
    /// unused, and its metadata goes with it.
    ///
    /// The phis of the old targets are brought in step with the edges that remain. Those of a block that was
    /// not a target need [`Self::add_incoming`].
    #[track_caller]
    pub fn replace_terminator(&mut self, block: Block, op: Op, operands: &[Value]) -> Inst {
        let old = self.terminator(block);
        if !op.is_terminator() {
            self.refuse(&format!("a {} cannot replace a terminator", op.keyword()), old);
        }
        if self.has_uses(old) || operands.contains(&old.into()) {
            self.still_used(old.into(), self.users(old));
        }
        self.require_unpinned([old]);
        self.require_well_typed(op, Type::VOID, operands);
        self.prepare_for_edges(old, operands);
        let new = self.insert_untyped(Position::After(old), op, Type::VOID, operands);
        self.set_loc(new, self.loc(old));

        let mut gained = FxHashMap::<Block, isize>::default();
        for target in self.targets(old).filter(|&target| self.phis(target).next().is_some()) {
            *gained.entry(target).or_default() -= 1;
        }
        for target in self.targets(new) {
            if let Some(edges) = gained.get_mut(&target) {
                *edges += 1;
            }
        }
        for (target, edges) in gained {
            if edges < 0 {
                self.remove_incoming(target, block, edges.unsigned_abs());
            } else if edges > 0 {
                for phi in self.phis(target).collect::<Insts>() {
                    let Some(value) = self.incoming_from(phi, block) else { continue };
                    for _ in 0..edges {
                        self.add_incoming(phi, value, block);
                    }
                }
            }
        }
        self.discard(old.index);
        new
    }

    /// Moves `first` and what follows it to a new block, which the old block then jumps to.
    #[doc(alias("SplitBlock", "splitBasicBlock"))]
    #[track_caller]
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.block_of(first);
        if self.op(first).is_phi() || self.op(first).is_exception_pad() {
            self.refuse("a block cannot be split at a phi or an exception pad", first);
        }
        let tail = self.insert_block_after(head);
        self.move_tail(first.index, head, tail);
        let jump = self.insert(Position::End(head), Op::Br, Type::VOID, &[tail.into()]);
        self.set_loc(jump, self.loc(first));
        tail
    }

    /// Moves the instructions of `from`, starting at `next`, to the end of `to`, with their records and edges.
    #[track_caller]
    fn move_tail(&mut self, mut next: u32, from: Block, to: Block) {
        if linked(next).is_some() {
            self.move_records(Anchor::Trailing(to.index), Anchor::Inst(next));
        }
        while let Some(index) = linked(next) {
            next = self.places[index as usize].next;
            self.unlink_inst(index);
            self.append_inst(index, to.index);
        }
        let mut successors: SmallVec<[Block; 4]> = self.successors(to).collect();
        successors.sort_unstable();
        successors.dedup();
        for successor in successors {
            self.rename_incoming(successor, from, to);
        }
        self.count_edit(Aspect::Cfg);
    }

    /// Whether [`Self::split_edge`] can: the edge is not an `indirectbr`'s, and does not lead to an exception pad.
    #[track_caller]
    pub fn can_split_edge(&self, block: Block, index: usize) -> bool {
        let (jump, _, target) = self.edge(block, index);
        self.op(jump) != Op::IndirectBr
            && !self.first_non_phi(target).is_some_and(|first| self.op(first).is_exception_pad())
    }

    /// Puts a new block on edge `index` of `block`, and returns it. Other edges to the same target stay.
    /// On a back edge, the new block is the latch and has the `!llvm.loop`.
    #[doc(alias("SplitEdge", "SplitCriticalEdge"))]
    #[track_caller]
    pub fn split_edge(&mut self, block: Block, index: usize) -> Block {
        let (jump, operand, target) = self.edge(block, index);
        if !self.can_split_edge(block, index) {
            self.refuse(
                "an indirectbr's edge, or one to an exception pad, cannot be split: ask `can_split_edge`",
                jump,
            );
        }
        let loop_id = self.loop_id(jump);
        let middle = self.insert_block_after(block);
        let onward = self.insert(Position::End(middle), Op::Br, Type::VOID, &[target.into()]);
        self.set_loc(onward, self.loc(jump));
        self.set_operand(jump, operand, middle);
        self.rename_some_incoming(target, block, middle, 1);
        self.attach_loop_id(onward, loop_id);
        middle
    }

    /// The block that [`Self::merge_into_predecessor`] would merge `block` into: its only predecessor, if that
    /// is another block, ends in a plain `br`, and `block`'s address is not taken.
    #[track_caller]
    pub fn mergeable_predecessor(&self, block: Block) -> Option<Block> {
        let predecessor = self.block_of(self.single_use(block)?.user);
        let jumps_here = self.op(self.terminator(predecessor)) == Op::Br && self.successors(predecessor).eq([block]);
        (jumps_here && predecessor != block && !self.is_address_taken(block)).then_some(predecessor)
    }

    /// Appends `block` to its [only predecessor](Self::mergeable_predecessor), and erases it.
    #[doc(alias = "MergeBlockIntoPredecessor")]
    #[track_caller]
    pub fn merge_into_predecessor(&mut self, block: Block) {
        let Some(predecessor) = self.mergeable_predecessor(block) else {
            self.refuse("this block cannot be merged: ask `mergeable_predecessor` first", block)
        };
        self.require_unpinned(self.phis(block).chain([self.terminator(predecessor)]));
        self.require_unpinned([block]);
        for phi in self.phis(block).collect::<Insts>() {
            // Only in unreachable code can the one input be the phi itself.
            let input = self.incoming_from(phi, predecessor).filter(|&input| input != phi);
            self.replace_and_erase(phi, input.unwrap_or_else(|| self.cx.poison(self.ty(phi)).into()));
        }
        self.erase(self.terminator(predecessor));
        self.move_tail(self.blocks[block.index()].first_inst, block, predecessor);
        self.discard_block(block);
    }

    /// Erases blocks with everything in them. No other block may jump to them or use their values, except that
    /// the phis of their successors lose the inputs that came from them. The alias scopes that they declare go too.
    #[doc(alias = "DeleteDeadBlocks")]
    #[track_caller]
    pub fn erase_blocks(&mut self, blocks: &[Block]) {
        let mut doomed = SmallVec::<[Block; 8]>::from_slice(blocks);
        doomed.sort_unstable();
        let is_doomed = |block: Block| doomed.binary_search(&block).is_ok();
        let (mut successors, mut phis) = (SmallVec::<[Block; 8]>::new(), Insts::new());
        for &block in blocks {
            for value in self.insts(block).map(Value::from).chain([block.into()]) {
                self.require_unpinned([value]);
                let outside = self.uses(value).filter(|operand| !is_doomed(self.block_of(operand.user)));
                let survivors = outside.clone().filter(|&operand| !is_doomed(self.block_of_use(operand)));
                if survivors.clone().next().is_some() {
                    self.still_used(value, survivors.map(|operand| operand.user));
                }
                // A phi can still have the input for an edge whose jump was erased earlier.
                phis.extend(outside.map(|operand| operand.user));
            }
            successors.extend(self.successors(block));
        }
        successors.sort_unstable();
        successors.dedup();
        successors.retain(|successor| !is_doomed(*successor));
        phis.extend(successors.into_iter().flat_map(|successor| self.phis(successor)));
        phis.sort_unstable();
        phis.dedup();
        for phi in phis {
            self.retain_incoming(phi, |_, from| !is_doomed(from));
        }
        let scopes = self.scopes_declared_by(blocks.iter().flat_map(|&block| self.insts(block)));
        for &block in blocks {
            if self.contains(block) {
                while let Some(last) = self.last_inst(block) {
                    self.discard(last.index);
                }
                self.discard_block(block);
            }
        }
        self.drop_scopes(&scopes);
    }

    #[track_caller]
    fn discard_block(&mut self, block: Block) {
        self.discard_records(Anchor::Trailing(block.index));
        self.release_address(block);
        self.unlink_block(block.index);
        self.blocks[block.index()].state = State::Erased;
        self.leave_tombstone(block.into());
        self.count_edit(Aspect::Cfg);
    }
}

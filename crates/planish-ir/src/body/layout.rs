//! The order of blocks, and of the instructions in each.

use std::iter::successors;

use super::debug_records::Anchor;
use super::{Block, Body, Inst, NONE, Position, State, linked};
use crate::Op;

/// The gap between the sequence numbers of appended instructions.
const STRIDE: u64 = 1 << 32;

/// A walk through a block that does not borrow the body, so the loop may edit it.
///
/// It visits what follows the current instruction at the time that one is returned, skipping whatever is erased
/// meanwhile. So it does not visit instructions inserted right after the current one.
///
/// ```
/// let text = "
///     define void @f(i32 %x) {
///       %a = add i32 %x, 1
///       %b = add i32 %x, 2
///       ret void
///     }";
/// let mut module = planish::parse(text, "in.ll")?;
/// module.edit(module.global_named("f").unwrap(), |body, symbols| {
///     let mut walk = body.walk(body.entry());
///     while let Some(inst) = walk.next(body) {
///         planish::utils::erase_if_dead(body, symbols, inst);
///     }
///     assert_eq!(body.inst_count(), 1);
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    upcoming: Option<Inst>,
}

impl Walk {
    /// The next instruction.
    #[inline]
    #[track_caller]
    pub fn next(&mut self, body: &Body) -> Option<Inst> {
        loop {
            let inst = self.upcoming?;
            if inst.stamp != body.stamp {
                body.foreign_handle("walk", inst.stamp);
            }
            // An erased instruction keeps its link to what followed it.
            self.upcoming = body.maybe_inst(body.places[inst.index()].next);
            if body.contains(inst) {
                return Some(inst);
            }
        }
    }
}

/// Blocks and the order of instructions.
impl Body {
    #[inline]
    fn maybe_inst(&self, index: u32) -> Option<Inst> {
        linked(index).map(|index| self.inst_handle(index))
    }

    #[inline]
    fn maybe_block(&self, index: u32) -> Option<Block> {
        linked(index).map(|index| self.block_handle(index))
    }

    /// The block where the function starts.
    #[doc(alias = "getEntryBlock")]
    #[inline]
    #[track_caller]
    pub fn entry(&self) -> Block {
        self.maybe_block(self.first_block).expect("this body has no blocks yet: call `append_block` first")
    }

    /// The blocks, in the order they print.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone + '_ {
        successors(self.maybe_block(self.first_block), |block| self.maybe_block(self.blocks[block.index()].next))
    }

    /// The block that prints after `block`.
    #[inline]
    #[track_caller]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.maybe_block(self.blocks[self.check_block(block)].next)
    }

    /// The block that prints before `block`.
    #[inline]
    #[track_caller]
    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self.maybe_block(self.blocks[self.check_block(block)].prev)
    }

    /// The instructions of `block`, in order. To edit on the way, use [`Self::walk`].
    #[inline]
    #[track_caller]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.first_inst(block), |inst| self.maybe_inst(self.places[inst.index()].next))
    }

    /// The instructions of `block`, last first.
    #[inline]
    #[track_caller]
    pub fn insts_reversed(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.last_inst(block), |inst| self.maybe_inst(self.places[inst.index()].prev))
    }

    /// Every instruction, in the order they print.
    #[doc(alias = "instructions")]
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Every `ret`, in the order they print.
    pub fn returns(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.blocks().filter_map(|block| self.last_inst(block)).filter(|&last| self.op(last) == Op::Ret)
    }

    /// A walk through `block` during which the body may be edited.
    #[inline]
    #[track_caller]
    pub fn walk(&self, block: Block) -> Walk {
        Walk { upcoming: self.first_inst(block) }
    }

    /// The phis at the start of `block`.
    #[inline]
    #[track_caller]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.insts(block).take_while(|inst| self.slots[inst.index()].op.is_phi())
    }

    /// The first instruction of `block` that is not a phi.
    #[doc(alias = "getFirstNonPHI")]
    #[inline]
    #[track_caller]
    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.maybe_inst(self.blocks[self.check_block(block)].first_non_phi)
    }

    /// The earliest place in `block` for ordinary instructions: past its phis and exception pad.
    /// `None` for the block of a `catchswitch`, which can hold none.
    #[doc(alias = "getFirstInsertionPt")]
    #[track_caller]
    pub fn insertion_point(&self, block: Block) -> Option<Position> {
        let first = self.first_non_phi(block);
        let last_phi = || first.map_or(self.last_inst(block), |first| self.prev_inst(first));
        match first.filter(|&first| self.op(first).is_exception_pad()).or_else(last_phi) {
            Some(last) if self.op(last).is_terminator() => None,
            Some(last) => Some(Position::After(last)),
            None => Some(Position::Start(block)),
        }
    }

    /// The first instruction of `block`.
    #[inline]
    #[track_caller]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.maybe_inst(self.blocks[self.check_block(block)].first_inst)
    }

    /// The last instruction of `block`.
    #[inline]
    #[track_caller]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.maybe_inst(self.blocks[self.check_block(block)].last_inst)
    }

    /// The instruction that ends `block`, which must have one.
    #[doc(alias = "getTerminator")]
    #[inline]
    #[track_caller]
    pub fn terminator(&self, block: Block) -> Inst {
        match self.last_inst(block) {
            Some(last) if self.slots[last.index()].op.is_terminator() => last,
            _ => self.refuse("this block has no terminator yet", block),
        }
    }

    /// The instruction after `inst` in its block.
    #[doc(alias = "getNextNode")]
    #[inline]
    #[track_caller]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.maybe_inst(self.places[self.check_inst(inst)].next)
    }

    /// The instruction before `inst` in its block.
    #[doc(alias = "getPrevNode")]
    #[inline]
    #[track_caller]
    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.maybe_inst(self.places[self.check_inst(inst)].prev)
    }

    /// The block that holds `inst`.
    #[doc(alias = "getParent")]
    #[inline]
    #[track_caller]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.block_handle(self.places[self.check_inst(inst)].block)
    }

    /// The block that `position` is in.
    #[track_caller]
    pub fn block_at(&self, position: Position) -> Block {
        self.block_handle(self.resolve(position).0)
    }

    /// Whether `first` comes before `second`, which must be in the same block. Takes constant time.
    #[doc(alias = "comesBefore")]
    #[inline]
    #[track_caller]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        let (one, other) = (&self.places[self.check_inst(first)], &self.places[self.check_inst(second)]);
        if one.block != other.block {
            self.refuse("`comes_before` compares within one block; across blocks, ask the dominator tree", second);
        }
        one.sequence < other.sequence
    }

    /// The block of `position`, and the instruction that follows it there.
    #[inline]
    #[track_caller]
    pub(super) fn resolve(&self, position: Position) -> (u32, u32) {
        match position {
            Position::Before(inst) => (self.places[self.check_inst(inst)].block, inst.index),
            Position::After(inst) => (self.places[self.check_inst(inst)].block, self.places[inst.index()].next),
            Position::Start(block) => (block.index, self.blocks[self.check_block(block)].first_inst),
            Position::End(block) => (self.check_block(block) as u32, NONE),
        }
    }

    /// Puts the unplaced instruction `index` at `position`.
    #[inline]
    #[track_caller]
    pub(super) fn place_inst(&mut self, index: u32, position: Position) {
        let (block, next) = self.resolve(position);
        if next == NONE {
            self.append_inst(index, block)
        } else {
            self.link_inst(index, block, next)
        }
        let op = self.slots[index as usize].op;
        let past_records = match position {
            _ if op.is_phi() => false,
            Position::Before(_) | Position::End(_) => true,
            // Nothing may trail a terminator.
            Position::After(_) | Position::Start(_) => next == NONE && op.is_terminator(),
        };
        if past_records {
            self.move_records(Anchor::before(next, block), Anchor::Inst(index));
        }
    }

    /// Takes instruction `index` out of its block. The debug records before it stay where they are.
    #[inline]
    pub(super) fn unplace_inst(&mut self, index: u32) {
        let place = self.places[index as usize];
        self.move_records(Anchor::Inst(index), Anchor::before(place.next, place.block));
        self.unlink_inst(index);
    }

    #[inline]
    fn set_next_inst(&mut self, block: u32, inst: u32, next: u32) {
        match linked(inst) {
            Some(inst) => self.places[inst as usize].next = next,
            None => self.blocks[block as usize].first_inst = next,
        }
    }

    /// Returns the link that it replaces.
    #[inline]
    fn set_prev_inst(&mut self, block: u32, inst: u32, prev: u32) -> u32 {
        let link = match linked(inst) {
            Some(inst) => &mut self.places[inst as usize].prev,
            None => &mut self.blocks[block as usize].last_inst,
        };
        std::mem::replace(link, prev)
    }

    /// [`Self::link_inst`] at the end of `block`, where nearly all instructions are made.
    #[inline]
    pub(super) fn append_inst(&mut self, index: u32, block: u32) {
        let data = &mut self.blocks[block as usize];
        let prev = data.last_inst;
        let floor = linked(prev).map_or(0, |prev| self.places[prev as usize].sequence);
        let Some(sequence) = floor.checked_add(STRIDE) else { return self.link_inst(index, block, NONE) };
        data.last_inst = index;
        if data.first_non_phi == NONE && !self.slots[index as usize].op.is_phi() {
            data.first_non_phi = index;
        }
        self.set_next_inst(block, prev, index);
        let place = &mut self.places[index as usize];
        (place.block, place.prev, place.next, place.sequence) = (block, prev, NONE, sequence);
        self.inst_count += 1;
    }

    fn link_inst(&mut self, index: u32, block: u32, next: u32) {
        let prev = self.set_prev_inst(block, next, index);
        self.set_next_inst(block, prev, index);
        let place = &mut self.places[index as usize];
        (place.block, place.prev, place.next) = (block, prev, next);
        self.inst_count += 1;
        self.number_inst(index);
        let (places, first_non_phi) = (&self.places, &mut self.blocks[block as usize].first_non_phi);
        let precedes = |other: u32| places[index as usize].sequence < places[other as usize].sequence;
        if linked(*first_non_phi).is_none_or(precedes) && !self.slots[index as usize].op.is_phi() {
            *first_non_phi = index;
        }
    }

    #[inline]
    pub(super) fn unlink_inst(&mut self, index: u32) {
        let place = self.places[index as usize];
        self.set_next_inst(place.block, place.prev, place.next);
        self.set_prev_inst(place.block, place.next, place.prev);
        self.inst_count -= 1;
        if self.blocks[place.block as usize].first_non_phi == index {
            let mut rest = successors(linked(place.next), |&inst| linked(self.places[inst as usize].next));
            let heir = rest.find(|&inst| !self.slots[inst as usize].op.is_phi());
            self.blocks[place.block as usize].first_non_phi = heir.unwrap_or(NONE);
        }
    }

    /// Gives the new instruction `index` a sequence number.
    ///
    /// Where the gap is used up, it respaces the shortest run of `n` instructions that spans over `n²` numbers
    /// (after Dietz and Sleator), which costs amortized logarithmic time wherever the insertions fall.
    #[inline]
    fn number_inst(&mut self, index: u32) {
        let place = self.places[index as usize];
        let floor = linked(place.prev).map_or(0, |prev| self.places[prev as usize].sequence);
        let (mut run, mut beyond) = (1, place.next);
        let step = loop {
            let Some(next) = linked(beyond) else { break STRIDE.min((u64::MAX - floor) / (run + 1)) };
            let room = self.places[next as usize].sequence - floor;
            if room > run * run {
                break room / (run + 1);
            }
            (run, beyond) = (run + 1, self.places[next as usize].next);
        };
        match step {
            0 => self.number_run(self.blocks[place.block as usize].first_inst, NONE, 0, STRIDE),
            _ => self.number_run(index, beyond, floor, step),
        }
    }

    #[inline]
    fn number_run(&mut self, mut inst: u32, end: u32, mut sequence: u64, step: u64) {
        while inst != end {
            sequence += step;
            self.places[inst as usize].sequence = sequence;
            inst = self.places[inst as usize].next;
        }
    }

    /// Puts the unplaced block `index` after `prev`, or first.
    pub(super) fn link_block(&mut self, index: u32, prev: u32) {
        let link = linked(prev).map_or(&mut self.first_block, |prev| &mut self.blocks[prev as usize].next);
        let next = std::mem::replace(link, index);
        *linked(next).map_or(&mut self.last_block, |next| &mut self.blocks[next as usize].prev) = index;
        let block = &mut self.blocks[index as usize];
        (block.prev, block.next, block.state) = (prev, next, State::Placed);
        self.block_count += 1;
    }

    pub(super) fn unlink_block(&mut self, index: u32) {
        let (prev, next) = (self.blocks[index as usize].prev, self.blocks[index as usize].next);
        *linked(prev).map_or(&mut self.first_block, |prev| &mut self.blocks[prev as usize].next) = next;
        *linked(next).map_or(&mut self.last_block, |next| &mut self.blocks[next as usize].prev) = prev;
        self.block_count -= 1;
    }
}

//! The operand pool, and the use lists threaded through it.
//!
//! Arguments, instructions and blocks have use lists; constants have none. A debug record's operands are on a
//! second list, so they follow a replacement but never keep a value alive. A phi's blocks are on no list, so the
//! uses of a block are exactly the edges into it.

use std::iter::successors;

use super::handle::{BLOCK, CONST, INST, RawValue};
use super::{Block, Body, Inst, NONE, Operand, Record, Span, State, Use, Value, linked, next_index};
use crate::Const;

/// The instruction or debug record that owns an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct User(u32);

impl User {
    const RECORD: u32 = 1 << 31;

    #[inline]
    pub(super) fn inst(index: u32) -> Self {
        Self(index)
    }

    #[inline]
    pub(super) fn record(index: u32) -> Self {
        Self(index | Self::RECORD)
    }

    #[inline]
    fn is_record(self) -> bool {
        self.0 & Self::RECORD != 0
    }

    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0 & !Self::RECORD
    }
}

/// Uses.
impl Body {
    /// The operands that are `value`, newest first.
    ///
    /// A global, or a constant that mentions one, has no list, so the body is searched for it. For a global inside
    /// another constant, see [`Self::mentioned_globals`]. Plain data, such as `i32 0`, has no uses, as in LLVM.
    #[inline]
    #[track_caller]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone + '_ {
        self.use_places(value.into()).map(|at| self.use_at(at))
    }

    #[inline]
    fn use_at(&self, at: u32) -> Use {
        let user = self.operands[at as usize].user.index();
        Use { user: self.inst_handle(user), index: (at - self.slots[user as usize].operands.start) as usize }
    }

    /// The instructions that use `value`, once for each use.
    #[inline]
    #[track_caller]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.use_places(value.into()).map(|at| self.inst_handle(self.operands[at as usize].user.index()))
    }

    /// Whether an instruction uses `value`. Debug records do not count.
    #[doc(alias = "use_empty")]
    #[inline]
    #[track_caller]
    pub fn has_uses(&self, value: impl Into<Value>) -> bool {
        self.use_places(value.into()).next().is_some()
    }

    /// The only use of `value`, if it has exactly one.
    #[doc(alias = "hasOneUse")]
    #[inline(always)]
    #[track_caller]
    pub fn single_use(&self, value: impl Into<Value>) -> Option<Use> {
        let mut places = self.use_places(value.into());
        places.next().filter(|_| places.next().is_none()).map(|at| self.use_at(at))
    }

    /// The debug records that mention `value`, once for each mention.
    #[doc(alias = "findDbgUsers")]
    #[track_caller]
    pub fn debug_users(&self, value: impl Into<Value>) -> impl Iterator<Item = Record> + '_ {
        let first = self.first_debug_use(self.check_value(value.into()));
        self.chain(first).map(|at| Record { index: self.operands[at as usize].user.index(), stamp: self.stamp })
    }

    /// The blocks that jump to `block`, once for each edge.
    #[inline]
    #[track_caller]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        // A call can take a label as an argument.
        let jumps = self.users(block).filter(|user| self.slots[user.index()].op.is_terminator());
        jumps.map(|jump| self.block_handle(self.places[jump.index()].block))
    }

    /// The source of the only edge into `block`, if there is exactly one.
    #[doc(alias = "getSinglePredecessor")]
    #[inline]
    #[track_caller]
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    /// Where in the pool the uses of `value` are.
    #[inline(always)]
    #[track_caller]
    fn use_places(&self, value: Value) -> impl Iterator<Item = u32> + Clone + '_ {
        let raw = self.check_value(value);
        let first =
            if let Some(constant) = value.as_const() { self.last_use_of(constant, raw) } else { self.first_use(raw) };
        successors(linked(first), move |&at| {
            linked(if raw.tag() == CONST { self.search_below(at, raw) } else { self.operands[at as usize].next })
        })
    }

    /// Out of line, so that the walk of an instruction's uses stays small enough to inline.
    #[cold]
    #[track_caller]
    fn last_use_of(&self, constant: Const, raw: RawValue) -> u32 {
        if !self.cx.mentions_global(constant) {
            return NONE;
        }
        self.cx.assert_owns(constant);
        self.search_below(self.operands.len() as u32, raw)
    }

    /// The last operand of an instruction, before `end` in the pool, that is `constant`.
    #[cold]
    fn search_below(&self, end: u32, constant: RawValue) -> u32 {
        let is_use = |&at: &u32| {
            let Operand { value, user, .. } = self.operands[at as usize];
            value == constant && !user.is_record() && {
                let slot = &self.slots[user.index() as usize];
                slot.state == State::Placed && slot.operands.range().contains(&(at as usize))
            }
        };
        (0..end).rfind(is_use).unwrap_or(NONE)
    }

    #[inline]
    pub(super) fn chain(&self, first: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        successors(linked(first), |&at| linked(self.operands[at as usize].next))
    }

    #[inline]
    pub(super) fn first_use(&self, value: RawValue) -> u32 {
        match value.tag() {
            CONST => NONE,
            BLOCK => self.blocks[value.index() as usize].first_use,
            _ => self.places[value.index() as usize].first_use,
        }
    }

    #[inline]
    pub(super) fn first_debug_use(&self, value: RawValue) -> u32 {
        match value.tag() {
            CONST | BLOCK => NONE,
            _ => self.notes[value.index() as usize].first_debug_use,
        }
    }

    /// The head of the list that `operand` belongs on, if any.
    #[inline]
    fn list_head(&mut self, operand: Operand) -> Option<&mut u32> {
        let index = operand.value.index() as usize;
        match operand.value.tag() {
            CONST => None,
            BLOCK if operand.user.is_record() || self.slots[operand.user.index() as usize].op.is_phi() => None,
            BLOCK => Some(&mut self.blocks[index].first_use),
            _ if operand.user.is_record() => Some(&mut self.notes[index].first_debug_use),
            _ => Some(&mut self.places[index].first_use),
        }
    }

    #[inline]
    pub(super) fn link_use(&mut self, at: u32) {
        let Some(head) = self.list_head(self.operands[at as usize]) else { return };
        let next = std::mem::replace(head, at);
        let operand = &mut self.operands[at as usize];
        (operand.prev, operand.next) = (NONE, next);
        if let Some(next) = linked(next) {
            self.operands[next as usize].prev = at;
        }
    }

    /// Takes an operand off its list. It keeps its value, so that an erased instruction can still be shown.
    #[inline]
    pub(super) fn unlink_use(&mut self, at: u32) {
        let operand = self.operands[at as usize];
        let Some(head) = self.list_head(operand) else { return };
        match linked(operand.prev) {
            None => *head = operand.next,
            Some(prev) => self.operands[prev as usize].next = operand.next,
        }
        if let Some(next) = linked(operand.next) {
            self.operands[next as usize].prev = operand.prev;
        }
        if operand.value.tag() == INST && !operand.user.is_record() {
            self.slots[operand.value.index() as usize].marks.note_lost_use();
        }
    }

    #[inline]
    pub(super) fn unlink_uses(&mut self, span: Span) {
        span.range().for_each(|at| self.unlink_use(at as u32));
    }

    #[inline]
    pub(super) fn retarget_use(&mut self, at: u32, value: RawValue) {
        self.unlink_use(at);
        self.operands[at as usize].value = value;
        self.link_use(at);
    }

    /// Appends operands for `user` to the pool.
    #[inline]
    pub(super) fn new_operands(&mut self, user: User, values: impl IntoIterator<Item = RawValue>) -> Span {
        let start = next_index(&self.operands);
        self.operands.extend(values.into_iter().map(|value| Operand { value, user, prev: NONE, next: NONE }));
        let span = Span { start, len: self.operands.len() as u32 - start };
        span.range().for_each(|at| self.link_use(at as u32));
        span
    }

    /// Gives instruction `index` one more operand. A full list moves to the end of the pool, with room to double.
    pub(super) fn push_operand(&mut self, index: u32, value: RawValue) {
        let (user, mut span) = (User::inst(index), self.slots[index as usize].operands);
        let has_room = self.operands.get(span.range().end).is_some_and(|spare| spare.user == user);
        if !has_room {
            let old = span;
            span.start = next_index(&self.operands);
            self.unlink_uses(old);
            self.operands.extend_from_within(old.range());
            span.range().for_each(|at| self.link_use(at as u32));
            let spare = Operand { value: RawValue::VACANT, user, prev: NONE, next: NONE };
            self.operands.resize(span.range().end + (span.len as usize).max(4), spare);
        }
        let at = span.range().end;
        self.operands[at].value = value;
        self.link_use(at as u32);
        self.slots[index as usize].operands = Span { start: span.start, len: span.len + 1 };
    }

    /// Drops the operands of instruction `index` from `len` on. Their room stays its own.
    pub(super) fn truncate_operands(&mut self, index: u32, len: u32) {
        let span = self.slots[index as usize].operands;
        self.unlink_uses(Span { start: span.start + len, len: span.len - len });
        self.slots[index as usize].operands.len = len;
    }

    /// Points every operand on the list that starts at `first` to `value`.
    pub(super) fn retarget_chain(&mut self, first: u32, value: RawValue) {
        let mut next = first;
        while let Some(at) = linked(next) {
            next = self.operands[at as usize].next;
            self.retarget_use(at, value);
        }
    }
}

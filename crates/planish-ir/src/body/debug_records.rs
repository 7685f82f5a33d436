//! Debug records: `#dbg_value` and its kin. They sit between instructions, and never change the code.

use std::iter::successors;

use super::uses::User;
use super::{Aspect, Block, Body, Inst, NONE, Operands, Position, Record, Span, Value, linked, next_index};
use crate::{Loc, Md};

/// What a debug record says, apart from its operands.
///
/// The operands are the values that the expression computes the variable from; a `#dbg_assign` has its address
/// after those, and a `#dbg_label` has none. An operand that is gone is `poison`, or metadata such as `!{}`.
#[doc(alias("DbgRecord", "DbgVariableRecord"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugRecord {
    /// The kind of record.
    pub kind: RecordKind,
    /// The `DILocalVariable`, or the `DILabel`.
    pub variable: Md,
    /// The `DIExpression`; `None` for a label.
    pub expression: Option<Md>,
    /// Where in the source.
    pub loc: Option<Loc>,
    /// Whether the operands are a `DIArgList`, which the expression reads with `DW_OP_LLVM_arg`.
    pub arg_list: bool,
}

/// The kind of a [`DebugRecord`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// `#dbg_value`: from here on, the variable has this value.
    Value,
    /// `#dbg_declare`: the variable lives at this address.
    Declare,
    /// `#dbg_declare_value`: the variable has this value throughout.
    DeclareValue,
    /// `#dbg_assign`: a value, tied to the stores that put it in memory.
    Assign {
        /// The `DIAssignID` that those stores carry.
        id: Md,
        /// The `DIExpression` that applies to the address.
        address_expression: Md,
    },
    /// `#dbg_label`: a source label is here.
    Label,
}

/// What a list of records hangs on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    Inst(u32),
    Trailing(u32),
}

impl Anchor {
    /// The records before instruction `next` of `block`, or at its end if there is none.
    #[inline]
    pub(super) fn before(next: u32, block: u32) -> Self {
        linked(next).map_or(Self::Trailing(block), Self::Inst)
    }
}

/// Only the last record of a list names the anchor, so that a whole list moves in constant time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Record(u32),
    End(Anchor),
    Erased,
}

#[derive(Clone, Copy)]
pub(super) struct RecordData {
    record: DebugRecord,
    operands: Span,
    /// The first record's `prev` is the last record.
    prev: u32,
    next: Next,
}

impl RecordData {
    pub(super) fn live_operands(&self) -> Option<Span> {
        (self.next != Next::Erased).then_some(self.operands)
    }
}

/// Debug records.
impl Body {
    /// Whether the body has, or ever had, a debug record: a quick way to skip work on them.
    #[inline]
    pub fn may_have_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The records between `inst` and the instruction before it, in order.
    #[doc(alias = "getDbgRecordRange")]
    #[inline]
    #[track_caller]
    pub fn records_before(&self, inst: Inst) -> impl Iterator<Item = Record> + Clone + '_ {
        self.record_list(self.notes[self.check_inst(inst)].first_record)
    }

    /// The records after the last instruction of `block`. A finished block has none.
    #[inline]
    #[track_caller]
    pub fn trailing_records(&self, block: Block) -> impl Iterator<Item = Record> + Clone + '_ {
        self.record_list(self.blocks[self.check_block(block)].first_trailing_record)
    }

    /// Every record, in the order they print.
    pub fn all_records(&self) -> impl Iterator<Item = Record> + '_ {
        self.may_have_records()
            .then(|| self.all_insts())
            .into_iter()
            .flatten()
            .flat_map(|inst| self.records_before(inst))
    }

    /// Whether `record` belongs to this body and has not been erased.
    pub fn contains_record(&self, record: Record) -> bool {
        record.stamp == self.stamp && self.records[record.index()].next != Next::Erased
    }

    /// What `record` says.
    #[inline]
    #[track_caller]
    pub fn record(&self, record: Record) -> DebugRecord {
        self.records[self.check_record(record)].record
    }

    /// The operands of `record`.
    #[inline]
    #[track_caller]
    pub fn record_operands(&self, record: Record) -> Operands<'_> {
        self.operands_in(self.records[self.check_record(record)].operands)
    }

    /// Where `record` is: before an instruction, or at the end of an unfinished block.
    /// Takes a step for each record that follows it there.
    #[track_caller]
    pub fn record_position(&self, record: Record) -> Position {
        let mut next = self.records[self.check_record(record)].next;
        loop {
            match next {
                Next::Record(index) => next = self.records[index as usize].next,
                Next::End(Anchor::Inst(index)) => return Position::Before(self.inst_handle(index)),
                Next::End(Anchor::Trailing(index)) => return Position::End(self.block_handle(index)),
                Next::Erased => unreachable!("an erased record is on no list"),
            }
        }
    }

    /// Creates a record at `position`.
    #[doc(alias = "insertDbgRecordBefore")]
    #[track_caller]
    pub fn insert_record(&mut self, position: Position, record: DebugRecord, operands: &[Value]) -> Record {
        let (block, next) = self.resolve(position);
        let anchor = Anchor::before(next, block);
        let new = self.new_record(record, operands);
        match position {
            Position::After(_) | Position::Start(_) => self.prepend_records(new.index, anchor),
            Position::Before(_) | Position::End(_) => {
                let earlier = std::mem::replace(self.first_record_mut(anchor), NONE);
                self.prepend_records(new.index, anchor);
                if earlier != NONE {
                    self.prepend_records(earlier, anchor);
                }
            }
        }
        new
    }

    /// Changes what `record` says, and its operands.
    #[track_caller]
    pub fn set_record(&mut self, record: Record, data: DebugRecord, operands: &[Value]) {
        let old = self.records[self.check_record(record)].operands;
        self.check_parts(data, operands);
        if operands.len() == old.len as usize {
            old.range().zip(operands).for_each(|(at, value)| self.retarget_use(at as u32, value.raw));
        } else {
            self.unlink_uses(old);
            let new = self.new_operands(User::record(record.index), operands.iter().map(|value| value.raw));
            self.records[record.index()].operands = new;
        }
        self.records[record.index()].record = data;
        self.count_edit(Aspect::All);
    }

    /// Erases `record`.
    #[track_caller]
    pub fn erase_record(&mut self, record: Record) {
        let RecordData { operands, prev, next, .. } = self.records[self.check_record(record)];
        let following = self.following_record(next);
        self.records[following as usize].prev = prev;
        match self.records[prev as usize].next {
            Next::End(anchor) => *self.first_record_mut(anchor) = if prev == record.index { NONE } else { following },
            _ => self.records[prev as usize].next = next,
        }
        self.unlink_uses(operands);
        self.records[record.index()].next = Next::Erased;
        self.count_edit(Aspect::All);
    }

    /// Moves the records before `from` to just before `to`, ahead of those already there.
    #[track_caller]
    pub fn move_records_before(&mut self, from: Inst, to: Inst) {
        if self.check_inst(from) != self.check_inst(to) {
            self.move_records(Anchor::Inst(from.index), Anchor::Inst(to.index));
            self.count_edit(Aspect::All);
        }
    }

    #[inline]
    #[track_caller]
    fn check_record(&self, record: Record) -> usize {
        if record.stamp != self.stamp {
            self.foreign_handle("debug record", record.stamp);
        }
        assert!(self.contains_record(record), "this debug record was erased: ask `contains_record` before you use it");
        record.index()
    }

    #[inline]
    #[track_caller]
    fn check_parts(&self, record: DebugRecord, operands: &[Value]) {
        self.check_values(operands);
        self.cx.assert_owns(record.variable);
        self.cx.assert_owns(record.expression);
        self.cx.assert_owns(record.loc);
        if let RecordKind::Assign { id, address_expression } = record.kind {
            self.cx.assert_owns_all(&[id, address_expression]);
        }
    }

    /// A list of one record, on no anchor yet.
    #[track_caller]
    fn new_record(&mut self, record: DebugRecord, operands: &[Value]) -> Record {
        self.check_parts(record, operands);
        let index = next_index(&self.records);
        let operands = self.new_operands(User::record(index), operands.iter().map(|value| value.raw));
        self.records.push(RecordData { record, operands, prev: index, next: Next::Erased });
        self.count_edit(Aspect::All);
        Record { index, stamp: self.stamp }
    }

    #[inline]
    fn record_list(&self, first: u32) -> impl Iterator<Item = Record> + Clone + '_ {
        let next =
            |&index: &u32| if let Next::Record(next) = self.records[index as usize].next { Some(next) } else { None };
        successors(linked(first), next).map(|index| Record { index, stamp: self.stamp })
    }

    /// The record whose `prev` is the one with this `next`.
    fn following_record(&mut self, next: Next) -> u32 {
        match next {
            Next::Record(index) => index,
            Next::End(anchor) => *self.first_record_mut(anchor),
            Next::Erased => unreachable!("an erased record is on no list"),
        }
    }

    #[inline]
    fn first_record_mut(&mut self, anchor: Anchor) -> &mut u32 {
        match anchor {
            Anchor::Inst(index) => &mut self.notes[index as usize].first_record,
            Anchor::Trailing(index) => &mut self.blocks[index as usize].first_trailing_record,
        }
    }

    /// Moves the records of `from` ahead of those of `to`.
    #[inline]
    pub(super) fn move_records(&mut self, from: Anchor, to: Anchor) {
        if self.may_have_records()
            && let Some(first) = linked(std::mem::replace(self.first_record_mut(from), NONE))
        {
            self.prepend_records(first, to);
        }
    }

    /// Hangs the loose list that starts at `first` on `anchor`, ahead of what is there.
    fn prepend_records(&mut self, first: u32, anchor: Anchor) {
        let last = self.records[first as usize].prev;
        match linked(std::mem::replace(self.first_record_mut(anchor), first)) {
            None => self.records[last as usize].next = Next::End(anchor),
            Some(old_first) => {
                self.records[last as usize].next = Next::Record(old_first);
                self.records[first as usize].prev = std::mem::replace(&mut self.records[old_first as usize].prev, last);
            }
        }
    }

    #[track_caller]
    pub(super) fn discard_records(&mut self, anchor: Anchor) {
        while let Some(index) = linked(*self.first_record_mut(anchor)) {
            self.erase_record(Record { index, stamp: self.stamp });
        }
    }
}

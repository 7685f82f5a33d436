//! Copying a body's storage.

use std::cell::Cell;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::handle::{ARG, BLOCK, CONST, INST, RawValue};
use super::uses::User;
use super::{Arg, Body, Inst, NONE, Notes, Position, Stamp, State, Unchecked, Value};
use crate::{Op, Type};

impl Body {
    /// Whether so many instructions were erased that [`Self::compact`] would pay.
    #[doc(hidden)]
    pub fn is_sparse(&self) -> bool {
        // Not the number of slots, which debug records can raise: compacting reorders uses, and so the code.
        self.tombstones.len() > self.inst_count() + 32
    }

    /// Gives back the memory that edits have left unused, once a run of passes is over. It may [compact](Self::compact).
    #[doc(hidden)]
    pub fn trim(&mut self) {
        if self.tombstones.len() > self.inst_count() / 8 + 8 {
            self.compact();
        }
        self.scope_users = None;
        Unchecked::new(self).finish();
    }

    /// Starts to bring the body into the processor's cache, for a task that is about to walk it.
    ///
    /// A walk follows links, so it waits for one miss after another, which is much of the time that a quick pass
    /// spends on a small function. These reads are independent, and overlap.
    #[doc(hidden)]
    pub fn prefetch(&self) {
        fn touch<T>(items: &[T], read: impl Fn(&T) -> u32) -> u32 {
            const LINE_BYTES: usize = 64;
            // Further into a large body, the processor's own prefetching takes over.
            const MAX_LINES: usize = 64;
            items.iter().step_by(LINE_BYTES / size_of::<T>()).take(MAX_LINES).map(read).fold(0, u32::wrapping_add)
        }
        std::hint::black_box([
            touch(&self.blocks, |block| block.next),
            touch(&self.slots, |slot| slot.operands.len),
            touch(&self.places, |place| place.next),
            touch(&self.operands, |operand| operand.next),
        ]);
    }

    /// Replaces all the code by `unreachable`, in a function that nothing can call. Every handle goes stale.
    #[doc(hidden)]
    pub fn discard_code(&mut self) {
        let mut empty = Body::new(self.shared_cx(), self.function, self.signature);
        let entry = empty.append_block();
        empty.at_end(entry).unreachable();
        empty.pending = std::mem::take(&mut self.pending);
        *self = empty;
    }

    /// Frees the slots of what was erased, and lays the rest out in order. Every plain handle into the body goes
    /// stale, so only the pass manager does this, between passes.
    pub fn compact(&mut self) {
        self.rebuild(self.signature, self.args());
    }

    /// Compacts the body, and gives it `signature`, whose parameters are those of `kept`. The other arguments
    /// must be unused. If the result is now `void`, returns the values that were returned.
    pub(crate) fn rebuild(&mut self, signature: Type, kept: impl Iterator<Item = Arg>) -> Vec<Value> {
        self.spell_journal();
        let mut dense = Body::new(self.shared_cx(), self.function, signature);
        let operand_count = self.all_insts().map(|inst| self.operands(inst).len()).sum();
        Unchecked::new(&mut dense).reserve(self.inst_count(), operand_count);
        Unchecked::new(&mut dense).reserve_blocks(self.block_count() + 1);
        let (mut new_slot, mut new_block) = (vec![NONE; self.slots.len()], vec![NONE; self.blocks.len()]);

        for (index, arg) in (0..).zip(kept) {
            new_slot[arg.index()] = index;
            dense.notes[index as usize].name = self.name(arg);
        }
        for block in self.blocks() {
            let copy = dense.append_block();
            new_block[block.index()] = copy.index;
            dense.blocks[copy.index()].name = self.name(block);
            if let Some(address) = self.existing_address(block) {
                dense.bind_address(copy, address);
            }
            for inst in self.insts(block) {
                let index = dense.new_slot(self.slots[inst.index()]);
                dense.notes[index as usize] =
                    Notes { first_record: NONE, first_debug_use: NONE, ..self.notes[inst.index()] };
                dense.append_inst(index, copy.index);
                new_slot[inst.index()] = index;
            }
        }

        // A phi that a faulty pass left naming an erased block must still name one, for the verifier to report.
        let (gone, is_gone_named) = (dense.new_block_slot(), Cell::new(false));
        let is_dropped = |value: Value| value.raw.tag() == ARG && new_slot[value.raw.index() as usize] == NONE;
        let renumber = |value: Value| match value.raw.tag() {
            CONST => value.raw,
            ARG if is_dropped(value) => Value::from(self.cx.poison(self.ty(value))).raw,
            BLOCK if new_block[value.raw.index() as usize] == NONE => {
                is_gone_named.set(true);
                RawValue::new(BLOCK, gone)
            }
            BLOCK => RawValue::new(BLOCK, new_block[value.raw.index() as usize]),
            tag => RawValue::new(tag, new_slot[value.raw.index() as usize]),
        };
        let copy_record = |record, position, dense: &mut Body| {
            let operands: SmallVec<[Value; 2]> =
                self.record_operands(record).map(|value| renumber(value).stamped(dense.stamp)).collect();
            dense.insert_record(position, self.record(record), &operands);
        };
        for inst in self.all_insts() {
            let index = new_slot[inst.index()];
            dense.slots[index as usize].operands =
                dense.new_operands(User::inst(index), self.operands(inst).map(renumber));
            for record in self.records_before(inst) {
                copy_record(record, Position::Before(dense.inst_handle(index)), &mut dense);
            }
        }
        for block in self.blocks() {
            for record in self.trailing_records(block) {
                copy_record(record, Position::End(dense.block_handle(new_block[block.index()])), &mut dense);
            }
        }
        if is_gone_named.get() {
            dense.blocks[gone as usize].state = State::Erased;
        } else {
            dense.blocks.pop();
        }
        if self.watchers.get().is_some() {
            let mut watchers = self.lock_watchers();
            self.args().map(Value::from).filter(|&arg| is_dropped(arg)).for_each(|arg| watchers.erased(arg));
            watchers.renumbered(dense.stamp, |value| renumber(value).stamped(dense.stamp));
        }
        let stamp = dense.stamp;
        self.hand_over_narration(&mut dense, |value| {
            let new = match value.raw.tag() {
                BLOCK => &new_block,
                _ => &new_slot,
            }[value.raw.index() as usize];
            (new != NONE).then(|| RawValue::new(value.raw.tag(), new).stamped(stamp))
        });
        (dense.journal, dense.watchers) = (self.journal.take(), std::mem::take(&mut self.watchers));
        dense.addresses.lost = self.take_lost_addresses();
        (dense.pending, dense.needs_cleanup) = (std::mem::take(&mut self.pending), self.needs_cleanup);
        *self = dense;
        let returns_value = |&exit: &Inst| self.op(exit) == Op::Ret && self.operands(exit).len() == 1;
        let ends = self.blocks().take_while(|_| self.result_type().is_void()).filter_map(|block| self.last_inst(block));
        let exits: Vec<Inst> = ends.filter(returns_value).collect();
        let drop_result = |exit: Inst| {
            let returned = self.operand(exit, 0);
            self.truncate_operands(exit.index, 0);
            returned
        };
        exits.into_iter().map(drop_result).collect()
    }

    /// The values and blocks that can be used but are in no block or list: those that a loader has reserved, and
    /// in a copy [`with_erased_revived`](Self::with_erased_revived), those that were erased.
    pub(crate) fn unplaced_values(&self) -> impl Iterator<Item = Value> {
        let values = (0..).zip(&self.slots).map(|(index, slot)| (RawValue::new(INST, index), slot.state));
        let blocks = (0..).zip(&self.blocks).map(|(index, block)| (RawValue::new(BLOCK, index), block.state));
        values.chain(blocks).filter(|&(_, state)| state == State::Reserved).map(|(raw, _)| raw.stamped(self.stamp))
    }

    /// A copy that accepts this body's handles, even those of what was erased, in order to show them in a message.
    pub(crate) fn with_erased_revived(&self) -> Self {
        let revive = |state: &mut State| *state = if *state == State::Erased { State::Reserved } else { *state };
        let mut copy = self.copy_stamped(self.stamp);
        copy.narration = self.narration.clone();
        copy.slots.iter_mut().for_each(|slot| revive(&mut slot.state));
        copy.blocks.iter_mut().for_each(|block| revive(&mut block.state));
        copy
    }

    /// A second body for the same function, with handles of its own. The module knows nothing of it, nor of the
    /// globals that it asks for, unless it takes this one's place.
    pub fn duplicate(&self) -> Self {
        self.copy_stamped(self.cx.new_stamp(self.function))
    }

    fn copy_stamped(&self, stamp: Stamp) -> Self {
        Self {
            stamp,
            cx: self.shared_cx(),
            slots: self.slots.clone(),
            places: self.places.clone(),
            notes: self.notes.clone(),
            blocks: self.blocks.clone(),
            operands: self.operands.clone(),
            records: self.records.clone(),
            addresses: self.addresses.clone(),
            pending: self.pending.clone(),
            mentions: Default::default(),
            scope_users: None,
            tombstones: Vec::new(),
            journal: None,
            narration: None,
            watchers: OnceLock::new(),
            ..*self
        }
    }
}

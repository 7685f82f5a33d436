//! Copying a body's storage.

use smallvec::SmallVec;

use super::handle::{ARG, BLOCK, CONST, INST, RawValue};
use super::uses::User;
use super::{Arg, Body, Inst, NONE, Notes, Position, State, Value};
use crate::{Op, Type};

impl Body {
    /// Whether so many instructions were erased that [`Self::compact`] would pay.
    pub fn is_sparse(&self) -> bool {
        self.slots.len() > 2 * (self.inst_count + self.arg_count) as usize + 32
    }

    /// Frees the slots of what was erased, and lays the rest out in order. Every handle into the body goes stale,
    /// so only the pass manager does this, between passes.
    pub fn compact(&mut self) {
        self.rebuild(self.signature, self.args());
    }

    /// Compacts the body, and gives it `signature`, whose parameters are those of `kept`. The other arguments
    /// must be unused. If the result is now `void`, returns the values that were returned.
    pub(crate) fn rebuild(&mut self, signature: Type, kept: impl Iterator<Item = Arg>) -> Vec<Value> {
        let mut dense = Body::new(self.shared_cx(), self.function, signature);
        let operand_count = self.all_insts().map(|inst| self.operands(inst).len()).sum();
        dense.unchecked().reserve(self.inst_count(), operand_count);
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
                dense.link_inst(index, copy.index, NONE);
                new_slot[inst.index()] = index;
            }
        }

        let renumber = |value: Value| match value.raw.tag() {
            CONST => value.raw,
            ARG if new_slot[value.raw.index() as usize] == NONE => Value::from(self.cx.poison(self.ty(value))).raw,
            BLOCK => RawValue::new(BLOCK, new_block[value.raw.index() as usize]),
            tag => RawValue::new(tag, new_slot[value.raw.index() as usize]),
        };
        for inst in self.all_insts() {
            let index = new_slot[inst.index()];
            dense.slots[index as usize].operands =
                dense.new_operands(User::inst(index), self.operands(inst).map(renumber));
            for record in self.records_before(inst) {
                let operands: SmallVec<[Value; 2]> =
                    self.record_operands(record).map(|value| renumber(value).stamped(dense.stamp)).collect();
                dense.insert_record(Position::Before(dense.inst_handle(index)), self.record(record), &operands);
            }
        }
        dense.addresses.lost = self.take_lost_addresses();
        dense.unsettled = std::mem::take(&mut self.unsettled);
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
        let mut copy = Self {
            cx: self.shared_cx(),
            slots: self.slots.clone(),
            places: self.places.clone(),
            notes: self.notes.clone(),
            blocks: self.blocks.clone(),
            operands: self.operands.clone(),
            records: self.records.clone(),
            addresses: self.addresses.clone(),
            unsettled: self.unsettled.clone(),
            tombstones: Vec::new(),
            ..*self
        };
        copy.slots.iter_mut().for_each(|slot| revive(&mut slot.state));
        copy.blocks.iter_mut().for_each(|block| revive(&mut block.state));
        copy
    }
}

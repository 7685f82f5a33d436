//! What a callee that is not run does: what it writes, and what it returns. Any behaviour that its attributes allow
//! would do, so long as both sides get the same.

use planish_ir::{AllocSize, Intrinsic, MemoryKind};

use super::Sides;
use super::callees::{Behaviour, ParameterUse};
use super::refinement::peek;
use super::trial::Trial;
use super::world::Purpose;
use crate::fault::{Fault, Result};
use crate::lanes::Bits;
use crate::machine::{Callee, Exception, ExternalCall, Machine};
use crate::memory::addresses::outside_address;
use crate::memory::{Byte, Fill, Liveness, Object, ObjectKind, Place};
use crate::value::{State, Word, mix};

/// The most bytes that a callee writes at one place.
const MAX_WRITTEN: u64 = 128;

/// The most objects that it writes to without being given them.
const MAX_CLOBBERED: usize = 4;

/// The size of the memory that it returns, unless an attribute tells.
const RETURNED_SIZE: u64 = 1 << 16;

/// No target's `va_list` is larger.
const VA_LIST_SIZE: u64 = 32;

/// The numbers of a call's [decisions](Purpose::Decision). Those about its arguments follow.
pub(super) const UNWINDS: u32 = 0;
const CLOBBERS: u32 = 1;
const FIRST_ARGUMENT: u32 = 2;

/// The first of the places that stand for what calls write. No generated pointer is this high.
pub(super) const WRITTEN_PLACES: u64 = 0xfffe << 48;

/// A place for the bytes that the call with `key` writes at its `index`th address.
fn fresh_place(key: u64, index: u64) -> u64 {
    WRITTEN_PLACES | (mix(key, index) >> 40) << 24
}

/// How an event ends.
pub(super) enum Ending {
    /// The callers go on, after a return or in a landing pad.
    Continues,
    NeverReturns,
}

/// The object that `pointer` is in, if that is live, and the bytes from there to its end.
fn room_at(machine: &mut Machine, pointer: Word) -> Option<(Place, u64)> {
    let is_usable = (pointer.state - State::ADDRESS).is_empty() && pointer.bits != 0;
    let id = machine.memory.object_of(pointer).ok()?.filter(|_| is_usable)?;
    let object = &machine.memory[id];
    let offset = object.offset_of(pointer.bits, 0).filter(|_| object.liveness == Liveness::Live)?;
    Some((Place { object: id, offset }, object.size - offset))
}

/// Whether the call that is waiting has metadata which may keep its callee from any memory.
pub(super) fn has_alias_metadata(machine: &Machine) -> bool {
    machine.current_notes().is_some_and(|notes| notes.independence.is_some() || notes.tbaa.is_some())
}

/// Whether a callee cannot reach `object` of the source, unless it is given a pointer.
pub(super) fn is_hidden(sides: Sides, behaviour: &Behaviour, object: &Object) -> bool {
    match object.kind {
        _ if !object.exclusive.is_empty() => true,
        ObjectKind::Stack => behaviour.is_tail,
        ObjectKind::Variable(global) => sides.hides(global),
        _ => false,
    }
}

impl Trial<'_> {
    /// Does what `llvm.va_start` or `llvm.va_copy` asks, if that is what `call` calls. The list is arbitrary.
    pub(super) fn start_variadic(&mut self, side: usize, call: &ExternalCall) -> Result<bool> {
        let Some(called @ (Intrinsic::VA_START | Intrinsic::VA_COPY)) = call.body.intrinsic(call.inst) else {
            return Ok(false);
        };
        let (machine, mut size) = (&mut self.machines[side], VA_LIST_SIZE);
        for arg in &call.args {
            size = size.min(room_at(machine, arg.words[0]).map_or(1, |(_, room)| room));
        }
        let (list, place) = (call.args[0].words[0], fresh_place(0, 0));
        match called {
            Intrinsic::VA_START => machine.write_each(list, size, |index| Byte::lazy(place + index as u64))?,
            _ => machine.copy(list, call.args[1].words[0], size, true)?,
        }
        machine.finish_call(&[]).map(|()| true)
    }

    /// Answers a [functional](super::callees::Control::is_functional) call, on one side.
    pub(super) fn answer_functional(&mut self, side: usize, call: &ExternalCall, behaviour: &Behaviour) -> Result<()> {
        self.machines[side].evaluator.is_approximate |= behaviour.has_hidden_meaning;
        let effects = behaviour.control.effects;
        self.note_guess(side, call);
        let key = self.functional_key(side, call, behaviour)?;
        for (index, (arg, usage)) in call.args.iter().zip(&behaviour.parameters).enumerate() {
            if !arg.ty.is_ptr() || !(usage.access & effects.get(MemoryKind::Arg)).writes() || usage.copied.is_some() {
                continue;
            }
            // The other side may pass a larger object, so the size cannot depend on this one's.
            let ranges = written_ranges(usage, usage.declared.dereferenceable.clamp(1, MAX_WRITTEN));
            for (start, size) in ranges {
                let place = key.map(|key| fresh_place(key, index as u64).wrapping_add_signed(start));
                self.write(side, arg.words[0].offset(start), size, place)?;
            }
        }
        let result = match key {
            Some(key) => self.result(side, call, behaviour, key)?,
            None => Vec::new(),
        };
        self.machines[side].finish_call(&result)
    }

    /// Notes that the run depends on what the callee does, if a pass could have looked that up.
    pub(super) fn note_guess(&mut self, side: usize, call: &ExternalCall) {
        let is_defined = |function| !self.sides.programs[side].symbols().is_declaration(function);
        // A pass may have worked out what an indirect call calls.
        let may_have_body = match call.callee {
            Callee::Function(function) => is_defined(function),
            callee => callee != Callee::Asm,
        };
        self.world.borrow_mut().has_guessed_at_callee |= may_have_body;
    }

    /// A hash of all that a functional call depends on; `None` if the source is not sure of that.
    fn functional_key(&mut self, side: usize, call: &ExternalCall, behaviour: &Behaviour) -> Result<Option<u64>> {
        let effects = behaviour.control.effects;
        let mut key = if let Callee::Address(address) = call.callee { address } else { behaviour.key };
        if effects.get(MemoryKind::Other).reads() && self.writing_events > 0 {
            self.machines[side].evaluator.is_approximate |= has_alias_metadata(&self.machines[side]);
            key = mix(key, self.writing_events);
        }
        let (bytes_read, mut is_sure) = (self.world.borrow().style.bytes_read, true);
        for (arg, usage) in call.args.iter().zip(&behaviour.parameters) {
            let machine = &mut self.machines[side];
            let keeps_address = usage.is_address_captured && usage.copied.is_none() && !effects.writes();
            for &word in arg.words.iter().filter(|_| !arg.ty.is_ptr() || keeps_address) {
                is_sure &= word.is_known() || arg.ty.is_ptr() && word.state == State::ADDRESS;
                key = mix(key, if arg.ty.is_ptr() { comparable_address(machine, word) } else { word.bits });
            }
            let reads = (usage.access & effects.get(MemoryKind::Arg)).reads() && usage.initializes.is_empty();
            if !arg.ty.is_ptr() || !reads && usage.copied.is_none() || arg.words[0].is_known() && arg.words[0].bits == 0
            {
                continue;
            }
            let size = bytes_read.min(usage.copied.unwrap_or(usage.declared.dereferenceable.max(4)));
            let Some((place, _)) = room_at(machine, arg.words[0]).filter(|&(_, room)| room >= size) else {
                is_sure &= size == 0;
                continue;
            };
            if side == 0 {
                machine.access_range(arg.words[0], size, false)?;
            }
            for byte in (0..size).filter_map(|offset| peek(&mut machine.memory, place.after(offset), 1)) {
                is_sure &= byte.is_known();
                key = mix(key, byte.bits);
            }
        }
        self.label(key, side, call);
        Ok((is_sure || side == 1).then_some(key))
    }

    /// Writes lazy bytes from `place` on, or poison, if there is room for them. Only the source's write is checked:
    /// the callee makes it only on inputs where it is allowed there.
    fn write(&mut self, side: usize, pointer: Word, size: u64, place: Option<u64>) -> Result<()> {
        let machine = &mut self.machines[side];
        let byte =
            |index: usize| place.map_or(Byte::of(Word::POISON, 0, 1), |it| Byte::lazy(it.wrapping_add(index as u64)));
        let Some((start, room)) = room_at(machine, pointer) else { return Ok(()) };
        if machine.memory[start.object].is_constant {
            return Ok(());
        }
        if side == 0 {
            return machine.write_each(pointer, size, byte);
        }
        machine.memory.for_each_run(start, size.min(room), true, |done, run| {
            run.iter_mut().enumerate().for_each(|(at, old)| *old = byte(done + at));
        })
    }

    fn result(&mut self, side: usize, call: &ExternalCall, behaviour: &Behaviour, key: u64) -> Result<Vec<Word>> {
        if call.site.result_shape.words > 0 {
            self.note_guess(side, call);
        }
        if let Some(index) = behaviour.returned {
            return Ok(returned_argument(&self.machines[side], call, index));
        }
        let shape = &call.site.result_shape;
        let mut words = self.world.borrow_mut().value(shape, &behaviour.result, |index| Purpose::Result(key, index));
        if side == 0 && !behaviour.allocates {
            // The search may have changed the value to one that only the target's declaration rules out.
            self.machines[0].apply_promises(&mut words, shape, &behaviour.result)?;
        }
        if !behaviour.allocates || words.len() != 1 || words[0].bits == 0 {
            return Ok(words);
        }
        let machine = &mut self.machines[side];
        let mut size =
            RETURNED_SIZE.max(behaviour.result.dereferenceable).max(behaviour.result.dereferenceable_or_null);
        if let Some(AllocSize { size: each, count }) = behaviour.allocated_size {
            let mut number = |index: u32| machine.evaluator.decide(call.args[index as usize].words[0]);
            size = number(each)?.checked_mul(count.map_or(Ok(1), number)?).ok_or(Fault::OutOfMemory)?;
        }
        let fill = Fill::Lazy(fresh_place(key, u64::MAX));
        Ok(vec![machine.allocate_filled(size, behaviour.result.align.max(64), fill)?])
    }

    /// Does what an event does, to each side that has made the call. The error tells which side failed.
    pub(super) fn answer_event(
        &mut self,
        calls: &[&ExternalCall],
        behaviour: &Behaviour,
    ) -> std::result::Result<Ending, (usize, Fault)> {
        self.events += 1;
        if !behaviour.control.effects.reads() {
            self.write_only_callees.push(behaviour.key);
        }
        let (key, control, style) = (mix(behaviour.key, self.events), behaviour.control, self.world.borrow().style);
        self.label(key, 0, calls[0]);
        self.write_arguments(calls, behaviour, key).map_err(|fault| (0, fault))?;
        if control.effects.get(MemoryKind::Other).writes() {
            self.writing_events += 1;
            if !has_alias_metadata(&self.machines[0]) && self.world.borrow_mut().decide(key, CLOBBERS, style.clobbering)
            {
                self.clobber(calls, behaviour, key).map_err(|fault| (0, fault))?;
            }
        }
        let chance = if control.never_returns { 8 } else { style.unwinding };
        if !control.never_unwinds && self.world.borrow_mut().decide(key, UNWINDS, chance) {
            return self.throw(calls.len(), key).map(|()| Ending::Continues);
        }
        if control.never_returns {
            return Ok(Ending::NeverReturns);
        }
        for (side, call) in calls.iter().enumerate() {
            let result = self.result(side, call, behaviour, key);
            result.and_then(|result| self.machines[side].finish_call(&result)).map_err(|fault| (side, fault))?;
        }
        Ok(Ending::Continues)
    }

    fn write_arguments(&mut self, calls: &[&ExternalCall], behaviour: &Behaviour, key: u64) -> Result<()> {
        for (index, (arg, usage)) in calls[0].args.iter().zip(&behaviour.parameters).enumerate() {
            let may_write = (usage.access & behaviour.control.effects.get(MemoryKind::Arg)).writes();
            if !arg.ty.is_ptr() || !may_write || usage.copied.is_some() {
                continue;
            }
            let Some((place, room)) = room_at(&mut self.machines[0], arg.words[0]) else { continue };
            // A local is most often given to a callee to be filled in.
            let object = &self.machines[0].memory[place.object];
            let (chance, usual) =
                if object.is_movable { (13, MAX_WRITTEN) } else { (self.world.borrow().style.clobbering / 2, 8) };
            let size = match usage.declared.dereferenceable {
                _ if object.is_constant => continue,
                _ if !self.world.borrow_mut().decide(key, FIRST_ARGUMENT + index as u32, chance) => 0,
                0 => usual.min(room),
                promised => promised.min(MAX_WRITTEN).min(room),
            };
            for (start, size) in written_ranges(usage, size) {
                let place = fresh_place(key, index as u64).wrapping_add_signed(start);
                for (side, call) in calls.iter().enumerate() {
                    self.write(side, call.args[index].words[0].offset(start), size, Some(place))?;
                }
            }
        }
        Ok(())
    }

    /// Overwrites some of what either side has accessed, and of the locals that have escaped.
    fn clobber(&mut self, calls: &[&ExternalCall], behaviour: &Behaviour, key: u64) -> Result<()> {
        // The attributes of the parameters decide about these.
        let pointers = calls[0].args.iter().filter(|arg| arg.ty.is_ptr());
        let given: Vec<_> =
            pointers.filter_map(|arg| Some(room_at(&mut self.machines[0], arg.words[0])?.0.object)).collect();
        let (side_count, mut places) = (calls.len(), Vec::new());
        for machine in &self.machines[..side_count] {
            let objects = machine.memory.visited.iter().rev().take(8 * MAX_CLOBBERED).map(|&id| &machine.memory[id]);
            for object in objects.filter(|object| !object.is_movable && !object.accessed.is_empty()) {
                places.push((
                    [Word::new(object.base + object.accessed.start); 2],
                    object.accessed.end - object.accessed.start,
                ));
            }
        }
        for pair in self
            .refinement
            .escaped
            .iter()
            .filter(|pair| pair.escape.writes() && pair.is_current(&self.machines[0].memory))
        {
            let [source, target] = [0, 1].map(|side| self.machines[side].memory.pointer_to(pair.objects[side], 64));
            places.push(([source, target.offset(pair.shift as i64)], self.machines[0].memory[pair.objects[0]].size));
        }
        let mut rng = fastrand::Rng::with_seed(self.world.borrow().hash(key));
        rng.shuffle(&mut places);
        for (index, (pointers, size)) in places.into_iter().take(MAX_CLOBBERED).enumerate() {
            let Some((place, room)) = room_at(&mut self.machines[0], pointers[0]) else { continue };
            let object = &self.machines[0].memory[place.object];
            if object.is_constant
                || given.contains(&object.id)
                || !object.invariant.is_empty()
                || is_hidden(self.sides, behaviour, object)
            {
                continue;
            }
            for (side, pointer) in pointers.into_iter().enumerate().take(side_count) {
                self.write(side, pointer, size.min(room).min(MAX_WRITTEN), Some(fresh_place(!key, index as u64)))?;
            }
        }
        Ok(())
    }

    fn throw(&mut self, side_count: usize, key: u64) -> std::result::Result<(), (usize, Fault)> {
        let (hash, symbols) = (self.world.borrow().hash(key), self.sides.programs[0].symbols());
        let pointer = Word::new(outside_address(hash, symbols.data_layout().pointer_width(0)));
        let candidates = self.machines[0].types_with_handlers();
        let thrown = candidates.get((hash >> 32) as usize % (candidates.len() + 1));
        let thrown = thrown.map_or([None; 2], |&type_info| self.sides.pair(0, type_info));
        for (side, thrown) in thrown.into_iter().enumerate().take(side_count) {
            let exception = Exception { pointer, types: thrown.into_iter().collect() };
            self.machines[side].throw(exception).map_err(|fault| (side, fault))?;
        }
        Ok(())
    }
}

/// The argument at `index`, in the type of the call's result, which may have other lanes.
fn returned_argument(machine: &Machine, call: &ExternalCall, index: usize) -> Vec<Word> {
    let (shape, words) = (&call.site.result_shape, &call.args[index].words);
    let (&[from], &[to]) = (&call.site.args[index].2.parts[..], &shape.parts[..]) else { return words.to_vec() };
    if from.lanes == to.lanes {
        return words.to_vec();
    }
    let mut result = vec![Word::POISON; shape.words as usize];
    Bits::pack(from, words, machine.memory.encoding.is_big_endian).unpack(to, &mut result);
    result
}

/// The offsets and sizes that a callee writes through an argument: `size` bytes, and what it promises to initialize.
fn written_ranges(usage: &ParameterUse, size: u64) -> impl Iterator<Item = (i64, u64)> {
    let promised = usage.initializes.iter().map(|&(start, end)| (start, end.abs_diff(start)));
    [(0, size)].into_iter().chain(promised).filter(|&(_, size)| size > 0)
}

/// The address of a pointer that both sides share. All others count as one.
fn comparable_address(machine: &mut Machine, pointer: Word) -> u64 {
    let object = machine.memory.object_of(pointer).ok().flatten();
    if object.is_some_and(|id| machine.memory[id].is_movable) { 1 } else { pointer.bits }
}

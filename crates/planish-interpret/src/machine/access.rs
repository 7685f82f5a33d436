//! The rules that every access to memory must keep.

use planish_ir::Md;

use super::Machine;
use crate::code::Notes;
use crate::fault::{Fault, Result, Rule, require};
use crate::memory::{Byte, Liveness, ObjectKind, Place, ScopedAccess, cover};
use crate::value::{Mode, ObjectId, State, Word};

/// An access is checked against the metadata of this many of the innermost calls that have any.
const MAX_SCOPE_LOGS: usize = 16;

/// Clang puts the accesses to a loop's own scalar variables in its access group too. Stack slots of up to this size
/// are taken to be such variables.
const MAX_SCALAR_SLOT: u64 = 16;

impl<'p> Machine<'p> {
    /// The place of a load; `None` if it gives poison without reading anything.
    #[inline]
    pub(super) fn access_for_load(
        &mut self,
        pointer: Word,
        size: u64,
        align: u64,
        notes: Option<&'p Notes>,
    ) -> Result<Option<Place>> {
        if size == 0 {
            return Ok(None);
        }
        let place = self
            .access(pointer, size, align, false, notes)
            .and_then(|place| self.check_types(place, size, notes.and_then(|notes| notes.tbaa), false).map(|()| place));
        match place {
            Err(fault) if self.loads_poison(fault) => Ok(None),
            place => place.map(Some),
        }
    }

    /// Whether a read that breaks a rule gives poison instead. Passes may speculate such reads.
    pub(super) fn loads_poison(&self, fault: Fault) -> bool {
        match fault {
            Fault::Undefined(Rule::OutsideLifetime) => true,
            Fault::Undefined(Rule::ForbiddenRead | Rule::TypeBasedAliasing) => self.mode() == Mode::Target,
            _ => false,
        }
    }

    /// Where `size` bytes at `pointer` are, if they are inside a live object.
    #[inline]
    pub(super) fn locate(&mut self, pointer: Word, size: u64, notes: Option<&Notes>) -> Result<Place> {
        if !(pointer.state - State::ADDRESS).is_empty() {
            require(pointer.is_defined(), Rule::PoisonAddress)?;
            self.evaluator.is_approximate = true;
        }
        require(pointer.bits != 0 || notes.is_some_and(|notes| notes.null_is_valid), Rule::NullAddress)?;
        let Some(id) = self.memory.object_of(pointer)? else {
            return Err(Fault::Undefined(match pointer.provenance.object {
                ObjectId::NOTHING => Rule::NullAddress,
                ObjectId::ANY => Rule::OutOfBounds,
                _ => Rule::UseAfterFree,
            }));
        };
        let object = &self.memory[id];
        // A number that is the address of a local is one only by chance.
        self.evaluator.is_approximate |= object.is_movable && pointer.is_known() && self.evaluator.is_source();
        require(object.liveness != Liveness::Freed, Rule::UseAfterFree)?;
        let offset = object.offset_of(pointer.bits, size).ok_or(Rule::OutOfBounds)?;
        require(object.liveness == Liveness::Live, Rule::OutsideLifetime)?;
        Ok(Place { object: id, offset })
    }

    /// Checks and records an access, but for its type.
    #[inline]
    pub(super) fn access(
        &mut self,
        pointer: Word,
        size: u64,
        align: u64,
        is_write: bool,
        notes: Option<&'p Notes>,
    ) -> Result<Place> {
        let place = self.locate(pointer, size, notes)?;
        require(pointer.bits & (align - 1) == 0, Rule::Misaligned)?;
        let (object, range) = (&mut self.memory[place.object], place.offset..place.offset + size);
        if is_write {
            let is_invariant = object.invariant.iter().any(|it| it.start < range.end && range.start < it.end);
            require(!object.is_constant && !is_invariant, Rule::WriteToConstant)?;
        }
        if !object.is_movable {
            cover(&mut object.accessed, range);
            self.memory.need(place, size);
        }
        if !self.restrictions.is_idle() && !notes.is_some_and(|notes| notes.is_invariant) {
            self.restrictions.check(pointer.provenance.basis, place, size, is_write, &self.memory)?;
        }
        if !self.scope_logs.is_empty() {
            self.check_scopes(place, size, is_write)?;
        }
        match notes {
            Some(notes) if notes.is_volatile || notes.is_invariant || notes.becomes_invariant => {
                self.note_special_access(place, size, is_write, notes).map(|()| place)
            }
            _ => Ok(place),
        }
    }

    fn note_special_access(&mut self, place: Place, size: u64, is_write: bool, notes: &Notes) -> Result<()> {
        let object = &mut self.memory[place.object];
        if let Some(trace) = self.trace.as_mut().filter(|_| notes.is_volatile && !object.is_movable) {
            trace.volatile.push((object.base + place.offset, size, is_write));
        }
        // These promises are about more than one pointer's accesses can show, so only a comparison's source keeps them.
        if self.evaluator.is_source() && !object.is_constant && (notes.is_invariant || notes.becomes_invariant) {
            let range = place.offset..place.offset + size;
            require(!notes.is_invariant || !is_write && object.written_at == 0, Rule::WriteToConstant)?;
            if !object.invariant.contains(&range) {
                object.invariant.push(range);
            }
        }
        Ok(())
    }

    /// Checks an access against the metadata of the instruction that each call in progress is running.
    fn check_scopes(&mut self, place: Place, size: u64, is_write: bool) -> Result<()> {
        let now = self.memory.tick();
        for index in (0..self.scope_logs.len()).rev().take(MAX_SCOPE_LOGS) {
            let depth = self.scope_logs[index].0;
            let notes = self.frames[depth].linked.code.notes(self.pc_at(depth));
            let object = &self.memory[place.object];
            let Some(claims) = notes.and_then(|notes| notes.independence.as_ref()) else { continue };
            let is_callees_own = self.frames.get(depth + 1).is_some_and(|callee| object.born_at > callee.started_at);
            if object.is_constant || is_callees_own {
                continue;
            }
            let is_parallel = object.kind != ObjectKind::Stack || object.size > MAX_SCALAR_SLOT;
            let access = ScopedAccess { claims, base: object.base, place, size, is_write, is_parallel };
            self.scope_logs[index].1.check(access, now)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_types(&mut self, place: Place, size: u64, tag: Option<Md>, is_write: bool) -> Result<()> {
        let (cx, mode, types) = (self.program.symbols().cx(), self.evaluator.mode, &mut self.types);
        let Some(tag) = tag else {
            let forgets = is_write && mode != Mode::Source && !types.is_unused();
            let forget = |_, run: &mut [Byte]| run.iter_mut().for_each(|byte| byte.types = 0);
            return if forgets { self.memory.for_each_run(place, size, false, forget) } else { Ok(()) };
        };
        let mut is_allowed = true;
        if !self.memory[place.object].is_constant {
            self.memory
                .for_each_run(place, size, false, |_, run| is_allowed &= types.access(cx, mode, run, tag, is_write))?;
        }
        require(is_allowed, Rule::TypeBasedAliasing)
    }
}

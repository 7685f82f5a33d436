//! Memory: objects with bounds and lifetimes, whose bytes keep poison and provenance.
//!
//! This module stores and finds. The machine decides which accesses are allowed, with the help of [`Restrictions`],
//! [`ScopeLog`] and [`Types`].

pub(crate) mod addresses;
mod byte;
mod constants;
mod object;
mod restrictions;
mod scopes;
mod types;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use addresses::{LARGE_GLOBALS, NARROW_LOCALS, OWN_GLOBALS, Region, WIDE_LOCALS, outside_window};
pub(crate) use byte::{Byte, Encoding};
pub(crate) use constants::{global_layout, is_mergeable};
pub(crate) use object::{Fill, Liveness, Object, ObjectKind, PAGE_SIZE, cover};
use planish_ir::{Const, Global, Symbols};
pub(crate) use restrictions::{Mark, Restrictions};
use rustc_hash::FxHashMap;
pub(crate) use scopes::{ScopeLog, ScopedAccess};
pub(crate) use types::Types;

use crate::code::Promises;
use crate::fault::{Fault, Result};
use crate::value::{Mode, ObjectId, Provenance, Scalar, State, Word, low_bits};

/// The bits of an [`ObjectId`] that hold the slot.
const SLOT_BITS: u32 = 24;
/// The slots of [`ObjectId::ANY`] and [`ObjectId::NOTHING`].
const RESERVED_SLOTS: usize = 2;
/// How many objects are freed before the slot of the first is used again.
const QUARANTINE: usize = 256;

/// What a function finds around it when it is run alone. Both sides of a comparison share one.
pub(crate) trait Outside {
    /// The address of `global`, unless each side may choose its own.
    fn place(&mut self, side: Mode, global: Global) -> Option<(u64, Sharing)>;

    /// The global that was placed around `address`.
    fn global_at(&self, side: Mode, address: u64) -> Option<Global>;

    /// Replaces the lazy ones among `bytes`, which are about to be loaded as a `scalar`.
    fn resolve(&mut self, bytes: &mut [Byte], scalar: Scalar, promises: Option<&Promises>);
}

/// What the two sides share of a global, besides its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Nothing: even that is a free choice, which both happen to make alike.
    Nothing,
    /// Its identity. It starts with its initializer.
    Identity,
    /// Its identity, and contents that are made on demand.
    Contents,
}

/// A byte of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) object: ObjectId,
    pub(crate) offset: u64,
}

impl Place {
    pub(crate) fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

pub(crate) struct Memory<'p> {
    symbols: &'p Symbols,
    pub(crate) encoding: Encoding,
    pub(crate) outside: Option<Rc<RefCell<dyn Outside + 'p>>>,
    /// Counts allocations, writes and other events whose order matters.
    pub(crate) clock: u64,
    /// About how many of the host's bytes the objects take, and how many they may.
    used: u64,
    pub(crate) limit: u64,
    objects: Vec<Object>,
    free_slots: VecDeque<u32>,
    /// The object of each global or `blockaddress`. These last from one run to the next.
    symbol_objects: FxHashMap<Const, ObjectId>,
    globals: Region,
    large_globals: Region,
    globals_by_address: Vec<(u64, ObjectId)>,
    /// The regions for narrow and for wide pointers, each with its objects by address. Some of those are gone.
    locals: [(Region, Vec<(u64, ObjectId)>); 2],
    windows: FxHashMap<u64, ObjectId>,
    /// The variables and windows that this run has accessed, in order.
    pub(crate) visited: Vec<ObjectId>,
}

impl Index<ObjectId> for Memory<'_> {
    type Output = Object;

    /// The object in the slot of `id`. Unless [`Memory::exists`], that is a later one.
    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[slot(id)]
    }
}

impl IndexMut<ObjectId> for Memory<'_> {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[slot(id)]
    }
}

#[inline]
fn slot(id: ObjectId) -> usize {
    (id.0 & ((1 << SLOT_BITS) - 1)) as usize
}

impl<'p> Memory<'p> {
    pub(crate) fn new(symbols: &'p Symbols, mode: Mode, limit: u64) -> Self {
        let reserved = || {
            let mut object = Object::new(ObjectKind::Heap, 0, 0, Fill::Undef);
            object.liveness = Liveness::Freed;
            object
        };
        Self {
            symbols,
            encoding: Encoding { is_big_endian: symbols.data_layout().is_big_endian(), mode },
            outside: None,
            clock: 0,
            used: 0,
            limit,
            objects: std::iter::repeat_with(reserved).take(RESERVED_SLOTS).collect(),
            free_slots: VecDeque::new(),
            symbol_objects: FxHashMap::default(),
            globals: Region(OWN_GLOBALS),
            large_globals: Region(LARGE_GLOBALS),
            globals_by_address: Vec::new(),
            locals: [NARROW_LOCALS, WIDE_LOCALS].map(|range| (Region(range), Vec::new())),
            windows: FxHashMap::default(),
            visited: Vec::new(),
        }
    }

    /// Forgets a run. Globals keep their objects and addresses, and get their first contents back.
    pub(crate) fn reset(&mut self) {
        for (index, range) in [NARROW_LOCALS, WIDE_LOCALS].into_iter().enumerate() {
            while let Some((_, id)) = self.locals[index].1.pop() {
                self.free(id);
            }
            self.locals[index].0 = Region(range);
        }
        while let Some(id) = self.visited.pop() {
            if self[id].kind == ObjectKind::Outside {
                self.windows.remove(&self.objects[slot(id)].base);
                self.clear(id);
                self.free_slots.push_back(slot(id) as u32);
            } else if !self[id].is_constant || matches!(self[id].fill, Fill::Lazy(_)) {
                self.clear(id);
            }
            let object = &mut self[id];
            (object.written_at, object.accessed, object.needed, object.is_visited) = (0, 0..0, 0..0, false);
            (object.has_limited_capture, object.is_dead_on_return, object.is_dead_on_unwind) = (false, false, false);
            object.liveness = if object.kind == ObjectKind::Outside { Liveness::Freed } else { Liveness::Live };
        }
    }

    #[inline]
    pub(crate) fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Counts `bytes` of the host's memory against the limit.
    #[inline]
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used += bytes as u64;
        if self.used > self.limit { Err(Fault::OutOfMemory) } else { Ok(()) }
    }

    /// Whether the slot of `id` still describes that object, live or not.
    #[inline]
    pub(crate) fn exists(&self, id: ObjectId) -> bool {
        self[id].id == id && slot(id) >= RESERVED_SLOTS
    }

    fn insert(&mut self, mut object: Object) -> Result<ObjectId> {
        if self.free_slots.len() > QUARANTINE
            && let Some(slot) = self.free_slots.pop_front()
        {
            let old = &mut self.objects[slot as usize];
            object.id = ObjectId(old.id.0.wrapping_add(1 << SLOT_BITS));
            object.inherit_buffer(old);
            *old = object;
            return Ok(old.id);
        }
        if self.objects.len() >> SLOT_BITS != 0 {
            return Err(Fault::OutOfMemory);
        }
        self.charge(size_of::<Object>())?;
        let id = ObjectId(self.objects.len() as u32);
        object.id = id;
        self.objects.push(object);
        Ok(id)
    }

    /// A new stack or heap object, for pointers of `width` bits.
    pub(crate) fn allocate(&mut self, kind: ObjectKind, size: u64, align: u64, fill: Fill, width: u32) -> Result<Word> {
        let region = usize::from(width == 64);
        let mut object = Object::new(kind, self.locals[region].0.take(size, align)?, size, fill);
        object.born_at = self.tick();
        let (base, id) = (object.base, self.insert(object)?);
        let (objects, by_address) = (&self.objects, &mut self.locals[region].1);
        if by_address.len() >= 2 * objects.len() {
            by_address.retain(|&(base, id)| objects[slot(id)].base == base);
        }
        by_address.push((base, id));
        Ok(self.pointer_to(id, width))
    }

    /// Ends the life of a stack or heap object, or of a window, if it has not ended yet.
    pub(crate) fn free(&mut self, id: ObjectId) {
        if !self.exists(id) || self[id].liveness == Liveness::Freed {
            return;
        }
        self.clear(id);
        self[id].liveness = Liveness::Freed;
        if self[id].kind != ObjectKind::Outside {
            self.free_slots.push_back(slot(id) as u32);
        }
    }

    /// Returns an object's bytes to its fill.
    pub(crate) fn clear(&mut self, id: ObjectId) {
        self.used -= (self[id].clear() * size_of::<Byte>()) as u64;
        self[id].written_at = self.tick();
    }

    /// A pointer of `width` bits to the start of an object.
    pub(crate) fn pointer_to(&self, id: ObjectId, width: u32) -> Word {
        let object = &self[id];
        let pointer = Word { provenance: Provenance { object: id, basis: 0 }, ..Word::new(object.base) };
        if !object.is_movable || self.encoding.mode != Mode::Source {
            return pointer;
        }
        Word { unknown: low_bits(width) & !low_bits(object.base.trailing_zeros()), state: State::ADDRESS, ..pointer }
    }

    /// The object that `pointer` has the provenance of, or else the one at its address.
    #[inline]
    pub(crate) fn object_of(&mut self, pointer: Word) -> Result<Option<ObjectId>> {
        match pointer.provenance.object {
            ObjectId::ANY => self.object_at(pointer.bits),
            id => Ok(self.exists(id).then_some(id)),
        }
    }

    /// The object that `address` is in, or just past.
    pub(crate) fn object_at(&mut self, address: u64) -> Result<Option<ObjectId>> {
        let [(_, narrow), (_, wide)] = &self.locals;
        for by_address in [narrow, wide, &self.globals_by_address] {
            if let Some(&(_, id)) = by_address[..by_address.partition_point(|&(base, _)| base <= address)].last()
                && self.exists(id)
                && self[id].offset_of(address, 0).is_some()
            {
                return Ok(Some(id));
            }
        }
        let Some(outside) = &self.outside else { return Ok(None) };
        let Some((base, size)) = outside_window(address) else {
            let global = outside.borrow().global_at(self.encoding.mode, address);
            return global.map(|global| self.global(global)).transpose();
        };
        if let Some(&id) = self.windows.get(&base) {
            return Ok(Some(id));
        }
        let mut window = Object::new(ObjectKind::Outside, base, size, Fill::Lazy(base));
        window.is_movable = false;
        let id = self.insert(window)?;
        self.windows.insert(base, id);
        self.visited.push(id);
        Ok(Some(id))
    }

    /// Notes that the run relies on the `size` bytes at `place`.
    #[inline]
    pub(crate) fn need(&mut self, place: Place, size: u64) {
        self.visit(place.object);
        cover(&mut self[place.object].needed, place.offset..place.offset + size);
    }

    /// Notes that the run may change the object, which [`Self::reset`] must then undo.
    #[inline]
    pub(crate) fn visit(&mut self, id: ObjectId) {
        let object = &mut self.objects[slot(id)];
        if !object.is_visited && matches!(object.kind, ObjectKind::Variable(_)) {
            object.is_visited = true;
            self.visited.push(id);
        }
    }

    /// The bytes from `place` to the end of its page.
    #[inline]
    pub(crate) fn bytes_mut(&mut self, place: Place, is_write: bool) -> Result<&mut [Byte]> {
        let index = place.offset / PAGE_SIZE;
        if self[place.object].page_mut(index).bytes.is_empty() {
            self.fill_page(place.object, index)?;
        }
        let now = if is_write { self.tick() } else { 0 };
        let object = &mut self[place.object];
        object.written_at = object.written_at.max(now);
        let page = object.page_mut(index);
        page.written_at = page.written_at.max(now);
        Ok(&mut page.bytes[(place.offset % PAGE_SIZE) as usize..])
    }

    fn fill_page(&mut self, id: ObjectId, index: u64) -> Result<()> {
        self.visit(id);
        let start = index * PAGE_SIZE;
        let len = PAGE_SIZE.min(self[id].size - start);
        let mut bytes = std::mem::take(&mut self[id].page_mut(index).bytes);
        match self[id].fill {
            Fill::Undef => bytes.resize(len as usize, Byte::undef()),
            Fill::Zero => bytes.resize(len as usize, Byte::new(0)),
            Fill::Lazy(first) => bytes.extend((start..start + len).map(|at| Byte::lazy(first.wrapping_add(at)))),
            Fill::Missing(variable) => return Err(Fault::MissingVariable(variable)),
            Fill::Initializer(constant) => {
                bytes.resize(len as usize, Byte::new(0));
                self.write_constant(constant, start, &mut bytes)?;
            }
        }
        *self[id].page_mut(index) = object::Page { bytes, written_at: 0 };
        self.charge(len as usize * size_of::<Byte>())
    }

    /// Calls `visit` for each run of the `len` bytes at `place`, with how many come before it.
    #[inline]
    pub(crate) fn for_each_run(
        &mut self,
        place: Place,
        len: u64,
        is_write: bool,
        mut visit: impl FnMut(usize, &mut [Byte]),
    ) -> Result<()> {
        let mut done = 0;
        while done < len {
            let bytes = self.bytes_mut(place.after(done), is_write)?;
            let count = bytes.len().min((len - done) as usize);
            visit(done as usize, &mut bytes[..count]);
            done += count as u64;
        }
        Ok(())
    }

    pub(crate) fn read(&mut self, place: Place, out: &mut [Byte]) -> Result<()> {
        self.for_each_run(place, out.len() as u64, false, |at, run| out[at..at + run.len()].copy_from_slice(run))
    }

    pub(crate) fn write(&mut self, place: Place, bytes: &[Byte]) -> Result<()> {
        self.for_each_run(place, bytes.len() as u64, true, |at, run| {
            run.iter_mut().zip(&bytes[at..]).for_each(|(old, &new)| old.set(new));
        })
    }

    /// Replaces the lazy ones among `bytes`, as for a load of `scalar`.
    pub(crate) fn resolve(&self, bytes: &mut [Byte], scalar: Scalar, promises: Option<&Promises>) {
        if let Some(outside) = &self.outside
            && bytes.iter().any(|byte| byte.place().is_some())
        {
            outside.borrow_mut().resolve(bytes, scalar, promises);
        }
    }
}

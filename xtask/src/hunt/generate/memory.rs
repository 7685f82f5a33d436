//! Objects, pointers and accesses. They aim to stay in bounds, and the interpreter erases those that miss.

use super::{ARRAY_SIZE, Generator};
use crate::hunt::program::*;

impl Generator {
    /// Declares the globals, and returns pointers to them.
    pub(super) fn globals(&mut self) -> Vec<Id> {
        let declare = |index| {
            let (element, size) = match self.rng.u32(..5) {
                _ if index == 0 => (Ty::I64, ARRAY_SIZE),
                0 => (Ty::PTR, 8),
                1 => (Ty::I64, ARRAY_SIZE),
                2 => (Ty::int(32), RECORD_SIZE),
                _ => self.choose(&[(Ty::int(8), 1), (Ty::int(32), 4), (Ty::I64, 8)]),
            };
            let values = (0..size / element.size()).map(|_| self.bits(element.width())).collect();
            let (is_internal, is_constant) = (self.chance(60), index > 0 && self.chance(20));
            self.program.globals.push(Global { is_internal, is_constant, element, values });
            let pointer = self.node(Op::Global(index), Ty::PTR, &[], Promises::empty());
            self.notes[pointer].room = size;
            self.notes[pointer].is_private = index > 0 && self.chance(50);
            pointer
        };
        (0..4).map(declare).collect()
    }

    /// Outputs the contents of the objects in scope, apart from most of the private ones.
    pub(super) fn digest_objects(&mut self) {
        for id in self.scope.clone() {
            let note = self.notes[id];
            let is_object = match self.program.nodes[id].op {
                Op::Global(index) => self.program.globals[index].element != Ty::PTR,
                ref op => matches!(op, Op::Slot { .. } | Op::Malloc(_)),
            };
            if is_object && self.chance(if note.is_private { 20 } else { 80 }) {
                self.emit(Op::Digest(note.room), Ty::VOID, &[id]);
            }
        }
    }

    pub(super) fn slot(&mut self, size: u64, has_markers: bool) -> Id {
        let slot = self.node(Op::Slot { size, has_markers }, Ty::PTR, &[], Promises::empty());
        self.notes[slot].room = size;
        self.function().blocks[0].insts.insert(0, slot);
        slot
    }

    fn object_size(&mut self) -> u64 {
        self.choose(&[4, 8, 8, RECORD_SIZE, RECORD_SIZE, RECORD_SIZE, 24, 48, ARRAY_SIZE])
    }

    /// Writes all or nearly all of `size` bytes.
    pub(super) fn initialize(&mut self, pointer: Id, size: u64) {
        if size <= 24 && self.chance(60) {
            let mut offset = 0;
            while offset < size {
                let ty = self.memory_type(size - offset);
                let (value, field) = (self.value(ty), self.at(pointer, offset));
                self.store_at(value, field);
                offset += ty.size();
            }
        } else if self.chance(50) {
            self.fill(pointer, size);
        } else {
            let source = self.address(size);
            self.copy(pointer, source, size);
        }
    }

    fn introduce(&mut self, object: Id, size: u64) {
        self.notes[object].room = size;
        self.notes[object].is_private = self.chance(50);
        self.initialize(object, size);
        self.scope.push(object);
    }

    pub(super) fn new_object(&mut self) {
        let size = self.object_size();
        match self.rng.u32(..10) {
            0 => {
                if let Some(object) = self.pick(|node, _| matches!(node.op, Op::Malloc(_))) {
                    self.emit(Op::Free, Ty::VOID, &[object]);
                    self.scope.retain(|&id| id != object);
                }
            }
            roll => {
                let object = if roll < 3 { self.emit(Op::Malloc(size), Ty::PTR, &[]) } else { self.slot(size, false) };
                self.scope.retain(|&id| id != object);
                self.introduce(object, size);
            }
        }
    }

    pub(super) fn scoped_slot(&mut self) {
        let size = self.object_size();
        let slot = self.slot(size, true);
        self.emit(Op::LifetimeStart, Ty::VOID, &[slot]);
        self.introduce(slot, size);
        self.statements(6);
        self.emit(Op::LifetimeEnd, Ty::VOID, &[slot]);
        self.scope.retain(|&id| id != slot);
    }

    /// `pointer` plus `index` times `stride`, which is taken to add `reach` bytes at most.
    fn offset(&mut self, pointer: Id, index: Id, stride: u64, reach: u64) -> Id {
        let moved = self.emit(Op::Offset(stride), Ty::PTR, &[pointer, index]);
        self.notes[moved].room = self.notes[pointer].room.saturating_sub(reach);
        self.notes[moved].is_private = self.notes[pointer].is_private;
        moved
    }

    fn at(&mut self, pointer: Id, offset: u64) -> Id {
        if offset == 0 {
            return pointer;
        }
        let stride = 1 << self.rng.u32(..=offset.trailing_zeros().min(4));
        let index = self.number(Ty::I64, (offset / stride).into());
        self.offset(pointer, index, stride, offset)
    }

    /// A pointer to `size` bytes, in an object that need not be private.
    pub(super) fn shared_address(&mut self, size: u64) -> Id {
        let base = self.pick(|node, note| node.ty == Ty::PTR && note.room >= size && !note.is_private);
        self.within(base.unwrap_or(SPARE_MEMORY), size)
    }

    /// A pointer to `size` bytes.
    pub(super) fn address(&mut self, size: u64) -> Id {
        if let Some(counter) = self.pick(|node, note| note.is_counter && node.ty.width() <= 64)
            && let Some(array) = self.pick(|node, note| node.ty == Ty::PTR && note.room > 12 * size)
            && self.chance(60)
        {
            let mut index = if self.chance(30) { self.with_number(Binary::Add, counter, 1) } else { counter };
            if self.chance(70) {
                index = self.convert(index, Ty::I64);
            }
            return self.offset(array, index, size, 12 * size);
        }
        let base = self.pick(|node, note| node.ty == Ty::PTR && note.room >= size);
        self.within(base.unwrap_or(SPARE_MEMORY), size)
    }

    fn within(&mut self, base: Id, size: u64) -> Id {
        let (spare, unit) = (self.notes[base].room.saturating_sub(size), size.next_power_of_two().min(8));
        match self.rng.u32(..10) {
            0..4 => base,
            4 => {
                let offset = self.rng.u64(..=spare.min(24));
                self.at(base, offset)
            }
            5..7 if spare >= 3 * unit => {
                let ty = Some(self.int_type()).filter(|ty| ty.width() <= 64).unwrap_or(Ty::I64);
                let index = self.small(ty, 3);
                self.offset(base, index, unit, 3 * unit)
            }
            7 if matches!(self.program.nodes[base].op, Op::Offset(_)) => {
                let back = self.number(Ty::I64, u128::MAX);
                self.offset(base, back, unit, 0)
            }
            _ => {
                let index = self.rng.u64(..=(spare / unit).min(3));
                self.at(base, index * unit)
            }
        }
    }

    pub(super) fn derive_pointer(&mut self) {
        let size = self.choose(&[8, RECORD_SIZE, ARRAY_SIZE / 2]);
        let pick = if self.chance(50) { Self::address } else { Self::shared_address };
        let (one, other, test) = (pick(self, size), pick(self, size), self.condition());
        let chosen = self.emit(Op::Select, Ty::PTR, &[test, one, other]);
        self.notes[chosen].room = size;
    }

    /// A type of at most `room` bytes.
    fn memory_type(&mut self, room: u64) -> Ty {
        let ty = if self.chance(75) { self.any_type() } else { Ty::int(self.choose(&[8, 16, 32, 64])) };
        // Padding bits cannot be read as anything else, so they are rarely worth storing.
        let is_suitable = ty.size() <= room && (ty.width().is_multiple_of(8) || self.chance(20));
        if is_suitable { ty } else { Ty::int(8 << self.rng.u32(..=room.ilog2().min(3))) }
    }

    fn tag(&mut self, ty: Ty) -> Tag {
        match ty.size() {
            _ if self.chance(30) => self.choose(Tag::ALL),
            8 => Tag::Long,
            _ => Tag::Int,
        }
    }

    fn store_at(&mut self, value: Id, pointer: Id) {
        let tag = self.tag(self.ty(value));
        self.emit(Op::Store(tag), Ty::VOID, &[value, pointer]);
    }

    /// A type and an address to access: often those of a recent store.
    fn place(&mut self) -> (Ty, Id) {
        let stores = self.program.nodes.iter().rev().take(60).filter(|node| matches!(node.op, Op::Store(_)));
        let stored: Vec<_> = stores.map(|store| (self.ty(store.operands[0]), store.operands[1])).collect();
        let stored: Vec<_> = stored.into_iter().filter(|(_, pointer)| self.scope.contains(pointer)).collect();
        if !stored.is_empty() && self.chance(40) {
            return self.choose(&stored);
        }
        if self.chance(20) {
            let index = self.rng.usize(..self.program.globals.len());
            return (self.program.globals[index].element, index);
        }
        let ty = self.memory_type(RECORD_SIZE);
        (ty, self.address(ty.size()))
    }

    pub(super) fn load(&mut self) {
        let (ty, pointer) = self.place();
        let tag = self.tag(ty);
        self.emit(Op::Load(tag), ty, &[pointer]);
    }

    pub(super) fn store(&mut self) {
        let (ty, pointer) = self.place();
        let value = self.value(ty);
        self.store_at(value, pointer);
    }

    /// Loads a number, changes it and stores it, to the same place or another.
    pub(super) fn update(&mut self) {
        let ty = Ty::int(self.int_type().width().next_multiple_of(8));
        let (source, tag) = (self.address(ty.size()), self.tag(ty));
        let old = self.emit(Op::Load(tag), ty, &[source]);
        let new = if self.chance(85) { self.combine(old) } else { old };
        let target = if self.chance(60) { source } else { self.address(ty.size()) };
        self.store_at(new, target);
    }

    /// Makes a load or a store atomic now and then, and puts it inside or outside the current alias scope.
    pub(super) fn annotate_access(&mut self, id: Id) {
        let node = &self.program.nodes[id];
        let accessed = match node.op {
            Op::Load(_) => node.ty,
            Op::Store(_) => self.ty(node.operands[0]),
            _ => return,
        };
        if accessed.can_be_atomic() && self.chance(4) {
            self.program.nodes[id].promises |= Promises::ATOMIC;
        }
        if let Some(declaration) = self.alias_scope {
            self.program.nodes[id].promises |= Promises::SCOPED;
            self.program.nodes[id].alias_scope = Some(ScopeUse { declaration, is_inside: self.rng.bool() });
        }
    }

    /// Generates `body` in a new alias scope, as the inliner leaves a callee that had a `noalias` parameter.
    pub(super) fn in_alias_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let declaration = self.emit(Op::DeclareScope, Ty::VOID, &[]);
        let outer = self.alias_scope.replace(declaration);
        let result = body(self);
        self.alias_scope = outer;
        result
    }

    pub(super) fn declare_scope(&mut self) {
        self.in_alias_scope(|this| {
            this.update();
            this.statements(4);
        });
    }

    /// A fence, an `atomicrmw` or a `cmpxchg`.
    pub(super) fn atomic(&mut self) {
        if self.chance(25) {
            self.emit(Op::Fence, Ty::VOID, &[]);
            return;
        }
        let ty = Ty::int(self.choose(&[8, 16, 32, 64]));
        let (pointer, value) = (self.address(ty.size()), self.value(ty));
        if self.chance(30) {
            let expected = if self.chance(50) { self.emit(Op::Load(Tag::Int), ty, &[pointer]) } else { self.value(ty) };
            self.emit(Op::CompareExchange, ty, &[pointer, expected, value]);
        } else {
            let op =
                self.chance(80).then(|| self.choose(&[Binary::Add, Binary::Sub, Binary::And, Binary::Or, Binary::Xor]));
            self.emit(Op::AtomicUpdate(op), ty, &[pointer, value]);
        }
    }

    /// A slot that is written as some types, perhaps with poison in places, then perhaps copied, and read as others.
    pub(super) fn union(&mut self) {
        let copier = self.copier.filter(|_| self.chance(70));
        let size = copier.map_or_else(|| self.choose(&[2, 4, 8, RECORD_SIZE, RECORD_SIZE]), |(_, size)| size);
        let mut slot = self.slot(size, false);
        let whole = self.member_type(size, true);
        let value = self.partly_poison(whole);
        self.store_at(value, slot);
        for _ in 0..self.rng.u32(..3) {
            let (ty, pointer) = self.member(slot, size);
            let value = if self.chance(30) { self.poison(ty) } else { self.partly_poison(ty) };
            self.store_at(value, pointer);
        }
        if copier.is_some() || self.chance(50) {
            let copy = self.slot(size, false);
            match copier {
                Some((function, _)) => _ = self.emit(Op::Call(function), Ty::VOID, &[copy, slot]),
                None => self.copy(copy, slot, size),
            }
            slot = copy;
        }
        for _ in 0..self.rng.u32(1..3) {
            let (ty, pointer) = self.member(slot, size);
            let mut value = self.emit(Op::Load(Tag::Int), ty, &[pointer]);
            if ty.lanes > 1 {
                let lane = self.rng.usize(..ty.lanes);
                value = self.emit(Op::Extract(lane), ty.with_lanes(1), &[value]);
            }
            self.observe(value);
        }
    }

    /// The type and the address of some part of a union.
    fn member(&mut self, union: Id, size: u64) -> (Ty, Id) {
        let ty = self.member_type(size, false);
        let unit = ty.with_lanes(1).size();
        let offset = unit * self.rng.u64(..=(size - ty.size()) / unit);
        (ty, self.at(union, offset))
    }

    /// An integer or a vector of `size` bytes, or of at most so many.
    fn member_type(&mut self, size: u64, is_whole: bool) -> Ty {
        let element = Ty::int(8 << self.rng.u32(..=size.ilog2().min(3)));
        let most = (size / element.size()) as usize;
        match is_whole {
            true => element.with_lanes(most),
            false if self.chance(50) => element,
            false => element.with_lanes(self.rng.usize(1..=most.min(4))),
        }
    }

    fn length(&mut self, most: u64) -> Id {
        if self.chance(12) { self.small(Ty::I64, most.into()) } else { self.number(Ty::I64, most.into()) }
    }

    fn fill(&mut self, to: Id, size: u64) {
        let byte = if self.chance(70) { self.constant(Ty::int(8)) } else { self.value(Ty::int(8)) };
        let length = self.length(size);
        self.emit(Op::Fill, Ty::VOID, &[to, byte, length]);
    }

    pub(super) fn copy(&mut self, to: Id, from: Id, size: u64) {
        if size == RECORD_SIZE && self.chance(25) {
            self.emit(Op::CopyRecord, Ty::VOID, &[to, from]);
        } else {
            let length = self.length(size);
            let copy = self.emit(Op::Copy, Ty::VOID, &[to, from, length]);
            let is_memcpy = self.chance(80);
            self.program.nodes[copy].promises.set(Promises::DISJOINT, is_memcpy);
        }
    }

    pub(super) fn transfer(&mut self) {
        let size = self.choose(&[3, 4, 8, 8, 12, RECORD_SIZE, RECORD_SIZE, RECORD_SIZE, 24, 48]);
        let mut from = self.address(size);
        match self.rng.u32(..4) {
            0 => return self.fill(from, size),
            1 => {
                let temporary = self.slot(size, false);
                self.copy(temporary, from, size);
                self.scope.push(temporary);
                (0..self.rng.u32(..3)).for_each(|_| if self.rng.bool() { self.load() } else { self.store() });
                from = temporary;
            }
            _ => {}
        }
        let to = self.address(size);
        self.copy(to, from, size);
    }
}

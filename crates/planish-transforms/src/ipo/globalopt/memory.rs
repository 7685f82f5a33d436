//! The contents of an object while a constructor is evaluated: a constant, opened up only where it is written.

use planish_analysis::Folder;
use planish_ir::{Const, Symbols, Type};

/// A value at compile time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Const(Const),
    /// An address in the stack slot with this number, which no constant can stand for.
    InSlot {
        slot: usize,
        offset: u64,
    },
}

impl Known {
    pub(super) fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }
}

/// What is left of the work that evaluation may take, in instructions run and elements visited.
pub(super) struct Fuel(pub(super) u64);

impl Fuel {
    pub(super) fn burn(&mut self, amount: u64) -> Option<()> {
        let left = self.0.checked_sub(amount);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}

/// Aggregates that nest deeper are not opened.
const MAX_DEPTH: u32 = 32;

pub(super) struct Contents {
    ty: Type,
    state: State,
}

enum State {
    Whole(Known),
    Elements(Vec<Contents>),
}

/// Gives the value of this type that is being written at this offset from the start of the write.
pub(super) type Source<'a> = dyn FnMut(u64, Type, &mut Fuel) -> Option<Known> + 'a;

#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) folder: Folder<'a>,
}

impl Memory<'_> {
    pub(super) fn holding(self, constant: Const) -> Contents {
        Contents { ty: self.symbols.const_type(constant), state: State::Whole(Known::Const(constant)) }
    }

    fn size(self, ty: Type) -> Option<u64> {
        self.symbols.store_size(ty).fixed()
    }

    /// The element of the aggregate `ty` that starts last at or before `offset`.
    fn index_at(self, ty: Type, offset: u64) -> Option<usize> {
        match self.symbols.struct_layout(ty) {
            Some(layout) => layout.field_at(offset),
            None => offset.checked_div(self.start_of(ty, 1)?)?.try_into().ok(),
        }
    }

    fn start_of(self, ty: Type, index: usize) -> Option<u64> {
        match self.symbols.struct_layout(ty) {
            Some(layout) => layout.offsets.get(index).copied(),
            None => self.symbols.alloc_size(self.symbols.element_type(ty, 0)?).fixed()?.checked_mul(index as u64),
        }
    }

    /// `None` if it holds an address in a stack slot.
    pub(super) fn constant(self, contents: &Contents, fuel: &mut Fuel) -> Option<Const> {
        match &contents.state {
            State::Whole(known) => known.as_const(),
            State::Elements(elements) => {
                fuel.burn(elements.len() as u64)?;
                let elements: Vec<Const> = elements.iter().map(|it| self.constant(it, fuel)).collect::<Option<_>>()?;
                Some(self.symbols.aggregate(contents.ty, &elements))
            }
        }
    }

    pub(super) fn read(self, mut contents: &Contents, mut offset: u64, ty: Type, fuel: &mut Fuel) -> Option<Known> {
        let size = self.size(ty)?;
        while let State::Elements(elements) = &contents.state {
            let index = self.index_at(contents.ty, offset)?;
            let (element, within) = (elements.get(index)?, offset - self.start_of(contents.ty, index)?);
            if within.checked_add(size)? > self.size(element.ty)? {
                break;
            }
            (contents, offset) = (element, within);
        }
        match contents.state {
            State::Whole(known) if offset == 0 && contents.ty == ty => Some(known),
            _ => self.folder.read(self.constant(contents, fuel)?, offset, ty).map(Known::Const),
        }
    }

    /// Writes `size` bytes at `offset`. They must be whole scalars, and any padding among them zero or undefined.
    pub(super) fn write(
        self,
        contents: &mut Contents,
        offset: u64,
        size: u64,
        source: &mut Source<'_>,
        fuel: &mut Fuel,
    ) -> Option<()> {
        if offset.checked_add(size)? > self.size(contents.ty)? {
            return None;
        }
        Writer { memory: self, start: offset, end: offset + size, source, fuel }.write(contents, 0, MAX_DEPTH)
    }
}

struct Writer<'a, 'source> {
    memory: Memory<'a>,
    start: u64,
    end: u64,
    source: &'a mut Source<'source>,
    fuel: &'a mut Fuel,
}

impl Writer<'_, '_> {
    /// Writes the part that falls in `contents`, which is at `base` in its object.
    fn write(&mut self, contents: &mut Contents, base: u64, depth: u32) -> Option<()> {
        let (memory, ty) = (self.memory, contents.ty);
        let (start, end) = (self.start.max(base), self.end.min(base + memory.size(ty)?));
        self.fuel.burn(1)?;
        if start >= end {
            return Some(());
        }
        if !ty.is_aggregate() {
            if (start, end) != (base, base + memory.size(ty)?) {
                return None;
            }
            contents.state = State::Whole((self.source)(start - self.start, ty, self.fuel)?);
            return Some(());
        }

        let elements = self.open(contents)?;
        let mut written = start;
        for (index, element) in elements.iter_mut().enumerate().skip(memory.index_at(ty, start - base)?) {
            let at = base + memory.start_of(ty, index)?;
            if at >= end {
                break;
            }
            self.check_padding(written..at)?;
            self.write(element, at, depth.checked_sub(1)?)?;
            written = written.max(at + memory.size(element.ty)?);
        }
        self.check_padding(written..end)
    }

    /// An initializer cannot say what its padding holds, and another member of a union may read it.
    fn check_padding(&mut self, bytes: std::ops::Range<u64>) -> Option<()> {
        let symbols = self.memory.symbols;
        for offset in bytes {
            self.fuel.burn(1)?;
            let byte = (self.source)(offset - self.start, Type::I8, self.fuel)?.as_const()?;
            (symbols.is_zero(byte) || symbols.is_undef_or_poison(byte)).then_some(())?;
        }
        Some(())
    }

    fn open<'c>(&mut self, contents: &'c mut Contents) -> Option<&'c mut Vec<Contents>> {
        let memory = self.memory;
        if let State::Whole(known) = contents.state {
            let (whole, count) = (known.as_const()?, memory.symbols.element_count(contents.ty)?);
            self.fuel.burn(count)?;
            let element = |index| Some(memory.holding(memory.symbols.const_element(whole, index)?));
            contents.state = State::Elements((0..count).map(element).collect::<Option<_>>()?);
        }
        if let State::Elements(elements) = &mut contents.state { Some(elements) } else { None }
    }
}

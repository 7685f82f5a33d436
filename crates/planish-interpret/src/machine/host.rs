//! Memory for the host, and for the functions of the C library that it stands in for.

use planish_ir::{Global, Type};

use super::Machine;
use crate::code::Notes;
use crate::fault::{Fault, Result, Rule, require};
use crate::memory::{Byte, Fill, Liveness, ObjectKind, Place};
use crate::value::{ObjectId, Scalar, Shapes, Word};

/// The bytes that one step copies or fills.
const BYTES_PER_STEP: u64 = 8;

/// Memory. Each access is checked as if the call in progress had made it.
impl<'p> Machine<'p> {
    /// The address of `global`.
    pub fn address_of(&mut self, global: Global) -> Result<Word> {
        let mut words = Vec::new();
        self.memory.evaluate(&Shapes::new(self.program.symbols(), 1), global.into(), &mut words)?;
        Ok(words[0])
    }

    /// The function or variable that `pointer` points to the start of.
    pub fn global_at(&mut self, pointer: Word) -> Result<Option<Global>> {
        let object = self.memory.object_of(pointer)?.map(|id| &self.memory[id]).filter(|it| it.base == pointer.bits);
        Ok(match object.map(|object| object.kind) {
            Some(ObjectKind::Function(global) | ObjectKind::Variable(global)) => Some(global),
            _ => None,
        })
    }

    /// A new heap block, whose bytes are zero or `undef`. `align` must be a power of two.
    pub fn allocate(&mut self, size: u64, align: u64, is_zeroed: bool) -> Result<Word> {
        self.allocate_filled(size, align, if is_zeroed { Fill::Zero } else { Fill::Undef })
    }

    pub(crate) fn allocate_filled(&mut self, size: u64, align: u64, fill: Fill) -> Result<Word> {
        let width = Scalar::of(self.program.symbols(), Type::PTR)?.width;
        self.memory.allocate(ObjectKind::Heap, size, align.clamp(1, 1 << 32), fill, width)
    }

    /// The size of the heap block that `pointer` must be the start of.
    pub fn block_size(&mut self, pointer: Word) -> Result<u64> {
        let id = self.heap_block(pointer)?;
        Ok(self.memory[id].size - (pointer.bits - self.memory[id].base))
    }

    /// Frees the heap block that `pointer` must be the start of.
    pub fn free(&mut self, pointer: Word) -> Result<()> {
        let object = self.heap_block(pointer)?;
        let offset = pointer.bits - self.memory[object].base;
        self.memory.need(Place { object, offset }, 1);
        self.restrictions.check(pointer.provenance.basis, Place { object, offset }, 1, true, &self.memory)?;
        self.memory.free(object);
        Ok(())
    }

    fn heap_block(&mut self, pointer: Word) -> Result<ObjectId> {
        require(pointer.is_defined() && pointer.bits != 0, Rule::InvalidFree)?;
        let id = self.memory.object_of(pointer)?.ok_or(Rule::InvalidFree)?;
        let object = &self.memory[id];
        let is_block = match object.kind {
            ObjectKind::Heap if matches!(object.fill, Fill::Lazy(_)) => object.offset_of(pointer.bits, 0).is_some(),
            ObjectKind::Heap => object.base == pointer.bits,
            kind => kind == ObjectKind::Outside && object.offset_of(pointer.bits, 1).is_some(),
        };
        require(is_block && object.liveness == Liveness::Live, Rule::InvalidFree).map(|()| id)
    }

    /// Loads an integer, floating-point number or pointer of up to 64 bits, at any alignment.
    pub fn load(&mut self, pointer: Word, ty: Type) -> Result<Word> {
        self.spend(1)?;
        self.load_word(pointer, self.narrow_scalar(ty)?, 1, None)
    }

    /// Stores an integer, floating-point number or pointer of up to 64 bits, at any alignment.
    pub fn store(&mut self, pointer: Word, ty: Type, value: Word) -> Result<()> {
        self.spend(1)?;
        self.store_word(value, pointer, self.narrow_scalar(ty)?.width, 1, None)
    }

    fn narrow_scalar(&self, ty: Type) -> Result<Scalar> {
        let scalar = Scalar::of(self.program.symbols(), ty)?;
        if scalar.width > 64 { Err(Fault::Unsupported("host accesses of more than 64 bits")) } else { Ok(scalar) }
    }

    /// The byte at `pointer`, to decide something by: it must be defined.
    pub fn read_byte(&mut self, pointer: Word) -> Result<u8> {
        let byte = self.load(pointer, Type::I8)?;
        Ok(self.evaluator.decide(byte)? as u8)
    }

    /// The bytes at `pointer` before the first zero, or the first `limit` of them.
    pub fn read_string(&mut self, pointer: Word, limit: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while (text.len() as u64) < limit {
            match self.read_byte(pointer.offset(text.len() as i64))? {
                0 => break,
                byte => text.push(byte),
            }
        }
        Ok(text)
    }

    /// Writes `bytes` at `pointer`.
    pub fn write_bytes(&mut self, pointer: Word, bytes: &[u8]) -> Result<()> {
        self.write_each(pointer, bytes.len() as u64, |index| Byte::new(bytes[index]))
    }

    /// `memset`
    pub fn fill(&mut self, pointer: Word, byte: Word, length: u64) -> Result<()> {
        self.write_each(pointer, length, |_| Byte::of(byte, 0, 1))
    }

    pub(crate) fn write_each(&mut self, pointer: Word, length: u64, byte: impl Fn(usize) -> Byte) -> Result<()> {
        let Some(place) = self.access_range(pointer, length, true)? else { return Ok(()) };
        self.memory.for_each_run(place, length, true, |done, run| {
            run.iter_mut().enumerate().for_each(|(at, old)| old.set(byte(done + at)));
        })
    }

    /// `memmove`, or `memcpy` if the ranges may not overlap without being the same.
    pub fn copy(&mut self, destination: Word, source: Word, length: u64, may_overlap: bool) -> Result<()> {
        let from = match self.access_range(source, length, false) {
            Err(fault) if self.loads_poison(fault) => return self.fill(destination, Word::POISON, length),
            from => from?,
        };
        let Some((from, to)) = from.zip(self.access_range(destination, length, true)?) else { return Ok(()) };
        let distance = if from.object == to.object { from.offset.abs_diff(to.offset) } else { length };
        require(may_overlap || distance == 0 || distance >= length, Rule::OverlappingCopy)?;
        let mut buffer = [Byte::default(); 32];
        let chunks = length.div_ceil(buffer.len() as u64);
        for chunk in 0..chunks {
            let start = buffer.len() as u64 * if to.offset > from.offset { chunks - 1 - chunk } else { chunk };
            let buffer = &mut buffer[..(length - start).min(32) as usize];
            self.memory.read(from.after(start), buffer)?;
            self.memory.write(to.after(start), buffer)?;
        }
        Ok(())
    }

    /// Checks an access to `length` bytes by the call in progress. There is no place if there are no bytes.
    pub(crate) fn access_range(&mut self, pointer: Word, length: u64, is_write: bool) -> Result<Option<Place>> {
        if length == 0 {
            return Ok(None);
        }
        let notes = self.current_notes();
        self.locate(pointer, length, notes)?;
        self.spend(length / BYTES_PER_STEP)?;
        let place = self.access(pointer, length, 1, is_write, notes)?;
        self.check_types(place, length, notes.and_then(|notes| notes.tbaa), is_write)?;
        for &(offset, size, tag) in notes.map_or(&[][..], |notes| &notes.fields) {
            if offset.saturating_add(size) <= length {
                self.check_types(place.after(offset), size, Some(tag), is_write)?;
            }
        }
        Ok(Some(place))
    }

    pub(crate) fn current_notes(&self) -> Option<&'p Notes> {
        self.frames.last()?.linked.code.notes(self.pc)
    }
}

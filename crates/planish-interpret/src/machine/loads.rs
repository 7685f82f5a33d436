//! The steps that load and store.

use smallvec::SmallVec;

use super::Machine;
use crate::code::{Masked, Notes, Reg};
use crate::fault::{Result, Rule, require};
use crate::memory::{Byte, Place};
use crate::value::{Scalar, Shape, State, Word};

impl<'p> Machine<'p> {
    #[inline]
    pub(super) fn load_word(
        &mut self,
        pointer: Word,
        scalar: Scalar,
        align: u64,
        notes: Option<&'p Notes>,
    ) -> Result<Word> {
        let size = scalar.bytes() as usize;
        let Some(place) = self.access_for_load(pointer, size as u64, align, notes)? else { return Ok(Word::POISON) };
        let encoding = self.memory.encoding;
        if let Some(bytes) = self.memory.bytes_mut(place, false)?.get(..size) {
            let word = encoding.decode_word(bytes, scalar.width);
            if !word.state.intersects(State::LAZY | State::POISON) {
                return Ok(word);
            }
        }
        let bytes = &mut [Byte::default(); 8][..size];
        self.memory.read(place, bytes)?;
        self.memory.resolve(bytes, scalar, notes.map(|notes| &notes.promises));
        self.memory.for_each_run(place, size as u64, false, |done, run| {
            run.iter_mut().zip(&bytes[done..]).for_each(|(old, &new)| old.set(new));
        })?;
        match encoding.decode_word(bytes, scalar.width) {
            word if word.is_poison() && self.keeps_poison_in_bytes => Ok(self.load_with_poison(bytes, scalar)),
            word => Ok(word),
        }
    }

    #[inline]
    pub(super) fn store_word(
        &mut self,
        value: Word,
        pointer: Word,
        width: u32,
        align: u64,
        notes: Option<&'p Notes>,
    ) -> Result<()> {
        let size = width.div_ceil(8) as usize;
        let place = self.access(pointer, size as u64, align, true, notes)?;
        self.check_types(place, size as u64, notes.and_then(|notes| notes.tbaa), true)?;
        if notes.is_some_and(|notes| notes.limits_capture) && self.memory.exists(value.provenance.object) {
            self.memory[value.provenance.object].has_limited_capture = true;
        }
        let encoding = self.memory.encoding;
        if let Some(bytes) = self.memory.bytes_mut(place, true)?.get_mut(..size) {
            encoding.encode_word(value, width, bytes);
            return Ok(());
        }
        let bytes = &mut [Byte::default(); 8][..size];
        encoding.encode_word(value, width, bytes);
        self.memory.write(place, bytes)
    }

    pub(super) fn load_words(
        &mut self,
        result: Reg,
        pointer: Word,
        shape: &Shape,
        align: u64,
        notes: Option<&'p Notes>,
    ) -> Result<()> {
        self.spend(shape.words.into())?;
        let Some(place) = self.access_for_load(pointer, shape.size.into(), align, notes)? else {
            self.words_mut(result)[..shape.words as usize].fill(Word::POISON);
            return Ok(());
        };
        let mut bytes = SmallVec::<[Byte; 32]>::from_elem(Byte::default(), shape.size as usize);
        self.memory.read(place, &mut bytes)?;
        for part in &shape.parts {
            let scalar =
                if part.lanes > 1 && !part.scalar.width.is_multiple_of(8) { Scalar::int(8) } else { part.scalar };
            let own = &mut bytes[part.offset as usize..][..part.bits().div_ceil(8) as usize];
            own.chunks_mut(scalar.bytes() as usize)
                .for_each(|lane| self.memory.resolve(lane, scalar, notes.map(|it| &it.promises)));
        }
        let encoding = self.memory.encoding;
        encoding.decode(shape, &bytes, self.words_mut(result));
        if self.keeps_poison_in_bytes && !self.evaluator.is_source() {
            self.load_lanes_with_poison(result, shape, &mut bytes);
        }
        Ok(())
    }

    pub(super) fn store_words(
        &mut self,
        value: Reg,
        pointer: Word,
        shape: &Shape,
        align: u64,
        notes: Option<&'p Notes>,
    ) -> Result<()> {
        self.spend(shape.words.into())?;
        if shape.size == 0 {
            return Ok(());
        }
        let place = self.access(pointer, shape.size.into(), align, true, notes)?;
        self.check_types(place, shape.size.into(), notes.and_then(|notes| notes.tbaa), true)?;
        let mut bytes = SmallVec::<[Byte; 32]>::from_elem(Byte::default(), shape.size as usize);
        self.memory.encoding.encode(shape, self.words(value), &mut bytes);
        self.memory.write(place, &bytes)
    }

    pub(super) fn masked(&mut self, step: &Masked, notes: Option<&'p Notes>) -> Result<()> {
        let Masked { value, part, pointers, mask, align, is_store } = *step;
        self.spend(part.lanes.into())?;
        // Passes take the pointer to be aligned even if no lane is accessed.
        let is_misaligned = pointers.stride == 0 && self.get(pointers.reg).bits & (align - 1) != 0;
        require(!is_misaligned || !self.evaluator.is_source(), Rule::Misaligned)?;
        for lane in 0..part.lanes {
            let is_enabled = self.get(mask.after(lane));
            // A lane of the mask that is not defined may be taken either way.
            self.evaluator.is_approximate |= !is_enabled.is_known();
            if is_enabled.bits == 0 {
                continue;
            }
            let offset = if pointers.stride == 0 { u64::from(lane * part.scalar.bytes()) } else { 0 };
            let (pointer, align) =
                (self.get(pointers.lane(lane)).offset(offset as i64), 1 << (align | offset).trailing_zeros());
            if is_store {
                self.store_word(self.get(value.after(lane)), pointer, part.scalar.width, align, notes)?;
            } else {
                let word = self.load_word(pointer, part.scalar, align, notes)?;
                self.set(value.after(lane), word);
            }
        }
        Ok(())
    }

    /// `llvm.invariant.start` and `llvm.invariant.end`. A size of -1 is the whole object.
    pub(super) fn invariant(&mut self, pointer: Word, size: u64, starts: bool) -> Result<()> {
        let Some(id) = self.memory.object_of(pointer)? else { return Ok(()) };
        let object = &mut self.memory[id];
        let Some(offset) = object.offset_of(pointer.bits, 0) else { return Ok(()) };
        let range = offset..offset.saturating_add(size);
        object.invariant.retain(|earlier| *earlier != range);
        if starts {
            object.invariant.push(range);
        }
        self.memory.need(Place { object: id, offset }, 0);
        Ok(())
    }
}

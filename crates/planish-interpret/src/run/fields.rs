//! The program's memory, as library functions use it. Every access is checked.

use planish_ir::Type;

use super::call::{Result, defined};
use super::process::Process;
use crate::memory::Byte;
use crate::{Fault, Word};

/// What `malloc` and `new` align a block to.
pub(super) const HEAP_ALIGN: u64 = 16;

impl Process<'_> {
    /// The pointer or `long` at `offset` in `object`.
    pub(super) fn field(&mut self, object: Word, offset: i64) -> Result<Word> {
        defined(self.machine.load(object.offset(offset), Type::PTR)?)
    }

    pub(super) fn set_field(&mut self, object: Word, offset: i64, value: Word) -> Result<()> {
        Ok(self.machine.store(object.offset(offset), Type::PTR, value)?)
    }

    /// The `int` at `offset` in `object`.
    pub(super) fn int_field(&mut self, object: Word, offset: i64) -> Result<u32> {
        Ok(defined(self.machine.load(object.offset(offset), Type::I32)?)?.bits() as u32)
    }

    pub(super) fn set_int_field(&mut self, object: Word, offset: i64, value: u32) -> Result<()> {
        Ok(self.machine.store(object.offset(offset), Type::I32, Word::new(value.into()))?)
    }

    /// Fills the library's own `object` with pointers and `long`s.
    pub(super) fn initialize_fields(&mut self, object: Word, fields: &[Word]) -> Result<()> {
        for (index, &field) in (0..).zip(fields) {
            self.machine.initialize(object.offset(8 * index), 64, field)?;
        }
        Ok(())
    }

    /// The `length` bytes at `pointer`. They may be uninitialized, as padding is.
    pub(super) fn bytes(&mut self, pointer: Word, length: u64) -> Result<Vec<u8>> {
        Ok(self.machine.read_range(pointer, length)?.iter().map(|byte| byte.bits).collect())
    }

    pub(super) fn c_string(&mut self, pointer: Word) -> Result<Vec<u8>> {
        Ok(self.machine.read_string(pointer, u64::MAX)?)
    }

    /// A C string, for a message.
    pub(super) fn message(&mut self, pointer: Word) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.c_string(pointer)?).into_owned())
    }

    pub(super) fn write_c_string(&mut self, pointer: Word, text: &[u8]) -> Result<()> {
        self.machine.write_bytes(pointer, text)?;
        Ok(self.machine.write_bytes(pointer.offset(text.len() as i64), &[0])?)
    }

    /// A copy of `text` on the heap.
    pub(super) fn new_c_string(&mut self, text: &[u8]) -> Result<Word> {
        let pointer = self.machine.allocate(text.len() as u64 + 1, HEAP_ALIGN, false)?;
        self.write_c_string(pointer, text).map(|()| pointer)
    }

    /// Charges for text of a length that the program chose, before the host builds it.
    pub(super) fn afford(&mut self, length: u64) -> Result<usize> {
        if length > self.machine.memory.limit / size_of::<Byte>() as u64 {
            return Err(Fault::OutOfMemory.into());
        }
        self.machine.spend(length / 8)?;
        Ok(length as usize)
    }
}

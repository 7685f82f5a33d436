//! A `std::string` in the program's memory.

use crate::Word;
use crate::run::call::Result;
use crate::run::fields::HEAP_ALIGN;
use crate::run::process::Process;

pub(super) const DATA: i64 = 0;
pub(super) const LENGTH: i64 = 8;
/// A short string's characters, or a long one's capacity.
pub(super) const LOCAL: i64 = 16;
const LOCAL_CAPACITY: u64 = 15;
const SIZE: u64 = 32;

pub(super) const NPOS: u64 = u64::MAX;
pub(super) const MAX_SIZE: u64 = i64::MAX as u64 / 2;

impl Process<'_> {
    pub(super) fn length(&mut self, this: Word) -> Result<u64> {
        Ok(self.field(this, LENGTH)?.bits())
    }

    pub(super) fn end(&mut self, this: Word) -> Result<Word> {
        Ok(self.field(this, DATA)?.offset(self.length(this)? as i64))
    }

    pub(super) fn is_local(&mut self, this: Word) -> Result<bool> {
        Ok(self.field(this, DATA)?.bits() == this.offset(LOCAL).bits())
    }

    pub(super) fn capacity(&mut self, this: Word) -> Result<u64> {
        Ok(if self.is_local(this)? { LOCAL_CAPACITY } else { self.field(this, LOCAL)?.bits() })
    }

    pub(super) fn set_length(&mut self, this: Word, length: u64) -> Result<()> {
        self.set_field(this, LENGTH, Word::new(length))?;
        let end = self.end(this)?;
        Ok(self.machine.write_bytes(end, &[0])?)
    }

    pub(super) fn string_contents(&mut self, this: Word) -> Result<Vec<u8>> {
        self.substring(this, 0, NPOS)
    }

    /// The number of characters from `position` on.
    fn length_from(&mut self, this: Word, position: u64, function: &str) -> Result<u64> {
        let length = self.length(this)?;
        let Some(rest) = length.checked_sub(position) else {
            let message =
                format!("basic_string::{function}: __pos (which is {position}) > this->size() (which is {length})");
            return self.throw_standard("out_of_range", message.as_bytes());
        };
        Ok(rest)
    }

    pub(super) fn substring(&mut self, this: Word, position: u64, count: u64) -> Result<Vec<u8>> {
        let (data, rest) = (self.field(this, DATA)?, self.length_from(this, position, "substr")?);
        self.bytes(data.offset(position as i64), count.min(rest))
    }

    pub(super) fn repeated(&mut self, count: u64, character: u8) -> Result<Vec<u8>> {
        if count > MAX_SIZE {
            return self.throw_standard("length_error", b"basic_string::_M_replace_aux");
        }
        Ok(vec![character; self.afford(count)?])
    }

    pub(super) fn construct_string(&mut self, this: Word, text: &[u8]) -> Result<()> {
        let length = text.len() as u64;
        let data = if length > LOCAL_CAPACITY { self.new_buffer(length, 0)?.0 } else { this.offset(LOCAL) };
        self.set_field(this, DATA, data)?;
        self.set_field(this, LENGTH, Word::new(length))?;
        if length > LOCAL_CAPACITY {
            self.set_field(this, LOCAL, Word::new(length))?;
        }
        self.write_c_string(data, text)
    }

    /// Room for at least `wanted` characters, in place of `old_capacity`, and its own capacity.
    pub(super) fn new_buffer(&mut self, wanted: u64, old_capacity: u64) -> Result<(Word, u64)> {
        let capacity = if wanted > old_capacity { wanted.max(old_capacity.saturating_mul(2)) } else { wanted };
        if wanted > MAX_SIZE {
            return self.throw_standard("length_error", b"basic_string::_M_create");
        }
        Ok((self.operator_new(capacity.saturating_add(1))?, capacity))
    }

    pub(super) fn dispose(&mut self, this: Word) -> Result<()> {
        let data = self.field(this, DATA)?;
        if self.is_local(this)? { Ok(()) } else { self.operator_delete(data) }
    }

    pub(super) fn reserve(&mut self, this: Word, wanted: u64) -> Result<()> {
        let old_capacity = self.capacity(this)?;
        if wanted <= old_capacity {
            return Ok(());
        }
        let (data, capacity) = self.new_buffer(wanted, old_capacity)?;
        let (old, length) = (self.field(this, DATA)?, self.length(this)?);
        self.machine.copy(data, old, length.saturating_add(1), false)?;
        self.dispose(this)?;
        self.set_field(this, DATA, data)?;
        self.set_field(this, LOCAL, Word::new(capacity))
    }

    /// Replaces at most `count` characters from `position` on by `text`, and returns `this`.
    pub(super) fn replace(&mut self, this: Word, position: u64, count: u64, text: &[u8]) -> Result<Word> {
        let rest = self.length_from(this, position, "replace")?;
        let (removed, added) = (count.min(rest), text.len() as u64);
        let length = (position + (rest - removed)).saturating_add(added);
        self.reserve(this, length)?;
        let start = self.field(this, DATA)?.offset(position as i64);
        self.machine.copy(start.offset(added as i64), start.offset(removed as i64), rest - removed, true)?;
        self.machine.write_bytes(start, text)?;
        self.set_length(this, length).map(|()| this)
    }

    /// Moves the string at `from` to the raw memory at `to`. A long one keeps its buffer, which iterators point into.
    pub(super) fn relocate(&mut self, to: Word, from: Word) -> Result<()> {
        let is_local = self.is_local(from)?;
        self.machine.copy(to, from, SIZE, false)?;
        if is_local { self.set_field(to, DATA, to.offset(LOCAL)) } else { Ok(()) }
    }

    pub(super) fn swap_strings(&mut self, a: Word, b: Word) -> Result<()> {
        let spare = self.machine.allocate(SIZE, HEAP_ALIGN, false)?;
        for (to, from) in [(spare, a), (a, b), (b, spare)] {
            self.relocate(to, from)?;
        }
        Ok(self.machine.free(spare)?)
    }
}

//! Reading the records and sub-blocks of one block.

use std::fmt;
use std::iter::repeat;
use std::ops::Deref;

use super::abbrev::{Scalar, Tail};
use super::{
    Abbrev, Bits, BlockInfo, DEFINE_ABBREV, END_BLOCK, ENTER_BLOCK, FIRST_DEFINED_ABBREV, Operand, SET_BLOCK_ID,
    TOP_LEVEL_WIDTH, UNABBREVIATED,
};

/// The container itself is damaged. [`Cursor::offset`] says where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamError(pub &'static str);

impl fmt::Display for StreamError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for StreamError {}

const RECORD_TOO_LONG: StreamError = StreamError("a record runs past the end of its block");

/// One record. [`Cursor::next`] refills it, so reading allocates nothing once it has grown.
#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    /// What the record means within its block.
    pub code: u32,
    /// Its fields.
    pub fields: FieldBuffer,
    /// The raw bytes that follow the fields; empty for most records.
    pub blob: &'a [u8],
}

/// A record's fields, which it dereferences to. Unlike a `Vec`, it writes nothing when it grows again.
#[derive(Clone, Debug, Default)]
pub struct FieldBuffer {
    room: Vec<u64>,
    /// What comes before has been kept from earlier records.
    start: usize,
    len: usize,
}

impl FieldBuffer {
    /// Makes the number of fields `len`, and returns them. Those that there were keep their values.
    #[inline(always)]
    fn reset(&mut self, len: usize) -> &mut [u64] {
        let end = self.start + len;
        if self.room.len() < end {
            self.grow(end);
        }
        self.len = len;
        &mut self.room[self.start..end]
    }

    /// Moves the fields to the end of [`Self::kept`], where the next record does not overwrite them.
    #[inline]
    pub(crate) fn keep(&mut self) {
        self.start += std::mem::take(&mut self.len);
    }

    #[inline]
    pub(crate) fn kept(&self) -> &[u64] {
        &self.room[..self.start]
    }

    pub(crate) fn clear(&mut self) {
        (self.start, self.len) = (0, 0);
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.room.resize(len.next_multiple_of(32), 0);
    }
}

impl Deref for FieldBuffer {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.room[self.start..self.start + self.len]
    }
}

/// Where a block lies in the stream. It can be entered at any time, or never.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSpan {
    /// What kind of block it is.
    pub id: u32,
    width: u32,
    start: usize,
    end: usize,
}

impl BlockSpan {
    /// The offsets in the stream of the block's contents, in bytes.
    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}

/// What [`Cursor::next`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A record, now in the caller's [`Record`].
    Record,
    /// A sub-block, which the cursor has stepped over.
    Block(BlockSpan),
    /// The end of the block.
    End,
}

/// Walks through one block.
#[derive(Clone, Debug)]
pub struct Cursor<'a, 'i> {
    bits: Bits<'a>,
    /// In bits, as is `entry_start`.
    end: u64,
    entry_start: u64,
    width: u32,
    inherited: &'i [Abbrev],
    local: Vec<Abbrev>,
}

impl<'a, 'i> Cursor<'a, 'i> {
    /// A cursor outside any block, at the byte `offset` of `stream`.
    pub fn top_level(stream: &'a [u8], offset: usize) -> Self {
        Self::over(stream, offset..stream.len(), TOP_LEVEL_WIDTH, &[])
    }

    /// A cursor at the start of a block of `stream`.
    pub fn enter(stream: &'a [u8], block: BlockSpan, info: &'i BlockInfo) -> Self {
        Self::over(stream, block.bytes(), block.width, info.of(block.id))
    }

    fn over(stream: &'a [u8], bytes: std::ops::Range<usize>, width: u32, inherited: &'i [Abbrev]) -> Self {
        let (start, end) = (bytes.start as u64 * 8, bytes.end as u64 * 8);
        Self { bits: Bits::new(stream, start), end, entry_start: start, width, inherited, local: Vec::new() }
    }

    /// The offset in bytes of the entry read last.
    pub fn offset(&self) -> usize {
        (self.entry_start / 8) as usize
    }

    /// Reads the next record into `record`, or steps over the next sub-block. Abbreviations are defined on the way.
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<Entry, StreamError> {
        loop {
            match self.next_abbrev_id()? {
                END_BLOCK => return self.end_block(),
                ENTER_BLOCK => return self.step_over_block().map(Entry::Block),
                DEFINE_ABBREV => {
                    let abbrev = self.abbrev_definition()?;
                    self.local.push(abbrev);
                }
                id => return self.record(id, record).map(|()| Entry::Record),
            }
        }
    }

    /// Reads this block as the one that defines abbreviations for the others.
    pub fn read_block_info(&mut self) -> Result<BlockInfo, StreamError> {
        let (mut info, mut record, mut target) = (BlockInfo::new(), Record::default(), None);
        loop {
            match self.next_abbrev_id()? {
                END_BLOCK => return self.end_block().map(|_| info),
                ENTER_BLOCK => return Err(StreamError("the block of shared abbreviations contains another block")),
                DEFINE_ABBREV => {
                    let block = target.ok_or(StreamError("a shared abbreviation does not say what block it is for"))?;
                    info.add(block, self.abbrev_definition()?);
                }
                id => {
                    // The other records only give names to blocks and records, for dumps.
                    self.record(id, &mut record)?;
                    if record.code == SET_BLOCK_ID {
                        let block = record.fields.first().filter(|&&block| block <= BlockInfo::MAX_BLOCK_ID);
                        target =
                            Some(*block.ok_or(StreamError("shared abbreviations are for an unknown block"))? as u32);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn next_abbrev_id(&mut self) -> Result<u64, StreamError> {
        self.entry_start = self.bits.position();
        let id = self.bits.fixed(self.width);
        if self.bits.position() > self.end { Err(StreamError("a block has no end marker")) } else { Ok(id) }
    }

    fn end_block(&mut self) -> Result<Entry, StreamError> {
        self.bits.align_to_word();
        if self.bits.position() == self.end { Ok(Entry::End) } else { Err(StreamError("a block ends too early")) }
    }

    fn step_over_block(&mut self) -> Result<BlockSpan, StreamError> {
        let (id, width) = (self.bits.vbr(8), self.bits.vbr(4));
        self.bits.align_to_word();
        let words = self.bits.fixed(32);
        let start = self.bits.position();
        let end = start + words * 32;
        if end > self.end {
            let at_top_level = self.end == self.bits.bytes().len() as u64 * 8;
            return Err(StreamError(match at_top_level {
                true => "a block runs past the end of the file, which may have been cut short",
                false => "a block runs past the end of the block around it",
            }));
        }
        let (Ok(id), 2..=32) = (u32::try_from(id), width) else {
            return Err(StreamError("a block has an impossible header"));
        };
        self.bits.seek(end);
        Ok(BlockSpan { id, width: width as u32, start: (start / 8) as usize, end: (end / 8) as usize })
    }

    fn abbrev_definition(&mut self) -> Result<Abbrev, StreamError> {
        let count = self.bits.vbr(5);
        if count == 0 || count > Abbrev::MAX_OPERANDS as u64 {
            return Err(StreamError("an abbreviation has no fields, or too many"));
        }
        let operands = (0..count).map(|_| self.abbrev_operand()).collect::<Result<Vec<_>, _>>()?;
        if self.bits.position() > self.end {
            return Err(StreamError("an abbreviation runs past the end of its block"));
        }
        Abbrev::checked(operands[0], &operands[1..]).map_err(StreamError)
    }

    fn abbrev_operand(&mut self) -> Result<Operand, StreamError> {
        if self.bits.fixed(1) == 1 {
            return Ok(Operand::Literal(self.bits.vbr(8)));
        }
        let width = |bits: &mut Bits| u8::try_from(bits.vbr(5)).unwrap_or(u8::MAX);
        Ok(match self.bits.fixed(3) {
            1 => Operand::Fixed(width(&mut self.bits)),
            2 => Operand::Vbr(width(&mut self.bits)),
            3 => Operand::Array,
            4 => Operand::Char6,
            5 => Operand::Blob,
            _ => return Err(StreamError("an abbreviation has a field of an unknown encoding")),
        })
    }

    fn record(&mut self, abbrev_id: u64, record: &mut Record<'a>) -> Result<(), StreamError> {
        // A local copy stays in registers.
        let mut bits = self.bits;
        record.blob = &[];
        let code;
        if abbrev_id == UNABBREVIATED {
            code = bits.vbr(6);
            let length = read_length(&mut bits, self.end, 6)?;
            bits.scalars(repeat(&Scalar::UNABBREVIATED), record.fields.reset(length));
        } else {
            let abbrev = self.abbrev(abbrev_id)?;
            code = match abbrev.code.operand {
                Operand::Literal(code) => code,
                _ => {
                    let mut code = [0];
                    bits.scalars([&abbrev.code], &mut code);
                    code[0]
                }
            };
            bits.scalars(&abbrev.fields, record.fields.reset(abbrev.fields.len()));
            match abbrev.tail {
                Tail::None => {}
                Tail::Array(ref element) => {
                    let (start, length) =
                        (abbrev.fields.len(), read_length(&mut bits, self.end, element.width.into())?);
                    bits.scalars(repeat(element), &mut record.fields.reset(start + length)[start..]);
                }
                Tail::Blob => record.blob = read_blob(&mut bits, self.end)?,
            }
        }
        if bits.position() > self.end {
            return Err(RECORD_TOO_LONG);
        }
        self.bits = bits;
        record.code = u32::try_from(code).map_err(|_| StreamError("a record has an impossible code"))?;
        Ok(())
    }

    #[inline(always)]
    fn abbrev(&self, id: u64) -> Result<&Abbrev, StreamError> {
        let index = (id - FIRST_DEFINED_ABBREV) as usize;
        let abbrev = self.inherited.get(index).or_else(|| self.local.get(index - self.inherited.len()));
        abbrev.ok_or(StreamError("a record uses an abbreviation that was never defined"))
    }
}

/// Reads the length of a list, and checks that the block has room for it before anything is allocated.
#[inline(always)]
fn read_length(bits: &mut Bits, end: u64, element_width: u64) -> Result<usize, StreamError> {
    let length = bits.vbr(6);
    let fits = length.saturating_mul(element_width) <= end.saturating_sub(bits.position());
    if fits { Ok(length as usize) } else { Err(RECORD_TOO_LONG) }
}

#[inline(always)]
fn read_blob<'a>(bits: &mut Bits<'a>, end: u64) -> Result<&'a [u8], StreamError> {
    let length = read_length(bits, end, 8)?;
    bits.align_to_word();
    let start = (bits.position() / 8) as usize;
    let blob = bits.bytes().get(start..start + length).ok_or(RECORD_TOO_LONG)?;
    bits.seek((start + length) as u64 * 8);
    bits.align_to_word();
    Ok(blob)
}

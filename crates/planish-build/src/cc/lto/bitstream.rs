//! Just enough of LLVM's bitstream container to find a block in it, and to add one. Nothing here reads IR.

use std::ops::Range;

const MAGIC_SIZE: usize = 4;

const MODULE_BLOCK: u64 = 8;
const THIN_SUMMARY_BLOCK: u64 = 20;
pub(super) const STRING_TABLE_BLOCK: u64 = 23;
const FULL_SUMMARY_BLOCK: u64 = 24;
pub(super) const SYMBOL_TABLE_BLOCK: u64 = 25;

/// The record that a summary must start with, and a value that every reader takes.
const SUMMARY_VERSION_RECORD: u64 = 10;
const SUMMARY_VERSION: u64 = 8;
/// The record that follows it, and its flag `EnableSplitLTOUnit`.
const SUMMARY_FLAGS_RECORD: u64 = 20;
const SPLIT_UNIT_BIT: usize = 3;

/// The abbreviation ids that every block has.
const END_BLOCK: u64 = 0;
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREV: u64 = 2;
const UNABBREV_RECORD: u64 = 3;

/// The contents of the first top-level block with this `id`, if they are one record with a blob.
pub(super) fn blob(bitcode: &[u8], id: u64) -> Option<&[u8]> {
    match Reader::top_level(bitcode).enter(id)?.next()? {
        Entry::Record(blob) => bitcode.get(blob?),
        Entry::Block { .. } | Entry::End => None,
    }
}

/// Each module of `bitcode` as a file of its own, if there are several. ThinLTO's writer may split off the vtables.
pub(super) fn separate_modules(bitcode: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (mut reader, mut modules, mut strings) = (Reader::top_level(bitcode), Vec::new(), None);
    let (magic, mut module_start) = (bitcode.get(..MAGIC_SIZE)?, MAGIC_SIZE);
    while let (start, Some(Entry::Block { id, .. })) = (reader.position / 8, reader.next()) {
        let end = reader.position / 8;
        match id {
            // It comes after a block that identifies its writer.
            MODULE_BLOCK => modules.push(bitcode.get(std::mem::replace(&mut module_start, end)..end)?),
            STRING_TABLE_BLOCK => strings = bitcode.get(start..end),
            _ => {}
        }
    }
    let strings = strings.filter(|_| modules.len() > 1)?;
    Some(modules.into_iter().map(|module| [magic, module, strings].concat()).collect())
}

/// A copy of `bitcode` whose module has a summary like that of our own objects. `None` if it already has, or is invalid.
pub(super) fn as_thin(bitcode: &[u8]) -> Option<Vec<u8>> {
    let mut module = Reader::top_level(bitcode).enter(MODULE_BLOCK)?;
    let start = module.position / 8;
    loop {
        match module.next()? {
            Entry::Block { id: THIN_SUMMARY_BLOCK | FULL_SUMMARY_BLOCK, id_position, width, body } => {
                return relabel_summary(id_position, Reader::new(bitcode, body, width)).filter(|copy| copy != bitcode);
            }
            Entry::End => return append_summary(start, &module),
            Entry::Block { .. } | Entry::Record(_) => {}
        }
    }
}

/// The two kinds of summary have the same records.
fn relabel_summary(id_position: usize, mut summary: Reader) -> Option<Vec<u8>> {
    let mut copy = Writer { bytes: summary.bytes.into(), position: id_position };
    copy.write(&[(THIN_SUMMARY_BLOCK, 8)]);
    // lld wants all modules to agree on whether their type information is split off, which Planish has no use for.
    summary.next()?;
    if [summary.fixed(summary.width)?, summary.vbr(6)?, summary.vbr(6)?] == [UNABBREV_RECORD, SUMMARY_FLAGS_RECORD, 1] {
        copy.position = summary.position + SPLIT_UNIT_BIT;
        copy.write(&[(0, 1)]);
    }
    Some(copy.bytes)
}

/// Adds an empty summary to the `module` that starts at the byte `start`, and has been read to its end. It goes last,
/// since the module holds offsets into itself.
fn append_summary(start: usize, module: &Reader) -> Option<Vec<u8>> {
    let (before, after) = module.bytes.split_at_checked(module.position.next_multiple_of(32) / 8)?;
    let (mut copy, width) = (Writer { bytes: before.into(), position: module.position - module.width }, 2);
    for word in [
        &[(ENTER_SUBBLOCK, module.width), (THIN_SUMMARY_BLOCK, 8), (width as u64, 4)][..],
        &[(1, 32)],
        &[(UNABBREV_RECORD, width), (SUMMARY_VERSION_RECORD, 6), (1, 6), (SUMMARY_VERSION, 6), (END_BLOCK, width)],
        &[(END_BLOCK, module.width)],
    ] {
        copy.write(word);
        copy.write(&[(0, copy.position.next_multiple_of(32) - copy.position)]);
    }
    let length = u32::try_from((copy.bytes.len() - start) / 4).ok()?;
    copy.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    copy.bytes.extend(after);
    Some(copy.bytes)
}

struct Writer {
    bytes: Vec<u8>,
    /// In bits.
    position: usize,
}

impl Writer {
    /// Writes each value in its number of bits, over whatever is there.
    fn write(&mut self, fields: &[(u64, usize)]) {
        for bit in fields.iter().flat_map(|&(value, width)| (0..width).map(move |index| (value >> index) as u8 & 1)) {
            let (index, shift) = (self.position / 8, self.position % 8);
            self.bytes.resize(self.bytes.len().max(index + 1), 0);
            self.bytes[index] = self.bytes[index] & !(1 << shift) | bit << shift;
            self.position += 1;
        }
    }
}

enum Entry {
    End,
    /// Its `body` is in bytes, and the position of its id in bits.
    Block {
        id: u64,
        id_position: usize,
        width: usize,
        body: usize,
    },
    /// With the bytes of its blob.
    Record(Option<Range<usize>>),
}

#[derive(Clone, Copy)]
enum Operand {
    Fixed(usize),
    Vbr(usize),
    Array,
    Blob,
}

/// Reads the entries of one block.
struct Reader<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    /// That of an abbreviation id.
    width: usize,
    abbreviations: Vec<Vec<Operand>>,
}

impl<'a> Reader<'a> {
    /// For the block whose entries start at the byte `body`.
    fn new(bytes: &'a [u8], body: usize, width: usize) -> Self {
        Self { bytes, position: body * 8, width, abbreviations: Vec::new() }
    }

    fn top_level(bytes: &'a [u8]) -> Self {
        Self::new(bytes, MAGIC_SIZE, 2)
    }

    /// The next block with the id `wanted`.
    fn enter(mut self, wanted: u64) -> Option<Self> {
        loop {
            let Entry::Block { id, width, body, .. } = self.next()? else { return None };
            if id == wanted {
                return Some(Self::new(self.bytes, body, width));
            }
        }
    }

    fn next(&mut self) -> Option<Entry> {
        loop {
            match self.fixed(self.width)? {
                END_BLOCK => return Some(Entry::End),
                ENTER_SUBBLOCK => {
                    let (id_position, id, width) = (self.position, self.vbr(8)?, self.vbr(4)? as usize);
                    self.position = self.position.next_multiple_of(32);
                    let words = self.fixed(32)?;
                    return Some(Entry::Block { id, id_position, width, body: self.skip_bytes(words * 4)?.start });
                }
                DEFINE_ABBREV => self.define_abbreviation()?,
                UNABBREV_RECORD => return self.record(&[Operand::Vbr(6), Operand::Array, Operand::Vbr(6)]),
                id => return self.record(&self.abbreviations.get(id as usize - 4)?.clone()),
            }
        }
    }

    fn define_abbreviation(&mut self) -> Option<()> {
        let count = self.vbr(5)?;
        let operand = |_| {
            if self.fixed(1)? == 1 {
                // A literal takes no room in a record.
                return self.vbr(8).map(|_| Operand::Fixed(0));
            }
            match self.fixed(3)? {
                1 => Some(Operand::Fixed(self.vbr(5)? as usize)),
                2 => Some(Operand::Vbr(self.vbr(5)? as usize)),
                3 => Some(Operand::Array),
                4 => Some(Operand::Fixed(6)),
                5 => Some(Operand::Blob),
                _ => None,
            }
        };
        let operands = (0..count).map(operand).collect::<Option<_>>()?;
        self.abbreviations.push(operands);
        Some(())
    }

    fn record(&mut self, operands: &[Operand]) -> Option<Entry> {
        match operands {
            [scalars @ .., Operand::Blob] => {
                self.skip(scalars)?;
                let length = self.vbr(6)?;
                return Some(Entry::Record(Some(self.skip_bytes(length)?)));
            }
            [scalars @ .., Operand::Array, element] => {
                self.skip(scalars)?;
                let length = self.vbr(6).filter(|&length| length / 8 <= self.bytes.len() as u64)?;
                (0..length).try_for_each(|_| self.skip(&[*element]))?;
            }
            scalars => self.skip(scalars)?,
        }
        Some(Entry::Record(None))
    }

    fn skip(&mut self, scalars: &[Operand]) -> Option<()> {
        scalars.iter().try_for_each(|operand| match *operand {
            Operand::Fixed(width) | Operand::Vbr(width @ 0) => self.fixed(width).map(drop),
            Operand::Vbr(width) => self.vbr(width).map(drop),
            Operand::Array | Operand::Blob => None,
        })
    }

    /// Skips `length` bytes, with the padding to a word on either side, and returns where they are.
    fn skip_bytes(&mut self, length: u64) -> Option<Range<usize>> {
        let start = self.position.next_multiple_of(32) / 8;
        let end = start.checked_add(usize::try_from(length).ok()?).filter(|&end| end <= self.bytes.len())?;
        self.position = end.next_multiple_of(4) * 8;
        Some(start..end)
    }

    fn fixed(&mut self, width: usize) -> Option<u64> {
        let end = Some(width).filter(|&width| width <= 32)? + self.position;
        let bytes = self.bytes.get(self.position / 8..end.div_ceil(8))?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> (self.position % 8);
        self.position = end;
        Some(bits & ((1 << width) - 1))
    }

    fn vbr(&mut self, width: usize) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(width.checked_sub(1).filter(|&step| step > 0)?) {
            let chunk = self.fixed(width)?;
            let more = 1 << (width - 1);
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }
}

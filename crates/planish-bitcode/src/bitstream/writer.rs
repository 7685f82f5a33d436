//! Writing blocks and records.

use super::abbrev::{Tail, encode_char6};
use super::{
    Abbrev, AbbrevId, BLOCK_INFO_ID, BlockInfo, DEFINE_ABBREV, END_BLOCK, ENTER_BLOCK, Operand, SET_BLOCK_ID,
    TOP_LEVEL_WIDTH, UNABBREVIATED,
};

/// The bits written so far.
#[derive(Debug, Default)]
struct Output {
    /// The complete bytes, and then spare room.
    buffer: Vec<u8>,
    /// How many bytes are complete.
    len: usize,
    /// The bits that do not yet fill a byte.
    pending: u64,
    pending_count: u32,
}

impl Output {
    /// Stores eight bytes whether or not any is complete: a branch on that could not be predicted.
    #[inline(always)]
    fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0, "{value} does not fit in {width} bits");
        let (bits, count) = (self.pending | value << self.pending_count, self.pending_count + width);
        match self.buffer.get_mut(self.len..).and_then(<[u8]>::first_chunk_mut) {
            Some(room) => *room = bits.to_le_bytes(),
            None => self.grow(bits),
        }
        self.len += count as usize / 8;
        (self.pending, self.pending_count) = (bits >> (count & !7), count % 8);
    }

    #[cold]
    fn grow(&mut self, bits: u64) {
        const ROOM: usize = 256;
        self.buffer.truncate(self.len);
        self.buffer.extend(bits.to_le_bytes());
        self.buffer.resize(self.len + ROOM, 0);
    }

    /// Appends whole bytes, at a byte boundary.
    fn append(&mut self, bytes: &[u8]) {
        self.buffer.truncate(self.len);
        self.buffer.extend_from_slice(bytes);
        self.len = self.buffer.len();
    }

    fn position(&self) -> u64 {
        self.len as u64 * 8 + u64::from(self.pending_count)
    }

    #[inline(always)]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align_to_word(&mut self) {
        self.fixed(0, (self.position().wrapping_neg() % 32) as u32);
    }

    /// Writes one field, or returns false if `operand` cannot store it.
    #[inline(always)]
    fn scalar(&mut self, operand: Operand, value: u64) -> bool {
        match operand {
            Operand::Literal(literal) => return value == literal,
            Operand::Fixed(width) if value >> width == 0 => self.fixed(value, width.into()),
            Operand::Vbr(width) => self.vbr(value, width.into()),
            Operand::Char6 => match encode_char6(value) {
                Some(index) => self.fixed(index.into(), 6),
                None => return false,
            },
            _ => return false,
        }
        true
    }

    /// Writes a record after its abbreviation id, or part of it if it turns out not to fit.
    #[inline]
    fn abbreviated(&mut self, abbrev: &Abbrev, code: u32, fields: &[u64], blob: Option<&[u8]>) -> bool {
        let Some((singles, rest)) = fields.split_at_checked(abbrev.fields.len()) else { return false };
        if !self.scalar(abbrev.code, code.into())
            || !abbrev.fields.iter().zip(singles).all(|(&operand, &value)| self.scalar(operand, value))
        {
            return false;
        }
        match (abbrev.tail, blob) {
            (Tail::None, None) => rest.is_empty(),
            (Tail::Array(element), None) => {
                self.vbr(rest.len() as u64, 6);
                rest.iter().all(|&value| self.scalar(element, value))
            }
            (Tail::Blob, Some(blob)) => {
                self.vbr(blob.len() as u64, 6);
                self.align_to_word();
                self.append(blob);
                self.align_to_word();
                rest.is_empty()
            }
            _ => false,
        }
    }
}

/// The block being written.
#[derive(Debug)]
struct Scope<'i> {
    id: u32,
    width: u32,
    /// Where its contents start, in bytes.
    start: usize,
    inherited: &'i [Abbrev],
    local: Vec<Abbrev>,
}

/// A block encoded apart from its stream, ready for [`Writer::splice`].
#[derive(Clone, Debug)]
pub struct DetachedBlock {
    id: u32,
    width: u32,
    contents: Vec<u8>,
}

/// Writes a stream, or one block of it.
///
/// ```
/// use planish_bitcode::bitstream::{Abbrev, BlockInfo, MAGIC, Operand, Writer};
///
/// let mut info = BlockInfo::new();
/// let pair = info.add(12, Abbrev::new(2, &[Operand::Vbr(6), Operand::Fixed(4)]));
///
/// let mut function = Writer::detached(&info, 12, 4); // on any thread
/// function.abbreviated(pair, 2, &[100, 7]);
/// let function = function.finish_detached();
///
/// let mut stream = Writer::new(&info);
/// stream.bytes(&MAGIC);
/// stream.enter_block(8, 3);
/// stream.block_info();
/// stream.splice(&function);
/// stream.end_block();
/// assert!(stream.finish().starts_with(b"BC"));
/// ```
#[derive(Debug)]
pub struct Writer<'i> {
    output: Output,
    info: &'i BlockInfo,
    scope: Scope<'i>,
    enclosing: Vec<Scope<'i>>,
}

impl<'i> Writer<'i> {
    /// An empty stream. Its blocks start with the abbreviations of `info`, so [`Writer::block_info`] must come before
    /// the first block that has any.
    pub fn new(info: &'i BlockInfo) -> Self {
        Self::detached(info, u32::MAX, TOP_LEVEL_WIDTH)
    }

    /// A writer inside a block with this `id` and `width` of abbreviation ids, which belongs to no stream yet.
    pub fn detached(info: &'i BlockInfo, id: u32, width: u32) -> Self {
        let scope = Scope { id, width, start: 0, inherited: info.of(id), local: Vec::new() };
        Self { output: Output::default(), info, scope, enclosing: Vec::new() }
    }

    /// Pads to a whole word and returns the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        assert!(self.enclosing.is_empty(), "a block was never ended");
        self.output.align_to_word();
        self.output.buffer.truncate(self.output.len);
        self.output.buffer
    }

    /// Ends the block that [`Writer::detached`] began.
    pub fn finish_detached(mut self) -> DetachedBlock {
        self.output.fixed(END_BLOCK, self.scope.width);
        DetachedBlock { id: self.scope.id, width: self.scope.width, contents: self.finish() }
    }

    /// Appends a detached block to the current one. Returns the offset in bytes at which its contents start.
    pub fn splice(&mut self, block: &DetachedBlock) -> usize {
        let start = self.block_header(block.id, block.width);
        self.output.append(&block.contents);
        self.fill_in_length(start);
        start
    }

    /// Begins a sub-block whose abbreviation ids take `width` bits.
    pub fn enter_block(&mut self, id: u32, width: u32) {
        let start = self.block_header(id, width);
        let scope = Scope { id, width, start, inherited: self.info.of(id), local: Vec::new() };
        self.enclosing.push(std::mem::replace(&mut self.scope, scope));
    }

    /// Ends the block that [`Writer::enter_block`] began.
    pub fn end_block(&mut self) {
        self.output.fixed(END_BLOCK, self.scope.width);
        self.output.align_to_word();
        self.fill_in_length(self.scope.start);
        self.scope = self.enclosing.pop().expect("a block is open");
    }

    fn block_header(&mut self, id: u32, width: u32) -> usize {
        self.output.fixed(ENTER_BLOCK, self.scope.width);
        self.output.vbr(id.into(), 8);
        self.output.vbr(width.into(), 4);
        self.output.align_to_word();
        self.output.fixed(0, 32);
        self.output.len
    }

    fn fill_in_length(&mut self, start: usize) {
        let words = u32::try_from((self.output.len - start) / 4).expect("a block is smaller than 16 GiB");
        self.output.buffer[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    /// Writes the block that defines the shared abbreviations.
    pub fn block_info(&mut self) {
        self.enter_block(BLOCK_INFO_ID, 2);
        for (block, abbrevs) in self.info.by_block.iter().enumerate().filter(|(_, abbrevs)| !abbrevs.is_empty()) {
            self.record(SET_BLOCK_ID, &[block as u64]);
            abbrevs.iter().for_each(|abbrev| self.abbrev_definition(abbrev));
        }
        self.end_block();
    }

    /// Defines an abbreviation for the rest of the current block.
    pub fn define_abbrev(&mut self, abbrev: Abbrev) -> AbbrevId {
        self.abbrev_definition(&abbrev);
        self.scope.local.push(abbrev);
        AbbrevId::from_index(self.scope.inherited.len() + self.scope.local.len() - 1)
    }

    fn abbrev_definition(&mut self, abbrev: &Abbrev) {
        let output = &mut self.output;
        output.fixed(DEFINE_ABBREV, self.scope.width);
        output.vbr(abbrev.operands().count() as u64, 5);
        for operand in abbrev.operands() {
            let (encoding, width) = match operand {
                Operand::Literal(value) => {
                    output.fixed(1, 1);
                    output.vbr(value, 8);
                    continue;
                }
                Operand::Fixed(width) => (1, Some(width)),
                Operand::Vbr(width) => (2, Some(width)),
                Operand::Array => (3, None),
                Operand::Char6 => (4, None),
                Operand::Blob => (5, None),
            };
            output.fixed(encoding << 1, 4);
            if let Some(width) = width {
                output.vbr(width.into(), 5);
            }
        }
    }

    /// Writes a record without an abbreviation.
    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.output.fixed(UNABBREVIATED, self.scope.width);
        self.output.vbr(code.into(), 6);
        self.output.vbr(fields.len() as u64, 6);
        fields.iter().for_each(|&field| self.output.vbr(field, 6));
    }

    /// Writes a record with `abbrev` if that can store it, and without an abbreviation otherwise.
    pub fn abbreviated(&mut self, abbrev: AbbrevId, code: u32, fields: &[u64]) {
        self.first_that_fits(&[abbrev], code, fields);
    }

    /// Writes a record with the first of `abbrevs` that can store it, or else without an abbreviation.
    pub fn first_that_fits(&mut self, abbrevs: &[AbbrevId], code: u32, fields: &[u64]) {
        if !abbrevs.iter().any(|&abbrev| self.try_abbreviated(abbrev, code, fields, None)) {
            self.record(code, fields);
        }
    }

    /// Writes a record that ends in raw bytes.
    ///
    /// # Panics
    /// If `abbrev` does not end in a blob or cannot store the fields.
    #[track_caller]
    pub fn record_with_blob(&mut self, abbrev: AbbrevId, code: u32, fields: &[u64], blob: &[u8]) {
        assert!(self.try_abbreviated(abbrev, code, fields, Some(blob)), "the abbreviation does not fit the record");
    }

    #[inline]
    fn try_abbreviated(&mut self, id: AbbrevId, code: u32, fields: &[u64], blob: Option<&[u8]>) -> bool {
        let Self { output, scope, .. } = self;
        assert!(u64::from(id.0) >> scope.width == 0, "the block's abbreviation ids are too narrow");
        let abbrev =
            scope.inherited.get(id.index()).unwrap_or_else(|| &scope.local[id.index() - scope.inherited.len()]);
        let before = (output.len, output.pending, output.pending_count);
        output.fixed(id.0.into(), scope.width);
        let fits = output.abbreviated(abbrev, code, fields, blob);
        if !fits {
            (output.len, output.pending, output.pending_count) = before;
        }
        fits
    }

    /// Writes bytes outside any record, such as the magic number.
    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.output.fixed(byte.into(), 8));
    }

    /// Writes a number outside any record, in chunks of `width` bits. The lengths of metadata strings are stored so.
    pub fn vbr(&mut self, value: u64, width: u32) {
        self.output.vbr(value, width);
    }
}

//! Writing blocks and records.

use super::abbrev::{Scalar, Tail};
use super::output::Output;
use super::{
    Abbrev, AbbrevId, BLOCK_INFO_ID, BlockInfo, DEFINE_ABBREV, END_BLOCK, ENTER_BLOCK, Operand, SET_BLOCK_ID,
    TOP_LEVEL_WIDTH, UNABBREVIATED,
};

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

impl Scope<'_> {
    #[inline(always)]
    fn abbrev(&self, id: AbbrevId) -> &Abbrev {
        assert!(u64::from(id.0) >> self.width == 0, "the block's abbreviation ids are too narrow");
        self.inherited.get(id.index()).unwrap_or_else(|| &self.local[id.index() - self.inherited.len()])
    }

    /// Writes a record up to the tail of `abbrev`, or part of that if it turns out not to fit.
    #[inline(always)]
    fn single_fields(&self, output: &mut Output, id: AbbrevId, abbrev: &Abbrev, code: u32, fields: &[u64]) -> bool {
        output.pack(
            2 + abbrev.fields.len(),
            #[inline(always)]
            |packer| {
                packer.fixed(id.0.into(), self.width);
                packer.scalar(&abbrev.code, code.into()) && packer.scalars(&abbrev.fields, fields)
            },
        )
    }
}

/// A block encoded apart from its stream, ready for [`Writer::splice`].
#[derive(Clone, Debug)]
pub struct DetachedBlock {
    id: u32,
    width: u32,
    contents: Vec<u8>,
}

impl DetachedBlock {
    /// The most bytes that it takes in a stream.
    pub fn size(&self) -> usize {
        const HEADER_BYTES: usize = 16;
        HEADER_BYTES + self.contents.len()
    }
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
        self.output.into_bytes()
    }

    /// Makes room for about this many more bytes.
    pub fn reserve(&mut self, bytes: usize) {
        self.output.reserve(bytes);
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
        self.output.bytes_mut().len()
    }

    fn fill_in_length(&mut self, start: usize) {
        let bytes = self.output.bytes_mut();
        let words = u32::try_from((bytes.len() - start) / 4).expect("a block is smaller than 16 GiB");
        bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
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
        self.output.pack(2, |packer| {
            packer.fixed(UNABBREVIATED, self.scope.width);
            packer.vbr(code.into(), 6);
        });
        self.output.array(&Scalar::UNABBREVIATED, fields);
    }

    /// Writes a record with `abbrev` if that can store it, and without an abbreviation otherwise.
    pub fn abbreviated(&mut self, abbrev: AbbrevId, code: u32, fields: &[u64]) {
        self.first_that_fits(&[abbrev], code, fields);
    }

    /// Writes a record with the first of `abbrevs` that can store it, or else without an abbreviation.
    #[inline]
    pub fn first_that_fits(&mut self, abbrevs: &[AbbrevId], code: u32, fields: &[u64]) {
        if !abbrevs.iter().any(|&abbrev| self.try_abbreviated(abbrev, code, fields)) {
            self.record(code, fields);
        }
    }

    /// Writes a record that ends in raw bytes.
    ///
    /// # Panics
    /// If `abbrev` does not end in a blob or cannot store the fields.
    #[track_caller]
    pub fn record_with_blob(&mut self, abbrev: AbbrevId, code: u32, fields: &[u64], blob: &[u8]) {
        let layout = self.scope.abbrev(abbrev);
        let fits = layout.tail == Tail::Blob
            && fields.len() == layout.fields.len()
            && self.scope.single_fields(&mut self.output, abbrev, layout, code, fields);
        assert!(fits, "the abbreviation does not fit the record");
        self.output.vbr(blob.len() as u64, 6);
        self.output.align_to_word();
        self.output.append(blob);
        self.output.align_to_word();
    }

    fn try_abbreviated(&mut self, id: AbbrevId, code: u32, fields: &[u64]) -> bool {
        let Self { output, scope, .. } = self;
        let (abbrev, before) = (scope.abbrev(id), output.end);
        let Some(rest) = fields.get(abbrev.fields.len()..) else { return false };
        let fits = scope.single_fields(output, id, abbrev, code, fields)
            && match abbrev.tail {
                Tail::None => rest.is_empty(),
                Tail::Array(ref element) => output.array(element, rest),
                Tail::Blob => false,
            };
        if !fits {
            output.end = before;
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

//! Writing blocks and records.

use super::abbrev::{Scalar, Tail};
use super::output::{End, Output, Packer};
use super::{
    Abbrev, AbbrevId, BLOCK_INFO_ID, BlockInfo, DEFINE_ABBREV, END_BLOCK, ENTER_BLOCK, Operand, SET_BLOCK_ID,
    TOP_LEVEL_WIDTH, UNABBREVIATED,
};

/// The block being written.
#[derive(Debug)]
struct Scope<'i> {
    width: u32,
    /// Where its contents start, in bytes.
    start: usize,
    /// How many of its bytes are not in the output: see [`Writer::leave_gap`].
    gaps: usize,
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
    fn single_fields(&self, packer: &mut Packer<'_>, id: AbbrevId, abbrev: &Abbrev, code: u32, fields: &[u64]) -> bool {
        packer.fixed(id.0.into(), self.width);
        packer.scalar(&abbrev.code, code.into()) && packer.scalars(&abbrev.fields, fields)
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
/// let mut part = Writer::detached(&info, 8, 3); // on any thread
/// part.enter_block(12, 4);
/// part.abbreviated(pair, 2, &[100, 7]);
/// part.end_block();
/// let function = part.take_blocks();
///
/// let mut stream = Writer::new(&info);
/// stream.bytes(&MAGIC);
/// stream.enter_block(8, 3);
/// stream.block_info();
/// let gap = stream.leave_gap(function.len());
/// stream.end_block();
/// let rest = stream.finish();
/// assert!([&rest[..gap], &function, &rest[gap..]].concat().starts_with(b"BC"));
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
        let scope = Scope { width, start: 0, gaps: 0, inherited: info.of(id), local: Vec::new() };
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

    /// Takes the sub-blocks that a [detached](Writer::detached) writer has written, and leaves it ready for more.
    pub fn take_blocks(&mut self) -> Box<[u8]> {
        assert!(self.enclosing.is_empty() && self.output.is_at_word(), "only whole blocks can be taken");
        let blocks = Box::from(&*self.output.bytes_mut());
        self.output.end = End::default();
        blocks
    }

    /// Counts `bytes` from [`Writer::take_blocks`] as written here, which must be right after a sub-block. Returns the
    /// offset in [`Writer::finish`]'s bytes at which the caller is to put them.
    pub fn leave_gap(&mut self, bytes: usize) -> usize {
        assert!(self.output.is_at_word(), "detached blocks start at a whole word");
        self.scope.gaps += bytes;
        self.output.bytes_mut().len()
    }

    /// Begins a sub-block whose abbreviation ids take `width` bits.
    pub fn enter_block(&mut self, id: u32, width: u32) {
        let start = self.block_header(id, width);
        let scope = Scope { width, start, gaps: 0, inherited: self.info.of(id), local: Vec::new() };
        self.enclosing.push(std::mem::replace(&mut self.scope, scope));
    }

    /// Ends the block that [`Writer::enter_block`] began.
    pub fn end_block(&mut self) {
        self.output.fixed(END_BLOCK, self.scope.width);
        self.output.align_to_word();
        let Scope { start, gaps, .. } = self.scope;
        let bytes = self.output.bytes_mut();
        let words = u32::try_from((bytes.len() + gaps - start) / 4).expect("a block is smaller than 16 GiB");
        bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        self.scope = self.enclosing.pop().expect("a block is open");
        self.scope.gaps += gaps;
    }

    fn block_header(&mut self, id: u32, width: u32) -> usize {
        self.output.pack(3, |packer| {
            packer.fixed(ENTER_BLOCK, self.scope.width);
            packer.vbr(id.into(), 8);
            packer.vbr(width.into(), 4);
        });
        self.output.align_to_word();
        self.output.fixed(0, 32);
        self.output.bytes_mut().len()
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
        self.output.with_array(
            2,
            #[inline(always)]
            |packer| {
                packer.fixed(UNABBREVIATED, self.scope.width);
                packer.vbr(code.into(), 6);
                true
            },
            &Scalar::UNABBREVIATED,
            fields,
        );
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
            && self
                .output
                .pack(2 + fields.len(), |packer| self.scope.single_fields(packer, abbrev, layout, code, fields));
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
        let count = 2 + abbrev.fields.len();
        let fits = match abbrev.tail {
            Tail::None if rest.is_empty() => output.pack(
                count,
                #[inline(always)]
                |packer| scope.single_fields(packer, id, abbrev, code, fields),
            ),
            Tail::Array(ref element) => output.with_array(
                count,
                #[inline(always)]
                |packer| scope.single_fields(packer, id, abbrev, code, fields),
                element,
                rest,
            ),
            Tail::None | Tail::Blob => false,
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

//! Abbreviations: record layouts that a stream defines to store its records in fewer bits.

use super::FIRST_DEFINED_ABBREV;

/// How one field of an abbreviated record is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The field always has this value and takes no bits.
    Literal(u64),
    /// This many bits, at most 32.
    Fixed(u8),
    /// Chunks of this many bits (2 to 32), of which the top one says that another chunk follows.
    Vbr(u8),
    /// One of `[a-zA-Z0-9._]`, in six bits.
    Char6,
    /// All remaining fields, each stored as the next (and last) operand says.
    Array,
    /// Raw bytes, aligned to 32 bits. Only valid as the last operand.
    Blob,
}

/// An operand that is one value, in a form that can be read and written without a branch on its kind: a value from
/// `base` to `base + limit`, less `base`, takes `width` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scalar {
    pub(super) operand: Operand,
    pub(super) base: u64,
    /// Zero if no value is stored so.
    pub(super) limit: u64,
    /// The bit which says that another chunk follows.
    pub(super) more: u64,
    pub(super) width: u32,
}

impl Scalar {
    /// A field of a record that has no abbreviation.
    pub(super) const UNABBREVIATED: Self = Self::new(Operand::Vbr(6));

    const fn new(operand: Operand) -> Self {
        let (base, limit, more, width) = match operand {
            Operand::Literal(value) => (value, 1, 0, 0),
            Operand::Fixed(width) => (0, 1 << width, 0, width),
            Operand::Vbr(width) => (0, 1 << (width - 1), 1 << (width - 1), width),
            Operand::Char6 | Operand::Array | Operand::Blob => (0, 0, 0, 6),
        };
        Self { operand, base, limit, more, width: width as u32 }
    }
}

/// What follows the single fields of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    None,
    Array(Scalar),
    Blob,
}

/// A record layout. Its first field is the record's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abbrev {
    pub(super) code: Scalar,
    pub(super) fields: Box<[Scalar]>,
    pub(super) tail: Tail,
}

impl Abbrev {
    /// Literals take no bits, so without a limit a short file could describe arbitrarily many fields.
    pub(super) const MAX_OPERANDS: usize = 128;

    /// The layout of records with this `code` whose fields are stored as `operands` say.
    ///
    /// # Panics
    /// If an array or a blob is not last, or a width is out of range.
    #[track_caller]
    pub fn new(code: u32, operands: &[Operand]) -> Self {
        Self::with_code(Operand::Literal(code.into()), operands)
    }

    /// Like [`Abbrev::new`], for a layout that records of several codes share.
    #[track_caller]
    pub fn with_code(code: Operand, operands: &[Operand]) -> Self {
        match Self::checked(code, operands) {
            Ok(abbrev) => abbrev,
            Err(problem) => panic!("{problem}"),
        }
    }

    pub(super) fn checked(code: Operand, operands: &[Operand]) -> Result<Self, &'static str> {
        // A field of no bits can only be zero.
        let normalize = |operand| match operand {
            Operand::Fixed(0) | Operand::Vbr(0) => Ok(Scalar::new(Operand::Literal(0))),
            Operand::Fixed(33..) | Operand::Vbr(1 | 33..) => Err("an abbreviation has a field of an impossible width"),
            Operand::Array | Operand::Blob => Err("an abbreviation has an array or a blob before its end"),
            _ => Ok(Scalar::new(operand)),
        };
        let (fields, tail) = match operands {
            [fields @ .., Operand::Array, element] => match normalize(*element)? {
                Scalar { width: 0, .. } => return Err("an abbreviation has an array of elements that take no bits"),
                element => (fields, Tail::Array(element)),
            },
            [fields @ .., Operand::Blob] => (fields, Tail::Blob),
            fields => (fields, Tail::None),
        };
        let fields = fields.iter().copied().map(normalize).collect::<Result<_, _>>()?;
        Ok(Self { code: normalize(code)?, fields, tail })
    }

    /// The operands as a definition lists them, the code first.
    pub(super) fn operands(&self) -> impl Iterator<Item = Operand> + Clone {
        let tail = match self.tail {
            Tail::None => [None, None],
            Tail::Array(element) => [Some(Operand::Array), Some(element.operand)],
            Tail::Blob => [Some(Operand::Blob), None],
        };
        std::iter::once(&self.code).chain(&self.fields).map(|scalar| scalar.operand).chain(tail.into_iter().flatten())
    }
}

/// Names an abbreviation within the blocks for which it was defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbbrevId(pub(super) u32);

impl AbbrevId {
    pub(super) fn from_index(index: usize) -> Self {
        Self(FIRST_DEFINED_ABBREV as u32 + index as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize - FIRST_DEFINED_ABBREV as usize
    }
}

/// The abbreviations that every block of a given id starts with.
#[derive(Clone, Debug, Default)]
pub struct BlockInfo {
    pub(super) by_block: Vec<Vec<Abbrev>>,
}

impl BlockInfo {
    /// LLVM's ids are below 32; the limit keeps the table small whatever a file says.
    pub(super) const MAX_BLOCK_ID: u64 = 255;

    /// A table without abbreviations.
    pub const fn new() -> Self {
        Self { by_block: Vec::new() }
    }

    /// Makes `abbrev` available in every block with the id `block`.
    pub fn add(&mut self, block: u32, abbrev: Abbrev) -> AbbrevId {
        let block = block as usize;
        if self.by_block.len() <= block {
            self.by_block.resize_with(block + 1, Vec::new);
        }
        self.by_block[block].push(abbrev);
        AbbrevId::from_index(self.by_block[block].len() - 1)
    }

    pub(super) fn of(&self, block: u32) -> &[Abbrev] {
        self.by_block.get(block as usize).map_or(&[], Vec::as_slice)
    }
}

pub(super) const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

pub(super) fn encode_char6(value: u64) -> Option<u8> {
    match u8::try_from(value).ok()? {
        byte @ b'a'..=b'z' => Some(byte - b'a'),
        byte @ b'A'..=b'Z' => Some(byte - b'A' + 26),
        byte @ b'0'..=b'9' => Some(byte - b'0' + 52),
        b'.' => Some(62),
        b'_' => Some(63),
        _ => None,
    }
}

/// Whether [`Operand::Char6`] can store `byte`.
pub fn is_char6(byte: u8) -> bool {
    encode_char6(byte.into()).is_some()
}

//! Reading integers from a sequence of bits.

use super::abbrev::{CHAR6, Scalar};

/// How many bits one load gives, wherever in a byte they start.
const PEEKED_BITS: u32 = 57;

/// A position in a little-endian sequence of bits.
///
/// Reads never fail: past the end they give zeros, and a malformed number moves the position past the end. The caller
/// checks [`Bits::position`] once after a run of reads, which keeps error handling out of the innermost loops.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    /// Beyond any input, yet far from overflowing.
    pub(super) const MALFORMED: u64 = 1 << 62;

    /// Starts reading `bytes` at the bit `position`.
    pub fn new(bytes: &'a [u8], position: u64) -> Self {
        Self { bytes, position }
    }

    /// The number of bits before the next one to be read.
    #[inline]
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether any read so far went past the end or met a malformed number.
    pub fn overran(&self) -> bool {
        self.position > self.bytes.len() as u64 * 8
    }

    pub(super) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub(super) fn seek(&mut self, position: u64) {
        self.position = position;
    }

    pub(super) fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// At least the next [`PEEKED_BITS`], without consuming them.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = (self.position >> 3) as usize;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(chunk) => u64::from_le_bytes(*chunk),
            None => padded_word(self.bytes, start),
        };
        word >> (self.position & 7)
    }

    /// Reads a number of `width` bits, at most 32.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += u64::from(width);
        value
    }

    /// Reads a field into each of `fields`, as its scalar says. One load serves as many as it holds.
    #[inline(always)]
    pub(super) fn scalars<'s>(&mut self, scalars: impl IntoIterator<Item = &'s Scalar>, fields: &mut [u64]) {
        let mut window = Window { word: self.peek(), left: PEEKED_BITS, bits: self };
        for (scalar, field) in scalars.into_iter().zip(fields) {
            *field = window.scalar(scalar);
        }
        window.bits.position += u64::from(PEEKED_BITS - window.left);
    }

    /// Reads a number stored in chunks of `width` bits (2 to 32), whose top bit says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut word, mut used) = (self.peek(), width);
        let (mut value, mut shift) = (word & (more - 1), width - 1);
        while word & more != 0 {
            if used + width > PEEKED_BITS {
                let (value, position) = long_vbr(*self, width);
                self.position = position;
                return value;
            }
            word >>= width;
            value |= (word & (more - 1)) << shift;
            shift += width - 1;
            used += width;
        }
        self.position += u64::from(used);
        value
    }
}

/// What is left of the bits that were peeked at the position of `bits`.
struct Window<'b, 'a> {
    word: u64,
    left: u32,
    bits: &'b mut Bits<'a>,
}

impl Window<'_, '_> {
    /// The next `width` bits, below some of those that follow.
    #[inline(always)]
    fn chunk(&mut self, width: u32) -> u64 {
        if self.left < width {
            self.bits.position += u64::from(PEEKED_BITS - self.left);
            (self.word, self.left) = (self.bits.peek(), PEEKED_BITS);
        }
        self.left -= width;
        let rest = self.word >> width;
        std::mem::replace(&mut self.word, rest)
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: &Scalar) -> u64 {
        let mut chunk = self.chunk(scalar.width);
        let Some(mask) = scalar.limit.checked_sub(1) else { return CHAR6[chunk as usize % CHAR6.len()].into() };
        let (mut value, mut shift) = (scalar.base | chunk & mask, 0);
        while chunk & scalar.more != 0 {
            shift += scalar.width - 1;
            if shift >= u64::BITS {
                self.bits.position = Bits::MALFORMED;
                break;
            }
            chunk = self.chunk(scalar.width);
            value |= (chunk & mask) << shift;
        }
        value
    }
}

#[cold]
fn padded_word(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Reads a number that spans more than one load. Returns it and the position after it.
#[cold]
fn long_vbr(mut bits: Bits, width: u32) -> (u64, u64) {
    let more = 1 << (width - 1);
    let mut value = 0;
    for shift in (0..64).step_by(width as usize - 1) {
        let chunk = bits.fixed(width);
        value |= (chunk & (more - 1)) << shift;
        if chunk & more == 0 {
            return (value, bits.position);
        }
    }
    (0, Bits::MALFORMED)
}

//! Writing integers as a sequence of bits.

use std::iter::repeat;

use super::abbrev::{Operand, Scalar, encode_char6};

/// The most that a field takes: 64 chunks of two bits.
const MAX_FIELD_BYTES: usize = 16;
/// Room is made for this many fields of a long record at a time.
const FIELDS_AT_ONCE: usize = 64;

/// Where the next bit goes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct End {
    /// How many bytes are complete.
    len: usize,
    /// The bits after those. Outside a [`Packer`], they are fewer than eight.
    pending: u64,
    pending_count: u32,
}

/// The bits written so far.
#[derive(Debug, Default)]
pub(super) struct Output {
    /// The complete bytes, and then spare room.
    buffer: Vec<u8>,
    /// Setting it back discards what was written since.
    pub(super) end: End,
}

impl Output {
    /// Lets `write` add up to `count` fields. Its packer is a local, and so stays in registers.
    #[inline(always)]
    pub(super) fn pack<R>(&mut self, count: usize, write: impl FnOnce(&mut Packer<'_>) -> R) -> R {
        let needed = self.end.len + (count + 1) * MAX_FIELD_BYTES;
        if self.buffer.len() < needed {
            self.grow(needed);
        }
        let mut packer = Packer { buffer: &mut self.buffer, end: self.end };
        let result = write(&mut packer);
        packer.flush();
        self.end = packer.end;
        result
    }

    /// Lets `head` add up to `count` fields. Then writes the number of `fields`, and each as `element`. Stops and
    /// returns false if `head` does, or `element` cannot store a field.
    #[inline(always)]
    pub(super) fn with_array(
        &mut self,
        count: usize,
        head: impl FnOnce(&mut Packer<'_>) -> bool,
        element: &Scalar,
        fields: &[u64],
    ) -> bool {
        let (first, rest) = fields.split_at(fields.len().min(FIELDS_AT_ONCE));
        let fits = self.pack(
            count + 1 + first.len(),
            #[inline(always)]
            |packer| {
                head(packer) && {
                    packer.vbr(fields.len() as u64, 6);
                    packer.scalars(repeat(element), first)
                }
            },
        );
        fits && (rest.is_empty() || self.elements(element, rest))
    }

    #[inline(never)]
    fn elements(&mut self, element: &Scalar, fields: &[u64]) -> bool {
        fields
            .chunks(FIELDS_AT_ONCE)
            .all(|chunk| self.pack(chunk.len(), |packer| packer.scalars(repeat(element), chunk)))
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        const SPARE: usize = 256;
        self.buffer.resize(needed + SPARE, 0);
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        self.buffer.reserve_exact(bytes);
    }

    pub(super) fn fixed(&mut self, value: u64, width: u32) {
        self.pack(1, |packer| packer.fixed(value, width));
    }

    #[inline(always)]
    pub(super) fn vbr(&mut self, value: u64, width: u32) {
        self.pack(1, |packer| packer.vbr(value, width));
    }

    pub(super) fn is_at_word(&self) -> bool {
        self.end.len.is_multiple_of(4) && self.end.pending_count == 0
    }

    pub(super) fn align_to_word(&mut self) {
        let position = self.end.len as u64 * 8 + u64::from(self.end.pending_count);
        self.fixed(0, (position.wrapping_neg() % 32) as u32);
    }

    /// Appends whole bytes, at a byte boundary.
    pub(super) fn append(&mut self, bytes: &[u8]) {
        let (start, end) = (self.end.len, self.end.len + bytes.len());
        if let Some(room) = self.buffer.get_mut(start..end) {
            room.copy_from_slice(bytes);
        } else {
            self.buffer.truncate(start);
            self.buffer.extend_from_slice(bytes);
        }
        self.end.len = end;
    }

    /// The complete bytes.
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.end.len]
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.buffer.truncate(self.end.len);
        self.buffer
    }
}

/// Writes fields that there is room for.
pub(super) struct Packer<'a> {
    buffer: &'a mut [u8],
    end: End,
}

impl Packer<'_> {
    /// Stores eight bytes, however many are complete: a branch on that could not be predicted.
    #[inline(always)]
    fn flush(&mut self) {
        let End { len, pending, pending_count: count } = self.end;
        self.buffer[len..len + 8].copy_from_slice(&pending.to_le_bytes());
        self.end = End { len: len + count as usize / 8, pending: pending >> (count & !7), pending_count: count % 8 };
    }

    /// Most records fit in `pending` whole.
    #[inline(always)]
    pub(super) fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0, "{value} does not fit in {width} bits");
        if self.end.pending_count + width >= u64::BITS {
            self.flush();
        }
        self.end.pending |= value << self.end.pending_count;
        self.end.pending_count += width;
    }

    #[inline(always)]
    pub(super) fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    /// Writes each of `fields` as its scalar says, or returns false if that cannot store it.
    #[inline(always)]
    pub(super) fn scalars<'s>(&mut self, scalars: impl IntoIterator<Item = &'s Scalar>, fields: &[u64]) -> bool {
        for (scalar, &field) in scalars.into_iter().zip(fields) {
            if !self.scalar(scalar, field) {
                return false;
            }
        }
        true
    }

    /// Writes one field, or returns false if `scalar` cannot store it.
    #[inline(always)]
    pub(super) fn scalar(&mut self, scalar: &Scalar, value: u64) -> bool {
        if value.wrapping_sub(scalar.base) < scalar.limit {
            self.fixed(value - scalar.base, scalar.width);
        } else if scalar.more != 0 {
            self.vbr(value, scalar.width);
        } else if let (Operand::Char6, Some(index)) = (scalar.operand, encode_char6(value)) {
            self.fixed(index.into(), scalar.width);
        } else {
            return false;
        }
        true
    }
}

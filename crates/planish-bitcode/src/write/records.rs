//! Putting records together field by field, in one buffer that is used again and again.

use planish_ir::{Align, Flags, Int};

use crate::bitstream::{AbbrevId, Writer, encode_signed};
use crate::metadata_layout::encode_wide_int;

/// A stream, and the fields of its next record.
pub(super) struct Records<'i> {
    pub(super) stream: Writer<'i>,
    pub(super) fields: Vec<u64>,
}

impl<'i> Records<'i> {
    pub(super) fn new(stream: Writer<'i>) -> Self {
        Self { stream, fields: Vec::with_capacity(32) }
    }

    #[inline]
    pub(super) fn push(&mut self, field: impl Into<u64>) -> &mut Self {
        self.fields.push(field.into());
        self
    }

    #[inline]
    pub(super) fn extend(&mut self, fields: impl IntoIterator<Item: Into<u64>>) -> &mut Self {
        self.fields.extend(fields.into_iter().map(Into::into));
        self
    }

    #[inline]
    pub(super) fn count(&mut self, count: usize) -> &mut Self {
        self.push(count as u64)
    }

    /// One field for each byte.
    pub(super) fn text(&mut self, text: &[u8]) -> &mut Self {
        self.extend(text.iter().copied())
    }

    /// The flags of anything but a `getelementptr`, as a last field that is left out when there are none.
    #[inline]
    pub(super) fn optional_flags(&mut self, flags: Flags) -> &mut Self {
        if flags.is_empty() { self } else { self.push(operator_flags(flags)) }
    }

    /// A half-open range of integers, after their width.
    pub(super) fn range(&mut self, lower: &Int, upper: &Int) -> &mut Self {
        self.push(lower.width());
        match (lower.to_i64(), upper.to_i64()) {
            (Some(start), Some(end)) if lower.width() <= 64 => self.extend([start, end].map(encode_signed)),
            _ => {
                let (lower, upper) = (encode_wide_int(lower), encode_wide_int(upper));
                self.push((upper.len() as u64) << 32 | lower.len() as u64).extend(lower).extend(upper)
            }
        }
    }

    /// Writes the record without an abbreviation.
    pub(super) fn emit(&mut self, code: u32) {
        self.emit_as(&[], code);
    }

    /// Writes the record with the first of `abbrevs` that can store it, if any can.
    #[inline]
    pub(super) fn emit_as(&mut self, abbrevs: &[AbbrevId], code: u32) {
        self.stream.first_that_fits(abbrevs, code, &self.fields);
        self.fields.clear();
    }
}

/// An alignment's field. Zero stands for none.
#[inline]
pub(super) fn alignment(align: Align) -> u64 {
    u64::from(align.log2()) + 1
}

/// No operator takes two flags that share a bit.
fn operator_flags(flags: Flags) -> u64 {
    let first = Flags::NUW | Flags::EXACT | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN;
    let second = Flags::NSW | Flags::NNAN;
    let by_bit = [first, second, Flags::NINF, Flags::NSZ, Flags::ARCP, Flags::CONTRACT, Flags::AFN, Flags::REASSOC];
    (0..).zip(by_bit).map(|(bit, candidates)| u64::from(flags.intersects(candidates)) << bit).sum()
}

/// The flags field of a `getelementptr`.
#[inline]
pub(super) fn gep_flags(flags: Flags) -> u64 {
    let by_bit = [Flags::INBOUNDS, Flags::NUSW, Flags::NUW];
    (0..).zip(by_bit).map(|(bit, flag)| u64::from(flags.contains(flag)) << bit).sum()
}

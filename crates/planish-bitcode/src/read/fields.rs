//! Taking the fields of a record one by one, and the encodings that many records share.

use planish_ir::{Align, Int};
use smallvec::SmallVec;

use super::error::{Fault, Result, require};
use super::stream::Stream;
use crate::bitstream::decode_signed;
use crate::metadata_layout::decode_wide_int;

/// Bytes that are stored one to a field.
pub(super) type Text = SmallVec<[u8; 64]>;

const TOO_SHORT: &str = "a record has too few fields";

/// The fields of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub(super) struct Fields<'record>(&'record [u64]);

impl<'record> Fields<'record> {
    #[inline]
    pub fn new(fields: &'record [u64]) -> Self {
        Self(fields)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// A field that older producers leave out, or zero.
    #[inline]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| TOO_SHORT.into())
    }

    #[inline]
    pub fn next_u32(&mut self) -> Result<u32> {
        narrow(self.next()?)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.next()? != 0)
    }

    /// The next `count` fields.
    pub fn take(&mut self, count: u64) -> Result<Fields<'record>> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.map(Fields).ok_or_else(|| TOO_SHORT.into())
    }

    /// All remaining fields.
    #[inline]
    pub fn rest(&mut self) -> &'record [u64] {
        std::mem::take(&mut self.0)
    }

    /// All remaining fields, as bytes.
    #[inline]
    pub fn text(&mut self) -> Result<Text> {
        let fields = self.rest();
        require(fields.iter().fold(0, |bits, field| bits | field) <= 0xff, "a character does not fit in a byte")?;
        let mut text = Text::from_elem(0, fields.len());
        text.iter_mut().zip(fields).for_each(|(byte, &field)| *byte = field as u8);
        Ok(text)
    }

    /// Bytes that follow their count.
    pub fn counted_text(&mut self) -> Result<Text> {
        let count = self.next()?;
        self.take(count)?.text()
    }

    /// Bytes that end in a zero.
    pub fn terminated_text(&mut self) -> Result<Text> {
        let length = self.0.iter().position(|&field| field == 0).ok_or("a string has no end")?;
        let text = self.take(length as u64)?.text();
        self.optional();
        text
    }

    /// The two bounds of a range of integers of `width` bits.
    pub fn range(&mut self, width: u64, stream: &Stream) -> Result<(Int, Int)> {
        if (1..=64).contains(&width) {
            let mut bound = || self.next().map(|field| Int::from_i64(width as u32, decode_signed(field)));
            return Ok((bound()?, bound()?));
        }
        stream.spend_on_int(width)?;
        let counts = self.next()?;
        let mut bound = |count| -> Result<Int> {
            Ok(decode_wide_int(width, self.take(count)?.rest()).ok_or("a range has an impossible width")?)
        };
        Ok((bound(counts & u64::from(u32::MAX))?, bound(counts >> 32)?))
    }

    /// Checks that nothing is left: a field that is not understood must not be dropped.
    #[inline]
    pub fn end(self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(Fault::unsupported("a record has more fields than are known")) }
    }
}

#[inline]
pub(super) fn narrow(field: u64) -> Result<u32> {
    u32::try_from(field).map_err(|_| "a field does not fit in 32 bits".into())
}

/// An alignment stored as its logarithm plus one, or as zero if there is none.
#[inline]
pub(super) fn alignment(field: u64) -> Result<Option<Align>> {
    let Some(log2) = field.checked_sub(1) else { return Ok(None) };
    Ok(Some(Align::from_log2(narrow(log2)?).ok_or("an alignment is too large")?))
}

/// The keyword, such as a linkage, that `code` stands for.
#[inline]
pub(super) fn keyword<T>(code: u64, from_code: impl FnOnce(u64) -> Option<T>, what: &str) -> Result<T> {
    from_code(code).ok_or_else(|| Fault::unknown(what, code))
}

/// [`keyword`], where zero stands for none.
#[inline]
pub(super) fn optional_keyword<T>(code: u64, from_code: fn(u64) -> Option<T>, what: &str) -> Result<Option<T>> {
    (code != 0).then(|| keyword(code, from_code, what)).transpose()
}

/// `bytes` as the name of a value or a type, which text could not spell if it held a zero.
#[inline]
pub(super) fn checked_name<T: AsRef<[u8]>>(bytes: T) -> Result<T> {
    require(!bytes.as_ref().contains(&0), "a name holds a zero byte").map(|()| bytes)
}

//! The container that bitcode is stored in: nested blocks of records, each a code and a list of integers.
//!
//! This layer knows nothing of the IR. A block starts and ends on a 32-bit boundary and states its length, so it can
//! be skipped ([`BlockSpan`]), decoded on any thread ([`Cursor`]), or encoded on one ([`Writer::detached`]).

mod abbrev;
mod bits;
mod cursor;
mod output;
#[cfg(test)]
mod tests;
pub mod tree;
mod writer;

pub use abbrev::{Abbrev, AbbrevId, BlockInfo, Operand, is_char6};
pub use bits::Bits;
pub use cursor::{BlockSpan, Cursor, Entry, FieldBuffer, Record, StreamError};
pub use writer::Writer;

/// The first four bytes of a stream that holds LLVM IR.
pub const MAGIC: [u8; 4] = *b"BC\xC0\xDE";

// The abbreviation ids that every block has.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREV: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_DEFINED_ABBREV: u64 = 4;

/// The width of abbreviation ids outside any block.
const TOP_LEVEL_WIDTH: u32 = 2;

/// The id of the block that defines abbreviations for other blocks.
pub const BLOCK_INFO_ID: u32 = 0;

/// The record of that block which says what block the following abbreviations are for.
const SET_BLOCK_ID: u32 = 1;

/// Moves the sign to the lowest bit, so that small negative numbers stay short.
pub fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

/// The inverse of [`encode_signed`]. "Minus zero" stands for `i64::MIN`.
pub fn decode_signed(value: u64) -> i64 {
    match value {
        1 => i64::MIN,
        _ if value & 1 == 0 => (value >> 1) as i64,
        _ => -((value >> 1) as i64),
    }
}

//! Reads the table that `cargo xtask intrinsics` generates, in place: nothing is decoded at start-up.
//!
//! All numbers are little-endian:
//!
//! | Part | Content |
//! |---|---|
//! | header | two `u16`: how many intrinsics there are, and how many of them are target-independent |
//! | shapes | two `u16` for each intrinsic: the blobs of its flags and signature, and of its attributes |
//! | offsets | a `u32` for each blob, where it starts, and one for where the last ends |
//! | blobs | the name of each intrinsic, then the distinct signatures and attributes |
//!
//! The target-independent intrinsics come first, and each of the two groups is sorted by name.

use std::ops::Range;

static TABLE: &[u8] = include_bytes!("table.bin");

const HEADER_BYTES: usize = 4;
const SHAPE_BYTES: usize = 4;

const fn u16_at(offset: usize) -> u16 {
    u16::from_le_bytes([TABLE[offset], TABLE[offset + 1]])
}

pub(super) const COUNT: u16 = u16_at(0);
pub(super) const GENERIC_COUNT: u16 = u16_at(2);

fn blob(index: u16) -> &'static [u8] {
    let (offsets, _) = TABLE[HEADER_BYTES + SHAPE_BYTES * usize::from(COUNT)..].as_chunks();
    let offset = |index: usize| u32::from_le_bytes(offsets[index]) as usize;
    &TABLE[offset(index.into())..offset(usize::from(index) + 1)]
}

pub(super) fn name(index: u16) -> &'static [u8] {
    blob(index)
}

/// What intrinsics that differ only in name share.
pub(super) struct Shape {
    pub(super) overloaded: bool,
    pub(super) commutative: bool,
    /// The result and the parameters, in the prefix code of `Intrinsics.td`.
    pub(super) signature: &'static [u8],
    /// The sets of the function, the result and each parameter, separated by `;`.
    /// A set is words such as `nounwind`, `align=4` and `range=0=16`.
    pub(super) attributes: &'static [u8],
}

pub(super) fn shape(index: u16) -> Shape {
    let start = HEADER_BYTES + SHAPE_BYTES * usize::from(index);
    let (bytes, attributes) = (blob(u16_at(start)), blob(u16_at(start + 2)));
    Shape { overloaded: bytes[0] & 1 != 0, commutative: bytes[0] & 2 != 0, signature: &bytes[1..], attributes }
}

/// The first intrinsic of the sorted `group` whose name starts with `prefix`.
pub(super) fn first_with_prefix(group: Range<u16>, prefix: &[u8]) -> Option<u16> {
    let (mut low, mut high) = (group.start, group.end);
    while low < high {
        let middle = low.midpoint(high);
        if name(middle) < prefix { low = middle + 1 } else { high = middle }
    }
    (low < group.end && name(low).starts_with(prefix)).then_some(low)
}

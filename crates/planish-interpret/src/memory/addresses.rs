//! The address space. No address is used twice in a run, so a dangling pointer never points into a new object.

use std::ops::Range;

use crate::fault::{Fault, Result};

/// Where a comparison puts the globals that both sides have.
pub(crate) const SHARED_GLOBALS: Range<u64> = 0x1000_0000..0x3000_0000;
/// Other globals. All but the large ones are within reach of 32-bit relative pointers.
pub(super) const OWN_GLOBALS: Range<u64> = 0x3000_0000..0x5000_0000;
pub(super) const LARGE_GLOBALS: Range<u64> = 0x6000_0000_0000..0x7000_0000_0000;
/// Stacks and heaps, for pointers of fewer than 64 bits and of 64.
pub(super) const NARROW_LOCALS: Range<u64> = 0x9000_0000..0xf000_0000;
pub(super) const WIDE_LOCALS: Range<u64> = 0x7000_0000_0000..0x8000_0000_0000;

/// A window holds an array of any element with any 32-bit index.
const WIDE_WINDOW_BITS: u32 = 40;

/// The unused part of a range of addresses.
pub(crate) struct Region(pub(crate) Range<u64>);

impl Region {
    /// Room for an object. It is no more aligned than it must be, so that a wrong claim of alignment always shows.
    #[inline]
    pub(crate) fn take(&mut self, size: u64, align: u64) -> Result<u64> {
        const GAP: u64 = 16;
        let base = ((self.0.start + GAP + 2 * align - 1) & !(2 * align - 1)) + align;
        self.0.start = base.checked_add(size).filter(|&end| end < self.0.end).ok_or(Fault::OutOfMemory)?;
        Ok(base)
    }
}

/// The base and size of the object around `address`, if that is in none of the regions above. Such memory is made on
/// demand, in windows of a fixed size.
pub(crate) fn outside_window(address: u64) -> Option<(u64, u64)> {
    let is_reserved =
        [SHARED_GLOBALS, OWN_GLOBALS, LARGE_GLOBALS, NARROW_LOCALS, WIDE_LOCALS].iter().any(|it| it.contains(&address));
    let size = if address >> 32 == 0 { 1 << 16 } else { 1 << WIDE_WINDOW_BITS };
    let base = address & !(size - 1);
    // The first wide window leaves out the narrow ones.
    (!is_reserved).then_some(if base == 0 && address >> 32 != 0 { (1 << 32, size - (1 << 32)) } else { (base, size) })
}

/// Whether `address`, of `width` bits, is among the stacks and heaps.
pub(crate) fn is_local_address(address: u64, width: u32) -> bool {
    if width < 64 { NARROW_LOCALS } else { WIDE_LOCALS }.contains(&address)
}

/// The middle of the outside window that `hash` picks, for a pointer of `width` bits.
pub(crate) fn outside_address(hash: u64, width: u32) -> u64 {
    if width < 64 {
        return OWN_GLOBALS.end + ((hash % 0x4000) << 16) + (1 << 15);
    }
    let sign = if hash >> 60 == 0 { 1 << 63 } else { 0 };
    sign | (0x100 + hash % 0xff00) << WIDE_WINDOW_BITS | 1 << (WIDE_WINDOW_BITS - 1)
}

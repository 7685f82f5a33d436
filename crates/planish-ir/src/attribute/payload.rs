//! The smaller typed payloads of attributes. Each displays as what stands between its parentheses.

use std::fmt;

use bitflags::{Flags, bitflags};

use crate::Int;
use crate::keyword::keywords;

/// Names `flags` greedily, so a group must come before its members in `keywords`.
pub(super) fn write_flags<F: Flags + Copy>(
    out: &mut fmt::Formatter<'_>,
    mut flags: F,
    keywords: &[(&str, F)],
    separator: &str,
) -> fmt::Result {
    let mut lead = "";
    for &(keyword, group) in keywords {
        if flags.contains(group) {
            write!(out, "{lead}{keyword}")?;
            flags.remove(group);
            lead = separator;
        }
    }
    Ok(())
}

fn find_flags<F: Copy>(keywords: &[(&str, F)], keyword: &[u8]) -> Option<F> {
    keywords.iter().find(|(name, _)| name.as_bytes() == keyword).map(|&(_, flags)| flags)
}

bitflags! {
    /// Classes of floating-point values, as in `nofpclass` and `llvm.is.fpclass`.
    #[doc(alias = "FPClassTest")]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FpClass: u16 {
        /// Signaling NaN.
        const SNAN = 1 << 0;
        /// Quiet NaN.
        const QNAN = 1 << 1;
        /// Negative infinity.
        const NEG_INF = 1 << 2;
        /// Negative normal numbers.
        const NEG_NORMAL = 1 << 3;
        /// Negative subnormal numbers.
        const NEG_SUBNORMAL = 1 << 4;
        /// Negative zero.
        const NEG_ZERO = 1 << 5;
        /// Positive zero.
        const POS_ZERO = 1 << 6;
        /// Positive subnormal numbers.
        const POS_SUBNORMAL = 1 << 7;
        /// Positive normal numbers.
        const POS_NORMAL = 1 << 8;
        /// Positive infinity.
        const POS_INF = 1 << 9;
        /// Any NaN.
        const NAN = Self::SNAN.bits() | Self::QNAN.bits();
        /// Either infinity.
        const INF = Self::NEG_INF.bits() | Self::POS_INF.bits();
        /// Either zero.
        const ZERO = Self::NEG_ZERO.bits() | Self::POS_ZERO.bits();
        /// Any subnormal number.
        const SUBNORMAL = Self::NEG_SUBNORMAL.bits() | Self::POS_SUBNORMAL.bits();
        /// Any normal number.
        const NORMAL = Self::NEG_NORMAL.bits() | Self::POS_NORMAL.bits();
    }
}

impl FpClass {
    const KEYWORDS: [(&str, Self); 16] = [
        ("all", Self::all()),
        ("nan", Self::NAN),
        ("snan", Self::SNAN),
        ("qnan", Self::QNAN),
        ("inf", Self::INF),
        ("ninf", Self::NEG_INF),
        ("pinf", Self::POS_INF),
        ("zero", Self::ZERO),
        ("nzero", Self::NEG_ZERO),
        ("pzero", Self::POS_ZERO),
        ("sub", Self::SUBNORMAL),
        ("nsub", Self::NEG_SUBNORMAL),
        ("psub", Self::POS_SUBNORMAL),
        ("norm", Self::NORMAL),
        ("nnorm", Self::NEG_NORMAL),
        ("pnorm", Self::POS_NORMAL),
    ];

    /// The classes spelled `keyword`.
    pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
        find_flags(&Self::KEYWORDS, keyword)
    }
}

impl fmt::Display for FpClass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { out.write_str("none") } else { write_flags(out, *self, &Self::KEYWORDS, " ") }
    }
}

bitflags! {
    /// What an allocation function does: the payload of `allockind`.
    #[doc(alias = "AllocFnKind")]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct AllocKind: u8 {
        /// It returns a new block.
        const ALLOC = 1 << 0;
        /// It resizes a block.
        const REALLOC = 1 << 1;
        /// It frees a block.
        const FREE = 1 << 2;
        /// New bytes are uninitialized.
        const UNINITIALIZED = 1 << 3;
        /// New bytes are zero.
        const ZEROED = 1 << 4;
        /// The block is aligned as the `allocalign` argument says.
        const ALIGNED = 1 << 5;
    }
}

impl AllocKind {
    const KEYWORDS: [(&str, Self); 6] = [
        ("alloc", Self::ALLOC),
        ("realloc", Self::REALLOC),
        ("free", Self::FREE),
        ("uninitialized", Self::UNINITIALIZED),
        ("zeroed", Self::ZEROED),
        ("aligned", Self::ALIGNED),
    ];

    /// The flag spelled `keyword`, one of the comma-separated words in the attribute's string.
    pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
        find_flags(&Self::KEYWORDS, keyword)
    }
}

impl fmt::Display for AllocKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("\"")?;
        write_flags(out, *self, &Self::KEYWORDS, ",")?;
        out.write_str("\"")
    }
}

/// The parameters whose product is the size of an allocation: the payload of `allocsize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocSize {
    /// The index of the parameter that holds the size of one element.
    pub size: u32,
    /// The index of the parameter that holds the number of elements.
    pub count: Option<u32>,
}

impl AllocSize {
    /// The indices packed as in bitcode and [`Attr::Int`](super::Attr::Int).
    pub fn bits(self) -> u64 {
        u64::from(self.size) << 32 | u64::from(self.count.unwrap_or(u32::MAX))
    }

    /// The inverse of [`Self::bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self { size: (bits >> 32) as u32, count: Some(bits as u32).filter(|&count| count != u32::MAX) }
    }
}

impl fmt::Display for AllocSize {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.size)?;
        self.count.map_or(Ok(()), |count| write!(out, ",{count}"))
    }
}

/// The bounds of `vscale`: the payload of `vscale_range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VScaleRange {
    /// The least value.
    pub min: u32,
    /// The greatest value, if there is one.
    pub max: Option<u32>,
}

impl VScaleRange {
    /// The bounds packed as in bitcode and [`Attr::Int`](super::Attr::Int).
    pub fn bits(self) -> u64 {
        u64::from(self.min) << 32 | u64::from(self.max.unwrap_or(0))
    }

    /// The inverse of [`Self::bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self { min: (bits >> 32) as u32, max: Some(bits as u32).filter(|&max| max != 0) }
    }
}

impl fmt::Display for VScaleRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{},{}", self.min, self.max.unwrap_or(0))
    }
}

keywords! {
    /// Where unwind tables must be exact: the payload of `uwtable`, which alone means `Async`.
    UwTable {
        Sync = "sync" 1,
        Async = "async" 2,
    }
}

/// The integers from `lower` up to but excluding `upper`, which may wrap: the payload of `range`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttrRange {
    /// The first value.
    pub lower: Int,
    /// One past the last value, of the same width.
    pub upper: Int,
}

impl fmt::Display for AttrRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "i{} {}, {}", self.lower.width(), self.lower.to_signed_string(), self.upper.to_signed_string())
    }
}

//! The payloads of `memory(...)` and `captures(...)`.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::keyword::keywords;

keywords! {
    /// Whether memory may be read, written or both.
    ModRef {
        None = "none" 0,
        Ref = "read" 1,
        Mod = "write" 2,
        ModRef = "readwrite" 3,
    }
}

impl ModRef {
    #[inline]
    const fn from_bits(bits: u16) -> Self {
        Self::ALL[bits as usize & 3]
    }

    /// Whether memory may be read.
    #[inline]
    pub const fn reads(self) -> bool {
        matches!(self, Self::Ref | Self::ModRef)
    }

    /// Whether memory may be written.
    #[inline]
    pub const fn writes(self) -> bool {
        matches!(self, Self::Mod | Self::ModRef)
    }
}

impl BitOr for ModRef {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::from_bits(self as u16 | other as u16)
    }
}

impl BitAnd for ModRef {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::from_bits(self as u16 & other as u16)
    }
}

keywords! {
    /// A kind of memory that `memory(...)` tells apart. In text, `Other` is the unlabelled default.
    MemoryKind {
        Arg = "argmem" 0,
        Inaccessible = "inaccessiblemem" 1,
        Errno = "errnomem" 2,
        Other = "other" 3,
        Target0 = "target_mem0" 4,
        Target1 = "target_mem1" 5,
    }
}

/// What a call may do to each [`MemoryKind`]. `|` allows what either allows, `&` what both do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// `memory(none)`
    pub const NONE: Self = Self::all(ModRef::None);
    /// `memory(read)`
    pub const READ: Self = Self::all(ModRef::Ref);
    /// `memory(write)`
    pub const WRITE: Self = Self::all(ModRef::Mod);
    /// `memory(readwrite)`, which is what the absence of the attribute means.
    pub const ANY: Self = Self::all(ModRef::ModRef);

    /// The same access to every kind of memory.
    #[inline]
    pub const fn all(access: ModRef) -> Self {
        Self(access as u16 * 0b01_01_01_01_01_01)
    }

    /// Access to one kind of memory and no other.
    #[inline]
    pub const fn only(kind: MemoryKind, access: ModRef) -> Self {
        Self::NONE.with(kind, access)
    }

    /// These effects, with the access to `kind` replaced.
    #[inline]
    #[must_use]
    pub const fn with(self, kind: MemoryKind, access: ModRef) -> Self {
        let shift = 2 * kind as u16;
        Self(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    /// The access to `kind`.
    #[inline]
    pub const fn get(self, kind: MemoryKind) -> ModRef {
        ModRef::from_bits(self.0 >> (2 * kind as u16))
    }

    /// The access to memory of any kind.
    pub fn overall(self) -> ModRef {
        ModRef::from_bits(u16::from(self.reads()) | u16::from(self.writes()) << 1)
    }

    /// Whether no memory is touched.
    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether some memory may be read.
    #[inline]
    pub const fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    /// Whether some memory may be written.
    #[inline]
    pub const fn writes(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }

    /// Whether no memory but `kind` is touched.
    #[inline]
    pub const fn is_only(self, kind: MemoryKind) -> bool {
        self.with(kind, ModRef::None).is_none()
    }

    /// The effects packed as in [`Attr::Int`](super::Attr::Int).
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0 as u64
    }

    /// The inverse of [`Self::bits`].
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits as u16 & Self::ANY.0)
    }

    /// The integer in bitcode, whose top byte is a version.
    #[doc(hidden)]
    #[inline]
    pub const fn to_bitcode(self) -> u64 {
        1 << 56 | self.bits()
    }

    /// The effects that an integer in bitcode stands for. Version 0 counted `errno` as other memory.
    #[doc(hidden)]
    pub const fn from_bitcode(encoded: u64) -> Self {
        if encoded >> 56 != 0 {
            return Self::from_bits(encoded);
        }
        let other = ModRef::from_bits(encoded as u16 >> 4);
        Self::from_bits(encoded & 0xf).with(MemoryKind::Errno, other).with(MemoryKind::Other, other)
    }
}

impl BitOr for MemoryEffects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for MemoryEffects {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// What stands between the parentheses of `memory(...)`.
impl fmt::Display for MemoryEffects {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = self.get(MemoryKind::Other);
        let mut separator = "";
        if default != ModRef::None || self.is_none() {
            out.write_str(default.keyword())?;
            separator = ", ";
        }
        for &kind in MemoryKind::ALL.iter().filter(|&&kind| self.get(kind) != default) {
            write!(out, "{separator}{kind}: {}", self.get(kind))?;
            separator = ", ";
        }
        Ok(())
    }
}

impl fmt::Debug for MemoryEffects {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "memory({self})")
    }
}

bitflags::bitflags! {
    /// The parts of a pointer that can be captured.
    #[doc(alias = "CaptureComponents")]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct CaptureParts: u8 {
        /// Whether it is null.
        const ADDRESS_IS_NULL = 0b0001;
        /// Its numeric address.
        const ADDRESS = 0b0011;
        /// The right to read through it.
        const READ_PROVENANCE = 0b0100;
        /// The right to read and write through it.
        const PROVENANCE = 0b1100;
    }
}

impl CaptureParts {
    /// Each part comes before the one that it includes.
    const KEYWORDS: [(&str, Self); 4] = [
        ("address", Self::ADDRESS),
        ("address_is_null", Self::ADDRESS_IS_NULL),
        ("provenance", Self::PROVENANCE),
        ("read_provenance", Self::READ_PROVENANCE),
    ];

    /// The part spelled `keyword`; empty for `none`.
    pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
        let mut spellings = std::iter::once(("none", Self::empty())).chain(Self::KEYWORDS);
        spellings.find(|(name, _)| name.as_bytes() == keyword).map(|(_, parts)| parts)
    }
}

impl fmt::Display for CaptureParts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return out.write_str("none");
        }
        super::payload::write_flags(out, *self, &Self::KEYWORDS, ", ")
    }
}

/// How a callee may capture a pointer argument.
#[doc(alias = "CaptureInfo")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    /// What it may capture in any way but through its result.
    pub other: CaptureParts,
    /// What it may capture through its result.
    pub ret: CaptureParts,
}

impl Captures {
    /// `captures(none)`
    pub const NONE: Self = Self { other: CaptureParts::empty(), ret: CaptureParts::empty() };
    /// What the absence of the attribute means.
    pub const ALL: Self = Self { other: CaptureParts::all(), ret: CaptureParts::all() };

    /// Whether nothing is captured.
    #[inline]
    pub const fn is_none(self) -> bool {
        self.bits() == 0
    }

    /// The parts packed as in bitcode and [`Attr::Int`](super::Attr::Int).
    #[inline]
    pub const fn bits(self) -> u64 {
        (self.other.bits() << 4 | self.ret.bits()) as u64
    }

    /// The inverse of [`Self::bits`].
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        let bits = bits as u8;
        Self { other: CaptureParts::from_bits_truncate(bits >> 4), ret: CaptureParts::from_bits_truncate(bits) }
    }
}

/// What stands between the parentheses of `captures(...)`.
impl fmt::Display for Captures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { other, ret } = *self;
        if other == ret {
            write!(out, "{other}")
        } else if other.is_empty() {
            write!(out, "ret: {ret}")
        } else {
            write!(out, "{other}, ret: {ret}")
        }
    }
}

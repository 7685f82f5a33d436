//! Alignments.

/// An alignment in bytes: a power of two up to 2³².
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const ONE: Self = Self(0);
    /// The largest alignment that LLVM allows.
    pub const MAX: Self = Self(32);

    /// `None` unless `bytes` is a power of two up to [`Self::MAX`].
    pub fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros()) } else { None }
    }

    /// `None` above [`Self::MAX`].
    #[inline]
    pub const fn from_log2(log2: u32) -> Option<Self> {
        if log2 <= Self::MAX.0 as u32 { Some(Self(log2 as u8)) } else { None }
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The number of low address bits that are zero.
    #[inline]
    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The alignment that is left `offset` bytes past an address with this one.
    #[doc(alias = "commonAlignment")]
    pub fn at_offset(self, offset: u64) -> Self {
        Self(offset.trailing_zeros().min(self.log2()) as u8)
    }
}

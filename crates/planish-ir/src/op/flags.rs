//! Instruction flags.

bitflags::bitflags! {
    /// The promises and licences on an instruction. Dropping any of them is always correct.
    #[doc(alias("FastMathFlags", "nsw", "nuw"))]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// `nuw`: no unsigned wrap.
        const NUW = 1;
        /// `nsw`: no signed wrap.
        const NSW = 1 << 1;
        /// `exact`: no remainder is lost.
        const EXACT = 1 << 2;
        /// `disjoint`: the operands of an `or` share no set bit.
        const DISJOINT = 1 << 3;
        /// `nneg`: the operand is not negative.
        const NNEG = 1 << 4;
        /// `samesign`: the compared operands have the same sign.
        const SAMESIGN = 1 << 5;
        /// `nusw`: a `getelementptr` adds its signed offset without wrapping.
        const NUSW = 1 << 6;
        /// `inbounds`, which implies `nusw`.
        const INBOUNDS = 1 << 7 | Self::NUSW.bits();
        /// `reassoc`
        const REASSOC = 1 << 8;
        /// `nnan`
        const NNAN = 1 << 9;
        /// `ninf`
        const NINF = 1 << 10;
        /// `nsz`
        const NSZ = 1 << 11;
        /// `arcp`
        const ARCP = 1 << 12;
        /// `contract`
        const CONTRACT = 1 << 13;
        /// `afn`
        const AFN = 1 << 14;
        /// `fast`: every fast-math flag.
        const FAST = 0x7f << 8;
    }
}

impl Flags {
    /// The flags that make the result poison when their promise is broken.
    pub const POISONING: Self = Self::all().difference(Self::FAST).union(Self::NNAN).union(Self::NINF);

    /// Every keyword, in the order of printing. One that stands for several flags comes before them.
    pub const KEYWORDS: &[(&str, Self)] = &[
        ("fast", Self::FAST),
        ("reassoc", Self::REASSOC),
        ("nnan", Self::NNAN),
        ("ninf", Self::NINF),
        ("nsz", Self::NSZ),
        ("arcp", Self::ARCP),
        ("contract", Self::CONTRACT),
        ("afn", Self::AFN),
        ("inbounds", Self::INBOUNDS),
        ("nusw", Self::NUSW),
        ("nuw", Self::NUW),
        ("nsw", Self::NSW),
        ("exact", Self::EXACT),
        ("disjoint", Self::DISJOINT),
        ("nneg", Self::NNEG),
        ("samesign", Self::SAMESIGN),
    ];

    /// The keywords that spell these flags.
    pub fn keywords(mut self) -> impl Iterator<Item = &'static str> {
        let candidates = if self.is_empty() { &[] } else { Self::KEYWORDS };
        candidates.iter().filter_map(move |&(keyword, flags)| {
            if !self.contains(flags) {
                return None;
            }
            self.remove(flags);
            Some(keyword)
        })
    }
}

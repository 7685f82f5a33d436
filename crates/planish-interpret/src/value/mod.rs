//! Values at run time.
//!
//! A value of any type is a run of [`Word`]s: its scalars in order, each taking one word for every 64 bits, lowest
//! first. So poison is tracked by lane, and `undef` by bit.

mod lane;
mod shape;

pub(crate) use lane::Lane;
use planish_ir::Int;
pub(crate) use shape::{Part, Scalar, Shape, Shapes};

/// What a run does where the IR leaves a free choice: `undef`, `freeze`, a NaN's payload, a local's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A whole program: it makes one choice.
    Program,
    /// The code before a transformation. The run stands for every choice: it marks the bits that depend on one, and
    /// errs toward poison and undefined behaviour, since those allow the target anything.
    Source,
    /// The code after it. The run makes one choice, and errs toward being defined.
    Target,
}

bitflags::bitflags! {
    /// How a word differs from a plain number. If it has unknown bits, one of these says why.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct State: u8 {
        const POISON = 1;
        /// Each unknown bit is `undef`.
        const UNDEF = 1 << 1;
        /// The unknown bits are defined, but depend on a free choice. Only in [`Mode::Source`], as are the next three.
        const CHOICE = 1 << 2;
        /// It is an address in an object that could be anywhere. Its offset in the object is known.
        const ADDRESS = 1 << 3;
        /// It is a NaN, with any sign and payload.
        const NAN = 1 << 4;
        /// It is not zero, like the result of `memcmp` for different bytes.
        const NONZERO = 1 << 5;
        /// A byte of memory that is made on demand, and that has not been read yet.
        const LAZY = 1 << 6;
        /// Its unknown bytes are poison in memory. Only a load that is stored again, and used for nothing else, has it.
        const STORES_POISON = 1 << 7;
        /// What is true only of a whole value, and not of its parts.
        const WHOLE = Self::ADDRESS.bits() | Self::NAN.bits() | Self::NONZERO.bits();
    }
}

/// An object of the [`Memory`](crate::memory::Memory): a slot, and how often the slot has been reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// No provenance yet, as after `inttoptr`: the address picks the object.
    pub(crate) const ANY: Self = Self(0);
    /// The provenance of null, which allows no access.
    pub(crate) const NOTHING: Self = Self(1);
}

/// What a pointer may access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Provenance {
    pub(crate) object: ObjectId,
    /// The serial number of the latest [restricted parameter](crate::memory::Restrictions) that it is based on, or 0.
    pub(crate) basis: u32,
}

impl Provenance {
    pub(crate) const UNKNOWN_BASIS: u32 = u32::MAX;
    /// That of a pointer made from a number.
    pub(crate) const WILD: Self = Self { object: ObjectId::ANY, basis: Self::UNKNOWN_BASIS };
}

/// Up to 64 bits of a value. The default is zero, or a null pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Unknown bits still have a value here: one choice of those that are allowed.
    pub(crate) bits: u64,
    pub(crate) unknown: u64,
    pub(crate) provenance: Provenance,
    /// The number of a generated input that it was computed from, or 0. It guides the search for more inputs.
    pub(crate) input: u16,
    pub(crate) state: State,
}

impl Mode {
    /// For one side of a comparison, its place in a pair.
    pub(crate) fn side(self) -> usize {
        usize::from(self == Self::Target)
    }
}

impl Word {
    /// Poison.
    pub const POISON: Self = Self { state: State::POISON, ..Self::new(0) };

    /// A number, or a pointer made from one. The bits above the width of its type must be zero.
    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self {
            bits,
            unknown: 0,
            provenance: Provenance { object: ObjectId::ANY, basis: 0 },
            input: 0,
            state: State::empty(),
        }
    }

    /// The low `width` bits of `value`, for a width of at most 64.
    #[inline]
    pub fn int(width: u32, value: i64) -> Self {
        Self::new(value as u64 & low_bits(width))
    }

    /// The number or address, zero-extended. It means nothing unless the word [is defined](Self::is_defined).
    #[inline]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Whether it is poison.
    #[inline]
    pub fn is_poison(self) -> bool {
        self.state.contains(State::POISON)
    }

    /// Whether it is not poison, and no bit is `undef`.
    #[inline]
    pub fn is_defined(self) -> bool {
        !self.state.intersects(State::POISON | State::UNDEF)
    }

    /// A pointer `bytes` further on, into the same object.
    #[inline]
    #[must_use]
    pub fn offset(self, bytes: i64) -> Self {
        Self { bits: self.bits.wrapping_add_signed(bytes), ..self }
    }

    /// Whether it is exactly one number.
    #[inline]
    pub(crate) fn is_known(self) -> bool {
        self.state.is_empty()
    }

    /// The result of an operation on known numbers.
    #[inline]
    pub(crate) fn computed(result: planish_eval::Result<Int>, input: u16) -> Self {
        Self { input, ..result.map_or(Self::POISON, |result| Self::new(result.low_u64())) }
    }
}

/// A mask of `width` bits, or of all 64.
#[inline]
pub(crate) fn low_bits(width: u32) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(width)).unwrap_or(0)
}

/// The signed value of the low `width` bits.
#[inline]
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// A hash of two numbers, in which every bit depends on every bit of both.
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(a).u64(..) ^ b).u64(..)
}

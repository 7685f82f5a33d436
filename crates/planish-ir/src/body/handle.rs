//! Handles to what a body holds. Each carries its owner's stamp, which the body checks at every use.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use crate::{Const, Global};

/// Tells one body from all others. Stamps start at a random number in each module, and never reach the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub(crate) NonZeroU32);

impl Stamp {
    /// Constants belong to no body.
    const SHARED: Self = Self(NonZeroU32::MAX);
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// Handles of one body are ordered by their creation, which is the same on every run.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name {
            pub(super) index: u32,
            pub(super) stamp: Stamp,
        }

        impl $name {
            /// A dense number, unique within the body.
            #[inline]
            pub fn index(self) -> usize {
                self.index as usize
            }
        }

        impl Hash for $name {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.index.hash(state);
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                (self.index, self.stamp.0).cmp(&(other.index, other.stamp.0))
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}#{}", stringify!($name), self.index)
            }
        }
    };
}

handle! {
    /// An instruction.
    #[doc(alias = "Instruction")]
    Inst
}
handle! {
    /// A basic block.
    #[doc(alias = "BasicBlock")]
    Block
}
handle! {
    /// A function's argument. Its index is its position, and no instruction has the same.
    #[doc(alias = "Argument")]
    Arg
}
handle! {
    /// A debug record.
    Record
}

/// A value as a body stores it: a two-bit tag and an index, with no stamp.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RawValue(u32);

const TAG_SHIFT: u32 = 30;
pub(super) const INST: u32 = 0;
pub(super) const ARG: u32 = 1;
pub(super) const BLOCK: u32 = 2;
pub(super) const CONST: u32 = 3;

/// The most instructions, blocks or operands that a body can number.
pub(super) const MAX_INDEX: usize = 1 << TAG_SHIFT;

impl RawValue {
    /// Fills the room that a growing operand list has not used yet.
    pub(super) const VACANT: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn new(tag: u32, index: u32) -> Self {
        // The mask changes no index, but lets the compiler see the tag of a converted handle.
        Self(tag << TAG_SHIFT | index & (MAX_INDEX as u32 - 1))
    }

    #[inline]
    pub(super) fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    #[inline]
    pub(super) fn stamped(self, stamp: Stamp) -> Value {
        Value { raw: self, stamp: if self.tag() == CONST { Stamp::SHARED } else { stamp } }
    }
}

/// Anything that can be an operand. [`Inst`], [`Arg`], [`Block`], [`Const`] and [`Global`] convert into it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub(super) raw: RawValue,
    pub(super) stamp: Stamp,
}

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// An instruction's result.
    Inst(Inst),
    /// An argument.
    Arg(Arg),
    /// A block, as the target of a jump.
    Block(Block),
    /// A constant, a global's address, inline assembly or metadata.
    Const(Const),
}

impl Value {
    /// What this value is.
    #[inline]
    pub fn kind(self) -> ValueKind {
        let (index, stamp) = (self.raw.index(), self.stamp);
        match self.raw.tag() {
            INST => ValueKind::Inst(Inst { index, stamp }),
            ARG => ValueKind::Arg(Arg { index, stamp }),
            BLOCK => ValueKind::Block(Block { index, stamp }),
            _ => ValueKind::Const(Const::from_bits(index)),
        }
    }

    /// The instruction, if this is one's result.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.raw.tag() == INST).then_some(Inst { index: self.raw.index(), stamp: self.stamp })
    }

    /// The argument, if this is one.
    #[inline]
    pub fn as_arg(self) -> Option<Arg> {
        (self.raw.tag() == ARG).then_some(Arg { index: self.raw.index(), stamp: self.stamp })
    }

    /// The block, if this is one.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (self.raw.tag() == BLOCK).then_some(Block { index: self.raw.index(), stamp: self.stamp })
    }

    /// The constant, if this is one.
    #[inline]
    pub fn as_const(self) -> Option<Const> {
        (self.raw.tag() == CONST).then(|| Const::from_bits(self.raw.index()))
    }

    /// The global, if this is exactly its address.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        self.as_const()?.as_global()
    }

    /// For an argument or instruction, its index: below [`Body::value_capacity`](crate::Body::value_capacity).
    #[inline]
    pub fn local_index(self) -> Option<usize> {
        (self.raw.tag() <= ARG).then_some(self.raw.index() as usize)
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(out)
    }
}

macro_rules! value_from {
    ($($source:ty: |$name:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($name: $source) -> Self {
                $value
            }
        }

        impl PartialEq<$source> for Value {
            #[inline]
            fn eq(&self, other: &$source) -> bool {
                *self == Self::from(*other)
            }
        }
    )*};
}

value_from! {
    Inst: |inst| RawValue::new(INST, inst.index).stamped(inst.stamp);
    Arg: |arg| RawValue::new(ARG, arg.index).stamped(arg.stamp);
    Block: |block| RawValue::new(BLOCK, block.index).stamped(block.stamp);
    Const: |constant| RawValue::new(CONST, constant.bits()).stamped(Stamp::SHARED);
    Global: |global| Const::from(global).into();
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction that has the operand.
    pub user: Inst,
    /// Which of its operands.
    pub index: usize,
}

/// A place for an instruction or a debug record.
///
/// Debug records sit between instructions. `Before` and `End` are past the records at that place;
/// `After` and `Start` are ahead of them.
#[doc(alias = "InsertPosition")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before this instruction.
    Before(Inst),
    /// Just after this instruction.
    After(Inst),
    /// First in this block, ahead of any phis. See also [`Body::insertion_point`](crate::Body::insertion_point).
    Start(Block),
    /// Last in this block.
    End(Block),
}

//! Attributes: single ones, interned sets of them, and the lists that functions and calls carry.

mod kind;
mod list;
mod memory;
mod payload;
mod set;
#[cfg(test)]
mod tests;
mod vector_abi;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use kind::{AttrKind, AttrShape};
pub use list::AttrList;
pub use memory::{CaptureParts, Captures, MemoryEffects, MemoryKind, ModRef};
pub use payload::{AllocKind, AllocSize, AttrRange, FpClass, UwTable, VScaleRange};
pub use set::AttrSet;
pub use vector_abi::VectorAbiName;

use crate::intern::Interner;
use crate::owner::{Interned, Tag};
use crate::{Align, Context, Str, Type};

/// One attribute. The variant must be the [shape](AttrKind::shape) of its kind.
///
/// Flags and typed payloads convert with `into`, as in `set.with(cx, AttrKind::NoUnwind)`
/// and `set.with(cx, MemoryEffects::READ)`.
#[doc(alias = "Attribute")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// A bare keyword.
    Flag(AttrKind),
    /// A keyword with a type, such as `byval(i32)`.
    Type(AttrKind, Type),
    /// A keyword with an integer: a number of bytes, or the `bits` of a typed payload.
    Int(AttrKind, u64),
    /// `range(...)`
    Range(AttrRange),
    /// `initializes(...)`: half-open ranges of byte offsets.
    Initializes(Box<[(i64, i64)]>),
    /// `"key"="value"`, or `"key"` if the value is empty.
    String(Str, Str),
}

impl Attr {
    /// The kind, unless this is a string attribute.
    #[inline]
    pub fn kind(&self) -> Option<AttrKind> {
        match *self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) => Some(kind),
            Self::Range(_) => Some(AttrKind::Range),
            Self::Initializes(_) => Some(AttrKind::Initializes),
            Self::String(..) => None,
        }
    }

    /// Whether it makes sense on a parameter or result of type `ty`.
    pub fn applies_to(&self, cx: &Context, ty: Type) -> bool {
        use AttrKind::*;
        if let Self::Range(range) = self {
            return cx.scalar_type(ty).int_width() == Some(range.lower.width());
        }
        let Some(kind) = self.kind() else { return true };
        match kind {
            AllocAlign | SExt | ZExt => ty.is_int(),
            NoAlias | NonNull | ReadNone | ReadOnly | Writable | Captures | Initializes => ty.is_ptr(),
            Dereferenceable | DereferenceableOrNull | DeadOnUnwind | DeadOnReturn | AllocPtr => ty.is_ptr(),
            Nest | SwiftError | Preallocated | InAlloca | ByVal | StructRet | ByRef | ElementType => ty.is_ptr(),
            Align => cx.scalar_type(ty).is_ptr(),
            NoFpClass => cx.takes_fast_math(ty),
            NoUndef => !ty.is_void(),
            _ => true,
        }
    }

    /// The attribute of an [`AttrShape::Int`] kind whose integer in bitcode is `encoded`.
    #[doc(hidden)]
    pub fn from_bitcode_int(kind: AttrKind, encoded: u64) -> Self {
        match kind {
            AttrKind::Memory => MemoryEffects::from_bitcode(encoded).into(),
            _ => Self::Int(kind, encoded),
        }
    }

    /// The integer in bitcode for `Attr::Int(kind, value)`.
    #[doc(hidden)]
    pub fn bitcode_int(kind: AttrKind, value: u64) -> u64 {
        if kind == AttrKind::Memory { MemoryEffects::from_bits(value).to_bitcode() } else { value }
    }

    /// Spells the attribute as on a parameter or result; `None` for those that need a printer's types or strings.
    ///
    /// Inside `attributes #0 = { ... }`, two differ: there they are `align=8` and `alignstack=8`.
    pub fn spelling(&self) -> Option<impl fmt::Display> {
        let kind = self.kind().filter(|kind| kind.shape() != AttrShape::Type)?;
        Some(fmt::from_fn(move |out| match self {
            Self::Int(_, value) => write_int(out, kind, *value),
            Self::Range(range) => write!(out, "{kind}({range})"),
            Self::Initializes(ranges) => {
                let ranges: Vec<_> = ranges.iter().map(|(start, end)| format!("({start}, {end})")).collect();
                write!(out, "{kind}({})", ranges.join(", "))
            }
            _ => out.write_str(kind.keyword()),
        }))
    }

    fn has_its_shape(&self) -> bool {
        match *self {
            Self::Flag(kind) => kind.shape() == AttrShape::Flag,
            Self::Type(kind, _) => kind.shape() == AttrShape::Type,
            Self::Int(kind, _) => kind.shape() == AttrShape::Int,
            _ => true,
        }
    }
}

fn write_int(out: &mut fmt::Formatter<'_>, kind: AttrKind, value: u64) -> fmt::Result {
    let payload: &dyn fmt::Display = match kind {
        AttrKind::Align => return write!(out, "{kind} {value}"),
        AttrKind::UwTable if value != UwTable::Sync.code() => return write!(out, "{kind}"),
        AttrKind::UwTable => &UwTable::Sync,
        AttrKind::AllocKind => &AllocKind::from_bits_truncate(value as u8),
        AttrKind::AllocSize => &AllocSize::from_bits(value),
        AttrKind::Captures => &Captures::from_bits(value),
        AttrKind::Memory => &MemoryEffects::from_bits(value),
        AttrKind::NoFpClass => &FpClass::from_bits_truncate(value as u16),
        AttrKind::VScaleRange => &VScaleRange::from_bits(value),
        _ => &value,
    };
    write!(out, "{kind}({payload})")
}

impl AttrKind {
    /// The attributes that make `undef` or poison in an argument or result undefined behaviour.
    pub const IMPLYING_NO_UNDEF: &[Self] = &[Self::NoUndef, Self::Dereferenceable, Self::DereferenceableOrNull];
}

impl From<AttrKind> for Attr {
    fn from(kind: AttrKind) -> Self {
        Self::Flag(kind)
    }
}

impl From<AttrRange> for Attr {
    fn from(range: AttrRange) -> Self {
        Self::Range(range)
    }
}

macro_rules! int_payloads {
    ($($payload:ident => $kind:ident.$bits:ident,)*) => {$(
        impl From<$payload> for Attr {
            fn from(payload: $payload) -> Self {
                Self::Int(AttrKind::$kind, payload.$bits().into())
            }
        }
    )*};
}

int_payloads! {
    Align => Align.bytes,
    AllocKind => AllocKind.bits,
    AllocSize => AllocSize.bits,
    Captures => Captures.bits,
    FpClass => NoFpClass.bits,
    MemoryEffects => Memory.bits,
    UwTable => UwTable.code,
    VScaleRange => VScaleRange.bits,
}

/// Index 0 of each table is kept for the empty entry.
pub(crate) struct AttrTables {
    sets: Interner<set::SetData>,
    lists: Interner<list::ListData>,
    empty_set: set::SetData,
    /// By kind, whether a list has ever had it on the function.
    on_functions: [AtomicBool; u128::BITS as usize],
}

impl crate::Context {
    /// One more than the highest [`AttrSet::index`] so far.
    #[doc(hidden)]
    pub fn attr_set_capacity(&self) -> usize {
        self.attributes.sets.len()
    }

    /// False if no function or call of the module ever had `kind`, so that none need be asked. Another thread may
    /// add it at any time, so the answer must decide nothing else.
    #[inline]
    pub(crate) fn may_have_function_attr(&self, kind: AttrKind) -> bool {
        self.attributes.on_functions[kind as usize].load(Relaxed)
    }
}

impl AttrTables {
    pub(crate) fn new(tag: Tag) -> Self {
        let sets = Interner::new(tag, AttrSet::NOUN);
        sets.push(set::SetData::default());
        let on_functions = std::array::from_fn(|_| AtomicBool::new(false));
        Self { sets, lists: list::ListData::table(tag), empty_set: set::SetData::default(), on_functions }
    }
}

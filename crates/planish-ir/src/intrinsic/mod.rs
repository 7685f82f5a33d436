//! LLVM's intrinsics: their names, signatures and attributes.

macro_rules! constants {
    ($($constant:ident = $index:literal $name:literal,)*) => {
        /// The target-independent intrinsics.
        impl super::Intrinsic {
            $(#[doc = concat!("`", $name, "`")] pub const $constant: Self = Self($index);)*
        }
    };
}

mod declare;
mod generic;
mod mangle;
mod signature;
mod table;
#[cfg(test)]
mod tests;

use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::PoisonError;

use smallvec::SmallVec;

pub use signature::{Overloads, SignatureMismatch};

use crate::{Attr, AttrKind, AttrList, AttrRange, AttrSet, BinOp, Context, Int, Type};

/// One of LLVM's intrinsics, whatever types it is overloaded on. The constants can be matched on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Intrinsic(pub(crate) u16);

impl Intrinsic {
    /// What the name of every intrinsic starts with. Functions with such names are reserved, known or not.
    pub const PREFIX: &[u8] = b"llvm.";

    /// Every intrinsic of every target.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..table::COUNT).map(Self)
    }

    /// The intrinsic that a function called `name` declares. An overloaded one may have any dotted suffix.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        if !name.starts_with(Self::PREFIX) {
            return None;
        }
        [0..table::GENERIC_COUNT, table::GENERIC_COUNT..table::COUNT].into_iter().find_map(|group| {
            let word_ends = (Self::PREFIX.len()..=name.len()).filter(|&end| matches!(name.get(end), None | Some(b'.')));
            let closest = word_ends.map_while(|end| table::first_with_prefix(group.clone(), &name[..end])).last()?;
            match name.strip_prefix(table::name(closest))? {
                [] => Some(Self(closest)),
                [b'.', ..] if Self(closest).is_overloaded() => Some(Self(closest)),
                _ => None,
            }
        })
    }

    /// Its name without overload suffixes, such as `llvm.memcpy`.
    pub fn name(self) -> &'static str {
        str::from_utf8(table::name(self.0)).expect("the names of intrinsics are ASCII")
    }

    /// The target that it belongs to, such as `x86`.
    pub fn target(self) -> Option<&'static str> {
        if self.0 < table::GENERIC_COUNT { None } else { self.name().split('.').nth(1) }
    }

    /// Whether its signature leaves types open, which its full name then spells.
    pub fn is_overloaded(self) -> bool {
        table::shape(self.0).overloaded
    }

    /// Whether its first two arguments can be swapped.
    pub fn is_commutative(self) -> bool {
        use Intrinsic as I;
        table::shape(self.0).commutative
            || matches!(self, I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::FMA | I::FMULADD)
            || matches!(self, I::SADD_WITH_OVERFLOW | I::UADD_WITH_OVERFLOW)
            || matches!(self, I::SMUL_WITH_OVERFLOW | I::UMUL_WITH_OVERFLOW)
    }

    /// For one of the `with.overflow` family, its operator and whether that is signed.
    #[inline]
    pub fn checked_operator(self) -> Option<(BinOp, bool)> {
        Some(match self {
            Self::UADD_WITH_OVERFLOW => (BinOp::Add, false),
            Self::SADD_WITH_OVERFLOW => (BinOp::Add, true),
            Self::USUB_WITH_OVERFLOW => (BinOp::Sub, false),
            Self::SSUB_WITH_OVERFLOW => (BinOp::Sub, true),
            Self::UMUL_WITH_OVERFLOW => (BinOp::Mul, false),
            Self::SMUL_WITH_OVERFLOW => (BinOp::Mul, true),
            _ => return None,
        })
    }

    /// The attributes of a declaration whose function type is `ty`, which should [match](Self::match_type).
    #[track_caller]
    pub fn attributes(self, cx: &Context, ty: Type) -> AttrList {
        let mut known = cx.intrinsic_attrs.lock().unwrap_or_else(PoisonError::into_inner);
        match known.entry((self, ty)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(self.parse_attributes(cx, ty)),
        }
    }

    #[track_caller]
    fn parse_attributes(self, cx: &Context, ty: Type) -> AttrList {
        let text = str::from_utf8(table::shape(self.0).attributes).expect("attributes are ASCII");
        // The function's own set has no type.
        let types = std::iter::once(Type::VOID).chain(cx.contained_types(ty));
        let mut sets: SmallVec<[AttrSet; 8]> = (text.split(';').zip(types))
            .map(|(set, ty)| AttrSet::new(cx, set.split_whitespace().filter_map(|word| attribute(cx, word, ty))))
            .collect();
        sets.resize(sets.len().max(2), AttrSet::EMPTY);
        AttrList::new(cx, sets[0], sets[1], &sets[2..])
    }
}

/// The attribute that `word` of the table puts on a value of type `ty`; `None` if that cannot have it.
fn attribute(cx: &Context, word: &str, ty: Type) -> Option<Attr> {
    let mut fields = word.split('=');
    let kind = fields.next().and_then(|keyword| AttrKind::from_keyword(keyword.as_bytes()));
    let kind = kind.expect("the table holds only known attributes");
    let mut number = || fields.next().map(|digits| digits.parse::<i64>().expect("payloads are decimal"));
    Some(match (number(), number()) {
        (None, _) => Attr::Flag(kind),
        (Some(value), None) => Attr::Int(kind, value as u64),
        (Some(lower), Some(upper)) => {
            let width = cx.scalar_type(ty).int_width()?;
            Attr::Range(AttrRange { lower: Int::from_i64(width, lower), upper: Int::from_i64(width, upper) })
        }
    })
}

impl fmt::Display for Intrinsic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

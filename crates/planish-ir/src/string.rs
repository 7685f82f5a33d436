//! Interned byte strings: names, sections, attribute keys and metadata strings.

use bstr::BStr;

use crate::Context;
use crate::owner::{Interned, index_of};

/// An interned string. LLVM's strings are bytes, and need not be UTF-8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Str(pub(crate) u32);

impl Str {
    /// The empty string, which also stands for "no name".
    pub const EMPTY: Self = Self(0);

    /// Whether this is the empty string.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// A key for dense side tables, below [`Context::string_capacity`]. It says nothing about order.
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        index_of(self.0)
    }
}

impl Interned for Str {
    const NOUN: &str = "string";

    #[inline]
    fn id(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.0)
    }
}

impl Context {
    /// Interns `text`.
    #[inline]
    pub fn intern(&self, text: impl AsRef<[u8]>) -> Str {
        match text.as_ref() {
            [] => Str::EMPTY,
            bytes => Str(self.strings.intern_slice(bytes)),
        }
    }

    /// The bytes of `string`, which compare with `&str` and can be displayed.
    #[inline]
    #[track_caller]
    pub fn str(&self, string: Str) -> &BStr {
        if string.is_empty() { BStr::new("") } else { BStr::new(self.strings.get(string.0)) }
    }

    /// One more than the highest [`Str::index`] so far.
    #[doc(hidden)]
    pub fn string_capacity(&self) -> usize {
        self.strings.len()
    }
}

//! What is given to a link.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

/// One module to link.
pub struct Input<'a> {
    /// What messages call it.
    pub name: String,
    /// The contents of its file.
    pub bytes: Cow<'a, [u8]>,
    pub(super) resolutions: Option<Resolutions>,
    pub(super) only_if_needed: bool,
}

impl<'a> Input<'a> {
    /// The module in `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), resolutions: None, only_if_needed: false }
    }

    /// Says what the system's linker has decided about the module's symbols, which makes this a link for LTO.
    /// A definition that has no entry competes by its linkage, and stays visible.
    #[must_use]
    pub fn with_resolutions(self, resolutions: Resolutions) -> Self {
        Self { resolutions: Some(resolutions), ..self }
    }

    /// Leaves the module out unless it defines a symbol that is otherwise undefined, as a system's linker does with
    /// a member of an archive.
    #[must_use]
    pub fn only_if_needed(self) -> Self {
        Self { only_if_needed: true, ..self }
    }
}

/// The resolutions of one module's symbols, by the names that they have in an object file.
pub type Resolutions = FxHashMap<Vec<u8>, Resolution>;

/// What the system's linker has decided about one symbol of one module.
#[doc(alias = "SymbolResolution")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    /// It has chosen this module's definition.
    pub prevailing: bool,
    /// A native object refers to the symbol, or the output exports it.
    pub visible_outside: bool,
    /// The symbol is defined in the output, and nothing can preempt it at run time.
    pub is_final: bool,
    /// It may give the symbol another meaning, as `--wrap` and `--defsym` do.
    pub redefined: bool,
}

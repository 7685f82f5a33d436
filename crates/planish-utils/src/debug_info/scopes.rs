//! Files, functions and the places in them.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use planish_ir::{Body, Context, Field, Global, Inst, Loc, Location, Md, MdKind, NodeKind, Symbols};

use super::{DiType, View};

/// A source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiFile<'cx>(View<'cx>);

impl<'cx> DiFile<'cx> {
    /// The view of `md`, if it is a `DIFile`.
    #[track_caller]
    pub fn new(cx: &'cx Context, md: Md) -> Option<Self> {
        View::new(cx, md, &[NodeKind::File]).map(Self)
    }

    /// The node.
    pub fn md(self) -> Md {
        self.0.node.md()
    }

    /// The name as the compiler was given it, which may have folders in it.
    #[doc(alias = "getFilename")]
    pub fn name(self) -> Cow<'cx, str> {
        self.0.text(Field::Filename)
    }

    /// The folder that a relative name starts from.
    #[doc(alias = "getDirectory")]
    pub fn directory(self) -> Cow<'cx, str> {
        self.0.text(Field::Directory)
    }

    /// The name, joined to the directory.
    pub fn path(self) -> PathBuf {
        Path::new(&*self.directory()).join(&*self.name())
    }
}

/// A place in the source. It displays as `file:line:column`.
#[doc(alias = "DebugLoc")]
#[derive(Clone, Copy)]
pub struct DiLocation<'cx> {
    cx: &'cx Context,
    loc: Loc,
}

impl<'cx> DiLocation<'cx> {
    /// Where `inst` came from, if it says. The view borrows `body`; to edit meanwhile, give [`Self::new`] the symbols.
    #[doc(alias = "getDebugLoc")]
    #[track_caller]
    pub fn of(body: &'cx Body, inst: Inst) -> Option<Self> {
        Some(Self::new(body.cx(), body.loc(inst)?))
    }

    /// The view of `loc`.
    #[track_caller]
    pub fn new(cx: &'cx Context, loc: Loc) -> Self {
        cx.assert_owns(Md::from(loc));
        Self { cx, loc }
    }

    /// The location, for `with_loc`, `set_loc` or a remark.
    pub fn loc(self) -> Loc {
        self.loc
    }

    /// The file of its scope.
    #[doc(alias("getFile", "getFilename"))]
    pub fn file(self) -> Option<DiFile<'cx>> {
        View { cx: self.cx, node: self.loc.get(self.cx).scope.as_node(self.cx)? }.file()
    }

    /// The line, from 1. Zero means no line in particular.
    #[doc(alias = "getLine")]
    pub fn line(self) -> u32 {
        self.loc.get(self.cx).line
    }

    /// The column, from 1, or zero.
    #[doc(alias = "getColumn")]
    pub fn column(self) -> u16 {
        self.loc.get(self.cx).column
    }

    /// The function that the line is written in. For inlined code, that is not the one that it is now in.
    #[doc(alias = "getSubprogram")]
    pub fn function(self) -> Option<DiSubprogram<'cx>> {
        DiSubprogram::new(self.cx, self.loc.subprogram(self.cx)?.md())
    }

    /// The call that this code was inlined at.
    #[doc(alias = "getInlinedAt")]
    pub fn inlined_at(self) -> Option<Self> {
        Some(Self { loc: self.loc.inlined_at(self.cx)?, ..self })
    }
}

impl fmt::Display for DiLocation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file().map_or("<unknown>".into(), DiFile::name), self.line(), self.column())
    }
}

impl fmt::Debug for DiLocation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A function of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiSubprogram<'cx>(pub(super) View<'cx>);

impl<'cx> DiSubprogram<'cx> {
    /// What describes `function`, if it was compiled with debug info.
    ///
    /// # Panics
    ///
    /// If `function` is another kind of global.
    #[doc(alias = "getSubprogram")]
    #[track_caller]
    pub fn of(symbols: &'cx Symbols, function: Global) -> Option<Self> {
        symbols.function(function);
        Self::new(symbols, symbols.global(function).attachments.get(symbols, MdKind::DBG)?)
    }

    /// The view of `md`, if it is a `DISubprogram`.
    #[track_caller]
    pub fn new(cx: &'cx Context, md: Md) -> Option<Self> {
        View::new(cx, md, &[NodeKind::Subprogram]).map(Self)
    }

    /// The node.
    pub fn md(self) -> Md {
        self.0.node.md()
    }

    /// The name in the source, such as `push_back`.
    #[doc(alias = "getName")]
    pub fn name(self) -> Cow<'cx, str> {
        self.0.text(Field::Name)
    }

    /// The name with its namespaces and classes, such as `std::vector<int>::push_back`.
    pub fn qualified_name(self) -> String {
        self.0.qualified_name()
    }

    /// The mangled name, or empty if it is not mangled.
    #[doc(alias = "getLinkageName")]
    pub fn linkage_name(self) -> Cow<'cx, str> {
        self.0.text(Field::LinkageName)
    }

    /// The file that it is in.
    #[doc(alias = "getFile")]
    pub fn file(self) -> Option<DiFile<'cx>> {
        self.0.file()
    }

    /// The line that it starts on.
    #[doc(alias = "getLine")]
    pub fn line(self) -> u32 {
        self.0.number(Field::Line)
    }

    /// What it returns in the source; `None` for nothing, or if only line tables were asked for.
    pub fn result_type(self) -> Option<DiType<'cx>> {
        DiType::new(self.0.cx, self.0.follow(Field::Type)?.follow(Field::Types)?.node.operand(0)?)
    }

    /// The types of its parameters in the source, `this` included. The IR may pass them as more or fewer arguments.
    #[doc(alias = "getTypeArray")]
    pub fn parameter_types(self) -> Vec<DiType<'cx>> {
        let Some(types) = self.0.follow(Field::Type).and_then(|ty| ty.follow(Field::Types)) else { return Vec::new() };
        types.node.operands().skip(1).filter_map(|ty| DiType::new(self.0.cx, ty?)).collect()
    }

    /// A location in this function, outside any inner scope.
    #[doc(alias = "DILocation::get")]
    pub fn location(self, line: u32, column: u16) -> Loc {
        self.0.cx.location(Location::new(line, column, self.md()))
    }
}

/// The location for code that a pass adds to `function` and that comes from no line, or `None` if the function has no
/// debug info. A call in a function with debug info needs some location: `builder.with_loc(line_zero(symbols, f))`.
#[doc(alias("ensureDebugInfo", "getCompilerGenerated"))]
#[track_caller]
pub fn line_zero(symbols: &Symbols, function: Global) -> Option<Loc> {
    Some(DiSubprogram::of(symbols, function)?.location(0, 0))
}

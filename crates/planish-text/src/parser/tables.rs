//! The module-wide names, and what the top level leaves for later.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Mutex;

use planish_ir::metadata::{GraphBuilder, MdRef, Undefined};
use planish_ir::{AttrKind, AttrSet, Comdat, ComdatSelection, Const, Context, Global, GlobalKind, Module, Str, Type};
use rustc_hash::FxHashMap;

use super::attributes::Groups;
use super::budget::Budget;
use super::fault::{Fault, Faults, Result, brief, require};
use super::types::Extents;
use super::use_lists::UseListOrder;
use crate::lexer::{Kind, Token, find_token, unescape};

/// What follows a `%` or an `@`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Text(Cow<'a, [u8]>),
    Number(u32),
}

impl<'a> Name<'a> {
    /// The name of a local, a global or a label.
    #[inline]
    pub(super) fn of(token: &Token<'a>) -> Self {
        match token.kind {
            Kind::LocalId | Kind::GlobalId | Kind::LabelId => Self::Number(token.number as u32),
            _ => Self::Text(unescape(token.text)),
        }
    }

    /// What the IR calls it: nothing, if it has only a number.
    pub(super) fn text(&self) -> &[u8] {
        match self {
            Self::Text(text) => text,
            Self::Number(_) => &[],
        }
    }
}

impl Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => brief(text).fmt(out),
            Self::Number(number) => number.fmt(out),
        }
    }
}

/// Hands out the numbers of unnamed things, which may skip but never go back.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    next: u64,
}

impl Numbering {
    /// The name of something defined at `offset` as `written`. With no name or an empty one, it gets the next number.
    #[inline]
    pub(super) fn assign<'a>(&mut self, written: Option<Name<'a>>, offset: usize) -> Result<Name<'a>> {
        let number = match written {
            Some(Name::Text(text)) if !text.is_empty() => return Ok(Name::Text(text)),
            Some(Name::Number(number)) => number,
            _ => self.next.try_into().map_err(|_| Fault::new(offset, "there is no number left for this"))?,
        };
        if u64::from(number) < self.next {
            return Err(Fault::new(offset, format_args!("numbers must rise: this must be {} or more", self.next)));
        }
        self.next = u64::from(number) + 1;
        Ok(Name::Number(number))
    }
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) struct Binding<T> {
    pub value: T,
    /// Where it was first used, for as long as it has no definition.
    pub awaited: Option<usize>,
}

/// A function body that has been skipped.
pub(super) struct PendingBody<'a> {
    pub function: Global,
    pub arg_names: Vec<Name<'a>>,
    /// The numbering after the arguments.
    pub numbering: Numbering,
    /// From the opening brace to the closing one.
    pub span: std::ops::Range<usize>,
}

/// The parts of a global's definition that may name what comes later in the file.
#[derive(Default)]
pub(super) struct Trimmings {
    pub groups: Groups,
    pub comdat: Option<(Str, usize)>,
    pub attachments: Vec<Attachment>,
}

/// `!kind !node`
pub(super) struct Attachment {
    pub kind: Str,
    pub node: MdRef,
    pub offset: usize,
}

impl Attachment {
    pub(super) fn new(cx: &Context, written_kind: &[u8], node: MdRef, offset: usize) -> Self {
        Self { kind: cx.intern(unescape(written_kind)), node, offset }
    }
}

/// The constant for each `blockaddress`, and where it was first written.
pub(super) type BlockAddresses<'a> = FxHashMap<(Global, Name<'a>), (Const, usize)>;

/// Everything that the top level defines.
pub(super) struct Tables<'a> {
    pub module: Module,
    pub cx: &'a Context,
    /// The top level has a fault, so a name that a body does not find here may yet be defined in the file.
    pub incomplete: bool,
    pub types: FxHashMap<Name<'a>, Binding<Type>>,
    /// The named structs with bodies, and where each is defined.
    pub struct_definitions: Vec<(Type, usize)>,
    pub alias_extents: Extents,
    pub globals: FxHashMap<Name<'a>, Binding<Global>>,
    pub global_numbering: Numbering,
    pub trimmings: Vec<(Global, Trimmings)>,
    pub comdats: FxHashMap<Str, ComdatSelection>,
    pub groups: FxHashMap<u32, AttrSet>,
    pub metadata: GraphBuilder<'a>,
    pub named_metadata: Vec<(Str, Vec<MdRef>)>,
    /// The operands of `dso_local_equivalent` that were not yet defined, and where they are.
    pub awaited_functions: Vec<(Global, usize)>,
    pub use_list_orders: Vec<UseListOrder<'a>>,
    pub bodies: Vec<PendingBody<'a>>,
    pub budget: Budget,
    /// The one table that bodies add to. It owns its names: a lock would pin the lifetime of borrowed ones.
    pub block_addresses: Mutex<BlockAddresses<'static>>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(module: Module, cx: &'a Context, file_len: usize) -> Self {
        Self {
            module,
            cx,
            incomplete: false,
            types: FxHashMap::default(),
            struct_definitions: Vec::new(),
            alias_extents: Extents::default(),
            globals: FxHashMap::default(),
            global_numbering: Numbering::default(),
            trimmings: Vec::new(),
            comdats: FxHashMap::default(),
            groups: FxHashMap::default(),
            metadata: GraphBuilder::new(cx),
            named_metadata: Vec::new(),
            awaited_functions: Vec::new(),
            use_list_orders: Vec::new(),
            bodies: Vec::new(),
            budget: Budget::for_file(file_len),
            block_addresses: Mutex::default(),
        }
    }

    /// `own` attributes, and those of the groups with these numbers. Like `opt`, it ignores a group that is missing.
    #[inline]
    pub(super) fn with_groups(&self, own: AttrSet, groups: &[u32]) -> AttrSet {
        groups.iter().filter_map(|group| self.groups.get(group)).fold(own, |set, &group| set.union(self.cx, group))
    }

    /// Checks that the top level defined all that it used, and completes the globals and the metadata.
    pub(super) fn resolve(&mut self, source: &[u8]) -> Result {
        let mut faults = Faults::default();
        faults.note(all_defined(&self.types, "the type %"));
        faults.note(all_defined(&self.globals, "@"));
        let mut extents = Extents::default();
        faults.note(
            self.struct_definitions.iter().try_for_each(|&(ty, offset)| extents.measure(self.cx, ty, offset).map(drop)),
        );
        for &(global, offset) in &self.awaited_functions {
            faults.note(self.require_function_like(global, offset));
        }
        for index in 0..self.trimmings.len() {
            faults.note(self.trim(index));
        }
        faults.note(self.metadata.finish().map_err(|Undefined(number)| undefined_metadata(source, number)));
        faults.first()
    }

    /// Requires what `dso_local_equivalent` does of a global, if it is defined.
    pub(super) fn require_function_like(&self, global: Global, offset: usize) -> Result {
        let fits = !self.module.contains(global) || self.module.global(global).value_type.is_function();
        require(fits, offset, "dso_local_equivalent takes a function, an alias of one, or an ifunc")
    }

    /// Gives a global its attribute groups and its comdat.
    fn trim(&mut self, index: usize) -> Result {
        let (global, ref trimmings) = self.trimmings[index];
        let (cx, grouped) = (self.cx, self.with_groups(AttrSet::EMPTY, &trimmings.groups));
        let data = self.module.global_mut(global);
        match &mut data.kind {
            GlobalKind::Function(function) => {
                // A function's alignment may be written among its attributes, but is not one.
                let attrs = function.attrs.function(cx).union(cx, grouped);
                data.align = attrs.align(cx).or(data.align);
                function.attrs = function.attrs.with_function(cx, attrs.without(cx, AttrKind::Align));
            }
            GlobalKind::Variable(variable) => variable.attrs = variable.attrs.union(cx, grouped),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
        }
        if let Some((name, offset)) = trimmings.comdat {
            let selection =
                self.comdats.get(&name).ok_or_else(|| undefined(offset, "the comdat $", brief(cx.str(name))));
            data.comdat = Some(Comdat { name, selection: *selection? });
        }
        Ok(())
    }
}

#[cold]
pub(super) fn undefined(offset: usize, sigil: &str, name: impl Display) -> Fault {
    Fault::new(offset, format_args!("{sigil}{name} is never defined"))
}

fn all_defined<T>(bindings: &FxHashMap<Name<'_>, Binding<T>>, sigil: &str) -> Result {
    let awaited = bindings.iter().filter_map(|(name, binding)| Some((binding.awaited?, name)));
    awaited.min_by_key(|&(offset, _)| offset).map_or(Ok(()), |(offset, name)| Err(undefined(offset, sigil, name)))
}

/// Looks for the first use only now, so that the many valid references need not record where they are.
fn undefined_metadata(source: &[u8], number: u32) -> Fault {
    undefined(find_token(source, |token| token.kind == Kind::MetadataId && token.number == number.into()), "!", number)
}

//! Names and numbers that stay put while a pass edits, so that its messages and its diff match its input.

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use super::locals::Name;
use super::numbering::Numbering;
use super::printer::Printer;
use super::stream::write_module;
use crate::{Body, Global, LocalNames, Module, Str, Value};

/// What each local value is called. One that is newer than the table gets an unused name when it is first shown.
#[derive(Default)]
pub(crate) struct SteadyNames {
    /// The name that a value asked for, and the one that it was given.
    given: FxHashMap<Value, (Str, Name)>,
    taken: FxHashSet<Str>,
    next_number: u32,
    /// How many new values have asked for each name that was taken.
    clashes: FxHashMap<Str, u32>,
    /// Each value whose uses all went to another, with that other, oldest first.
    replacements: Vec<(Value, Value)>,
}

impl SteadyNames {
    /// The names that `body` prints with now.
    pub(crate) fn new(body: &Body) -> Self {
        let (mut names, unique) = (Self::default(), LocalNames::new(body));
        for value in locals(body) {
            let name = names.take_name(unique.get(body, value));
            names.given.insert(value, (body.name(value), name));
        }
        names
    }

    pub(super) fn name(&mut self, body: &Body, value: Value) -> Name {
        let wanted = body.name(value);
        if let Some(&(_, name)) = self.given.get(&value).filter(|&&(asked, _)| asked == wanted) {
            return name;
        }
        let mut free = wanted;
        while self.taken.contains(&free) {
            let clashes = self.clashes.entry(wanted).or_default();
            *clashes += 1;
            let suffix = if *clashes == 1 { ".new".to_owned() } else { format!(".new{clashes}") };
            free = body.cx().intern([body.cx().str(wanted), suffix.as_bytes()].concat());
        }
        let name = self.take_name(free);
        self.given.insert(value, (wanted, name));
        name
    }

    fn take_name(&mut self, name: Str) -> Name {
        if name.is_empty() {
            self.next_number += 1;
            return Name::Number(self.next_number - 1);
        }
        self.taken.insert(name);
        Name::Text(name)
    }

    pub(crate) fn note_replacement(&mut self, old: Value, new: Value) {
        if new.as_inst().is_some() {
            self.replacements.push((old, new));
        }
    }

    /// Lets each new instruction that has not been shown yet inherit the name of an erased one that it replaced, so that
    /// their users read as before.
    pub(super) fn bequeath(&mut self, body: &Body) {
        for (old, new) in std::mem::take(&mut self.replacements) {
            if !body.contains(old)
                && !self.given.contains_key(&new)
                && let Some(name) = self.given.remove(&old)
            {
                self.given.insert(new, name);
            }
        }
    }

    /// Follows the values of `body` to their new handles.
    pub(crate) fn renumber(&mut self, body: &Body, renumber: impl Fn(Value) -> Option<Value>) {
        self.bequeath(body);
        self.given = locals(body).filter_map(|value| Some((renumber(value)?, *self.given.get(&value)?))).collect();
    }
}

/// The values that have a name or a number, in the order of the text.
fn locals(body: &Body) -> impl Iterator<Item = Value> {
    let results = |block| body.insts(block).filter(|&inst| !body.ty(inst).is_void()).map(Value::from);
    let blocks = body.blocks().flat_map(move |block| std::iter::once(block.into()).chain(results(block)));
    body.args().map(Value::from).chain(blocks)
}

/// [`body`](super::body), with the names that its values had when its narration started.
#[doc(hidden)]
pub fn steady_body(body: &Body) -> impl Display {
    super::in_context(body.cx(), |printer| {
        printer.is_steady = true;
        printer.enter(body);
        printer.bare_function(body);
    })
}

/// The `!N`, `#N`, `@N` and `%N` of a module at one time, for printing a later state with as few changes as can be.
/// The numbers then have gaps and are out of order, so the text is only for people to read.
#[doc(hidden)]
pub struct SteadyNumbers(Numbering);

impl SteadyNumbers {
    /// The numbers that `module` prints with now.
    pub fn new(module: &Module) -> Self {
        Self(Numbering::new(module))
    }

    /// The text of `module`.
    pub fn module(&self, module: &Module) -> String {
        let mut text = Vec::new();
        write_module(module, &Numbering::following(module, &self.0), &mut text).expect("a vector takes any bytes");
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The text of each of `globals`, with a line break after it.
    pub fn globals(&self, module: &Module, globals: impl Iterator<Item = Global>) -> String {
        let numbering = Numbering::following(module, &self.0);
        let spell = |global| {
            let mut printer = Printer::new(module, Some(&numbering));
            printer.global(module, global);
            format!("{}\n", String::from_utf8_lossy(&printer.out).trim_matches('\n'))
        };
        globals.map(spell).collect()
    }
}

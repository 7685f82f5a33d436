//! The state that every part of the printer writes through.

use std::sync::OnceLock;

use super::locals::Locals;
use super::numbering::Numbering;
use super::text::Text;
use crate::{Body, Context, Global, Str, Value};

/// Text that is worked out once and then copied, by any thread, keyed by a dense index.
#[derive(Default)]
pub(super) struct Spellings(Vec<OnceLock<Box<[u8]>>>);

impl Spellings {
    pub(super) fn with_len(len: usize) -> Self {
        Self((0..len).map(|_| OnceLock::new()).collect())
    }
}

/// Appends IR to a buffer. Each thread has its own.
pub(super) struct Printer<'a> {
    pub(super) cx: &'a Context,
    /// `None` when only a piece of the module is at hand.
    pub(super) numbering: Option<&'a Numbering>,
    pub(super) locals: Locals,
    /// Whether local values keep the names that they had before the running pass.
    pub(super) is_steady: bool,
    pub(super) out: Vec<u8>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(cx: &'a Context, numbering: Option<&'a Numbering>) -> Self {
        let is_steady = numbering.is_some_and(|numbering| numbering.is_steady);
        Self { cx, numbering, is_steady, locals: Locals::default(), out: Vec::new() }
    }

    /// Prepares to print the values of `body`.
    pub(super) fn enter(&mut self, body: &Body) {
        self.locals.fill(body, self.is_steady);
    }

    /// Appends entry `index` of a table of spellings, which `spell` prints the first time.
    #[inline]
    pub(super) fn cached(
        &mut self,
        table: impl FnOnce(&Numbering) -> &Spellings,
        index: usize,
        spell: impl FnOnce(&mut Self),
    ) {
        let entry = self.numbering.and_then(|numbering| table(numbering).0.get(index));
        match entry.and_then(OnceLock::get) {
            Some(text) => self.out.put(text),
            None => self.spell_into(entry, spell),
        }
    }

    #[cold]
    fn spell_into(&mut self, entry: Option<&OnceLock<Box<[u8]>>>, spell: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        spell(self);
        if let Some(entry) = entry {
            entry.get_or_init(|| self.out[start..].into());
        }
    }

    /// Prints each item, with `separator` between them.
    #[inline]
    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.put(separator);
            }
            print(self, item);
        }
    }

    #[inline(always)]
    pub(super) fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.out.put(text);
        }
    }

    /// `"string"`
    pub(super) fn string(&mut self, string: Str) {
        self.out.quoted(self.cx.str(string));
    }

    /// `@name` or `@7`
    #[inline]
    pub(super) fn global_name(&mut self, global: Global) {
        self.cached(
            |numbering| &numbering.global_spellings,
            global.index(),
            |printer| {
                let name = printer.cx.global_name(global);
                printer.out.push(b'@');
                match printer.numbering.and_then(|numbering| numbering.unnamed_globals.get(&global)) {
                    Some(&number) => printer.out.unsigned(number),
                    None if name.is_empty() => printer.out.put("<unnamed>"),
                    None => printer.out.name(printer.cx.str(name)),
                }
            },
        );
    }

    /// `%x` or `42`
    #[inline]
    pub(super) fn value(&mut self, value: Value) {
        match value.as_const() {
            Some(constant) => self.constant(constant),
            None => self.locals.write(value, &mut self.out),
        }
    }

    /// `i32 %x`
    pub(super) fn typed_value(&mut self, body: &Body, value: Value) {
        self.type_of(body, value);
        self.out.push(b' ');
        self.value(value);
    }

    #[inline]
    pub(super) fn type_of(&mut self, body: &Body, value: Value) {
        if body.contains(value) { self.ty(body.ty(value)) } else { self.out.put("<erased>") }
    }
}

//! The names that printers give to a function and its values.

use std::fmt::{self, Display};

use planish_ir::print::Speller;
use planish_ir::{Block, Body, LocalNames, Value};

pub(crate) struct Labels<'a> {
    body: &'a Body,
    names: LocalNames,
    speller: Speller<'a>,
}

impl<'a> Labels<'a> {
    pub fn new(body: &'a Body) -> Self {
        Self { body, names: LocalNames::new(body), speller: Speller::new(body) }
    }

    /// The function's name, with no sigil or quotes.
    pub fn function(&self) -> impl Display {
        self.body.cx().str(self.body.cx().global_name(self.body.function()))
    }

    /// The name or number of `block`, with no sigil or quotes.
    pub fn bare(&self, block: Block) -> impl Display {
        fmt::from_fn(move |out| match self.names.get(self.body, block) {
            name if name.is_empty() => self.of(block).to_string().trim_start_matches('%').fmt(out),
            name => self.body.cx().str(name).fmt(out),
        })
    }

    /// `value` as an operand, without its type.
    pub fn of(&self, value: impl Into<Value>) -> impl Display {
        self.speller.value(value)
    }
}

//! Naming many values of one body.

use std::fmt::{self, Display};

use super::printer::Printer;
use crate::{Body, Value};

/// Spells values as they print in one body, which it numbers only once.
#[doc(alias = "ModuleSlotTracker")]
pub struct Speller<'a> {
    body: &'a Body,
    printer: Printer<'a>,
}

impl<'a> Speller<'a> {
    /// Numbers `body`.
    pub fn new(body: &'a Body) -> Self {
        let mut printer = Printer::new(body.cx(), None);
        printer.enter(body);
        Self { body, printer }
    }

    /// An operand without its type, as in `%x`.
    pub fn value(&self, value: impl Into<Value>) -> impl Display {
        let value = value.into();
        fmt::from_fn(move |out| match value.as_const() {
            Some(constant) => super::constant(self.body.cx(), constant).fmt(out),
            None if self.body.contains(value) => out.pad(&String::from_utf8_lossy(self.printer.locals.spelling(value))),
            None => super::value(self.body, value).fmt(out),
        })
    }

    /// As [`inst`](super::inst) for an instruction, and otherwise as [`typed_value`](super::typed_value).
    pub(crate) fn definition(&mut self, value: Value) -> String {
        let Some(inst) = value.as_inst() else { return self.typed_value(value) };
        self.printer.inst(self.body, inst);
        self.take()
    }

    pub(crate) fn typed_value(&mut self, value: Value) -> String {
        self.printer.typed_value(self.body, value);
        self.take()
    }

    fn take(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.printer.out)).trim_matches('\n').to_owned()
    }
}

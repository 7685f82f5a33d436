//! Naming many values of one body. `print::value` numbers the whole body for each.

use std::fmt::{self, Display};

use planish_ir::{Block, Body, LocalNames, Value, print};
use rustc_hash::FxHashMap;

pub(crate) struct Labels<'a> {
    body: &'a Body,
    names: LocalNames,
    numbers: FxHashMap<Value, u32>,
}

impl<'a> Labels<'a> {
    pub fn new(body: &'a Body) -> Self {
        let results = |block| body.insts(block).filter(|&inst| !body.ty(inst).is_void()).map(Value::from);
        let in_blocks = body.blocks().flat_map(|block| [block.into()].into_iter().chain(results(block)));
        let unnamed = body.args().map(Value::from).chain(in_blocks).filter(|&value| body.name(value).is_empty());
        Self { body, names: LocalNames::new(body), numbers: unnamed.zip(0..).collect() }
    }

    /// The function's name, with no sigil or quotes.
    pub fn function(&self) -> impl Display {
        self.body.cx().str(self.body.cx().global_name(self.body.function()))
    }

    /// The name or number of `block`, with no sigil or quotes.
    pub fn bare(&self, block: Block) -> impl Display {
        fmt::from_fn(move |out| match self.numbers.get(&block.into()) {
            Some(number) => number.fmt(out),
            None => self.body.cx().str(self.names.get(self.body, block)).fmt(out),
        })
    }

    /// `value` as an operand, without its type.
    pub fn of(&self, value: impl Into<Value>) -> impl Display {
        let (value, cx) = (value.into(), self.body.cx());
        fmt::from_fn(move |out| {
            if let Some(constant) = value.as_const() {
                return print::constant(cx, constant).fmt(out);
            }
            if let Some(number) = self.numbers.get(&value) {
                return write!(out, "%{number}");
            }
            let name = cx.str(self.names.get(self.body, value));
            if !name[0].is_ascii_digit()
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte))
            {
                return write!(out, "%{name}");
            }
            out.write_str("%\"")?;
            name.iter().try_for_each(|&byte| match byte {
                b'\\' => out.write_str(r"\\"),
                b' '..=b'~' if byte != b'"' => char::from(byte).fmt(out),
                _ => write!(out, "\\{byte:02X}"),
            })?;
            out.write_str("\"")
        })
    }
}

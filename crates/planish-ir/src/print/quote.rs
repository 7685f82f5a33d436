//! A value as the subject of a sentence.

use std::fmt::{self, Display};

use super::{abridged, source_location};
use crate::{Body, Field, Inst, Op, Value, ValueKind};

/// A value for a message, on one line and with its place in the source: `` `%x = load i32, ptr %p` (main.c:3:14) ``,
/// ``block `%loop` (main.c:2:5)`` or `` `i32 7` ``. A stack slot is shown with the name of its variable.
pub fn quoted(body: &Body, value: impl Into<Value>) -> impl Display {
    let value = value.into();
    fmt::from_fn(move |out| {
        let revived = (!body.contains(value)).then(|| body.with_erased_revived());
        let body = revived.as_ref().unwrap_or(body);
        match value.kind() {
            ValueKind::Inst(inst) => write!(out, "`{}`", one_line(body, inst))?,
            ValueKind::Block(block) => write!(out, "block `{}`", super::value(body, block))?,
            _ => write!(out, "`{}`", abridged(&super::typed_value(body, value).to_string()))?,
        }
        out.write_str(&source_of(body, value))
    })
}

pub(crate) fn one_line(body: &Body, inst: Inst) -> String {
    abridged(&super::inst(body, inst).to_string().lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// What the debug information says of `value`, in parentheses after a space; or nothing.
pub(crate) fn source_of(body: &Body, value: Value) -> String {
    let cx = body.cx();
    let place = |inst| body.loc(inst).filter(|loc| loc.get(cx).line != 0);
    let loc = match value.kind() {
        _ if !body.contains(value) => None,
        ValueKind::Inst(slot) if matches!(body.op(slot), Op::Alloca(_)) => {
            let name = |record| body.record(record).variable.as_node(cx)?.string(Field::Name);
            if let Some(name) = body.debug_users(slot).find_map(name) {
                return format!(" (the variable `{}`)", cx.str(name));
            }
            place(slot)
        }
        ValueKind::Inst(inst) => place(inst),
        ValueKind::Block(block) => body.insts(block).find_map(place),
        _ => None,
    };
    loc.map_or_else(String::new, |loc| format!(" ({})", source_location(cx, loc)))
}

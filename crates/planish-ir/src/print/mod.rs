//! IR as text, exactly as LLVM's `opt -S` prints it.
//!
//! [`module`] writes a whole module. The other functions give something to put in a `format!`, for messages and
//! for debugging a pass. They also show invalid IR and erased instructions, and refuse only a handle of another
//! module. Those that are not
//! given the [`Module`] cannot know its `!N` and `#N` numbers, so they leave attachments out, abbreviate the
//! metadata that is referred to, and spell attributes in place.

mod comments;
mod constant;
mod global;
mod instruction;
mod locals;
mod metadata;
mod numbering;
mod printer;
mod quote;
mod slot_tracker;
mod steady;
mod stream;
mod text;
mod type_finder;
mod types;

use std::fmt::{self, Display};

pub use quote::quoted;
pub(crate) use quote::{one_line, source_of};
pub use slot_tracker::Speller;
pub(crate) use steady::SteadyNames;
pub use steady::{SteadyNumbers, steady_body};
pub use stream::module;

use self::numbering::Numbering;
use self::printer::Printer;
use self::text::Text;
use crate::{Attr, AttrSet, Block, Body, Const, Context, Field, Global, Inst, Loc, Md, Module, Record, Type, Value};

fn finish(printer: Printer<'_>, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    out.pad(String::from_utf8_lossy(&printer.out).trim_matches('\n'))
}

fn in_context(cx: &Context, print: impl Fn(&mut Printer<'_>)) -> impl Display {
    fmt::from_fn(move |out| {
        let mut printer = Printer::new(cx, None);
        print(&mut printer);
        finish(printer, out)
    })
}

/// `subject`, if it has been erased from `body`, is shown as it was. While a pass is watched, it has the
/// name that it had before the pass.
#[track_caller]
fn in_body(body: &Body, subject: Option<Value>, print: impl Fn(&mut Printer<'_>, &Body)) -> impl Display {
    body.cx().assert_owns(subject.and_then(Value::as_const));
    fmt::from_fn(move |out| {
        let revived = subject.filter(|&subject| !body.contains(subject)).map(|_| body.with_erased_revived());
        let body = revived.as_ref().unwrap_or(body);
        if subject.is_some_and(|subject| !body.contains(subject)) {
            return out.pad("<a value of another function>");
        }
        let mut printer = Printer::new(body.cx(), None);
        match subject.and_then(|subject| Some((subject, body.steady_names()?))) {
            Some((subject, mut names)) => printer.locals.fill_for(body, subject, &mut names),
            None => printer.enter(body),
        }
        print(&mut printer, body);
        finish(printer, out)
    })
}

fn in_module(module: &Module, print: impl Fn(&mut Printer<'_>)) -> impl Display {
    fmt::from_fn(move |out| {
        let numbering = Numbering::new(module);
        let mut printer = Printer::new(module, Some(&numbering));
        print(&mut printer);
        finish(printer, out)
    })
}

/// `text` for a message: a line too long to read loses its middle.
pub fn abridged(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 200;
    let abridge = |line: &str| match line.len().checked_sub(KEPT_AT_EACH_END) {
        Some(tail) if tail > 2 * KEPT_AT_EACH_END => {
            let (head, tail) = (line.floor_char_boundary(KEPT_AT_EACH_END), line.ceil_char_boundary(tail));
            format!("{} ... {}", &line[..head], &line[tail..])
        }
        _ => line.to_owned(),
    };
    text.split('\n').map(abridge).collect::<Vec<_>>().join("\n")
}

/// `@name`
#[track_caller]
pub fn global_name(cx: &Context, global: Global) -> impl Display {
    cx.assert_owns(global);
    in_context(cx, move |printer| printer.global_name(global))
}

/// Where `loc` is in the program's source, as in `main.c:3:14`.
#[track_caller]
pub fn source_location(cx: &Context, loc: Loc) -> impl Display {
    cx.assert_owns(loc);
    fmt::from_fn(move |out| {
        let place = loc.get(cx);
        let file =
            place.scope.as_node(cx).and_then(|scope| scope.get(Field::File)?.as_node(cx)?.string(Field::Filename));
        match file {
            Some(name) => write!(out, "{}:{}:{}", cx.str(name), place.line, place.column),
            None => write!(out, "<unknown>:{}:{}", place.line, place.column),
        }
    })
}

/// A type.
#[track_caller]
pub fn ty(cx: &Context, ty: Type) -> impl Display {
    cx.assert_owns(ty);
    in_context(cx, move |printer| printer.ty(ty))
}

/// A constant without its type, as in `42`.
#[track_caller]
pub fn constant(cx: &Context, constant: Const) -> impl Display {
    cx.assert_owns(constant);
    in_context(cx, move |printer| printer.constant(constant))
}

/// A constant with its type, as in `i32 42`.
#[track_caller]
pub fn typed_constant(cx: &Context, constant: Const) -> impl Display {
    cx.assert_owns(constant);
    in_context(cx, move |printer| printer.typed_constant(constant))
}

/// One attribute, as in `byval(i32)`.
#[track_caller]
pub fn attr(cx: &Context, attr: &Attr) -> impl Display {
    cx.assert_owns_attr(attr);
    in_context(cx, move |printer| printer.attr(attr))
}

/// A set of attributes, as in `noundef align 8`.
#[track_caller]
pub fn attrs(cx: &Context, attrs: AttrSet) -> impl Display {
    cx.assert_owns(attrs);
    in_context(cx, move |printer| printer.list(attrs.attrs(printer.cx), " ", Printer::attr))
}

/// Metadata, with the nodes that it refers to abbreviated.
#[track_caller]
pub fn metadata(cx: &Context, md: Md) -> impl Display {
    cx.assert_owns(md);
    in_context(cx, move |printer| printer.metadata_in_full(md))
}

/// Metadata as its line in the module, `!7 = !{...}`. This numbers the whole module.
#[track_caller]
pub fn numbered_metadata(module: &Module, md: Md) -> impl Display {
    module.assert_owns(md);
    in_module(module, move |printer| printer.metadata_definition(md))
}

/// A function with its body, or any other global, as it is in the module's text. This numbers the whole module.
#[track_caller]
pub fn global(module: &Module, global: Global) -> impl Display {
    module.assert_owns(global);
    in_module(module, move |printer| match module.contains(global) {
        true => printer.global(module, global),
        false => printer.global_name(global),
    })
}

/// An operand without its type, as in `%x`. This numbers the whole body; for many values, use a [`Speller`].
#[doc(alias = "printAsOperand")]
#[track_caller]
pub fn value(body: &Body, value: impl Into<Value>) -> impl Display {
    let value = value.into();
    in_body(body, Some(value), move |printer, _| printer.value(value))
}

/// An operand with its type, as in `i32 %x`.
#[track_caller]
pub fn typed_value(body: &Body, value: impl Into<Value>) -> impl Display {
    let value = value.into();
    in_body(body, Some(value), move |printer, body| printer.typed_value(body, value))
}

/// One instruction, without indentation or metadata.
pub fn inst(body: &Body, inst: Inst) -> impl Display {
    in_body(body, Some(inst.into()), move |printer, body| printer.inst(body, inst))
}

/// One debug record, without indentation.
pub fn record(body: &Body, record: Record) -> impl Display {
    in_body(body, None, move |printer, body| match body.contains_record(record) {
        true => printer.record(body, record),
        false => printer.out.put("<an erased debug record>"),
    })
}

/// A block's label and instructions.
pub fn block(body: &Body, block: Block) -> impl Display {
    fmt::from_fn(move |out| match body.contains(block) {
        true => in_body(body, None, |printer, body| printer.block(body, block)).fmt(out),
        false => typed_value(body, block).fmt(out),
    })
}

/// A function's signature and blocks, without the properties that only the module knows.
pub fn body(body: &Body) -> impl Display {
    in_body(body, None, |printer, body| printer.bare_function(body))
}

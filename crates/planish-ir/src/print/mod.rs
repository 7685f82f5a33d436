//! IR as text.

use std::fmt::Display;

use crate::{Body, Context, Global, Inst, Type, Value};

/// `@name`
pub fn global_name(cx: &Context, global: Global) -> impl Display {
    format!("@{}", cx.str(cx.global_name(global)))
}

/// A type.
pub fn ty(_cx: &Context, ty: Type) -> impl Display {
    format!("{ty:?}")
}

/// An operand with its type, as in `i32 %x`.
pub fn typed_value(body: &Body, value: Value) -> impl Display {
    format!("{:?} {value:?}", body.ty(value))
}

/// One instruction, without indentation or metadata.
pub fn inst(body: &Body, inst: Inst) -> impl Display {
    body.op(inst).keyword()
}

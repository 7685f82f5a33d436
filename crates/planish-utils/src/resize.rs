//! Changing the width of an integer.

use std::cmp::Ordering;

use planish_ir::{Builder, CastOp, Type, Value, print};

/// Conversions between integers of any two widths, from a [`Builder`]. A vector converts lane by lane.
pub trait ResizeInt {
    /// The unsigned `value` as a `ty`: a `zext`, a `trunc`, or `value` itself if it has that type.
    #[doc(alias("CreateZExtOrTrunc", "CreateIntCast", "resize"))]
    #[track_caller]
    fn zext_or_trunc(&mut self, value: impl Into<Value>, ty: Type) -> Value;

    /// The signed `value` as a `ty`: a `sext`, a `trunc`, or `value` itself if it has that type.
    #[doc(alias("CreateSExtOrTrunc", "CreateIntCast", "resize"))]
    #[track_caller]
    fn sext_or_trunc(&mut self, value: impl Into<Value>, ty: Type) -> Value;
}

impl ResizeInt for Builder<'_> {
    fn zext_or_trunc(&mut self, value: impl Into<Value>, ty: Type) -> Value {
        resize(self, value.into(), CastOp::ZExt, ty)
    }

    fn sext_or_trunc(&mut self, value: impl Into<Value>, ty: Type) -> Value {
        resize(self, value.into(), CastOp::SExt, ty)
    }
}

#[track_caller]
fn resize(builder: &mut Builder<'_>, value: Value, extension: CastOp, ty: Type) -> Value {
    let body = builder.body();
    let (cx, source) = (body.cx(), body.ty(value));
    let widths = cx.scalar_type(source).int_width().zip(cx.scalar_type(ty).int_width());
    let Some((from, to)) = widths.filter(|_| cx.with_scalar_type(source, cx.scalar_type(ty)) == ty) else {
        panic!(
            "`{}` cannot be resized to {}: both must be integers, or vectors of as many. For a pointer, use `cast`.",
            print::typed_value(body, value),
            print::ty(cx, ty),
        )
    };
    match from.cmp(&to) {
        Ordering::Less => builder.cast(extension, value, ty).into(),
        Ordering::Equal => value,
        Ordering::Greater => builder.cast(CastOp::Trunc, value, ty).into(),
    }
}

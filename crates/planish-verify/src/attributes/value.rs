//! The attributes of one parameter, argument or result.

use planish_ir::AttrKind::*;
use planish_ir::{Attr, AttrKind, AttrSet, Context, TargetProperties, Type, print};

use super::{check_exclusive, function, kinds};
use crate::fault::Check;

/// No two of a row stand together.
const EXCLUSIVE: &[&[AttrKind]] = &[
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, StructRet],
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, InReg],
    &[InAlloca, ReadOnly],
    &[StructRet, Returned],
    &[ZExt, SExt],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
];

pub(super) fn check(cx: &Context, set: AttrSet, ty: Type) -> Check {
    for attr in set.attrs(cx) {
        if let Some(kind) = attr.kind() {
            require!(kind.fits_param(), "`{kind}` cannot stand on a parameter");
            require!(attr.applies_to(cx, ty), "`{kind}` does not apply to a value of type {}", print::ty(cx, ty));
        }
        check_payload(cx, attr)?;
    }
    let others = set.attrs(cx).len() - kinds(cx, set).filter(|kind| matches!(kind, ImmArg | Range)).count();
    require!(others == 0 || !set.has(cx, ImmArg), "`immarg` can only stand with `range`");
    EXCLUSIVE.iter().try_for_each(|row| check_exclusive(cx, set, row))
}

fn check_payload(cx: &Context, attr: &Attr) -> Check {
    match *attr {
        Attr::Type(kind @ (ByVal | ByRef | InAlloca | Preallocated), pointee) => {
            require!(cx.is_sized(pointee), "the type of `{kind}` must have a size");
            require!(cx.alloc_size(pointee).min < 1 << 32, "the type of `{kind}` must be smaller than 4 GiB");
            require!(
                kind != ByVal || cx.target_types_allow(pointee, TargetProperties::LOCAL),
                "the type of `byval` holds a target type that cannot be on the stack"
            );
        }
        Attr::Int(Align, bytes) => {
            require!(planish_ir::Align::new(bytes).is_some(), "an alignment must be a power of two up to 2^32");
        }
        Attr::Int(NoFpClass, classes) => {
            require!((1..1 << 10).contains(&classes), "`nofpclass` must name some of the ten classes");
        }
        Attr::Initializes(ref ranges) => {
            let apart = ranges.windows(2).all(|pair| pair[0].1 < pair[1].0);
            require!(
                !ranges.is_empty() && apart && ranges.iter().all(|(start, end)| start < end),
                "`initializes` must list ranges that are not empty, in order and apart"
            );
        }
        Attr::String(key, value) => function::check_boolean(cx.str(key), cx.str(value))?,
        _ => {}
    }
    Ok(())
}

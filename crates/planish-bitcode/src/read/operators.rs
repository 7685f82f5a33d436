//! The encodings of operators and their flags, which instructions and constant expressions share.

use planish_ir::{BinOp, CastOp, Context, Flags, FloatPredicate, IntPredicate, Op, Type};

use super::error::{Fault, Result};
use super::fields::keyword;

pub(super) fn unary(code: u64) -> Result<Op> {
    if code == 0 { Ok(Op::FNeg) } else { Err(Fault::unknown("unary operator", code)) }
}

/// Integer and floating-point operators share codes, so the operands' type decides.
#[inline]
pub(super) fn binary(cx: &Context, code: u64, operand: Type) -> Result<Op> {
    let is_float = cx.scalar_type(operand).is_float();
    let find = |code| BinOp::ALL.iter().copied().find(|op| op.code() == code && op.is_float() == is_float);
    keyword(code, find, "binary operator").map(Op::Binary)
}

#[inline]
pub(super) fn cast(code: u64) -> Result<Op> {
    keyword(code, CastOp::from_code, "cast").map(Op::Cast)
}

#[inline]
pub(super) fn comparison(code: u64) -> Result<Op> {
    let find = |code| IntPredicate::from_code(code).map(Op::ICmp).or(FloatPredicate::from_code(code).map(Op::FCmp));
    keyword(code, find, "predicate")
}

/// The flags that `bits` stand for on `op`, whose result has type `ty`.
#[inline]
pub(super) fn flags(cx: &Context, op: Op, ty: Type, bits: u64) -> Result<Flags> {
    const WRAP: Flags = Flags::NUW.union(Flags::NSW);
    if bits == 0 {
        return Ok(Flags::empty());
    }
    let allowed = cx.allowed_flags(op, ty);
    let by_bit: &[Flags] = match allowed {
        WRAP => &[Flags::NUW, Flags::NSW],
        Flags::FAST => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        _ if matches!(op, Op::Gep(_)) => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        _ if allowed.is_empty() => &[],
        _ => &[allowed],
    };
    if bits >> by_bit.len() != 0 {
        return Err(Fault::unsupported(format!("the flags {bits:#x} are not known for this `{}`", op.keyword())));
    }
    Ok((0..).zip(by_bit).filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, &flags)| flags).collect())
}

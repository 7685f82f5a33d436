//! Conversions that undo each other.

use planish_ir::{CastOp, Flags, Op, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    /// A round trip from a pointer through an integer stays: the result may access objects that the source may not.
    pub(super) fn cast(&self, op: CastOp, ty: Type, value: Value) -> Option<Value> {
        use CastOp::*;
        let (cx, body) = (self.symbols.cx(), self.body);
        if op == BitCast && body.ty(value) == ty {
            return Some(value);
        }
        let (inner, Op::Cast(first)) = body.definition(value)? else { return None };
        let source = body.operand(inner, 0);
        if body.ty(source) != ty {
            return None;
        }
        let (lane, middle) = (cx.scalar_type(ty), cx.scalar_type(body.ty(value)));
        let is_lossless = match (first, op) {
            (ZExt | SExt, Trunc) | (BitCast, BitCast) => true,
            (Trunc, SExt) => body.flags(inner).contains(Flags::NSW),
            (Trunc, ZExt) => {
                body.flags(inner).contains(Flags::NUW)
                    || self.facts().known_bits(source)?.possible_ones() >> middle.int_width()? == 0
            }
            (IntToPtr, PtrToInt) => {
                let (layout, space) = (cx.data_layout(), middle.addr_space()?);
                !layout.is_non_integral(space) && lane.int_width()? <= layout.pointer_width(space)
            }
            (FpExt, FpTrunc) => self.follows_ieee(ty),
            _ => false,
        };
        is_lossless.then_some(source)
    }
}

//! What the lanes of a reduction start from, and how they become one value again.

use planish_ir::{BinOp, Flags, Float, IntPredicate, Intrinsic, Op, Type, Value};

use super::Setup;
use super::writer::Writer;
use crate::loops::vectorize::carried::{Combine, reducer};

/// The first partial result in each lane, if the running value is `before`.
pub(super) fn neutral(out: &Writer<'_>, combine: &Combine, before: Value) -> Value {
    let ty = combine.lane_type(out.ty(before));
    let float = |value: f32| {
        let value = if ty == Type::FLOAT { Float::from_f32(value) } else { Float::from_f64(value.into()) };
        out.symbols.const_float(value).into()
    };
    match combine {
        Combine::Extremum(_) => before,
        Combine::Binary(BinOp::FAdd) => float(-0.0),
        Combine::Binary(BinOp::FMul) => float(1.0),
        Combine::Binary(BinOp::Mul) => out.int(ty, 1),
        Combine::Binary(BinOp::And) => out.int(ty, -1),
        Combine::Binary(_) | Combine::Any(_) | Combine::Last(..) => out.int(ty, 0),
    }
}

/// The running value at `place` after a vector loop that found it at `before`, and has left `parts`.
pub(super) fn finish(
    out: &mut Writer<'_>,
    setup: &Setup<'_>,
    place: usize,
    combine: &Combine,
    before: Value,
    parts: &[Value],
) -> Value {
    match *combine {
        Combine::Binary(op) => binary(out, op, Some(before), parts),
        Combine::Extremum(which) => extremum(out, which, parts),
        Combine::Any(assigned) => {
            let was_assigned = binary(out, BinOp::Or, None, parts);
            out.inst(Op::Select, &[was_assigned, assigned, before])
        }
        Combine::Last(_, stamp) => {
            let last = extremum(out, Intrinsic::UMAX, parts);
            let was_assigned = out.inst(Op::ICmp(IntPredicate::Ne), &[last, out.int(stamp, 0)]);
            let iteration = out.binary(BinOp::Add, last, out.int(stamp, -1));
            let assigned = setup.counter_at(out, place, iteration);
            out.inst(Op::Select, &[was_assigned, assigned, before])
        }
    }
}

fn binary(out: &mut Writer<'_>, op: BinOp, before: Option<Value>, parts: &[Value]) -> Value {
    let (ty, is_float) = (out.ty(parts[0]), matches!(op, BinOp::FAdd | BinOp::FMul));
    let flags = if is_float { Flags::REASSOC } else { Flags::empty() };
    let lanes = parts[1..].iter().fold(parts[0], |sum, &part| out.typed(Op::Binary(op), flags, ty, &[sum, part]));
    let across = match op {
        BinOp::Add => Intrinsic::VECTOR_REDUCE_ADD,
        BinOp::Mul => Intrinsic::VECTOR_REDUCE_MUL,
        BinOp::And => Intrinsic::VECTOR_REDUCE_AND,
        BinOp::Or => Intrinsic::VECTOR_REDUCE_OR,
        BinOp::Xor => Intrinsic::VECTOR_REDUCE_XOR,
        BinOp::FAdd => Intrinsic::VECTOR_REDUCE_FADD,
        BinOp::FMul => Intrinsic::VECTOR_REDUCE_FMUL,
        _ => unreachable!("no reduction does that"),
    };
    match before {
        Some(before) if is_float => out.call(across, flags, &[ty], &[before, lanes]).into(),
        _ => {
            let all = out.call(across, flags, &[ty], &[lanes]).into();
            before.map_or(all, |before| out.binary(op, before, all))
        }
    }
}

fn extremum(out: &mut Writer<'_>, which: Intrinsic, parts: &[Value]) -> Value {
    let ty = out.ty(parts[0]);
    let lanes =
        parts[1..].iter().fold(parts[0], |best, &part| out.call(which, Flags::empty(), &[ty], &[best, part]).into());
    out.call(reducer(which).expect("it is an extremum"), Flags::empty(), &[ty], &[lanes]).into()
}

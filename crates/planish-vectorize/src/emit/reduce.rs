//! What the lanes of a reduction start from, and how they become one value again.

use planish_ir::{BinOp, CastOp, Flags, Float, IntPredicate, Intrinsic, Op, Type, Value};

use planish_target::VectorUnit;

use super::Setup;
use super::writer::Writer;
use crate::header_phis::{Leader, PhiKind, Reduction, ReductionKind, reduction_intrinsic};
use crate::in_loop_reduction::counts_mask_bits;
use crate::vplan::lane_bits;

/// The identity that each lane starts from, if the running value is `before`.
pub(super) fn identity(out: &Writer<'_>, kind: &ReductionKind, before: Value) -> Value {
    let ty = kind.lane_type(out.ty(before));
    let float = |value: f32| {
        let value = if ty == Type::FLOAT { Float::from_f32(value) } else { Float::from_f64(value.into()) };
        out.symbols.const_float(value).into()
    };
    match kind {
        ReductionKind::MinMax(_) => before,
        ReductionKind::Binary(BinOp::FAdd) => float(-0.0),
        ReductionKind::Binary(BinOp::FMul) => float(1.0),
        ReductionKind::Binary(BinOp::Mul) => out.int(ty, 1),
        ReductionKind::Binary(BinOp::And) => out.int(ty, -1),
        ReductionKind::Binary(_) | ReductionKind::AnyOf(_) | ReductionKind::FindLastIv(..) => out.int(ty, 0),
    }
}

/// The running value at `place` after a vector loop that found it at `before`. `results` has the parts of each.
pub(super) fn finish(
    out: &mut Writer<'_>,
    setup: &Setup<'_>,
    place: usize,
    reduction: &Reduction,
    before: Value,
    results: &[Vec<Value>],
) -> Value {
    let parts = &results[place];
    match reduction.kind {
        ReductionKind::Binary(op) => binary(out, op, Some(before), parts),
        ReductionKind::MinMax(which) => extremum(out, which, parts),
        ReductionKind::AnyOf(assigned) => {
            let was_assigned = binary(out, BinOp::Or, None, parts);
            out.inst(Op::Select, &[was_assigned, assigned, before])
        }
        ReductionKind::FindLastIv(_, stamp) => {
            let when = match reduction.leader {
                Some(leader) => when_best(out, setup, leader, &results[leader.place], parts),
                None => extremum(out, Intrinsic::UMAX, parts),
            };
            let was_assigned = out.inst(Op::ICmp(IntPredicate::Ne), &[when, out.int(stamp, 0)]);
            let iteration = out.binary(BinOp::Add, when, out.int(stamp, -1));
            let assigned = setup.counter_at(out, place, iteration);
            out.inst(Op::Select, &[was_assigned, assigned, before])
        }
    }
}

/// `total`, plus each of the flags or unsigned bytes `terms`.
pub(super) fn add_lanes(out: &mut Writer<'_>, unit: VectorUnit, total: Value, terms: Value) -> Value {
    let lanes = out.symbols.as_vector(out.ty(terms)).expect("it has lanes").len;
    let are_flags = out.symbols.scalar_type(out.ty(terms)) == Type::I1;
    let sum = if are_flags && counts_mask_bits(unit) {
        let bits = out.cast(CastOp::BitCast, terms, Type::int(lanes));
        out.call(Intrinsic::CTPOP, Flags::empty(), &[Type::int(lanes)], &[bits])
    } else {
        // There are at most 64 lanes.
        let ty = out.vector_type(if are_flags { Type::I8 } else { Type::I16 }, lanes);
        let wide = out.cast(CastOp::ZExt, terms, ty);
        out.call(Intrinsic::VECTOR_REDUCE_ADD, Flags::empty(), &[ty], &[wide])
    };
    let (sum, ty) = (sum.into(), out.ty(total));
    let sum = out.cast(if lane_bits(ty) < lane_bits(out.ty(sum)) { CastOp::Trunc } else { CastOp::ZExt }, sum, ty);
    out.binary(BinOp::Add, total, sum)
}

/// The first or last of the `stamps` in those lanes whose own best, in `bests`, is the best of all.
fn when_best(out: &mut Writer<'_>, setup: &Setup<'_>, leader: Leader, bests: &[Value], stamps: &[Value]) -> Value {
    let PhiKind::Reduction(Reduction { kind: ReductionKind::MinMax(which), .. }) =
        setup.plan.header_phis[leader.place].kind
    else {
        unreachable!("a leader is an extremum")
    };
    let (ty, best) = (out.ty(stamps[0]), extremum(out, which, bests));
    let best = out.splat(best, out.symbols.as_vector(ty).expect("it has lanes").len);
    let (choice, never) = if leader.keeps_first { (Intrinsic::UMIN, -1) } else { (Intrinsic::UMAX, 0) };
    let candidate = |(&own, &stamp): (&Value, &Value)| {
        let is_best = out.inst(Op::ICmp(IntPredicate::Eq), &[own, best]);
        out.inst(Op::Select, &[is_best, stamp, out.int(ty, never)])
    };
    let candidates: Vec<Value> = bests.iter().zip(stamps).map(candidate).collect();
    extremum(out, choice, &candidates)
}

/// The intrinsic that joins the lanes of a vector by `op`.
pub(crate) fn binary_reduction_intrinsic(op: BinOp) -> Option<Intrinsic> {
    Some(match op {
        BinOp::Add => Intrinsic::VECTOR_REDUCE_ADD,
        BinOp::Mul => Intrinsic::VECTOR_REDUCE_MUL,
        BinOp::And => Intrinsic::VECTOR_REDUCE_AND,
        BinOp::Or => Intrinsic::VECTOR_REDUCE_OR,
        BinOp::Xor => Intrinsic::VECTOR_REDUCE_XOR,
        BinOp::FAdd => Intrinsic::VECTOR_REDUCE_FADD,
        BinOp::FMul => Intrinsic::VECTOR_REDUCE_FMUL,
        _ => return None,
    })
}

fn binary(out: &mut Writer<'_>, op: BinOp, before: Option<Value>, parts: &[Value]) -> Value {
    let (ty, is_float) = (out.ty(parts[0]), matches!(op, BinOp::FAdd | BinOp::FMul));
    let flags = if is_float { Flags::REASSOC } else { Flags::empty() };
    let lanes = parts[1..].iter().fold(parts[0], |sum, &part| out.typed(Op::Binary(op), flags, ty, &[sum, part]));
    let across = binary_reduction_intrinsic(op).expect("it is associative");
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
    out.call(reduction_intrinsic(which).expect("it is an extremum"), Flags::empty(), &[ty], &[lanes]).into()
}

//! Seeing scalars as one operation, and ordering their operands so that the lanes of each match.

use planish_analysis::{Facts, Patterns};
use planish_ir::{AttrKind, BinOp, Body, Bundles, CastOp, Flags, Inst, Int, Op, Symbols, Type, Value};
use planish_utils::loops::function_has;
use smallvec::{SmallVec, smallvec};

use super::memory::Memory;
use super::seeds::MAX_LANES;
use crate::lane_cost::Operation;
use crate::vplan::{is_lane_type, lane_bits, lanewise_arity};

/// How many levels of operands are compared.
const LOOK_AHEAD: u32 = 2;

/// What one lane of a node computes.
pub(super) struct Lane {
    /// `None` if the scalar is only passed through.
    pub(super) member: Option<Inst>,
    pub(super) operands: SmallVec<[Value; 3]>,
    /// Whether the first two operands may change places.
    pub(super) commutes: bool,
    pub(super) flags: Flags,
}

/// What `value` does, if vectors can do the same. That never traps, so it may be done earlier.
pub(super) fn operation_of(symbols: &Symbols, body: &Body, value: Value) -> Option<(Inst, Operation)> {
    let (inst, op) = body.definition(value)?;
    let operation = match op {
        Op::Binary(binary) if binary.is_division() && !Facts::new(symbols, body).is_speculatable(inst) => return None,
        Op::Cast(CastOp::AddrSpaceCast | CastOp::PtrToAddr) => return None,
        Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze => {
            Operation::Op(op)
        }
        Op::Call(info, _) if info.bundles == Bundles::NONE && !op.is_must_tail() => {
            Operation::Call(body.intrinsic(inst).filter(|&called| lanewise_arity(called).is_some())?)
        }
        _ => return None,
    };
    let has_floats = || body.ty(inst).is_float() || body.ty(body.operand(inst, 0)).is_float();
    if has_floats() && function_has(body, symbols, AttrKind::StrictFp) {
        return None;
    }
    let has_lanes =
        is_lane_type(body.ty(inst)) && inputs(body, inst, operation).all(|input| is_lane_type(body.ty(input)));
    has_lanes.then_some((inst, operation))
}

/// The operands of `inst` that become vectors.
pub(super) fn inputs(body: &Body, inst: Inst, operation: Operation) -> impl Iterator<Item = Value> {
    let count = if let Operation::Call(called) = operation { lanewise_arity(called) } else { None };
    body.operands(inst).take(count.unwrap_or(usize::MAX))
}

pub(super) fn commutes(operation: Operation) -> bool {
    match operation {
        Operation::Op(Op::Binary(op)) => op.is_commutative(),
        Operation::Op(Op::ICmp(predicate)) => predicate == predicate.swapped(),
        Operation::Op(Op::FCmp(predicate)) => predicate == predicate.swapped(),
        Operation::Op(_) => false,
        Operation::Call(called) => called.is_commutative(),
    }
}

impl Lane {
    /// `inst`, which does `own`, restated as `wanted`.
    pub(super) fn of(body: &Body, inst: Inst, own: Operation, wanted: Operation) -> Option<Self> {
        let operands = inputs(body, inst, own).collect();
        let mut lane = Self { member: Some(inst), operands, commutes: commutes(wanted), flags: body.flags(inst) };
        if own == wanted {
            return Some(lane);
        }
        let (Operation::Op(own), Operation::Op(wanted)) = (own, wanted) else { return None };
        match (own, wanted) {
            (Op::ICmp(own), Op::ICmp(wanted)) if own.swapped() == wanted => lane.operands.swap(0, 1),
            (Op::FCmp(own), Op::FCmp(wanted)) if own.swapped() == wanted => lane.operands.swap(0, 1),
            (Op::Binary(BinOp::Or), Op::Binary(BinOp::Add)) if lane.flags.contains(Flags::DISJOINT) => {
                lane.flags = Flags::NUW | Flags::NSW;
            }
            (Op::Binary(BinOp::Shl), Op::Binary(BinOp::Mul)) => {
                let width = lane_bits(body.ty(inst));
                let amount = body.int(lane.operands[1])?.to_u64().filter(|&amount| amount < width.into())?;
                lane.operands[1] = body.cx().const_int(Int::new(width, 1 << amount)).into();
                lane.flags &= Flags::NUW;
            }
            _ => return None,
        }
        Some(lane)
    }

    /// `value`, as the first operand of `operation`. The second, if there is one, is its identity.
    pub(super) fn passing(body: &Body, value: Value, operation: Operation) -> Option<Self> {
        let (cx, ty) = (body.cx(), body.ty(value));
        let operands = match operation {
            Operation::Op(Op::FNeg) => smallvec![value],
            // These have no identity that keeps every bit, so the lane is not used.
            Operation::Op(Op::Binary(op)) if op.is_float() => smallvec![value, cx.zero(ty).into()],
            // As an `i1`, one is negative, and a product by it may overflow.
            Operation::Op(Op::Binary(BinOp::Mul)) if ty == Type::I1 => return None,
            Operation::Op(Op::Binary(op)) if !op.is_division() => {
                let identity = match op {
                    BinOp::Mul => 1,
                    BinOp::And => -1,
                    _ => 0,
                };
                smallvec![value, cx.int(ty, identity).into()]
            }
            _ => return None,
        };
        Some(Self { member: None, operands, commutes: false, flags: Flags::all() })
    }
}

/// Swaps the operands of the lanes that commute, where that makes them more like those of the lane beside.
#[doc(alias = "VLOperands")]
pub(super) fn reorder(body: &Body, memory: &mut Memory<'_>, lanes: &mut [Lane]) {
    let fixed = lanes.iter().position(|lane| !lane.commutes).unwrap_or(0);
    let upward = (fixed + 1..lanes.len()).map(|lane| (lane, lane - 1));
    for (lane, model) in upward.chain((0..fixed).rev().map(|lane| (lane, lane + 1))) {
        if !lanes[lane].commutes {
            continue;
        }
        let pair = |lane: usize| [lanes[lane].operands[0], lanes[lane].operands[1]];
        let [straight, crossed] = pairings(body, memory, pair(lane.min(model)), pair(lane.max(model)), LOOK_AHEAD);
        if crossed > straight {
            lanes[lane].operands.swap(0, 1);
        }
    }
}

/// The scores of two pairs of operands as they are, and with one pair swapped.
fn pairings(body: &Body, memory: &mut Memory<'_>, [a, b]: [Value; 2], [c, d]: [Value; 2], depth: u32) -> [u32; 2] {
    let mut score = |lower, upper| score(body, memory, lower, upper, depth);
    [score(a, c) + score(b, d), score(a, d) + score(b, c)]
}

/// How well `upper` suits the lane after that of `lower`.
#[doc(alias = "LookAheadHeuristics")]
fn score(body: &Body, memory: &mut Memory<'_>, lower: Value, upper: Value, depth: u32) -> u32 {
    memory.work += 1;
    if lower == upper {
        return 4;
    }
    let Some(((one, op), (other, other_op))) = body.definition(lower).zip(body.definition(upper)) else {
        return 3 * u32::from(lower.as_const().is_some() && upper.as_const().is_some());
    };
    let by_step = |step: Option<i64>| match step {
        Some(1) => 6,
        Some(-1) => 4,
        Some(_) => 2,
        None => 1,
    };
    match (op, other_op) {
        _ if body.ty(one) != body.ty(other) => 0,
        (Op::Load(_), Op::Load(_)) => {
            let (from, to) = (memory.address(body, one), memory.address(body, other));
            let size = i64::from(lane_bits(body.ty(one)).div_ceil(8));
            by_step((from.base == to.base).then(|| (to.offset - from.offset) / size))
        }
        (Op::ExtractElement, Op::ExtractElement) => {
            let lanes = extracted_lane(body, lower).zip(extracted_lane(body, upper));
            by_step(lanes.filter(|(from, to)| from.0 == to.0).map(|(from, to)| i64::from(to.1) - i64::from(from.1)))
        }
        (Op::Call(..), Op::Call(..)) => 2 * u32::from(body.intrinsic(one) == body.intrinsic(other)),
        (Op::Binary(binary), Op::Binary(_)) if op == other_op && depth > 0 => {
            let [straight, crossed] =
                pairings(body, memory, body.first_operands(one), body.first_operands(other), depth - 1);
            2 + if binary.is_commutative() { straight.max(crossed) } else { straight }
        }
        (Op::Cast(_) | Op::FNeg, _) if op == other_op && depth > 0 => {
            2 + score(body, memory, body.operand(one, 0), body.operand(other, 0), depth - 1)
        }
        (Op::Binary(_), Op::Binary(_)) if op != other_op => 1,
        _ => 2 * u32::from(op == other_op),
    }
}

/// The vector and lane that `value` is extracted from.
pub(super) fn extracted_lane(body: &Body, value: Value) -> Option<(Value, u32)> {
    let [vector, index] = body.operands_of(value, Op::ExtractElement, Flags::empty())?;
    let len = body.cx().element_count(body.ty(vector)).filter(|&len| len <= MAX_LANES as u64)?;
    Some((vector, body.int(index)?.to_u64().filter(|&lane| lane < len)? as u32))
}

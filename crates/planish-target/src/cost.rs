//! What a scalar instruction costs, roughly in machine instructions. [`VectorUnit`](crate::VectorUnit) prices vectors.
//!
//! As with LLVM's `TargetCostKind`, the answer depends on what is to be done with the instruction.

use planish_ir::{BinOp, Body, CastOp, Global, Inst, Intrinsic as I, Op, Symbols, Type, Value};

use crate::Subtarget;

/// What a call costs beyond its own instructions, in saved registers and lost optimizations.
const CALL_PENALTY: i64 = 5;

/// The size of a call with this many arguments, as the inliner counts it.
pub fn call(arguments: usize) -> i64 {
    1 + arguments as i64 + CALL_PENALTY
}

/// How much `inst` adds to a caller, where the values that `is_constant` accepts are known.
pub fn inlining(body: &Body, inst: Inst, is_constant: impl Fn(Value) -> bool) -> i64 {
    match body.op(inst) {
        op if is_free(op) => 0,
        Op::Ret | Op::Unreachable | Op::Alloca(_) => 0,
        // Each half of such an integer needs an instruction of its own, at least.
        Op::Binary(_) | Op::Cast(CastOp::ZExt | CastOp::SExt) if is_wider_than_registers(body, inst) => {
            1 + i64::from(matches!(body.op(inst), Op::Binary(_)))
        }
        // These fold into the load that they extend, or into an addressing mode.
        Op::Cast(CastOp::ZExt | CastOp::SExt) => {
            i64::from(!matches!(body.definition(body.operand(inst, 0)), Some((_, Op::Load(_)))))
        }
        Op::Gep(_) => variable_indices(body, inst, is_constant).saturating_sub(1) as i64,
        Op::Switch => match body.targets(inst).len() as i64 - 1 {
            cases @ ..=3 => 2 * cases,
            cases => cases + 4,
        },
        _ => match (body.call(inst), body.intrinsic(inst)) {
            (_, Some(I::EXPECT | I::OBJECTSIZE)) => 0,
            (_, Some(intrinsic)) => i64::from(!is_marker(intrinsic)),
            // It is just where a call is indirect that inlining may tell what it calls.
            (Some(site), _) if site.callee.as_const().is_none() => 1 + site.args().len() as i64,
            (Some(site), _) => call(site.args().len()),
            _ => 1,
        },
    }
}

/// How much each copy of `inst` adds to a loop that is rotated, unrolled or unswitched.
pub fn duplication(body: &Body, inst: Inst) -> u64 {
    match (body.op(inst), body.intrinsic(inst)) {
        (op, _) if is_free(op) => 0,
        (Op::Gep(_), _) => u64::from(variable_indices(body, inst, is_literal) > 1),
        (Op::Call(..), Some(intrinsic)) if is_marker(intrinsic) => 0,
        (Op::Call(..), Some(_)) => 2,
        (Op::Call(..) | Op::Invoke(_) | Op::Switch, _) => body.operands(inst).len() as u64,
        _ => 1,
    }
}

/// The largest result of partial unrolling, in the units of [`duplication`]. That pays only where the test and branch
/// are much of a loop's time, and a processor with AVX2 does more instructions for each branch that it takes.
#[doc(alias = "LoopMicroOpBufferSize")]
pub fn max_partially_unrolled_size(symbols: &Symbols, function: Global) -> u64 {
    if Subtarget::of(symbols, function).has("avx2") { 56 } else { 28 }
}

/// What it costs to run `inst` when its result is not needed; `None` if it is too slow for that.
pub fn speculation(body: &Body, inst: Inst) -> Option<u32> {
    let is_native = |ty: Type| ty.float_kind().is_none() || ty == Type::FLOAT || ty == Type::DOUBLE;
    match body.op(inst) {
        op if is_free(op) => Some(0),
        Op::InsertValue(_) => Some(0),
        Op::Gep(_) => Some(variable_indices(body, inst, is_literal) as u32),
        _ if !is_native(body.ty(inst)) || !body.operands(inst).all(|operand| is_native(body.ty(operand))) => None,
        Op::Binary(BinOp::FDiv | BinOp::FRem) => None,
        Op::Binary(op) if op.is_division() => Some(4),
        Op::Call(..) => match body.intrinsic(inst)? {
            I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::ABS | I::FABS | I::BSWAP | I::FSHL | I::FSHR => Some(1),
            I::UADD_SAT | I::USUB_SAT | I::SCMP | I::UCMP | I::CTLZ | I::CTTZ | I::CTPOP | I::FMULADD | I::COPYSIGN => {
                Some(2)
            }
            I::UADD_WITH_OVERFLOW | I::USUB_WITH_OVERFLOW | I::SADD_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW => Some(2),
            _ => None,
        },
        _ => Some(1),
    }
}

fn is_wider_than_registers(body: &Body, inst: Inst) -> bool {
    body.ty(inst).is_int() && body.cx().size_in_bits(body.ty(inst)).min > 64
}

/// Whether `op` usually needs no machine instruction.
fn is_free(op: Op) -> bool {
    use CastOp::{BitCast, IntToPtr, PtrToInt, Trunc};
    matches!(op, Op::Phi | Op::Br | Op::Freeze | Op::ExtractValue(_) | Op::Cast(BitCast | IntToPtr | PtrToInt | Trunc))
}

/// Whether a call of `intrinsic` is gone by the time that code is generated.
fn is_marker(intrinsic: I) -> bool {
    matches!(
        intrinsic,
        I::LIFETIME_START | I::LIFETIME_END | I::ASSUME | I::EXPERIMENTAL_NOALIAS_SCOPE_DECL | I::IS_CONSTANT
    )
}

fn variable_indices(body: &Body, gep: Inst, is_constant: impl Fn(Value) -> bool) -> usize {
    body.operands(gep).skip(1).filter(|&index| !is_constant(index)).count()
}

fn is_literal(value: Value) -> bool {
    value.as_const().is_some()
}

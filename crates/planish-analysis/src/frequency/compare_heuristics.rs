//! The pointer, zero and floating-point heuristics: values are seldom equal, negative or NaN.

use planish_ir::{BinOp, Block, Body, CastOp, FloatPredicate, Global, Int, IntPredicate, Op, Symbols, Value};

use super::Weights;

const LIKELY: [u64; 2] = [20, 12];
const UNLIKELY: [u64; 2] = [12, 20];
const ALL_BUT_CERTAIN: u64 = (1 << 20) - 1;

/// The weights of the two edges of `block`, if a heuristic applies to its condition.
pub(super) fn weights(body: &Body, symbols: &Symbols, block: Block) -> Option<Weights> {
    let branch = Some(body.terminator(block)).filter(|&branch| body.op(branch) == Op::CondBr)?;
    let weights = match body.definition(body.operand(branch, 0))? {
        (compare, Op::ICmp(predicate)) => of_integers(body, symbols, predicate, body.first_operands(compare))?,
        (_, Op::FCmp(FloatPredicate::Oeq | FloatPredicate::Ueq)) => UNLIKELY,
        (_, Op::FCmp(FloatPredicate::One | FloatPredicate::Une)) => LIKELY,
        (_, Op::FCmp(FloatPredicate::Ord)) => [ALL_BUT_CERTAIN, 1],
        (_, Op::FCmp(FloatPredicate::Uno)) => [1, ALL_BUT_CERTAIN],
        _ => return None,
    };
    Some(weights.into())
}

fn of_integers(body: &Body, symbols: &Symbols, predicate: IntPredicate, [left, right]: [Value; 2]) -> Option<[u64; 2]> {
    let by_equality = match predicate {
        IntPredicate::Eq => Some(UNLIKELY),
        IntPredicate::Ne => Some(LIKELY),
        _ => None,
    };
    if body.ty(left).is_ptr() {
        return by_equality;
    }
    let bound = constant(body, right)?;
    match body.definition(left) {
        // One flag is as often set as clear.
        Some((and, Op::Binary(BinOp::And))) if constant(body, body.operand(and, 1)).is_some_and(is_one_bit) => None,
        // Which of two strings sorts first is anyone's guess.
        Some((call, Op::Call(..))) if compares_bytes(symbols, body.call(call)?.direct_callee()) => by_equality,
        _ => match (predicate, bound.to_i64()?) {
            (IntPredicate::Slt, 0 | 1) => Some(UNLIKELY),
            (IntPredicate::Sgt, 0 | -1) => Some(LIKELY),
            (_, 0 | -1) if !bound.is_one() => by_equality,
            _ => None,
        },
    }
}

fn is_one_bit(mask: Int) -> bool {
    mask.is_power_of_two()
}

/// An integer constant, even one that has been hidden behind a `bitcast` to keep it in a register.
fn constant(body: &Body, value: Value) -> Option<Int> {
    match body.definition(value) {
        Some((cast, Op::Cast(CastOp::BitCast))) => body.as_int(body.operand(cast, 0)),
        _ => body.as_int(value),
    }
}

fn compares_bytes(symbols: &Symbols, callee: Option<Global>) -> bool {
    let names = ["strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "bcmp"];
    callee.is_some_and(|callee| names.iter().any(|name| symbols.str(symbols.global_name(callee)) == name))
}

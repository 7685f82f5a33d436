//! Reading `!prof`.

use planish_ir::{Body, Global, Inst, MdKind, Op, Symbols};
use smallvec::SmallVec;

/// One weight for each successor of a terminator, in order, or for each arm of a `select`.
pub type Weights = SmallVec<[u64; 2]>;

/// The weights of `inst`, if it has the right number. Each fits 32 bits.
#[doc(alias = "extractBranchWeights")]
#[inline]
#[track_caller]
pub fn branch_weights(body: &Body, inst: Inst) -> Option<Weights> {
    let cx = body.cx();
    let mut operands = body.attachment(inst, MdKind::PROF)?.as_tuple(cx)?.operands().flatten();
    operands.next()?.as_str().filter(|&kind| cx.str(kind) == "branch_weights")?;
    let weights: Weights =
        operands.filter_map(|weight| Some(cx.as_u64(weight.as_const()?)?.min(u32::MAX.into()))).collect();
    let expected = if body.op(inst) == Op::Select { 2 } else { body.targets(inst).len() };
    (weights.len() == expected).then_some(weights)
}

/// How often `function` was called, if a profile says so.
#[doc(alias = "getEntryCount")]
pub fn entry_count(symbols: &Symbols, function: Global) -> Option<u64> {
    let node = symbols.global(function).attachments.get(symbols, MdKind::PROF)?.as_tuple(symbols)?;
    node.operand(0)?.as_str().filter(|&kind| symbols.str(kind) == "function_entry_count")?;
    // A sampling profiler writes -1 for a function that it never saw.
    symbols.as_u64(node.operand(1)?.as_const()?).filter(|&count| count != u64::MAX)
}

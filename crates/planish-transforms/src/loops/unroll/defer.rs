//! Which short loops `loop-unroll-full` leaves for the vectorizer.

use planish_analysis::{Atom, Expr, Induction, Loops, Object, ObjectKind};
use planish_ir::{Body, DomTree, Symbols};
use planish_pass::FunctionCx;

use super::{LoopParts, Strategy};
use planish_utils::loops::insts_of;

const MIN_VECTORIZED_ITERATIONS: u64 = 4;
const MIN_VECTOR_BYTES: u64 = 16;

/// Whether to leave a loop to the vectorizer, since nothing would vectorize its unrolled copies. One that accesses a
/// stack slot is unrolled anyway: that may let the slot be promoted.
pub(super) fn is_better_vectorized(
    body: &Body,
    cx: &FunctionCx<'_>,
    dom: &DomTree,
    loops: &Loops,
    parts: &LoopParts,
    strategy: &Strategy,
) -> bool {
    let is_in_slot = |address| Object::of(cx.symbols, body, address).kind == ObjectKind::Slot;
    matches!(*strategy, Strategy::Full(iterations) if iterations >= MIN_VECTORIZED_ITERATIONS)
        && !insts_of(body, &parts.blocks).filter_map(|inst| body.address(inst)).any(is_in_slot)
        && !has_small_outer_stride(body, cx.symbols, dom, loops, parts)
        && planish_vectorize::vectorizes_without_epilogue(body, cx, dom, loops, parts.of)
}

/// Whether the loop around this one moves each of its addresses by less than a vector, as it does the taps of a filter.
/// That is then the loop to vectorize.
fn has_small_outer_stride(body: &Body, symbols: &Symbols, dom: &DomTree, loops: &Loops, parts: &LoopParts) -> bool {
    let analyse = |of| Induction::new(symbols, body, dom, loops, of);
    let Some((inner, outer)) = analyse(parts.of).zip(loops.parent(body, parts.of).and_then(analyse)) else {
        return false;
    };
    let is_slow = |address| {
        let stride = inner.recurrence(address).and_then(|recurrence| stride_of(&recurrence.start, &outer));
        stride.is_some_and(|stride| stride.unsigned_abs() < MIN_VECTOR_BYTES)
    };
    insts_of(body, &parts.blocks).filter_map(|inst| body.address(inst)).all(is_slow)
}

/// About how far `expr` moves in each iteration of another loop.
fn stride_of(expr: &Expr, induction: &Induction<'_>) -> Option<i64> {
    expr.address().terms().try_fold(0, |sum: i64, (atom, factor)| {
        let stride = match atom {
            Atom::Value(value) => induction.recurrence(*value)?.stride()?,
            Atom::Cast(_, source) => stride_of(source, induction)?,
            _ => return None,
        };
        sum.checked_add(stride.checked_mul(factor)?)
    })
}

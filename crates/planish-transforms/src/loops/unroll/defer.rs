//! Which short loops `loop-unroll-full` leaves for the vectorizer.

use planish_analysis::{Atom, Expr, Induction, Loops, Object, ObjectKind};
use planish_ir::{Body, DomTree, Symbols};
use planish_pass::FunctionCx;

use super::{Choice, Shape};
use planish_utils::loops::insts_of;

const MIN_VECTORIZED_ITERATIONS: u64 = 4;
const MIN_VECTOR_BYTES: u64 = 16;

/// Whether to leave a loop whole for now: nothing makes vectors of its copies. One over a stack slot is not left, since
/// its copies may let the slot become registers.
pub(super) fn is_better_vectorized(
    body: &Body,
    cx: &FunctionCx<'_>,
    dom: &DomTree,
    loops: &Loops,
    shape: &Shape,
    choice: &Choice,
) -> bool {
    let is_in_slot = |address| Object::of(cx.symbols, body, address).kind == ObjectKind::Slot;
    matches!(*choice, Choice::Full(iterations) if iterations >= MIN_VECTORIZED_ITERATIONS)
        && !insts_of(body, &shape.blocks).filter_map(|inst| body.address(inst)).any(is_in_slot)
        && !slides_along(body, cx.symbols, dom, loops, shape)
        && planish_vectorize::takes_whole(body, cx, dom, loops, shape.of)
}

/// Whether the loop around this one moves each of its addresses by less than a vector, as it does the taps of a filter.
/// That is then the loop to vectorize.
fn slides_along(body: &Body, symbols: &Symbols, dom: &DomTree, loops: &Loops, shape: &Shape) -> bool {
    let analyse = |of| Induction::new(symbols, body, dom, loops, of);
    let Some((inner, outer)) = analyse(shape.of).zip(loops.parent(body, shape.of).and_then(analyse)) else {
        return false;
    };
    let is_slow = |address| {
        let stride = inner.recurrence(address).and_then(|moving| stride_of(&moving.start, &outer));
        stride.is_some_and(|stride| stride.unsigned_abs() < MIN_VECTOR_BYTES)
    };
    insts_of(body, &shape.blocks).filter_map(|inst| body.address(inst)).all(is_slow)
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

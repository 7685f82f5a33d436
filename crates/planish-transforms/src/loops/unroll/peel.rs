//! Peeling loops whose first iteration is special, as in `i == 0 ? a[0] : a[i] - a[i - 1]`. The remaining iterations
//! have no such test, and may be vectorized.

use std::cmp::Ordering;

use planish_analysis::Induction;
use planish_ir::{Block, Body, Inst, IntPredicate, Op, Value};

use super::has_call;
use planish_utils::loops::insts_of;

const MAX_SIZE: u64 = 60;

/// The comparisons that have one result in all but the first iteration, if that is worth a copy of the loop.
pub(super) fn comparisons_decided_by_peeling(
    body: &Body,
    induction: &Induction<'_>,
    blocks: &[Block],
    size: u64,
) -> Option<Vec<(Inst, bool)>> {
    if size > MAX_SIZE || has_call(body, blocks) {
        return None;
    }
    let decide = |inst: Inst| {
        let Op::ICmp(predicate) = body.op(inst) else { return None };
        let leaves = |user| induction.exits().iter().any(|exit| body.terminator(exit.source) == user);
        let [left, right] = body.first_operands(inst);
        if body.users(inst).any(leaves) {
            return None;
        }
        let later = result_after_first(body, induction, predicate, left, right)
            .or_else(|| result_after_first(body, induction, predicate.swapped(), right, left))?;
        Some((inst, later))
    };
    // A variable that every iteration sets to one constant, as Rust's `step_by` does, is just that after the first.
    let settles = |phi| body.incoming_from(phi, induction.latch()).is_some_and(|next| body.as_int(next).is_some());
    let decided: Vec<_> = insts_of(body, blocks).filter_map(decide).collect();
    (!decided.is_empty() || body.phis(blocks[0]).any(settles)).then_some(decided)
}

/// `counter predicate bound` after the first iteration, if `bound` is the counter's first or second value and the first
/// iteration differs.
fn result_after_first(
    body: &Body,
    induction: &Induction<'_>,
    predicate: IntPredicate,
    counter: Value,
    bound: Value,
) -> Option<bool> {
    let recurrence = induction.recurrence(counter)?;
    let stride = recurrence.stride().filter(|&stride| stride != 0)?;
    let gap = induction.recurrence(bound)?.as_invariant()?.distance_from(&recurrence.start)?;
    let beyond = stride.cmp(&0);
    let (at_bound, later) = (predicate.holds_for(Ordering::Equal), predicate.holds_for(beyond));
    let is_first_apart =
        if gap == 0 { at_bound != later } else { gap == stride && at_bound == later && !predicate.is_equality() };
    // Flags say nothing of a first value that is poison, as `i - 1` may be. Only a phi then stays poison for good.
    let is_phi = matches!(body.definition(counter), Some((_, Op::Phi)));
    let never_wraps = |signed| {
        if !predicate.is_equality() && signed != predicate.is_signed() {
            return false;
        }
        if is_phi { induction.never_wraps(counter, signed) } else { induction.stays_in_range(&recurrence, signed) }
    };
    (is_first_apart && (never_wraps(false) || never_wraps(true))).then_some(later)
}

//! Peeling loops whose first iterations are special, as in `i == 0 ? a[0] : a[i] - a[i - 1]` or `a[max(i - 2, 0)]`. The
//! remaining iterations have no such test, and may be vectorized.

use planish_analysis::Induction;
use planish_ir::{Block, Body, Inst, Op};

use super::has_call;
use super::threshold::{Outcome, Threshold};
use planish_utils::loops::insts_of;

/// The largest loop that has one iteration peeled for a comparison.
const MAX_SIZE: u64 = 60;
/// The most code that is peeled for a clamped index, which would keep the loop from being vectorized.
const MAX_PEELED_SIZE: u64 = 160;
const MAX_ITERATIONS: u64 = 4;

pub(super) struct Peeling {
    pub(super) iterations: u64,
    /// What some instructions come to in all the other iterations.
    pub(super) decided: Vec<(Inst, Outcome)>,
}

impl Peeling {
    #[doc(alias("computePeelCount", "countToEliminateCompares"))]
    pub(super) fn of(body: &Body, induction: &Induction<'_>, blocks: &[Block], size: u64) -> Option<Self> {
        if size > MAX_PEELED_SIZE || has_call(body, blocks) {
            return None;
        }
        // A variable that every iteration sets to one constant, as Rust's `step_by` does, is just that after the first.
        let settles = |phi| body.incoming_from(phi, induction.latch()).is_some_and(|next| body.as_int(next).is_some());
        let mut iterations = u64::from(size <= MAX_SIZE && body.phis(blocks[0]).any(settles));
        let mut decided = Vec::new();
        for threshold in insts_of(body, blocks).filter_map(|inst| Threshold::of(body, induction, inst)) {
            let limit = if matches!(body.op(threshold.inst), Op::ICmp(_)) { MAX_SIZE } else { MAX_PEELED_SIZE };
            if let Some(count) = iterations_before(body, induction, &threshold).filter(|count| count * size <= limit) {
                iterations = iterations.max(count);
                decided.push((threshold.inst, threshold.after));
            }
        }
        let leaves_some = induction.max_backedge_count().is_none_or(|most| most >= iterations);
        (iterations > 0 && leaves_some).then_some(Self { iterations, decided })
    }
}

/// How many iterations come before `threshold` is passed for good, if that is few.
fn iterations_before(body: &Body, induction: &Induction<'_>, threshold: &Threshold) -> Option<u64> {
    let distance = u64::try_from(threshold.distance_from(&threshold.moving.start)?).ok()?;
    let count = (distance + u64::from(!threshold.changes_at_bound)).div_ceil(threshold.stride.unsigned_abs());
    // Flags say nothing of a first value that is poison, as `i - 1` may be. Only a phi then stays poison for good.
    let is_phi = matches!(body.definition(threshold.counter), Some((_, Op::Phi)));
    let never_wraps = |signed| {
        threshold.signed.is_none_or(|own| own == signed)
            && match is_phi {
                true => induction.never_wraps(threshold.counter, signed),
                false => induction.stays_in_range(&threshold.moving, signed),
            }
    };
    let most = if threshold.signed.is_some() { MAX_ITERATIONS } else { 1 };
    ((1..=most).contains(&count) && (never_wraps(false) || never_wraps(true))).then_some(count)
}

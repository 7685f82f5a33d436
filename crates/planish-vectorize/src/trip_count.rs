//! How many iterations the vector loops may do, and whether the original loop must run after them.

use planish_analysis::{Expr, Extremum, Object};
use planish_ir::Value;

use super::access::{Access, WideAccess};
use super::legality::ScalarLoop;

pub(super) struct TripCount {
    /// How many iterations the vector loops may do.
    pub(super) available: Expr,
    /// About how many there can be at most. Only the cost model relies on it.
    pub(super) max: u64,
    /// The count of the whole loop, if the original may be left out once the vector loops have done that many.
    pub(super) total: Option<Expr>,
}

impl TripCount {
    /// `backedges` is frozen, and 64 bits wide.
    pub(super) fn of(scalar: &ScalarLoop<'_>, backedges: &Expr, accesses: &[Access], wide: &[WideAccess]) -> Self {
        let (induction, max) = (&scalar.induction, max_iterations(scalar, accesses));
        let needs_epilogue = wide.iter().any(WideAccess::requires_scalar_epilogue);
        let ends_at_latch = induction.exits().split_last().filter(|(last, _)| last.source == scalar.candidate.latch);
        let early_exits = ends_at_latch.filter(|_| !scalar.is_search()).map(|(_, early)| early);
        match early_exits {
            // An iteration that leaves early, as at a bounds check that fails, is the original loop's to run.
            Some(early) if !needs_epilogue && live_outs_feed_header_phis(scalar) => {
                let total = backedges.plus(1);
                let counts = early.iter().map(|exit| induction.extend_invariant(&exit.count, false, 64).frozen());
                let available = counts.fold(total.clone(), |least, count| count.extremum(Extremum::UMIN, &least));
                Self { available, max, total: Some(total) }
            }
            // The epilogue must run one iteration in full, and the last one may exit early.
            _ if needs_epilogue && early_exits.is_none_or(|early| !early.is_empty()) => {
                let available = backedges.sub(&backedges.extremum(Extremum::UMIN, &Expr::constant(64, 1)));
                Self { available, max, total: None }
            }
            _ => Self { available: backedges.clone(), max, total: None },
        }
    }
}

/// The most iterations that there can be, given also that no access leaves its array.
fn max_iterations(scalar: &ScalarLoop<'_>, accesses: &[Access]) -> u64 {
    let fitting = |access: &Access| {
        let stride = access.stride().filter(|_| scalar.always_runs(scalar.body.block_of(access.inst)))?;
        let object = Object::of(scalar.symbols, scalar.body, access.address.as_ref()?.start.base()?);
        Some(object.size?.checked_sub(access.size() as u64)?.checked_div(stride.unsigned_abs())? + 1)
    };
    accesses.iter().filter_map(fitting).fold(scalar.max_iterations(), u64::min)
}

/// Whether every value that the latch takes out of the loop, which is in LCSSA form, is the backedge input of a header phi.
fn live_outs_feed_header_phis(scalar: &ScalarLoop<'_>) -> bool {
    let (body, header, latch) = (scalar.body, scalar.candidate.header, scalar.candidate.latch);
    let is_known =
        |value: Value| scalar.is_invariant(value) || body.phis(header).any(|phi| scalar.next_value(phi) == value);
    let exit_phis = body.successors(latch).filter(|&target| target != header).flat_map(|exit| body.phis(exit));
    exit_phis.filter_map(|phi| body.incoming_from(phi, latch)).all(is_known)
}

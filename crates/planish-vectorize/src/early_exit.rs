//! Searches: loops with exits that depend on what they load. The vector loop looks ahead for the first iteration that
//! leaves, and hands that to the original. So it must be free to run iterations that the original never would.

use planish_analysis::{Expr, Extremum};
use planish_ir::{Block, Op};

use super::header_phis::{HeaderPhi, PhiKind};
use super::legality::ScalarLoop;
use super::remarks::{Failure, Reason};
use super::vplan::{Kind, VPlan};

/// The exit edges that have no exact count.
pub(super) fn uncounted<'a>(scalar: &'a ScalarLoop<'_>) -> impl Iterator<Item = (Block, Block)> + 'a {
    let is_counted = |source| scalar.induction.exits().iter().any(|exit| exit.source == source && exit.is_exact);
    scalar.loops.exit_edges(scalar.body, scalar.candidate.of).filter(move |&(source, _)| !is_counted(source))
}

/// How many iterations the counted exits allow, if the loop is a search.
#[doc(alias = "isVectorizableEarlyExitLoop")]
pub(super) fn bound(scalar: &ScalarLoop<'_>) -> Option<Expr> {
    let (body, induction) = (scalar.body, &scalar.induction);
    let is_plain = |(source, _)| body.op(body.terminator(source)) == Op::CondBr && scalar.always_runs(source);
    let is_unsafe = |inst| match body.op(inst) {
        Op::Binary(op) => op.is_division(),
        op => matches!(op, Op::Store(_)),
    };
    // The lanes of a mask are read as the bits of an integer, from the lowest.
    if scalar.symbols.data_layout().is_big_endian() || scalar.insts().any(is_unsafe) || !uncounted(scalar).all(is_plain)
    {
        return None;
    }
    let counts = induction.exits().iter().map(|exit| induction.extend_invariant(&exit.count, false, 64).frozen());
    let most = Expr::constant(64, induction.max_backedge_count()? as i64);
    Some(counts.fold(most, |least, count| count.extremum(Extremum::UMIN, &least)))
}

/// Checks that a search computes nothing but when it ends.
pub(super) fn check(header_phis: &[HeaderPhi], vplan: &VPlan) -> Result<(), Failure> {
    let only_counts = header_phis.iter().all(|header_phi| matches!(header_phi.kind, PhiKind::Induction(_)));
    let has_call = vplan.steps.iter().any(|step| matches!(step.kind, Kind::Variant(_)));
    if only_counts && !has_call { Ok(()) } else { Err(Reason::Uncounted.into()) }
}

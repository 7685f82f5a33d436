//! Run-time checks of what a vector loop assumes: that accesses do not overlap, that strides are one element, and that
//! inductions do not wrap.

use planish_analysis::{Expr, Induction};
use planish_ir::IntPredicate;

use super::remarks::{Failure, Reason};

/// The original loop does all the work if `left < right`, as unsigned 64-bit numbers.
pub(super) struct RuntimeCheck {
    pub(super) left: Expr,
    pub(super) right: Expr,
}

impl RuntimeCheck {
    pub(super) fn below(left: Expr, right: Expr) -> Self {
        Self { left, right }
    }

    pub(super) fn unless_zero(value: Expr) -> Self {
        Self::below(Expr::constant(64, 0), value)
    }
}

/// The `checks` whose outcome is not known when the loop is entered.
pub(super) fn undecided(
    induction: &Induction<'_>,
    mut checks: Vec<RuntimeCheck>,
) -> Result<Vec<RuntimeCheck>, Failure> {
    if checks.iter().any(|check| induction.holds(IntPredicate::Ult, &check.left, &check.right)) {
        return Err(Reason::AlwaysWrapsOrOverlaps.into());
    }
    checks.retain(|check| !induction.holds(IntPredicate::Uge, &check.left, &check.right));
    Ok(checks)
}

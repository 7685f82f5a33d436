//! Tests at run time of what a vector loop takes for granted.

use planish_analysis::{Expr, Induction};
use planish_ir::IntPredicate;

use super::refusal::{Reason, Refusal};

/// The original loop does all the work if `left < right`, as unsigned 64-bit numbers.
pub(super) struct Guard {
    pub(super) left: Expr,
    pub(super) right: Expr,
}

impl Guard {
    pub(super) fn below(left: Expr, right: Expr) -> Self {
        Self { left, right }
    }

    pub(super) fn unless_zero(value: Expr) -> Self {
        Self::below(Expr::constant(64, 0), value)
    }
}

/// The `guards` whose outcome is not known when the loop is entered.
pub(super) fn undecided(induction: &Induction<'_>, mut guards: Vec<Guard>) -> Result<Vec<Guard>, Refusal> {
    if guards.iter().any(|guard| induction.holds(IntPredicate::Ult, &guard.left, &guard.right)) {
        return Err(Reason::AlwaysWrapsOrOverlaps.into());
    }
    guards.retain(|guard| !induction.holds(IntPredicate::Uge, &guard.left, &guard.right));
    Ok(guards)
}

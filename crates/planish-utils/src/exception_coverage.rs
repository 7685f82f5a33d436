//! Which exceptions reach a handler. An `invoke` does not stop them all: one that no clause matches skips its pad.

use planish_ir::{Body, Inst, Op, Value};

/// What the function does about the exceptions that one instruction throws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExceptionCoverage {
    /// Some may leave the function without running any more of its code.
    NotAll,
    /// Each runs the pad, though the search for a handler goes on into the callers first.
    CleansUp,
    /// The search for a handler ends here.
    Everything,
}

impl ExceptionCoverage {
    /// Which exceptions the call or invoke `inst` catches.
    pub fn of(body: &Body, inst: Inst) -> Self {
        let handler = body.targets(inst).nth(1).filter(|_| matches!(body.op(inst), Op::Invoke(_)));
        let Some(pad) = handler.and_then(|handler| body.first_non_phi(handler)) else { return Self::NotAll };
        // A filter that allows no type, or a catch of the null type.
        let is_total = |clause: Value| match body.cx().element_count(body.ty(clause)) {
            Some(allowed_types) => allowed_types == 0,
            None => clause.as_const().is_some_and(|ty| body.cx().is_zero(ty)),
        };
        match body.op(pad) {
            Op::LandingPad { .. } if body.operands(pad).any(is_total) => Self::Everything,
            Op::LandingPad { cleanup: true } | Op::CleanupPad => Self::CleansUp,
            _ => Self::NotAll,
        }
    }
}

//! Passes that simplify values and instructions within one function.

mod dce;
mod instsimplify;
mod reassociate;
mod sccp;

use planish_pass::Registry;
pub(crate) use sccp::propagate_constants;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("sccp", "Propagate constants, assuming that untaken branches never run", sccp::run);
    registry.function_pass("reassociate", "Group constants and loop invariants in integer chains", reassociate::run);
    registry.function_pass("dce", "Erase unused instructions that have no effect", dce::run);
    registry.function_pass("instsimplify", "Fold constants and reuse existing values", instsimplify::run);
}

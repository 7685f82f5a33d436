//! Passes that simplify values and instructions within one function.

mod dce;
mod instsimplify;

use planish_pass::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("dce", "Erase unused instructions that have no effect", dce::run);
    registry.function_pass("instsimplify", "Fold constants and reuse existing values", instsimplify::run);
}

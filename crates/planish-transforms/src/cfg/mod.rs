//! Passes that change a function's control flow, or learn from it.

mod adce;
mod budget;
mod bypass;
mod simplify;

use planish_pass::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("adce", "Erase everything that no effect depends on, cycles included", adce::run);
    registry.function_pass_with(
        "simplifycfg",
        "Merge blocks, and fold branches and switches",
        simplify::Options::parse,
    );
}

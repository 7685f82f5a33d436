//! Passes that change a function's control flow, or learn from it.

mod adce;
pub(crate) mod budget;
mod bypass;
mod correlated;
mod lower_constants;
mod lower_expect;
mod simplify;
mod tail_calls;
mod threading;

use planish_pass::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("adce", "Erase everything that no effect depends on, cycles included", adce::run);
    registry.function_pass_with(
        "simplifycfg",
        "Merge blocks, and fold branches and switches",
        simplify::Options::parse,
    );
    registry.function_pass("jump-threading", "Skip branches that the way in decides", threading::run);
    registry.function_pass("correlated-propagation", "Simplify by the ranges that conditions give", correlated::run);
    registry.function_pass("tailcallelim", "Mark tail calls, and turn tail recursion into loops", tail_calls::run);
    registry.function_pass("lower-expect", "Turn llvm.expect into branch weights", lower_expect::run);
    registry.function_pass(
        "lower-constant-intrinsics",
        "Answer llvm.is.constant and llvm.objectsize",
        lower_constants::run,
    );
}

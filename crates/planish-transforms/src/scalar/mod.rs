//! The smaller function passes.

mod adce;
mod changes;
mod constraint_elimination;
mod correlated_propagation;
mod dce;
mod div_rem_pairs;
mod dse;
mod expand_libcalls;
mod instsimplify;
mod lower_constant_intrinsics;
mod lower_expect;
pub(crate) mod mem2reg;
mod reassociate;
mod sccp;
mod tailcallelim;

use planish_pass::Registry;
pub(crate) use sccp::propagate_constants;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("sccp", "Propagate constants, assuming that untaken branches never run", sccp::run);
    registry.function_pass("reassociate", "Combine what is ready first in integer chains", reassociate::run);
    registry.function_pass("dce", "Erase unused instructions that have no effect", dce::run);
    registry.function_pass("instsimplify", "Fold constants and reuse existing values", instsimplify::run);
    registry.function_pass("adce", "Erase everything that no effect depends on, cycles included", adce::run);
    registry.function_pass(
        "correlated-propagation",
        "Simplify by the ranges that conditions give",
        correlated_propagation::run,
    );
    registry.function_pass(
        "constraint-elimination",
        "Remove checks that linear relations between values decide",
        constraint_elimination::run,
    );
    registry.function_pass_with(
        "tailcallelim",
        "Mark tail calls, and turn tail recursion into loops",
        tailcallelim::TailCallElim::parse,
    );
    registry.function_pass("lower-expect", "Turn llvm.expect into branch weights", lower_expect::run);
    registry.function_pass(
        "lower-constant-intrinsics",
        "Answer llvm.is.constant and llvm.objectsize",
        lower_constant_intrinsics::run,
    );
    registry.function_pass("div-rem-pairs", "Put a quotient next to its remainder", div_rem_pairs::run);
    registry.function_pass("expand-libcalls", "Expand short string comparisons and squares", expand_libcalls::run);
    registry.function_pass("dse", "Erase stores that nothing reads", dse::run);
    registry.function_pass("mem2reg", "Turn stack slots that are only loaded and stored into values", mem2reg::run);
}

//! Edge profiles: counting in a running program, loading the counts, and printing what follows from them.

mod counters;
mod format;
mod instrument;
mod load;
mod print;
mod runtime;
mod spanning_tree;

use planish_analysis::{BlockFrequencies, BranchProbabilities};
use planish_pass::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass(
        "insert-edge-profiling",
        "Make the program count its branches into planish.proftext",
        instrument::InsertEdgeProfiling,
    );
    let path = registry.option("profile-info-file", "FILE", "What profile-loader reads [default: planish.proftext]");
    registry.module_pass(
        "profile-loader",
        "Attach branch weights and entry counts from an edge profile",
        load::ProfileLoader { path },
    );
    registry.analysis::<BranchProbabilities>();
    registry.analysis::<BlockFrequencies>();
    registry.function_pass("print<branch-prob>", "Print the probability of each edge", print::Branches);
    registry.function_pass("print<block-freq>", "Print how often each block runs", print::Blocks);
}

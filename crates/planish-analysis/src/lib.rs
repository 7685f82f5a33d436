//! Facts about LLVM IR, computed without changing it.

mod alias;
mod analysis_manager;
mod block_order;
mod call_graph;
mod constant_folding;
mod constant_strings;
mod control_flow;
mod data_flow;
mod frequency;
mod inst_simplify;
mod iterated_frontier;
mod lazy_value_info;
mod loop_forest;
mod loop_hints;
mod loop_info;
mod numbered;
mod pattern_match;
mod reachability;
mod sanitizers;
mod scalar_evolution;
mod value_tracking;

pub use alias::{
    AliasEvidence, Aliasing, Extent, Object, ObjectKind, Region, Transfer, access_through, declared_scopes,
    follow_pointer_uses, for_each_pointer_use, types_may_alias, without_scopes,
};
pub use analysis_manager::{Analyses, Analysis};
pub use block_order::BlockOrder;
pub use call_graph::{CallGraph, rank_callees_first, strong_components};
pub use constant_folding::Folder;
pub use constant_strings::{constant_bytes, constant_string, global_string};
pub use control_flow::{
    CommonDominators, ControlDependence, Cycle, Cycles, Edge, Eta, Frontiers, Gate, GateKind, GatedInput, GatedPhi,
    GatedSsa, Interval, Intervals, PostDomTree, UpdatableDomTree,
};
pub use data_flow::{DataFlow, DataFlowProblem, Direction};
pub use frequency::{
    BlockFrequencies, BranchProbabilities, Probability, ProfileSummary, Weights, branch_weights, entry_count,
};
pub use inst_simplify::{Simplifier, simplify};
pub use iterated_frontier::FrontierFinder;
pub use lazy_value_info::{IntRange, Point, ValueRanges};
pub use loop_forest::Forest;
pub use loop_hints::LoopHints;
pub use loop_info::{Loop, Loops};
pub use pattern_match::Patterns;
pub use reachability::Reachability;
pub use sanitizers::tracks_initialization;
pub use scalar_evolution::{Assumption, Atom, ExitCount, Expr, Extremum, Induction, Recurrence};
pub use value_tracking::{BaseAndOffset, Facts, KnownBits, predicate_implies};

planish_source::bundle!();

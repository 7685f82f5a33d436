//! Facts about LLVM IR, computed without changing it.

mod alias;
mod block_order;
mod cache;
mod call_graph;
mod facts;
mod flow;
mod fold;
mod forest;
mod frequency;
mod frontier_finder;
mod induction;
mod loop_hints;
mod loops;
mod pattern;
mod range;
mod reachability;
mod simplify;

pub use alias::{
    AliasEvidence, Aliasing, Extent, Object, ObjectKind, Region, Transfer, access_through, declared_scopes,
    follow_pointer_uses, for_each_pointer_use, types_may_alias, without_scopes,
};
pub use block_order::BlockOrder;
pub use cache::{Analyses, Analysis};
pub use call_graph::{CallGraph, strong_components};
pub use facts::{BaseAndOffset, Facts, KnownBits, predicate_implies};
pub use flow::{
    CommonDominators, ControlDependence, Cycle, Cycles, Edge, Eta, Frontiers, Gate, GateKind, GatedInput, GatedPhi,
    GatedSsa, Interval, Intervals, PostDomTree, UpdatableDomTree,
};
pub use fold::Folder;
pub use forest::Forest;
pub use frequency::{BlockFrequencies, BranchProbabilities, Probability, Weights, branch_weights, entry_count};
pub use frontier_finder::FrontierFinder;
pub use induction::{Assumption, Atom, ExitCount, Expr, Extremum, Induction, Recurrence};
pub use loop_hints::LoopHints;
pub use loops::{Loop, Loops};
pub use pattern::Patterns;
pub use range::{IntRange, Point, ValueRanges};
pub use reachability::Reachability;
pub use simplify::{Simplifier, simplify};

planish_source::bundle!();

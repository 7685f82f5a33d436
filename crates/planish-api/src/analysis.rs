//! Facts about LLVM IR, computed without changing it.

pub use planish_analysis::{
    AliasEvidence, Aliasing, Analyses, Analysis, Assumption, Atom, BaseAndOffset, BlockFrequencies,
    BranchProbabilities, CallGraph, CommonDominators, ControlDependence, Cycle, Cycles, Edge, Eta, ExitCount, Expr,
    Extent, Extremum, Facts, Folder, Forest, FrontierFinder, Frontiers, Gate, GateKind, GatedInput, GatedPhi, GatedSsa,
    Induction, IntRange, Interval, Intervals, KnownBits, Loop, LoopHints, Loops, Object, ObjectKind, Patterns, Point,
    PostDomTree, Probability, Reachability, Recurrence, Region, Simplifier, Transfer, UpdatableDomTree, ValueRanges,
    Weights, access_through, branch_weights, declared_scopes, entry_count, follow_pointer_uses, for_each_pointer_use,
    predicate_implies, simplify, strong_components, without_scopes,
};
pub use planish_target::{LaneOp, LibraryFunction, Subtarget, VectorUnit};

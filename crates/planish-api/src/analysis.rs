//! Facts about LLVM IR, computed without changing it.
//!
//! # Data flow
//!
//! A [`DataFlowProblem`] says what a state is and what each instruction does to it, and [`DataFlow`] solves it. This
//! one finds the values that are live, by flowing backward:
//!
//! ```
//! use std::collections::HashSet;
//!
//! use planish::prelude::*;
//!
//! struct Liveness;
//!
//! impl DataFlowProblem for Liveness {
//!     type State = HashSet<Value>;
//!     const DIRECTION: Direction = Direction::Backward;
//!
//!     fn bottom(&self, _: &Body) -> Self::State {
//!         HashSet::new()
//!     }
//!
//!     fn join(&self, live: &mut Self::State, other: &Self::State) {
//!         live.extend(other);
//!     }
//!
//!     fn transfer(&self, body: &Body, inst: Inst, live: &mut Self::State) {
//!         live.remove(&inst.into());
//!         if !body.op(inst).is_phi() {
//!             live.extend(body.operands(inst).filter(|value| value.local_index().is_some()));
//!         }
//!     }
//!
//!     // A phi uses each input on that input's edge.
//!     fn transfer_edge(&self, body: &Body, from: Block, to: Block, live: &mut Self::State) {
//!         let inputs = body.phis(to).filter_map(|phi| body.incoming_from(phi, from));
//!         live.extend(inputs.filter(|value| value.local_index().is_some()));
//!     }
//! }
//!
//! let text = "define i32 @count(i32 %start, i32 %end) {
//!     entry:
//!       br label %loop
//!     loop:
//!       %i = phi i32 [ %start, %entry ], [ %next, %loop ]
//!       %next = add i32 %i, 1
//!       %more = icmp ult i32 %next, %end
//!       br i1 %more, label %loop, label %exit
//!     exit:
//!       ret i32 %next
//!     }";
//! let module = planish::parse(text, "count.ll")?;
//! let body = module.bodies().next().unwrap();
//! let (start, end, header) = (body.arg(0).into(), body.arg(1).into(), body.blocks().nth(1).unwrap());
//!
//! let live = DataFlow::solve(body, Liveness);
//! assert_eq!(live.at_end(body, body.entry()), HashSet::from([start, end]));
//! assert_eq!(live.at_start(body, header), HashSet::from([end]));
//! # Ok::<(), planish::Error>(())
//! ```
//!
//! The order of a hash set differs from run to run, so sort one before it decides any output.

pub use planish_analysis::{
    AliasEvidence, Aliasing, Analyses, Analysis, Assumption, Atom, BaseAndOffset, BlockFrequencies,
    BranchProbabilities, CallGraph, CommonDominators, ControlDependence, Cycle, Cycles, DataFlow, DataFlowProblem,
    Direction, Edge, Eta, ExitCount, Expr, Extent, Extremum, Facts, Folder, Forest, FrontierFinder, Frontiers, Gate,
    GateKind, GatedInput, GatedPhi, GatedSsa, Induction, IntRange, Interval, Intervals, KnownBits, Loop, LoopHints,
    Loops, Object, ObjectKind, Patterns, Point, PostDomTree, Probability, Reachability, Recurrence, Region, Simplifier,
    Transfer, UpdatableDomTree, ValueRanges, Weights, access_through, branch_weights, constant_bytes, constant_string,
    declared_scopes, entry_count, follow_pointer_uses, for_each_pointer_use, global_string, predicate_implies,
    simplify, strong_components, without_scopes,
};
pub use planish_target::{LaneOp, LibraryFunction, Subtarget, VectorUnit};

pub use crate::kit::Annotation;

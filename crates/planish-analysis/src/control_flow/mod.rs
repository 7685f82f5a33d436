//! Control flow beyond dominators and natural loops. `docs/analyses.md` has the definitions.
//!
//! Every result takes the body in its queries, and panics if it is stale. Nothing here recurses.

mod common_dominators;
mod cycles;
mod dom_tree_updater;
mod dominance_frontier;
mod gated_ssa;
mod graph;
mod intervals;
mod link_cut;
mod post_dominators;
mod range_min;
#[cfg(test)]
mod tests;

pub use common_dominators::CommonDominators;
pub use cycles::{Cycle, Cycles};
pub use dom_tree_updater::UpdatableDomTree;
pub use dominance_frontier::{ControlDependence, Edge, Frontiers};
pub use gated_ssa::{Eta, Gate, GateKind, GatedInput, GatedPhi, GatedSsa};
pub use intervals::{Interval, Intervals};
pub use post_dominators::PostDomTree;

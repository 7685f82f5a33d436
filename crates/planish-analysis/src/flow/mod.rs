//! Control flow beyond dominators and natural loops. `docs/analyses.md` has the definitions.
//!
//! Every result takes the body in its queries, and panics if it is stale. Nothing here recurses.

mod ancestors;
mod cycles;
mod frontiers;
mod gates;
mod graph;
mod intervals;
mod link_cut;
mod post_dominators;
mod range_min;
#[cfg(test)]
mod tests;
mod updatable;

pub use ancestors::CommonDominators;
pub use cycles::{Cycle, Cycles};
pub use frontiers::{ControlDependence, Edge, Frontiers};
pub use gates::{Eta, Gate, GateKind, GatedInput, GatedPhi, GatedSsa};
pub use intervals::{Interval, Intervals};
pub use post_dominators::PostDomTree;
pub use updatable::UpdatableDomTree;

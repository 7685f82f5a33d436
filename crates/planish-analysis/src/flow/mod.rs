//! Control flow beyond dominators and natural loops. `docs/analyses.md` has the definitions.
//!
//! Every result takes the body in its queries, and panics if it is stale. Nothing here recurses.

mod ancestors;
mod cycles;
mod frontiers;
mod graph;
mod intervals;
mod post_dominators;
mod range_min;

pub use ancestors::CommonDominators;
pub use cycles::{Cycle, Cycles};
pub use frontiers::{ControlDependence, Edge, Frontiers};
pub use intervals::{Interval, Intervals};
pub use post_dominators::PostDomTree;

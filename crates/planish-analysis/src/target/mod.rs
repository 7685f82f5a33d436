//! What the processor that a function is compiled for can do.

mod family;
mod subtarget;
mod table;
mod vector;

pub use subtarget::Subtarget;
pub use vector::{LaneOp, VectorUnit};

//! What a target has: its processors and their features, its vector units, what instructions cost, and its C library.

pub mod cost;
mod family;
mod library;
mod subtarget;
mod table;
mod vector;

pub use library::LibraryFunction;
pub use subtarget::Subtarget;
pub use vector::{LaneOp, VectorUnit};

planish_source::bundle!();

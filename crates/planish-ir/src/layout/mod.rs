//! How a target lays out data in memory: sizes, alignments and offsets.

mod offset;
mod shape;
mod slots;
mod spec;
mod target_type;
#[cfg(test)]
mod tests;
mod triple;

pub use offset::{GepStep, GepWalk};
pub(crate) use shape::LayoutTables;
pub use shape::{StructLayout, TypeSize};
pub use spec::{DataLayout, DataLayoutError};
pub use target_type::TargetProperties;

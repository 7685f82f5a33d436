//! Lazy value info: the range of an integer at a point in the function, computed on demand.

mod conditions;
mod constant_range;
mod query;
#[cfg(test)]
mod tests;
mod transfer;

pub use constant_range::IntRange;
pub use query::{Point, ValueRanges};

//! The intervals that integers lie in.

mod guards;
mod interval;
mod query;
#[cfg(test)]
mod tests;
mod transfer;

pub use interval::IntRange;
pub use query::{Point, ValueRanges};

//! The intervals that integers lie in.

mod interval;
#[cfg(test)]
mod tests;
mod transfer;

pub use interval::IntRange;

//! Exact arithmetic on the numbers that IR constants hold.

mod float;
mod int;
#[cfg(test)]
mod tests;

pub use float::{Float, FloatKind, Rounding};
pub use int::Int;

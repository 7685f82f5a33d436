//! Facts about LLVM IR, computed without changing it.

mod cache;

pub use cache::{Analyses, Analysis};

//! Facts about LLVM IR, computed without changing it.

mod cache;

pub use cache::{Analyses, Analysis};

mod facts;
mod fold;
mod pattern;
mod simplify;

pub use facts::{BaseAndOffset, Facts, IntRange, KnownBits};
pub use fold::Folder;
pub use simplify::{Simplifier, simplify};

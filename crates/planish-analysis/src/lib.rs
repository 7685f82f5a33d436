//! Facts about LLVM IR, computed without changing it.

mod cache;
mod facts;
mod fold;
mod frontier_finder;
mod pattern;
mod simplify;

pub use cache::{Analyses, Analysis};
pub use facts::{BaseAndOffset, Facts, IntRange, KnownBits};
pub use fold::Folder;
pub use frontier_finder::FrontierFinder;
pub use simplify::{Simplifier, simplify};

//! Facts about LLVM IR, computed without changing it.

mod alias;
mod cache;
mod facts;
mod fold;
mod frontier_finder;
mod pattern;
mod reachability;
mod simplify;

pub use alias::{Aliasing, Extent, Object, ObjectKind, Region, Transfer, for_each_pointer_use};
pub use cache::{Analyses, Analysis};
pub use reachability::Reachability;
pub use facts::{BaseAndOffset, Facts, IntRange, KnownBits};
pub use fold::Folder;
pub use frontier_finder::FrontierFinder;
pub use simplify::{Simplifier, simplify};

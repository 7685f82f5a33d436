//! How often branches are taken and blocks run, from `!prof` data or, without it, from the look of the code.
//! `docs/profiles.md` lists the rules.

mod blocks;
mod branches;
mod conditions;
mod markov;
mod metadata;
mod rarity;
mod wide;

pub use blocks::BlockFrequencies;
pub use branches::{BranchProbabilities, Probability};
pub use metadata::{Weights, branch_weights, entry_count};

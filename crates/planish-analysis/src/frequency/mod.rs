//! How often branches are taken and blocks run, from `!prof` data or, without it, from the look of the code.
//! `docs/profiles.md` lists the rules.

mod block_frequency;
mod branch_probability;
mod branch_weights;
mod compare_heuristics;
mod estimated_weights;
mod markov;
mod profile_summary;
mod scaled_number;

pub use block_frequency::BlockFrequencies;
pub use branch_probability::{BranchProbabilities, Probability};
pub use branch_weights::{Weights, branch_weights, entry_count};
pub use profile_summary::ProfileSummary;

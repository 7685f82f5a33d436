//! What a profile says of a loop.

use planish_analysis::{Analyses, BlockFrequencies, ProfileSummary, entry_count};
use planish_ir::{Block, Body};

/// How a loop ran while the program was profiled.
#[derive(Clone, Copy)]
pub struct LoopProfile {
    /// Whether it ran too rarely to be worth more code.
    pub is_cold: bool,
    /// Its average number of iterations.
    pub trip_count: u64,
}

impl LoopProfile {
    /// `None` if the function has no profile.
    pub fn of(body: &Body, analyses: &Analyses<'_>, preheader: Block, header: Block) -> Option<Self> {
        entry_count(analyses.symbols, body.function())?;
        let (summary, frequencies) = (ProfileSummary::of(analyses.symbols)?, analyses.get::<BlockFrequencies>(body));
        let trip_count = (frequencies.per_call(body, header) / frequencies.per_call(body, preheader)).round() as u64;
        Some(Self { is_cold: summary.is_cold(frequencies.count(body, header)?), trip_count })
    }

    /// The weights for going round again and for leaving, in a copy of the loop that does `step` iterations at once.
    pub fn backedge_weights(self, step: u64) -> [u64; 2] {
        [(self.trip_count / step).max(2) - 1, 1]
    }
}

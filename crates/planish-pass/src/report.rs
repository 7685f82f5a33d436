//! The statistics and times of a run.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::time::Duration;

use planish_parallel::Stages;

use crate::Log;

/// The statistics and times of a run.
#[derive(Debug, Default)]
pub struct Report {
    /// By pass and description.
    pub statistics: BTreeMap<(&'static str, &'static str), u64>,
    /// By pass, summed over all threads.
    pub times: BTreeMap<&'static str, Duration>,
    /// The wall time of the whole pipeline.
    pub total: Duration,
    /// The work and the longest chain of each stage.
    #[doc(hidden)]
    pub stages: Stages,
    /// Whether any pass was skipped because a function is `optnone`.
    pub skipped_optnone: bool,
    /// The last run that [`RunOptions::bisect_limit`](crate::RunOptions::bisect_limit), if it is set, allowed.
    pub last_numbered_run: Option<NumberedRun>,
}

/// One run of a pass, as `-opt-bisect-limit` shows it.
#[derive(Clone, Debug)]
pub struct NumberedRun {
    /// Its place among the runs, from 1.
    pub number: u64,
    /// The pass.
    pub pass: &'static str,
    /// What it ran on: `function`, `(caller, callee)` or `[module]`.
    pub unit: String,
}

impl Report {
    pub(crate) fn add(&mut self, log: &Log) {
        self.skipped_optnone |= log.skipped_optnone;
        for (&key, &amount) in &log.statistics {
            *self.statistics.entry(key).or_default() += amount;
        }
        for (&pass, &time) in &log.times {
            *self.times.entry(pass).or_default() += time;
        }
    }

    /// The table that `-stats` prints.
    pub fn statistics_table(&self) -> impl fmt::Display {
        let amount_width = self.statistics.values().max().map_or(0, |amount| amount.to_string().len());
        let pass_width = self.statistics.keys().map(|(pass, _)| pass.len()).max().unwrap_or(0);
        let mut table = String::from("Statistics:\n");
        for ((pass, what), amount) in &self.statistics {
            let _ = writeln!(table, "{amount:>amount_width$} {pass:<pass_width$} - {what}");
        }
        table
    }

    /// The table that `-time-passes` prints, slowest first.
    pub fn time_table(&self) -> impl fmt::Display {
        let mut times: Vec<_> = self.times.iter().collect();
        times.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        let mut table = String::from("Time in each pass, summed over threads, and the pipeline's wall time:\n");
        for (pass, time) in times.into_iter().chain([(&"total", &self.total)]) {
            let _ = writeln!(table, "{:9.4} s  {pass}", time.as_secs_f64());
        }
        table
    }
}

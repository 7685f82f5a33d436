//! What passes say: text, statistics and times. Each task buffers its own, and they are merged in the module's
//! order, so that the number of threads does not show.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::time::Duration;

/// What one task has said so far.
#[derive(Default)]
pub struct Log {
    /// Text for standard output.
    pub stdout: String,
    /// Text for standard error.
    pub stderr: String,
    /// The pass that is running.
    pub(crate) pass: &'static str,
    pub(crate) keeps_statistics: bool,
    statistics: BTreeMap<(&'static str, &'static str), u64>,
    times: BTreeMap<&'static str, Duration>,
}

impl Log {
    /// Adds `amount` to the running pass's statistic `what`, such as "allocas promoted", for `-stats`.
    #[inline]
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if self.keeps_statistics && amount > 0 {
            *self.statistics.entry((self.pass, what)).or_default() += amount as u64;
        }
    }

    pub(crate) fn add_time(&mut self, time: Duration) {
        *self.times.entry(self.pass).or_default() += time;
    }
}

/// The statistics and times of a run.
#[derive(Debug, Default)]
pub struct Report {
    /// By pass and description.
    pub statistics: BTreeMap<(&'static str, &'static str), u64>,
    /// By pass, summed over all threads.
    pub times: BTreeMap<&'static str, Duration>,
    /// The wall time of the whole pipeline.
    pub total: Duration,
}

impl Report {
    pub(crate) fn add(&mut self, log: &Log) {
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

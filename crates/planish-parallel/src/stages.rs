//! The table of work and span that `-time-passes` prints.

use std::fmt::{self, Display};

use crate::clock::process_time;
use crate::{WorkSpan, measure};

/// The costs of stages that run one after another. They display as a table.
#[derive(Debug, Default)]
pub struct Stages {
    is_measured: bool,
    rows: Vec<(String, WorkSpan)>,
}

impl Stages {
    /// No stages yet. Unless `is_measured`, none is ever timed or listed.
    pub fn new(is_measured: bool) -> Self {
        Self { is_measured, rows: Vec::new() }
    }

    /// [`Self::new`], with all that the process has done so far as a first, serial stage.
    pub fn after_start_up(is_measured: bool) -> Self {
        let start_up = is_measured.then(|| ("starting".to_owned(), WorkSpan::serial(process_time())));
        Self { is_measured, rows: Vec::from_iter(start_up) }
    }

    /// Runs the next stage.
    pub fn run<R>(&mut self, name: impl Display, stage: impl FnOnce() -> R) -> R {
        if !self.is_measured {
            return stage();
        }
        let (result, cost) = measure(stage);
        self.rows.push((name.to_string(), cost));
        result
    }

    /// Adds stages that have run since.
    pub fn append(&mut self, later: &Self) {
        self.rows.extend_from_slice(&later.rows);
    }
}

impl Display for Stages {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.rows.iter().fold(WorkSpan::default(), |all, &(_, cost)| all.then(cost));
        writeln!(out, "CPU time of each stage: all its work, and its longest chain of dependent work:")?;
        for (name, cost) in self.rows.iter().map(|(name, cost)| (name.as_str(), cost)).chain([("all stages", &all)]) {
            writeln!(out, "{:9.4} s {:9.4} s  {name}", cost.work.as_secs_f64(), cost.span.as_secs_f64())?;
        }
        writeln!(out, "Work over chain: {:.1}", all.work.div_duration_f64(all.span))?;
        writeln!(out, "Speed-up to expect: {:.1} on 16 cores, {:.1} on 64", all.speedup(16), all.speedup(64))
    }
}

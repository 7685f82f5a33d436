//! The options that show what happens.

use clap::{Args, ValueEnum};
use planish_parallel::Stages;
use planish_pass::{ChangeStyle, Names, Report, RunOptions};
use regex_lite::Regex;

#[derive(Args)]
#[command(next_help_heading = "Seeing what happens")]
pub(super) struct DebugOptions {
    /// Print how long each pass took, and the speed-up to expect on more cores
    #[arg(long)]
    pub(super) time_passes: bool,
    /// Print what the passes did
    #[arg(long)]
    stats: bool,
    /// The same, as JSON
    #[arg(long)]
    stats_json: bool,
    /// Print the passes' debug messages
    #[arg(long)]
    debug: bool,
    /// Print the debug messages of these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    debug_only: Vec<String>,
    /// Name each pass as it runs
    #[arg(long)]
    debug_pass_manager: bool,
    /// Report what the matching passes did
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Report what the matching passes could not do
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Report what the matching passes found
    #[arg(long, value_name = "REGEX")]
    pass_remarks_analysis: Option<Regex>,
    /// Print the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the IR before every pass
    #[arg(long)]
    print_before_all: bool,
    /// Print the IR after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Print the IR after each pass that changes it
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose")]
    print_changed: Option<Changes>,
    /// Print each value that is created, replaced or erased, with the pass and the line that did it
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    trace_values: Option<Regex>,
    /// Print and trace only these functions
    #[arg(long, value_name = "FUNCTIONS", value_delimiter = ',')]
    filter_print_funcs: Vec<String>,
    /// Number the runs of passes, and skip those after the Nth; -1 skips none
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..))]
    opt_bisect_limit: Option<i64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Changes {
    Verbose,
    Quiet,
    Diff,
    DiffQuiet,
}

impl DebugOptions {
    pub(super) fn passes_named(&self) -> impl Iterator<Item = &String> {
        self.debug_only.iter().chain(&self.print_before).chain(&self.print_after)
    }

    pub(super) fn run_options(&self) -> RunOptions {
        let chosen = |all, names: &[String]| match names {
            _ if all => Names::All,
            [] => Names::None,
            _ => Names::Only(names.into()),
        };
        let patterns = [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis];
        RunOptions {
            time_passes: self.time_passes,
            statistics: self.stats || self.stats_json,
            debug: chosen(self.debug, &self.debug_only),
            remarks: patterns.map(|pattern| pattern.clone().map_or(Names::None, Names::Matching)),
            announce_passes: self.debug_pass_manager,
            print_before: chosen(self.print_before_all, &self.print_before),
            print_after: chosen(self.print_after_all, &self.print_after),
            print_changed: self.print_changed.map(|style| ChangeStyle {
                diff: matches!(style, Changes::Diff | Changes::DiffQuiet),
                quiet: matches!(style, Changes::Quiet | Changes::DiffQuiet),
            }),
            trace_values: self.trace_values.clone(),
            shown_functions: self.filter_print_funcs.clone(),
            bisect_limit: self.opt_bisect_limit.map(|limit| limit.try_into().unwrap_or(u64::MAX)),
            ..RunOptions::default()
        }
    }

    /// What to print once the passes have run.
    pub(super) fn summary(&self, report: &Report, stages: &Stages) -> String {
        let statistics = match (self.stats_json, self.stats) {
            (true, _) => statistics_json(report),
            (_, true) => report.statistics_table().to_string(),
            _ => String::new(),
        };
        if self.time_passes { format!("{statistics}{}{stages}", report.time_table()) } else { statistics }
    }
}

/// The object that `-stats-json` prints, with keys of the form `pass.what`.
fn statistics_json(report: &Report) -> String {
    let key = |pass, what| serde_json::Value::from(format!("{pass}.{what}"));
    let members = report.statistics.iter().map(|((pass, what), amount)| format!("\n\t{}: {amount}", key(pass, what)));
    format!("{{{}\n}}\n", members.collect::<Vec<_>>().join(","))
}

//! The command line, which is `opt`'s.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser};
use planish_pass::{Names, OptionForm, PassOption, Registry, RunOptions};
use regex_lite::Regex;

use super::words;

/// Reads LLVM IR or bitcode, verifies it, runs passes on it and writes it out.
///
/// Long options take one dash or two.
#[derive(Parser)]
#[command(name = "planish", version, args_override_self = true)]
pub(super) struct Options {
    /// Text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    pub(super) input: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, value_name = "FILE", default_value = "-", allow_hyphen_values = true)]
    pub(super) output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    pub(super) text: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    pub(super) force: bool,
    /// Write no module
    #[arg(long)]
    pub(super) disable_output: bool,

    /// Optimize: the same as -passes='default<O2>' for -O2
    #[arg(short = 'O', value_name = "LEVEL", conflicts_with = "passes")]
    level: Option<String>,
    /// The passes to run, as in 'function(sroa,dce),verify'
    #[arg(short, long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// Remove debug information before anything else
    #[arg(long)]
    strip_debug: bool,
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<NonZeroUsize>,

    /// Verify neither the input nor the output
    #[arg(long)]
    pub(super) disable_verify: bool,
    /// Verify after every pass
    #[arg(long)]
    pub(super) verify_each: bool,
    /// Print how long each pass took
    #[arg(long)]
    pub(super) time_passes: bool,
    /// Print what the passes did
    #[arg(long)]
    pub(super) stats: bool,
    /// Print the passes' debug messages
    #[arg(long)]
    debug: bool,
    /// Print the debug messages of these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    debug_only: Vec<String>,
    /// Report what the matching passes did
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Report what the matching passes could not do
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Report what the matching passes found
    #[arg(long, value_name = "REGEX")]
    pass_remarks_analysis: Option<Regex>,
    /// List the passes, and exit
    #[arg(long)]
    pub(super) print_passes: bool,
    /// Print the pipeline with its aliases written out, and exit
    #[arg(long)]
    pub(super) print_pipeline_passes: bool,
}

impl Options {
    /// Reads the arguments, and gives the passes in `registry` their own options.
    pub(super) fn from_args(args: &[OsString], registry: &Registry) -> Result<Self, clap::Error> {
        let mut command = Self::command().args(registry.options().map(pass_option));
        let words = words::split(args.get(1..).unwrap_or_default(), &command);
        let args = args.iter().take(1).cloned().chain(words.into_iter().flat_map(|word| word.args));
        let matches = command.try_get_matches_from_mut(args)?;
        for option in registry.options() {
            let Some(values) = matches.get_many::<String>(option.name) else { continue };
            let set = registry.set_option(option.name, &values.map(String::as_str).collect::<Vec<_>>());
            set.map_err(|problem| command.error(clap::error::ErrorKind::InvalidValue, problem))?;
        }
        Self::from_arg_matches(&matches)
    }

    pub(super) fn pipeline(&self) -> String {
        let of_level = self.level.as_ref().map(|level| format!("default<O{level}>"));
        let chosen = of_level.as_deref().or(self.passes.as_deref()).filter(|text| !text.is_empty());
        self.strip_debug.then_some("strip-debug").into_iter().chain(chosen).collect::<Vec<_>>().join(",")
    }

    pub(super) fn run_options(&self, registry: &Registry) -> RunOptions {
        let matching = |pattern: &Option<Regex>| match pattern {
            Some(pattern) => {
                Names::Only(registry.names().filter(|name| pattern.is_match(name)).map(Into::into).collect())
            }
            None => Names::None,
        };
        RunOptions {
            verify_each: self.verify_each,
            time_passes: self.time_passes,
            statistics: self.stats,
            debug: if self.debug { Names::All } else { Names::Only(self.debug_only.clone()) },
            remarks: [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis].map(matching),
        }
    }
}

fn pass_option(option: &PassOption) -> Arg {
    let arg = Arg::new(option.name).long(option.name).help(option.help).help_heading("Options of passes");
    let arg = arg.action(ArgAction::Append);
    match option.form {
        OptionForm::Switch => arg.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"),
        OptionForm::Value(name) | OptionForm::List(name) => arg.value_name(name).allow_hyphen_values(true),
    }
}

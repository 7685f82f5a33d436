//! The command line, which is `opt`'s.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};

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
    /// List the passes, and exit
    #[arg(long)]
    pub(super) print_passes: bool,
    /// Print the pipeline with its aliases written out, and exit
    #[arg(long)]
    pub(super) print_pipeline_passes: bool,
}

impl Options {
    pub(super) fn from_args(args: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        Self::try_parse_from(with_double_dashes(args))
    }

    pub(super) fn pipeline(&self) -> String {
        let of_level = self.level.as_ref().map(|level| format!("default<O{level}>"));
        of_level.or_else(|| self.passes.clone()).unwrap_or_default()
    }
}

/// Gives `-long-option` the second dash that `clap` expects. `opt` has no clusters of short options, so any
/// longer word is a long option, apart from `-O2` and `-x=value`.
fn with_double_dashes(args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let command = Options::command();
    let takes_value = |name: &[u8]| {
        let is_named = |option: &&clap::Arg| {
            option.get_long().is_some_and(|long| long.as_bytes() == name)
                || option.get_short().is_some_and(|short| [short as u8] == name)
        };
        command.get_arguments().find(is_named).is_some_and(|option| option.get_action().takes_values())
    };
    let (mut is_value, mut options_ended) = (true, false);
    let normalize = |arg: OsString| {
        let bytes = arg.as_encoded_bytes();
        let verbatim = std::mem::take(&mut is_value) || options_ended;
        let Some(word) = bytes.strip_prefix(b"-").filter(|_| !verbatim) else { return arg };
        options_ended = word == b"-";
        is_value = takes_value(word.strip_prefix(b"-").unwrap_or(word));
        if let [] | [_] | [b'-', ..] | [b'O', _] | [_, b'=', ..] = word {
            return arg;
        }
        let mut long = OsString::from("-");
        long.push(arg);
        long
    };
    args.into_iter().map(normalize).collect()
}

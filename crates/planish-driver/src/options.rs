//! The command line, which is `opt`'s.

use std::ffi::OsString;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, Parser};
use planish_api::analysis::AliasEvidence;
use planish_api::check::Comparison;
use planish_ir::Triple;
use planish_pass::{ExtensionPoint, Names, OptionForm, PassOption, Registry, RunOptions};

use super::debug_options::DebugOptions;
use super::processor::Processor;
use super::raw_args::{self, RawArg};
use super::run::ProgramOptions;
use super::{extension_options, response_files, suggestions};
use crate::plugins::Loader;
use crate::triage::TriageOptions;

/// Reads LLVM IR or bitcode, verifies it, runs passes on it and writes it out.
#[derive(Parser)]
#[command(name = "planish", version, args_override_self = true)]
#[command(args = extension_options::args())]
#[command(after_help = "Long options take one dash or two. A pass may be given as a flag, as in -mem2reg.")]
pub(super) struct Options {
    /// Text, bitcode or an archive; several are linked. `-` is standard input, and @FILE has more arguments
    #[arg(default_value = "-", action = ArgAction::Append)]
    pub(super) input: Vec<PathBuf>,
    /// Link only the members of archives that define a symbol which is otherwise undefined
    #[arg(long)]
    pub(super) only_needed_members: bool,
    /// Link the modules that this file lists, by a system linker's resolutions of their symbols
    #[arg(long, value_name = "FILE", conflicts_with_all = ["input", "only_needed_members"])]
    pub(super) resolutions: Option<PathBuf>,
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
    /// Write at most N modules whose code can be generated apart, as FILE.0, FILE.1 and so on
    #[arg(long, value_name = "N", requires = "output")]
    pub(super) split: Option<NonZeroUsize>,
    /// Write a line to this file as each of those is complete, with what its code generator must be told
    #[arg(long, value_name = "FILE", requires = "split")]
    pub(super) list_parts: Option<PathBuf>,
    /// Name Planish and its version in `llvm.ident`, and so in the object's `.comment`
    #[arg(long)]
    pub(super) identify: bool,

    /// Optimize: the same as -passes='default<O2>' for -O2
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "passes")]
    level: Option<String>,
    /// The passes to run, as in 'function(sroa,dce),verify'
    #[arg(short, long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// The alias analyses to use, of basic-aa, tbaa, scoped-noalias-aa and objc-arc-aa; `default` is all of them
    #[arg(long, value_name = "NAMES", value_parser = alias_evidence, default_value = "default")]
    pub(super) aa_pipeline: AliasEvidence,
    /// Remove debug information before anything else
    #[arg(long)]
    strip_debug: bool,
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<NonZeroUsize>,

    /// Use this target triple, not the module's own
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    #[command(flatten)]
    pub(super) processor: Processor,
    /// Verify neither the input nor the output
    #[arg(long)]
    pub(super) disable_verify: bool,
    /// Verify after every pass
    #[arg(long)]
    pub(super) verify_each: bool,
    /// Run each function before and after every pass that edits it, and stop at a difference
    #[arg(long, conflicts_with = "disable_verify")]
    check_each: bool,
    /// The same, for only these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', conflicts_with = "disable_verify")]
    check: Vec<String>,
    /// Have -check-each and -check run only these functions
    #[arg(long, value_name = "FUNCTIONS", value_delimiter = ',')]
    check_functions: Vec<String>,
    /// Run each function of two modules on the same inputs, and report which differ
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], action = ArgAction::Set)]
    #[arg(conflicts_with_all = ["input", "output", "level", "passes"])]
    pub(super) compare: Option<Vec<PathBuf>>,
    /// List the passes, and exit
    #[arg(long)]
    pub(super) print_passes: bool,
    /// Print the pipeline with its aliases written out, and exit
    #[arg(long)]
    pub(super) print_pipeline_passes: bool,

    #[command(flatten)]
    plugins: Plugins,
    /// Write a crate for a new plugin, whose pass is named after the folder, and exit
    #[arg(long, value_name = "DIR", help_heading = "Plugins")]
    pub(super) new_plugin: Option<PathBuf>,
    /// Give a plugin's crate the source of this Planish, and exit
    #[arg(long, value_name = "DIR", help_heading = "Plugins")]
    pub(super) update_plugin: Option<PathBuf>,

    /// Print a script that completes these options in a shell, and exit
    #[arg(long, value_name = "SHELL", help_heading = "Installing")]
    pub(super) completions: Option<clap_complete::Shell>,
    /// Print the manual page, and exit
    #[arg(long, help_heading = "Installing")]
    pub(super) man_page: bool,

    #[command(flatten)]
    pub(super) program: ProgramOptions,

    #[command(flatten)]
    pub(super) debug_options: DebugOptions,
    #[command(flatten)]
    pub(super) triage: TriageOptions,

    /// The passes given as flags and by `-passes` or `-O`, in the order they were written.
    #[arg(skip)]
    pub(super) pipeline: String,
    /// Where `-passes-ep-*` options have added passes.
    #[arg(skip)]
    pub(super) extended: Vec<ExtensionPoint>,
    /// The program and its options, without the input and the output.
    #[arg(skip)]
    pub(super) invocation: Vec<OsString>,
    /// The program, with only the options that bear on what one pass does to a module.
    #[arg(skip)]
    pub(super) bare_invocation: Vec<OsString>,
}

// These are read first, since plugins add options.
#[derive(Parser)]
#[command(name = "planish", next_help_heading = "Plugins")]
struct Plugins {
    /// Load a Rust plugin; it may be given several times
    #[arg(long, visible_alias = "load", value_name = "FILE")]
    load_pass_plugin: Vec<PathBuf>,
}

impl Options {
    /// Reads the arguments, loads the plugins that they name into `registry`, and gives the passes their own options.
    pub(super) fn from_args(args: &[OsString], registry: &mut Registry) -> Result<Self, clap::Error> {
        let (program, args) = args.split_at(args.len().min(1));
        let args = &response_files::expand(args).map_err(usage)?;
        let for_clap = |raw_args: Vec<&RawArg>| -> Vec<OsString> {
            program.iter().cloned().chain(raw_args.into_iter().flat_map(RawArg::for_clap)).collect()
        };
        let mut command = Self::command();
        command.build();
        let raw_args = raw_args::split(args, &command);
        let loads = raw_args.iter().filter(|raw| raw.is("load") || raw.is("load-pass-plugin")).collect();
        let mut loader = Loader::default();
        for path in Plugins::try_parse_from(for_clap(loads))?.load_pass_plugin {
            loader.load(path, registry).map_err(usage)?;
        }

        let is_ours = |name| command.get_arguments().any(|arg| arg.get_id() == name || raw_args::is_named(arg, name));
        if let Some(option) = registry.options().find(|option| is_ours(option.name)) {
            return Err(usage(format!("a pass has an option `-{}`, but that name is the command's own", option.name)));
        }
        let mut command = Self::command_with(registry);
        command.build();
        let mut raw_args = raw_args::split(args, &command);
        // What follows `--` is otherwise the input.
        let runs = raw_args.iter().any(|raw| raw.is("run"));
        let program_args = raw_args.pop_if(|raw| runs && raw.typed[0] == "--");
        let passes: Vec<Option<String>> =
            raw_args.iter().map(|raw| as_pass(raw, &command, registry)).collect::<Result<_, _>>()?;
        let others = raw_args.iter().zip(&passes).filter(|(_, pass)| pass.is_none()).map(|(raw, _)| raw).collect();
        let matches = command.try_get_matches_from_mut(for_clap(others))?;
        for option in registry.options() {
            let Some(values) = matches.get_many::<String>(option.name) else { continue };
            registry.set_option(option.name, &values.map(String::as_str).collect::<Vec<_>>()).map_err(usage)?;
        }

        let mut options = Self::from_arg_matches(&matches)?;
        options.extended = extension_options::apply(&matches, registry);
        options.program.args = program_args.map_or(Vec::new(), |raw| raw.typed[1..].to_vec());
        let is_pass = |name: &String| registry.names().chain(["require", "invalidate"]).any(|known| known == name);
        if let Some(name) = options.debug_options.passes_named().chain(&options.check).find(|name| !is_pass(name)) {
            return Err(usage(suggestions::unknown_pass(name, registry)));
        }
        if !options.check_functions.is_empty() && !options.check_each && options.check.is_empty() {
            return Err(usage("`-check-functions` only narrows a check; add `-check-each` or `-check=PASSES`"));
        }
        options.pipeline = options.pipeline_text(&raw_args, passes);
        let kept = raw_args.iter().filter(|raw| {
            raw.name.is_some()
                && !["o", "disable-output", "split", "list-parts", "resolutions"].iter().any(|name| raw.is(name))
        });
        options.invocation = program.iter().chain(kept.flat_map(|raw| &raw.typed)).cloned().collect();
        let is_setting = |raw: &&RawArg| {
            let names = registry.options().map(|option| option.name);
            names.chain(["load", "load-pass-plugin", "aa-pipeline"]).any(|name| raw.is(name))
        };
        let settings = raw_args.iter().filter(is_setting).flat_map(|raw| &raw.typed);
        options.bare_invocation = program.iter().chain(settings).cloned().collect();
        Ok(options)
    }

    /// The command's own options, and those of the passes in `registry`.
    pub(super) fn command_with(registry: &Registry) -> Command {
        Self::command().args(registry.options().map(pass_option))
    }

    /// `passes` has the pass, if any, that each of `raw_args` names.
    fn pipeline_text(&self, raw_args: &[RawArg], mut passes: Vec<Option<String>>) -> String {
        if let Some(place) = raw_args.iter().rposition(|raw| raw.is("O") || raw.is("p") || raw.is("passes")) {
            passes[place] = self.level.as_ref().map(|level| format!("default<O{level}>")).or(self.passes.clone());
        }
        let passes = passes.into_iter().flatten().filter(|text| !text.trim().is_empty());
        self.strip_debug.then(|| "strip-debug".into()).into_iter().chain(passes).collect::<Vec<_>>().join(",")
    }

    pub(super) fn run_options(&self) -> RunOptions {
        let checked = match &self.check[..] {
            _ if self.check_each => Some(Names::All),
            [] => None,
            passes => Some(Names::Only(passes.into())),
        };
        let mut comparison = Comparison::default();
        comparison.functions.clone_from(&self.check_functions);
        RunOptions {
            check: checked.map(|passes| comparison.after(passes)),
            alias_evidence: self.aa_pipeline,
            verify_each: self.verify_each,
            ..self.debug_options.run_options()
        }
    }

    /// `-mtriple`, with the vendor that it may leave out.
    pub(super) fn triple(&self) -> Option<String> {
        self.mtriple.as_deref().filter(|triple| !triple.is_empty()).map(Triple::normalize)
    }
}

fn alias_evidence(names: &str) -> Result<AliasEvidence, String> {
    let evidence = |name| match name {
        "" => Ok(AliasEvidence::empty()),
        "default" => Ok(AliasEvidence::all()),
        "basic-aa" => Ok(AliasEvidence::ADDRESSES),
        "tbaa" => Ok(AliasEvidence::TYPES),
        "scoped-noalias-aa" => Ok(AliasEvidence::SCOPES),
        "objc-arc-aa" => Ok(AliasEvidence::OBJC_RUNTIME),
        _ => Err(format!("`{name}` is none of basic-aa, tbaa, scoped-noalias-aa, objc-arc-aa and default")),
    };
    names.split(',').map(evidence).collect()
}

fn usage(problem: impl Display) -> clap::Error {
    clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{problem}\n"))
}

/// The pass that `raw` names, or `None` if it is an option or a file.
fn as_pass(raw: &RawArg, command: &Command, registry: &Registry) -> Result<Option<String>, clap::Error> {
    let Some(name) = raw.name.as_deref() else { return Ok(None) };
    if command.get_arguments().any(|option| raw_args::is_named(option, name)) {
        return Ok(None);
    }
    match suggestions::pass_for_flag(name, registry) {
        Some(pass) if raw.typed[0].to_string_lossy().trim_start_matches('-') == name => Ok(Some(pass)),
        Some(pass) => Err(usage(format!("the pass `{pass}` takes no value; its parameters go in `{pass}<...>`"))),
        None => {
            Err(usage(suggestions::unknown_option(name, command.get_arguments().filter_map(Arg::get_long), registry)))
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

//! Checks against LLVM 22 on the corpus.

mod compare;
mod convert;
mod flow;
mod link;
mod optimize;
mod oracle;
mod producers;
mod profile;
mod wrong_code;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::cache::Cache;
use crate::corpus::{Form, Module, Selection};
use crate::jobs::check_each;
use crate::tool::{Tool, ToolArgs};

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Text prints as opt-22 prints it
    Print,
    /// Text and bitcode convert as opt-22 converts them, and LLVM's tools accept the bitcode
    Convert,
    /// So do the modules of older clangs and of other targets
    Producers,
    /// Separate files, and random modules that share names, link as llvm-link-22 links them
    Link,
    /// Optimized modules are valid, and the programs print what they printed before
    Run,
    /// So do they after each normalizing pass
    Normalize,
    /// Dominators, post-dominators, loops and cycles print as opt-22 prints them
    Flow,
    /// The optimized module is the same bytes on any number of threads
    Threads,
    /// Debug information changes no instruction
    Debug,
    /// Instrumented programs print what they printed before, and their profiles merge and load
    Profile,
    /// A profile of threads, exceptions, longjmp, exit and several modules has the known counts
    ProfileCounts,
    /// -check-each finds no miscompile, and leaves few functions unchecked
    Each,
}

/// The command line of `check`.
#[derive(clap::Args)]
pub struct Args {
    /// What to check [default: everything]
    parts: Vec<Part>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tool: ToolArgs,
    /// The level at which llc compiles the optimized programs
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3), value_name = "LEVEL")]
    llc_level: u8,
    /// How many random cases `link` tries
    #[arg(long, value_name = "N", default_value_t = 2000)]
    cases: u64,
    /// Have `each` also check the .ll files under this folder
    #[arg(long, value_name = "DIR")]
    ir_folder: Option<PathBuf>,
    /// Take only every Nth of those files
    #[arg(long, value_name = "N", default_value = "1", requires = "ir_folder")]
    every: NonZeroUsize,
}

/// What every check works with.
struct Checker {
    cache: Cache,
    tool: Tool,
}

/// Runs the chosen parts to the end, and fails if any check did.
pub fn run(args: &Args) -> Result<()> {
    let checker = Checker { cache: Cache::open()?, tool: args.tool.prepare()? };
    let selection = &args.selection;
    let check = |part: &Part| match part {
        Part::Print => check_each("print", &selection.modules(), |module| {
            checker.prints(&module.file(&checker.cache, Form::Text)?)
        }),
        Part::Convert => check_each("convert", &selection.modules(), |&module| checker.converts_module(module)),
        Part::Producers => check_each("producers", &producers::builds(selection), |build| checker.reads(build)),
        Part::Link => check_each("link", &link::cases(selection, args.cases), |case| checker.links(case)),
        Part::Run => check_each("run", &selection.unoptimized(), |&module| {
            checker.runs(module, &checker.tool.pipeline_flag(), args.llc_level)
        }),
        Part::Normalize => check_each("normalize", &flow::normalizations(selection), |job| {
            checker.runs(job.module, &format!("-passes={}", job.pass), args.llc_level)
        }),
        Part::Flow => check_each("flow", &selection.modules(), |&module| checker.analyses_agree(module)),
        Part::Threads => check_each("threads", &selection.unoptimized(), |&module| checker.is_deterministic(module)),
        Part::Debug => {
            let modules: Vec<_> = selection.programs().into_iter().map(|program| Module::new(program, true)).collect();
            check_each("debug", &modules, |&module| checker.ignores_debug_info(module))
        }
        Part::Profile => check_each("profile", &selection.unoptimized(), |&module| checker.profiles(module)),
        Part::ProfileCounts => check_each("profile-counts", &["-O0", "-O2"], |level| checker.counts_exactly(level)),
        Part::Each => {
            let corpus = check_each("each", &selection.unoptimized(), |&module| checker.finds_no_miscompile(module));
            let in_folder = |folder: &PathBuf| {
                check_each("each", &[folder.display()], |_| checker.finds_no_miscompile_in(folder, args.every.get()))
            };
            corpus.and(args.ir_folder.as_ref().map_or(Ok(()), in_folder))
        }
    };
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    let failures: Vec<_> = parts.iter().filter_map(|part| check(part).err()).map(|error| error.to_string()).collect();
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}

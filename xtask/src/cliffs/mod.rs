//! Finding the functions in which Planish leaves more work than `opt-22` does.

mod compare;
mod report;
mod subject;
mod work;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use planish_ir::Module;
use rayon::prelude::*;

use crate::cache::{Cache, read};
use crate::corpus::Variant;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};
use compare::{Heights, compare};
use subject::Subject;
use work::{Summaries, summarize};

/// The command line of `cliffs`.
#[derive(clap::Args)]
pub struct Args {
    /// Unoptimized modules, or the names of the corpus's programs
    #[arg(required = true, value_name = "MODULE")]
    modules: Vec<PathBuf>,
    /// The level, and for the corpus's programs also the processor
    #[arg(long, default_value = "x86-64")]
    target: Variant,
    #[command(flatten)]
    tool: ToolArgs,
    /// Run both results and count, instead of estimating how often each block runs
    #[arg(long)]
    profile: bool,
    /// Profile only the corpus's workloads whose names contain one of these words
    #[arg(long, value_delimiter = ',', value_name = "WORDS", requires = "profile")]
    workloads: Vec<String>,
    /// Give this to the linker when profiling a module, such as -lstdc++
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, requires = "profile")]
    link: Vec<String>,
    /// Also run each of opt-22's passes on Planish's result, and list those that save work
    #[arg(long)]
    missed_passes: bool,
    /// List this many functions
    #[arg(long, default_value_t = 20)]
    top: usize,
    /// Keep both results, as text, in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Run a module that is profiled with these arguments
    #[arg(last = true, requires = "profile")]
    arguments: Vec<String>,
}

/// Prints a ranking for each module.
pub fn run(args: &Args) -> Result<()> {
    let (cache, tool) = (Cache::open()?, args.tool.prepare()?);
    for module in &args.modules {
        examine(&cache, &tool, module, args).with_context(|| format!("cannot examine {}", module.display()))?;
    }
    Ok(())
}

fn examine(cache: &Cache, tool: &Tool, module: &Path, args: &Args) -> Result<()> {
    let (subject, scratch) = (Subject::new(cache, module, args)?, cache.scratch()?);
    let results = [scratch.path().join("planish.bc"), subject.after_opt.clone()];
    tool.on(&subject.input).arg(tool.pipeline_flag_at(args.target.level())).arg("-o").arg(&results[0]).run()?;

    let summaries = |side: usize| -> Result<Summaries> {
        let label = ["planish", "opt"][side];
        let result = match args.profile {
            true => subject.with_profile(cache, tool, &results[side], &scratch.path().join(label))?,
            false => results[side].clone(),
        };
        if let Some(folder) = &args.keep {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
            command!("llvm-dis-22", &result, "-o", folder.join(format!("{}.{label}.ll", subject.name))).run()?;
        }
        Ok(summarize(&load(&result)?, args.profile))
    };
    let (ours, theirs) = rayon::join(|| summaries(0), || summaries(1));
    let (ours, theirs, heights) = (ours?, theirs?, Heights::of(&load(&subject.input)?));

    println!("### {}\n", module.display());
    report::print_totals([&ours, &theirs]);
    report::print_functions(&compare([&ours, &theirs], &heights), args.top);
    if args.missed_passes {
        let pipeline = command!("opt-22", args.target.level(), "-print-pipeline-passes", "-disable-output").read()?;
        // A profile would change what the passes decide, so it only says here how much each function matters.
        let before = summarize(&load(&results[0])?, false);
        let trial = |(name, alone): (&str, String)| {
            let bitcode = command!("opt-22", format!("-passes={alone}"), &results[0]).run()?.stdout;
            let after = summarize(&planish_bitcode::read(&bitcode)?, false);
            Ok(report::Trial::new(name, &compare([&before, &after], &heights), &ours))
        };
        report::print_trials(single_passes(pipeline.trim()).into_par_iter().map(trial).collect::<Result<_>>()?);
    }
    Ok(())
}

fn load(bitcode: &Path) -> Result<Module> {
    planish_bitcode::read(&read(bitcode)?).with_context(|| format!("cannot load {}", bitcode.display()))
}

/// Each transformation in a printed pipeline: its name, and a pipeline that runs it alone with its last options.
fn single_passes(pipeline: &str) -> Vec<(&str, String)> {
    let (mut passes, mut groups) = (Vec::new(), Vec::new());
    for piece in pipeline.split_inclusive([',', '(', ')']) {
        let word = piece.trim_end_matches([',', '(', ')']);
        let name = word.split('<').next().unwrap_or(word);
        if piece.ends_with('(') {
            groups.push(piece);
            continue;
        }
        // The passes for coroutines have nothing left to do, and may not run out of their order.
        if !["", "require", "invalidate", "verify", "print"].contains(&name) && !name.starts_with("coro-") {
            passes.retain(|&(other, _)| other != name);
            passes.push((name, format!("{}{word}{}", groups.concat(), ")".repeat(groups.len()))));
        }
        if piece.ends_with(')') {
            groups.pop();
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_single_pass_keeps_its_groups_and_its_last_options() {
        let passes =
            super::single_passes("function<a>(sroa<b>,loop-mssa(licm)),require<c>,globalopt,function(sroa<d>)");
        let pipelines: Vec<_> = passes.iter().map(|(_, pipeline)| pipeline).collect();
        assert_eq!(pipelines, ["function<a>(loop-mssa(licm))", "globalopt", "function(sroa<d>)"]);
    }
}

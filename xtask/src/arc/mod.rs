//! Running optimized Objective-C on a runtime that counts calls and catches dead objects and leaks.

mod build;
mod classes;
mod functions;
mod program;
mod random;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::harness::SeedArgs;
use crate::tool::{Tool, ToolArgs};
use build::{Builder, Sources};
use program::{Family, Setup};
use random::World;

/// The command line of `arc`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    #[command(flatten)]
    tool: ToolArgs,
    /// Run only one of each seed's two programs
    #[arg(long, value_name = "FAMILY")]
    only: Option<Family>,
    /// Optimize only without -objc-closed-world, or only with it
    #[arg(long, value_name = "WORLD")]
    world: Option<World>,
    /// Look only for faults, and do not compare with clang-22 -O2
    #[arg(long)]
    no_clang: bool,
    /// Instead of random programs, run each .m file in this folder and print its output beside clang's
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["seed", "count", "only", "world", "no_clang"])]
    cases: Option<PathBuf>,
    /// Instead, count the calls that remain in the real ARC sources under this folder, beside clang's
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["seed", "count", "only", "world", "no_clang", "cases"])]
    sources: Option<PathBuf>,
    /// Keep the unoptimized IR of those sources here, in a folder for each target, for `bench arc`
    #[arg(long, value_name = "FOLDER", requires = "sources")]
    keep_ir: Option<PathBuf>,
}

/// Checks the programs of `count` seeds from `seed` on, or a folder of cases or sources.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    match (&args.sources, &args.cases) {
        (Some(package), _) => sources::run(&tool, package, args.keep_ir.as_deref()),
        (_, Some(folder)) => run_cases(tool, folder),
        _ => random::run(args, tool),
    }
}

fn run_cases(tool: Tool, folder: &Path) -> Result<()> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut cases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "m"));
    cases.sort();
    ensure!(!cases.is_empty(), "{} has no .m files", folder.display());
    let builder = Builder::new(tool, [Setup::default().abi].into())?;
    let run = |case: &PathBuf| {
        let name = case.file_name().unwrap_or_default().display();
        let setup = Setup { throws: fs::read_to_string(case)?.contains("@try"), ..Setup::default() };
        let build = builder.start(setup, Sources { files: vec![case.clone()], outside: None })?;
        let (ours, clangs) = (build.ours(&[]).with_context(|| format!("in {name}"))?, build.clangs()?);
        Ok(format!("{name}\n  planish  {}\n  clang    {}\n", ours.trim_end(), clangs.trim_end()))
    };
    print!("{}", cases.par_iter().map(run).collect::<Result<String>>()?);
    Ok(())
}

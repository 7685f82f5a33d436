//! Running optimized Objective-C on a runtime that counts calls and catches dead objects and leaks.

mod build;
mod generate;
mod sources;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::harness::{self, SeedArgs};
use crate::tool::ToolArgs;
use build::Builder;
use generate::{Program, generate, source};

const PROGRAMS_PER_MODULE: usize = 100;

/// The command line of `arc`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    #[command(flatten)]
    tool: ToolArgs,
    /// Look only for faults, and do not compare with clang-22 -O2
    #[arg(long)]
    no_clang: bool,
    /// Instead of random programs, run each .m file in this folder and print its output beside clang's
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["seed", "count", "no_clang"])]
    cases: Option<PathBuf>,
    /// Instead, count the calls that remain in the real ARC sources under this folder, beside clang's
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["seed", "count", "no_clang", "cases"])]
    sources: Option<PathBuf>,
    /// Keep the unoptimized IR of those sources here, in a folder for each target, for `bench arc`
    #[arg(long, value_name = "FOLDER", requires = "sources")]
    keep_ir: Option<PathBuf>,
}

/// Checks `count` programs from `seed` on, or a folder of cases or sources.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    if let Some(package) = &args.sources {
        return sources::run(&tool, package, args.keep_ir.as_deref());
    }
    let builder = Builder::new(tool)?;
    if let Some(folder) = &args.cases {
        return run_cases(&builder, folder);
    }
    // Exceptions change how a whole module is compiled.
    let (throwing, plain): (Vec<_>, _) = args.seeds.range().map(generate).partition(|program| program.throws);
    let check = |programs| check(args, &builder, programs);
    let modules = throwing.chunks(PROGRAMS_PER_MODULE).chain(plain.chunks(PROGRAMS_PER_MODULE));
    let modules: Vec<_> = modules.par_bridge().map(check).collect::<Result<_>>()?;
    let verdicts = || modules.iter().flatten();
    let failed = verdicts().filter(|verdict| verdict.ours.is_none()).count() as u64;
    println!("arc: {} of {} programs run without a fault", args.seeds.count - failed, args.seeds.count);
    ensure!(failed == 0, "arc: {failed} of {} failed", args.seeds.count);
    if !args.no_clang {
        let both: Vec<_> = verdicts().filter_map(|verdict| verdict.ours.zip(verdict.clangs)).collect();
        let (ours, clangs) = both.iter().fold((0, 0), |sum, (ours, clangs)| (sum.0 + ours.calls, sum.1 + clangs.calls));
        println!("arc: {ours} calls, against clang's {clangs}, in the {} that clang runs without a fault", both.len());
        let mut faults = BTreeMap::<_, usize>::new();
        verdicts()
            .filter_map(|verdict| verdict.clangs_fault.as_ref())
            .for_each(|fault| *faults.entry(fault).or_default() += 1);
        faults.iter().for_each(|(fault, count)| println!("arc: under clang, {count} end with \"{fault}\""));
        ensure!(ours <= clangs, "arc: more calls than under clang");
    }
    Ok(())
}

/// A run that ended without a fault.
#[derive(Clone, Copy)]
struct Outcome {
    calls: u64,
    /// A hash of the objects that it used.
    trace: u64,
}

impl Outcome {
    fn parse(line: &str) -> Option<Self> {
        let (calls, trace) = line.split_once(' ')?;
        Some(Self { calls: calls.parse().ok()?, trace: trace.parse().ok()? })
    }
}

struct Verdict {
    ours: Option<Outcome>,
    clangs: Option<Outcome>,
    clangs_fault: Option<String>,
}

fn check(args: &Args, builder: &Builder, programs: &[Program]) -> Result<Vec<Verdict>> {
    let file = tempfile::Builder::new().suffix(".m").tempfile()?;
    fs::write(&file, source(programs))?;
    let seeds = || format!("in the {} programs from seed {}", programs.len(), programs[0].seed);
    let ours = builder.ours(file.path()).with_context(seeds)?;
    let clangs = if args.no_clang { String::new() } else { builder.clangs(file.path()).with_context(seeds)? };
    ensure!(ours.lines().count() == programs.len(), "lines are missing {}", seeds());
    let mut clangs = clangs.lines();
    let judge = |(program, line): (&Program, &str)| {
        let clangs_line = clangs.next();
        let (ours, clangs) = (Outcome::parse(line), clangs_line.and_then(Outcome::parse));
        let clangs_fault = clangs_line.filter(|_| clangs.is_none()).map(str::to_owned);
        let differs = program.is_predictable && ours.zip(clangs).is_some_and(|(one, other)| one.trace != other.trace);
        if ours.is_some() && !differs {
            return Ok(Verdict { ours, clangs, clangs_fault });
        }
        let folder = args.seeds.failure_folder("arc", program.seed)?;
        fs::write(folder.join("program.m"), source(std::slice::from_ref(program)))?;
        let why = if differs { "it uses other objects than under clang" } else { line };
        harness::report("arc", &folder, &[format!("seed {}: {why}", program.seed)])?;
        Ok(Verdict { ours: None, clangs, clangs_fault })
    };
    programs.iter().zip(ours.lines()).map(judge).collect()
}

fn run_cases(builder: &Builder, folder: &Path) -> Result<()> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut cases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "m"));
    cases.sort();
    ensure!(!cases.is_empty(), "{} has no .m files", folder.display());
    let run = |case: &PathBuf| {
        let name = case.file_name().unwrap_or_default().display();
        let (ours, clangs) = (builder.ours(case).with_context(|| format!("in {name}"))?, builder.clangs(case)?);
        Ok(format!("{name}\n  planish  {}\n  clang    {}\n", ours.trim_end(), clangs.trim_end()))
    };
    print!("{}", cases.par_iter().map(run).collect::<Result<String>>()?);
    Ok(())
}

//! Hunting miscompiles with Csmith's random C programs.

mod case;
mod speed;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::cache::Cache;
use crate::harness::{self, SeedArgs};
use crate::tool::{Tool, ToolArgs};
use case::Case;

/// The command line of `csmith`.
#[derive(clap::Args)]
#[command(mut_arg("count", |count| count.default_value("300")))]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    #[command(flatten)]
    tool: ToolArgs,
    /// The level at which llc compiles the optimized programs
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=3), value_name = "LEVEL")]
    llc_level: u8,
    /// Interpret each program with `planish --run`, unoptimized and optimized, instead of compiling it
    #[arg(long, conflicts_with = "llc_level")]
    run: bool,
    /// Also compare the CPU time of `--run` with that of `lli-22 -force-interpreter`
    #[arg(long, requires = "run")]
    time: bool,
}

enum Outcome {
    Same(Option<speed::Times>),
    Changed,
    TimedOut,
    Misaligned,
}

/// Checks the first `count` usable programs from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let (cache, tool) = (Cache::open()?, args.tool.prepare()?);
    let (mut next_seed, mut missing) = (args.seeds.seed, args.seeds.count);
    let (mut changed, mut timed_out, mut misaligned) = (0, 0, 0);
    let mut times = Vec::new();
    while missing > 0 {
        let seeds = next_seed..next_seed + missing;
        next_seed = seeds.end;
        let outcomes: Vec<_> =
            seeds.par_bridge().map(|seed| try_seed(args, &cache, &tool, seed)).collect::<Result<_>>()?;
        let replaced = timed_out + misaligned;
        for outcome in outcomes {
            match outcome {
                Outcome::Same(measured) => times.extend(measured),
                Outcome::Changed => changed += 1,
                Outcome::TimedOut => timed_out += 1,
                Outcome::Misaligned => misaligned += 1,
            }
        }
        missing = timed_out + misaligned - replaced;
    }
    println!(
        "csmith: {} of {} programs print the same (seeds {} to {}; {timed_out} more timed out unoptimized)",
        args.seeds.count - changed,
        args.seeds.count,
        args.seeds.seed,
        next_seed - 1
    );
    if misaligned > 0 {
        println!("csmith: {misaligned} more stopped unoptimized, at a misaligned member of a packed struct");
    }
    ensure!(changed == 0, "csmith: {changed} of {} failed", args.seeds.count);
    if args.time { speed::report(&times) } else { Ok(()) }
}

fn try_seed(args: &Args, cache: &Cache, tool: &Tool, seed: u64) -> Result<Outcome> {
    let Some(case) = Case::generate(cache, seed)? else { return Ok(Outcome::TimedOut) };
    let check = |flags: &[String]| match args.run {
        true => case.interpret(tool, flags),
        false => case.check(cache, tool, flags, args.llc_level),
    };
    let flag = tool.pipeline_flag();
    let unoptimized = if args.run { check(&[]) } else { Ok(()) };
    if let Err(error) = &unoptimized
        && case.is_misaligned(error)?
    {
        return Ok(Outcome::Misaligned);
    }
    let Err(error) = unoptimized.context("unoptimized").and_then(|()| check(std::slice::from_ref(&flag))) else {
        return Ok(Outcome::Same(if args.time { speed::measure(&case, tool)? } else { None }));
    };

    let folder = args.seeds.failure_folder("csmith", seed)?;
    case.save(&folder)?;
    let culprit = harness::bisect(tool, &flag, &folder, |flags| check(flags).is_err())?;
    harness::report("csmith", &folder, &[format!("seed {seed} with {flag}: {error:#}"), culprit.summary])?;
    Ok(Outcome::Changed)
}

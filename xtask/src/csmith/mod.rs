//! Hunting miscompiles with Csmith's random C programs.

mod case;

use std::fs;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::cache::Cache;
use crate::tool::{Tool, ToolArgs};
use case::Case;

/// The command line of `csmith`.
#[derive(clap::Args)]
pub struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many programs to check, not counting those that time out unoptimized
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    #[command(flatten)]
    tool: ToolArgs,
    /// The level at which llc compiles the optimized programs
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=3), value_name = "LEVEL")]
    llc_level: u8,
}

#[derive(PartialEq)]
enum Outcome {
    Same,
    Changed,
    TimedOut,
}

/// Checks the first `count` usable programs from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let hunt = Hunt { cache: Cache::open()?, tool: args.tool.prepare()?, llc_level: args.llc_level };
    let (mut next_seed, mut missing) = (args.seed, args.count);
    let (mut changed, mut timed_out) = (0, 0);
    while missing > 0 {
        let seeds = next_seed..next_seed + missing;
        next_seed = seeds.end;
        let outcomes: Vec<_> = seeds.par_bridge().map(|seed| hunt.try_seed(seed)).collect::<Result<_>>()?;
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count() as u64;
        changed += count(Outcome::Changed);
        missing = count(Outcome::TimedOut);
        timed_out += missing;
    }
    println!(
        "csmith: {} of {} programs print the same (seeds {} to {}; {timed_out} more timed out unoptimized)",
        args.count - changed,
        args.count,
        args.seed,
        next_seed - 1
    );
    ensure!(changed == 0, "csmith: {changed} of {} failed", args.count);
    Ok(())
}

struct Hunt {
    cache: Cache,
    tool: Tool,
    llc_level: u8,
}

impl Hunt {
    fn try_seed(&self, seed: u64) -> Result<Outcome> {
        let Some(case) = Case::generate(&self.cache, seed)? else { return Ok(Outcome::TimedOut) };
        let check = |flag: &str| case.survives(&self.cache, &self.tool, flag, self.llc_level);
        let flag = self.tool.pipeline_flag();
        let Err(error) = check(&flag) else { return Ok(Outcome::Same) };

        let pipeline = self.tool.pipeline(&flag)?;
        let blame = pipeline.blame(pipeline.bisect(|flag| check(flag).is_err()));
        let report = format!("seed {seed} with {flag}: {error:#}\n  {blame}\n");
        let folder = crate::workspace().join(format!("target/csmith-failures/{seed}"));
        case.save(&folder)?;
        fs::write(folder.join("report.txt"), &report)?;
        println!("FAIL  csmith {report}  saved in {}", folder.display());
        Ok(Outcome::Changed)
    }
}

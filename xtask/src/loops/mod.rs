//! Hunting miscompiles of loops, above all by the vectorizer.
//!
//! Each seed [gives](generate) a C function, which `workloads/loops/harness.c` runs on some two hundred inputs.
//! The [`judge`] builds many as one program, since starting the tools is what costs most.

mod generate;
mod judge;

use anyhow::{Error, Result, ensure};
use rayon::prelude::*;

use crate::harness::{self, SeedArgs};
use crate::tool::ToolArgs;
use judge::{Judge, Program, Target, Trial};

const CASES_PER_PROGRAM: usize = 100;

/// The command line of `loops`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "x86-64,x86-64-v3,aarch64")]
    targets: Vec<Target>,
    #[command(flatten)]
    tool: ToolArgs,
    /// The level at which llc compiles the optimized programs
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=3), value_name = "LEVEL")]
    llc_level: u8,
}

/// What became of some cases on one target.
#[derive(Clone, Copy, Default)]
struct Tally {
    vectorized: usize,
    failed: u64,
}

impl Tally {
    fn plus(self, other: Self) -> Self {
        Self { vectorized: self.vectorized + other.vectorized, failed: self.failed + other.failed }
    }
}

/// Checks `count` cases from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let hunt = Hunt { args, judge: Judge::new(args.tool.prepare()?, &args.targets, args.llc_level)? };
    let seeds: Vec<_> = args.seeds.range().collect();
    let search = |seeds| {
        let program = hunt.judge.program(seeds)?;
        args.targets.iter().map(|&target| hunt.search(&program, seeds, target)).collect()
    };
    let tallies: Vec<Vec<Tally>> = seeds.chunks(CASES_PER_PROGRAM).par_bridge().map(search).collect::<Result<_>>()?;
    let mut failures = 0;
    for (index, target) in args.targets.iter().enumerate() {
        let Tally { vectorized, failed } = tallies.iter().map(|all| all[index]).fold(Tally::default(), Tally::plus);
        let (count, same) = (args.seeds.count, args.seeds.count - failed);
        println!("loops {target}: {same} of {count} cases give the same results; {vectorized} loops vectorized");
        failures += failed;
    }
    ensure!(failures == 0, "loops: {failures} failed");
    Ok(())
}

struct Hunt<'a> {
    args: &'a Args,
    judge: Judge,
}

impl Hunt<'_> {
    /// Checks the `program` of `seeds`, and reports the cases that fail.
    fn search(&self, program: &Program, seeds: &[u64], target: Target) -> Result<Tally> {
        let flags = [self.judge.tool.pipeline_flag()];
        let Trial { vectorized, verdict } = self.judge.check(program, target, &flags)?;
        let Err(error) = verdict else { return Ok(Tally { vectorized, failed: 0 }) };
        let check = |seeds: &[u64]| Ok(self.judge.check(&self.judge.program(seeds)?, target, &flags)?.verdict);
        let failures = harness::isolate(seeds, error, &check)?;
        for (seeds, error) in &failures {
            self.report(seeds, target, error)?;
        }
        Ok(Tally { vectorized, failed: failures.len() as u64 })
    }

    fn report(&self, seeds: &[u64], target: Target, error: &Error) -> Result<()> {
        let (tool, seed, program) = (&self.judge.tool, seeds[0], self.judge.program(seeds)?);
        let folder = self.args.seeds.failure_folder("loops", format!("{seed}-{target}"))?;
        program.save(target, &folder)?;
        let passes = |flags: &[String]| self.judge.check(&program, target, flags).is_ok_and(|it| it.verdict.is_ok());
        let culprit = harness::bisect(tool, &tool.pipeline_flag(), &folder, |flags| !passes(flags))?;
        let command = format!(
            "cargo xtask loops --seed {seed} --count {} --targets {target} --llc-level {} --tool {}{}",
            seeds.len(),
            self.args.llc_level,
            tool.path.display(),
            tool.passes.as_ref().map_or(String::new(), |passes| format!(" --passes '{passes}'")),
        );
        harness::report("loops", &folder, &[format!("seed {seed} on {target}: {error:#}"), culprit.summary, command])
    }
}

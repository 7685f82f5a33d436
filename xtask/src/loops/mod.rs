//! Hunting miscompiles of loops, above all by the vectorizer.
//!
//! Each seed [gives](generate) a C function, which `workloads/loops/harness.c` runs on some two hundred inputs.
//! The [`judge`] builds many as one program, since starting the tools is what costs most.

mod expression;
mod generate;
mod judge;

use std::fs;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use rayon::prelude::*;

use crate::tool::ToolArgs;
use judge::{Judge, Program, Target};

const CASES_PER_PROGRAM: usize = 100;

/// The command line of `loops`.
#[derive(clap::Args)]
pub struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases to check
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "x86-64,x86-64-v3,aarch64")]
    targets: Vec<Target>,
    #[command(flatten)]
    tool: ToolArgs,
    /// The level at which llc compiles the optimized programs
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=3), value_name = "LEVEL")]
    llc_level: u8,
    /// Where to save failing cases [default: target/loops-failures]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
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
    let seeds: Vec<_> = (args.seed..args.seed + args.count).collect();
    let search = |seeds| {
        let program = hunt.judge.program(seeds)?;
        args.targets.iter().map(|&target| hunt.search(&program, seeds, target)).collect()
    };
    let tallies: Vec<Vec<Tally>> = seeds.chunks(CASES_PER_PROGRAM).par_bridge().map(search).collect::<Result<_>>()?;
    let loops: usize = seeds.iter().map(|&seed| generate::case(seed).loops).sum();
    let mut failures = 0;
    for (index, target) in args.targets.iter().enumerate() {
        let Tally { vectorized, failed } = tallies.iter().map(|all| all[index]).fold(Tally::default(), Tally::plus);
        let (count, same) = (args.count, args.count - failed);
        println!(
            "loops {target}: {same} of {count} cases give the same results; {vectorized} of {loops} loops vectorized"
        );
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
    /// Halves a failing program until the culprits stand alone.
    fn search(&self, program: &Program, seeds: &[u64], target: Target) -> Result<Tally> {
        let error = match self.judge.check(program, target, &self.judge.tool.pipeline_flag()) {
            Ok(vectorized) => return Ok(Tally { vectorized, failed: 0 }),
            Err(error) => error,
        };
        if let &[seed] = seeds {
            self.report(program, seed, target, &error)?;
            return Ok(Tally { vectorized: 0, failed: 1 });
        }
        let search = |half| self.search(&self.judge.program(half)?, half, target);
        let (first, second) = seeds.split_at(seeds.len() / 2);
        let tally = search(first)?.plus(search(second)?);
        ensure!(tally.failed > 0, "seeds {seeds:?} fail on {target} only together: {error:#}");
        Ok(tally)
    }

    fn report(&self, program: &Program, seed: u64, target: Target, error: &Error) -> Result<()> {
        let (tool, llc_level) = (&self.judge.tool, self.args.llc_level);
        let pipeline = tool.pipeline(&tool.pipeline_flag())?;
        let count = pipeline.bisect(|flag| self.judge.check(program, target, flag).is_err());
        let passes = tool.passes.as_ref().map_or(String::new(), |passes| format!(" --passes '{passes}'"));
        let report = format!(
            "seed {seed} on {target}: {error:#}\n  {}\n  \
             cargo xtask loops --seed {seed} --count 1 --targets {target} --llc-level {llc_level} --tool {}{passes}\n",
            pipeline.blame(count),
            tool.path.display(),
        );
        let root = self.args.failures.clone().unwrap_or_else(|| crate::workspace().join("target/loops-failures"));
        let folder = root.join(format!("{seed}-{target}"));
        program.save(target, &folder)?;
        fs::write(folder.join("report.txt"), &report)?;
        for (name, passes) in [("before.ll", count.saturating_sub(1)), ("after.ll", count)] {
            // The pass that is to blame may crash, and so leave no file.
            self.judge.try_optimize(
                &folder.join("program.ll"),
                &pipeline.flag_for_first(passes),
                &folder.join(name),
            )?;
        }
        println!("FAIL  loops {report}  saved in {}", folder.display());
        Ok(())
    }
}

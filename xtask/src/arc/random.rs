//! Running random programs, and judging each optimized build by the unoptimized one.

use std::collections::BTreeMap;
use std::slice;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::Args;
use super::build::{Builder, Sources};
use super::program::{Family, Program, Text, combine};
use crate::harness;
use crate::tool::Tool;

/// Whether the optimizer may assume that it sees every use of the program's classes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum World {
    Open,
    Closed,
}

impl World {
    /// The optimizer's flags for `text`.
    fn flags(self, text: &Text) -> Vec<String> {
        let exemptions = text.open_classes.iter().map(|class| format!("-objc-open-class={class}"));
        match self {
            Self::Open => Vec::new(),
            Self::Closed => exemptions.chain(["-objc-closed-world".into()]).collect(),
        }
    }

    fn phrase(self) -> &'static str {
        match self {
            Self::Open => "without -objc-closed-world",
            Self::Closed => "with -objc-closed-world",
        }
    }
}

/// The calls that a run made, or what was wrong with it.
type Outcome = Result<u64, String>;

/// How one program ran.
struct Verdict {
    family: Family,
    seed: u64,
    ours: BTreeMap<World, Outcome>,
    clangs: Option<Outcome>,
}

/// The one that is `chosen`, or else all.
fn selection<T: ValueEnum>(chosen: &Option<T>) -> &[T] {
    chosen.as_ref().map_or(T::value_variants(), slice::from_ref)
}

pub fn run(args: &Args, tool: Tool) -> Result<()> {
    let generate = |&family: &Family| args.seeds.range().map(move |seed| family.generate(seed));
    let mut programs: Vec<_> = selection(&args.only).iter().flat_map(generate).collect();
    programs.sort_by_key(|program| program.setup);
    let builder = Builder::new(tool, programs.iter().map(|program| program.setup.abi).collect())?;
    let modules = programs
        .chunk_by(|one, other| one.setup == other.setup)
        .flat_map(|alike| alike.chunks(alike[0].setup.family.programs_per_module()));
    let verdicts: Vec<_> = modules.par_bridge().map(|module| check(args, &builder, module)).collect::<Result<_>>()?;

    let mut is_behind = false;
    for &family in selection(&args.only) {
        let verdicts: Vec<_> = verdicts.iter().flatten().filter(|verdict| verdict.family == family).collect();
        is_behind |= summarize(family, selection(&args.world), &verdicts);
    }
    let failed = verdicts.iter().flatten().filter(|verdict| verdict.ours.values().any(Result::is_err)).count();
    ensure!(failed == 0, "arc: {failed} of {} failed", programs.len());
    ensure!(!is_behind, "arc: more calls than under clang");
    Ok(())
}

/// Prints the totals of one family, and says whether it made more calls than under clang.
fn summarize(family: Family, worlds: &[World], verdicts: &[&Verdict]) -> bool {
    let (name, mut is_behind) = (family.name(), false);
    for world in worlds {
        let passed = || verdicts.iter().filter_map(|verdict| Some((verdict.ours[world].as_ref().ok()?, verdict)));
        println!("arc: {name}, {}: {} of {} run without a fault", world.phrase(), passed().count(), verdicts.len());
        let both = passed().filter_map(|(ours, verdict)| Some((ours, verdict.clangs.as_ref()?.as_ref().ok()?)));
        let (ours, clangs): (Vec<u64>, Vec<u64>) = both.unzip();
        let (count, ours, clangs) = (ours.len(), ours.iter().sum::<u64>(), clangs.iter().sum::<u64>());
        if count > 0 {
            println!("  {ours} calls, against clang's {clangs}, in the {count} that clang runs without a fault");
        }
        is_behind |= ours > clangs;
    }
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for verdict in verdicts {
        if let Some(Err(fault)) = &verdict.clangs {
            faults.entry(fault).or_default().push(verdict.seed);
        }
    }
    for (fault, seeds) in faults {
        let first = seeds.iter().min().expect("a fault has a seed");
        println!("arc: {name}, under clang: {} from seed {first} on end with \"{fault}\"", seeds.len());
    }
    is_behind
}

/// The calls and the trace in a program's line of output. Any other line is a fault.
fn parse(line: &str) -> Option<(u64, u64)> {
    let (calls, trace) = line.split_once(' ')?;
    Some((calls.parse().ok()?, trace.parse().ok()?))
}

/// The outcome of each of `programs`, whose unoptimized build left `traces`.
fn judge(programs: &[Program], traces: &[u64], output: Result<String>) -> Vec<Outcome> {
    let mut lines = output.as_ref().map(|output| output.lines());
    let judge = |(program, expected): (&Program, &u64)| {
        let line = lines.as_mut().map_err(|error| format!("{error:#}"))?.next().ok_or("its line is missing")?;
        let (calls, trace) = parse(line).ok_or(line)?;
        if program.is_predictable && trace != *expected {
            return Err("fault: it does something else than the unoptimized build".into());
        }
        Ok(calls)
    };
    programs.iter().zip(traces).map(judge).collect()
}

fn check(args: &Args, builder: &Builder, programs: &[Program]) -> Result<Vec<Verdict>> {
    let (folder, first, text) = (tempfile::tempdir()?, &programs[0], combine(programs));
    let place = || format!("in {} programs of {} from seed {}", programs.len(), first.setup.family.name(), first.seed);
    let build = builder.start(first.setup, Sources::write(&text, folder.path())?).with_context(place)?;
    let unoptimized = build.unoptimized().with_context(place)?;
    ensure!(unoptimized.lines().count() == programs.len(), "lines are missing {}", place());
    let mut traces = Vec::new();
    for (program, line) in programs.iter().zip(unoptimized.lines()) {
        let Some((_, trace)) = parse(line) else {
            report(args, program, &[format!("unoptimized: {line}")])?;
            bail!("the generator wrote a wrong program");
        };
        traces.push(trace);
    }

    let outcomes = |output| judge(programs, &traces, output);
    let ours = selection(&args.world).iter().map(|&world| (world, outcomes(build.ours(&world.flags(&text)))));
    let (ours, clangs): (Vec<_>, _) = (ours.collect(), (!args.no_clang).then(|| outcomes(build.clangs())));
    let verdict = |(index, program): (usize, &Program)| {
        let ours: BTreeMap<_, _> = ours.iter().map(|(world, outcomes)| (*world, outcomes[index].clone())).collect();
        let faults = ours.iter().filter_map(|(world, outcome)| Some((world.phrase(), outcome.as_ref().err()?)));
        let faults: Vec<_> = faults.map(|(world, fault)| format!("{world}: {fault}")).collect();
        if !faults.is_empty() {
            report(args, program, &faults)?;
        }
        let clangs = clangs.as_ref().map(|outcomes| outcomes[index].clone());
        Ok(Verdict { family: program.setup.family, seed: program.seed, ours, clangs })
    };
    programs.iter().enumerate().map(verdict).collect()
}

/// Saves `program` by itself, with its `faults`.
fn report(args: &Args, program: &Program, faults: &[String]) -> Result<()> {
    let (family, seed) = (program.setup.family.name(), program.seed);
    let folder = args.seeds.failure_folder("arc", format!("{family}-{seed}"))?;
    Sources::write(&combine(slice::from_ref(program)), &folder)?;
    let lto = if program.setup.is_lto { " -flto" } else { "" };
    let title = format!("--only {family} --seed {seed} --count 1 ({}{lto})", program.setup.abi.flag());
    harness::report("arc", &folder, &[&[title], faults].concat())
}

//! Hunting miscompiles with random IR of kinds that C does not produce.
//!
//! [`generate`] drafts a [`program`], and [`interpret`] mends it until it is well defined and says what it prints.
//! The [`judge`] optimizes many programs as one module and runs them, since starting the tools is what costs most.

mod generate;
mod interpret;
mod judge;
mod print;
mod program;

use std::fs;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use rayon::prelude::*;

use crate::pipeline::Pipeline;
use crate::tool::ToolArgs;
use generate::generate;
use judge::Judge;
use print::Module;
use program::Program;

const PROGRAMS_PER_MODULE: usize = 50;
/// The most passes in a shuffled pipeline.
const SHUFFLED_PASSES: usize = 8;

/// The command line of `hunt`.
#[derive(clap::Args)]
pub struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many programs to check
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    #[command(flatten)]
    tool: ToolArgs,
    /// Give each module a few of the pipeline's passes in a random order, so that late passes see raw code too
    #[arg(long)]
    shuffle: bool,
    /// Shrink a failing program before saving it
    #[arg(long)]
    reduce: bool,
    /// Where to save failing programs [default: target/hunt-failures]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
}

/// Checks `count` programs from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let hunt = Hunt { args, judge: Judge::new(args.tool.prepare()?)? };
    let pipeline = hunt.judge.tool.pipeline(&hunt.judge.tool.pipeline_flag())?;
    let seeds: Vec<_> = (args.seed..args.seed + args.count).collect();
    let search = |seeds: &[u64]| {
        let flag = if args.shuffle { shuffled(&pipeline, seeds[0]) } else { hunt.judge.tool.pipeline_flag() };
        hunt.search(&seeds.iter().map(|&seed| generate(seed)).collect::<Vec<_>>(), &flag)
    };
    let findings: Vec<_> = seeds.chunks(PROGRAMS_PER_MODULE).par_bridge().map(search).collect::<Result<_>>()?;
    let count = |wanted| findings.iter().flatten().filter(|&finding| *finding == wanted).count() as u64;
    let (failed, unjudged) = (count(Finding::Failure), count(Finding::Unjudged));
    println!("hunt: {} of {} programs print the same", args.count - failed - unjudged, args.count);
    ensure!(failed == 0, "hunt: {failed} of {} failed", args.count);
    // LLVM's code generator has rare faults of its own. More than that is a fault of ours.
    ensure!(unjudged <= args.count / 500, "hunt: LLVM and the interpreter disagree on {unjudged} programs");
    Ok(())
}

fn shuffled(pipeline: &Pipeline, seed: u64) -> String {
    let (mut rng, passes) = (fastrand::Rng::with_seed(seed), pipeline.passes());
    let chosen: Vec<_> = (0..rng.usize(1..=SHUFFLED_PASSES)).filter_map(|_| rng.choice(&passes).copied()).collect();
    format!("-passes={}", chosen.join(","))
}

#[derive(PartialEq)]
enum Finding {
    Failure,
    /// The program fails without the optimizer too.
    Unjudged,
}

struct Hunt<'a> {
    args: &'a Args,
    judge: Judge,
}

impl Hunt<'_> {
    /// Halves a failing module until it has the programs that fail, and reports those.
    fn search(&self, programs: &[Program], flag: &str) -> Result<Vec<Finding>> {
        let Err(error) = self.judge.check(programs, Some(flag), 0) else { return Ok(Vec::new()) };
        let mut findings = Vec::new();
        if programs.len() > 1 {
            let (front, back) = programs.split_at(programs.len() / 2);
            findings = self.search(front, flag)?;
            findings.extend(self.search(back, flag)?);
        }
        if findings.is_empty() {
            findings.push(self.report(programs, flag, &error)?);
        }
        Ok(findings)
    }

    fn report(&self, programs: &[Program], flag: &str, error: &Error) -> Result<Finding> {
        let (judge, seed) = (&self.judge, programs[0].seed);
        let root = self.args.failures.clone().unwrap_or_else(|| crate::workspace().join("target/hunt-failures"));
        let folder = root.join(seed.to_string());
        let saved = folder.join("program.ll");
        fs::create_dir_all(&folder)?;
        let save = |fails: &dyn Fn(&[Program]) -> bool| {
            let programs = match programs {
                [program] if self.args.reduce => &[reduce(program.clone(), fails)],
                _ => programs,
            };
            fs::write(folder.join("expected"), judge::expected_output(programs))?;
            fs::write(&saved, Module(programs).to_string())
        };
        if let Err(error) = judge.check(programs, None, 0) {
            save(&|programs| judge.check(programs, None, 0).is_err())?;
            println!("SKIP  hunt seed {seed} fails unoptimized: {error:#}\n  saved in {}", folder.display());
            return Ok(Finding::Unjudged);
        }

        let pipeline = judge.tool.pipeline(flag)?;
        let count = pipeline.bisect(|flag| judge.check(programs, Some(flag), 0).is_err());
        let (good, bad) = (pipeline.flag_for_first(count.saturating_sub(1)), pipeline.flag_for_first(count));
        save(&|programs| {
            judge.check(programs, Some(&bad), 0).is_err() && judge.check(programs, Some(&good), 0).is_ok()
        })?;
        let mut report = format!("seed {seed} with {flag}: {error:#}\n  {}\n", pipeline.blame(count));
        for (flag, name) in [(&good, "before.ll"), (&bad, "after.ll")] {
            if judge.optimize(&saved, flag, &folder.join(name)).is_err() {
                report += &format!("  there is no {name}, as the optimizer fails\n");
            }
        }
        if judge.check(programs, Some(&bad), 2).is_ok() {
            report += "  it passes with llc -O2, so the fault may be llc's\n";
        }
        fs::write(folder.join("report.txt"), format!("{report}before.ll: {good}\nafter.ll: {bad}\n"))?;
        println!("FAIL  hunt {report}  saved in {}", folder.display());
        Ok(Finding::Failure)
    }
}

/// Erases ever shorter runs of instructions, as long as the program still `fails`.
fn reduce(mut program: Program, fails: impl Fn(&[Program]) -> bool) -> Program {
    let mut length = program.erasable().len();
    while length > 1 {
        length /= 2;
        for run in program.erasable().rchunks(length) {
            let mut smaller = program.clone();
            run.iter().for_each(|&id| smaller.erase(id));
            if let Some(smaller) = interpret::settle(smaller).filter(|smaller| fails(std::slice::from_ref(smaller))) {
                program = smaller;
            }
        }
    }
    program
}

#[cfg(test)]
mod tests {
    use super::program::{Binary, Op, Promises};
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_program() {
        let text = |seed| Module(&[generate(seed)]).to_string();
        assert_eq!(text(7), text(7));
        assert_ne!(text(7), text(8));
    }

    #[test]
    fn a_finished_program_needs_no_mending_and_keeps_its_promises() {
        let mut promised = Promises::empty();
        for program in (1..40).map(generate) {
            program.erasable().into_iter().for_each(|id| promised |= program.nodes[id].promises);
            let params = program.functions.iter().flat_map(|function| &function.params);
            params.for_each(|&id| promised |= program.nodes[id].promises);
            let again = interpret::settle(program.clone()).expect("it ended before");
            assert_eq!(again.expected, program.expected);
            assert_eq!(Module(&[again]).to_string(), Module(&[program]).to_string());
        }
        assert_eq!(promised, Promises::all());
    }

    #[test]
    fn a_wrong_transformation_shows_in_the_output_and_reduces() {
        let changes = |programs: &[Program]| {
            let mut wrong = programs[0].clone();
            for node in wrong.nodes.iter_mut().filter(|node| node.op == Op::Binary(Binary::AShr)) {
                node.op = Op::Binary(Binary::LShr);
            }
            interpret::settle(wrong).is_some_and(|wrong| wrong.expected != programs[0].expected)
        };
        let caught = (1..40).map(generate).find(|program| changes(std::slice::from_ref(program)));
        let reduced = reduce(caught.expect("some program shifts a negative number"), changes);
        assert!(reduced.erasable().len() < 25, "{}", Module(&[reduced]));
    }
}

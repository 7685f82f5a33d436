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

use anyhow::{Error, Result, ensure};
use rayon::prelude::*;

use crate::harness::{self, SeedArgs};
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
    #[command(flatten)]
    seeds: SeedArgs,
    #[command(flatten)]
    tool: ToolArgs,
    /// Give each module a few of the pipeline's passes in a random order, so that late passes see raw code too
    #[arg(long)]
    shuffle: bool,
    /// Shrink a failing program before saving it
    #[arg(long)]
    reduce: bool,
}

/// Checks `count` programs from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let hunt = Hunt { args, judge: Judge::new(args.tool.prepare()?)? };
    let passes = hunt.judge.tool.pass_list()?;
    let seeds: Vec<_> = args.seeds.range().collect();
    let search = |seeds: &[u64]| {
        let flag = if args.shuffle { shuffled(&passes, seeds[0]) } else { hunt.judge.tool.pipeline_flag() };
        hunt.search(&seeds.iter().map(|&seed| generate(seed)).collect::<Vec<_>>(), flag)
    };
    let findings: Vec<_> = seeds.chunks(PROGRAMS_PER_MODULE).par_bridge().map(search).collect::<Result<_>>()?;
    let count = |wanted| findings.iter().flatten().filter(|&finding| *finding == wanted).count() as u64;
    let (failed, unjudged) = (count(Finding::Failure), count(Finding::Unjudged));
    println!("hunt: {} of {} programs print the same", args.seeds.count - failed - unjudged, args.seeds.count);
    ensure!(failed == 0, "hunt: {failed} of {} failed", args.seeds.count);
    // LLVM's code generator has rare faults of its own. More than that is a fault of ours.
    ensure!(unjudged <= args.seeds.count / 500, "hunt: LLVM and the interpreter disagree on {unjudged} programs");
    Ok(())
}

fn shuffled(passes: &[String], seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let chosen: Vec<_> = (0..rng.usize(1..=SHUFFLED_PASSES)).filter_map(|_| rng.choice(passes).cloned()).collect();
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
    /// Checks `programs` as one module, and reports those that fail.
    fn search(&self, programs: &[Program], flag: String) -> Result<Vec<Finding>> {
        let flags = [flag];
        let check = |programs: &[Program]| anyhow::Ok(self.judge.check(programs, &flags, 0));
        let Err(error) = check(programs)? else { return Ok(Vec::new()) };
        let failures = harness::isolate(programs, error, &check)?;
        failures.iter().map(|(programs, error)| self.report(programs, &flags, error)).collect()
    }

    fn report(&self, programs: &[Program], flags: &[String; 1], error: &Error) -> Result<Finding> {
        let (seed, [flag]) = (programs[0].seed, flags);
        let fails = |programs: &[Program], flags: &[String]| self.judge.check(programs, flags, 0).is_err();
        let unoptimized = self.judge.check(programs, &[], 0);
        let fails_alike = |programs: &[Program]| match unoptimized {
            Ok(()) => fails(programs, flags) && !fails(programs, &[]),
            Err(_) => fails(programs, &[]),
        };
        let programs = match programs {
            [program] if self.args.reduce => &[reduce(program.clone(), fails_alike)],
            _ => programs,
        };
        let folder = self.args.seeds.failure_folder("hunt", seed)?;
        fs::write(folder.join("expected"), judge::expected_output(programs))?;
        fs::write(folder.join(harness::MODULE), Module(programs).to_string())?;
        if let Err(error) = unoptimized {
            println!("SKIP  hunt seed {seed} fails unoptimized: {error:#}\n  saved in {}", folder.display());
            return Ok(Finding::Unjudged);
        }

        let culprit = harness::bisect(&self.judge.tool, flag, &folder, |flags| fails(programs, flags))?;
        let mut lines = vec![format!("seed {seed} with {flag}: {error:#}"), culprit.summary];
        if self.judge.check(programs, &culprit.flags, 2).is_ok() {
            lines.push("it passes with llc -O2, so the fault may be llc's".into());
        }
        harness::report("hunt", &folder, &lines)?;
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

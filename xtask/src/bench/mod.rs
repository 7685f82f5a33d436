//! Planish beside `opt-22` on the corpus. In every pair of measurements here, Planish's comes first.

mod arc;
mod growth;
mod kernels;
mod link;
pub mod measure;
mod placement;
mod programs;
mod reduce;
mod routines;
mod rustc_llvm;
mod scale;
mod shapes;
mod short_code;
pub mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::cache::{Cache, read};
use crate::corpus::{self, Form, Module, Program, Selection, workload};
use crate::native;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};
use measure::Cost;
use table::{Ratio, Table, Unit};

/// The workloads are short, and differ by less than the noise in a few runs, so they get this many times the rounds.
const RUN_ROUNDS: u32 = 5;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Read text, verify, print
    Text,
    /// Read bitcode, verify, write bitcode
    Bitcode,
    /// Optimize, against opt-22 running the same named passes
    Passes,
    /// Optimize, against -O2 of opt-22 and of rustc's LLVM, and compare the resulting programs
    O2,
}

#[derive(clap::Subcommand)]
enum Other {
    /// Check that each analysis and pass takes near-linear time on huge generated functions
    Growth(growth::Args),
    /// Compare the speed of small numeric loops in C, C++ and Rust with their speed after opt-22 -O2
    Kernels(kernels::Args),
    /// Compare the speed of short, everyday routines with their speed after opt-22 -O2
    Routines(routines::Args),
    /// Compare the speed and size of real programs with those after opt-22
    Programs(programs::Args),
    /// Time the ARC passes beside opt-22's, on Objective-C's IR
    Arc(arc::Args),
    /// Check that -O2 takes near-linear time and memory on huge generated modules
    Scale(scale::Args),
    /// Time the linker beside llvm-link-22, or on generated programs of two sizes
    Link(link::Args),
    /// Compare the reducer with llvm-reduce-22
    Reduce(reduce::Args),
    /// Optimize one file with rustc's LLVM: the process that `o2` times
    #[command(hide = true)]
    RustcLlvm(rustc_llvm::Args),
}

/// The command line of `bench`.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// In o2, neither compile nor run the results
    #[arg(long)]
    speed_only: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tool: ToolArgs,
    #[command(flatten)]
    timing: measure::TimingArgs,
}

/// Prints the chosen parts' tables.
pub fn run(args: &Args) -> Result<()> {
    match &args.other {
        Some(Other::Growth(args)) => return growth::run(args),
        Some(Other::Kernels(args)) => return kernels::run(args),
        Some(Other::Routines(args)) => return routines::run(args),
        Some(Other::Programs(args)) => return programs::run(args),
        Some(Other::Arc(args)) => return arc::run(args),
        Some(Other::Scale(args)) => return scale::run(args),
        Some(Other::Link(args)) => return link::run(args),
        Some(Other::Reduce(args)) => return reduce::run(args),
        Some(Other::RustcLlvm(args)) => return rustc_llvm::run(args),
        None => {}
    }
    let cache = Cache::open()?;
    let bench = Bench { scratch: cache.scratch()?, cache, tool: args.tool.prepare()?, args };
    println!("A speed-up is opt-22's time over Planish's. The other ratios are Planish's figure over opt-22's.");
    for part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        let title = part.to_possible_value().and_then(|value| value.get_help().cloned()).unwrap_or_default();
        let programs = match part {
            Part::Text | Part::Passes => args.selection.programs(),
            Part::Bitcode | Part::O2 => args.selection.programs_with(&[Program::Ripgrep]),
        };
        for &debug in args.selection.debug_choices() {
            println!("\n### {title}{}\n", if debug { ", with -g" } else { "" });
            let row = |&program| Ok((format!("{program}"), bench.row(*part, Module::new(program, debug))?));
            print!("{}", Table(programs.iter().map(row).collect::<Result<_>>()?));
        }
    }
    Ok(())
}

struct Bench<'a> {
    cache: Cache,
    tool: Tool,
    scratch: TempDir,
    args: &'a Args,
}

impl Bench<'_> {
    fn row(&self, part: Part, module: Module) -> Result<Vec<Ratio>> {
        match part {
            Part::Text => self.conversion(module, Form::Text),
            Part::Bitcode => self.conversion(module, Form::Bitcode),
            Part::Passes => self.same_passes(module),
            Part::O2 => self.full_pipeline(module),
        }
    }

    fn conversion(&self, module: Module, form: Form) -> Result<Vec<Ratio>> {
        let costs = self.race(1, &self.optimizers(module, form, [form.flag(); 2])?)?;
        Ok(vec![Ratio::speedup("Speed-up, one core", seconds(costs)), memory(costs)])
    }

    fn same_passes(&self, module: Module) -> Result<Vec<Ratio>> {
        let ours = self.tool.pipeline_flag();
        let pipeline = command!(&self.tool.path, &ours, "-print-pipeline-passes", "-disable-output").read()?;
        let theirs = format!("-passes={}", for_opt(pipeline.trim()));
        let costs = self.race(1, &self.optimizers(module, Form::Bitcode, [Some(&ours), Some(&theirs)])?)?;

        let input = module.file(&self.cache, Form::Bitcode)?;
        let mut pass_seconds = [f64::INFINITY; 2];
        for _ in 0..self.args.timing.rounds {
            for (best, threads) in pass_seconds.iter_mut().zip([2, 1]) {
                let mut timed = command!(&self.tool.path, &ours, &input.path, "-time-passes", "-disable-output");
                timed.arg(format!("--threads={threads}"));
                let report = measure::pinned(&self.args.timing.cpus[..threads], &timed).run()?.stderr;
                let total = measure::total_seconds(&String::from_utf8_lossy(&report));
                *best = best.min(total.context("-time-passes printed no `<seconds> s  total` line")?);
            }
        }
        Ok(vec![
            Ratio::speedup("Speed-up, one core", seconds(costs)),
            memory(costs),
            Ratio::speedup("Planish's passes, one thread over two", pass_seconds),
        ])
    }

    fn full_pipeline(&self, module: Module) -> Result<Vec<Ratio>> {
        let optimizers = self.optimizers(module, Form::Bitcode, [Some(&self.tool.pipeline_flag()), Some("-O2")])?;
        let two_cores = self.race(2, &optimizers)?;
        let ([planish, opt], input) = (&optimizers, module.file(&self.cache, Form::Bitcode)?);
        let rustc = rustc_llvm::optimizer(&input.path, &self.scratch.path().join("rustc.out"))?;
        let (rounds, cpus) = (self.args.timing.rounds, &self.args.timing.cpus[..1]);
        let [ours, theirs, rustcs] = measure::race(rounds, cpus, [planish, opt, &rustc])?;
        let mut row = vec![
            Ratio::speedup("Speed-up, two cores", seconds(two_cores)),
            Ratio::speedup("Speed-up, one core", seconds([ours, theirs])),
            Ratio::speedup("Over rustc's LLVM, one core", seconds([ours, rustcs])),
            memory(two_cores),
            self.work_over_chain(planish)?,
        ];
        if !module.debug && !self.args.speed_only {
            row.extend(self.code_quality(module)?);
        }
        Ok(row)
    }

    /// From the round of `planish` with the shortest chain.
    fn work_over_chain(&self, planish: &Command) -> Result<Ratio> {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..self.args.timing.rounds {
            let report = measure::pinned(&self.args.timing.cpus[..1], planish).arg("-time-passes").run()?.stderr;
            let times = measure::work_and_chain(&String::from_utf8_lossy(&report));
            let times = times.context("-time-passes printed no `<seconds> s <seconds> s  all stages` line")?;
            best = if times[1] < best[1] { times } else { best };
        }
        Ok(Ratio::share("Work over chain", Unit::Seconds, best))
    }

    /// Compares the programs that the optimizers last wrote.
    fn code_quality(&self, module: Module) -> Result<[Ratio; 3]> {
        let objects = self.outputs().map(|output| output.with_extension("o"));
        let llc = self.race(1, &self.outputs().map(|output| native::llc(&output, 2, &output.with_extension("o"))))?;

        let expected = read(&corpus::expected_output(&self.cache, module.program)?.path)?;
        let workloads = workload::all(&self.cache, module.program)?;
        let finish = |object: &Path| {
            let executable = native::link(object, &module.program.link_flags(&self.cache)?)?;
            let printed = workload::output(&self.cache, module.program, &executable)?;
            ensure!(printed == expected, "{module} from {} prints wrongly", object.display());
            let bytes = measure::code_bytes(&command!("llvm-size-22", "-A", object).read()?);
            Ok((executable, bytes / 1e3))
        };
        let ((ours, our_size), (theirs, their_size)) = (finish(&objects[0])?, finish(&objects[1])?);
        let mut run_seconds = [0.0; 2];
        for workload in workloads {
            let (rounds, cpus) = (RUN_ROUNDS * self.args.timing.rounds, &self.args.timing.cpus[..1]);
            let runs = measure::race(rounds, cpus, [&workload.command(&ours), &workload.command(&theirs)])?;
            run_seconds = [0, 1].map(|side| run_seconds[side] + runs[side].seconds);
        }
        Ok([
            Ratio::share("Run time", Unit::Seconds, run_seconds),
            Ratio::share("Code size", Unit::Kilobytes, [our_size, their_size]),
            Ratio::share("llc time", Unit::Seconds, seconds(llc)),
        ])
    }

    /// The commands that give `module` to each optimizer, each with its own flag.
    fn optimizers(&self, module: Module, form: Form, flags: [Option<&str>; 2]) -> Result<[Command; 2]> {
        let input = module.file(&self.cache, form)?;
        let (tools, outputs) = ([&self.tool.path, Path::new("opt-22")], self.outputs());
        Ok([0, 1].map(|side| {
            let mut optimizer = command!(tools[side], &input.path, "-o", &outputs[side]);
            optimizer.args(flags[side]);
            optimizer
        }))
    }

    fn outputs(&self) -> [PathBuf; 2] {
        ["planish.out", "opt.out"].map(|name| self.scratch.path().join(name))
    }

    fn race(&self, cores: usize, commands: &[Command; 2]) -> Result<[Cost; 2]> {
        measure::race(self.args.timing.rounds, &self.args.timing.cpus[..cores], commands.each_ref())
    }
}

fn seconds(costs: [Cost; 2]) -> [f64; 2] {
    costs.map(|cost| cost.seconds)
}

fn memory(costs: [Cost; 2]) -> Ratio {
    Ratio::share("Peak memory", Unit::Megabytes, costs.map(|cost| cost.megabytes))
}

/// The same pipeline for `opt`, without the passes that only Planish has.
fn for_opt(pipeline: &str) -> String {
    let adapt = |piece: &str| {
        let (name, end) = piece.split_at(piece.trim_end_matches([',', '(', ')']).len());
        match name {
            // Named without options, LLVM's aborts unless one iteration reaches a fixed point.
            "instcombine" => format!("instcombine<no-verify-fixpoint>{end}"),
            // LLVM's needs memory SSA, which only this group keeps.
            "licm" => format!("loop-mssa(licm){end}"),
            "objc-arc-ownership" if end == "," => String::new(),
            _ => piece.to_owned(),
        }
    };
    pipeline.split_inclusive([',', '(', ')']).map(adapt).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pipeline_is_adapted_only_where_opt_needs_it() {
        assert_eq!(
            super::for_opt("function(aggressive-instcombine,instcombine<a>,objc-arc-ownership,licm,instcombine)"),
            "function(aggressive-instcombine,instcombine<a>,loop-mssa(licm),instcombine<no-verify-fixpoint>)"
        );
    }
}

//! How fast and how large real programs are after Planish, beside the same programs after `opt-22`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::measure;
use super::placement::{self, Executables};
use super::table::{Limits, Ratio, Table, Unit, geometric_mean};
use crate::cache::{Cache, read};
use crate::corpus::program::workloads;
use crate::corpus::workload::{self, Workload};
use crate::corpus::{Form, Module, Program, Variant};
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};
use crate::{jobs, native};

const TIME_LIMITS: Limits = Limits { mean: 1.0, worst: 1.1 };
const SPEED_SIZE_LIMITS: Limits = Limits { mean: 1.05, worst: f64::INFINITY };
const SIZE_LIMITS: Limits = Limits { mean: 1.05, worst: 1.05 };

/// The command line of `bench programs`.
#[derive(clap::Args)]
pub struct Args {
    /// Only these programs [default: all]
    #[arg(long, value_delimiter = ',', value_name = "PROGRAMS")]
    only: Vec<Program>,
    /// Time only the workloads whose names contain one of these words
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    workloads: Vec<String>,
    /// What to compile for; Os and Oz are not timed
    #[arg(long, value_delimiter = ',', default_value = "x86-64,native,Os,Oz")]
    targets: Vec<Variant>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Run each of a side's four executables this many times
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Keep Planish's modules and both sides' executables in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Only build the modules and LLVM's side, so that later runs find them in the corpus folder
    #[arg(long)]
    prepare: bool,
}

/// Prints tables for each target, and fails if Planish's code is too slow or too large on one.
pub fn run(args: &Args) -> Result<()> {
    let cache = Cache::open()?;
    let programs = if args.only.is_empty() { Program::value_variants() } else { &args.only };
    let modules = |variant| programs.iter().map(move |&program| Module { variant, ..Module::new(program, false) });
    if args.prepare {
        let all: Vec<_> = args.targets.iter().flat_map(|&variant| modules(variant)).collect();
        return jobs::check_each("prepare", &all, |&module| their_object(&cache, module).map(drop));
    }

    let scratch = cache.scratch()?;
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    let bench = Bench { cache: &cache, tool: args.tool.prepare()?, folder, args };
    let mut misses = Vec::new();
    for &variant in &args.targets {
        // In order of size, lest one core be left to finish the largest alone.
        let mut queue = Vec::new();
        for module in modules(variant) {
            queue.push((fs::metadata(module.file(&cache, Form::Bitcode)?.path)?.len(), module));
        }
        queue.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));
        let mut builds: Vec<_> =
            queue.iter().par_bridge().map(|&(_, module)| bench.build(module)).collect::<Result<_>>()?;
        builds.sort_by_key(|build| build.program as u8);
        misses.extend(bench.report(variant, &builds)?.into_iter().map(|miss| format!("{variant}: {miss}")));
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

fn their_object(cache: &Cache, module: Module) -> Result<PathBuf> {
    Ok(Module { optimized: true, ..module }.object(cache)?.path)
}

/// One program after both optimizers.
struct Build {
    program: Program,
    code_kilobytes: [f64; 2],
    executables: Executables,
}

struct Bench<'a> {
    cache: &'a Cache,
    tool: Tool,
    folder: &'a Path,
    args: &'a Args,
}

impl Bench<'_> {
    fn build(&self, module: Module) -> Result<Build> {
        let folder = self.folder.join(module.variant.to_string()).join(module.program.to_string());
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let objects = [self.our_object(module, &folder)?, their_object(self.cache, module)?];
        let size = |object| anyhow::Ok(measure::code_bytes(&command!("llvm-size-22", "-A", object).read()?) / 1e3);
        let code_kilobytes = [size(&objects[0])?, size(&objects[1])?];

        let source = workloads().join("applications/timer.c");
        let timer = self.cache.get("timer.o", read(&source)?, |object| {
            command!("clang-22", "-O2", "-c", &source, "-o", object).run().map(drop)
        })?;
        let mut shared = vec![timer.path.display().to_string()];
        shared.extend(module.program.link_flags(self.cache)?);
        let executables = placement::link(&[objects], &shared, &folder)?;
        Ok(Build { program: module.program, code_kilobytes, executables })
    }

    fn our_object(&self, module: Module, folder: &Path) -> Result<PathBuf> {
        let (input, output) = (module.file(self.cache, Form::Bitcode)?, folder.join("planish.bc"));
        self.tool
            .on(&input.path)
            .args([&self.tool.pipeline_flag_at(module.variant.level()), "-o"])
            .arg(&output)
            .run()?;
        let compile = |object: &Path| native::llc(&output, 2, object).run().map(drop);
        let object = output.with_extension("o");
        fs::copy(self.cache.get(&format!("planish/{module}.o"), read(&output)?, compile)?.path, &object)?;
        Ok(object)
    }

    /// Prints a target's tables, and returns the limits that it exceeds.
    fn report(&self, variant: Variant, builds: &[Build]) -> Result<Vec<String>> {
        println!("### {variant}\n");
        let size = |build: &Build| vec![Ratio::share("Code size", Unit::Kilobytes, build.code_kilobytes)];
        let sizes = Table(builds.iter().map(|build| (build.program.to_string(), size(build))).collect());
        let size_limits = if variant.is_for_size() { SIZE_LIMITS } else { SPEED_SIZE_LIMITS };
        let mut misses = Vec::from_iter(sizes.print_against(size_limits));

        let (mut rows, mut means) = (Vec::new(), Vec::new());
        for build in builds {
            let mut ratios = Vec::new();
            for workload in workload::matching(self.cache, build.program, &self.args.workloads)? {
                if variant.is_for_size() {
                    seconds(&workload, &build.executables[0])?;
                    continue;
                }
                let times = self.race(&workload, &build.executables)?;
                ratios.push(times[0] / times[1]);
                rows.push((workload.name, vec![Ratio::share("Run time", Unit::Seconds, times)]));
            }
            means.extend((!ratios.is_empty()).then(|| (build.program, geometric_mean(ratios.into_iter()))));
        }
        if !rows.is_empty() {
            misses.extend(Table(rows).print_against(TIME_LIMITS));
            let each: Vec<_> = means.iter().map(|(program, mean)| format!("{program} {mean:.2}")).collect();
            let mean = geometric_mean(means.iter().map(|&(_, mean)| mean));
            println!("By program: {}. Their geometric mean is {mean:.2}.\n", each.join(", "));
        }
        Ok(misses)
    }

    /// The least time of each side. A workload that is over the limit gets more runs, since it may have met noise.
    fn race(&self, workload: &Workload, executables: &Executables) -> Result<[f64; 2]> {
        let mut best = [f64::INFINITY; 2];
        for round in 0..3 * self.args.rounds {
            if round >= self.args.rounds && (best[0] / best[1]).max(best[1] / best[0]) < TIME_LIMITS.worst.sqrt() {
                break;
            }
            for pair in executables {
                let [ours, theirs] = seconds(workload, pair)?;
                best = [best[0].min(ours), best[1].min(theirs)];
            }
        }
        Ok(best)
    }
}

/// The CPU time of one run on each side. They must print the same.
fn seconds(workload: &Workload, pair: &[PathBuf; 2]) -> Result<[f64; 2]> {
    let run = |executable| {
        let output = workload.command(executable).run()?;
        let seconds = String::from_utf8_lossy(&output.stderr).lines().last().and_then(|line| line.parse().ok());
        let seconds: f64 = seconds.with_context(|| format!("{} reported no time", workload.name))?;
        anyhow::Ok((workload.result(&output.stdout), seconds))
    };
    let ((printed, ours), (expected, theirs)) = (run(&pair[0])?, run(&pair[1])?);
    ensure!(!expected.is_empty(), "{} prints nothing", workload.name);
    ensure!(printed == expected, "{} prints something else after Planish than after opt-22", workload.name);
    Ok([ours, theirs])
}

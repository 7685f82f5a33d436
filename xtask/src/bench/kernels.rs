//! How fast small numeric loops run after Planish, beside the same loops after `opt-22 -O2`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::table::{Ratio, Table, Unit, geometric_mean};
use crate::cache::{Artifact, Cache, read};
use crate::corpus::program::{CXX_STANDARD, Program, RUSTC_FLAGS, UNOPTIMIZED, workloads};
use crate::native;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};

const MAX_MEAN: f64 = 1.15;
const MAX_WORST: f64 = 2.0;

/// The extensions of `workloads/kernels/kernels.*`.
const LANGUAGES: [&str; 3] = ["c", "cpp", "rs"];
/// Where a loop falls in a cache line can halve its speed. Code is aligned to 16 bytes, so these addresses for it
/// give each loop every place that it can have.
const CODE_ADDRESSES: [u32; 4] = [0x10_0000, 0x10_0010, 0x10_0020, 0x10_0030];

#[derive(Clone, Copy, ValueEnum)]
enum Cpu {
    #[value(name = "x86-64")]
    Baseline,
    #[value(name = "x86-64-v3")]
    V3,
}

/// The command line of `bench kernels`.
#[derive(clap::Args)]
pub struct Args {
    /// Measure only the kernels whose names contain one of these words
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    only: Vec<String>,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "x86-64,x86-64-v3")]
    targets: Vec<Cpu>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Run each executable this many times
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Keep the modules, before and after each optimizer, in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// Prints a table for each target, and fails if Planish's code is too slow on one.
pub fn run(args: &Args) -> Result<()> {
    let cache = Cache::open()?;
    let scratch = cache.scratch()?;
    let mut too_slow = Vec::new();
    let tool = args.tool.prepare()?;
    for target in &args.targets {
        let name = target.to_possible_value().context("every target has a name")?;
        let cpu = name.get_name();
        let folder = args.keep.as_deref().unwrap_or(scratch.path()).join(cpu);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let executables = Build { cache: &cache, tool: &tool, cpu, folder }.executables()?;
        let times = race(&executables, args)?;

        let ratios = || times.iter().map(|(name, [ours, theirs])| (name, ours / theirs));
        let mean = geometric_mean(ratios().map(|(_, ratio)| ratio));
        let (slowest, worst) = ratios().max_by(|a, b| a.1.total_cmp(&b.1)).context("--only matches no kernel")?;
        let row =
            |(name, times): &(String, _)| (name.clone(), vec![Ratio::share("Run time", Unit::Nanoseconds, *times)]);
        println!("### {cpu}\n\n{}| **Worst** | **{worst:.2}** ({slowest}) |\n", Table(times.iter().map(row).collect()));
        too_slow.extend((mean > MAX_MEAN || worst > MAX_WORST).then(|| cpu.to_owned()));
    }
    ensure!(
        too_slow.is_empty(),
        "the mean is above {MAX_MEAN}, or a kernel above {MAX_WORST}, for {}",
        too_slow.join(" and ")
    );
    Ok(())
}

/// Builds the kernels for one processor.
struct Build<'a> {
    cache: &'a Cache,
    tool: &'a Tool,
    cpu: &'a str,
    folder: PathBuf,
}

impl Build<'_> {
    /// Planish's executable and `opt-22`'s, for each of [`CODE_ADDRESSES`].
    fn executables(&self) -> Result<Vec<[PathBuf; 2]>> {
        let objects: Vec<_> = LANGUAGES.par_iter().map(|language| self.objects(language)).collect::<Result<_>>()?;
        let harness = self.folder.join("harness.o");
        command!("clang-22", "-O2", "-c", source("harness.c"), "-o", &harness).run()?;
        let libraries = Program::Rust.link_flags()?;
        let link = |side: usize, address: u32| -> Result<PathBuf> {
            let executable = self.folder.join(format!("{}-{address:x}", ["planish", "opt"][side]));
            let mut link = command!("clang++-22", "-fuse-ld=lld", format!("-Wl,-Ttext={address:#x}"), &harness);
            link.args(objects.iter().map(|pair| &pair[side])).args(&libraries).arg("-o").arg(&executable).run()?;
            Ok(executable)
        };
        CODE_ADDRESSES.par_iter().map(|&address| Ok([link(0, address)?, link(1, address)?])).collect()
    }

    /// One language's kernels after Planish and after `opt-22`.
    fn objects(&self, language: &str) -> Result<[PathBuf; 2]> {
        let input = self.front_end(language)?;
        let peer = self.cache.get(&format!("{}.opt.ll", input.name), input.key, |module| {
            command!("opt-22", "-O2", "-S", &input.path, "-o", module).run().map(drop)
        })?;
        let peer_object =
            self.cache.get(&format!("{}.o", peer.name), peer.key, |object| compile(&peer.path, object))?;

        let file = |extension| self.folder.join(language).with_extension(extension);
        fs::copy(&input.path, file("ll"))?;
        fs::copy(&peer.path, file("opt.ll"))?;
        self.tool.on(&input.path).args([&self.tool.pipeline_flag(), "-S", "-o"]).arg(file("planish.ll")).run()?;
        compile(&file("planish.ll"), &file("o"))?;
        Ok([file("o"), peer_object.path])
    }

    fn front_end(&self, language: &str) -> Result<Artifact> {
        let mut compiler;
        if language == "rs" {
            compiler = command!("rustc", "--crate-type=lib", format!("-Ctarget-cpu={}", self.cpu));
            compiler.args(RUSTC_FLAGS);
        } else {
            compiler = command!("clang-22", "-c", format!("-march={}", self.cpu));
            compiler.args(UNOPTIMIZED).args((language == "cpp").then_some(CXX_STANDARD));
        }
        let kernels = source(&format!("kernels.{language}"));
        let version = command!(compiler.get_program(), "--version").read()?;
        let inputs = (format!("{compiler:?}"), version, read(&kernels)?, read(&source("harness.h"))?);
        self.cache.get(&format!("kernels/{}/{language}", self.cpu), inputs, |module| {
            let bitcode = module.with_extension("bc");
            compiler.arg(&kernels).arg("-o").arg(&bitcode).run()?;
            command!("llvm-dis-22", bitcode, "-o", module).run().map(drop)
        })
    }
}

fn source(name: &str) -> PathBuf {
    workloads().join("kernels").join(name)
}

fn compile(module: &Path, object: &Path) -> Result<()> {
    native::llc(module, 2, object).run_silently().map(drop)
}

/// Runs the executables in turn. Returns each kernel's best nanoseconds on either side.
fn race(executables: &[[PathBuf; 2]], args: &Args) -> Result<Vec<(String, [f64; 2])>> {
    let mut best = Vec::new();
    for pair in (0..args.rounds).flat_map(|_| executables) {
        let [ours, theirs] = pair.each_ref().map(|executable| Command::new(executable).args(&args.only).read());
        keep_best(&mut best, &ours?, &theirs?)?;
    }
    Ok(best)
}

/// Takes in two reports of the harness, which must agree on all but the times.
fn keep_best(best: &mut Vec<(String, [f64; 2])>, ours: &str, theirs: &str) -> Result<()> {
    fn parse(line: &str) -> Option<(&str, &str, f64)> {
        let mut words = line.split(' ');
        Some((words.next()?, words.next()?, words.next()?.parse().ok()?))
    }
    ensure!(ours.lines().count() == theirs.lines().count(), "the two executables ran different kernels");
    for (index, (ours, theirs)) in ours.lines().zip(theirs.lines()).enumerate() {
        let ((name, checksum, our_time), (_, expected, their_time)) =
            parse(ours).zip(parse(theirs)).with_context(|| format!("cannot read `{ours}` or `{theirs}`"))?;
        ensure!(checksum == expected, "{name} gives another result after Planish than after opt-22");
        match best.get_mut(index) {
            Some((_, times)) => *times = [times[0].min(our_time), times[1].min(their_time)],
            None => best.push((name.into(), [our_time, their_time])),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_best_time_of_each_side_and_refuses_a_wrong_result() -> Result<()> {
        let mut best = Vec::new();
        keep_best(&mut best, "c/a 1f 30.0\n", "c/a 1f 10.0\n")?;
        keep_best(&mut best, "c/a 1f 20.0\n", "c/a 1f 15.0\n")?;
        assert_eq!(best, [("c/a".to_owned(), [20.0, 10.0])]);
        assert!(keep_best(&mut best, "c/a 2f 20.0\n", "c/a 1f 15.0\n").is_err());
        Ok(())
    }
}

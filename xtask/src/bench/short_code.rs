//! Timing the short functions of a folder of C, C++ and Rust, after Planish and after `opt-22 -O2`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::placement::{self, Executables};
use super::table::{self, Limits, Ratio, Table};
use crate::cache::{Artifact, Cache, read};
use crate::corpus::program::{CXX_STANDARD, Program, RUSTC_FLAGS, UNOPTIMIZED, files_in, workloads};
use crate::corpus::variant::processor_macros;
use crate::native;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};

/// A processor to compile for.
#[derive(Clone, Copy, ValueEnum)]
pub enum Cpu {
    #[value(name = "x86-64")]
    Baseline,
    #[value(name = "x86-64-v3")]
    V3,
    Native,
}

/// The options that all suites have.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Measure only the functions whose names contain one of these words
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    only: Vec<String>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Run each executable this many times
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Keep the modules, before and after each optimizer, in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// A folder of functions to time.
pub struct Suite {
    /// Its folder in the cache.
    pub name: String,
    /// Where its sources are.
    pub folder: PathBuf,
    /// Writes the C function `measure_all`, which `harness.h` describes.
    pub driver: fn(&[Unit]) -> Result<String>,
    /// A time below this is an error.
    pub least_nanoseconds: f64,
    /// What Planish's times may be, over those of `opt-22`.
    pub limits: Limits,
}

/// One source file after the front end.
pub struct Unit {
    /// The source's name.
    pub file: String,
    /// `c`, `cpp` or `rust`.
    pub language: &'static str,
    /// Its unoptimized IR.
    pub text: String,
}

impl Suite {
    /// Prints a table for each target, and fails if Planish's code is too slow on one.
    pub fn run(&self, targets: &[Cpu], args: &Args) -> Result<()> {
        let cache = Cache::open()?;
        let scratch = cache.scratch()?;
        let tool = args.tool.prepare()?;
        let mut misses = Vec::new();
        for target in targets {
            let name = target.to_possible_value().context("every target has a name")?;
            let cpu = name.get_name();
            let folder = args.keep.as_deref().unwrap_or(scratch.path()).join(cpu);
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            let executables = Build { suite: self, cache: &cache, tool: &tool, cpu, folder }.executables()?;

            let mut rows = Vec::new();
            for (name, times) in race(&executables, args)? {
                ensure!(times[0].min(times[1]) >= self.least_nanoseconds, "{name} is too quick to have been called");
                rows.push((name, vec![Ratio::share("Run time", table::Unit::Nanoseconds, times)]));
            }
            ensure!(!rows.is_empty(), "--only matches nothing");
            println!("### {cpu}\n");
            misses.extend(Table(rows).print_against(self.limits).map(|miss| format!("{cpu}: {miss}")));
        }
        ensure!(misses.is_empty(), "{}", misses.join("\n"));
        Ok(())
    }
}

/// Builds a suite for one processor.
struct Build<'a> {
    suite: &'a Suite,
    cache: &'a Cache,
    tool: &'a Tool,
    cpu: &'a str,
    folder: PathBuf,
}

impl Build<'_> {
    fn executables(&self) -> Result<Executables> {
        let files = files_in(&self.suite.folder)?;
        let sources: Vec<_> = files.iter().filter_map(|file| Some((file, language(file)?))).collect();
        let compiled = sources.par_iter().map(|&(source, language)| self.compile(source, language));
        let (units, objects): (Vec<_>, Vec<_>) = compiled.collect::<Result<_>>()?;

        let driver = self.folder.join("driver.c");
        fs::write(&driver, format!("#include \"harness.h\"\n{}\n", (self.suite.driver)(&units)?))?;
        let mut shared = Vec::new();
        for (source, name) in [(harness_folder().join("harness.c"), "harness.o"), (driver, "driver.o")] {
            let object = self.folder.join(name);
            command!("clang-22", "-O2", "-c", "-I", harness_folder(), source, "-o", &object).run()?;
            shared.push(object.display().to_string());
        }
        shared.extend(Program::Rust.link_flags(self.cache)?);
        placement::link(&objects, &shared, &self.folder)
    }

    /// One source's module, and its objects after Planish and after `opt-22`.
    fn compile(&self, source: &Path, language: &'static str) -> Result<(Unit, [PathBuf; 2])> {
        let name = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let input = self.front_end(source, &name, language)?;
        let peer = self.cache.get(&format!("{}.opt.ll", input.name), input.key, |module| {
            command!("opt-22", "-O2", "-S", &input.path, "-o", module).run().map(drop)
        })?;
        let peer_object = self.cache.get(&format!("{}.o", peer.name), peer.key, |object| llc(&peer.path, object))?;

        let file = |extension| self.folder.join(format!("{name}.{extension}"));
        fs::copy(&input.path, file("ll"))?;
        fs::copy(&peer.path, file("opt.ll"))?;
        self.tool.on(&input.path).args([&self.tool.pipeline_flag(), "-S", "-o"]).arg(file("planish.ll")).run()?;
        llc(&file("planish.ll"), &file("o"))?;
        let objects = [file("o"), peer_object.path];
        Ok((Unit { file: name, language, text: fs::read_to_string(&input.path)? }, objects))
    }

    fn front_end(&self, source: &Path, name: &str, language: &str) -> Result<Artifact> {
        let mut compiler;
        if language == "rust" {
            compiler = command!("rustc", "--crate-type=lib", format!("-Ctarget-cpu={}", self.cpu));
            compiler.args(RUSTC_FLAGS);
        } else {
            compiler = command!("clang-22", "-c", format!("-march={}", self.cpu));
            compiler.args(UNOPTIMIZED).args((language == "cpp").then_some(CXX_STANDARD));
        }
        let mut contents = vec![read(source)?];
        for folder in [&harness_folder(), &self.suite.folder] {
            for file in files_in(folder)?.iter().filter(|file| file.is_file() && self::language(file).is_none()) {
                contents.push(read(file)?);
            }
        }
        let version = command!(compiler.get_program(), "--version").read()?;
        let inputs = (format!("{compiler:?}"), version, processor_macros(self.cpu)?, contents);
        self.cache.get(&format!("{}/{}/{name}.ll", self.suite.name, self.cpu), inputs, |module| {
            if language != "rust" {
                compiler.arg("-I").arg(harness_folder());
            }
            let bitcode = module.with_extension("bc");
            compiler.arg(source).arg("-o").arg(&bitcode).run()?;
            command!("llvm-dis-22", bitcode, "-o", module).run().map(drop)
        })
    }
}

fn language(file: &Path) -> Option<&'static str> {
    match file.extension()?.to_str()? {
        "c" => Some("c"),
        "cpp" => Some("cpp"),
        "rs" => Some("rust"),
        _ => None,
    }
}

fn harness_folder() -> PathBuf {
    workloads().join("harness")
}

fn llc(module: &Path, object: &Path) -> Result<()> {
    native::llc(module, 2, object).run_silently().map(drop)
}

/// Runs the executables in turn. Returns each function's best nanoseconds on either side.
fn race(executables: &Executables, args: &Args) -> Result<Vec<(String, [f64; 2])>> {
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
    ensure!(ours.lines().count() == theirs.lines().count(), "the two executables ran different functions");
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

//! Popular Rust programs, built from clean by `cargo planish` and by plain Cargo.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::bench::measure::{self, TimingArgs};
use crate::bench::table::{Ratio, Table, Unit};
use crate::cache::{Cache, read};
use crate::corpus::workload::{self, Workload};
use crate::corpus::{self, crates};
use crate::process::{Run, command, wrap};

const MOST_RUN_TIME: f64 = 1.02;
const MOST_SIZE: f64 = 1.05;

/// A run is short and noisy beside a build, so each round has several.
const RUNS_PER_ROUND: u32 = 3;

/// What would make the two builds differ from a new user's.
const UNSET: [&str; 6] =
    ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WRAPPER", "CARGO_TARGET_DIR", "MAKEFLAGS", "PLANISH_FLAGS"];

/// Each is built with its own release profile.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Program {
    /// Line tables, and no link-time optimization
    Ripgrep,
    /// Link-time optimization, with one codegen unit
    Fd,
    /// Full debug information, and procedural macros
    Xsv,
}

struct Recipe {
    package: &'static str,
    version: &'static str,
    executable: &'static str,
    /// How many times as fast the build must be, in CPU time and in wall time.
    least_speedups: [f64; 2],
}

impl Program {
    fn recipe(self) -> Recipe {
        let (package, version, executable, least_speedups) = match self {
            Self::Ripgrep => ("ripgrep", crates::RIPGREP_VERSION, "rg", [1.6, 1.5]),
            Self::Fd => ("fd-find", "10.5.0", "fd", [1.4, 1.4]),
            Self::Xsv => ("xsv", "0.13.0", "xsv", [1.4, 1.4]),
        };
        Recipe { package, version, executable, least_speedups }
    }

    /// Writes their inputs to `folder`.
    fn workloads(self, cache: &Cache, folder: &Path) -> Result<Vec<Workload>> {
        let on = |inputs: &[String], commands: &[&str]| {
            let workload = |line: &&str| {
                let words: Vec<_> = line.split(' ').map(String::from).chain(inputs.iter().cloned()).collect();
                Workload::plain(line, &words)
            };
            commands.iter().map(workload).collect()
        };
        Ok(match self {
            Self::Ripgrep => workload::all(cache, corpus::Program::Ripgrep)?,
            Self::Fd => {
                let searches = [r"-j1 ^\d+a.*\.rs$", "-j1 --glob *b?c*", "-j1 --full-path --extension=txt 1.*/2"];
                on(&vec![write_tree(folder)?; 12], &searches)
            }
            Self::Xsv => {
                let commands =
                    ["stats --median --cardinality --jobs=1", "sort --select=word", "search a.*b.*c", "table"];
                on(&[write_table(folder)?], &commands)
            }
        })
    }
}

/// The options of the part `cargo`.
#[derive(clap::Args)]
#[group(id = "cargo")]
#[command(next_help_heading = "For `cargo`")]
pub(super) struct Args {
    /// Only these programs [default: all]
    #[arg(long, value_delimiter = ',', value_name = "PROGRAMS")]
    crates: Vec<Program>,
    /// Also run each program's own tests, by `cargo planish test --release`
    #[arg(long)]
    own_tests: bool,
    /// Take plain Cargo's programs and times from the last run, rather than building them in this one
    #[arg(long)]
    reuse_baseline: bool,
    /// Build in this folder, and keep it
    #[arg(long, value_name = "FOLDER")]
    keep_crates: Option<PathBuf>,
}

/// One clean build.
struct Build {
    executable: PathBuf,
    /// CPU time and wall time.
    seconds: [f64; 2],
}

/// Prints the tables, and fails if a figure misses its target.
pub(super) fn compare(cache: &Cache, planish: &Path, args: &Args, timing: &TimingArgs) -> Result<()> {
    // Inside the checkout, Cargo would take a crate for a stray member of our workspace.
    let scratch = tempfile::tempdir()?;
    let root = std::path::absolute(args.keep_crates.as_deref().unwrap_or(scratch.path()))?;
    let tools = TimedTools::install(planish, scratch.path())?;
    let (mut rows, mut misses) = (Vec::new(), Vec::new());
    let mut splits = String::from(
        "| Program | Front end and the rest | Planish | Code generator | Speed-up with a free optimizer |\n\
         | --- | --- | --- | --- | --- |\n",
    );
    for &program in if args.crates.is_empty() { Program::value_variants() } else { &args.crates } {
        let recipe = program.recipe();
        let project = Project::unpack(cache, &recipe, &root, &timing.cpus)?;
        let theirs = project.baseline(cache, args.reuse_baseline)?;
        let ours = project.build(&tools.cargo())?;

        let [optimizer, code_generator] = tools.take_seconds()?;
        let (rest, ceiling) = (ours.seconds[0] - optimizer, theirs.seconds[0] / (ours.seconds[0] - optimizer));
        let (name, front_end) = (recipe.package, rest - code_generator);
        writeln!(splits, "| {name} | {front_end:.1} s | {optimizer:.1} s | {code_generator:.1} s | {ceiling:.2} |")?;

        let executables = [ours.executable.as_path(), &theirs.executable];
        let workloads = program.workloads(cache, scratch.path())?;
        let run_times = race(&workloads, executables, timing.rounds * RUNS_PER_ROUND)?;
        let sizes = [stripped_size(executables[0], scratch.path())?, stripped_size(executables[1], scratch.path())?];
        let [cpu, wall] = [0, 1].map(|clock| [ours.seconds[clock], theirs.seconds[clock]]);
        let [least_cpu, least_wall] = recipe.least_speedups;
        let columns = [
            (Ratio::speedup("Speed-up, CPU time", cpu), least_cpu..=f64::INFINITY),
            (Ratio::speedup("Speed-up, two cores", wall), least_wall..=f64::INFINITY),
            (Ratio::share("Run time", Unit::Seconds, run_times), 0.0..=MOST_RUN_TIME),
            (Ratio::share("Stripped size", Unit::Kilobytes, sizes), 0.0..=MOST_SIZE),
        ];
        let missed = columns.iter().filter(|(ratio, target)| !target.contains(&ratio.value()));
        misses.extend(missed.map(|(ratio, _)| format!("{name} misses a target. {}: {ratio}", ratio.heading)));
        rows.push((name.to_owned(), columns.map(|(ratio, _)| ratio).into()));

        if args.own_tests {
            match project.test(&tools.cargo()) {
                Ok(passed) => println!("{name} passes its {passed} tests"),
                Err(error) => misses.push(format!("{name}: {error}")),
            }
            tools.take_seconds()?;
        }
    }
    println!("\n{}\n{splits}", Table(rows));
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

/// A copy of a program's source, with its dependencies downloaded.
struct Project<'a> {
    recipe: &'a Recipe,
    folder: PathBuf,
    cpus: &'a [u32],
}

impl<'a> Project<'a> {
    fn unpack(cache: &Cache, recipe: &'a Recipe, root: &Path, cpus: &'a [u32]) -> Result<Self> {
        let folder = root.join(recipe.package);
        ensure!(!folder.exists(), "{} is in the way", folder.display());
        fs::create_dir_all(root)?;
        command!("cp", "-a", crates::source(cache, recipe.package, recipe.version)?, &folder).run()?;
        // This writes a lock file if there is none, so both builds have the same dependencies.
        command!("cargo", "fetch").current_dir(&folder).run()?;
        Ok(Self { recipe, folder, cpus })
    }

    /// Runs `cargo` here, with the words of `line`.
    fn command(&self, cargo: &Command, line: &str) -> Command {
        let mut env = command!("env", "--chdir", &self.folder);
        env.args(UNSET.map(|name| format!("--unset={name}")));
        let mut command = measure::pinned(self.cpus, &wrap(env, cargo));
        command.args(line.split(' '));
        command
    }

    fn build(&self, cargo: &Command) -> Result<Build> {
        self.command(&Command::new("cargo"), "clean --frozen").run()?;
        let start = Instant::now();
        let cpu_seconds = measure::cpu_seconds(&self.command(cargo, "build --release --frozen"))?;
        let executable = self.folder.join("target/release").join(self.recipe.executable);
        Ok(Build { executable, seconds: [cpu_seconds, start.elapsed().as_secs_f64()] })
    }

    fn baseline(&self, cache: &Cache, may_reuse: bool) -> Result<Build> {
        let name = format!("cargo/{}", self.recipe.package);
        if !may_reuse && cache.root().join(&name).exists() {
            fs::remove_dir_all(cache.root().join(&name))?;
        }
        let inputs = (self.recipe.version, read(&self.folder.join("Cargo.lock"))?, command!("rustc", "-V").read()?);
        let kept = cache.get(&name, inputs, |kept| {
            let build = self.build(&Command::new("cargo"))?;
            fs::create_dir(kept)?;
            fs::copy(build.executable, kept.join(self.recipe.executable))?;
            Ok(fs::write(kept.join("seconds"), serde_json::to_vec(&build.seconds)?)?)
        })?;
        let seconds = serde_json::from_slice(&read(&kept.path.join("seconds"))?)?;
        Ok(Build { executable: kept.path.join(self.recipe.executable), seconds })
    }

    /// Returns how many tests there are.
    fn test(&self, cargo: &Command) -> Result<usize> {
        let output = self.command(cargo, "test --release --frozen --no-fail-fast").attempt()?;
        let report = String::from_utf8_lossy(&output.stdout);
        let ending_in =
            |verdict| report.lines().filter(move |line| line.starts_with("test ") && line.ends_with(verdict));
        let passed = ending_in("... ok").count();
        let failed: Vec<_> = ending_in("... FAILED").collect();
        ensure!(failed.is_empty(), "{passed} tests pass, but not these:\n{}", failed.join("\n"));
        ensure!(output.status.success() && passed > 0, "{}", String::from_utf8_lossy(&output.stderr));
        Ok(passed)
    }
}

/// A folder with a copy of `cargo-planish`, and scripts that log the CPU time of each tool that it runs.
struct TimedTools(PathBuf);

impl TimedTools {
    const NAMES: [&str; 2] = ["planish", "lld"];
    const SCRIPT: &str = r#"#!/bin/bash
LC_ALL=C TIMEFORMAT='%3U %3S'
{ time "$0.real" "$@" 2>&99; } 99>&2 2>>"$0.log"
"#;

    fn install(planish: &Path, folder: &Path) -> Result<Self> {
        // It runs the `planish` that is beside it.
        command!("cp", planish.with_file_name("cargo-planish"), folder).run()?;
        let libraries = command!("rustc", "--print=target-libdir").read()?;
        let lld = Path::new(libraries.trim_end()).with_file_name("bin/rust-lld");
        for (name, tool) in Self::NAMES.into_iter().zip([fs::canonicalize(planish)?, lld]) {
            let path = folder.join(name);
            std::os::unix::fs::symlink(tool, path.with_extension("real"))?;
            fs::write(&path, Self::SCRIPT)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        }
        Ok(Self(folder.into()))
    }

    /// `cargo planish`, with these tools.
    fn cargo(&self) -> Command {
        let lld = format!("PLANISH_LLD={}", self.0.join("lld").display());
        command!("env", lld, "PLANISH_STRICT=1", self.0.join("cargo-planish"), "planish")
    }

    /// The CPU time of Planish and of the code generator since the last call.
    fn take_seconds(&self) -> Result<[f64; 2]> {
        let [optimizer, code_generator] = Self::NAMES.map(|name| {
            let log = self.0.join(name).with_extension("log");
            let times = fs::read_to_string(&log).with_context(|| format!("{name} never ran"))?;
            fs::write(log, "")?;
            times.split_whitespace().map(|seconds| Ok(seconds.parse::<f64>()?)).sum::<Result<f64>>()
        });
        Ok([optimizer?, code_generator?])
    }
}

/// For each executable, the sum of the workloads' least CPU times. Both must print the same lines, in any order.
fn race(workloads: &[Workload], executables: [&Path; 2], runs: u32) -> Result<[f64; 2]> {
    let mut totals = [0.0; 2];
    for workload in workloads {
        let [ours, theirs] = executables.map(|executable| {
            let printed = workload.result(&workload.command(executable).run()?.stdout);
            let mut lines: Vec<_> = printed.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
            lines.sort_unstable();
            anyhow::Ok(lines)
        });
        let theirs = theirs?;
        ensure!(theirs.len() > 1, "`{}` prints nothing", workload.name);
        ensure!(ours? == theirs, "`{}` prints something else after Planish", workload.name);

        let mut best = [f64::INFINITY; 2];
        for _ in 0..runs {
            for (best, executable) in best.iter_mut().zip(executables) {
                *best = best.min(measure::cpu_seconds(&workload.command(executable))?);
            }
        }
        totals = [totals[0] + best[0], totals[1] + best[1]];
    }
    Ok(totals)
}

/// In kilobytes.
fn stripped_size(executable: &Path, scratch: &Path) -> Result<f64> {
    let stripped = scratch.join("stripped");
    command!("strip", executable, "-o", &stripped).run()?;
    Ok(fs::metadata(stripped)?.len() as f64 / 1e3)
}

fn random_word(random: &mut fastrand::Rng) -> String {
    (0..random.usize(3..12)).map(|_| random.char('a'..='h')).collect()
}

/// Makes 10,000 empty files, in 100 folders that each ignore some.
fn write_tree(folder: &Path) -> Result<String> {
    let (root, mut random) = (folder.join("tree"), fastrand::Rng::with_seed(1));
    for outer in 0..100 {
        let inner = root.join(outer.to_string());
        fs::create_dir_all(&inner)?;
        fs::write(inner.join(".ignore"), "*.o\n*hh*\n!*a.o\n")?;
        for index in 0..100 {
            let extension = ["rs", "txt", "o"][random.usize(..3)];
            fs::write(inner.join(format!("{index}{}.{extension}", random_word(&mut random))), "")?;
        }
    }
    Ok(root.display().to_string())
}

/// Makes a CSV file of 100,000 rows.
fn write_table(folder: &Path) -> Result<String> {
    let (mut text, mut random) = (String::from("id,word,amount,remark\n"), fastrand::Rng::with_seed(1));
    for id in 0..100_000 {
        let [word, first, second] = [(); 3].map(|()| random_word(&mut random));
        writeln!(text, "{id},{word},{:.2},\"{first}, {second}\"", random.f64() * 1e4)?;
    }
    let path = folder.join("table.csv");
    fs::write(&path, text)?;
    Ok(path.display().to_string())
}

//! GCC's execution tests, built with `planish-cc` and run.

mod catalog;
mod directives;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::cache::{Cache, read};
use crate::harness::Verdict;
use crate::process::{Run, command, excerpt, within};
use crate::tool::ToolArgs;
use catalog::{Language, Test};

/// The tests that are allowed to fail, each with the reason.
const EXPECTED_FAILURES: &str = include_str!("expected-failures.txt");
/// Most tests run for a millisecond, and the longest for a few seconds.
const CPU_SECONDS: u32 = 20;
/// Stops a compiler that hangs or a test that sleeps, with room for a busy machine.
const WALL_SECONDS: u32 = 600;

/// The command line of `suites`.
#[derive(clap::Args)]
#[command(mut_arg("passes", |passes| passes.hide(true)))]
pub struct Args {
    /// Run only the tests whose paths contain one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Run only so many tests, evenly spaced
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The optimization level
    #[arg(long, default_value = "2", value_parser = ["1", "2", "3", "s", "z"])]
    level: String,
    #[command(flatten)]
    tool: ToolArgs,
}

#[derive(Clone, Copy)]
enum Outcome {
    Passed,
    ClangFailsToo,
    ExpectedFailure,
    Failed,
}

/// Runs the chosen tests, and prints a line for each that does not pass and for each suite.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    ensure!(tool.passes.is_none(), "`suites` takes --level, not --passes");
    let cache = Cache::open()?;
    let all = catalog::find(&cache)?;
    let expected_failures = expected_failures(&all)?;
    let runner = Runner { cache, planish: tool.path, level: format!("-O{}", args.level), expected_failures };
    // A compiler that is missing must not look like a verdict on every test.
    for language in [Language::C, Language::Cxx] {
        command!(runner.planish_compiler(language), "--version").run()?;
        command!(language.clang(), "--version").run()?;
    }
    command!("ld.lld-22", "--version").run()?;

    let chosen = choose(&all, args);
    ensure!(!chosen.is_empty(), "no test matches --only");
    let outcomes: Vec<_> =
        chosen.iter().par_bridge().map(|test| Ok((test.suite, runner.judge(test)?))).collect::<Result<_>>()?;
    let mut tallies = BTreeMap::<&str, [usize; 4]>::new();
    for (suite, outcome) in outcomes {
        tallies.entry(suite).or_default()[outcome as usize] += 1;
    }
    for (suite, [passed, clang_fails, expected, failed]) in &tallies {
        println!(
            "suites {suite}: {passed} passed, {clang_fails} not passed by clang either, \
             {expected} expected to fail, {failed} failed"
        );
    }
    let failed: usize = tallies.values().map(|tally| tally[Outcome::Failed as usize]).sum();
    println!("suites: ran {} of {} tests", chosen.len(), all.len());
    ensure!(failed == 0, "suites: {failed} of {} failed", chosen.len());
    Ok(())
}

fn choose<'tests>(all: &'tests [Test], args: &Args) -> Vec<&'tests Test> {
    let matches = |test: &&Test| args.only.is_empty() || args.only.iter().any(|text| test.name.contains(text));
    let matching: Vec<_> = all.iter().filter(matches).collect();
    let count = args.sample.map_or(usize::MAX, |count| count as usize).min(matching.len());
    (0..count).map(|index| matching[index * matching.len() / count]).collect()
}

/// The reason for each test in [`EXPECTED_FAILURES`].
fn expected_failures(all: &[Test]) -> Result<BTreeMap<&'static str, &'static str>> {
    let mut reasons = BTreeMap::new();
    for line in EXPECTED_FAILURES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, reason) = line.split_once(' ').with_context(|| format!("{line} is listed without a reason"))?;
        ensure!(all.iter().any(|test| test.name == name), "{name} is listed as failing, but is no test");
        reasons.insert(name, reason.trim());
    }
    Ok(reasons)
}

struct Runner {
    cache: Cache,
    planish: PathBuf,
    level: String,
    expected_failures: BTreeMap<&'static str, &'static str>,
}

/// How far a test got.
enum Attempt {
    Finished(Verdict),
    /// Planish left the work to clang, and said this.
    FellBack(String),
}

impl Runner {
    fn planish_compiler(&self, language: Language) -> PathBuf {
        self.planish.with_file_name(if language == Language::C { "planish-cc" } else { "planish-cxx" })
    }

    fn judge(&self, test: &Test) -> Result<Outcome> {
        let (name, compiler) = (test.name.as_str(), self.planish_compiler(test.language));
        let (problem, excuse) = match self.attempt(&compiler, test)? {
            Attempt::Finished(Ok(())) => return Ok(Outcome::Passed),
            Attempt::Finished(Err(error)) => (format!("{error:#}"), self.expected_failures.get(name)),
            Attempt::FellBack(messages) => (messages, None),
        };
        if !self.clang_passes(test)? {
            println!("CLANG {name} is not passed by clang either");
            return Ok(Outcome::ClangFailsToo);
        }
        if let Some(reason) = excuse {
            println!("XFAIL {name}: {reason}");
            return Ok(Outcome::ExpectedFailure);
        }
        println!("FAIL  {name}: {problem}\n  {} {} {}", compiler.display(), self.level, test.arguments.join(" "));
        Ok(Outcome::Failed)
    }

    fn clang_passes(&self, test: &Test) -> Result<bool> {
        let name = format!("gcc-verdicts/{}{}", test.name, self.level);
        let verdict = self.cache.get(&name, (&test.arguments, test.archive_key), |file| {
            let passes = matches!(self.attempt(Path::new(test.language.clang()), test)?, Attempt::Finished(Ok(())));
            Ok(fs::write(file, passes.to_string())?)
        })?;
        Ok(read(&verdict.path)? == b"true")
    }

    fn attempt(&self, compiler: &Path, test: &Test) -> Result<Attempt> {
        let scratch = self.cache.scratch()?;
        let executable = scratch.path().join("test");
        let mut compile = within(WALL_SECONDS, &command!(compiler, &self.level, "-fuse-ld=lld", "-o", &executable));
        let compiled = compile.args(&test.arguments).env_remove("PLANISH_FLAGS").attempt()?;
        let messages = excerpt(&compiled.stderr);
        if !compiled.status.success() {
            return Ok(Attempt::Finished(Err(anyhow::anyhow!("it does not build ({})\n{messages}", compiled.status))));
        }
        // With warnings off, a build that succeeds has no other cause to name Planish.
        if String::from_utf8_lossy(&compiled.stderr).lines().any(|line| line.starts_with("planish")) {
            return Ok(Attempt::FellBack(messages));
        }
        let limited = command!("prlimit", format!("--cpu={CPU_SECONDS}"), "--core=0", &executable);
        let status = within(WALL_SECONDS, &limited).current_dir(scratch.path()).attempt()?.status;
        let verdict = || if status.success() { Ok(()) } else { bail!("it fails when run ({status})") };
        Ok(Attempt::Finished(verdict()))
    }
}

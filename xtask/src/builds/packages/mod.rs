//! Building Debian's source packages with their own build systems, and running their own tests.

mod cpython;
mod libsodium;
mod linux;
mod pixman;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::{Builds, CLANG};
use crate::cache::read;
use crate::corpus::debian;
use crate::process::{self, Run, command};

pub(super) use cpython::{CPYTHON, CPYTHON_LTO};
pub(super) use libsodium::LIBSODIUM;
pub(super) use linux::LINUX;
pub(super) use pixman::PIXMAN;

/// Starts both of the notes with which `planish-cc` falls back to clang.
const FALLBACK_NOTE: &str = "planish-cc: note: clang compile";
/// Turns a miscompiled program that never ends into a failure.
const STEP_SECONDS: u32 = 2 * 60 * 60;

/// The recipe for one source package.
pub(super) struct Package {
    /// Debian's name for it.
    name: &'static str,
    configure: fn(&Build) -> Result<()>,
    compile: fn(&Build) -> Result<()>,
    test: fn(&Build) -> Result<TestResults>,
}

/// Builds `package` with `planish-cc` and tests it. Only if some test fails is it also built with clang.
pub(super) fn check(builds: &Builds, package: &Package, configure_only: bool) -> Result<()> {
    let source = debian::source(&builds.cache, package.name)?;
    let build = Build::new(builds, package, &source, "planish-cc")?;
    (package.configure)(&build)?;
    if configure_only {
        return Ok(());
    }
    (package.compile)(&build)?;
    judge(package, &build, || {
        let reference = Build::new(builds, package, &source, CLANG)?;
        (package.configure)(&reference)?;
        (package.compile)(&reference)?;
        Ok(reference)
    })
}

/// Tests a package that `planish-cc` and clang have already built in these folders.
pub(super) fn test_built(builds: &Builds, package: &Package, [ours, theirs]: [&Path; 2]) -> Result<()> {
    let source = debian::source(&builds.cache, package.name)?;
    let build = Build::in_folder(builds, &source, "planish-cc", ours.into())?;
    judge(package, &build, || Build::in_folder(builds, &source, CLANG, theirs.into()))
}

/// Tests `build`, and if some test fails, the `reference` too.
fn judge<'a>(package: &Package, build: &Build, reference: impl FnOnce() -> Result<Build<'a>>) -> Result<()> {
    let results = build.test(package)?;
    let mut problems = build.fallbacks()?;
    if !results.failed.is_empty() {
        let regressions = results.regressions_from(&reference()?.test(package)?);
        problems.extend(regressions.iter().map(|test| format!("{test} does worse than with clang")));
    }
    ensure!(problems.is_empty(), "see {}\n{}", build.log.display(), problems.join("\n"));
    ensure!(!results.passed.is_empty(), "no test passed; see {}", build.log.display());
    Ok(())
}

/// The names of tests. One that was skipped, or did not finish, has failed.
#[derive(Debug, Default, PartialEq)]
struct TestResults {
    passed: BTreeSet<String>,
    failed: BTreeSet<String>,
}

impl TestResults {
    fn add(&mut self, test: &str, passed: bool) {
        if passed { &mut self.passed } else { &mut self.failed }.insert(test.into());
    }

    /// The tests that fail only here, or that pass in `reference` and are not reached here.
    fn regressions_from(&self, reference: &Self) -> BTreeSet<String> {
        self.failed.difference(&reference.failed).chain(reference.passed.difference(&self.passed)).cloned().collect()
    }
}

/// One package's build with one compiler. Its folder and its log are kept until the next such build.
struct Build<'a> {
    builds: &'a Builds,
    compiler: &'a str,
    /// Shared by all builds, so they must not change it.
    source: &'a Path,
    folder: PathBuf,
    log: PathBuf,
}

impl<'a> Build<'a> {
    fn new(builds: &'a Builds, package: &Package, source: &'a Path, compiler: &'a str) -> Result<Self> {
        let folder = builds.cache.root().join("builds").join(package.name).join(compiler);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Self::in_folder(builds, source, compiler, folder)
    }

    fn in_folder(builds: &'a Builds, source: &'a Path, compiler: &'a str, folder: PathBuf) -> Result<Self> {
        let log = folder.with_extension("log");
        File::create(&log)?;
        Ok(Self { builds, compiler, source, folder, log })
    }

    fn test(&self, package: &Package) -> Result<TestResults> {
        let results = (package.test)(self)?;
        let (passed, failed) = (results.passed.len(), results.failed.len());
        println!("      {} with {}: {passed} tests passed, {failed} did not", package.name, self.compiler);
        Ok(results)
    }

    /// For build systems that write into their source tree.
    fn copy_source(&self) -> Result<()> {
        command!("cp", "-a", self.source.join("."), &self.folder).run()?;
        Ok(())
    }

    /// Runs a step that must succeed.
    fn run(&self, step: &mut Command) -> Result<()> {
        if !self.attempt(step)?.0 {
            bail!("{} failed; see {}", step.get_program().display(), self.log.display());
        }
        Ok(())
    }

    /// Runs a step in the build's folder, with `CC` set. Returns whether it succeeded, and what it added to the log.
    fn attempt(&self, step: &mut Command) -> Result<(bool, String)> {
        let mut log = File::options().append(true).open(&self.log)?;
        writeln!(log, "$ {step:?}")?;
        let start = log.metadata()?.len() as usize;
        let mut command = self.builds.within(&self.folder, within_a_step(step))?;
        command.env("CC", self.compiler).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let status = command.status().context("cannot start timeout")?;
        Ok((status.success(), String::from_utf8_lossy(&read(&self.log)?[start..]).into_owned()))
    }

    fn fallbacks(&self) -> Result<Vec<String>> {
        let log = read(&self.log)?;
        Ok(String::from_utf8_lossy(&log).lines().filter(|line| line.contains(FALLBACK_NOTE)).map(Into::into).collect())
    }
}

/// Stops `step` if it seems never to end.
pub(super) fn within_a_step(step: &Command) -> Command {
    process::within(STEP_SECONDS, step)
}

/// The option that has `make` use every core.
fn jobs() -> String {
    format!("-j{}", rayon::current_num_threads())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes names that are separated by commas.
    pub(super) fn results(passed: &str, failed: &str) -> TestResults {
        let names = |names: &str| names.split_terminator(',').map(Into::into).collect();
        TestResults { passed: names(passed), failed: names(failed) }
    }

    #[test]
    fn only_what_clang_does_better_is_a_regression() {
        let (ours, clang) = (results("both,fixed", "neither,broken,new"), results("both,broken,lost", "neither,fixed"));
        assert_eq!(Vec::from_iter(ours.regressions_from(&clang)), ["broken", "lost", "new"]);
    }
}

//! Hunting wrong links with random programs of several files, which must behave with `-flto` as they do without it.

mod generate;
mod program;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::builds::{Builds, CLANG, Linker};
use crate::harness::{self, SeedArgs, Verdict};
use crate::process::{Run, command, within};
use crate::tool::ToolArgs;
use program::{COMPILE, LINK, REFERENCE};

/// Turns a hang into a failure, with room for a debug build on a busy machine.
const STEP_SECONDS: u32 = 120;
const PLANISH: &str = "planish-cc";

/// The command line of `lto`.
#[derive(clap::Args)]
#[command(mut_arg("count", |count| count.default_value("2000")), mut_arg("passes", |passes| passes.hide(true)))]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    #[command(flatten)]
    tool: ToolArgs,
    /// The linkers, which the seeds take in turn
    #[arg(long, value_delimiter = ',', default_value = "bfd,gold,lld")]
    linkers: Vec<Linker>,
}

/// Checks the program of each seed.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    ensure!(tool.passes.is_none(), "`lto` chooses the levels at random, and takes no --passes");
    let mut lld_folder = PathBuf::from(command!(CLANG, "-print-prog-name=ld.lld").read()?.trim());
    lld_folder.pop();
    let hunt = Hunt { args, builds: Builds::new(&tool.path)?, lld_folder };
    let passed: Vec<bool> = args.seeds.range().par_bridge().map(|seed| hunt.try_seed(seed)).collect::<Result<_>>()?;
    let (count, failed) = (passed.len(), passed.iter().filter(|passed| !**passed).count());
    println!("lto: {} of {count} programs behave as they do without link-time optimization", count - failed);
    ensure!(failed == 0, "lto: {failed} of {count} failed");
    Ok(())
}

struct Hunt<'a> {
    args: &'a Args,
    builds: Builds,
    lld_folder: PathBuf,
}

impl Hunt<'_> {
    /// Whether the seed's program passes. If not, it is saved and reported.
    fn try_seed(&self, seed: u64) -> Result<bool> {
        let linker = self.args.linkers[seed as usize % self.args.linkers.len()];
        let scratch = tempfile::tempdir()?;
        let case = Case { builds: &self.builds, folder: scratch.path() };
        generate::program(seed, linker).write(case.folder, &self.lld_folder)?;
        let expected = case.reference();
        let error = match &expected {
            Ok(expected) => {
                match case.build(PLANISH).and_then(|()| case.is_planishs()).and_then(|()| case.prints(expected)) {
                    Ok(()) => return Ok(true),
                    Err(error) => format!("{error:#}"),
                }
            }
            Err(error) => format!("the reference fails: {error:#}"),
        };

        let folder = self.args.seeds.failure_folder("lto", seed)?;
        command!("cp", "-a", case.folder.join("."), &folder).run()?;
        let mut lines = vec![format!("seed {seed} with {linker}: {error}")];
        if let Ok(expected) = &expected {
            fs::write(folder.join("expected"), expected)?;
            lines.extend(case.diagnose(expected)?);
        }
        harness::report("lto", &folder, &lines)?;
        Ok(false)
    }
}

/// A folder with a program's sources and scripts.
struct Case<'a> {
    builds: &'a Builds,
    folder: &'a Path,
}

impl Case<'_> {
    fn command(&self, command: &Command) -> Result<Command> {
        self.builds.within(self.folder, within(STEP_SECONDS, command))
    }

    fn script(&self, name: &str, compiler: &str) -> Result<Command> {
        let mut shell = self.command(&command!("sh", "-e", name))?;
        shell.env("CC", compiler).env("PLANISH_STRICT", "1");
        Ok(shell)
    }

    /// What the program prints without link-time optimization.
    fn reference(&self) -> Result<String> {
        self.script(REFERENCE, "gcc")?.run_silently()?;
        self.command(&Command::new("reference/program"))?.read()
    }

    fn build(&self, compiler: &str) -> Verdict {
        self.script(COMPILE, compiler)?.run_silently()?;
        self.script(LINK, compiler)?.run_silently().map(drop)
    }

    fn is_planishs(&self) -> Verdict {
        crate::builds::ensure_optimized_by_planish(&self.folder.join("lto/program"))
    }

    fn prints(&self, expected: &str) -> Verdict {
        let printed = self.command(&Command::new("lto/program"))?.read()?;
        if let Some((printed, expected)) = printed.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs) {
            anyhow::bail!("it prints `{printed}`, not `{expected}`");
        }
        harness::compare_output(printed.as_bytes(), expected.as_bytes(), 1)
    }

    /// After a failed check, says which pass of the last link is to blame, and whether LLVM does better.
    fn diagnose(&self, expected: &str) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if self.folder.join("lto/program").exists() && self.prints(expected).is_err() {
            let link = |limit: String| {
                self.script(LINK, PLANISH)?.env("PLANISH_FLAGS", format!("-opt-bisect-limit={limit}")).run()
            };
            let log = link("-1".into()).context("cannot bisect the link")?.stderr;
            let fails = |limit: usize| link(limit.to_string()).and_then(|_| self.prints(expected)).is_err();
            lines.push(format!("in the last link, {}", harness::first_bad_run(&log, fails).1));
        }
        lines.push(match self.build(CLANG).and_then(|()| self.prints(expected)) {
            Ok(()) => format!("it passes with {CLANG} -flto"),
            Err(error) => format!("it also fails with {CLANG} -flto: {error:#}"),
        });
        Ok(lines)
    }
}

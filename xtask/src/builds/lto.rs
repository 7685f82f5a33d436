//! Fixed cases of link-time optimization. Each is a script in `workloads/builds/lto/`, and runs with each linker.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::{Builds, fixture};
use crate::corpus::program::files_in;
use crate::jobs;
use crate::process::{Run, command, excerpt, within};

/// Starts a case that takes seconds, or needs a build system.
const SLOW: &str = "# Slow.";
/// Turns a hang into a failure, with room for a debug build on a busy machine.
const CASE_SECONDS: u32 = 600;

/// It displays as its name for `-fuse-ld=`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Linker {
    /// GNU ld
    Bfd,
    /// GNU gold
    Gold,
    /// LLVM's linker
    Lld,
}

impl fmt::Display for Linker {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// Chooses among the cases.
#[derive(clap::Args)]
#[group(id = "lto")]
pub(super) struct Args {
    /// Give `lto` only these cases [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    cases: Vec<String>,
    /// Give `lto` only these linkers
    #[arg(long, value_delimiter = ',', default_value = "bfd,gold,lld")]
    linkers: Vec<Linker>,
    /// Leave the slow cases out of `lto`, and give each of the others one linker, in turn
    #[arg(long)]
    quick: bool,
}

struct Case {
    name: String,
    script: PathBuf,
    linker: Linker,
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} with {}", self.name, self.linker)
    }
}

/// Each case must succeed without a message, and leave no temporary file.
pub(super) fn check(builds: &Builds, args: &Args) -> Result<()> {
    jobs::check_each("lto", &cases(args)?, |case| {
        let (folder, temporary) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let shell = within(CASE_SECONDS, &command!("bash", fixture("lto.bash"), &case.script));
        let mut shell = builds.within(folder.path(), shell)?;
        let output = shell.env("LINKER", case.linker.to_string()).env("TMPDIR", temporary.path()).attempt()?;
        ensure!(output.status.success() && output.stderr.is_empty(), "{}\n{}", output.status, excerpt(&output.stderr));
        let left = files_in(temporary.path())?;
        ensure!(left.is_empty(), "it left {left:?}");
        Ok(())
    })
}

fn cases(args: &Args) -> Result<Vec<Case>> {
    let scripts = files_in(&fixture("lto"))?;
    let name_of = |script: &Path| script.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    for name in &args.cases {
        ensure!(scripts.iter().any(|script| name_of(script) == *name), "`lto` has no case {name}");
    }
    let mut cases = Vec::new();
    for script in &scripts {
        let name = name_of(script);
        let is_chosen = args.cases.is_empty() || args.cases.contains(&name);
        if !is_chosen || args.quick && fs::read_to_string(script)?.starts_with(SLOW) {
            continue;
        }
        let turn = cases.len() % args.linkers.len();
        let linkers = if args.quick { &args.linkers[turn..=turn] } else { &args.linkers };
        cases.extend(linkers.iter().map(|&linker| Case { name: name.clone(), script: script.clone(), linker }));
    }
    ensure!(!cases.is_empty(), "--quick leaves out all of those cases");
    Ok(cases)
}

/// Fails unless the linked file has Planish's mark, so that no check passes on clang's work.
pub fn ensure_optimized_by_planish(file: &Path) -> Result<()> {
    let comments = command!("readelf", "--string-dump=.comment", file).read()?;
    ensure!(comments.contains("Planish"), "the .comment section of {} does not name Planish", file.display());
    Ok(())
}

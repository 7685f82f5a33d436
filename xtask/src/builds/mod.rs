//! `planish-cc` in real builds, beside clang.

mod caches;
mod options;
mod projects;
mod speed;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::cache::Cache;
use crate::corpus::Program;
use crate::corpus::program::workloads;
use crate::jobs;
use crate::tool::ToolArgs;

const CLANG: &str = "clang-22";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Build SQLite with make, and run its workload
    Sqlite,
    /// Build Lua with make, and run its workload
    Lua,
    /// Build zlib with CMake, and run its workload
    Zlib,
    /// Build and run a C++ program with coroutines and exceptions, at every level
    Coroutines,
    /// Run a script from autoconf, which must find what it finds with clang
    Configure,
    /// Compile through ccache in each of its modes, and check that no object is stale
    Ccache,
    /// The same through sccache
    Sccache,
    /// Compare messages, statuses and files with clang's, for many options
    Options,
    /// Time the compilation of sqlite3.c and of Lua beside clang's
    Speed,
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The command line of `builds`.
#[derive(clap::Args)]
#[command(mut_arg("passes", |passes| passes.hide(true)))]
pub struct Args {
    /// What to do [default: everything]
    parts: Vec<Part>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Keep the best of this many timed runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The two CPUs to time on; one-core runs use the first
    #[arg(long, num_args = 2, default_values_t = [0, 1], value_name = "CPU")]
    cpus: Vec<u32>,
}

/// Runs the chosen parts, the timing last and alone.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    ensure!(tool.passes.is_none(), "`builds` uses the levels that its projects ask for, and takes no --passes");
    let builds = Builds::new(&tool.path)?;
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    let checks: Vec<Part> = parts.iter().copied().filter(|&part| part != Part::Speed).collect();
    jobs::check_each("builds", &checks, |part| {
        let scratch = builds.cache.scratch()?;
        let folder = scratch.path();
        match part {
            Part::Sqlite => projects::make(&builds, Program::Sqlite, folder),
            Part::Lua => projects::make(&builds, Program::Lua, folder),
            Part::Zlib => projects::cmake(&builds, folder),
            Part::Coroutines => projects::coroutines(&builds, folder),
            Part::Configure => projects::configure(&builds, folder),
            Part::Ccache => caches::ccache(&builds, folder),
            Part::Sccache => caches::sccache(&builds, folder),
            Part::Options => options::compare(&builds, folder),
            Part::Speed => unreachable!("it is not a check"),
        }
    })?;
    if parts.contains(&Part::Speed) { speed::compare(&builds, args.rounds, &args.cpus) } else { Ok(()) }
}

struct Builds {
    cache: Cache,
    /// A folder with `planish-cc` and `planish-c++`.
    commands: TempDir,
}

impl Builds {
    fn new(planish: &Path) -> Result<Self> {
        let cache = Cache::open()?;
        let commands = cache.scratch()?;
        let compiler = planish.with_file_name("planish-cc");
        let compiler = fs::canonicalize(&compiler).with_context(|| format!("cannot find {}", compiler.display()))?;
        for name in ["planish-cc", "planish-c++"] {
            symlink(&compiler, commands.path().join(name))?;
        }
        Ok(Self { cache, commands })
    }

    /// Makes `command` run in `folder`, with the compilers on its `PATH` and no other setting of the user's.
    fn within(&self, folder: &Path, mut command: Command) -> Result<Command> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.commands.path().into()].into_iter().chain(env::split_paths(&inherited)))?;
        command.current_dir(folder).env_clear().env("PATH", path);
        Ok(command)
    }
}

/// A file or folder that was written for these builds.
fn fixture(name: &str) -> PathBuf {
    workloads().join("builds").join(name)
}

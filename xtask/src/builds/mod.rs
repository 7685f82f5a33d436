//! `planish-cc` in real builds, beside clang.

mod caches;
mod cargo;
mod cargo_settings;
mod distcc;
mod lto;
mod lto_speed;
mod options;
mod packages;
mod profiles;
mod projects;
mod sanitizers;
mod speed;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::bench::measure::TimingArgs;
use crate::cache::Cache;
use crate::corpus::Program;
use crate::corpus::program::workloads;
use crate::jobs;
use crate::tool::ToolArgs;
pub use lto::{Linker, ensure_optimized_by_planish};

pub const CLANG: &str = "clang-22";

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
    /// Compile through a distcc server on loopback, which must give the local object or refuse
    Distcc,
    /// Compare the sanitizers' reports with clang's, for programs with a planted bug
    Sanitizers,
    /// Compare messages, statuses and files with clang's, for many options
    Options,
    /// Link with -flto in many ways, with each linker and each build system
    Lto,
    /// Time whole builds beside clang's, and split that into their stages
    Speed,
    /// Time programs that are built with a profile, beside clang's
    Profiles,
    /// Time whole builds with -flto beside clang's, and run the projects' tests (only if named)
    LtoSpeed,
    /// Build CPython from Debian's source, and run some of its tests (only if named)
    Cpython,
    /// The same with --enable-optimizations --with-lto (only if named)
    CpythonLto,
    /// Build libsodium from Debian's source, and run its tests (only if named)
    Libsodium,
    /// Build pixman from Debian's source, and run its tests (only if named)
    Pixman,
    /// Build a tiny Linux kernel from Debian's source, and run its KUnit tests in QEMU (only if named)
    Linux,
    /// Time clean builds of Rust programs by cargo planish, beside Cargo's (only if named)
    Cargo,
    /// Build and run a small workspace by cargo planish, with each kind of profile and command
    CargoSettings,
}

impl Part {
    fn package(self) -> Option<&'static packages::Package> {
        match self {
            Self::Cpython => Some(&packages::CPYTHON),
            Self::CpythonLto => Some(&packages::CPYTHON_LTO),
            Self::Libsodium => Some(&packages::LIBSODIUM),
            Self::Pixman => Some(&packages::PIXMAN),
            Self::Linux => Some(&packages::LINUX),
            _ => None,
        }
    }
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
    /// What to do [default: all but `cargo`, `lto-speed` and Debian's packages]
    parts: Vec<Part>,
    #[command(flatten)]
    tool: ToolArgs,
    /// What `speed` and `profiles` build [default: lua,opus,leveldb,sqlite], or `lto-speed` [default: lua,zstd,leveldb,cpython]
    #[arg(long, value_delimiter = ',')]
    projects: Vec<speed::Project>,
    /// Give `sanitizers` only one program in this many
    #[arg(long, default_value = "1", value_name = "N")]
    every: NonZeroUsize,
    /// Only download and configure Debian's packages, to check that their tools are installed
    #[arg(long)]
    configure_only: bool,
    #[command(flatten)]
    timing: TimingArgs,
    #[command(flatten)]
    cargo: cargo::Args,
    #[command(flatten)]
    lto: lto::Args,
    #[command(flatten)]
    lto_speed: lto_speed::Args,
}

/// Runs the chosen parts, the timing last and alone.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    ensure!(tool.passes.is_none(), "`builds` uses the levels that its projects ask for, and takes no --passes");
    if args.parts.contains(&Part::Cargo) {
        ensure!(args.parts.len() == 1, "`cargo` runs alone");
        return cargo::compare(&Cache::open()?, &tool.path, &args.cargo, &args.timing);
    }
    let builds = Builds::new(&tool.path)?;
    let mut parts = args.parts.clone();
    if parts.is_empty() {
        let is_default = |part: &&Part| part.package().is_none() && ![Part::Cargo, Part::LtoSpeed].contains(part);
        parts.extend(Part::value_variants().iter().filter(is_default));
    }
    ensure!(
        !(parts.contains(&Part::Cpython) && parts.contains(&Part::CpythonLto)),
        "`cpython` and `cpython-lto` use one folder, so name one at a time"
    );
    let checks: Vec<Part> =
        parts.iter().copied().filter(|part| ![Part::Speed, Part::Profiles, Part::LtoSpeed].contains(part)).collect();
    jobs::check_each("builds", &checks, |part| {
        if let Some(package) = part.package() {
            return packages::check(&builds, package, args.configure_only);
        }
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
            Part::Distcc => distcc::check(&builds),
            Part::Sanitizers => sanitizers::compare(&builds, folder, args.every.get()),
            Part::Options => options::compare(&builds, folder),
            Part::Lto => lto::check(&builds, &args.lto),
            Part::CargoSettings => cargo_settings::check(&tool.path),
            Part::Speed
            | Part::Profiles
            | Part::Cargo
            | Part::LtoSpeed
            | Part::Cpython
            | Part::CpythonLto
            | Part::Libsodium
            | Part::Pixman
            | Part::Linux => {
                unreachable!("handled elsewhere")
            }
        }
    })?;
    let projects_or = |default| if args.projects.is_empty() { default } else { &args.projects[..] };
    let (projects, rounds) = (projects_or(speed::PROJECTS), args.timing.rounds);
    let speed = parts.contains(&Part::Speed).then(|| speed::compare(&builds, projects, rounds));
    let profiles = parts.contains(&Part::Profiles).then(|| profiles::compare(&builds, projects, rounds));
    let lto_speed = parts
        .contains(&Part::LtoSpeed)
        .then(|| lto_speed::compare(&builds, projects_or(lto_speed::PROJECTS), &args.lto_speed, &args.timing));
    speed.into_iter().chain(profiles).chain(lto_speed).collect()
}

/// The commands under test, as a build finds them.
pub struct Builds {
    cache: Cache,
    /// A folder with `planish`, and `planish-cc` under each of its names.
    commands: TempDir,
}

impl Builds {
    pub fn new(planish: &Path) -> Result<Self> {
        let cache = Cache::open()?;
        let commands = cache.scratch()?;
        let compiler = planish.with_file_name("planish-cc");
        let compiler = fs::canonicalize(&compiler).with_context(|| format!("cannot find {}", compiler.display()))?;
        for name in ["planish-cc", "planish-c++", "planish-clang", "planish-clang++"] {
            symlink(&compiler, commands.path().join(name))?;
        }
        symlink(compiler.with_file_name("planish"), commands.path().join("planish"))?;
        Ok(Self { cache, commands })
    }

    /// Makes `command` run in `folder`, with the compilers on its `PATH` and no other setting of the user's.
    pub fn within(&self, folder: &Path, mut command: Command) -> Result<Command> {
        command.current_dir(folder).env_clear().env("PATH", self.path()?);
        Ok(command)
    }

    fn path(&self) -> Result<OsString> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        Ok(env::join_paths([self.commands.path().into()].into_iter().chain(env::split_paths(&inherited)))?)
    }
}

/// A file or folder that was written for these builds.
fn fixture(name: &str) -> PathBuf {
    workloads().join("builds").join(name)
}

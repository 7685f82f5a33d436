//! The CPU time of whole builds beside clang's, and where it goes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::projects::makefile_script;
use super::{Builds, CLANG, fixture};
use crate::bench::measure::cpu_seconds;
use crate::corpus::program::workloads;
use crate::corpus::workload::CPYTHON;
use crate::corpus::{Program, debian};
use crate::process::{Run, command};

/// The C and the C++ compiler of each side. CPython builds with a profile only if the name has `clang` in it.
pub(super) const THEIRS: [&str; 2] = [CLANG, "clang++-22"];
pub(super) const OURS: [&str; 2] = ["planish-clang", "planish-clang++"];

pub(super) const PROJECTS: &[Project] = &[Project::Lua, Project::Opus, Project::Leveldb, Project::Sqlite];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Project {
    Lua,
    Opus,
    Leveldb,
    Sqlite,
    Cpython,
    Zstd,
}

impl Project {
    /// How many times as fast as clang `planish-cc` must build it, if there is a target.
    fn least_speedup(self) -> Option<f64> {
        match self {
            Self::Lua | Self::Opus => Some(1.3),
            Self::Leveldb => Some(1.5),
            Self::Sqlite => Some(2.1),
            Self::Cpython => Some(1.15),
            Self::Zstd => None,
        }
    }

    /// The script that prepares an empty folder, in which `make` then builds it.
    pub(super) fn configure_script(self, builds: &Builds) -> Result<String> {
        let copy = |package| {
            Ok::<_, anyhow::Error>(format!("cp -a '{}/.' .", debian::source(&builds.cache, package)?.display()))
        };
        Ok(match self {
            Self::Lua => makefile_script(builds, Program::Lua)?,
            Self::Sqlite => makefile_script(builds, Program::Sqlite)?,
            Self::Opus => copy("opus")? + "; ./configure --disable-static --disable-doc",
            Self::Leveldb => {
                copy("leveldb")?
                    + "; cmake -DCMAKE_BUILD_TYPE=Release -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF ."
            }
            Self::Cpython => copy("python3.13")? + "; ./configure --without-ensurepip --without-system-libmpdec",
            Self::Zstd => with_workload_script(builds, "libzstd", "zstd")?,
        })
    }

    /// The script that runs its workloads, in the folder in which it was built.
    fn workload_script(self) -> String {
        match self {
            Self::Cpython => format!(
                "for name in {}; do PYTHONHASHSEED=0 ./python -S -P '{}' $name; done",
                CPYTHON.join(" "),
                workloads().join("applications/cpython.py").display()
            ),
            _ => "./program".into(),
        }
    }
}

/// The script that configures one of our CMake projects, which builds Debian's `package` and a workload for it.
pub(super) fn with_workload_script(builds: &Builds, package: &str, project: &str) -> Result<String> {
    Ok(format!(
        "cmake '{}' -DSOURCE='{}' -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' \
         -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_AR=$(command -v llvm-ar-22) -DCMAKE_RANLIB=$(command -v llvm-ranlib-22)",
        fixture(project).display(),
        debian::source(&builds.cache, package)?.display()
    ))
}

/// The least CPU time of the project's workloads in each tree, which take turns. They must print the same.
pub(super) fn race_workload(project: Project, trees: &[Tree; 2], rounds: u32) -> Result<[f64; 2]> {
    let workload = project.workload_script();
    let [ours, theirs] = trees.each_ref().map(|tree| tree.shell(&workload)?.read());
    ensure!(ours? == theirs?, "the workload of {project:?} prints something else");
    let mut best = [f64::INFINITY; 2];
    for _ in 0..rounds {
        for (best, tree) in best.iter_mut().zip(trees) {
            *best = best.min(cpu_seconds(&tree.shell(&workload)?)?);
        }
    }
    Ok(best)
}

/// A folder in which a project is built with one pair of compilers.
pub(super) struct Tree<'a> {
    builds: &'a Builds,
    compilers: [&'a str; 2],
    /// Each is `NAME=VALUE`.
    settings: Vec<String>,
    pub(super) folder: PathBuf,
}

impl<'a> Tree<'a> {
    pub(super) fn new(builds: &'a Builds, parent: &Path, compilers: [&'a str; 2]) -> Result<Self> {
        let folder = parent.join(compilers[0]);
        fs::create_dir(&folder)?;
        Ok(Self { builds, compilers, settings: Vec::new(), folder })
    }

    /// Adds to the environment of every command.
    pub(super) fn with(mut self, settings: impl IntoIterator<Item = String>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// The command holds its own folder and environment, so that it can be wrapped.
    pub(super) fn shell(&self, script: &str) -> Result<Command> {
        let [c, cxx] = self.compilers;
        let mut shell = command!("env", "-i", "-C", &self.folder, format!("PATH={}", self.builds.path()?.display()));
        shell.args(&self.settings).args([&format!("CC={c}"), &format!("CXX={cxx}"), "sh", "-ec", script]);
        Ok(shell)
    }

    /// The CPU time of a clean build, in which no file may go to clang. `setting` is added to the environment.
    fn time_build(&self, setting: &str) -> Result<f64> {
        self.shell("rm -f *.o jobs; ! make -n clean || make clean")?.run()?;
        cpu_seconds(&self.shell(&format!("PLANISH_STRICT=1 {setting} make"))?)
    }
}

/// Prints a row for each project, and fails if one misses its target.
pub(super) fn compare(builds: &Builds, projects: &[Project], rounds: u32) -> Result<()> {
    println!(
        "\n| Build | Speed-up (clang / Planish, s) | Front end | LLVM's optimizer | Planish | Code generator | Rest | Most |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    let mut misses = Vec::new();
    for &project in projects {
        let scratch = builds.cache.scratch()?;
        let (theirs, ours) = (Tree::new(builds, scratch.path(), THEIRS)?, Tree::new(builds, scratch.path(), OURS)?);
        for tree in [&theirs, &ours] {
            tree.shell(&project.configure_script(builds)?)?.run()?;
        }
        let (mut clang, mut planish) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..rounds {
            clang = clang.min(theirs.time_build("CC_PRINT_OPTIONS=1 CC_PRINT_OPTIONS_FILE=$PWD/jobs")?);
            planish = planish.min(ours.time_build("")?);
        }
        let [front_end, llvm, optimizer, code_generator] = split(&theirs)?;
        let (speedup, rest) = (clang / planish, (clang - front_end - llvm - code_generator).max(0.0));
        println!(
            "| {project:?} | {speedup:.2} ({clang:.1} / {planish:.1}) | {front_end:.1} | {llvm:.1} | {optimizer:.1} | \
             {code_generator:.1} | {rest:.1} | {:.2} |",
            clang / (clang - llvm)
        );
        if let Some(least) = project.least_speedup().filter(|&least| speedup < least) {
            misses.push(format!("the speed-up for {project:?} is under {least}"));
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

/// The CPU time of clang's front end, LLVM's optimizer, Planish and the code generator, from running the compiles of the
/// last build in `tree` again, each time one stage further.
fn split(tree: &Tree) -> Result<[f64; 4]> {
    let log = fs::read_to_string(tree.folder.join("jobs"))?;
    let mut scripts = [const { String::new() }; 4];
    for (index, job) in log.lines().filter(|line| line.contains(r#""-cc1""#) && line.contains("-emit-obj")).enumerate()
    {
        let words = || job.split('"');
        let folder =
            words().find_map(|word| word.strip_prefix("-fdebug-compilation-dir=")).context("a job has no folder")?;
        let level = words().rfind(|word| word.starts_with("-O")).unwrap_or("-O0");
        let [module, output] = [format!("{index}.bc"), "output".into()].map(|name| tree.folder.join(name));
        let (module, output) = (module.display(), output.display());
        let stages = [
            format!("{job} -emit-llvm-bc -disable-llvm-passes -o '{module}'"),
            format!("{job} -emit-llvm-bc -o '{output}'"),
            format!("{job} -o '{output}'"),
            format!("planish {level} '{module}' -o '{output}'"),
        ];
        for (script, stage) in scripts.iter_mut().zip(stages) {
            *script += &format!("cd '{folder}'\n{stage}\n");
        }
    }
    let mut seconds = [0.0; 4];
    for (seconds, script) in seconds.iter_mut().zip(scripts) {
        fs::write(tree.folder.join("stage"), script)?;
        *seconds = cpu_seconds(&tree.shell(". ./stage")?)?;
    }
    let [front_end, optimized, whole, planish] = seconds;
    Ok([front_end, optimized - front_end, planish, whole - optimized])
}

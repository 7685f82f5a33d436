//! How fast a program runs when each compiler has built it with a profile of its own.

use anyhow::{Result, ensure};

use super::Builds;
use super::speed::{OURS, Project, THEIRS, Tree, race_workload};
use crate::bench::measure::cpu_seconds;

/// How much slower than clang's our program may be.
const MOST_SLOWDOWN: f64 = 1.03;

/// Builds `program` twice, the second time with the profile of its workload.
const TRAIN_ON_WORKLOAD: &str = "
    make CC=\"$CC -fprofile-generate=profiles\"
    ./program
    llvm-profdata-22 merge profiles -o profile
    make --always-make CC=\"$CC -fprofile-use=profile -Werror=backend-plugin\"";

/// Prints a row for each project that has a workload, and fails if ours is too slow or prints something else.
pub(super) fn compare(builds: &Builds, projects: &[Project], rounds: u32) -> Result<()> {
    println!(
        "\n| With a profile | Run time (Planish / clang, s) | CPU time of the build (Planish / clang, s) |\n|---|---|---|"
    );
    let mut misses = Vec::new();
    for &project in projects {
        let configure = project.configure_script(builds)?;
        let build = match project {
            Project::Lua | Project::Sqlite => format!("{configure}{TRAIN_ON_WORKLOAD}"),
            // It trains on its own tests.
            Project::Cpython => {
                format!("{configure} --enable-optimizations LLVM_PROFDATA=$(command -v llvm-profdata-22); make")
            }
            Project::Opus | Project::Leveldb | Project::Zstd => continue,
        };
        let scratch = builds.cache.scratch()?;
        let trees = [Tree::new(builds, scratch.path(), OURS)?, Tree::new(builds, scratch.path(), THEIRS)?];
        let time_build = |tree: &Tree| cpu_seconds(&tree.shell(&format!("export PLANISH_STRICT=1; {build}"))?);
        let build_seconds = [time_build(&trees[0])?, time_build(&trees[1])?];
        let best = race_workload(project, &trees, rounds)?;
        let cell = |[ours, theirs]: [f64; 2]| format!("{:.2} ({ours:.2} / {theirs:.2})", ours / theirs);
        println!("| {project:?} | {} | {} |", cell(best), cell(build_seconds));
        if best[0] > MOST_SLOWDOWN * best[1] {
            misses.push(format!("{project:?} takes over {MOST_SLOWDOWN} times as long as with clang"));
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

//! How fast a program runs when each compiler has built it with a profile of its own.

use anyhow::{Result, ensure};

use super::Builds;
use super::speed::{OURS, Project, THEIRS, Tree};
use crate::bench::measure::cpu_seconds;
use crate::corpus::program::workloads;
use crate::corpus::workload::CPYTHON;
use crate::process::Run;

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
        let (build, workload) = match project {
            Project::Lua | Project::Sqlite => (format!("{configure}{TRAIN_ON_WORKLOAD}"), "./program".into()),
            // It trains on its own tests.
            Project::Cpython => (
                format!("{configure} --enable-optimizations LLVM_PROFDATA=$(command -v llvm-profdata-22); make"),
                format!(
                    "for name in {}; do PYTHONHASHSEED=0 ./python -S -P '{}' $name; done",
                    CPYTHON.join(" "),
                    workloads().join("applications/cpython.py").display()
                ),
            ),
            Project::Opus | Project::Leveldb => continue,
        };
        let scratch = builds.cache.scratch()?;
        let trees = [Tree::new(builds, scratch.path(), OURS)?, Tree::new(builds, scratch.path(), THEIRS)?];
        let (mut build_seconds, mut outputs, mut best) = (Vec::new(), Vec::new(), [f64::INFINITY; 2]);
        for tree in &trees {
            build_seconds.push(cpu_seconds(&tree.shell(&format!("export PLANISH_STRICT=1; {build}"))?)?);
            outputs.push(tree.shell(&workload)?.read()?);
        }
        ensure!(outputs[0] == outputs[1], "the workload of {project:?} prints something else");
        for _ in 0..rounds {
            for (best, tree) in best.iter_mut().zip(&trees) {
                *best = best.min(cpu_seconds(&tree.shell(&workload)?)?);
            }
        }
        let cell = |[ours, theirs]: [f64; 2]| format!("{:.2} ({ours:.2} / {theirs:.2})", ours / theirs);
        println!("| {project:?} | {} | {} |", cell(best), cell([build_seconds[0], build_seconds[1]]));
        if best[0] > MOST_SLOWDOWN * best[1] {
            misses.push(format!("{project:?} takes over {MOST_SLOWDOWN} times as long as with clang"));
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("\n"));
    Ok(())
}

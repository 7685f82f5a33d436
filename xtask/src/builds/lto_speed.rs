//! Whole builds with `-flto` beside clang's: their CPU time, the cost of the main link, and the speed of the result.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::lto::{Linker, ensure_optimized_by_planish};
use super::speed::{self, OURS, Project, THEIRS, Tree};
use super::{Builds, packages};
use crate::bench::measure::{self, Cost, TimingArgs, cpu_seconds};
use crate::bench::table::{Limits, Ratio, Table, Unit, geometric_mean};
use crate::corpus::{Program, debian};
use crate::process::Run;

/// The least speed-ups, as geometric means: of the whole build, of the link, and of the link over ThinLTO's.
const LEAST_SPEEDUPS: [f64; 3] = [1.5, 2.5, 1.0];
const MOST_MEMORY: f64 = 0.6;
const RUN_TIME_LIMITS: Limits = Limits { mean: 1.0, worst: 1.08 };

/// Links that take clang longer than this are timed once, as part of the build.
const SHORT_LINK_SECONDS: f64 = 8.0;
/// A run is short and noisy beside a build, so each round has several.
const RUNS_PER_ROUND: u32 = 3;

pub(super) const PROJECTS: &[Project] = &[Project::Lua, Project::Zstd, Project::Leveldb, Project::Cpython];

/// The options of `lto-speed`.
#[derive(clap::Args)]
#[group(id = "lto-speed")]
pub(super) struct Args {
    /// The linker on Planish's side of `lto-speed`
    #[arg(long, default_value = "lld")]
    linker: Linker,
    /// Leave the projects' own tests out of `lto-speed`
    #[arg(long)]
    speed_only: bool,
    /// The unpacked test suite of Lua 5.4, which is published apart from its source
    #[arg(long, value_name = "FOLDER")]
    lua_tests: Option<PathBuf>,
}

/// How to build a project in steps. The scripts find the options in `CFLAGS`, `CXXFLAGS` and `LDFLAGS`.
struct Recipe {
    configure: String,
    /// Results of configuring that may differ only in the compiler's name.
    same_on_both_sides: &'static [&'static str],
    /// The result of the main link.
    program: &'static str,
    /// The targets that make all of that link's inputs.
    inputs: &'static str,
    /// Prints that link's command.
    show_link: &'static str,
    /// Variables for `make` that let ThinLTO's side use the tools that clang's side has built.
    borrowed_tools: &'static str,
}

impl Recipe {
    fn new(builds: &Builds, project: Project) -> Result<Self> {
        let by_cmake = |configure| Self {
            configure,
            same_on_both_sides: &[],
            program: "program",
            inputs: "inputs",
            show_link: "cat CMakeFiles/program.dir/link.txt",
            borrowed_tools: "",
        };
        Ok(match project {
            Project::Lua => Self { show_link: "make -n program", ..by_cmake(project.configure_script(builds)?) },
            Project::Zstd => by_cmake(project.configure_script(builds)?),
            Project::Leveldb => by_cmake(speed::with_workload_script(builds, "leveldb", "leveldb")?),
            // The sides share the answers of `configure`, less those that name the compiler and two that act
            // differently when they are cached.
            Project::Cpython => Self {
                configure: format!(
                    "unset CFLAGS CXXFLAGS LDFLAGS; touch ../../config.cache
                     sed -Ei '/^ac_cv_env_|clang|gcc_asm_for_x64|no_as_needed/d' ../../config.cache
                     {} --cache-file=../../config.cache AR=llvm-ar-22",
                    project.configure_script(builds)?
                ),
                same_on_both_sides: &["Makefile", "pyconfig.h"],
                program: "python",
                inputs: "Programs/python.o libpython3.13.a",
                show_link: "make -n python",
                borrowed_tools: "FREEZE_MODULE_BOOTSTRAP=../../full/clang-22/Programs/_freeze_module FREEZE_MODULE_BOOTSTRAP_DEPS= \
                                 PYTHON_FOR_FREEZE=../../full/clang-22/_bootstrap_python FREEZE_MODULE_DEPS=",
            },
            Project::Opus | Project::Sqlite => bail!("`lto-speed` has no recipe for {project:?}"),
        })
    }
}

/// One project, built by Planish and by clang. The folders stay until the next run.
struct Comparison<'a> {
    project: Project,
    trees: [Tree<'a>; 2],
    /// The speed-ups of [`LEAST_SPEEDUPS`], and then the share of memory.
    build: Vec<Ratio>,
    run_time: Ratio,
}

/// Prints the figures and runs the projects' tests. Fails at the end if any of that went wrong, or a target is missed.
pub(super) fn compare(builds: &Builds, projects: &[Project], args: &Args, timing: &TimingArgs) -> Result<()> {
    let (mut comparisons, mut problems) = (Vec::new(), Vec::new());
    for &project in projects {
        match measure(builds, project, args.linker, timing) {
            Ok(comparison) => comparisons.push(comparison),
            Err(error) => problems.push(format!("{project:?}: {error:#}")),
        }
    }

    let (mut build_rows, mut run_rows, mut built) = (Vec::new(), Vec::new(), Vec::new());
    for Comparison { project, trees, build, run_time } in comparisons {
        build_rows.push((format!("{project:?}"), build));
        run_rows.push((format!("{project:?}"), vec![run_time]));
        built.push((project, trees));
    }
    let table = Table(build_rows);
    println!("\n{table}");
    problems.extend(misses(&table));
    problems.extend(Table(run_rows).print_against(RUN_TIME_LIMITS));

    for (project, trees) in built.iter().filter(|_| !args.speed_only) {
        if let Err(error) = run_own_tests(builds, *project, trees, args.lua_tests.as_deref()) {
            problems.push(format!("the tests of {project:?}: {error:#}"));
        }
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(())
}

fn measure<'a>(builds: &'a Builds, project: Project, linker: Linker, timing: &TimingArgs) -> Result<Comparison<'a>> {
    let recipe = Recipe::new(builds, project)?;
    let root = builds.cache.root().join("builds/lto-speed").join(format!("{project:?}").to_lowercase());
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    let tree = |kind: &str, compilers, linker: Linker, make_variables: &str| -> Result<_> {
        fs::create_dir_all(root.join(kind))?;
        // CPython would add -O3 and -g.
        let flags = format!("-O2 -g0 -flto={kind}");
        let settings = [
            format!("CFLAGS={flags}"),
            format!("CXXFLAGS={flags}"),
            format!("LDFLAGS={flags} -fuse-ld={linker}"),
            format!("MAKEFLAGS={make_variables}"),
            "PLANISH_STRICT=1".into(),
        ];
        let tree = Tree::new(builds, &root.join(kind), compilers)?.with(settings);
        tree.shell(&recipe.configure)?.run()?;
        Ok(tree)
    };
    let theirs = tree("full", THEIRS, Linker::Lld, "")?;
    let ours = tree("full", OURS, linker, "")?;
    let thin = tree("thin", THEIRS, Linker::Lld, recipe.borrowed_tools)?;
    for name in recipe.same_on_both_sides {
        let [ours, theirs] = [&ours, &theirs].map(|tree| fs::read_to_string(tree.folder.join(name)));
        let ours = ours?.replace(OURS[1], THEIRS[1]).replace(OURS[0], THEIRS[0]);
        ensure!(ours == theirs?, "the sides were configured differently: see their {name}");
    }

    // The main link is a step of its own, so that it is timed alone and still counts towards the build.
    let make_inputs = |tree: &Tree| -> Result<f64> {
        let seconds = cpu_seconds(&tree.shell(&format!("make -j2 {}", recipe.inputs))?)?;
        let link = tree.shell(recipe.show_link)?.read()?;
        ensure!(link.trim().lines().count() == 1, "the link is not one command:\n{link}");
        fs::write(tree.folder.join("link.sh"), link)?;
        Ok(seconds)
    };
    let mut seconds = [make_inputs(&ours)?, make_inputs(&theirs)?];
    make_inputs(&thin)?;
    let [our_link, their_link, thin_link] = [&ours, &theirs, &thin].map(|tree| tree.shell(". ./link.sh"));
    let links = [&our_link?, &their_link?, &thin_link?];
    let first = measure::race(1, &timing.cpus, links)?;
    let rounds = if first[1].seconds < SHORT_LINK_SECONDS { timing.rounds - 1 } else { 0 };
    let others = measure::race(rounds, &timing.cpus, links)?;
    let [our_link, their_link, thin_link]: [Cost; 3] = std::array::from_fn(|side| first[side].min(others[side]));

    for ((seconds, link), tree) in seconds.iter_mut().zip(first).zip([&ours, &theirs]) {
        let linked_at = || fs::metadata(tree.folder.join(recipe.program))?.modified();
        let before = linked_at()?;
        *seconds += link.cpu_seconds + cpu_seconds(&tree.shell("make -j2")?)?;
        ensure!(linked_at()? == before, "`make` linked {} again, and so that would count twice", recipe.program);
    }
    ensure_optimized_by_planish(&ours.folder.join(recipe.program))?;

    let trees = [ours, theirs];
    let run_seconds = speed::race_workload(project, &trees, RUNS_PER_ROUND * timing.rounds)?;
    let build = vec![
        Ratio::speedup("Whole build, CPU time", seconds),
        Ratio::speedup("Link, wall time", [our_link.seconds, their_link.seconds]),
        Ratio::speedup("Link, over ThinLTO's", [our_link.seconds, thin_link.seconds]),
        Ratio::share("Link's peak memory", Unit::Megabytes, [our_link.megabytes, their_link.megabytes]),
    ];
    let run_time = Ratio::share("Run time", Unit::Seconds, run_seconds);
    let figures: Vec<_> = build.iter().chain([&run_time]).map(Ratio::to_string).collect();
    println!("      {project:?}: {}", figures.join(", "));
    Ok(Comparison { project, trees, build, run_time })
}

/// The targets that the means of the builds' table miss.
fn misses(Table(rows): &Table) -> Vec<String> {
    let Some((_, columns)) = rows.first() else { return Vec::new() };
    let mut misses = Vec::new();
    for (column, Ratio { heading, .. }) in columns.iter().enumerate() {
        let mean = geometric_mean(rows.iter().map(|(_, ratios)| ratios[column].value()));
        match LEAST_SPEEDUPS.get(column) {
            Some(&least) if mean < least => {
                misses.push(format!("{heading}: the speed-up, {mean:.3}, is under {least}"))
            }
            None if mean > MOST_MEMORY => {
                misses.push(format!("{heading}: the mean, {mean:.3}, is above {MOST_MEMORY}"))
            }
            _ => {}
        }
    }
    misses
}

/// Builds what the tests need from the objects in Planish's tree, and runs them.
fn run_own_tests(
    builds: &Builds,
    project: Project,
    [ours, theirs]: &[Tree; 2],
    lua_tests: Option<&Path>,
) -> Result<()> {
    let script = match project {
        Project::Cpython => return packages::test_built(builds, &packages::CPYTHON, [&ours.folder, &theirs.folder]),
        Project::Lua => {
            let tests = lua_tests.context("they are not in its source; give their folder by --lua-tests")?;
            let tests = tests.canonicalize().with_context(|| format!("cannot find {}", tests.display()))?;
            // The crate lacks the interpreter's `main`, and the workload's object has the same name.
            format!(
                "$CC $LDFLAGS {} -I'{}' '{}' $(ls *.o | grep -vx lua.o) -lm -o lua; cp -r '{}' tests; cd tests; ../lua -e_port=true all.lua",
                Program::Lua.library_flags().join(" "),
                Program::Lua.library_folder(&builds.cache)?.display(),
                debian::source(&builds.cache, "lua5.4")?.join("src/lua.c").display(),
                tests.display()
            )
        }
        _ => "mkdir tmp; TEST_TMPDIR=$PWD/tmp make -j2 check".into(),
    };
    let log = ours.folder.with_extension("log");
    let mut tests = packages::within_a_step(&ours.shell(&format!("exec >'{}' 2>&1; {script}", log.display()))?);
    ensure!(tests.attempt()?.status.success(), "they failed; see {}", log.display());
    println!("      {project:?} passes its tests");
    Ok(())
}

#[test]
fn each_column_has_its_target() {
    let table = |[build, link, thin, memory]: [f64; 4]| {
        let speedups =
            [("build", build), ("link", link), ("thin", thin)].map(|(name, it)| Ratio::speedup(name, [1.0, it]));
        let row = speedups.into_iter().chain([Ratio::share("memory", Unit::Megabytes, [memory, 1.0])]).collect();
        Table(vec![(String::new(), row)])
    };
    assert!(misses(&table([1.51, 2.51, 1.01, 0.59])).is_empty());
    assert_eq!(misses(&table([1.49, 2.49, 0.99, 0.61])).len(), 4);
}

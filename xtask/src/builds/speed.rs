//! Compile times, end to end: one huge file, and a project of small ones.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Builds, CLANG, projects};
use crate::bench::measure;
use crate::corpus::Program;
use crate::process::command;

/// How many times as fast as clang `planish-cc` must compile SQLite.
const LEAST_SPEEDUP: f64 = 1.6;

pub(super) fn compare(builds: &Builds, rounds: u32, cpus: &[u32]) -> Result<()> {
    let (scratch, ours) = (builds.cache.scratch()?, builds.commands.path().join("planish-cc"));
    let row = |work: &str, cores: usize, with: &dyn Fn(&Path) -> Result<Command>| -> Result<f64> {
        let costs = measure::race(rounds, &cpus[..cores], [&with(&ours)?, &with(Path::new(CLANG))?])?;
        let [ours, clang] = costs.map(|cost| cost.seconds);
        println!("| {work} | {cores} | {:.2} ({ours:.1} s / {clang:.1} s) |", clang / ours);
        Ok(clang / ours)
    };
    let (source, object) = (Program::Sqlite.library_folder(&builds.cache)?.join("sqlite3.c"), scratch.path().join("o"));
    let sqlite = |compiler: &Path| Ok(command!(compiler, "-O2", "-c", &source, "-o", &object));
    let lua = |compiler: &Path| {
        let mut make = projects::make_command(builds, Program::Lua)?;
        make.args(["--always-make", "-j2", "-C"]).arg(scratch.path()).arg(format!("CC={}", compiler.display()));
        Ok(make)
    };

    println!("\n| Work | Cores | Speed-up |\n|---|---|---|");
    row("`-O2 -c sqlite3.c`", 1, &sqlite)?;
    let speedup = row("`-O2 -c sqlite3.c`", 2, &sqlite)?;
    row("Lua, by `make -j2`", 2, &lua)?;
    ensure!(speedup >= LEAST_SPEEDUP, "the speed-up for SQLite on two cores is under {LEAST_SPEEDUP}");
    Ok(())
}

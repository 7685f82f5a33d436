//! How fast short, everyday routines run after Planish, beside the same routines after `opt-22 -O2`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::short_code::{self, Cpu, Suite, Unit};
use super::table::Limits;
use crate::cache::digest;
use crate::corpus::program::workloads;

/// The command line of `bench routines`.
#[derive(clap::Args)]
pub struct Args {
    /// Measure the routines in this folder instead of the project's
    folder: Option<PathBuf>,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "x86-64,native")]
    targets: Vec<Cpu>,
    #[command(flatten)]
    common: short_code::Args,
}

/// Prints a table for each target, and fails if Planish's code is too slow on one.
pub fn run(args: &Args) -> Result<()> {
    let (name, folder, limits) = match &args.folder {
        None => ("routines".into(), workloads().join("routines"), Limits { mean: 0.97, worst: 1.2 }),
        Some(folder) => {
            let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
            (format!("routines-{:016x}", digest(&folder)), folder, Limits { mean: 1.03, worst: f64::INFINITY })
        }
    };
    Suite { name, folder, driver, least_nanoseconds: 0.0, limits }.run(&args.targets, &args.common)
}

fn driver(units: &[Unit]) -> Result<String> {
    let mut calls = String::new();
    for unit in units {
        for name in routines_in(&unit.text).with_context(|| format!("in {}", unit.file))? {
            writeln!(calls, "Routine routine_{name}; measure_routine(\"{}/{name}\", routine_{name});", unit.language)?;
        }
    }
    ensure!(!calls.is_empty(), "no function's name starts with `routine_`");
    Ok(format!("void measure_all(void) {{\n{calls}}}\n"))
}

/// The names, without the prefix, of the routines that a module defines. Rust promises no calling convention, so
/// this makes sure of the one that it used.
fn routines_in(module: &str) -> Result<Vec<&str>> {
    let definition = Regex::new(r"^define (.*) @routine_(\w+)\((.*)\) ")?;
    let parameters = Regex::new(r"^ptr [^%]*%[^,]*, i64 [^%]*%[^,]*$")?;
    let mut names = Vec::new();
    for found in module.lines().filter_map(|line| definition.captures(line)) {
        let [result, name, list] = [1, 2, 3].map(|group| found.get(group).map_or("", |part| part.as_str()));
        ensure!(
            result.ends_with("i64") && !result.contains("internal") && parameters.is_match(list),
            "routine_{name} must be public, take a pointer and a length, and return 64 bits"
        );
        names.push(name);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_routines_and_refuses_another_signature() -> Result<()> {
        let module = "define noundef i64 @routine_a(ptr captures(address, read_provenance) %d.0, i64 range(i64 0, 9) %d.1) #0 {\n\
                      define i64 @helper(ptr %0, i64 %1) {\n\
                      declare i64 @routine_b(ptr, i64) #1\n";
        assert_eq!(routines_in(module)?, ["a"]);
        assert!(routines_in("define i32 @routine_a(ptr %0, i64 %1) {").is_err());
        assert!(routines_in("define i64 @routine_a(ptr %0, i64 %1, i64 %2) {").is_err());
        Ok(())
    }
}

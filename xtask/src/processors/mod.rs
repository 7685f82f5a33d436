//! Generates the tables of processors and their features.
//!
//! LLVM's headers have them for only some targets, so a small program asks its library.
//! `crates/planish-target/src/table.rs` reads the tables and describes their layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use anyhow::{Result, bail, ensure};

use crate::process::{Run, command};

/// The name of each table, and a triple of its family.
const FAMILIES: [(&str, &str); 7] = [
    ("aarch64", "aarch64"),
    ("loongarch", "loongarch64"),
    ("powerpc", "powerpc64le"),
    ("riscv", "riscv64"),
    ("systemz", "s390x"),
    ("webassembly", "wasm32"),
    ("x86", "x86_64"),
];

/// LLVM files these under tuning, but code that asks for one is wrong without it.
const NOT_TUNING: [&str; 2] = ["strict-align", "zcz-fp-workaround"];

/// The tuning that Planish consults. The tables leave out the rest of each processor's.
const CONSULTED: [&str; 1] = ["prefer-256-bit"];

/// The command line of `cargo xtask processors`.
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a committed table is stale
    #[arg(long)]
    check: bool,
}

/// Regenerates the tables, or checks that they are fresh.
pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (source, dump) = (crate::workspace().join("xtask/src/processors/dump.cpp"), scratch.path().join("dump"));
    let flags = command!("llvm-config-22", "--cxxflags", "--ldflags", "--libs").read()?;
    command!("clang++-22", source, "-o", &dump).args(flags.split_whitespace()).run()?;

    for (family, triple) in FAMILIES {
        let content = table(&command!(&dump, triple).read()?)?;
        let path = crate::workspace().join(format!("crates/planish-target/src/tables/{family}.txt"));
        if args.check {
            ensure!(fs::read_to_string(&path)? == content, "{} is stale: run `cargo xtask processors`", path.display());
        } else {
            fs::write(&path, content)?;
        }
    }
    println!("{} families", FAMILIES.len());
    Ok(())
}

/// Lists of features, by the name of the feature or processor that brings them.
type Lists<'a> = BTreeMap<&'a str, Vec<&'a str>>;

fn table(dump: &str) -> Result<String> {
    let (mut features, mut processors, mut tunings) = (Lists::new(), Lists::new(), Lists::new());
    for line in dump.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["feature", name, ref list @ ..] => features.insert(name, list.to_vec()),
            ["processor", name, ref list @ ..] => processors.insert(name, list.to_vec()),
            ["tuning", name, ref list @ ..] => tunings.insert(name, list.to_vec()),
            _ => bail!("cannot read `{line}`"),
        };
    }
    // A feature is mere tuning if processors are tuned with it, and none is defined by it.
    let (defining, tuning) = (implied_by(&processors, &features), implied_by(&tunings, &features));
    let is_tuning = |name| tuning.contains(name) && !defining.contains(name) && !NOT_TUNING.contains(&name);

    let mut table = String::from("# LLVM 22's features and processors. Written by `cargo xtask processors`.\n");
    let features = features.iter().map(|row| (if is_tuning(*row.0) { "tuning" } else { "feature" }, row));
    for (kind, (name, list)) in features.chain(processors.iter().map(|row| ("processor", row))) {
        writeln!(table, "{}", format!("{kind} {name}: {}", list.join(" ")).trim_end())?;
    }
    for (name, list) in &mut tunings {
        list.retain(|feature| CONSULTED.contains(feature));
        if !list.is_empty() {
            writeln!(table, "tuned {name}: {}", list.join(" "))?;
        }
    }
    Ok(table)
}

/// The features in any of `lists`, and all that they imply.
fn implied_by<'a>(lists: &Lists<'a>, features: &Lists<'a>) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut pending: Vec<&str> = lists.values().flatten().copied().collect();
    while let Some(feature) = pending.pop() {
        if found.insert(feature) {
            pending.extend(&features[feature]);
        }
    }
    found
}

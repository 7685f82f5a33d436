//! A small workspace that checks itself, built by `cargo planish` with each kind of setting.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::fixture;
use crate::cache::read;
use crate::process::{Run, command};

const WITH_LINES: &str = "All is well, with lines";
const WITHOUT_LINES: &str = "All is well, without lines";

/// Settings of the release profile, other variables, Cargo's command, and what that must print.
const CASES: &[(&[&str], &[&str], &str, &str)] = &[
    (&["debug=true"], &["STEPS=500"], "run --release", WITH_LINES),
    (&["debug=true", "lto=true", "codegen-units=1"], &[], "run --release", WITH_LINES),
    (&["lto='thin'", "panic='abort'", "strip=true", "opt-level='z'"], &[], "run --release", WITHOUT_LINES),
    (&["lto='off'", "debug='line-tables-only'", "opt-level=1", "incremental=true"], &[], "run --release", WITH_LINES),
    (
        &["opt-level='s'", "debug=1"],
        &["RUSTFLAGS=-Ctarget-cpu=native -Crelocation-model=static -Ctarget-feature=+crt-static"],
        "run --release --target=host-tuple",
        WITH_LINES,
    ),
    (&["opt-level=2"], &[], "test --release", "src/lib.rs - (line 1) ... ok"),
    (&["opt-level=2"], &[], "bench --bench=twin", "The twin of 1 is 4"),
    (&["opt-level=2"], &[], "install --path=. --root=installed", ""),
];

pub(super) fn check(planish: &Path) -> Result<()> {
    // Inside the checkout, Cargo would read our own configuration.
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("it's a workspace");
    command!("cp", "-a", fixture("crates"), &folder).run()?;
    let subcommand = fs::canonicalize(planish)?.with_file_name("cargo-planish");
    for &(profile, variables, line, expected) in CASES {
        let mut cargo = command!("env", "--unset=CARGO_TARGET_DIR", "--unset=CARGO_INCREMENTAL", "PLANISH_STRICT=1");
        cargo.args(variables).arg(&subcommand).arg("planish").args(line.split(' ')).current_dir(&folder);
        cargo.args(profile.iter().map(|setting| format!("--config=profile.release.{setting}")));
        let printed = cargo.read()?;
        ensure!(printed.contains(expected), "`cargo planish {line}` with {profile:?} printed:\n{printed}");
    }
    let installed = folder.join("installed/bin/program");
    read(&installed)?.find("Planish version").context("the installed program does not name Planish")?;
    ensure!(command!("env", installed).read()?.contains(WITHOUT_LINES), "the installed program prints something else");
    Ok(())
}

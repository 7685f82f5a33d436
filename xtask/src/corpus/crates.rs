//! Sources from crates.io, and a Rust program from there as a single module.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::Variant;
use super::program::files_in;
use crate::cache::Cache;
use crate::process::{Run, command};

pub const RIPGREP_VERSION: &str = "15.2.0";
/// With these, rustc merges every crate and `std` into one module, and neither optimizes nor compiles it.
pub const WHOLE_PROGRAM_FLAGS: [&str; 4] =
    ["-Copt-level=2", "-Cno-prepopulate-passes", "-Clinker-plugin-lto", "-Clinker=true"];
/// Naming the target keeps the flags away from build scripts.
const TARGET: &str = "x86_64-unknown-linux-gnu";

/// Has cargo fetch a crate from whichever registry it is set up for, and returns its folder.
pub fn source(cache: &Cache, package: &str, version: &str) -> Result<PathBuf> {
    let sources = cache.get(&format!("sources/{package}"), version, |sources| {
        let project = cache.scratch()?;
        let (manifest, vendor) = (project.path().join("Cargo.toml"), project.path().join("vendor"));
        let contents = format!(
            "package = {{ name = 'fetch', edition = '2024' }}\n\
             lib.path = 'unused.rs'\n\
             dependencies.{package} = {{ version = '={version}', default-features = false }}\n\
             [workspace]\n"
        );
        fs::write(&manifest, contents)?;
        command!("cargo", "vendor", "--respect-source-config", "--manifest-path", manifest, &vendor).run()?;
        Ok(fs::rename(vendor.join(package), sources)?)
    })?;
    Ok(sources.path)
}

/// Writes all of ripgrep, with the dependencies that its lock file names, to `module`.
pub fn compile_ripgrep(cache: &Cache, variant: Variant, debug: bool, module: &Path) -> Result<()> {
    // Inside the checkout, cargo would take the crate for a stray member of our workspace.
    let scratch = tempfile::tempdir()?;
    let (project, target) = (scratch.path().join("ripgrep"), scratch.path().join("target"));
    command!("cp", "-a", source(cache, "ripgrep", RIPGREP_VERSION)?, &project).run()?;

    let flags: Vec<_> = WHOLE_PROGRAM_FLAGS.into_iter().chain(variant.rustc_flag()).collect();
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--release", "--locked", "--bin=rg", "--target", TARGET, "--target-dir"]).arg(&target);
    for setting in ["lto='fat'", "codegen-units=1", if debug { "debug=true" } else { "debug=false" }] {
        cargo.args(["--config", &format!("profile.release.{setting}")]);
    }
    cargo.args(["--", "--emit=llvm-bc"]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.current_dir(project).run()?;

    let files = files_in(&target.join(TARGET).join("release/deps"))?;
    let merged = files.iter().find(|file| file.extension().is_some_and(|extension| extension == "bc"));
    // Most of what was merged is never used, and `std` comes with debug info.
    let mut prune = command!("opt-22", "-passes=globaldce", merged.context("rustc wrote no bitcode")?, "-o", module);
    prune.args((!debug).then_some("-strip-debug")).run().map(drop)
}

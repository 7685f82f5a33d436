//! pixman: pixel loops for the vectorizer, built by Meson.

use anyhow::{Context, Result};

use super::{Build, Package, TestResults};
use crate::cache::read;
use crate::process::command;

pub(in crate::builds) const PIXMAN: Package = Package { name: "pixman", configure, compile, test };

fn configure(build: &Build) -> Result<()> {
    let mut setup = command!("meson", "setup", ".", build.source, "--buildtype=release", "-Dc_args=-march=native");
    build.run(setup.args(["gtk", "demos", "openmp", "libpng"].map(|feature| format!("-D{feature}=disabled"))))
}

fn compile(build: &Build) -> Result<()> {
    build.run(&mut command!("meson", "compile"))
}

fn test(build: &Build) -> Result<TestResults> {
    // Without OpenMP, and on a busy machine, the longest tests would run out of time.
    let (succeeded, _) = build.attempt(&mut command!("meson", "test", "--timeout-multiplier=10"))?;
    let mut results = TestResults::default();
    for record in
        serde_json::Deserializer::from_slice(&read(&build.folder.join("meson-logs/testlog.json"))?).into_iter()
    {
        let record: serde_json::Value = record?;
        results.add(record["name"].as_str().context("a test has no name")?, record["result"] == "OK");
    }
    results.add("meson test", succeeded);
    Ok(results)
}

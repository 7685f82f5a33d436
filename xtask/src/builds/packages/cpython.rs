//! CPython: an interpreter with computed gotos, and many libraries, built by Autoconf and Make.

use std::fs;

use anyhow::Result;

use super::{Build, Package, TestResults, jobs};
use crate::builds::fixture;
use crate::process::command;

pub(in crate::builds) const CPYTHON: Package = Package { name: "python3.13", configure, compile, test };

fn configure(build: &Build) -> Result<()> {
    build.copy_source()?;
    build.run(&mut command!("./configure", "--without-ensurepip", "--without-system-libmpdec"))
}

fn compile(build: &Build) -> Result<()> {
    build.run(&mut command!("make", jobs()))
}

fn test(build: &Build) -> Result<TestResults> {
    let mut results = TestResults::default();
    let modules = fs::read_to_string(fixture("cpython-tests.txt"))?;
    for module in modules.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        let mut regrtest = command!("./python", "-m", "test", "-u", "none", "--timeout=1200", "--verbose3", module);
        let (succeeded, output) = build.attempt(&mut regrtest)?;
        // It also succeeds if it skips the module, as when an extension cannot be loaded.
        results.add(module, succeeded && output.contains("1 test OK."));
        // A module that fails with clang too must not hide further failures.
        for case in output.lines().filter_map(|line| line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "))) {
            results.add(case, false);
        }
    }
    Ok(results)
}

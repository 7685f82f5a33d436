//! libsodium: cryptography in C and SIMD intrinsics, built by Autotools.

use anyhow::Result;

use super::{Build, Package, TestResults, jobs};
use crate::process::command;

pub(in crate::builds) const LIBSODIUM: Package = Package { name: "libsodium", configure, compile, test };

fn configure(build: &Build) -> Result<()> {
    build.copy_source()?;
    build.run(&mut command!("autoreconf", "-i"))?;
    build.run(&mut command!("./configure", "--disable-shared"))
}

fn compile(build: &Build) -> Result<()> {
    build.run(&mut command!("make", jobs()))?;
    // This builds the tests and runs none.
    build.run(&mut command!("make", jobs(), "check", "TESTS="))
}

fn test(build: &Build) -> Result<TestResults> {
    let (succeeded, output) = build.attempt(&mut command!("make", jobs(), "check"))?;
    let mut results = TestResults::default();
    for (verdict, test) in output.lines().filter_map(|line| line.split_once(": ")) {
        if ["PASS", "FAIL", "SKIP", "ERROR"].contains(&verdict) {
            results.add(test, verdict == "PASS");
        }
    }
    results.add("make check", succeeded);
    Ok(results)
}

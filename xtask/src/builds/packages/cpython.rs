//! CPython: an interpreter with computed gotos, and many libraries, built by Autoconf and Make.

use std::fs;

use anyhow::{Result, ensure};

use super::{Build, Package, TestResults, jobs};
use crate::builds::{CLANG, ensure_optimized_by_planish, fixture};
use crate::process::command;

pub(in crate::builds) const CPYTHON: Package = Package { name: "python3.13", configure, compile, test };
/// As its releases are built: with a profile and link-time optimization.
pub(in crate::builds) const CPYTHON_LTO: Package =
    Package { configure: configure_lto, compile: compile_lto, ..CPYTHON };

const CONFIGURE: &str = "./configure --without-ensurepip --without-system-libmpdec";

fn configure(build: &Build) -> Result<()> {
    build.copy_source()?;
    build.run(&mut command!("sh", "-c", CONFIGURE))
}

fn configure_lto(build: &Build) -> Result<()> {
    build.copy_source()?;
    // It looks for `clang` in the compiler's name, and would take the tools of any LLVM.
    let compiler = if build.compiler == CLANG { CLANG } else { "planish-clang" };
    let tools = "LLVM_AR=$(command -v llvm-ar-22) LLVM_PROFDATA=$(command -v llvm-profdata-22)";
    build.run(&mut command!(
        "sh",
        "-c",
        format!("{CONFIGURE} --enable-optimizations --with-lto CC={compiler} {tools}")
    ))?;
    let makefile = fs::read_to_string(build.folder.join("Makefile"))?;
    ensure!(makefile.contains("-flto") && makefile.contains("-fprofile-instr-use"), "configure dropped an option");
    Ok(())
}

fn compile_lto(build: &Build) -> Result<()> {
    build.run(&mut command!("env", "PLANISH_STRICT=1", "make", jobs()))?;
    if build.compiler == CLANG { Ok(()) } else { ensure_optimized_by_planish(&build.folder.join("python")) }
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

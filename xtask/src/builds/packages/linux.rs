//! A tiny x86-64 Linux kernel: inline assembly and `always_inline`. It runs its KUnit tests as it boots in QEMU.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Build, Package, TestResults, jobs};
use crate::builds::fixture;
use crate::process::{command, within};

pub(in crate::builds) const LINUX: Package = Package { name: "linux", configure, compile, test };

/// KUnit restarts the machine after its last test, and so does a panic. Either ends QEMU.
const KERNEL_OPTIONS: &str = "console=ttyS0 kunit.enable=1 kunit_shutdown=reboot panic=-1";
const BOOT_SECONDS: u32 = 1800;

fn make(build: &Build, target: &str) -> Command {
    let (output, compiler) = (format!("O={}", build.folder.display()), format!("CC={}", build.compiler));
    command!("make", jobs(), "-C", build.source, output, "ARCH=x86_64", "LLVM=-22", compiler, "HOSTCC=gcc", target)
}

fn configure(build: &Build) -> Result<()> {
    build.run(&mut make(build, "tinyconfig"))?;
    let (path, wanted) = (build.folder.join(".config"), fs::read_to_string(fixture("linux.config"))?);
    fs::write(&path, fs::read_to_string(&path)? + &wanted)?;
    build.run(&mut make(build, "olddefconfig"))?;
    // Kconfig silently drops an option whose dependencies are not met.
    let config = fs::read_to_string(&path)?;
    for option in wanted.lines().filter(|line| line.starts_with("CONFIG_")) {
        ensure!(config.lines().any(|line| line == option), "{} lacks {option}", path.display());
    }
    Ok(())
}

fn compile(build: &Build) -> Result<()> {
    build.run(make(build, "bzImage").arg("--keep-going"))
}

fn test(build: &Build) -> Result<TestResults> {
    let mut qemu =
        command!("qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio");
    qemu.args(["-no-reboot", "-m", "1024", "-kernel", "arch/x86/boot/bzImage", "-append", KERNEL_OPTIONS]);
    let (_, console) = build.attempt(&mut within(BOOT_SECONDS, &qemu))?;
    Ok(parse_ktap(&console))
}

/// Reads KUnit's results from the console. Each test is named by the path of suites that hold it.
fn parse_ktap(console: &str) -> TestResults {
    let mut results = TestResults::default();
    let mut suites = Vec::new();
    for line in console.lines().map(str::trim) {
        if let Some(suite) = line.strip_prefix("# Subtest: ") {
            suites.push(suite);
            continue;
        }
        let Some((verdict @ ("" | "not "), rest)) = line.split_once("ok ") else { continue };
        let Some((number, rest)) = rest.split_once(' ') else { continue };
        if number.parse::<u32>().is_err() {
            continue;
        }
        // A test that skips itself is "ok", with its reason after the name.
        let name = rest.split_once(" # ").map_or(rest, |(name, _)| name);
        // A suite's own result comes last.
        suites.pop_if(|suite| *suite == name);
        results.add(&[&suites[..], &[name]].concat().join("/"), verdict.is_empty());
    }
    results.add("shutdown", console.contains("reboot: Restarting system"));
    results
}

#[cfg(test)]
mod tests {
    use super::super::tests::results;
    use super::*;

    #[test]
    fn results_are_named_by_suite_and_a_panic_is_a_failure() {
        let console = "KTAP version 1\r\n1..2\r\n    # Subtest: list\r\n    ok 1 add\r\n    ok 2 del # SKIP why\r\n\
                       ok 1 list\r\n    # Subtest: hash\r\n    not ok 1 add\r\nit took 1 second\r\nKernel panic\r\n";
        assert_eq!(parse_ktap(console), results("list,list/add,list/del", "hash/add,shutdown"));
        assert_eq!(parse_ktap("ok 1 a\nreboot: Restarting system\n"), results("a,shutdown", ""));
    }
}

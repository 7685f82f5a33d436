//! Whole builds. They must print nothing, since `planish-cc` prints a note when it falls back to clang.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Builds, CLANG, fixture};
use crate::cache::read;
use crate::corpus::program::{CXX_STANDARD, workloads};
use crate::corpus::{self, Program};
use crate::native;
use crate::process::{Run, command};

pub(super) fn make(builds: &Builds, program: Program, folder: &Path) -> Result<()> {
    builds.within(folder, command!("sh", "-c", makefile_script(builds, program)?))?.run()?;
    builds.within(folder, command!("make", "-j2", "CC=planish-cc"))?.run_silently()?;
    check_workload(builds, program, folder)
}

/// The script that writes a Makefile for `program` with its workload.
pub(super) fn makefile_script(builds: &Builds, program: Program) -> Result<String> {
    let sources: Vec<_> = program.sources(&builds.cache)?.iter().map(|path| path.display().to_string()).collect();
    let flags = format!("-I{} {}", program.library_folder(&builds.cache)?.display(), program.library_flags().join(" "));
    let (sources, rules) = (sources.join(" "), fixture("Makefile"));
    Ok(format!("printf '%s\\n' 'SOURCES = {sources}' 'CPPFLAGS = {flags}' 'include {}' >Makefile", rules.display()))
}

pub(super) fn cmake(builds: &Builds, folder: &Path) -> Result<()> {
    let mut configure = builds.within(folder, command!("cmake", "-S", fixture(""), "-B", "."))?;
    configure.args(["-DCMAKE_C_COMPILER=planish-cc", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]);
    configure.arg(format!("-DLIBRARY={}", Program::Zlib.library_folder(&builds.cache)?.display()));
    configure.arg(format!("-DWORKLOADS={}", workloads().display())).run_silently()?;
    builds.within(folder, command!("cmake", "--build", ".", "--parallel", "2"))?.run_silently()?;
    check_workload(builds, Program::Zlib, folder)
}

fn check_workload(builds: &Builds, program: Program, folder: &Path) -> Result<()> {
    let expected = read(&corpus::expected_output(&builds.cache, program)?.path)?;
    ensure!(native::output(&folder.join("program"))? == expected, "the workload prints something else");
    Ok(())
}

pub(super) fn coroutines(builds: &Builds, folder: &Path) -> Result<()> {
    let output = |compiler: &str, options: &str| {
        let source = workloads().join("coroutines.cpp");
        let mut compile = builds.within(folder, command!(compiler, CXX_STANDARD, "-pthread", source))?;
        // Without a pass of the user's, -O0 is left to clang.
        compile.args(options.split(' ')).env("PLANISH_FLAGS", "-verify").run_silently()?;
        native::output(&folder.join("a.out"))
    };
    let expected = output("clang++-22", "-O0")?;
    for options in ["-O0 -g", "-O1", "-O2 -g", "-O3", "-Os", "-Oz"] {
        ensure!(output("planish-c++", options)? == expected, "with {options}, the program prints something else");
    }
    // Here LLVM splits the coroutines, and so clang's own faults show.
    let profiled = format!("-O2 -fprofile-generate={}", folder.display());
    ensure!(
        output("planish-c++", &profiled)? == output("clang++-22", &profiled)?,
        "profiled, it prints something else"
    );
    Ok(())
}

pub(super) fn configure(builds: &Builds, folder: &Path) -> Result<()> {
    fs::copy(fixture("configure.ac"), folder.join("configure.ac"))?;
    builds.within(folder, Command::new("autoheader"))?.run()?;
    builds.within(folder, Command::new("autoconf"))?.run()?;
    let findings = |c: &str, cxx: &str| -> Result<_> {
        let mut script = builds.within(folder, command!("sh", "configure", format!("CC={c}"), format!("CXX={cxx}")))?;
        let output = script.read()?.replace(cxx, "CXX").replace(c, "CC");
        let answers: Vec<_> = output.lines().filter(|line| line.starts_with("checking ")).map(String::from).collect();
        Ok((answers, fs::read_to_string(folder.join("config.h"))?))
    };
    let (expected, ours) = (findings(CLANG, "clang++-22")?, findings("planish-cc", "planish-c++")?);
    ensure!(ours.1.contains("#define HAVE_SANITIZER 1"), "a note made a check fail");
    ensure!(ours == expected, "with clang it finds {expected:#?}, but with planish-cc {ours:#?}");
    Ok(())
}

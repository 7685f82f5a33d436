//! Small programs with a planted bug, for which a sanitizer must report the same with `planish-cc` as with clang.

use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};

use super::{Builds, CLANG, fixture};
use crate::corpus::program::files_in;
use crate::jobs;
use crate::process::{Run, command, excerpt, within};

/// Starts each program in a file, and is followed by its name.
const SEPARATOR: &str = "//== ";

struct Program {
    /// The name of its file, without the extension.
    sanitizer: String,
    name: String,
    is_cxx: bool,
    text: String,
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}-{}", self.sanitizer, self.name)
    }
}

/// Compares the reports of one program in `every`.
pub(super) fn compare(builds: &Builds, folder: &Path, every: usize) -> Result<()> {
    let programs: Vec<_> = programs()?.into_iter().step_by(every).collect();
    jobs::check_each("sanitizers", &programs, |program| {
        let source = format!("{program}.{}", if program.is_cxx { "cpp" } else { "c" });
        fs::write(folder.join(&source), &program.text)?;
        let messages = |compiler: &str| -> Result<String> {
            let mut compile = command!(compiler, "-O2", "-g", "-w", format!("-fsanitize={}", program.sanitizer));
            compile.args(program.is_cxx.then_some("--driver-mode=g++")).args(["-fuse-ld=lld", "-include"]);
            compile.arg(fixture("sanitizers/common.h")).args([&source, "-o", &program.to_string()]);
            builds.within(folder, compile)?.env("PLANISH_STRICT", "1").run_silently()?;
            let output = within(60, &Command::new(folder.join(program.to_string()))).env_clear().attempt()?;
            Ok(String::from_utf8_lossy(&output.stderr).into())
        };
        let (clangs, ours) = (messages(CLANG)?, messages("planish-cc")?);
        let (expected, found) = (findings(&clangs, &source), findings(&ours, &source));
        let is_as_meant = if program.name.starts_with("clean") { clangs.is_empty() } else { !expected.is_empty() };
        ensure!(is_as_meant, "with clang, it does not end as it should:\n{}", excerpt(clangs.as_bytes()));
        ensure!(found == expected, "with clang {expected:?}, but with planish-cc {found:?}");
        Ok(())
    })
}

fn programs() -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for file in files_in(&fixture("sanitizers"))?.iter().filter(|file| !file.ends_with("common.h")) {
        let sanitizer = file.file_stem().unwrap_or_default().to_string_lossy();
        let is_cxx = file.extension().is_some_and(|extension| extension == "cpp");
        for part in fs::read_to_string(file)?.split(SEPARATOR).skip(1) {
            let (name, text) = part.split_once('\n').context("a program is empty")?;
            programs.push(Program { sanitizer: sanitizer.to_string(), name: name.into(), is_cxx, text: text.into() });
        }
    }
    Ok(programs)
}

/// The kind of each bug in `messages`, and the line of `source` that its report names first. The size of an access is
/// left out, since either optimizer may have merged it with others.
fn findings(messages: &str, source: &str) -> Vec<String> {
    let (mut findings, mut place) = (Vec::new(), None);
    for line in messages.lines() {
        let number = || line.split_once(&format!("{source}:"))?.1.split(|c: char| !c.is_ascii_digit()).next();
        place = place.or_else(number);
        if let Some((_, problem)) = line.split_once("runtime error: ") {
            findings.push(Vec::from_iter(problem.split(' ').filter(|word| !word.starts_with("0x"))).join(" "));
        } else if let Some(summary) = line.strip_prefix("SUMMARY: ") {
            let is_kind = |word: &&str| !word.contains(['/', '(', '.']) && word.parse::<u32>().is_err();
            let kind = Vec::from_iter(summary.split(' ').take_while(is_kind)).join(" ");
            findings.push(format!("{kind} at line {}", place.take().unwrap_or("?")));
        }
    }
    findings
}

#[test]
fn a_finding_is_a_kind_and_a_line() {
    let report =
        "#0 0x12 in memset\n#1 0x34 in f /x/a.c:7:3\n#2 0x56 in main /x/a.c:9\nSUMMARY: ASan: overflow (a+0x1)\n";
    assert_eq!(findings(report, "a.c"), ["ASan: overflow at line 7"]);
    assert_eq!(findings("a.c:2:1: runtime error: bad 0x10 here\n", "a.c"), ["bad here"]);
}

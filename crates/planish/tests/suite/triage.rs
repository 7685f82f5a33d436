//! `--reduce` and `--bisect`, with shell commands as tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::support::{Run, planish_in};

const INPUT: &str = "
define i32 @twice(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}

define i32 @eighth(i32 %x) {
  %y = add i32 %x, 0
  %z = udiv i32 %y, 8
  ret i32 %z
}
";
const REDUCED: &str = "define void @eighth() {\n  %1 = udiv i32 0, 8\n  ret void\n}\n";

/// A folder with the input in `in.ll`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("in.ll"), INPUT).unwrap();
        Self(folder)
    }

    fn run(&self, args: &[&str]) -> Run {
        let run = planish_in(self.0.path(), &[&["in.ll", "-S"], args].concat(), "");
        assert_eq!(self.read("in.ll"), INPUT);
        run
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn a_module_shrinks_while_the_command_fails() {
    let folder = Folder::new();
    let run = folder.run(&["--reduce", "! grep -q udiv", "-o", "out.ll"]).succeeds();
    assert!(run.stderr.starts_with("reduced from 5 instructions in 2 functions to 2 instructions in 1 function"));
    assert!(folder.read("out.ll").ends_with(REDUCED), "{}", folder.read("out.ll"));
}

#[test]
fn another_failure_does_not_count() {
    let run = Folder::new().run(&["--reduce", "grep -q udiv {} && exit 3; exit 4"]).succeeds();
    assert!(run.stdout.ends_with(REDUCED) && run.stderr.contains("status 3"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_script_for_llvm_reduce_runs_in_a_folder_of_its_own() {
    let folder = Folder::new();
    let script = folder.0.path().join("test.sh");
    fs::write(&script, "#!/bin/sh\nmkdir litter && grep -q udiv \"$1\"\n").unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(folder.run(&["--reduce", "./test.sh", "--interesting"]).succeeds().stdout.ends_with(REDUCED));
    assert!(!folder.0.path().join("litter").exists());
}

#[test]
fn a_useless_command_is_refused() {
    let folder = Folder::new();
    folder.run(&["--reduce", "grep -q udiv"]).fails_with("status 0 on in.ll").fails_with("add --interesting");
    folder.run(&["--reduce", "grep -q sdiv", "--interesting"]).fails_with("it must exit with 0");
    folder.run(&["--reduce", "cat missing.c"]).fails_with("on an empty module too").fails_with("  cat: missing.c");
    folder.run(&["--reduce", "./missing.sh"]).fails_with("could not run it");
    folder.run(&["--reduce", "! grep -q udiv", "-o", "./in.ll"]).fails_with("is the input");
    folder.run(&["--reduce", "! grep -q udiv", "-O2"]).fails_with("runs no passes");
    folder.run(&["--bisect", "! grep -q udiv"]).fails_with("needs passes");
    folder.run(&["--bisect", "! grep -q twice", "-O2"]).fails_with("none is to blame");
}

#[test]
fn a_command_that_hangs_is_killed() {
    let hangs = ["--reduce", "cat {} > /dev/null; sleep 1000", "--test-timeout=0.05"];
    Folder::new().run(&hangs).fails_with("runs out of time on an empty module too");
}

#[test]
fn an_interruption_keeps_the_best_so_far() {
    let folder = Folder::new();
    let command = "grep -q udiv {} || exit 0; grep -q '%z' {} && exit 1; kill -INT $PPID; sleep 1000";
    folder.run(&["--reduce", command, "-o", "out.ll", "--threads=1"]).fails_with("the best so far");
    let best = folder.read("out.ll");
    assert!(best.contains("%z = udiv") && !best.contains("@twice"), "{best}");
}

#[test]
fn a_bisection_names_the_pass_and_the_function() {
    let folder = Folder::new();
    let run = folder.run(&["-passes=dce,instsimplify,instcombine,dce", "--bisect", "! grep -q lshr"]).succeeds();
    assert!(
        run.stdout.starts_with("The command first fails after `instcombine` on eighth: run 7 of 8."),
        "{}",
        run.stdout
    );
    let [before, after] = ["in.before.ll", "in.after.ll"].map(|name| folder.read(name));
    assert!(before.contains("udiv i32 %x") && before.contains("shl") && after.contains("lshr"), "{before}{after}");
}

//! `planish-cc`, with a script for clang. `cargo xtask builds` tries the real one.

mod caches;
mod diagnostics;
mod lto;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{Run, planish};

const CC: &str = env!("CARGO_BIN_EXE_planish-cc");
const CLANG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/cc/clang");
const SOURCE: &str = "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}\n";

/// Environment variables.
type Env<'a> = &'a [(&'a str, &'a str)];

/// A folder with `a.c` and `b.c`.
struct Project(TempDir, PathBuf);

impl Project {
    /// Its clang does not have its version in its name, and so is always asked for its plan.
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap(), CLANG.into());
        fs::create_dir(project.path("tmp")).unwrap();
        project.write("a.c", SOURCE);
        project.write("b.c", SOURCE);
        project
    }

    fn with_clang_22() -> Self {
        let mut project = Self::new();
        project.1 = project.path("clang-22");
        symlink(CLANG, &project.1).unwrap();
        project
    }

    /// One for each way in which a single source is compiled with the plugin.
    fn on_both_routes() -> [Self; 2] {
        [Self::new(), Self::with_clang_22()]
    }

    /// How often clang was started, since this was last asked.
    fn take_starts(&self) -> usize {
        let starts = self.read("log").lines().count();
        self.write("log", "");
        starts
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: &str) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The IR that the code generator was given.
    fn object(&self, name: &str) -> String {
        planish(&["-S"], fs::read(self.path(name)).unwrap()).succeeds().stdout
    }

    fn command(&self, program: impl Into<PathBuf>, args: &str, env: Env) -> Command {
        let mut command = Command::new(program.into());
        command.args(args.split_whitespace()).current_dir(&self.0).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("TMPDIR", self.path("tmp"));
        command.env("PLANISH_CLANG", &self.1).envs(env.iter().copied());
        command
    }

    #[track_caller]
    fn run(&self, command: &mut Command) -> Run {
        let output = command.output().unwrap();
        self.assert_tidy();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn cc(&self, args: &str, env: Env) -> Run {
        self.run(&mut self.command(CC, args, env))
    }

    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0, "temporary files are left");
    }
}

#[test]
fn clang_is_started_once() {
    let project = Project::with_clang_22();
    for args in ["-O2 -c a.c", "-O2 -E a.c", "-O0 -c a.c", "-O2 a.o"] {
        assert_eq!(project.cc(args, &[]).succeeds().stderr, "");
        assert_eq!(project.take_starts(), 1, "{args}");
    }
    let object = project.object("a.o");
    assert!(object.contains("ret i32 %x") && object.contains("Planish version"), "{object}");

    // The driver itself would start it once for each source.
    project.cc("-O2 -c a.c b.c", &[]).succeeds();
    assert_eq!(project.take_starts(), 3);
    assert!(project.object("b.o").contains("ret i32 %x"));
}

#[test]
fn a_job_that_the_command_line_did_not_show_is_noticed() {
    let run = Project::with_clang_22().cc("-O2 -Xclang -fenable-matrix -c a.c", &[]).succeeds();
    assert_eq!(run.stderr, "planish-cc: note: clang compiles this without Planish, for the sake of matrix types\n");
    assert!(run.stdout.starts_with("clang alone"));
}

#[test]
fn without_the_plugin_planish_optimizes_between_two_runs_of_clang() {
    let project = Project::with_clang_22();
    assert_eq!(
        project.cc("-O2 -c a.c -lm", &[("NO_PLUGINS", "1")]).succeeds().stderr,
        "clang: warning: -lm is unused\n"
    );
    assert!(project.object("a.o").contains("ret i32 %x"));
    let log = project.read("log");
    let [.., front_end, code_generator] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(front_end.contains("-emit-llvm-bc -disable-llvm-passes") && front_end.ends_with("-x c a.c"));
    assert!(code_generator.starts_with("-cc1 -emit-obj -O2 -o a.o -disable-llvm-passes"));
}

#[test]
fn a_source_may_come_from_standard_input() {
    let project = Project::new();
    let stdin = File::open(project.path("a.c")).unwrap();
    project.run(project.command(CC, "-O1 -c - -o x.o", &[]).stdin(stdin)).succeeds();
    assert!(project.object("x.o").contains("ret i32 %x"));
}

#[test]
fn a_source_that_asks_for_no_optimization_gets_no_note() {
    let project = Project::new();
    project.write("a.c", &SOURCE.replace(") {", ") noinline optnone {"));
    assert_eq!(project.cc("-O2 -c a.c", &[]).succeeds().stderr, "");
}

#[test]
fn clang_does_alone_what_needs_no_optimizer() {
    for args in ["-O2 -E a.c", "-O2 x.o", "-c a.c", "-O2 -c a.c -bad"] {
        let run = Project::new().cc(args, &[("STATUS", "7")]);
        assert_eq!((run.status, run.stdout, run.stderr), (Some(7), format!("clang alone: {args}\n"), String::new()));
    }
}

#[test]
fn the_plugin_is_told_of_instrumentation() {
    for project in Project::on_both_routes() {
        let args = "-O2 -fsanitize=thread -fprofile-instrument=clang -fprofile-instrument-path=raw -c a.c";
        assert_eq!(project.cc(args, &[("PLANISH_FLAGS", "-dce")]).succeeds().stderr, "");
        let settings = project.read("settings");
        let [before, after, profile, ..] = settings.lines().collect::<Vec<_>>()[..] else { panic!("{settings}") };
        assert!(before.starts_with("instrprof") && after.contains("function(tsan)") && profile == "raw", "{settings}");
        assert!(project.object("a.o").contains("ret i32 %x"));

        let run = project.cc(args, &[("NO_PLUGINS", "1")]).succeeds();
        assert!(run.stderr.contains("instrumentation with a clang that cannot load the plugin"), "{}", run.stderr);
        assert_eq!(project.read("a.o"), SOURCE);
    }
}

#[test]
fn what_is_left_to_clang_gets_a_note_or_if_strict_an_error() {
    for project in Project::on_both_routes() {
        let args = "-O2 -fsanitize=dataflow -c a.c";
        let run = project.cc(args, &[]).succeeds();
        assert_eq!(run.stdout, format!("clang alone: {args}\n"));
        assert!(run.stderr.contains("for the sake of -fsanitize=dataflow"), "{}", run.stderr);
        assert_eq!(project.cc("-O2 -fsanitize=cfi -c conftest.c", &[]).succeeds().stderr, "");

        let strict = [("PLANISH_STRICT", "1")];
        assert_eq!(project.cc(args, &strict).fails_with("unset PLANISH_STRICT").stdout, "");
        for args in ["-O2 -c a.c", "-O0 -fsanitize=cfi -c a.c", "-fsanitize=cfi a.o"] {
            assert_eq!(project.cc(args, &strict).succeeds().stderr, "", "{args}");
        }
    }
}

#[test]
fn an_ignored_option_gets_a_note() {
    for project in Project::on_both_routes() {
        let run = project.cc("-O2 -mllvm -unroll-count=2 -c a.c", &[]).succeeds();
        assert!(run.stderr.starts_with("planish-cc: note: -mllvm -unroll-count has no effect"), "{}", run.stderr);
    }
}

#[test]
fn the_version_is_clangs_and_then_planishs() {
    for project in Project::on_both_routes() {
        let expected = format!("Some clang version 22.1.0\nOptimizer: Planish {}\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(project.cc("--version", &[]).succeeds().stdout, expected);
    }
}

#[test]
fn flags_on_the_command_line_follow_those_of_the_variable() {
    for project in Project::on_both_routes() {
        project.write("arguments", "'--planish-flags=-passes=instcombine -verify'");
        for args in ["--planish-flags=-passes=instcombine", "@arguments"] {
            project.cc(&format!("{args} -c a.c"), &[("PLANISH_FLAGS", "-passes=no-such-pass")]).succeeds();
            assert!(project.object("a.o").contains("ret i32 %x"), "{args}");
            assert_eq!(project.cc(&format!("{args} a.o"), &[]).succeeds().stdout, "clang alone: a.o\n");
        }
        project.cc("--planish-flags=' -c a.c", &[]).fails_with("--planish-flags has a quotation that is not closed");
    }
}

#[test]
fn a_response_file_reaches_clang_as_it_is() {
    for project in Project::on_both_routes() {
        project.write("objects", "a.o\r\nb.o\r\n");
        assert_eq!(project.cc("--planish-flags=-dce @objects", &[]).succeeds().stdout, "clang alone: @objects\n");
    }
}

#[test]
fn a_missing_temporary_folder_is_no_obstacle() {
    for project in Project::on_both_routes() {
        assert_eq!(project.cc("-O2 -c a.c", &[("TMPDIR", "missing")]).succeeds().stderr, "");
        assert!(project.object("a.o").contains("ret i32 %x"));
    }
}

#[test]
fn outputs_are_in_the_working_directory() {
    let projects = Project::on_both_routes();
    for project in &projects {
        fs::create_dir(project.path("sub")).unwrap();
        project.write("a.o", "another file");
        project.cc("-O2 -working-directory sub -c a.c", &[("FRONT_END", "exit 1")]).fails_with("");
        assert_eq!(project.read("a.o"), "another file");
    }
    let [project, _] = projects;
    project.write("sub/a.c", SOURCE);
    project.cc("-O2 -working-directory sub a.c", &[]).succeeds();
    assert!(project.object("sub/a.out").contains("ret i32 %x"));
}

#[test]
fn a_compile_that_would_skip_the_users_passes_is_an_error() {
    let project = Project::new();
    let flags = [("PLANISH_FLAGS", "-dce")];
    project.write("arguments", "-fproc-stat-report");
    for (args, reason) in [
        ("-O2 -fsanitize=dataflow -c a.c", "-fsanitize=dataflow"),
        ("-flto -ffat-lto-objects -c conftest.c", "fat LTO objects"),
        ("-O2 -disable-llvm-passes -c a.c", "-disable-llvm-passes"),
        ("@arguments -c a.c", "-fproc-stat-report"),
        ("-cc1 -emit-obj a.c -o a.o", "-cc1"),
    ] {
        let run = project.cc(args, &flags).fails_with("the passes of PLANISH_FLAGS would not run").fails_with(reason);
        assert!(run.stdout.is_empty() && !project.path("a.o").exists(), "{args}");
    }
    for args in ["-fsanitize=address -E a.c", "x.o", "-flto -c a.c -###"] {
        assert_eq!(project.cc(args, &flags).succeeds().stdout, format!("clang alone: {args}\n"));
    }
}

#[test]
fn values_that_look_like_options_are_passed_on_and_not_obeyed() {
    for options in ["-target-feature -v", "-mllvm -verify-machineinstrs", "-MT -S", "-MT -flto", "-MT -O0", "-MT -###"]
    {
        let project = Project::new();
        assert_eq!(project.cc(&format!("-O2 {options} -c a.c"), &[]).succeeds().stderr, "", "{options}");
        assert!(project.object("a.o").contains("ret i32 %x"), "{options}");
        assert_eq!(project.read("log").lines().filter(|line| line.contains(options)).count(), 2, "{options}");
    }
}

#[test]
fn flags_add_passes_at_any_level() {
    let project = Project::new();
    project.cc("-c a.c", &[("PLANISH_FLAGS", "-passes='function(instcombine)'")]).succeeds();
    assert!(project.object("a.o").contains("ret i32 %x"));
    assert!(project.read("log").contains("-disable-O0-optnone"));

    let plugin = format!("-load '{}' -count-opcodes", crate::plugins::plugin("opcode-counter"));
    let run = project.cc("-O2 -c a.c", &[("PLANISH_FLAGS", &plugin)]).succeeds();
    let said = run.stdout + &run.stderr;
    assert!(said.contains("ret") && !said.contains("add"), "{said}");
}

#[test]
fn wrong_flags_are_named() {
    let project = Project::with_clang_22();
    for (flags, message) in [
        ("-passes=sroaa", "with the options of PLANISH_FLAGS"),
        ("-passes='sroa", "PLANISH_FLAGS has a quotation that is not closed"),
        ("-disable-output", "PLANISH_FLAGS made it write no module"),
    ] {
        project.cc("-O2 -c a.c", &[("PLANISH_FLAGS", flags)]).fails_with(message);
        assert!(!project.path("a.o").exists());
    }
}

#[test]
fn a_failure_stops_only_what_depends_on_it() {
    let project = Project::new();
    let env = [("FRONT_END", "[ $input = b.c ] || { echo 'a.c: error' >&2; exit 1; }")];
    project.write("a.o", "stale");
    assert_eq!(project.cc("-O2 -c a.c b.c", &env).fails_with("").stderr, "a.c: error\n");
    assert!(!project.path("a.o").exists() && project.path("b.o").exists());
    project.cc("-O2 a.c b.c", &env).fails_with("a.c: error");
    assert!(!project.read("log").contains("--link"));

    let run = project.cc("-O2 a.c b.c", &[("LINKER", "exit 3")]);
    assert_eq!(run.status, Some(3));
    assert_eq!(run.stderr, "clang: error: linker command failed with exit code 3 (use -v to see invocation)\n");
    assert_eq!(project.cc("-O2 a.c b.c", &[("FRONT_END", "kill -KILL $$")]).status, Some(254));
}

#[test]
fn only_clang_22_will_do() {
    let project = Project::new();
    for (variable, value, message) in [
        ("VERSION", "19.1.7", "is clang 19, which is too old"),
        ("VERSION", "23.0.0git", "is clang 23, which is too new"),
        ("PLANISH_CLANG", "true", "is not clang"),
        ("PLANISH_CLANG", "no-such-clang", "which is not on the PATH"),
        ("PLANISH_CLANG", CC, "was run in the place of clang"),
    ] {
        project.cc("-O2 -c a.c", &[(variable, value)]).fails_with(message).fails_with("Install clang 22");
    }
}

#[test]
fn a_link_to_planish_is_not_taken_for_clang() {
    let project = Project::new();
    for (folder, target) in [("first", CC), ("second", CLANG)] {
        fs::create_dir(project.path(folder)).unwrap();
        symlink(target, project.path(folder).join("clang-22")).unwrap();
    }
    let path = format!("first:second:{}", std::env::var("PATH").unwrap());
    project.cc("-O2 -c a.c", &[("PATH", &path), ("PLANISH_CLANG", "")]).succeeds();
    assert!(project.object("a.o").contains("ret i32 %x"));
}

#[test]
fn each_name_of_the_cxx_compiler_choose_its_driver() {
    let project = Project::new();
    symlink(CC, project.path("planish-c++")).unwrap();
    for program in [
        project.path("planish-c++"),
        env!("CARGO_BIN_EXE_planish-cxx").into(),
        env!("CARGO_BIN_EXE_planish-clangxx").into(),
    ] {
        project.run(&mut project.command(program, "x.o", &[])).succeeds();
        assert!(project.read("log").ends_with("\n--driver-mode=g++ x.o\n"));
        project.write("log", "");
    }
}

#[test]
fn a_signal_ends_the_job_and_leaves_nothing() {
    Project::on_both_routes().iter().for_each(interrupt);
}

fn interrupt(project: &Project) {
    let env = [("CODE_GENERATOR", "echo partial >$output; echo started; exec sleep 600")];
    let mut child = project.command(CC, "-O2 -c a.c", &env).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").arg("-c").arg(format!("kill -TERM {}", child.id())).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    // The pipe ends when its last writer has.
    assert_eq!(stdout.read_line(&mut String::new()).unwrap(), 0);
    assert!(!project.path("a.o").exists());
    project.assert_tidy();
}

#[test]
fn free_tokens_become_threads_and_are_returned() {
    let project = Project::new();
    assert!(Command::new("mkfifo").arg(project.path("fifo")).status().unwrap().success());
    let mut fifo = File::options().read(true).write(true).open(project.path("fifo")).unwrap();
    let cores = std::thread::available_parallelism().unwrap().get();
    for (auth, tokens, threads) in [("fifo:fifo", 0, 1), ("fifo:fifo", 2, 3), ("3,4", 2, 3), ("8,9", 2, 1)] {
        for flags in ["", "-no-such-pass"] {
            fifo.write_all(&vec![b'+'; tokens]).unwrap();
            let env = [("MAKEFLAGS", &*format!("-j3 --jobserver-auth={auth}")), ("PLANISH_FLAGS", flags)];
            let mut shell = project.command("sh", "-c", &env);
            let run = project.run(shell.arg(r#"exec "$0" -v -O2 -c a.c 3<fifo 4>fifo"#).arg(CC));
            assert!(run.stderr.contains(&format!("--threads={} ", cores.min(threads))), "{auth}: {}", run.stderr);
            fifo.write_all(b".").unwrap();
            assert_eq!(fifo.read(&mut [0; 16]).unwrap(), tokens + 1, "{auth}");
        }
    }
}

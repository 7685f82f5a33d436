//! `planish --run`. The tests of its libraries are in `planish-interpret`.

use std::fs;

use crate::support::{Run, planish, planish_in};

fn run(text: &str, args: &[&str], input: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("program.ll"), text).unwrap();
    planish_in(folder.path(), &[&["--run", "program.ll"], args].concat(), input)
}

#[test]
fn the_program_has_the_commands_arguments_streams_and_status() {
    let text = "declare i32 @puts(ptr)
        declare i32 @getchar()
        declare i32 @fputc(i32, ptr)
        @stderr = external global ptr
        define i32 @main(i32 %argc, ptr %argv) {
          %slot = getelementptr ptr, ptr %argv, i64 1
          %first = load ptr, ptr %slot
          call i32 @puts(ptr %first)
          %character = call i32 @getchar()
          %file = load ptr, ptr @stderr
          call i32 @fputc(i32 %character, ptr %file)
          ret i32 %argc
        }";
    let run = run(text, &["--", "-O2", "--"], "x");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (Some(3), "-O2\n", "x"));
}

#[test]
fn passes_run_first() {
    let text = "define i32 @main() {\n%unused = udiv i32 1, 0\nret i32 0\n}";
    run(text, &[], "").fails_with("error: program.ll: undefined behaviour: it divides by zero");
    assert_eq!(run(text, &["-passes=dce"], "").succeeds().stdout, "");
}

#[test]
fn abort_has_the_status_of_its_signal() {
    let run = run("declare void @abort()\ndefine i32 @main() {\ncall void @abort()\nunreachable\n}", &[], "");
    assert_eq!(run.status, Some(134));
    assert!(run.stderr.ends_with("it calls `abort`\n  at `call void @abort()`\n  in @main\n"), "{}", run.stderr);
}

#[test]
fn an_unknown_function_is_named_as_in_the_source() {
    let text = "declare void @_Z4workv()\ndefine i32 @main() {\ncall void @_Z4workv()\nret i32 0\n}";
    run(text, &[], "").fails_with("it uses `_Z4workv`").fails_with("@_Z4workv is `work()`");
}

#[test]
fn a_spent_budget_names_its_flag() {
    let text = "define i32 @main() {\n%a = alloca [64 x i8]\nstore i8 0, ptr %a\n%n = call i32 @main()\nret i32 %n\n}";
    run(text, &["--run-steps=100"], "").fails_with("raise --run-steps");
    run(text, &["--run-memory=1"], "").fails_with("raise --run-memory");
    let deep = run(text, &["--run-depth=50"], "").fails_with("raise --run-depth");
    assert!(deep.stderr.contains("... 18 more"), "{}", deep.stderr);
}

#[test]
fn it_writes_no_module() {
    planish(&["--run", "-o", "out.bc"], "").fails_with("cannot be used with");
    planish(&["--run-steps=1"], "").fails_with("--run");
}

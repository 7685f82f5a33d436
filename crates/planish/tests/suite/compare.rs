//! `planish --compare`. The tests of what it finds are in `planish-interpret`.

use std::fs;

use crate::support::{Run, planish_in};

const BEFORE: &str = "
define i8 @twice(i8 %x) {
  %y = mul i8 %x, 2
  ret i8 %y
}
define i8 @next(i8 %x) {
  %y = add i8 %x, 1
  ret i8 %y
}
define void @never() {
  unreachable
}
define void @only_here() {
  ret void
}";

fn compare(after: &str, more: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("before.ll"), BEFORE).unwrap();
    planish_in(folder.path(), &[&["--compare", "before.ll", "-"], more].concat(), after)
}

fn right() -> String {
    BEFORE.replace("mul i8 %x, 2", "shl i8 %x, 1").replace("@only_here", "@only_there")
}

#[test]
fn each_common_function_gets_one_line() {
    let run = compare(&right(), &[]).succeeds();
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(lines.len(), 3, "{}", run.stdout);
    assert!(lines[0].starts_with("@twice: agrees on ") && lines[0].ends_with("reached 4 of 4 changed instructions"));
    assert!(lines[1].starts_with("@next: agrees on ") && lines[1].ends_with("no instruction changed"));
    assert!(lines[2].starts_with("@never: unchecked: "));
    assert_eq!(run.stderr, "note: 1 of 3 functions could not be checked\n");
}

#[test]
fn a_difference_is_shown_and_fails() {
    let run = compare(&right().replace("add", "add nsw"), &[]).fails_with("found a difference in 1 of 3 functions");
    let expected = "@next: differs
  arguments: i8 %x = 127
  before:    returns -128
               at `ret i8 %y`
  after:     returns poison
               at `ret i8 %y`
";
    assert!(run.stdout.contains(expected), "{}", run.stdout);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let after = right().replace("add", "sub");
    assert_eq!(compare(&after, &["--threads=1"]).stdout, compare(&after, &["--threads=3"]).stdout);
}

#[test]
fn bad_input_and_options_are_errors() {
    compare("define i8 @twice(", &[]).fails_with("<stdin>");
    compare(BEFORE, &["-dce"]).fails_with("--compare runs no passes");
    compare(BEFORE, &["-O2"]).fails_with("cannot be used with");
    assert!(compare("@g = global i8 0", &[]).succeeds().stderr.contains("nothing was compared"));
}

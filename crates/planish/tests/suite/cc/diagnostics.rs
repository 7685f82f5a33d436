//! What is reported when the code generator objects to Planish's module.

use super::{Project, SOURCE};

const WARNS: (&str, &str) = ("CODE_GENERATOR", "echo '<stdin>:9: warning: two' >&2");
const FAILS: (&str, &str) = ("CODE_GENERATOR", "echo 'error: no' >&2; exit 1");

#[test]
fn locations_come_from_a_clang_that_has_the_source() {
    let project = Project::new();
    let env = [
        ("FRONT_END", r"printf 'a.c:1: warning: one\n1 warning generated.\n' >&2"),
        WARNS,
        ("WHOLE_JOB", r"printf 'a.c:1: warning: one\na.c:2: warning: two\n2 warnings generated.\n' >&2"),
    ];
    let run = project.cc("-O2 -c a.c", &env).succeeds();
    assert_eq!(run.stderr, "a.c:1: warning: one\na.c:2: warning: two\n2 warnings generated.\n");
    assert!(project.object("a.o").contains("ret i32 %x"));
}

#[test]
fn the_warnings_are_those_of_planishs_module() {
    let only_for_planish = ("CODE_GENERATOR", "[ $output != a.o ] || echo '<stdin>:9: warning: two' >&2");
    for from_clang in ["", "echo 'a.c:5: warning: another' >&2"] {
        let run = Project::new().cc("-O2 -c a.c", &[only_for_planish, ("WHOLE_JOB", from_clang)]).succeeds();
        assert_eq!(run.stderr, "a.c: warning: two\n1 warning generated.\n");
    }
}

#[test]
fn a_warning_that_the_source_silences_is_not_shown() {
    // Clang's module has the same cause, and yet clang says nothing.
    assert_eq!(Project::new().cc("-O2 -c a.c", &[WARNS]).succeeds().stderr, "");
}

#[test]
fn falling_back_to_clang_shows_the_error() {
    let project = Project::new();
    let stderr = project.cc("-O2 -c a.c", &[FAILS]).succeeds().stderr;
    assert!(
        stderr.contains("clang compiled a.c without Planish") && stderr.ends_with(":\n    error: no\n"),
        "{stderr}"
    );
    assert_eq!(project.read("a.o"), SOURCE);
}

#[test]
fn there_is_no_falling_back_if_the_users_passes_would_be_lost() {
    let project = Project::new();
    project.cc("-O2 -c a.c", &[FAILS, ("PLANISH_FLAGS", "-dce")]).fails_with("error: no");
    assert!(!project.path("a.o").exists());
}

#[test]
fn another_error_from_clang_does_not_hide_ours() {
    let run = Project::new().cc("-O2 -c a.c", &[FAILS, ("WHOLE_JOB", "echo 'a.c:3: error: other' >&2; exit 1")]);
    assert_eq!(run.fails_with("").stderr, "error: no\na.c:3: error: other\n2 errors generated.\n");
}

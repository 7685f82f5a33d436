//! What is reported when the code generator objects to Planish's module.

use super::{Project, SOURCE};

const FAILS: (&str, &str) = ("CODE_GENERATOR", "echo 'error: no' >&2; exit 1");

#[test]
fn the_messages_of_each_stage_are_shown_in_order() {
    let env = [
        ("FRONT_END", "echo one >&2"),
        ("PLANISH_FLAGS", "-debug-only=instcombine,early-cse"),
        ("CODE_GENERATOR", "echo two >&2"),
    ];
    for project in Project::on_both_routes() {
        let stderr = project.cc("-O2 -c a.c", &env).succeeds().stderr;
        assert!(stderr.starts_with("one\n") && stderr.contains("%y") && stderr.ends_with("\ntwo\n"), "{stderr}");
    }
}

#[test]
fn falling_back_to_clang_shows_the_error_and_each_warning_once() {
    let env = [("FRONT_END", "echo early >&2"), FAILS, ("WHOLE_JOB", "echo early >&2; echo late >&2")];
    for project in Project::on_both_routes() {
        let stderr = project.cc("-O2 -c a.c", &env).succeeds().stderr;
        assert!(stderr.starts_with("early\nlate\nplanish-cc: note: clang compiled a.c without Planish"), "{stderr}");
        assert!(stderr.ends_with(":\n    error: no\n"), "{stderr}");
        assert_eq!(project.read("a.o"), SOURCE);
    }
}

#[test]
fn there_is_no_falling_back_if_the_user_rules_it_out_or_clang_fails_too() {
    for project in Project::on_both_routes() {
        for setting in [("PLANISH_FLAGS", "-dce"), ("PLANISH_STRICT", "1"), ("WHOLE_JOB", "echo other >&2; exit 1")] {
            project.write("a.o", "stale");
            assert_eq!(project.cc("-O2 -c a.c", &[FAILS, setting]).fails_with("").stderr, "error: no\n");
            assert!(!project.path("a.o").exists());
        }
    }
}

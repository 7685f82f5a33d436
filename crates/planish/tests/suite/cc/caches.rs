//! Running as ccache and sccache run a compiler. `cargo xtask builds ccache sccache` tries the real ones.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::time::SystemTime;

use super::{CC, Env, Project, SOURCE};
use crate::support::Run;

const CCACHE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/cc/ccache");
/// ccache keeps its own standard error on another descriptor, and gives the compiler a file.
const CAPTURED: &str = "9>/dev/null";
/// When it gives up, both are the same.
const PASSED_ON: &str = "9>&2";
const DEPEND_MODE: (&str, &str) = ("SETTING_depend_mode", "true");

impl Project {
    fn under_ccache(&self, redirection: &str, args: &str, env: Env) -> Run {
        if !self.path("ccache").exists() {
            symlink(CCACHE, self.path("ccache")).unwrap();
        }
        let script = format!(r#"PATH=$PWD:$PATH CCACHE_DISABLE=1 UNCACHED_ERR_FD=9 exec "$0" {args} {redirection}"#);
        self.run(self.command("sh", "-c", env).args([&script, CC]))
    }

    /// Runs below a process that is marked as sccache's server is, and was itself given `own_args`.
    #[cfg(target_os = "linux")]
    fn under_sccache(&self, own_args: &str, args: &str) -> Run {
        let script = format!(r#"unset SCCACHE_START_SERVER; "$0" {args}; exit"#);
        let mut shell = self.command("sh", "-c", &[("SCCACHE_START_SERVER", "1")]);
        self.run(shell.args([&script, CC]).args(own_args.split_whitespace()))
    }

    fn marked_source(&self, env: Env) -> String {
        let fingerprint = self.cc("--planish-fingerprint", env).succeeds().stdout;
        format!("{SOURCE}# 1 \"/planish-fingerprint/{}\"\n", fingerprint.trim())
    }
}

#[test]
fn ccache_sees_every_change_to_the_flags_and_the_files_that_they_name() {
    let project = Project::new();
    let preprocess = |flags| {
        let env = [("PLANISH_FLAGS", flags)];
        project.under_ccache(CAPTURED, "-E -P a.c -o a.i", &env).succeeds();
        assert_eq!(project.read("a.i"), project.marked_source(&env));
        project.read("a.i")
    };
    assert_eq!(preprocess(""), preprocess(""));
    assert_ne!(preprocess(""), preprocess("-dce"));
    for flags in ["-load file", "-load-pass-plugin=file", "-passes=use<from=file;fast>"] {
        project.write("file", "old");
        let old = preprocess(flags);
        project.write("file", "new");
        assert_ne!(preprocess(flags), old, "{flags}");
    }
}

#[test]
fn a_new_planish_of_the_same_size_and_date_changes_the_fingerprint() {
    let project = Project::new();
    // Another process writes the copy, since a descriptor of ours could leak to a child and keep it from running.
    project.run(project.command("cp", "", &[]).args([CC, "planish-cc"])).succeeds();
    let fingerprint = |planish| {
        project.write("new", planish);
        File::open(project.path("new")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        fs::rename(project.path("new"), project.path("planish")).unwrap();
        project.run(&mut project.command(project.path("planish-cc"), "--planish-fingerprint", &[])).succeeds().stdout
    };
    assert_ne!(fingerprint("old"), fingerprint("new"));
}

#[test]
fn the_users_own_preprocessing_is_not_marked() {
    let project = Project::new();
    let expected = "clang alone: -E a.c\n";
    assert_eq!(project.under_ccache(PASSED_ON, "-E a.c", &[]).succeeds().stdout, expected);
    assert_eq!(project.cc("-E a.c", &[("CCACHE_DISABLE", "1")]).succeeds().stdout, expected);
}

#[test]
fn ccache_gets_no_object_to_store_unless_its_key_has_the_fingerprint() {
    let project = Project::new();
    project.write("a.i", SOURCE);
    project.write("old-a.i", &project.marked_source(&[("PLANISH_FLAGS", "-dce")]));
    let unsafe_compiles: [(&str, Env); 5] = [
        ("-O2 -c a.i", &[]),
        ("-O0 -c a.i", &[]),
        ("-O2 -flto -c a.i", &[]),
        ("-O2 -c old-a.i -o a.o", &[]),
        ("-O2 -MD -c a.c", &[DEPEND_MODE]),
    ];
    for (args, env) in unsafe_compiles {
        project.write("a.o", "stale");
        assert_eq!(project.under_ccache(CAPTURED, args, env).succeeds().stdout, "", "{args}");
        assert!(!project.path("a.o").exists(), "{args}");
        // A wrapper has closed the descriptor, so there may be no second try.
        project.under_ccache("9>&-", args, env).fails_with("Set CCACHE_COMPILERCHECK=");
    }
    project.under_ccache(PASSED_ON, "-O2 -c a.i", &[]).succeeds();
    assert!(project.object("a.o").contains("ret i32 %x"));
}

#[test]
fn ccache_gets_an_object_if_its_key_has_the_fingerprint() {
    let project = Project::new();
    project.write("a.i", SOURCE);
    project.write("marked.i", &project.marked_source(&[]));
    let check = ("SETTING_compiler_check", "%compiler% --planish-fingerprint");
    let safe_compiles: [(&str, Env); 5] = [
        ("-MD a.c", &[]),
        ("a.c", &[DEPEND_MODE]),
        ("-MD a.c", &[DEPEND_MODE, check]),
        ("a.i", &[check]),
        ("marked.i", &[("FRONT_END", "input=a.c")]),
    ];
    for (args, env) in safe_compiles {
        project.under_ccache(CAPTURED, &format!("-O2 -c {args} -o a.o"), env).succeeds();
        assert!(project.object("a.o").contains("ret i32 %x"), "{args}");
        fs::remove_file(project.path("a.o")).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn sccache_sees_the_fingerprint_or_is_refused() {
    let project = Project::new();
    let preprocess = "-x c -E -P a.c -o a.i";
    project.under_sccache("", preprocess).succeeds();
    assert_eq!(project.read("a.i"), project.marked_source(&[]));
    assert_eq!(project.under_sccache(preprocess, preprocess).succeeds().stdout, format!("clang alone: {preprocess}\n"));

    project.write("a.i", SOURCE);
    let compile = "-x cpp-output -O2 -c a.i";
    project.under_sccache("", compile).fails_with("Compile this file without sccache");
    project.under_sccache(compile, compile).succeeds();
    assert!(project.object("a.o").contains("ret i32 %x"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_distcc_server_compiles_only_what_the_client_would_compile_alike() {
    let project = Project::with_clang_22();
    let under = |program: &str, args: &str, flags: &str| {
        // Another process writes the copy, since a descriptor of ours could leak to a child and keep it from running.
        project.run(project.command("cp", "/bin/sh", &[]).arg(program)).succeeds();
        let mut shell =
            project.command(project.path(program), "-c", &[("_DISTCC_SAFEGUARD", "1"), ("PLANISH_FLAGS", flags)]);
        project.run(shell.arg0("sh").args([&format!(r#""$0" {args}; exit"#), CC]))
    };
    under("distcc", "-E a.c -o a.i", "-dce").succeeds();
    let (compile, source) = ("-O2 -c a.i -o a.o", project.read("a.i"));
    under("distccd", compile, "").fails_with("cannot give the client's object");
    under("distccd", "-O2 -c a.c", "-dce").fails_with("cannot give the client's object");
    // To Planish, which reads the stand-in's sources itself, the marker must be a comment.
    project.write("a.i", &source.replace("# 1", "; # 1"));
    under("distccd", &format!("--planish-flags=-dce {compile}"), "").succeeds();
    assert!(project.object("a.o").contains("ret i32 %x"));
}

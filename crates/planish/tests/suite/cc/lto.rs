//! `planish-cc -flto`, with scripts for clang and the linker.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::{CC, Env, Project};
use crate::support::{Run, planish};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/cc");

/// Each linker, with how it says that native code calls `main` and has its own `overridden`.
const GNU: Env = &[("LD", "./ld"), ("RESOLUTIONS", "2671 34333")];
const LLD: Env = &[
    ("LD", "./ld.lld"),
    ("RESOLUTIONS", "main,plx/helper,l/overridden,lx/optional, helper,pl/overridden,lx/unused,pl/entry,plx/common,pl"),
];

fn project() -> Project {
    let project = Project::with_clang_22();
    for (target, name) in [
        ("linker", "ld"),
        ("linker", "ld.lld"),
        ("linker", "old-lld"),
        ("bitcode/main.bc", "main.bc"),
        ("bitcode/library.bc", "library.bc"),
    ] {
        symlink(format!("{FOLDER}/{target}"), project.path(name)).unwrap();
    }
    project
}

impl Project {
    #[track_caller]
    fn link(&self, options: &str, linker: Env, env: Env) -> Run {
        let run = self.cc(&format!("-flto main.bc library.bc {options}"), &[linker, env].concat());
        self.assert_no_work_files();
        run
    }

    #[track_caller]
    fn assert_no_work_files(&self) {
        let names = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let left: Vec<_> = names.filter(|name| name.starts_with("a.out.") || name.contains(".native.")).collect();
        assert!(left.is_empty(), "{left:?} are left");
    }
}

#[test]
fn a_compile_starts_clang_once_and_leaves_the_users_flags_for_the_link() {
    let project = project();
    for args in ["-O2 -flto -c a.c", "-flto=thin -c a.c"] {
        let run = project.cc(args, &[("PLANISH_FLAGS", "-passes=instcombine -print-after-all")]).succeeds();
        assert_eq!((run.stderr.as_str(), project.take_starts()), ("", 1), "{args}");
        assert!(project.read("settings").lines().any(|line| line == "bitcode"));
    }
    assert!(project.object("a.o").contains("add i32"));
}

#[test]
fn a_compile_says_that_its_own_flags_belong_to_the_link() {
    let project = project();
    let run = project.cc("-O2 -flto -c a.c --planish-flags=-dce", &[]).succeeds();
    assert!(run.stderr.contains("note: a compile with -flto runs nothing of --planish-flags="), "{}", run.stderr);
    assert_eq!(project.cc("-O2 -c a.c --planish-flags=-dce", &[]).succeeds().stderr, "");
    assert_eq!(project.link("--planish-flags=-dce", GNU, &[]).succeeds().stderr, "");
}

#[test]
fn the_link_optimizes_what_the_linker_has_resolved() {
    for linker in [GNU, LLD] {
        let project = project();
        assert_eq!(project.link("", linker, &[]).succeeds().stderr, "");
        let program = project.object("a.out");
        for line in ["define dso_local i32 @main", "i32 42", "declare", "@entry = "] {
            assert!(program.contains(line), "{line} is not in:\n{program}");
        }
        assert!(!["@helper", "@unused", "@common", "define weak"].iter().any(|it| program.contains(it)), "{program}");
    }
}

#[test]
fn the_linker_is_told_each_symbol() {
    let project = project();
    project.link("", GNU, &[]).succeeds();
    let fields: Vec<_> = project.read("symbols").lines().map(str::to_owned).collect();
    let symbols: Vec<_> = fields.chunks(5).map(|symbol| symbol.join(" ")).collect();
    let expected = [
        "main  0 0 0",
        "helper  2 0 0",
        "overridden  2 0 0",
        "optional  3 0 0",
        "helper  0 0 0",
        "overridden  1 0 0",
        "unused  0 3 0",
        "entry  0 0 0",
        "common  4 0 8",
    ];
    assert_eq!(symbols, expected);
}

#[test]
fn lld_gets_a_copy_of_bitcode_that_it_would_not_distribute() {
    let project = project();
    project.link("", LLD, &[]).succeeds();
    let log = project.read("linker-log");
    assert!(log.contains("/main.bc library.bc"), "{log}");
}

#[test]
fn an_object_may_hold_two_modules() {
    let project = project();
    symlink(format!("{FOLDER}/bitcode/split.bc"), project.path("split.bc")).unwrap();
    project.cc("-flto split.bc", &[("LD", "./ld"), ("RESOLUTIONS", "222222222222")]).succeeds();
    let program = project.object("a.out");
    assert!(program.contains("@_ZTV5Shape = ") && program.contains("ret i32 42"), "{program}");
}

#[test]
fn the_code_generator_gets_the_links_options_and_the_modules() {
    let project = project();
    project.link("-pie -plugin-opt=O3 -plugin-opt=mcpu=znver3 -plugin-opt=dwo_dir=dwo", GNU, &[]).succeeds();
    let log = project.read("log");
    let job = log.lines().last().unwrap();
    for option in ["-O3", "-target-cpu znver3", "-mrelocation-model pic", "-triple x86_64-", "-output dwo/0.dwo"] {
        assert!(job.contains(option), "{option} is not in {job}");
    }
}

#[test]
fn an_archives_bitcode_is_extracted_for_the_code_generator_and_forbidden_to_the_passes() {
    let header = |name: &str, size: usize| format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644);
    let index = [&[2u32, 92, 92].map(u32::to_be_bytes).concat()[..], b"puts\0memcpy\0"].concat();
    let before = format!("!<arch>\n{}", header("/", index.len()));
    for linker in [GNU, LLD] {
        let project = project();
        let member = fs::read(project.path("library.bc")).unwrap();
        let between = header("libc.o/", member.len());
        fs::write(project.path("libc.a"), [before.as_bytes(), &index, between.as_bytes(), &member].concat()).unwrap();
        project.link("libc.a", linker, &[]).succeeds();
        let (log, program) = (project.read("linker-log"), project.object("a.out"));
        assert!(log.contains("--undefined=memcpy") && !log.contains("puts"), "{log}");
        assert!(program.contains("no-builtin-puts"), "{program}");
    }
}

#[test]
fn a_wrapped_symbol_is_redirected_where_it_was_undefined() {
    let project = project();
    project.link("--wrap=helper", GNU, &[]).succeeds();
    let program = project.object("a.out");
    assert!(program.contains("call i32 @__wrap_helper(") && program.contains("i32 @helper(i32"), "{program}");
}

#[test]
fn the_users_pass_sees_the_whole_program_once() {
    for linker in [GNU, LLD] {
        let run = project()
            .link("", linker, &[("PLANISH_FLAGS", "-passes-ep-pipeline-start=verify -print-after=verify")])
            .succeeds();
        let definitions =
            |name: &str| run.stderr.lines().filter(|it| it.starts_with("define") && it.contains(name)).count();
        assert_eq!([definitions("@main"), definitions("@helper")], [1, 1], "{}", run.stderr);
    }
}

#[test]
fn a_link_that_is_left_to_llvm_gets_a_note_or_with_flags_an_error() {
    let (old, kept): (Env, Env) = (&[("LD", "./old-lld")], &[("KEPT", "library.bc")]);
    for (options, env, reason) in [
        ("--lto-emit-asm", &[][..], "the linker's --lto-emit-asm"),
        ("-fsanitize=cfi", &[], "-fsanitize=cfi"),
        ("", old, "link-time optimization with ./old-lld"),
        ("", kept, "bitcode that lld does not distribute"),
    ] {
        let project = project();
        let note = format!("planish-cc: note: clang links this without Planish, for the sake of {reason}\n");
        assert_eq!(project.link(options, LLD, env).succeeds().stderr, note);
        let run = project.link(options, LLD, &[env, &[("PLANISH_FLAGS", "-dce")]].concat());
        run.fails_with("the passes of PLANISH_FLAGS would not run").fails_with(reason);
        assert!(!project.path("a.out").exists());
    }
}

#[test]
fn a_failed_link_leaves_nothing() {
    for linker in [GNU, LLD] {
        for (env, message) in [
            (("PLANISH_FLAGS", "-no-such-pass"), "cannot optimize a.out"),
            (("PLANISH_FLAGS", "-disable-output"), "write no module"),
            (("CODE_GENERATOR", "echo 'error: bad assembly' >&2; exit 1"), "error: bad assembly"),
        ] {
            let project = project();
            project.write("a.out", "stale");
            project.link("", linker, &[env]).fails_with(message);
            assert!(!project.path("a.out").exists());
        }
    }
}

#[test]
fn a_signal_ends_the_link_and_leaves_nothing() {
    for linker in [GNU, LLD] {
        let (project, env) = (project(), [linker, &[("CODE_GENERATOR", "echo started; exec sleep 600")]].concat());
        let mut child = project.command(CC, "-flto main.bc library.bc", &env).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut String::new()).unwrap();
        assert!(Command::new("sh").arg("-c").arg(format!("kill -TERM {}", child.id())).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        // The pipe ends when its last writer has.
        assert_eq!(stdout.read_line(&mut String::new()).unwrap(), 0);
        assert!(!project.path("a.out").exists());
        project.assert_tidy();
        project.assert_no_work_files();
    }
}

#[test]
fn a_closed_world_needs_the_link() {
    let (project, flags) = (project(), [("PLANISH_FLAGS", "-objc-closed-world")]);
    project.write("a.m", super::SOURCE);
    project.cc("-O2 -c a.m", &flags).fails_with("Compile and link with -flto");
    project.cc("-O2 -flto -c a.m", &flags).succeeds();
    project.link("", GNU, &flags).succeeds();
}

#[test]
fn a_link_takes_the_jobs_of_a_make_that_shares_no_tokens() {
    let (project, cores) = (project(), std::thread::available_parallelism().unwrap().get());
    for (options, threads) in [("-v", 3), ("-v -plugin-opt=jobs=1", 1)] {
        let run = project.link(options, GNU, &[("MAKEFLAGS", " -j3 --jobserver-auth=98,99")]).succeeds();
        assert!(run.stderr.contains(&format!("--threads={} ", cores.min(threads))), "{}", run.stderr);
    }
}

#[test]
fn cmakes_archiver_is_llvms_or_else_the_systems() {
    let project = project();
    for (folder, name) in [("llvm", "llvm-ar-22"), ("system", "ar")] {
        fs::create_dir(project.path(folder)).unwrap();
        symlink(format!("{FOLDER}/linker"), project.path(folder).join(name)).unwrap();
    }
    for (path, tool) in [("system:llvm", "llvm/llvm-ar-22"), ("system", "system/ar")] {
        let mut archiver = project.command(env!("CARGO_BIN_EXE_planish-llvm-ar"), "--version", &[("PATH", path)]);
        assert!(project.run(&mut archiver).succeeds().stdout.trim_end().ends_with(tool));
    }
}

#[test]
fn a_promoted_function_keeps_its_old_name_only_for_assembly() {
    let (project, source) = (
        project(),
        r#"
        module asm ".lto_set_conditional unused,unused.1"
        module asm ".lto_set_conditional called,called.1"
        define void @f() {
          call void asm "call called", ""()
          ret void
        }"#,
    );
    project.write("a.ll", source);
    project.write("list", &format!("module 0 {} {}\0", source.len(), project.path("a.ll").display()));
    let text = planish(&["-S", "--resolutions", project.path("list").to_str().unwrap()], "").succeeds().stdout;
    assert!(text.contains("called,called.1") && !text.contains("unused"), "{text}");
}

#[test]
fn bad_resolutions_are_named() {
    let project = project();
    let (list, module) = (project.path("list"), project.path("main.bc"));
    for (records, message) in [
        ("symbol p f\0".into(), "is not a valid record"),
        (format!("module 0 9 {}\0symbol ? f\0", module.display()), "`symbol ? f` is not a valid record"),
        (format!("module 8 99999 {}\0", module.display()), "main.bc(at 8)"),
    ] {
        fs::write(&list, records).unwrap();
        planish(&["-disable-output", "--resolutions", list.to_str().unwrap()], "").fails_with(message);
    }
}

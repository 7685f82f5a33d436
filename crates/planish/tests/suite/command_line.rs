//! Flags, files and exit statuses.

use std::fs;

use crate::support::planish;

const DEAD_ADD: &str = "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\n";
const USE_BEFORE_DEFINITION: &str = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";

#[test]
fn every_spelling_of_a_pipeline_runs_it() {
    let spellings: [&[&str]; 7] = [
        &["-passes=dce"],
        &["--passes=dce"],
        &["-passes", "dce"],
        &["-p", "dce"],
        &["-p=dce"],
        &["-O2"],
        &["-p", "default<O2>", "-"],
    ];
    for spelling in spellings {
        let printed = planish(&[spelling, &["-S"]].concat(), DEAD_ADD).succeeds().stdout;
        assert!(printed.contains("ret i32 %x") && !printed.contains("%dead"), "{spelling:?}: {printed}");
    }
    assert!(planish(&["-S"], DEAD_ADD).succeeds().stdout.contains("%dead"));
}

#[test]
fn failures_exit_with_1_and_name_the_cause() {
    planish(&["-S", "-passes=no-such-pass"], DEAD_ADD).fails_with("no-such-pass");
    planish(&["-S", "-passes=print<domtre>"], DEAD_ADD).fails_with("did you mean `print<domtree>`");
    planish(&["-S", "-O4"], DEAD_ADD).fails_with("0, 1, 2, 3, s, z");
    planish(&["-S", "-no-such-flag"], DEAD_ADD).fails_with("no-such-flag");
    planish(&["-S", "--threads=0"], DEAD_ADD).fails_with("--threads");
    planish(&["-S", "no-such-file.ll"], "").fails_with("cannot read no-such-file.ll");
    planish(&["-S"], "define void @f() {\n  retu\n}").fails_with("<stdin>:2:3");
    planish(&["-S"], USE_BEFORE_DEFINITION).fails_with("@f").fails_with("%a = add i32 %b, 1");
}

#[test]
fn verification_and_output_can_be_turned_off() {
    assert!(planish(&["-S", "-disable-verify"], USE_BEFORE_DEFINITION).succeeds().stdout.contains("%a = add"));
    assert_eq!(planish(&["-disable-output"], DEAD_ADD).succeeds().stdout, "");
}

#[test]
fn only_the_alias_analyses_named_are_used() {
    // Each `%by_*` is a load that one analysis alone can show to give what was just stored.
    let module = r#"
        declare ptr @llvm.objc.retain(ptr)
        declare void @use(i32, i32, i32, i32)
        define void @f(ptr %p, ptr %q) {
          %next = getelementptr i32, ptr %p, i64 1
          store i32 1, ptr %p
          store i32 0, ptr %next
          %by_address = load i32, ptr %p
          store i32 2, ptr %p, !tbaa !3
          store i32 0, ptr %q, !tbaa !4
          %by_type = load i32, ptr %p, !tbaa !3
          store i32 3, ptr %p, !alias.scope !7
          store i32 0, ptr %q, !noalias !7
          %by_scope = load i32, ptr %p, !alias.scope !7
          store i32 4, ptr %p
          call ptr @llvm.objc.retain(ptr %q)
          %by_runtime = load i32, ptr %p
          call void @use(i32 %by_address, i32 %by_type, i32 %by_scope, i32 %by_runtime)
          ret void
        }
        !0 = !{!"root"}
        !1 = !{!"one", !0, i64 0}
        !2 = !{!"other", !0, i64 0}
        !3 = !{!1, !1, i64 0}
        !4 = !{!2, !2, i64 0}
        !5 = distinct !{!5}
        !6 = distinct !{!6, !5}
        !7 = !{!6}
    "#;
    for (flags, arguments) in [
        (&[][..], "(i32 1, i32 2, i32 3, i32 4)"),
        (&["-aa-pipeline=default"], "(i32 1, i32 2, i32 3, i32 4)"),
        (&["-aa-pipeline="], "(i32 %by_address, i32 %by_type, i32 %by_scope, i32 %by_runtime)"),
        (&["-aa-pipeline=basic-aa"], "(i32 1, i32 %by_type, i32 %by_scope, i32 %by_runtime)"),
        (&["-aa-pipeline=tbaa,objc-arc-aa"], "(i32 %by_address, i32 2, i32 %by_scope, i32 4)"),
        (&["-aa-pipeline=scoped-noalias-aa"], "(i32 %by_address, i32 %by_type, i32 3, i32 %by_runtime)"),
    ] {
        let printed = planish(&[flags, &["-S", "-p=gvn"]].concat(), module).succeeds().stdout;
        assert!(printed.contains(arguments), "{flags:?}: {printed}");
    }
    planish(&["-S", "-aa-pipeline=tbaa,guess"], module).fails_with("`guess` is none of");
}

#[test]
fn reports_go_to_standard_error() {
    let report = planish(&["-disable-output", "-p=dce", "-stats", "-time-passes"], DEAD_ADD).succeeds().stderr;
    for line in ["1 dce - instructions erased", " s  dce", " s  total"] {
        assert!(report.contains(line), "{report}");
    }
}

#[test]
fn the_longest_chain_covers_every_stage_from_start_up_to_writing() {
    let report = planish(&["-S", "-p=dce,globaldce,inline", "-time-passes"], DEAD_ADD).succeeds().stderr;
    let row = |line| match *str::split(line, " s ").map(str::trim).collect::<Vec<_>>() {
        [work, chain, name] => Some((name, work.parse::<f64>().ok()?, chain.parse::<f64>().ok()?)),
        _ => None,
    };
    let rows: Vec<_> = report.lines().filter_map(row).collect();
    let names = rows.iter().map(|&(name, ..)| name).collect::<Vec<_>>().join(",");
    assert_eq!(names, "starting,reading,parsing,verifying,dce,globaldce,inline,verifying,writing,all stages");
    assert!(rows.iter().all(|&(_, work, chain)| chain <= work), "{report}");
    assert!(report.contains("Work over chain: ") && report.contains(" on 16 cores, "), "{report}");
}

#[test]
fn help_and_lists_succeed() {
    assert!(planish(&["-help"], "").succeeds().stdout.contains("--verify-each"));
    assert!(planish(&["--version"], "").succeeds().stdout.starts_with("planish "));
    assert!(planish(&["--print-passes"], "").succeeds().stdout.contains("  dce "));
}

#[test]
fn optnone_functions_are_left_alone() {
    let input = DEAD_ADD.replace("%x) {", "%x) noinline optnone {");
    assert!(planish(&["-S", "-O2"], input).succeeds().stdout.contains("%dead"));
}

#[test]
fn a_failed_run_keeps_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    fs::write(&output, "precious").unwrap();
    planish(&["-S", "-o", output.to_str().unwrap()], USE_BEFORE_DEFINITION).fails_with("not valid IR");
    assert_eq!(fs::read_to_string(&output).unwrap(), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_output_may_be_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a module's näme.ll");
    fs::write(&file, DEAD_ADD).unwrap();
    let name = file.to_str().unwrap();
    planish(&["-p=dce", name, "-o", name], "").succeeds();
    assert!(fs::read(&file).unwrap().starts_with(b"BC\xC0\xDE"));
    let printed = planish(&["-S", name], "").succeeds().stdout;
    assert!(printed.contains("ret i32 %x") && !printed.contains("%dead"), "{printed}");
}

#[test]
fn the_number_of_threads_does_not_show() {
    let function = |n| {
        format!(
            "define i32 @f{n}(i32 %x) {{\n %p = alloca i32\n store i32 {n}000000, ptr %p\n %v = load i32, ptr %p\n ret i32 %v\n}}\n"
        )
    };
    let input: String = (1..200).map(function).collect();
    let with = |threads| planish(&["-O2", "-S", threads], &input).succeeds().stdout;
    let alone = with("--threads=1");
    assert!(alone == with("--threads=2") && alone == with("--threads=7"));
}

#[test]
fn debug_info_of_another_version_is_dropped_with_a_warning() {
    let source = |version: u32| {
        format!(
            r#"define void @f() !dbg !0 {{ ret void }}
            !llvm.dbg.cu = !{{!1}}
            !llvm.module.flags = !{{!2}}
            !0 = distinct !DISubprogram(name: "f", unit: !1)
            !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "f.c", directory: ""))
            !2 = !{{i32 2, !"Debug Info Version", i32 {version}}}"#
        )
    };
    let old = planish(&["-S"], source(2)).succeeds();
    assert!(!old.stdout.contains("!dbg") && old.stderr.contains("Debug Info Version"), "{}", old.stderr);
    let current = planish(&["-S"], source(3)).succeeds();
    assert!(current.stdout.contains("!dbg") && current.stderr.is_empty(), "{}", current.stderr);
    assert_eq!(planish(&["-S"], DEAD_ADD).succeeds().stderr, "");
}

#[test]
fn a_misspelt_processor_or_feature_gets_a_warning() {
    let source = r#"target triple = "x86_64-unknown-linux-gnu""#;
    let misspelt = planish(&["-S", "-mcpu=hasswell", "-mattr=avx2,-neon"], source).succeeds().stderr;
    assert!(
        misspelt.contains("`hasswell`") && misspelt.contains("`-neon`") && !misspelt.contains("avx2"),
        "{misspelt}"
    );
    assert_eq!(planish(&["-S", "-mcpu=haswell", "-mattr=-fma"], source).succeeds().stderr, "");
}

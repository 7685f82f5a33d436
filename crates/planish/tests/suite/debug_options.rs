//! The options that show what happens, and the forgiving reading of flags.

use crate::support::planish;

const TWO: &str =
    "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\ndefine void @g() {\n  ret void\n}\n";

const LOCATED: &str = r#"
define void @f(i32 %0) !dbg !3 {
  %slot = alloca i32
    #dbg_declare(ptr %slot, !5, !DIExpression(), !4)
  br label %2
2:
  %3 = and i32 %0, 255
  %4 = add i32 1, %3, !dbg !4
  call void @g(ptr %slot, i32 %4), !dbg !4
  %5 = load i32, ptr %slot
  %6 = icmp eq i32 %5, 0
  br i1 %6, label %2, label %7
7:
  ret void
}
declare void @g(ptr, i32)
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 3, column: 7, scope: !3)
!5 = !DILocalVariable(name: "kept", scope: !3, file: !1, line: 2)
"#;

fn shown(flags: &str, input: &str) -> String {
    planish(&flags.split(' ').chain(["-disable-output"]).collect::<Vec<_>>(), input).succeeds().stderr
}

fn pipeline(flags: &str) -> String {
    planish(&flags.split(' ').chain(["-print-pipeline-passes"]).collect::<Vec<_>>(), "").succeeds().stdout
}

#[test]
fn the_ir_is_printed_around_chosen_passes_and_functions() {
    let printed = shown("-p=dce,sroa -print-before=dce -print-after=dce -filter-print-funcs=f", TWO);
    let (before, after) = printed.split_once("; *** IR Dump After dce on f ***\n").unwrap();
    assert!(before.starts_with("; *** IR Dump Before dce on f ***\n") && before.contains("%dead"), "{printed}");
    assert_eq!(after, "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n");
    let all = shown("-p=dce,verify,inline -print-before-all -print-after-all", TWO);
    assert_eq!(all.matches("*** IR Dump").count(), 10, "{all}");
    assert!(all.contains("After verify on [module]") && all.contains("Before inline on (g)"), "{all}");
}

#[test]
fn changes_are_printed_whole_or_as_a_diff() {
    let diff =
        "*** IR Dump After dce on f ***\n define i32 @f(i32 %x) {\n-  %dead = add i32 %x, 1\n   ret i32 %x\n }\n";
    assert_eq!(shown("-dce -print-changed=diff-quiet", TWO), diff);
    assert!(shown("-dce -print-changed=diff", TWO).contains(diff));
    let whole = shown("-dce -print-changed", TWO);
    assert!(whole.starts_with("*** IR Dump At Start ***\n"), "{whole}");
    assert!(whole.ends_with("}\n*** IR Dump After dce on g omitted because no change ***\n"), "{whole}");
}

#[test]
fn passes_are_announced_and_counted() {
    let announced = "Running pass: dce on f (2 instructions)\nRunning pass: dce on g (1 instruction)\n";
    assert_eq!(shown("-dce -debug-pass-manager", TWO), announced);
    assert_eq!(shown("-dce -stats-json", TWO), "{\n\t\"dce.instructions erased\": 1\n}\n");
}

#[test]
fn values_are_traced_to_a_line() {
    let traced = shown("-dce -trace-values", TWO);
    assert!(traced.starts_with("dce in @f: erased `%dead = add i32 %x, 1` at ") && traced.contains(".rs:"), "{traced}");
    assert_eq!(shown("-dce -trace-values=%dead", TWO), traced);
    assert_eq!(shown("-dce -trace-values=created", TWO), "");
    assert_eq!(shown("-globaldce -trace-values", "@unused = internal global i8 0"), "globaldce: erased `@unused`\n");
}

#[test]
fn edits_in_place_and_moves_are_traced() {
    let traced = shown("-p=instcombine,licm -trace-values", LOCATED);
    for edit in [
        "instcombine in @f: changed `%4 = add i32 1, %3` (a.c:3:7) to `%4 = add i32 %3, %3` at ",
        "instcombine in @f: changed `%4 = add i32 %3, 1` (a.c:3:7) to `%4 = add nuw nsw i32 %3, 1` at ",
        "licm in @f: moved `%3 = and i32 %0, 255` from `%2` to `%1` at ",
    ] {
        assert!(traced.contains(edit), "{edit}\n{traced}");
    }
}

#[test]
fn passes_say_what_they_did_and_why_not() {
    let said = |pass: &str| shown(&format!("-p=sroa,gvn,licm,loop-unroll -debug-only={pass}"), LOCATED);
    assert_eq!(
        said("sroa"),
        "sroa: @f: `%slot = alloca i32, align 4` (the variable `kept`): stays in memory: its address escapes to \
         `call void @g(ptr %slot, i32 %4)` (a.c:3:7)\n"
    );
    assert_eq!(
        said("gvn"),
        "gvn: @f: `%5 = load i32, ptr %slot, align 4`: stays: `call void @g(ptr %slot, i32 %4)` (a.c:3:7) may write \
         what it reads\n"
    );
    assert!(said("licm").starts_with("licm: @f: `%3 = and i32 %0, 255`: hoisted out of the loop at `%2`\n"));
    assert!(said("loop-unroll").contains("loop not unrolled fully: its trip count is not a constant"));
    assert_eq!(shown("-p=sroa -debug -filter-print-funcs=g", LOCATED), "");
}

#[test]
fn a_diff_marks_only_what_changed() {
    let marked = |flags: &str, input: &str| -> Vec<String> {
        let diff = shown(&format!("{flags} -print-changed=diff-quiet"), input);
        diff.lines().filter(|line| line.starts_with(['-', '+'])).map(str::to_owned).collect()
    };
    let function = "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 0\n  %3 = mul i32 %0, 4\n  br label %4\n\
                    4:\n  %5 = call i32 @f(i32 %0)\n  ret i32 %5\n}\n";
    assert_eq!(marked("-dce", function), ["-  %2 = add i32 %0, 0", "-  %3 = mul i32 %0, 4"]);
    // A replacement takes over the number, so its users are not marked.
    let function = "define i32 @f(i32 %0) {\n  %2 = mul i32 %0, 4\n  ret i32 %2\n}\n";
    assert_eq!(marked("-instcombine", function), ["-  %2 = mul i32 %0, 4", "+  %2 = shl i32 %0, 2"]);

    let module = "@0 = private global i8 0, !note !0\n@1 = global i8 1, !note !1\n\
                  declare void @unused() cold\ndefine ptr @f() nounwind { ret ptr @1 }\n!0 = !{i8 0}\n!1 = !{i8 1}";
    let changes = marked("-globaldce", module);
    assert!(changes.iter().all(|line| line.starts_with('-')), "{changes:#?}");
    assert!(changes.contains(&"-!0 = !{i8 0}".into()) && changes.contains(&"-attributes #0 = { cold }".into()));

    // This pass gives the function new handles.
    let module = "define internal i32 @f(i32 %0, i32 %1) {\n  %3 = add i32 %1, 1\n  ret i32 %3\n}\n\
                  define i32 @g() {\n  %1 = call i32 @f(i32 1, i32 2)\n  ret i32 %1\n}\n";
    let changes = marked("-deadargelim", module);
    assert_eq!((changes.len(), &*changes[1]), (4, "+define internal i32 @f(i32 %1) {"), "{changes:#?}");
}

#[test]
fn bisection_skips_all_but_required_passes() {
    let run = |limit| planish(&["-S", "-p=sroa,dce,verify", limit], TWO).succeeds();
    let skipped = run("-opt-bisect-limit=1");
    assert!(skipped.stdout.contains("%dead"));
    assert!(skipped.stderr.starts_with("BISECT: running pass (1) sroa on f\nBISECT: NOT running pass (2) dce on f\n"));
    assert!(!skipped.stderr.contains("verify"));
    assert!(!run("-opt-bisect-limit=2").stdout.contains("%dead"));
    assert!(!run("-opt-bisect-limit=-1").stderr.contains("NOT"));
}

#[test]
fn what_is_shown_is_the_same_on_any_number_of_threads() {
    let function = |n: usize| {
        let callee = n / 3;
        format!(
            "define i32 @f{n}(i32 %x) {{\n %a = add i32 %x, 0\n %b = call i32 @f{callee}(i32 %a)\n ret i32 %b\n}}\n"
        )
    };
    let input = (1..40).map(function).collect::<String>() + "declare i32 @f0(i32)";
    let passes = "-p=sroa,cgscc(inline,instsimplify),dce";
    for flags in
        ["-debug-pass-manager -print-changed=diff -trace-values -debug", "-opt-bisect-limit=70 -print-after-all"]
    {
        let with = |threads| shown(&format!("{passes} {flags} --threads={threads}"), &input);
        assert!(with(1) == with(5), "{flags}");
    }
}

#[test]
fn the_triple_can_be_replaced() {
    let bitcode = tempfile::NamedTempFile::new().unwrap();
    let bitcode = bitcode.path().to_str().unwrap();
    planish(&["-o", bitcode], TWO).succeeds();
    for input in ["-", bitcode] {
        let printed = planish(&["-S", "-mtriple=i686-linux-gnu", input], TWO).succeeds().stdout;
        assert!(printed.contains("triple = \"i686-unknown-linux-gnu\"") && printed.contains("p:32:32"), "{printed}");
    }
}

#[test]
fn passes_can_be_flags_in_any_spelling() {
    assert_eq!(pipeline("-mem2reg --dce -earlycse"), "function(mem2reg,dce,early-cse)\n");
    assert_eq!(pipeline("-dce -passes=sroa -scalarrepl -verify"), "function(dce,sroa,sroa),verify\n");
    assert_eq!(pipeline("-dce -strip-debug"), "strip-debug,function(dce)\n");
    let analyses = "function(require<domtree>,invalidate<loops>,invalidate<all>,verify)";
    assert_eq!(pipeline(&format!("-p={analyses}")).trim(), analyses);
    assert_eq!(shown(&format!("-p={analyses}"), TWO), "");
}

#[test]
fn a_wrong_name_gets_a_suggestion() {
    for (flag, message) in [
        ("-passes=mem2rag", "unknown pass `mem2rag`; did you mean `mem2reg`?"),
        ("-passes=scalarrepl", "did you mean `sroa`?"),
        ("-print-after=sora", "did you mean `sroa`?"),
        ("-verify-eahc", "unknown option `-verify-eahc`; did you mean `-verify-each`?"),
        ("-simplifycgf", "did you mean `-simplifycfg`?"),
        ("-passes=hwasan<kernel>", "`hwasan<kernel>` is a pass of LLVM's that Planish does not have"),
        ("-hwasan", "`hwasan` is a pass of LLVM's"),
        ("-dce=3", "takes no value"),
        ("-passes=require<nothing>", "unknown analysis"),
        ("-passes=require", "needs an analysis"),
        ("-passes=invalidate<domtre>", "did you mean `invalidate<domtree>`?"),
        ("-passes=verify<cycle>", "did you mean `verify<cycles>`?"),
        ("-passes=verify<domtree>", "check the IR with `verify`"),
        ("-loops", "see it with -passes='print<loops>'"),
        ("-basicaa", "`basicaa` is an analysis; leave it out"),
        ("-newgvn", "the nearest is `gvn`"),
        ("-analyze", "print an analysis with a pass"),
    ] {
        planish(&["-S", flag], TWO).fails_with(message);
    }
}

#[test]
fn a_note_explains_a_module_that_is_all_optnone() {
    let all = TWO.replace(") {", ") noinline optnone {");
    assert!(shown("-mem2reg", &all).contains("-Xclang -disable-O0-optnone"));
    assert_eq!(shown("-mem2reg", &all.replacen(" optnone", "", 1)) + &shown("-verify", &all) + &shown("-O0", &all), "");
}

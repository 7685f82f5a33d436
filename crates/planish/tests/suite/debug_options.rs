//! The options that show what happens, and the forgiving reading of flags.

use crate::support::planish;

const TWO: &str =
    "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\ndefine void @g() {\n  ret void\n}\n";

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

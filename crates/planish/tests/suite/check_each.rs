//! `-check-each`, on the wrong passes of the test plugin and on right ones.

use std::process::Command;

use planish::prelude::*;

use crate::plugins::plugin;
use crate::support::{Run, planish};

const MISCOMPILES: &str = include_str!("../../../../tests/plugin/miscompiles.ll");
const MAX_REPRODUCER: usize = 20;

fn with_plugin(args: &[&str], input: &str) -> Run {
    planish(&[&["-load", &plugin("test-plugin"), "-disable-output"], args].concat(), input)
}

/// Runs `wrong-BUG` on @BUG, before a pass that could use what it adds.
fn plant(bug: &str, args: &[&str]) -> Run {
    let (passes, functions) = (format!("-p=wrong-{bug},instcombine"), format!("-check-functions={bug}"));
    with_plugin(&[&[&passes, &functions[..]], args].concat(), MISCOMPILES)
}

/// The report without the command that replays it, whose file has a random name.
fn report(run: &Run) -> &str {
    run.stderr.split_once("No output was written").unwrap().0
}

#[cfg(unix)]
#[test]
fn each_wrong_pass_is_blamed_with_a_small_reproducer() {
    let listing = with_plugin(&["--print-passes"], "").succeeds().stdout;
    let bugs: Vec<&str> = listing.split_whitespace().filter_map(|word| word.strip_prefix("wrong-")).collect();
    assert!(bugs.len() >= 20);
    for bug in bugs {
        let blame = format!("error: the pass `wrong-{bug}`, running on @{bug}");
        let run = plant(bug, &["-check-each"]).fails_with(&blame).fails_with("changed what the code does");

        let command = run.stderr.lines().last().unwrap();
        let file = command.rsplit(' ').next().unwrap();
        let size: usize = planish::load(file).unwrap().bodies().map(Body::inst_count).sum();
        assert!(size <= MAX_REPRODUCER, "{command}");
        let folder = tempfile::tempdir().unwrap();
        let replayed = Command::new("sh").args(["-c", command]).env("TMPDIR", folder.path()).output();
        Run::from(replayed.unwrap()).fails_with(&blame);
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn the_report_has_the_source_line_the_input_both_outcomes_and_the_edits() {
    let line = |file: &str, source: &str, mark: &str| {
        let index = source.lines().position(|line| line.ends_with(&format!("// mark: {mark}"))).unwrap();
        format!("changed at tests/plugin/src/miscompiles/{file}:{}:", index + 1)
    };
    plant("nsw", &["-check-each"])
        .fails_with("running on @nsw (demo.c:3)")
        .fails_with("i32 %y = -2147483648")
        .fails_with("before:    returns ")
        .fails_with("after:     returns poison")
        .fails_with("demo.c:4:3")
        .fails_with(&line("values.rs", include_str!("../../../../tests/plugin/src/miscompiles/values.rs"), "keep nsw"));
    let memory = include_str!("../../../../tests/plugin/src/miscompiles/memory.rs");
    plant("store-order", &["-check-each"]).fails_with(&line("memory.rs", memory, "sink store"));
    plant("argument", &["-check-each"]).fails_with("@scale_twice, whose input this is");
}

#[test]
fn the_first_difference_is_reported_on_any_number_of_threads() {
    for passes in ["-p=wrong-alignment", "-p=cgscc(inline,wrong-alignment)", "-p=wrong-noalias"] {
        let [one, many] = ["--threads=1", "--threads=5"].map(|threads| {
            with_plugin(&[passes, "-check-each", threads], MISCOMPILES).fails_with("changed what the code does")
        });
        assert_eq!(report(&one), report(&many));
    }
}

#[test]
fn only_the_chosen_passes_are_checked() {
    plant("nsw", &["-check=instcombine"]).succeeds();
    plant("nsw", &["-check=dce,wrong-nsw"]).fails_with("the pass `wrong-nsw`");
    plant("nsw", &["-check=wrong-nws"]).fails_with("did you mean `wrong-nsw`?");
    plant("nsw", &["-check-each", "-disable-verify"]).fails_with("cannot be used with");
}

#[test]
fn right_passes_are_checked_in_silence_and_give_the_same_output() {
    let checked = planish(&["-O2", "-S", "-check-each"], MISCOMPILES).succeeds();
    assert_eq!(checked.stderr, "");
    assert_eq!(checked.stdout, planish(&["-O2", "-S"], MISCOMPILES).succeeds().stdout);
}

#[test]
fn unchecked_functions_are_counted_and_explained() {
    let input = "define void @runs(i8 %x) {\n %unused = add i8 %x, 1\n ret void\n}
                 define void @never(i8 %x) {\n %unused = add i8 %x, 1\n unreachable\n}";
    let run = planish(&["-dce", "-check-each", "-stats", "-pass-remarks-missed=check", "-disable-output"], input);
    let stderr = run.succeeds().stderr;
    assert!(stderr.starts_with("remark: @never is unchecked after dce: no input was found"), "{stderr}");
    assert!(stderr.contains("1 check - functions checked") && stderr.contains("1 check - functions unchecked"));
}

#[test]
fn declared_instrumentation_is_ignored_and_all_else_is_checked() {
    let input = "define i32 @f(i32 %x, i32 %y) {\n %d = sub i32 %x, %y\n ret i32 %d\n}";
    let check = |declared: &'static str, swaps: bool| {
        let trace = move |body: &mut Body, cx: &mut FunctionCx| {
            cx.declare_instrumentation(declared);
            let first = body.all_insts().next().unwrap();
            let hook =
                cx.symbols.request_function(body, "trace_entry", cx.symbols.function_type(Type::VOID, &[], false));
            body.before(first).call_function(cx.symbols, hook, &[]);
            if swaps {
                body.set_operand(first, 0, body.arg(1));
            }
        };
        planish::plugin::check_on_text(|registry| registry.function_pass("trace", "", trace), "trace", input)
    };
    assert!(check("trace_entry", false).is_ok() && check("trace_*", false).is_ok());
    assert!(check("other", false).unwrap_err().to_string().contains("calls @trace_entry()"));
    assert!(check("trace_*", true).unwrap_err().to_string().contains("returns 0"));

    let profiled = planish(&["-insert-edge-profiling", "-check-each", "-stats", "-disable-output"], MISCOMPILES);
    assert!(profiled.succeeds().stderr.contains(" 0 check "));
}

#[test]
fn a_small_memcpy_may_become_a_load_and_a_store() {
    let input = "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define void @copy(ptr %to, ptr %from, i8 %x) {
          store i8 %x, ptr %from
          call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
          ret void
        }";
    assert!(planish(&["-instcombine", "-check-each", "-S"], input).succeeds().stdout.contains("load i16"));
}

#[test]
fn recursion_may_become_a_loop() {
    let input = "define void @mark(ptr %node) {
          %is_end = icmp eq ptr %node, null
          br i1 %is_end, label %done, label %more
        more:
          %next = load ptr, ptr %node
          store ptr null, ptr %node
          call void @mark(ptr %next)
          ret void
        done:
          ret void
        }";
    let run = planish(&["-tailcallelim", "-check-each", "-stats", "-S"], input).succeeds();
    assert!(
        run.stdout.contains("phi ptr") && run.stderr.contains("1 check        - functions checked"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_call_may_become_direct_and_show_inferred_attributes() {
    let input = "define i32 @zero() alwaysinline {\n ret i32 0\n}
        define i32 @call(ptr %slot) alwaysinline {
          %callee = load ptr, ptr %slot
          %result = call i32 %callee()
          ret i32 %result
        }
        define i32 @main() {
          %slot = alloca ptr
          store ptr @zero, ptr %slot
          %result = call i32 @call(ptr %slot)
          ret i32 %result
        }";
    assert!(!planish(&["-O2", "-check-each", "-S"], input).succeeds().stdout.contains("alloca"));
}

#[test]
fn lowerings_raise_no_alarm() {
    let input = "define i64 @size(ptr %p, i32 %x) {
          %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
          %known = call i1 @llvm.is.constant.i32(i32 %x)
          %result = select i1 %known, i64 0, i64 %size
          ret i64 %result
        }
        define void @counts(ptr %a, ptr %b) {
          call ptr @llvm.objc.retain(ptr %a)
          call void @llvm.objc.release(ptr %a), !clang.imprecise_release !{}
          call ptr @llvm.objc.retain(ptr %b)
          ret void
        }";
    let output = planish(&["-O2", "-check-each", "-S"], input).succeeds().stdout;
    assert!(output.contains("ret i64 -1") && !output.contains("call void @llvm.objc.release"), "{output}");
}

//! Wrong transformations, of many kinds, and what is said of them.

use planish_interpret::{CompareOptions, Program, Scope, Verdict, compare_function};

use crate::{compare, compare_with, parse};

/// What the second function does must be described with `expected`.
#[track_caller]
fn differs(expected: &str, diff: &str) {
    let report = compare(diff);
    assert!(report.difference().is_some_and(|difference| difference.after.event.contains(expected)), "{report}");
}

#[test]
fn added_poison() {
    differs("poison", "define i64 @f(i64 %x) {\n-%y = add i64 %x, 1\n+%y = add nsw i64 %x, 1\nret i64 %y\n}");
    differs(
        "poison",
        "define i1 @f(i1 %a, i1 %b) {\n-%c = select i1 %a, i1 %b, i1 0\n+%c = and i1 %a, %b\nret i1 %c\n}",
    );
    differs("poison", "define i8 @f(i8 %x) {\n-%y = freeze i8 %x\n+%y = or i8 %x, 0\nret i8 %y\n}");
    differs("poison", "define half @f(half %x) {\n-%y = fadd half %x, %x\n+%y = fadd nnan half %x, %x\nret half %y\n}");
}

#[test]
fn a_rare_path_is_found_by_its_comparisons() {
    differs(
        "returns 2",
        "define i32 @f(ptr %list) {
          %next = load ptr, ptr %list
          %key = load i32, ptr %next
          %mixed = xor i32 %key, 987654321
          %found = icmp eq i32 %mixed, 123456789
          br i1 %found, label %inner, label %no
        inner:
          %field = getelementptr i8, ptr %next, i64 8
          %value = load i64, ptr %field
          %moved = add i64 %value, 77777777777
          switch i64 %moved, label %no [i64 5555555555, label %yes]
        yes:
        - ret i32 1
        + ret i32 2
        no:
          ret i32 0
        }",
    );
}

#[test]
fn a_store_moved_past_a_load() {
    differs(
        "returns",
        "define i32 @f(ptr %p, ptr %q) {
        - store i32 1, ptr %p
          %x = load i32, ptr %q
        + store i32 1, ptr %p
          ret i32 %x
        }",
    );
}

#[test]
fn what_a_callee_sees_and_does() {
    let with_callee =
        |body: &str| format!("declare void @g(ptr)\ndefine i32 @f(ptr %p) {{\n%slot = alloca i32\n{body}\n}}");
    differs("undef", &with_callee("-store i32 1, ptr %slot\ncall void @g(ptr %slot)\nret i32 0"));
    differs("calls @g", &with_callee("-store i32 1, ptr %p\ncall void @g(ptr null)\nstore i32 2, ptr %p\nret i32 0"));
    differs(
        "returns 1",
        &with_callee("store i32 1, ptr %p\ncall void @g(ptr null)\n%x = load i32, ptr %p\n-ret i32 %x\n+ret i32 1"),
    );
    let escaped = "call void @g(ptr %slot)\nstore i32 1, ptr %slot\ncall void @g(ptr null)\n%x = load i32, ptr %slot";
    differs("returns 1", &with_callee(&format!("{escaped}\n-ret i32 %x\n+ret i32 1")));
}

#[test]
fn a_lost_cleanup() {
    differs(
        "unwinds",
        "declare void @g()
        declare void @clean()
        declare i32 @personality(...)
        define void @f() personality ptr @personality {
          invoke void @g() to label %done unwind label %pad
        done:
          ret void
        pad:
          %exception = landingpad {ptr, i32} cleanup
        - call void @clean()
          resume {ptr, i32} %exception
        }",
    );
}

#[test]
fn speculation() {
    let guarded = |first: &str, then: &str| {
        format!(
            "define i8 @f(i1 %c, ptr nonnull noundef %p, i8 noundef %d) {{\n{first}\nbr i1 %c, label %a, label %b\na:\n{then}\nret i8 %x\nb:\nret i8 0\n}}"
        )
    };
    differs("divides", &guarded("+%x = udiv i8 1, %d", "-%x = udiv i8 1, %d"));
    differs("not allocated", &guarded("+%x = load i8, ptr %p", "-%x = load i8, ptr %p"));
}

#[test]
fn false_attributes() {
    let body = "{\n%x = load i8, ptr %q\nstore i8 1, ptr %p\nret i8 %x\n}";
    differs("noalias", &format!("-define i8 @f(ptr %p, ptr %q)\n+define i8 @f(ptr noalias %p, ptr %q)\n{body}"));
    differs("forbids", &format!("define i8 @f(ptr %p, ptr %q)\n+memory(read)\n{body}"));
    differs("nounwind", "declare void @g()\ndefine void @f()\n+nounwind\n{\ncall void @g()\nret void\n}");
}

const COPYING_LOOP: &str = "
    define void @f(ptr %to, ptr %from, i64 %n) {
    entry:
      BEFORE
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      INSIDE
      %source = getelementptr i32, ptr %from, i64 %i
      %target = getelementptr i32, ptr %to, i64 %i
      %x = load i32, ptr %source, !noalias !2, !llvm.access.group !3
      store i32 %x, ptr %target, !alias.scope !2, !llvm.access.group !3
      %next = add i64 %i, 1
      %more = icmp ult i64 %next, %n
      br i1 %more, label %loop, label %exit
      HINT
    exit:
      ret void
    }
    !0 = distinct !{!0}
    !1 = distinct !{!1, !0}
    !2 = !{!1}
    !3 = distinct !{}
    !4 = distinct !{!4, !{!\"llvm.loop.parallel_accesses\", !3}}";

#[test]
fn stale_scopes_and_loop_hints() {
    let declaration = "call void @llvm.experimental.noalias.scope.decl(metadata !2)";
    let fill = |before: &str, inside: &str, hint: &str| {
        COPYING_LOOP.replace("BEFORE", before).replace("INSIDE", inside).replace("HINT", hint)
    };
    differs("alias.scope", &fill(&format!("+{declaration}"), &format!("-{declaration}"), ""));
    differs("parallel_accesses", &fill("", declaration, "+, !llvm.loop !4"));
}

#[test]
fn a_volatile_access_a_free_and_termination() {
    differs("no further volatile", "define void @f(ptr %p) {\n-%x = load volatile i8, ptr %p\nret void\n}");
    differs(
        "does not free",
        "declare void @free(ptr)\ndefine void @f(ptr %p) {\n-call void @free(ptr %p)\nret void\n}",
    );
    differs("does not finish", "define void @f() {\nbr label %on\non:\n-ret void\n+br label %on\n}");
}

#[test]
fn wrong_inlining() {
    differs(
        "returns",
        "define i32 @g(i32 %a, i32 %b) {\n%d = sub i32 %a, %b\nret i32 %d\n}
        define i32 @f(i32 %x) {\n-%y = call i32 @g(i32 %x, i32 1)\n+%y = sub i32 1, %x\nret i32 %y\n}",
    );
}

#[test]
fn a_callee_that_was_not_inlined_need_not_be_run() {
    differs(
        "calls @g",
        "define void @g(ptr %p) {\n br label %loop\nloop:\n br label %loop\n}
        define void @f(ptr %p) {\n-store i8 1, ptr %p\ncall void @g(ptr %p)\nret void\n}",
    );
}

#[test]
fn a_moved_instruction_counts_as_changed() {
    let report = compare(
        "define i8 @f(i8 %x) {\n-%a = add i8 %x, 1\n%b = mul i8 %x, 3\n+%a = add i8 %x, 1\n%c = xor i8 %a, %b\nret i8 %c\n}",
    );
    assert!(matches!(report.verdict, Verdict::Agrees) && report.coverage.changed > 0, "{report}");
}

#[test]
fn an_internal_function_is_judged_by_its_callers() {
    let fitted = |constant: i32| {
        compare(&format!(
            "define internal i32 @f(i32 %x, i32 %k) {{\n-%y = mul i32 %x, %k\n+%y = mul i32 %x, {constant}\nret i32 %y\n}}
            define i32 @caller(i32 %x) {{\n%y = call i32 @f(i32 %x, i32 3)\nret i32 %y\n}}"
        ))
    };
    assert!(matches!(fitted(3).verdict, Verdict::Agrees), "{}", fitted(3));
    assert!(fitted(4).to_string().starts_with("differs when called from @caller"), "{}", fitted(4));
}

#[test]
fn declared_instrumentation_is_ignored_but_nothing_else() {
    let diff = "+declare void @trace_enter()
        +@trace_count = global i32 0
        define i32 @f(i32 %x) {
        + call void @trace_enter()
        + store i32 1, ptr @trace_count
          ret i32 %x
        }";
    let mut options = CompareOptions::default();
    options.effort = 10_000;
    assert!(compare_with(diff, &options).difference().is_some());
    options.ignored.push("trace_*".into());
    assert!(matches!(compare_with(diff, &options).verdict, Verdict::Agrees));
    assert!(compare_with(&diff.replace("ret i32 %x", "-ret i32 %x\n+ret i32 0"), &options).difference().is_some());
}

#[test]
fn a_copy_of_a_body_is_compared_with_the_edited_one() {
    let mut module = parse("define i32 @f(i32 %x) {\n%y = add i32 %x, 1\nret i32 %y\n}");
    let function = module.global_named("f").unwrap();
    let copy = module.body(function).unwrap().duplicate();
    module.edit(function, |body, _| body.replace_and_erase(body.first_inst(body.entry()).unwrap(), body.arg(0)));
    let (before, after) = (Program::with_bodies(&module, &copy), Program::new(&module));
    let report = compare_function((&before, function), (&after, function), Scope::Function, &CompareOptions::default());
    let difference = report.difference().unwrap();
    assert_eq!(difference.arguments, ["i32 %x = 0"]);
    assert_eq!((&*difference.before.event, &*difference.after.event), ("returns 1", "returns 0"));
}

#[test]
fn a_scope_declared_again_below_itself_goes_on() {
    let with = |second: &str| {
        compare(&format!(
            "define i8 @f(ptr %p, ptr %q, i1 noundef %c) {{
              br i1 %c, label %first, label %other
            first:
              call void @llvm.experimental.noalias.scope.decl(metadata !2)
              store i8 1, ptr %p, !alias.scope !2
              br label %{second}
            other:
              br label %second
            second:
              call void @llvm.experimental.noalias.scope.decl(metadata !2)
            - %x = load i8, ptr %q
            + %x = load i8, ptr %q, !noalias !2
              ret i8 %x
            below:
              call void @llvm.experimental.noalias.scope.decl(metadata !2)
            - %y = load i8, ptr %q
            + %y = load i8, ptr %q, !noalias !2
              ret i8 %y
            }}
            !0 = distinct !{{!0}}
            !1 = distinct !{{!1, !0}}
            !2 = !{{!1}}"
        ))
    };
    assert!(with("below").difference().is_some());
    assert!(matches!(with("second").verdict, Verdict::Agrees));
}

#[test]
fn poison_may_be_asked_to_stay_in_its_byte() {
    let copy = "define void @f(ptr %to, ptr %from) {
          store i8 poison, ptr %from
        - call void @llvm.memcpy(ptr %to, ptr %from, i64 2, i1 false)
        + %both = load i16, ptr %from, align 1
        + store i16 %both, ptr %to, align 1
          ret void
        }";
    let merge = |second: &str| {
        format!(
            "define void @f(ptr %to, i8 noundef %x, i8 %y) {{
            - %slot = alloca i16
            - %high = getelementptr i8, ptr %slot, i64 1
            - store i8 %x, ptr %slot
            - store i8 %y, ptr %high
            - %both = load i16, ptr %slot
            + %frozen = freeze i8 %y
            + %low = zext i8 %x to i16
            + %wide = zext i8 {second} to i16
            + %high = shl i16 %wide, 8
            + %both = or i16 %low, %high
              store i16 %both, ptr %to
              ret void
            }}"
        )
    };
    let mut options = CompareOptions::default();
    for (is_kept, differing) in [(false, [true, false, false]), (true, [false, true, false])] {
        (options.effort, options.keeps_poison_in_bytes) = (30_000, is_kept);
        let reports = [copy, &merge("%y"), &merge("%frozen")].map(|diff| compare_with(diff, &options));
        assert_eq!(reports.map(|report| report.difference().is_some()), differing);
    }
}

#[test]
fn a_read_may_be_speculated_against_noalias_but_shows_a_false_one() {
    let speculated = "define i8 @f(ptr noalias dereferenceable(1) %p, ptr %q, i1 noundef %reads) {
        entry:
        + %x = load i8, ptr %p
          br i1 %reads, label %read, label %done
        read:
        - %x = load i8, ptr %p
          br label %done
        done:
          %result = phi i8 [0, %entry], [%x, %read]
          store i8 1, ptr %q
          ret i8 %result
        }";
    assert!(matches!(compare(speculated).verdict, Verdict::Agrees));
    differs(
        "`noalias`",
        "- define i8 @f(ptr %p, ptr %q) {
         + define i8 @f(ptr noalias %p, ptr %q) {
           %x = load i8, ptr %p
           store i8 1, ptr %q
           ret i8 %x
         }",
    );
}

//! Right transformations that a naive comparison would take for wrong ones, and functions that cannot be checked.

use planish_interpret::{Coverage, Setting, Verdict};

use crate::compare;

#[track_caller]
fn agrees(diff: &str) {
    let report = compare(diff);
    assert!(matches!(report.verdict, Verdict::Agrees), "{report}");
}

#[test]
fn poison_and_undefined_behaviour_allow_anything() {
    agrees("define i1 @f(i8 %x) {\n%y = add nsw i8 %x, 1\n%c = icmp sgt i8 %y, %x\n-ret i1 %c\n+ret i1 true\n}");
    agrees("define i8 @f(i8 %x) {\n-%y = udiv i8 %x, %x\n-ret i8 %y\n+ret i8 1\n}");
    agrees("define i1 @f(ptr %p) {\n%x = load i8, ptr %p\n%c = icmp eq ptr %p, null\n-ret i1 %c\n+ret i1 false\n}");
}

#[test]
fn undefined_behaviour_reaches_back_past_a_call_that_returns() {
    agrees(
        "declare void @g(i1) willreturn nounwind
        define void @f(i1 %c) {\n-call void @g(i1 %c)\n+call void @g(i1 true)\ncall void @llvm.assume(i1 %c)\nret void\n}",
    );
}

#[test]
fn free_choices_are_not_compared() {
    agrees("define i8 @f(i8 %x) {\n%y = and i8 %x, undef\n-ret i8 %y\n+ret i8 0\n}");
    agrees("define i8 @f() {\n%y = freeze i8 poison\n-ret i8 %y\n+ret i8 42\n}");
    agrees("define float @f(float %x) {\n%y = fmul float %x, 1.0\n-ret float %y\n+ret float %x\n}");
    agrees("define float @f(float %x) {\n%y = fadd nsz float %x, 0.0\n-ret float %y\n+ret float %x\n}");
    agrees(
        "define float @f(float %x) {\n-%y = fdiv arcp float %x, 3.0\n+%y = fmul float %x, 0x3FD5555560000000\nret float %y\n}",
    );
    agrees("define i64 @f() {\n+%more = alloca i64\n%slot = alloca i8\n%a = ptrtoint ptr %slot to i64\nret i64 %a\n}");
}

#[test]
fn promises_about_aliasing_discard_inputs() {
    let forwarded = |attribute: &str, first: &str, second: &str| {
        format!(
            r#"define i32 @f(ptr {attribute} %p, ptr %q) {{
              store i32 1, ptr %p{first}
              store float 2.0, ptr %q{second}
            - %x = load i32, ptr %p{first}
            - ret i32 %x
            + ret i32 1
            }}
            !0 = !{{!"root"}}
            !1 = !{{!"int", !0, i64 0}}
            !2 = !{{!"float", !0, i64 0}}
            !3 = distinct !{{!3}}
            !4 = distinct !{{!4, !3}}"#
        )
    };
    assert!(compare(&forwarded("", "", "")).difference().is_some());
    agrees(&forwarded("noalias", "", ""));
    agrees(&forwarded("", ", !tbaa !{!1, !1, i64 0}", ", !tbaa !{!2, !2, i64 0}"));
    agrees(&forwarded("", ", !alias.scope !{!4}", ", !noalias !{!4}"));
}

#[test]
fn a_callee_keeps_to_its_attributes() {
    agrees(
        "declare i32 @pure(i32) memory(none) nounwind willreturn
        define i32 @f(i32 %x) {\n%a = call i32 @pure(i32 %x)\n-%b = call i32 @pure(i32 %x)\n-%d = sub i32 %a, %b\n-ret i32 %d\n+ret i32 0\n}",
    );
    agrees(
        "declare void @g(ptr readonly)
        define i32 @f() {\n%p = alloca i32\nstore i32 1, ptr %p\ncall void @g(ptr %p)\n%x = load i32, ptr %p\n-ret i32 %x\n+ret i32 1\n}",
    );
    agrees(
        "declare void @g()\ndefine void @f(ptr noalias %p) nounwind {\n-store i8 1, ptr %p\ncall void @g()\nstore i8 2, ptr %p\nret void\n}",
    );
}

#[test]
fn a_callee_may_write_straight_to_the_destination() {
    agrees(
        "declare void @make(ptr captures(none)) nounwind
        define void @f(ptr noalias writable dereferenceable(16) %out) {
        - %temporary = alloca [16 x i8]
        - call void @make(ptr %temporary)
        - call void @llvm.memcpy(ptr %out, ptr %temporary, i64 16, i1 false)
        + call void @make(ptr %out)
          ret void
        }",
    );
}

#[test]
fn memory_is_the_same_whatever_it_is_loaded_as() {
    agrees(
        "define i8 @f(ptr %from) {
          %slot = alloca ptr
        - call void @llvm.memcpy(ptr %slot, ptr %from, i64 8, i1 false)
        + %bits = load i64, ptr %from, align 1
        + store i64 %bits, ptr %slot
          %p = load ptr, ptr %slot
          %x = load i8, ptr %p
          ret i8 %x
        }",
    );
}

#[test]
fn the_library_means_what_it_does() {
    agrees(
        "declare i32 @memcmp(ptr, ptr, i64)
        define i1 @f(ptr %p, ptr %q) {
        - %order = call i32 @memcmp(ptr %p, ptr %q, i64 2)
        - %same = icmp eq i32 %order, 0
        + %a = load i16, ptr %p, align 1
        + %b = load i16, ptr %q, align 1
        + %same = icmp eq i16 %a, %b
          ret i1 %same
        }",
    );
    agrees(
        "declare ptr @malloc(i64)
        declare void @free(ptr)
        define i8 @f(i8 %x) {\n-%p = call ptr @malloc(i64 1)\n-store i8 %x, ptr %p\n-call void @free(ptr %p)\nret i8 %x\n}",
    );
}

#[test]
fn facts_about_the_module() {
    agrees("define i32 @g() { ret i32 7 }\ndefine i32 @f() {\n-%x = call i32 @g()\n-ret i32 %x\n+ret i32 7\n}");
    agrees("-@v = internal global i32 7\ndefine i32 @f() {\n-%x = load i32, ptr @v\n-ret i32 %x\n+ret i32 7\n}");
    agrees(
        "declare void @g(ptr)
        @a = private unnamed_addr constant i8 1
        -@b = private unnamed_addr constant i8 1
        define void @f() {\ncall void @g(ptr @a)\n-call void @g(ptr @b)\n+call void @g(ptr @a)\nret void\n}",
    );
}

#[test]
fn coverage_counts_only_what_ran() {
    let report = compare(
        "define i8 @f(i8 %x) {\nbr i1 true, label %a, label %b\na:\nret i8 %x\nb:\n%y = add i8 %x, 1\n-ret i8 0\n+ret i8 1\n}",
    );
    assert_eq!(report.coverage, Coverage { changed: 2, reached: 0 });
}

#[test]
fn a_function_that_no_input_runs_is_unchecked() {
    for (body, reason) in [("unreachable", "`unreachable`"), ("br label %loop\nloop:\nbr label %loop", "steps")] {
        let report = compare(&format!("define void @f() {{\n{body}\n}}"));
        assert!(matches!(&report.verdict, Verdict::Unchecked(why) if why.contains(reason)), "{report}");
    }
}

#[test]
fn a_callees_body_may_tell_its_result_and_its_dead_arguments() {
    let callee = "declare void @h()\ndefine i32 @g(i32 %unused) {\ncall void @h()\nret i32 7\n}\n";
    agrees(&format!("{callee}define i32 @f() {{\n%x = call i32 @g(i32 1)\n-ret i32 %x\n+ret i32 7\n}}"));
    agrees(&format!("{callee}define void @f() {{\n-call i32 @g(i32 1)\n+call i32 @g(i32 poison)\nret void\n}}"));
}

#[test]
fn an_internal_function_may_lose_parameters_and_its_result() {
    let report = compare(
        "declare void @h(i32)
        -define internal i32 @f(i32 %k, i32 %x) {
        +define internal void @f(i32 range(i32 0, 9) %x) {
        - %y = add i32 %x, %k
        + %y = add nuw i32 %x, 3
          call void @h(i32 %y)
        - ret i32 0
        + ret void
        }
        define void @caller(i32 %x) {
          br i1 false, label %call, label %done
        call:
        - call i32 @f(i32 3, i32 %x)
        + call void @f(i32 %x)
          ret void
        done:
          ret void
        }",
    );
    assert!(matches!(report.verdict, Verdict::Agrees) && report.setting == Setting::AsFitted, "{report}");
}

#[test]
fn a_repeated_call_that_reads_nothing_may_go() {
    agrees("declare void @set() memory(write)\ndefine void @f() {\ncall void @set()\n-call void @set()\nret void\n}");
}

#[test]
fn a_variadic_callee_is_not_run_but_may_have_been_looked_into() {
    agrees(
        "declare void @h()
        define i32 @g(...) {\ncall void @h()\nret i32 7\n}
        define i32 @f() {\n%x = call i32 (...) @g(i32 1)\n-ret i32 %x\n+ret i32 7\n}",
    );
}

#[test]
fn a_result_keeps_what_either_declaration_promises() {
    agrees(
        "-declare i32 @g()
        +declare noundef range(i32 0, 2) i32 @g()
        define i1 @f() {\n%x = call i32 @g()\n%c = icmp eq i32 %x, 1000\nret i1 %c\n}",
    );
}

#[test]
fn no_input_guesses_the_address_of_a_local() {
    agrees(
        "declare ptr @find(ptr)
        define void @f() {
        + %other = alloca [16 x i8], align 8
          %slot = alloca [48 x i8], align 8
        - %other = alloca [16 x i8], align 8
          %found = call ptr @find(ptr %slot)
          %is_first = icmp eq ptr %slot, %found
          br i1 %is_first, label %never, label %done
        never:
          unreachable
        done:
          ret void
        }",
    );
}

#[test]
fn a_step_back_from_the_end_of_an_object_is_in_bounds() {
    agrees(
        "define ptr @f(ptr %start) {
        - %end = getelementptr inbounds i8, ptr %start, i64 549755813888
        + %end = getelementptr i8, ptr %start, i64 549755813888
          %last = getelementptr inbounds i8, ptr %end, i64 -8
          ret ptr %last
        }",
    );
}

#[test]
fn an_address_may_pass_through_zero() {
    agrees(
        "define i8 @f(ptr %p) {
          %is_last = icmp eq ptr %p, inttoptr (i64 -1 to ptr)
          br i1 %is_last, label %read, label %done
        read:
        - %x = load i8, ptr %p
        + %next = getelementptr i8, ptr %p, i64 1
        + %back = getelementptr i8, ptr %next, i64 -1
        + %x = load i8, ptr %back
          ret i8 %x
        done:
          ret i8 0
        }",
    );
}

#[test]
fn metadata_may_narrow_the_callees_and_loosen_a_result() {
    let report = compare(
        "declare i8 @g()
        define i8 @f(ptr %p) {\n-%a = call i8 %p(), !callees !{ptr @g}\n+%a = call i8 @g()\nret i8 %a\n}",
    );
    assert!(report.difference().is_none(), "{report}");
    agrees(
        "define float @f(float %x) {
        - %a = fdiv float %x, 3.0, !fpmath !{float 2.5}
        + %a = fmul float %x, 0x3FD5555560000000
          ret float %a
        }",
    );
}

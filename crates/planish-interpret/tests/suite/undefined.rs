//! Each rule of undefined behaviour, beside a program that only just keeps it.

use planish_interpret::{Fault, Rule};

use crate::run;

const DECLARATIONS: &str = r#"
declare ptr @malloc(i64)
declare void @free(ptr)
@constant = constant i32 1
@variable = global i32 1
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
!3 = !{!"root"}
!4 = !{!"char", !3, i64 0}
!5 = !{!"int", !4, i64 0}
!6 = !{!"float", !4, i64 0}
!7 = !{!5, !5, i64 0}
!8 = !{!6, !6, i64 0}
!9 = !{!4, !4, i64 0}
!10 = distinct !{}
!11 = distinct !{!11, !{!"llvm.loop.parallel_accesses", !10}}
"#;

/// `main` is the body of `@main`, which has the zeroed 32 bytes `%p`. In it or in `others`, `$` is first `good`, which
/// must run, and then `bad`, which must break `rule`.
#[track_caller]
fn check(rule: Rule, [good, bad]: [&str; 2], main: &str, others: &str) {
    let start = "%p = alloca [8 x i32], align 8\n store [8 x i32] zeroinitializer, ptr %p";
    let text = format!("define void @main() {{\nentry:\n{start}\n{main}\n ret void\n}}\n{others}\n{DECLARATIONS}");
    assert_eq!(run(&text.replace('$', good)), Ok(Vec::new()), "{main}, with {good}");
    assert_eq!(run(&text.replace('$', bad)), Err(Fault::Undefined(rule)), "{main}, with {bad}");
}

const BRANCH: &str = "br i1 %c, label %next, label %next\nnext:";

#[test]
fn control_flow() {
    check(Rule::Unreachable, ["true", "false"], "br i1 $, label %on, label %off\noff: unreachable\non:", "");
    check(Rule::BranchOnPoison, ["", "nsw"], &format!("%x = add $ i8 127, 1\n%c = icmp eq i8 %x, 0\n{BRANCH}"), "");
    check(Rule::BranchOnPoison, ["0", "poison"], "switch i128 $, label %next []\nnext:", "");
    check(Rule::Assumption, ["true", "false"], "call void @llvm.assume(i1 $)", "");
    check(Rule::PoisonInNoUndef, ["8", "16"], r#"call void @llvm.assume(i1 true) ["align"(ptr %p, i64 $)]"#, "");
    let jump = "indirectbr ptr blockaddress(@main, %$), [label %a]\nb: br label %a\na:";
    check(Rule::IndirectBranch, ["a", "b"], jump, "");
}

#[test]
fn undef_is_tracked_by_bit() {
    let test = "%q = alloca i8\n%old = load i8, ptr %q\n%kept = and i8 %old, -16\n%set = or i8 %kept, 5\n\
        %field = and i8 %set, $\n%c = icmp eq i8 %field, 5\n";
    check(Rule::BranchOnUndef, ["15", "31"], &format!("{test}{BRANCH}"), "");
}

#[test]
fn poison_is_tracked_by_lane_and_by_byte() {
    let lanes = "%v = add nuw <2 x i1> <i1 0, i1 1>, splat (i1 1)\n%c = extractelement <2 x i1> %v, i32 $\n";
    check(Rule::BranchOnPoison, ["0", "1"], &format!("{lanes}{BRANCH}"), "");
    let bytes = "%q = getelementptr i8, ptr %p, i64 $\nstore i8 poison, ptr %q\n%x = load i16, ptr %p, !noundef !{}";
    check(Rule::PoisonInNoUndef, ["2", "1"], bytes, "");
}

#[test]
fn division() {
    check(Rule::Division, ["1", "0"], "%q = udiv i8 1, $", "");
    check(Rule::Division, ["-127", "-128"], "%q = srem i8 $, -1", "");
    check(Rule::Division, ["1", "poison"], "%q = urem <2 x i8> zeroinitializer, <i8 1, i8 $>", "");
}

#[test]
fn attributes_and_metadata_of_values() {
    let callee = |attrs: &str| format!("define void @f({attrs} %x) {{ ret void }}");
    check(Rule::UndefInNoUndef, ["0", "undef"], "call void @f(i8 $)", &callee("i8 noundef"));
    check(Rule::PoisonInNoUndef, ["4", "5"], "call void @f(i8 $)", &callee("i8 noundef range(i8 0, 5)"));
    check(Rule::PoisonInNoUndef, ["%p", "null"], "call void @f(ptr $)", &callee("ptr noundef nonnull"));
    check(Rule::PoisonInNoUndef, ["1.0", "0.0"], "call void @f(float $)", &callee("float noundef nofpclass(zero)"));
    check(Rule::NotDereferenceable, ["32", "33"], "call void @f(ptr dereferenceable($) %p)", &callee("ptr"));
    check(Rule::PoisonInNoUndef, ["0", "1"], "%x = load i8, ptr %p, !range !{i8 $, i8 2}, !noundef !{}", "");
}

#[test]
fn addresses() {
    check(Rule::NullAddress, ["%p", "null"], "store i8 0, ptr $", "");
    check(Rule::OutOfBounds, ["28", "29"], "%q = getelementptr i8, ptr %p, i64 $\nstore i32 0, ptr %q, align 1", "");
    check(Rule::Misaligned, ["8", "16"], "store i32 0, ptr %p, align $", "");
    check(Rule::WriteToConstant, ["@variable", "@constant"], "store i32 1, ptr $", "");
    let there_and_back =
        "%q = getelementptr $ i8, ptr %p, i64 33\n%r = getelementptr i8, ptr %q, i64 -33\nstore i8 0, ptr %r";
    check(Rule::PoisonAddress, ["", "inbounds"], there_and_back, "");
    let copy = "%q = getelementptr i8, ptr %p, i64 $\ncall void @llvm.memcpy(ptr %q, ptr %p, i64 4, i1 false)";
    check(Rule::OverlappingCopy, ["4", "3"], copy, "");
}

#[test]
fn an_address_is_not_enough_without_provenance() {
    let main = "%other = alloca i8\n%a = ptrtoint ptr %other to i64\n%b = ptrtoint ptr %p to i64\n%gap = sub i64 %a, %b\n\
        %based = getelementptr i8, ptr %p, i64 %gap\n%made = inttoptr i64 %a to ptr\nstore i8 0, ptr $";
    check(Rule::OutOfBounds, ["%made", "%based"], main, "");
}

#[test]
fn lifetimes() {
    let heap = "%h = call ptr @malloc(i64 1)\ncall void @free(ptr %h)\n";
    check(Rule::UseAfterFree, ["%p", "%h"], &format!("{heap}store i8 0, ptr $"), "");
    check(Rule::InvalidFree, ["null", "%h"], &format!("{heap}call void @free(ptr $)"), "");
    check(Rule::InvalidFree, ["null", "%p"], "call void @free(ptr $)", "");
    let dangling = "define ptr @f() {\n%slot = alloca i8\nret ptr %slot\n}";
    check(Rule::UseAfterFree, ["%p", "%q"], "%q = call ptr @f()\nstore i8 0, ptr $", dangling);
    let marked = "%q = alloca i8\ncall void @llvm.lifetime.start(ptr %q)\ncall void @llvm.lifetime.$(ptr %q)\nstore i8 0, ptr %q";
    check(Rule::OutsideLifetime, ["start", "end"], marked, "");
    let frozen =
        "%i = call ptr @llvm.invariant.start(i64 $, ptr %p)\n%q = getelementptr i8, ptr %p, i64 4\nstore i8 0, ptr %q";
    check(Rule::WriteToConstant, ["4", "5"], frozen, "");
}

#[test]
fn attributes_of_memory() {
    let copy = |to: &str, from: &str, function: &str| {
        format!(
            "define void @f(ptr {to} %to, ptr {from} %from) {function} {{\n%x = load i32, ptr %from\nstore i32 %x, ptr %to\nret void\n}}"
        )
    };
    let call = "call void @f(ptr %p, ptr @variable)";
    let near = "%q = getelementptr i8, ptr %p, i64 $\ncall void @f(ptr %p, ptr %q)";
    check(Rule::NoAlias, ["4", "0"], near, &copy("noalias", "", ""));
    check(Rule::ForbiddenWrite, ["writeonly", "readonly"], call, &copy("$", "", ""));
    check(Rule::ForbiddenRead, ["readonly", "readnone"], call, &copy("", "$", ""));
    check(Rule::ForbiddenWrite, ["readwrite", "read"], call, &copy("", "", "memory(argmem: $)"));
    let global = "define void @f() memory($: read) {\n%x = load i32, ptr @variable\nret void\n}".replace("$: ", "$");
    check(Rule::ForbiddenRead, ["", "argmem: "], "call void @f()", &global);
}

#[test]
fn metadata_of_memory() {
    check(Rule::TypeBasedAliasing, ["!9", "!8"], "store i32 0, ptr %p, !tbaa !7\n%x = load float, ptr %p, !tbaa $", "");
    let declare = "call void @llvm.experimental.noalias.scope.decl(metadata !2)";
    let scopes = format!("{declare}\nstore i32 0, ptr %p, !alias.scope !2\n%x = load i32, ptr $, !noalias !2");
    check(Rule::AliasScope, ["@variable", "%p"], &scopes, "");
    let parallel = "br label %loop\nloop:\n%i = phi i64 [0, %entry], [%next, %loop]\n%next = add i64 %i, 1\n\
        %from = getelementptr i32, ptr %p, i64 %i\n%to = getelementptr i32, ptr %p, i64 $\n\
        %x = load i32, ptr %from, !llvm.access.group !10\nstore i32 %x, ptr %to, !llvm.access.group !10\n\
        %more = icmp ult i64 %next, 4\nbr i1 %more, label %loop, label %exit, !llvm.loop !11\nexit:";
    check(Rule::ParallelAccesses, ["%i", "%next"], parallel, "");
}

#[test]
fn calls() {
    let callee = "define void @f() { ret void }";
    check(Rule::InvalidCallee, ["@f", "@variable"], "call void $()", callee);
    check(Rule::CallingConvention, ["ccc", "fastcc"], "call $ void @f()", callee);
    check(Rule::NoReturn, ["", "noreturn"], "call void @f() $", callee);
}

//! The link-time pipelines never drop a check of control-flow integrity.

use crate::support::planish;

const BRANCH: &str =
    "br i1 %holds, label %good, label %bad\ngood:\nret void\nbad:\ncall void @llvm.trap()\nunreachable";

#[test]
fn a_check_is_refused() {
    for test in [
        "%holds = call i1 @llvm.type.test(ptr %p, metadata !\"A\")",
        "%is = call i1 @llvm.public.type.test(ptr %p, metadata !\"A\")\n%holds = and i1 %is, %other",
        "%pair = call {ptr, i1} @llvm.type.checked.load(ptr %p, i32 0, metadata !\"A\")\n\
         %holds = extractvalue {ptr, i1} %pair, 1",
    ] {
        let input = format!("define void @f(ptr %p, i1 %other) {{\n{test}\n{BRANCH}\n}}");
        for passes in ["-passes=lto<O0>", "-passes=lto-pre-link<O2>,lto<O2>"] {
            planish(&[passes, "-S"], &input).fails_with("@f acts on the result of a type test");
        }
    }
}

#[test]
fn a_library_that_checks_its_callers_is_refused() {
    let input = "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"Cross-DSO CFI\", i32 1}";
    planish(&["-passes=lto<O2>", "-S"], input).fails_with("does not implement control-flow integrity");
}

//! What the passes over a whole program read and refuse.

use std::fs;

use crate::support::{planish, planish_in};

const BRANCH: &str =
    "br i1 %holds, label %good, label %bad\ngood:\nret void\nbad:\ncall void @llvm.trap()\nunreachable";

#[test]
fn a_check_of_control_flow_integrity_is_refused() {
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

#[test]
fn internalize_reads_what_to_keep_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my api.txt"), "\u{feff}first\r\n\r\nlib_*\r\n").unwrap();
    let input = "@first = global i8 0\n@first_too = global i8 0\n@lib_open = global i8 0";
    let run = |option| planish_in(folder.path(), &["-S", "-passes=internalize", option], input);

    let output = run("-internalize-public-api-file=my api.txt").succeeds().stdout;
    assert!(output.contains("@first = global i8 0\n@first_too = internal global i8 0\n@lib_open = global"), "{output}");
    run("-internalize-public-api-file=missing").fails_with("cannot read `missing`");
    run("-internalize-public-api-list=lib_*_v2").fails_with("`*` may only end a name");
}

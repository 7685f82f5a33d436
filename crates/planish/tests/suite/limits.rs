//! Input that is very deep, or small to write and vast to expand. `cargo xtask limits` has many more, and their cost.

use crate::support::{Run, planish};

const DEPTH: usize = 300_000;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn nest(start: &str, open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{start}{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn refused(input: &str, message: &str) -> Run {
    let run = planish(&["-O2", "-S"], input).fails_with(message);
    assert!(run.stderr.len() < 1500, "the error has {} bytes", run.stderr.len());
    run
}

#[test]
fn deep_nesting_is_refused_briefly_and_nesting_within_the_limit_is_not() {
    for (start, open, core, close, within) in [
        ("@g = external global ", "[1 x ", "i8", "]", 750),
        ("@g = external global ", "{", "i8", "}", 750),
        ("@g = global i64 ", "xor (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)", 250),
        ("!all = !{!0}\n!0 = ", "!{", "null", "}", 250),
    ] {
        refused(&nest(start, open, core, close, DEPTH), "nested more than");
        planish(&["-O2"], nest(start, open, core, close, within)).succeeds();
    }
}

#[test]
fn what_is_out_of_proportion_to_its_file_is_refused() {
    let wide = |count| lines(count, |at| format!("@g{at} = global i8388608 -{}", at + 1));
    refused(&wide(1000), "out of all proportion");
    planish(&["-disable-output"], wide(10)).succeeds();

    let aliases = |count| lines(count, |at| format!("%t{} = type [1 x {{ %t{at}, %t{at} }}]", at + 1));
    refused(&format!("%t0 = type i8\n{}", aliases(60)), "too large");
    let uses = lines(10_000, |at| format!("@g{at} = external global %t14"));
    refused(&format!("%t0 = type i8\n{}{uses}", aliases(14)), "out of all proportion");
}

#[test]
fn folding_does_not_double_a_constant_again_and_again() {
    let types = lines(20, |at| format!("%t{} = type {{ %t{at}, %t{at} }}", at + 1));
    let code = lines(20, |at| {
        let insert = format!("insertvalue %t{}", at + 1);
        format!("%h{at} = {insert} poison, %t{at} %v{at}, 0\n%v{} = {insert} %h{at}, %t{at} %v{at}, 1", at + 1)
    });
    let start = "%v0 = insertvalue %t0 poison, ptr @f, 0";
    let module = format!("%t0 = type {{ ptr }}\n{types}define %t20 @f() {{\n{start}\n{code}ret %t20 %v20 }}");
    let printed = planish(&["-O2", "-S"], module).succeeds().stdout;
    assert!(printed.len() < 50_000, "the result has {} bytes", printed.len());
}

#[test]
fn an_error_in_a_long_line_shows_the_part_that_matters() {
    let elements = "i32 1, ".repeat(20_000);
    refused(&format!("@g = global [40002 x i32] [{elements}oops, {elements}i32 1]"), "i32 1, oops, i32 1");
    let name = "f".repeat(100_000);
    refused(&format!("@g = global ptr @{name}"), "@fff");
    let call = format!("%x = call i32 (...) @{name}({elements}i32 %x)");
    refused(&format!("define i32 @{name}(...) {{\n{call}\nret i32 %x }}"), "%x = call").fails_with("i32 %x)");
}

#[test]
fn a_very_long_number_keeps_its_value() {
    let digits: String = (1..4000).map(|number| number.to_string()).collect();
    assert!(planish(&["-S"], format!("@g = global i100000 {digits}")).succeeds().stdout.contains(&digits));
}

//! Bad text is refused at the right place, in the right words.

use planish_text::parse;

use crate::on_threads;

/// Asserts that `marked` fails with `message`, at its `»`.
#[track_caller]
fn assert_fails(marked: &str, message: &str) {
    let (before, after) = marked.split_once('»').unwrap();
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
    let Err(error) = parse(format!("{before}{after}").as_bytes(), "test.ll") else { panic!("accepted: {marked}") };
    assert_eq!((error.line(), error.column(), error.message()), (line, column, message), "{marked}");
}

#[track_caller]
fn assert_body_fails(marked: &str, message: &str) {
    assert_fails(&format!("define void @f(i32 %x, ptr %p) {{\n{marked}\nret void\n}}"), message);
}

#[test]
fn the_display_shows_the_place_and_the_line() {
    let error = parse(b"\n@g = global i8 nothing\r\n", "bad.ll").err().unwrap();
    let expected = "\
bad.ll:2:16: expected a value, found `nothing`
  |
2 | @g = global i8 nothing
  |                ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_long_line_is_cut_to_what_matters() {
    let side = "i8 0, ".repeat(10_000);
    let error = parse(format!("@g = global [2 x i8] [{side}i8 oops, {side}]").as_bytes(), "long.ll").err().unwrap();
    let shown = error.to_string();
    assert!(shown.len() < 400 && shown.contains("i8 0, i8 oops, i8 0"), "{shown}");
    assert_eq!(error.column(), 60_026);
}

#[test]
fn tokens() {
    assert_fails("@g = global i8 »?", "this character cannot start anything");
    assert_fails("@g = global [1 x i8] c»\"a", "this string has no closing quote");
    assert_fails("»/* open", "this comment has no closing `*/`");
    assert_fails(r#"»@"a\00" = global i8 0"#, "a name cannot hold a zero byte");
    assert_fails("»!4294967296 = !{}", "this number does not fit 32 bits");
    assert_fails("@g = global»\n", "expected a type, but the file ends here");
}

#[test]
fn types() {
    assert_fails("@g = global »i0 0", "an integer type is 1 to 8388608 bits wide");
    assert_fails("@g = global <»0 x i8> undef", "a vector has at least one lane");
    assert_fails("@g = global { »label } undef", "a struct cannot hold this type");
    assert_fails("@g = global ptr»* null", "`ptr` is a pointer already, and takes no `*`");
    assert_fails("@g = external global »%t", "the type %t is never defined");
    assert_fails("%t = type {}\n»%t = type {}", "the type %t is defined twice");
    assert_fails("»%a = type { %b }\n%b = type { [1 x %a] }", "this type holds a struct that holds itself");
    assert_fails("»%a = type [1 x %a]", "only a struct can be used before it is defined");
}

#[test]
fn constants() {
    assert_fails("@g = global float »0.1", "this is not a value of type float");
    assert_fails("@g = global i8 »null", "`null` cannot start a value of type i8");
    assert_fails("@g = global [2 x i8] »[i8 1]", "this has 1 elements, but its type has 2");
    assert_fails("@g = global { i8 } { »i16 1 }", "this has type i16, but i8 is needed");
    assert_fails("@g = global i8 »trunc (i1 0 to i8)", "trunc cannot convert i1 to i8");
    assert_fails("@g = global ptr »blockaddress(@g, %b)", "only a function that is defined here has blocks");
    assert_body_fails("store ptr »blockaddress(@f, %x), ptr %p", "the block %x is never defined");
}

#[test]
fn retired_text_says_to_use_bitcode() {
    let advice = "if an older compiler wrote this file, have it write bitcode instead";
    assert_fails("@g = global i16 »zext (i8 1 to i16)", &format!("a constant can no longer use `zext`: {advice}"));
    assert_fails("declare void @f(i8* byval»)", &format!("`byval` needs a type: {advice}"));
    assert_fails("declare »x86_mmx @f()", &format!("the type x86_mmx is retired: {advice}"));
}

#[test]
fn globals() {
    assert_fails("@g = global ptr »@h", "@h is never defined");
    assert_fails("@g = global i8 0\n»@g = global i8 0", "@g is defined twice");
    assert_fails("@1 = global i8 0\n»@0 = global i8 0", "numbers must rise: this must be 2 or more");
    assert_fails("@g = global i8 0, »comdat($c)", "the comdat $c is never defined");
    assert_fails("@g = global i8 0, align »3", "an alignment is a power of two, up to 2^32");
    assert_fails("@g = »private hidden global i8 0", "a local symbol cannot be hidden or protected");
    assert_fails("declare void @f(i8 %a, i8 »%a)", "%a is defined twice");
    assert_fails("declare void @f(i8 »cold)", "a parameter cannot have the attribute `cold`");
    assert_fails("declare void @f()\n»target triple = \"\"", "`target` must come before all definitions");
}

#[test]
fn bodies() {
    assert_body_fails("%y = add i32 »%z, 1", "%z is never defined");
    assert_body_fails("br label »%nowhere\nnext:", "%nowhere is never defined");
    assert_body_fails("%y = add i8 »%x, 1", "this has type i32, but i8 is needed");
    assert_body_fails("%y = add i8 %z, 1\n»%z = add i32 1, 1", "%z has type i32, but was used as i8");
    assert_body_fails("»%x = add i32 1, 1", "%x is defined twice");
    assert_body_fails("%y = »add exact i32 1, 1", "this add cannot have the flag `exact`");
    assert_body_fails("%y = »fadd i32 1, 1", "this operator takes floating-point operands");
    assert_body_fails("»%y = store i32 1, ptr %p", "an instruction with no result cannot be named");
    assert_body_fails("load atomic »i32, ptr %p acquire", "an atomic load or store needs an alignment");
    assert_body_fails(
        "switch i32 %x, label %a [i32 1, label %a »i32 1, label %a] a:",
        "the switch has this case already",
    );
    assert_body_fails("call void (i8) @f»(i32 1)", "argument 1 has type i32, but i8 is needed");
    assert_body_fails("call void »@llvm.unheard.of()", "@llvm.unheard.of is not an intrinsic");
    assert_body_fails(r#"call void »asm "", "r"()"#, "the arguments do not match the input constraints");
    assert_body_fails(r#"call void »asm "", "{ax"(i8 1)"#, "these constraints are malformed");
    assert_fails(
        "define void @f() {\n  ret void\n»define void @g() {\n  ret void\n}",
        "expected an instruction, found `define`",
    );
    assert_fails(
        "define i8 @f(i8 %x) { ret i8 %x\n»uselistorder i8 %x, { 1, 0 } }",
        "this orders 2 uses, but the value has 1",
    );
}

#[test]
fn metadata() {
    assert_fails("!0 = !{!1, »!2}\n!1 = !{!2}", "!2 is never defined");
    assert_fails("!0 = !{}\n»!0 = !{}", "!0 is defined twice");
    assert_fails("!0 = !DIFile(filename: \"\", »filename: \"\")", "this field is given twice");
    assert_fails("!0 = »!DIFile(filename: \"\")", "a DIFile needs a `directory`");
    assert_fails("!0 = !DILocation(column: »65536, scope: !0)", "this number can be at most 65535");
    assert_fails(
        "!0 = !DIBasicType(encoding: »DW_TAG_member)",
        "expected a value for `encoding`, found `DW_TAG_member`",
    );
    assert_body_fails("fence acquire, !note »!7", "!7 is never defined");
}

#[test]
fn the_first_fault_in_the_file_is_reported_on_any_number_of_threads() {
    let function = |index| format!("define void @f{index}() {{\n  store %late @late, !note !0\n}}\n");
    let later: String = (0..200).map(function).collect();
    let first = "define void @first() {\n  call void @late(), !note !0\n  »oops\n}\n";
    for threads in [1, 2, 7] {
        on_threads(threads, || {
            assert_fails(&format!("{first}{later}@broken = ?"), "expected an instruction, found `oops`");
        });
    }
}

//! Text that is valid but is not what the printer writes.

use crate::reprint;

#[track_caller]
fn assert_reads_as(source: &str, canonical: &str) {
    let print = |text| reprint(text).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(print(source), print(canonical));
}

#[test]
fn typed_pointers() {
    assert_reads_as(
        "%s = type { %s*, void (i8**)* } @g = global %s addrspace(1)* null @h = global %s zeroinitializer",
        "%s = type { ptr, ptr } @g = global ptr addrspace(1) null @h = global %s zeroinitializer",
    );
}

#[test]
fn type_aliases() {
    assert_reads_as(
        "%word = type i32 %pair = type <2 x %word> @g = external global %pair",
        "@g = external global <2 x i32>",
    );
}

#[test]
fn retired_attributes() {
    assert_reads_as(
        "declare void @f(ptr nocapture readonly) argmemonly readonly declare void @g() #0 attributes #0 = { readnone }",
        "declare void @f(ptr readonly captures(none)) memory(argmem: read) declare void @g() memory(none)",
    );
}

#[test]
fn alignment_in_an_attribute_group() {
    assert_reads_as("declare void @f() #3 attributes #3 = { align=8 cold }", "declare void @f() cold align 8");
}

#[test]
fn integers_wrap_and_floats_round() {
    assert_reads_as(
        "@a = global [4 x i8] [i8 300, i8 255, i8 u0x7F, i8 s0x3] @b = global double +1.e-1 @c = global half 1.0",
        r#"@a = global [4 x i8] c",\FF\7F\FF" @b = global double 0x3FB999999999999A @c = global half 0xH3C00"#,
    );
}

#[test]
fn numbers_may_skip() {
    assert_reads_as(
        "@5 = global i8 0 define i8 @9(i8 %3) { br label %4000000000 4000000000: add i8 %3, 1 ret i8 %4000000001 }",
        "@0 = global i8 0 define i8 @1(i8 %0) { br label %2 2: %3 = add i8 %0, 1 ret i8 %3 }",
    );
}

#[test]
fn alignments_come_from_the_layout_and_that_from_the_triple() {
    let module = |header, [slot, load]: [&str; 2]| {
        format!(
            r#"target triple = "i386-unknown-linux-gnu" {header}
            define void @f() {{ %p = alloca double {slot} load double, ptr %p {load} ret void }}"#
        )
    };
    let layout = r#"target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128""#;
    assert_reads_as(&module("", ["", ""]), &module(layout, [", align 8", ", align 4"]));
}

#[test]
fn undeclared_intrinsics_are_declared_in_order_of_name() {
    assert_reads_as(
        "define void @f(i8 %a, i16 %b) {
           call i8 @llvm.umax(i8 %a, i8 1) call i16 @llvm.ctpop.i16(i16 %b) call i16 @llvm.umax(i16 %b, i16 1) ret void
         }",
        "define void @f(i8 %a, i16 %b) {
           call i8 @llvm.umax.i8(i8 %a, i8 1) call i16 @llvm.ctpop.i16(i16 %b) call i16 @llvm.umax.i16(i16 %b, i16 1)
           ret void
         }
         declare i16 @llvm.ctpop.i16(i16) declare i16 @llvm.umax.i16(i16, i16) declare i8 @llvm.umax.i8(i8, i8)",
    );
}

#[test]
fn debug_intrinsics_become_records() {
    let metadata = r#"!0 = distinct !DISubprogram(isLocal: true) !1 = !DILocalVariable(scope: !0)
        !2 = !DILocation(scope: !0) !3 = !DILabel(scope: !0, name: "l", file: null, line: 1)"#;
    assert_reads_as(
        &format!(
            "declare void @llvm.dbg.declare(metadata, metadata, metadata)
             define void @f(ptr %p) {{
               call void @llvm.dbg.declare(metadata ptr %p, metadata !1, metadata !DIExpression()), !dbg !2
               tail call void @llvm.dbg.value(metadata i8 1, i64 0, metadata !1, metadata !DIExpression()), !dbg !2
               call void @llvm.dbg.addr(metadata ptr %p, metadata !1, metadata !DIExpression(DW_OP_stack_value)), !dbg !2
               call void @llvm.dbg.label(metadata !3) nounwind, !dbg !2
               ret void
             }} {metadata}"
        ),
        &format!(
            "define void @f(ptr %p) {{
               #dbg_declare(ptr %p, !1, !DIExpression(), !2)
               #dbg_value(i8 1, !1, !DIExpression(), !2)
               #dbg_value(ptr %p, !1, !DIExpression(DW_OP_deref, DW_OP_stack_value), !2)
               #dbg_label(!3, !2)
               ret void
             }} {}",
            metadata.replace("isLocal: true", "spFlags: DISPFlagLocalToUnit | DISPFlagDefinition")
        ),
    );
}

#[test]
fn a_debug_call_with_no_expression_is_left_to_the_verifier() {
    let module =
        |line| format!("define void @f(ptr %p) {{ {line} ret void }} !0 = !DILocation(scope: !1) !1 = !{{!1}}");
    assert_reads_as(
        &module("call void @llvm.dbg.declare(metadata ptr %p, metadata !1), !dbg !0"),
        &module("#dbg_declare(ptr %p, !1, !{}, !0)"),
    );
}

#[test]
fn equal_bounds_make_one_subrange() {
    assert_reads_as(
        "!a = !{!0, !1} !0 = !DISubrange(count: i8 4) !1 = !DISubrange(count: 4)",
        "!a = !{!0} !a = !{!0} !0 = !DISubrange(count: 4)",
    );
}

#[test]
fn use_list_orders_and_summaries_are_dropped() {
    let module = |inside, after| {
        format!("define void @f(ptr %p) {{ store ptr @f, ptr %p store ptr @f, ptr %p ret void {inside} }} {after}")
    };
    let after = r#"uselistorder ptr @f, { 1, 0 } ^0 = module: (path: "a)", hash: (0, 1)) ^1 = flags: 8"#;
    assert_reads_as(&module("uselistorder ptr %p, { 1, 0 }", after), &module("", ""));
}

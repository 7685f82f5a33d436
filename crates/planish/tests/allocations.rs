//! Four times the input makes a pass allocate about four times the bytes, where a quadratic step would make it sixteen.
//!
//! This is a program of its own with one test, so that nothing else allocates while it counts.

use std::alloc::System;

use planish::pass::{Pipeline, RunOptions};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// `text` for each step, with `$i` as its number and `$j` as the next.
fn repeat(steps: impl Iterator<Item = usize>, text: &str) -> String {
    steps.map(|step| text.replace("$i", &step.to_string()).replace("$j", &(step + 1).to_string()) + "\n").collect()
}

fn nested_scopes(count: usize) -> String {
    let slots = repeat(0..count, "%p$i = alloca i1");
    let starts = repeat(0..count, "store i1 %c, ptr %p$i\n br i1 %c, label %a$i, label %e$i\n a$i: load i1, ptr %p$i");
    let ends = repeat((0..count).rev(), "br label %e$i\n e$i:");
    format!("define void @f(i1 %c) {{\n{slots}{starts}{ends} ret void }}")
}

fn array_with_many_lifetimes(count: usize) -> String {
    let lifetimes = repeat(
        0..count,
        "call void @llvm.lifetime.start.p0(ptr %array)
         %p$i = getelementptr i8, ptr %array, i64 $i
         store i8 1, ptr %p$i
         load i8, ptr %p$i",
    );
    format!("define void @f() {{\n %array = alloca [{count} x i8]\n{lifetimes} ret void }}")
}

fn pointer_arguments(count: usize) -> String {
    format!("define void @f(i1 %c {}) {{ ret void }}", repeat(0..count, ", ptr %p$i"))
}

fn chain_with_exclusive_pointers(count: usize) -> String {
    let links = repeat(0..count, "define void @f$i(ptr noalias %p) { call void @f$j(ptr %p)\n ret void }");
    format!("{links} define void @f{count}(ptr noalias %p) {{ store i8 0, ptr %p\n ret void }}")
}

fn chain_with_debug_information(count: usize) -> String {
    let links = repeat(
        0..count,
        "define void @f$i(i8 %v) !dbg !1$i {
           #dbg_value(i8 %v, !DILocalVariable(name: \"v\", scope: !1$i), !DIExpression(), !DILocation(scope: !1$i))
           call void @f$j(i8 %v), !dbg !DILocation(line: $j, scope: !1$i)
           ret void
         }
         !1$i = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !0, type: !DISubroutineType(types: !{}))",
    );
    format!(
        "{links} declare void @f{count}(i8)
         !llvm.dbg.cu = !{{!0}}
         !llvm.module.flags = !{{!1}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !DIFile(filename: \"f.c\", directory: \"\"))
         !1 = !{{i32 2, !\"Debug Info Version\", i32 3}}"
    )
}

fn chain_of_forced_calls(count: usize) -> String {
    let links = repeat(
        0..count,
        "define internal i32 @f$i(i32 %v) alwaysinline {
           call void @use(i32 %v)
           %next = mul i32 %v, %v
           %result = call i32 @f$j(i32 %next)
           ret i32 %result
         }",
    );
    format!(
        "{links} declare i32 @f{count}(i32)
         declare void @use(i32)
         define i32 @top(i32 %v) {{ %result = call i32 @f0(i32 %v)\n ret i32 %result }}"
    )
}

fn bytes_allocated(passes: &str, text: String) -> usize {
    let pipeline = Pipeline::parse(passes, &planish::registry()).unwrap();
    let mut module = planish::parse(text, "in.ll").unwrap();
    planish::verify_module(&module).unwrap();
    let region = Region::new(ALLOCATOR);
    pipeline.run(&mut module, &RunOptions::default()).unwrap();
    let bytes = region.change().bytes_allocated;
    planish::verify_module(&module).unwrap();
    bytes
}

#[test]
fn allocations_grow_with_the_input_and_no_faster() {
    let check = |name: &str, passes: &str, generate: fn(usize) -> String| {
        let [small, large] = [300, 1200].map(|count| bytes_allocated(passes, generate(count)));
        assert!(large < 7 * small, "{name}: {passes} allocates {small} bytes, and then {large}");
    };
    check("nested scopes", "mem2reg", nested_scopes);
    check("lifetimes", "sroa", array_with_many_lifetimes);
    check("arguments", "function-attrs", pointer_arguments);
    check("alias scopes", "cgscc(inline,instcombine)", chain_with_exclusive_pointers);
    check("inlined frames", "inline", chain_with_debug_information);
    check("forced calls", "cgscc(inline,early-cse)", chain_of_forced_calls);
}

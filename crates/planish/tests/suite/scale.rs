//! Steps that cost more as a function grows are declined once they would make a pass quadratic.

use planish::pass::{Pipeline, RunOptions};

fn after(passes: &str, text: String) -> String {
    let (mut module, mut output) = (planish::parse(text, "in.ll").unwrap(), Vec::new());
    Pipeline::parse(passes, &planish::registry()).unwrap().run(&mut module, &RunOptions::default()).unwrap();
    planish::write(&module, &mut output, planish::Format::Text).unwrap();
    String::from_utf8(output).unwrap()
}

/// How many of `count` invokes, which share a handler with a phi, are not inlined.
fn invokes_left(count: usize) -> usize {
    let invoke = |at| format!("b{at}:\n invoke void @small() to label %b{} unwind label %pad\n", at + 1);
    let invokes: String = (0..count).map(invoke).collect();
    let inputs = (0..count).map(|at| format!("[{at}, %b{at}]")).collect::<Vec<_>>().join(", ");
    let text = format!(
        "declare void @other()
         define void @small() {{\n call void @other()\n ret void\n}}
         define i32 @f() personality ptr @other {{\n{invokes}b{count}:\n ret i32 -1
         pad:\n %which = phi i32 {inputs}\n %caught = landingpad {{ ptr, i32 }} catch ptr null\n ret i32 %which\n}}"
    );
    after("inline", text).matches("invoke void @small").count()
}

#[test]
fn the_inliner_stops_rewriting_a_very_wide_phi() {
    assert_eq!(invokes_left(500), 0);
    assert!(invokes_left(4000) > 2000);
}

#[test]
fn a_store_deep_in_a_loop_still_meets_the_first_value_at_its_header() {
    let blocks: String = (0..100).map(|at| format!("b{at}:\n br label %b{}\n", at + 1)).collect();
    let text = format!(
        "define i8 @f(i1 %c) {{
         entry:\n %x = alloca i8\n store i8 1, ptr %x\n br label %b0
         {blocks}b100:\n %seen = load i8, ptr %x\n store i8 2, ptr %x\n br i1 %c, label %b0, label %exit
         exit:\n ret i8 %seen\n}}"
    );
    let output = after("mem2reg", text);
    assert!(output.contains("%x.0 = phi i8 [ 1, %entry ], [ 2, %b100 ]") && output.contains("ret i8 %x.0"), "{output}");
}

/// Each copy is used once, and all end up as the argument, whichever were put off.
#[test]
fn long_chains_of_copies_are_resolved() {
    let each = |line: fn(usize, usize) -> String| (0..1000).map(|at| line(at, at + 1) + "\n").collect::<String>();
    let slots = each(|at, _| format!("%p{} = alloca i8", 999 - at));
    let through_slots = each(|at, next| {
        format!("store i8 %v{at}, ptr %p{at}\n %v{next} = load i8, ptr %p{at}\n call void @use(i8 %v{next})")
    });
    let through_calls = each(|at, next| format!("%v{next} = call i8 @same(i8 %v{at})\n call void @use(i8 %v{next})"));
    for (passes, code) in [("mem2reg", slots + &through_slots), ("inline", through_calls)] {
        let text = format!(
            "declare void @use(i8)
             define i8 @same(i8 %v) {{ ret i8 %v }}
             define void @f(i8 %v0) {{\n{code} ret void }}"
        );
        assert_eq!(after(passes, text).matches("@use(i8 %v0)").count(), 1000, "{passes}");
    }
}

#[test]
fn a_trip_count_from_a_long_chain_of_minima_needs_no_stack() {
    let link = |at| {
        format!(
            "%least{at} = call i32 @llvm.umin.i32(i32 %n{at}, i32 1000)\n %wide{at} = zext i32 %least{at} to i64
             %more{at} = add i64 %wide{at}, 1\n %n{} = trunc i64 %more{at} to i32\n",
            at + 1
        )
    };
    let chain: String = (0..6000).map(link).collect();
    let text = format!(
        "declare void @use(i1)
         define void @f(i32 %n0) {{
         entry:\n{chain} br label %loop
         loop:\n %i = phi i32 [ 0, %entry ], [ %next, %loop ]\n %is_small = icmp ult i32 %i, 2000
         call void @use(i1 %is_small)\n %next = add i32 %i, 1\n %goes_on = icmp ult i32 %next, %n6000
         br i1 %goes_on, label %loop, label %exit
         exit:\n ret void\n}}"
    );
    assert!(after("indvars", text).contains("@use(i1 true)"));
}

/// `@top` calls the first of 100 `alwaysinline` links, with `site` as the attributes of that call.
fn forced_chain(site: &str) -> String {
    let link = |at| {
        let calls = format!("call void @use(i32 {at})\n call void @f{}()", at + 1);
        format!("define internal void @f{at}() alwaysinline {{\n{calls}\n ret void }}\n")
    };
    let links: String = (0..100).map(link).collect();
    format!(
        "{links} declare void @f100() declare void @use(i32) define void @top() {{ call void @f0() {site} ret void }}"
    )
}

#[test]
fn a_long_chain_of_forced_calls_is_inlined_whole_and_in_order() {
    for (passes, site, functions_left) in [("inline", "", 1), ("default<O2>", "", 1), ("default<O2>", "noinline", 2)] {
        let output = after(passes, forced_chain(site));
        let uses = output.lines().filter_map(|line| line.split_once("call void @use(i32 ")?.1.split_once(')'));
        assert!(uses.map(|(number, _)| number.parse::<u32>().unwrap()).eq(0..100), "{output}");
        assert_eq!(output.matches("define ").count(), functions_left, "{output}");
    }
}

/// Member `i` has a scalar type of its own. A store to each member, by that type alone, may change only that member.
#[test]
fn each_member_of_a_wide_struct_is_found_by_its_offset() {
    const MEMBERS: usize = 11;
    let each = |line: &dyn Fn(usize) -> String| (0..MEMBERS).map(line).collect::<String>();
    let function = |read: usize, written: usize| {
        format!(
            "define i32 @read{read}.written{written}(ptr %p, ptr %q) {{
               store i32 1, ptr %p, !tbaa !{{!1, !1{read}, i64 {offset}}}
               store i32 2, ptr %q, !tbaa !{{!1{written}, !1{written}, i64 0}}
               %v = load i32, ptr %p, !tbaa !{{!1, !1{read}, i64 {offset}}}
               ret i32 %v
             }}\n",
            offset = 4 * read
        )
    };
    let text = format!(
        "{}{} !0 = !{{!\"root\"}}\n !1 = !{{!\"wide\"{}}}",
        each(&|read| each(&|written| function(read, written))),
        each(&|at| format!("!1{at} = !{{!\"scalar{at}\", !0, i64 0}}\n")),
        each(&|at| format!(", !1{at}, i64 {}", 4 * at)),
    );
    let output = after("gvn", text);
    let reloads = output.split("define i32 @").filter(|body| body.contains("load"));
    let names: String = reloads.map(|body| body.split_inclusive('(').next().unwrap()).collect();
    assert_eq!(names, each(&|at| format!("read{at}.written{at}(")));
}

//! Steps that cost more as a function grows are declined once they would make a pass quadratic.

use planish::pass::{Pipeline, RunOptions};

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
    let (mut module, mut output) = (planish::parse(text, "in.ll").unwrap(), Vec::new());
    Pipeline::parse("inline", &planish::registry()).unwrap().run(&mut module, &RunOptions::default()).unwrap();
    planish::write(&module, &mut output, planish::Format::Text).unwrap();
    String::from_utf8(output).unwrap().matches("invoke void @small").count()
}

#[test]
fn the_inliner_stops_rewriting_a_very_wide_phi() {
    assert_eq!(invokes_left(500), 0);
    assert!(invokes_left(2000) > 1000);
}

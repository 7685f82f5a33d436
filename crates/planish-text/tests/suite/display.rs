//! Pieces of IR in messages, and the removal of debug info.

use planish_ir::{Field, MdKind, Module, print, strip_debug_info};

const SOURCE: &str = r#"
define i32 @f(i32 %x) !dbg !2 {
  %sum = add nsw i32 %x, 1, !dbg !4
  %dead = mul i32 %sum, %sum
  #dbg_value(i32 %sum, !3, !DIExpression(), !4)
  %1 = call i32 @f(i32 noundef %sum) cold, !dbg !4
  ret i32 %1
}
define void @g() {
  ret void
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "f.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = !DILocalVariable(name: "v", scope: !2)
!4 = !DILocation(line: 7, column: 3, scope: !2)
"#;

fn module() -> Module {
    planish_text::parse(SOURCE.as_bytes(), "test.ll").unwrap()
}

#[test]
fn a_body_needs_no_module() {
    let module = module();
    let expected = r#"define i32 @f(i32 %x) {
  %sum = add nsw i32 %x, 1
  %dead = mul i32 %sum, %sum
    #dbg_value(i32 %sum, !DILocalVariable(name: "v", ...), !DIExpression(), !DILocation(line: 7, column: 3, ...))
  %1 = call i32 @f(i32 noundef %sum) cold
  ret i32 %1
}"#;
    assert_eq!(print::body(module.bodies().next().unwrap()).to_string(), expected);
}

#[test]
fn metadata_has_numbers_only_with_its_module() {
    let module = module();
    let subprogram = module.global(module.globals()[0]).attachments.get(&module, MdKind::DBG).unwrap();
    let spelled = "distinct !DISubprogram(name: \"f\", scope: null, spFlags: DISPFlagDefinition, unit: ";
    assert_eq!(print::metadata(&module, subprogram).to_string(), format!("{spelled}!DICompileUnit(...))"));
    assert_eq!(print::numbered_metadata(&module, subprogram).to_string(), format!("!3 = {spelled}!0)"));
    let name = subprogram.as_node(&module).unwrap().get(Field::Name).unwrap();
    assert_eq!(print::numbered_metadata(&module, name).to_string(), "!\"f\"");
}

#[test]
fn erased_and_foreign_values_are_shown() {
    let mut module = module();
    let [f, g] = module.globals().try_into().unwrap();
    let dead = module.edit(f, |body, _| {
        let dead = body.all_insts().nth(1).unwrap();
        body.erase(dead);
        dead
    });
    assert_eq!(print::inst(module.body(f).unwrap(), dead).to_string(), "%dead = mul i32 %sum, %sum");
    assert_eq!(print::inst(module.body(g).unwrap(), dead).to_string(), "<a value of another function>");
}

#[test]
fn stripping_leaves_the_code() {
    let mut module = module();
    assert!(strip_debug_info(&mut module));
    let expected = "define i32 @f(i32 %x) {
  %sum = add nsw i32 %x, 1
  %dead = mul i32 %sum, %sum
  %1 = call i32 @f(i32 noundef %sum) #0
  ret i32 %1
}";
    assert_eq!(print::global(&module, module.globals()[0]).to_string(), expected);
    assert!(module.named_nodes("llvm.dbg.cu").is_empty());
    assert!(!strip_debug_info(&mut module));
}

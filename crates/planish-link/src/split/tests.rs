use planish_ir::print;

use super::split_into;

/// The text of each part, which must be valid, with the number that makes names unique left out.
/// They are in the order of what they define.
fn parts(source: &str, count: usize) -> Vec<String> {
    let mut texts = parts_as_written(source, count);
    let name = regex_lite::Regex::new(r"define .*?(@\w+)").unwrap();
    texts.sort_by_key(|text| name.captures(text).map(|found| source.find(&format!("{}(", &found[1]))));
    texts
}

fn parts_as_written(source: &str, count: usize) -> Vec<String> {
    let mut module = planish_text::parse(source.as_bytes(), "a.ll").unwrap();
    let mut texts = Vec::new();
    let write = |part: &planish_ir::Module| {
        planish_verify::verify_module(part).unwrap();
        let mut text = Vec::new();
        print::module(part, &mut text).map(|()| texts.push(String::from_utf8(text).unwrap()))
    };
    let pinned = Vec::from_iter(module.global_named("pinned"));
    split_into(&mut module, count, &pinned, write).unwrap();
    let number = regex_lite::Regex::new(r"\.llvm\.\d+").unwrap();
    texts.iter().map(|text| number.replace_all(text, ".llvm.N").into_owned()).collect()
}

#[track_caller]
fn has(text: &str, lines: &[&str]) {
    assert!(lines.iter().all(|line| text.contains(line)), "{lines:?} are not all in:\n{text}");
}

#[test]
fn only_the_locals_that_another_part_needs_are_exported() {
    let parts = parts(
        "@own = internal global i32 1
         @0 = private thread_local global i32 2
         declare void @only_second()
         define internal void @a() {\n store ptr @0, ptr @own\n ret void\n}
         define void @b() {\n store ptr @a, ptr @0\n call void @only_second()\n ret void\n}",
        3,
    );
    assert_eq!(parts.len(), 2);
    has(
        &parts[0],
        &["@own = internal", "@anon.0.llvm.N = hidden thread_local global i32 2", "define hidden void @a.llvm.N"],
    );
    has(&parts[1], &["@anon.0.llvm.N = external hidden thread_local global i32", "declare hidden void @a.llvm.N"]);
    assert!(!parts[0].contains("@only_second") && !parts[0].contains("@b") && !parts[1].contains("@own"));
}

#[test]
fn what_one_object_must_hold_stays_together() {
    let between =
        "define void @between() {\n fence acquire\n fence acquire\n fence acquire\n fence acquire\n ret void\n}";
    for (globals, first, last) in [
        ("$c = comdat any", "comdat($c) {\n", "comdat($c) {\n"),
        (
            "@t = internal constant ptr blockaddress(@last, %b)",
            "{\n store ptr blockaddress(@last, %b), ptr @t\n",
            "{\n br label %b\nb:\n",
        ),
        ("module asm \".macro m\"", "{\n call void asm \"m\", \"\"()\n", "{\n call void asm \"m\", \"\"()\n"),
        ("module asm \"label: ret\"\ndeclare void @label()", "{\n call void @label()\n", "{\n call void @label()\n"),
        (
            "@v = internal global i8 0\n@llvm.used = appending global [1 x ptr] [ptr @v]",
            "{\n store i8 1, ptr @v\n",
            "{\n store i8 2, ptr @v\n",
        ),
        (
            "@v = internal global i8 0\n@llvm.used = appending global [1 x ptr] [ptr @v]",
            "{\n store i8 1, ptr @v\n",
            "{\n call void asm \"mov $$v, %eax\", \"\"()\n",
        ),
        ("@pinned = global i8 0", "{\n store i8 1, ptr @pinned\n", "{\n store i8 2, ptr @pinned\n"),
    ] {
        let source = format!(
            "{globals}\ndefine void @first() {first} ret void\n}}\n{between}\ndefine void @last() {last} ret void\n}}"
        );
        let parts = parts(&source, 4);
        assert_eq!(parts.len(), 2, "{source}");
        has(&parts[0], &["define void @first", "define void @last"]);
        assert!(!parts[0].contains(".llvm.N") && !parts[1].contains("module asm"), "{source}");
    }
}

#[test]
fn the_variables_of_a_section_keep_their_order() {
    let parts = parts(
        "@first = global i8 0, section \"set\"
         @second = global i8 1, section \"set\"
         define ptr @a() {\n ret ptr @second\n}
         define ptr @b() {\n ret ptr @first\n}",
        2,
    );
    has(&parts[0], &["@first = global i8 0, section \"set\"\n@second = global i8 1"]);
    has(&parts[1], &["@first = external global"]);
}

#[test]
fn an_alias_is_with_its_aliasee_and_a_function_elsewhere() {
    let parts = parts(
        "@alias = alias void (), ptr @b
         define void @a() {\n call void @alias()\n call void @once()\n ret void\n}
         define internal void @b() {\n ret void\n}
         define linkonce_odr void @once() {\n ret void\n}",
        2,
    );
    has(&parts[0], &["declare void @alias()"]);
    has(&parts[1], &["@alias = alias void (), ptr @b", "define internal void @b", "define weak_odr void @once"]);
}

#[test]
fn a_library_reaches_an_exported_symbol_of_another_part_indirectly() {
    for (flags, declaration) in [("!0", "declare void @a()"), ("!0, !1", "declare dso_local void @a()")] {
        let source = format!(
            r#"define dso_local void @a() {{
              fence acquire
              ret void
            }}
            define void @b() {{
              call void @a()
              ret void
            }}
            !llvm.module.flags = !{{{flags}}}
            !0 = !{{i32 8, !"PIC Level", i32 2}}
            !1 = !{{i32 7, !"PIE Level", i32 2}}"#
        );
        let parts = parts(&source, 2);
        has(&parts[0], &["define dso_local void @a()"]);
        has(&parts[1], &[declaration]);
    }
}

#[test]
fn a_part_ends_nearest_to_its_share_of_the_cost() {
    let functions_per_part = |sizes: &[usize], count| {
        let define =
            |(index, &size)| format!("define void @f{index}() {{\n{}ret void\n}}\n", "fence acquire\n".repeat(size));
        let source: String = sizes.iter().enumerate().map(define).collect();
        Vec::from_iter(parts(&source, count).iter().map(|part| part.matches("define ").count()))
    };
    assert_eq!(functions_per_part(&[400, 500, 100], 2), [1, 2]);
    assert_eq!(functions_per_part(&[900, 100, 100, 100, 100], 3), [1, 2, 2]);
    assert_eq!(functions_per_part(&[34, 0, 0, 0], 2), [1, 3]);
}

#[test]
fn a_link_has_an_even_number_of_parts() {
    let body = "fence acquire\n".repeat(super::SMALL_PART_SIZE / 4);
    let source: String = (0..12).map(|index| format!("define void @f{index}() {{\n{body}ret void\n}}\n")).collect();
    let (mut module, mut count) = (planish_text::parse(source.as_bytes(), "a.ll").unwrap(), 0);
    let emit = |_: &planish_ir::Module| {
        count += 1;
        Ok::<_, ()>(())
    };
    super::split(&mut module, 4..=8, &[], emit).unwrap();
    assert_eq!(count, 4);
}

#[test]
fn the_largest_part_is_written_first() {
    let source = "module asm \"nop\"
                  define void @a() {\n fence acquire\n ret void\n}
                  define void @b() {\n fence acquire\n fence acquire\n fence acquire\n ret void\n}";
    let parts = parts_as_written(source, 3);
    has(&parts[0], &["define void @b"]);
    has(&parts[1], &["define void @a", "module asm"]);
    assert!(!parts[0].contains("module asm"));
}

#[test]
fn a_variable_is_described_only_in_its_own_part() {
    let parts = parts(
        r#"@v = internal global i8 0, !dbg !2
        define void @a() {
          fence acquire
          ret void
        }
        define ptr @b() {
          ret ptr @v
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!6}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug, globals: !{!2, !4})
        !1 = !DIFile(filename: "a.c", directory: "/")
        !2 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression())
        !3 = distinct !DIGlobalVariable(name: "kept", scope: !0, type: !7)
        !4 = !DIGlobalVariableExpression(var: !5, expr: !DIExpression())
        !5 = distinct !DIGlobalVariable(name: "gone", scope: !0, type: !7)
        !6 = !{i32 2, !"Debug Info Version", i32 3}
        !7 = !DIBasicType(name: "char", size: 8)"#,
        2,
    );
    let describes = |part: &String| [part.contains("kept"), part.contains("gone")];
    assert_eq!(parts.iter().map(describes).collect::<Vec<_>>(), [[false, true], [true, false]]);
}

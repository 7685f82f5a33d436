//! Large inputs, and many threads.

use planish_verify::verify_module;

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn the_report_is_bounded_and_the_same_on_any_number_of_threads() {
    let function = |n| format!("define void @f{n}(ptr %p) {{ %x = load i8, ptr %p, !range !0  ret void, !own !1 }}\n");
    let module = crate::parse(&(repeat(100, function) + "!0 = !{i8 1}\n!1 = !DIModule(scope: null, name: \"\")"));
    let [first, others @ ..] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| verify_module(&module)).unwrap_err()
    });
    assert!(others.iter().all(|other| *other == first));
    assert_eq!((first.problems().count(), first.omitted(), first.only_debug_info()), (20, 81, false));
    assert_eq!(first.problems().last().unwrap().global_name, "@f19");
}

#[test]
fn a_phi_can_have_many_inputs() {
    const COUNT: usize = 20_000;
    let blocks = repeat(COUNT, |n| format!("b{n}: br i1 %c, label %join, label %b{}\n", n + 1));
    let inputs = repeat(COUNT, |n| format!("[ {n}, %b{n} ], "));
    let text = format!(
        "define i32 @f(i1 %c) {{ {blocks} b{COUNT}: br label %join  join: %p = phi i32 {inputs} [ 0, %b{COUNT} ]  ret i32 %p }}"
    );
    assert_eq!(verify_module(&crate::parse(&text)), Ok(()));
}

#[test]
fn long_chains_of_metadata_need_no_stack() {
    const LENGTH: usize = 50_000;
    let blocks = repeat(LENGTH, |n| format!("!{} = distinct !DILexicalBlock(scope: !{})\n", n + 3, n + 2));
    let text = format!(
        r#"define void @f() !dbg !2 {{ ret void, !dbg !DILocation(line: 1, scope: !{}) }}
        !llvm.module.flags = !{{!0}}
        !llvm.dbg.cu = !{{!1}}
        !0 = !{{i32 2, !"Debug Info Version", i32 3}}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: "/"))
        !2 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition, scope: !{{}})
        {blocks}"#,
        LENGTH + 2
    );
    let report = verify_module(&crate::parse(&text)).unwrap_err();
    assert_eq!(report.problems().next().unwrap().rule, "the `scope` of a DISubprogram must be a scope");
}

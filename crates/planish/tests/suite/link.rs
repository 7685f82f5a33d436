//! Linking: the command, and the API with a system linker's resolutions. `cargo xtask check link` has LLVM's view.

use std::collections::BTreeSet;
use std::fs;

use planish::Format;
use planish::link::{Input, Resolution, link};

use crate::support::{Run, planish_in};

/// Runs `planish -S` with `args` in a folder that holds `files`.
fn run_with(files: &[(&str, &[u8])], args: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    planish_in(folder.path(), &[&["-S"], args].concat(), "")
}

fn run(first: &str, second: &str) -> Run {
    run_with(&[("a.ll", first.as_bytes()), ("b.ll", second.as_bytes())], &["a.ll", "b.ll"])
}

fn linked(first: &str, second: &str) -> String {
    run(first, second).succeeds().stdout
}

fn bitcode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    planish::write(&planish::parse(text, "in.ll").unwrap(), &mut bytes, Format::Bitcode).unwrap();
    bytes
}

#[track_caller]
fn expect(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|wanted| assert!(text.contains(wanted), "expected `{wanted}` in:\n{text}"));
    absent.iter().for_each(|unwanted| assert!(!text.contains(unwanted), "did not expect `{unwanted}` in:\n{text}"));
}

const CALLER: &str = "declare i32 @f()\ndefine i32 @main() {\n %n = call i32 @f()\n ret i32 %n\n}";
const CALLEE: &str = "define i32 @f() { ret i32 7 }";

#[test]
fn passes_run_on_the_linked_module() {
    let files = [("a.ll", CALLER.as_bytes()), ("b c.bc", &bitcode(CALLEE)), ("list", b"a.ll\r\n'b c.bc'\r\n")];
    for inputs in [&["a.ll", "b c.bc"][..], &["@list"]] {
        expect(&run_with(&files, &[inputs, &["-O2"]].concat()).succeeds().stdout, &["@main()"], &["call"]);
    }
    run_with(&[("list", b"@list")], &["@list"]).fails_with("names itself");
}

#[test]
fn the_stronger_definition_prevails() {
    for (first, second, winner) in [
        ("weak global i32 1", "global i32 2", "global i32 2"),
        ("global i32 1", "weak global i32 2", "global i32 1"),
        ("weak global i32 1", "weak global i32 2", "weak global i32 1"),
        ("weak global i32 1", "common global i32 0", "common global i32 0"),
        ("common global i32 0, align 16", "common global i64 0, align 8", "common global i64 0, align 16"),
        ("external hidden global i32", "unnamed_addr global i32 2", "hidden global i32 2"),
        ("external constant i32", "external global i32", "external global i32"),
        ("external global i32", "linkonce_odr global i32 2", "linkonce_odr global i32 2"),
    ] {
        let text = linked(&format!("@x = {first}\n@user = global ptr @x"), &format!("@x = {second}"));
        expect(&text, &[&format!("@x = {winner}\n")], &[]);
    }
}

#[test]
fn a_local_symbol_gives_way_and_goes_if_unused() {
    let first = "@x = internal global i32 1\n@unused = internal global i32 1\n@user = global ptr @x";
    let wanted = ["@x.1 = internal global i32 1", "@user = global ptr @x.1", "@x = global i32 2"];
    expect(&linked(first, "@x = global i32 2"), &wanted, &["@unused"]);
}

#[test]
fn a_conflict_names_both_files() {
    let flag = |behavior, value| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 {behavior}, !\"k\", i32 {value}}}");
    let comdat = |kind, ty, value| format!("$x = comdat {kind}\n@x = global {ty} {value}, comdat");
    let list = |ty| format!("@l = appending global [1 x {ty}] [{ty} 1]");
    for (first, second, problem) in [
        (CALLEE.into(), CALLEE.into(), "both define @f"),
        (flag(1, 1), flag(1, 2), "the module flag \"k\" is `i32 1` in one and `i32 2` in the other"),
        (flag(4, 1), flag(4, 2), "the module flag \"k\" is"),
        (flag(7, 1), flag(8, 1), "they merge the module flag \"k\" in different ways"),
        (comdat("any", "i8", 1), comdat("samesize", "i8", 1), "the comdat $x is `any` in one and `samesize`"),
        (comdat("samesize", "i8", 1), comdat("samesize", "i16", 1), "the comdat $x is `samesize`, but"),
        (comdat("exactmatch", "i8", 1), comdat("exactmatch", "i8", 2), "the comdat $x is `exactmatch`, but"),
        (list("i8"), list("i16"), "they differ in the type of the elements"),
        ("target triple = \"x86_64-linux\"".into(), "target triple = \"aarch64-linux\"".into(), "their targets are"),
        ("target datalayout = \"e\"".into(), "target datalayout = \"E\"".into(), "their data layouts are"),
    ] {
        run(&first, &second).fails_with(&format!("error: cannot link a.ll and b.ll: {problem}"));
    }
}

#[test]
fn a_fault_in_one_input_names_that() {
    run(CALLER, "define i32 @f() { ret i64 7 }").fails_with("b.ll:1:");
    run(CALLER, "define i32 @f() {\n %x = add i32 %x, 1\n ret i32 %x\n}").fails_with("b.ll is not valid IR");
    let whole = bitcode(CALLEE);
    run_with(&[("a.ll", CALLER.as_bytes()), ("b.bc", &whole[..whole.len() / 2])], &["a.ll", "b.bc"])
        .fails_with("b.bc: invalid bitcode");
}

const KEYED: &str = "$v = comdat any
    @v = linkonce_odr global i32 0, comdat
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @init, ptr @v }]
    define internal void @init() comdat($v) {\n store i32 1, ptr @v\n ret void\n}";

#[test]
fn a_damaged_input_gives_a_module_or_an_error() {
    let whole = bitcode(&format!("{KEYED}\n@a = weak alias i8, ptr @v\n{}", with_odr_type(1)));
    let first = bitcode(&format!("{KEYED}\n{}", with_odr_type(0)));
    let outcomes = (0..whole.len()).step_by(5).map(|at| {
        let mut damaged = whole.clone();
        damaged[at] ^= 1 << (at % 8);
        link(vec![Input::new("a.bc", &first), Input::new("b.bc", damaged)]).is_ok()
    });
    assert_eq!(outcomes.collect::<BTreeSet<bool>>().len(), 2);
}

#[test]
fn a_declaration_brings_no_prefix_data() {
    let first = "@data = internal global i8 0\n@user = global ptr @f\ndeclare void @f() prefix ptr @data";
    expect(&linked(first, ""), &["declare void @f()\n"], &["@data"]);
}

#[test]
fn a_constructor_goes_with_its_key() {
    expect(&linked(KEYED, KEYED), &["@llvm.global_ctors = appending global [1 x", "void @init()"], &["@init.1"]);
}

#[test]
fn the_largest_comdat_replaces_the_others_whole() {
    let table = |ty| format!("$t = comdat largest\n@0 = private constant {ty} 1, comdat($t)\n@t = alias i8, ptr @0");
    expect(&linked(&table("i8"), &table("i16")), &["@0 = private constant i16 1", "@t = alias i8, ptr @0"], &["i8 1"]);
}

#[test]
fn an_alias_keeps_its_own_aliasee() {
    let second = "@g = alias i32 (), ptr @f\ndefine weak i32 @f() { ret i32 8 }";
    expect(&linked(CALLEE, second), &["@g = alias i32 (), ptr @f.1", "define internal i32 @f.1() {\n  ret i32 8"], &[]);
}

#[test]
fn any_function_may_call_back_into_the_linked_module() {
    let caller = CALLER.replace("i32 @f()", "i32 @f() nocallback");
    expect(&linked(&caller, "define void @g() nocallback { ret void }"), &["declare i32 @f()\n"], &["nocallback"]);
    expect(&linked(&caller, "define void @g() {\n call void @llvm.donothing()\n ret void\n}"), &["nocallback"], &[]);
}

#[test]
fn an_address_in_another_space_is_cast() {
    let text = linked("@x = external global i8\n@user = global ptr @x", "@x = addrspace(1) global i8 1");
    expect(&text, &["@user = global ptr addrspacecast (ptr addrspace(1) @x to ptr)"], &[]);
}

#[test]
fn block_addresses_follow_their_function() {
    let jumps = |name| {
        format!(
            "@{name} = global ptr blockaddress(@f, %next)
             define internal void @f() {{\n br label %next\n next: ret void\n}}"
        )
    };
    expect(&linked(&jumps("a"), &jumps("b")), &["blockaddress(@f, %next)", "blockaddress(@f.1, %next)"], &[]);
}

#[test]
fn structs_merge_by_their_fields_and_intrinsics_follow() {
    let copies = |name, fields| {
        format!(
            "%s = type {fields}\n%{name} = type {{ float }}\n@{name}.v = global %{name} zeroinitializer
             define %s @{name}(%s %x, ptr byval(%s) %p) {{\n %y = call %s @llvm.ssa.copy.s_ss(%s %x)\n ret %s %y\n}}"
        )
    };
    let wanted = ["%s.1 = type { i16 }", "@llvm.ssa.copy.s_s.1s(%s.1 %x)", "byval(%s.1)", "@b.v = global %a "];
    expect(&linked(&copies("a", "{ i8 }"), &copies("b", "{ i16 }")), &wanted, &["%b ="]);
}

#[test]
fn module_flags_merge_by_their_behavior() {
    let flags = |n, more| {
        format!(
            "!llvm.module.flags = !{{!0, !1, !2, !3, !4{more}}}
             !0 = !{{i32 2, !\"warn\", i32 {n}}}\n!1 = !{{i32 7, !\"max\", i32 {n}}}\n!2 = !{{i32 8, !\"min\", i32 {n}}}
             !3 = !{{i32 5, !\"append\", !{{i32 0, i32 {n}}}}}\n!4 = !{{i32 6, !\"unique\", !{{i32 0, i32 {n}}}}}
             !5 = !{{i32 8, !\"lone\", i32 1}}"
        )
    };
    let run = run(&flags(1, ", !5"), &flags(2, "")).succeeds();
    let scalars = ["\"warn\", i32 1", "\"max\", i32 2", "\"min\", i32 1", "\"lone\", i32 0"];
    expect(&run.stdout, &[&scalars[..], &["!{i32 0, i32 1, i32 0, i32 2}", "!{i32 0, i32 1, i32 2}"]].concat(), &[]);
    expect(&run.stderr, &["warning: linking a.ll and b.ll: the module flag \"warn\""], &[]);
}

/// A variable of the C++ type `S`, which the file `index` only declares if it is the first.
fn with_odr_type(index: usize) -> String {
    let contents = if index == 0 { "flags: DIFlagFwdDecl" } else { "size: 8, elements: !{!5}" };
    format!(
        "@v{index} = global i8 0, !dbg !2
         !llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!6}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, globals: !{{!2}})
         !1 = !DIFile(filename: \"{index}.cpp\", directory: \"\")
         !2 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression())
         !3 = distinct !DIGlobalVariable(name: \"v\", scope: !0, type: !4, isDefinition: true)
         !4 = !DICompositeType(tag: DW_TAG_structure_type, line: 10{index}, {contents}, identifier: \"_ZTS1S\")
         !5 = !DIDerivedType(tag: DW_TAG_member, name: \"m\", scope: !4, line: 20{index}, baseType: null)
         !6 = !{{i32 2, !\"Debug Info Version\", i32 3}}"
    )
}

#[test]
fn the_first_definition_of_a_debug_type_is_the_only_one_on_any_threads() {
    let files: Vec<_> = (0..24).map(|index| (format!("{index}.bc"), bitcode(&with_odr_type(index)))).collect();
    let files: Vec<_> = files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
    let names: Vec<&str> = files.iter().map(|file| file.0).collect();
    let [one, many] = ["--threads=1", "--threads=8"].map(|flag| run_with(&files, &[&names[..], &[flag]].concat()));
    let text = one.succeeds().stdout;
    assert_eq!(text, many.succeeds().stdout);
    assert_eq!(["DW_TAG_structure_type", "DW_TAG_member"].map(|tag| text.matches(tag).count()), [1, 1]);
    expect(&text, &["line: 101,", "line: 201,"], &["DIFlagFwdDecl"]);
}

#[test]
fn metadata_forgets_a_global_that_is_not_kept() {
    let first = "define internal void @unused() { ret void }\n!list = !{!0}\n!0 = !{ptr @unused}";
    expect(&linked(first, CALLEE), &["!{null}"], &["@unused"]);
}

#[test]
fn objective_c_metadata_is_kept_for_each_file() {
    let class = |name, properties| {
        format!(
            "target triple = \"arm64-apple-macosx1{properties}.0.0\"
             @\"OBJC_CLASS_$_{name}\" = global ptr null, section \"__DATA, __objc_data\"
             @\"OBJC_LABEL_CLASS_$\" = private global ptr @\"OBJC_CLASS_$_{name}\", section \"__DATA,__objc_classlist\"
             @llvm.compiler.used = appending global [1 x ptr] [ptr @\"OBJC_LABEL_CLASS_$\"], section \"llvm.metadata\"
             !llvm.module.flags = !{{!0, !1}}
             !0 = !{{i32 1, !\"Objective-C Image Info Version\", i32 0}}
             !1 = !{{i32 1, !\"Objective-C Class Properties\", i32 64}}"
        )
    };
    let old = class("B", 4).replace(", !1}", "}");
    let run = run(&class("A", 3), &old).succeeds();
    let wanted = ["[ptr @\"OBJC_LABEL_CLASS_$\", ptr @\"OBJC_LABEL_CLASS_$.1\"]", "Properties\", i32 0", "macosx14"];
    expect(&run.stdout, &wanted, &[]);
    assert_eq!(run.stderr, "");
}

/// An archive of `members`, which a thin one only names.
fn archive(members: &[(&str, &[u8])], is_thin: bool) -> Vec<u8> {
    let mut bytes = Vec::from(if is_thin { "!<thin>\n" } else { "!<arch>\n" });
    for (name, contents) in members {
        bytes.extend(
            format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, contents.len()).bytes(),
        );
        bytes.extend(if is_thin { &[][..] } else { contents });
    }
    bytes
}

#[test]
fn an_archive_gives_all_its_members_or_the_needed_ones() {
    let (callee, spare) = (bitcode(CALLEE), bitcode("define void @spare() { ret void }"));
    let members = [("f.o", &callee[..]), ("spare.o", &spare)];
    let (plain, thin) = (archive(&members, false), archive(&members, true));
    let files =
        [("a.ll", CALLER.as_bytes()), ("lib.a", &plain), ("d/t.a", &thin), ("d/f.o", &callee), ("d/spare.o", &spare)];
    for library in ["lib.a", "d/t.a"] {
        expect(&run_with(&files, &[library]).succeeds().stdout, &["ret i32 7", "@spare"], &[]);
        let needed = run_with(&files, &[library, "a.ll", library, "--only-needed-members"]);
        expect(&needed.succeeds().stdout, &["ret i32 7", "@main"], &["@spare"]);
    }
    run_with(&files, &["lib.a", "d/f.o"]).fails_with("cannot link lib.a(f.o) and d/f.o: both define @f");
    run_with(&[("t.a", &thin)], &["t.a"]).fails_with("cannot read t.a(f.o)");
    run_with(&[("lib.a", &plain[..30])], &["lib.a"]).fails_with("lib.a: the archive is damaged");
    run_with(&[("lib.a", &archive(&[("n.o", b"\x7fELF\0\0")], false))], &["lib.a"])
        .fails_with("lib.a(n.o): it is an ELF");
}

/// Links for LTO. Each resolution is `name:letters`, of `p`revailing, `v`isible outside, `f`inal and `r`edefined.
fn resolved(modules: &[(&str, &str)]) -> String {
    try_resolved(modules).unwrap()
}

fn try_resolved(modules: &[(&str, &str)]) -> Result<String, String> {
    let resolution = |word: &str| {
        let (name, letters) = word.split_once(':').unwrap();
        let [prevailing, visible_outside, is_final, redefined] = ['p', 'v', 'f', 'r'].map(|it| letters.contains(it));
        (name.into(), Resolution { prevailing, visible_outside, is_final, redefined })
    };
    let inputs = modules.iter().zip('a'..).map(|((text, resolutions), name)| {
        Input::new(format!("{name}.ll"), text.as_bytes())
            .with_resolutions(resolutions.split_whitespace().map(resolution).collect())
    });
    let mut text = Vec::new();
    planish::write(&link(inputs.collect()).map_err(|error| error.to_string())?, &mut text, Format::Text).unwrap();
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn lto_keeps_what_the_roots_reach_and_internalizes_the_rest() {
    let library = format!("{CALLEE}\ndefine void @unused() {{ ret void }}\ndefine void @unlisted() {{ ret void }}");
    let text = resolved(&[(CALLER, "main:pvf f:"), (&library, "f:p unused:p")]);
    expect(&text, &["define dso_local i32 @main", "define internal i32 @f", "define void @unlisted"], &["@unused"]);
}

#[test]
fn lto_takes_the_definition_that_the_linker_chose() {
    let defines = |linkage, value| format!("define {linkage} i32 @f() {{ ret i32 {value} }}");
    for (linkage, letters, wanted) in [
        ("weak", "p", "define internal i32 @f() {\n  ret i32 2"),
        ("linkonce_odr", "pv", "define weak_odr i32 @f() {\n  ret i32 2"),
        ("linkonce_odr", "v", "define available_externally i32 @f()"),
        ("linkonce_odr", "r", "declare i32 @f()"),
        ("weak", "v", "declare i32 @f()"),
        ("", "pr", "define weak i32 @f() {\n  ret i32 2"),
    ] {
        let (first, second, resolution) = (defines(linkage, 1), defines(linkage, 2), format!("f:{letters}"));
        expect(&resolved(&[(CALLER, "main:pv f:"), (&first, "f:"), (&second, &resolution)]), &[wanted], &[]);
    }
}

#[test]
fn lto_gives_a_common_symbol_its_largest_size_and_alignment() {
    let text = resolved(&[("@c = common global i8 0, align 32", "c:pv"), ("@c = common global i64 0, align 8", "c:")]);
    expect(&text, &["@c = common global i64 0, align 32"], &[]);
    let text = resolved(&[("@c = common thread_local global i8 0", "c:pv"), ("@c = common global i64 0", "c:")]);
    expect(&text, &["@c = common thread_local global i64 0"], &[]);
    let beside_a_native_one = resolved(&[("@c = common global i8 0, align 32\n@user = global ptr @c", "c:")]);
    expect(&beside_a_native_one, &["@c = common global i8 0, align 32"], &[]);
}

#[test]
fn lto_makes_a_reference_weak_only_if_all_are() {
    let refers = |name, linkage| format!("@x = {linkage} global i8\n@{name} = global ptr @x");
    let text = resolved(&[(&refers("a", "extern_weak dso_local"), "x:"), (&refers("b", "external"), "x:")]);
    expect(&text, &["@x = external global i8"], &[]);
}

#[test]
fn lto_takes_a_native_variable_for_constant_only_if_all_do() {
    let text = resolved(&[("@x = weak constant i8 1", "x:"), ("@x = external global i8\n@a = global ptr @x", "x:")]);
    expect(&text, &["@x = external global i8"], &[]);
}

#[test]
fn lto_leaves_visible_what_is_used_behind_its_back() {
    let names = ["used", "in_module_asm", "in_inline_asm", "memcpy", "sinf", "__udivti3", "objc_retain"];
    let mut text = names.map(|name| format!("define void @{name}() {{ ret void }}\n")).concat();
    text += "module asm \"call in_module_asm@PLT\"
        @llvm.used = appending global [1 x ptr] [ptr @used]
        @listed = global i8 0, section \"__objc_classes\"
        define void @main() {\n call void asm \"movq $$in_inline_asm, %rax\", \"\"()\n ret void\n}";
    let linked = resolved(&[(&text, &format!("main:pv listed:p {}:p", names.join(":p ")))]);
    names.iter().for_each(|name| expect(&linked, &[&format!("define void @{name}()"), "@listed = global"], &[]));
}

#[test]
fn lto_leaves_its_name_to_a_local_symbol_that_assembly_names() {
    let first = "@x = internal global i8 1\n@user = global ptr @x";
    let second = "module asm \"lost: .quad x\"\n@x = internal global i8 2";
    let text = resolved(&[(first, ""), (second, "lost:")]);
    expect(&text, &["@x = internal global i8 2", "module asm \".lto_discard lost\""], &[]);
}

/// A module whose function `name` has the inline assembly `asm`.
fn with_asm(globals: &str, name: &str, asm: &str) -> String {
    format!("{globals}\ndefine void @{name}() {{\n call void asm \"{asm}\", \"\"()\n ret void\n}}")
}

#[test]
fn lto_refuses_to_rename_a_local_symbol_that_assembly_names() {
    let local = "@x = internal global i8 1";
    let first = with_asm(local, "a", "lock incb x(%rip)");
    for second in [
        with_asm(local, "b", "1: movq $$x, %rax"),
        format!("module asm \".quad x\"\n{local}"),
        with_asm("", "b", "call x"),
        "@x = global i8 2".into(),
    ] {
        let error = try_resolved(&[(&first, ""), (&second, "")]).unwrap_err();
        expect(&error, &["a.ll and b.ll", "@x", "-fno-lto"], &[]);
    }
    let hidden = "@x = global i8 2\n@user = global ptr @x";
    expect(&resolved(&[(hidden, "x:p"), (&first, "")]), &["@x = internal global i8 1"], &[]);
    for asm in ["x", "rep x; a: x", "mov %x, %eax", "nop # x", "mov ${:x}, 1", "call f@x", ".asciz \\22x\\22"] {
        let text = resolved(&[(&with_asm(local, "a", asm), ""), (&with_asm(local, "b", asm), "")]);
        expect(&text, &["@x = internal", "@x.1 = internal"], &[]);
    }
}

#[test]
fn lto_keeps_a_local_label_that_its_own_input_calls() {
    let module = |asm: &str| format!("module asm \"{asm}\"\ndeclare void @f()\n@user = global ptr @f");
    expect(&resolved(&[(&module("f: ret"), "f:")]), &["f: ret"], &[".lto_discard"]);
    expect(&resolved(&[(&module(".weak g, f; f: ret"), "f:")]), &[".lto_discard f"], &[]);
}

#[test]
fn lto_refuses_a_local_label_that_would_catch_anothers_uses() {
    let (caller, definer) = ("declare void @f()\n@user = global ptr @f", "define void @f() { ret void }");
    for first in ["module asm \"f: ret\"".into(), with_asm("", "a", "jmp f; f: nop")] {
        for second in [caller, definer] {
            let error = try_resolved(&[(&first, ""), (second, "")]).unwrap_err();
            expect(&error, &["a.ll and b.ll", "@f", "-fno-lto"], &[]);
        }
    }
    for (asm, letters) in [(".globl f; f: ret", ""), ("export f; f: ret", "f:p"), (".asciz \\22f: \\22", "")] {
        let text = resolved(&[(&format!("module asm \"{asm}\""), letters), (caller, "f:")]);
        expect(&text, &["declare void @f()"], &[]);
    }
}

#[test]
fn lto_renames_a_local_symbol_that_would_catch_anothers_uses() {
    for (name, other) in [("round", String::new()), ("puts", String::new()), ("f", with_asm("", "b", "call f"))] {
        let local = format!("define internal void @{name}() {{ ret void }}\n@user = global ptr @{name}");
        expect(&resolved(&[(&local, ""), (&other, "")]), &[&format!("define internal void @{name}.1()")], &[]);
    }
}

#[test]
fn lto_starts_each_modules_assembly_afresh_and_defines_a_macro_once() {
    let lines = |asm: &str| asm.lines().map(|line| format!("module asm \"{line}\"\n")).collect::<String>();
    let module = |asm: &str| format!("target triple = \"x86_64-linux-gnu\"\n{}", lines(asm));
    let (one, reset) = (".macro one\nnop\n.endm\n", ".text\n.att_syntax\n.code64\n");
    for (first, second, kept) in [
        (".data\n", format!("{one}one"), "one".to_owned()),
        (".purgem one\n", one.into(), one.into()),
        ("", ".macro one; ret; .endm".into(), ".macro one; ret; .endm".into()),
    ] {
        let text = resolved(&[(&module(&format!("{one}{first}")), ""), (&module(&second), "")]);
        expect(&text, &[&lines(&format!("{one}{first}{reset}{kept}"))], &[]);
    }
}

#[test]
fn lto_adds_no_call_of_a_function_that_the_linker_has_left_behind() {
    let main = "declare i32 @putchar(i32)\ndeclare extern_weak i64 @strlen(ptr)\ndefine void @main() { ret void }";
    let text = resolved(&[(main, "main:pv putchar: strlen: puts:p other:p")]);
    expect(&text, &["{ \"no-builtin-puts\" \"no-builtin-strlen\" }"], &[]);
}

/// A module for a processor with `features`, whose `caller` calls an `inline` function that returns `value`.
fn with_features(caller: &str, features: &str, value: u32) -> String {
    format!(
        r#"target triple = "x86_64-linux-gnu"
        $f = comdat any
        define linkonce_odr i32 @f(ptr %p) #0 comdat {{ ret i32 {value} }}
        define i32 @{caller}() #0 {{
          %n = call i32 @f(ptr @f) [ "tag"(ptr @f) ]
          ret i32 %n
        }}
        attributes #0 = {{ "target-features"="{features}" }}"#
    )
}

#[test]
fn lto_gives_each_caller_an_inline_function_for_its_own_processor() {
    // What the function that `caller` calls returns.
    let result = |text: &str, caller: &str| {
        let after = |text: &str, start: &str| text.split_once(start).unwrap().1.to_owned();
        let call = after(&after(text, &format!("@{caller}()")), "call i32 ");
        let (callee, rest) = call.split_once('(').unwrap();
        assert!(rest.starts_with("ptr @f) [ \"tag\"(ptr @f) ]"), "{text}");
        after(&after(text, &format!("{callee}(ptr %p)")), "ret i32 ")[..1].to_owned()
    };
    for (second, letters, shared) in [
        ("", "f:pv", "weak_odr i32 @f(ptr %p) #1 comdat {\n  ret i32 2"),
        ("", "f:v", "available_externally i32 @f(ptr %p) #1 {\n  ret i32 2"),
        ("+sse4a", "f:pv", "weak_odr i32 @f(ptr %p) #0 comdat {\n  ret i32 1"),
    ] {
        let modules = [with_features("a", "+avx2", 1), with_features("b", second, 2), with_features("c", second, 3)];
        let text = resolved(&[(&modules[0], letters), (&modules[1], "f:"), (&modules[2], "f:")]);
        assert_eq!(["a", "b", "c"].map(|caller| result(&text, caller)), ["1", "2", "2"], "{text}");
        expect(&text, &[shared], &[]);
    }
}

#[test]
fn lto_keeps_the_body_whose_labels_a_variable_holds() {
    let module = |features: &str| {
        let labelled = with_features("a", features, 1).replace("{ ret i32 1 }", "{\n br label %l\nl:\n ret i32 1\n}");
        format!("{labelled}\n@table = linkonce_odr global ptr blockaddress(@f, %l)")
    };
    let text = resolved(&[(&module("+avx2"), "f:pv table:pv a:pv"), (&module(""), "f: table: a:")]);
    expect(&text, &["ptr blockaddress(@f, %l)"], &["@f.1"]);
}

#[test]
fn lto_keeps_no_counter_of_a_function_that_has_lost() {
    let module = |caller: &str, features: &str| {
        let counting = format!("{{\n store i8 1, ptr @{caller}.counter\n ret i32 1\n}}");
        format!(
            r#"{}
            @{caller}.counter = private global i8 0, section "counters", comdat($f)
            @{caller}.pc = private constant ptr @f, section "pcs", comdat($f)
            @llvm.compiler.used = appending global [2 x ptr] [ptr @{caller}.counter, ptr @{caller}.pc]"#,
            with_features(caller, features, 1).replace("{ ret i32 1 }", &counting)
        )
    };
    for (first, second) in [("+avx2", ""), ("", "+avx2")] {
        let text = resolved(&[(&module("a", first), "f:pv"), (&module("b", second), "f:")]);
        expect(&text, &["@a.counter =", "@a.pc ="], &["@b.counter", "@b.pc"]);
    }
    expect(&resolved(&[(&module("a", ""), "f:v")]), &["declare i32 @f("], &["@a.counter", "@a.pc"]);
}

#[test]
fn lto_keeps_or_drops_a_comdat_whole() {
    expect(
        &resolved(&[(KEYED, "v:"), (KEYED, "v:p")]),
        &["@v = internal global i32 0\n", "[1 x"],
        &["comdat", "@init.1"],
    );
    expect(&resolved(&[(KEYED, "v:v")]), &[], &["@init", "@v"]);
    let pair = "$v = comdat any\n@v = linkonce_odr global i8 0, comdat\n@guard = linkonce_odr global i8 0, comdat($v)";
    expect(&resolved(&[(pair, "v:pv guard:p")]), &["@guard = weak_odr global i8 0, comdat($v)"], &[]);
}

#[test]
fn lto_gives_an_alias_the_aliasee_that_lost() {
    let text = "@g = alias i32 (), ptr @f\ndefine weak i32 @f() { ret i32 8 }";
    expect(&resolved(&[(text, "g:pv f:v")]), &["@g = alias i32 (), ptr @f.1", "define internal i32 @f.1"], &[]);
    expect(&resolved(&[(&text.replace("weak", "weak_odr"), "g:pv f:v")]), &["ptr @f.1"], &["available_externally"]);
}

#[test]
fn lto_knows_symbols_by_their_names_in_the_object() {
    let text = format!("target triple = \"arm64-apple-macosx\"\n{CALLEE}\ndefine void @unused() {{ ret void }}");
    expect(&resolved(&[(&text, "_f:pv _unused:p")]), &["define i32 @f"], &["@unused"]);
}

#[test]
fn lto_mixes_the_objects_of_full_and_thin_lto() {
    let flag = |value| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"EnableSplitLTOUnit\", i32 {value}}}");
    expect(&resolved(&[(&flag(0), ""), (&flag(1), "")]), &[], &["EnableSplitLTOUnit"]);
}

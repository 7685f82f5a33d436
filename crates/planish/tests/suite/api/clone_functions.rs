//! Cloning whole functions.

use planish::prelude::*;
use planish::utils::clone_functions_into;

use super::support::*;

fn count(text: &str, part: &str) -> usize {
    text.matches(part).count()
}

#[test]
fn a_clone_has_its_own_debug_info_and_shares_what_is_not_its_own() {
    let mut module = parse(SAMPLE);
    let f = global(&module, "f");
    let cloned = clone_function(&mut module, f, "f").unwrap();
    let (old, new) = (module.body(f).unwrap(), module.body(cloned.function).unwrap());
    audit(new);
    assert_eq!(print::body(new).to_string().replace("@f.1", "@f"), print::body(old).to_string());
    assert_eq!(cloned.map.inst(inst(old, "next")), inst(new, "next"));

    let text = text(&module);
    assert_contains(&text, &["define internal i32 @f.1(i32 noundef %n, ptr nonnull %p) !dbg"]);
    let own = [r#"name: "f""#, r#"name: "n""#, r#"name: "x""#, "!DILabel(", "!DIAssignID()", "retainedNodes:"];
    assert_eq!(own.map(|part| count(&text, part)), [2; 6]);
    let shared = [r#"name: "inlined""#, "file: !2, line: 9)", "!DICompileUnit(", "!DIBasicType("];
    assert_eq!(shared.map(|part| count(&text, part)), [1; 4]);
    assert_eq!(count(&text, "distinct !{"), 8, "a loop, two scopes and a domain, twice");
}

#[test]
fn a_type_identity_is_not_copied() {
    let mut module = parse("define void @f() !type !{i64 0, !0} {\n ret void\n}\n!0 = distinct !{}");
    let f = global(&module, "f");
    clone_function(&mut module, f, "g").unwrap();
    assert_eq!(count(&text(&module), "!type !0"), 2);
}

#[test]
fn attributes_follow_their_parameters_and_false_ones_go() {
    let mut module = parse(
        "@g = global i8 0
        define nonnull ptr @f(i8 zeroext %a, ptr noalias %b, ptr returned align 4 %c) memory(argmem: write) nounwind {
          store i8 %a, ptr %b
          ret ptr %c
        }",
    );
    let (f, g, five) = (global(&module, "f"), global(&module, "g"), module.int(Type::I8, 5));
    specialize_function(&mut module, f, "number", &[(0, five)]).unwrap();
    specialize_function(&mut module, f, "address", &[(1, g.into())]).unwrap();
    let signature = module.function_type(Type::VOID, &[Type::PTR, Type::I64, Type::I8, Type::PTR], false);
    let args = [(0, ArgSource::Param(2)), (1, ArgSource::Param(3)), (2, ArgSource::Param(0))];
    clone_with_signature(&mut module, f, "shuffled", signature, &args).unwrap();
    let signature = module.function_type(Type::PTR, &[Type::I8, Type::PTR], false);
    let args = [(0, ArgSource::Param(0)), (1, ArgSource::Param(1)), (2, ArgSource::Param(1))];
    clone_with_signature(&mut module, f, "merged", signature, &args).unwrap();
    let expected = [
        "nonnull ptr @number(ptr noalias %b, ptr returned align 4 %c) #0 {\n  store i8 5, ptr %b",
        "@address(i8 zeroext %a, ptr returned align 4 %c) #1 {\n  store i8 %a, ptr @g",
        "internal void @shuffled(ptr align 4 %c, i64 %0, i8 zeroext %a, ptr noalias %b) #0",
        "@merged(i8 zeroext %a, ptr %c)",
        "#1 = { nounwind }",
    ];
    assert_contains(&text(&module), &expected);
}

const COMPUTED_GOTO: &str = "
    @table = internal constant [1 x ptr] [ptr blockaddress(@f, %one)]
    define i32 @f(i1 %c) {
      %listed = load ptr, ptr @table
      %target = select i1 %c, ptr %listed, ptr blockaddress(@f, %two)
      indirectbr ptr %target, [label %one, label %two]
    one:
      ret i32 1
    two:
      ret i32 2
    }";

#[test]
fn a_clone_jumps_to_its_own_blocks() {
    let mut module = parse(COMPUTED_GOTO);
    let f = global(&module, "f");
    let cloned = clone_function(&mut module, f, "g").unwrap();
    assert_eq!(cloned.globals, [(global(&module, "table"), global(&module, "table.1"))]);
    let expected = ["@table.1 = internal constant [1 x ptr] [ptr blockaddress(@g, %one)]", "load ptr, ptr @table.1"];
    assert_contains(&text(&module), &[expected[0], expected[1], "ptr blockaddress(@g, %two)"]);
}

#[test]
fn what_cannot_be_cloned_is_an_error_that_changes_nothing() {
    let writable = COMPUTED_GOTO.replace("constant", "global");
    let cases = [
        ("declare void @f(ptr)", "it has no body"),
        ("define void @f(ptr byval(i8) %p) {\n ret void\n}", "the way that %p is passed"),
        ("define void @f(ptr %p) {\n musttail call void @f(ptr %p)\n ret void\n}", "musttail"),
        (&writable, "@table shares the address of one of its blocks"),
    ];
    for (input, reason) in cases {
        let mut module = parse(input);
        let f = global(&module, "f");
        let zero = module.zero(module.signature(module.global(f).value_type).params[0]);
        let error = specialize_function(&mut module, f, "g", &[(0, zero)]).unwrap_err();
        assert_contains(&error.to_string(), &["cannot clone @f: ", reason]);
        assert_eq!(text(&module), text(&parse(input)));
    }
}

#[test]
fn a_scratch_copy_leaves_no_trace() {
    let module = edit_sample(|body, symbols| {
        let (mut scratch, map) = scratch_copy(body);
        let (x, early) = (map.inst(inst(body, "x")), map.block(block(body, "early")));
        let message = symbols.request_c_string(&mut scratch, "never seen");
        scratch.set_operand(x, 0, message);
        scratch.block_address(early);
        symbols.own_function_mut(&mut scratch).gc = symbols.intern("none");
        assert_eq!(FunctionCx::new(symbols).analysis::<Loops>(&scratch).len(), 1);
        assert_contains(&print::body(&scratch).to_string(), &["load i32, ptr @.str"]);
        assert!(!body.contains(x));
    });
    assert_eq!(text(&module), text(&parse(SAMPLE)));
}

/// The lines of `text` in sorted order, without the numbers that depend on the order of its globals.
fn unordered(text: &str) -> Vec<String> {
    let number = regex_lite::Regex::new(r"[!#]\d+").unwrap();
    let mut lines: Vec<String> = text.lines().map(|line| number.replace_all(line, "N").into_owned()).collect();
    lines.retain(|line| !line.starts_with("; ModuleID") && !line.starts_with("source_filename"));
    lines.sort();
    lines
}

#[test]
fn cloning_every_function_into_a_new_module_gives_the_same_module() {
    for input in [SAMPLE.replace("declare i32 @other(i32)", "").as_str(), COMPUTED_GOTO, include_str!("varied.ll")] {
        let (source, mut target) = (parse(input), Module::new());
        // So that no handle of the source is right by accident.
        (0..50).for_each(|junk| _ = target.undef(target.array_type(Type::I8, junk)));
        target.md_tuple([target.md_string("junk")]);
        let functions: Vec<Global> = source.bodies().map(Body::function).collect();
        clone_functions_into(&source, &functions, &mut target).unwrap();
        assert_eq!(unordered(&text(&target)), unordered(&text(&source)));
    }
}

#[test]
fn a_clone_links_with_what_the_other_module_has() {
    let source = parse(
        "%pair = type { i8, i8 }
        @shared = global i32 1
        @counter = internal global %pair zeroinitializer
        @short = internal alias void (), ptr @exported
        define void @exported() {\n ret void\n}
        define linkonce_odr void @helper() {\n ret void\n}
        define void @f() {
          store i32 2, ptr @shared
          store i8 2, ptr @counter
          call void @helper()
          call void @short()
          call void @exported()
          ret void
        }",
    );
    let mut target = parse(
        "%pair = type { i64 }
        @shared = internal global %pair zeroinitializer
        declare void @f()
        define void @main() {\n call void @f()\n ret void\n}",
    );
    let cloned = clone_function_into(&source, global(&source, "f"), &mut target).unwrap();
    assert_eq!((cloned.function, cloned.globals.len()), (global(&target, "f"), 4));
    let expected = [
        "@shared.1 = internal global %pair ",
        "@shared = external global i32",
        "@counter = internal global %pair.0 ",
        "define linkonce_odr void @helper()",
        "declare void @exported()",
        "@short = internal alias void (), ptr @exported.2",
        "define void @main() {\n  call void @f()",
    ];
    assert_contains(&text(&target), &expected);
    let again = clone_function_into(&source, global(&source, "f"), &mut target).unwrap_err();
    assert_eq!(again.reason, "the other module defines it already");
    let mut unlike = parse(r#"target datalayout = "E""#);
    assert!(clone_function_into(&source, global(&source, "f"), &mut unlike).is_err());
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    const LEN: usize = 20_000;
    let mut input = format!("define ptr @f() {{\n ret ptr @g0, !note !0\n}}\n@g{LEN} = internal global i8 0\n");
    for link in 0..LEN {
        input += &format!("@g{link} = internal global ptr @g{0}\n!{link} = !{{!{0}}}\n", link + 1);
    }
    let (source, mut target) = (parse(&format!("{input}!{LEN} = !{{}}")), Module::new());
    let cloned = clone_function_into(&source, global(&source, "f"), &mut target).unwrap();
    assert_eq!((cloned.globals.len(), target.metadata_counts().nodes), (LEN + 1, LEN + 1));
}

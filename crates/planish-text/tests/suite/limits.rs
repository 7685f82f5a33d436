//! Deep and long inputs are read or refused, on an ordinary thread's stack.

use planish_text::{MAX_AGGREGATE_NESTING, MAX_NESTING, MAX_TYPE_DEPTH, parse};

use crate::reprint;

fn refusal(source: &str) -> String {
    parse(source.as_bytes(), "test.ll").err().expect("this is past a limit").message().to_owned()
}

#[test]
fn nesting() {
    // What comes before, what each level opens with, what is innermost, and what each level closes with.
    let shapes = [
        ("@g = external global ", "[1 x ", "i8", "]"),
        ("@g = external global ", "{ ", "i8", " }"),
        ("declare void @f(", "void (", "i8", ")*"),
        ("@g = global ptr ", "getelementptr (i8, ptr ", "@g", ", i8 1)"),
        ("@g = global i64 ", "add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)"),
        ("!0 = !{", "!{", "null", "}"),
        ("!0 = !{", "!DINamespace(scope: ", "null", ")"),
    ];
    for (start, open, core, close) in shapes {
        let end = if start.ends_with('(') {
            ")"
        } else if start.ends_with('{') {
            "}"
        } else {
            ""
        };
        let source = |depth| format!("{start}{}{core}{}{end}", open.repeat(depth), close.repeat(depth));
        let limit = if open.starts_with(['[', '{']) { MAX_AGGREGATE_NESTING } else { MAX_NESTING };
        reprint(source(limit as usize - 1)).unwrap();
        assert_eq!(refusal(&source(100_000)), format!("this is nested more than {limit} levels deep"));
    }
}

/// Clang writes this for a `std::variant` with as many alternatives.
#[test]
fn nested_aggregates() {
    let (mut ty, mut value) = ("i8".to_owned(), "1".to_owned());
    for _ in 0..MAX_AGGREGATE_NESTING {
        (ty, value) = (format!("{{{ty}}}"), format!("{{{ty} {value}}}"));
    }
    reprint(format!("@g = global {ty} {value}")).unwrap();
}

#[test]
fn depth_through_named_types() {
    let too_deep = format!("this type is more than {MAX_TYPE_DEPTH} levels deep");
    let structs = |depth| {
        let chain: String = (1..depth).rev().map(|level| format!("%{level} = type {{ %{} }}\n", level - 1)).collect();
        format!("{chain}%0 = type {{ i8 }}\n@g = global %{} zeroinitializer", depth - 1)
    };
    reprint(structs(MAX_TYPE_DEPTH)).unwrap();
    assert_eq!(refusal(&structs(20_000)), too_deep);

    let aliases: String = (1..20_000).map(|level| format!("%{level} = type [1 x %{}]\n", level - 1)).collect();
    assert_eq!(refusal(&format!("%0 = type i8\n{aliases}")), too_deep);
}

#[test]
fn aliases_that_double() {
    let aliases: String = (1..64).map(|level| format!("%{level} = type [1 x {{ %{0}, %{0} }}]\n", level - 1)).collect();
    assert_eq!(refusal(&format!("%0 = type i8\n{aliases}")), "this type is too large to be written out in full");
}

#[test]
fn a_long_chain_of_numbered_nodes_is_no_nesting() {
    let chain: String = (0..30_000).map(|number| format!("!{number} = !{{!{}}}\n", number + 1)).collect();
    let module = parse(format!("{chain}!30000 = !{{}}").as_bytes(), "test.ll").unwrap();
    assert_eq!(module.metadata_counts().nodes, 30_001);
}

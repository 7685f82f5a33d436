//! What the reader makes of sound files, and what it says about the others.

use planish_bitcode::bitstream::tree::{Item, Tree, record};
use planish_bitcode::codes::{attribute, block, constant, function, identification, types};
use planish_bitcode::{is_bitcode, read, wrapper};

use crate::{LLVM_14, MIXED, code_lines, parsed, printed, written};

#[test]
fn a_module_reads_back_the_same_on_any_number_of_threads() {
    let module = parsed(MIXED);
    for threads in [1, 4] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let again = pool.install(|| read(&written(&module))).unwrap();
        assert_eq!(code_lines(&printed(&again)), code_lines(&printed(&module)));
    }
}

#[test]
fn a_function_too_long_to_decode_at_once_reads_back_the_same() {
    let arguments = vec!["i32 %late"; 70_000].join(", ");
    let file = written(&parsed(&format!(
        "declare void @g(...)
        define i32 @f(i32 %x) {{
          br label %first
        second:
          call void (...) @g({arguments})
          ret i32 %late
        first:
          %late = add i32 %x, 1
          br label %second
        }}"
    )));
    assert!(written(&read(&file).unwrap()) == file);
}

#[test]
fn llvm_14_is_upgraded_as_opt_does() {
    let module = read(LLVM_14).unwrap();
    assert_eq!(code_lines(&printed(&module)), code_lines(include_str!("inputs/llvm14.expected.ll")));
}

#[test]
fn a_wrapper_and_padding_are_skipped() {
    let file = wrapper::wrap(&[LLVM_14, &[0; 12]].concat(), b"arm64-apple-macos");
    assert!(is_bitcode(&file) && is_bitcode(LLVM_14) && !is_bitcode(MIXED.as_bytes()));
    assert_eq!(printed(&read(&file).unwrap()), printed(&read(LLVM_14).unwrap()));
}

/// The error for a small module after `edit`.
fn error_after(edit: impl FnOnce(&mut Tree)) -> String {
    let mut tree = Tree::decode(&written(&parsed("@g = global i7 1\ndefine void @f() { ret void }")));
    edit(&mut tree);
    read(&tree.encode()).err().expect("the file is refused").to_string()
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn set_producer(tree: &mut Tree, producer: &str) {
    tree.block(&[block::IDENTIFICATION])[0] = record(identification::STRING, producer.bytes());
}

#[test]
fn an_unsupported_producer_is_named() {
    let too_old = error_after(|tree| set_producer(tree, "LLVM13.0.1"));
    assert_mentions(&too_old, &["too old", "\"LLVM13.0.1\"", "LLVM 14 to 22"]);

    let too_new = error_after(|tree| {
        set_producer(tree, "LLVM30.1.0");
        tree.block(&[block::MODULE, block::FUNCTION]).insert(1, record(99, [0_u8]));
    });
    assert_mentions(&too_new, &["at byte", "function block", "code 99", "\"LLVM30.1.0\"", "LLVM 14 to 22"]);
}

#[test]
fn an_extra_field_is_not_dropped() {
    let message = error_after(|tree| {
        tree.block(&[block::MODULE, block::FUNCTION])[1] = record(function::UNREACHABLE, [1_u8]);
    });
    assert_mentions(&message, &["more fields than are known"]);
}

#[test]
fn several_modules_are_refused() {
    assert_mentions(&error_after(|tree| tree.0.extend_from_within(..)), &["several modules"]);
    assert_mentions(&read(&LLVM_14.repeat(2)).err().unwrap().to_string(), &["several modules"]);
}

/// Appends to the type table. `make` is given the id of the first new type, which this returns.
fn add_types(tree: &mut Tree, make: impl FnOnce(u32) -> Vec<Item>) -> u32 {
    let table = tree.block(&[block::MODULE, block::TYPES]);
    let first = table.len() as u32 - 1;
    table.extend(make(first));
    first
}

#[test]
fn types_are_finite_and_of_limited_depth() {
    let cyclic = |first| vec![record(types::NAMED_STRUCT, [0, first + 1]), record(types::NAMED_STRUCT, [0, first])];
    assert_mentions(&error_after(|tree| _ = add_types(tree, cyclic)), &["types block", "contains itself"]);

    let deep = |first| {
        let arrays = (first..first + 5000).map(|element| record(types::ARRAY, [1, element]));
        [record(types::INTEGER, [8_u8])].into_iter().chain(arrays).collect()
    };
    assert_mentions(&error_after(|tree| _ = add_types(tree, deep)), &["nested more than"]);
}

#[test]
fn a_constant_cannot_contain_itself() {
    let message = error_after(|tree| {
        tree.block(&[block::MODULE, block::CONSTANTS]).push(record(constant::BINARY, [0_u8, 3, 3]));
    });
    assert_mentions(&message, &["constants block", "contains itself"]);
}

#[test]
fn a_name_cannot_hold_a_zero_byte() {
    let named = |_| vec![record(types::NAME, *b"a\0"), record(types::OPAQUE, [0_u8])];
    assert_mentions(&error_after(|tree| _ = add_types(tree, named)), &["a name holds a zero byte"]);
}

#[test]
fn a_type_cannot_double_again_and_again() {
    let doubling = |first| {
        let pairs = (first..first + 60).map(|half| record(types::LITERAL_STRUCT, [0, half, half]));
        [record(types::INTEGER, [8_u8])].into_iter().chain(pairs).collect()
    };
    assert_mentions(&error_after(|tree| _ = add_types(tree, doubling)), &["too large"]);
}

#[test]
fn a_small_file_cannot_ask_for_much_memory() {
    let blocks = error_after(|tree| {
        tree.block(&[block::MODULE, block::FUNCTION])[0] = record(function::DECLARE_BLOCKS, [1_u64 << 29]);
    });
    assert_mentions(&blocks, &["more blocks than it has room for"]);

    let arguments = error_after(|tree| {
        let groups = Tree(vec![record(attribute::GROUP, [1_u64, 1 << 31, 0, 68])]);
        let lists = Tree(vec![record(attribute::LIST, [1_u8])]);
        let module = tree.block(&[block::MODULE]);
        module.extend([Item::Block(block::ATTRIBUTE_GROUPS, groups), Item::Block(block::ATTRIBUTE_LISTS, lists)]);
    });
    assert_mentions(&arguments, &["out of all proportion"]);
}

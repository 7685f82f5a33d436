//! Extreme inputs that only bitcode can express, or that text refuses before they could be converted.

use planish_bitcode::bitstream::tree::{Item, Tree, record};
use planish_bitcode::codes::{attribute, block, constant, function, identification, metadata, module, types};

use super::Shape;

const TOO_NESTED: &str = "nested more than";
const TOO_DEEP: &str = "nested too deeply";
const TOO_LARGE: &str = "too large";
const OUT_OF_PROPORTION: &str = "out of all proportion";

/// The types that every module here starts with.
const I64: u64 = 0;
const POINTER: u64 = 1;
const SIGNATURE: u64 = 3;
const FIRST_NEW_TYPE: u64 = 4;

/// The value that follows the one global and its address as an integer.
const FIRST_NEW_VALUE: u64 = 2;

pub(super) const SHAPES: &[Shape] = &[
    Shape::refused("bitcode: nested array types", TOO_NESTED, |n| {
        with_types(n, |inner| record(types::ARRAY, [1, inner]))
    }),
    Shape::refused("bitcode: chain of named structs", TOO_NESTED, |n| {
        with_types(n, |inner| record(types::NAMED_STRUCT, [0, inner]))
    }),
    Shape::refused("bitcode: literal structs that double", TOO_LARGE, |_| {
        with_types(60, |inner| record(types::LITERAL_STRUCT, [0, inner, inner]))
    }),
    Shape::refused("bitcode: nested constant expressions", TOO_DEEP, |n| with_sums(n, n, |inner| [inner, 1])),
    Shape::refused("bitcode: the same, over many blocks", TOO_DEEP, |n| with_sums(n, 100, |inner| [inner, 1])),
    Shape::refused("bitcode: constants that double", TOO_LARGE, |_| with_sums(60, 60, |inner| [inner, inner])),
    Shape::refused("bitcode: many negative i8388608", OUT_OF_PROPORTION, |n| {
        let numbers = (1..n as u64).map(|number| record(constant::INTEGER, [number << 1 | 1]));
        let constants = [record(constant::SET_TYPE, [FIRST_NEW_TYPE])].into_iter().chain(numbers);
        file([record(types::INTEGER, [1_u64 << 23])], [nested(block::CONSTANTS, constants)])
    }),
    Shape::accepted("bitcode: promise of 2^40 types", |_| file([record(types::COUNT, [1_u64 << 40])], [])),
    Shape::refused("bitcode: promise of 2^29 blocks", "more blocks than", |_| {
        with_body([record(function::DECLARE_BLOCKS, [1_u64 << 29])])
    }),
    Shape::refused("bitcode: promise of value 2^31", "bitcode at byte", |_| {
        with_body([record(function::DECLARE_BLOCKS, [1_u64]), record(function::RET, [1 << 31, I64])])
    }),
    Shape::refused("bitcode: promise of node 2^31", "bitcode at byte", |_| {
        file([], [nested(block::METADATA, [record(metadata::TUPLE, [1_u64 << 31])])])
    }),
    Shape::refused("bitcode: promise of 2^31 strings", "bitcode at byte", |_| {
        let strings = Item::Record { code: metadata::STRINGS, fields: vec![1 << 31, 4], blob: vec![0; 8] };
        file([], [nested(block::METADATA, [strings])])
    }),
    Shape::refused("bitcode: promise of 2^31 parameters", OUT_OF_PROPORTION, |_| {
        let groups = nested(block::ATTRIBUTE_GROUPS, [record(attribute::GROUP, [1_u64, 1 << 31, 0, 68])]);
        file([], [groups, nested(block::ATTRIBUTE_LISTS, [record(attribute::LIST, [1_u64])])])
    }),
];

fn nested(id: u32, items: impl IntoIterator<Item = Item>) -> Item {
    Item::Block(id, Tree(items.into_iter().collect()))
}

fn file(new_types: impl IntoIterator<Item = Item>, contents: impl IntoIterator<Item = Item>) -> Vec<u8> {
    let first_types = [
        record(types::INTEGER, [64_u64]),
        record(types::POINTER, [0_u64]),
        record(types::VOID, [0_u64; 0]),
        record(types::FUNCTION, [0, I64]),
    ];
    let start = [
        record(module::VERSION, [module::CURRENT_VERSION]),
        nested(block::TYPES, first_types.into_iter().chain(new_types)),
    ];
    Tree(vec![
        nested(block::IDENTIFICATION, [record(identification::STRING, "LLVM22.1.0".bytes())]),
        nested(block::MODULE, start.into_iter().chain(contents)),
        nested(block::STRING_TABLE, []),
    ])
    .encode()
}

/// A nameless variable, with one more than the id of its initializer, or zero for none.
fn variable(ty: u64, initializer: u64) -> Item {
    record(module::GLOBAL_VARIABLE, [0, 0, ty, 2, initializer, 0, 0, 0])
}

/// A variable of the last of `count` types, which are each made of the one before.
fn with_types(count: usize, wrap: fn(u64) -> Item) -> Vec<u8> {
    let inner = [I64].into_iter().chain(FIRST_NEW_TYPE..).take(count);
    file(inner.map(wrap), [variable(FIRST_NEW_TYPE + count as u64 - 1, 0)])
}

/// A variable that holds the last of `count` sums, whose `operands` are made of the one before.
fn with_sums(count: usize, per_block: usize, operands: fn(u64) -> [u64; 2]) -> Vec<u8> {
    const PTR_TO_INT: u64 = 9;
    const ADD: u64 = 0;
    let sums = (FIRST_NEW_VALUE - 1..).take(count).map(operands).map(|[a, b]| record(constant::BINARY, [ADD, a, b]));
    let constants: Vec<_> = [record(constant::CAST, [PTR_TO_INT, POINTER, 0])].into_iter().chain(sums).collect();
    let typed = |some: &[Item]| nested(block::CONSTANTS, [&[record(constant::SET_TYPE, [I64])], some].concat());
    let blocks = constants.chunks(per_block + 1).map(typed);
    file([], [variable(I64, FIRST_NEW_VALUE + count as u64)].into_iter().chain(blocks))
}

fn with_body(records: impl IntoIterator<Item = Item>) -> Vec<u8> {
    file([], [record(module::FUNCTION, [0, 0, SIGNATURE, 0, 0, 0, 0, 0, 0, 0]), nested(block::FUNCTION, records)])
}

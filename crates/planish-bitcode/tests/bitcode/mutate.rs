//! Random edits that leave a bitcode file's container sound and its records not. `cargo xtask damage` uses them too.

use fastrand::Rng;
use planish_bitcode::bitstream::tree::{Item, Tree};

/// Encodes `tree` after one or two edits.
pub fn edit_records(mut tree: Tree, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.u8(1..=2) {
        let (block, index) = tree.find(rng.usize(..tree.count()));
        edit(block, index, rng);
    }
    tree.encode()
}

fn edit(block: &mut Vec<Item>, index: usize, rng: &mut Rng) {
    let other = rng.usize(..block.len());
    match (rng.u8(..16), &mut block[index]) {
        (0, _) => drop(block.remove(index)),
        (1, _) => block.insert(other, block[index].clone()),
        (2, _) | (_, Item::Block(..)) => block.swap(index, other),
        (3, Item::Record { code, .. }) => *code = rng.u32(..70),
        (4, Item::Record { fields, .. }) => fields.truncate(rng.usize(..=fields.len())),
        (kind, Item::Record { fields, .. }) if kind == 5 || fields.is_empty() => fields.push(rng.u64(..8)),
        (_, Item::Record { fields, .. }) => {
            let at = rng.usize(..fields.len());
            fields[at] = other_number(fields[at], rng);
        }
    }
}

/// A number that is near `old`, small, or at the edge of some range.
pub fn other_number(old: u64, rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0 => 1 << rng.u8(..64),
        1 => u64::MAX >> rng.u8(..64),
        2 => (1_u64 << [8, 16, 23, 31, 32, 63][rng.usize(..6)]) - rng.u64(..2),
        3 => 0,
        4 | 5 => old.wrapping_add_signed(rng.i64(-2..=2)),
        _ => rng.u64(..48),
    }
}

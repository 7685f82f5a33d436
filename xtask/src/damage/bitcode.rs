//! What a faulty producer does to bitcode: the container is sound, and the records are not.

use fastrand::Rng;
use planish_bitcode::bitstream::tree::{Item, Tree};
use planish_bitcode::wrapper;

use super::other_number;

pub(super) fn damage(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let stream = wrapper::stream_range(original).expect("the original is sound");
    let mut tree = Tree::decode(&original[stream]);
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

//! What a bad disk or a broken transfer does to any file.

use fastrand::Rng;

pub(super) fn damage(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut file = original.to_vec();
    if file.is_empty() {
        return file;
    }
    let span = |rng: &mut Rng| {
        let start = rng.usize(..original.len());
        start..original.len().min(start + rng.usize(1..64))
    };
    match rng.u8(..10) {
        0 => file.truncate(rng.usize(..original.len())),
        1 => drop(file.drain(span(rng))),
        2 => drop(file.splice(span(rng), original[span(rng)].iter().copied())),
        3 => file[span(rng)].fill([0, 0xff][rng.usize(..2)]),
        _ => (0..rng.u8(1..=4)).for_each(|_| file[rng.usize(..original.len())] ^= 1 << rng.u8(..8)),
    }
    file
}

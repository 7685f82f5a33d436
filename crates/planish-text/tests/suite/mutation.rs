//! Damaged copies of the samples are read or refused, and never cause a panic.

use std::panic::catch_unwind;

use fastrand::Rng;

use crate::{reprint, samples};

const MUTANTS_PER_SAMPLE: usize = 250;

/// Cuts `text` into words and single marks, so that most changes get past the lexer.
fn pieces(text: &str) -> Vec<&str> {
    let is_mark = |character: char| " \n,()[]{}<>=".contains(character);
    let split = text.split_inclusive(is_mark).map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    split.flat_map(<[&str; 2]>::from).filter(|piece| !piece.is_empty()).collect()
}

fn mutant(own: &[&str], all: &[&str], rng: &mut Rng) -> Vec<u8> {
    let mut pieces = own.to_vec();
    let at = rng.usize(..pieces.len());
    let lookalikes = || all.iter().copied().filter(|other| other.as_bytes()[0] == own[at].as_bytes()[0]);
    match rng.u8(..8) {
        0 => drop(pieces.drain(at..own.len().min(at + rng.usize(1..8)))),
        1 => pieces.insert(at, all[rng.usize(..all.len())]),
        2 | 3 => pieces[at] = all[rng.usize(..all.len())],
        4..=6 => pieces[at] = lookalikes().nth(rng.usize(..lookalikes().count())).unwrap(),
        _ => {
            let mut bytes = pieces.concat().into_bytes();
            let at = rng.usize(..bytes.len());
            if rng.bool() {
                bytes.truncate(at)
            } else {
                bytes[at] = rng.u8(..)
            }
            return bytes;
        }
    }
    pieces.concat().into_bytes()
}

#[test]
fn no_mutant_panics() {
    let samples = samples();
    let words = samples.iter().flat_map(|(_, text)| pieces(text));
    let mut all: Vec<&str> = words.collect();
    all.sort_unstable();
    all.dedup();
    let (mut rng, mut accepted, mut refused) = (Rng::with_seed(22), 0, 0);
    for (_, text) in &samples {
        let own = pieces(text);
        for _ in 0..MUTANTS_PER_SAMPLE {
            let source = mutant(&own, &all, &mut rng);
            match catch_unwind(|| reprint(&source).map_err(|error| error.to_string())) {
                Ok(Ok(_)) => accepted += 1,
                Ok(Err(_)) => refused += 1,
                Err(_) => panic!("this input caused a panic:\n{}", String::from_utf8_lossy(&source)),
            }
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} mutants were accepted and {refused} refused");
}

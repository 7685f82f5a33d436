//! Whatever is done to a file, reading it gives an error or a module that the rest of Planish can handle.

use fastrand::Rng;
use planish_bitcode::bitstream::tree::Tree;
use planish_bitcode::read;

use crate::mutate::edit_records;
use crate::{LLVM_14, MIXED, parsed, printed, written};

const ROUNDS: u64 = 300;

fn originals() -> [Vec<u8>; 2] {
    [written(&parsed(MIXED)), LLVM_14.to_vec()]
}

/// Returns whether the file was accepted.
fn survives(file: &[u8]) -> bool {
    match read(file) {
        Ok(module) if planish_verify::verify_module(&module).is_ok() => {
            printed(&module);
            read(&written(&module)).unwrap_or_else(|error| panic!("a valid module was not read back: {error}"));
            true
        }
        Ok(_) => false,
        Err(error) => {
            assert!(error.offset().is_none_or(|offset| offset <= file.len()), "{error}");
            false
        }
    }
}

/// Damages each original in many ways. Some must be harmless, or the test would only reach the first checks.
fn run(damager: impl Fn(&[u8]) -> Box<dyn Fn(&mut Rng) -> Vec<u8> + '_>) {
    for original in originals() {
        let damage = damager(&original);
        let accepted = (0..ROUNDS).filter(|&seed| {
            let file = damage(&mut Rng::with_seed(seed));
            std::panic::catch_unwind(|| survives(&file)).unwrap_or_else(|_| panic!("seed {seed} fails"))
        });
        assert!((1..ROUNDS).contains(&(accepted.count() as u64)));
    }
}

#[test]
fn flipped_bits() {
    run(|original| {
        Box::new(|rng| {
            let mut file = original.to_vec();
            for _ in 0..rng.u8(1..=2) {
                file[rng.usize(..original.len())] ^= 1 << rng.u8(..8);
            }
            file
        })
    });
}

#[test]
fn edited_records() {
    run(|original| {
        let original = Tree::decode(original);
        Box::new(move |rng| edit_records(original.clone(), rng))
    });
}

#[test]
fn a_truncated_file_says_where_it_ends() {
    let [file, _] = originals();
    for length in (4..file.len()).step_by(7) {
        let error = read(&file[..length]).err().expect("a truncated file is refused");
        assert!(error.offset().is_some_and(|offset| offset <= length), "{error}");
    }
}

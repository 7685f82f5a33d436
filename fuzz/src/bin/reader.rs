//! Feeds arbitrary bytes to the bitcode reader.

#![no_main]

use planish_fuzz::{exercise, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |bitcode: &[u8]| exercise(planish_bitcode::read(bitcode)));

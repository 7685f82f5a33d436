//! Feeds arbitrary bytes to the text parser.

#![no_main]

use planish_fuzz::{exercise, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |text: &[u8]| exercise(planish_text::parse(text, "fuzz.ll")));

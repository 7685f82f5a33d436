//! Tests of the reader and the writer.

mod damage;
mod mutate;
mod reading;

use planish_ir::{Module, print};

const MIXED: &str = include_str!("inputs/mixed.ll");
const LLVM_14: &[u8] = include_bytes!("inputs/llvm14.bc");

fn parsed(text: &str) -> Module {
    planish_text::parse(text.as_bytes(), "test.ll").unwrap_or_else(|error| panic!("{error}"))
}

fn written(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    planish_bitcode::write(module, &mut bytes).unwrap();
    bytes
}

fn printed(module: &Module) -> String {
    let mut text = Vec::new();
    print::module(module, &mut text).unwrap();
    String::from_utf8_lossy(&text).into_owned()
}

/// The lines of `text` that carry meaning.
fn code_lines(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.split(';').next()).map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

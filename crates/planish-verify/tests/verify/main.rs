//! The verifier's tests.

mod faulty_passes;
mod rules;
mod scale;

use planish_ir::Module;

fn parse(text: &str) -> Module {
    planish_text::parse(text.as_bytes(), "test.ll").unwrap_or_else(|error| panic!("{error}\nin:\n{text}"))
}

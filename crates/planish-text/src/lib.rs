//! The parser for LLVM's textual IR.

mod error;

pub use error::ParseError;
use planish_ir::Module;

/// Reads the text of a `.ll` file. `file_name` is for error messages, and is the default `source_filename`.
pub fn parse(source: &[u8], file_name: &str) -> Result<Module, ParseError> {
    Err(ParseError::new(source, file_name, 0, "textual IR cannot be read yet".to_owned()))
}

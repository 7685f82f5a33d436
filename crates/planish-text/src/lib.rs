//! The parser for LLVM's textual IR.
//!
//! ```
//! let module = planish_text::parse(b"define i32 @one() { ret i32 1 }", "one.ll")?;
//! assert_eq!(module.bodies().count(), 1);
//! # Ok::<(), planish_text::ParseError>(())
//! ```

mod error;
mod lexer;
mod parser;

pub use error::ParseError;
pub use parser::{MAX_AGGREGATE_NESTING, MAX_NESTING, MAX_TYPE_DEPTH};
use planish_ir::Module;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Reads the text of a `.ll` file. `file_name` is for error messages, and is the default `source_filename`.
///
/// Old spellings are upgraded as `opt` upgrades them. The module is not verified.
/// Function bodies are read on all threads; neither the module nor the error depends on how many there are.
pub fn parse(source: &[u8], file_name: &str) -> Result<Module, ParseError> {
    parse_for_target(source, file_name, None)
}

/// Like [`parse`], with `triple` in place of the file's own. A file that states no data layout gets that target's.
pub fn parse_for_target(source: &[u8], file_name: &str, triple: Option<&str>) -> Result<Module, ParseError> {
    let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
    parser::parse_module(source, file_name, triple).map_err(|fault| {
        let (offset, message) = fault.into_parts();
        ParseError::new(source, file_name, offset, message)
    })
}

planish_source::bundle!();

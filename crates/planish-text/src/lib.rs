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

use std::borrow::Cow;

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
    let source = &*with_lf_line_ends(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source));
    parser::parse_module(source, file_name, triple).map_err(|fault| {
        let (offset, message) = fault.into_parts();
        ParseError::new(source, file_name, offset, message)
    })
}

/// Undoes the conversion of a file to CRLF, which also changes the strings that span lines. In any other file, a
/// carriage return in a string is data.
fn with_lf_line_ends(source: &[u8]) -> Cow<'_, [u8]> {
    let newlines = || memchr::memchr_iter(b'\n', source);
    let is_crlf = |&newline: &usize| source[..newline].ends_with(b"\r");
    // The first test spares other files a scan.
    if !newlines().next().as_ref().is_some_and(is_crlf) || 2 * newlines().filter(is_crlf).count() <= newlines().count()
    {
        return Cow::Borrowed(source);
    }
    let (mut text, mut start) = (Vec::with_capacity(source.len()), 0);
    for newline in newlines().filter(is_crlf) {
        text.extend_from_slice(&source[start..newline - 1]);
        start = newline;
    }
    text.extend_from_slice(&source[start..]);
    Cow::Owned(text)
}

planish_source::bundle!();

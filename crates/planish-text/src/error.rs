//! What is wrong with a file, and where.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use planish_ir::print;

/// How many bytes of a long line are shown on each side of the fault.
const CONTEXT_BYTES: usize = 60;

/// The first fault in a `.ll` file. It displays with its file, line and column, and the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    file_name: String,
    line: usize,
    column: usize,
    message: String,
    /// The part of the line around the fault, which is at the byte `caret`.
    excerpt: String,
    caret: usize,
}

impl ParseError {
    pub(crate) fn new(source: &[u8], file_name: &str, offset: usize, message: String) -> Self {
        // A fault at the end of the file is shown after the last thing in it.
        let offset = if offset < source.len() { offset } else { source.trim_ascii_end().len() };
        let (before, after) = source.split_at(offset);
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let after = after[..memchr::memchr(b'\n', after).unwrap_or(after.len())].trim_ascii_end();

        let ellipsis = |side: &[u8]| if side.len() > CONTEXT_BYTES { "..." } else { "" };
        let mut excerpt = ellipsis(before).to_owned();
        excerpt += &String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let caret = excerpt.len();
        excerpt += &String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]);
        excerpt += ellipsis(after);
        let message = print::abridged(&message);
        Self { file_name: file_name.to_owned(), line, column: before.len() + 1, message, excerpt, caret }
    }

    /// The line of the fault, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column of the fault, in bytes, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!("{}:{}:{}: {}", self.file_name, self.line, self.column, self.message);
        let caret = AnnotationKind::Primary.span(self.caret..self.caret);
        let snippet = Snippet::source(&self.excerpt).line_start(self.line).annotation(caret);
        let report = [Level::ERROR.no_name().primary_title(title).element(snippet)];
        out.write_str(&Renderer::plain().render(&report))
    }
}

impl std::error::Error for ParseError {}

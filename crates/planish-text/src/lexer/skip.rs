//! Passing over comments, strings and whole function bodies without making tokens.

use memchr::{memchr, memchr2, memmem};

/// Where the comment that starts at `start` ends; `None` if there is none, or it is never closed.
#[inline(never)]
pub fn comment(source: &[u8], start: usize) -> Option<usize> {
    match &source[start..] {
        [b';', rest @ ..] => Some(start + 1 + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => Some(start + 2 + memmem::find(rest, b"*/")? + 2),
        _ => None,
    }
}

/// Where the string whose text starts at `start` has its closing quote.
pub fn closing_quote(source: &[u8], start: usize) -> Option<usize> {
    Some(start + memchr(b'"', &source[start..])?)
}

/// Where the brace at `opening` is closed.
pub fn closing_brace(source: &[u8], opening: usize) -> Option<usize> {
    let (mut at, mut depth) = (opening, 0_usize);
    loop {
        at += next_landmark(&source[at..])?;
        match source[at] {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            b'"' => at = closing_quote(source, at + 1)?,
            _ => at = comment(source, at).map_or(at, |end| end - 1),
        }
        at += 1;
    }
}

/// The first byte that is a brace, or may start a string or a comment.
#[inline]
fn next_landmark(text: &[u8]) -> Option<usize> {
    const CHUNK: usize = 16;
    // With no branch inside a chunk, this compiles to vector comparisons.
    let is_landmark = |byte: u8| (byte == b'{') | (byte == b'}') | (byte == b'"') | (byte == b';') | (byte == b'/');
    let is_plain = |chunk: &&[u8; CHUNK]| chunk.iter().fold(0, |found, &byte| found | u8::from(is_landmark(byte))) == 0;
    let plain = CHUNK * text.as_chunks::<CHUNK>().0.iter().take_while(is_plain).count();
    Some(plain + text[plain..].iter().position(|&byte| is_landmark(byte))?)
}

//! The smallest pieces of text: numbers, names and strings, appended without `fmt`.

use std::fmt::Display;
use std::io::Write;

/// Appending to a byte buffer.
pub(super) trait Text {
    /// Appends `text` as it is.
    fn put(&mut self, text: impl AsRef<[u8]>);
    /// Appends something rare, through `fmt`.
    fn display(&mut self, value: impl Display);
    fn unsigned(&mut self, value: impl Into<u64>);
    fn signed(&mut self, value: i64);
    /// Appends `text` between quotes, with escapes.
    fn quoted(&mut self, text: &[u8]);
    /// Appends the name of a value, type or comdat, in quotes if it needs them.
    fn name(&mut self, name: &[u8]);
    /// Appends the name of an attachment or of named metadata, which takes escapes but no quotes.
    fn metadata_name(&mut self, name: &[u8]);
}

const PLAIN_IN_NAME: u8 = 1;
const PLAIN_IN_QUOTES: u8 = 2;

const BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = b' ';
    while byte <= b'~' {
        classes[byte as usize] = match byte {
            b'"' | b'\\' => 0,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' => PLAIN_IN_NAME | PLAIN_IN_QUOTES,
            _ => PLAIN_IN_QUOTES,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn all_in_class(text: &[u8], class: u8) -> bool {
    text.iter().fold(class, |common, &byte| common & BYTE_CLASSES[usize::from(byte)]) != 0
}

fn escape(byte: u8) -> [u8; 3] {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    [b'\\', digit(byte >> 4), digit(byte & 15)]
}

/// The eight decimal digits of `value`, one to a byte, the most significant in the lowest.
#[inline]
fn eight_digits(value: u64) -> u64 {
    // Each step divides every lane by multiplying, and puts the remainder in the lane's upper half.
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

impl Text for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.extend_from_slice(text.as_ref());
    }

    fn display(&mut self, value: impl Display) {
        write!(self, "{value}").expect("writing to a vector cannot fail");
    }

    #[inline]
    fn unsigned(&mut self, value: impl Into<u64>) {
        match value.into() {
            digit @ 0..10 => self.push(b'0' + digit as u8),
            value @ 10..100_000_000 => {
                // Copying a fixed eight bytes and giving some back is faster than a copy of varying length.
                let digits = eight_digits(value);
                let padding = digits.trailing_zeros() / 8;
                self.put(((digits | 0x3030_3030_3030_3030) >> (8 * padding)).to_le_bytes());
                self.truncate(self.len() - padding as usize);
            }
            value => self.put(itoa::Buffer::new().format(value)),
        }
    }

    #[inline]
    fn signed(&mut self, value: i64) {
        if value < 0 {
            self.push(b'-');
        }
        self.unsigned(value.unsigned_abs());
    }

    fn quoted(&mut self, text: &[u8]) {
        self.push(b'"');
        if all_in_class(text, PLAIN_IN_QUOTES) {
            self.put(text);
        } else {
            for &byte in text {
                match byte {
                    b'\\' => self.put("\\\\"),
                    _ if all_in_class(&[byte], PLAIN_IN_QUOTES) => self.push(byte),
                    _ => self.put(escape(byte)),
                }
            }
        }
        self.push(b'"');
    }

    fn name(&mut self, name: &[u8]) {
        if name.first().is_some_and(|first| !first.is_ascii_digit()) && all_in_class(name, PLAIN_IN_NAME) {
            self.put(name);
        } else {
            self.quoted(name);
        }
    }

    fn metadata_name(&mut self, name: &[u8]) {
        for (index, &byte) in name.iter().enumerate() {
            if byte == b'$' || all_in_class(&[byte], PLAIN_IN_NAME) && !(index == 0 && byte.is_ascii_digit()) {
                self.push(byte);
            } else {
                self.put(escape(byte));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn numbers_match_the_standard_library() {
        let edges = (1..19).flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power)]);
        for value in (0..20_000).chain((0..100_000_000).step_by(9973)).chain(edges).chain([-1, i64::MIN]) {
            assert_eq!(text(|out| out.signed(value)), value.to_string());
        }
    }

    #[test]
    fn names_are_quoted_only_when_they_must_be() {
        assert_eq!(text(|out| out.name(b"a.b-c_1")), "a.b-c_1");
        assert_eq!(text(|out| out.name(b"1a")), r#""1a""#);
        assert_eq!(text(|out| out.name(b"$\"\\\xff")), r#""$\22\\\FF""#);
        assert_eq!(text(|out| out.metadata_name(b"1$ 1")), r"\31$\201");
    }
}

//! The `scanf` family.

use std::io::Cursor;

use planish_ir::{FloatKind, Type};

use super::input::Input;
use super::printf::{Length, take_byte, take_length, take_number};
use super::stdio::{EOF, Stream};
use super::{is_space, parse_float, parse_integer};
use crate::run::call::{Call, Function, Reply, Result, reply};
use crate::run::process::Process;
use crate::{Rule, Word};

/// What a conversion has read.
enum Item {
    Value(Type, Reply),
    Bytes(Vec<u8>),
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name.strip_prefix('v').unwrap_or(name) {
        "scanf" => |process, call| {
            reply(process.read(Stream::Input, |process, input, most| process.scan(input, most, call, 0))?)
        },
        "fscanf" => |process, call| {
            let stream = process.stream(call.pointer(0)?)?;
            reply(process.read(stream, |process, input, most| process.scan(input, most, call, 1))?)
        },
        "sscanf" => |process, call| {
            let text = process.c_string(call.pointer(0)?)?;
            reply(process.scan(&mut Input::new(Cursor::new(text)), u64::MAX, call, 1)?)
        },
        _ => return None,
    })
}

impl Process<'_> {
    /// Returns how many items were assigned. None is longer than `most` bytes.
    fn scan(&mut self, input: &mut Input, most: u64, call: &Call, format_index: usize) -> Result<i32> {
        let (format, mut args) = (self.c_string(call.pointer(format_index)?)?, self.format_args(call, format_index)?);
        let (mut format, start, mut assigned) = (&format[..], input.consumed, 0);
        let failure =
            |input: &mut Input, assigned| Ok(if assigned == 0 && input.peek()?.is_empty() { EOF } else { assigned });
        while let Some(&byte) = format.split_off_first() {
            let is_percent_sign = byte == b'%' && take_byte(&mut format, b'%');
            if is_space(byte) || is_percent_sign {
                input.skip_spaces(most)?;
            }
            if byte != b'%' || is_percent_sign {
                if !is_space(byte) && input.next_if(|next| next == byte)?.is_none() {
                    return failure(input, assigned);
                }
                continue;
            }

            let (is_discarded, width) = (take_byte(&mut format, b'*'), take_number(&mut format));
            let length = take_length(&mut format);
            let conversion = *format.split_off_first().ok_or(Rule::FormatArguments)?;
            if !matches!(conversion, b'c' | b'[' | b'n') {
                input.skip_spaces(most)?;
            }
            let width = width.unwrap_or(if conversion == b'c' { 1 } else { most }).min(most);
            let item = match conversion {
                b'n' => Some(Item::Value(Type::int(length.width), (input.consumed - start).into())),
                b'c' => Some(input.take_while(width, |_| true)?).filter(|bytes| !bytes.is_empty()).map(Item::Bytes),
                b's' => string(input.take_while(width, |byte| !is_space(byte))?),
                b'[' => {
                    let set = take_set(&mut format)?;
                    string(input.take_while(width, |byte| set[usize::from(byte)])?)
                }
                _ => self.scan_number(input, conversion, width, length)?,
            };
            let Some(item) = item else { return failure(input, assigned) };
            if !is_discarded {
                let destination = self.next_word(&mut args, 64)?;
                self.assign(destination, item)?;
                assigned += i32::from(conversion != b'n');
            }
        }
        Ok(assigned)
    }

    fn scan_number(&self, input: &mut Input, conversion: u8, width: u64, length: Length) -> Result<Option<Item>> {
        let text = input.peek()?;
        let text = &text[..text.len().min(width as usize)];
        let integer = |base, is_signed, width| {
            let parsed = parse_integer(text, base, is_signed);
            (parsed.length, Item::Value(Type::int(width), parsed.value.into()))
        };
        let (count, item) = match conversion {
            b'd' => integer(10, true, length.width),
            b'i' => integer(0, true, length.width),
            b'u' => integer(10, false, length.width),
            b'o' => integer(8, false, length.width),
            b'x' | b'X' => integer(16, false, length.width),
            b'p' => integer(16, false, 64),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let kind = match length.width {
                    _ if length.is_long_double => self.long_double(),
                    64 => FloatKind::Double,
                    _ => FloatKind::Float,
                };
                let parsed = parse_float(text, kind);
                (parsed.length, Item::Value(Type::float(kind), parsed.value.into()))
            }
            _ => return Err(Rule::FormatArguments.into()),
        };
        input.advance(count);
        Ok((count > 0).then_some(item))
    }

    fn assign(&mut self, destination: Word, item: Item) -> Result<()> {
        Ok(match item {
            Item::Value(ty, value) => self.machine.store_value(destination, ty, &value.words(ty)),
            Item::Bytes(bytes) => self.machine.write_bytes(destination, &bytes),
        }?)
    }
}

fn string(mut bytes: Vec<u8>) -> Option<Item> {
    bytes.push(0);
    (bytes.len() > 1).then_some(Item::Bytes(bytes))
}

/// Takes what follows `%[` from `format`, and returns whether each byte is in that set.
fn take_set(format: &mut &[u8]) -> Result<[bool; 256]> {
    let is_negated = take_byte(format, b'^');
    // The first member may be a bracket.
    let end = 1 + format.iter().skip(1).position(|&byte| byte == b']').ok_or(Rule::FormatArguments)?;
    let (mut members, mut set) = (&format[..end], [is_negated; 256]);
    *format = &format[end + 1..];
    loop {
        let (first, last, rest) = match *members {
            [first, b'-', last, ref rest @ ..] if first <= last => (first, last, rest),
            [only, ref rest @ ..] => (only, only, rest),
            [] => return Ok(set),
        };
        set[first.into()..=last.into()].fill(!is_negated);
        members = rest;
    }
}

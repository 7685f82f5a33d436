//! The `printf` family.

use planish_ir::{Float, FloatKind, Type};

use super::float_format::format_magnitude;
use super::stdio::{Stream, descriptor};
use super::varargs::Varargs;
use crate::run::call::{Call, Function, Reply, Result, reply};
use crate::run::process::Process;
use crate::value::{low_bits, sign_extend};
use crate::{Fault, Rule, Word};

/// How to print one value.
#[derive(Clone, Copy, Default)]
pub(in crate::run) struct Spec {
    pub(in crate::run) is_left_aligned: bool,
    pub(in crate::run) pads_with_zeros: bool,
    /// The `#` flag.
    pub(in crate::run) is_alternate: bool,
    /// What stands before a number that is not negative.
    pub(in crate::run) plus_sign: &'static str,
    pub(in crate::run) width: usize,
    pub(in crate::run) precision: Option<usize>,
    pub(in crate::run) conversion: u8,
}

impl Spec {
    fn pad(&self, prefix: &str, body: &[u8]) -> Vec<u8> {
        let padding = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        match (self.is_left_aligned, self.pads_with_zeros) {
            (true, _) => [prefix.as_bytes(), body, &padding(b' ')].concat(),
            (false, true) => [prefix.as_bytes(), &padding(b'0'), body].concat(),
            (false, false) => [&padding(b' '), prefix.as_bytes(), body].concat(),
        }
    }

    fn text(self, text: &[u8]) -> Vec<u8> {
        Self { pads_with_zeros: false, ..self }.pad("", text)
    }

    /// The low `width` of `bits`.
    pub(in crate::run) fn integer(mut self, bits: u64, width: u32) -> Vec<u8> {
        let (signed, value) = (sign_extend(bits, width), bits & low_bits(width));
        let alternate = |prefix| if self.is_alternate && value != 0 { prefix } else { "" };
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (if signed < 0 { "-" } else { self.plus_sign }, signed.unsigned_abs().to_string()),
            b'o' => ("", format!("{value:o}")),
            b'x' => (alternate("0x"), format!("{value:x}")),
            b'X' => (alternate("0X"), format!("{value:X}")),
            b'b' => (alternate("0b"), format!("{value:b}")),
            b'B' => (alternate("0B"), format!("{value:b}")),
            _ => ("", value.to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let zeros = self.precision.unwrap_or(1).saturating_sub(digits.len());
        let zeros = zeros.max((self.is_alternate && self.conversion == b'o').into());
        self.pads_with_zeros &= self.precision.is_none();
        self.pad(prefix, ("0".repeat(zeros) + digits).as_bytes())
    }

    pub(in crate::run) fn float(mut self, number: Float) -> Vec<u8> {
        let (is_finite, style) = (!number.is_nan() && !number.is_infinite(), self.conversion.to_ascii_lowercase());
        let mut prefix = String::from(if number.is_negative() { "-" } else { self.plus_sign });
        prefix += if is_finite && style == b'a' { "0x" } else { "" };
        let mut body = format_magnitude(number, style, self.precision, self.is_alternate);
        if self.conversion.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pads_with_zeros &= is_finite;
        self.pad(&prefix, body.as_bytes())
    }

    pub(in crate::run) fn pointer(self, address: u64) -> Vec<u8> {
        match address {
            0 => self.text(b"(nil)"),
            _ => Self { is_alternate: true, conversion: b'x', ..self }.integer(address, 64),
        }
    }
}

/// A length modifier.
#[derive(Clone, Copy)]
pub(super) struct Length {
    /// That of an integer.
    pub(super) width: u32,
    pub(super) is_long_double: bool,
}

/// Takes the length modifier from the start of `format`.
pub(super) fn take_length(format: &mut &[u8]) -> Length {
    let (letters, width, is_long_double) = match format {
        [b'h', b'h', ..] => (2, 8, false),
        [b'h', ..] => (1, 16, false),
        [b'l', b'l', ..] => (2, 64, true),
        [b'L' | b'q', ..] => (1, 64, true),
        [b'l' | b'j' | b'z' | b'Z' | b't', ..] => (1, 64, false),
        _ => (0, 32, false),
    };
    *format = &format[letters..];
    Length { width, is_long_double }
}

/// Takes the digits, if any, from the start of `format`.
pub(super) fn take_number(format: &mut &[u8]) -> Option<u64> {
    let digits;
    (digits, *format) = format.split_at(format.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number = digits.iter().fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
    (!digits.is_empty()).then_some(number)
}

/// Takes `byte` from the start of `format`, and tells whether it was there.
pub(super) fn take_byte(format: &mut &[u8], byte: u8) -> bool {
    format.strip_prefix(&[byte]).map(|rest| *format = rest).is_some()
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name.strip_prefix('v').unwrap_or(name) {
        "printf" => |process, call| process.print(Stream::Output, call, 0),
        "dprintf" => |process, call| process.print(descriptor(call)?, call, 1),
        "fprintf" => |process, call| {
            let stream = process.stream(call.pointer(0)?)?;
            process.print(stream, call, 1)
        },
        "sprintf" => |process, call| {
            let text = process.format(call, 1)?;
            process.write_c_string(call.pointer(0)?, &text).and(reply(text.len()))
        },
        "snprintf" => |process, call| {
            let text = process.format(call, 2)?;
            if let Some(room) = call.unsigned(1)?.checked_sub(1) {
                process.write_c_string(call.pointer(0)?, &text[..text.len().min(room as usize)])?;
            }
            reply(text.len())
        },
        "asprintf" => |process, call| {
            let text = process.format(call, 1)?;
            let copy = process.new_c_string(&text)?;
            process.set_field(call.pointer(0)?, 0, copy).and(reply(text.len()))
        },
        _ => return None,
    })
}

impl Process<'_> {
    fn print(&mut self, stream: Stream, call: &Call, format_index: usize) -> Result<Reply> {
        let text = self.format(call, format_index)?;
        reply(if self.stdio.write(stream, &text)? { text.len() as i64 } else { -1 })
    }

    /// The arguments after the format: those of the call, or of its `va_list` if its name starts with `v`.
    pub(super) fn format_args<'a>(&mut self, call: &Call<'a>, format_index: usize) -> Result<Varargs<'a>> {
        match call.name.starts_with('v') {
            true => self.listed_args(call.pointer(format_index + 1)?),
            false => Ok(Varargs::Passed(call.rest(format_index + 1).iter())),
        }
    }

    /// The text that the format at `format_index` makes of the arguments after it.
    pub(in crate::run) fn format(&mut self, call: &Call, format_index: usize) -> Result<Vec<u8>> {
        let (format, mut args) = (self.c_string(call.pointer(format_index)?)?, self.format_args(call, format_index)?);
        let (mut format, mut text) = (&format[..], Vec::new());
        while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
            text.extend_from_slice(&format[..percent]);
            format = &format[percent + 1..];
            let mut own_args = numbered_args(&mut format, call, format_index)?;
            let (spec, length) = self.take_spec(&mut format, &mut args)?;
            let piece = self.convert(spec, length, own_args.as_mut().unwrap_or(&mut args), text.len())?;
            text.extend(piece);
            self.afford(text.len() as u64)?;
        }
        text.extend_from_slice(format);
        Ok(text)
    }

    fn take_spec(&mut self, format: &mut &[u8], args: &mut Varargs) -> Result<(Spec, Length)> {
        let mut spec = Spec::default();
        while let Some((flag, rest)) = format.split_first() {
            match flag {
                b'-' => spec.is_left_aligned = true,
                b'0' => spec.pads_with_zeros = true,
                b'#' => spec.is_alternate = true,
                b'+' => spec.plus_sign = "+",
                b' ' if spec.plus_sign.is_empty() => spec.plus_sign = " ",
                b' ' | b'\'' => {}
                _ => break,
            }
            *format = rest;
        }
        let width = self.take_count(format, args)?;
        spec.is_left_aligned |= width < 0;
        spec.width = self.afford(width.unsigned_abs())?;
        if take_byte(format, b'.') {
            spec.precision = self.take_count(format, args)?.try_into().ok();
        }
        let length = take_length(format);
        spec.conversion = *format.split_off_first().ok_or(Rule::FormatArguments)?;
        if spec.conversion != b's' {
            self.afford(spec.precision.unwrap_or(0) as u64)?;
        }
        Ok((spec, length))
    }

    /// A width or a precision.
    fn take_count(&mut self, format: &mut &[u8], args: &mut Varargs) -> Result<i64> {
        if !take_byte(format, b'*') {
            return Ok(take_number(format).unwrap_or(0).min(i32::MAX as u64) as i64);
        }
        if take_number(format).is_some() {
            return Err(Fault::Unsupported("a numbered argument as a width or a precision").into());
        }
        Ok(sign_extend(self.next_word(args, 32)?.bits(), 32))
    }

    fn convert(&mut self, spec: Spec, length: Length, args: &mut Varargs, written: usize) -> Result<Vec<u8>> {
        Ok(match spec.conversion {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => {
                spec.integer(self.next_word(args, length.width.max(32))?.bits(), length.width)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let kind = if length.is_long_double { self.long_double() } else { FloatKind::Double };
                spec.float(self.next_float(args, kind)?)
            }
            b'c' => spec.text(&[self.next_word(args, 32)?.bits() as u8]),
            b'p' => spec.pointer(self.next_word(args, 64)?.bits()),
            b's' => {
                let (pointer, limit) = (self.next_word(args, 64)?, spec.precision.unwrap_or(usize::MAX));
                spec.text(&match length.width {
                    _ if pointer.bits() == 0 => (if limit >= 6 { "(null)" } else { "" }).into(),
                    64 => self.narrowed_string(pointer, limit)?,
                    _ => self.machine.read_string(pointer, limit as u64)?,
                })
            }
            b'n' => {
                let (pointer, count) = (self.next_word(args, 64)?, Word::int(length.width, written as i64));
                self.machine.store(pointer, Type::int(length.width), count)?;
                Vec::new()
            }
            b'm' => spec.text(self.errno_text()?.as_bytes()),
            b'%' => vec![b'%'],
            _ => return Err(Rule::FormatArguments.into()),
        })
    }

    /// At most `limit` characters of a wide string.
    fn narrowed_string(&mut self, pointer: Word, limit: usize) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.int_field(pointer, 4 * text.len() as i64)? {
                0 => break,
                character @ ..0x80 => text.push(character as u8),
                _ => return Err(Fault::Unsupported("printing wide characters outside ASCII").into()),
            }
        }
        Ok(text)
    }
}

/// Takes the `2$` from the start of `format`, if it is there, and returns the arguments from that one on.
fn numbered_args<'a>(format: &mut &[u8], call: &Call<'a>, format_index: usize) -> Result<Option<Varargs<'a>>> {
    let mut rest = *format;
    let Some(number) = take_number(&mut rest).filter(|_| take_byte(&mut rest, b'$')) else { return Ok(None) };
    if call.name.starts_with('v') {
        return Err(Fault::Unsupported("numbered arguments in a `va_list`").into());
    }
    *format = rest;
    Ok(Some(Varargs::Passed(call.rest(format_index.saturating_add(number as usize)).iter())))
}

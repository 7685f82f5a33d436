//! Reading numbers: `strtol`, `strtod` and their kin.

use planish_ir::{Float, FloatKind};
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Round, Status};

use super::is_space;
use super::system::{EINVAL, ERANGE};
use crate::run::call::{Call, Function, NULL, Reply, Result, reply};
use crate::run::process::Process;
use crate::{Rule, Word};

/// A number at the start of some text.
pub(in crate::run) struct Parsed<T> {
    pub(in crate::run) value: T,
    /// The bytes that it takes: 0 if there is no number.
    pub(in crate::run) length: usize,
    pub(in crate::run) is_out_of_range: bool,
}

/// Whether `text` starts with a minus, and the length of its sign.
fn sign(text: &[u8]) -> (bool, usize) {
    (text.starts_with(b"-"), usize::from(matches!(text.first(), Some(b'-' | b'+'))))
}

fn count_digits(text: &[u8], base: u32) -> usize {
    text.iter().take_while(|&&byte| char::from(byte).is_digit(base)).count()
}

fn starts_with_word(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// A `long` or an `unsigned long`, in a `base` from 2 to 36, or 0 for the one that its prefix gives.
pub(in crate::run) fn parse_integer(text: &[u8], base: u32, is_signed: bool) -> Parsed<u64> {
    let (is_negative, start) = sign(text);
    let has_hex_prefix = starts_with_word(&text[start..], "0x") && count_digits(&text[start + 2..], 16) > 0;
    let (start, base) = match base {
        0 | 16 if has_hex_prefix => (start + 2, 16),
        0 => (start, if text[start..].starts_with(b"0") { 8 } else { 10 }),
        _ => (start, base),
    };
    let count = count_digits(&text[start..], base);
    let mut digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(base));
    let limit = if is_signed { i64::MAX as u64 + u64::from(is_negative) } else { u64::MAX };
    let magnitude = digits.try_fold(0u64, |sum, digit| sum.checked_mul(base.into())?.checked_add(digit.into()));
    let value = magnitude.filter(|&magnitude| magnitude <= limit);
    Parsed {
        value: value.map_or(limit, |magnitude| if is_negative { magnitude.wrapping_neg() } else { magnitude }),
        length: if count == 0 { 0 } else { start + count },
        is_out_of_range: value.is_none(),
    }
}

/// The length of the digits and the point at the start of `text`, and that of the exponent after them.
fn float_extent(text: &[u8], base: u32, exponent_letter: &str) -> Option<(usize, usize)> {
    let whole = count_digits(text, base);
    let fraction = text[whole..].strip_prefix(b".").map(|rest| count_digits(rest, base));
    if whole + fraction.unwrap_or(0) == 0 {
        return None;
    }
    let end = whole + fraction.map_or(0, |digits| 1 + digits);
    if !starts_with_word(&text[end..], exponent_letter) {
        return Some((end, 0));
    }
    let before_digits = 1 + sign(&text[end + 1..]).1;
    let digits = count_digits(&text[end + before_digits..], 10);
    Some((end, if digits == 0 { 0 } else { before_digits + digits }))
}

pub(in crate::run) fn parse_float(text: &[u8], kind: FloatKind) -> Parsed<Float> {
    let (is_negative, start) = sign(text);
    let rest = &text[start..];
    let found = |value: Float, length, is_out_of_range| Parsed {
        value: value.with_sign(is_negative),
        length: start + length,
        is_out_of_range,
    };
    for (word, value) in
        [("infinity", Float::infinity(kind)), ("inf", Float::infinity(kind)), ("nan", Float::nan(kind))]
    {
        if starts_with_word(rest, word) {
            return found(value, word.len(), false);
        }
    }
    let hexadecimal = if starts_with_word(rest, "0x") { float_extent(&rest[2..], 16, "p") } else { None };
    let (length, suffix) = match (hexadecimal, float_extent(rest, 10, "e")) {
        (Some((digits, exponent)), _) => (2 + digits + exponent, if exponent == 0 { "p0" } else { "" }),
        (None, Some((digits, exponent))) => (digits + exponent, ""),
        (None, None) => (0, ""),
    };
    let literal = format!("{}{suffix}", String::from_utf8_lossy(&rest[..length]));
    let converted = match kind {
        _ if length == 0 => None,
        FloatKind::Float => convert::<Single>(&literal),
        FloatKind::Double => convert::<Double>(&literal),
        FloatKind::X86Fp80 => convert::<X87DoubleExtended>(&literal),
        _ => convert::<Quad>(&literal),
    };
    match converted {
        Some((bits, is_out_of_range)) => found(Float::from_bits(kind, bits), length, is_out_of_range),
        None => Parsed { value: Float::zero(kind), length: 0, is_out_of_range: false },
    }
}

/// The bits of `literal`, and whether it is out of range.
fn convert<F: rustc_apfloat::Float>(literal: &str) -> Option<(u128, bool)> {
    let result = F::from_str_r(literal, Round::NearestTiesToEven).ok()?;
    Some((result.value.to_bits(), result.status.intersects(Status::OVERFLOW | Status::UNDERFLOW)))
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "strtol" | "strtoll" | "strtoimax" => |process, call| process.read_integer(call, true),
        "strtoul" | "strtoull" | "strtoumax" => |process, call| process.read_integer(call, false),
        "atoi" | "atol" | "atoll" => {
            |process, call| reply(process.read_number(call.pointer(0)?, NULL, |text| parse_integer(text, 10, true))?)
        }
        "strtof" | "strtod" | "strtold" | "atof" => |process, call| {
            let kind = call.result.float_kind().ok_or(Rule::LibraryArguments)?;
            let end = if call.name == "atof" { NULL } else { call.pointer(1)? };
            reply(process.read_number(call.pointer(0)?, end, |text| parse_float(text, kind))?)
        },
        _ => return None,
    })
}

impl Process<'_> {
    fn read_integer(&mut self, call: &Call, is_signed: bool) -> Result<Reply> {
        let base @ (0 | 2..=36) = call.signed(2)? else { return self.set_errno(EINVAL).and(reply(0)) };
        reply(self.read_number(call.pointer(0)?, call.pointer(1)?, |text| parse_integer(text, base as u32, is_signed))?)
    }

    /// Parses the string at `pointer`, and stores where the number ends in `end_variable`, unless that is null.
    fn read_number<T>(&mut self, pointer: Word, end_variable: Word, parse: impl Fn(&[u8]) -> Parsed<T>) -> Result<T> {
        /// As in `0x`, `1e+` and `infinit`.
        const MAX_UNFINISHED: usize = 5;
        let mut start = pointer;
        while is_space(self.machine.read_byte(start)?) {
            start = start.offset(1);
        }
        // What follows the number may be long, uninitialized or not terminated, so read little more than the number.
        let mut text = Vec::new();
        let parsed = loop {
            let byte = self.machine.read_byte(start.offset(text.len() as i64))?;
            if !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte) {
                break parse(&text);
            }
            text.push(byte);
            if text.len() >= 32 && text.len().is_power_of_two() {
                let parsed = parse(&text);
                if parsed.length + MAX_UNFINISHED < text.len() {
                    break parsed;
                }
            }
        };
        if parsed.is_out_of_range {
            self.set_errno(ERANGE)?;
        }
        if end_variable.bits() != 0 {
            self.set_field(
                end_variable,
                0,
                if parsed.length == 0 { pointer } else { start.offset(parsed.length as i64) },
            )?;
        }
        Ok(parsed.value)
    }
}

//! `std::cin`, `std::cout`, `std::cerr` and `std::clog`. Inlined code reads and writes their flags, so those have
//! libstdc++'s layout. They have no `streambuf`, and there are no other streams.

use planish_ir::{FloatKind, Type};

use super::string::NPOS;
use crate::run::call::{Call, Function, NULL, Reply, Result, reply};
use crate::run::libc::{Spec, Stream, is_space, parse_float, parse_integer};
use crate::run::process::Process;
use crate::value::{low_bits, sign_extend};
use crate::{Fault, Word};

const STREAMS: [(&str, Stream); 4] = [
    ("_ZSt4cout", Stream::Output),
    ("_ZSt4cerr", Stream::Error),
    ("_ZSt4clog", Stream::Error),
    ("_ZSt3cin", Stream::Input),
];

/// Where a vtable has the offset of the virtual base `basic_ios`.
const BASE_OFFSET: i64 = -24;

/// The fields of a `basic_ios`.
const PRECISION: i64 = 8;
const WIDTH: i64 = 16;
const FLAGS: i64 = 24;
const STATE: i64 = 32;
const FILL: i64 = 224;
const CTYPE: i64 = 240;

/// The field of a `ctype<char>` that says that the table after it is filled.
const WIDEN_OK: i64 = 56;

const BOOLALPHA: u32 = 1;
const DEC: u32 = 1 << 1;
const FIXED: u32 = 1 << 2;
const HEX: u32 = 1 << 3;
const INTERNAL: u32 = 1 << 4;
const LEFT: u32 = 1 << 5;
const OCT: u32 = 1 << 6;
const SCIENTIFIC: u32 = 1 << 8;
const SHOWBASE: u32 = 1 << 9;
const SHOWPOINT: u32 = 1 << 10;
const SHOWPOS: u32 = 1 << 11;
const SKIPWS: u32 = 1 << 12;
const UPPERCASE: u32 = 1 << 14;

const BAD_BIT: u32 = 1;
const EOF_BIT: u32 = 2;
const FAIL_BIT: u32 = 4;

/// The mangled names of the arithmetic types that streams take, and of `const void *`.
fn is_number(ty: &str) -> bool {
    matches!(ty, "b" | "s" | "t" | "i" | "j" | "l" | "m" | "x" | "y" | "f" | "d" | "e" | "PKv")
}

/// The type that `symbol` writes or reads, if it is an operator on numbers or the template behind one.
fn number_type(symbol: &str) -> Option<&str> {
    let between = |prefix, suffix| symbol.strip_prefix(prefix)?.strip_suffix(suffix);
    let ty = between("_ZNSolsE", "").or(between("_ZNSo9_M_insertI", "EERSoT_"));
    ty.or(between("_ZNSirsER", "")).or(between("_ZNSi10_M_extractI", "EERSiRT_")).filter(|ty| is_number(ty))
}

fn is_signed(ty: &str) -> bool {
    matches!(ty, "s" | "i" | "l" | "x")
}

pub(super) fn function(name: &str) -> Option<Function> {
    if number_type(name).is_some() {
        return Some(if name.starts_with("_ZNSo") { write_number } else { read_number });
    }
    output_function(name).or_else(|| input_function(name)).or_else(|| state_function(name))
}

fn output_function(name: &str) -> Option<Function> {
    let inserted = name.strip_prefix("_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_");
    let manipulator = name.strip_prefix("_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St");
    Some(match name {
        _ if matches!(inserted, Some("PKc" | "PKa" | "PKh")) => |process, call| {
            let text = process.c_string(call.pointer(1)?)?;
            process.write_padded(call.pointer(0)?, &text, 0)
        },
        _ if matches!(inserted, Some("c" | "a" | "h")) => {
            |process, call| process.write_padded(call.pointer(0)?, &[call.byte(1)?], 0)
        }
        _ if name.starts_with("_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostream") => |process, call| {
            let text = process.string_contents(call.pointer(1)?)?;
            process.write_padded(call.pointer(0)?, &text, 0)
        },
        _ if name.starts_with("_ZSt16__ostream_insertIc") => |process, call| {
            let text = process.bytes(call.pointer(1)?, call.unsigned(2)?)?;
            process.write_padded(call.pointer(0)?, &text, 0)
        },
        "_ZNSo5writeEPKcl" => |process, call| {
            let text = process.bytes(call.pointer(1)?, call.unsigned(2)?)?;
            process.write_plain(call.pointer(0)?, &text)
        },
        "_ZNSo3putEc" => |process, call| process.write_plain(call.pointer(0)?, &[call.byte(1)?]),
        _ if name.starts_with("_ZSt4endlIc") => |process, call| {
            let stream = process.write_plain(call.pointer(0)?, b"\n")?;
            Ok(process.stdio.flush().map(|()| stream)?)
        },
        _ if name.starts_with("_ZSt5flushIc") || name == "_ZNSo5flushEv" => |process, call| {
            process.stdio.flush()?;
            reply(call.pointer(0)?)
        },
        "_ZNSolsEPFRSoS_E" | "_ZNSirsEPFRSiS_E" => {
            |process, call| reply(process.call_back(call.pointer(1)?, &[call.pointer(0)?])?)
        }
        "_ZNSolsEPFRSt8ios_baseS0_E" | "_ZNSirsEPFRSt8ios_baseS0_E" => |process, call| {
            let ios = process.ios(call.pointer(0)?)?;
            process.call_back(call.pointer(1)?, &[ios]).and(reply(call.pointer(0)?))
        },
        _ if matches!(manipulator, Some("5_Setw" | "13_Setprecision")) => |process, call| {
            let (ios, field) =
                (process.ios(call.pointer(0)?)?, if call.name.ends_with("Setw") { WIDTH } else { PRECISION });
            process.set_field(ios, field, Word::int(64, call.signed(1)?)).and(reply(call.pointer(0)?))
        },
        _ if manipulator == Some("8_SetfillIS3_E") => |process, call| {
            let ios = process.ios(call.pointer(0)?)?;
            process.machine.write_bytes(ios.offset(FILL), &[call.byte(1)?])?;
            reply(call.pointer(0)?)
        },
        _ => return None,
    })
}

fn input_function(name: &str) -> Option<Function> {
    Some(match name {
        _ if name.starts_with("_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istream") => |process, call| {
            let (this, string) = (call.pointer(0)?, call.pointer(1)?);
            process.extract(this, true, |process, stream| {
                let word =
                    process.read(stream, |_, input, most| Ok(input.take_while(most, |byte| !is_space(byte))?))?;
                process.replace(string, 0, NPOS, &word).map(|_| true)
            })
        },
        "_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_" | "_ZNSi3getERc" => |process, call| {
            process.extract(call.pointer(0)?, call.name.starts_with("_ZStrs"), |process, stream| {
                let character = process.read_line(stream, 1, 0)?;
                Ok(process.machine.write_bytes(call.pointer(1)?, &character).map(|()| true)?)
            })
        },
        _ if name.starts_with("_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istream") => |process, call| {
            let delimiter = if call.args.len() > 2 { call.byte(2)? } else { b'\n' };
            process.extract(call.pointer(0)?, false, |process, stream| {
                let line = process.read_line(stream, u64::MAX, delimiter)?;
                process
                    .replace(call.pointer(1)?, 0, NPOS, line.strip_suffix(&[delimiter]).unwrap_or(&line))
                    .map(|_| true)
            })
        },
        _ => return None,
    })
}

fn state_function(name: &str) -> Option<Function> {
    if name.starts_with("_ZNSt8ios_base4Init") || name == "_ZNSt8ios_base15sync_with_stdioEb" {
        return Some(|_, _| reply(true));
    }
    let member =
        name.strip_prefix("_ZNK").or(name.strip_prefix("_ZN"))?.strip_prefix("St9basic_iosIcSt11char_traitsIcEE")?;
    Some(match member {
        "cvbEv" => |process, call| reply(!process.has_state(call, FAIL_BIT | BAD_BIT)?),
        "ntEv" | "4failEv" => |process, call| reply(process.has_state(call, FAIL_BIT | BAD_BIT)?),
        "4goodEv" => |process, call| reply(!process.has_state(call, u32::MAX)?),
        "3eofEv" => |process, call| reply(process.has_state(call, EOF_BIT)?),
        "5clearESt12_Ios_Iostate" => {
            |process, call| reply(process.set_int_field(call.pointer(0)?, STATE, call.unsigned(1)? as u32)?)
        }
        "5widenEc" => |_, call| reply(call.byte(1)?),
        // Output is always flushed before input.
        "3tieEPSo" => |_, _| reply(NULL),
        _ => return None,
    })
}

fn write_number(process: &mut Process, call: &Call) -> Result<Reply> {
    let (this, ty) = (call.pointer(0)?, number_type(call.name).unwrap_or_default());
    let ios = process.ios(this)?;
    let flags = process.int_field(ios, FLAGS)?;
    let has = |flag| flags & flag != 0;
    let case = |letter: u8| if has(UPPERCASE) { letter.to_ascii_uppercase() } else { letter };
    let mut spec = Spec { plus_sign: if has(SHOWPOS) { "+" } else { "" }, ..Spec::default() };
    let text = match ty {
        "b" if has(BOOLALPHA) => (call.unsigned(1)? != 0).to_string().into_bytes(),
        "PKv" => Spec { is_alternate: true, conversion: b'x', ..spec }.integer(call.unsigned(1)?, 64),
        "f" | "d" | "e" => {
            let style = [[b'g', b'e'], [b'f', b'a']][usize::from(has(FIXED))][usize::from(has(SCIENTIFIC))];
            let precision = u64::try_from(process.field(ios, PRECISION)?.bits() as i64).ok().filter(|_| style != b'a');
            spec.precision = precision.map(|precision| process.afford(precision)).transpose()?;
            let number = call.float(1)?;
            let number = number.convert(FloatKind::Double).filter(|_| ty == "f").unwrap_or(number);
            Spec { is_alternate: has(SHOWPOINT), conversion: case(style), ..spec }.float(number)
        }
        _ => {
            spec.conversion = match flags & (DEC | HEX | OCT) {
                HEX => case(b'x'),
                OCT => b'o',
                _ => {
                    if is_signed(ty) {
                        b'd'
                    } else {
                        b'u'
                    }
                }
            };
            let width = call.arg(1)?.ty.int_width().unwrap_or(64).min(64);
            Spec { is_alternate: has(SHOWBASE), ..spec }.integer(call.unsigned(1)?, width)
        }
    };
    let prefix = match text[..] {
        [b'-' | b'+', ..] => 1,
        [b'0', b'x' | b'X', ..] => 2,
        _ => 0,
    };
    process.write_padded(this, &text, prefix)
}

fn read_number(process: &mut Process, call: &Call) -> Result<Reply> {
    let (this, name) = (call.pointer(0)?, number_type(call.name).unwrap_or_default());
    let ty = match name {
        "b" => Type::I8,
        "s" | "t" => Type::I16,
        "i" | "j" => Type::I32,
        "f" => Type::FLOAT,
        "d" => Type::DOUBLE,
        "e" => Type::float(process.long_double()),
        _ => Type::I64,
    };
    let ios = process.ios(this)?;
    let base = match process.int_field(ios, FLAGS)? & (DEC | HEX | OCT) {
        HEX => 16,
        OCT => 8,
        _ => 10,
    };
    let parse = |text: &[u8]| match ty.float_kind() {
        Some(kind) => {
            let parsed = parse_float(text, kind);
            (Reply::from(parsed.value), parsed.length, !parsed.value.is_infinite())
        }
        None => {
            let parsed = parse_integer(text, base, is_signed(name));
            let value =
                saturate(parsed.value, if name == "b" { 1 } else { ty.int_width().unwrap_or(64) }, is_signed(name));
            (value.into(), parsed.length, !parsed.is_out_of_range && value == parsed.value)
        }
    };
    process.extract(this, true, |process, stream| {
        let (value, is_valid) = process.read(stream, |_, input, _| {
            let (value, length, is_in_range) = parse(input.peek()?);
            input.advance(length);
            input.peek()?;
            Ok((value, length > 0 && is_in_range))
        })?;
        Ok(process.machine.store_value(call.pointer(1)?, ty, &value.words(ty)).map(|()| is_valid)?)
    })
}

/// The number nearest to the 64 bits of `value` that fits in `width` bits.
fn saturate(value: u64, width: u32, is_signed: bool) -> u64 {
    let most = low_bits(width - 1) as i64;
    if is_signed { sign_extend(value, 64).clamp(-most - 1, most) as u64 } else { value.min(low_bits(width)) }
}

impl Process<'_> {
    /// Fills a standard stream, and tells whether `name` is one.
    pub(super) fn initialize_stream(&mut self, name: &str, address: Word) -> Result<bool> {
        let Some(&(_, stream)) = STREAMS.iter().find(|(own, _)| *own == name) else { return Ok(false) };
        // An `istream` has a count after its vtable.
        let offset = if stream == Stream::Input { 16 } else { 8 };
        let vtable =
            self.own_data_with(name, |process, vtable| process.initialize_fields(vtable, &[Word::new(offset)]))?;
        let ctype = self.own_data_with("ctype<char>", |process, ctype| {
            let table: Vec<u8> = std::iter::once(1).chain(0..=u8::MAX).collect();
            Ok(process.machine.write_bytes(ctype.offset(WIDEN_OK), &table)?)
        })?;
        let ios = address.offset(offset as i64);
        self.set_field(address, 0, vtable.offset(-BASE_OFFSET))?;
        self.set_field(ios, PRECISION, Word::new(6))?;
        self.set_int_field(ios, FLAGS, DEC | SKIPWS)?;
        self.set_field(ios, CTYPE, ctype)?;
        // The flag after it says that it is set.
        Ok(self.machine.write_bytes(ios.offset(FILL), &[b' ', 1]).map(|()| true)?)
    }

    /// The `basic_ios` of the stream `this`.
    fn ios(&mut self, this: Word) -> Result<Word> {
        let vtable = self.field(this, 0)?;
        Ok(this.offset(self.field(vtable, BASE_OFFSET)?.bits() as i64))
    }

    fn has_state(&mut self, call: &Call, bits: u32) -> Result<bool> {
        Ok(self.int_field(call.pointer(0)?, STATE)? & bits != 0)
    }

    fn standard_stream(&mut self, this: Word) -> Result<Stream> {
        for (name, stream) in STREAMS {
            if self.variable(name)?.bits() == this.bits() {
                return Ok(stream);
            }
        }
        Err(Fault::Unsupported("C++ streams other than the standard ones").into())
    }

    fn write_plain(&mut self, this: Word, text: &[u8]) -> Result<Reply> {
        let (stream, ios) = (self.standard_stream(this)?, self.ios(this)?);
        if self.int_field(ios, STATE)? == 0 {
            self.stdio.write(stream, text)?;
        }
        reply(this)
    }

    /// Writes `text` in the stream's width, and resets that. `std::internal` pads after the first `prefix` bytes.
    fn write_padded(&mut self, this: Word, text: &[u8], prefix: usize) -> Result<Reply> {
        let ios = self.ios(this)?;
        let width = (self.field(ios, WIDTH)?.bits() as i64).max(0) as u64;
        let padding = vec![self.machine.read_byte(ios.offset(FILL))?; self.afford(width)?.saturating_sub(text.len())];
        let (before, after) = text.split_at(match self.int_field(ios, FLAGS)? & (LEFT | INTERNAL) {
            LEFT => text.len(),
            INTERNAL => prefix,
            _ => 0,
        });
        self.set_field(ios, WIDTH, NULL)?;
        self.write_plain(this, &[before, &padding, after].concat())
    }

    /// Lets `read` take a value from the stream `this`, if that is good and not at its end. It tells whether it could.
    fn extract(
        &mut self,
        this: Word,
        is_formatted: bool,
        read: impl FnOnce(&mut Self, Stream) -> Result<bool>,
    ) -> Result<Reply> {
        let (stream, ios) = (self.standard_stream(this)?, self.ios(this)?);
        let (mut state, skips) =
            (self.int_field(ios, STATE)?, is_formatted && self.int_field(ios, FLAGS)? & SKIPWS != 0);
        let has_input = state == 0
            && self.read(stream, |_, input, most| {
                input.skip_spaces(if skips { most } else { 0 })?;
                Ok(!input.peek()?.is_empty())
            })?;
        if !has_input || !read(self, stream)? {
            state |= FAIL_BIT;
        }
        if self.read(stream, |_, input, _| Ok(input.is_at_end))? {
            state |= EOF_BIT;
        }
        self.set_int_field(ios, STATE, state).and(reply(this))
    }
}

//! `<ctype.h>`, as functions and as the tables that glibc's macros read.

use crate::Word;
use crate::run::call::{Function, Reply, Result, reply};
use crate::run::process::Process;

pub(in crate::run) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

type Class = fn(&u8) -> bool;

/// In the order of their bits in the table.
const CLASSES: [(&str, Class); 12] = [
    ("isupper", u8::is_ascii_uppercase),
    ("islower", u8::is_ascii_lowercase),
    ("isalpha", u8::is_ascii_alphabetic),
    ("isdigit", u8::is_ascii_digit),
    ("isxdigit", u8::is_ascii_hexdigit),
    ("isspace", |&byte| is_space(byte)),
    ("isprint", |byte| (b' '..=b'~').contains(byte)),
    ("isgraph", u8::is_ascii_graphic),
    ("isblank", |byte| matches!(byte, b' ' | b'\t')),
    ("iscntrl", u8::is_ascii_control),
    ("ispunct", u8::is_ascii_punctuation),
    ("isalnum", u8::is_ascii_alphanumeric),
];

/// The bits of those classes of `character` whose names are wanted. They are in big-endian order.
fn class_bits(character: i64, is_wanted: impl Fn(&str) -> bool) -> i64 {
    let is_member =
        |(name, class): &(&str, Class)| is_wanted(name) && u8::try_from(character).is_ok_and(|it| class(&it));
    let bits: u16 = (0..).zip(&CLASSES).map(|(bit, class)| u16::from(is_member(class)) << bit).sum();
    bits.swap_bytes().into()
}

/// A negative `char` other than `EOF` stands for the `unsigned char`.
fn change_case(character: i64, change: fn(&u8) -> u8) -> i64 {
    if matches!(character, -128..=-2 | 0..=255) { change(&(character as u8)).into() } else { character }
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "tolower" => |_, call| reply(change_case(call.signed(0)?, u8::to_ascii_lowercase)),
        "toupper" => |_, call| reply(change_case(call.signed(0)?, u8::to_ascii_uppercase)),
        "isascii" => |_, call| reply(call.unsigned(0)? < 0x80),
        "toascii" => |_, call| reply(call.unsigned(0)? & 0x7f),
        "__ctype_b_loc" => |process, call| process.table(call.name, 16, |it| class_bits(it, |_| true)),
        "__ctype_tolower_loc" => {
            |process, call| process.table(call.name, 32, |it| change_case(it, u8::to_ascii_lowercase))
        }
        "__ctype_toupper_loc" => {
            |process, call| process.table(call.name, 32, |it| change_case(it, u8::to_ascii_uppercase))
        }
        _ if CLASSES.iter().any(|&(class, _)| class == name) => {
            |_, call| reply(class_bits(call.signed(0)?, |class| class == call.name))
        }
        _ => return None,
    })
}

impl Process<'_> {
    /// The address of a pointer into a table with an entry of `width` bits for each character from -128 to 255.
    fn table(&mut self, name: &str, width: u32, entry: fn(i64) -> i64) -> Result<Reply> {
        reply(self.own_data_with(name, |process, variable| {
            let size = i64::from(width / 8);
            let table = process.machine.allocate(384 * size as u64, 4, true)?.offset(128 * size);
            for character in -128..256 {
                process.machine.initialize(
                    table.offset(character * size),
                    width,
                    Word::int(width, entry(character)),
                )?;
            }
            process.initialize_fields(variable, &[table])
        })?)
    }
}

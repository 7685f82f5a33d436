//! The parts of `<string.h>` and `<strings.h>` that the machine's own library lacks.

use memchr::memmem;

use crate::Word;
use crate::run::call::{Call, Function, NULL, Result, reply};
use crate::run::process::Process;

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        // The machine has `strcmp` too, but `qsort` may be given its address.
        "strcmp" | "strcoll" => |process, call| reply(process.compare_strings(call, u64::MAX, |&byte| byte)?),
        "strcasecmp" => |process, call| reply(process.compare_strings(call, u64::MAX, u8::to_ascii_lowercase)?),
        "strncasecmp" => {
            |process, call| reply(process.compare_strings(call, call.unsigned(2)?, u8::to_ascii_lowercase)?)
        }
        "strndup" => |process, call| {
            let text = process.machine.read_string(call.pointer(0)?, call.unsigned(1)?)?;
            reply(process.new_c_string(&text)?)
        },
        "strxfrm" | "strlcpy" => |process, call| {
            let text = process.c_string(call.pointer(1)?)?;
            if let Some(room) = call.unsigned(2)?.checked_sub(1) {
                process.write_c_string(call.pointer(0)?, &text[..text.len().min(room as usize)])?;
            }
            reply(text.len())
        },
        "strchrnul" => |process, call| reply(process.find_in_string(call.pointer(0)?, &[call.byte(1)?], true)?.0),
        "strcasestr" => |process, call| {
            let (text, wanted) = (process.c_string(call.pointer(0)?)?, process.c_string(call.pointer(1)?)?);
            reply(found(call.pointer(0)?, memmem::find(&text.to_ascii_lowercase(), &wanted.to_ascii_lowercase())))
        },
        "memmem" => |process, call| {
            let text = process.bytes(call.pointer(0)?, call.unsigned(1)?)?;
            let wanted = process.bytes(call.pointer(2)?, call.unsigned(3)?)?;
            reply(found(call.pointer(0)?, memmem::find(&text, &wanted)))
        },
        "memccpy" => |process, call| {
            let (destination, source, last) = (call.pointer(0)?, call.pointer(1)?, call.byte(2)?);
            for offset in (0..call.unsigned(3)?).map(|offset| offset as i64) {
                let byte = process.machine.read_byte(source.offset(offset))?;
                process.machine.write_bytes(destination.offset(offset), &[byte])?;
                if byte == last {
                    return reply(destination.offset(offset + 1));
                }
            }
            reply(NULL)
        },
        "bzero" | "explicit_bzero" => {
            |process, call| reply(process.machine.fill(call.pointer(0)?, NULL, call.unsigned(1)?)?)
        }
        "bcopy" => {
            |process, call| reply(process.machine.copy(call.pointer(1)?, call.pointer(0)?, call.unsigned(2)?, true)?)
        }
        "strtok" => |process, call| {
            let start = if call.unsigned(0)? == 0 { process.next_token } else { call.pointer(0)? };
            let token;
            (token, process.next_token) = process.next_token(start, call.pointer(1)?)?;
            reply(token)
        },
        "strtok_r" => |process, call| {
            let start = if call.unsigned(0)? == 0 { process.field(call.pointer(2)?, 0)? } else { call.pointer(0)? };
            let (token, rest) = process.next_token(start, call.pointer(1)?)?;
            process.set_field(call.pointer(2)?, 0, rest).and(reply(token))
        },
        "strsep" => |process, call| {
            let (start, delimiters) = (process.field(call.pointer(0)?, 0)?, process.c_string(call.pointer(1)?)?);
            if start.bits() != 0 {
                let (end, is_last) = process.cut_string(start, &delimiters)?;
                process.set_field(call.pointer(0)?, 0, if is_last { NULL } else { end.offset(1) })?;
            }
            reply(start)
        },
        "wcslen" => |process, call| {
            let mut length = 0;
            while process.int_field(call.pointer(0)?, 4 * length)? != 0 {
                length += 1;
            }
            reply(length)
        },
        _ => return None,
    })
}

fn found(text: Word, position: Option<usize>) -> Word {
    position.map_or(NULL, |position| text.offset(position as i64))
}

impl Process<'_> {
    fn compare_strings(&mut self, call: &Call, limit: u64, fold: fn(&u8) -> u8) -> Result<i32> {
        let (a, b) = (call.pointer(0)?, call.pointer(1)?);
        for offset in (0..limit).map(|offset| offset as i64) {
            let (a, b) = (self.machine.read_byte(a.offset(offset))?, self.machine.read_byte(b.offset(offset))?);
            if a == 0 || fold(&a) != fold(&b) {
                return Ok(i32::from(fold(&a)) - i32::from(fold(&b)));
            }
        }
        Ok(0)
    }

    /// The first byte that is in `set` or is not, as `is_member` says, or else the end; and whether it is the end.
    fn find_in_string(&mut self, mut text: Word, set: &[u8], is_member: bool) -> Result<(Word, bool)> {
        loop {
            let byte = self.machine.read_byte(text)?;
            if byte == 0 || set.contains(&byte) == is_member {
                return Ok((text, byte == 0));
            }
            text = text.offset(1);
        }
    }

    /// Ends `text` at its first delimiter. Returns the new end, and whether that is the old one.
    fn cut_string(&mut self, text: Word, delimiters: &[u8]) -> Result<(Word, bool)> {
        let (end, is_last) = self.find_in_string(text, delimiters, true)?;
        if !is_last {
            self.machine.write_bytes(end, &[0])?;
        }
        Ok((end, is_last))
    }

    /// The first token of `text` or null, and the rest.
    fn next_token(&mut self, text: Word, delimiters: Word) -> Result<(Word, Word)> {
        let delimiters = self.c_string(delimiters)?;
        let (start, is_empty) = self.find_in_string(text, &delimiters, false)?;
        let (end, is_last) = self.cut_string(start, &delimiters)?;
        Ok((if is_empty { NULL } else { start }, end.offset((!is_last).into())))
    }
}

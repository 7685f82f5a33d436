//! `<string.h>`, and the few functions of `<stdlib.h>` on integers.

use planish_ir::Int;

use super::Args;
use crate::fault::Result;
use crate::machine::Machine;
use crate::value::{State, Word, low_bits, sign_extend};

const NULL: Word = Word::new(0);
const NO_LIMIT: u64 = u64::MAX;

impl Machine<'_> {
    pub(super) fn call_string_function(&mut self, name: &[u8], args: &Args) -> Result<Option<Word>> {
        let (first, second) = (|| args.word(0), || args.word(1));
        let at = |position: Option<usize>| position.map_or(NULL, |position| first().offset(position as i64));
        Ok(Some(match name {
            b"strlen" if args.fit("i:p") => args.int(self.read_string(first(), NO_LIMIT)?.len() as i64),
            b"strnlen" if args.fit("i:pi") => {
                let limit = self.number(args, 1)?;
                args.int(self.read_string(first(), limit)?.len() as i64)
            }
            b"strcmp" if args.fit("i:pp") => self.compare_bytes(args, NO_LIMIT, true)?,
            b"strncmp" if args.fit("i:ppi") => {
                let limit = self.number(args, 2)?;
                self.compare_bytes(args, limit, true)?
            }
            b"memcmp" | b"bcmp" if args.fit("i:ppi") => {
                let length = self.number(args, 2)?;
                // All the bytes must be there, even those after the first difference.
                self.access_range(first(), length, false)?;
                self.access_range(second(), length, false)?;
                let order = self.compare_bytes(args, length, false)?;
                let has_any_sign = name == b"bcmp" && !order.is_known();
                if has_any_sign { Word { unknown: args.int(-1).bits, ..order } } else { order }
            }
            b"strchr" | b"strrchr" if args.fit("p:pi") => {
                let (wanted, mut text) = (self.number(args, 1)? as u8, self.read_string(first(), NO_LIMIT)?);
                text.push(0);
                let is_wanted = |&byte: &u8| byte == wanted;
                at(if name == b"strchr" { text.iter().position(is_wanted) } else { text.iter().rposition(is_wanted) })
            }
            b"memchr" | b"memrchr" if args.fit("p:pii") => at(self.find_byte(args, name == b"memrchr")?),
            b"strstr" if args.fit("p:pp") => {
                let (text, wanted) = (self.read_string(first(), NO_LIMIT)?, self.read_string(second(), NO_LIMIT)?);
                self.spend((text.len() as u64).saturating_mul(wanted.len() as u64) / 64)?;
                at((0..=text.len()).find(|&start| text[start..].starts_with(&wanted)))
            }
            b"strspn" | b"strcspn" | b"strpbrk" if args.fit(if name == b"strpbrk" { "p:pp" } else { "i:pp" }) => {
                let (text, mut is_listed) = (self.read_string(first(), NO_LIMIT)?, [false; 256]);
                self.read_string(second(), NO_LIMIT)?.into_iter().for_each(|byte| is_listed[usize::from(byte)] = true);
                let end = text.iter().position(|&byte| is_listed[usize::from(byte)] != (name == b"strspn"));
                if name == b"strpbrk" { at(end) } else { args.int(end.unwrap_or(text.len()) as i64) }
            }
            b"abs" | b"labs" | b"llabs" if args.fit("i:i") && args.result == args.call.args[0].ty => {
                let value = Int::new(args.result.int_width().unwrap_or(64), self.number(args, 0)?);
                if value.is_signed_min() { Word::POISON } else { Word::new(value.abs().low_u64()) }
            }
            b"isdigit" if args.fit("i:i") => match self.number(args, 0)? {
                0x30..=0x39 => args.int(1),
                _ => args.int(0),
            },
            b"ffs" | b"ffsl" | b"ffsll" if args.fit("i:i") => match self.number(args, 0)? {
                0 => args.int(0),
                value => args.int(i64::from(value.trailing_zeros()) + 1),
            },
            _ => return self.call_copying_function(name, args),
        }))
    }

    fn call_copying_function(&mut self, name: &[u8], args: &Args) -> Result<Option<Word>> {
        let (destination, source) = (|| args.word(0), || args.word(1));
        let written = match name {
            b"memcpy" | b"mempcpy" | b"memmove" if args.fit("p:ppi") => {
                let length = self.number(args, 2)?;
                self.copy(destination(), source(), length, name == b"memmove")?;
                length
            }
            b"memset" if args.fit("p:pii") => {
                let length = self.number(args, 2)?;
                self.fill(destination(), args.word(1), length)?;
                length
            }
            b"strcpy" | b"stpcpy" | b"strcat" if args.fit("p:pp") => {
                let start = if name == b"strcat" { self.read_string(destination(), NO_LIMIT)?.len() } else { 0 };
                let length = self.read_string(source(), NO_LIMIT)?.len() as u64;
                self.copy(destination().offset(start as i64), source(), length + 1, false)?;
                length
            }
            b"strncpy" | b"stpncpy" | b"strncat" if args.fit("p:ppi") => {
                let (limit, appends) = (self.number(args, 2)?, name == b"strncat");
                let start = if appends { self.read_string(destination(), NO_LIMIT)?.len() } else { 0 };
                let (start, length) =
                    (destination().offset(start as i64), self.read_string(source(), limit)?.len() as u64);
                self.copy(start, source(), length, false)?;
                self.fill(start.offset(length as i64), Word::new(0), if appends { 1 } else { limit - length })?;
                length
            }
            _ => return Ok(None),
        };
        let returns_end = matches!(name, b"mempcpy" | b"stpcpy" | b"stpncpy");
        Ok(Some(destination().offset(if returns_end { written as i64 } else { 0 })))
    }

    fn compare_bytes(&mut self, args: &Args, limit: u64, stops_at_zero: bool) -> Result<Word> {
        for offset in 0..limit {
            let (a, b) = (
                self.read_byte(args.word(0).offset(offset as i64))?,
                self.read_byte(args.word(1).offset(offset as i64))?,
            );
            if a != b {
                let (width, difference) =
                    (args.result.int_width().unwrap_or(64), args.int(i64::from(a) - i64::from(b)));
                // Only the sign is specified.
                let vague = Word { unknown: low_bits(width - 1), state: State::NONZERO, ..difference };
                let is_signed_right = (sign_extend(difference.bits, width) < 0) == (a < b);
                self.evaluator.is_approximate |= !is_signed_right;
                return Ok(if self.evaluator.is_source() { vague } else { difference });
            }
            if stops_at_zero && a == 0 {
                break;
            }
        }
        Ok(args.int(0))
    }

    fn find_byte(&mut self, args: &Args, from_end: bool) -> Result<Option<usize>> {
        let (wanted, length) = (self.number(args, 1)? as u8, self.number(args, 2)?);
        if from_end {
            self.access_range(args.word(0), length, false)?;
        }
        for step in 0..length {
            let offset = if from_end { length - 1 - step } else { step };
            if self.read_byte(args.word(0).offset(offset as i64))? == wanted {
                return Ok(Some(offset as usize));
            }
        }
        Ok(None)
    }
}

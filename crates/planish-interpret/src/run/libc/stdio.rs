//! `<stdio.h>` on the three standard streams, apart from `printf` and `scanf`.

use std::io::{self, Write};

use super::input::Input;
use crate::memory::Byte;
use crate::run::call::{Call, Function, NULL, Result, reply};
use crate::run::process::Process;
use crate::run::{Cause, Streams};
use crate::{Rule, Word};

pub(super) const EOF: i32 = -1;

/// The bit in the first field of a `FILE` that glibc's inline `feof_unlocked` tests.
const EOF_SEEN: u64 = 0x10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::run) enum Stream {
    Input,
    Output,
    Error,
}

/// By file descriptor.
const STREAMS: [Stream; 3] = [Stream::Input, Stream::Output, Stream::Error];

pub(in crate::run) struct Stdio<'a> {
    input: Input<'a>,
    output: &'a mut dyn Write,
    error: &'a mut dyn Write,
}

impl<'a> Stdio<'a> {
    pub(in crate::run) fn new(Streams { input, output, error }: Streams<'a>) -> Self {
        Self { input: Input::new(input), output, error }
    }

    pub(in crate::run) fn flush(&mut self) -> io::Result<()> {
        self.output.flush()?;
        self.error.flush()
    }

    /// Whether `stream` can be written.
    pub(in crate::run) fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<bool> {
        match stream {
            Stream::Input => return Ok(false),
            Stream::Output => self.output.write_all(bytes)?,
            Stream::Error => {
                self.output.flush()?;
                self.error.write_all(bytes)?;
            }
        }
        Ok(true)
    }
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "putchar" => |process, call| reply(process.put_byte(Stream::Output, call.byte(0)?)?),
        "putc" | "fputc" => |process, call| {
            let stream = process.stream(call.pointer(1)?)?;
            reply(process.put_byte(stream, call.byte(0)?)?)
        },
        // The inline `putc_unlocked` and `getc_unlocked` call these, since they find no buffer.
        "__overflow" => |process, call| {
            let stream = process.stream(call.pointer(0)?)?;
            reply(process.put_byte(stream, call.byte(1)?)?)
        },
        "getc" | "fgetc" | "__uflow" => |process, call| {
            let stream = process.stream(call.pointer(0)?)?;
            reply(process.get_byte(stream)?)
        },
        "getchar" => |process, _| reply(process.get_byte(Stream::Input)?),
        "ungetc" => |process, call| {
            let (byte, stream) = (call.byte(0)?, process.stream(call.pointer(1)?)?);
            if call.signed(0)? == EOF.into() || stream != Stream::Input {
                return reply(EOF);
            }
            process.read(stream, |_, input, _| {
                input.put_back(byte);
                Ok(())
            })?;
            reply(byte)
        },
        "puts" => |process, call| {
            let mut line = process.c_string(call.pointer(0)?)?;
            line.push(b'\n');
            process.stdio.write(Stream::Output, &line)?;
            reply(line.len())
        },
        "fputs" => |process, call| {
            let (text, stream) = (process.c_string(call.pointer(0)?)?, process.stream(call.pointer(1)?)?);
            reply(if process.stdio.write(stream, &text)? { 1 } else { EOF })
        },
        "fwrite" => |process, call| {
            let (count, stream) = (call.unsigned(2)?, process.stream(call.pointer(3)?)?);
            let bytes = process.bytes(call.pointer(0)?, call.unsigned(1)?.saturating_mul(count))?;
            reply(if process.stdio.write(stream, &bytes)? && !bytes.is_empty() { count } else { 0 })
        },
        "write" => |process, call| {
            let (stream, bytes) = (descriptor(call)?, process.bytes(call.pointer(1)?, call.unsigned(2)?)?);
            reply(if process.stdio.write(stream, &bytes)? { bytes.len() as i64 } else { -1 })
        },
        "fread" => |process, call| {
            let (size, stream) = (call.unsigned(1)?, process.stream(call.pointer(3)?)?);
            let wanted = size.saturating_mul(call.unsigned(2)?);
            let bytes = process.read(stream, |_, input, most| Ok(input.take_while(wanted.min(most), |_| true)?))?;
            process.machine.write_bytes(call.pointer(0)?, &bytes)?;
            reply((bytes.len() as u64).checked_div(size).unwrap_or(0))
        },
        "read" => |process, call| {
            let line = process.read_line(descriptor(call)?, call.unsigned(2)?, b'\n')?;
            process.machine.write_bytes(call.pointer(1)?, &line)?;
            reply(line.len())
        },
        "fgets" => |process, call| {
            let (buffer, size, stream) = (call.pointer(0)?, call.signed(1)?, process.stream(call.pointer(2)?)?);
            let line = process.read_line(stream, (size - 1).max(0) as u64, b'\n')?;
            if line.is_empty() && size != 1 {
                return reply(NULL);
            }
            process.write_c_string(buffer, &line).and(reply(buffer))
        },
        "getline" => |process, call| reply(process.get_delimited(call, b'\n', call.pointer(2)?)?),
        "getdelim" | "__getdelim" => {
            |process, call| reply(process.get_delimited(call, call.byte(2)?, call.pointer(3)?)?)
        }
        "feof" => {
            |process, call| reply(process.stream(call.pointer(0)?)? == Stream::Input && process.stdio.input.is_at_end)
        }
        "clearerr" => |process, call| {
            let stream = process.stream(call.pointer(0)?)?;
            reply(process.read(stream, |_, input, _| {
                input.is_at_end = false;
                Ok(())
            })?)
        },
        "fileno" => |process, call| reply(process.stream(call.pointer(0)?)? as i32),
        "fflush" | "fclose" => |process, _| reply(process.stdio.flush()?),
        // A stream that fails ends the run, buffering does not show, and there is one thread.
        "ferror" | "setvbuf" | "setbuf" | "setlinebuf" | "flockfile" | "funlockfile" => {
            |process, call| process.stream(call.pointer(0)?).and(reply(0))
        }
        "isatty" => |_, _| reply(false),
        "perror" => |process, call| {
            let prefix = call.pointer(0)?;
            let mut text = if prefix.bits() == 0 { Vec::new() } else { process.c_string(prefix)? };
            text.extend(if text.is_empty() { "" } else { ": " }.bytes());
            text.extend(process.errno_text()?.bytes().chain([b'\n']));
            reply(process.stdio.write(Stream::Error, &text)?)
        },
        _ => return None,
    })
}

/// The stream whose file descriptor is the first argument.
pub(super) fn descriptor(call: &Call) -> Result<Stream> {
    Ok(*STREAMS.get(call.unsigned(0)? as usize).ok_or_else(|| Cause::Forbidden(call.name.into()))?)
}

impl<'p> Process<'p> {
    /// The `FILE` of `stream`.
    pub(super) fn file(&mut self, stream: Stream) -> Result<Word> {
        self.own_data(["stdin", "stdout", "stderr"][stream as usize])
    }

    pub(super) fn stream(&mut self, file: Word) -> Result<Stream> {
        for stream in STREAMS {
            if self.file(stream)?.bits() == file.bits() {
                return Ok(stream);
            }
        }
        Err(Rule::LibraryArguments.into())
    }

    /// Lets `read` take from `stream`. It is given the most bytes that it may take at once, which is more than the
    /// budget can pay for.
    pub(in crate::run) fn read<T>(
        &mut self,
        stream: Stream,
        read: impl FnOnce(&mut Self, &mut Input<'p>, u64) -> Result<T>,
    ) -> Result<T> {
        let most = self.machine.fuel.min(self.machine.memory.limit / size_of::<Byte>() as u64) + 1;
        if stream != Stream::Input {
            return read(self, &mut Input::default(), most);
        }
        // A prompt must show first.
        if self.stdio.input.may_wait() {
            self.stdio.flush()?;
        }
        let mut input = std::mem::take(&mut self.stdio.input);
        let (start, result) = (input.consumed, read(self, &mut input, most));
        let (count, flags) = (input.consumed - start, if input.is_at_end { EOF_SEEN } else { 0 });
        self.stdio.input = input;
        self.afford(count)?;
        self.machine.spend(count)?;
        let file = self.file(stream)?;
        self.machine.initialize(file, 32, Word::new(flags))?;
        result
    }

    fn put_byte(&mut self, stream: Stream, byte: u8) -> Result<i32> {
        Ok(if self.stdio.write(stream, &[byte])? { byte.into() } else { EOF })
    }

    fn get_byte(&mut self, stream: Stream) -> Result<i32> {
        self.read(stream, |_, input, _| Ok(input.next_if(|_| true)?.map_or(EOF, i32::from)))
    }

    /// At most `limit` bytes, up to and with the `delimiter`.
    pub(in crate::run) fn read_line(&mut self, stream: Stream, limit: u64, delimiter: u8) -> Result<Vec<u8>> {
        self.read(stream, |_, input, most| {
            let mut line = input.take_while(limit.min(most), |byte| byte != delimiter)?;
            if (line.len() as u64) < limit {
                line.extend(input.next_if(|_| true)?);
            }
            Ok(line)
        })
    }

    fn get_delimited(&mut self, call: &Call, delimiter: u8, file: Word) -> Result<i64> {
        let (buffer_variable, size_variable, stream) = (call.pointer(0)?, call.pointer(1)?, self.stream(file)?);
        let (line, buffer) = (self.read_line(stream, u64::MAX, delimiter)?, self.field(buffer_variable, 0)?);
        if line.is_empty() {
            return Ok(-1);
        }
        if buffer.bits() != 0 && self.field(size_variable, 0)?.bits() > line.len() as u64 {
            self.write_c_string(buffer, &line)?;
            return Ok(line.len() as i64);
        }
        if buffer.bits() != 0 {
            self.machine.free(buffer)?;
        }
        let buffer = self.new_c_string(&line)?;
        self.set_field(buffer_variable, 0, buffer)?;
        self.set_field(size_variable, 0, Word::new(line.len() as u64 + 1))?;
        Ok(line.len() as i64)
    }
}

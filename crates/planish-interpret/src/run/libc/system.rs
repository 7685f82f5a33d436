//! What a program sees of the system: `errno`, a clock, one thread, one locale and an empty environment. All of it is
//! the same in every run.

use crate::Word;
use crate::run::Cause;
use crate::run::call::{Function, NULL, Result, reply};
use crate::run::process::Process;

pub(super) const ENOMEM: i32 = 12;
pub(super) const EINVAL: i32 = 22;
pub(super) const ERANGE: i32 = 34;

const NANOSECONDS: u64 = 1_000_000_000;

/// The functions that reach files, processes or the network, without the `64` that some may end in.
const FORBIDDEN: &str = "fopen freopen fdopen tmpfile tmpnam mkstemp mkdtemp remove rename open openat creat opendir \
    unlink link symlink readlink realpath mkdir rmdir chdir getcwd chmod access stat lstat fstat truncate mmap pipe dup \
    dup2 ioctl fcntl system popen fork vfork clone execl execle execlp execv execve execvp posix_spawn posix_spawnp \
    kill socket connect dlopen syscall";

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "__errno_location" | "__error" => |process, _| reply(process.own_data("errno")?),
        "strerror" => |process, call| reply(process.static_string(&error_text(call.signed(0)? as i32))?),
        "getenv" | "secure_getenv" => |_, _| reply(NULL),
        "setlocale" => |process, call| {
            let wanted = if call.unsigned(1)? == 0 { Vec::new() } else { process.c_string(call.pointer(1)?)? };
            reply(if matches!(&wanted[..], b"" | b"C" | b"POSIX") { process.static_string("C")? } else { NULL })
        },
        "localeconv" => |process, call| {
            reply(process.own_data_with(call.name, |process, conventions| {
                // Ten strings, of which the first is the decimal point, and then `char`s that are all `CHAR_MAX`.
                let mut fields = [process.static_string("")?; 12];
                fields[0] = process.static_string(".")?;
                fields[10..].fill(Word::new(u64::from_le_bytes([i8::MAX as u8; 8])));
                process.initialize_fields(conventions, &fields)
            })?)
        },

        // The clock starts at the epoch, and each step takes a nanosecond.
        "clock" => |process, _| reply(process.steps() / 1000),
        "time" => |process, call| {
            let seconds = Word::new(process.steps() / NANOSECONDS);
            if call.unsigned(0)? != 0 {
                process.set_field(call.pointer(0)?, 0, seconds)?;
            }
            reply(seconds)
        },
        "gettimeofday" => |process, call| reply(process.store_time(call.pointer(0)?, 1000)?),
        "clock_gettime" => |process, call| reply(process.store_time(call.pointer(1)?, 1)?),
        "difftime" => |_, call| reply(planish_ir::Float::from_f64(call.signed(0)? as f64 - call.signed(1)? as f64)),

        // With one thread, a lock is never contended.
        "pthread_mutex_init" | "pthread_mutex_destroy" | "pthread_mutex_lock" | "pthread_mutex_unlock" => {
            |_, _| reply(0)
        }

        _ if FORBIDDEN.split(' ').any(|forbidden| forbidden == name.strip_suffix("64").unwrap_or(name)) => {
            |_, call| Err(Cause::Forbidden(call.name.into()).into())
        }
        _ => return None,
    })
}

fn error_text(number: i32) -> String {
    let text = match number {
        0 => "Success",
        1 => "Operation not permitted",
        2 => "No such file or directory",
        5 => "Input/output error",
        9 => "Bad file descriptor",
        ENOMEM => "Cannot allocate memory",
        13 => "Permission denied",
        17 => "File exists",
        EINVAL => "Invalid argument",
        33 => "Numerical argument out of domain",
        ERANGE => "Numerical result out of range",
        _ => return format!("Unknown error {number}"),
    };
    text.into()
}

impl Process<'_> {
    pub(super) fn set_errno(&mut self, number: i32) -> Result<()> {
        let errno = self.own_data("errno")?;
        Ok(self.machine.initialize(errno, 32, Word::int(32, number.into()))?)
    }

    pub(super) fn errno_text(&mut self) -> Result<String> {
        let errno = self.own_data("errno")?;
        Ok(error_text(self.int_field(errno, 0)? as i32))
    }

    /// A short string that lasts for the whole run.
    pub(in crate::run) fn static_string(&mut self, text: &str) -> Result<Word> {
        self.own_data_with(&format!("\"{text}\""), |process, data| process.write_c_string(data, text.as_bytes()))
    }

    /// Stores the seconds, and then the rest in units of so many nanoseconds.
    fn store_time(&mut self, time: Word, unit: u64) -> Result<()> {
        let now = self.steps();
        self.set_field(time, 0, Word::new(now / NANOSECONDS))?;
        self.set_field(time, 8, Word::new(now % NANOSECONDS / unit))
    }
}

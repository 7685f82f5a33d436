//! The C library, as glibc has it in the "C" locale. The machine's own library has what a comparison needs too.

mod ctype;
mod float_format;
mod input;
mod math;
mod numbers;
mod printf;
mod random;
mod scanf;
mod stdio;
mod stdlib;
mod string;
mod system;
mod varargs;

use std::ops::Range;

pub(super) use ctype::is_space;
pub(super) use numbers::{parse_float, parse_integer};
pub(super) use printf::Spec;
pub(super) use random::Random;
pub(super) use stdio::{Stdio, Stream};
pub(super) use stdlib::MAX_ALLOCATION;

use super::call::{Function, Result};
use super::process::Process;
use crate::Word;

pub(super) fn function(name: &str) -> Option<Function> {
    let headers = [
        stdio::function,
        printf::function,
        scanf::function,
        stdlib::function,
        numbers::function,
        string::function,
        ctype::function,
        math::function,
        varargs::function,
        system::function,
    ];
    headers.iter().find_map(|header| header(name))
}

/// The function that glibc's headers replace by `name`, and the arguments that they add. The checks of the `_chk`
/// forms are left out, since every access is checked anyway.
pub(super) fn usual_name(name: &str) -> (&str, Range<usize>) {
    if let Some(plain) = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk")) {
        let added = match plain {
            "printf" | "vprintf" => 0..1,
            "fprintf" | "vfprintf" | "dprintf" | "vdprintf" | "asprintf" | "vasprintf" => 1..2,
            "fgets" | "fread" | "fgets_unlocked" | "fread_unlocked" => 1..2,
            "sprintf" | "vsprintf" => 1..3,
            "snprintf" | "vsnprintf" => 2..4,
            "strcpy" | "stpcpy" | "strcat" | "explicit_bzero" => 2..3,
            "memcpy" | "mempcpy" | "memmove" | "memset" | "strncpy" | "stpncpy" | "strncat" | "read" => 3..4,
            "longjmp" => 0..0,
            _ => return (name, 0..0),
        };
        return (usual_name(plain).0, added);
    }
    let name = ["__isoc99_", "__isoc23_", "_IO_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let usual = match name.strip_suffix("_unlocked").unwrap_or(name) {
        "index" => "strchr",
        "rindex" => "strrchr",
        "imaxabs" => "llabs",
        name => name,
    };
    (usual, 0..0)
}

impl Process<'_> {
    /// Fills the variable at `address`, and tells whether the library has one of that name.
    pub(super) fn initialize_c_variable(&mut self, name: &str, address: Word) -> Result<bool> {
        let value = match name {
            "stdin" | "__stdinp" => self.file(Stream::Input)?,
            "stdout" | "__stdoutp" => self.file(Stream::Output)?,
            "stderr" | "__stderrp" => self.file(Stream::Error)?,
            "environ" | "__environ" => self.own_data("environment")?,
            "__libc_single_threaded" => return Ok(self.machine.initialize(address, 8, Word::new(1)).map(|()| true)?),
            _ => return Ok(matches!(name, "__dso_handle" | "__stack_chk_guard")),
        };
        self.initialize_fields(address, &[value]).map(|()| true)
    }
}

//! Running a whole program, with the common parts of glibc and libstdc++.
//!
//! | Module | Job |
//! |---|---|
//! | `process` | starts and ends the program, and serves its external calls |
//! | `link` | finds the function or the contents behind a declaration |
//! | `call` | the arguments and the result of a library function |
//! | `fields` | the program's memory, as library functions use it |
//! | `libc`, `cxx` | the libraries |

mod call;
mod cxx;
mod error;
mod fields;
mod libc;
mod link;
mod process;

use std::io::{BufRead, Write};

pub use error::{Cause, RunError, SourceFrame};
use planish_ir::Module;
use process::Process;

use crate::{Budget, Program};

/// All of the outside world that a program can reach.
pub struct Streams<'a> {
    /// Standard input.
    pub input: &'a mut dyn BufRead,
    /// Standard output. It is flushed before waiting for input, before each write to `error`, and at the end.
    pub output: &'a mut dyn Write,
    /// Standard error.
    pub error: &'a mut dyn Write,
}

/// Runs the constructors of `module`, its `main` and its destructors, and returns its exit status. `args` starts with
/// the program's name. The module must be valid IR.
///
/// ```
/// use planish_interpret::{Budget, Streams, run_program};
///
/// let text = "declare i32 @puts(ptr)
///     define i32 @main(i32 %argc, ptr %argv) {
///       %name = load ptr, ptr %argv
///       call i32 @puts(ptr %name)
///       ret i32 %argc
///     }";
/// let module = planish_text::parse(text.as_bytes(), "").unwrap();
/// let mut printed = Vec::new();
/// let streams = Streams { input: &mut std::io::empty(), output: &mut printed, error: &mut std::io::sink() };
/// assert_eq!(run_program(&module, &[b"hello"], streams, Budget::default()).unwrap(), 1);
/// assert_eq!(printed, b"hello\n");
/// ```
pub fn run_program(module: &Module, args: &[&[u8]], streams: Streams, budget: Budget) -> Result<u8, RunError> {
    let program = Program::for_running(module);
    let Streams { input, output, error } = streams;
    let mut process = Process::new(&program, Streams { input, output, error }, budget);
    process.run(args).map_err(|cause| RunError::new(cause, &process.machine))
}

//! How these commands report and end.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

/// The command that is running, which [`run_command`] sets.
static COMMAND: OnceLock<&str> = OnceLock::new();

/// Why the command ends before its jobs do.
pub(crate) enum Error {
    Message(String),
    /// Re-raise this signal after cleaning up.
    Signal(i32),
}

/// Ends as `run` says, in the name of `command`.
pub(crate) fn run_command(command: &'static str, run: impl FnOnce() -> Result<u8, Error>) -> ExitCode {
    COMMAND.get_or_init(|| command);
    match run() {
        Ok(status) => ExitCode::from(status),
        Err(Error::Message(message)) => {
            write_stderr(diagnostic(format_args!("error: {message}")));
            ExitCode::FAILURE
        }
        Err(Error::Signal(signal)) => {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::FAILURE
        }
    }
}

/// A line of our own, such as `planish-cc: error: ...`.
pub(crate) fn diagnostic(text: impl Display) -> String {
    format!("{}: {text}\n", COMMAND.get().unwrap_or(&"planish-cc"))
}

/// Turns an I/O error into "cannot `action`: why".
pub(crate) fn cannot(action: impl Display) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Message(format!("cannot {action}: {error}"))
}

/// Ignores a failure to write, as there is nowhere to report it.
pub(crate) fn write_stderr(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(cannot(format!("read {}", path.display())))
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    fs::write(path, contents).map_err(cannot(format!("write {}", path.display())))
}

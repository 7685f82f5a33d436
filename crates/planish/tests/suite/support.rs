//! Running the command.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `planish` with `input` on standard input.
pub fn planish(args: &[&str], input: impl AsRef<[u8]>) -> Run {
    planish_in(Path::new("."), args, input)
}

/// Runs `planish` in `folder`.
pub fn planish_in(folder: &Path, args: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_planish"));
    command.current_dir(folder);
    // A failing pass leaves its reproducer in the folder for temporary files.
    command.env("TMPDIR", env!("CARGO_TARGET_TMPDIR")).env_remove("RUST_BACKTRACE");
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A run that stops at its arguments reads no input.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap().into()
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, message: &str) -> Self {
        assert_eq!(self.status, Some(1), "{}", self.stderr);
        assert!(self.stderr.contains(message), "expected `{message}` in:\n{}", self.stderr);
        self
    }
}

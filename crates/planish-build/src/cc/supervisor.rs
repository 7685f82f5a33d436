//! Running jobs, forwarding signals to them, and removing temporary files.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc;

use rustix::process::Signal;
use signal_hook::consts::SIGCHLD;
use tempfile::TempDir;

use super::job::Job;
use super::terminal;
use crate::error::{Error, cannot, write};
use crate::process::{Signals, spawn, stop};

/// From this many bytes on, arguments go in a response file. Every system allows twice as many.
const RESPONSE_FILE_THRESHOLD: usize = 64 << 10;

/// Turns a fatal signal into [`Error::Signal`], so that destructors run before the process dies.
pub(super) struct Supervisor {
    temp_dir: TempDir,
    pub(super) signals: Signals,
}

impl Supervisor {
    pub(super) fn start() -> Result<Self, Error> {
        let signals = Signals::catch_fatal()?;
        let temp_dir = make_temp_dir().map_err(cannot("make a folder for temporary files"))?;
        Ok(Self { temp_dir, signals })
    }

    pub(super) fn end(mut self) -> Result<(), Error> {
        self.signals.check()
    }

    pub(super) fn temp_dir(&self) -> &Path {
        self.temp_dir.path()
    }

    /// The command that runs `job`.
    pub(super) fn command(&self, job: &Job) -> Result<Command, Error> {
        let mut command = Command::new(&job.program);
        if job.args.iter().map(|arg| arg.len() + size_of::<usize>()).sum::<usize>() < RESPONSE_FILE_THRESHOLD {
            command.args(&job.args);
        } else {
            let file = self.temp_dir().join("arguments");
            write(&file, job.response_file())?;
            command.arg(OsString::from_iter(["@".as_ref(), file.as_os_str()]));
        }
        Ok(command)
    }

    pub(super) fn run(&mut self, mut command: Command) -> Result<ExitStatus, Error> {
        self.wait(&mut spawn(&mut command)?)
    }

    /// Runs `command`, and keeps what it writes to standard error.
    pub(super) fn capture(&mut self, command: Command, stderr: Stderr) -> Result<Outcome, Error> {
        Captured::spawn(command, stderr)?.finish(self)
    }

    /// Waits for `child`, and passes on to it a signal that ends the command.
    fn wait(&mut self, child: &mut Child) -> Result<ExitStatus, Error> {
        let outcome = self.wait_until(|| child.try_wait().transpose());
        if let Err(Error::Signal(signal)) = outcome {
            stop(child, Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
        }
        outcome?.map_err(cannot("wait for a job"))
    }

    /// Copies standard input to a temporary file.
    pub(super) fn save_stdin(&mut self) -> Result<PathBuf, Error> {
        let path = self.temp_dir().join("stdin");
        let failed = cannot("save standard input");
        // On another thread, so that Ctrl-C ends the wait for a terminal.
        let (copy, (sender, receiver)) = (path.clone(), mpsc::channel());
        std::thread::spawn(move || {
            let _ = sender.send(File::create(copy).and_then(|mut file| io::copy(&mut io::stdin(), &mut file)));
            signal_hook::low_level::raise(SIGCHLD)
        });
        self.wait_until(|| receiver.try_recv().ok())?.map(|_| path).map_err(failed)
    }

    /// Polls once now, and again after each `SIGCHLD`.
    fn wait_until<T>(&mut self, mut poll: impl FnMut() -> Option<T>) -> Result<T, Error> {
        loop {
            if let Some(result) = poll() {
                return self.signals.check().map(|()| result);
            }
            self.signals.sleep(&[])?;
        }
    }
}

/// How a process ended, and what it wrote to standard error.
pub(super) struct Outcome {
    pub(super) status: ExitStatus,
    pub(super) messages: Vec<u8>,
}

/// What captures a process's standard error.
#[derive(Clone, Copy)]
pub(super) enum Stderr {
    Pipe,
    /// A terminal, if ours is one. Clang's driver chooses the colours and the width of all messages by looking at it.
    LikeOurs,
}

/// A process whose standard error is being collected. Dropping this ends it.
pub(super) struct Captured {
    child: Child,
    /// Until it ends.
    stderr: Option<File>,
    messages: Vec<u8>,
}

impl Captured {
    pub(super) fn spawn(mut command: Command, stderr: Stderr) -> Result<Self, Error> {
        let (reader, writer) = match matches!(stderr, Stderr::LikeOurs).then(terminal::like_stderr).flatten() {
            Some(ends) => ends,
            None => io::pipe().map(|(reader, writer)| (reader.into(), writer.into())).map_err(cannot("make a pipe"))?,
        };
        Ok(Self { child: spawn(command.stderr(writer))?, stderr: Some(reader.into()), messages: Vec::new() })
    }

    /// Collects messages until `other` can be read, which gives true, or until there are no more.
    pub(super) fn collect_until(
        &mut self,
        other: Option<BorrowedFd>,
        supervisor: &mut Supervisor,
    ) -> Result<bool, Error> {
        let mut buffer = [0; 4096];
        while let Some(stderr) = &mut self.stderr {
            match supervisor.signals.sleep(&Vec::from_iter([stderr.as_fd()].into_iter().chain(other)))? {
                // A pseudo-terminal reports its end as an error.
                Some(0) => match stderr.read(&mut buffer) {
                    Ok(0) | Err(_) => self.stderr = None,
                    Ok(count) => self.messages.extend(&buffer[..count]),
                },
                Some(_) => return Ok(true),
                None => {}
            }
        }
        Ok(false)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(super) fn take_messages(&mut self) -> Vec<u8> {
        mem::take(&mut self.messages)
    }

    pub(super) fn finish(&mut self, supervisor: &mut Supervisor) -> Result<Outcome, Error> {
        self.collect_until(None, supervisor)?;
        Ok(Outcome { status: supervisor.wait(&mut self.child)?, messages: self.take_messages() })
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        self.stderr = None;
        stop(&mut self.child, Signal::TERM);
    }
}

/// `clang -c` needs no temporary folder, so a `TMPDIR` that is missing or read-only must not stop us.
fn make_temp_dir() -> io::Result<TempDir> {
    const PREFIX: &str = "planish-cc-";
    TempDir::with_prefix(PREFIX).or_else(|error| {
        ["/tmp", "/var/tmp", "."]
            .into_iter()
            .find_map(|folder| TempDir::with_prefix_in(PREFIX, folder).ok())
            .ok_or(error)
    })
}

//! Running a program on a module: in a folder of its own, for a limited time, and leaving nothing behind.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use planish_api::Format;
use planish_ir::Module;
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Ended(ExitStatus),
    TimedOut,
    /// It was killed because Planish is to stop.
    Stopped,
}

/// Reads on from "the command".
impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended(status) => match status.code() {
                Some(code) => write!(out, "exits with status {code}"),
                None => write!(out, "is killed ({status})"),
            },
            Self::TimedOut => out.write_str("runs out of time"),
            Self::Stopped => out.write_str("is interrupted"),
        }
    }
}

/// A temporary folder with a module in it.
pub(crate) struct Scratch {
    folder: TempDir,
    module: PathBuf,
}

impl Scratch {
    pub(crate) fn new(module: &Module, format: Format) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("planish-test-").tempdir()?;
        let path = std::path::absolute(folder.path().join("module").with_extension(super::extension(format)))?;
        planish_api::write(module, &mut BufWriter::new(File::create(&path)?), format)?;
        Ok(Self { folder, module: path })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn module(&self) -> &Path {
        &self.module
    }
}

/// Runs programs until it is told to stop.
pub(crate) struct Runner {
    stop: Arc<AtomicBool>,
}

impl Runner {
    /// From now on, Ctrl-C and its like only stop this runner. The terminal does not signal its programs.
    pub(crate) fn new() -> io::Result<Self> {
        let stop = Arc::default();
        for signal in [
            SIGINT,
            SIGTERM,
            #[cfg(unix)]
            signal_hook::consts::SIGHUP,
        ] {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        Ok(Self { stop })
    }

    /// Once this is set, every run is killed.
    pub(crate) fn stop_flag(&self) -> &AtomicBool {
        &self.stop
    }

    /// Runs `command`, and then kills whatever it has left running.
    pub(crate) fn run(&self, command: &mut Command, limit: Duration) -> io::Result<Outcome> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?;
        let outcome = self.wait(&mut child, limit);
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::KILL,
        );
        let _ = child.kill();
        child.wait()?;
        outcome
    }

    fn wait(&self, child: &mut Child, limit: Duration) -> io::Result<Outcome> {
        let start = Instant::now();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(Outcome::Ended(status));
            }
            if self.stop.load(Relaxed) {
                return Ok(Outcome::Stopped);
            }
            if start.elapsed() >= limit {
                return Ok(Outcome::TimedOut);
            }
            thread::sleep((start.elapsed() / 16).clamp(Duration::from_micros(500), Duration::from_millis(50)));
        }
    }
}

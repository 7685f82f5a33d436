//! Running jobs, forwarding signals to them, and removing temporary files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

use super::job::Job;
use super::{Error, cannot};

/// From this many bytes on, arguments go in a response file. Every system allows twice as many.
const RESPONSE_FILE_THRESHOLD: usize = 64 << 10;

/// Turns a fatal signal into [`Error::Signal`], so that destructors run before the process dies.
pub(super) struct Supervisor {
    temp_dir: TempDir,
    signals: Signals,
}

impl Supervisor {
    pub(super) fn start() -> Result<Self, Error> {
        let ignored = ignored_signals();
        let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
        let signals = Signals::new(fatal.chain([SIGCHLD])).map_err(cannot("catch signals"))?;
        let temp_dir = TempDir::with_prefix("planish-cc-").map_err(cannot("make a folder for temporary files"))?;
        Ok(Self { temp_dir, signals })
    }

    pub(super) fn end(mut self) -> Result<(), Error> {
        self.check_signals()
    }

    pub(super) fn temp_dir(&self) -> &Path {
        self.temp_dir.path()
    }

    pub(super) fn check_signals(&mut self) -> Result<(), Error> {
        self.signals.pending().find(|&signal| signal != SIGCHLD).map_or(Ok(()), |signal| Err(Error::Signal(signal)))
    }

    /// Runs `job` to its end. `redirect` may change its standard streams.
    pub(super) fn run(&mut self, job: &Job, redirect: impl FnOnce(&mut Command)) -> Result<ExitStatus, Error> {
        let mut command = Command::new(&job.program);
        if job.args.iter().map(|arg| arg.len() + size_of::<usize>()).sum::<usize>() < RESPONSE_FILE_THRESHOLD {
            command.args(&job.args);
        } else {
            let file = self.temp_dir().join("arguments");
            fs::write(&file, job.response_file()).map_err(cannot(format!("write {}", file.display())))?;
            command.arg(OsString::from_iter(["@".as_ref(), file.as_os_str()]));
        }
        redirect(&mut command);
        self.wait(command.spawn().map_err(cannot(format!("run {}", job.program.display())))?)
    }

    /// Waits for `child`, and passes on to it a signal that ends the command.
    pub(super) fn wait(&mut self, mut child: Child) -> Result<ExitStatus, Error> {
        let outcome = self.wait_until(|| child.try_wait().transpose());
        if let (Err(Error::Signal(signal)), Ok(None)) = (&outcome, child.try_wait()) {
            let _ = kill_process(Pid::from_child(&child), Signal::from_named_raw(*signal).unwrap_or(Signal::TERM));
            let _ = child.wait();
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
                return self.check_signals().map(|()| result);
            }
            if let Some(signal) = self.signals.wait().find(|&signal| signal != SIGCHLD) {
                return Err(Error::Signal(signal));
            }
        }
    }
}

/// The mask of signals that were inherited as ignored, as under `nohup`. Only Linux gives it without `unsafe`;
/// elsewhere, leave `SIGHUP` alone.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.unwrap_or(1 << (SIGHUP - 1))
}

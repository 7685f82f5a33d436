//! Waiting for child processes and their pipes, while watching for signals.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::{env, fs};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::error::{Error, cannot};

pub(crate) struct Signals(SignalDelivery<UnixStream, SignalOnly>);

impl Signals {
    /// Turns a fatal signal into [`Error::Signal`], so that destructors run before the process dies.
    pub(crate) fn catch_fatal() -> Result<Self, Error> {
        let ignored = ignored_signals();
        Self::catch([SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0))
    }

    /// Notices only that a child has ended.
    pub(crate) fn of_children() -> Result<Self, Error> {
        Self::catch([].into_iter())
    }

    fn catch(fatal: impl Iterator<Item = i32>) -> Result<Self, Error> {
        UnixStream::pair()
            .and_then(|(reader, writer)| SignalDelivery::with_pipe(reader, writer, SignalOnly, fatal.chain([SIGCHLD])))
            .map(Self)
            .map_err(cannot("catch signals"))
    }

    pub(crate) fn check(&mut self) -> Result<(), Error> {
        self.0.pending().find(|&signal| signal != SIGCHLD).map_or(Ok(()), |signal| Err(Error::Signal(signal)))
    }

    /// Sleeps until there is a signal, or one of `files` can be read. Returns the index of the first that can.
    pub(crate) fn sleep(&mut self, files: &[BorrowedFd]) -> Result<Option<usize>, Error> {
        let signals = self.0.get_read().as_fd();
        let mut polled: Vec<_> = files.iter().chain([&signals]).map(|file| PollFd::new(file, PollFlags::IN)).collect();
        match poll(&mut polled, None) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(cannot("wait for a job")(error.into())),
        }
        let readable = polled[..files.len()].iter().position(|file| !file.revents().is_empty());
        self.check().map(|()| readable)
    }
}

/// The mask of signals that were inherited as ignored, as under `nohup`. Only Linux gives it without `unsafe`;
/// elsewhere, leave `SIGHUP` alone.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.unwrap_or(1 << (SIGHUP - 1))
}

pub(crate) fn spawn(command: &mut Command) -> Result<Child, Error> {
    command.spawn().map_err(cannot(format!("run {}", command.get_program().display())))
}

/// LLVM allocates many small objects, and glibc's allocator needs these settings to keep up. The user's own win.
pub(crate) fn tune_malloc(llvm_tool: &mut Command) {
    const TUNABLES: &str = "GLIBC_TUNABLES";
    const FAST_MALLOC: &str = "glibc.malloc.tcache_count=65535:glibc.malloc.top_pad=0x1000000:glibc.malloc.hugetlb=1";
    llvm_tool.envs(env::var_os(TUNABLES).is_none().then_some((TUNABLES, FAST_MALLOC)));
}

/// Ends `child` with `signal`, unless it has ended.
pub(crate) fn stop(child: &mut Child, signal: Signal) {
    if let Ok(None) = child.try_wait() {
        let _ = kill_process(Pid::from_child(child), signal);
        let _ = child.wait();
    }
}

/// Lets children inherit `file`, and returns the path by which they can open it.
pub(crate) fn share(file: impl AsFd) -> Result<PathBuf, Error> {
    fcntl_setfd(&file, FdFlags::empty()).map_err(|error| cannot("pass a file to a job")(error.into()))?;
    Ok(format!("/dev/fd/{}", file.as_fd().as_raw_fd()).into())
}

//! The pass plugin through which clang calls Planish, and this side of the talk with it.

// `build.rs` compiles these two into the plugin. They are named here to be formatted, linted and tested.
#[cfg(test)]
mod guest;
#[cfg(test)]
mod llvm;
mod protocol;

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};

use super::contains;
use super::instrumentation::Instrumentation;
use super::supervisor::{Captured, Outcome, Stderr, Supervisor};
use crate::error::{Error, cannot, write};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin"));

/// The library, where the next clang that is started can load it.
pub(super) struct Plugin {
    folder: PathBuf,
    path: PathBuf,
    memory_file: Option<OwnedFd>,
}

impl Plugin {
    /// `folder` must be private.
    pub(super) fn new(folder: &Path) -> Result<Self, Error> {
        let memory_file = memory_file();
        let path = memory_file.as_ref().map_or_else(|| folder.join("plugin"), path_of);
        if memory_file.is_none() {
            write(&path, LIBRARY)?;
        }
        Ok(Self { folder: folder.into(), path, memory_file })
    }

    /// The options of `clang -cc1` that put the plugin in the place of LLVM's passes.
    pub(super) fn options(&self) -> [String; 3] {
        // At -O0 Planish runs only for the user's passes, which would skip `optnone` functions.
        [format!("-fpass-plugin={}", self.path.display()), "-disable-llvm-passes".into(), "-disable-O0-optnone".into()]
    }

    /// Starts `clang`, which has the [options](Self::options).
    pub(super) fn start(self, mut clang: Command, stderr: Stderr) -> Result<Session, Error> {
        let pipe = || io::pipe().map_err(cannot("make a pipe"));
        let ((requests, their_requests), (their_answers, answers)) = (pipe()?, pipe()?);
        for file in self.memory_file.iter().map(AsFd::as_fd).chain([their_requests.as_fd(), their_answers.as_fd()]) {
            fcntl_setfd(file, FdFlags::empty()).map_err(io::Error::from).map_err(cannot("pass a pipe to clang"))?;
        }
        clang.env(protocol::FOLDER, &self.folder);
        clang.env(protocol::REQUESTS, path_of(&their_requests)).env(protocol::ANSWERS, path_of(&their_answers));
        let clang = Captured::spawn(clang, stderr)?;
        Ok(Session { answers, requests, clang, folder: self.folder })
    }
}

/// The folder for temporary files may forbid loading code, so memory is the first choice.
#[cfg(target_os = "linux")]
fn memory_file() -> Option<OwnedFd> {
    let mut file = std::fs::File::from(rustix::fs::memfd_create("planish", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
    file.write_all(LIBRARY).ok().map(|()| file.into())
}

#[cfg(not(target_os = "linux"))]
fn memory_file() -> Option<OwnedFd> {
    None
}

fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/dev/fd/{}", descriptor.as_raw_fd()).into()
}

/// Whether clang ended because it cannot load plugins, or lacks what ours needs.
pub(super) fn failed_to_load(clang: &Outcome) -> bool {
    !clang.status.success() && contains(&clang.messages, "unable to load plugin")
}

/// A running clang with the plugin. Dropping this ends it.
pub(super) struct Session {
    answers: PipeWriter,
    requests: PipeReader,
    pub(super) clang: Captured,
    folder: PathBuf,
}

impl Session {
    /// Waits until clang has loaded the plugin. Returns false if it ends instead.
    pub(super) fn wait_for_load(&mut self, supervisor: &mut Supervisor) -> Result<bool, Error> {
        Ok(self.next_request(supervisor)?.is_some())
    }

    /// Lets the front end run, and waits for its module. Returns false if clang ends instead.
    pub(super) fn wait_for_module(
        &mut self,
        instrumentation: &Instrumentation,
        supervisor: &mut Supervisor,
    ) -> Result<bool, Error> {
        let Instrumentation { before, after, profile_file, llvm_options } = instrumentation;
        let (before, after) = (before.join(","), after.join(","));
        // Planish has verified its module, which reading it would otherwise do again.
        let fixed = [before.as_ref(), after.as_ref(), &**profile_file, "-disable-auto-upgrade-debug-info".as_ref()];
        let strings = fixed.into_iter().chain(llvm_options.iter().map(AsRef::as_ref));
        let settings: Vec<_> = strings.flat_map(|string| [string.as_bytes(), b"\0"]).collect();
        write(&self.folder.join(protocol::SETTINGS), settings.concat())?;
        Ok(self.resume(supervisor)? == Some(protocol::OPTIMIZE))
    }

    /// Lets the code generator run on the optimized module, until clang ends.
    pub(super) fn generate_code(&mut self, supervisor: &mut Supervisor) -> Result<(), Error> {
        self.resume(supervisor).map(drop)
    }

    fn resume(&mut self, supervisor: &mut Supervisor) -> Result<Option<u8>, Error> {
        loop {
            // If clang has died, its status tells.
            let _ = self.answers.write_all(b".");
            match self.next_request(supervisor)? {
                // After a crash, the driver preprocesses the source for its report.
                Some(protocol::LOADED) => {}
                request => return Ok(request),
            }
        }
    }

    fn next_request(&mut self, supervisor: &mut Supervisor) -> Result<Option<u8>, Error> {
        let mut request = [0];
        let is_readable = self.clang.collect_until(Some(self.requests.as_fd()), supervisor)?;
        Ok((is_readable && self.requests.read_exact(&mut request).is_ok()).then_some(request[0]))
    }
}

/// The module before Planish, and after it.
pub(super) fn module_paths(folder: &Path) -> [PathBuf; 2] {
    [protocol::RAW_MODULE, protocol::OPTIMIZED_MODULE].map(|name| folder.join(name))
}

//! The plugin through which clang and the linker call Planish, and this side of the talk with it.

// `build.rs` compiles these three into the plugin. They are named here to be formatted, linted and tested.
#[cfg(test)]
mod guest;
#[cfg(test)]
mod linker;
#[cfg(test)]
mod llvm;
pub(super) mod protocol;

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::contains;
use super::instrumentation::Instrumentation;
use super::job::Job;
use super::supervisor::{Captured, Outcome, Stderr, Supervisor};
use crate::error::{Error, cannot, write};
use crate::process::{share, tune_malloc};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin"));

/// The library, where the next program that is started can load it.
pub(super) struct Plugin {
    folder: PathBuf,
    pub(super) path: PathBuf,
    /// Open until that program starts.
    _memory_file: Option<OwnedFd>,
}

impl Plugin {
    /// `folder` must be private.
    pub(super) fn new(folder: &Path) -> Result<Self, Error> {
        let memory_file = memory_file();
        let path = memory_file.as_ref().map_or_else(|| Ok(folder.join("plugin")), share)?;
        if memory_file.is_none() {
            write(&path, LIBRARY)?;
        }
        Ok(Self { folder: folder.into(), path, _memory_file: memory_file })
    }

    /// The options of `clang -cc1` that put the plugin in the place of LLVM's passes.
    pub(super) fn options(&self, has_user_passes: bool, writes_lto_object: bool) -> Vec<String> {
        let mut options = vec![format!("-fpass-plugin={}", self.path.display()), "-disable-llvm-passes".into()];
        // The user's passes would skip `optnone` functions.
        options.extend(has_user_passes.then(|| "-disable-O0-optnone".into()));
        // Clang calls a plugin only on its way to the code generator, so the plugin writes the bitcode.
        options.extend(writes_lto_object.then(|| "-emit-obj".into()));
        options
    }

    /// Starts the `host`, which has been told to load the plugin.
    pub(super) fn start(self, mut host: Command, stderr: Stderr) -> Result<Session, Error> {
        let pipe = || io::pipe().map_err(cannot("make a pipe"));
        let ((requests, their_requests), (their_answers, answers)) = (pipe()?, pipe()?);
        host.env(protocol::FOLDER, &self.folder);
        host.env(protocol::REQUESTS, share(&their_requests)?).env(protocol::ANSWERS, share(&their_answers)?);
        tune_malloc(&mut host);
        let host = Captured::spawn(host, stderr)?;
        Ok(Session { answers, requests, host, folder: self.folder })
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

/// Whether clang ended because it cannot load plugins, or lacks what ours needs.
pub(super) fn failed_to_load(clang: &Outcome) -> bool {
    !clang.status.success() && contains(&clang.messages, "unable to load plugin")
}

/// A running clang or linker with the plugin. Dropping this ends it.
pub(super) struct Session {
    answers: PipeWriter,
    requests: PipeReader,
    pub(super) host: Captured,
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
        job: &Job,
        instrumentation: &Instrumentation,
        supervisor: &mut Supervisor,
    ) -> Result<bool, Error> {
        let Instrumentation { before, after, profile_file, llvm_options } = instrumentation;
        let (before, after) = (before.join(","), after.join(","));
        let output = if job.writes_lto_object() { protocol::BITCODE } else { "" };
        // Planish has verified its module, which reading it would otherwise do again.
        let fixed = [
            before.as_ref(),
            after.as_ref(),
            &**profile_file,
            output.as_ref(),
            "-disable-auto-upgrade-debug-info".as_ref(),
        ];
        let strings = fixed.into_iter().chain(llvm_options.iter().map(AsRef::as_ref));
        let settings: Vec<_> = strings.flat_map(|string| [string.as_bytes(), b"\0"]).collect();
        write(&self.folder.join(protocol::SETTINGS), settings.concat())?;
        Ok(self.resume(supervisor)? == Some(protocol::OPTIMIZE))
    }

    /// Lets the code generator run on the optimized module, until clang ends.
    pub(super) fn generate_code(&mut self, supervisor: &mut Supervisor) -> Result<(), Error> {
        self.resume(supervisor).map(drop)
    }

    /// The linker's next request and its message, or `None` if it ends instead.
    pub(super) fn next_message(&mut self, supervisor: &mut Supervisor) -> Result<Option<(u8, Vec<u8>)>, Error> {
        Ok(self.next_request(supervisor)?.and_then(|kind| Some((kind, protocol::receive(&mut self.requests).ok()?))))
    }

    pub(super) fn answer(&mut self, fields: &[impl AsRef<[u8]>]) {
        // If the linker has died, its status tells.
        let _ = self.answers.write_all(b".").and_then(|()| protocol::send(&mut self.answers, fields));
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
        let is_readable = self.host.collect_until(Some(self.requests.as_fd()), supervisor)?;
        Ok((is_readable && self.requests.read_exact(&mut request).is_ok()).then_some(request[0]))
    }
}

/// The module before Planish, and after it.
pub(super) fn module_paths(folder: &Path) -> [PathBuf; 2] {
    [protocol::RAW_MODULE, protocol::OPTIMIZED_MODULE].map(|name| folder.join(name))
}

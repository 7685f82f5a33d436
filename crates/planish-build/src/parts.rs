//! Optimizing a module and generating its code: Planish cuts it into parts, and a code generator starts on each part as
//! soon as that is written and a core is free.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

use crate::error::{Error, cannot};
use crate::jobserver::Threads;
use crate::process::{Signals, share, spawn, stop, tune_malloc};

/// A module that `planish --split` has written.
pub(crate) struct Part {
    pub(crate) path: PathBuf,
    /// Its line of `--list-parts`.
    description: String,
}

impl Part {
    /// Where its code goes.
    pub(crate) fn object(&self) -> PathBuf {
        self.path.with_added_extension("o")
    }

    /// What the module says of its target under `key`, such as `triple`.
    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.description.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }
}

/// What could not be done, and why. The tool has given its own reasons.
pub(crate) struct Failure {
    pub(crate) action: &'static str,
    pub(crate) reason: String,
}

/// Runs `planish`, whose options include `--split`, and the `generator` of each part. The parts are named after `stem`.
/// The cores of `threads` are Planish's until it writes the first.
pub(crate) fn compile(
    mut planish: Command,
    stem: &Path,
    mut generator: impl FnMut(&Part) -> Result<Command, Error>,
    mut threads: Threads<'_>,
    signals: &mut Signals,
) -> Result<Result<Vec<Part>, Failure>, Error> {
    let (reader, writer) = io::pipe().map_err(cannot("make a pipe"))?;
    planish.arg(OsString::from_iter(["--list-parts=".as_ref(), share(&writer)?.as_os_str()])).arg("-o").arg(stem);
    let mut running = vec![Running::start(planish, "optimize")?];
    drop(writer);

    let mut list = List { stem, reader: Some(reader), text: Vec::new(), count: 0 };
    let (mut waiting, mut started) = (VecDeque::new(), Vec::new());
    loop {
        if let Some(failure) = reap(&mut running)? {
            return signals.check().map(|()| Err(failure));
        }
        while !waiting.is_empty()
            && threads.grow_to(running.len() + 1)
            && let Some(part) = waiting.pop_front()
        {
            let mut command = generator(&part)?;
            tune_malloc(&mut command);
            running.push(Running::start(command, "generate code for")?);
            started.push(part);
        }
        if list.count > 0 {
            threads.shrink_to(running.len());
        }
        if running.is_empty() && list.reader.is_none() {
            break;
        }
        if signals.sleep(list.reader.as_ref().map(AsFd::as_fd).as_slice())?.is_some() {
            waiting.extend(list.read());
        }
    }
    let no_module = || Failure { action: "optimize", reason: "PLANISH_FLAGS made Planish write no module".into() };
    Ok(if started.is_empty() { Err(no_module()) } else { Ok(started) })
}

/// The pipe on which Planish announces each part.
struct List<'a> {
    stem: &'a Path,
    /// Until it ends.
    reader: Option<PipeReader>,
    /// The start of the next line.
    text: Vec<u8>,
    count: usize,
}

impl List<'_> {
    /// The parts that one read tells of.
    fn read(&mut self) -> Vec<Part> {
        let (mut buffer, mut parts) = ([0; 4096], Vec::new());
        match self.reader.as_mut().map(|reader| reader.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => self.text.extend(&buffer[..length]),
            _ => self.reader = None,
        }
        while let Some(end) = memchr::memchr(b'\n', &self.text) {
            let description = String::from_utf8_lossy(self.text.drain(..=end).as_slice()).into_owned();
            parts.push(Part { path: self.stem.with_added_extension(self.count.to_string()), description });
            self.count += 1;
        }
        parts
    }
}

/// Dropping this ends the process.
struct Running {
    child: Child,
    program: PathBuf,
    action: &'static str,
}

impl Running {
    fn start(mut command: Command, action: &'static str) -> Result<Self, Error> {
        Ok(Self { child: spawn(command.stdin(Stdio::null()))?, program: command.get_program().into(), action })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        stop(&mut self.child, Signal::TERM);
    }
}

/// Removes the processes that have ended, up to the first that has failed.
fn reap(running: &mut Vec<Running>) -> Result<Option<Failure>, Error> {
    for index in (0..running.len()).rev() {
        let Some(status) = running[index].child.try_wait().map_err(cannot("wait for a job"))? else { continue };
        let ended = running.remove(index);
        if !status.success() {
            let name = ended.program.file_name().unwrap_or_default().display();
            return Ok(Some(Failure { action: ended.action, reason: format!("{name} ended with {status}") }));
        }
    }
    Ok(None)
}

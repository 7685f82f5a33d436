//! Capturing standard error through a pseudo-terminal, so that `isatty` gives the same answer.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

/// Runs `command`, and returns what it wrote to standard error. That is a terminal if ours is one, since clang's
/// driver chooses the colours and the width of every job's messages by looking at it.
pub(super) fn capture_stderr(mut command: Command) -> io::Result<(ExitStatus, Vec<u8>)> {
    let (reader, writer) = match io::stderr().is_terminal().then(pseudo_terminal) {
        Some(Ok(ends)) => ends,
        _ => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
    };
    let mut child = command.stderr(writer).spawn()?;
    // The command holds the write end, which must close for the read to reach end of file.
    drop(command);
    let mut text = Vec::new();
    match File::from(reader).read_to_end(&mut text) {
        // A pseudo-terminal reports end of file as `EIO`.
        Err(error) if error.raw_os_error() != Some(rustix::io::Errno::IO.raw_os_error()) => Err(error),
        _ => Ok((child.wait()?, text)),
    }
}

/// The reading and the writing end of a terminal that has the size of ours and changes no byte.
fn pseudo_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let reader = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    pty::grantpt(&reader)?;
    pty::unlockpt(&reader)?;
    let name = pty::ptsname(&reader, Vec::new())?;
    let writer = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    let mut settings = termios::tcgetattr(&writer)?;
    settings.make_raw();
    termios::tcsetattr(&writer, OptionalActions::Now, &settings)?;
    termios::tcsetwinsize(&writer, termios::tcgetwinsize(io::stderr())?)?;
    Ok((reader, writer))
}

//! A long run shows its progress on a terminal, and only there.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use tempfile::TempDir;

/// A terminal: the end that shows what was written, and the end that a program writes to.
fn terminal() -> (File, Stdio) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap();
    let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
    (screen.into(), rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty()).unwrap().into())
}

/// What `screen` shows up to `end`, or else until the program has gone.
fn watch(screen: &mut impl Read, end: Option<&str>) -> String {
    let (mut shown, mut byte) = (String::new(), [0]);
    while !end.is_some_and(|end| shown.ends_with(end)) && screen.read_exact(&mut byte).is_ok() {
        shown.push(byte[0].into());
    }
    shown
}

/// A run that lasts as long as we like, since one of its passes writes a picture to a pipe.
struct Stalled {
    child: Child,
    folder: TempDir,
}

impl Stalled {
    fn start(stderr: Stdio, variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in.ll"), "define void @f() { ret void }").unwrap();
        assert!(Command::new("mkfifo").arg(folder.path().join(".f.dot")).status().unwrap().success());
        let mut command = Command::new(env!("CARGO_BIN_EXE_planish"));
        command.args(["in.ll", "-o", "out.bc", "-p=dot-cfg"]).current_dir(&folder).stderr(stderr);
        command.env("TERM", "xterm").env_remove("MAKEFLAGS").envs(variables.iter().copied());
        Self { child: command.spawn().unwrap(), folder }
    }

    fn release(&self) {
        assert!(fs::read_to_string(self.folder.path().join(".f.dot")).unwrap().contains("digraph"));
    }

    fn wait(mut self) {
        assert!(self.child.wait().unwrap().success());
    }
}

#[test]
fn progress_is_shown_only_to_someone_who_can_see_it() {
    let mut piped = Stalled::start(Stdio::piped(), &[]);
    let unfit = [("TERM", "dumb"), ("MAKEFLAGS", "-j2 --jobserver-auth=3,4")].map(|variable| {
        let (screen, stderr) = terminal();
        (screen, Stalled::start(stderr, &[variable]))
    });
    let (mut screen, stderr) = terminal();
    let watched = Stalled::start(stderr, &[]);

    assert!(watch(&mut screen, Some("stage 1 of 1")).ends_with("\rplanish: running passes, stage 1 of 1"));
    watched.release();
    // The line makes way for a message, and is gone at the end.
    let rest = watch(&mut screen, None);
    assert!(rest.contains("\r\x1b[KWriting '.f.dot'...\r\n"), "{rest:?}");
    assert!(rest.ends_with("...\r\n") || rest.ends_with("\r\x1b[K"), "{rest:?}");
    watched.wait();

    // The others have run for longer.
    piped.release();
    assert_eq!(watch(piped.child.stderr.as_mut().unwrap(), None), "Writing '.f.dot'...\n");
    piped.wait();
    for (mut screen, run) in unfit {
        run.release();
        assert_eq!(watch(&mut screen, None), "Writing '.f.dot'...\r\n");
        run.wait();
    }
}

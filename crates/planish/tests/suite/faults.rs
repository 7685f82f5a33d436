//! Everyday faults: a full disk, a closed pipe, Ctrl-C, and an output that is no plain file.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::support::Run;

const OLD: &str = "precious";

/// A folder with a module `in.ll`, whose text and picture overflow any pipe, and a file `old`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let stores: String = (0..5000).map(|number| format!("store volatile i32 {number}, ptr %p\n")).collect();
        fs::write(folder.path("in.ll"), format!("define void @f(ptr %p) {{\n{stores}ret void\n}}\n")).unwrap();
        fs::write(folder.path("old"), OLD).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    /// A shell in which `$PLANISH` is the command.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.0).env("PLANISH", env!("CARGO_BIN_EXE_planish"));
        shell.env("TMPDIR", self.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        shell
    }

    fn run(&self, script: &str) -> Run {
        self.shell(script).output().unwrap().into()
    }

    #[track_caller]
    fn assert_holds(&self, expected: &[&str]) {
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().map(|file| file.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, expected);
    }

    #[track_caller]
    fn assert_untouched(&self) {
        self.assert_holds(&["in.ll", "old"]);
        assert_eq!(self.read("old"), OLD);
    }
}

fn is_whole(text: &str) -> bool {
    text.contains("define void @f") && text.ends_with("ret void\n}\n")
}

/// A limit on the size of files stands in for the disk: a write gets part of the way, and then fails.
#[test]
fn a_full_disk_leaves_no_partial_file() {
    let folder = Folder::new();
    let tasks = [
        "in.ll -o old",
        "in.ll -S -o old",
        "in.ll -S -o new",
        "in.ll -disable-output -p=dot-cfg",
        "--new-plugin plugins/mine",
    ];
    for task in tasks {
        folder.run(&format!(r#"ulimit -f 1; "$PLANISH" {task}"#)).fails_with("cannot write").fails_with("too large");
        folder.assert_untouched();
    }
}

#[test]
fn a_plugin_keeps_its_source_if_an_update_fills_the_disk() {
    let folder = Folder::new();
    let contents = || folder.run("find mine -type f -exec cksum {} + | sort").succeeds().stdout;
    folder.run(r#""$PLANISH" --new-plugin mine"#).succeeds();
    let before = contents();
    folder.run(r#"ulimit -f 1; "$PLANISH" --update-plugin mine"#).fails_with("too large");
    assert_eq!(contents(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error_for_the_module_and_none_for_a_report() {
    let folder = Folder::new();
    for task in ["in.ll -o /dev/full", "in.ll >/dev/full", "in.ll -S >/dev/full", "--print-passes >/dev/full"] {
        folder.run(&format!(r#""$PLANISH" {task}"#)).fails_with("cannot write").fails_with("No space left");
    }
    assert!(is_whole(&folder.run(r#""$PLANISH" in.ll -S -p=dce -time-passes 2>/dev/full"#).succeeds().stdout));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new();
    for task in ["-S", "-S -o /dev/stdout", "-o old -p=dce -print-before-all 3>&1 1>&2 2>&3"] {
        let mut child = folder.shell(&format!(r#"exec "$PLANISH" in.ll {task}"#)).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let run = Run::from(child.wait_with_output().unwrap());
        assert_eq!((run.status, &*run.stderr), (Some(1), ""), "{task}");
        folder.assert_untouched();
    }
}

/// `planish-pass` tests a signal that comes while the file is being written.
#[test]
fn ctrl_c_ends_the_run_by_its_signal() {
    let folder = Folder::new();
    let mut child = folder.shell(r#"exec "$PLANISH" -o old -p=dce -print-before-all"#).spawn().unwrap();
    child.stdin.take().unwrap().write_all(folder.read("in.ll").as_bytes()).unwrap();
    // It is now among its passes, and stays there while nobody reads what they print.
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    // A job that a script starts in the background ignores the first, and then the second must end it.
    for signal in [Signal::INT, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert!(child.wait().unwrap().signal().is_some());
    folder.assert_untouched();
}

#[test]
fn permissions_are_respected() {
    let folder = Folder::new();
    // Root may write anywhere, so it runs a copy as nobody.
    folder.run(r#"cp "$PLANISH" planish && cp old locked"#).succeeds();
    let run = |task: &str| {
        let mut shell = folder.shell(&format!("./planish {task}"));
        if geteuid().is_root() {
            shell.uid(65534).gid(65534);
        }
        Run::from(shell.output().unwrap())
    };
    for (name, mode) in [("planish", 0o755), ("in.ll", 0o644), ("old", 0o666), ("locked", 0o444), (".", 0o555)] {
        folder.set_mode(name, mode);
    }
    run("in.ll -o new").fails_with("cannot write new: Permission denied (os error 13)\n");
    run("in.ll -disable-output -p=dot-cfg").fails_with("cannot write `.f.dot`: Permission denied");
    run("--new-plugin mine").fails_with("cannot write mine: Permission denied");
    // As with `>`, it is the file's own permission that counts.
    run("in.ll -S -o old").succeeds();
    assert!(is_whole(&folder.read("old")));
    folder.set_mode(".", 0o777);
    run("in.ll -o locked").fails_with("cannot write locked: Permission denied");
    assert_eq!(folder.read("locked"), OLD);
    folder.assert_holds(&["in.ll", "locked", "old", "planish"]);
}

#[test]
fn an_old_file_keeps_its_mode_and_a_new_one_follows_the_umask() {
    let folder = Folder::new();
    folder.set_mode("old", 0o604);
    folder.run(r#"umask 027; "$PLANISH" in.ll -o old && "$PLANISH" in.ll -o new"#).succeeds();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("old"), mode("new")), (0o604, 0o640));
}

#[test]
fn an_output_that_cannot_be_a_file_is_an_error() {
    let folder = Folder::new();
    for (output, cause) in [(".", "Is a directory"), ("missing/new", "No such file"), ("old/new", "Not a directory")] {
        folder.run(&format!(r#""$PLANISH" in.ll -o {output}"#)).fails_with(&format!("cannot write {output}: {cause}"));
        folder.assert_untouched();
    }
}

#[test]
fn devices_and_pipes_are_written_to_as_they_are() {
    let folder = Folder::new();
    let kind = |path| fs::metadata(folder.path(path)).unwrap().file_type();
    assert_eq!(folder.run(r#""$PLANISH" in.ll -o /dev/null"#).succeeds().stdout, "");
    assert!(kind("/dev/null").is_char_device());

    assert!(is_whole(&folder.run(r#"mkfifo pipe; "$PLANISH" in.ll -S -o pipe & cat pipe; wait $!"#).succeeds().stdout));
    assert!(kind("pipe").is_fifo());
    assert!(is_whole(&folder.run(r#""$PLANISH" in.ll -S -o /dev/fd/3 3>&1"#).succeeds().stdout));

    folder.run(r#""$PLANISH" in.ll -S -o /dev/stdout >>old"#).succeeds();
    assert!(folder.read("old").strip_prefix(OLD).is_some_and(is_whole));
}

#[test]
fn a_descriptor_keeps_its_contents_and_its_position() {
    let folder = Folder::new();
    folder.run("ln -s /dev/fd/3 link; ln -s /dev/fd descriptors").succeeds();
    let names = ["/dev/fd/3", "/proc/self/fd/3", "/proc/thread-self/fd/3", "/dev/../dev/fd/3", "link", "descriptors/3"];
    for name in names.into_iter().chain(["/dev/stdout >&3", "/dev/stderr 2>&3", "/dev/stdin <&3"]) {
        for redirection in [">", ">>"] {
            let commands = format!(r#"echo before >&3; "$PLANISH" in.ll -S -o {name}; echo after >&3"#);
            folder.run(&format!("rm -f log; {{ {commands}; }} 3{redirection}log")).succeeds();
            let log = folder.read("log");
            let module = log.strip_prefix("before\n").and_then(|rest| rest.strip_suffix("after\n"));
            assert!(module.is_some_and(is_whole), "{name} with {redirection}");
        }
    }

    folder.run(r#""$PLANISH" in.ll -S -o /dev/fd/3 3<old"#).fails_with("cannot write /dev/fd/3");
    folder.run(r#""$PLANISH" in.ll -S -o /dev/fd/99"#).fails_with("file descriptor 99 is not open");
    assert_eq!(folder.read("old"), OLD);

    // This one is the shell's.
    folder.run(r#"exec 3>>old; "$PLANISH" in.ll -S -o /proc/$$/fd/3 && echo after >&3"#).succeeds();
    assert!(folder.read("old").strip_prefix(OLD).and_then(|rest| rest.strip_suffix("after\n")).is_some_and(is_whole));
}

#[test]
fn a_symbolic_link_is_followed_and_stays() {
    let folder = Folder::new();
    fs::create_dir(folder.path("links")).unwrap();
    for (link, target) in [("near", "../old"), ("far", "near"), ("dangling", "../new"), ("circle", "circle")] {
        symlink(target, folder.path("links").join(link)).unwrap();
    }
    for (link, target) in [("links/far", "old"), ("links/dangling", "new")] {
        folder.run(&format!(r#""$PLANISH" in.ll -S -o {link}"#)).succeeds();
        assert!(folder.path(link).is_symlink() && is_whole(&folder.read(target)));
    }
    folder.run(r#""$PLANISH" in.ll -o links/circle"#).fails_with("symbolic links");
    assert!(folder.path("links/circle").is_symlink());
}

#[cfg(all(target_os = "linux", not(feature = "system-allocator")))]
#[test]
fn a_limit_on_memory_suffices_for_a_small_module_and_is_an_error_for_a_vast_one() {
    let folder = Folder::new();
    assert!(is_whole(&folder.run(r#"ulimit -v 400000; "$PLANISH" in.ll -p=dce -S --threads=64"#).succeeds().stdout));
    folder.run(r#"ulimit -v 400000; "$PLANISH" /dev/zero -o old"#).fails_with("out of memory");
    folder.assert_untouched();
}

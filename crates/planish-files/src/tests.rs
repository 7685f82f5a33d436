use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, thread};

use rustix::process::{Signal, getpid, kill_process};

use super::*;

const TARGET: &str = "PLANISH_TEST_TARGET";

/// Runs `write` on a file that says "old", in a process that a signal must end. Returns what the file then says.
fn ended_by(signal: Signal, write: fn(&Path) -> io::Result<()>) -> String {
    if let Some(target) = env::var_os(TARGET) {
        write(target.as_ref()).unwrap();
        await_end();
    }
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("out");
    fs::write(&target, "old").unwrap();
    let mut this_test = Command::new(env::current_exe().unwrap());
    this_test.args(["--exact", thread::current().name().unwrap()]).env(TARGET, &target);
    assert_eq!(this_test.output().unwrap().status.signal(), Some(signal.as_raw()));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "something was left behind");
    fs::read_to_string(target).unwrap()
}

/// A signal may go to another thread, a moment later.
fn await_end() -> ! {
    thread::sleep(std::time::Duration::from_secs(60));
    panic!("the signal was lost");
}

fn half_then(signal: Signal) -> impl Fn(&mut dyn Write) -> io::Result<()> {
    move |file| {
        file.write_all(b"half")?;
        kill_process(getpid(), signal)?;
        await_end()
    }
}

#[test]
fn a_process_that_is_killed_as_it_writes_leaves_nothing() {
    assert_eq!(ended_by(Signal::KILL, |target| write_file(target, half_then(Signal::KILL))), "old");
}

#[test]
fn so_it_is_without_nameless_files() {
    assert_eq!(ended_by(Signal::KILL, |target| replace_by_draft(target, None, &half_then(Signal::KILL))), "old");
}

#[test]
fn a_signal_waits_for_the_last_step() {
    let write = |target: &Path| {
        uninterrupted(|| {
            fs::write(target, "half")?;
            kill_process(getpid(), Signal::TERM)?;
            fs::write(target, "whole")
        })
    };
    assert_eq!(ended_by(Signal::TERM, write), "whole");
}

#[test]
fn each_way_of_writing_gives_the_new_contents_and_no_more() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("out");
    for new in ["", "short", "longer than it was"] {
        let fill = |file: &mut dyn Write| file.write_all(new.as_bytes());
        let ways: [&dyn Fn() -> io::Result<()>; 3] =
            [&|| write_file(&target, fill), &|| replace_by_draft(&target, None, &fill), &|| {
                overwrite(&mut File::options().write(true).open(&target)?, &fill)
            }];
        for write in ways {
            fs::write(&target, "what was").unwrap();
            write().unwrap();
            assert_eq!(fs::read_to_string(&target).unwrap(), new);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}

//! The processes that started this one. A wrapper script may stand between a cache and us.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

pub(super) struct Process {
    pid: u32,
    parent: u32,
    /// The executable itself, even if it was run through a link.
    pub(super) program: PathBuf,
    pub(super) command_line: Vec<OsString>,
}

/// The parent first.
pub(super) fn ancestors() -> impl Iterator<Item = Process> {
    std::iter::successors(Process::find(std::os::unix::process::parent_id()), |process| Process::find(process.parent))
}

impl Process {
    fn find(pid: u32) -> Option<Self> {
        match pid {
            0 => None,
            _ if fs::exists("/proc/self/status").unwrap_or(false) => Self::from_procfs(pid),
            _ => Self::from_ps(pid),
        }
    }

    fn from_procfs(pid: u32) -> Option<Self> {
        let status = fs::read(format!("/proc/{pid}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())?;
        let command_line = read_strings(pid, "cmdline");
        // The link cannot be read if the process has changed its user, as a daemon does.
        let program =
            fs::read_link(format!("/proc/{pid}/exe")).or_else(|_| command_line.first().map(Into::into).ok_or(()));
        Some(Self { pid, parent, program: program.unwrap_or_default(), command_line })
    }

    fn from_ps(pid: u32) -> Option<Self> {
        let output =
            Command::new("ps").args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &pid.to_string()]).output().ok()?;
        let output = String::from_utf8_lossy(&output.stdout);
        let mut words = output.split_whitespace();
        let parent = words.next()?.parse().ok()?;
        let command_line: Vec<OsString> = words.map(Into::into).collect();
        let program = PathBuf::from(command_line.first()?);
        Some(Self { pid, parent, program: program.canonicalize().unwrap_or(program), command_line })
    }

    /// Whether its executable is `name`, or a version of it such as `name-1.2`.
    pub(super) fn runs(&self, name: &str) -> bool {
        let suffix = self.program.file_name().and_then(|file| file.to_str()?.strip_prefix(name));
        suffix.is_some_and(|suffix| suffix.chars().all(|c| c.is_ascii_digit() || c == '-' || c == '.'))
    }

    /// Whether it was started with `assignment` in its environment. Only Linux tells.
    pub(super) fn was_started_with(&self, assignment: &str) -> bool {
        read_strings(self.pid, "environ").iter().any(|it| it == assignment)
    }
}

/// Reads a file of NUL-terminated strings about a process.
fn read_strings(pid: u32, file: &str) -> Vec<OsString> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let strings = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
    strings.map(|string| OsStr::from_bytes(string).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_by_its_executable() {
        let runs_ccache =
            |path: &str| Process { pid: 1, parent: 0, program: path.into(), command_line: Vec::new() }.runs("ccache");
        assert!(runs_ccache("/bin/ccache") && runs_ccache("ccache-4.8"));
        assert!(!runs_ccache("/bin/sccache") && !runs_ccache("ccache-swig") && !runs_ccache("/ccache/cc"));
    }
}

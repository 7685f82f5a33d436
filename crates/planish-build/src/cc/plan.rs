//! Parsing the output of `clang -###`: the version, the driver's diagnostics and the jobs.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::job::Job;
use super::{Error, cannot, contains, lines, replace};

const VERSION_MARK: &str = "clang version ";

/// Prefixes of the other lines that the driver prints only for `-###` or `-v`.
const BANNER: [&str; 7] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
];

/// These options hold the driver's command line, for the object file.
pub(super) const COMMAND_LINE_RECORDS: [&str; 2] = ["-dwarf-debug-flags", "-record-command-line"];

#[derive(Default)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    /// The driver would run cc1 in its own process, so a signal that kills cc1 would kill the driver.
    pub(super) is_in_process: bool,
    /// The driver was given `-v`, which only a job of the front end would show.
    pub(super) is_asked_verbose: bool,
    /// Every line that is not a job.
    preamble: Vec<u8>,
}

impl Plan {
    pub(super) fn of(job: Job) -> Self {
        Self { jobs: vec![job], ..Self::default() }
    }

    pub(super) fn parse(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while let Some(line) = lines(text).next() {
            let mut words: Vec<OsString> = Vec::new();
            while let Some(word) = take_quoted(&mut text) {
                let is_record =
                    words.last().is_some_and(|option| COMMAND_LINE_RECORDS.iter().any(|record| option == record));
                words.push(OsString::from_vec(if is_record { replace(&word, " -###", b"") } else { word }));
            }
            if !words.is_empty() {
                plan.jobs.push(Job { program: words.remove(0).into(), args: words });
            } else if line == b" (in-process)\n" {
                plan.is_in_process = true;
            } else {
                plan.preamble.extend(line);
            }
            text = &text[lines(text).next().map_or(0, <[u8]>::len)..];
        }
        plan
    }

    /// What the driver would have printed without `-###`.
    pub(super) fn messages(&self) -> Vec<u8> {
        let is_banner =
            |line: &[u8]| contains(line, VERSION_MARK) || BANNER.iter().any(|start| line.starts_with(start.as_bytes()));
        let is_verbose = self.is_verbose();
        lines(&self.preamble).filter(|line| is_verbose || !is_banner(line)).flatten().copied().collect()
    }

    /// The line with clang's vendor and its full version.
    pub(super) fn version_line(&self) -> &[u8] {
        lines(&self.preamble).find(|line| contains(line, VERSION_MARK)).unwrap_or_default()
    }

    /// The driver does this before it runs the jobs, so their paths are relative to that folder.
    pub(super) fn enter_working_directory(&self) -> Result<(), Error> {
        let Some(folder) = self.jobs.iter().find_map(|job| job.values("-working-directory").last()) else {
            return Ok(());
        };
        env::set_current_dir(folder).map_err(cannot(format!("enter {}", folder.display())))
    }

    pub(super) fn is_verbose(&self) -> bool {
        self.is_asked_verbose || self.jobs.iter().any(Job::is_verbose)
    }

    pub(super) fn uses_color(&self) -> bool {
        self.jobs.iter().any(|job| job.is_cc1() && job.has("-fcolor-diagnostics"))
    }
}

/// The major version that clang gives in `text`.
pub(super) fn version(text: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(text);
    text.split_once(VERSION_MARK)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Takes a space and a word in quotes from the front of `text`. The word may hold anything, even a new line.
fn take_quoted(text: &mut &[u8]) -> Option<Vec<u8>> {
    let mut bytes = text.strip_prefix(b" \"")?.iter();
    let mut word = Vec::new();
    loop {
        match bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            &byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(word)
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    const ANSWER: &[u8] = b"Debian clang version 22.1.8 (1)\nTarget: x86_64\nclang: warning: unused\n (in-process)\n \
        \"/bin/clang\" \"-cc1\" \"A=\\\"\\$\\\\\n \\\"\" \"\xff\" \"\" \"-record-command-line\" \"clang -### -c\"\n \"ld\"\n";

    #[test]
    fn any_word_survives() {
        let plan = Plan::parse(ANSWER);
        let args: Vec<_> = plan.jobs[0].args.iter().map(|arg| arg.as_bytes()).collect();
        assert_eq!(args, [&b"-cc1"[..], b"A=\"$\\\n \"", b"\xff", b"", b"-record-command-line", b"clang -c"]);
        assert_eq!(plan.jobs[1].program.as_os_str(), "ld");
        assert!(plan.is_in_process);
    }

    #[test]
    fn the_banner_gives_the_version_and_is_no_message() {
        assert_eq!(version(ANSWER), Some(22));
        assert_eq!(version(b"gcc version 12.2.0"), None);
        assert_eq!(Plan::parse(ANSWER).messages(), b"clang: warning: unused\n");
    }
}

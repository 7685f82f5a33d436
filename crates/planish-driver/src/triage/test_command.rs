//! The user's test command, and what it means for it to fail again.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use planish_api::{Error, Format};
use planish_ir::Module;
use regex_lite::Regex;

use super::TriageOptions;
use super::runner::{Outcome, Runner, Scratch};

/// The time limit of the first run, unless the user gives one.
const FIRST_LIMIT: Duration = Duration::from_secs(600);
/// Later runs get this many times what the first took, and at least [`LEAST_LIMIT`].
const SLACK: u32 = 10;
const LEAST_LIMIT: Duration = Duration::from_secs(5);
/// How many of its last lines are shown when a command is refused.
const LINES_SHOWN: usize = 10;
/// With these, the shell says that it could not run the command.
const SHELL_ERRORS: [i32; 2] = [126, 127];

/// A command that has been seen to fail.
pub(super) struct TestCommand {
    shell: Shell,
    /// How the first run ended.
    pub(super) failure: Outcome,
    limit: Duration,
}

struct Shell {
    script: String,
    format: Format,
    runner: Runner,
    runs: AtomicUsize,
}

impl TestCommand {
    /// Runs `command` on `module`, which is described as `subject`, to learn how it fails. It must not fail so on
    /// `control`, for the reason that `control_problem` gives.
    pub(super) fn calibrate(
        command: &str,
        format: Format,
        options: &TriageOptions,
        (module, subject): (&Module, &str),
        (control, control_problem): (&Module, &str),
    ) -> Result<Self, Error> {
        let runner = Runner::new().map_err(cannot_run)?;
        let shell = Shell { script: script(command), format, runner, runs: AtomicUsize::new(0) };
        let start = Instant::now();
        let (failure, said) = shell.run_and_listen(module, options.test_timeout.unwrap_or(FIRST_LIMIT))?;
        if let Some(advice) = objection(failure, options) {
            let form = if format == Format::Text { "text" } else { "bitcode" };
            return Err(Error::Usage(format!("the command {failure} on {subject}, given as {form}. {advice}{said}")));
        }
        let limit = options.test_timeout.unwrap_or((start.elapsed() * SLACK).max(LEAST_LIMIT));
        let (outcome, said) = shell.run_and_listen(control, limit)?;
        if outcome == failure {
            return Err(Error::Usage(format!("the command {failure} {control_problem}{said}")));
        }
        Ok(Self { shell, failure, limit })
    }

    /// Whether the command ends on `module` as it did at first.
    pub(super) fn fails_on(&self, module: &Module) -> Result<bool, Error> {
        Ok(self.shell.run(module, self.limit, Stdio::null()).map_err(cannot_run)? == self.failure)
    }

    pub(super) fn runner(&self) -> &Runner {
        &self.shell.runner
    }

    pub(super) fn runs(&self) -> usize {
        self.shell.runs.load(Relaxed)
    }
}

/// What to tell the user if `outcome` is no failure to look for.
fn objection(outcome: Outcome, options: &TriageOptions) -> Option<&'static str> {
    match outcome {
        Outcome::Stopped => Some("Nothing was written."),
        Outcome::Ended(status) if status.code().is_some_and(|code| SHELL_ERRORS.contains(&code)) => {
            Some("The shell could not run it.")
        }
        Outcome::Ended(status) if status.success() => (!options.interesting)
            .then_some("It must fail there. If it exits with 0 when it sees the failure, add --interesting."),
        _ if options.interesting => Some("With --interesting, it must exit with 0 there."),
        Outcome::TimedOut if options.test_timeout.is_none() => Some("If the failure is a hang, set --test-timeout."),
        Outcome::Ended(_) | Outcome::TimedOut => None,
    }
}

impl Shell {
    fn run(&self, module: &Module, limit: Duration, stderr: Stdio) -> io::Result<Outcome> {
        self.runs.fetch_add(1, Relaxed);
        let scratch = Scratch::new(module, self.format)?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.script, "sh"]).arg(scratch.module()).stderr(stderr);
        shell.current_dir(scratch.folder()).env("TMPDIR", std::path::absolute(scratch.folder())?);
        self.runner.run(shell.env("START_DIR", std::env::current_dir()?), limit)
    }

    /// Also returns the end of the command's standard error, to add to a message.
    fn run_and_listen(&self, module: &Module, limit: Duration) -> Result<(Outcome, String), Error> {
        let log = tempfile::NamedTempFile::new().map_err(cannot_run)?;
        let stderr: File = log.reopen().map_err(cannot_run)?;
        let outcome = self.run(module, limit, stderr.into()).map_err(cannot_run)?;
        let bytes = std::fs::read(&log).map_err(cannot_run)?;
        let text = String::from_utf8_lossy(&bytes);
        let skipped = text.lines().count().saturating_sub(LINES_SHOWN);
        let lines: String = text.lines().skip(skipped).flat_map(|line| ["\n  ", line]).collect();
        Ok((outcome, if lines.is_empty() { lines } else { format!("\nIt printed:{lines}") }))
    }
}

fn cannot_run(error: io::Error) -> Error {
    Error::Usage(format!("cannot run the command: {error}"))
}

/// `command` as a script that runs in another folder, with the module's path as `$1`.
fn script(command: &str) -> String {
    let command = command.trim();
    let placeholder = Regex::new(r"(^|[\s<(=])\{\}($|[\s;|&)>])").expect("the pattern is valid");
    let script = match placeholder.is_match(command) {
        true => placeholder.replace_all(command, r#"${1}"$$1"${2}"#).into_owned(),
        false => format!(r#"{command} "$1""#),
    };
    let program = command.split_whitespace().next().map(Path::new);
    let is_relative = program.is_some_and(|path| path.is_relative() && path.components().count() > 1 && path.is_file());
    if is_relative { format!(r#""$START_DIR"/{script}"#) } else { script }
}

#[cfg(test)]
mod tests {
    use super::script;

    #[test]
    fn the_path_goes_where_the_braces_stand_alone_or_else_last() {
        assert_eq!(script("llc -O2\n"), r#"llc -O2 "$1""#);
        assert_eq!(script("llc {} -o - | grep x && cat <{}"), r#"llc "$1" -o - | grep x && cat <"$1""#);
        assert_eq!(script("grep '!{}'"), r#"grep '!{}' "$1""#);
    }
}

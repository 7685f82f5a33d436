//! Running the optimizer on hostile input, with little memory and time, and judging how it behaves.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command, excerpt, within, wrap};
use crate::tool::Tool;

/// Room for the verifier's twenty problems.
const MAX_MESSAGE_BYTES: usize = 32 << 10;

/// What the output file holds before each run.
const OLD_OUTPUT: &[u8] = b"precious";

/// What a report of a bug or of exhaustion says, and no complaint about the input does.
const SIGNS_OF_TROUBLE: [&str; 5] =
    ["has a bug", "No output was written", "panicked", "out of memory", "cannot start threads"];

/// What one run may use.
#[derive(clap::Args)]
pub struct Confines {
    /// The limit on each run's address space, as `ulimit -v` sets it
    #[arg(long, default_value_t = 2048)]
    pub mebibytes: u64,
    /// The limit on each run's CPU time
    #[arg(long, default_value_t = 10)]
    pub seconds: u32,
}

/// A run that behaved well.
pub struct Ending {
    /// What it said, if it refused its input.
    pub refusal: Option<String>,
    /// On all threads.
    pub cpu_seconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
}

impl Confines {
    /// Turns `input` into `output`. It is an error unless that succeeds, or is refused briefly and destroys nothing.
    pub fn run(&self, tool: &Tool, flags: &[&str], input: &Path, output: &Path) -> Result<Ending> {
        let folder = output.parent().context("the output is in a folder")?;
        fs::write(output, OLD_OUTPUT)?;
        let files_before = fs::read_dir(folder)?.count();

        let mut limited = command!(
            "prlimit",
            "--core=0",
            format!("--as={}", self.mebibytes << 20),
            format!("--cpu={}", self.seconds)
        );
        limited.arg(&tool.path).args(flags).arg(input).arg("-o").arg(output);
        // The clock is for a run that waits for ever. It leaves room for a busy machine.
        let mut timed = wrap(command!("time", "--quiet", "--format=\\n%U %S %M"), &within(30 * self.seconds, &limited));
        let ended = timed.env("TMPDIR", folder).env_remove("RUST_BACKTRACE").attempt()?;
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let (messages, cost) = stderr.trim_end().rsplit_once('\n').context("time reported nothing")?;
        let cost: Vec<f64> = cost.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let [user, system, kibibytes] = cost[..].try_into()?;

        let (status, said) = (ended.status.code(), excerpt(messages.as_bytes()));
        let flags = flags.join(" ");
        ensure!(matches!(status, Some(0 | 1)), "`{flags}` ended with {} after {user} s\n{said}", ended.status);
        ensure!(!SIGNS_OF_TROUBLE.iter().any(|sign| messages.contains(sign)), "`{flags}` broke down\n{said}");
        ensure!(messages.len() <= MAX_MESSAGE_BYTES, "`{flags}` said {} bytes\n{said}", messages.len());
        ensure!(fs::read_dir(folder)?.count() == files_before, "`{flags}` left a file behind\n{said}");
        let is_untouched = fs::metadata(output)?.len() == OLD_OUTPUT.len() as u64 && fs::read(output)? == OLD_OUTPUT;
        let failed = status == Some(1);
        ensure!(
            failed == is_untouched,
            "`{flags}` {}\n{said}",
            if failed { "destroyed its output" } else { "wrote nothing" }
        );
        ensure!(!failed || !messages.trim().is_empty(), "`{flags}` failed without a word");
        Ok(Ending { refusal: failed.then_some(said), cpu_seconds: user + system, megabytes: kibibytes * 1024.0 / 1e6 })
    }
}

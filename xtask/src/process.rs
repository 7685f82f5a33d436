//! Running other programs.

use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// Builds a [`Command`] from a program and arguments of mixed types.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        let mut command = std::process::Command::new($program);
        command$(.arg($argument))*;
        command
    }};
}
pub(crate) use command;

/// Ways to run a command to its end, with errors that show the command line.
pub trait Run {
    /// Runs the command, whatever its exit status.
    fn attempt(&mut self) -> Result<Output>;

    /// Runs the command, which must succeed.
    fn run(&mut self) -> Result<Output>;

    /// Runs the command, which must succeed without a warning. LLVM's tools only warn of invalid debug info.
    fn run_silently(&mut self) -> Result<Output>;

    /// Runs the command, which must succeed, and returns its standard output as text.
    fn read(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?.stdout).into_owned())
    }
}

impl Run for Command {
    fn attempt(&mut self) -> Result<Output> {
        self.stdin(Stdio::null()).output().with_context(|| format!("cannot start {}", self.get_program().display()))
    }

    fn run(&mut self) -> Result<Output> {
        let output = self.attempt()?;
        ensure!(output.status.success(), "`{}` failed ({})\n{}", line(self), output.status, excerpt(&output.stderr));
        Ok(output)
    }

    fn run_silently(&mut self) -> Result<Output> {
        let output = self.run()?;
        ensure!(output.stderr.is_empty(), "`{}` warned\n{}", line(self), excerpt(&output.stderr));
        Ok(output)
    }
}

/// Runs `inner` through a wrapper such as `timeout` or `taskset`.
pub fn wrap(mut wrapper: Command, inner: &Command) -> Command {
    wrapper.arg(inner.get_program()).args(inner.get_args());
    wrapper
}

/// Stops `command` after so many seconds.
pub fn within(seconds: u32, command: &Command) -> Command {
    wrap(command!("timeout", "--verbose", seconds.to_string()), command)
}

/// The start of a program's messages.
pub fn excerpt(messages: &[u8]) -> String {
    let shorten = |line: &str| line.chars().take(400).collect::<String>();
    String::from_utf8_lossy(messages).lines().take(12).map(shorten).collect::<Vec<_>>().join("\n")
}

/// The command as one would type it into a shell.
fn line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    let quoted = words.map(|word| if word.contains([' ', '<', '(', ';']) { format!("'{word}'") } else { word.into() });
    quoted.collect::<Vec<_>>().join(" ")
}

//! `planish --run FILE [-- ARGS]`

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};

use planish_api::{Error, input};
use planish_interpret::{Budget, Cause, Fault, RunError, Streams, run_program};
use planish_ir::Module;

use crate::crash_report;

/// What a shell reports for a program that `SIGABRT` has ended.
const ABORTED: u8 = 134;

#[derive(clap::Args)]
#[command(next_help_heading = "Interpreting")]
pub(super) struct ProgramOptions {
    /// Interpret the program after the passes, instead of writing it. Its arguments follow `--`
    #[arg(long, conflicts_with_all = ["output", "compare", "disable_verify"])]
    pub(super) run: bool,
    /// Stop the program after about this many instructions
    #[arg(long, value_name = "N", requires = "run", default_value_t = Budget::default().steps)]
    run_steps: u64,
    /// Stop the program once interpreting it takes this much memory
    #[arg(long, value_name = "MIB", requires = "run", default_value_t = Budget::default().memory >> 20)]
    run_memory: u64,
    /// Stop the program once this many calls are in progress
    #[arg(long, value_name = "N", requires = "run", default_value_t = Budget::default().depth)]
    run_depth: usize,
    #[arg(skip)]
    pub(super) args: Vec<OsString>,
}

/// Runs `module` as the program called `name`. If that exits with another status than 0, so does this process.
pub(super) fn run(module: &Module, name: &str, options: &ProgramOptions) -> Result<(), Error> {
    let args = options.args.iter().map(|arg| arg.as_encoded_bytes());
    let args: Vec<&[u8]> = std::iter::once(name.as_bytes()).chain(args).collect();
    let memory = options.run_memory.saturating_mul(1 << 20);
    let budget = Budget { steps: options.run_steps, memory, depth: options.run_depth };
    // As in C, a terminal gets each line at once.
    let stdout = io::stdout().lock();
    let output: &mut dyn Write = if stdout.is_terminal() { &mut { stdout } } else { &mut BufWriter::new(stdout) };
    let streams = Streams { input: &mut io::stdin().lock(), output, error: &mut io::stderr() };
    let status = match run_program(module, &args, streams, budget) {
        Ok(0) => return Ok(()),
        Ok(status) => status,
        Err(RunError { cause: Cause::Io(cause), .. }) if cause.kind() == io::ErrorKind::BrokenPipe => 1,
        Err(error) if matches!(error.cause, Cause::Aborted(_)) => {
            input::to_stderr(&format!("error: {}", describe(&error, name)));
            ABORTED
        }
        Err(error) => return Err(Error::Usage(describe(&error, name))),
    };
    std::process::exit(status.into())
}

fn describe(error: &RunError, name: &str) -> String {
    let mut text = format!("{name}: {error}");
    let unknown = if let Cause::UnknownSymbol(symbol) = &error.cause { symbol.as_str() } else { "" };
    text += &crash_report::glossary(&format!("@{unknown} {text}"));
    let flag = match error.cause {
        Cause::Fault(Fault::OutOfSteps) => "--run-steps",
        Cause::Fault(Fault::OutOfMemory) => "--run-memory",
        Cause::Fault(Fault::StackOverflow) => "--run-depth",
        _ => return text,
    };
    format!("{text}\nIf the program is not endless, raise {flag}.")
}

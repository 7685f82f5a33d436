//! Narrowing down a failure that only the user's own test command can see.

mod bisect;
mod reduce;
mod runner;
mod test_command;

use std::path::Path;
use std::time::Duration;

use clap::{ArgGroup, Args};
use planish_api::{Error, Format};
use planish_pass::Pipeline;
pub(crate) use runner::{Runner, Scratch};

use crate::input_file::InputFile;
use crate::options::Options;

#[derive(Args)]
#[command(next_help_heading = "Narrowing down a failure")]
#[command(group = ArgGroup::new("test").conflicts_with_all(["compare", "disable_output", "opt_bisect_limit"]))]
pub(crate) struct TriageOptions {
    /// Shrink the input while this shell command fails on it in the same way. It gets the file for {}, or else last
    #[arg(long, value_name = "COMMAND", group = "test")]
    reduce: Option<String>,
    /// Find the first run of a pass after which this shell command fails on the module
    #[arg(long, value_name = "COMMAND", group = "test")]
    bisect: Option<String>,
    /// The command exits with 0 when it sees the failure, as a test for llvm-reduce does
    #[arg(long, requires = "test")]
    interesting: bool,
    /// Kill a run of the command after this long. If that happens to the first run, hanging is the failure
    #[arg(long, value_name = "SECONDS", requires = "test", value_parser = seconds)]
    test_timeout: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("it must be a positive number")
}

/// Reduces or bisects, if `options` ask for either.
pub(crate) fn run(pipeline: &Pipeline, options: &Options) -> Option<Result<(), Error>> {
    let TriageOptions { reduce, bisect, .. } = &options.triage;
    let reduced = reduce.as_deref().map(|command| reduce::run(command, pipeline, options));
    reduced.or_else(|| bisect.as_deref().map(|command| bisect::run(command, pipeline, options)))
}

/// The bytes of the input, and the form in which the test command gets modules.
fn read_input(source: &InputFile, options: &Options) -> Result<(Vec<u8>, Format), Error> {
    let contents = source.read().map_err(|error| Error::Read(source.name.clone(), error))?.into_owned();
    let is_text = options.text || !planish_bitcode::is_bitcode(&contents);
    Ok((contents, if is_text { Format::Text } else { Format::Bitcode }))
}

fn extension(format: Format) -> &'static str {
    match format {
        Format::Text => "ll",
        Format::Bitcode => "bc",
    }
}

/// Fails if writing to `path` would destroy the input.
fn spare_input(path: &Path, options: &Options) -> Result<(), Error> {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|file| (file.dev(), file.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.canonicalize().ok();
    if identity(path).is_some_and(|output| options.input.iter().any(|input| Some(&output) == identity(input).as_ref()))
    {
        return Err(Error::Usage(format!(
            "{} is the input, which would be lost. Give -o another name.",
            path.display()
        )));
    }
    Ok(())
}

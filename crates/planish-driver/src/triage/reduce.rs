//! `--reduce`: shrinking the input while the test command fails on it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use planish_api::{Error, Format, input, reduce};
use planish_ir::{Body, Module};
use planish_pass::{Pipeline, RunOptions};

use super::test_command::TestCommand;
use crate::input_file::InputFile;
use crate::options::Options;
use crate::progress_line::ProgressLine;

/// Removes in one candidate the stack slots and copies that a front end leaves.
const CLEANUP: &str = "sroa,instcombine";

const FAILS_ON_ANYTHING: &str = "on an empty module too, so that is all that would be left. Make it tell the failure \
    from any other. It runs in a folder of its own: name other files by absolute paths, or from \"$START_DIR\".";

pub(super) fn run(command: &str, pipeline: &Pipeline, options: &Options) -> Result<(), Error> {
    if !pipeline.is_empty() {
        return Err(Error::Usage("--reduce runs no passes. Put them in its command.".into()));
    }
    super::spare_input(&options.output, options)?;
    let output_format = crate::output::format(options)?.expect("-disable-output is refused");
    let source = InputFile::of(options)?;
    let (contents, format) = super::read_input(&source, options)?;
    let module = crate::parse(contents, &source, options, &input::to_stderr)?;

    let status = ProgressLine::start();
    status.begin("testing the input");
    let (subject, control) = ((&module, source.name.as_str()), (&Module::new(), FAILS_ON_ANYTHING));
    let test = TestCommand::calibrate(command, format, &options.triage, subject, control)?;
    // A file has the best result so far at all times. A pipe can take only one.
    let is_stream = crate::output::may_reach_terminal(&options.output);
    let save = |best: &Module| if is_stream { Ok(()) } else { write(best, output_format, options) };
    let reduced = shrink(&module, &test, &status, save)?;
    drop(status);
    if is_stream {
        write(&reduced.module, output_format, options)?;
    }

    let summary = format!("{} to {}, in {} runs of the command", size(&module), size(&reduced.module), test.runs());
    if !reduced.is_minimal {
        return Err(Error::Usage(format!("interrupted. The output is the best so far: from {summary}")));
    }
    input::to_stderr(&format!("reduced from {summary}, which still {}", test.failure));
    Ok(())
}

fn shrink(
    module: &Module,
    test: &TestCommand,
    status: &ProgressLine,
    save: impl Fn(&Module) -> Result<(), Error> + Sync,
) -> Result<reduce::Reduced, Error> {
    let (stop, first_error) = (test.runner().stop_flag(), OnceLock::new());
    let give_up = |error| {
        first_error.get_or_init(|| error);
        stop.store(true, Relaxed);
    };
    // The reducer's first test is of the input, on which the command has just failed.
    let is_input = AtomicBool::new(true);
    let still_fails =
        |candidate: Module| is_input.swap(false, Relaxed) || test.fails_on(&candidate).map_err(give_up) == Ok(true);
    let on_progress = |best: &Module| {
        status.begin(format!("reducing: {} left", size(best)));
        save(best).unwrap_or_else(give_up);
    };
    let cleanup = Pipeline::parse(CLEANUP, &planish_api::registry())?;
    let simplify =
        |module: &mut Module| cleanup.run(module, &RunOptions { silent: true, ..Default::default() }).is_ok();
    let options = reduce::Options {
        simplify: Some(&simplify),
        on_progress: Some(&on_progress),
        stop: Some(stop),
        ..Default::default()
    };
    let reduced = reduce::reduce(module, &options, still_fails).map_err(|error| Error::Usage(error.to_string()))?;
    first_error.into_inner().map_or(Ok(reduced), Err)
}

fn write(module: &Module, format: Format, options: &Options) -> Result<(), Error> {
    if crate::is_standard_stream(&options.output) {
        return crate::to_stdout(|out| planish_api::write(module, out, format));
    }
    planish_api::save(module, &options.output, format)
}

fn size(module: &Module) -> String {
    let count = |number: usize, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let instructions = count(module.bodies().map(Body::inst_count).sum(), "instruction");
    format!("{instructions} in {}", count(module.bodies().count(), "function"))
}

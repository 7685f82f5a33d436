//! `--bisect`: finding the first run of a pass after which the test command fails.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use planish_api::{Error, Format, input};
use planish_ir::Module;
use planish_pass::{NumberedRun, Pipeline, RunOptions};

use super::test_command::TestCommand;
use crate::crash_report;
use crate::input_file::InputFile;
use crate::options::Options;
use crate::progress_line::ProgressLine;

const FAILS_WITHOUT_PASSES: &str = "even if no optimization runs, so none is to blame.";

/// What the pipeline gives under one `-opt-bisect-limit`.
struct Stage {
    limit: u64,
    module: Module,
    bitcode: Vec<u8>,
    last_run: Option<NumberedRun>,
}

pub(super) fn run(command: &str, pipeline: &Pipeline, options: &Options) -> Result<(), Error> {
    if pipeline.is_empty() {
        return Err(Error::Usage("--bisect needs passes to search, such as -O2.".into()));
    }
    let source = InputFile::of(options)?;
    let (contents, format) = super::read_input(&source, options)?;
    let paths = output_paths(options)?;
    let status = ProgressLine::start();
    let optimize = |limit| -> Result<Stage, Error> {
        let warn: input::Warn = if limit == u64::MAX { &input::to_stderr } else { &|_| {} };
        let mut module = crate::parse(&contents, &source, options, warn)?;
        let report = pipeline
            .run(&mut module, &RunOptions { bisect_limit: Some(limit), silent: true, ..options.run_options() })?;
        if !options.disable_verify {
            planish_verify::verify_module(&module).map_err(Error::InvalidOutput)?;
        }
        let mut bitcode = Vec::new();
        planish_api::write(&module, &mut bitcode, Format::Bitcode)
            .map_err(|error| Error::Write("a module".into(), error))?;
        Ok(Stage { limit, module, bitcode, last_run: report.last_numbered_run })
    };

    status.begin("testing with all passes and with none");
    let mut bad = optimize(u64::MAX)
        .map_err(|error| crash_report::investigate(error, None, pipeline, &source, options, &status))?;
    let mut good = optimize(0)?;
    let (subject, control) = ((&bad.module, "the optimized module"), (&good.module, FAILS_WITHOUT_PASSES));
    let test = TestCommand::calibrate(command, format, &options.triage, subject, control)?;
    let total = bad.last_run.as_ref().map_or(0, |run| run.number);
    bad.limit = total;
    while bad.limit - good.limit > 1 {
        status.begin(format!("bisecting: {} of {total} runs of passes left", bad.limit - good.limit));
        let middle = optimize(good.limit.midpoint(bad.limit))?;
        // Most runs change nothing, and then the answer is known.
        let fails = middle.bitcode == bad.bitcode || middle.bitcode != good.bitcode && test.fails_on(&middle.module)?;
        if test.runner().stop_flag().load(Relaxed) {
            let (good, bad) = (good.limit, bad.limit);
            return Err(Error::Usage(format!(
                "interrupted. The command fails with -opt-bisect-limit={bad}, but not {good}"
            )));
        }
        *(if fails { &mut bad } else { &mut good }) = middle;
    }
    drop(status);

    let Some(NumberedRun { number, pass, unit }) = bad.last_run.filter(|_| bad.bitcode != good.bitcode) else {
        return Err(Error::Usage("the command both failed and did not fail on the same module".into()));
    };
    let [before, after] = paths;
    let output_format = output_format(options);
    planish_api::save(&good.module, &before, output_format)?;
    planish_api::save(&bad.module, &after, output_format)?;
    let verdict = format!("The command first fails after `{pass}` on {unit}: run {number} of {total}.");
    let names = crash_report::glossary(&format!("@{unit}"));
    crate::to_stdout(|out| {
        writeln!(out, "{verdict}{names}\n  before: {}\n  after:  {}", before.display(), after.display())
    })
}

fn output_format(options: &Options) -> Format {
    if options.text { Format::Text } else { Format::Bitcode }
}

/// `NAME.before.ll` and `NAME.after.ll`, named after the output or else the input.
fn output_paths(options: &Options) -> Result<[PathBuf; 2], Error> {
    let base = match (crate::is_standard_stream(&options.output), options.input[0].file_name()) {
        (false, _) => options.output.clone(),
        (true, Some(name)) if !crate::is_standard_stream(&options.input[0]) => name.into(),
        (true, _) => "stdin".into(),
    };
    let extension = super::extension(output_format(options));
    let paths = ["before", "after"].map(|side| base.with_extension(format!("{side}.{extension}")));
    paths.iter().try_for_each(|path| super::spare_input(path, options))?;
    Ok(paths)
}

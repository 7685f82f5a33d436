//! The `planish` command: its options, its reports and its plugin loader.

mod compare;
mod crash_report;
mod debug_options;
mod extension_options;
mod input_file;
mod manual;
mod options;
mod output;
mod parts;
mod plugins;
mod processor;
mod progress_line;
mod raw_args;
mod reproducer;
mod resolutions;
mod resource_limits;
mod response_files;
mod run;
mod suggestions;
mod triage;
mod unsupported;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use input_file::InputFile;
use options::Options;
use output::{is_standard_stream, to_stdout};
use planish_ir::{AttrKind, Module};
use planish_parallel::Stages;
use planish_pass::{Pipeline, PipelineError, Registry, Report, RunError, RunOptions};
pub use plugins::Loader;
use plugins::scaffold;
use progress_line::ProgressLine;
pub use resource_limits::OrExit;

use planish_api::input::Warn;
use planish_api::{Error, input, link};

planish_source::bundle!();

/// The files of Planish's source, by their paths in its workspace.
pub type SourceFiles = BTreeMap<&'static str, &'static [u8]>;

/// Ending the process frees the module and the threads far sooner than we can, but a leak checker must see it done.
const CLEANS_UP: bool = cfg!(feature = "clean-exit");

const OPTNONE_NOTE: &str = "note: every function is marked `optnone`, so passes skipped them all. Clang does that \
    at -O0, unless it is given `-Xclang -disable-O0-optnone`.";

/// Does what the process's arguments ask, with the passes in `registry`. Any failure gives status 1.
/// `bundled_source` gives what a new plugin is built from.
pub fn main(mut registry: Registry, bundled_source: fn() -> SourceFiles) -> ExitCode {
    let options = match Options::from_args(&std::env::args_os().collect::<Vec<_>>(), &mut registry) {
        Ok(options) => options,
        Err(message) => {
            let printed = message.print();
            return ExitCode::from(u8::from(message.use_stderr() || printed.is_err()));
        }
    };
    resource_limits::survive_file_size_limit();
    let trap = registry.panic_trap();
    trap.install();
    let work = || {
        let outcome = trap.catch(|| run(&options, &registry, bundled_source));
        outcome.unwrap_or_else(|panic| Err(Error::Bug(format!("Planish itself has a bug, and stopped{panic}"))))
    };
    let threads = options.threads.map_or(0, usize::from);
    let outcome = match CLEANS_UP {
        true => planish_pass::with_threads(threads, work),
        false => planish_pass::thread_pool(threads).build().map(|pool| pool.install(work)),
    };
    let no_threads = |error| Err(Error::Usage(format!("cannot start threads: {error}; try a lower --threads")));
    let Err(error) = outcome.unwrap_or_else(no_threads) else { return ExitCode::SUCCESS };
    // If standard error is gone too, the status is all that is left to tell.
    let _ = match &error {
        Error::Write(_, cause) | Error::Run(RunError::Io(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Error::Text(_) => writeln!(io::stderr(), "{error}"),
        Error::Pipeline(problem) => writeln!(io::stderr(), "error: {}", with_suggestions(problem, &registry)),
        _ => writeln!(io::stderr(), "error: {error}"),
    };
    ExitCode::FAILURE
}

fn with_suggestions(problem: &PipelineError, registry: &Registry) -> String {
    match problem {
        PipelineError::UnknownPass(name) => suggestions::unknown_pass(name, registry),
        PipelineError::InExtension(origin, problem) => format!("in {origin}: {}", with_suggestions(problem, registry)),
        _ => problem.to_string(),
    }
}

fn run(options: &Options, registry: &Registry, bundled_source: fn() -> SourceFiles) -> Result<(), Error> {
    if let Some(folder) = &options.new_plugin {
        let next_steps = scaffold::write(folder, registry, &bundled_source())?;
        return to_stdout(|out| write!(out, "{next_steps}"));
    }
    if let Some(folder) = &options.update_plugin {
        let next_steps = scaffold::update(folder, &bundled_source())?;
        return to_stdout(|out| write!(out, "{next_steps}"));
    }
    if let Some(shell) = options.completions {
        return to_stdout(|out| manual::write_completions(shell, registry, out));
    }
    if options.man_page {
        return to_stdout(|out| manual::write_page(registry, out));
    }
    if options.print_passes {
        return to_stdout(|out| write!(out, "{}", registry.listing()));
    }
    if let Some([before, after]) = options.compare.as_deref() {
        return compare::run(before, after, options);
    }
    let pipeline = Pipeline::parse(&options.pipeline, registry)?;
    for note in extension_options::notes(&pipeline, registry, &options.extended) {
        input::to_stderr(&note);
    }
    if options.print_pipeline_passes {
        return to_stdout(|out| writeln!(out, "{pipeline}"));
    }
    if let Some(outcome) = triage::run(&pipeline, options) {
        return outcome;
    }
    let format = output::format(options)?;
    reproducer::enter_trial_folder();

    let mut stages = Stages::after_start_up(options.debug_options.time_passes);
    let source = InputFile::of(options)?;
    let status = ProgressLine::start();
    status.begin("reading");
    let warn = |warning: &str| {
        status.make_way();
        input::to_stderr(warning);
    };
    let mut module = source.load(options, &warn, &mut stages)?;
    let all_optnone =
        module.bodies().all(|body| module.function_attrs(body.function()).has(&module, AttrKind::OptNone));
    let report = optimize(&mut module, &pipeline, options, &status, &mut stages)
        .map_err(|error| crash_report::investigate(error, Some(&mut module), &pipeline, &source, options, &status))?;
    if output::may_reach_terminal(&options.output) {
        status.make_way();
    } else {
        status.begin("writing");
    }
    if let Some(format) = format {
        let pinned = source.pinned(&module);
        stages.run("writing", || output::write(&mut module, &pinned, format, options))?;
    }
    drop(status);

    // -O0 is not asked to optimize.
    if all_optnone && report.skipped_optnone && !options.pipeline.ends_with("<O0>") {
        input::to_stderr(OPTNONE_NOTE);
    }
    let _ = io::stderr().write_all(options.debug_options.summary(&report, &stages).as_bytes());
    let outcome = if options.program.run { run::run(&module, &source.name, &options.program) } else { Ok(()) };
    if !CLEANS_UP {
        std::mem::forget(module);
    }
    outcome
}

fn parse(contents: impl AsRef<[u8]>, source: &InputFile, options: &Options, warn: Warn) -> Result<Module, Error> {
    parse_in_stages(contents, source, options, warn, &mut Stages::default())
}

fn parse_in_stages(
    contents: impl AsRef<[u8]>,
    source: &InputFile,
    options: &Options,
    warn: Warn,
    stages: &mut Stages,
) -> Result<Module, Error> {
    let triple = options.triple();
    let mut module =
        stages.run("parsing", || input::parse_unverified(contents, &source.name, triple.as_deref(), warn))?;
    if !options.disable_verify {
        stages.run("verifying", || input::verify(&mut module, &source.name, warn))?;
    }
    options.processor.apply(&mut module, warn);
    Ok(module)
}

fn link(mut inputs: Vec<link::Input>, options: &Options, warn: Warn, stages: &mut Stages) -> Result<Module, Error> {
    let triple = options.triple();
    let mut module = stages.run("linking", || link::link_unverified(&mut inputs, triple.as_deref(), warn))?;
    if !options.disable_verify {
        stages.run("verifying", || link::verify(&mut module, &inputs, warn))?;
    }
    options.processor.apply(&mut module, warn);
    Ok(module)
}

fn optimize(
    module: &mut Module,
    pipeline: &Pipeline,
    options: &Options,
    status: &ProgressLine,
    stages: &mut Stages,
) -> Result<Report, Error> {
    let report = pipeline.run(module, &RunOptions { progress: status.listener(), ..options.run_options() })?;
    stages.append(&report.stages);
    if !pipeline.is_empty() && !options.disable_verify {
        status.begin("verifying");
        stages.run("verifying", || planish_verify::verify_module(module)).map_err(Error::InvalidOutput)?;
    }
    Ok(report)
}

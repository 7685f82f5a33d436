//! The `planish` command, as a function that a custom driver can call with passes of its own.

mod exhaustion;
mod failure;
mod lacking;
mod manual;
mod names;
mod new_plugin;
mod options;
mod processor;
mod sights;
mod source;
mod status;
mod words;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

pub use exhaustion::OrExit;
use options::Options;
use planish_ir::{AttrKind, Module};
use planish_pass::{Pipeline, PipelineError, Registry, Report, RunError, RunOptions};
use source::Source;
use status::Status;

use crate::input::Warn;
use crate::{Error, Format, input};

/// Ending the process frees the module and the threads far sooner than we can, but a leak checker must see it done.
const CLEANS_UP: bool = cfg!(feature = "system-allocator");

const OPTNONE_NOTE: &str = "note: every function is marked `optnone`, so passes skipped them all. Clang does that \
    at -O0, unless it is given `-Xclang -disable-O0-optnone`.";

/// Does what the process's arguments ask, with the passes in `registry`. Any failure gives status 1.
///
/// It replaces the panic hook, in order to report a panic in its own words.
pub fn main(mut registry: Registry) -> ExitCode {
    let options = match Options::from_args(&std::env::args_os().collect::<Vec<_>>(), &mut registry) {
        Ok(options) => options,
        Err(message) => {
            let printed = message.print();
            return ExitCode::from(u8::from(message.use_stderr() || printed.is_err()));
        }
    };
    exhaustion::survive_file_size_limit();
    let trap = registry.panic_trap();
    trap.install();
    let work = || {
        let outcome = trap.catch(|| run(&options, &registry));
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
        Error::Pipeline(PipelineError::UnknownPass(name)) => {
            writeln!(io::stderr(), "error: {}", names::unknown_pass(name, &registry))
        }
        _ => writeln!(io::stderr(), "error: {error}"),
    };
    ExitCode::FAILURE
}

fn run(options: &Options, registry: &Registry) -> Result<(), Error> {
    if let Some(folder) = &options.new_plugin {
        let next_steps = new_plugin::write(folder, registry)?;
        return to_stdout(|out| write!(out, "{next_steps}"));
    }
    if let Some(folder) = &options.update_plugin {
        let next_steps = new_plugin::update(folder)?;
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
    let pipeline = Pipeline::parse(&options.pipeline, registry)?;
    if options.print_pipeline_passes {
        return to_stdout(|out| writeln!(out, "{pipeline}"));
    }
    let format = output_format(options)?;

    let source = Source::open(&options.input)?;
    let status = Status::start();
    status.begin("reading");
    let warn = |warning: &str| {
        status.make_way();
        input::to_stderr(warning);
    };
    let contents = source.read().map_err(|error| Error::Read(source.name.clone(), error))?;
    let mut module = parse(contents, &source, options, &warn)?;
    let all_optnone =
        module.bodies().all(|body| module.function_attrs(body.function()).has(&module, AttrKind::OptNone));
    let report = optimize(&mut module, &pipeline, options, &status)
        .map_err(|error| failure::investigate(error, &pipeline, &source, options))?;
    if may_reach_terminal(&options.output) {
        status.make_way();
    } else {
        status.begin("writing");
    }
    match format {
        Some(format) if is_standard_stream(&options.output) => to_stdout(|out| crate::write(&module, out, format))?,
        Some(format) => crate::save(&module, &options.output, format)?,
        None => {}
    }
    drop(status);

    // -O0 is not asked to optimize.
    if all_optnone && report.skipped_optnone && options.pipeline != "default<O0>" {
        input::to_stderr(OPTNONE_NOTE);
    }
    let _ = io::stderr().write_all(options.sights.summary(&report).as_bytes());
    if !CLEANS_UP {
        std::mem::forget(module);
    }
    Ok(())
}

fn parse(contents: impl AsRef<[u8]>, source: &Source, options: &Options, warn: Warn) -> Result<Module, Error> {
    let mut module = input::parse_unverified(contents, &source.name, options.triple().as_deref(), warn)?;
    if !options.disable_verify {
        input::verify(&mut module, &source.name, warn)?;
    }
    options.processor.apply(&mut module);
    module.alias_evidence = options.aa_pipeline;
    Ok(module)
}

fn optimize(module: &mut Module, pipeline: &Pipeline, options: &Options, status: &Status) -> Result<Report, Error> {
    let report = pipeline.run(module, &RunOptions { progress: status.listener(), ..options.run_options() })?;
    if !pipeline.is_empty() && !options.disable_verify {
        status.begin("verifying");
        planish_verify::verify_module(module).map_err(Error::InvalidOutput)?;
    }
    Ok(report)
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether what is written to `output` may be shown at once, if only by the program that reads it.
fn may_reach_terminal(output: &Path) -> bool {
    is_standard_stream(output) || output.metadata().is_ok_and(|target| !target.is_file())
}

fn to_stdout(write: impl FnOnce(&mut io::Stdout) -> io::Result<()>) -> Result<(), Error> {
    write(&mut io::stdout()).map_err(|error| Error::Write("to standard output".into(), error))
}

fn output_format(options: &Options) -> Result<Option<Format>, Error> {
    if options.disable_output || options.text {
        return Ok((!options.disable_output).then_some(Format::Text));
    }
    if is_standard_stream(&options.output) && io::stdout().is_terminal() && !options.force {
        let remedy = "Add -S for text, -o FILE, -disable-output, or -f to write it anyway.";
        return Err(Error::Usage(format!("bitcode would garble the terminal. {remedy}")));
    }
    Ok(Some(Format::Bitcode))
}

//! The `planish` command, as a function that a custom driver can call with passes of its own.

mod options;
mod words;

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use options::Options;
use planish_ir::Module;
use planish_pass::{Pipeline, Registry};

use crate::{Error, Format, input};

/// Room for the deepest nesting that the loaders accept. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Does what the process's arguments ask, with the passes in `registry`. Any failure gives status 1.
pub fn main(registry: Registry) -> ExitCode {
    let options = match Options::from_args(&std::env::args_os().collect::<Vec<_>>(), &registry) {
        Ok(options) => options,
        Err(message) => {
            let printed = message.print();
            return ExitCode::from(u8::from(message.use_stderr() || printed.is_err()));
        }
    };
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from));
    let outcome = match threads.stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(|| run(&options, &registry)),
        Err(error) => Err(Error::Usage(format!("cannot start threads: {error}; try a lower --threads"))),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // If standard error is gone too, the status is all that is left to tell.
    let _ = match &error {
        Error::Write(_, cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Error::Text(_) => writeln!(io::stderr(), "{error}"),
        _ => writeln!(io::stderr(), "error: {error}"),
    };
    ExitCode::FAILURE
}

fn run(options: &Options, registry: &Registry) -> Result<(), Error> {
    if options.print_passes {
        return to_stdout(|out| write!(out, "{}", registry.listing()));
    }
    let pipeline = Pipeline::parse(&options.pipeline(), registry)?;
    if options.print_pipeline_passes {
        return to_stdout(|out| writeln!(out, "{pipeline}"));
    }
    let format = output_format(options)?;

    let mut module = read_input(options)?;
    let report = pipeline.run(&mut module, &options.run_options(registry))?;
    if !pipeline.is_empty() && !options.disable_verify {
        planish_verify::verify_module(&module).map_err(Error::InvalidOutput)?;
    }
    match format {
        Some(format) if is_standard_stream(&options.output) => to_stdout(|out| crate::write(&module, out, format))?,
        Some(format) => crate::save(&module, &options.output, format)?,
        None => {}
    }

    if options.stats {
        eprint!("{}", report.statistics_table());
    }
    if options.time_passes {
        eprint!("{}", report.time_table());
    }
    // The process is about to end, which frees the module far sooner than dropping it would.
    std::mem::forget(module);
    Ok(())
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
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

fn read_input(options: &Options) -> Result<Module, Error> {
    let (name, contents) = if is_standard_stream(&options.input) {
        let mut bytes = Vec::new();
        ("<stdin>".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (options.input.display().to_string(), std::fs::read(&options.input))
    };
    let contents = contents.map_err(|error| Error::Read(name.clone(), error))?;
    if options.disable_verify { input::parse_unverified(contents, &name) } else { input::parse(contents, &name) }
}

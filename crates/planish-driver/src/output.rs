//! Where the module goes, and in what form.

use std::io::{self, IsTerminal};
use std::path::Path;

use planish_api::{Error, Format};
use planish_ir::Module;

use crate::options::Options;

pub(super) fn write(module: &mut Module, format: Format, options: &Options) -> Result<(), Error> {
    if options.identify {
        identify(module);
    }
    match options.split {
        Some(most) => write_parts(module, most.get(), format, &options.output),
        None if is_standard_stream(&options.output) => to_stdout(|out| planish_api::write(module, out, format)),
        None => planish_api::save(module, &options.output, format),
    }
}

fn identify(module: &mut Module) {
    let name = module.md_tuple([module.md_string(concat!("Planish version ", env!("CARGO_PKG_VERSION")))]);
    let names = module.named_nodes_mut("llvm.ident");
    if !names.contains(&name) {
        names.push(name);
    }
}

fn write_parts(module: &mut Module, most: usize, format: Format, stem: &Path) -> Result<(), Error> {
    if is_standard_stream(stem) {
        return Err(Error::Usage("`--split` writes several files; give `-o` the start of their names".into()));
    }
    let mut paths = (0_usize..).map(|index| stem.with_added_extension(index.to_string()));
    let mut next_path = || paths.next().expect("numbers do not run out");
    planish_link::split(module, most, |part| planish_api::save(part, next_path(), format))?;
    match next_path() {
        stale if stale.exists() => Err(Error::Usage(format!(
            "{} is from an earlier run, and would pass for a part; remove it",
            stale.display()
        ))),
        _ => Ok(()),
    }
}

pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether what is written to `output` may be shown at once, if only by the program that reads it.
pub(super) fn may_reach_terminal(output: &Path) -> bool {
    is_standard_stream(output) || output.metadata().is_ok_and(|target| !target.is_file())
}

pub(super) fn to_stdout(write: impl FnOnce(&mut io::Stdout) -> io::Result<()>) -> Result<(), Error> {
    write(&mut io::stdout()).map_err(|error| Error::Write("to standard output".into(), error))
}

pub(super) fn format(options: &Options) -> Result<Option<Format>, Error> {
    if options.program.run {
        return Ok(None);
    }
    if options.disable_output || options.text {
        return Ok((!options.disable_output).then_some(Format::Text));
    }
    if is_standard_stream(&options.output) && io::stdout().is_terminal() && !options.force {
        let remedy = "Add -S for text, -o FILE, -disable-output, or -f to write it anyway.";
        return Err(Error::Usage(format!("bitcode would garble the terminal. {remedy}")));
    }
    Ok(Some(Format::Bitcode))
}

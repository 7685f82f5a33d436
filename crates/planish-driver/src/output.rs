//! Where the module goes, and in what form.

use std::io::{self, IsTerminal};
use std::path::Path;

use planish_api::{Error, Format};
use planish_ir::{Global, Module};

use crate::options::Options;
use crate::parts;

pub(super) fn write(module: &mut Module, pinned: &[Global], format: Format, options: &Options) -> Result<(), Error> {
    if options.identify {
        identify(module);
    }
    match options.split {
        Some(most) => parts::write(module, most.get(), pinned, format, options),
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

//! Writing a module, so that a failure destroys nothing.

use std::io::{self, Write};
use std::path::Path;

use planish_ir::Module;

use crate::Error;

/// The form that a module is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.ll`
    Text,
    /// `.bc`
    Bitcode,
}

/// Writes `module` to `out`, in large pieces.
pub fn write(module: &Module, out: &mut impl Write, format: Format) -> io::Result<()> {
    match format {
        Format::Text => planish_ir::print::module(module, out)?,
        Format::Bitcode => planish_bitcode::write(module, out)?,
    }
    out.flush()
}

/// Writes `module` to `path`. A file there is replaced in one step, once the new one is complete.
#[doc(alias = "WriteBitcodeToFile")]
pub fn save(module: &Module, path: impl AsRef<Path>, format: Format) -> Result<(), Error> {
    let path = path.as_ref();
    planish_files::write_file(path, |mut file| write(module, &mut file, format))
        .map_err(|error| Error::Write(path.display().to_string(), error))
}

//! Reading a module, whichever form it has.

use std::path::Path;

use planish_ir::{Md, Module};

use crate::Error;

/// The `Debug Info Version` module flag of the debug information that LLVM 22 understands.
const DEBUG_INFO_VERSION: u64 = 3;

/// Reads and verifies a file of text or bitcode.
///
/// As in `opt`, debug information that is invalid or of another version is dropped, with a warning on standard error.
pub fn load(path: impl AsRef<Path>) -> Result<Module, Error> {
    let name = path.as_ref().display().to_string();
    let bytes = std::fs::read(path).map_err(|error| Error::Read(name.clone(), error))?;
    parse(bytes, &name)
}

/// Like [`load`], for the contents of a file called `name`.
pub fn parse(contents: impl AsRef<[u8]>, name: &str) -> Result<Module, Error> {
    let mut module = parse_unverified(contents, name, None)?;
    verify(&mut module, name)?;
    Ok(module)
}

/// Takes `contents` so as to free it before the module is used. `triple` overrides the module's own.
pub(crate) fn parse_unverified(contents: impl AsRef<[u8]>, name: &str, triple: Option<&str>) -> Result<Module, Error> {
    let bytes = contents.as_ref();
    let mut module = if planish_bitcode::is_bitcode(bytes) {
        planish_bitcode::read_for_target(bytes, triple).map_err(|error| Error::Bitcode(name.into(), error))?
    } else {
        planish_text::parse_for_target(bytes, name, triple)?
    };
    let version = module.module_flag("Debug Info Version").and_then(Md::as_const).and_then(|flag| module.as_u64(flag));
    if version != Some(DEBUG_INFO_VERSION) && planish_ir::strip_debug_info(&mut module) {
        eprintln!("warning: ignoring debug info in {name}, whose \"Debug Info Version\" is not {DEBUG_INFO_VERSION}");
    }
    Ok(module)
}

pub(crate) fn verify(module: &mut Module, name: &str) -> Result<(), Error> {
    let invalid = |report| Error::InvalidInput(name.into(), report);
    match planish_verify::verify_module(module) {
        Err(report) if report.only_debug_info() => {
            eprintln!("{report}\nwarning: ignoring invalid debug info in {name}");
            planish_ir::strip_debug_info(module);
            planish_verify::verify_module(module).map_err(invalid)
        }
        outcome => outcome.map_err(invalid),
    }
}

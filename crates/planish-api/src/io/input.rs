//! Reading a module, whichever form it has.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use planish_ir::{Md, Module};

use super::file_type;
use crate::Error;

/// The `Debug Info Version` module flag of the debug information that LLVM 22 understands.
const DEBUG_INFO_VERSION: u64 = 3;

/// Where warnings go. Each is one or more lines, without the last newline.
pub type Warn<'a> = &'a dyn Fn(&str);

/// Reads and verifies a file of text or bitcode.
///
/// As in `opt`, debug information that is invalid or of another version is dropped, with a warning on standard error.
#[doc(alias = "parseIRFile")]
pub fn load(path: impl AsRef<Path>) -> Result<Module, Error> {
    let name = path.as_ref().display().to_string();
    let bytes = read(path.as_ref()).map_err(|error| Error::Read(name.clone(), error))?;
    parse(bytes, &name)
}

/// Like [`load`], for the contents of a file called `name`.
#[doc(alias = "parseIR")]
pub fn parse(contents: impl AsRef<[u8]>, name: &str) -> Result<Module, Error> {
    let mut module = parse_unverified(contents, name, None, &to_stderr)?;
    verify(&mut module, name, &to_stderr)?;
    Ok(module)
}

/// The bytes of a file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| match error.kind() {
        kind @ ErrorKind::IsADirectory => io::Error::new(kind, "it is a directory. Name one .ll or .bc file"),
        _ => error,
    })
}

/// Prints `message` as a line. A standard error that is closed or full is no reason to stop.
pub fn to_stderr(message: &str) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Takes `contents` so as to free it before the module is used. `triple` overrides the module's own.
pub fn parse_unverified(
    contents: impl AsRef<[u8]>,
    name: &str,
    triple: Option<&str>,
    warn: Warn,
) -> Result<Module, Error> {
    let bytes = contents.as_ref();
    let mut module = if planish_bitcode::is_bitcode(bytes) {
        planish_bitcode::read_for_target(bytes, triple).map_err(|error| Error::Bitcode(name.into(), error))?
    } else {
        parse_text(bytes, name, triple, warn)?
    };
    drop_foreign_debug_info(&mut module, name, warn);
    Ok(module)
}

/// Drops debug information of another version than LLVM 22's, with a warning.
pub(crate) fn drop_foreign_debug_info(module: &mut Module, name: &str, warn: Warn) {
    let version = module.module_flag("Debug Info Version").and_then(Md::as_const).and_then(|flag| module.as_u64(flag));
    if version != Some(DEBUG_INFO_VERSION) && planish_ir::strip_debug_info(module) {
        warn(&format!(
            "warning: ignoring debug info in {name}, whose \"Debug Info Version\" is not {DEBUG_INFO_VERSION}"
        ));
    }
}

fn parse_text(bytes: &[u8], name: &str, triple: Option<&str>, warn: Warn) -> Result<Module, Error> {
    let not_ir = |what: String| Error::Read(name.into(), io::Error::new(ErrorKind::InvalidData, what));
    // Both would parse, as a module with nothing in it.
    if bytes.is_empty() {
        warn(&format!("warning: {name} is empty, so the module is too. Check the command that was to write it."));
    } else if bytes.iter().all(|&byte| byte == 0) {
        return Err(not_ir("it holds only zero bytes. Have it written again".into()));
    }
    planish_text::parse_for_target(bytes, name, triple)
        .map_err(|error| file_type::diagnose(bytes, name).map_or(Error::Text(error), not_ir))
}

/// Verifies the module read from `name`. Invalid debug information is dropped, with a warning.
pub fn verify(module: &mut Module, name: &str, warn: Warn) -> Result<(), Error> {
    let invalid = |report| Error::InvalidInput(name.into(), report);
    match planish_verify::verify_module(module) {
        Err(report) if report.only_debug_info() => {
            warn(&format!("{report}\nwarning: ignoring invalid debug info in {name}"));
            planish_ir::strip_debug_info(module);
            planish_verify::verify_module(module).map_err(invalid)
        }
        outcome => outcome.map_err(invalid),
    }
}

//! Linking several modules into one, as `llvm-link` does or for link-time optimization.
//!
//! ```
//! use planish::link::{Input, link};
//!
//! let caller = "declare i32 @answer()\ndefine i32 @main() {\n %n = call i32 @answer()\n ret i32 %n\n}";
//! let callee = "define i32 @answer() { ret i32 42 }";
//! let module = link(vec![Input::new("main.ll", caller.as_bytes()), Input::new("answer.ll", callee.as_bytes())])?;
//! assert_eq!(module.bodies().count(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::borrow::Cow;
use std::cell::RefCell;
use std::io;
use std::path::Path;

use object::read::archive::ArchiveFile;
use planish_ir::Module;
pub use planish_link::{Input, LinkError, Resolution, Resolutions};

use crate::input::{self, Warn, to_stderr};
use crate::{Error, Format};

/// What messages call the result.
#[doc(hidden)]
pub const LINKED: &str = "the linked module";

/// Links modules of text or bitcode, and verifies the result. Warnings go to standard error.
#[doc(alias("Linker", "linkModules", "llvm-link"))]
pub fn link(mut inputs: Vec<Input>) -> Result<Module, Error> {
    let mut module = link_unverified(&mut inputs, None, &to_stderr)?;
    verify(&mut module, &inputs, &to_stderr)?;
    Ok(module)
}

/// Reads the module in a file, or the members of an archive. Those of a thin archive are found beside it.
pub fn open(path: impl AsRef<Path>) -> Result<Vec<Input<'static>>, Error> {
    let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
    let bytes = input::read(path).map_err(|error| Error::Read(name.clone(), error))?;
    if is_archive(&bytes) { members(&name, path, &bytes) } else { Ok(vec![Input::new(name, bytes)]) }
}

/// Whether `bytes` start as an archive does.
#[doc(hidden)]
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n")
}

/// The members of the archive `bytes`, which was read from `path`.
#[doc(hidden)]
pub fn members(name: &str, path: &Path, bytes: &[u8]) -> Result<Vec<Input<'static>>, Error> {
    let damaged = |error| {
        Error::Read(name.into(), io::Error::new(io::ErrorKind::InvalidData, format!("the archive is damaged: {error}")))
    };
    let mut inputs = Vec::new();
    for member in ArchiveFile::parse(bytes).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let name = format!("{name}({})", String::from_utf8_lossy(member.name()));
        let contents = if member.is_thin() {
            let path = path.with_file_name("").join(path_from(member.name()));
            input::read(&path).map_err(|error| Error::Read(name.clone(), error))?
        } else {
            member.data(bytes).map_err(damaged)?.to_vec()
        };
        inputs.push(Input::new(name, contents));
    }
    Ok(inputs)
}

/// The path that a file spells with `bytes`.
#[doc(hidden)]
pub fn path_from(bytes: &[u8]) -> std::path::PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The first step of [`link`]. `triple` overrides each module's own. Text among the `inputs` is left as bitcode.
#[doc(hidden)]
pub fn link_unverified(inputs: &mut [Input], triple: Option<&str>, warn: Warn) -> Result<Module, Error> {
    let converted = planish_parallel::map(&mut *inputs, |input| {
        let warnings = RefCell::new(Vec::new());
        if triple.is_some() || !planish_bitcode::is_bitcode(&input.bytes) {
            input.bytes = Cow::Owned(to_bitcode(input, triple, &|text| warnings.borrow_mut().push(text.to_owned()))?);
        }
        Ok::<_, Error>(warnings.into_inner())
    });
    for warnings in converted {
        warnings?.iter().for_each(|warning| warn(warning));
    }
    let mut module = planish_link::link(inputs, warn)?;
    input::drop_foreign_debug_info(&mut module, LINKED, warn);
    Ok(module)
}

fn to_bitcode(Input { name, bytes, .. }: &Input, triple: Option<&str>, warn: Warn) -> Result<Vec<u8>, Error> {
    let (mut module, mut bitcode) = (input::parse_unverified(bytes, name, triple, warn)?, Vec::new());
    input::verify(&mut module, name, warn)?;
    crate::write(&module, &mut bitcode, Format::Bitcode).map_err(|error| Error::Read(name.clone(), error))?;
    Ok(bitcode)
}

/// The second step of [`link`]. If one of the `inputs` is invalid by itself, the error is about that.
#[doc(hidden)]
pub fn verify(module: &mut Module, inputs: &[Input], warn: Warn) -> Result<(), Error> {
    let own_fault = |Input { name, bytes, .. }: &Input| {
        input::verify(&mut input::parse_unverified(bytes, name, None, &|_| {}).ok()?, name, &|_| {}).err()
    };
    input::verify(module, LINKED, warn).map_err(|error| inputs.iter().find_map(own_fault).unwrap_or(error))
}

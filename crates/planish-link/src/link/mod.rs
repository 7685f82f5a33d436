//! Linking modules.
//!
//! Nothing is copied. Each name gets its global at the start, whichever definition will prevail, so the constants,
//! metadata and bodies of every input are read straight into the linked module, on all threads. A body is read only
//! once something that is kept refers to it.

mod appending;
mod assemble;
pub(crate) mod assembly;
mod by_linkage;
mod by_resolution;
mod comdats;
mod error;
mod flags;
mod input;
mod linkage;
mod names;
mod needed;
pub(crate) mod preserved;
mod program;
mod selection;
mod structs;
mod subtargets;
mod target;

use std::borrow::Cow;

pub use error::LinkError;
use error::Result;
pub use input::{Input, Resolution, Resolutions};
use planish_bitcode::LazyModule;
use planish_ir::Module;
use program::Program;

/// Links modules of bitcode as `llvm-link` does, or as a system's linker has [resolved](Input::with_resolutions) them.
///
/// The result is not verified. `warn` is given each warning.
pub fn link(inputs: &[Input], warn: &dyn Fn(&str)) -> Result<Module> {
    let files = try_map(inputs.iter().collect(), current_bitcode)?;
    let needed = needed::select(inputs.iter().zip(files.iter().map(|bytes| &**bytes)).collect())?;
    let mut program = Program::open(needed, warn)?;
    let selection = match program.is_for_lto() {
        true => by_resolution::select(&mut program)?,
        false => by_linkage::select(&mut program)?,
    };
    assemble::assemble(program, selection, warn)
}

/// The bitcode of `input` as LLVM 22 would write it. An upgrade needs the whole of a module, and that module alone.
fn current_bitcode<'a>(input: &'a Input) -> Result<Cow<'a, [u8]>> {
    if LazyModule::is_current(&input.bytes) {
        return Ok(Cow::Borrowed(&input.bytes));
    }
    let module = planish_bitcode::read(&input.bytes).map_err(LinkError::reading(&input.name))?;
    let mut bytes = Vec::new();
    planish_bitcode::write(&module, &mut bytes)
        .map_err(|error| LinkError::Invalid(input.name.clone(), error.to_string()))?;
    Ok(Cow::Owned(bytes))
}

/// Runs `task` on all threads. The error is that of the first item that has one.
fn try_map<T: Send, R: Send>(items: Vec<T>, task: impl Fn(T) -> Result<R> + Sync) -> Result<Vec<R>> {
    planish_parallel::map(items, task).into_iter().collect()
}

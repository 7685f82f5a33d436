//! Turns a module into bitcode.

use std::io;

use planish_ir::Module;

/// Writes `module` to `out` as LLVM 22 bitcode.
pub fn write(_module: &Module, _out: &mut impl io::Write) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "cannot write bitcode: pass -S to write text"))
}

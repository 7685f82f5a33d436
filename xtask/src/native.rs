//! Turning a module into an executable, and running that.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::{Run, command, within};

/// Far longer than any workload takes, even unoptimized on a busy machine.
pub const RUN_SECONDS: u32 = 300;

/// The `llc` command that compiles `module` at `-O<level>`.
pub fn llc(module: &Path, level: u8, object: &Path) -> Command {
    command!("llc-22", format!("-O{level}"), "-relocation-model=pic", "-filetype=obj", module, "-o", object)
}

/// Links `object` into an executable beside it.
pub fn link(object: &Path, flags: &[String]) -> Result<PathBuf> {
    let executable = object.with_extension("");
    command!("cc", object, "-o", &executable).args(flags).run()?;
    Ok(executable)
}

/// Compiles and links `module`, leaving the results in `folder`. `llc` runs LLVM's verifier on the way.
pub fn build(module: &Path, level: u8, link_flags: &[String], folder: &Path) -> Result<PathBuf> {
    let object = folder.join("program.o");
    llc(module, level, &object).run_silently()?;
    link(&object, link_flags)
}

/// What a workload prints.
pub fn output(executable: &Path) -> Result<Vec<u8>> {
    Ok(within(RUN_SECONDS, &Command::new(executable)).run()?.stdout)
}

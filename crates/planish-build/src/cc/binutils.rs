//! `planish-llvm-ar` and `planish-llvm-ranlib`.
//!
//! CMake takes `planish-` for the prefix of a toolchain, and for link-time optimization looks for these names alone.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use super::DriverMode;
use super::clang::{Clang, find_in_path};
use crate::error::{cannot, run_command};
use crate::optimizer::LLVM_VERSION;

/// Becomes the tool of LLVM's that `command` is named after.
pub fn main(command: &'static str) -> ExitCode {
    run_command(command, || {
        let tool = find(command.trim_start_matches("planish-llvm-"));
        Err(cannot(format!("run {}", tool.display()))(Command::new(&tool).args(env::args_os().skip(1)).exec()))
    })
}

/// LLVM's `tool`, of clang's version. CMake then uses it for every archive, so if there is none, the system's will do.
fn find(tool: &str) -> PathBuf {
    let clang = Clang::find(DriverMode::C).ok().and_then(|clang| clang.path.canonicalize().ok());
    let beside_clang = clang.map(|clang| clang.with_file_name(format!("llvm-{tool}")));
    find_in_path(format!("llvm-{tool}-{LLVM_VERSION}").as_ref())
        .or(beside_clang.filter(|path| path.is_file()))
        .unwrap_or(tool.into())
}

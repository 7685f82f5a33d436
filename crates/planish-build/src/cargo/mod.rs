//! `cargo planish`: Cargo, with Planish in the place of rustc's optimizer.
//!
//! One program plays three parts:
//!
//! 1. The [`subcommand`] checks the [`toolchain`] and starts Cargo, with itself as the `RUSTC_WRAPPER`.
//! 2. The [`wrapper`] has rustc write each crate as one unoptimized module. In an [`archive`] it then replaces that
//!    module by objects, which the [`backend`] makes with Planish and the toolchain's `rust-lld`.
//! 3. For a crate that is linked, rustc runs it as the [`linker`], which replaces the module on the command line.

mod archive;
mod backend;
mod invocation;
mod linker;
mod settings;
mod subcommand;
mod toolchain;
mod work_folder;
mod wrapper;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use settings::Settings;
use work_folder::WorkFolder;

use crate::error::{Error, cannot, run_command};

/// Does what the process's arguments ask, as the command `cargo-planish`.
pub fn main() -> ExitCode {
    run_command("cargo-planish", || {
        let args: Vec<OsString> = std::env::args_os().collect();
        let (program, args) = args.split_first().map_or((Path::new(""), &[][..]), |(name, rest)| (name.as_ref(), rest));
        // Cargo passes the subcommand's name. A program that `cargo planish run` starts may run us again.
        let subcommand_args = args.strip_prefix(&[OsString::from("planish")]);
        match (Settings::inherited(), subcommand_args) {
            (Some(settings), None) => match WorkFolder::of_linker(program) {
                Some(folder) => linker::run(&settings, &folder, args),
                None => wrapper::run(&settings, args),
            },
            _ => subcommand::run(subcommand_args.unwrap_or(args)),
        }
    })
}

/// Runs `command` to its end, and returns the status for us to end with.
fn exit_status(command: &mut Command) -> Result<u8, Error> {
    let status = command.status().map_err(cannot(format!("run {}", command.get_program().display())))?;
    status.signal().map_or(Ok(status.code().unwrap_or(1) as u8), |signal| Err(Error::Signal(signal)))
}

//! `cargo planish COMMAND`: checks the toolchain, and becomes `cargo COMMAND`.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::invocation::BUILD_TOOL_UNITS;
use super::settings::Settings;
use super::toolchain::Toolchain;
use crate::error::{Error, cannot};
use crate::fingerprint::fingerprint;
use crate::optimizer::{Optimizer, VERSION, is_strict};

const USAGE: &str = "\
Runs Cargo with Planish as the optimizer

Usage: cargo planish <COMMAND> [ARGS]...

COMMAND is one of Cargo's, such as build, run, test, bench or install, with its usual arguments.

Environment:
  PLANISH_FLAGS     More options for planish, such as `-load my_pass.so -my-pass`
  PLANISH_STRICT=1  Make it an error if rustc has to optimize a crate itself
  PLANISH_LLD       The lld of LLVM 22 that generates the code [default: the toolchain's rust-lld]";

pub(super) fn run(args: &[OsString]) -> Result<u8, Error> {
    let print = |text: &str| writeln!(io::stdout(), "{text}").map(|()| 0).map_err(cannot("write to standard output"));
    match args.first().and_then(|arg| arg.to_str()) {
        None | Some("-h" | "--help") => return print(USAGE),
        Some("-V" | "--version") => return print(&format!("cargo-planish (Planish) {VERSION}")),
        Some(toolchain) if toolchain.starts_with('+') => {
            return Err(Error::Message(format!("the toolchain comes first: write `cargo {toolchain} planish ...`")));
        }
        _ => {}
    }
    let mut cargo_args = args.iter().take_while(|&arg| arg != "--").filter_map(|arg| arg.to_str());
    if cargo_args.any(|arg| arg.trim_start_matches("--config=").starts_with("build.rustc")) {
        return Err(Error::Message("set RUSTC or RUSTC_WRAPPER in the environment, not with `--config`".into()));
    }

    let current_exe = env::current_exe().map_err(cannot("find this program"))?;
    let settings = settings(&current_exe)?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    settings.pass_to(&mut cargo);
    if settings.has_flags {
        // Every other profile inherits from one of these.
        for profile in ["DEV", "RELEASE"] {
            cargo.env(format!("CARGO_PROFILE_{profile}_BUILD_OVERRIDE_CODEGEN_UNITS"), BUILD_TOOL_UNITS);
        }
    }
    Err(cannot("run cargo")(cargo.env("RUSTC_WRAPPER", current_exe).args(args).exec()))
}

fn settings(current_exe: &Path) -> Result<Settings, Error> {
    let config = cargo_config2::Config::load();
    let config = config.map_err(|error| Error::Message(format!("cannot read Cargo's configuration: {error}")))?;
    let toolchain = Toolchain::find(config.build.rustc.as_deref().unwrap_or("rustc".as_ref()))?;
    let wrapper = match config.build.rustc_wrapper {
        Some(wrapper) if wrapper == current_exe => Settings::inherited().map(|outer| outer.wrapper),
        wrapper => wrapper.map(OsString::from),
    };
    let optimizer = Optimizer::from_env()?;
    Ok(Settings {
        fingerprint: fingerprint(&optimizer, &[&toolchain.lld])?,
        has_flags: !optimizer.flags.is_empty(),
        is_strict: is_strict(),
        toolchain,
        folder: env::current_dir().map_err(cannot("find the current folder"))?,
        wrapper: wrapper.unwrap_or_default(),
    })
}

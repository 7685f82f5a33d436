//! `cargo planish COMMAND`: checks the toolchain, and becomes `cargo COMMAND`.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::invocation::BUILD_TOOL_UNITS;
use super::settings::{Settings, Toolchain};
use crate::error::{Error, cannot};
use crate::fingerprint::fingerprint;
use crate::optimizer::{LLVM_VERSION, Optimizer, VERSION};

const USAGE: &str = "\
Runs Cargo with Planish as the optimizer

Usage: cargo planish <COMMAND> [ARGS]...

COMMAND is one of Cargo's, such as build, run, test, bench or install, with its usual arguments.

Environment:
  PLANISH_FLAGS     More options for planish, such as `-load my_pass.so -my-pass`
  PLANISH_STRICT=1  Make it an error if rustc has to optimize a crate itself";

pub(super) fn run(args: &[OsString]) -> Result<u8, Error> {
    let print = |text: &str| writeln!(io::stdout(), "{text}").map(|()| 0).map_err(cannot("write to standard output"));
    match args.first().and_then(|arg| arg.to_str()) {
        None | Some("-h" | "--help") => return print(USAGE),
        Some("-V" | "--version") => return print(&format!("cargo-planish {VERSION}")),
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
    let toolchain = find_toolchain(config.build.rustc.as_deref().unwrap_or("rustc".as_ref()))?;
    let wrapper = match config.build.rustc_wrapper {
        Some(wrapper) if wrapper == current_exe => Settings::inherited().map(|outer| outer.wrapper),
        wrapper => wrapper.map(OsString::from),
    };
    let optimizer = Optimizer::from_env()?;
    Ok(Settings {
        fingerprint: fingerprint(&optimizer, &[])?,
        has_flags: !optimizer.flags.is_empty(),
        toolchain,
        folder: env::current_dir().map_err(cannot("find the current folder"))?,
        wrapper: wrapper.unwrap_or_default(),
    })
}

fn find_toolchain(rustc: &Path) -> Result<Toolchain, Error> {
    let ask = |question: &str| {
        let answer = Command::new(rustc).arg(question).output().map_err(cannot(format!("run {}", rustc.display())))?;
        match answer.status.success() {
            true => Ok(String::from_utf8_lossy(&answer.stdout).into_owned()),
            false => Err(Error::Message(format!("rustc failed: {}", String::from_utf8_lossy(&answer.stderr).trim()))),
        }
    };
    let version = ask("-vV")?;
    let field = |key: &str| version.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
    let problem = match field("LLVM version: ").split('.').next().and_then(|major| major.parse().ok()) {
        Some(LLVM_VERSION) => None,
        Some(major @ ..LLVM_VERSION) => Some(format!("has LLVM {major}, which cannot read what Planish writes")),
        Some(major) => Some(format!("has LLVM {major}, whose bitcode Planish cannot read")),
        None => Some("does not name its version of LLVM".into()),
    };
    let toolchain = Toolchain { host: field("host: ").into(), sysroot: ask("--print=sysroot")?.trim_end().into() };
    let lacks_lld = || (!toolchain.tool_path("rust-lld").is_file()).then(|| "has no rust-lld to generate code".into());
    match problem.or_else(lacks_lld) {
        None => Ok(toolchain),
        Some(problem) => Err(Error::Message(format!(
            "Rust {} {problem}. Use a toolchain of rustup's with LLVM {LLVM_VERSION}: run \
             `rustup toolchain install 1.95`, and then `cargo +1.95 planish ...`",
            field("release: ")
        ))),
    }
}

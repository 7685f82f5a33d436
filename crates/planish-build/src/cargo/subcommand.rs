//! `cargo planish COMMAND`: checks the toolchain, and becomes `cargo COMMAND`.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use cargo_config2::Config;

use super::invocation::{BUILD_TOOL_UNITS, option_values};
use super::settings::Settings;
use super::toolchain::{Toolchain, USERS_LLD};
use crate::error::{Error, cannot};
use crate::fingerprint::fingerprint;
use crate::optimizer::{FLAGS_VARIABLE, Optimizer, STRICT_VARIABLE, VERSION, is_on};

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
    let cargo_args: Vec<_> = args.iter().take_while(|&arg| arg != "--").filter_map(|arg| arg.to_str()).collect();
    for (key, variables) in [("build.rustc", "RUSTC or RUSTC_WRAPPER"), ("env.PLANISH_", "Planish's variables")] {
        if option_values(&cargo_args, "--config").any(|setting| setting.starts_with(key)) {
            return Err(Error::Message(format!("set {variables} in the environment, not with `--config`")));
        }
    }

    let current_exe = env::current_exe().map_err(cannot("find this program"))?;
    let settings = settings(&current_exe, &cargo_args)?;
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

/// The configuration that Cargo reads for `args` in `folder`. To install, it starts from the package's or its own.
fn configuration(folder: &Path, args: &[&str]) -> Result<Config, Error> {
    let failed = |error| Error::Message(format!("cannot read Cargo's configuration: {error}"));
    let config = Config::load_with_cwd(folder).map_err(failed)?;
    if args.iter().find(|arg| !arg.starts_with('-')) != Some(&"install") {
        return Ok(config);
    }
    let start = match option_values(args, "--path").next() {
        Some(package) => folder.join(package).canonicalize().ok(),
        None => config.cargo_home().map(Path::to_owned),
    };
    start.map_or(Ok(config), Config::load_with_cwd).map_err(failed)
}

/// The environment variable `name` as Cargo would give it to rustc, with the `[env]` of `config`. Empty if unset.
fn variable(config: &Config, name: &str) -> OsString {
    let configured = config.env.get(name);
    let inherited = env::var_os(name).filter(|_| !configured.is_some_and(|entry| entry.force));
    inherited.or_else(|| Some(configured?.value.clone())).unwrap_or_default()
}

fn settings(current_exe: &Path, cargo_args: &[&str]) -> Result<Settings, Error> {
    let folder = env::current_dir().map_err(cannot("find the current folder"))?;
    let config = configuration(&folder, cargo_args)?;
    let [flags, strict, lld] = [FLAGS_VARIABLE, STRICT_VARIABLE, USERS_LLD].map(|name| variable(&config, name));
    let toolchain = Toolchain::find(config.build.rustc.as_deref().unwrap_or("rustc".as_ref()), &lld)?;
    let wrapper = match config.build.rustc_wrapper {
        Some(wrapper) if wrapper == current_exe => Settings::inherited().map(|outer| outer.wrapper),
        wrapper => wrapper.map(OsString::from),
    };
    let optimizer = Optimizer::new(&flags)?;
    Ok(Settings {
        fingerprint: fingerprint(&optimizer, &[&toolchain.lld])?,
        has_flags: !optimizer.flags.is_empty(),
        flags,
        is_strict: is_on(&strict),
        toolchain,
        folder,
        wrapper: wrapper.unwrap_or_default(),
    })
}

//! What the subcommand finds out once, and hands to every wrapper in the environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// Cargo rebuilds a crate when a variable that its dep-info file lists has changed.
pub(super) const FINGERPRINT: &str = "PLANISH_CARGO_FINGERPRINT";
/// Whether there are `PLANISH_FLAGS`. That is all that matters of Planish to a crate that it leaves to rustc.
pub(super) const HAS_FLAGS: &str = "PLANISH_CARGO_HAS_FLAGS";
const HOST: &str = "PLANISH_CARGO_HOST";
const SYSROOT: &str = "PLANISH_CARGO_SYSROOT";
const FOLDER: &str = "PLANISH_CARGO_FOLDER";
const WRAPPER: &str = "PLANISH_CARGO_WRAPPER";

pub(super) struct Settings {
    pub(super) fingerprint: String,
    pub(super) has_flags: bool,
    pub(super) toolchain: Toolchain,
    /// Where the user ran the command. Planish runs there, so that paths in `PLANISH_FLAGS` may be relative.
    pub(super) folder: PathBuf,
    /// The user's own `RUSTC_WRAPPER`, or empty.
    pub(super) wrapper: OsString,
}

pub(super) struct Toolchain {
    pub(super) host: String,
    pub(super) sysroot: PathBuf,
}

impl Settings {
    pub(super) fn inherited() -> Option<Self> {
        Some(Self {
            fingerprint: env::var(FINGERPRINT).ok()?,
            has_flags: env::var(HAS_FLAGS).ok()?.parse().ok()?,
            toolchain: Toolchain { host: env::var(HOST).ok()?, sysroot: env::var_os(SYSROOT)?.into() },
            folder: env::var_os(FOLDER)?.into(),
            wrapper: env::var_os(WRAPPER)?,
        })
    }

    pub(super) fn pass_to(&self, cargo: &mut Command) {
        cargo.env(FINGERPRINT, &self.fingerprint).env(HAS_FLAGS, self.has_flags.to_string());
        cargo.env(HOST, &self.toolchain.host).env(SYSROOT, &self.toolchain.sysroot);
        cargo.env(FOLDER, &self.folder).env(WRAPPER, &self.wrapper);
    }
}

impl Toolchain {
    /// Where one of the LLVM tools that come with rustc is.
    pub(super) fn tool_path(&self, name: &str) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(&self.host).join("bin").join(name)
    }

    pub(super) fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.tool_path(name));
        // Not all of them know where the toolchain keeps LLVM.
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|folders| !folders.is_empty());
        let folders = [self.sysroot.join("lib")].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        command.envs(env::join_paths(folders).map(|folders| ("LD_LIBRARY_PATH", folders)));
        command
    }
}

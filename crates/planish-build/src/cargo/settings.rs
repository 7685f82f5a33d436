//! What the subcommand finds out once, and hands to every wrapper in the environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::toolchain::Toolchain;

/// Cargo rebuilds a crate when a variable that its dep-info file lists has changed.
pub(super) const FINGERPRINT: &str = "PLANISH_CARGO_FINGERPRINT";
/// Whether there are `PLANISH_FLAGS`. That is all that matters of Planish to a crate that it leaves to rustc.
pub(super) const HAS_FLAGS: &str = "PLANISH_CARGO_HAS_FLAGS";
/// Whether `PLANISH_STRICT` is set, which matters to a crate that is handed over to rustc.
pub(super) const IS_STRICT: &str = "PLANISH_CARGO_IS_STRICT";
const FLAGS: &str = "PLANISH_CARGO_FLAGS";
const LLD: &str = "PLANISH_CARGO_LLD";
const HOST: &str = "PLANISH_CARGO_HOST";
const SYSROOT: &str = "PLANISH_CARGO_SYSROOT";
const FOLDER: &str = "PLANISH_CARGO_FOLDER";
const WRAPPER: &str = "PLANISH_CARGO_WRAPPER";

pub(super) struct Settings {
    pub(super) fingerprint: String,
    /// The `PLANISH_FLAGS` that the fingerprint covers. A wrapper's own environment may have others.
    pub(super) flags: OsString,
    pub(super) has_flags: bool,
    pub(super) is_strict: bool,
    pub(super) toolchain: Toolchain,
    /// Where the user ran the command. Planish runs there, so that paths in `PLANISH_FLAGS` may be relative.
    pub(super) folder: PathBuf,
    /// The user's own `RUSTC_WRAPPER`, or empty.
    pub(super) wrapper: OsString,
}

impl Settings {
    pub(super) fn inherited() -> Option<Self> {
        Some(Self {
            fingerprint: env::var(FINGERPRINT).ok()?,
            flags: env::var_os(FLAGS)?,
            has_flags: env::var(HAS_FLAGS).ok()?.parse().ok()?,
            is_strict: env::var(IS_STRICT).ok()?.parse().ok()?,
            toolchain: Toolchain {
                host: env::var(HOST).ok()?,
                sysroot: env::var_os(SYSROOT)?.into(),
                lld: env::var_os(LLD)?.into(),
            },
            folder: env::var_os(FOLDER)?.into(),
            wrapper: env::var_os(WRAPPER)?,
        })
    }

    pub(super) fn pass_to(&self, cargo: &mut Command) {
        cargo.env(FINGERPRINT, &self.fingerprint).env(HAS_FLAGS, self.has_flags.to_string());
        cargo.env(FLAGS, &self.flags).env(IS_STRICT, self.is_strict.to_string());
        cargo.env(HOST, &self.toolchain.host).env(SYSROOT, &self.toolchain.sysroot).env(LLD, &self.toolchain.lld);
        cargo.env(FOLDER, &self.folder).env(WRAPPER, &self.wrapper);
    }
}

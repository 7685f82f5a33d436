//! The Rust toolchain, and the LLVM tools that come with it.

use std::env;
use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::error::{Error, cannot};
use crate::optimizer::LLVM_VERSION;

/// Names the code generator, for a toolchain that has no `rust-lld`.
pub(super) const USERS_LLD: &str = "PLANISH_LLD";

pub(super) struct Toolchain {
    pub(super) host: String,
    pub(super) sysroot: PathBuf,
    /// The code generator.
    pub(super) lld: PathBuf,
}

impl Toolchain {
    /// That of `rustc`, if it can work with Planish. `users_lld` may be empty.
    pub(super) fn find(rustc: &Path, users_lld: &OsStr) -> Result<Self, Error> {
        let version = answer(Command::new(rustc).arg("-vV"))?;
        let field = |key: &str| version.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        let refusal = |problem: &str| {
            Error::Message(format!(
                "Rust {} {problem}. Use a toolchain of rustup's with LLVM {LLVM_VERSION}: run \
                 `rustup toolchain install 1.95`, and then `cargo +1.95 planish ...`",
                field("release: ")
            ))
        };
        match field("LLVM version: ").split('.').next().and_then(|major| major.parse().ok()) {
            Some(LLVM_VERSION) => {}
            Some(major @ ..LLVM_VERSION) => {
                return Err(refusal(&format!("has LLVM {major}, which cannot read what Planish writes")));
            }
            Some(major) => return Err(refusal(&format!("has LLVM {major}, whose bitcode Planish cannot read"))),
            None => return Err(refusal("does not name its version of LLVM")),
        }

        let mut toolchain = Self { host: field("host: ").into(), sysroot: sysroot(rustc)?, lld: PathBuf::new() };
        toolchain.lld = match Some(users_lld).filter(|name| !name.is_empty()) {
            Some(name) => toolchain.checked_lld(name.as_ref())?,
            None => toolchain.tool("rust-lld"),
        };
        if !toolchain.lld.is_file() {
            return Err(refusal(&format!("has no rust-lld to generate code, and {USERS_LLD} names no other lld")));
        }
        Ok(toolchain)
    }

    /// Whether `rustc` is this toolchain's. Cargo usually names that by its path, which saves asking it.
    pub(super) fn has(&self, rustc: &Path) -> Result<bool, Error> {
        Ok(rustc == self.sysroot.join("bin/rustc") || sysroot(rustc)? == self.sysroot)
    }

    /// The full path of the user's lld, since the wrappers run in other folders.
    fn checked_lld(&self, name: &Path) -> Result<PathBuf, Error> {
        let found = match name.components().count() {
            1 => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .map(|it| it.join(name))
                .find(|it| it.is_file()),
            _ => Some(name.into()),
        };
        let lld = found.and_then(|lld| path::absolute(lld).ok());
        let lld =
            lld.ok_or_else(|| Error::Message(format!("cannot find {}, which {USERS_LLD} names", name.display())))?;
        let version = answer(self.command(&lld).args(["-flavor", "gnu", "--version"]))?;
        if !version.contains(&format!("LLD {LLVM_VERSION}.")) {
            return Err(Error::Message(format!(
                "{USERS_LLD} names {}, which is not lld {LLVM_VERSION}",
                lld.display()
            )));
        }
        Ok(lld)
    }

    /// Where one of the LLVM tools that come with rustc is.
    pub(super) fn tool(&self, name: &str) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(&self.host).join("bin").join(name)
    }

    pub(super) fn command(&self, tool: &Path) -> Command {
        let mut command = Command::new(tool);
        // Not all of them know where the toolchain keeps LLVM.
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|folders| !folders.is_empty());
        let folders = [self.sysroot.join("lib")].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        command.envs(env::join_paths(folders).map(|folders| ("LD_LIBRARY_PATH", folders)));
        command
    }
}

fn sysroot(rustc: &Path) -> Result<PathBuf, Error> {
    Ok(answer(Command::new(rustc).arg("--print=sysroot"))?.trim_end().into())
}

/// What `question` prints.
fn answer(question: &mut Command) -> Result<String, Error> {
    let program = question.get_program().display().to_string();
    let output = question.output().map_err(cannot(format!("run {program}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::Message(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

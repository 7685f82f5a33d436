//! A digest of everything that decides an object, apart from the command line and the sources.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use object::{Object, ReadCache};

use crate::error::{Error, cannot, read};
use crate::optimizer::Optimizer;

/// Covers this program, the `optimizer` with its flags and the files that they name, and the other `tools`.
pub(crate) fn fingerprint(optimizer: &Optimizer, tools: &[&Path]) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    let current_exe = env::current_exe().map_err(cannot("find this program"))?;
    for program in [&current_exe, optimizer.path.as_path()].iter().chain(tools) {
        let file = fs::metadata(program).map_err(cannot(format!("examine {}", program.display())))?;
        // They are too large to read for every source. Installers may preserve or fix the mtime, but not the ctime.
        (file.ino(), file.len(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
    }
    finish(hasher, optimizer)
}

/// Covers the `optimizer` with its flags and the files that they name, and `others`, and is the same on every machine
/// that has copies of them.
pub(crate) fn portable_fingerprint(optimizer: &Optimizer, others: impl Hash) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    let identity = build_id(&optimizer.path).map_or_else(|| read(&optimizer.path), Ok)?;
    (identity, others).hash(&mut hasher);
    finish(hasher, optimizer)
}

/// The linker's hash of `program`, which saves reading all of it.
fn build_id(program: &Path) -> Option<Vec<u8>> {
    let file = ReadCache::new(File::open(program).ok()?);
    Some(object::File::parse(&file).ok()?.build_id().ok()??.into())
}

fn finish(mut hasher: DefaultHasher, optimizer: &Optimizer) -> Result<String, Error> {
    optimizer.flags.hash(&mut hasher);
    for file in optimizer.flags.iter().flat_map(|flag| possible_paths(flag)).filter(|path| path.is_file()) {
        read(file)?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

/// Where `flag` may name a plugin, or a file that a pass reads: all of it, its value, or a parameter in it.
fn possible_paths(flag: &OsStr) -> impl Iterator<Item = &Path> {
    let bytes = flag.as_bytes();
    let value = bytes.splitn(2, |&byte| byte == b'=').skip(1);
    let parts = bytes.split(|byte| b"=,;<>".contains(byte));
    let mut paths: Vec<_> = [bytes].into_iter().chain(value).chain(parts).collect();
    paths.dedup();
    paths.into_iter().map(|path| Path::new(OsStr::from_bytes(path)))
}

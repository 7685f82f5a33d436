//! Keeping `ccache` from serving stale objects.
//!
//! It knows nothing of `PLANISH_FLAGS`, plugins or the clang behind us, but it does hash what our preprocessor writes.
//! So that gets a line marker with a fingerprint of them all. The marker names no real file, and that turns off the
//! direct mode, in which `ccache` would not even run the preprocessor.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::clang::Clang;
use super::job::Job;
use super::optimizer::Optimizer;
use super::plan::Plan;
use super::{Error, cannot, contains};

/// Alone on the command line, this prints the fingerprint.
pub(super) const FINGERPRINT_OPTION: &str = "--planish-fingerprint";

/// Whether `job` preprocesses a file for a `ccache` that has not asked for the fingerprint itself.
pub(super) fn is_asking(job: &Job) -> bool {
    // It sets this for the compiler, in case that is another `ccache`.
    let is_under_ccache = env::var_os("CCACHE_DISABLE").is_some();
    let has_asked = env::var_os("CCACHE_COMPILERCHECK").is_some_and(|it| contains(it.as_bytes(), FINGERPRINT_OPTION));
    let has_line_markers = job.is_cc1() && job.has("-E") && !job.has("-P") && !job.has("-dM");
    is_under_ccache && !has_asked && has_line_markers
}

/// Adds the marker to what `job` wrote.
pub(super) fn mark(job: &Job, fingerprint: &str) -> Result<(), Error> {
    let marker = format!("# 1 \"/planish-fingerprint/{fingerprint}\"\n");
    let written = match job.output() {
        Some(path) => File::options().append(true).open(path).and_then(|mut file| file.write_all(marker.as_bytes())),
        None => io::stdout().write_all(marker.as_bytes()),
    };
    written.map_err(cannot("write the preprocessed source"))
}

/// A digest of all that decides an object, apart from the command line and the sources.
pub(super) fn fingerprint(clang: &Clang, plan: &Plan, optimizer: &Optimizer) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    let current_exe = env::current_exe().map_err(cannot("find this program"))?;
    // If clang is a script, the plan has the real one.
    let real_clang = plan.jobs.iter().find(|job| job.is_cc1()).map(|job| &job.program);
    for program in [&current_exe, &optimizer.path, &clang.path].into_iter().chain(real_clang) {
        let stamp = fs::metadata(program).and_then(|file| Ok((file.len(), file.modified()?)));
        stamp.map_err(cannot(format!("examine {}", program.display())))?.hash(&mut hasher);
    }
    optimizer.flags.hash(&mut hasher);
    for file in optimizer.flags.iter().flat_map(|flag| possible_paths(flag)).filter(|path| path.is_file()) {
        fs::read(file).map_err(cannot(format!("read {}", file.display())))?.hash(&mut hasher);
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

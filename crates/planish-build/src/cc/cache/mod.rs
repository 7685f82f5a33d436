//! Keeping ccache and sccache from serving stale objects.
//!
//! They know nothing of `PLANISH_FLAGS`, plugins, `planish` or the clang behind us, but they hash the preprocessor's
//! output. So when a cache preprocesses a file, we append a line marker with a fingerprint of all those. It names a file
//! that does not exist, which turns off the modes that would skip the preprocessor on a later lookup.
//!
//! A compile that the cache has not preprocessed has no fingerprint in its key, and must never be stored.

mod ancestors;
mod ccache;
mod sccache;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};

use ccache::Ccache;
pub(super) use ccache::decline;

use super::clang::Clang;
use super::job::Job;
use super::plan::Plan;
use super::{Error, cannot};
use crate::optimizer::Optimizer;

/// Alone on the command line, this prints the fingerprint.
pub(super) const FINGERPRINT_OPTION: &str = "--planish-fingerprint";

/// What this run is to a compiler cache.
#[derive(PartialEq)]
pub(super) enum Request {
    /// There is no cache, or its key is complete.
    Ordinary,
    /// The cache will hash the preprocessor's output, which needs [`append_marker`].
    Key,
    /// ccache would store the object under a key without the fingerprint, so we must [`decline`].
    UnsafeToCache,
}

pub(super) struct Cache {
    ccache: Option<Ccache>,
}

impl Cache {
    /// Call this before any file is opened.
    pub(super) fn detect() -> Self {
        Self { ccache: Ccache::detect() }
    }

    /// Classifies the command `args`. It is an error if a cache would store its object unsafely and cannot be stopped.
    pub(super) fn request(
        &self,
        args: &[OsString],
        plan: &Plan,
        fingerprint: impl FnOnce() -> Result<String, Error>,
    ) -> Result<Request, Error> {
        match (sccache::request(args, plan)?, &self.ccache) {
            (Request::Ordinary, Some(ccache)) => ccache.request(plan, fingerprint),
            (request, _) => Ok(request),
        }
    }
}

pub(super) fn fingerprint(clang: &Clang, plan: &Plan, optimizer: &Optimizer) -> Result<String, Error> {
    // If clang is a script, the plan has the real one.
    let real_clang = plan.jobs.iter().find(|job| job.is_cc1()).map_or(&clang.path, |job| &job.program);
    crate::fingerprint::fingerprint(optimizer, &[&clang.path, real_clang])
}

fn only_preprocesses(plan: &Plan) -> bool {
    !plan.jobs.is_empty() && plan.jobs.iter().all(Job::only_preprocesses)
}

/// The job that reads the input of `plan`, if Planish could change the output.
fn first_job_of_compile(plan: &Plan) -> Option<&Job> {
    plan.jobs.first().filter(|_| plan.jobs.iter().any(Job::generates_code))
}

fn marker(fingerprint: &str) -> String {
    format!("# 1 \"/planish-fingerprint/{fingerprint}\"\n")
}

/// Appends the line marker to the preprocessed source that `plan` wrote.
pub(super) fn append_marker(plan: &Plan, fingerprint: &str) -> Result<(), Error> {
    let marker = marker(fingerprint);
    let written = match plan.jobs.last().and_then(Job::output) {
        Some(path) => File::options().append(true).open(path).and_then(|mut file| file.write_all(marker.as_bytes())),
        None => io::stdout().write_all(marker.as_bytes()),
    };
    written.map_err(cannot("write the preprocessed source"))
}

//! Keeping ccache and sccache from serving stale objects, and distcc from serving those of another Planish.
//!
//! They know nothing of `PLANISH_FLAGS`, plugins, `planish` or the clang behind us, but they hash the preprocessor's
//! output. So when a cache preprocesses a file, we append a line marker with a fingerprint of all those. It names a file
//! that does not exist, which turns off the modes that would skip the preprocessor on a later lookup.
//!
//! A compile that the cache has not preprocessed has no fingerprint in its key, and must never be stored.

mod ancestors;
mod ccache;
mod distcc;
mod sccache;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};

use ccache::Ccache;
pub(super) use ccache::decline;
use distcc::Distcc;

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
    /// The preprocessor's output needs this fingerprint, from [`append_marker`].
    Marker(String),
    /// ccache would store the object under a key without the fingerprint, so we must [`decline`].
    UnsafeToCache,
}

/// The caches that have started this command.
pub(super) struct Cache {
    ccache: Option<Ccache>,
    is_from_sccache: bool,
    distcc: Option<Distcc>,
}

impl Cache {
    /// Call this before any file is opened.
    pub(super) fn detect(args: &[OsString]) -> Self {
        Self { ccache: Ccache::detect(), is_from_sccache: sccache::wrote(args), distcc: Distcc::detect() }
    }

    pub(super) fn is_present(&self) -> bool {
        self.ccache.is_some() || self.is_from_sccache || self.is_distributed()
    }

    pub(super) fn is_distributed(&self) -> bool {
        self.distcc.is_some()
    }

    /// Classifies the command of `plan`. It is an error if its object could be wrong, and that cannot be stopped.
    pub(super) fn request(&self, plan: &Plan, clang: &Clang, optimizer: &Optimizer) -> Result<Request, Error> {
        let fingerprint = || fingerprint(clang, plan, optimizer);
        let mut request = self.distcc.map_or(Ok(Request::Ordinary), |distcc| distcc.request(plan, optimizer))?;
        if request == Request::Ordinary && self.is_from_sccache {
            request = sccache::request(plan, fingerprint)?;
        }
        match (request, &self.ccache) {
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

/// Whether the input of `job` is what we preprocessed, when the fingerprint was the same.
fn has_marker(job: &Job, fingerprint: &str) -> bool {
    job.input().is_file() && fs::read(job.input()).is_ok_and(|text| text.ends_with(marker(fingerprint).as_bytes()))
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

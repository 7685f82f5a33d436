//! Recognizing distcc, which sends a server the preprocessed source, but neither the environment nor any plugin.
//!
//! On the client, the source gets a fingerprint. A server that computes another refuses, and distcc compiles locally.

use std::env;

use super::ancestors::ancestors;
use super::{Request, first_job_of_compile, has_marker, only_preprocesses};
use crate::cc::Error;
use crate::cc::plan::Plan;
use crate::fingerprint::portable_fingerprint;
use crate::optimizer::Optimizer;

#[derive(Clone, Copy)]
pub(super) enum Distcc {
    Client,
    Server,
}

impl Distcc {
    pub(super) fn detect() -> Option<Self> {
        // Both set this, in case the compiler is distcc again.
        env::var_os("_DISTCC_SAFEGUARD")?;
        match ancestors().find(|process| process.runs("distcc") || process.runs("distccd")) {
            // The user wants the preprocessor's output itself.
            Some(client) if client.runs("distcc") && client.command_line.iter().any(|arg| arg == "-E") => None,
            Some(client) if client.runs("distcc") => Some(Self::Client),
            Some(_) => Some(Self::Server),
            None => None,
        }
    }

    pub(super) fn request(self, plan: &Plan, optimizer: &Optimizer) -> Result<Request, Error> {
        // The two machines may have different defaults for the target.
        let triple = plan.jobs.first().and_then(|job| job.values("-triple").last());
        let fingerprint = || portable_fingerprint(optimizer, (plan.version_line(), triple));
        match (self, first_job_of_compile(plan)) {
            (Self::Client, _) if only_preprocesses(plan) => fingerprint().map(Request::Marker),
            (Self::Server, Some(job)) if !has_marker(job, &fingerprint()?) => Err(Error::Message(
                "this distcc server cannot give the client's object. Both need the same builds of Planish and clang, \
                 the same PLANISH_FLAGS, and copies of the files that those name, and the client must preprocess."
                    .into(),
            )),
            _ => Ok(Request::Ordinary),
        }
    }
}

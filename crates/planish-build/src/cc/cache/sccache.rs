//! Recognizing sccache. It runs the compiler in exactly the user's environment, so only the parent process shows it.

use std::ffi::OsString;

use super::ancestors::ancestors;
use super::{Request, first_job_of_compile, only_preprocesses};
use crate::cc::Error;
use crate::cc::plan::Plan;

/// Identifies the server when its executable is a hard link with a compiler's name.
const SERVER_VARIABLE: &str = "SCCACHE_START_SERVER=1";

pub(super) fn request(plan: &Plan, fingerprint: impl FnOnce() -> Result<String, Error>) -> Result<Request, Error> {
    if only_preprocesses(plan) {
        return fingerprint().map(Request::Marker);
    }
    // Newer versions cache such files by their contents alone, and a compile that leaves no object is fatal to them.
    if let Some(job) = first_job_of_compile(plan)
        && job.has_preprocessed_input()
    {
        return Err(Error::Message(format!(
            "sccache does not preprocess {}, so it would miss a change to Planish or PLANISH_FLAGS. \
             Compile this file without sccache.",
            job.input().display()
        )));
    }
    Ok(Request::Ordinary)
}

/// Whether sccache wrote the command `args`, rather than passing on one of the user's that it does not cache.
pub(super) fn wrote(args: &[OsString]) -> bool {
    // It always names the language.
    if !args.iter().any(|arg| arg == "-x") {
        return false;
    }
    let Some(sccache) = ancestors().find(|it| it.runs("sccache") || it.was_started_with(SERVER_VARIABLE)) else {
        return false;
    };
    !sccache.command_line.ends_with(args) && !sccache.command_line.iter().any(|arg| arg == "-E")
}

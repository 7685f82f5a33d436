//! Recognizing ccache, and the compiles that it does not preprocess: those of preprocessed input, and in depend mode.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use super::ancestors::ancestors;
use super::{FINGERPRINT_OPTION, Request, first_job_of_compile, has_marker, only_preprocesses};
use crate::cc::job::Job;
use crate::cc::plan::Plan;
use crate::cc::{Error, cannot, diagnostic, write_stderr};

/// A ccache that is running us to compute a key or to fill an entry.
pub(super) struct Ccache {
    /// If not, it may instead have given up and passed the user's command on.
    is_certain: bool,
}

impl Ccache {
    pub(super) fn detect() -> Option<Self> {
        // It sets the first in case the compiler is another ccache. The second is a copy of its own standard error.
        env::var_os("CCACHE_DISABLE")?;
        let descriptor: u32 = env::var("UNCACHED_ERR_FD").ok()?.parse().ok()?;
        let identity = |descriptor| fs::metadata(format!("/dev/fd/{descriptor}")).map(|it| (it.dev(), it.ino())).ok();
        match identity(descriptor) {
            // Our messages are not being captured, so nothing will be stored.
            Some(uncached) if Some(uncached) == identity(2) => None,
            uncached => Some(Self { is_certain: uncached.is_some() }),
        }
    }

    pub(super) fn request(
        &self,
        plan: &Plan,
        fingerprint: impl FnOnce() -> Result<String, Error>,
    ) -> Result<Request, Error> {
        if only_preprocesses(plan) {
            return Ok(if asks_for_fingerprint() { Request::Ordinary } else { Request::Marker(fingerprint()?) });
        }
        let Some(job) = first_job_of_compile(plan) else { return Ok(Request::Ordinary) };
        let was_preprocessed = if job.has_preprocessed_input() {
            // With `run_second_cpp` off, the input is what we preprocessed.
            has_marker(job, &fingerprint()?)
        } else {
            !job.has("-dependency-file") || setting("depend_mode").is_some_and(|value| value == "false")
        };
        // It stores nothing for `-o /dev/null`.
        let writes_device = outputs(plan).any(|output| output.exists() && !output.is_file());
        if was_preprocessed || writes_device || asks_for_fingerprint() {
            return Ok(Request::Ordinary);
        }
        if self.is_certain { Ok(Request::UnsafeToCache) } else { Err(Error::Message(refusal())) }
    }
}

/// Leaves no object, after which we must exit with success. ccache then stores nothing, discards our message, and runs
/// the user's command again without caching.
pub(crate) fn decline(plan: &Plan) -> Result<(), Error> {
    // It would store an earlier object as ours.
    for output in outputs(plan) {
        if let Err(error) = fs::remove_file(output)
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(cannot(format!("remove {}", output.display()))(error));
        }
    }
    write_stderr(diagnostic(format_args!("error: {}", refusal())));
    Ok(())
}

fn refusal() -> String {
    format!(
        "ccache has not preprocessed this file, so it would miss a change to Planish or PLANISH_FLAGS. \
         Set CCACHE_COMPILERCHECK='%compiler% {FINGERPRINT_OPTION}', or compile without ccache."
    )
}

fn outputs(plan: &Plan) -> impl Iterator<Item = &Path> {
    plan.jobs.iter().filter_map(Job::output)
}

fn asks_for_fingerprint() -> bool {
    setting("compiler_check").is_some_and(|check| check.contains(FINGERPRINT_OPTION))
}

/// The value of ccache's option `key`, unless there is no ccache to ask.
fn setting(key: &str) -> Option<String> {
    let ccache = ancestors().find(|process| process.runs("ccache"));
    // `ccache KEY=VALUE compiler ...` overrides the environment and the configuration files.
    if let Some(ccache) = &ccache {
        let overrides = ccache.command_line.iter().skip(1).map_while(|arg| arg.to_str()?.split_once('='));
        if let Some((_, value)) = overrides.filter(|&(name, _)| name == key).last() {
            return Some(value.into());
        }
    }
    let program = ccache.map_or("ccache".into(), |ccache| ccache.program);
    let output = Command::new(program).args(["--get-config", key]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

//! Running Planish with the level and options of one of clang's jobs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::job::Job;
use super::supervisor::{Stderr, Supervisor};
use super::{contains, diagnostics, lines};
use crate::error::{Error, diagnostic, write_stderr};
use crate::jobserver::Jobserver;
use crate::optimizer::{Optimizer, Phase};

/// Clang's options for remarks, and ours.
pub(super) const REMARKS: [(&str, &str); 3] =
    [("pass", "-pass-remarks"), ("pass-missed", "-pass-remarks-missed"), ("pass-analysis", "-pass-remarks-analysis")];

/// For `-fsanitize=leak`, which unlike the other sanitizers leaves no mark in the IR.
pub(super) const KEEP_LEAKS: &str = "-enable-heap-to-stack=false";

impl Optimizer {
    /// At `-O0` there is nothing to optimize, so Planish runs only for the user's own passes, or to prepare its link.
    pub(super) fn should_optimize(&self, job: &Job) -> bool {
        job.runs_passes() && (job.level() != "O0" || !self.flags.is_empty() || job.is_pre_link())
    }

    /// Optimizes `input` with the level and options of `job`. If that fails, it says why and returns false.
    pub(super) fn run(
        &self,
        job: &Job,
        [input, output]: &[PathBuf; 2],
        jobserver: &Jobserver,
        supervisor: &mut Supervisor,
    ) -> Result<bool, Error> {
        // That of an earlier job.
        let _ = fs::remove_file(output);
        let threads = jobserver.threads();
        let mut args = vec![format!("--threads={}", threads.count()).into()];
        args.extend(match job.is_pre_link() {
            true => self.options(Phase::PreLink, job.level(), remark_options(job)),
            false => self.options(Phase::Compile, job.level(), options(job)),
        });
        args.extend([input.into(), "-o".into(), output.into()]);
        let stage = Job { program: self.path.clone(), args };
        stage.print_if(job.is_verbose());
        let mut command = Command::new(&stage.program);
        command.args(&stage.args).stdin(Stdio::null());
        let outcome = supervisor.capture(command, Stderr::Pipe)?;

        let (hides_all, hides_pass_failures) = (job.has("-w"), job.has("-Wno-pass-failed"));
        let is_hidden = |line: &[u8]| {
            line.starts_with(b"warning: ") && (hides_all || hides_pass_failures && contains(line, ": loop not "))
        };
        let messages: Vec<u8> = lines(&outcome.messages).filter(|line| !is_hidden(line)).flatten().copied().collect();
        write_stderr(diagnostics::reword(&messages, job.input()));
        let problem = match outcome.status.code() {
            Some(0) if output.exists() => return Ok(true),
            Some(0) => "PLANISH_FLAGS made it write no module".into(),
            Some(_) if self.flags.is_empty() || job.is_pre_link() => "it failed".into(),
            Some(_) => "it failed, with the options of PLANISH_FLAGS".into(),
            None => format!("it ended with {}", outcome.status),
        };
        let source = job.input().display();
        write_stderr(diagnostic(format_args!("error: cannot optimize {source} with Planish: {problem}")));
        Ok(false)
    }
}

/// The options of Planish's that follow from those of `job`.
fn options(job: &Job) -> Vec<String> {
    // Clang's other switches, such as -fno-inline and -fno-unroll-loops, are written into the IR.
    let vectorizers = ["-vectorize-loops", "-vectorize-slp"].into_iter().filter_map(|switch| {
        let differs_from_level = job.has(switch) != matches!(job.level(), "O2" | "O3" | "Os");
        differs_from_level.then(|| format!("{switch}={}", job.has(switch)))
    });
    // A job with any other library has gone to clang.
    let library = job.vector_library().map(|_| "-vector-library=LIBMVEC".to_owned());
    let merging = job.has("-fmerge-functions").then(|| "-passes-ep-optimizer-last=mergefunc".to_owned());
    let leaks = job.list("-fsanitize=").any(|name| name == "leak").then(|| KEEP_LEAKS.to_owned());
    vectorizers.chain(library).chain(merging).chain(leaks).chain(remark_options(job)).collect()
}

fn remark_options(job: &Job) -> impl Iterator<Item = String> {
    REMARKS.iter().filter_map(|(theirs, ours)| Some(format!("{ours}={}", remark_pattern(job, theirs)?)))
}

/// The regex of pass names that the last `-R<kind>` of `job` selects.
fn remark_pattern<'a>(job: &'a Job, kind: &str) -> Option<&'a str> {
    let covers_kind = |group: &str| group == kind || group == "everything";
    let mut pattern = None;
    for option in job.options().filter_map(|word| word.strip_prefix("-R")) {
        if covers_kind(option) {
            pattern = Some(".*");
        } else if option.strip_prefix("no-").is_some_and(covers_kind) {
            pattern = None;
        } else if let Some(regex) = option.strip_prefix(kind).and_then(|rest| rest.strip_prefix('=')) {
            pattern = Some(regex);
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(job: &str) -> String {
        super::options(&Job::cc1(job)).join(" ")
    }

    #[test]
    fn code_is_vectorized_only_where_clang_would() {
        assert_eq!(options("-O2 -vectorize-loops -vectorize-slp"), "");
        assert_eq!(options("-O2 -vectorize-slp"), "-vectorize-loops=false");
        assert_eq!(options("-O2 -vectorize-loops"), "-vectorize-slp=false");
        assert_eq!(options("-O1 -vectorize-loops"), "-vectorize-loops=true");
        assert_eq!(options("-Oz -vectorize-slp"), "-vectorize-slp=true");
    }

    #[test]
    fn the_vector_library_is_passed_on() {
        assert_eq!(options("-O1 -fveclib=libmvec"), "-vector-library=LIBMVEC");
        assert_eq!(options("-O1 -fveclib=none"), "");
    }

    #[test]
    fn functions_are_merged_on_request() {
        assert_eq!(options("-O1 -fmerge-functions"), "-passes-ep-optimizer-last=mergefunc");
    }

    #[test]
    fn leaks_stay_on_the_heap_for_their_sanitizer() {
        assert_eq!(options("-O1 -fsanitize=null,leak"), "-enable-heap-to-stack=false");
    }

    #[test]
    fn remarks_are_chosen_as_in_clang() {
        assert_eq!(
            options("-O1 -Rpass=x -Rpass=inline -Rpass-missed -Rpass-analysis=y -Rno-pass-analysis"),
            "-pass-remarks=inline -pass-remarks-missed=.*"
        );
    }
}

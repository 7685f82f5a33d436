//! The middle stage: Planish, with the level and options of one of clang's jobs.

use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use super::job::Job;
use super::supervisor::Supervisor;
use crate::error::{Error, cannot};
use crate::jobserver::Jobserver;
use crate::optimizer::Optimizer;

/// Clang's options for remarks, and ours.
const REMARKS: [(&str, &str); 3] =
    [("pass", "-pass-remarks"), ("pass-missed", "-pass-remarks-missed"), ("pass-analysis", "-pass-remarks-analysis")];

impl Optimizer {
    /// At `-O0` there is nothing to optimize, so Planish runs only for the user's own passes.
    pub(super) fn should_optimize(&self, job: &Job) -> bool {
        job.runs_passes() && (job.level() != "O0" || !self.flags.is_empty())
    }

    /// Optimizes `input` with the level and options of `job`.
    pub(super) fn run(
        &self,
        job: &Job,
        [input, output]: [&Path; 2],
        messages: File,
        jobserver: &Jobserver,
        supervisor: &mut Supervisor,
    ) -> Result<ExitStatus, Error> {
        let threads = jobserver.threads();
        let mut args = vec![format!("--threads={}", threads.count).into()];
        args.extend(self.options(job.level(), options(job)).into_iter().chain([
            input.into(),
            "-o".into(),
            output.into(),
        ]));
        let stage = Job { program: self.path.clone(), args };
        stage.print_if(job.is_verbose());
        let mut command = Command::new(&stage.program);
        command.args(&stage.args).stdin(Stdio::null()).stderr(messages);
        supervisor.wait(command.spawn().map_err(cannot(format!("run {}", self.path.display())))?)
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
    let remarks = REMARKS.iter().filter_map(|(theirs, ours)| Some(format!("{ours}={}", remark_pattern(job, theirs)?)));
    vectorizers.chain(library).chain(remarks).collect()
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
    fn remarks_are_chosen_as_in_clang() {
        assert_eq!(
            options("-O1 -Rpass=x -Rpass=inline -Rpass-missed -Rpass-analysis=y -Rno-pass-analysis"),
            "-pass-remarks=inline -pass-remarks-missed=.*"
        );
    }
}

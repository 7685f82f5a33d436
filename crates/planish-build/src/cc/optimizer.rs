//! The middle stage: the `planish` command that is installed beside this one.
//!
//! It runs in a separate process, so that plugins start afresh for each file, its memory is freed before code
//! generation, and a crash leaks neither a temporary file nor a jobserver token.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use super::job::Job;
use super::jobserver::Jobserver;
use super::supervisor::Supervisor;
use super::{Error, cannot};

/// In a pipeline of `PLANISH_FLAGS`, this stands for the level that the compiler was given.
const LEVEL: &str = "default";

/// Clang's options for remarks, and ours.
const REMARKS: [(&str, &str); 3] =
    [("pass", "-pass-remarks"), ("pass-missed", "-pass-remarks-missed"), ("pass-analysis", "-pass-remarks-analysis")];

pub(super) struct Optimizer {
    pub(super) path: PathBuf,
    /// The words of `PLANISH_FLAGS`.
    pub(super) flags: Vec<OsString>,
    jobserver: Jobserver,
}

impl Optimizer {
    pub(super) fn from_env(jobserver: Jobserver) -> Result<Self, Error> {
        let text = std::env::var_os("PLANISH_FLAGS").unwrap_or_default();
        let words = shlex::bytes::split(text.as_bytes());
        let words = words.ok_or_else(|| Error::Message("PLANISH_FLAGS has a quotation that is not closed".into()))?;
        let current_exe =
            std::env::current_exe().and_then(std::fs::canonicalize).map_err(cannot("find this program"))?;
        let flags = words.into_iter().map(OsString::from_vec).collect();
        Ok(Self { path: current_exe.with_file_name("planish"), flags, jobserver })
    }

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
        supervisor: &mut Supervisor,
    ) -> Result<ExitStatus, Error> {
        let threads = self.jobserver.threads();
        let mut args = vec![format!("--threads={}", threads.count).into()];
        args.extend(options(job, &self.flags).into_iter().chain([input.into(), "-o".into(), output.into()]));
        let stage = Job { program: self.path.clone(), args };
        stage.print_if(job.is_verbose());
        let mut command = Command::new(&stage.program);
        command.args(&stage.args).stdin(Stdio::null()).stderr(messages);
        supervisor.wait(command.spawn().map_err(cannot(format!("run {}", self.path.display())))?)
    }
}

/// The options of the `planish` command for `job`. The user's `flags` come last, and so win.
fn options(job: &Job, flags: &[OsString]) -> Vec<OsString> {
    let (own_pipeline, flags) = take_pipeline(flags);
    let passes = format!("-passes={}", insert_level(&format!("{LEVEL}<{}>", job.level()), &own_pipeline));
    // Clang's other switches, such as -fno-inline and -fno-unroll-loops, are written into the IR.
    let vectorizers = ["-vectorize-loops", "-vectorize-slp"].into_iter().filter_map(|switch| {
        let differs_from_level = job.has(switch) != matches!(job.level(), "O2" | "O3" | "Os");
        differs_from_level.then(|| format!("{switch}={}", job.has(switch)))
    });
    // A job with any other library has gone to clang.
    let library = job.vector_library().map(|_| "-vector-library=LIBMVEC".to_owned());
    let remarks = REMARKS.iter().filter_map(|(theirs, ours)| Some(format!("{ours}={}", remark_pattern(job, theirs)?)));
    [passes].into_iter().chain(vectorizers).chain(library).chain(remarks).map(OsString::from).chain(flags).collect()
}

/// Splits `flags` into the pipeline that the last `-passes` or `-O` gives, and the other options.
fn take_pipeline(flags: &[OsString]) -> (String, Vec<OsString>) {
    let (mut pipeline, mut others, mut flags) = (String::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let text = flag.to_string_lossy();
        let option = text.strip_prefix("--").or(text.strip_prefix('-')).unwrap_or_default();
        match option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))) {
            ("p" | "passes", Some(value)) => pipeline = value.into(),
            ("p" | "passes", None) if let Some(value) = flags.next() => pipeline = value.to_string_lossy().into(),
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", None) => pipeline = format!("{LEVEL}<{option}>"),
            _ => others.push(flag.clone()),
        }
    }
    (pipeline, others)
}

/// Each element of a pipeline, with the punctuation that follows it.
fn pipeline_elements(pipeline: &str) -> impl Iterator<Item = (&str, &str)> {
    const PUNCTUATION: [char; 3] = [',', '(', ')'];
    pipeline.split_inclusive(PUNCTUATION).map(|piece| piece.split_at(piece.trim_end_matches(PUNCTUATION).len()))
}

/// Substitutes `level` for `default` in the user's `pipeline`, or prepends it if the pipeline names no level.
fn insert_level(level: &str, pipeline: &str) -> String {
    if pipeline.trim().is_empty() {
        level.into()
    } else if pipeline_elements(pipeline).any(|(item, _)| item.trim().split('<').next() == Some(LEVEL)) {
        pipeline_elements(pipeline)
            .flat_map(|(item, end)| [if item.trim() == LEVEL { level } else { item }, end])
            .collect()
    } else {
        format!("{level},{pipeline}")
    }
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

    fn options(flags: &str, job: &str) -> String {
        let flags: Vec<_> = flags.split_whitespace().map(Into::into).collect();
        super::options(&Job::cc1(job), &flags).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn the_users_passes_follow_the_level_unless_they_name_it() {
        for (flags, expected) in [
            ("", "-passes=default<O1>"),
            ("-load x.so -mine -stats", "-passes=default<O1> -load x.so -mine -stats"),
            ("-passes=a --passes b<n=1>", "-passes=default<O1>,b<n=1>"),
            ("-p a,default,function(b)", "-passes=a,default<O1>,function(b)"),
            ("-O3 -mine", "-passes=default<O3> -mine"),
        ] {
            assert_eq!(options(flags, "-O1"), expected);
        }
    }

    #[test]
    fn code_is_vectorized_only_where_clang_would() {
        assert_eq!(options("", "-O2 -vectorize-loops -vectorize-slp"), "-passes=default<O2>");
        assert_eq!(options("", "-O2 -vectorize-slp"), "-passes=default<O2> -vectorize-loops=false");
        assert_eq!(options("", "-O2 -vectorize-loops"), "-passes=default<O2> -vectorize-slp=false");
        assert_eq!(options("", "-O1 -vectorize-loops"), "-passes=default<O1> -vectorize-loops=true");
        assert_eq!(options("", "-Oz -vectorize-slp"), "-passes=default<Oz> -vectorize-slp=true");
    }

    #[test]
    fn the_vector_library_is_passed_on() {
        assert_eq!(options("", "-O1 -fveclib=libmvec"), "-passes=default<O1> -vector-library=LIBMVEC");
        assert_eq!(options("", "-O1 -fveclib=none"), "-passes=default<O1>");
    }

    #[test]
    fn remarks_are_chosen_as_in_clang() {
        assert_eq!(
            options("", "-O1 -Rpass=x -Rpass=inline -Rpass-missed -Rpass-analysis=y -Rno-pass-analysis"),
            "-passes=default<O1> -pass-remarks=inline -pass-remarks-missed=.*"
        );
    }
}

//! `planish-cc` and `planish-cxx`: clang, with Planish in the place of its optimizer.
//!
//! Clang's driver interprets the command line, and prints its jobs with `-###`. Each job that would optimize is split
//! in three: the front end, Planish, and the code generator. If there is no such job, this process execs clang.

mod cache;
mod clang;
mod clang_fallback;
mod compile;
mod diagnostics;
mod job;
mod optimizer;
mod options;
mod plan;
mod supervisor;
mod terminal;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use cache::{Cache, Request};
use clang::Clang;
use compile::Compiler;
use job::Job;
use options::DriverArgs;
use plan::Plan;
use supervisor::Supervisor;

use crate::error::{Error, cannot, diagnostic, run_command, write_stderr};
use crate::jobserver::Jobserver;
use crate::optimizer::Optimizer;

/// Whether to act as `clang` or as `clang++`.
#[derive(Clone, Copy, PartialEq)]
enum DriverMode {
    C,
    Cxx,
}

/// Compiles as the process's arguments ask, as the command `planish-cc` or `planish-cxx`. Under any name that ends in
/// `++`, the language is C++.
pub fn main(command: &'static str) -> ExitCode {
    let mut args = std::env::args_os();
    let is_cxx = args.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++")) || command == "planish-cxx";
    run_command(command, || run(&args.collect::<Vec<_>>(), if is_cxx { DriverMode::Cxx } else { DriverMode::C }))
}

fn run(args: &[OsString], mode: DriverMode) -> Result<u8, Error> {
    // Both look at inherited descriptors, so they come before any file is opened.
    let cache = Cache::detect();
    let jobserver = Jobserver::inherit();
    let clang = Clang::find(mode)?;
    let optimizer = Optimizer::from_env()?;
    let mut supervisor = Supervisor::start()?;
    if args == [cache::FINGERPRINT_OPTION] {
        let plan = clang.plan(&["-E", "-xc", "-"].map(OsString::from), &mut supervisor)?;
        let fingerprint = cache::fingerprint(&clang, &plan, &optimizer)?;
        return writeln!(io::stdout(), "{fingerprint}").map(|()| 0).map_err(cannot("write to standard output"));
    }

    let driver_args = DriverArgs::new(args);
    let (plan, fallback) = if driver_args.iter().next().is_some_and(|first| first.spelling == "-cc1") {
        // This bypasses the driver, so the command is its own plan.
        let job = Job { program: clang.path.clone(), args: driver_args.to_vec() };
        let fallback = job.runs_passes().then(|| "-cc1".into());
        (Plan::of(job), fallback)
    } else {
        let plan = clang.plan(args, &mut supervisor)?;
        let fallback = clang_fallback::reason(&driver_args, &plan);
        (plan, fallback)
    };
    if driver_args.has("-###") || driver_args.has("-fdriver-only") {
        return exec_clang(&clang, args, supervisor);
    }
    if !optimizer.flags.is_empty() {
        clang_fallback::ensure_user_passes_run(fallback.as_deref(), &plan)?;
    }

    let fingerprint = || cache::fingerprint(&clang, &plan, &optimizer);
    let marker = match cache.request(args, &plan, fingerprint)? {
        Request::Ordinary => None,
        Request::Key => Some(fingerprint()?),
        Request::UnsafeToCache => return cache::decline(&plan).map(|()| 0),
    };
    if let Some(reason) = &fallback {
        clang_fallback::print_note(reason, &plan);
        return exec_clang(&clang, args, supervisor);
    }
    if marker.is_none() && !plan.jobs.iter().any(|job| optimizer.should_optimize(job)) {
        return exec_clang(&clang, args, supervisor);
    }

    write_stderr(plan.messages());
    if let Some(file) = driver_args.last_value("-MJ") {
        clang.write_compilation_database(args, Path::new(file), &mut supervisor)?;
    }
    let status = run_jobs(&plan, &clang, &optimizer, &jobserver, &mut supervisor)?;
    if let (0, Some(fingerprint)) = (status, marker) {
        cache::append_marker(&plan, &fingerprint)?;
    }
    supervisor.end().map(|()| status)
}

/// Replaces this process with clang, and so returns only errors.
fn exec_clang(clang: &Clang, args: &[OsString], supervisor: Supervisor) -> Result<u8, Error> {
    supervisor.end()?;
    Err(cannot(format!("run {clang}"))(clang.command().args(args).exec()))
}

/// As clang's driver does, this runs every job whose inputs were made, and only then reports those that failed.
fn run_jobs(
    plan: &Plan,
    clang: &Clang,
    optimizer: &Optimizer,
    jobserver: &Jobserver,
    supervisor: &mut Supervisor,
) -> Result<u8, Error> {
    let mut missing: Vec<&Path> = Vec::new();
    let mut failures = Vec::new();
    for job in &plan.jobs {
        if missing.iter().any(|file| job.mentions(file)) {
            missing.extend(job.output());
            continue;
        }
        let outcome = match optimizer.should_optimize(job) {
            true => Compiler { optimizer, jobserver, supervisor, verbose: plan.is_verbose() }.compile(job),
            false => {
                job.print_if(plan.is_verbose());
                supervisor.run(job, |_| {})
            }
        };
        if outcome.as_ref().is_ok_and(ExitStatus::success) {
            continue;
        }
        job.remove_output();
        missing.extend(job.output());
        failures.push((job, outcome?));
    }

    for &(job, status) in &failures {
        write_stderr(clang.failure_message(plan, job, status));
    }
    match failures.first().map(|(_, status)| (status.code(), status.signal())) {
        None => Ok(0),
        Some((_, Some(signal))) if plan.is_in_process => Err(Error::Signal(signal)),
        Some((code, _)) => Ok(code.map_or(clang::CRASH_STATUS, |code| code as u8)),
    }
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// `text` with the first `old` in it replaced.
fn replace(text: &[u8], old: &str, new: &[u8]) -> Vec<u8> {
    match memchr::memmem::find(text, old.as_bytes()) {
        Some(start) => [&text[..start], new, &text[start + old.len()..]].concat(),
        None => text.into(),
    }
}

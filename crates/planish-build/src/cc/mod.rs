//! `planish-cc` and its other names: clang, with Planish in the place of its optimizer.
//!
//! Only clang's driver interprets the command line. Each of its jobs that would optimize loads a plugin, which hands the
//! module to Planish. The [route](route::Route) decides how we learn of those jobs. A linker that is given bitcode
//! [hands that over](lto) too.

pub mod binutils;
mod cache;
mod clang;
mod clang_fallback;
mod compile;
mod diagnostics;
mod ignored;
mod instrumentation;
mod job;
mod lto;
mod optimizer;
mod options;
mod plan;
mod plugin;
mod route;
mod stages;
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
use lto::Link;
use options::{DriverArgs, FLAGS_OPTION};
use plan::Plan;
pub(crate) use plugin::protocol::BITCODE_MAGIC;
use route::Route;
use supervisor::Supervisor;

use crate::error::{Error, cannot, diagnostic, run_command, write_stderr};
use crate::jobserver::Jobserver;
use crate::optimizer::{FLAGS_VARIABLE, Optimizer, VERSION};

/// The programs that Cargo installs. Some builds look for `clang` in the compiler's name.
const COMMANDS: [&str; 4] = ["planish-cc", "planish-cxx", "planish-clang", "planish-clangxx"];

/// Whether to act as `clang` or as `clang++`.
#[derive(Clone, Copy, PartialEq)]
enum DriverMode {
    C,
    Cxx,
}

/// Compiles as the process's arguments ask, as `command`. If that ends in `xx`, or it is run by a name that ends in `++`,
/// the language is C++.
pub fn main(command: &'static str) -> ExitCode {
    let mut args = std::env::args_os();
    let is_cxx = args.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++")) || command.ends_with("xx");
    run_command(command, || run(args.collect(), if is_cxx { DriverMode::Cxx } else { DriverMode::C }))
}

/// One command line, and all that runs it.
struct Invocation {
    /// What to give clang.
    args: Vec<OsString>,
    /// The same, to look into.
    driver_args: DriverArgs,
    /// Some of the optimizer's flags come from this command line, so the build's other commands may lack them.
    has_own_flags: bool,
    clang: Clang,
    optimizer: Optimizer,
    cache: Cache,
    jobserver: Jobserver,
}

fn run(args: Vec<OsString>, mode: DriverMode) -> Result<u8, Error> {
    if let [first, jobs] = &args[..]
        && first == lto::DISTRIBUTOR_OPTION
    {
        return lto::distribute(jobs);
    }
    // Both look at inherited descriptors, so they come before any file is opened.
    let cache = Cache::detect(&args);
    let jobserver = Jobserver::inherit();
    let mut optimizer = Optimizer::new(&std::env::var_os(FLAGS_VARIABLE).unwrap_or_default())?;
    let mut driver_args = DriverArgs::new(&args);
    let flags = driver_args.take_planish_flags();
    for text in &flags {
        optimizer.add_flags(text, FLAGS_OPTION.trim_end_matches('='))?;
    }
    // A response file may hold more than a command line can, so clang gets it as it is unless our flags are in one.
    let mut given = DriverArgs::unexpanded(&args);
    let args = if given.take_planish_flags() == flags { given.to_vec() } else { driver_args.to_vec() };
    let has_own_flags = flags.iter().any(|text| !text.is_empty());
    let invocation =
        Invocation { args, driver_args, has_own_flags, clang: Clang::find(mode)?, optimizer, cache, jobserver };

    match Route::of(&invocation) {
        Route::Clang => invocation.exec_clang(),
        Route::Direct => invocation.run_directly()?.map_or_else(|| invocation.run_plan(), Ok),
        Route::Planned => invocation.run_plan(),
    }
}

impl Invocation {
    /// Replaces this process with clang, unless there is something to add to its output.
    fn exec_clang(&self) -> Result<u8, Error> {
        let (mut clang, failed) = (self.clang.command(), cannot(format!("run {}", self.clang)));
        clang.args(&self.args);
        if !self.driver_args.has("--version") {
            return Err(failed(clang.exec()));
        }
        let status = clang.status().map_err(failed)?;
        if status.success() {
            // Builds take the first line for the compiler's, and may not read the rest.
            let _ = writeln!(io::stdout(), "Optimizer: Planish {VERSION}");
        }
        exit_status(status, true)
    }

    /// Returns `None`, with nothing said or written, if the command turns out to need the plan.
    fn run_directly(&self) -> Result<Option<u8>, Error> {
        let mut supervisor = Supervisor::start()?;
        let is_ordinary = |plan: &Plan| -> Result<bool, Error> {
            clang_fallback::ensure_promise_holds(plan, &self.optimizer)?;
            let is_optimized = matches!(&plan.jobs[..], [job] if self.optimizer.should_optimize(job));
            Ok(is_optimized
                && clang_fallback::reason(&self.driver_args, plan, &self.optimizer).is_none()
                && self.cache.request(plan, &self.clang, &self.optimizer)? == Request::Ordinary)
        };
        let expects_lto_object = self.driver_args.has_lto() && !self.driver_args.has("-S");
        let status =
            self.compiler(&mut supervisor).run_driver(&self.clang, &self.args, expects_lto_object, is_ordinary)?;
        supervisor.end()?;
        status.map(|status| exit_status(status, true)).transpose()
    }

    fn run_plan(&self) -> Result<u8, Error> {
        let Self { args, driver_args, clang, optimizer, cache, .. } = self;
        let mut supervisor = Supervisor::start()?;
        if *args == [cache::FINGERPRINT_OPTION] {
            let plan = clang.plan(&["-E", "-xc", "-"].map(OsString::from), &mut supervisor)?;
            let fingerprint = cache::fingerprint(clang, &plan, optimizer)?;
            return writeln!(io::stdout(), "{fingerprint}").map(|()| 0).map_err(cannot("write to standard output"));
        }

        let (plan, fallback) = if driver_args.iter().next().is_some_and(|first| first.spelling == "-cc1") {
            // This bypasses the driver, so the command is its own plan.
            let job = Job { program: clang.path.clone(), args: driver_args.to_vec() };
            let fallback = optimizer.should_optimize(&job).then(|| "-cc1".into());
            (Plan::of(job), fallback)
        } else {
            let mut plan = clang.plan(args, &mut supervisor)?;
            plan.is_asked_verbose = driver_args.has("-v");
            let fallback = clang_fallback::reason(driver_args, &plan, optimizer);
            (plan, fallback)
        };
        if driver_args.has("-###") || driver_args.has("-fdriver-only") {
            return supervisor.end().and_then(|()| self.exec_clang());
        }
        clang_fallback::ensure_user_passes_run(&plan, optimizer)?;
        clang_fallback::ensure_promise_holds(&plan, optimizer)?;
        let (link, fallback) = match Link::of(self, &plan) {
            Ok(link) => (link, fallback),
            Err(reason) => (None, fallback.or(Some(reason))),
        };

        let marker = match cache.request(&plan, clang, optimizer)? {
            Request::Ordinary => None,
            Request::Marker(fingerprint) => Some(fingerprint),
            Request::UnsafeToCache => return cache::decline(&plan).map(|()| 0),
        };
        if let Some(reason) = &fallback {
            clang_fallback::announce(reason, &plan.jobs, optimizer)?;
        }
        let optimizes = link.is_some() || plan.jobs.iter().any(|job| optimizer.should_optimize(job));
        if fallback.is_some() || marker.is_none() && !optimizes {
            return supervisor.end().and_then(|()| self.exec_clang());
        }

        write_stderr(plan.messages());
        if let Some(file) = driver_args.last_value("-MJ") {
            clang.write_compilation_database(args, Path::new(file), &mut supervisor)?;
        }
        plan.enter_working_directory()?;
        let status = self.run_jobs(&plan, link.as_ref(), &mut supervisor)?;
        if let (0, Some(fingerprint)) = (status, marker) {
            cache::append_marker(&plan, &fingerprint)?;
        }
        supervisor.end().map(|()| status)
    }

    /// As clang's driver does, this runs every job whose inputs were made, and only then reports those that failed.
    fn run_jobs(&self, plan: &Plan, link: Option<&Link>, supervisor: &mut Supervisor) -> Result<u8, Error> {
        let mut missing: Vec<&Path> = Vec::new();
        let mut failures = Vec::new();
        for job in &plan.jobs {
            if missing.iter().any(|file| job.mentions(file)) {
                missing.extend(job.output());
                continue;
            }
            let outcome = if self.optimizer.should_optimize(job) {
                self.compiler(supervisor).run_job(job)
            } else if let Some(link) = link.filter(|link| std::ptr::eq(link.job, job)) {
                link.run(supervisor)
            } else {
                job.print_if(plan.is_verbose());
                supervisor.command(job).and_then(|command| supervisor.run(command))
            };
            if outcome.as_ref().is_ok_and(ExitStatus::success) {
                continue;
            }
            job.remove_output();
            missing.extend(job.output());
            failures.push((job, outcome?));
        }

        for &(job, status) in &failures {
            write_stderr(self.clang.failure_message(plan, job, status));
        }
        failures.first().map_or(Ok(0), |&(_, status)| exit_status(status, plan.is_in_process))
    }

    fn compiler<'a>(&'a self, supervisor: &'a mut Supervisor) -> Compiler<'a> {
        let link_may_lack_flags = self.has_own_flags && !route::may_link(&self.driver_args);
        Compiler {
            optimizer: &self.optimizer,
            jobserver: &self.jobserver,
            supervisor,
            link_may_lack_flags,
            stdin: None,
        }
    }
}

/// How clang's driver would end, after a job that ran `in_process` or apart has ended with `status`.
fn exit_status(status: ExitStatus, in_process: bool) -> Result<u8, Error> {
    match status.signal() {
        Some(signal) if in_process => Err(Error::Signal(signal)),
        _ => Ok(status.code().map_or(clang::CRASH_STATUS, |code| code as u8)),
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

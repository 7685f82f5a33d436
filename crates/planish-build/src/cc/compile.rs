//! Compiling one source, with clang's front end, Planish, and clang's code generator.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::clang::{CLOSED_PIPE_STATUS, Clang};
use super::instrumentation::Instrumentation;
use super::job::Job;
use super::plan::{COMMAND_LINE_RECORDS, Plan};
use super::plugin::{self, Plugin, Session};
use super::supervisor::{Outcome, Stderr, Supervisor};
use super::{Error, cannot, clang_fallback, contains, diagnostic, diagnostics, ignored, lines, stages, write_stderr};
use crate::error::read;
use crate::jobserver::Jobserver;
use crate::optimizer::Optimizer;

/// This has the driver log each job before it runs it, in the file that the same name with `_FILE` gives.
pub(super) const LOG_VARIABLE: &str = "CC_PRINT_OPTIONS";

pub(super) struct Compiler<'a> {
    pub(super) optimizer: &'a Optimizer,
    pub(super) jobserver: &'a Jobserver,
    pub(super) supervisor: &'a mut Supervisor,
    /// The command has `--planish-flags=`, and does not link.
    pub(super) link_may_lack_flags: bool,
    /// A copy of the source, if that is standard input.
    pub(super) stdin: Option<PathBuf>,
}

impl Compiler<'_> {
    /// Runs clang's driver with the plugin. That ends before it has said or written anything, and this returns `None`,
    /// unless it has just one job, which can load the plugin and whose plan `is_ordinary`.
    pub(super) fn run_driver(
        &mut self,
        clang: &Clang,
        args: &[OsString],
        expects_lto_object: bool,
        is_ordinary: impl FnOnce(&Plan) -> Result<bool, Error>,
    ) -> Result<Option<ExitStatus>, Error> {
        let (plugin, log) = (Plugin::new(self.supervisor.temp_dir())?, self.supervisor.temp_dir().join("jobs"));
        let options = plugin.options(!self.optimizer.flags.is_empty(), expects_lto_object);
        let mut driver = clang.command();
        driver.arg("--start-no-unused-arguments").args(options.iter().flat_map(|option| ["-Xclang", option]));
        driver.arg("--end-no-unused-arguments").args(args);
        driver.env(LOG_VARIABLE, "1").env(format!("{LOG_VARIABLE}_FILE"), &log);
        let mut session = plugin.start(driver, Stderr::LikeOurs)?;
        if !session.wait_for_load(self.supervisor)? {
            return self.end_before_load(session);
        }

        let mut plan = Plan::parse(&read(&log)?);
        let (true, [job]) = (plan.is_in_process, &mut plan.jobs[..]) else { return Ok(None) };
        options.iter().for_each(|option| job.remove_last(option));
        let calls_plugin = if expects_lto_object { job.writes_lto_object() } else { !job.writes_ir() };
        if !calls_plugin || COMMAND_LINE_RECORDS.iter().any(|option| job.has(option)) || !is_ordinary(&plan)? {
            return Ok(None);
        }
        plan.enter_working_directory()?;
        let status = self.serve(session, &plan.jobs[0]);
        if !status.as_ref().is_ok_and(ExitStatus::success) {
            plan.jobs[0].remove_output();
        }
        status.map(Some)
    }

    /// Runs one job of a plan.
    pub(super) fn run_job(&mut self, job: &Job) -> Result<ExitStatus, Error> {
        self.stdin = (job.input() == Path::new("-")).then(|| self.supervisor.save_stdin()).transpose()?;
        if job.writes_ir() && !job.writes_lto_object() {
            return self.run_in_stages(job, "-emit-llvm");
        }
        let (plugin, mut with_plugin) = (Plugin::new(self.supervisor.temp_dir())?, job.clone());
        with_plugin.add(&plugin.options(!self.optimizer.flags.is_empty(), job.writes_lto_object()));
        let mut session = plugin.start(self.command(&with_plugin, self.stdin.as_deref())?, Stderr::Pipe)?;
        if session.wait_for_load(self.supervisor)? {
            return self.serve(session, job);
        }
        self.end_before_load(session)?
            .map_or_else(|| self.run_in_stages(job, "a clang that cannot load the plugin"), Ok)
    }

    /// Returns `None` if clang has ended because of the plugin.
    fn end_before_load(&mut self, mut session: Session) -> Result<Option<ExitStatus>, Error> {
        let clang = session.host.finish(self.supervisor)?;
        Ok((!plugin::failed_to_load(&clang)).then(|| report(&clang)))
    }

    /// Optimizes for the clang of `session`, which has loaded the plugin and is running `job`.
    fn serve(&mut self, mut session: Session, job: &Job) -> Result<ExitStatus, Error> {
        ignored::print_notes(job);
        if !session.wait_for_module(job, &instrumentation(job), self.supervisor)? {
            return Ok(report(&session.host.finish(self.supervisor)?));
        }
        let warnings = session.host.take_messages();
        write_stderr(&warnings);
        if !self.optimize(job)? {
            return Ok(failure());
        }
        session.generate_code(self.supervisor)?;
        let generated = session.host.finish(self.supervisor)?;
        self.conclude(job, &warnings, &generated)
    }

    /// Runs clang once for each end of `job`, because of `obstacle`.
    fn run_in_stages(&mut self, job: &Job, obstacle: &str) -> Result<ExitStatus, Error> {
        if !instrumentation(job).is_empty() {
            let reason = format!("instrumentation with {obstacle}");
            clang_fallback::announce(&reason, std::slice::from_ref(job), self.optimizer)?;
            return Ok(report(&self.run_on_source(job)?));
        }
        ignored::print_notes(job);
        let [raw, optimized] = plugin::module_paths(self.supervisor.temp_dir());
        let frontend = self.run_on_source(&stages::frontend(job, &raw, !self.optimizer.flags.is_empty()))?;
        if !report(&frontend).success() {
            return Ok(frontend.status);
        }
        if !self.optimize(job)? {
            return Ok(failure());
        }
        let backend = self.command(&stages::backend(job), Some(&optimized))?;
        let mut generated = self.supervisor.capture(backend, Stderr::Pipe)?;
        generated.messages = diagnostics::reword(&generated.messages, job.input());
        self.conclude(job, &frontend.messages, &generated)
    }

    fn optimize(&mut self, job: &Job) -> Result<bool, Error> {
        if self.link_may_lack_flags && job.is_pre_link() && !job.is_probe() {
            write_stderr(diagnostic(format_args!(
                "note: a compile with -flto runs nothing of --planish-flags=; give that to the link instead, or set \
                 PLANISH_FLAGS for the whole build"
            )));
        }
        let modules = plugin::module_paths(self.supervisor.temp_dir());
        self.optimizer.run(job, &modules, self.jobserver, self.supervisor)
    }

    /// Reports how the code generator did. If it failed on Planish's module, clang's own object may take the place of
    /// ours. The front end's `warnings` have been shown.
    fn conclude(&mut self, job: &Job, warnings: &[u8], generated: &Outcome) -> Result<ExitStatus, Error> {
        // A pipe cannot be read again, nor written again.
        let can_repeat = (self.stdin.is_some() || job.input().is_file()) && job.output().is_some();
        if is_own_failure(generated) && can_repeat && clang_fallback::is_allowed(self.optimizer) {
            let clang = self.run_on_source(job)?;
            if clang.status.success() {
                write_stderr(clang.messages.strip_prefix(warnings).unwrap_or(&clang.messages));
                write_stderr(fallback_note(job, generated));
                return Ok(clang.status);
            }
        }
        Ok(report(generated))
    }

    fn run_on_source(&mut self, job: &Job) -> Result<Outcome, Error> {
        self.supervisor.capture(self.command(job, self.stdin.as_deref())?, Stderr::Pipe)
    }

    fn command(&self, job: &Job, stdin: Option<&Path>) -> Result<Command, Error> {
        job.print_if(job.is_verbose());
        let mut command = self.supervisor.command(job)?;
        if let Some(path) = stdin {
            command.stdin(File::open(path).map_err(cannot(format!("read {}", path.display())))?);
        }
        Ok(command)
    }
}

fn instrumentation(job: &Job) -> Instrumentation {
    Instrumentation::of(job).expect("a job with other instrumentation has gone to clang")
}

pub(super) fn report(outcome: &Outcome) -> ExitStatus {
    write_stderr(&outcome.messages);
    outcome.status
}

pub(super) fn failure() -> ExitStatus {
    ExitStatus::from_raw(1 << 8)
}

/// Whether clang reported an error or crashed, and was not ended from outside.
fn is_own_failure(clang: &Outcome) -> bool {
    match clang.status.code() {
        Some(code) => code != 0 && code != CLOSED_PIPE_STATUS,
        None => contains(&clang.messages, "Stack dump:"),
    }
}

/// Quotes the code generator's errors. They are indented, so that tools do not take the build to have failed.
fn fallback_note(job: &Job, generated: &Outcome) -> Vec<u8> {
    let file = job.input().display();
    let reason = format!("its code generator failed ({}) on what Planish made of it", generated.status);
    let mut note = diagnostic(format_args!("note: clang compiled {file} without Planish, as {reason}:")).into_bytes();
    for line in lines(&generated.messages).filter(|line| !line.ends_with(b" generated.\n")) {
        note.extend([b"    ", line].concat());
    }
    note
}

//! Running one `-cc1` job in three stages: clang's front end, Planish, and clang's code generator.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use super::clang::CLOSED_PIPE_STATUS;
use super::diagnostics::{self, Diagnostics};
use super::job::Job;
use super::supervisor::Supervisor;
use super::{Error, cannot, contains, diagnostic, lines, write_stderr};
use crate::error::read;
use crate::jobserver::Jobserver;
use crate::optimizer::Optimizer;

/// Options that name a file which the code generator would overwrite, losing what the front end put there.
const FRONTEND_FILES: [&str; 2] = ["-serialize-diagnostic-file", "-diagnostic-log-file"];
/// Prefixes of the other options that are only for the front end. The code generator's diagnostics are parsed, so they
/// must be neither coloured nor wrapped.
const FRONTEND_OPTIONS: [&str; 5] =
    ["-ftime-trace", "-stats-file", "-verify", "-fcolor-diagnostics", "-fmessage-length"];
/// Options that name a file which belongs with the generated code.
const BACKEND_FILES: [&str; 2] = ["-split-dwarf-output", "-stack-usage-file"];

pub(super) struct Compiler<'a> {
    pub(super) optimizer: &'a Optimizer,
    pub(super) jobserver: &'a Jobserver,
    pub(super) supervisor: &'a mut Supervisor,
    pub(super) verbose: bool,
}

/// How a stage ended, and what it wrote to standard error.
struct Outcome {
    status: ExitStatus,
    messages: Vec<u8>,
}

impl Compiler<'_> {
    pub(super) fn compile(&mut self, job: &Job) -> Result<ExitStatus, Error> {
        let modules = tempfile::tempdir_in(self.supervisor.temp_dir()).map_err(cannot("make a temporary folder"))?;
        let [raw, optimized] = ["raw.bc", "optimized.bc"].map(|name| modules.path().join(name));
        let stdin = (job.input() == Path::new("-")).then(|| self.supervisor.save_stdin()).transpose()?;

        let frontend = self.run(&frontend_job(job, &raw), stdin.as_deref(), Stdio::inherit())?;
        // The line that counts the warnings must come last.
        let (warnings, count) = diagnostics::split_count(&frontend.messages);
        write_stderr(warnings);
        let status = if frontend.status.success() { self.optimize(job, [&raw, &optimized])? } else { frontend.status };
        if !status.success() {
            write_stderr(count);
            return Ok(status);
        }

        let generated = self.run(&backend_job(job), Some(&optimized), Stdio::inherit())?;
        let mut backend = Diagnostics::from_backend(&generated.messages, job.input());
        // A pipe cannot be read again.
        let can_recompile = stdin.is_some() || job.input().is_file();
        if can_recompile && needs_source(&generated, &backend) {
            let failed = !generated.status.success();
            // Clang's own object may replace a failure, unless the user's passes would be lost.
            let may_fall_back = failed && self.optimizer.flags.is_empty() && job.output().is_some();
            let clang_job = if may_fall_back { job.clone() } else { self.without_outputs(job) };
            let mut clang = self.run(&clang_job, stdin.as_deref(), Stdio::null())?;
            if clang.messages.starts_with(warnings) {
                clang.messages.drain(..warnings.len());
            }
            if may_fall_back && clang.status.success() {
                write_stderr(clang.messages);
                write_stderr(fallback_note(job, &backend, generated.status));
                return Ok(clang.status);
            }
            self.merge_diagnostics(&mut backend, failed, &clang, job, stdin.as_deref())?;
        }
        write_stderr(backend.text());
        if !job.has("-fno-caret-diagnostics") {
            write_stderr(backend.count_line(count));
        }
        Ok(generated.status)
    }

    fn optimize(&mut self, job: &Job, modules: [&Path; 2]) -> Result<ExitStatus, Error> {
        let (path, file) = self.message_file()?;
        let status = self.optimizer.run(job, modules, file, self.jobserver, self.supervisor)?;
        let (hides_all, hides_pass_failures) = (job.has("-w"), job.has("-Wno-pass-failed"));
        let is_hidden = |line: &[u8]| {
            line.starts_with(b"warning: ") && (hides_all || hides_pass_failures && contains(line, ": loop not "))
        };
        let messages: Vec<u8> = lines(&read(&path)?).filter(|line| !is_hidden(line)).flatten().copied().collect();
        write_stderr(diagnostics::reword(&messages, job.input()));
        let problem = match status.code() {
            Some(0) if modules[1].exists() => return Ok(status),
            Some(0) => "PLANISH_FLAGS made it write no module".into(),
            Some(_) if self.optimizer.flags.is_empty() => "it failed".into(),
            Some(_) => "it failed, with the options of PLANISH_FLAGS".into(),
            None => format!("it ended with {status}"),
        };
        write_stderr(diagnostic(format_args!(
            "error: cannot optimize {} with Planish: {problem}",
            job.input().display()
        )));
        Ok(ExitStatus::from_raw(1 << 8))
    }

    /// Improves the `backend`'s diagnostics with those of `clang`, which has run the whole of `job`.
    fn merge_diagnostics(
        &mut self,
        backend: &mut Diagnostics,
        backend_failed: bool,
        clang: &Outcome,
        job: &Job,
        stdin: Option<&Path>,
    ) -> Result<(), Error> {
        let from_clang = Diagnostics::parse(diagnostics::split_count(&clang.messages).0);
        backend.take_locations(&from_clang, &from_clang);
        if clang.status.success() && backend.has_unlocated_warning() {
            // Either LLVM removed the cause, and the warning stands, or a pragma silences it.
            backend.take_locations(&from_clang, &self.diagnostics_without_pragmas(job, stdin)?);
        }
        if backend_failed {
            backend.add_errors(&from_clang);
        }
        Ok(())
    }

    /// What the code generator, which sees no pragmas, reports for the module that LLVM's optimizer makes of `job`.
    fn diagnostics_without_pragmas(&mut self, job: &Job, stdin: Option<&Path>) -> Result<Diagnostics, Error> {
        let module = &self.supervisor.temp_dir().join("llvm.bc");
        let mut optimize = self.without_outputs(job);
        optimize.remove(|option| FRONTEND_FILES.contains(&option));
        optimize.emit_bitcode(module);
        if !self.run(&optimize, stdin, Stdio::null())?.status.success() {
            return Ok(Diagnostics::default());
        }
        let generated = self.run(&backend_job(&self.without_outputs(job)), Some(module), Stdio::null())?;
        Ok(Diagnostics::from_backend(&generated.messages, job.input()))
    }

    /// `job`, run only for its diagnostics.
    fn without_outputs(&self, job: &Job) -> Job {
        let mut job = job.clone();
        job.set("-o", self.supervisor.temp_dir().join("discarded"));
        job.remove(|option| BACKEND_FILES.contains(&option));
        job
    }

    fn run(&mut self, job: &Job, stdin: Option<&Path>, stdout: Stdio) -> Result<Outcome, Error> {
        job.print_if(self.verbose);
        let stdin =
            stdin.map(|path| File::open(path).map_err(cannot(format!("read {}", path.display())))).transpose()?;
        let (path, file) = self.message_file()?;
        let status = self.supervisor.run(job, |command| {
            command.stdin(stdin.map_or(Stdio::inherit(), Stdio::from)).stdout(stdout).stderr(file);
        })?;
        Ok(Outcome { status, messages: read(&path)? })
    }

    fn message_file(&self) -> Result<(PathBuf, File), Error> {
        let path = self.supervisor.temp_dir().join("messages");
        let file = File::create(&path).map_err(cannot(format!("write {}", path.display())))?;
        Ok((path, file))
    }
}

fn frontend_job(job: &Job, module: &Path) -> Job {
    let mut stage = job.clone();
    stage.emit_bitcode(module);
    // At -O0 Planish runs only for the user's passes, which would skip `optnone` functions.
    stage.add(&["-disable-llvm-passes", "-disable-O0-optnone"]);
    // Writing bitcode parses the module's assembly, of which the code generator will warn again.
    stage.add(&["-Wno-source-mgr"]);
    stage
}

/// The module comes on standard input, so that no temporary file's name can end up in the object.
fn backend_job(job: &Job) -> Job {
    let mut stage = job.clone();
    stage.read_ir_from_stdin();
    stage.remove(|option| option == "-v" || FRONTEND_FILES.contains(&option));
    stage.remove(|option| FRONTEND_OPTIONS.iter().any(|prefix| option.starts_with(prefix)));
    // The front end has warned of unknown options. Planish has verified the module, which the upgrade would repeat.
    stage.add(&["-disable-llvm-passes", "-Wno-unknown-warning-option", "-mllvm", "-disable-auto-upgrade-debug-info"]);
    // Snippets would quote the bitcode, and SARIF would be a second log.
    stage.add(&["-fno-caret-diagnostics", "-fdiagnostics-format", "clang"]);
    stage
}

/// Whether to compile the source again with clang alone, for the locations of the diagnostics or for its object.
fn needs_source(generated: &Outcome, backend: &Diagnostics) -> bool {
    match generated.status.code() {
        Some(0) => backend.has_unlocated_warning(),
        Some(CLOSED_PIPE_STATUS) => false,
        Some(_) => true,
        // Retry after a crash, but not after a signal from outside.
        None => contains(&generated.messages, "Stack dump:"),
    }
}

/// Quotes the code generator's errors. They are indented, so that tools do not take the build to have failed.
fn fallback_note(job: &Job, backend: &Diagnostics, status: ExitStatus) -> Vec<u8> {
    let file = job.input().display();
    let reason = format!("its code generator failed ({status}) on what Planish made of it");
    let mut note = diagnostic(format_args!("note: clang compiled {file} without Planish, as {reason}:")).into_bytes();
    for line in lines(&backend.text()) {
        note.extend([b"    ", line].concat());
    }
    note
}

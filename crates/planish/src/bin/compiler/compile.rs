//! One job of clang's as three: its front end, Planish, and its code generator.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use super::clang::CLOSED_PIPE_STATUS;
use super::job::Job;
use super::optimizer::Optimizer;
use super::supervisor::Supervisor;
use super::{Error, NAME, cannot, contains, diagnostics, lines, write_stderr};

/// Options that name a file which the code generator would write again, without what the front end put there.
const FRONTEND_FILES: [&str; 2] = ["-serialize-diagnostic-file", "-diagnostic-log-file"];
/// How the other options start that are for the front end alone.
const FRONTEND_OPTIONS: [&str; 3] = ["-ftime-trace", "-stats-file", "-verify"];
/// Options that name a file which belongs with the generated code.
const BACKEND_FILES: [&str; 2] = ["-split-dwarf-output", "-stack-usage-file"];

pub(super) struct Compiler<'a> {
    pub(super) optimizer: &'a Optimizer,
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

        let parsed = self.run(&frontend_job(job, &raw), stdin.as_deref(), Stdio::inherit())?;
        // Clang counts its warnings last of all.
        let (warnings, count) = diagnostics::split_count(&parsed.messages);
        write_stderr(warnings);
        let status = if parsed.status.success() { self.optimize(job, [&raw, &optimized])? } else { parsed.status };
        if !status.success() {
            write_stderr(count);
            return Ok(status);
        }

        let generated = self.run(&backend_job(job), Some(&optimized), Stdio::inherit())?;
        // A pipe cannot be read again.
        let can_repeat = stdin.is_some() || job.input().is_file();
        if needs_source(&generated)
            && can_repeat
            && let Some(own) = self.ask_clang(job, stdin.as_deref(), generated.status)?
        {
            write_stderr(own.messages.strip_prefix(warnings).unwrap_or(&own.messages));
            return Ok(own.status);
        }
        write_stderr(diagnostics::reword(&generated.messages, job.input()));
        write_stderr(count);
        Ok(generated.status)
    }

    fn optimize(&mut self, job: &Job, modules: [&Path; 2]) -> Result<ExitStatus, Error> {
        let (path, file) = self.message_file()?;
        let status = self.optimizer.run(job, modules, file, self.supervisor)?;
        let is_quiet = job.has("-w") || job.has("-Wno-pass-failed");
        let shown = |line: &&[u8]| !(is_quiet && line.starts_with(b"warning: "));
        write_stderr(diagnostics::reword(
            &lines(&read(&path)?).filter(shown).collect::<Vec<_>>().concat(),
            job.input(),
        ));
        let problem = match status.code() {
            Some(0) if modules[1].exists() => return Ok(status),
            Some(0) => "PLANISH_FLAGS made it write no module".into(),
            Some(_) if self.optimizer.flags.is_empty() => "it failed".into(),
            Some(_) => "it failed, with the options of PLANISH_FLAGS".into(),
            None => format!("it ended with {status}"),
        };
        write_stderr(format!("{NAME}: error: cannot optimize {} with Planish: {problem}\n", job.input().display()));
        Ok(ExitStatus::from_raw(1 << 8))
    }

    /// Has clang do the whole of `job`, for messages that point into the source. `ours` is how the code generator
    /// ended on Planish's module. There is no answer if clang's messages are not to replace that generator's.
    fn ask_clang(&mut self, job: &Job, stdin: Option<&Path>, ours: ExitStatus) -> Result<Option<Outcome>, Error> {
        // Where it fails on our module, clang's may serve instead, unless the user's passes would be lost.
        let may_stand_in = !ours.success() && self.optimizer.flags.is_empty() && job.output().is_some();
        let mut whole = job.clone();
        if !may_stand_in {
            whole.set("-o", self.supervisor.temp_dir().join("discarded"));
            BACKEND_FILES.iter().for_each(|option| whole.remove_with_value(option));
        }
        let mut own = self.run(&whole, stdin, Stdio::null())?;
        if may_stand_in && own.status.success() {
            let (file, reason) = (job.input().display(), "its code generator failed on what Planish made of it");
            own.messages.extend(format!("{NAME}: note: clang compiled {file} without Planish, as {reason}\n").bytes());
        }
        Ok((may_stand_in || own.status.success() == ours.success()).then_some(own))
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
    stage.emit_bitcode();
    stage.set("-o", module);
    // At -O0 we are here for the user's passes, which would skip every function marked `optnone`.
    stage.add(&["-disable-llvm-passes", "-disable-O0-optnone"]);
    stage
}

/// It reads standard input, so that no temporary name can reach the output.
fn backend_job(job: &Job) -> Job {
    let mut stage = job.clone();
    stage.read_ir_from_stdin();
    FRONTEND_FILES.iter().for_each(|option| stage.remove_with_value(option));
    FRONTEND_OPTIONS.iter().for_each(|start| stage.remove_starting(start));
    stage.args.retain(|arg| arg != "-v");
    // The front end has warned of the options, and Planish has verified the module, as an upgrade would do again.
    stage.add(&["-disable-llvm-passes", "-Wno-unknown-warning-option", "-mllvm", "-disable-auto-upgrade-debug-info"]);
    // It would quote the bitcode, and print a second log in SARIF.
    stage.add(&["-fno-caret-diagnostics", "-fdiagnostics-format", "clang"]);
    stage
}

/// Whether the code generator's messages are unfit to show. It has no source, so it points into the bitcode.
fn needs_source(generated: &Outcome) -> bool {
    // The size of a frame is worth more than its place, and clang's own would be another.
    let is_misplaced = |line| contains(line, "warning: ") && !contains(line, "stack frame size");
    match generated.status.code() {
        Some(0) => lines(&generated.messages).any(is_misplaced),
        Some(CLOSED_PIPE_STATUS) => false,
        Some(_) => true,
        // Whoever killed it wants no second try.
        None => contains(&generated.messages, "Stack dump:"),
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(cannot(format!("read {}", path.display())))
}

//! Finding clang, and querying its driver with `-###`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fmt, fs};

use super::job::Job;
use super::plan::{self, Plan};
use super::supervisor::{Outcome, Stderr, Supervisor};
use super::{COMMANDS, DriverMode, Error, cannot, replace};
use crate::optimizer::LLVM_VERSION;

const DEFAULT_NAMES: [&str; 2] = ["clang-22", "clang"];
const REMEDY: &str = "Install clang 22, and set PLANISH_CLANG to it unless it is on the PATH as `clang-22`.";

/// Set while clang is queried, to detect a "clang" that is really planish-cc.
const RECURSION_GUARD: &str = "PLANISH_CC_ASKING_CLANG";

/// The driver's exit status when a signal has killed one of its jobs.
pub(super) const CRASH_STATUS: u8 = 254;
/// `EX_IOERR`, with which LLVM's tools exit on `SIGPIPE`.
pub(super) const CLOSED_PIPE_STATUS: i32 = 74;

pub(super) struct Clang {
    pub(super) path: PathBuf,
    mode: DriverMode,
}

impl Clang {
    pub(super) fn find(mode: DriverMode) -> Result<Self, Error> {
        if env::var_os(RECURSION_GUARD).is_some() {
            return Err(Error::Message("planish-cc was run in the place of clang, by planish-cc".into()));
        }
        let path = match env::var_os("PLANISH_CLANG").filter(|name| !name.is_empty()) {
            Some(path) if path.as_bytes().contains(&b'/') => Ok(path.into()),
            Some(name) => find_in_path(&name).ok_or(format!("PLANISH_CLANG is `{}`, which is not", name.display())),
            None => (DEFAULT_NAMES.iter().find_map(|name| find_in_path(name.as_ref())))
                .ok_or("neither `clang-22` nor `clang` is".into()),
        };
        Ok(Self { path: path.map_err(|what| Error::Message(format!("{what} on the PATH. {REMEDY}")))?, mode })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args((self.mode == DriverMode::Cxx).then_some("--driver-mode=g++"));
        command
    }

    /// Whether its name says that it is the right version, which saves asking it.
    pub(super) fn is_named_for_version(&self) -> bool {
        let name = format!("clang-{LLVM_VERSION}");
        // A cache may masquerade under that name.
        self.path
            .canonicalize()
            .is_ok_and(|real| real.ends_with(&name) || real.ends_with("clang") && self.path.ends_with(&name))
    }

    /// What clang would do with `args`. There are no jobs if the driver does it all, or refuses.
    pub(super) fn plan(&self, args: &[OsString], supervisor: &mut Supervisor) -> Result<Plan, Error> {
        let mut query = self.command();
        // `-###` does not reserve the names of temporary files, so they must be in a private directory.
        query
            .arg("-###")
            .args(args)
            .env("TMPDIR", supervisor.temp_dir())
            .env(RECURSION_GUARD, "1")
            .stdout(Stdio::null());
        let Outcome { status, messages: answer } = supervisor.capture(query, Stderr::LikeOurs)?;
        self.check_version(&answer)?;
        Ok(if status.success() { Plan::parse(&answer) } else { Plan::default() })
    }

    fn check_version(&self, answer: &[u8]) -> Result<(), Error> {
        let version = match plan::version(answer) {
            Some(version) => version,
            // Options such as `-dumpmachine` are answered before the version is printed.
            None => self.query_version()?,
        };
        let problem = match version {
            LLVM_VERSION => return Ok(()),
            ..LLVM_VERSION => "too old to read the LLVM 22 bitcode that Planish writes",
            _ => "too new: Planish cannot read the bitcode of a later LLVM than 22",
        };
        Err(Error::Message(format!("{self} is clang {version}, which is {problem}. {REMEDY}")))
    }

    fn query_version(&self) -> Result<u32, Error> {
        let output = self.command().arg("--version").env(RECURSION_GUARD, "1").output();
        let output = output.map_err(cannot(format!("run {self}")))?;
        if let Some(version) = plan::version(&output.stdout) {
            return Ok(version);
        }
        let text = String::from_utf8_lossy(if output.status.success() { &output.stdout } else { &output.stderr });
        let first_line = text.lines().next().unwrap_or_default();
        Err(Error::Message(format!("{self} is not clang: to --version it says `{first_line}`. {REMEDY}")))
    }

    /// Obeys `-MJ`. The driver writes that file itself, but not when it is only asked for its plan.
    pub(super) fn write_compilation_database(
        &self,
        args: &[OsString],
        file: &Path,
        supervisor: &mut Supervisor,
    ) -> Result<(), Error> {
        let mut driver = self.command();
        driver.arg("-fdriver-only").args(args).env("TMPDIR", supervisor.temp_dir()).stderr(Stdio::null());
        supervisor.run(driver)?;
        if !file.is_file() {
            return Ok(());
        }
        let remove_flag = |entry| replace(entry, r#", "-fdriver-only""#, b"");
        let entries = fs::read(file).map_err(cannot(format!("read {}", file.display())))?;
        fs::write(file, super::lines(&entries).flat_map(remove_flag).collect::<Vec<_>>())
            .map_err(cannot(format!("write {}", file.display())))
    }

    /// The driver's own error for a failed `job`.
    pub(super) fn failure_message(&self, plan: &Plan, job: &Job, status: ExitStatus) -> String {
        let name = self.path.file_stem().unwrap_or_default().display();
        let error = |text: String| match plan.uses_color() {
            true => format!("{name}: \x1b[0;1;31merror: \x1b[0m\x1b[1m{text}\x1b[0m\n"),
            false => format!("{name}: error: {text}\n"),
        };
        let failed =
            |how: String| error(format!("{} command failed {how} (use -v to see invocation)", job.tool_name()));
        match (status.code(), status.signal()) {
            (Some(1), _) if job.is_clang() => String::new(),
            (Some(CLOSED_PIPE_STATUS), _) | (_, Some(signal_hook::consts::SIGPIPE)) => String::new(),
            (Some(code), _) => failed(format!("with exit code {code}")),
            (_, Some(signal)) if plan.is_in_process => failed(format!("with exit code {}", 128 + signal)),
            _ => error(format!("unable to execute command: {status}")) + &failed("due to signal".into()),
        }
    }
}

impl fmt::Display for Clang {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.path.display().fmt(out)
    }
}

/// Searches `PATH`, skipping links to planish-cc, which may masquerade as clang.
pub(super) fn find_in_path(name: &OsStr) -> Option<PathBuf> {
    let is_program = |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let is_planish = |path: &Path| path.canonicalize().is_ok_and(|it| COMMANDS.iter().any(|name| it.ends_with(name)));
    for directory in env::split_paths(&env::var_os("PATH")?) {
        // An empty entry means the current directory.
        let path = Path::new(".").join(directory).join(name);
        if is_program(&path) && !is_planish(&path) {
            return Some(path);
        }
    }
    None
}

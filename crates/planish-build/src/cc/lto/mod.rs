//! Link-time optimization: one link, in which the linker resolves the symbols, hands its bitcode to Planish, and gets
//! objects back. [GNU's linkers](gnu) and [lld] each have their own way to do that.

mod backend;
mod bitstream;
mod commons;
mod gnu;
mod inputs;
mod lld;
mod options;
mod symbol_table;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

pub(super) use lld::{DISTRIBUTOR_OPTION, distribute};
use options::LinkOptions;

use super::instrumentation::is_unsupported_sanitizer;
use super::job::Job;
use super::plan::Plan;
use super::supervisor::Supervisor;
use super::{Invocation, clang_fallback, compile};
use crate::error::{Error, diagnostic, write_stderr};
use crate::optimizer::LLVM_VERSION;

/// The plugin that clang's driver gives any linker but lld, for `-flto`.
const LLVM_PLUGIN: &str = "LLVMgold.so";

#[derive(Clone, Copy, PartialEq)]
enum Linker {
    /// GNU ld, gold or mold.
    Gnu,
    Lld,
}

/// A job of the linker's that may meet bitcode.
pub(super) struct Link<'a> {
    pub(super) job: &'a Job,
    invocation: &'a Invocation,
    linker: Linker,
    options: LinkOptions,
    is_verbose: bool,
}

/// Why a link ends before the linker does.
enum Stop {
    /// The reason has been reported.
    Failed,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl<'a> Link<'a> {
    /// The link of `plan`, if it can take bitcode. The error names a feature for which LLVM must optimize that.
    pub(super) fn of(invocation: &'a Invocation, plan: &'a Plan) -> Result<Option<Self>, String> {
        let Some(job) = plan.jobs.iter().rfind(|job| job.tool_name() == "linker") else { return Ok(None) };
        let has_plugin = job.args.iter().any(|arg| Path::new(arg).ends_with(LLVM_PLUGIN));
        let is_asked = has_plugin || invocation.driver_args.has_lto();
        let linker = match lld_version(&job.program, &invocation.clang.path, is_asked) {
            Some(LLVM_VERSION) if !options::is_for_windows(job) => Linker::Lld,
            None if has_plugin && !options::is_for_windows(job) => Linker::Gnu,
            _ if is_asked => return Err(format!("link-time optimization with {}", job.program.display())),
            _ => return Ok(None),
        };
        if let Some(name) = sanitizers(invocation).find(|name| is_asked && is_unsupported_sanitizer(name)) {
            return Err(format!("-fsanitize={name}"));
        }
        if invocation.driver_args.has("-ffat-lto-objects") && is_asked {
            return Err("fat LTO objects".into());
        }
        let options = LinkOptions::of(job, linker)?;
        let link = Self { job, invocation, linker, options, is_verbose: plan.is_verbose() };
        clang_fallback::needs_llvm(&link.code_generator()).map_or(Ok(Some(link)), Err)
    }

    pub(super) fn run(&self, supervisor: &mut Supervisor) -> Result<ExitStatus, Error> {
        let outcome = match self.linker {
            Linker::Gnu => gnu::run(self, supervisor),
            Linker::Lld => lld::run(self, supervisor),
        };
        match outcome {
            Ok(status) => Ok(status),
            Err(Stop::Failed) => Ok(compile::failure()),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    /// The command for a `job` of this link.
    fn command(&self, job: &Job, supervisor: &Supervisor) -> Result<Command, Error> {
        job.print_if(self.is_verbose);
        supervisor.command(job)
    }

    /// The linker's options that extract the bitcode which the code generator may come to call. By then it is too late.
    fn runtime_references(&self) -> impl Iterator<Item = OsString> {
        self.archived_symbols(planish_libcalls::is_libcall).map(|name| format!("--undefined={name}").into())
    }

    /// The `wanted` symbols that bitcode defines in the link's archives.
    fn archived_symbols(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = String> {
        let mut seen = HashSet::new();
        let inputs = inputs::of(&self.options.args).into_iter().filter(move |it| seen.insert(it.path.clone()));
        inputs.flat_map(move |it| inputs::defined_in_bitcode(&it.path, wanted))
    }

    fn output(&self) -> &Path {
        self.job.output().unwrap_or(Path::new("-"))
    }

    fn fail(&self, action: &str, reason: &str) -> Stop {
        write_stderr(diagnostic(format_args!("error: cannot {action} {}: {reason}", self.output().display())));
        Stop::Failed
    }
}

/// Those that the command line turns on and leaves on.
fn sanitizers(invocation: &Invocation) -> impl Iterator<Item = &str> {
    let mut names = Vec::new();
    for arg in invocation.driver_args.iter().filter_map(|arg| arg.spelling.to_str()) {
        match arg.split_once('=') {
            Some(("-fsanitize", list)) => names.extend(list.split(',')),
            Some(("-fno-sanitize", list)) => names.retain(|name| !list.split(',').any(|it| it == *name || it == "all")),
            _ => {}
        }
    }
    names.into_iter()
}

/// The major version of `linker`, if it is lld with GNU's command line. Unless `must_know`, its name has to say so.
fn lld_version(linker: &Path, clang: &Path, must_know: bool) -> Option<u32> {
    let real = linker.canonicalize().unwrap_or_else(|_| linker.into());
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if name(linker) == "ld.lld" && clang.canonicalize().is_ok_and(|clang| clang.parent() == real.parent()) {
        return Some(LLVM_VERSION);
    }
    if !must_know && !name(linker).contains("lld") && !name(&real).contains("lld") {
        return None;
    }
    let answer = Command::new(linker).arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
    let answer = String::from_utf8_lossy(&answer);
    let (_, version) = answer.split_once("LLD ").filter(|_| answer.contains("compatible with GNU"))?;
    version.split('.').next()?.parse().ok()
}

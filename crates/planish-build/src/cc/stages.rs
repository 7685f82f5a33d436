//! Splitting a job in two, for when clang cannot call Planish itself.

use std::path::Path;

use super::job::Job;

/// Options that name a file which the code generator would overwrite, losing what the front end put there.
const FRONTEND_FILES: [&str; 2] = ["-serialize-diagnostic-file", "-diagnostic-log-file"];
/// Prefixes of the other options that are only for the front end. The code generator's diagnostics are reworded, so
/// they must be neither coloured nor wrapped.
const FRONTEND_OPTIONS: [&str; 5] =
    ["-ftime-trace", "-stats-file", "-verify", "-fcolor-diagnostics", "-fmessage-length"];

/// The options with which `clang -cc1` only generates the code of a module. Planish has verified that, which the
/// upgrade would repeat. Snippets would quote the bitcode, and SARIF would be a second log.
pub(super) const CODE_GENERATOR_ONLY: [&str; 6] = [
    "-disable-llvm-passes",
    "-mllvm",
    "-disable-auto-upgrade-debug-info",
    "-fno-caret-diagnostics",
    "-fdiagnostics-format",
    "clang",
];

pub(super) fn frontend(job: &Job, module: &Path, has_user_passes: bool) -> Job {
    let mut stage = job.clone();
    stage.emit_bitcode(module);
    stage.add(&["-disable-llvm-passes"]);
    // The user's passes would skip `optnone` functions.
    stage.add(has_user_passes.then_some("-disable-O0-optnone").as_slice());
    // Writing bitcode parses the module's assembly, of which the code generator will warn again.
    stage.add(&["-Wno-source-mgr"]);
    stage
}

/// The module comes on standard input, so that no temporary file's name can end up in the output.
pub(super) fn backend(job: &Job) -> Job {
    let mut stage = job.clone();
    stage.read_ir_from_stdin();
    stage.remove(|option| option == "-v" || FRONTEND_FILES.contains(&option));
    stage.remove(|option| FRONTEND_OPTIONS.iter().any(|prefix| option.starts_with(prefix)));
    stage.add(&CODE_GENERATOR_ONLY);
    // The front end has warned of unknown options.
    stage.add(&["-Wno-unknown-warning-option"]);
    stage
}

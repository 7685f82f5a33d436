//! Splitting a job in two, for when clang cannot call Planish itself.

use std::path::Path;

use super::job::Job;

/// Options that name a file which the code generator would overwrite, losing what the front end put there.
const FRONTEND_FILES: [&str; 2] = ["-serialize-diagnostic-file", "-diagnostic-log-file"];
/// Prefixes of the other options that are only for the front end. The code generator's diagnostics are reworded, so
/// they must be neither coloured nor wrapped.
const FRONTEND_OPTIONS: [&str; 5] =
    ["-ftime-trace", "-stats-file", "-verify", "-fcolor-diagnostics", "-fmessage-length"];

pub(super) fn frontend(job: &Job, module: &Path) -> Job {
    let mut stage = job.clone();
    stage.emit_bitcode(module);
    // At -O0 Planish runs only for the user's passes, which would skip `optnone` functions.
    stage.add(&["-disable-llvm-passes", "-disable-O0-optnone"]);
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
    // The front end has warned of unknown options. Planish has verified the module, which the upgrade would repeat.
    stage.add(&["-disable-llvm-passes", "-Wno-unknown-warning-option", "-mllvm", "-disable-auto-upgrade-debug-info"]);
    // Snippets would quote the bitcode, and SARIF would be a second log.
    stage.add(&["-fno-caret-diagnostics", "-fdiagnostics-format", "clang"]);
    stage
}

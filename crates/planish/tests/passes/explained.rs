//! Holds every optimization to saying what it does under `-debug-only=NAME`.

use std::fs;
use std::path::PathBuf;

use libtest_mimic::Failed;

/// With these, each run of a pass prints what it says, and then the IR if that has changed.
pub const FLAGS: &str = "-debug -debug-pass-manager -print-changed=quiet";

fn is_optimization(pass: &str) -> bool {
    !["print", "dot-", "verify", "default<", "lto<", "lto-pre-link<"].iter().any(|prefix| pass.starts_with(prefix))
        && !pass.contains("profil")
}

/// Fails if `output`, from a run with [`FLAGS`], shows a pass that changes the IR in silence.
pub fn check(output: &str) -> Result<(), Failed> {
    for run in output.split("Running pass: ").skip(1) {
        let (title, rest) = run.split_once('\n').unwrap_or((run, ""));
        let pass = title.split(' ').next().unwrap_or_default();
        let has_changed = rest.lines().any(|line| line.starts_with("*** IR Dump After "));
        let has_spoken = rest.lines().any(|line| line.strip_prefix(pass).is_some_and(|said| said.starts_with(": ")));
        if has_changed && !has_spoken && is_optimization(pass) {
            return Err(format!("{title} changed the IR, and said nothing under -debug: use `explain!`").into());
        }
    }
    Ok(())
}

/// Fails unless each optimization is named on a `RUN` line of `files`, so that [`check`] sees it at work.
pub fn check_coverage(files: &[PathBuf]) -> Result<(), Failed> {
    let sources = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let flags = sources.iter().flat_map(|source| source.lines()).filter_map(|line| line.strip_prefix("; RUN:"));
    let words = flags.flat_map(|flags| flags.split([' ', '=', ',', '(', ')', '<']));
    let named: Vec<&str> = words.map(|word| word.trim_start_matches('-')).collect();
    let registry = planish::registry();
    let missing: Vec<&str> = registry.names().filter(|pass| is_optimization(pass) && !named.contains(pass)).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("no test under tests/passes runs {missing:?}").into()) }
}

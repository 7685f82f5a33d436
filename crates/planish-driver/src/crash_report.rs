//! Reporting a pass's bug: which pass it is, in readable names, and how to see it again.

use std::ffi::OsStr;
use std::fmt::Write;

use planish_ir::Module;
use planish_pass::{Bug, Pipeline, RunError, RunOptions, Symptom};
use regex_lite::Regex;

use super::input_file::InputFile;
use super::options::Options;
use super::progress_line::ProgressLine;
use super::reproducer;
use planish_api::Error;

/// How many mangled names a report spells out.
const NAMES_EXPLAINED: usize = 8;

/// Turns `error` into a full report if it shows a bug in a pass. `module` is what the run has left, if it was kept.
pub(super) fn investigate(
    error: Error,
    module: Option<&mut Module>,
    pipeline: &Pipeline,
    source: &InputFile,
    options: &Options,
    status: &ProgressLine,
) -> Error {
    let symptom = error.to_string();
    let bug = match error {
        Error::Run(RunError::Bug(bug)) => Some(bug),
        Error::InvalidOutput(_) => None,
        _ => return error,
    };
    status.begin("a pass has failed; reducing the input");
    // Only plugins were verified as they ran, so the trouble may have begun in an earlier pass.
    let in_plugin = bug.as_ref().is_some_and(|bug| bug.in_plugin);
    let was_verified = options.verify_each || options.run_options().check.is_some();
    let may_be_earlier = !in_plugin && !was_verified && !options.disable_verify;
    let culprit = may_be_earlier.then(|| first_to_break_ir(pipeline, source, options)).flatten().or(bug);
    let mut report = culprit.as_ref().map_or(symptom, ToString::to_string);
    report += &glossary(&report);
    let _ = match reproducer::save(culprit.map(|bug| *bug), module, source, options).map(shell_line) {
        Ok(command) => write!(report, "\nNo output was written. To see this again:\n  {command}"),
        Err(error) => write!(report, "\nNo output was written, and the input could not be saved: {error}"),
    };
    Error::Bug(report)
}

fn first_to_break_ir(pipeline: &Pipeline, source: &InputFile, options: &Options) -> Option<Box<Bug>> {
    let RunOptions { bisect_limit, alias_evidence, .. } = options.run_options();
    let checks = RunOptions { verify_each: true, silent: true, bisect_limit, alias_evidence, ..RunOptions::default() };
    let mut module = super::parse(source.read().ok()?, source, options, &|_| {}).ok()?;
    match pipeline.run(&mut module, &checks) {
        Err(RunError::Bug(bug)) if matches!(bug.symptom, Symptom::InvalidIr(_)) => Some(bug),
        _ => None,
    }
}

/// A line for each C++ or Rust symbol in `report`.
pub(super) fn glossary(report: &str) -> String {
    let symbols = Regex::new(r#"@"?(_{1,2}[ZR][\w$.]+)"#).expect("the pattern is valid");
    let mut lines = Vec::new();
    for (_, [symbol]) in symbols.captures_iter(report).map(|found| found.extract()) {
        let symbol = symbol.trim_end_matches('.');
        let line = planish_api::demangle(symbol).map(|name| format!("\n@{symbol} is `{name}`"));
        lines.extend(line.filter(|line| lines.len() < NAMES_EXPLAINED && !lines.contains(line)));
    }
    lines.concat()
}

/// `args` as a shell would have them typed.
pub(super) fn shell_line(args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let args: Vec<String> = args.into_iter().map(|arg| arg.as_ref().to_string_lossy().into_owned()).collect();
    shlex::try_join(args.iter().map(String::as_str)).expect("no argument or path has a zero byte")
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use planish_ir::{BinOp, Body};
    use planish_pass::FunctionCx;

    use super::*;

    /// The report for `passes`, among which a driver's own are not verified as they run.
    fn report(passes: &str) -> String {
        let mut registry = planish_api::registry();
        registry.function_pass("spoil", "", |body: &mut Body, _: &mut FunctionCx| {
            let first = body.all_insts().next().unwrap();
            body.before(first).binary(BinOp::Xor, first, first);
        });
        registry.function_pass("trip", "", |_: &mut Body, _: &mut FunctionCx| panic!("tripped"));
        let input = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&input, "define i8 @f(i8 %x) {\n %y = add i8 %x, 1\n ret i8 %y\n}").unwrap();
        let args = ["planish", "-disable-output", "-p", passes, input.path().to_str().unwrap()].map(OsString::from);
        let options = Options::from_args(&args, &mut registry).unwrap();
        let report = crate::run(&options, &registry, Default::default).unwrap_err().to_string();
        std::fs::remove_file(report.rsplit(' ').next().unwrap()).unwrap();
        report
    }

    #[test]
    fn a_second_run_finds_the_pass_that_broke_the_ir() {
        for passes in ["dce,spoil,require<domtree>", "spoil,trip"] {
            let report = report(passes);
            assert!(report.starts_with("the pass `spoil`, running on @f, left invalid IR"), "{report}");
            assert!(report.contains(&format!("The pass created it at {}:", file!())), "{report}");
        }
        assert!(report("dce,trip").starts_with("the pass `trip`, running on @f, stopped:\n  tripped"));
    }
}

//! Saving a small input on which a pass's bug shows again.
//!
//! Each candidate is tested by the very command that the report prints, in a process of its own. So a pass that prints,
//! keeps state, hangs or aborts cannot spoil the report.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use planish_api::{Format, reduce};
use planish_ir::{Module, print};
use planish_pass::{Bug, Miscompile, Symptom};
use regex_lite::Regex;

use crate::input_file::InputFile;
use crate::options::Options;
use crate::triage::{Runner, Scratch};

/// Is set, to its scratch folder, in a process that tests a candidate.
const TRIAL_FOLDER: &str = "PLANISH_TRIAL_FOLDER";
/// The file in which such a process leaves its [`Signature`].
const SIGNATURE_FILE: &str = "signature";

const MAX_ATTEMPTS: usize = 1000;
/// How long the report may be kept waiting.
const PATIENCE: Duration = Duration::from_secs(20);

/// What tells one bug from another, whatever the input: the pass, and the line that panicked or the rule that broke.
struct Signature(String);

impl Signature {
    fn new(bug: &Bug) -> Option<Self> {
        let symptom = match &bug.symptom {
            Symptom::Panic(panic) => panic.line.clone().unwrap_or_else(|| without_names(&panic.message)),
            Symptom::InvalidIr(problems) => without_names(problems),
            Symptom::Miscompile(_) => "miscompile".into(),
            _ => return None,
        };
        Some(Self(format!("{}: {symptom}", bug.pass)))
    }
}

/// The first line of `message`, without the names and numbers that reducing changes.
fn without_names(message: &str) -> String {
    let names = Regex::new(r#"[%@!]("[^"]*"|[\w.$-]+)|\d+"#).expect("the pattern is valid");
    names.replace_all(message.lines().next().unwrap_or_default(), "").into_owned()
}

/// If this process tests a candidate, keeps the files that its passes write out of the user's folder.
pub(super) fn enter_trial_folder() {
    if let Some(folder) = env::var_os(TRIAL_FOLDER) {
        let _ = env::set_current_dir(folder);
    }
}

/// Saves a reproducer of `bug`: a reduced one if possible, and otherwise the whole input. `module` is what the run has
/// left. Returns the command that replays it.
pub(super) fn save(
    bug: Option<Bug>,
    module: Option<&mut Module>,
    source: &InputFile,
    options: &Options,
) -> io::Result<Vec<OsString>> {
    let signature = bug.as_ref().and_then(Signature::new);
    if env::var_os(TRIAL_FOLDER).is_some() {
        fs::write(SIGNATURE_FILE, signature.map(|signature| signature.0).unwrap_or_default())?;
        return Ok(replay_command(&options.invocation, &options.input[0]));
    }
    let whole = source.read()?;
    let Some((bug, signature)) = bug.zip(signature) else { return keep(&whole, &options.invocation) };
    let function = bug.functions.first().map_or("", String::as_str);
    if let (Symptom::Miscompile(miscompile), Some(module)) = (bug.symptom, module) {
        let invocation = invocation_of_pass(&miscompile, options);
        miscompile.restore(module);
        if let Some(reduced) = shrink(module, function, &signature, &invocation) {
            return keep(&reduced, &invocation);
        }
    }
    let input = crate::parse(&whole, source, options, &|_| {}).ok();
    let reduced = input.and_then(|input| shrink(&input, function, &signature, &options.invocation));
    keep(reduced.as_deref().unwrap_or(&whole), &options.invocation)
}

/// Writes `bytes` to a file that outlives the process, and returns the command that runs `invocation` on it.
fn keep(bytes: &[u8], invocation: &[OsString]) -> io::Result<Vec<OsString>> {
    let suffix = if planish_bitcode::is_bitcode(bytes) { ".bc" } else { ".ll" };
    planish_files::uninterrupted(|| {
        let copy = tempfile::Builder::new().prefix("planish-reproducer-").suffix(suffix).tempfile()?;
        fs::write(&copy, bytes)?;
        Ok(replay_command(invocation, &copy.keep()?.1))
    })
}

/// The program and options that run only the guilty pass, and check only the function that it miscompiled.
fn invocation_of_pass(miscompile: &Miscompile, options: &Options) -> Vec<OsString> {
    let Miscompile { pipeline, function, .. } = miscompile;
    let mut invocation = options.bare_invocation.clone();
    invocation.extend([format!("-passes={pipeline}").into(), "-check-each".into()]);
    let can_be_listed = !function.is_empty() && !function.contains([',', '\0', char::REPLACEMENT_CHARACTER]);
    if can_be_listed {
        invocation.push(format!("-check-functions={function}").into());
    }
    invocation
}

fn replay_command(invocation: &[OsString], input: &Path) -> Vec<OsString> {
    invocation.iter().cloned().chain(["-disable-output".into(), input.into()]).collect()
}

/// The text of a smaller module on which `invocation` shows the same bug. `function` is from [`Bug::functions`].
fn shrink(module: &Module, function: &str, signature: &Signature, invocation: &[OsString]) -> Option<Vec<u8>> {
    let (runner, program, deadline) = (Runner::new().ok()?, env::current_exe().ok()?, Instant::now() + PATIENCE);
    let replay = |candidate: &Module| -> io::Result<String> {
        let scratch = Scratch::new(candidate, Format::Text)?;
        let mut command = Command::new(&program);
        command.args(&replay_command(invocation, scratch.module())[1..]).stderr(Stdio::null());
        command.env(TRIAL_FOLDER, scratch.folder()).env_remove("RUST_BACKTRACE");
        runner.run(&mut command, PATIENCE / 4)?;
        fs::read_to_string(scratch.folder().join(SIGNATURE_FILE))
    };
    let reproduces = |candidate: &Module| replay(candidate).is_ok_and(|found| found == signature.0);

    // A function's name may be followed by its place in the source.
    let is_named = |global| {
        let rest = function.strip_prefix(&print::global_name(module, global).to_string());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
    };
    let is_over = AtomicBool::new(false);
    let limits = reduce::Options {
        max_attempts: Some(MAX_ATTEMPTS),
        focus: module.functions().find(|&function| is_named(function)),
        stop: Some(&is_over),
        ..Default::default()
    };
    let reduced = reduce::reduce(module, &limits, |candidate| {
        is_over.store(Instant::now() > deadline || runner.stop_flag().load(Relaxed), Relaxed);
        reproduces(&candidate)
    });
    // A bug that comes and goes may have let a candidate through by chance.
    let reduced = reduced.ok().filter(|reduced| reproduces(&reduced.module))?;
    let mut text = Vec::new();
    planish_api::write(&reduced.module, &mut text, Format::Text).ok()?;
    Some(text)
}

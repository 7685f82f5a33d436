//! Saving a small input on which a pass's bug shows again.
//!
//! Each candidate is tested by the very command that the report prints, in a process of its own. So a pass that prints,
//! keeps state, hangs or aborts cannot spoil the report.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use planish_api::{Format, reduce};
use planish_ir::{Module, print};
use planish_pass::{Bug, Symptom};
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

/// Saves a reproducer of `bug`: a reduced one if possible, and otherwise the whole input.
pub(super) fn save(bug: Option<&Bug>, source: &InputFile, options: &Options) -> io::Result<PathBuf> {
    let signature = bug.and_then(Signature::new);
    if env::var_os(TRIAL_FOLDER).is_some() {
        fs::write(SIGNATURE_FILE, signature.map(|signature| signature.0).unwrap_or_default())?;
        return Ok(options.input.clone());
    }
    let whole = source.read()?;
    let reduced = bug.zip(signature).and_then(|(bug, signature)| {
        shrink(&crate::parse(&whole, source, options, &|_| {}).ok()?, bug, &signature, options)
    });
    let bytes = reduced.as_deref().unwrap_or(&whole);
    let suffix = if planish_bitcode::is_bitcode(bytes) { ".bc" } else { ".ll" };
    planish_files::uninterrupted(|| {
        let copy = tempfile::Builder::new().prefix("planish-reproducer-").suffix(suffix).tempfile()?;
        fs::write(&copy, bytes)?;
        Ok(copy.keep()?.1)
    })
}

/// The program and arguments that run the same passes on `input`.
pub(super) fn replay_command(input: &Path, options: &Options) -> Vec<OsString> {
    options.invocation.iter().cloned().chain(["-disable-output".into(), input.into()]).collect()
}

/// The text of a smaller module with the same bug.
fn shrink(module: &Module, bug: &Bug, signature: &Signature, options: &Options) -> Option<Vec<u8>> {
    let (runner, program, deadline) = (Runner::new().ok()?, env::current_exe().ok()?, Instant::now() + PATIENCE);
    let replay = |candidate: &Module| -> io::Result<String> {
        let scratch = Scratch::new(candidate, Format::Text)?;
        let mut command = Command::new(&program);
        command.args(&replay_command(scratch.module(), options)[1..]).stderr(Stdio::null());
        command.env(TRIAL_FOLDER, scratch.folder()).env_remove("RUST_BACKTRACE");
        runner.run(&mut command, PATIENCE / 4)?;
        fs::read_to_string(scratch.folder().join(SIGNATURE_FILE))
    };
    let reproduces = |candidate: &Module| replay(candidate).is_ok_and(|found| found == signature.0);

    // A function's name may be followed by its place in the source.
    let is_named = |function| {
        let name = print::global_name(module, function).to_string();
        bug.functions
            .first()
            .and_then(|first| first.strip_prefix(&name))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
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

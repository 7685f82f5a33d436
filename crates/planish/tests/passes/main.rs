//! Runs each IR file under the repository's `tests/passes`, and checks the expectations written in it.
//! `docs/testing.md` lists the directives.

mod check;
mod explained;
mod precise;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/passes");
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let mut files: Vec<PathBuf> = entries(&root).iter().flat_map(|folder| entries(folder)).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    files.sort();
    let trial =
        |file: PathBuf| Trial::test(file.strip_prefix(&root).unwrap().display().to_string(), move || run(&file));
    let mut trials: Vec<Trial> = files.iter().cloned().map(trial).collect();
    trials.push(Trial::test("every optimization has a test", move || explained::check_coverage(&files)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// What `planish` prints for `file`: standard error, then standard output.
fn planish(file: &Path, flags: &str) -> Result<String, Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_planish"));
    let output = command.args(flags.split_whitespace()).args(["-S", "-verify-each"]).arg(file).output()?;
    let printed = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(printed.into()) }
}

/// The body of the function `name`, without the numbers of metadata and attribute groups, which any edit shifts.
fn body(module: &str, name: &str) -> Option<String> {
    let is_header = |line: &&str| line.starts_with("define ") && line.contains(&format!("{name}("));
    let lines: Vec<&str> = module.lines().skip_while(|line| !is_header(line)).take_while(|&line| line != "}").collect();
    let incidental = regex_lite::Regex::new(r"[!#]\d+| *; preds = .*").unwrap();
    Some(incidental.replace_all(&lines.get(1..)?.join("\n"), "").into_owned())
}

fn run(file: &Path) -> Result<(), Failed> {
    let source = fs::read_to_string(file)?;
    let directives: Vec<(&str, &str)> = source
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("; ")?.split_once(':'))
        .filter(|(name, _)| name.starts_with("CHECK") || ["RUN", "UNCHANGED", "PRECISE-OUTPUT"].contains(name))
        .map(|(name, text)| (name, text.trim()))
        .collect();
    let all = |wanted| directives.iter().filter(move |(name, _)| *name == wanted).map(|&(_, text)| text);
    if all("RUN").count() == 0 || all("RUN").count() == directives.len() {
        return Err("a test needs a RUN line and an expectation".into());
    }
    let checks: Vec<_> = directives.iter().copied().filter(|(name, _)| name.starts_with("CHECK")).collect();
    let is_precise = all("PRECISE-OUTPUT").next().is_some();
    let input = if is_precise || all("UNCHANGED").next().is_some() { planish(file, "")? } else { String::new() };
    for flags in all("RUN") {
        let output = planish(file, flags)?;
        explained::check(&planish(file, &format!("{flags} {}", explained::FLAGS))?)?;
        check::matches(&checks, &output)
            .map_err(|problem| format!("{problem}\n\nin the output of {flags}:\n{output}"))?;
        if is_precise {
            check_precise_output(file, &source, &precise::with_results(&source, &input, &output))?;
        }
        for name in all("UNCHANGED") {
            let before = body(&input, name).ok_or(format!("there is no function {name}"))?;
            let after = body(&output, name).unwrap_or_default();
            if before != after {
                return Err(format!("{flags} changed {name} to:\n{after}").into());
            }
        }
    }
    Ok(())
}

/// Fails unless `source` has the results that `regenerated` has. With `PLANISH_BLESS=1`, it is given them instead.
fn check_precise_output(file: &Path, source: &str, regenerated: &str) -> Result<(), Failed> {
    if source.lines().eq(regenerated.lines()) {
        return Ok(());
    }
    if std::env::var_os("PLANISH_BLESS").is_some_and(|value| value == "1") {
        return Ok(fs::write(file, regenerated)?);
    }
    let [old, new] = [source, regenerated].map(|text| text.lines().collect::<Vec<_>>());
    let runs = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let changes = runs.iter().flat_map(|run| run.iter_changes(&old, &new));
    let diff: String = changes.map(|change| format!("{}{}\n", change.tag(), change.value())).collect();
    Err(format!("the output has changed. If it is right, run again with PLANISH_BLESS=1.\n{diff}").into())
}

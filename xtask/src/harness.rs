//! What the random testers share: choosing seeds, isolating the programs that fail, bisecting, and saving a report.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Error, Result, ensure};

use crate::process::Run;
use crate::tool::Tool;

/// The name of the unoptimized module in a failure's folder.
pub const MODULE: &str = "program.ll";

/// Whether an optimized program behaves. An error around this one means that the test itself could not run.
pub type Verdict = Result<()>;

/// Chooses the seeds, and where failures go.
#[derive(clap::Args)]
pub struct SeedArgs {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// How many inputs to check
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..))]
    pub count: u64,
    /// Where to save failing inputs [default: target/COMMAND-failures]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
}

impl SeedArgs {
    pub fn range(&self) -> Range<u64> {
        self.seed..self.seed + self.count
    }

    /// Creates the folder for one failure of `command`.
    pub fn failure_folder(&self, command: &str, name: impl fmt::Display) -> Result<PathBuf> {
        let default = || crate::workspace().join(format!("target/{command}-failures"));
        let folder = self.failures.clone().unwrap_or_else(default).join(name.to_string());
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }
}

/// The places in a batch of the programs that printed something else.
#[derive(Debug)]
struct WrongOutput(Vec<usize>);

impl fmt::Display for WrongOutput {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the output changed")
    }
}

impl std::error::Error for WrongOutput {}

/// Compares the output of a batch of `programs`, each of which prints equally many lines.
pub fn compare_output(actual: &[u8], expected: &[u8], programs: usize) -> Verdict {
    if actual == expected {
        return Ok(());
    }
    let [actual, expected] =
        [actual, expected].map(|output| output.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    ensure!(actual.len() == expected.len(), "it prints {} lines, not {}", actual.len(), expected.len());
    let wrong_lines = (0..actual.len()).filter(|&line| actual[line] != expected[line]);
    let mut wrong: Vec<_> = wrong_lines.map(|line| line * programs / actual.len()).collect();
    wrong.dedup();
    Err(WrongOutput(wrong).into())
}

/// Splits a batch that failed with `error` into the smallest parts that fail: as a rule, single programs.
pub fn isolate<'batch, T>(
    batch: &'batch [T],
    error: Error,
    check: &impl Fn(&[T]) -> Result<Verdict>,
) -> Result<Vec<(&'batch [T], Error)>> {
    let parts: Vec<&[T]> = match error.downcast_ref() {
        _ if batch.len() == 1 => Vec::new(),
        Some(WrongOutput(places)) => places.iter().map(|&place| &batch[place..=place]).collect(),
        None => batch.chunks(batch.len().div_ceil(2)).collect(),
    };
    let mut failures = Vec::new();
    for part in parts {
        if let Err(error) = check(part)? {
            failures.extend(isolate(part, error, check)?);
        }
    }
    if failures.is_empty() {
        failures.push((batch, error));
    }
    Ok(failures)
}

/// What [`bisect`] found.
pub struct Culprit {
    /// Names the first run of a pass after which the program fails.
    pub summary: String,
    /// The optimizer's flags that stop just after that run.
    pub flags: Vec<String>,
}

/// Searches with `-opt-bisect-limit` for the pass that breaks the [`MODULE`] in `folder`, and saves the module as it is
/// before and after that pass. `fails` judges the program under some flags of the optimizer.
pub fn bisect(tool: &Tool, pipeline_flag: &str, folder: &Path, fails: impl Fn(&[String]) -> bool) -> Result<Culprit> {
    let flags = |limit: &dyn fmt::Display| vec![pipeline_flag.to_owned(), format!("-opt-bisect-limit={limit}")];
    // These runs need not succeed, since the fault may be a crash.
    let optimize = |flags: &[String]| tool.on(&folder.join(MODULE)).args(flags).arg("-S").attempt();
    let (limit, summary) = first_bad_run(&optimize(&flags(&-1))?.stderr, |limit| fails(&flags(&limit)));
    for (name, limit) in [("before.ll", limit.saturating_sub(1)), ("after.ll", limit)] {
        let output = optimize(&flags(&limit))?;
        if output.status.success() {
            fs::write(folder.join(name), output.stdout)?;
        }
    }
    Ok(Culprit { summary, flags: flags(&limit) })
}

/// The least `-opt-bisect-limit` at which the program `fails`, and a sentence about it. `log` is from a run with no limit.
pub fn first_bad_run(log: &[u8], fails: impl Fn(usize) -> bool) -> (usize, String) {
    let log = String::from_utf8_lossy(log);
    let runs: Vec<&str> = log.lines().filter_map(|line| line.strip_prefix("BISECT: running ")).collect();
    let limit = Vec::from_iter(0..=runs.len()).partition_point(|&limit| !fails(limit));
    let summary = match limit.checked_sub(1).map(|last| runs.get(last)) {
        Some(Some(run)) => format!("it first goes wrong after {run}"),
        Some(None) => "it does not go wrong under -opt-bisect-limit, which takes one function at a time".into(),
        None => "it goes wrong with every optional pass skipped".into(),
    };
    (limit, summary)
}

/// Prints the `lines` about a failure of `command`, and saves them in its folder.
pub fn report(command: &str, folder: &Path, lines: &[String]) -> Result<()> {
    let text = lines.join("\n  ");
    println!("FAIL  {command} {text}\n  saved in {}", folder.display());
    Ok(fs::write(folder.join("report.txt"), text + "\n")?)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use anyhow::anyhow;

    use super::*;

    /// The parts of the batch `0..8` that fail, and how many checks it took to find them.
    fn isolated(check: impl Fn(&[u8]) -> Verdict) -> (Vec<Vec<u8>>, u32) {
        let (batch, checks) = (Vec::from_iter(0..8), Cell::new(0));
        let counted = |part: &[u8]| {
            checks.set(checks.get() + 1);
            Ok(check(part))
        };
        let failures = isolate(&batch, check(&batch).unwrap_err(), &counted).unwrap();
        (failures.into_iter().map(|(part, _)| part.to_vec()).collect(), checks.get())
    }

    #[test]
    fn wrong_output_leads_straight_to_its_programs() {
        let check = |part: &[u8]| {
            let print = |limit: u8| part.iter().map(|&it| format!("-\n{}\n", it.min(limit))).collect::<String>();
            compare_output(print(5).as_bytes(), print(9).as_bytes(), part.len())
        };
        assert_eq!(isolated(check), (vec![vec![6], vec![7]], 2));
    }

    #[test]
    fn a_crash_is_halved_for_as_long_as_it_remains() {
        let needs = |all: &'static [u8]| {
            move |part: &[u8]| if all.iter().all(|it| part.contains(it)) { Err(anyhow!("crash")) } else { Ok(()) }
        };
        assert_eq!(isolated(needs(&[5])).0, [[5]]);
        assert_eq!(isolated(needs(&[1, 2])).0, [[0, 1, 2, 3]]);
    }
}

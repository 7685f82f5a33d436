//! Command lines that must do the same with `planish-cc` as with clang.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Builds, CLANG, fixture};
use crate::corpus::program::files_in;
use crate::process::{Run, command};

const FALLBACK_NOTE: &str = "planish-cc: note: clang compiles this without Planish";

pub(super) fn compare(builds: &Builds, folder: &Path) -> Result<()> {
    let text = fs::read_to_string(fixture("options.txt"))?;
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let mismatch = |(index, line): (usize, &&str)| {
        let error = compare_line(builds, line, &folder.join(index.to_string())).err()?;
        Some(format!("\n{line}\n{error:#}"))
    };
    let mismatches: Vec<_> = lines.par_iter().enumerate().filter_map(mismatch).collect();
    ensure!(mismatches.is_empty(), "{} of {} differ\n{}", mismatches.len(), lines.len(), mismatches.join("\n"));
    Ok(())
}

fn compare_line(builds: &Builds, line: &str, folder: &Path) -> Result<()> {
    let (succeeds, expected) = transcript(builds, CLANG, line, folder)?;
    ensure!(succeeds != line.ends_with("# fails"), "with clang, it does not end as it should:\n{expected}");
    let (_, ours) = transcript(builds, "planish-cc", line, folder)?;
    let (notes, rest): (Vec<_>, Vec<_>) = ours.split_inclusive('\n').partition(|line| line.starts_with(FALLBACK_NOTE));
    ensure!(notes.is_empty() != line.ends_with("# clang"), "the wrong optimizer did the work:\n{ours}");
    ensure!(rest.concat() == expected, "clang:\n{expected}\nplanish-cc:\n{ours}");
    Ok(())
}

/// Whether `line` succeeds, and its messages, its output, its status and the files that it leaves.
fn transcript(builds: &Builds, compiler: &str, line: &str, folder: &Path) -> Result<(bool, String)> {
    command!("cp", "-r", fixture("options"), folder).run()?;
    let output = builds.within(folder, command!("sh", "-c", line))?.env("CC", compiler).attempt()?;
    let files: Vec<_> = files_in(folder)?.iter().filter_map(|path| Some(path.file_name()?.to_owned())).collect();
    fs::remove_dir_all(folder)?;
    let [messages, printed] = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
    Ok((output.status.success(), format!("{messages}{printed}{}\n{files:?}", output.status)))
}

//! Planish's own `-check-each`, on real programs and on folders of IR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::Checker;
use crate::corpus::{Form, Module};
use crate::process::Run;

const MAX_UNCHECKED_PERCENT: u64 = 5;

impl Checker {
    /// Checks that no pass changes what a function does, and that few functions are left unchecked.
    pub(super) fn finds_no_miscompile(&self, module: Module) -> Result<()> {
        let input = module.file(&self.cache, Form::Bitcode)?;
        let messages = self.optimizer(&input.path).args(["-check-each", "-stats-json"]).run()?.stderr;
        let statistics: serde_json::Value = serde_json::from_slice(&messages).context("the check was not silent")?;
        let count = |what| statistics[format!("check.functions {what}")].as_u64().context("a count is missing");
        let (unchecked, total) = (count("unchecked")?, count("checked")? + count("unchecked")?);
        let is_covered = total > 0 && 100 * unchecked <= MAX_UNCHECKED_PERCENT * total;
        ensure!(is_covered, "{unchecked} of {total} functions are unchecked");
        Ok(())
    }

    /// Checks every `step`th `.ll` file under `folder`, of those that can be optimized without the check.
    pub(super) fn finds_no_miscompile_in(&self, folder: &Path, step: usize) -> Result<()> {
        let files: Vec<PathBuf> = text_files(folder)?.into_iter().step_by(step).collect();
        let check = |file: &PathBuf| {
            let is_valid = self.optimizer(file).attempt().is_ok_and(|output| output.status.success());
            is_valid.then(|| self.optimizer(file).arg("-check-each").run())
        };
        let outcomes: Vec<Result<_>> = files.par_iter().filter_map(check).collect();
        ensure!(!outcomes.is_empty(), "it has no valid IR");
        let failures: Vec<String> =
            outcomes.iter().filter_map(|it| Some(format!("{:#}", it.as_ref().err()?))).collect();
        ensure!(failures.is_empty(), "{} of {} files failed:\n{}", failures.len(), outcomes.len(), failures.join("\n"));
        Ok(())
    }

    fn optimizer(&self, input: &Path) -> Command {
        let mut command = self.tool.on(input);
        command.args([&self.tool.pipeline_flag(), "-disable-output"]);
        command
    }
}

/// The `.ll` files under `folder`, sorted.
fn text_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut pending, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))? {
            let path = entry?.path();
            if path.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "ll") {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

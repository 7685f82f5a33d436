//! What `opt-22` makes of a file, remembered in the cache.

use std::fs;

use anyhow::Result;

use crate::cache::{Artifact, Cache, read};
use crate::corpus::Form;
use crate::process::{Run, command};

/// `input` as `opt-22` writes it in `form`.
pub fn convert(cache: &Cache, input: &Artifact, form: Form) -> Result<Artifact> {
    cache.get(&answer_name(input, form.extension()), input.key, |answer| {
        command!("opt-22", &input.path, "-o", answer).args(form.flag()).run().map(drop)
    })
}

/// What the printing pass `print<{analysis}>` of `opt-22` says of `input`.
pub fn analysis(cache: &Cache, input: &Artifact, analysis: &str) -> Result<Artifact> {
    cache.get(&answer_name(input, analysis), input.key, |answer| {
        let output = command!("opt-22", "-disable-output", format!("-passes=print<{analysis}>"), &input.path).run()?;
        Ok(fs::write(answer, output.stderr)?)
    })
}

/// Whether `opt-22` can read `input`.
pub fn accepts(cache: &Cache, input: &Artifact) -> Result<bool> {
    let answer = cache.get(&answer_name(input, "accepted"), input.key, |answer| {
        let status = command!("opt-22", "-disable-output", &input.path).attempt()?.status;
        Ok(fs::write(answer, status.success().to_string())?)
    })?;
    Ok(read(&answer.path)? == b"true")
}

fn answer_name(input: &Artifact, extension: &str) -> String {
    format!("oracle/{}.{extension}", input.name.trim_start_matches("oracle/"))
}

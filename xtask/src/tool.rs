//! The optimizer under test.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{Run, command, within};

/// Turns a hang into a failure, with room for a debug build on a busy machine.
const TIMEOUT_SECONDS: u32 = 600;

/// The passes that give a function a more regular shape.
pub const NORMALIZING_PASSES: &[&str] =
    &["break-crit-edges", "instnamer", "lcssa", "loop-simplify", "lower-switch", "mergereturn", "reg2mem"];

/// Chooses the optimizer.
#[derive(clap::Args)]
pub struct ToolArgs {
    /// Use this optimizer instead of building target/release/planish
    #[arg(long, value_name = "PATH")]
    tool: Option<PathBuf>,
    /// Optimize with this pipeline instead of -O2
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
}

impl ToolArgs {
    /// Returns the optimizer, building it if none was named.
    pub fn prepare(&self) -> Result<Tool> {
        let path = match &self.tool {
            Some(path) => path.clone(),
            None => {
                let target = crate::workspace().join("target");
                let mut build = command!("cargo", "build", "--release", "--package=planish", "--target-dir", &target);
                ensure!(build.current_dir(crate::workspace()).status()?.success(), "cannot build planish");
                target.join("release/planish")
            }
        };
        Ok(Tool { path, passes: self.passes.clone() })
    }
}

/// A program with `opt`'s command line, and the pipeline to optimize with.
pub struct Tool {
    /// The executable.
    pub path: PathBuf,
    /// The pipeline, unless it is `-O2`.
    pub passes: Option<String>,
}

impl Tool {
    /// The flag that selects the pipeline.
    pub fn pipeline_flag(&self) -> String {
        self.pipeline_flag_at("-O2")
    }

    /// The same, with another `level` in the place of `-O2`.
    pub fn pipeline_flag_at(&self, level: &str) -> String {
        self.passes.as_ref().map_or(level.into(), |passes| format!("-passes={passes}"))
    }

    /// The passes of the pipeline with their parameters, in order, without the groups that they are in.
    pub fn pass_list(&self) -> Result<Vec<String>> {
        let mut print = self.on(Path::new("-"));
        let text = print.args([&self.pipeline_flag(), "-print-pipeline-passes", "-disable-output"]).read()?;
        let words = text.trim().split([',', ')']).filter_map(|word| word.rsplit('(').next());
        Ok(words.filter(|word| !word.is_empty()).map(String::from).collect())
    }

    /// The command that reads `input` and writes bitcode to standard output, until flags say otherwise.
    pub fn on(&self, input: &Path) -> Command {
        within(TIMEOUT_SECONDS, &command!(&self.path, input))
    }
}

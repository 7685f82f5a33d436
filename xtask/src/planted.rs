//! Plants each wrong pass of the test plugin in `-O2`, and checks that `-check-each` blames it on real programs.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::cache::{Cache, read};
use crate::corpus::{Form, Module, Program};
use crate::process::{Run, command, excerpt, within};
use crate::tool::{Tool, ToolArgs};

/// A bug is tried on each in turn, since not all of them have code that it miscompiles.
const PROGRAMS: [Program; 3] = [Program::Zlib, Program::Lua, Program::Rust];

const MAX_SECONDS: u32 = 60;
const MAX_INSTRUCTIONS: usize = 20;

/// The command line of `planted`.
#[derive(clap::Args)]
pub struct Args {
    /// The passes to plant, without their `wrong-` [default: all]
    bugs: Vec<String>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Use this build of the test plugin instead of making one
    #[arg(long, value_name = "PATH")]
    plugin: Option<PathBuf>,
}

struct Planter {
    cache: Cache,
    tool: Tool,
    plugin: PathBuf,
}

/// Plants the chosen bugs one at a time, since each is timed, and fails if any is not caught.
pub fn run(args: &Args) -> Result<()> {
    let plugin = args.plugin.clone().map_or_else(build_plugin, Ok)?;
    let planter = Planter { cache: Cache::open()?, tool: args.tool.prepare()?, plugin };
    let mut passes: Vec<String> = args.bugs.iter().map(|bug| format!("wrong-{bug}")).collect();
    let listing = command!(&planter.tool.path, "-load", &planter.plugin, "--print-passes").read()?;
    if passes.is_empty() {
        passes = listing.split_whitespace().filter(|word| word.starts_with("wrong-")).map(String::from).collect();
    }
    let pipeline = command!(&planter.tool.path, planter.tool.pipeline_flag(), "-print-pipeline-passes").read()?;

    let mut missed = 0;
    for pass in &passes {
        match plant(pass, pipeline.trim(), &listing).and_then(|pipeline| planter.catch(pass, &pipeline)) {
            Ok(summary) => println!("ok    {pass}: {summary}"),
            Err(error) => {
                println!("FAIL  {pass}: {error:#}");
                missed += 1;
            }
        }
    }
    ensure!(missed == 0, "{missed} of {} planted bugs were not caught", passes.len());
    Ok(())
}

fn build_plugin() -> Result<PathBuf> {
    let target = crate::workspace().join("target");
    let mut build = command!("cargo", "build", "--release", "--package=test-plugin", "--target-dir", &target);
    ensure!(build.current_dir(crate::workspace()).status()?.success(), "cannot build the test plugin");
    Ok(target.join(format!("release/{DLL_PREFIX}test_plugin{DLL_SUFFIX}")))
}

/// `pipeline`, with `pass` among the built-in passes of its kind, which `listing` tells.
fn plant(pass: &str, pipeline: &str, listing: &str) -> Result<String> {
    let (above, _) = listing.split_once(&format!("  {pass} ")).context("the test plugin has no such pass")?;
    let neighbour = match above.lines().rfind(|line| !line.starts_with(' ')) {
        Some("Module passes:") => "deadargelim",
        Some("Call-graph passes:") => "function-attrs",
        _ => "licm",
    };
    ensure!(pipeline.contains(neighbour), "the pipeline has no `{neighbour}` to plant it after");
    Ok(pipeline.replacen(neighbour, &format!("{neighbour},{pass}"), 1))
}

impl Planter {
    fn catch(&self, pass: &str, pipeline: &str) -> Result<String> {
        for program in PROGRAMS {
            let (input, scratch) =
                (Module::new(program, false).file(&self.cache, Form::Bitcode)?, self.cache.scratch()?);
            let mut optimize = command!(&self.tool.path, "-load", &self.plugin, "-check-each", "-disable-output");
            optimize.args(["-p", pipeline]).arg(&input.path);
            let start = Instant::now();
            let output = within(MAX_SECONDS, &optimize).env("TMPDIR", scratch.path()).attempt()?;
            if output.status.success() {
                continue;
            }
            let seconds = start.elapsed().as_secs_f64();
            let (blame, report) = (format!("error: the pass `{pass}`"), String::from_utf8_lossy(&output.stderr));
            ensure!(is_blamed(&report, &blame), "{}", excerpt(&output.stderr));

            let replay = report.lines().last().unwrap_or_default();
            let replayed = command!("sh", "-c", replay).env("TMPDIR", scratch.path()).attempt()?.stderr;
            ensure!(is_blamed(&String::from_utf8_lossy(&replayed), &blame), "`{replay}` does not replay it");
            let size = count_instructions(Path::new(replay.rsplit(' ').next().unwrap_or_default()))?;
            ensure!(size <= MAX_INSTRUCTIONS, "the reproducer has {size} instructions");
            return Ok(format!("caught in {program} after {seconds:.1} s, and reduced to {size} instructions"));
        }
        bail!("it went unseen")
    }
}

fn is_blamed(report: &str, blame: &str) -> bool {
    report.lines().next().is_some_and(|line| line.starts_with(blame) && line.ends_with("changed what the code does:"))
}

/// An instruction's first line, and no other, is indented by two spaces. Only a `switch` ends with such a line.
fn count_instructions(file: &Path) -> Result<usize> {
    ensure!(file.extension().is_some_and(|extension| extension == "ll"), "the reproducer was not reduced");
    let text = String::from_utf8_lossy(&read(file)?).into_owned();
    Ok(text.lines().filter_map(|line| line.strip_prefix("  ")).filter(|rest| !rest.starts_with([' ', ']'])).count())
}

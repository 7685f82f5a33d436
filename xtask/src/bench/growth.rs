//! How the time of each analysis and pass grows with the size of a function.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::measure;
use super::shapes::Shape;
use crate::process::{Run, command};
use crate::tool::{NORMALIZING_PASSES, Tool, ToolArgs};

const ANALYSES: &[&str] = &[
    "domtree",
    "common-dominators",
    "domfrontier",
    "postdomtree",
    "control-dependence",
    "loops",
    "cycles",
    "intervals",
    "gated-ssa",
    "branch-prob",
    "block-freq",
];

/// The passes that write files do so beside their input.
const PROFILE_PASSES: &[&str] = &[
    "insert-edge-profiling",
    "profile-loader",
    "print<branch-prob>",
    "print<block-freq>",
    "dot-cfg",
    "dot-dom",
    "dot-post-dom",
    "dot-intervals",
    "dot-callgraph",
];

/// How many times as large the second input is.
pub const SCALE: usize = 10;
/// How many times as much it may cost.
pub const MAX_RATIO: f64 = 15.0;
/// Shorter times are mostly noise, and count as this.
const MIN_SECONDS: f64 = 0.001;
/// An analysis changes nothing, so it can be repeated until it is slow enough to time.
const ANALYSIS_REPEATS: usize = 10;

/// The command line of `bench growth`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tool: ToolArgs,
    /// The shapes of function [default: all]
    #[arg(long, value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// The size of the smaller function; the larger is ten times that
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(10..))]
    blocks: u32,
    /// Keep the best of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// Prints a table for each shape, and fails if any work grew too fast.
pub fn run(args: &Args) -> Result<()> {
    let (mut tool, scratch) = (args.tool.prepare()?, tempfile::tempdir()?);
    if tool.path.exists() {
        tool.path = std::path::absolute(&tool.path)?;
    }
    let subjects: Vec<String> = match &tool.passes {
        Some(passes) => passes.split(',').map(str::to_owned).collect(),
        None => (ANALYSES.iter().map(|analysis| format!("require<{analysis}>")))
            .chain(NORMALIZING_PASSES.iter().chain(PROFILE_PASSES).map(|&pass| pass.to_owned()))
            .collect(),
    };
    let (sizes, mut too_slow) = ([1, SCALE].map(|scale| scale * args.blocks as usize), Vec::new());
    for &shape in if args.shapes.is_empty() { Shape::value_variants() } else { &args.shapes } {
        let name = shape.to_possible_value().context("a shape has a name")?.get_name().to_owned();
        let [small, large] = sizes.map(|blocks| generate(&tool, shape, blocks, scratch.path()));
        let inputs = [small?, large?];
        println!(
            "\n### {name}\n\n| Pass | {} blocks, ms | {} blocks, ms | Ratio | Of instructions |",
            sizes[0], sizes[1]
        );
        println!("|---|--:|--:|--:|--:|");
        for subject in &subjects {
            let repeats = if subject.starts_with("require<") { ANALYSIS_REPEATS } else { 1 };
            let pipeline = vec![subject.as_str(); repeats].join(",invalidate<all>,");
            let time = |input| best_seconds(&tool, input, &pipeline, args.rounds);
            let (small, large) = (time(&inputs[0])?, time(&inputs[1])?);
            let ratio = large / small.max(MIN_SECONDS);
            let [small, large] = [small, large].map(|seconds| seconds * 1e3 / repeats as f64);
            if ratio <= MAX_RATIO {
                println!("| `{subject}` | {small:.2} | {large:.2} | {ratio:.1} | |");
                continue;
            }
            // Linear work slows down once it outgrows the processor's cache. Counting instructions tells the two apart.
            let work = |input| instructions(&tool, input, &pipeline);
            let work_ratio = work(&inputs[1])? / work(&inputs[0])?;
            println!("| `{subject}` | {small:.2} | {large:.2} | {ratio:.1} | {work_ratio:.1} |");
            if work_ratio > MAX_RATIO {
                too_slow.push(format!("{subject} on {name}"));
            }
        }
    }
    ensure!(too_slow.is_empty(), "time and instructions grew more than {MAX_RATIO} times for {}", too_slow.join(", "));
    Ok(())
}

/// Writes the function as verified bitcode, which is quick to load.
fn generate(tool: &Tool, shape: Shape, blocks: usize, folder: &Path) -> Result<PathBuf> {
    let [text, bitcode] = ["ll", "bc"].map(|extension| folder.join(format!("{blocks}.{extension}")));
    fs::write(&text, shape.module(blocks)?)?;
    tool.on(&text).arg("-o").arg(&bitcode).run()?;
    Ok(bitcode)
}

/// Writes beside `input` a profile of it in which every counter is 1, and returns the flag that names it.
fn invent_profile(tool: &Tool, input: &Path) -> Result<String> {
    let counting = tool.on(input).args(["-S", "-passes=insert-edge-profiling"]).read()?;
    let headings = counting.split('"').find(|text| text.starts_with("\\0A") && text.ends_with("\\00"));
    let headings =
        headings.and_then(|text| text.strip_suffix("\\00")).context("the instrumented module has no records")?;
    let path = input.with_extension("proftext");
    fs::write(&path, headings.replace("\\0A", "\n").replace("\\00", "1\n"))?;
    Ok(format!("-profile-info-file={}", path.display()))
}

/// The flags that run `pipeline` on `input`, and do nothing else.
fn flags(tool: &Tool, input: &Path, pipeline: &str) -> Result<Vec<String>> {
    let mut flags = vec!["-disable-output".into(), "-disable-verify".into(), format!("-passes={pipeline}")];
    if pipeline == "profile-loader" {
        flags.push(invent_profile(tool, input)?);
    }
    Ok(flags)
}

fn best_seconds(tool: &Tool, input: &Path, pipeline: &str, rounds: u32) -> Result<f64> {
    let flags = flags(tool, input, pipeline)?;
    let folder = input.parent().context("the input is in a folder")?;
    (0..rounds).try_fold(f64::INFINITY, |best, _| {
        let report = tool.on(input).args(&flags).arg("-time-passes").current_dir(folder).run()?.stderr;
        let total = measure::total_seconds(&String::from_utf8_lossy(&report));
        Ok(best.min(total.context("-time-passes printed no `<seconds> s  total` line")?))
    })
}

/// How many instructions `pipeline` executes beyond those that read `input`, by Cachegrind.
fn instructions(tool: &Tool, input: &Path, pipeline: &str) -> Result<f64> {
    let folder = input.parent().context("the input is in a folder")?;
    let count = |pipeline: &str| -> Result<f64> {
        let mut valgrind = command!("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts");
        valgrind.arg(&tool.path).arg(input).arg("--threads=1").args(flags(tool, input, pipeline)?);
        valgrind.current_dir(folder).run()?;
        let counts = fs::read_to_string(folder.join("counts"))?;
        let summary = counts.lines().find_map(|line| line.strip_prefix("summary:"));
        Ok(summary.context("Cachegrind wrote no summary")?.trim().parse()?)
    };
    Ok(count(pipeline)? - count("")?)
}

//! What inputs cost that are very deep, or small to write but large to expand.

mod bitcode;
mod text;

use std::fs;

use anyhow::{Result, bail, ensure};

use crate::confined::{Confines, Ending};
use crate::tool::{Tool, ToolArgs};

/// The command line of `limits`.
#[derive(clap::Args)]
pub struct Args {
    /// How deep to nest and chain things
    #[arg(long, default_value_t = 300_000, value_parser = clap::value_parser!(u32).range(3000..))]
    depth: u32,
    /// Only the inputs whose names contain one of these
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    only: Vec<String>,
    #[command(flatten)]
    confines: Confines,
    #[command(flatten)]
    tool: ToolArgs,
}

/// One kind of input.
struct Shape {
    name: &'static str,
    /// Some of the error that it must get; `None` if it must give a result.
    refusal: Option<&'static str>,
    /// The file, for a depth.
    make: fn(usize) -> Vec<u8>,
}

impl Shape {
    const fn accepted(name: &'static str, make: fn(usize) -> Vec<u8>) -> Self {
        Self { name, refusal: None, make }
    }

    const fn refused(name: &'static str, refusal: &'static str, make: fn(usize) -> Vec<u8>) -> Self {
        Self { name, refusal: Some(refusal), make }
    }
}

/// Prints a table with a row for each shape.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    let is_wanted = |shape: &&Shape| args.only.is_empty() || args.only.iter().any(|word| shape.name.contains(word));
    let shapes: Vec<_> = text::SHAPES.iter().chain(bitcode::SHAPES).filter(is_wanted).collect();
    ensure!(!shapes.is_empty(), "no input has such a name");
    println!("| Input | Size (kB) | Outcome | CPU time (s) | Peak memory (MB) |\n|---|--:|---|--:|--:|");
    let mut failures = 0;
    for shape in &shapes {
        let file = (shape.make)(args.depth as usize);
        match measure(shape, &file, &tool, &args.confines) {
            Ok(endings) => {
                let worst = |cost: fn(&Ending) -> f64| endings.iter().map(cost).fold(0.0, f64::max);
                let (seconds, megabytes) = (worst(|ending| ending.cpu_seconds), worst(|ending| ending.megabytes));
                let outcome = if shape.refusal.is_some() { "error" } else { "result" };
                println!(
                    "| {} | {} | {outcome} | {seconds:.2} | {megabytes:.0} |",
                    shape.name,
                    file.len().div_ceil(1000)
                );
            }
            Err(error) => {
                failures += 1;
                let name = shape.name.replace(|letter: char| !letter.is_alphanumeric(), "-");
                let folder = crate::workspace().join("target/limits-failures");
                fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(&name), file))?;
                println!("FAIL  {}, saved as {}: {error:#}", shape.name, folder.join(name).display());
            }
        }
    }
    ensure!(failures == 0, "limits: {failures} of {} failed", shapes.len());
    Ok(())
}

/// Optimizes `file` to text. If that works, it loads the result, turns `file` into bitcode, and optimizes that.
fn measure(shape: &Shape, file: &[u8], tool: &Tool, confines: &Confines) -> Result<Vec<Ending>> {
    let folder = tempfile::tempdir()?;
    let [input, bitcode, output] = ["input", "bitcode", "output"].map(|name| folder.path().join(name));
    fs::write(&input, file)?;
    let optimize = tool.pipeline_flag();
    let runs: [(&[&str], _, _); 4] = [
        (&[&optimize, "-S"], &input, &output),
        (&[], &output, &bitcode),
        (&[], &input, &bitcode),
        (&[&optimize], &bitcode, &output),
    ];
    let mut endings = Vec::new();
    for (flags, input, output) in runs {
        let ending = confines.run(tool, flags, input, output)?;
        match (shape.refusal, &ending.refusal) {
            (None, None) => endings.push(ending),
            (Some(expected), Some(said)) if said.contains(expected) => return Ok(vec![ending]),
            (_, Some(said)) => bail!("`{}` gave the wrong error\n{said}", flags.join(" ")),
            (Some(expected), None) => bail!("it was not refused with `{expected}`"),
        }
    }
    Ok(endings)
}

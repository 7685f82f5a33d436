//! The ARC passes beside `opt-22`'s, on IR that the user supplies.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::measure;
use super::table::{Ratio, Table};
use crate::process::{Run, command};
use crate::tool::ToolArgs;

/// Brings clang's output to about the form in which its pipeline hands it to `objc-arc`.
const PREPARATION: &str = "-passes=objc-arc-expand,sroa,early-cse,simplifycfg";
const PASSES: &str = "objc-arc-expand,objc-arc,objc-arc-contract";

/// The command line of `bench arc`.
#[derive(clap::Args)]
pub struct Args {
    /// Each is a module of unoptimized IR, or a folder of modules for one target
    #[arg(required = true, value_name = "PATH")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    tool: ToolArgs,
    /// Time this many copies of each function
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    copies: u32,
    /// Keep the best of this many runs
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// Prints, for each input, the CPU time of the passes on one core, less that of reading and writing alone.
///
/// Neither tool verifies: `opt` would do so even if no pass runs, and Planish would not.
pub fn run(args: &Args) -> Result<()> {
    let (tool, scratch) = (args.tool.prepare()?, TempDir::new()?);
    let passes = format!("-passes={}", tool.passes.as_deref().unwrap_or(PASSES));
    let row = |input: &PathBuf| {
        let (module, output) = (prepare(input, args.copies, scratch.path())?, scratch.path().join("output.bc"));
        let optimizer = |path: &Path, passes: Option<&String>| {
            measure::pinned(&[0], command!(path, &module, "-o", &output, "-disable-verify").args(passes))
        };
        let runs =
            [&tool.path, Path::new("opt-22")].map(|path| [optimizer(path, None), optimizer(path, Some(&passes))]);
        Ok((input.display().to_string(), vec![Ratio::speedup("Speed-up", extra_seconds(&runs, args.rounds)?)]))
    };
    print!("{}", Table(args.inputs.iter().map(row).collect::<Result<_>>()?));
    Ok(())
}

/// For each pair of commands, how much longer the second takes at best.
fn extra_seconds(pairs: &[[Command; 2]; 2], rounds: u32) -> Result<[f64; 2]> {
    let mut best = [[f64::INFINITY; 2]; 2];
    for _ in 0..rounds {
        for (best, command) in best.as_flattened_mut().iter_mut().zip(pairs.as_flattened()) {
            *best = best.min(measure::cpu_seconds(command)?);
        }
    }
    let seconds = best.map(|[without, with]| with - without);
    ensure!(seconds.iter().all(|&seconds| seconds > 0.0), "the passes are lost in the noise: give more --copies");
    Ok(seconds)
}

/// Makes the module to time, in `scratch`.
fn prepare(input: &Path, copies: u32, scratch: &Path) -> Result<PathBuf> {
    let found = command!("find", "-H", input, "-type", "f", "(", "-name", "*.ll", "-o", "-name", "*.bc", ")").read()?;
    let mut files: Vec<&str> = found.lines().collect();
    files.sort_unstable();
    ensure!(!files.is_empty(), "{} has no .ll or .bc files", input.display());
    let [linked, copied, module] = ["linked.bc", "copied.ll", "module.bc"].map(|name| scratch.join(name));
    command!("llvm-link-22", "-o", &linked).args(files).run()?;
    let text = command!("opt-22", &linked, "-strip-debug", PREPARATION, "-S").read()?;
    ensure!(text.contains("@llvm.objc."), "{} makes no ARC calls", input.display());
    fs::write(&copied, with_copies(&text, copies).context("opt-22 printed a definition of an unknown form")?)?;
    command!("opt-22", &copied, "-o", &module).run()?;
    Ok(module)
}

/// The text of `module`, with each function defined `copies` times in all.
fn with_copies(module: &str, copies: u32) -> Option<String> {
    let mut text = module.to_owned();
    let definitions = module.split("\ndefine ").skip(1).map(|rest| {
        let (head, body) = rest[..rest.find("\n}\n")?].split_once('\n')?;
        let (before, named) = head.split_once('@')?;
        let name_end =
            if let Some(quoted) = named.strip_prefix('"') { quoted.find('"')? + 2 } else { named.find('(')? };
        // A bare `comdat` stands for the one with the function's name.
        let after = named[name_end..].replace(" comdat ", &format!(" comdat(${}) ", &named[..name_end]));
        Some((before, after, body))
    });
    let definitions: Vec<_> = definitions.collect::<Option<_>>()?;
    for copy in 1..copies {
        for (number, (before, after, body)) in definitions.iter().enumerate() {
            text += &format!("define {before}@copy.{copy}.{number}{after}\n{body}\n}}\n");
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn copies_get_names_of_their_own() {
        let module = "\ndefine void @\"-[A(B) c]\"(ptr %p) comdat {\n  ret void\n}\n";
        let copy = "define void @copy.1.0(ptr %p) comdat($\"-[A(B) c]\") {\n  ret void\n}\n";
        assert_eq!(super::with_copies(module, 2), Some(format!("{module}{copy}")));
    }
}

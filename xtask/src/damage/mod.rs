//! Damaged files must give a result or an error: never a crash, a hang or a lost output.

mod bytes;
#[path = "../../../crates/planish-bitcode/tests/bitcode/mutate.rs"]
mod mutate;
mod text;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use planish_bitcode::bitstream::tree::Tree;
use planish_bitcode::wrapper;
use rayon::prelude::*;

use crate::confined::Confines;
use crate::harness::{self, SeedArgs};
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};
use mutate::other_number;

/// The folders of valid modules that are damaged. Each is chosen as often as the others.
const SOURCES: [&[&str]; 2] = [
    &["tests/passes"],
    &["tests/text", "crates/planish/tests/suite/api", "crates/planish-bitcode/tests/bitcode/inputs"],
];

/// The command line of `damage`.
#[derive(clap::Args)]
#[command(mut_arg("count", |count| count.default_value("10000")))]
pub struct Args {
    #[command(flatten)]
    seeds: SeedArgs,
    /// Damage the .ll and .bc files in this folder instead of the tests' own
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    #[command(flatten)]
    confines: Confines,
    #[command(flatten)]
    tool: ToolArgs,
}

/// A sound file.
struct Original {
    path: PathBuf,
    contents: Vec<u8>,
    /// As LLVM writes it, with abbreviations, indexes and a symbol table; `None` if LLVM does not read it.
    bitcode: OnceLock<Option<Vec<u8>>>,
}

/// Tries `count` files from `seed` on.
pub fn run(args: &Args) -> Result<()> {
    let tool = args.tool.prepare()?;
    command!("opt-22", "--version").run()?;
    let groups: Vec<Vec<Original>> = match &args.from {
        Some(folder) => vec![originals([folder.clone()])?],
        None => {
            let group = |folders: &&[&str]| originals(folders.iter().map(|folder| crate::workspace().join(folder)));
            SOURCES.iter().map(group).collect::<Result<_>>()?
        }
    };
    let attempt = |seed: u64| {
        let rng = &mut Rng::with_seed(seed);
        let group = &groups[rng.usize(..groups.len())];
        let original = &group[rng.usize(..group.len())];
        let (file, extension) = original.damaged(rng);
        let outcome = check(&file, &tool, &args.confines, rng);
        if let Err(error) = &outcome {
            let folder = args.seeds.failure_folder("damage", seed)?;
            fs::write(folder.join(format!("input.{extension}")), file)?;
            let summary = format!("seed {seed}, made from {}: {error:#}", original.path.display());
            harness::report("damage", &folder, &[summary])?;
        }
        Ok(outcome.ok())
    };
    let outcomes: Vec<Option<bool>> = args.seeds.range().par_bridge().map(attempt).collect::<Result<_>>()?;
    let [accepted, refused, failed] =
        [Some(true), Some(false), None].map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count());
    println!("damage: of {} files, {accepted} gave a result and {refused} an error", args.seeds.count);
    ensure!(failed == 0, "damage: {failed} of {} failed", args.seeds.count);
    Ok(())
}

/// Returns whether `file` is still valid. If so, it must optimize, and all that is written must load again.
fn check(file: &[u8], tool: &Tool, confines: &Confines, rng: &mut Rng) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let [input, output, again] = ["input", "output", "again"].map(|name| folder.path().join(name));
    fs::write(&input, file)?;
    let optimize = tool.pipeline_flag();
    let mut runs: [&[&str]; 4] = [&["-S"], &[], &[&optimize, "-S"], &[&optimize]];
    rng.shuffle(&mut runs);
    for flags in runs {
        if confines.run(tool, flags, &input, &output)?.refusal.is_some() {
            return Ok(false);
        }
        if let Some(said) = confines.run(tool, &[], &output, &again)?.refusal
            && !said.contains("bitcode cannot express")
        {
            bail!("what `{}` wrote does not load\n{said}", flags.join(" "));
        }
    }
    Ok(true)
}

fn originals(folders: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Original>> {
    let (mut pending, mut found) = (Vec::from_iter(folders), Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?);
        } else if path.extension().is_some_and(|extension| extension == "ll" || extension == "bc") {
            found.push(Original { contents: fs::read(&path)?, path, bitcode: OnceLock::new() });
        }
    }
    found.retain(|original| !original.contents.is_empty());
    ensure!(!found.is_empty(), "there is no .ll or .bc file to damage");
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

impl Original {
    /// A damaged copy, in either format, and its extension.
    fn damaged(&self, rng: &mut Rng) -> (Vec<u8>, &'static str) {
        let bitcode = match planish_bitcode::is_bitcode(&self.contents) {
            true => Some(&self.contents),
            false => rng.bool().then(|| self.bitcode.get_or_init(|| assemble(&self.path)).as_ref()).flatten(),
        };
        // Blind damage seldom gets past the first checks, so most of it follows the file's structure.
        match (bitcode, rng.u8(..3) == 0) {
            (Some(bitcode), true) => (bytes::damage(bitcode, rng), "bc"),
            (Some(bitcode), false) => (damage_records(bitcode, rng), "bc"),
            (None, true) => (bytes::damage(text::without_comments(&self.contents).as_bytes(), rng), "ll"),
            (None, false) => (text::damage(&text::without_comments(&self.contents), rng).into(), "ll"),
        }
    }
}

/// It goes through standard input, to keep the checkout's path out of the bytes.
fn assemble(path: &Path) -> Option<Vec<u8>> {
    let output = command!("opt-22", "-").stdin(fs::File::open(path).ok()?).output().ok()?;
    output.status.success().then_some(output.stdout)
}

fn damage_records(bitcode: &[u8], rng: &mut Rng) -> Vec<u8> {
    let stream = wrapper::stream_range(bitcode).expect("the original is sound");
    mutate::edit_records(Tree::decode(&bitcode[stream]), rng)
}

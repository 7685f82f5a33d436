//! Damaged files must give a result or an error: never a crash, a hang or a lost output.

mod bitcode;
mod bytes;
mod text;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use crate::confined::Confines;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};

/// The folders of valid modules that are damaged. Each is chosen as often as the others.
const SOURCES: [&[&str]; 2] = [
    &["tests/passes"],
    &["tests/text", "crates/planish/tests/suite/api", "crates/planish-bitcode/tests/bitcode/inputs"],
];

/// The command line of `damage`.
#[derive(clap::Args)]
pub struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many damaged files to try
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// Damage the .ll and .bc files in this folder instead of the tests' own
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Where to save failing files [default: target/damage-failures]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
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
    let failures = args.failures.clone().unwrap_or_else(|| crate::workspace().join("target/damage-failures"));
    let attempt = |seed: u64| {
        let rng = &mut Rng::with_seed(seed);
        let group = &groups[rng.usize(..groups.len())];
        let original = &group[rng.usize(..group.len())];
        let (file, extension) = original.damaged(rng);
        let outcome = check(&file, &tool, &args.confines, rng);
        if let Err(error) = &outcome {
            let saved = failures.join(format!("{seed}.{extension}"));
            fs::create_dir_all(&failures).and_then(|()| fs::write(&saved, file))?;
            println!("FAIL  damage {}, made from {}: {error:#}", saved.display(), original.path.display());
        }
        Ok(outcome.ok())
    };
    let outcomes: Vec<Option<bool>> =
        (args.seed..args.seed + args.count).par_bridge().map(attempt).collect::<Result<_>>()?;
    let [accepted, refused, failed] =
        [Some(true), Some(false), None].map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count());
    println!("damage: of {} files, {accepted} gave a result and {refused} an error", args.count);
    ensure!(failed == 0, "damage: {failed} of {} failed", args.count);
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
            (Some(bitcode), false) => (bitcode::damage(bitcode, rng), "bc"),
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

/// A number that is near `old`, small, or at the edge of some range.
fn other_number(old: u64, rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0 => 1 << rng.u8(..64),
        1 => u64::MAX >> rng.u8(..64),
        2 => (1_u64 << [8, 16, 23, 31, 32, 63][rng.usize(..6)]) - rng.u64(..2),
        3 => 0,
        4 | 5 => old.wrapping_add_signed(rng.i64(-2..=2)),
        _ => rng.u64(..48),
    }
}

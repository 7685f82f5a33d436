//! Linking beside `llvm-link-22`.

mod canonical;
mod generate;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use canonical::same_up_to_order;

use super::Checker;
use crate::cache::read;
use crate::corpus::program::workloads;
use crate::corpus::{Module, Selection};
use crate::process::{Run, command, excerpt};

/// Each source in `workloads/link`, with the flags for one way to compile it.
const SAMPLES: [(&str, &str); 5] = [
    ("shared.cpp", "--target=x86_64-linux-gnu -std=c++20"),
    ("shared.cpp", "--target=x86_64-pc-windows-msvc -std=c++20"),
    ("shared.cpp", "--target=arm64-apple-macos14 -std=c++20 -O2"),
    ("shared.m", "--target=x86_64-linux-gnu -fobjc-runtime=gnustep-2.0 -fobjc-arc -fblocks"),
    ("shared.m", "--target=arm64-apple-macos14 -fobjc-arc"),
];

/// How many random cases are one job.
const BATCH: u64 = 50;

/// Some files to link.
pub enum Case {
    /// The translation units of a program.
    Corpus(Module),
    /// Three units from one of [`SAMPLES`], with debug information.
    Sample(&'static str, &'static str),
    /// The generated modules of these seeds.
    Random(std::ops::Range<u64>),
}

/// The chosen programs, the samples, and `random` generated cases.
pub fn cases(selection: &Selection, random: u64) -> Vec<Case> {
    let batches = (0..random).step_by(BATCH as usize).map(|first| Case::Random(first..random.min(first + BATCH)));
    let samples = SAMPLES.map(|(source, flags)| Case::Sample(source, flags));
    selection.separate().into_iter().map(Case::Corpus).chain(samples).chain(batches).collect()
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Case::Corpus(module) => module.fmt(out),
            Case::Sample(source, flags) => write!(out, "{source} {flags}"),
            Case::Random(seeds) => write!(out, "seeds {seeds:?}"),
        }
    }
}

impl Checker {
    /// Requires of each tool the same module or, for a random case, an error.
    pub(super) fn links(&self, case: &Case) -> Result<()> {
        let scratch = self.cache.scratch()?;
        match case {
            Case::Corpus(module) => self.links_files(&module.units(&self.cache)?, scratch.path()),
            Case::Sample(source, flags) => {
                let compile = |unit| {
                    let (source, file) =
                        (workloads().join("link").join(source), scratch.path().join(format!("{unit}.bc")));
                    let mut clang = command!("clang-22", "-c", "-emit-llvm", "-g", "-w", format!("-DUNIT={unit}"));
                    clang.args(flags.split(' ')).arg(source).arg("-o").arg(&file).run().map(|_| file)
                };
                self.links_files(&(0..3).map(compile).collect::<Result<Vec<_>>>()?, scratch.path())
            }
            Case::Random(seeds) => {
                let mut linked = 0;
                for seed in seeds.clone() {
                    match self.links_random(seed, scratch.path()) {
                        Ok(has_linked) => linked += u64::from(has_linked),
                        Err(error) => {
                            return Err(error.context(format!("seed {seed}, in {}", scratch.keep().display())));
                        }
                    }
                }
                ensure!(linked >= (seeds.end - seeds.start) / 5, "only {linked} of the cases could be linked");
                Ok(())
            }
        }
    }

    fn links_files(&self, files: &[PathBuf], scratch: &Path) -> Result<()> {
        let [ours, again, theirs] = ["planish.bc", "again.bc", "llvm.bc"].map(|name| scratch.join(name));
        for (output, threads) in [(&ours, "--threads=1"), (&again, "--threads=7")] {
            self.tool.on(&files[0]).args(&files[1..]).arg(threads).arg("-o").arg(output).run_silently()?;
        }
        ensure!(read(&ours)? == read(&again)?, "the result depends on the number of threads");
        command!("llvm-link-22", "-o", &theirs).args(files).run()?;
        // `opt` would merge the copies of a debug type as it read them.
        let text =
            |module: &Path| command!("llvm-dis-22", module, "-o", "-").run_silently().map(|output| output.stdout);
        same_up_to_order(&text(&ours)?, &text(&theirs)?)
    }

    /// Returns whether the modules can be linked.
    fn links_random(&self, seed: u64, scratch: &Path) -> Result<bool> {
        let mut files = Vec::new();
        for (index, text) in generate::modules(seed).into_iter().enumerate() {
            files.push(scratch.join(format!("{seed}.{index}.ll")));
            fs::write(&files[index], text)?;
        }
        let ours = self.tool.on(&files[0]).args(&files[1..]).arg("-S").attempt()?;
        let theirs = command!("llvm-link-22", "-S").args(&files).attempt()?;
        let messages = || format!("Planish: {}\nllvm-link: {}", excerpt(&ours.stderr), excerpt(&theirs.stderr));
        // It goes on after some of its errors.
        if !theirs.status.success() || theirs.stderr.contains_str("error: ") {
            ensure!(ours.stderr.contains_str("error: cannot link"), "only llvm-link refuses\n{}", messages());
            return Ok(false);
        }
        ensure!(ours.status.success(), "only Planish refuses\n{}", messages());
        ensure!(ours.stderr.is_empty() == theirs.stderr.is_empty(), "only one warns\n{}", messages());
        same_up_to_order(&ours.stdout, &theirs.stdout).context("the modules differ").map(|()| true)
    }
}

//! Reading and writing both forms as `opt-22` does.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Checker, compare, oracle};
use crate::cache::{Artifact, read};
use crate::corpus::{Form, Module};
use crate::native;
use crate::process::{Run, command};

/// How much larger than LLVM's our bitcode may be.
const SIZE_LIMIT: f64 = 1.1;

impl Checker {
    /// Checks all four directions on a corpus module, and that LLVM's tools take the bitcode made from its text.
    pub(super) fn converts_module(&self, module: Module) -> Result<()> {
        let (text, bitcode) = (module.file(&self.cache, Form::Text)?, module.file(&self.cache, Form::Bitcode)?);
        self.converts(&bitcode)?;
        let written = self.converts(&text)?;
        self.cache.unless_passed(("accepted", &written), || {
            let scratch = self.cache.scratch()?;
            let path = scratch.path().join("ours.bc");
            fs::write(&path, &written)?;
            tools_accept(&path, &bitcode.path, &module.program.link_flags(&self.cache)?)
        })
    }

    /// Checks the conversions of `input` to both forms, and returns our bitcode.
    pub(super) fn converts(&self, input: &Artifact) -> Result<Vec<u8>> {
        self.prints(input)?;
        self.writes(input).with_context(|| format!("{} to bitcode", input.name))
    }

    /// Checks the conversion of `input` to text.
    pub(super) fn prints(&self, input: &Artifact) -> Result<()> {
        let want = oracle::convert(&self.cache, input, Form::Text)?;
        let got = self.tool.on(&input.path).arg("-S").run()?.stdout;
        compare::same_ir(&got, &read(&want.path)?)
            .with_context(|| format!("{} prints unlike {}", input.name, want.path.display()))
    }

    fn writes(&self, input: &Artifact) -> Result<Vec<u8>> {
        let ours = self.tool.on(&input.path).run()?.stdout;
        let theirs = oracle::convert(&self.cache, input, Form::Bitcode)?;
        self.cache.unless_passed(("reads back", &ours, theirs.key), || {
            let want = oracle::convert(&self.cache, &theirs, Form::Text)?;
            let scratch = self.cache.scratch()?;
            let path = scratch.path().join("ours.bc");
            fs::write(&path, &ours)?;
            let got = command!("opt-22", "-S", path).run_silently()?.stdout;
            compare::same_ir(&got, &read(&want.path)?)
                .with_context(|| format!("opt-22 reads it back unlike {}", want.path.display()))
        })?;
        let ratio = ours.len() as f64 / fs::metadata(&theirs.path)?.len() as f64;
        ensure!(ratio <= SIZE_LIMIT, "{} bytes is {ratio:.3} times LLVM's size, over {SIZE_LIMIT}", ours.len());
        Ok(ours)
    }
}

/// Gives `ours` to each of LLVM's tools that reads bitcode in its own way.
fn tools_accept(ours: &Path, theirs: &Path, link_flags: &[String]) -> Result<()> {
    let symbols = |bitcode| command!("llvm-nm-22", bitcode).run_silently().map(|output| output.stdout);
    compare::same_text(&symbols(ours)?, &symbols(theirs)?).context("llvm-nm-22 lists other symbols")?;
    command!("llvm-link-22", ours, "-o", ours.with_extension("linked")).run_silently()?;
    native::llc(ours, 0, &ours.with_extension("o")).run_silently()?;
    // Through -Xlinker, or clang would compile the bitcode itself.
    command!("clang-22", "-fuse-ld=lld", "-Wl,--lto-O0,--lto-CGO0", "-Xlinker", ours, "-o", ours.with_extension("lto"))
        .args(link_flags)
        .run_silently()?;
    Ok(())
}

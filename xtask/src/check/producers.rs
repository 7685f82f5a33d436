//! Modules from older clangs and for other targets.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Checker, oracle};
use crate::cache::{Artifact, digest, read};
use crate::corpus::program::{UNOPTIMIZED, workloads};
use crate::corpus::{Program, Selection};
use crate::process::{Run, command, excerpt};

const OLD_CLANGS: [u32; 3] = [14, 16, 19];
const TARGETS: [&str; 4] = ["arm64-apple-macos14", "x86_64-pc-windows-msvc", "wasm32-wasip1", "riscv64-linux-gnu"];

#[derive(Clone, Copy)]
enum Source {
    /// A corpus program, built by this version of clang.
    OldClang(Program, u32),
    /// `freestanding.c`, built for this triple.
    Target(&'static str),
}

/// One way of producing modules.
pub struct Build {
    source: Source,
    debug: bool,
}

/// The chosen builds. The choice of programs does not affect the freestanding file.
pub fn builds(selection: &Selection) -> Vec<Build> {
    let programs = selection.programs().into_iter().filter(|program| matches!(program, Program::Json | Program::Zlib));
    let old = programs.flat_map(|program| OLD_CLANGS.map(|version| Source::OldClang(program, version)));
    let variants = |source| selection.debug_choices().iter().map(move |&debug| Build { source, debug });
    old.chain(TARGETS.map(Source::Target)).flat_map(variants).collect()
}

impl fmt::Display for Build {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let debug = if self.debug { ".g" } else { "" };
        match self.source {
            Source::OldClang(program, version) => write!(out, "{program}.clang-{version}{debug}"),
            Source::Target(triple) => write!(out, "{triple}{debug}"),
        }
    }
}

impl Checker {
    /// Checks the conversions of each of the build's translation units.
    pub(super) fn reads(&self, build: &Build) -> Result<()> {
        match build.source {
            Source::OldClang(program, version) => {
                let inputs = program.fingerprint()?;
                program.sources(&self.cache)?.iter().try_for_each(|source| {
                    self.reads_unit(build, source, inputs, program.compiler(&self.cache, version, build.debug)?)
                })
            }
            Source::Target(triple) => {
                let source = workloads().join("freestanding.c");
                let mut clang = command!("clang-22", "-c", "-ffreestanding", "-target", triple);
                clang.args(UNOPTIMIZED).args(build.debug.then_some("-g"));
                self.reads_unit(build, &source, digest((read(&source)?, UNOPTIMIZED)), clang)
            }
        }
    }

    fn reads_unit(&self, build: &Build, source: &Path, inputs: u64, mut compiler: Command) -> Result<()> {
        let stem = format!("producers/{build}/{}", source.file_stem().context("a source needs a name")?.display());
        let clang = compiler.get_program().to_owned();
        let bitcode = self
            .cache
            .get(&format!("{stem}.bc"), inputs, |path| compiler.arg(source).arg("-o").arg(path).run().map(drop))?;
        // The same clang prints its bitcode much sooner than it compiles the source again.
        let text = self.cache.get(&format!("{stem}.ll"), bitcode.key, |path| {
            let mut print = command!(clang, "-S", &bitcode.path, "-o", path);
            if let Source::Target(triple) = build.source {
                print.args(["-target", triple]);
            }
            print.args(UNOPTIMIZED).run().map(drop)
        })?;
        self.converts(&bitcode)?;
        if oracle::accepts(&self.cache, &text)? { self.converts(&text).map(drop) } else { self.advises_bitcode(&text) }
    }

    /// Checks that text too old for `opt-22` is either read, or refused with the advice to use bitcode.
    fn advises_bitcode(&self, text: &Artifact) -> Result<()> {
        let output = self.tool.on(&text.path).arg("-disable-output").attempt()?;
        // The path is left out, as the word could be part of it.
        let message = String::from_utf8_lossy(&output.stderr).replace(&*text.path.to_string_lossy(), "");
        ensure!(
            output.status.success() || (output.status.code() == Some(1) && message.contains("bitcode")),
            "opt-22 rejects {}, so our error should mention bitcode ({})\n{}",
            text.name,
            output.status,
            excerpt(&output.stderr)
        );
        Ok(())
    }
}

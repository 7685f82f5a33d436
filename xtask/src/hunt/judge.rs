//! Optimizes programs, and has LLVM compile and run the result.

use std::fs;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::print::Module;
use super::program::Program;
use crate::harness::{Verdict, compare_output};
use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

/// A module of programs runs for milliseconds. The limit is on CPU time, so a busy machine changes nothing.
const CPU_LIMIT: &str = "--cpu=2";

/// The optimizer under test, and what it takes to run its output.
pub struct Judge {
    pub tool: Tool,
    link_flags: Vec<String>,
    folder: TempDir,
}

impl Judge {
    /// Compiles the runtime.
    pub fn new(tool: Tool) -> Result<Self> {
        let folder = TempDir::new()?;
        let (source, object) = (folder.path().join("runtime.cpp"), folder.path().join("runtime.o"));
        fs::write(&source, include_str!("runtime.cpp"))?;
        command!("clang-22", "-O1", "-fPIE", "-c", source, "-o", &object).run()?;
        Ok(Self { tool, link_flags: vec![object.display().to_string(), "-lstdc++".into(), "-lm".into()], folder })
    }

    /// Checks that `programs` are valid once optimized with `flags`, and print what they should.
    /// With no flags, the optimizer is left out.
    pub fn check(&self, programs: &[Program], flags: &[String], llc_level: u8) -> Verdict {
        let scratch = TempDir::new_in(&self.folder)?;
        let module = scratch.path().join("programs.ll");
        fs::write(&module, Module(programs).to_string())?;
        if !flags.is_empty() {
            fs::write(&module, self.tool.on(&module).args(flags).arg("-S").run()?.stdout)?;
        }
        let executable = native::build(&module, llc_level, &self.link_flags, scratch.path())?;
        let output = command!("prlimit", CPU_LIMIT, "--core=0", executable).attempt()?;
        ensure!(output.status.success(), "the program failed ({})", output.status);
        compare_output(&output.stdout, expected_output(programs).as_bytes(), programs.len())
    }
}

/// What the runtime should print for `programs`.
pub fn expected_output(programs: &[Program]) -> String {
    programs.iter().flat_map(|program| &program.expected).map(|checksum| format!("{checksum:x}\n")).collect()
}

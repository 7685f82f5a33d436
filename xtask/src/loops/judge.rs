//! Building generated loops for each target, and running them.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use super::generate;
use crate::corpus::program::{UNOPTIMIZED, workloads};
use crate::harness::{MODULE, Verdict, compare_output};
use crate::native;
use crate::process::{Run, command, wrap};
use crate::tool::Tool;

/// A hundred cases take under a second, even emulated.
const CPU_SECONDS: u32 = 20;
const SOURCE: &str = "program.c";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Target {
    #[value(name = "x86-64")]
    Baseline,
    #[value(name = "x86-64-v3")]
    V3,
    /// With 512-bit vectors. It runs only on a processor that has AVX-512.
    #[value(name = "x86-64-v4")]
    V4,
    #[value(name = "aarch64")]
    AArch64,
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.to_possible_value().expect("every target has a name").get_name())
    }
}

impl Target {
    /// The compiler, set so that a program means the same on every target.
    fn clang(self) -> Command {
        let machine = match self {
            Self::Baseline => &["-march=x86-64"][..],
            Self::V3 => &["-march=x86-64-v3"],
            Self::V4 => &["-march=x86-64-v4", "-mprefer-vector-width=512"],
            Self::AArch64 => &["--target=aarch64-linux-gnu", "-mno-outline-atomics"],
        };
        let mut clang = command!("clang-22", "-c", "-w", "-I", workloads().join("loops"));
        clang.args(machine).args(["-ffp-contract=off", "-fno-math-errno", "-fno-stack-protector"]);
        clang
    }
}

/// Some cases as one C file, and what they print unoptimized.
pub struct Program {
    folder: TempDir,
    cases: usize,
    expected: Vec<u8>,
}

impl Program {
    /// The front end's output, made when it is first needed.
    fn module(&self, target: Target) -> Result<PathBuf> {
        let module = self.folder.path().join(format!("{target}.bc"));
        if !module.exists() {
            target.clang().args(UNOPTIMIZED).arg(self.folder.path().join(SOURCE)).arg("-o").arg(&module).run()?;
        }
        Ok(module)
    }

    pub fn save(&self, target: Target, folder: &Path) -> Result<()> {
        fs::copy(self.folder.path().join(SOURCE), folder.join(SOURCE))?;
        command!("llvm-dis-22", self.module(target)?, "-o", folder.join(MODULE)).run().map(drop)
    }
}

/// What came of optimizing a program and running it.
pub struct Trial {
    /// How many loops were vectorized.
    pub vectorized: usize,
    pub verdict: Verdict,
}

pub struct Judge {
    pub tool: Tool,
    llc_level: u8,
    /// The harness, compiled for each target.
    harnesses: TempDir,
}

impl Judge {
    pub fn new(tool: Tool, targets: &[Target], llc_level: u8) -> Result<Self> {
        // A tool that is missing must not look like a fault in every case.
        command!(&tool.path, "--version").run()?;
        if targets.contains(&Target::AArch64) {
            command!("qemu-aarch64", "--version").run().context("install qemu-user, or leave out aarch64")?;
        }
        let judge = Self { tool, llc_level, harnesses: TempDir::new()? };
        for &target in Target::value_variants().iter().filter(|&it| *it == Target::Baseline || targets.contains(it)) {
            let mut clang = target.clang();
            clang.args(["-O1", "-ffreestanding", "-fno-strict-aliasing"]).arg(workloads().join("loops/harness.c"));
            clang.arg("-o").arg(judge.harness(target)).run()?;
        }
        Ok(judge)
    }

    fn harness(&self, target: Target) -> PathBuf {
        self.harnesses.path().join(format!("{target}.o"))
    }

    pub fn program(&self, seeds: &[u64]) -> Result<Program> {
        let mut program = Program { folder: TempDir::new()?, cases: seeds.len(), expected: Vec::new() };
        fs::write(program.folder.path().join(SOURCE), generate::program(seeds))?;
        let printed = self.execute(&program.module(Target::Baseline)?, Target::Baseline, 0);
        program.expected = printed.with_context(|| format!("the cases from seed {} fail unoptimized", seeds[0]))?;
        ensure!(program.expected.split_inclusive(|&byte| byte == b'\n').count() == seeds.len(), "a case did not run");
        Ok(program)
    }

    /// Checks that `program` prints the same once optimized with `flags`.
    pub fn check(&self, program: &Program, target: Target, flags: &[String]) -> Result<Trial> {
        let optimized = program.folder.path().join("optimized.ll");
        let mut optimize = self.tool.on(&program.module(target)?);
        optimize.args(flags).args(["-pass-remarks=loop-vectorize", "-S", "-o"]).arg(&optimized);
        let remarks = match optimize.run() {
            Ok(output) => output.stderr,
            Err(error) => return Ok(Trial { vectorized: 0, verdict: Err(error) }),
        };
        let printed = self.execute(&optimized, target, self.llc_level);
        Ok(Trial {
            vectorized: String::from_utf8_lossy(&remarks).matches("vectorized loop").count(),
            verdict: printed.and_then(|printed| compare_output(&printed, &program.expected, program.cases)),
        })
    }

    fn execute(&self, module: &Path, target: Target, llc_level: u8) -> Result<Vec<u8>> {
        let (object, executable) = (module.with_extension("o"), module.with_extension(""));
        native::llc(module, llc_level, &object).arg("-global-isel=false").run_silently()?;
        command!("ld.lld-22", "-static", "--threads=1", &object, self.harness(target), "-o", &executable).run()?;
        let run =
            if target == Target::AArch64 { command!("qemu-aarch64", executable) } else { Command::new(executable) };
        let output = wrap(command!("prlimit", format!("--cpu={CPU_SECONDS}"), "--core=0"), &run).attempt()?;
        ensure!(output.status.success(), "the program failed ({})", output.status);
        Ok(output.stdout)
    }
}

//! One Csmith program.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cache::{Cache, read};
use crate::corpus::program::UNOPTIMIZED;
use crate::harness::{MODULE, Verdict};
use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

/// Nearly every program that ends at all ends within milliseconds.
const UNOPTIMIZED_SECONDS: u32 = 1;
const OPTIMIZED_SECONDS: u32 = 5;
const SIGXCPU: i32 = 24;

const SOURCE: &str = "program.c";
const EXPECTED: &str = "expected";

/// A program that ends, with what it prints unoptimized.
pub struct Case {
    folder: PathBuf,
    expected: Vec<u8>,
}

impl Case {
    /// The seed's program, or `None` if it times out unoptimized.
    pub fn generate(cache: &Cache, seed: u64) -> Result<Option<Case>> {
        let debug = seed.is_multiple_of(4).then_some("-g");
        let inputs = (UNOPTIMIZED, debug, UNOPTIMIZED_SECONDS);
        let artifact = cache.get(&format!("csmith/{seed}"), inputs, |folder| {
            fs::create_dir(folder)?;
            command!("csmith", "--seed", seed.to_string(), "--output", SOURCE).current_dir(folder).run()?;
            let mut clang = command!("clang-22", "-w", "-I/usr/include/csmith", "-S", SOURCE, "-o", MODULE);
            clang.args(UNOPTIMIZED).args(debug).current_dir(folder).run()?;
            if let Some(printed) = execute(cache, &folder.join(MODULE), 0, UNOPTIMIZED_SECONDS)? {
                fs::write(folder.join(EXPECTED), printed)?;
            }
            Ok(())
        })?;
        let expected = artifact.path.join(EXPECTED);
        expected.exists().then(|| Ok(Case { folder: artifact.path, expected: read(&expected)? })).transpose()
    }

    /// Checks that the program is valid once optimized with `flags`, and prints the same.
    pub fn check(&self, cache: &Cache, tool: &Tool, flags: &[String], llc_level: u8) -> Verdict {
        let optimized = tool.on(&self.module()).args(flags).arg("-S").run()?.stdout;
        cache.unless_passed(("csmith", &optimized, &self.expected, llc_level), || {
            let scratch = cache.scratch()?;
            let module = scratch.path().join(MODULE);
            fs::write(&module, &optimized)?;
            let printed = execute(cache, &module, llc_level, OPTIMIZED_SECONDS)?.context("it no longer ends")?;
            self.compare(&printed)
        })
    }

    /// Checks that the program prints the same when Planish interprets it, after optimizing with `flags`.
    pub fn interpret(&self, tool: &Tool, flags: &[String]) -> Verdict {
        self.compare(&tool.on(&self.module()).args(flags).arg("--run").run()?.stdout)
    }

    /// Whether interpreting it ended with `error` because it uses a pointer to a member of a packed struct. Csmith
    /// writes such programs, though they have undefined behaviour.
    pub fn is_misaligned(&self, error: &anyhow::Error) -> Result<bool> {
        let has_packed_structs = fs::read_to_string(self.folder.join(SOURCE))?.contains("#pragma pack(1)");
        Ok(has_packed_structs && error.to_string().contains("an access is less aligned than it says"))
    }

    fn compare(&self, printed: &[u8]) -> Verdict {
        let show = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        ensure!(printed == self.expected, "it prints `{}`, not `{}`", show(printed), show(&self.expected));
        Ok(())
    }

    /// The unoptimized module.
    pub fn module(&self) -> PathBuf {
        self.folder.join(MODULE)
    }

    /// Copies the source, the unoptimized module and the expected output into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for name in [SOURCE, MODULE, EXPECTED] {
            fs::copy(self.folder.join(name), folder.join(name))?;
        }
        Ok(())
    }
}

/// What `module` prints, or `None` if it times out. The limit is on CPU time, so a busy machine changes nothing.
fn execute(cache: &Cache, module: &Path, llc_level: u8, seconds: u32) -> Result<Option<Vec<u8>>> {
    let scratch = cache.scratch()?;
    let executable = native::build(module, llc_level, &[], scratch.path())?;
    let output = command!("prlimit", format!("--cpu={seconds}:"), "--core=0", executable).attempt()?;
    if output.status.signal() == Some(SIGXCPU) {
        return Ok(None);
    }
    ensure!(output.status.success(), "the program failed ({})", output.status);
    Ok(Some(output.stdout))
}

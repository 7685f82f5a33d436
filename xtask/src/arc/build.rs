//! Compiling Objective-C with either optimizer, and running it on the counting runtime.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

/// The optimizer under test, and the compiled runtime.
pub struct Builder {
    tool: Tool,
    runtime: TempDir,
}

fn clang(source: &Path, output: &Path) -> Command {
    let mut clang = command!("clang-22", "-fobjc-runtime=macosx-10.15", "-fblocks", "-w");
    clang.arg("-c").arg(source).arg("-o").arg(output);
    clang
}

impl Builder {
    /// Compiles the runtime.
    pub fn new(tool: Tool) -> Result<Self> {
        let runtime = TempDir::new()?;
        clang(&crate::workspace().join("xtask/workloads/arc/runtime.m"), &runtime.path().join("runtime.o")).run()?;
        Ok(Self { tool, runtime })
    }

    /// What `source` prints once the tool has optimized it.
    pub fn ours(&self, source: &Path) -> Result<String> {
        // At -O0 the code generator does not run `objc-arc-contract` itself.
        let passes = format!("-passes={},objc-arc-contract", self.tool.passes.as_deref().unwrap_or("default<O2>"));
        self.run(source, &["-Xclang", "-disable-llvm-passes"], |module| {
            let mut optimize = self.tool.on(module);
            optimize.arg(&passes);
            optimize
        })
    }

    /// What `source` prints once `clang-22 -O2` has optimized it.
    pub fn clangs(&self, source: &Path) -> Result<String> {
        self.run(source, &[], |module| command!("opt-22", module, "-passes=objc-arc-contract"))
    }

    fn run(&self, source: &Path, flags: &[&str], finish: impl Fn(&Path) -> Command) -> Result<String> {
        let folder = TempDir::new()?;
        let [module, finished, object, program] =
            ["module.bc", "finished.bc", "program.o", "program"].map(|name| folder.path().join(name));
        // By default, ARC leaks what an exception passes.
        let catches = fs::read_to_string(source)?.contains("@try");
        let exceptions = if catches { "-fobjc-arc-exceptions" } else { "-fno-objc-exceptions" };
        clang(source, &module).args(["-fobjc-arc", exceptions, "-O2", "-emit-llvm"]).args(flags).run()?;
        finish(&module).arg("-o").arg(&finished).run()?;
        native::llc(&finished, 0, &object).run_silently()?;
        let runtime = self.runtime.path().join("runtime.o");
        command!("clang-22", "-fuse-ld=lld", &object, runtime, "-lstdc++", "-o", &program).run()?;
        Ok(String::from_utf8(native::output(&program)?)?)
    }
}

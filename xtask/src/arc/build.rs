//! Compiling Objective-C with either optimizer or with none, and running it on the counting runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::program::{Abi, Setup, Text};
use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

/// At -O0 the code generator does not run this itself.
const CONTRACT: &str = "objc-arc-contract";

/// The optimizer under test, and the compiled runtimes.
pub struct Builder {
    tool: Tool,
    runtimes: BTreeMap<Abi, PathBuf>,
    _folder: TempDir,
}

fn clang(abi: Abi, source: &Path, output: &Path) -> Command {
    command!("clang-22", abi.flag(), "-fblocks", "-w", "-c", source, "-o", output)
}

impl Builder {
    /// Compiles the runtime for each of `abis`.
    pub fn new(tool: Tool, abis: BTreeSet<Abi>) -> Result<Self> {
        let (folder, source) = (TempDir::new()?, crate::workspace().join("xtask/workloads/arc/runtime.m"));
        let mut runtimes = BTreeMap::new();
        for abi in abis {
            let object = folder.path().join(format!("runtime{}.o", runtimes.len()));
            clang(abi, &source, &object).run()?;
            runtimes.insert(abi, object);
        }
        Ok(Self { tool, runtimes, _folder: folder })
    }

    /// Compiles `sources` to unoptimized IR.
    pub fn start(&self, setup: Setup, sources: Sources) -> Result<Build<'_>> {
        let objects = vec![self.runtimes[&setup.abi].clone()];
        let mut build = Build { tool: &self.tool, setup, sources, folder: TempDir::new()?, modules: vec![], objects };
        build.modules = build.compile("unoptimized", &["-Xclang", "-disable-llvm-passes"])?;
        if let Some(outside) = &build.sources.outside {
            let object = build.path("outside.o");
            build.clang(outside, &object).run()?;
            build.objects.push(object);
        }
        Ok(build)
    }
}

/// The source files of one executable.
pub struct Sources {
    pub files: Vec<PathBuf>,
    /// One that is never optimized.
    pub outside: Option<PathBuf>,
}

impl Sources {
    /// Writes `text` into `folder`.
    pub fn write(text: &Text, folder: &Path) -> Result<Self> {
        fs::write(folder.join("program.h"), &text.header)?;
        let write = |name: &str, code: &str| {
            let path = folder.join(name);
            fs::write(&path, format!("#include \"program.h\"\n{code}")).map(|()| path)
        };
        let files = text.files.iter().enumerate().map(|(index, code)| write(&format!("file{index}.m"), code));
        let outside = (!text.outside.is_empty()).then(|| write("outside.m", &text.outside));
        Ok(Self { files: files.collect::<Result<_, _>>()?, outside: outside.transpose()? })
    }
}

/// One executable, ready to be optimized in several ways. Each method returns what it prints.
pub struct Build<'a> {
    tool: &'a Tool,
    setup: Setup,
    sources: Sources,
    folder: TempDir,
    /// The unoptimized IR of each file.
    modules: Vec<PathBuf>,
    /// What every link takes.
    objects: Vec<PathBuf>,
}

impl Build<'_> {
    pub fn unoptimized(&self) -> Result<String> {
        self.run(&self.modules, CONTRACT)
    }

    /// Optimized by the tool, which gets `flags`.
    pub fn ours(&self, flags: &[String]) -> Result<String> {
        let mut modules = self.modules.clone();
        let mut pipeline = self.tool.passes.as_deref().unwrap_or("default<O2>");
        if self.setup.is_lto && self.tool.passes.is_none() {
            for module in &mut modules {
                let output = module.with_extension("pre-link.bc");
                self.tool.on(module).arg("-passes=lto-pre-link<O2>").args(flags).arg("-o").arg(&output).run()?;
                *module = output;
            }
            pipeline = "internalize<preserve-gv=main>,lto<O2>";
        }
        let (passes, output) = (format!("-passes={pipeline},{CONTRACT}"), self.path("ours.bc"));
        self.tool.on(&modules[0]).args(&modules[1..]).arg(passes).args(flags).arg("-o").arg(&output).run()?;
        self.run(&[output], "verify")
    }

    /// With each file optimized by `clang-22 -O2`.
    pub fn clangs(&self) -> Result<String> {
        self.run(&self.compile("clangs", &[])?, CONTRACT)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn clang(&self, source: &Path, output: &Path) -> Command {
        // By default, ARC leaks what an exception passes.
        let exceptions = if self.setup.throws { "-fobjc-arc-exceptions" } else { "-fno-objc-exceptions" };
        let mut clang = clang(self.setup.abi, source, output);
        clang.args(["-fobjc-arc", exceptions]);
        clang
    }

    /// Turns each file into a module.
    fn compile(&self, name: &str, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let compile = |(index, source): (usize, &PathBuf)| {
            let module = self.path(&format!("{name}{index}.bc"));
            self.clang(source, &module).args(["-O2", "-emit-llvm"]).args(flags).run()?;
            Ok(module)
        };
        self.sources.files.iter().enumerate().map(compile).collect()
    }

    /// Runs `modules` after LLVM's `passes`. The linker does all the work, which saves starting three more programs.
    fn run(&self, modules: &[PathBuf], passes: &str) -> Result<String> {
        let program = self.path("program");
        let flags = format!("-Wl,--threads=1,--lto-O0,--lto-CGO0,--lto-newpm-passes={passes}");
        let mut link = command!("clang-22", "-fuse-ld=lld", flags, "-lstdc++", "-o", &program);
        for module in modules {
            link.arg("-Xlinker").arg(module);
        }
        link.args(&self.objects).run_silently()?;
        Ok(String::from_utf8(native::output(&program)?)?)
    }
}

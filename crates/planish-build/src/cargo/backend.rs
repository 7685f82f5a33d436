//! From one of rustc's modules to objects: Planish optimizes and splits it, and `rust-lld` generates the code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use object::{Object, ObjectSection};

use super::invocation::Invocation;
use super::settings::Settings;
use super::work_folder::WorkFolder;
use crate::error::{Error, cannot, write};
use crate::jobserver::Jobserver;
use crate::optimizer::Optimizer;

/// How the names of rustc's objects end.
pub(super) const OBJECT_SUFFIX: &str = ".rcgu.o";

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
const BITCODE_SECTION: &str = ".llvmbc";

/// How rustc sets up the code generator, where lld's defaults differ. All else is in the module.
const CODEGEN_OPTIONS: [&str; 3] = ["-trap-unreachable", "-no-trap-after-noreturn", "-generate-arange-section"];

/// rustc runs LLVM on jemalloc, but lld runs it on glibc's allocator, which needs these settings to keep up.
const TUNABLES: &str = "GLIBC_TUNABLES";
const FAST_MALLOC: &str = "glibc.malloc.tcache_count=65535:glibc.malloc.top_pad=0x1000000:glibc.malloc.hugetlb=1";

pub(super) struct Backend<'a> {
    pub(super) settings: &'a Settings,
    pub(super) invocation: &'a Invocation,
    pub(super) folder: &'a WorkFolder,
    pub(super) jobserver: Jobserver,
}

impl Backend<'_> {
    /// The objects that replace the one called `name`, or `None` if it stays as it is.
    pub(super) fn compile_object(&self, name: &str, contents: &[u8]) -> Result<Option<Vec<PathBuf>>, Error> {
        // A static library also holds the finished objects of other crates.
        if !name.starts_with(&format!("{}.", self.invocation.stem())) || !name.ends_with(OBJECT_SUFFIX) {
            return Ok(None);
        }
        let module = match contents.starts_with(BITCODE_MAGIC) {
            true if self.invocation.is_bitcode_only() => return Ok(None),
            true => contents,
            // For a `no_builtins` crate, rustc generates code whatever it is told: here, code that was not optimized.
            false if let Some(module) = embedded_bitcode(contents) => module,
            false => return Ok(None),
        };
        // A crate that is both linked and archived asks twice.
        let input = self.folder.join(name);
        if !input.exists() {
            write(&input, module)?;
            self.optimize(&input)?;
            self.jobserver.run_all(&parts(&input).collect::<Vec<_>>(), |part| self.generate_code(part, &input))?;
        }
        Ok(Some(parts(&input).map(|part| object_of(&part)).collect()))
    }

    fn optimize(&self, input: &Path) -> Result<(), Error> {
        let (optimizer, invocation) = (Optimizer::new(&self.settings.flags)?, self.invocation);
        let threads = self.jobserver.threads();
        let mut planish = Command::new(&optimizer.path);
        planish.args([format!("--threads={}", threads.count), format!("--split={}", invocation.most_objects())]);
        // Passes run in the order of their flags. Most of what rustc merges into a whole program is never used.
        planish.args(invocation.has_lto().then_some("-globaldce"));
        planish.args(optimizer.options(&invocation.level(), invocation.optimizer_options().map(str::to_owned)));
        // Tables of methods may be equal once the methods are merged.
        planish.args(["-mergefunc", "-constmerge"].into_iter().filter(|_| invocation.merges_functions()));
        planish.arg(input).arg("-o").arg(input).current_dir(&self.settings.folder);
        self.run(planish, "optimize")?;
        match parts(input).next() {
            Some(_) => Ok(()),
            None => Err(self.failure("optimize", "PLANISH_FLAGS made Planish write no module")),
        }
    }

    /// `whole` is the unoptimized module that `part` was made from.
    fn generate_code(&self, part: &Path, whole: &Path) -> Result<(), Error> {
        let (toolchain, object) = (&self.settings.toolchain, object_of(part));
        let level = self.invocation.level().replace(['s', 'z'], "2");
        let mut lld = toolchain.command(&toolchain.lld);
        lld.args(["-flavor", "gnu", "--relocatable", "--threads=1", "--lto-O0", &format!("--lto-CG{level}")]);
        // Planish has verified the module.
        lld.args(["--disable-verify", "-mllvm=-disable-auto-upgrade-debug-info"]);
        lld.args(CODEGEN_OPTIONS.into_iter().chain(self.invocation.llvm_args()).map(|arg| format!("-mllvm={arg}")));
        lld.envs(env::var_os(TUNABLES).is_none().then_some((TUNABLES, FAST_MALLOC)));
        lld.arg(part).arg("-o").arg(&object);
        self.run(lld, "generate code for")?;
        if !self.invocation.embeds_bitcode() {
            return Ok(());
        }
        // Unoptimized, so that the user's passes run on it once, at the link.
        let mut objcopy = toolchain.command(&toolchain.tool("rust-objcopy"));
        objcopy.arg(OsString::from_iter([format!("--add-section={BITCODE_SECTION}=").as_ref(), whole.as_os_str()]));
        objcopy.arg(format!("--set-section-flags={BITCODE_SECTION}=exclude,readonly")).arg(&object);
        self.run(objcopy, "embed the bitcode of")
    }

    fn run(&self, mut command: Command, action: &str) -> Result<(), Error> {
        let program = PathBuf::from(command.get_program());
        command.stdin(Stdio::null()).stdout(self.folder.log("stdout")?).stderr(self.folder.log("stderr")?);
        let status = command.status().map_err(cannot(format!("run {}", program.display())))?;
        let name = program.file_name().unwrap_or_default().display();
        if status.success() { Ok(()) } else { Err(self.failure(action, &format!("{name} ended with {status}"))) }
    }

    fn failure(&self, action: &str, why: &str) -> Error {
        Error::Message(format!("cannot {action} `{}`: {why}", self.invocation.crate_name()))
    }
}

fn embedded_bitcode(object: &[u8]) -> Option<&[u8]> {
    let section = object::File::parse(object).ok()?.section_by_name(BITCODE_SECTION)?.data().ok()?;
    section.starts_with(BITCODE_MAGIC).then_some(section)
}

/// The files that `planish --split -o module` wrote.
fn parts(module: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = (0..).map(|index: usize| module.with_added_extension(index.to_string()));
    numbered.take_while(|part| fs::exists(part).unwrap_or(false))
}

fn object_of(part: &Path) -> PathBuf {
    part.with_added_extension("o")
}

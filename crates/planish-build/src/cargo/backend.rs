//! From one of rustc's modules to objects: Planish optimizes and splits it, and `rust-lld` generates the code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use object::{Object, ObjectSection};

use super::invocation::Invocation;
use super::settings::Settings;
use super::work_folder::WorkFolder;
use crate::cc::BITCODE_MAGIC;
use crate::error::{Error, cannot, write};
use crate::jobserver::Jobserver;
use crate::optimizer::{Optimizer, Phase};
use crate::parts::{self, Part};
use crate::process::Signals;

/// How the names of rustc's objects end.
pub(super) const OBJECT_SUFFIX: &str = ".rcgu.o";

const BITCODE_SECTION: &str = ".llvmbc";

/// How rustc sets up the code generator, where lld's defaults differ. All else is in the module.
const CODEGEN_OPTIONS: [&str; 3] = ["-trap-unreachable", "-no-trap-after-noreturn", "-generate-arange-section"];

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
        let module = match contents.starts_with(&BITCODE_MAGIC) {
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
            self.compile(&input)?;
        }
        let objects = (0..).map(|index: usize| input.with_added_extension(format!("{index}.o")));
        Ok(Some(objects.take_while(|object| object.exists()).collect()))
    }

    fn compile(&self, input: &Path) -> Result<(), Error> {
        let threads = self.jobserver.threads();
        let (planish, generator) = (self.optimizer(input, threads.count())?, |part: &Part| self.code_generator(part));
        let outcome = parts::compile(planish, input, generator, threads, &mut Signals::of_children()?)?;
        let parts = outcome.map_err(|failure| self.failure(failure.action, &failure.reason))?;
        if self.invocation.embeds_bitcode() {
            parts.iter().try_for_each(|part| self.embed_bitcode(input, &part.object()))?;
        }
        Ok(())
    }

    fn optimizer(&self, input: &Path, threads: usize) -> Result<Command, Error> {
        let (optimizer, invocation) = (Optimizer::new(&self.settings.flags)?, self.invocation);
        let mut planish = Command::new(&optimizer.path);
        planish.args([format!("--threads={threads}"), format!("--split={}", invocation.most_objects())]);
        // Passes run in the order of their flags. Most of what rustc merges into a whole program is never used.
        planish.args(invocation.has_lto().then_some("-globaldce"));
        let options = invocation.optimizer_options().map(str::to_owned);
        planish.args(optimizer.options(Phase::Compile, &invocation.level(), options));
        // Tables of methods may be equal once the methods are merged.
        planish.args(["-mergefunc", "-constmerge"].into_iter().filter(|_| invocation.merges_functions()));
        planish.arg(input).current_dir(&self.settings.folder);
        self.logged(planish)
    }

    fn code_generator(&self, part: &Part) -> Result<Command, Error> {
        let toolchain = &self.settings.toolchain;
        let level = self.invocation.level().replace(['s', 'z'], "2");
        let mut lld = toolchain.command(&toolchain.lld);
        lld.args(["-flavor", "gnu", "--relocatable", "--threads=1", "--lto-O0", &format!("--lto-CG{level}")]);
        // Planish has verified the module.
        lld.args(["--disable-verify", "-mllvm=-disable-auto-upgrade-debug-info"]);
        lld.args(CODEGEN_OPTIONS.into_iter().chain(self.invocation.llvm_args()).map(|arg| format!("-mllvm={arg}")));
        lld.arg(&part.path).arg("-o").arg(part.object());
        self.logged(lld)
    }

    /// The `whole` module is unoptimized, so that the user's passes run on it once, at the link.
    fn embed_bitcode(&self, whole: &Path, object: &Path) -> Result<(), Error> {
        let toolchain = &self.settings.toolchain;
        let mut objcopy = toolchain.command(&toolchain.tool("rust-objcopy"));
        objcopy.arg(OsString::from_iter([format!("--add-section={BITCODE_SECTION}=").as_ref(), whole.as_os_str()]));
        objcopy.arg(format!("--set-section-flags={BITCODE_SECTION}=exclude,readonly")).arg(object);
        match self.logged(objcopy)?.stdin(Stdio::null()).status().map_err(cannot("run rust-objcopy"))? {
            status if status.success() => Ok(()),
            status => Err(self.failure("embed the bitcode of", &format!("rust-objcopy ended with {status}"))),
        }
    }

    fn logged(&self, mut command: Command) -> Result<Command, Error> {
        command.stdout(self.folder.log("stdout")?).stderr(self.folder.log("stderr")?);
        Ok(command)
    }

    fn failure(&self, action: &str, why: &str) -> Error {
        Error::Message(format!("cannot {action} `{}`: {why}", self.invocation.crate_name()))
    }
}

fn embedded_bitcode(object: &[u8]) -> Option<&[u8]> {
    let section = object::File::parse(object).ok()?.section_by_name(BITCODE_SECTION)?.data().ok()?;
    section.starts_with(&BITCODE_MAGIC).then_some(section)
}

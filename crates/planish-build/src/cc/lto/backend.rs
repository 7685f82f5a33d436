//! From a link's bitcode and the linker's resolutions to objects: Planish links, optimizes and splits, and clang
//! generates the code of each part.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::options::OutputKind;
use super::{Link, Stop, bitstream, sanitizers};
use crate::cc::job::Job;
use crate::cc::optimizer::KEEP_LEAKS;
use crate::cc::stages::CODE_GENERATOR_ONLY;
use crate::cc::supervisor::Supervisor;
use crate::cc::{diagnostics, ignored};
use crate::error::{Error, cannot, write, write_stderr};
use crate::optimizer::Phase;
use crate::parts::{self, Part};

/// Enough for the largest machines, and few enough for a linker to keep open.
const MOST_PARTS: usize = 512;

/// The settings of `--list-parts` that only clang's command line can give its code generator, and their options.
const MODULE_SETTINGS: [(&str, &str); 2] =
    [("code-model", "-mcmodel="), ("large-data-threshold", "-mlarge-data-threshold=")];

/// The contents of the file for `planish --resolutions`.
#[derive(Default)]
pub(super) struct Resolutions(Vec<u8>);

impl Resolutions {
    /// `extent` is where the module is in the file at `path`.
    pub(super) fn add_module(&mut self, path: &Path, extent: Range<u64>) {
        let heading = format!("module {} {} ", extent.start, extent.end - extent.start);
        self.0.extend([heading.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
    }

    /// Adds a symbol to the last module. Each of the `letters` stands for a property of its resolution.
    pub(super) fn add_symbol(&mut self, name: &[u8], letters: &[u8]) {
        self.0.extend([b"symbol ", letters, b" ", name, b"\0"].concat());
    }

    /// Adds those of the `archived` symbols that no module has, so that no pass adds a call of one. Extracting their
    /// members instead could bring in constructors and duplicate symbols.
    fn add_unextracted(&mut self, archived: impl Iterator<Item = String>) {
        let mut names: BTreeSet<Vec<u8>> = archived.map(String::into_bytes).collect();
        for record in self.0.split(|&byte| byte == 0).filter_map(|record| record.strip_prefix(b"symbol ")) {
            names.remove(record.splitn(2, |&byte| byte == b' ').last().unwrap_or_default());
        }
        // Without the `p`, a label of that name in the last module's assembly would seem to have lost.
        names.iter().for_each(|name| self.add_symbol(name, b"p"));
    }
}

impl Link<'_> {
    /// Returns the objects.
    pub(super) fn compile(
        &self,
        mut resolutions: Resolutions,
        supervisor: &mut Supervisor,
    ) -> Result<Vec<PathBuf>, Stop> {
        if resolutions.0.is_empty() {
            return Ok(Vec::new());
        }
        // The passes add only calls of the C library, whose names are not mangled.
        resolutions.add_unextracted(self.archived_symbols(|name| !name.starts_with("_Z")));
        let [list, stem] = ["resolutions", "lto"].map(|name| supervisor.temp_dir().join(name));
        write(&list, &resolutions.0)?;
        if let Some(folder) = &self.options.dwo_folder {
            fs::create_dir_all(folder).map_err(cannot(format!("create {}", folder.display())))?;
        }
        if !self.job.is_probe() {
            ignored::print_notes(&self.code_generator());
        }

        // Each process has its own log, so that their messages come in a fixed order.
        let mut logs = Vec::new();
        let mut logged = |job: Job, file: &Path| {
            let log = file.with_added_extension("log");
            let mut command = Command::new(&job.program);
            command.args(&job.args).stderr(File::create(&log).map_err(cannot(format!("write {}", log.display())))?);
            job.print_if(self.is_verbose);
            logs.push(log);
            Ok::<_, Error>(command)
        };
        let threads = self.invocation.jobserver.threads_for_link(self.options.most_jobs);
        let planish = logged(self.optimizer(&list, threads.count()), &stem)?;
        let generator = |part: &Part| logged(self.code_generator_for(part), &part.path);
        let outcome = parts::compile(planish, &stem, generator, threads, &mut supervisor.signals)?;
        for log in logs {
            write_stderr(diagnostics::reword(&fs::read(log).unwrap_or_default(), self.output()));
        }
        let parts = outcome.map_err(|failure| self.fail(failure.action, &failure.reason))?;
        Ok(parts.iter().map(Part::object).collect())
    }

    /// Links the modules of `bitcode` into one, if it has several, and returns the file that holds that.
    pub(super) fn merge_modules(&self, bitcode: &[u8], supervisor: &mut Supervisor) -> Result<Option<PathBuf>, Stop> {
        let Some(modules) = bitstream::separate_modules(bitcode) else { return Ok(None) };
        let folder =
            TempDir::new_in(supervisor.temp_dir()).map_err(cannot("make a folder for temporary files"))?.keep();
        // With no symbol resolved, every one is kept.
        let (mut resolutions, [list, merged]) =
            (Resolutions::default(), ["list", "merged.bc"].map(|it| folder.join(it)));
        for (index, module) in modules.iter().enumerate() {
            let path = folder.join(index.to_string());
            write(&path, module)?;
            resolutions.add_module(&path, 0..module.len() as u64);
        }
        write(&list, resolutions.0)?;
        let args = vec!["--threads=1".into(), "--resolutions".into(), list.into(), "-o".into(), merged.clone().into()];
        let planish = self.command(&Job { program: self.invocation.optimizer.path.clone(), args }, supervisor)?;
        match supervisor.run(planish)?.success() {
            true => Ok(Some(merged)),
            false => Err(self.fail("link", "the modules of one of its objects do not go together")),
        }
    }

    fn optimizer(&self, resolutions: &Path, threads: usize) -> Job {
        let optimizer = &self.invocation.optimizer;
        let leaks = sanitizers(self.invocation).any(|name| name == "leak").then(|| KEEP_LEAKS.to_owned());
        let options = self.options.optimizer.iter().cloned().chain(leaks);
        let mut args = vec![format!("--threads={threads}").into(), format!("--split={MOST_PARTS}").into()];
        args.extend(optimizer.options(Phase::Link, &format!("O{}", self.options.level), options));
        args.extend(["--resolutions".into(), resolutions.into()]);
        Job { program: optimizer.path.clone(), args }
    }

    /// The job that generates code, without what depends on the part.
    pub(super) fn code_generator(&self) -> Job {
        let level = format!("-O{}", self.options.codegen_level);
        let fixed = ["-cc1", "-emit-obj", &level, "-disable-free", "-disable-llvm-verifier", "-discard-value-names"];
        let args = fixed.into_iter().chain(CODE_GENERATOR_ONLY).map(OsString::from);
        Job {
            program: self.invocation.clang.path.clone(),
            args: args.chain(self.options.code_generator.clone()).collect(),
        }
    }

    fn code_generator_for(&self, part: &Part) -> Job {
        let is_pic = match self.options.output_kind {
            OutputKind::Executable => false,
            OutputKind::Pie | OutputKind::Shared => true,
            OutputKind::Relocatable => part.setting("pic-level").is_some_and(|level| level != "0"),
        };
        let mut own: Vec<OsString> = vec!["-mrelocation-model".into(), if is_pic { "pic" } else { "static" }.into()];
        for key in ["triple", "target-abi"] {
            own.extend(part.setting(key).into_iter().flat_map(|value| [format!("-{key}").into(), value.into()]));
        }
        own.extend(
            MODULE_SETTINGS.iter().filter_map(|(key, option)| Some(format!("{option}{}", part.setting(key)?).into())),
        );
        if let Some(folder) = &self.options.dwo_folder {
            let file = folder.join(part.path.extension().unwrap_or_default()).with_added_extension("dwo");
            own.extend(
                ["-split-dwarf-file", "-split-dwarf-output"].into_iter().flat_map(|it| [it.into(), (&file).into()]),
            );
        }
        // They follow `-cc1`, so that the link's options win.
        let mut job = self.code_generator();
        job.args.splice(1..1, own);
        job.args.extend(["-o".into(), part.object().into(), "-x".into(), "ir".into(), part.path.clone().into()]);
        job
    }
}

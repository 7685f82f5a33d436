//! A module to examine, and how to run it for a profile.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::Args;
use crate::cache::{Cache, digest, read};
use crate::corpus::workload::{self, Workload};
use crate::corpus::{Form, Module, Program};
use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

/// A file, or a program of the corpus.
pub struct Subject {
    /// A stem for files' names.
    pub name: String,
    /// The unoptimized bitcode.
    pub input: PathBuf,
    /// That after `opt-22`.
    pub after_opt: PathBuf,
    link_flags: Vec<String>,
    workloads: Vec<Workload>,
}

impl Subject {
    /// The file `module`, or if there is none, the program of that name.
    pub fn new(cache: &Cache, module: &Path, args: &Args) -> Result<Subject> {
        let name = module.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        match Program::from_str(&module.to_string_lossy(), false) {
            Ok(program) if !module.is_file() => {
                let module = Module { variant: args.target, ..Module::new(program, false) };
                Ok(Subject {
                    name,
                    input: module.file(cache, Form::Bitcode)?.path,
                    after_opt: Module { optimized: true, ..module }.file(cache, Form::Bitcode)?.path,
                    link_flags: program.link_flags(cache)?,
                    workloads: workload::matching(cache, program, &args.workloads)?,
                })
            }
            _ => {
                let stem = format!("cliffs/{:016x}", digest(read(module)?));
                let opt = |suffix: &str, flag: &str| {
                    let write = |output: &Path| command!("opt-22", flag, module, "-o", output).run().map(drop);
                    anyhow::Ok(cache.get(&format!("{stem}{suffix}.bc"), (), write)?.path)
                };
                let level = args.target.level();
                Ok(Subject {
                    workloads: vec![Workload::plain(&name, &args.arguments)],
                    name,
                    input: opt("", "-passes=verify")?,
                    after_opt: opt(level, level)?,
                    link_flags: [&args.link[..], &["-lm".into()]].concat(),
                })
            }
        }
    }

    /// Counts what the `optimized` module does in the workloads. Returns a copy of it in `folder` that has the counts.
    pub fn with_profile(&self, cache: &Cache, tool: &Tool, optimized: &Path, folder: &Path) -> Result<PathBuf> {
        ensure!(!self.workloads.is_empty(), "--workloads matches nothing");
        fs::create_dir(folder)?;
        let [counting, profile, weighted] = ["counting.bc", "profile", "weighted.bc"].map(|name| folder.join(name));
        tool.on(optimized).args(["-passes=insert-edge-profiling", "-o"]).arg(&counting).run()?;

        let label = folder.file_name().unwrap_or_default().display();
        let object = cache.get(&format!("cliffs/{}.{label}.o", self.name), read(&counting)?, |object| {
            native::llc(&counting, 0, object).run().map(drop)
        })?;
        fs::copy(object.path, counting.with_extension("o"))?;
        let executable = native::link(&counting.with_extension("o"), &self.link_flags)?;
        for workload in &self.workloads {
            workload.command(&executable).env("PLANISH_PROFILE_FILE", &profile).run()?;
        }

        let mut load = tool.on(optimized);
        load.args(["-passes=profile-loader", &format!("-profile-info-file={}", profile.display()), "-o"]);
        load.arg(&weighted).run()?;
        Ok(weighted)
    }
}

//! Real programs as single LLVM modules. Each file is built when something first asks for it.

pub mod crates;
pub mod debian;
mod package;
pub mod program;
pub mod variant;
pub mod workload;

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::Result;
use clap::ValueEnum;

use crate::cache::{Artifact, Cache};
use crate::process::{Run, command};
use crate::{jobs, native};
pub use program::Program;
pub use variant::Variant;

/// The two forms of a module on disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `.ll`
    Text,
    /// `.bc`
    Bitcode,
}

impl Form {
    /// The file name extension.
    pub fn extension(self) -> &'static str {
        if self == Form::Text { "ll" } else { "bc" }
    }

    /// The flag, if any, that makes `opt` write this form.
    pub fn flag(self) -> Option<&'static str> {
        (self == Form::Text).then_some("-S")
    }
}

/// Chooses among the corpus's modules.
#[derive(clap::Args)]
pub struct Selection {
    /// Only these programs [default: all but the five applications]
    #[arg(long, value_delimiter = ',', value_name = "PROGRAMS")]
    only: Vec<Program>,
    /// Leave out the modules built with -g
    #[arg(long)]
    no_debug: bool,
    /// Leave out the modules that opt-22 -O2 has optimized (only corpus, print and convert use them)
    #[arg(long)]
    no_optimized: bool,
}

impl Selection {
    /// The chosen programs, the slowest to process first.
    pub fn programs(&self) -> Vec<Program> {
        self.programs_with(&[])
    }

    /// [`Self::programs`], where the default includes `applications`.
    pub fn programs_with(&self, applications: &[Program]) -> Vec<Program> {
        let is_chosen = |program: &Program| match self.only.is_empty() {
            true => !program.is_application() || applications.contains(program),
            false => self.only.contains(program),
        };
        Program::value_variants().iter().copied().filter(is_chosen).collect()
    }

    /// Whether to build with `-g`: the chosen answers.
    pub fn debug_choices(&self) -> &'static [bool] {
        if self.no_debug { &[false] } else { &[false, true] }
    }

    /// The chosen modules as the front ends emit them.
    pub fn unoptimized(&self) -> Vec<Module> {
        let variants = |program| self.debug_choices().iter().map(move |&debug| Module::new(program, debug));
        self.programs().into_iter().flat_map(variants).collect()
    }

    /// Those of [`Self::unoptimized`] that are linked from several translation units.
    pub fn separate(&self) -> Vec<Module> {
        let is_one_unit = |module: &Module| matches!(module.program, Program::Json | Program::Rust | Program::Ripgrep);
        self.unoptimized().into_iter().filter(|module| !is_one_unit(module)).collect()
    }

    /// All the chosen modules.
    pub fn modules(&self) -> Vec<Module> {
        let mut modules = self.unoptimized();
        if !self.no_optimized {
            modules.extend(self.unoptimized().into_iter().map(|module| Module { optimized: true, ..module }));
        }
        modules
    }
}

/// One build of a program. It displays as its files' stem, such as `lua.g.O2`.
#[derive(Clone, Copy)]
pub struct Module {
    /// What was built.
    pub program: Program,
    /// Whether it has debug info.
    pub debug: bool,
    /// What it was compiled for.
    pub variant: Variant,
    /// Whether `opt-22` has run on it, at the variant's level.
    pub optimized: bool,
}

impl Module {
    /// The module as the front end emits it.
    pub fn new(program: Program, debug: bool) -> Module {
        Module { program, debug, variant: Variant::Baseline, optimized: false }
    }

    /// The module's file.
    pub fn file(self, cache: &Cache, form: Form) -> Result<Artifact> {
        let name = format!("{self}.{}", form.extension());
        let (source, flag) = match form {
            Form::Text => (self, "-S"),
            Form::Bitcode if self.optimized => (Module { optimized: false, ..self }, self.variant.level()),
            Form::Bitcode => return self.compile(cache, &name),
        };
        let source = source.file(cache, Form::Bitcode)?;
        cache.get(&name, source.key, |path| command!("opt-22", flag, &source.path, "-o", path).run().map(drop))
    }

    /// The files that the unoptimized module is linked from, in order.
    pub fn units(self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let inputs = self.variant.fingerprint(self.program.fingerprint()?)?;
        let folder = cache.get(&format!("{self}.units"), inputs, |folder| {
            fs::create_dir(folder)?;
            self.program.compile_units(cache, self.variant, self.debug, folder).map(drop)
        })?;
        Ok((0..fs::read_dir(&folder.path)?.count()).map(|index| program::unit_path(&folder.path, index)).collect())
    }

    /// What `llc-22 -O2` makes of the module.
    pub fn object(self, cache: &Cache) -> Result<Artifact> {
        let module = self.file(cache, Form::Bitcode)?;
        cache.get(&format!("{self}.o"), module.key, |object| native::llc(&module.path, 2, object).run().map(drop))
    }

    fn compile(self, cache: &Cache, name: &str) -> Result<Artifact> {
        let inputs = self.variant.fingerprint(self.program.fingerprint()?)?;
        cache.get(name, inputs, |module| self.program.compile(cache, self.variant, self.debug, module))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let debug = if self.debug { ".g" } else { "" };
        let level = if self.optimized { self.variant.level().replace('-', ".") } else { String::new() };
        out.write_str(&self.variant.place(&format!("{}{debug}{level}", self.program)))
    }
}

/// What the program prints when no optimizer has touched it.
pub fn expected_output(cache: &Cache, program: Program) -> Result<Artifact> {
    let module = Module::new(program, false).file(cache, Form::Bitcode)?;
    let inputs = workload::fingerprint(program, module.key)?;
    cache.get(&format!("{program}.expected"), inputs, |path| {
        let scratch = cache.scratch()?;
        let executable = native::build(&module.path, 0, &program.link_flags(cache)?, scratch.path())?;
        Ok(fs::write(path, workload::output(cache, program, &executable)?)?)
    })
}

/// Builds every file of the chosen modules.
pub fn run(selection: &Selection) -> Result<()> {
    let cache = Cache::open()?;
    jobs::check_each("corpus", &selection.modules(), |module| {
        module.file(&cache, Form::Text)?;
        if !module.debug && !module.optimized {
            expected_output(&cache, module.program)?;
        }
        Ok(())
    })?;
    println!("The corpus is in {}", cache.root().display());
    Ok(())
}

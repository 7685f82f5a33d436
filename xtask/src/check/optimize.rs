//! Checks on what the optimizer makes of a program.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::{Checker, compare};
use crate::cache::read;
use crate::corpus::{self, Form, Module};
use crate::native;
use crate::process::{Run, command};

impl Checker {
    /// Checks that the optimized module is valid, and that the program still prints the same.
    pub(super) fn runs(&self, module: Module, pipeline_flag: &str, llc_level: u8) -> Result<()> {
        let input = module.file(&self.cache, Form::Text)?;
        let optimized = self.tool.on(&input.path).arg(pipeline_flag).arg("-S").run()?.stdout;
        let expected = read(&corpus::expected_output(&self.cache, module.program)?.path)?;
        self.cache.unless_passed(("runs", &optimized, &expected, llc_level), || {
            let mut scratch = self.cache.scratch()?;
            let path = scratch.path().join(&input.name);
            fs::write(&path, &optimized)?;
            let verdict = command!("opt-22", "-disable-output", &path).run_silently().and_then(|_| {
                let executable =
                    native::build(&path, llc_level, &module.program.link_flags(&self.cache)?, scratch.path())?;
                let output = corpus::workload::output(&self.cache, module.program, &executable)?;
                compare::same_text(&output, &expected).context("the program's output changed")
            });
            scratch.disable_cleanup(verdict.is_err());
            verdict.with_context(|| format!("kept as {}", path.display()))
        })
    }

    /// Checks that stripping the debug information before optimizing gives what stripping it afterwards does.
    pub(super) fn ignores_debug_info(&self, module: Module) -> Result<()> {
        let input = module.file(&self.cache, Form::Bitcode)?;
        let (scratch, flag) = (self.cache.scratch()?, self.tool.pipeline_flag());
        let in_turn = |first: &str, second: &str| -> Result<Vec<u8>> {
            let between = scratch.path().join("between.bc");
            self.tool.on(&input.path).args([first, "-o"]).arg(&between).run()?;
            Ok(self.tool.on(&between).args([second, "-S"]).run()?.stdout)
        };
        let (with, without) = (in_turn(&flag, "-strip-debug")?, in_turn("-strip-debug", &flag)?);
        compare::same_ir(&with, &without).context("the code differs with debug information")
    }

    /// Checks that the number of threads does not show in the output, in either form.
    pub(super) fn is_deterministic(&self, module: Module) -> Result<()> {
        for form in [Form::Text, Form::Bitcode] {
            let input = module.file(&self.cache, form)?;
            let optimize = |threads: u32| {
                let flags = [self.tool.pipeline_flag(), format!("--threads={threads}")];
                self.tool.on(&input.path).args(flags).args(form.flag()).run().map(|output| output.stdout)
            };
            let want = optimize(1)?;
            for threads in [2, 7] {
                let got = optimize(threads)?;
                let message = format!("{} comes out differently on {threads} threads than on one", input.name);
                match form {
                    Form::Text => compare::same_text(&got, &want).context(message)?,
                    Form::Bitcode => ensure!(got == want, message),
                }
            }
        }
        Ok(())
    }
}

//! Checks on the control-flow analyses and the normalizing passes.

use std::fmt;

use anyhow::{Context, Result};

use super::{Checker, compare, oracle};
use crate::cache::read;
use crate::corpus::{Form, Module, Selection};
use crate::process::Run;
use crate::tool::NORMALIZING_PASSES;

/// One normalizing pass on one module.
pub struct Normalization {
    pub module: Module,
    pub pass: &'static str,
}

impl fmt::Display for Normalization {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.module, self.pass)
    }
}

/// Every normalizing pass on every chosen module. It is the optimized ones that have phis.
pub fn normalizations(selection: &Selection) -> Vec<Normalization> {
    let on_module = |module| NORMALIZING_PASSES.iter().map(move |&pass| Normalization { module, pass });
    selection.modules().into_iter().flat_map(on_module).collect()
}

impl Checker {
    /// Checks that each analysis of each function prints as `opt-22` prints it.
    pub(super) fn analyses_agree(&self, module: Module) -> Result<()> {
        // Text, because LLVM's order of blocks follows its use lists, which bitcode can shuffle.
        let input = module.file(&self.cache, Form::Text)?;
        for analysis in ["domtree", "postdomtree", "loops", "cycles"] {
            let want = read(&oracle::analysis(&self.cache, &input, analysis)?.path)?;
            let flags = ["-disable-output".to_owned(), format!("-passes=print<{analysis}>")];
            let got = self.tool.on(&input.path).args(flags).run()?.stderr;
            compare::same_text(&unindented(&got), &unindented(&want)).with_context(|| format!("print<{analysis}>"))?;
        }
        Ok(())
    }
}

/// Each line states its depth, and Planish stops indenting very deep ones.
fn unindented(text: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start).collect::<Vec<_>>().join(&b'\n')
}

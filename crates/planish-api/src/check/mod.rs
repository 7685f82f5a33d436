//! Checking each pass for wrong code, by running every function before and after it. This is `-check-each`.
//!
//! ```
//! use planish::check::Comparison;
//! use planish::pass::{Names, Pipeline, RunOptions};
//! use planish::prelude::*;
//!
//! let mut registry = planish::registry();
//! registry.function_pass("assume-no-overflow", "", |body: &mut Body, _: &mut FunctionCx| {
//!     let sum = body.all_insts().next().unwrap();
//!     body.set_flags(sum, Flags::NSW);
//! });
//! let mut module = planish::parse("define i8 @next(i8 %x) {\n %y = add i8 %x, 1\n ret i8 %y\n}", "next.ll")?;
//!
//! let options = RunOptions { check: Some(Comparison::default().after(Names::All)), ..RunOptions::default() };
//! let error = Pipeline::parse("assume-no-overflow", &registry)?.run(&mut module, &options).unwrap_err();
//! assert!(error.to_string().contains("i8 %x = 127"));
//! # Ok::<(), planish::Error>(())
//! ```

mod bodies;
mod module;

use std::sync::Arc;

use planish_interpret::{CompareOptions, Report, Setting, Verdict};
use planish_ir::{Global, Symbols};
use planish_pass::{Baseline, Check, CheckedCode, Checker, Finding, Names};

/// A function is compared after each of its edits, so each comparison gets less effort than one of `--compare`.
const EFFORT: u64 = 40_000;

/// How to compare a function with what it was before a pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The effort and the seed of each comparison.
    pub options: CompareOptions,
    /// The functions to compare, without the `@`; if it is empty, all of them.
    pub functions: Vec<String>,
}

impl Default for Comparison {
    fn default() -> Self {
        let mut options = CompareOptions::default();
        options.effort = EFFORT;
        options.keeps_poison_in_bytes = true;
        Self { options, functions: Vec::new() }
    }
}

impl Comparison {
    /// What [`RunOptions::check`](planish_pass::RunOptions::check) takes, to compare after each of `passes`.
    pub fn after(self, passes: Names) -> Check {
        Check { passes, checker: Arc::new(self) }
    }

    fn includes(&self, symbols: &Symbols, function: Global) -> bool {
        let name = symbols.str(symbols.global_name(function));
        self.functions.is_empty() || self.functions.iter().any(|wanted| name == wanted.as_str())
    }

    fn options_ignoring(&self, added: Vec<String>) -> CompareOptions {
        let mut options = self.options.clone();
        options.ignored.extend(added);
        options
    }
}

impl Checker for Comparison {
    fn before_pass(&self, code: CheckedCode<'_>) -> Box<dyn Baseline> {
        match code {
            CheckedCode::Module(module) => Box::new(module::OldModule::new(module, self)),
            CheckedCode::Bodies(bodies, symbols) => Box::new(bodies::OldBodies::new(&bodies, symbols, self)),
        }
    }
}

fn finding(report: Report) -> Finding {
    match (report.verdict, report.setting) {
        (Verdict::Agrees, _) => Finding::Agrees,
        (Verdict::Unchecked(reason), _) => Finding::Unchecked(reason),
        (Verdict::Differs(difference), Setting::FromCaller(caller)) => {
            Finding::Differs(format!("  {:11}{caller}, whose input this is\n{difference}", "caller:"))
        }
        (Verdict::Differs(difference), _) => Finding::Differs(difference.to_string()),
    }
}

//! The verifier: the rules that valid LLVM IR keeps.
//!
//! ```
//! let module = planish_ir::Module::new();
//! if let Err(report) = planish_verify::verify_module(&module) {
//!     eprintln!("{report}");
//! }
//! ```
//!
//! A rule is a function that returns its first fault, and formats nothing unless it finds one. Whatever is interned
//! (attributes, signatures, constants, metadata) is checked once on each thread, however often it is used.

#[macro_use]
mod fault;

mod attributes;
mod body;
mod checker;
mod constants;
mod cycles;
mod globals;
mod intrinsics;
mod links;
mod metadata;
mod report;

use planish_ir::{Body, Module, Symbols};
use rayon::prelude::*;
pub use report::{Problem, Report};

use crate::body::Occasion;
use crate::checker::{Checker, Findings};

/// Checks a whole module, by the rules of LLVM 22.
///
/// Globals are checked in parallel, and the report is the same on any number of threads.
#[doc(alias = "verifyModule")]
pub fn verify_module(module: &Module) -> Result<(), Report> {
    let mut is_listed = vec![false; module.global_capacity()];
    for global in module.globals() {
        is_listed[global.index()] = true;
    }
    let runs = module.globals().par_iter().fold(
        || Checker { is_listed: &is_listed, ..Checker::new(module) },
        |mut checker, &global| {
            checker.check_global(global);
            if let Some(body) = module.body(global) {
                checker.check_body(body, Occasion::WholeModule);
            }
            checker
        },
    );
    let runs: Vec<Findings> = runs.map(|checker| checker.found).collect();

    let mut checker = Checker::new(module);
    runs.into_iter().for_each(|run| checker.found.append(run));
    checker.check_links(module);
    checker.check_named_metadata();
    checker.check_reachable_metadata();
    checker.found.report.into_result()
}

/// Checks one function after a pass has changed it, in time proportional to its size.
///
/// It looks into metadata only as far as the instructions' own rules need, and at no other body.
#[doc(alias = "verifyFunction")]
pub fn verify_body(body: &Body, symbols: &Symbols) -> Result<(), Report> {
    let mut checker = Checker::new(symbols);
    checker.check_body(body, Occasion::AfterPass);
    checker.found.report.into_result()
}

planish_source::bundle!();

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

use planish_ir::{Body, Global, Module, Symbols};
pub use report::{Problem, Report};

use crate::body::Occasion;
use crate::checker::{Checker, Findings};
use crate::constants::Standing;

/// Checks a whole module, by the rules of LLVM 22.
///
/// Globals are checked in parallel, and again in order if that finds a problem, so the report is the same on any number
/// of threads.
#[doc(alias = "verifyModule")]
pub fn verify_module(module: &Module) -> Result<(), Report> {
    let standing = Standing::of_all(module);
    let new_checker = || Checker { standing: &standing, ..Checker::new(module) };
    let check_global = |checker: &mut Checker<'_>, &global: &Global| {
        checker.check_global(global);
        if let Some(body) = module.body(global) {
            checker.check_body(body, Occasion::WholeModule);
        }
    };
    let mut found = Findings::default();
    for checker in planish_parallel::fold(module.globals(), new_checker, check_global) {
        found.append(checker.found);
    }
    // The first root to reach a node decides whether it may hold a location. In this order, any root can forbid it.
    found.roots.sort_by_key(|root| root.may_hold_locations);
    check_whole(module, found).or_else(|_| {
        // What was found, and blamed, depended on timing.
        let mut checker = new_checker();
        module.globals().iter().for_each(|global| check_global(&mut checker, global));
        check_whole(module, checker.found)
    })
}

/// Applies the rules that tie globals together, once each has been checked on its own.
fn check_whole(module: &Module, found: Findings) -> Result<(), Report> {
    let mut checker = Checker { found, ..Checker::new(module) };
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

//! The hook for `-check-each`. The checker itself lives above this crate, so that a plugin need not compile it.

use std::fmt::{self, Write};
use std::ops::DerefMut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use planish_ir::{Body, Global, Module, Symbols, print};
use rustc_hash::FxHashMap;

use super::error::{Bug, Miscompile, RunError, Symptom, edit_lines, function_and_place};
use super::instrumentation::Journals;
use super::unit::{Unit, bare_name};
use super::{Callees, Names, RunOptions};
use crate::pipeline::Step;
use crate::{CallGraphCx, FunctionCx, Log, ModuleCx, Remark, Report};

/// The name that the check has in statistics and remarks.
const NAME: &str = "check";

/// Which passes to check for wrong code, and with what. `planish::check::Comparison` makes one.
#[derive(Clone, Debug)]
pub struct Check {
    #[doc(hidden)]
    pub passes: Names,
    #[doc(hidden)]
    pub checker: Arc<dyn Checker>,
}

/// Judges what a pass did to the code.
pub trait Checker: fmt::Debug + Send + Sync {
    /// Keeps a copy of `code`, which a pass is about to run on.
    fn before_pass(&self, code: CheckedCode<'_>) -> Box<dyn Baseline>;
}

/// The code that one run of a pass may edit. It is valid IR.
pub enum CheckedCode<'a> {
    /// For a module pass.
    Module(&'a Module),
    /// For a function pass or a call-graph pass.
    Bodies(Vec<&'a Body>, &'a Symbols),
}

/// Code as it was before a pass.
pub trait Baseline: Send + Sync {
    /// The functions of `code` that the pass changed, in order.
    fn changed_functions(&self, code: &CheckedCode<'_>) -> Vec<Global>;

    /// A finding for each of the `changed` functions. `callees` are those that a call-graph pass could read, and
    /// `added` is what the pass gave [`Log::declare_instrumentation`].
    fn compare(
        &mut self,
        code: &CheckedCode<'_>,
        changed: &[Global],
        callees: Option<&Callees<'_>>,
        added: Vec<String>,
    ) -> Vec<Finding>;

    /// Puts the copy back into the module that the run has left.
    fn restore(self: Box<Self>, module: &mut Module);
}

/// What a [`Checker`] found of one function.
#[derive(Clone, Debug)]
pub enum Finding {
    /// No input showed a difference.
    Agrees,
    /// The input and both outcomes, as indented lines.
    Differs(String),
    /// Why it could not be judged.
    Unchecked(String),
}

/// What the running pass has said of itself.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) instrumentation: Vec<String>,
    pub(crate) exemption: Option<&'static str>,
}

/// What every kind of pass is given.
pub(super) trait PassCx: DerefMut<Target = Log> {
    fn callees(&self) -> Option<&Callees<'_>> {
        None
    }
}

impl PassCx for FunctionCx<'_> {}

impl PassCx for ModuleCx {}

impl PassCx for CallGraphCx<'_, '_> {
    fn callees(&self) -> Option<&Callees<'_>> {
        Some(self.callees)
    }
}

/// The state of the check during one run of a pipeline.
pub(super) struct CheckState<'a> {
    check: &'a Check,
    explains_unchecked: bool,
    /// The lowest rank of a task that has failed. Tasks are ranked in the order that their results are reported.
    first_failure: AtomicUsize,
    /// For each function that was edited, whether every edit was checked.
    is_fully_checked: Mutex<FxHashMap<Global, bool>>,
}

impl<'a> CheckState<'a> {
    pub(super) fn new(options: &'a RunOptions) -> Option<Self> {
        Some(Self {
            check: options.check.as_ref()?,
            explains_unchecked: options.remarks[Remark::Missed as usize].has(NAME),
            first_failure: AtomicUsize::new(usize::MAX),
            is_fully_checked: Mutex::default(),
        })
    }

    pub(super) fn note_failure(&self, rank: usize) {
        self.first_failure.fetch_min(rank, Relaxed);
    }

    /// Nothing is checked after an earlier task has failed, since only that failure will be reported.
    pub(super) fn before_pass(&self, pass: &str, unit: &Unit<'_, '_>, rank: usize) -> Option<Box<dyn Baseline>> {
        let is_wanted = self.check.passes.has(pass) && rank <= self.first_failure.load(Relaxed);
        is_wanted.then(|| self.check.checker.before_pass(unit.checked_code()))
    }

    pub(super) fn after_pass<P: ?Sized>(
        &self,
        mut baseline: Box<dyn Baseline>,
        step: &Step<P>,
        unit: &Unit<'_, '_>,
        journals: &Journals,
        cx: &mut impl PassCx,
    ) -> Result<(), RunError> {
        let (code, symbols) = (unit.checked_code(), unit.symbols());
        let declared = std::mem::take(&mut cx.declarations);
        let changed = baseline.changed_functions(&code);
        if changed.is_empty() {
            return Ok(());
        }
        let findings = match declared.exemption {
            Some(reason) => vec![Finding::Unchecked(reason.into()); changed.len()],
            None => baseline.compare(&code, &changed, cx.callees(), declared.instrumentation),
        };
        for (function, finding) in changed.into_iter().zip(findings) {
            let difference = match finding {
                Finding::Differs(difference) => difference,
                Finding::Agrees => {
                    self.count(function, true, cx);
                    continue;
                }
                Finding::Unchecked(reason) => {
                    self.count(function, false, cx);
                    if self.explains_unchecked {
                        let name = print::global_name(symbols, function);
                        let _ = writeln!(cx.stderr, "remark: {name} is unchecked after {}: {reason}", step.name);
                    }
                    continue;
                }
            };
            let body = unit.bodies().into_iter().find(|body| body.function() == function);
            let body = body.expect("only a function with a body is compared");
            let miscompile = Miscompile {
                function: bare_name(symbols, function),
                difference,
                edits: edit_lines(body, journals),
                pipeline: unit.pipeline_of(&step.spelling),
                baseline,
            };
            return Err(RunError::Bug(Box::new(Bug {
                pass: step.name.into(),
                in_plugin: step.in_plugin,
                functions: vec![function_and_place(body, symbols)],
                symptom: Symptom::Miscompile(miscompile),
            })));
        }
        Ok(())
    }

    fn count(&self, function: Global, is_checked: bool, log: &mut Log) {
        if !log.wants_statistics() {
            return;
        }
        let what = if is_checked { "edits checked" } else { "edits unchecked" };
        *log.statistics.entry((NAME, what)).or_default() += 1;
        let mut functions = self.is_fully_checked.lock().unwrap_or_else(PoisonError::into_inner);
        *functions.entry(function).or_insert(true) &= is_checked;
    }

    pub(super) fn add_totals(self, report: &mut Report) {
        let functions = self.is_fully_checked.into_inner().unwrap_or_else(PoisonError::into_inner);
        let checked = functions.values().filter(|&&is_checked| is_checked).count();
        report.statistics.insert((NAME, "functions checked"), checked as u64);
        report.statistics.insert((NAME, "functions unchecked"), (functions.len() - checked) as u64);
    }
}

//! `objc-arc`: removes and moves reference-count calls within each function. `docs/arc.md` says why each step is sound.

mod calls;
mod pairs;
mod phis;
mod pools;
mod report;
mod returns;
mod weak;

use planish_analysis::Analyses;
use planish_ir::{AttrKind, Body, Module};
use planish_pass::{FunctionCx, FunctionPass, Log, ModuleCx, ModulePass, PassError, Registry, Setting};
use pools::QuietFunctions;
use report::Report;

use crate::model::{ArcCall, Emitter, arc_calls, module_has_arc};

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let help = "Pair no retains and releases in a function that counts more than N pointers";
    let max_pointers = registry.option("arc-opt-max-ptr-states", "N", help);
    for (name, summary, is_strict) in [
        ("objc-arc", "Remove and move Objective-C reference-count calls, with LLVM's results", false),
        ("objc-arc-strict", "Remove and move reference-count calls where that is sound and saves work", true),
    ] {
        let pass = Optimize { is_strict, enabled: enabled.clone(), max_pointers: max_pointers.clone() };
        registry.module_pass(name, summary, pass.clone());
        registry.function_form(name, pass);
    }
}

#[derive(Clone)]
struct Optimize {
    is_strict: bool,
    enabled: Setting<bool>,
    max_pointers: Setting<usize>,
}

/// What the steps share while they work on one function.
struct Task<'task, 'module> {
    emitter: Emitter<'module>,
    analyses: &'task Analyses<'module>,
    /// Whether to go by soundness and profit alone, rather than keep to LLVM's results.
    is_strict: bool,
    report: Report,
}

impl Optimize {
    fn optimize(&self, body: &mut Body, analyses: &Analyses<'_>, quiet: &QuietFunctions, report: Report) -> Report {
        let mut task = Task { emitter: Emitter::new(analyses.symbols), analyses, is_strict: self.is_strict, report };
        let before = arc_calls(body);
        if before.is_empty() {
            return task.report;
        }
        let has = |wanted: fn(ArcCall) -> bool| before.iter().any(|&(_, kind)| wanted(kind));
        task.report.census(&before, ["retains before", "releases before"]);
        calls::simplify(body, &mut task, &before);
        if has(ArcCall::is_weak) {
            weak::simplify(body, &mut task);
        }
        pairs::optimize(body, &mut task, self.max_pointers.or(usize::MAX));
        if has(ArcCall::is_autorelease) {
            returns::forward_results(body, &mut task);
        }
        if has(|kind| kind == ArcCall::PoolPush) {
            pools::erase_empty(body, &mut task, quiet);
        }
        task.report.census(&arc_calls(body), ["retains after", "releases after"]);
        task.report
    }
}

/// Deletes the pools that nothing can put an object in, and does nothing else.
pub(crate) fn erase_empty_pools(module: &mut Module, log: &mut Log) {
    let (quiet, blank) = (QuietFunctions::of(module), Report::new(log));
    let reports = module.edit_all(|body, symbols| {
        let analyses = &Analyses::new(symbols);
        let mut task = Task { emitter: Emitter::new(symbols), analyses, is_strict: true, report: blank.clone() };
        if !symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone) {
            pools::erase_empty(body, &mut task, &quiet);
        }
        (body.function(), task.report)
    });
    for (function, report) in reports {
        module.body(function).into_iter().for_each(|body| report.tell(body, log));
    }
}

/// On a whole module, it looks into the callees of a pool.
impl ModulePass for Optimize {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        if !self.enabled.or(true) || !module_has_arc(module) {
            return Ok(());
        }
        let (quiet, log): (_, &Log) = (QuietFunctions::of(module), cx);
        let blank = Report::new(log);
        let reports = module.edit_all(|body, symbols| {
            let is_wanted = !symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone);
            is_wanted.then(|| (body.function(), self.optimize(body, &Analyses::new(symbols), &quiet, blank.clone())))
        });
        for (function, report) in reports.into_iter().flatten() {
            module.body(function).into_iter().for_each(|body| report.tell(body, cx));
        }
        Ok(())
    }
}

impl FunctionPass for Optimize {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if self.enabled.or(true) && module_has_arc(cx.symbols) {
            self.optimize(body, &cx.analyses, &QuietFunctions::default(), Report::new(cx)).tell(body, cx);
        }
    }
}

//! `objc-arc`: removes and moves reference-count calls within each function. `docs/arc.md` says why each step is sound.

mod calls;
mod pairs;
mod phis;
mod pools;
mod report;
mod returns;
mod weak;

use planish_analysis::Analyses;
use planish_ir::{Body, Module, Symbols};
use planish_pass::{FunctionCx, FunctionPass, Log, ModuleCx, ModulePass, PassError, Registry, Setting};
use pools::NonAutoreleasing;
use report::Report;

use crate::model::{ArcCall, Emitter, arc_calls, is_optimizable, module_has_arc};

/// Returns the pass, for `objc-direct-calls` to run.
pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) -> impl ModulePass + use<> {
    let help = "Pair no retains and releases in a function that counts more than N pointers";
    let max_pointers = registry.option("arc-opt-max-ptr-states", "N", help);
    let pass = Optimize { enabled: enabled.clone(), max_pointers };
    registry.module_pass("objc-arc", "Remove and move Objective-C reference-count calls", pass.clone());
    registry.function_form("objc-arc", pass.clone());
    pass
}

#[derive(Clone)]
struct Optimize {
    enabled: Setting<bool>,
    max_pointers: Setting<usize>,
}

/// The state that the optimizations of one function share.
struct FunctionState<'state, 'module> {
    emitter: Emitter<'module>,
    analyses: &'state Analyses<'module>,
    report: &'state mut Report,
}

impl Optimize {
    /// Does everything but erase pools. Returns whether the function has any.
    fn optimize(&self, body: &mut Body, analyses: &Analyses<'_>, report: &mut Report) -> bool {
        let before = arc_calls(body);
        if before.is_empty() {
            return false;
        }
        let mut state = FunctionState { emitter: Emitter::new(analyses.symbols), analyses, report };
        let has = |wanted: fn(ArcCall) -> bool| before.iter().any(|&(_, kind)| wanted(kind));
        let known_values = body.value_capacity();
        calls::simplify(body, &mut state, &before);
        if has(ArcCall::is_weak) {
            weak::simplify(body, &mut state);
        }
        // Those steps seldom make new calls.
        let with_new = (body.value_capacity() != known_values).then(|| arc_calls(body));
        pairs::optimize(body, &mut state, with_new.as_ref().unwrap_or(&before), self.max_pointers.or(usize::MAX));
        if has(ArcCall::is_autorelease) {
            returns::forward_results(body, &mut state);
        }
        if report.wants_counts {
            report.count_calls(&before, ["retains before", "releases before"]);
            report.count_calls(&arc_calls(body), ["retains after", "releases after"]);
        }
        has(|kind| kind == ArcCall::PoolPush)
    }
}

/// Runs `work` on each function that may be changed. Where it says that there are pools, erases the empty ones.
fn edit_then_erase_pools(
    module: &mut Module,
    log: &mut Log,
    work: impl Fn(&mut Body, &Symbols, &mut Report) -> bool + Sync,
) {
    let blank = Report::new(log);
    let mut outcomes = module.edit_all(|body, symbols| {
        body.prefetch();
        let mut report = blank.clone();
        (body.function(), is_optimizable(symbols, body) && work(body, symbols, &mut report), report)
    });
    let with_pools = outcomes.iter().filter(|(_, has_pools, _)| *has_pools).map(|&(function, ..)| function);
    let non_autoreleasing = NonAutoreleasing::called_in_pools(module, with_pools);
    for (function, has_pools, report) in &mut outcomes {
        if *has_pools {
            module.edit(*function, |body, symbols| pools::erase_empty(body, symbols, report, &non_autoreleasing));
        }
        if let Some(body) = module.body(*function) {
            report.emit(body, log);
        }
    }
}

/// Deletes the pools that nothing can put an object in, and does nothing else.
pub(crate) fn erase_empty_pools(module: &mut Module, log: &mut Log) {
    if module.may_declare(ArcCall::PoolPush.intrinsic()) {
        edit_then_erase_pools(module, log, |body, _, _| {
            body.all_insts().any(|inst| ArcCall::of(body, inst) == Some(ArcCall::PoolPush))
        });
    }
}

/// On a whole module, it looks into the callees of a pool.
impl ModulePass for Optimize {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        if self.enabled.or(true) && module_has_arc(module) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            let evidence = cx.alias_evidence;
            edit_then_erase_pools(module, cx, |body, symbols, report| {
                self.optimize(body, &Analyses::with_alias_evidence(symbols, evidence), report)
            });
        }
        Ok(())
    }
}

impl FunctionPass for Optimize {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if self.enabled.or(true) && module_has_arc(cx.symbols) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            let mut report = Report::new(cx);
            if self.optimize(body, &cx.analyses, &mut report) {
                pools::erase_empty(body, cx.symbols, &mut report, &NonAutoreleasing::default());
            }
            report.emit(body, cx);
        }
    }
}

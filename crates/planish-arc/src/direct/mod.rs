//! `objc-direct-calls`: turns message sends into direct calls, under the closed-world promise.
//! `docs/objc-classes.md` says why each step is sound.

mod candidates;
mod declared_types;
mod initialization;
mod plan;
mod policy;
mod rewrite;

use std::fmt::Write;

use initialization::Flags;
use plan::{Plan, Planner, Site};
use planish_ir::{Body, Global, Module, Symbols, explain, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Registry, Remark};
use rewrite::Rewriter;

use crate::classes::{Promise, World};
use crate::model::{ArcCall, KEEPS_AUTORELEASES, add_attribute, arc_calls, is_imprecise, is_optimizable, make_precise};

/// `objc_arc` is the pass of that name.
pub(crate) fn register(registry: &mut Registry, promise: &Promise, objc_arc: impl ModulePass) {
    let (promise, summary) = (promise.clone(), "Call Objective-C methods directly, under -objc-closed-world");
    registry.module_pass("objc-direct-calls", summary, move |module: &mut Module, cx: &mut ModuleCx| {
        let Some(world) = promise.world(module) else { return Ok(()) };
        for name in promise.exempt().iter().filter(|name| world.classes.named(name).is_none()) {
            let _ = writeln!(cx.stderr, "warning: -objc-open-class: the module has no class `{name}`");
        }
        world.report(module, cx);
        if world.classes.defined().next().is_some() {
            cx.exempt_from_check("the comparison does not know what a message send calls");
            // While the sends are opaque, this removes the pairs that go without the promise too.
            let mut unreported = ModuleCx::default();
            unreported.alias_evidence = cx.alias_evidence;
            objc_arc.run(module, &mut unreported)?;
            call_directly(module, &world, cx);
        }
        Ok::<(), PassError>(())
    });
}

fn call_directly(module: &mut Module, world: &World, cx: &mut ModuleCx) {
    let planner = Planner::new(module, world);
    let bodies = module.bodies().filter(|body| is_optimizable(module, body));
    let mut functions: Vec<(Global, Vec<Site>)> = bodies.map(|body| (body.function(), planner.plan(body))).collect();
    functions.retain(|(_, sites)| !sites.is_empty());
    if functions.is_empty() {
        return;
    }
    for (function, sites) in &functions {
        module.body(*function).into_iter().for_each(|body| report(module, body, sites, cx));
    }
    let sites = || functions.iter().flat_map(|(_, sites)| sites);
    let flags = Flags::new(module, world, sites().flat_map(|site| site.plan.awaited()));
    for (function, sites) in &functions {
        module.edit(*function, |body, symbols| Rewriter::new(symbols, world, &flags).rewrite(body, sites));
    }
    module.edit_all(keep_lifetimes);
    // Inlining may also show that an autoreleased object is never used. It must still last as long as its pool.
    for function in module.bodies().map(Body::function).collect::<Vec<_>>() {
        add_attribute(module, function, KEEPS_AUTORELEASES, "");
    }
}

fn report(symbols: &Symbols, body: &Body, sites: &[Site], cx: &mut ModuleCx) {
    for site in sites {
        let (statistic, condition) = match site.plan {
            Plan::Direct(_) => ("sends made direct", ""),
            _ => ("sends made direct behind a guard", ", behind a guard"),
        };
        cx.count(statistic, 1);
        if cx.wants_remarks(Remark::Passed) {
            let callees = site.plan.callees().into_iter().map(|callee| print::global_name(symbols, callee).to_string());
            let message = format!("calls {} directly{condition}", callees.collect::<Vec<_>>().join(" or "));
            cx.remark(Remark::Passed, body, body.loc(site.call), message);
        }
    }
}

/// Makes every release precise. Inlining will show that an object's last use is earlier than it seemed, such as in the
/// middle of its own method, and that getters' results are ordinary pairs. Neither may then shorten a lifetime.
fn keep_lifetimes(body: &mut Body, symbols: &Symbols) {
    for (release, kind) in arc_calls(body) {
        if kind == ArcCall::Release && is_imprecise(body, release) {
            explain!(body, release, "is now precise, so that inlining a method ends no lifetime early");
            make_precise(body, symbols, release);
        }
    }
}

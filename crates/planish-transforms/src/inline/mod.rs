//! `inline` and `always-inline`: replacing calls by the code of their callees, from the leaves of the call graph up.
//!
//! [`legality`] and [`attributes`] say whether a call can be inlined, [`policy`] and [`cost`] whether it should be,
//! and [`splice`] does it.

mod arc;
mod attributes;
mod copy;
mod cost;
mod exclusive;
mod legality;
mod locations;
mod policy;
mod splice;

pub use legality::can_inline;
use planish_ir::{AttrKind, Body, DomTree, Global, Inst, Symbols};
use planish_pass::{CallGraphCx, CallGraphPass, Log, Registry, Remark, debug};
use policy::{Policy, Site};
pub use splice::inline_call;

use crate::cfg::budget::Budget;
use crate::utils::has_pile_of_uses;

const DEFAULT_THRESHOLD: i64 = 225;
/// Mutual recursion could otherwise be unrolled for ever.
const MAX_DEPTH: u32 = 6;
/// Past this size, and four times its own, a caller takes only the callees that insist.
const MAX_CALLER_SIZE: usize = 50_000;

pub(crate) fn register(registry: &mut Registry) {
    let flag =
        registry.option::<i32>("inline-threshold", "N", "The cost below which `inline` inlines an ordinary call");
    registry.call_graph_pass_with("inline", "Inline calls that are cheap or hinted; <threshold=225>", move |params| {
        let threshold = flag.get().copied().or(params.value("threshold")?);
        Ok(Inliner { threshold: Some(threshold.map_or(DEFAULT_THRESHOLD, i64::from)) })
    });
    registry.call_graph_pass(
        "always-inline",
        "Inline the calls of `alwaysinline` functions",
        Inliner { threshold: None },
    );
}

struct Inliner {
    /// `None` to inline only what insists.
    threshold: Option<i64>,
}

impl CallGraphPass for Inliner {
    fn is_required(&self) -> bool {
        self.threshold.is_none()
    }

    fn erases_unused_callees(&self) -> bool {
        true
    }

    fn run(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
        let members: Vec<Global> = bodies.iter().map(|body| body.function()).collect();
        for index in 0..bodies.len() {
            let (before, rest) = bodies.split_at_mut(index);
            let Some((caller, after)) = rest.split_first_mut() else { continue };
            let sibling = |function: Global| {
                before.iter().chain(&*after).map(|body| &**body).find(|body| body.function() == function)
            };
            let inlined = self.inline_into(caller, &members, sibling, cx);
            cx.count("calls inlined", inlined);
        }
    }
}

impl Inliner {
    fn inline_into<'a>(
        &self,
        caller: &mut Body,
        component: &[Global],
        sibling: impl Fn(Global) -> Option<&'a Body>,
        cx: &mut CallGraphCx<'_, '_>,
    ) -> usize {
        let (symbols, graph) = (cx.symbols, cx.callees.graph());
        let defined_callee =
            |caller: &Body, call| caller.call(call)?.direct_callee().filter(|&callee| graph.number(callee).is_some());
        let calls: Vec<Inst> = caller.all_insts().filter(|&inst| defined_callee(caller, inst).is_some()).collect();
        if calls.is_empty() {
            return 0;
        }
        let dom = DomTree::new(caller);
        let is_cold = policy::cold_blocks(caller, &dom);
        let live_calls = calls.into_iter().filter(|&call| dom.is_reachable(caller, caller.block_of(call)));
        // Last first: inlining moves the rest of the call's block, which is then short.
        let mut pending: Vec<Site> =
            live_calls.map(|call| Site { call, is_cold: is_cold[caller.block_of(call)], depth: 0 }).collect();

        let is_caller_recursive = component.len() > 1
            || pending.iter().any(|site| defined_callee(caller, site.call) == Some(caller.function()));
        let is_optimized = !symbols.own_function(caller).attrs.has(symbols, AttrKind::OptNone);
        let policy = self.threshold.filter(|_| is_optimized).map(|threshold| Policy {
            symbols,
            graph,
            threshold,
            is_caller_recursive,
        });
        let (max_size, mut inlined) = (MAX_CALLER_SIZE.max(4 * caller.inst_count()), 0);
        let mut budget = Budget::new(caller);
        let mut postponed = Vec::new();
        while let Some(site) = next_site(caller, &mut pending, &mut postponed) {
            let Some(function) = defined_callee(caller, site.call) else { continue };
            let finished = cx.callees.body(function);
            let Some(callee) = finished.as_deref().or_else(|| sibling(function).filter(|_| site.depth == 0)) else {
                continue;
            };
            // Splitting the call's block rewrites the phis that follow it, which thousands of invokes may share.
            let splits = callee.block_count() > 1 || caller.op(site.call).is_terminator();
            let is_wanted = match wish(symbols, caller, site.call) {
                Some(wish) => wish,
                None => {
                    caller.inst_count() < max_size
                        && policy.as_ref().is_some_and(|policy| policy.is_worthwhile(caller, site, callee))
                        && (!splits || budget.spend_on_exits(caller, caller.block_of(site.call)).is_some())
                }
            };
            let verdict = if is_wanted {
                can_inline(caller, symbols, site.call, callee)
            } else {
                Err("it is declined, or too costly")
            };
            report(cx, caller, site.call, function, verdict);
            if verdict.is_err() {
                continue;
            }
            let is_constant = |caller: &Body| {
                caller.call(site.call).is_some_and(|call| call.args().any(|arg| arg.as_const().is_some()))
            };
            // The callee has declined its own calls already. Only a constant, or a recursive group, can change that.
            let is_worth_another_look =
                (is_constant(caller) || component.contains(&function)) && site.depth < MAX_DEPTH;
            let copies = inline_call(caller, symbols, site.call, callee);
            let as_site = |call| {
                let is_cold = site.is_cold || policy::is_exceptional(caller, caller.block_of(call));
                Site { call, is_cold, depth: site.depth + 1 }
            };
            pending.extend(copies.into_iter().filter(|_| is_worth_another_look).map(as_site));
            inlined += 1;
        }
        inlined
    }
}

/// The last of `pending`, except that a call with a pile of uses waits for all the others.
fn next_site(caller: &Body, pending: &mut Vec<Site>, postponed: &mut Vec<Site>) -> Option<Site> {
    while let Some(site) = pending.pop_if(|site| has_pile_of_uses(caller, site.call)) {
        postponed.push(site);
    }
    pending.pop().or_else(|| postponed.pop())
}

fn report(log: &mut Log, caller: &Body, call: Inst, callee: Global, verdict: Result<(), &str>) {
    let [callee, into] = [callee, caller.function()].map(|function| caller.cx().str(caller.cx().global_name(function)));
    let loc = caller.loc(call);
    match verdict {
        Ok(()) => log.remark(Remark::Passed, caller, loc, format_args!("'{callee}' inlined into '{into}'")),
        Err(reason) => {
            log.remark(Remark::Missed, caller, loc, format_args!("'{callee}' not inlined into '{into}': {reason}"))
        }
    }
    debug!(log, "{callee} in {into}: {}", verdict.err().unwrap_or("inlined"));
}

/// Whether the call or its callee insists on being inlined, or forbids it. The call's own word comes first.
fn wish(symbols: &Symbols, caller: &Body, inst: Inst) -> Option<bool> {
    let call = caller.call(inst)?;
    [call.info.attrs, symbols.callee_attrs(&call)].into_iter().find_map(|attrs| {
        let forbids = attrs.has(symbols, AttrKind::NoInline);
        (forbids || attrs.has(symbols, AttrKind::AlwaysInline)).then_some(!forbids)
    })
}

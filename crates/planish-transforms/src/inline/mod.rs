//! `inline` and `always-inline`: replacing calls by the code of their callees, from the leaves of the call graph up.
//!
//! [`policy`] says whether a call should be inlined, by its [`heat`], [`cost`] and [`threshold`].
//! [`planish_utils::inline`] says whether it can be, and does it.

mod cost;
mod heat;
mod policy;
mod threshold;

use heat::Heat;
use planish_analysis::CallGraph;
use planish_ir::{AttrKind, Body, Global, Inst, Op, Symbols, Value, explain};
use planish_pass::{CallGraphCx, CallGraphPass, Log, Registry, Remark};
use planish_utils::inline::{forced_decision, may_accept_more};
use planish_utils::{can_inline, inline_call};
use policy::{CallSite, Policy};
use rustc_hash::FxHashSet;

use crate::coroutines::frees_elided_frame;
use planish_utils::budget::Budget;
use planish_utils::has_many_uses;

const DEFAULT_THRESHOLD: i64 = 225;
/// Mutual recursion could otherwise be unrolled for ever.
const MAX_DEPTH: u32 = 6;
/// Past this size, and four times its own, a caller takes only `alwaysinline` callees.
const MAX_CALLER_SIZE: usize = 50_000;
/// Further above the leaves, a nest of `alwaysinline` functions is inlined from the top down.
const MAX_BOTTOM_UP_HEIGHT: u32 = 32;

pub(crate) fn register(registry: &mut Registry) {
    let flag =
        registry.option::<i32>("inline-threshold", "N", "The cost below which `inline` inlines an ordinary call");
    let summary = "Inline calls that are cheap or hinted; <threshold=225;early>";
    registry.call_graph_pass_with("inline", summary, move |params| {
        let threshold = flag.get().copied().or(params.value("threshold")?).map_or(DEFAULT_THRESHOLD, i64::from);
        Ok(Inliner { threshold: Some(threshold), is_early: params.switch("early").unwrap_or(false), only_for: None })
    });
    registry.call_graph_pass_with(
        "always-inline",
        "Inline the calls of `alwaysinline` functions; <if-defined>",
        |params| {
            let only_for = params.switch("if-defined").unwrap_or(false).then_some(AttrKind::AlwaysInline);
            Ok(Inliner { threshold: None, is_early: false, only_for })
        },
    );
}

struct Inliner {
    /// `None` to inline only what is `alwaysinline`.
    threshold: Option<i64>,
    /// Whether the callees have yet to be fully simplified, and a later walk weighs the calls that this one leaves.
    is_early: bool,
    only_for: Option<AttrKind>,
}

impl CallGraphPass for Inliner {
    fn is_required(&self) -> bool {
        self.threshold.is_none()
    }

    fn erases_unused_callees(&self) -> bool {
        true
    }

    fn only_for_attribute(&self) -> Option<AttrKind> {
        self.only_for
    }

    fn run(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
        // An `alwaysinline` function that first took in its own callers would become recursive, and stay.
        let is_always_inline =
            |body: &Body| cx.symbols.own_function(body).attrs.has(cx.symbols, AttrKind::AlwaysInline);
        if self.threshold.is_some() && bodies.len() > 1 && bodies.iter().any(|body| is_always_inline(body)) {
            Self { threshold: None, ..*self }.inline_into_each(bodies, cx);
        }
        self.inline_into_each(bodies, cx);
    }
}

/// The calls inlined into one caller so far.
#[derive(Default)]
struct InlineHistory {
    /// Each callee, with the entry whose copy held the call.
    entries: Vec<(Global, Option<usize>)>,
    callees: FxHashSet<Global>,
}

impl InlineHistory {
    fn add(&mut self, site: CallSite, callee: Global) -> usize {
        self.callees.insert(callee);
        self.entries.push((callee, site.origin));
        self.entries.len() - 1
    }

    /// Whether `site` comes from a copy of `function`, so that inlining that there could go on for ever.
    fn leads_through(&self, site: CallSite, function: Global) -> bool {
        let mut origins = std::iter::successors(site.origin, |&entry| self.entries[entry].1);
        self.callees.contains(&function) && origins.any(|entry| self.entries[entry].0 == function)
    }
}

impl Inliner {
    fn inline_into_each(&self, bodies: &mut [&mut Body], cx: &mut CallGraphCx<'_, '_>) {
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
        let is_forced = |caller: &Body, call| forced_decision(symbols, caller, call) == Some(true);
        let defers = self.threshold.is_some() && component.len() == 1 && is_high_link(symbols, graph, caller);
        let is_candidate = |&inst: &Inst| {
            defined_callee(caller, inst).is_some()
                && if self.threshold.is_some() { !defers || !is_forced(caller, inst) } else { is_forced(caller, inst) }
        };
        let calls: Vec<Inst> = caller.all_insts().filter(is_candidate).collect();
        if calls.is_empty() {
            return 0;
        }
        let heat = heat::of_blocks(caller, symbols);
        // Last first: inlining moves the rest of the call's block, which is then short.
        let live_site = |call| Some(CallSite { call, heat: heat[caller.block_of(call)]?, depth: 0, origin: None });
        let mut pending: Vec<CallSite> = calls.into_iter().filter_map(live_site).collect();
        // Cold calls wait, until it is known whether they are all that keeps a slot in memory.
        pending.sort_by_key(|site| site.heat != Heat::Cold);

        let is_caller_recursive = component.len() > 1
            || graph.number(caller.function()).is_some_and(|number| graph.is_in_cut_cycle(number))
            || pending.iter().any(|site| defined_callee(caller, site.call) == Some(caller.function()));
        let is_optimized = !symbols.own_function(caller).attrs.has(symbols, AttrKind::OptNone);
        let policy = self.threshold.filter(|_| is_optimized).map(|threshold| Policy {
            symbols,
            graph,
            threshold,
            is_early: self.is_early,
            is_caller_recursive,
        });
        let max_size = MAX_CALLER_SIZE.max(4 * caller.inst_count());
        let mut budget = Budget::new(caller);
        let (mut postponed, mut history) = (Vec::new(), InlineHistory::default());
        let (has_profile, mut uncounted) = (policy.is_some() && heat::profile(caller, symbols).is_some(), Vec::new());
        while let Some(site) = next_site(caller, &mut pending, &mut postponed)
            .or_else(|| recount(caller, symbols, &mut uncounted, &mut pending))
        {
            let Some(function) = defined_callee(caller, site.call) else { continue };
            let forced = forced_decision(symbols, caller, site.call);
            let finished = cx.callees.body(function);
            let unfinished = || sibling(function).filter(|_| site.depth == 0 || forced == Some(true));
            let Some(callee) = finished.as_deref().or_else(unfinished) else {
                explain!(caller, site.call, "not inlined: the callee is part of the same recursion");
                continue;
            };
            // Splitting the call's block rewrites the phis that follow it, which thousands of invokes may share.
            let splits = callee.block_count() > 1 || caller.op(site.call).is_terminator();
            let is_wanted = forced.unwrap_or_else(|| {
                caller.inst_count() < max_size
                    && policy.as_ref().is_some_and(|policy| policy.is_worthwhile(caller, site, callee))
                    && (!splits || budget.spend_on_successors(caller, caller.block_of(site.call)).is_some())
            });
            if forced.is_none() && caller.inst_count() >= max_size {
                explain!(caller, site.call, "the caller has reached its limit of {max_size} instructions");
            } else if forced == Some(false) {
                explain!(caller, site.call, "the call or the callee is `noinline`");
            }
            let verdict = if !is_wanted {
                Err("it is declined, or too costly")
            } else if forced.is_some() && history.leads_through(site, function) {
                Err("the callee is recursive")
            } else {
                can_inline(caller, symbols, site.call, callee)
            };
            if verdict.is_ok() || !self.is_early {
                report(cx, caller, site.call, function, verdict);
            }
            if verdict.is_err() {
                continue;
            }

            // The callee has weighed its own calls already, so they are tried again only if something is different.
            let is_telling =
                |arg: Value| arg.as_const().is_some() || matches!(caller.definition(arg), Some((_, Op::Alloca(_))));
            let knows_more = matches!(site.heat, Heat::InLoop | Heat::Hot)
                || caller.call(site.call).is_some_and(|call| call.args().any(is_telling));
            let retries_all = policy.is_some()
                && site.depth < MAX_DEPTH
                && (knows_more || component.contains(&function) || may_accept_more(caller, symbols, callee));
            let origin = Some(history.add(site, function));
            for call in inline_call(caller, symbols, site.call, callee) {
                // At once, since it would keep `sroa` from splitting the frame.
                if frees_elided_frame(caller, symbols, call) {
                    caller.erase(call);
                } else if defined_callee(caller, call).is_some() && (retries_all || is_forced(caller, call)) {
                    let heat = heat::of_copy(caller, caller.block_of(call), site.heat);
                    let queue = if has_profile && !is_forced(caller, call) { &mut uncounted } else { &mut pending };
                    queue.push(CallSite { call, heat, depth: site.depth + 1, origin });
                }
            }
        }
        history.entries.len()
    }
}

/// Whether `body` is high in a chain of calls, and exists only to be copied into its one caller.
///
/// Were each link of a chain of `alwaysinline` functions to take in the next, it would simplify all below it again.
/// So such a link leaves its forced calls to the top of the chain. Should it stay after all, `always-inline` sees to
/// them.
fn is_high_link(symbols: &Symbols, graph: &CallGraph, body: &Body) -> bool {
    let is_called_once = |number| graph.sole_caller(number).is_some_and(|caller| caller != number);
    graph.number(body.function()).is_some_and(|it| graph.height(it) > MAX_BOTTOM_UP_HEIGHT && is_called_once(it))
        && symbols.global(body.function()).linkage.is_discardable()
        && symbols.own_function(body).attrs.has(symbols, AttrKind::AlwaysInline)
}

/// The last of `pending`, except that a call with many uses waits for all the others.
fn next_site(caller: &Body, pending: &mut Vec<CallSite>, postponed: &mut Vec<CallSite>) -> Option<CallSite> {
    while let Some(site) = pending.pop_if(|site| has_many_uses(caller, site.call)) {
        postponed.push(site);
    }
    pending.pop().or_else(|| postponed.pop())
}

/// Moves the copied calls that are `uncounted` to `pending`, with their heat by the profile, and takes one. They wait
/// for all others, so that block frequencies are computed only once for each depth.
fn recount(
    caller: &Body,
    symbols: &Symbols,
    uncounted: &mut Vec<CallSite>,
    pending: &mut Vec<CallSite>,
) -> Option<CallSite> {
    uncounted.first()?;
    let heat = heat::of_blocks(caller, symbols);
    let counted = |site: CallSite| Some(CallSite { heat: heat[caller.block_of(site.call)]?, ..site });
    pending.extend(uncounted.drain(..).filter_map(counted));
    pending.pop()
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
    match verdict {
        Ok(()) => explain!(caller, call, "inlined"),
        Err(reason) => explain!(caller, call, "not inlined: {reason}"),
    }
}

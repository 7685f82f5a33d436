//! `objc-arc-ownership`: removes retain-release pairs whose object has another owner, looking across functions.
//!
//! [`held_counts`] finds the counts that a function holds at each possible decrement. The [`summaries`] say which calls
//! cannot decrement a count, and which parameters every caller keeps alive. Where only some callers do, they get
//! their own [`versions`] of the callee. A pair is removed if its object has another owner ([`owners`]) at every
//! remaining decrement, so no object dies at a different time. `docs/arc.md` has the argument.

mod deferred;
mod held_counts;
pub(crate) mod ivars;
mod owners;
mod results;
mod slots;
mod summaries;
mod versions;

use held_counts::{HeldCounts, Kind};
use owners::{Owner, Owners};
use planish_ir::{AttrKind, Body, Inst, Module, Symbols, explain, print};
use planish_pass::{ModuleCx, PassError, Registry, Remark, Setting};
use summaries::Summaries;

use crate::model::{erase_call, is_optimizable, make_precise, module_has_arc};

/// Removing a release can show that two loads give one object, and so reveal another pair.
const MAX_ROUNDS: usize = 3;

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let (enabled, summary) = (enabled.clone(), "Remove the reference counts of objects that have another owner");
    registry.module_pass("objc-arc-ownership", summary, move |module: &mut Module, cx: &mut ModuleCx| {
        if enabled.or(true) && module_has_arc(module) {
            cx.exempt_from_check(crate::UNCHECKABLE);
            optimize(module, cx);
        }
        Ok::<(), PassError>(())
    });
}

/// Whether the pass may rely on the counts of `body`, and change them. A coroutine outlives those that its caller holds.
fn has_trackable_counts(symbols: &Symbols, body: &Body) -> bool {
    let has = |kind| symbols.function_attrs(body.function()).has(symbols, kind);
    is_optimizable(symbols, body) && !has(AttrKind::Naked) && !has(AttrKind::PresplitCoroutine)
}

fn optimize(module: &mut Module, cx: &mut ModuleCx) {
    let evidence = cx.alias_evidence;
    let mut candidates = summaries::candidates(module);
    // By function, in the module's order. After the first round, only those that have changed are looked at again.
    let mut functions: Vec<HeldCounts> = Vec::new();
    let mut has_changed = vec![true; module.global_capacity()];
    let mut last_summaries = None;
    for round in 0..MAX_ROUNDS {
        let mut simplified = module.edit_all(|body, symbols| {
            has_changed[body.function().index()]
                && has_trackable_counts(symbols, body)
                && slots::simplify(body, symbols, evidence)
        });
        if round > 0 && !simplified.contains(&true) {
            break;
        }
        let new = module
            .edit_all(|body, symbols| has_changed[body.function().index()].then(|| HeldCounts::new(symbols, body)));
        let mut old = functions.into_iter();
        functions = new.into_iter().filter_map(|new| new.or(old.next())).collect();
        let mut summaries = Summaries::new(module, &functions, candidates.clone());
        if round == 0 && versions::make(module, &functions, &summaries, &candidates, cx) {
            candidates = summaries::candidates(module);
            functions = module.edit_all(|body, symbols| HeldCounts::new(symbols, body));
            summaries = Summaries::new(module, &functions, candidates.clone());
            simplified = vec![true; functions.len()];
            has_changed.resize(module.global_capacity(), true);
        }
        let removals = module.edit_all(|body, symbols| {
            let plan = Plan::new(symbols, body, &functions[summaries.number(body.function())], &summaries);
            let places: Vec<_> = plan.pairs.iter().map(|&release| body.loc(release)).collect();
            let removes_calls = !plan.dead_calls.is_empty();
            plan.apply(body, symbols);
            (body.function(), places, removes_calls)
        });
        for ((function, places, removes_calls), is_simplified) in removals.into_iter().zip(simplified) {
            has_changed[function.index()] = removes_calls || is_simplified;
            cx.count("retain-release pairs eliminated", places.len());
            let Some(body) = module.body(function) else { continue };
            for loc in places {
                cx.remark(Remark::Passed, body, loc, "removed a retain and its release: the object has another owner");
            }
        }
        last_summaries = Some(summaries);
    }
    crate::optimize::erase_empty_pools(module, cx);
    if let Some(summaries) = last_summaries {
        let deferred = module.edit_all(|body, symbols| deferred::defer(body, symbols, &summaries));
        cx.count("retains deferred until a guard fails", deferred.into_iter().sum());
    }
}

/// What to change in one function.
#[derive(Default)]
struct Plan {
    /// The calls to erase.
    dead_calls: Vec<Inst>,
    /// One release of each pair that is erased.
    pairs: Vec<Inst>,
    /// The releases of the counts that others now rely on.
    relied_on: Vec<Inst>,
}

impl Plan {
    fn new(symbols: &Symbols, body: &Body, held_counts: &HeldCounts, summaries: &Summaries) -> Self {
        let mut plan = Self::default();
        if !has_trackable_counts(symbols, body) {
            return plan;
        }
        let owners = Owners { symbols, body, held_counts, borrowed: summaries.borrowed(body.function()) };
        let is_needed = needed_counts(&owners, summaries);
        let mut is_relied_on = vec![false; held_counts.counts.len()];
        let mut rely = |owner| {
            if let Owner::Count(count) = owner {
                is_relied_on[count] = true;
            }
        };
        for site in held_counts.sites.iter().filter(|site| summaries.may_decrement(site, &is_needed)) {
            for (index, held) in site.held.iter().enumerate().filter(|(_, held)| !is_needed[held.count]) {
                owners.keep_alive(held.object, site, Some(index), &mut rely);
            }
            let borrowed = site.callee.map_or(&[][..], |callee| summaries.borrowed(callee));
            for (index, _) in borrowed.iter().enumerate().filter(|(_, is_borrowed)| **is_borrowed) {
                owners.keep_alive(body.operand(site.inst, index), site, None, &mut rely);
            }
        }
        for (number, count) in held_counts.counts.iter().enumerate() {
            if !is_needed[number] {
                if let Some(&release) = count.releases.first() {
                    explain!(body, release, "is removed with its retain: the object has another owner");
                }
                plan.dead_calls.extend(count.retains.iter().chain(&count.releases));
                plan.pairs.extend(count.releases.first());
            } else if is_relied_on[number] {
                plan.relied_on.extend(&count.releases);
            }
        }
        plan
    }

    fn apply(self, body: &mut Body, symbols: &Symbols) {
        // An imprecise release need only follow the uses that this function shows, so a later run would move it.
        for release in self.relied_on {
            explain!(body, release, "must stay where it is: other code relies on its count");
            make_precise(body, symbols, release);
        }
        for call in self.dead_calls {
            erase_call(body, call);
        }
    }
}

/// Which counts must stay. An erased release decrements nothing, so this is an optimistic fixed point.
fn needed_counts(owners: &Owners, summaries: &Summaries) -> Vec<bool> {
    let HeldCounts { counts, sites, .. } = owners.held_counts;
    let mut is_needed: Vec<bool> = counts.iter().map(|count| count.kind != Kind::Pair).collect();
    let mut deferred = vec![Vec::new(); counts.len()];
    let mut decrements = Vec::new();
    for site in sites {
        if summaries.may_decrement(site, &is_needed) {
            decrements.push(site);
        } else if let Some(count) = site.releases {
            deferred[count].push(site);
        }
    }
    while let Some(site) = decrements.pop() {
        for (index, held) in site.held.iter().enumerate() {
            if !is_needed[held.count] && !owners.keep_alive(held.object, site, Some(index), &mut |_| {}) {
                explain!(
                    owners.body,
                    site.inst,
                    "may release `{}`, which has no other owner here",
                    print::value(owners.body, held.object)
                );
                is_needed[held.count] = true;
                decrements.append(&mut deferred[held.count]);
            }
        }
    }
    is_needed
}

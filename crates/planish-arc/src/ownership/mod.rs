//! `objc-arc-ownership`: removes the counts that are never an object's last, looking across functions.
//!
//! The [`ledger`] of a function says which counts it holds at each threat. The [`summaries`] say which calls are no
//! threat after all, and which parameters every caller keeps alive. A count goes if it has another owner
//! ([`owners`]) at every threat that remains. No object dies at a different time. `docs/arc.md` gives the argument.

mod ledger;
mod owners;
mod results;
mod slots;
mod summaries;

use ledger::{Kind, Ledger};
use owners::Owners;
use planish_ir::{AttrKind, Body, Inst, Module, Symbols};
use planish_pass::{ModuleCx, PassError, Registry, Remark, Setting};
use summaries::Summaries;

use crate::model::{IMPRECISE_RELEASE, erase_call, module_has_arc};

/// Removing a release can show that two loads give one object, and so reveal another pair.
const MAX_ROUNDS: usize = 3;

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>) {
    let (enabled, summary) = (enabled.clone(), "Remove the reference counts of objects that have another owner");
    registry.module_pass("objc-arc-ownership", summary, move |module: &mut Module, cx: &mut ModuleCx| {
        if enabled.or(true) && module_has_arc(module) {
            optimize(module, cx);
        }
        Ok::<(), PassError>(())
    });
}

/// Whether `body` may be changed, and runs from its call to its return with its caller waiting.
fn is_open(symbols: &Symbols, body: &Body) -> bool {
    let closed = [AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine];
    !closed.iter().any(|&kind| symbols.function_attrs(body.function()).has(symbols, kind))
}

fn optimize(module: &mut Module, cx: &mut ModuleCx) {
    let candidates = summaries::candidates(module);
    // By function, in the module's order. After the first round, only those that have changed are looked at again.
    let mut ledgers: Vec<Ledger> = Vec::new();
    let mut has_changed = vec![true; module.global_capacity()];
    for round in 0..MAX_ROUNDS {
        let simplified = module.edit_all(|body, symbols| {
            has_changed[body.function().index()] && is_open(symbols, body) && slots::simplify(body, symbols)
        });
        if round > 0 && !simplified.contains(&true) {
            break;
        }
        let new =
            module.edit_all(|body, symbols| has_changed[body.function().index()].then(|| Ledger::new(symbols, body)));
        let mut old = ledgers.into_iter();
        ledgers = new.into_iter().filter_map(|new| new.or(old.next())).collect();
        let summaries = Summaries::new(module, &ledgers, candidates.clone());
        let removals = module.edit_all(|body, symbols| {
            let plan = Plan::new(symbols, body, &ledgers[summaries.number(body.function())], &summaries);
            let places: Vec<_> = plan.pairs.iter().map(|&release| body.loc(release)).collect();
            let removes_calls = !plan.spare.is_empty();
            plan.apply(body, symbols);
            (body.function(), places, removes_calls)
        });
        for ((function, places, removes_calls), is_simplified) in removals.into_iter().zip(simplified) {
            has_changed[function.index()] = removes_calls || is_simplified;
            cx.count("retain-release pairs eliminated", places.len());
            for (body, loc) in module.body(function).into_iter().cycle().zip(places) {
                cx.remark(Remark::Passed, body, loc, "removed a retain and its release: the object has another owner");
            }
        }
    }
    crate::optimize::erase_empty_pools(module, cx);
}

/// What to change in one function.
#[derive(Default)]
struct Plan {
    /// The calls that go.
    spare: Vec<Inst>,
    /// One release of each count that goes.
    pairs: Vec<Inst>,
    /// The releases of the counts that others now rely on.
    relied_on: Vec<Inst>,
}

impl Plan {
    fn new(symbols: &Symbols, body: &Body, ledger: &Ledger, summaries: &Summaries) -> Self {
        let mut plan = Self::default();
        if !is_open(symbols, body) {
            return plan;
        }
        let owners = Owners { symbols, body, ledger, borrowed: summaries.borrowed(body.function()) };
        let is_needed = needed_counts(&owners, summaries);
        let mut is_relied_on = vec![false; ledger.counts.len()];
        let mut rely = |count: usize| is_relied_on[count] = true;
        for site in ledger.sites.iter().filter(|site| summaries.is_threat(site, &is_needed)) {
            for (index, held) in site.held.iter().enumerate().filter(|(_, held)| !is_needed[held.count]) {
                owners.keep_alive(held.object, site, Some(index), &mut rely);
            }
            let borrowed = site.callee.map_or(&[][..], |callee| summaries.borrowed(callee));
            for (index, _) in borrowed.iter().enumerate().filter(|(_, is_borrowed)| **is_borrowed) {
                owners.keep_alive(body.operand(site.inst, index), site, None, &mut rely);
            }
        }
        for (number, count) in ledger.counts.iter().enumerate() {
            if !is_needed[number] {
                plan.spare.extend(count.retains.iter().chain(&count.releases));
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
            body.set_attachment(release, symbols.md_kind(IMPRECISE_RELEASE), None);
        }
        self.spare.into_iter().for_each(|call| erase_call(body, call));
    }
}

/// Which counts must stay. The releases of those that go are no threats, so this starts from as few as it can.
fn needed_counts(owners: &Owners, summaries: &Summaries) -> Vec<bool> {
    let Ledger { counts, sites, .. } = owners.ledger;
    let mut is_needed: Vec<bool> = counts.iter().map(|count| count.kind != Kind::Pair).collect();
    let mut dormant = vec![Vec::new(); counts.len()];
    let mut threats = Vec::new();
    for site in sites {
        if summaries.is_threat(site, &is_needed) {
            threats.push(site);
        } else if let Some(count) = site.releases {
            dormant[count].push(site);
        }
    }
    while let Some(site) = threats.pop() {
        for (index, held) in site.held.iter().enumerate() {
            if !is_needed[held.count] && !owners.keep_alive(held.object, site, Some(index), &mut |_| {}) {
                is_needed[held.count] = true;
                threats.append(&mut dormant[held.count]);
            }
        }
    }
    is_needed
}

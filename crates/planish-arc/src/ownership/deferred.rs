//! Defers a retain until a guard fails.
//!
//! A guarded direct call keeps its message send as a fallback, which may release anything and returns its result
//! retained. That would keep every count around it. Here such a count gets a flag, which says whether it has been taken:
//! a fallback takes it if need be, and a release happens only if it has been. No path makes more calls than before.

use std::rc::Rc;

use planish_ir::{Align, AttrKind, Block, Body, Const, DomTree, Inst, Op, Position, Symbols, Type, Value, explain};
use planish_utils::{Promoter, erase_unreachable_blocks, fold_terminator, insert_if_then, set_branch_weights};
use rustc_hash::{FxHashMap, FxHashSet};

use super::has_trackable_counts;
use super::held_counts::{Count, HeldCounts, Kind, Site};
use super::owners::{Owner, Owners};
use super::summaries::Summaries;
use crate::classes::Send;
use crate::model::{ArcCall, Emitter, erase_call, identity, make_precise};

/// The most places that may have to take one count.
const MAX_TAKERS: usize = 16;
/// How many instructions are looked at to show that a count is held only once.
const MAX_STEPS: usize = 4096;

/// Whether `inst` is the send that remains behind a guard.
pub(super) fn is_fallback(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    body.call(inst).is_some_and(|call| call.info.attrs.has(symbols, AttrKind::Cold))
        && Send::of(symbols, body, inst).is_some()
}

/// Defers what it can in one function, and returns how many counts that is.
pub(super) fn defer(body: &mut Body, symbols: &Symbols, summaries: &Summaries) -> usize {
    if !has_trackable_counts(symbols, body) || !body.calls_in_any_order().any(|call| is_fallback(symbols, body, call)) {
        return 0;
    }
    let held_counts = HeldCounts::new(symbols, body);
    let owners = Owners { symbols, body, held_counts: &held_counts, borrowed: summaries.borrowed(body.function()) };
    let plan = Plan::new(&owners, &held_counts, summaries);
    let deferred = plan.is_deferred.iter().filter(|&&is_deferred| is_deferred).count();
    if deferred > 0 {
        plan.apply(body, symbols, &held_counts);
    }
    deferred
}

struct Plan<'a> {
    /// By count.
    is_deferred: Vec<bool>,
    /// The decrements, each with the counts that have no other owner there, and their objects.
    exposed: Vec<(&'a Site, Vec<(usize, Value)>)>,
    /// The counts that are the other owners.
    relied_on: Vec<usize>,
}

impl<'a> Plan<'a> {
    fn new(owners: &Owners, held_counts: &'a HeldCounts, summaries: &Summaries) -> Self {
        let (symbols, body, HeldCounts { counts, sites, .. }) = (owners.symbols, owners.body, held_counts);
        let is_deferred = counts.iter().map(|count| can_defer(body, count)).collect();
        let mut plan = Plan { is_deferred, exposed: Vec::new(), relied_on: Vec::new() };
        let mut takers = vec![0; counts.len()];
        let is_needed = vec![true; counts.len()];
        for site in sites.iter().filter(|site| summaries.may_decrement(site, &is_needed)) {
            let mut exposed = Vec::new();
            for (index, held) in site.held.iter().enumerate().filter(|(_, held)| plan.is_deferred[held.count]) {
                let mut rely = |owner| {
                    if let Owner::Count(count) = owner {
                        plan.relied_on.push(count);
                    }
                };
                let taken = taken_objects(body, &counts[held.count]);
                if !owners.keep_alive_unless(held.object, site, Some(index), taken, &mut rely) {
                    exposed.push((held.count, held.object));
                    takers[held.count] += 1;
                }
            }
            plan.exposed.push((site, exposed));
        }
        for (is_deferred, takers) in plan.is_deferred.iter_mut().zip(takers) {
            *is_deferred &= takers <= MAX_TAKERS;
        }
        // A deferred release is as rare as a fallback, so this is an optimistic fixed point.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (site, exposed) in &plan.exposed {
                if !is_fallback(symbols, body, site.inst) && !site.releases.is_some_and(|count| plan.is_deferred[count])
                {
                    exposed.iter().for_each(|&(count, _)| has_changed |= std::mem::take(&mut plan.is_deferred[count]));
                }
            }
        }
        plan
    }

    fn apply(self, body: &mut Body, symbols: &Symbols, held_counts: &HeldCounts) {
        for &release in self.relied_on.iter().flat_map(|&count| &held_counts.counts[count].releases) {
            make_precise(body, symbols, release);
        }
        let mut editor = Editor { symbols, flags: FxHashMap::default(), tests: Vec::new() };
        let deferred = || held_counts.counts.iter().enumerate().filter(|&(number, _)| self.is_deferred[number]);
        for (number, count) in deferred() {
            editor.add_flag(body, number, count);
        }
        for (site, exposed) in &self.exposed {
            for &(count, object) in exposed.iter().filter(|&&(count, _)| self.is_deferred[count]) {
                editor.take(body, site.inst, count, object);
            }
        }
        // Last, since a site may name the result of one of these.
        for &retain in deferred().flat_map(|(_, count)| &count.retains) {
            if is_plain(body, retain) {
                erase_call(body, retain);
            }
        }
        editor.finish(body, deferred().map(|(number, _)| number));
    }
}

fn is_plain(body: &Body, retain: Inst) -> bool {
    ArcCall::of(body, retain) == Some(ArcCall::Retain)
}

fn can_defer(body: &Body, count: &Count) -> bool {
    let is_bare = |&call: &Inst| body.operands(call).len() == 2;
    count.kind != Kind::Unknown
        && !count.is_autoreleased
        && count.retains.iter().any(|&retain| is_plain(body, retain))
        // A call in a funclet has a bundle.
        && count.retains.iter().chain(&count.releases).all(is_bare)
        && is_held_once(body, count)
}

/// The objects for which the flag of `count` is certainly set: they come retained, and nothing else starts the count.
fn taken_objects<'a>(body: &Body, count: &'a Count) -> &'a [Inst] {
    let may_be_result = |&retain: &Inst| match body.definition(identity(body, body.operand(retain, 0))) {
        Some((inst, op)) => matches!(op, Op::Phi | Op::Select) || count.results.contains(&inst),
        None => false,
    };
    if count.retains.iter().any(may_be_result) { &[] } else { &count.results }
}

/// Whether `count` always ends before it starts again, so that one flag can stand for it. In a walk along a list, the
/// next node is retained before the last is released.
fn is_held_once(body: &Body, count: &Count) -> bool {
    let starts = || count.retains.iter().chain(&count.results).copied();
    let (mut pending, mut seen): (Vec<Inst>, _) = (starts().collect(), FxHashSet::default());
    for _ in 0..MAX_STEPS {
        let Some(inst) = pending.pop() else { return true };
        let onward = body.targets(inst).filter(|&block| seen.insert(block)).filter_map(|block| body.first_inst(block));
        for next in body.next_inst(inst).into_iter().chain(onward) {
            if starts().any(|start| start == next) {
                return false;
            }
            pending.extend(Some(next).filter(|next| !count.releases.contains(next)));
        }
    }
    false
}

/// Keeps the flags in stack slots, until they are all placed.
struct Editor<'a> {
    symbols: &'a Symbols,
    /// By count.
    flags: FxHashMap<usize, Inst>,
    /// The branches on flags.
    tests: Vec<Inst>,
}

impl Editor<'_> {
    fn add_flag(&mut self, body: &mut Body, number: usize, count: &Count) {
        let (entry, addr_space) = (body.entry(), self.symbols.data_layout().alloca_addr_space());
        let flag = body.at(Position::Start(entry)).alloca(Type::I1, Align::ONE, addr_space);
        // Only a null object can be released without a start.
        body.at(Position::After(flag)).store(Const::FALSE, flag, Align::ONE);
        self.flags.insert(number, flag);
        for &start in count.retains.iter().chain(&count.results) {
            let is_taken = Const::bool(!is_plain(body, start));
            body.before(start).store(is_taken, flag, Align::ONE);
        }
        for &release in &count.releases {
            explain!(body, release, "happens only if a fallback has taken its count");
            let is_taken = body.before(release).load(Type::I1, flag, Align::ONE);
            let end = self.insert_test(body, release, is_taken.into(), [1, 1000]);
            body.move_keeping_metadata(release, Position::Before(end));
        }
    }

    /// Takes `count` before `site`, unless it is taken already.
    fn take(&mut self, body: &mut Body, site: Inst, count: usize, object: Value) {
        // Nothing may come between a lookup and its call.
        let site = Send::of(self.symbols, body, site).and_then(|send| send.lookup.first().copied()).unwrap_or(site);
        let flag = self.flags[&count];
        let is_taken = body.before(site).load(Type::I1, flag, Align::ONE);
        let end = self.insert_test(body, site, is_taken.into(), [1, 1]);
        if let Some(&test) = self.tests.last() {
            body.swap_targets(test);
        }
        Emitter::new(self.symbols).call(body, Position::Before(end), body.loc(site), ArcCall::Retain, &[object]);
        body.before(site).store(Const::TRUE, flag, Align::ONE);
    }

    fn insert_test(&mut self, body: &mut Body, next: Inst, flag: Value, weights: [u64; 2]) -> Inst {
        let head = body.block_of(next);
        let end = insert_if_then(body, next, flag);
        self.tests.push(body.terminator(head));
        set_branch_weights(body, body.terminator(head), &weights);
        end
    }

    fn finish(self, body: &mut Body, counts: impl Iterator<Item = usize>) {
        let mut promoter = Promoter::new(body, Rc::new(DomTree::new(body)));
        for count in counts {
            promoter.promote(body, self.flags[&count], Type::I1);
        }
        let blocks: Vec<Block> = self.tests.iter().map(|&test| body.block_of(test)).collect();
        for block in blocks {
            fold_terminator(body, self.symbols, block);
        }
        erase_unreachable_blocks(body);
        for block in body.blocks().collect::<Vec<_>>() {
            if body.mergeable_predecessor(block).is_some() {
                body.merge_into_predecessor(block);
            }
        }
    }
}

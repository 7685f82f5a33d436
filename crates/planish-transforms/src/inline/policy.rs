//! Which calls are worth inlining.

use planish_analysis::{CallGraph, entry_count};
use planish_ir::{AttrKind, Body, Inst, Op, Symbols, decline, explain};

use super::cost::{INSTRUCTION_COST, InlineCost, inline_cost};
use super::heat::Heat;
use super::threshold::{Threshold, slot_bonus};
use crate::coroutines::is_on_elided_frame;

const HINTED_THRESHOLD: i64 = 325;
const HOT_THRESHOLD: i64 = 3000;
const COLD_THRESHOLD: i64 = 45;
const SIZE_THRESHOLD: i64 = 50;
const MIN_SIZE_THRESHOLD: i64 = 5;
/// Each link of a chain of last calls copies all below it, so their bonus stops this far above the leaves.
const MAX_BONUS_HEIGHT: u32 = 64;
/// A recursive caller pays for its callee's frame at every level.
const MAX_RECURSIVE_FRAME: u64 = 1024;
/// A function that a profile saw entered this often is treated as hinted.
const HOT_ENTRY_COUNT: u64 = 10_000;

/// A call that may be inlined.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    pub(super) call: Inst,
    pub(super) heat: Heat,
    /// How many inlined calls it was copied out of.
    pub(super) depth: u32,
    /// The last of those calls, by its place in the caller's history.
    pub(super) origin: Option<usize>,
}

pub(super) struct Policy<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) graph: &'a CallGraph,
    pub(super) threshold: i64,
    pub(super) is_early: bool,
    pub(super) is_caller_recursive: bool,
}

impl Policy<'_> {
    pub(super) fn is_worthwhile(&self, caller: &Body, site: CallSite, callee: &Body) -> bool {
        let symbols = self.symbols;
        let threshold = self.threshold(caller, site, callee);
        // Reject a large callee unseen. Few instructions are free, unless a constant argument makes them dead.
        let has_constant = caller.operands(site.call).take(callee.args().len()).any(|arg| arg.as_const().is_some());
        let (size, slack) = (callee.inst_count(), if has_constant { 20 } else { 6 });
        if size as i64 > slack * (threshold.least() + threshold.base / 2 + 100) / INSTRUCTION_COST {
            return decline!(caller, site.call, "the callee's {size} instructions are far beyond {threshold}");
        }
        let is_hopeless = |seen: &InlineCost| seen.cost > threshold.least() && seen.cost >= threshold.at_best(seen);
        let Some(estimate) = inline_cost(symbols, caller, site.call, callee, is_hopeless) else {
            return decline!(caller, site.call, "it costs more than {threshold}, or the callee has a dynamic `alloca`");
        };
        // A profile lets far larger callees in, and an interpreter recurses through calls that the graph cannot see.
        let may_recurse = self.is_caller_recursive || site.heat == Heat::Hot;
        if may_recurse && estimate.frame_bytes > MAX_RECURSIVE_FRAME {
            let bytes = estimate.frame_bytes;
            return decline!(
                caller,
                site.call,
                "the caller may be recursive, and its frame would grow by {bytes} bytes"
            );
        }
        let mut limit = threshold.for_callee(&estimate);
        if estimate.cost >= limit && threshold.is_for_speed {
            limit += estimate.split_args().map(|arg| slot_bonus(caller, symbols, site.call, arg)).max().unwrap_or(0);
        }
        explain!(caller, site.call, "it costs {}, against {threshold}, or {limit} with all bonuses", estimate.cost);
        estimate.cost < limit
    }

    fn is_last_call(&self, caller: &Body, site: CallSite, callee: &Body) -> bool {
        let Some(number) = self.graph.number(callee.function()) else { return false };
        // Such a caller hands the code on to each of its own callers, however large it has become.
        let is_copied = self.symbols.own_function(caller).attrs.has(self.symbols, AttrKind::AlwaysInline)
            && self.graph.number(caller.function()).is_some_and(|caller| self.graph.mentions(caller) > 1);
        site.depth == 0
            && !is_copied
            && self.symbols.global(callee.function()).linkage.is_local()
            && self.graph.sole_caller(number) == self.graph.number(caller.function())
            && self.graph.height(number) <= MAX_BONUS_HEIGHT
    }

    fn threshold(&self, caller: &Body, site: CallSite, callee: &Body) -> Threshold {
        let symbols = self.symbols;
        let (ours, theirs) = (symbols.own_function(caller).attrs, symbols.own_function(callee).attrs);
        let block = caller.block_of(site.call);
        let is_dead_end = caller.op(caller.terminator(block)) == Op::Unreachable && block != caller.entry();
        let is_cold = is_dead_end
            || site.heat == Heat::Cold
            || caller.call(site.call).is_some_and(|call| symbols.call_has(&call, AttrKind::Cold));
        let never_runs = entry_count(symbols, caller.function()) == Some(0);
        let is_hinted = theirs.has(symbols, AttrKind::InlineHint)
            || entry_count(symbols, callee.function()) >= Some(HOT_ENTRY_COUNT);
        let base = if is_dead_end {
            self.threshold.min(0)
        } else if ours.has(symbols, AttrKind::MinSize) {
            self.threshold.min(MIN_SIZE_THRESHOLD)
        } else if is_cold || never_runs {
            self.threshold.min(COLD_THRESHOLD)
        } else if site.heat == Heat::Hot && !ours.has(symbols, AttrKind::OptSize) {
            self.threshold.max(HOT_THRESHOLD)
        } else if is_hinted {
            self.threshold.max(HINTED_THRESHOLD)
        } else if ours.has(symbols, AttrKind::OptSize) {
            self.threshold.min(SIZE_THRESHOLD)
        } else {
            self.threshold
        };

        let is_for_size = never_runs
            || self.threshold <= SIZE_THRESHOLD
            || ours.function(symbols).has_any(symbols, &[AttrKind::OptSize, AttrKind::MinSize]);
        Threshold {
            // An early callee will yet shrink, so it is copied only where that adds no code.
            base: if self.is_early { base.min(0) } else { base },
            heat: if is_cold { Heat::Cold } else { site.heat },
            is_for_speed: !is_for_size && !is_dead_end && !self.is_early,
            // Cold code that joins its caller makes that too large to inline where it is hot.
            is_last_call: (is_for_size || !is_cold) && self.is_last_call(caller, site, callee),
            is_on_elided_frame: is_on_elided_frame(caller, symbols, site.call),
        }
    }
}

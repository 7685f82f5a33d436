//! Which calls are worth inlining.

use planish_analysis::{CallGraph, Facts, entry_count, for_each_pointer_use};
use planish_ir::{AttrKind, Body, Inst, Intrinsic, Op, Symbols, decline, explain};

use super::cost::{INSTRUCTION_COST, InlineCost, inline_cost};
use super::heat::Heat;
use crate::coroutines::is_on_elided_frame;

const HINTED_THRESHOLD: i64 = 325;
const COLD_THRESHOLD: i64 = 45;
const SIZE_THRESHOLD: i64 = 50;
const MIN_SIZE_THRESHOLD: i64 = 5;
/// A loop that is left with no call can keep its values in registers, and be vectorized.
const LOOP_BONUS: i64 = 100;
/// One call that is given a stack slot, even a cold one such as a destructor's, keeps all of it in memory.
const SLOT_BONUS: i64 = 75;
/// With its functions inlined, a short-lived coroutine becomes a plain loop.
const FRAME_BONUS: i64 = 225;
/// Inlining the only call of a local function removes the function.
const LAST_CALL_BONUS: i64 = 15_000;
/// Each link of a chain of such calls copies all below it, so the bonus stops this far above the leaves.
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
    pub(super) is_caller_recursive: bool,
}

impl Policy<'_> {
    pub(super) fn is_worthwhile(&self, caller: &Body, site: CallSite, callee: &Body) -> bool {
        let symbols = self.symbols;
        let Threshold { base, is_cold, is_for_speed } = self.threshold(caller, site, callee);
        // Cold code that joins its caller makes that too large to inline where it is hot.
        let is_last_call = !is_cold && self.is_last_call(caller, site, callee);
        let fixed = base
            + if is_last_call { LAST_CALL_BONUS } else { 0 }
            + if is_for_speed && is_on_elided_frame(caller, symbols, site.call) { FRAME_BONUS } else { 0 };
        let is_warm = is_for_speed && !is_cold;
        // All but `frees_slot` can only fall as more of the callee is seen.
        let threshold = |seen: &InlineCost, vector_share: usize, frees_slot: bool| {
            let vector_bonus = match vector_share {
                51.. if is_warm => base * 3 / 2,
                11.. if is_warm => base * 3 / 4,
                _ => 0,
            };
            // A callee without branches merges into the caller's block.
            let straight_bonus = if seen.has_branches { 0 } else { base / 2 + 1 };
            let loop_bonus = if is_warm && site.heat == Heat::InLoop && !seen.has_calls { LOOP_BONUS } else { 0 };
            let slot_bonus = if is_for_speed && frees_slot { SLOT_BONUS } else { 0 };
            (fixed + vector_bonus + straight_bonus + loop_bonus + slot_bonus).max(1)
        };
        let allowed = std::fmt::from_fn(|out| {
            let cold = if is_cold { " for a cold call" } else { "" };
            let last = if is_last_call { " and the bonus of a local function's only call" } else { "" };
            write!(out, "a threshold of {base}{cold}{last}")
        });

        // Reject a large callee unseen. Few instructions are free, unless a constant argument makes them dead.
        let has_constant = caller.operands(site.call).take(callee.args().len()).any(|arg| arg.as_const().is_some());
        let (size, slack) = (callee.inst_count(), if has_constant { 20 } else { 6 });
        if size as i64 > slack * (fixed + base / 2 + 100) / INSTRUCTION_COST {
            return decline!(caller, site.call, "the callee's {size} instructions are far beyond {allowed}");
        }
        let is_hopeless = |seen: &InlineCost| {
            seen.cost > fixed
                && seen.cost >= threshold(seen, if seen.vectors > 0 { 100 } else { 0 }, seen.is_given_slot())
        };
        let Some(estimate) = inline_cost(symbols, caller, site.call, callee, is_hopeless) else {
            return decline!(caller, site.call, "it costs more than {allowed}, or the callee has a dynamic `alloca`");
        };
        if self.is_caller_recursive && estimate.frame_bytes > MAX_RECURSIVE_FRAME {
            let bytes = estimate.frame_bytes;
            return decline!(caller, site.call, "a recursive caller's frame would grow by {bytes} bytes");
        }
        let vector_share = 100 * estimate.vectors / estimate.instructions.max(1);
        let mut limit = threshold(&estimate, vector_share, false);
        if estimate.cost >= limit {
            let frees_slot = estimate.split_args().any(|arg| is_pinned_only_by(caller, symbols, site.call, arg));
            limit = threshold(&estimate, vector_share, frees_slot);
        }
        explain!(caller, site.call, "it costs {}, against {allowed}, or {limit} with all bonuses", estimate.cost);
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
        let is_marked_cold = caller.call(site.call).is_some_and(|call| symbols.call_has(&call, AttrKind::Cold));
        let is_hinted = theirs.has(symbols, AttrKind::InlineHint)
            || entry_count(symbols, callee.function()) >= Some(HOT_ENTRY_COUNT);
        let is_for_speed = self.threshold > SIZE_THRESHOLD
            && !ours.function(symbols).has_any(symbols, &[AttrKind::OptSize, AttrKind::MinSize]);
        let at_most = |ceiling: i64| Threshold { base: self.threshold.min(ceiling), is_cold: false, is_for_speed };
        let block = caller.block_of(site.call);
        if caller.op(caller.terminator(block)) == Op::Unreachable && block != caller.entry() {
            return Threshold { is_cold: true, is_for_speed: false, ..at_most(0) };
        }
        if ours.has(symbols, AttrKind::MinSize) {
            return at_most(MIN_SIZE_THRESHOLD);
        }
        if site.heat == Heat::Cold || is_marked_cold {
            // Where size is all, one copy of the code is still better than a copy and a call.
            return Threshold { is_cold: is_for_speed, ..at_most(COLD_THRESHOLD) };
        }
        if entry_count(symbols, caller.function()) == Some(0) {
            return Threshold { is_for_speed: false, ..at_most(COLD_THRESHOLD) };
        }
        let mut threshold = at_most(if ours.has(symbols, AttrKind::OptSize) { SIZE_THRESHOLD } else { i64::MAX });
        if is_hinted {
            threshold.base = self.threshold.max(HINTED_THRESHOLD);
        }
        threshold
    }
}

/// Whether argument `index` of `call` is in a slot that SROA could split, were it not for calls of the same function.
fn is_pinned_only_by(caller: &Body, symbols: &Symbols, call: Inst, index: usize) -> bool {
    let address = Facts::new(symbols, caller).base_and_offset(caller.operand(call, index));
    let Some(slot) = address.and_then(|it| it.base.as_inst()).filter(|&base| caller.is_static_slot(base)) else {
        return false;
    };
    let (callee, mut is_pinned, mut is_accessed) = (caller.call(call).map(|call| call.callee), false, false);
    let saw_all = for_each_pointer_use(symbols, caller, slot.into(), |operand, captured| {
        use Intrinsic as I;
        let user = operand.user;
        is_accessed |= caller.op(user).access().is_some();
        is_pinned |= match (caller.call(user), caller.intrinsic(user)) {
            (_, Some(I::LIFETIME_START | I::LIFETIME_END | I::MEMCPY | I::MEMMOVE | I::MEMSET)) => false,
            (Some(other), _) => Some(other.callee) != callee,
            (None, _) => !captured.is_empty(),
        };
    });
    saw_all && is_accessed && !is_pinned
}

/// What a call may cost, before the bonuses that depend on what is left of the callee.
struct Threshold {
    base: i64,
    is_cold: bool,
    /// Whether the code may grow in order to run faster.
    is_for_speed: bool,
}

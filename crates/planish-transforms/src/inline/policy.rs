//! Which calls are worth inlining.

use planish_analysis::{CallGraph, entry_count};
use planish_ir::{AttrKind, Block, BlockMap, Body, DomTree, Inst, Op, Symbols, decline, explain};

use super::cost::{INSTRUCTION_COST, inline_cost};
use planish_utils::branch_weights;

const HINTED_THRESHOLD: i64 = 325;
const COLD_THRESHOLD: i64 = 45;
const SIZE_THRESHOLD: i64 = 50;
const MIN_SIZE_THRESHOLD: i64 = 5;
/// Inlining the only call of a local function removes the function.
const LAST_CALL_BONUS: i64 = 15_000;
/// Each link of a chain of such calls copies all below it, so the bonus stops this far above the leaves.
const MAX_BONUS_HEIGHT: u32 = 64;
/// A recursive caller pays for its callee's frame at every level.
const MAX_RECURSIVE_FRAME: u64 = 1024;
/// An edge taken less than once in this many times is cold.
const COLD_ODDS: u64 = 50;
/// A function that a profile saw entered this often is treated as hinted.
const HOT_ENTRY_COUNT: u64 = 10_000;

/// A call that may be inlined.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    pub(super) call: Inst,
    pub(super) is_cold: bool,
    /// How many inlined calls it was copied out of.
    pub(super) depth: u32,
    /// The last of those calls, by its place in the caller's history.
    pub(super) origin: Option<usize>,
}

/// The blocks that only exceptions, unlikely branches or a coming abort lead to.
pub(super) fn cold_blocks(body: &Body, dom: &DomTree) -> BlockMap<bool> {
    let mut is_cold = BlockMap::filled(body, true);
    is_cold[body.entry()] = false;
    for &block in dom.reverse_postorder(body) {
        is_cold[block] |= is_exceptional(body, block);
        if is_cold[block] {
            continue;
        }
        let weights = branch_weights(body, body.terminator(block));
        let total: u64 = weights.iter().flatten().sum();
        for (edge, target) in body.successors(block).enumerate() {
            let is_rare =
                weights.as_ref().and_then(|weights| weights.get(edge)).is_some_and(|weight| weight * COLD_ODDS < total);
            is_cold[target] &= is_rare;
        }
    }
    is_cold
}

pub(super) fn is_exceptional(body: &Body, block: Block) -> bool {
    block != body.entry()
        && (matches!(body.op(body.terminator(block)), Op::Unreachable | Op::Resume)
            || body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad()))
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
        let is_last_call = site.depth == 0
            && symbols.global(callee.function()).linkage.is_local()
            && self.graph.number(callee.function()).is_some_and(|number| {
                self.graph.mentions(number) == 1 && self.graph.height(number) <= MAX_BONUS_HEIGHT
            });
        let threshold = self.threshold(caller, site, callee);
        let bonus = if is_last_call { LAST_CALL_BONUS } else { 0 };
        // A callee without branches merges into the caller's block, and gets a bonus of half the threshold.
        let limit = threshold + threshold / 2 + bonus;
        let allowed = std::fmt::from_fn(|out| {
            let cold = if site.is_cold { " for a cold call" } else { "" };
            let last = if is_last_call { " and the bonus of a local function's only call" } else { "" };
            write!(out, "a threshold of {threshold}{cold}{last}")
        });
        // Reject a large callee unseen. Few instructions are free, unless a constant argument makes them dead.
        let has_constant = caller.operands(site.call).take(callee.args().len()).any(|arg| arg.as_const().is_some());
        let slack = if has_constant { 20 } else { 4 };
        let size = callee.inst_count();
        if size as i64 > slack * (limit + 100) / INSTRUCTION_COST {
            return decline!(caller, site.call, "the callee's {size} instructions are far beyond {allowed}");
        }
        let Some(estimate) = inline_cost(symbols, caller, site.call, callee, limit) else {
            return decline!(
                caller,
                site.call,
                "it costs more than {limit}, which is the most for {allowed}, or the callee has a dynamic `alloca`"
            );
        };
        explain!(caller, site.call, "it costs {}, against {allowed}", estimate.cost);
        if self.is_caller_recursive && estimate.frame_bytes > MAX_RECURSIVE_FRAME {
            return decline!(
                caller,
                site.call,
                "a recursive caller's frame would grow by {} bytes",
                estimate.frame_bytes
            );
        }
        !estimate.has_branches || estimate.cost < threshold.max(1) + bonus
    }

    fn threshold(&self, caller: &Body, site: CallSite, callee: &Body) -> i64 {
        let symbols = self.symbols;
        let (ours, theirs) = (symbols.own_function(caller).attrs, symbols.own_function(callee).attrs);
        let is_marked_cold = caller.call(site.call).is_some_and(|call| symbols.call_has(&call, AttrKind::Cold));
        let is_hinted = theirs.has(symbols, AttrKind::InlineHint)
            || entry_count(symbols, callee.function()) >= Some(HOT_ENTRY_COUNT);
        let block = caller.block_of(site.call);
        let ceiling = if caller.op(caller.terminator(block)) == Op::Unreachable && block != caller.entry() {
            0
        } else if ours.has(symbols, AttrKind::MinSize) {
            MIN_SIZE_THRESHOLD
        } else if site.is_cold || is_marked_cold || entry_count(symbols, caller.function()) == Some(0) {
            COLD_THRESHOLD
        } else if is_hinted {
            return self.threshold.max(HINTED_THRESHOLD);
        } else if ours.has(symbols, AttrKind::OptSize) {
            SIZE_THRESHOLD
        } else {
            i64::MAX
        };
        self.threshold.min(ceiling)
    }
}

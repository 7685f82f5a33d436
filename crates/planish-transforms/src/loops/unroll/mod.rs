//! `loop-unroll` and `loop-unroll-full`: which innermost loops to unroll, and how far. [`copy`] does it.

mod copy;
mod defer;
mod peel;
mod simulate;
pub(super) mod split;
mod threshold;

use planish_analysis::{Analyses, ExitCount, Expr, Induction, Loop, LoopHints, Loops};
use planish_ir::{Block, Body, CastOp, DomTree, Inst, Intrinsic, Op, Symbols, decline, explain, print};
use planish_pass::{FunctionCx, FunctionPass, Params};
use planish_target::cost;

use copy::Unroller;
use peel::Peeling;
use planish_utils::can_clone_inst;
use planish_utils::loops::{
    Expander, LcssaUpdater, LoopProfile, code_size, insts_of, optimizes_for_size, simplified_loops,
};

/// Unrolling a loop fully may make its parent innermost, for the next round.
const MAX_ROUNDS: usize = 3;
/// The largest result when the source asks for unrolling.
const MAX_REQUESTED_SIZE: u64 = 16 * 1024;
const MAX_UNROLL_FACTOR: u64 = 4;
/// The most that the trip count may cost to compute for runtime unrolling.
const MAX_COUNT_COST: u32 = 8;
/// The largest trip count for full unrolling, if it is only an upper bound.
const MAX_UPPER_BOUND: u64 = 8;
/// The most work that is simulated to see what full unrolling would leave.
const MAX_SIMULATED_SIZE: u64 = 2048;
/// How far over the limit that may be, in a loop of how many iterations at most.
const MAX_BOOST: u64 = 4;
const MAX_BOOSTED_ITERATIONS: u64 = 10;
/// A loop over a stack slot of at most this many elements may be twice as large.
const MAX_SLOT_ITERATIONS: u64 = 4;

pub(super) struct Unroll {
    /// The largest result of unrolling a loop fully.
    max_size: u64,
    max_iterations: u64,
    /// Whether to unroll fully a short loop whose count is only bounded.
    bounded: bool,
    /// Whether to unroll partially a loop with a constant trip count, and one whose count is known only at run time.
    partial: bool,
    runtime: bool,
    peels: bool,
    /// Whether partial and runtime unrolling are off, whatever the source asks.
    is_full_only: bool,
}

impl Unroll {
    const FULL: Self = Self {
        max_size: 150,
        max_iterations: u64::MAX,
        bounded: false,
        partial: false,
        runtime: false,
        peels: true,
        is_full_only: true,
    };

    /// `loop-unroll-full`, whose only parameter is the level.
    pub(super) fn parse_full(params: &mut Params<'_>) -> Result<Self, String> {
        let [.., is_o3] = ["O0", "O1", "O2", "O3"].map(|level| params.switch(level) == Some(true));
        Ok(Self { max_size: if is_o3 { 2 * Self::FULL.max_size } else { Self::FULL.max_size }, ..Self::FULL })
    }

    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        let Self { max_size, .. } = Self::parse_full(params)?;
        if params.switch("profile-peeling") == Some(true) {
            return Err("loops are never peeled by their profiles: leave this parameter out".to_owned());
        }
        Ok(Self {
            max_size,
            max_iterations: params.value("full-unroll-max")?.unwrap_or(u64::MAX),
            bounded: params.switch("upperbound").unwrap_or(false),
            partial: params.switch("partial").unwrap_or(true),
            runtime: params.switch("runtime").unwrap_or(true),
            peels: params.switch("peeling").unwrap_or(true),
            is_full_only: false,
        })
    }
}

/// A loop, as it was before any edit.
struct LoopParts {
    of: Loop,
    preheader: Block,
    latch: Block,
    /// The header comes first.
    blocks: Vec<Block>,
    exits: Vec<ExitCount>,
    hints: LoopHints,
    profile: Option<LoopProfile>,
}

/// What decides how far a loop is unrolled.
struct Estimate<'a> {
    blocks: &'a [Block],
    hints: LoopHints,
    /// The value of `llvm.loop.unroll.count`.
    requested_count: Option<u64>,
    is_requested: bool,
    /// The maximum trip count, and whether an exit has exactly that count.
    iterations: u64,
    is_constant: bool,
    size: u64,
    for_size: bool,
}

enum Strategy {
    /// One copy for each iteration that there can be.
    Full(u64),
    /// A few copies before the loop.
    Peel(Peeling),
    /// This many copies with no tests between them, in a loop whose trip count is a multiple of that.
    Evenly(u64),
    /// A loop of this many copies with no tests between them, which leaves the last few iterations to the original.
    Partial { copies: u64, backedges: Expr },
}

impl FunctionPass for Unroll {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let symbols = cx.symbols;
        for _ in 0..MAX_ROUNDS {
            let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
            let dom = cx.analysis::<DomTree>(body);
            let innermost = loops.all().filter(|&of| loops.is_innermost(body, of));
            for of in loops.all().filter(|&of| body.is_explaining() && !loops.is_innermost(body, of)) {
                explain!(body, loops.header(body, of), "loop not unrolled while it holds another loop");
            }
            let mut plans: Vec<(LoopParts, Strategy)> =
                innermost.filter_map(|of| self.plan(body, &cx.analyses, &dom, &loops, of)).collect();
            if self.is_full_only {
                for (parts, _) in plans.extract_if(.., |(parts, strategy)| {
                    defer::is_better_vectorized(body, cx, &dom, &loops, parts, strategy)
                }) {
                    explain!(body, parts.blocks[0], "loop not unrolled: it is left for the vectorizer");
                }
            }
            if plans.is_empty() {
                return;
            }
            // Expand the trip counts before forming LCSSA, so that it covers their operands too.
            let (mut full, mut peeled, mut even, mut partial) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (parts, strategy) in &plans {
                match strategy {
                    Strategy::Full(iterations) => {
                        explain!(body, parts.blocks[0], "loop unrolled fully, into {iterations} copies");
                        full.push((parts, *iterations));
                    }
                    Strategy::Peel(peeling) => {
                        explain!(body, parts.blocks[0], "loop peeled, as its first iterations differ from the rest");
                        peeled.push((parts, peeling));
                    }
                    Strategy::Evenly(copies) => {
                        explain!(body, parts.blocks[0], "loop unrolled by {copies}, with no remainder");
                        even.push((parts, *copies));
                    }
                    Strategy::Partial { copies, backedges } => {
                        explain!(body, parts.blocks[0], "loop unrolled by {copies}");
                        // These rounds stop short of the original's last iteration.
                        let rounds = backedges.resize(backedges.width().max(32), false).frozen().udiv(*copies);
                        let expander = &mut Expander::new(symbols, body.terminator(parts.preheader));
                        partial.push((parts, *copies, copy::count_rounds(body, expander, &rounds)));
                    }
                }
            }
            let is_nested = full.iter().any(|(parts, _)| loops.depth(body, parts.of) > 1);
            let (mut lcssa, mut unroller) = (LcssaUpdater::new(dom), Unroller::new(symbols));
            for (parts, _) in &full {
                lcssa.close(body, &loops, parts.of);
            }
            for (parts, _) in &peeled {
                lcssa.close(body, &loops, parts.of);
            }
            for &(parts, peeling) in &peeled {
                unroller.peel(body, parts, peeling);
            }
            for &(parts, copies) in &even {
                unroller.unroll_evenly(body, parts, copies);
            }
            for &(parts, copies, rounds) in &partial {
                unroller.unroll_partially(body, parts, copies, rounds);
            }
            for &(parts, iterations) in &full {
                unroller.unroll_fully(body, parts, iterations);
            }
            unroller.clean_up(body, lcssa);
            if !self.is_full_only {
                body.request_cleanup();
            }
            cx.count("loops unrolled fully", full.len());
            cx.count("loops peeled", peeled.len());
            cx.count("loops unrolled in part", even.len() + partial.len());
            if !is_nested {
                return;
            }
        }
    }
}

impl Unroll {
    fn plan(
        &self,
        body: &Body,
        analyses: &Analyses<'_>,
        dom: &DomTree,
        loops: &Loops,
        of: Loop,
    ) -> Option<(LoopParts, Strategy)> {
        let symbols = analyses.symbols;
        let (hints, blocks) = (LoopHints::of(body, loops, of), loops.blocks(body, of));
        let requested_count = hints.number(symbols, "llvm.loop.unroll.count").filter(|&count| count > 0);
        let is_requested = requested_count.is_some()
            || ["llvm.loop.unroll.full", "llvm.loop.unroll.enable"].iter().any(|name| hints.has(symbols, name));
        let is_refused = requested_count == Some(1)
            || hints.has(symbols, "llvm.loop.unroll.disable")
            || !is_requested && hints.has(symbols, "llvm.loop.disable_nonforced");
        let header = blocks[0];
        if is_refused {
            return decline!(body, header, "loop not unrolled: a pragma or an earlier pass forbids it");
        }
        let Some(induction) = Induction::new(symbols, body, dom, loops, of) else {
            return decline!(body, header, "loop not unrolled: it has no preheader, or several latches");
        };
        let iterations = induction.max_backedge_count().map_or(u64::MAX, |count| count.saturating_add(1));
        let is_constant = induction.exits().iter().any(|exit| exit.count.as_u64() == Some(iterations - 1));
        let profile = LoopProfile::of(body, analyses, induction.preheader(), header);
        let for_size = optimizes_for_size(body, symbols) || profile.is_some_and(|profile| profile.is_cold);
        let size = code_size(body, blocks).max(1);

        let estimate =
            Estimate { blocks, hints, requested_count, is_requested, iterations, is_constant, size, for_size };
        let strategy = if iterations == 1 || self.can_unroll_fully(body, symbols, &induction, &estimate) {
            Strategy::Full(iterations)
        } else if self.peels
            && !for_size
            && let Some(peeling) = Peeling::of(body, &induction, blocks, size)
        {
            Strategy::Peel(peeling)
        } else {
            if self.is_full_only {
                return None;
            }
            if !is_requested && profile.is_some_and(|profile| profile.trip_count <= MAX_UNROLL_FACTOR) {
                return decline!(body, header, "loop not unrolled in part: by the profile, it has too few iterations");
            }
            let copies = self.unroll_factor(body, symbols, &estimate)?;
            let Some(backedges) =
                induction.backedge_count().filter(|count| is_requested || count.cost() <= MAX_COUNT_COST)
            else {
                return decline!(
                    body,
                    header,
                    "loop not unrolled in part: its trip count is unknown, or costly to compute"
                );
            };
            let ends_at_latch = matches!(induction.exits(), [only] if only.source == induction.latch());
            if ends_at_latch && backedges.as_u64().is_some_and(|count| count % copies == copies - 1) {
                Strategy::Evenly(copies)
            } else {
                Strategy::Partial { copies, backedges }
            }
        };
        // `llvm.is.constant` is convergent so that its result stays with its own operand, but C code relies on full
        // unrolling to make it true.
        let can_copy = |inst| {
            can_clone_inst(body, symbols, inst)
                || matches!(strategy, Strategy::Full(_)) && body.intrinsic(inst) == Some(Intrinsic::IS_CONSTANT)
        };
        if iterations != 1
            && let Some(inst) = insts_of(body, blocks).find(|&inst| !can_copy(inst))
        {
            return decline!(body, header, "loop not unrolled: {} cannot be copied", print::quoted(body, inst));
        }
        let (preheader, latch, exits) = (induction.preheader(), induction.latch(), induction.exits().to_vec());
        Some((LoopParts { of, preheader, latch, blocks: blocks.to_vec(), exits, hints, profile }, strategy))
    }

    fn can_unroll_fully(
        &self,
        body: &Body,
        symbols: &Symbols,
        induction: &Induction<'_>,
        estimate: &Estimate<'_>,
    ) -> bool {
        let Estimate { blocks, requested_count, is_requested, iterations, is_constant, size, for_size, .. } = *estimate;
        let limit = match (is_requested, for_size) {
            (true, _) => MAX_REQUESTED_SIZE,
            (false, true) => size,
            (false, false)
                if is_constant
                    && iterations <= MAX_SLOT_ITERATIONS
                    && indexes_small_slot(body, induction, blocks, iterations) =>
            {
                2 * self.max_size
            }
            (false, false) => self.max_size,
        };
        let is_known = is_constant || (self.bounded || is_requested) && iterations <= MAX_UPPER_BOUND;
        if !is_known {
            return decline!(body, blocks[0], "loop not unrolled fully: its trip count is not a constant");
        }
        let max_iterations = limit.min(self.max_iterations).min(requested_count.unwrap_or(u64::MAX));
        if iterations > max_iterations {
            return decline!(
                body,
                blocks[0],
                "loop not unrolled fully: it has {iterations} iterations, and the limit is {max_iterations}"
            );
        }
        let unrolled = size.saturating_sub(folded_size(body, induction, blocks)).max(1) * iterations;
        let simplifies_enough = || {
            // As in LLVM, a short loop may be as many times over the limit as it gets faster.
            let (rolled, boost) = (size * iterations, if iterations <= MAX_BOOSTED_ITERATIONS { MAX_BOOST } else { 1 });
            let allowed = (limit * rolled).isqrt().clamp(limit, boost * limit);
            !for_size
                && rolled <= MAX_SIMULATED_SIZE
                && simulate::unrolled_size(body, symbols, induction, blocks, iterations, allowed).is_some()
        };
        if unrolled > limit && !simplifies_enough() || blocks.len() as u64 * iterations > MAX_REQUESTED_SIZE {
            return decline!(
                body,
                blocks[0],
                "loop not unrolled fully: its size would be {unrolled}, and the limit is {limit}"
            );
        }
        true
    }

    /// How many copies of the body partial or runtime unrolling should make, if any.
    fn unroll_factor(&self, body: &Body, symbols: &Symbols, estimate: &Estimate<'_>) -> Option<u64> {
        let Estimate { blocks, hints, requested_count, iterations, is_constant, size, for_size, .. } = *estimate;
        let is_allowed = match is_constant {
            true => self.partial,
            false => self.runtime && !hints.has(symbols, "llvm.loop.unroll.runtime.disable"),
        };
        // The copies share one test and branch.
        let max_size = cost::max_partially_unrolled_size(symbols, body.function());
        let fitting = (max_size / size.saturating_sub(2).max(1)).min(MAX_UNROLL_FACTOR);
        let objection = || match () {
            _ if !is_allowed => Some("a pragma or a parameter of the pass forbids it"),
            _ if fitting < 2 => Some("it is large enough for its test and branch to matter little"),
            _ if for_size => Some("the function is optimized for size, or the loop is cold"),
            _ if iterations <= 4 * MAX_UNROLL_FACTOR => Some("it has too few iterations"),
            _ if hints.has(symbols, "llvm.loop.isvectorized") => Some("it has been vectorized"),
            _ if has_call(body, blocks) => Some("it has a call"),
            _ => None,
        };
        match requested_count {
            Some(count) if size.saturating_mul(count) <= MAX_REQUESTED_SIZE => Some(count),
            None if objection().is_none() => Some(1 << fitting.ilog2()),
            None if hints.has(symbols, "llvm.loop.unroll.enable") && 2 * size <= MAX_REQUESTED_SIZE => Some(2),
            _ => decline!(
                body,
                blocks[0],
                "loop not unrolled in part: {}",
                objection().unwrap_or("the count that is asked for is too large")
            ),
        }
    }
}

/// Whether the loop reads its way through most of a stack slot, as of `for (dx, dy) in [(0, 1), (1, 0)]`. Once it is
/// unrolled, `sroa` can put the elements in registers, and they are often constants.
fn indexes_small_slot(body: &Body, induction: &Induction<'_>, blocks: &[Block], iterations: u64) -> bool {
    let covers_slot = |load: Inst| {
        let address = induction.recurrence(body.operand(load, 0))?;
        let (slot, stride) = (address.start.base()?.as_inst()?, address.stride()?.unsigned_abs());
        address.start.without_base().as_i64().filter(|_| body.is_static_slot(slot))?;
        Some(body.slot_size(slot)? <= stride.checked_mul(2 * iterations)?)
    };
    insts_of(body, blocks).any(|inst| matches!(body.op(inst), Op::Load(_)) && covers_slot(inst) == Some(true))
}

/// Whether `blocks` call anything but intrinsics.
fn has_call(body: &Body, blocks: &[Block]) -> bool {
    insts_of(body, blocks).any(|inst| body.op(inst).call_info().is_some() && body.intrinsic(inst).is_none())
}

/// How much of an iteration becomes constant once its number is known.
fn folded_size(body: &Body, induction: &Induction<'_>, blocks: &[Block]) -> u64 {
    let is_constant = |inst: Inst| {
        matches!(body.op(inst), Op::Binary(_) | Op::Cast(CastOp::ZExt | CastOp::SExt))
            && induction
                .recurrence(inst)
                .is_some_and(|recurrence| recurrence.start.as_u64().and(recurrence.step.as_u64()).is_some())
    };
    let tests = induction.exits().iter().filter(|exit| exit.is_exact && exit.count.as_u64().is_some()).count();
    (insts_of(body, blocks).filter(|&inst| is_constant(inst)).count() + 2 * tests) as u64
}

//! `loop-unroll` and `loop-unroll-full`: which innermost loops to unroll, and how far. [`copy`] does it.

mod copy;
mod defer;
mod peel;

use planish_analysis::{ExitCount, Expr, Induction, Loop, LoopHints, Loops};
use planish_ir::{Block, Body, CastOp, DomTree, Inst, Intrinsic, Op, Symbols};
use planish_pass::{FunctionCx, FunctionPass, Params};

use copy::Unroller;
use planish_utils::can_clone_inst;
use planish_utils::loops::{LcssaUpdater, code_size, insts_of, optimizes_for_size, simplified_loops};

/// Each round may make the loops around the last one's innermost.
const MAX_ROUNDS: usize = 3;
/// The largest result when the source asks for unrolling.
const MAX_REQUESTED_SIZE: u64 = 16 * 1024;
/// A loop is repeated only while it stays this small, as then its test and branch are much of its time.
const MAX_REPEATED_SIZE: u64 = 28;
const MAX_REPEATS: u64 = 4;
/// What the count of a repeated loop may cost to compute.
const MAX_COUNT_COST: u32 = 8;

pub(super) struct Unroll {
    /// The largest result of unrolling a loop fully.
    max_size: u64,
    max_iterations: u64,
    /// Whether to unroll fully a short loop whose count is only bounded.
    bounded: bool,
    /// Whether to repeat the body of a loop with a constant count, and of one with any other.
    partial: bool,
    runtime: bool,
    peels: bool,
    /// Whether no loop is repeated, whatever the source asks.
    is_full_only: bool,
}

impl Unroll {
    pub(super) const FULL: Self = Self {
        max_size: 150,
        max_iterations: u64::MAX,
        bounded: false,
        partial: false,
        runtime: false,
        peels: true,
        is_full_only: true,
    };

    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        let [.., is_eager] = ["O0", "O1", "O2", "O3"].map(|level| params.switch(level) == Some(true));
        if params.switch("profile-peeling") == Some(true) {
            return Err("loops are never peeled by their profiles: leave this parameter out".to_owned());
        }
        Ok(Self {
            max_size: if is_eager { 2 * Self::FULL.max_size } else { Self::FULL.max_size },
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
struct Shape {
    of: Loop,
    preheader: Block,
    latch: Block,
    /// The header comes first.
    blocks: Vec<Block>,
    exits: Vec<ExitCount>,
    hints: LoopHints,
}

enum Choice {
    /// One copy for each iteration that there can be.
    Full(u64),
    /// One copy before the loop, which then has these results for these comparisons.
    Peel(Vec<(Inst, bool)>),
    /// A loop of this many copies with no tests between them, which leaves the last few iterations to the original.
    Repeat { copies: u64, backedges: Expr },
}

impl FunctionPass for Unroll {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let symbols = cx.symbols;
        for _ in 0..MAX_ROUNDS {
            let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
            let dom = cx.analysis::<DomTree>(body);
            let innermost = loops.all().filter(|&of| loops.is_innermost(body, of));
            let mut plans: Vec<(Shape, Choice)> =
                innermost.filter_map(|of| self.plan(body, symbols, &dom, &loops, of)).collect();
            if self.is_full_only {
                plans.retain(|(shape, choice)| !defer::is_better_vectorized(body, cx, &dom, &loops, shape, choice));
            }
            if plans.is_empty() {
                return;
            }
            // The counts come first, so that closing the loops reaches the values in them too.
            let (mut full, mut peeled, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
            for (shape, choice) in &plans {
                match choice {
                    Choice::Full(iterations) => full.push((shape, *iterations)),
                    Choice::Peel(decided) => peeled.push((shape, decided)),
                    Choice::Repeat { copies, backedges } => {
                        repeated.push((shape, *copies, copy::count_rounds(body, symbols, shape, *copies, backedges)));
                    }
                }
            }
            let is_nested = full.iter().any(|(shape, _)| loops.depth(body, shape.of) > 1);
            let (mut closer, mut unroller) = (LcssaUpdater::new(dom), Unroller::new(symbols));
            full.iter().for_each(|(shape, _)| closer.close(body, &loops, shape.of));
            peeled.iter().for_each(|(shape, _)| closer.close(body, &loops, shape.of));
            peeled.iter().for_each(|&(shape, decided)| unroller.peel(body, shape, decided));
            repeated.iter().for_each(|&(shape, copies, rounds)| unroller.repeat(body, shape, copies, rounds));
            full.iter().for_each(|&(shape, iterations)| unroller.flatten(body, shape, iterations));
            unroller.tidy(body, closer);
            cx.count("loops unrolled fully", full.len());
            cx.count("loops peeled", peeled.len());
            cx.count("loops unrolled in part", repeated.len());
            if !is_nested {
                return;
            }
        }
    }
}

impl Unroll {
    fn plan(&self, body: &Body, symbols: &Symbols, dom: &DomTree, loops: &Loops, of: Loop) -> Option<(Shape, Choice)> {
        let (hints, blocks) = (LoopHints::of(body, loops, of), loops.blocks(body, of));
        let asked = hints.number(symbols, "llvm.loop.unroll.count").filter(|&count| count > 0);
        let is_requested = asked.is_some()
            || ["llvm.loop.unroll.full", "llvm.loop.unroll.enable"].iter().any(|name| hints.has(symbols, name));
        let is_refused = asked == Some(1)
            || hints.has(symbols, "llvm.loop.unroll.disable")
            || !is_requested && hints.has(symbols, "llvm.loop.disable_nonforced");
        let induction = Induction::new(symbols, body, dom, loops, of).filter(|_| !is_refused)?;
        let iterations = induction.max_backedge_count().map_or(u64::MAX, |count| count.saturating_add(1));
        let is_constant = induction.exits().iter().any(|exit| exit.count.as_u64() == Some(iterations - 1));
        let (size, for_size) = (code_size(body, blocks).max(1), optimizes_for_size(body, symbols));

        let fits_fully = || {
            let limit = match (is_requested, for_size) {
                (true, _) => MAX_REQUESTED_SIZE,
                (false, true) => size,
                (false, false) => self.max_size,
            };
            let is_known = is_constant || (self.bounded || is_requested) && iterations <= 8;
            is_known
                && iterations <= limit.min(self.max_iterations).min(asked.unwrap_or(u64::MAX))
                && size.saturating_sub(folded_size(body, &induction, blocks)).max(1) * iterations <= limit
                && blocks.len() as u64 * iterations <= MAX_REQUESTED_SIZE
        };
        let choice = if iterations == 1 || fits_fully() {
            Choice::Full(iterations)
        } else if self.peels
            && !for_size
            && let Some(decided) = peel::decided_later(body, &induction, blocks, size)
        {
            Choice::Peel(decided)
        } else {
            let is_allowed = match is_constant {
                true => self.partial,
                false => self.runtime && !hints.has(symbols, "llvm.loop.unroll.runtime.disable"),
            };
            let is_worthwhile = || {
                !for_size
                    && iterations > 4 * MAX_REPEATS
                    && !hints.has(symbols, "llvm.loop.isvectorized")
                    && !has_call(body, blocks)
            };
            // The copies share one test and branch.
            let fitting = (MAX_REPEATED_SIZE / size.saturating_sub(2).max(1)).min(MAX_REPEATS);
            let copies = match asked {
                _ if self.is_full_only => return None,
                Some(count) if size.saturating_mul(count) <= MAX_REQUESTED_SIZE => count,
                None if is_allowed && fitting >= 2 && is_worthwhile() => 1 << fitting.ilog2(),
                None if hints.has(symbols, "llvm.loop.unroll.enable") && 2 * size <= MAX_REQUESTED_SIZE => 2,
                _ => return None,
            };
            let backedges =
                induction.backedge_count().filter(|count| is_requested || count.cost() <= MAX_COUNT_COST)?;
            Choice::Repeat { copies, backedges }
        };
        // `llvm.is.constant` is convergent so that no copy's answer meets another's operand, but C code counts on a full
        // unrolling to make it true.
        let can_copy = |inst| {
            can_clone_inst(body, symbols, inst)
                || matches!(choice, Choice::Full(_)) && body.intrinsic(inst) == Some(Intrinsic::IS_CONSTANT)
        };
        (iterations == 1 || insts_of(body, blocks).all(can_copy)).then(|| {
            let (preheader, latch, exits) = (induction.preheader(), induction.latch(), induction.exits().to_vec());
            (Shape { of, preheader, latch, blocks: blocks.to_vec(), exits, hints }, choice)
        })
    }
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
                .is_some_and(|moving| moving.start.as_u64().and(moving.step.as_u64()).is_some())
    };
    let tests = induction.exits().iter().filter(|exit| exit.is_exact && exit.count.as_u64().is_some()).count();
    (insts_of(body, blocks).filter(|&inst| is_constant(inst)).count() + 2 * tests) as u64
}

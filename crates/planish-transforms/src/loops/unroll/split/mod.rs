//! `loop-bound-split`: gives the steady state of a loop to a copy that lacks the code for the other iterations, such
//! as that for an array's [`edges`], and its [`reloads`]. The copy is a plain counted loop, and the original does what
//! it leaves.

mod edges;
mod reloads;

use planish_analysis::{Expr, Extremum, Induction, Loop, LoopHints, Loops};
use planish_ir::{Attachments, Body, DomTree, Inst, IntPredicate, Op, Position, Symbols, Value, decline, explain};
use planish_pass::{FunctionCx, FunctionPass};
use planish_utils::can_clone_blocks;
use planish_utils::loops::{Expander, LcssaUpdater, code_size, insts_of, optimizes_for_size, simplified_loops};

use super::copy::{self, Unroller};
use super::threshold::Outcome;
use super::{LoopParts, Unroll, has_call};

/// The largest loop that is copied.
const MAX_SIZE: u64 = 120;
/// How near the end of the loop an edge must be, in iterations, and how long a chunk may be.
const MAX_EDGE: u64 = 16;

/// The iterations from the first on in which some instructions always come to the same.
#[derive(Default)]
struct SteadyState {
    /// Each is a bound on how many there are. One is poison only if the instructions that it is for are.
    limits: Vec<Expr>,
    decided: Vec<(Inst, Outcome)>,
}

/// A loop to split. Its copy has none of the exits of `parts`, and keeps any others.
struct Plan {
    parts: LoopParts,
    /// How many iterations the copy does.
    count: Expr,
    decided: Vec<(Inst, Outcome)>,
    reloads: Vec<Inst>,
}

pub(in crate::loops) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    if optimizes_for_size(body, symbols) {
        return;
    }
    let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
    let (dom, mut plans) = (cx.analysis::<DomTree>(body), Vec::new());
    let mut pending: Vec<Loop> = loops.children(body, None).collect();
    while let Some(of) = pending.pop() {
        match Plan::of(body, symbols, &dom, &loops, of) {
            Some(plan) => plans.push(plan),
            None => pending.extend(loops.children(body, Some(of))),
        }
    }
    if plans.is_empty() {
        return;
    }
    // Expand the counts before forming LCSSA, so that it covers their operands too.
    let tests: Vec<_> = plans.iter_mut().map(|plan| plan.expand(body, symbols)).collect();
    let (mut lcssa, mut unroller) = (LcssaUpdater::new(dom), Unroller::new(symbols));
    for plan in &plans {
        lcssa.close(body, &loops, plan.parts.of);
    }
    for (Plan { parts, decided, .. }, (guards, is_skipped)) in plans.iter_mut().zip(tests) {
        explain!(body, parts.blocks[0], "loop split: a simpler copy does all but its last iterations");
        for guard in guards {
            skip_to_loop_if(body, parts, guard);
        }
        unroller.split(body, parts, is_skipped, decided);
    }
    unroller.clean_up(body, lcssa);
    body.request_cleanup();
    cx.count("loops split", plans.len());
    // The loop over a chunk now has a constant count, and a clamp at the array's start may have come to light.
    Unroll::FULL.run(body, cx);
}

/// Leaves the preheader for the loop just after `condition`, if that holds. The rest becomes the preheader.
fn skip_to_loop_if(body: &mut Body, parts: &mut LoopParts, condition: Inst) {
    let (source, header) = (parts.preheader, parts.blocks[0]);
    parts.preheader = body.split_block(body.next_inst(condition).expect("a terminator follows"));
    body.replace_terminator(source, Op::CondBr, &[condition.into(), header.into(), parts.preheader.into()]);
    for phi in body.phis(header).collect::<Vec<Inst>>() {
        let first = body.incoming_from(phi, parts.preheader).expect("the preheader leads here");
        body.add_incoming(phi, first, source);
    }
}

impl Plan {
    fn of(body: &Body, symbols: &Symbols, dom: &DomTree, loops: &Loops, of: Loop) -> Option<Self> {
        let (blocks, hints) = (loops.blocks(body, of), LoopHints::of(body, loops, of));
        let is_refused =
            ["llvm.loop.isvectorized", "llvm.loop.disable_nonforced"].iter().any(|name| hints.has(symbols, name));
        if is_refused || insts_of(body, blocks).nth(2 * MAX_SIZE as usize).is_some() || has_call(body, blocks) {
            return None;
        }
        let (mut induction, mut steady) = (Induction::new(symbols, body, dom, loops, of)?, SteadyState::default());
        let (preheader, latch, is_innermost) = (induction.preheader(), induction.latch(), loops.is_innermost(body, of));
        let mut reloads = Vec::new();
        if is_innermost {
            let is_invariant = |inst: Inst| loops.is_invariant(body, of, inst.into());
            let found = reloads::find(body, symbols, blocks, is_invariant, |block| dom.dominates(body, block, latch));
            let is_fixed = |(source, _)| loops.is_invariant(body, of, body.operand(body.terminator(source), 0));
            let has_fixed_exit = || loops.exit_edges(body, of).any(is_fixed);
            let assuming = (!found.is_empty() || has_fixed_exit()).then(|| induction.assuming_invariant(&found));
            if let Some(assuming) = assuming
                && steady.add_reloads(body, symbols, [&induction, &assuming], blocks, &found).is_some()
            {
                (induction, reloads) = (assuming, found);
            }
        }
        if !steady.limits.is_empty() || edges::may_have_edges(body, loops, of) {
            steady.add_edges(body, &induction, blocks, is_innermost);
        }
        if steady.limits.is_empty() {
            return None;
        }
        let most = induction.max_backedge_count().unwrap_or(u64::MAX);
        if most < MAX_EDGE || code_size(body, blocks) > MAX_SIZE || !can_clone_blocks(body, symbols, blocks) {
            return decline!(body, blocks[0], "loop not split: it is short, too large, or cannot be copied");
        }

        let exits: Vec<_> = induction.exits().iter().filter(|exit| exit.is_exact).cloned().collect();
        for exit in &exits {
            steady.limit(exit.count.clone());
        }
        let SteadyState { limits, mut decided } = steady;
        decided.sort_by_key(|&(inst, _)| inst);
        decided.dedup_by_key(|&mut (inst, _)| inst);
        // Freezing would otherwise hide from later passes that a narrow counter cannot wrap.
        let bound = (most < u32::MAX.into()).then(|| Expr::constant(64, most as i64));
        let limits = limits.iter().map(|limit| limit.resize(64, false).frozen()).chain(bound);
        let count = limits.reduce(|least, limit| least.extremum(Extremum::UMIN, &limit))?;
        Some(Self {
            parts: LoopParts { of, preheader, latch, blocks: blocks.to_vec(), exits, hints, profile: None },
            count,
            decided,
            reloads,
        })
    }

    /// Writes the reloads and the count into the preheader. Returns the conditions on which the rest of that must be
    /// skipped, and the one on which the copy must.
    fn expand(&mut self, body: &mut Body, symbols: &Symbols) -> (Vec<Inst>, Inst) {
        let (entry, mut guards) = (body.terminator(self.parts.preheader), Vec::new());
        let mut expander = Expander::new(symbols, entry);
        let mut exits = self.parts.exits.iter().peekable();
        let place = |block| self.parts.blocks.iter().position(|&other| other == block);
        for &inst in &self.reloads {
            let is_load = matches!(body.op(inst), Op::Load(_));
            while let Some(exit) = exits.next_if(|exit| is_load && place(exit.source) < place(body.block_of(inst))) {
                let count = expander.expand(body, &exit.count.frozen());
                let zero = symbols.zero(body.ty(count));
                guards.push(expander.builder(body).icmp(IntPredicate::Eq, count, zero));
            }
            let copy = body.insert_copy(Position::Before(entry), inst, |operand| expander.substituted(operand));
            body.set_attachments(copy, Attachments::default());
            expander.substitute(inst.into(), copy.into());
            self.decided.push((inst, Outcome::Value(Value::from(copy))));
        }
        (guards, copy::count_rounds(body, &mut expander, &self.count))
    }
}

impl SteadyState {
    fn limit(&mut self, iterations: Expr) {
        if !self.limits.contains(&iterations) {
            self.limits.push(iterations);
        }
    }
}

/// How far `high` is above `low`, or zero if it is not.
fn room(low: &Expr, high: &Expr, signed: bool) -> Expr {
    high.extremum(Extremum { signed, greatest: true }, low).sub(low)
}

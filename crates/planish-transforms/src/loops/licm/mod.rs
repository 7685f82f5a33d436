//! `licm`: moves code out of loops, inner loops first. It never changes an edge of a simplified loop.
//!
//! What gives the same result each time is [hoisted](hoist), what is needed only afterwards is [sunk](sink), and
//! memory at a fixed address is [kept in a register](promote).

mod hoist;
mod promote;
mod sink;

use std::rc::Rc;

use planish_analysis::{Aliasing, Loop, Loops};
use planish_ir::{Block, Body, DomTree, Inst, InstMap, Symbols};
use planish_pass::{FunctionCx, FunctionPass, Params};
use smallvec::SmallVec;

use planish_utils::loops::{exit_blocks, insts_of, is_annotation, simplified_loops};
use planish_utils::{ExceptionCoverage, SsaBuilder};

/// The budget of alias queries, for each instruction of the function.
const ALIAS_QUERIES_PER_INST: usize = 24;

pub(super) struct Licm {
    speculates: bool,
}

impl Licm {
    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        Ok(Self { speculates: params.switch("allowspeculation").unwrap_or(true) })
    }
}

impl FunctionPass for Licm {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
        let mut motion = CodeMotion::new(body, cx, &loops, self.speculates);
        let mut summaries = vec![Summary::default(); loops.len()];
        for of in loops.all().rev() {
            let site = motion.analyze_loop(body, of, &summaries);
            summaries[of.index()] = site.summary;
            if let Some(preheader) = loops.preheader(body, of) {
                cx.count("instructions hoisted", motion.hoist(body, &site, preheader));
                cx.count("addresses promoted", motion.promote(body, &site, preheader));
            }
            cx.count("instructions sunk", motion.sink(body, &site));
        }
    }
}

/// Hoists what is invariant in the headers of `loops`, and no more.
pub(super) fn hoist_from_headers(body: &mut Body, cx: &FunctionCx<'_>, loops: &Loops) {
    let mut motion = CodeMotion::new(body, cx, loops, false);
    let mut summaries = vec![Summary::default(); loops.len()];
    for of in loops.all().rev() {
        let mut site = motion.analyze_loop(body, of, &summaries);
        summaries[of.index()] = site.summary;
        site.own_blocks.truncate(1);
        if let Some(preheader) = loops.preheader(body, of) {
            motion.hoist(body, &site, preheader);
        }
    }
}

struct CodeMotion<'a> {
    symbols: &'a Symbols,
    loops: &'a Loops,
    dom: Rc<DomTree>,
    aliasing: Aliasing<'a>,
    ssa: SsaBuilder,
    speculates: bool,
    /// How many alias queries are left.
    alias_budget: usize,
    /// The instructions that only read memory, and those that may write it. A loop's are at the end while it is
    /// worked on, since the loops inside it came just before. Some may have been erased.
    readers: Vec<Inst>,
    writers: Vec<Inst>,
    /// For each instruction, the loop in whose first iteration it is guaranteed to execute.
    must_execute_in: InstMap<Option<Loop>>,
}

/// The memory accesses and side exits of a loop, with those of its inner loops.
#[derive(Clone, Copy, Default)]
struct Summary {
    first_reader: usize,
    first_writer: usize,
    /// Whether control may leave the function from inside it, by an exception or a `longjmp`.
    may_throw: bool,
}

/// The loop that is being worked on.
struct CurrentLoop {
    of: Loop,
    header: Block,
    /// Its blocks that are in no inner loop, in reverse postorder.
    own_blocks: SmallVec<[Block; 8]>,
    exits: SmallVec<[Block; 4]>,
    summary: Summary,
}

impl<'a> CodeMotion<'a> {
    fn new<'module: 'a>(body: &Body, cx: &FunctionCx<'module>, loops: &'a Loops, speculates: bool) -> Self {
        let dom = cx.analysis::<DomTree>(body);
        Self {
            symbols: cx.symbols,
            loops,
            aliasing: Aliasing::across_edits(body, &cx.analyses),
            ssa: SsaBuilder::new(dom.clone()),
            dom,
            speculates,
            alias_budget: 1000 + ALIAS_QUERIES_PER_INST * body.inst_count(),
            readers: Vec::new(),
            writers: Vec::new(),
            must_execute_in: InstMap::new(body),
        }
    }

    fn analyze_loop(&mut self, body: &Body, of: Loop, summaries: &[Summary]) -> CurrentLoop {
        let (loops, symbols) = (self.loops, self.symbols);
        let mut summary =
            Summary { first_reader: self.readers.len(), first_writer: self.writers.len(), may_throw: false };
        for inner in loops.children(body, Some(of)).map(|inner| summaries[inner.index()]) {
            summary.first_reader = summary.first_reader.min(inner.first_reader);
            summary.first_writer = summary.first_writer.min(inner.first_writer);
            summary.may_throw |= inner.may_throw;
        }
        let own_blocks: SmallVec<[Block; 8]> =
            loops.blocks(body, of).iter().copied().filter(|&block| loops.loop_of(body, block) == Some(of)).collect();
        for inst in insts_of(body, &own_blocks) {
            let op = body.op(inst);
            if op.can_access_memory() && !is_annotation(body, inst) {
                match symbols.memory_access(body, inst) {
                    access if access.writes() => self.writers.push(inst),
                    access if access.reads() => self.readers.push(inst),
                    _ => {}
                }
            }
            summary.may_throw = summary.may_throw
                || !symbols.will_finish(body, inst)
                || symbols.may_unwind(body, inst) && ExceptionCoverage::of(body, inst) == ExceptionCoverage::NotAll;
        }
        self.mark_must_execute(body, of);
        CurrentLoop { of, header: loops.header(body, of), own_blocks, exits: exit_blocks(body, loops, of), summary }
    }

    /// Finds the instructions that are guaranteed to execute in the first iteration.
    fn mark_must_execute(&mut self, body: &Body, of: Loop) {
        const MAX_PATHS: usize = 8;
        // Where control may have gone instead. An exit, or a block already passed, stays here for good.
        let mut elsewhere = SmallVec::<[Block; MAX_PATHS]>::new();
        for &block in self.loops.blocks(body, of) {
            elsewhere.retain(|target| *target != block);
            for inst in body.insts(block) {
                if elsewhere.is_empty() {
                    self.must_execute_in[inst] = Some(of);
                }
                if !self.symbols.always_continues(body, inst) {
                    return;
                }
            }
            for target in body.successors(block) {
                if elsewhere.len() == MAX_PATHS || !self.loops.contains(body, of, target) {
                    return;
                }
                if !elsewhere.contains(&target) {
                    elsewhere.push(target);
                }
            }
        }
    }

    /// Whether code can go at the start of `exit`, and would run only on leaving the loop.
    fn is_dedicated_exit(&self, body: &Body, site: &CurrentLoop, exit: Block) -> bool {
        body.insertion_point(exit).is_some()
            && body.predecessors(exit).all(|source| self.loops.contains(body, site.of, source))
    }
}

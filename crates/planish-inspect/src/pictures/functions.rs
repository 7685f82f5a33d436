//! The pictures of one function.

use std::fmt::Write;
use std::rc::Rc;

use planish_analysis::{
    Analyses, BlockFrequencies, BranchProbabilities, Cycle, Cycles, Intervals, PostDomTree, branch_weights, entry_count,
};
use planish_ir::{Block, BlockMap, Body, DomTree, Op, Symbols, print};

use super::dot::{self, ABSENT, Graph, LOOP};
use crate::printers::Labels;

/// Loops nested deeper than this get no frames of their own, which Graphviz would take too long to lay out.
const MAX_FRAMES: u32 = 12;

/// What a block's box shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Names,
    Code,
}

/// A picture of a function's blocks, being drawn.
pub(super) struct Canvas<'a> {
    body: &'a Body,
    analyses: Analyses<'a>,
    labels: Labels<'a>,
    /// Each block's instructions, if they are shown.
    code: BlockMap<String>,
    /// From 1, in the order that they print.
    numbers: BlockMap<usize>,
    dom: Rc<DomTree>,
    cycles: Rc<Cycles>,
    /// Only with a profile.
    frequencies: Option<Rc<BlockFrequencies>>,
    graph: Graph,
    subject: &'static str,
}

/// The instructions of each block, each after a newline. In a body's text, blank lines part the blocks, and only
/// instructions and debug records are indented.
fn code(body: &Body) -> BlockMap<String> {
    let mut code = BlockMap::<String>::new(body);
    for (block, text) in body.blocks().zip(print::body(body).to_string().split("\n\n")) {
        let lines = text.lines().filter(|line| line.starts_with(' ') && !line.trim_start().starts_with("#dbg_"));
        code[block].extend(lines.flat_map(|line| ["\n", line]));
    }
    code
}

impl<'a> Canvas<'a> {
    pub fn new(body: &'a Body, symbols: &'a Symbols, detail: Detail) -> Self {
        let (analyses, mut numbers) = (Analyses::new(symbols), BlockMap::new(body));
        body.blocks().zip(1..).for_each(|(block, number)| numbers[block] = number);
        let has_profile = entry_count(symbols, body.function()).is_some()
            || body.blocks().any(|block| branch_weights(body, body.terminator(block)).is_some());
        Self {
            body,
            labels: Labels::new(body),
            code: if detail == Detail::Code { code(body) } else { BlockMap::new(body) },
            numbers,
            dom: analyses.get(body),
            cycles: analyses.get(body),
            frequencies: has_profile.then(|| analyses.get(body)),
            analyses,
            graph: Graph::new(),
            subject: "",
        }
    }

    pub fn finish(self) -> String {
        self.graph.finish(&format!("{} of {}", self.subject, print::global_name(self.body.cx(), self.body.function())))
    }

    fn is_header(&self, block: Block) -> bool {
        self.cycles.cycle_of(self.body, block).is_some_and(|cycle| self.cycles.header(self.body, cycle) == block)
    }

    fn block(&mut self, block: Block) {
        let body = self.body;
        let (mut label, mut fill) = (self.labels.of(block).to_string(), String::new());
        if let Some(frequencies) = &self.frequencies {
            let (per_call, calls) = (frequencies.per_call(body, block), frequencies.count(body, body.entry()));
            let (amount, runs) = match frequencies.count(body, block) {
                Some(count) => (count as f64, count.to_string()),
                None => (per_call, format!("{per_call:.2}")),
            };
            let _ = write!(label, "  ×{runs}");
            fill = dot::heat(amount, frequencies.greatest() * calls.unwrap_or(1) as f64);
        }
        label.push_str(&self.code[block]);
        let outline = match self.dom.is_reachable(body, block) {
            true if self.is_header(block) => LOOP,
            true => "",
            false => ABSENT,
        };
        self.graph.node(self.numbers[block], &label, &[&fill, outline]);
    }

    fn edge_name(&self, block: Block, index: usize) -> String {
        let jump = self.body.terminator(block);
        let name = match (self.body.op(jump), index) {
            (Op::CondBr, 0) => "T",
            (Op::CondBr, _) => "F",
            (Op::Switch, 0) => "default",
            (Op::Switch, _) => return self.labels.of(self.body.operand(jump, 2 * index)).to_string(),
            (Op::Invoke(_), 1) | (Op::CleanupRet, _) | (Op::CatchSwitch { has_unwind: true }, 0) => "unwind",
            _ => "",
        };
        name.into()
    }

    /// Draws every edge of the CFG, with its condition and, given a profile, its probability.
    fn edges(&mut self) {
        let body = self.body;
        let branches = self.frequencies.as_ref().map(|_| self.analyses.get::<BranchProbabilities>(body));
        for from in body.blocks() {
            for (index, to) in body.successors(from).enumerate() {
                let mut label = self.edge_name(from, index);
                let line = if label == "unwind" { "style=dashed" } else { "" };
                if let Some(branches) = branches.as_ref().filter(|_| body.successors(from).len() > 1) {
                    let _ = write!(label, " {:.1}%", 100.0 * branches.of_edge(body, from, index).to_f64());
                }
                let entered = self.cycles.cycle_of(body, to).filter(|_| self.is_header(to));
                let closes_loop = entered.is_some_and(|cycle| self.cycles.contains(body, cycle, from));
                let [from, to] = [self.numbers[from], self.numbers[to]];
                match closes_loop {
                    // Written from its target, the edge keeps the header above the rest of the loop.
                    true => self.graph.edge(to, from, &label, &[line, "dir=back", LOOP]),
                    false => self.graph.edge(from, to, &label, &[line]),
                }
            }
        }
    }

    /// Draws `blocks`, which are all that `within` holds, with a frame round each cycle.
    fn nest(&mut self, blocks: &[Block], within: Option<Cycle>) {
        let (body, cycles) = (self.body, self.cycles.clone());
        let is_deepest = within.is_some_and(|cycle| cycles.depth(body, cycle) == MAX_FRAMES);
        for &block in blocks.iter().filter(|&&block| is_deepest || cycles.cycle_of(body, block) == within) {
            self.block(block);
        }
        for cycle in cycles.children(body, within).filter(|_| !is_deepest) {
            let (label, line) = match cycles.is_reducible(body, cycle) {
                true => ("loop", "style=rounded"),
                false => ("irreducible loop", "style=\"rounded,dashed\""),
            };
            self.graph.open_frame(label, &[LOOP, "penwidth=1", line]);
            self.nest(cycles.blocks(body, cycle), Some(cycle));
            self.graph.close_frame();
        }
    }
}

pub(super) fn cfg(canvas: &mut Canvas<'_>) {
    canvas.subject = "Control flow";
    canvas.nest(&canvas.body.blocks().collect::<Vec<_>>(), None);
    canvas.edges();
}

pub(super) fn dominators(canvas: &mut Canvas<'_>) {
    canvas.subject = "Dominator tree";
    for block in canvas.body.blocks() {
        canvas.block(block);
        if let Some(parent) = canvas.dom.idom(canvas.body, block) {
            canvas.graph.edge(canvas.numbers[parent], canvas.numbers[block], "", &[]);
        }
    }
}

pub(super) fn post_dominators(canvas: &mut Canvas<'_>) {
    canvas.subject = "Post-dominator tree";
    let tree = canvas.analyses.get::<PostDomTree>(canvas.body);
    canvas.graph.node(0, "exit", &["shape=oval"]);
    for block in canvas.body.blocks() {
        canvas.block(block);
        let parent = tree.ipdom(canvas.body, block).map_or(0, |parent| canvas.numbers[parent]);
        canvas.graph.edge(parent, canvas.numbers[block], "", &[]);
    }
}

pub(super) fn intervals(canvas: &mut Canvas<'_>) {
    let (body, intervals) = (canvas.body, canvas.analyses.get::<Intervals>(canvas.body));
    canvas.subject = if intervals.is_reducible(body) { "Intervals" } else { "Intervals (irreducible)" };
    for interval in intervals.all() {
        let colour = if intervals.is_loop(body, interval) { LOOP } else { "color=gray50" };
        canvas.graph.open_frame(&format!("interval {}", interval.index()), &[colour, "penwidth=1, style=rounded"]);
        intervals.blocks(body, interval).iter().for_each(|&block| canvas.block(block));
        canvas.graph.close_frame();
    }
    body.blocks().filter(|&block| intervals.interval_of(body, block).is_none()).for_each(|block| canvas.block(block));
    canvas.edges();
}

//! Estimated edge weights: loop exits, and edges to cold or unreachable code, are unlikely.

use std::rc::Rc;

use planish_ir::{AttrKind, Block, BlockMap, Body, Const, DomTree, Inst, Intrinsic, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use super::Weights;
use crate::{Analyses, Cycle, Cycles, Folder, PostDomTree};

// The weights of blocks, in LLVM's proportions.
const NEVER: u64 = 0;
const EXCEPTIONAL: u64 = 1;
const COLD: u64 = (1 << 16) - 1;
const ORDINARY: u64 = (1 << 20) - 1;
/// How often a loop goes round for each time that it is left.
const ASSUMED_TRIP_COUNT: u64 = 31;

/// An edge counts as an exit of at most this many nested cycles.
const MAX_EXITED_CYCLES: usize = 16;
/// How many operations or phi inputs the search for unlikely successors looks at.
const MAX_VISITED: usize = 32;

/// The weight of a block or cycle: the maximum over its outgoing edges, once all of them have one.
#[derive(Clone, Default)]
struct Estimate {
    weight: Option<u64>,
    unknown_edges: usize,
    max_weight: u64,
}

impl Estimate {
    /// Records the weight of one outgoing edge, and returns the maximum if that was the last.
    fn learn(&mut self, weight: u64) -> Option<u64> {
        self.unknown_edges -= 1;
        self.max_weight = self.max_weight.max(weight);
        (self.unknown_edges == 0).then_some(self.max_weight)
    }
}

/// The blocks and cycles that lead only to code that seldom runs.
pub(super) struct EstimatedWeights<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    dom: Rc<DomTree>,
    cycles: Rc<Cycles>,
    of_blocks: BlockMap<Estimate>,
    of_cycles: Vec<Estimate>,
}

/// The weight of a block that is unreachable, an exception pad or has a cold call.
fn initial_weight(body: &Body, symbols: &Symbols, block: Block) -> Option<u64> {
    let calls = |kind| {
        let plain = body.insts(block).filter(|&inst| matches!(body.op(inst), Op::Call(..)));
        plain.filter_map(|inst| body.call(inst)).any(|call| symbols.call_has(&call, kind))
    };
    let last = body.terminator(block);
    let deoptimizes = |inst| body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE);
    if body.op(last) == Op::Unreachable || body.prev_inst(last).is_some_and(deoptimizes) {
        Some(if calls(AttrKind::NoReturn) { EXCEPTIONAL } else { NEVER })
    } else if body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad()) {
        Some(EXCEPTIONAL)
    } else {
        calls(AttrKind::Cold).then_some(COLD)
    }
}

impl<'a> EstimatedWeights<'a> {
    pub fn new(body: &'a Body, analyses: &Analyses<'a>) -> Self {
        let (symbols, dom, cycles) = (analyses.symbols, analyses.get::<DomTree>(body), analyses.get::<Cycles>(body));
        let order = dom.reverse_postorder(body).iter();
        let seeds: Vec<_> = order.filter_map(|&block| Some((block, initial_weight(body, symbols, block)?))).collect();
        let (of_blocks, of_cycles) = (BlockMap::new(body), vec![Estimate::default(); cycles.len()]);
        let mut estimates = Self { body, symbols, dom, cycles, of_blocks, of_cycles };
        if !seeds.is_empty() {
            estimates.propagate(seeds, &analyses.get(body));
        }
        estimates
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.dom.is_reachable(self.body, block)
    }

    /// The innermost cycle that holds `inside`, unless that holds `outside` too.
    fn cycle_between(&self, inside: Block, outside: Block) -> Option<Cycle> {
        self.cycles.cycle_of(self.body, inside).filter(|&cycle| !self.cycles.contains(self.body, cycle, outside))
    }

    /// The cycles that an edge leaves, innermost first.
    fn exited_cycles(&self, from: Block, to: Block) -> SmallVec<[Cycle; 4]> {
        let (body, cycles) = (self.body, &self.cycles);
        let around = std::iter::successors(cycles.cycle_of(body, from), |&cycle| cycles.parent(body, cycle));
        around.take_while(|&cycle| !cycles.contains(body, cycle, to)).take(MAX_EXITED_CYCLES).collect()
    }

    /// For each block, the nearest dominator in the same cycle, if the two are control equivalent.
    fn equivalents(&self, post: &PostDomTree) -> BlockMap<Option<Block>> {
        let (body, mut equivalents) = (self.body, BlockMap::new(self.body));
        let mut paths = vec![Vec::new(); self.cycles.len() + 1];
        for &block in self.dom.preorder(body) {
            let path = &mut paths[self.cycles.cycle_of(body, block).map_or(0, |cycle| cycle.index() + 1)];
            while path.pop_if(|above| !self.dom.dominates(body, *above, block)).is_some() {}
            equivalents[block] = path.last().copied().filter(|&above| post.post_dominates(body, block, above));
            path.push(block);
        }
        equivalents
    }

    /// Carries the weights of `seeds` backwards. A block keeps the first weight that it gets.
    fn propagate(&mut self, seeds: Vec<(Block, u64)>, post: &PostDomTree) {
        let (body, dom, cycles, equivalents) =
            (self.body, self.dom.clone(), self.cycles.clone(), self.equivalents(post));
        for &from in dom.reverse_postorder(body) {
            self.of_blocks[from].unknown_edges = body.successors(from).len();
            for to in body.successors(from) {
                for cycle in self.exited_cycles(from, to) {
                    self.of_cycles[cycle.index()].unknown_edges += 1;
                }
            }
        }
        let sources = |block| body.predecessors(block).filter(|&from| dom.is_reachable(body, from));
        let mut round = seeds;
        while !round.is_empty() {
            let mut edges = Vec::new();
            for (block, weight) in std::mem::take(&mut round) {
                for to in std::iter::successors(Some(block), |&block| equivalents[block]) {
                    if self.of_blocks[to].weight.is_some() {
                        break;
                    }
                    self.of_blocks[to].weight = Some(weight);
                    let within = sources(to).filter(|&from| self.cycle_between(to, from).is_none());
                    edges.extend(within.map(|from| (from, to, weight)));
                }
            }
            while let Some((from, to, weight)) = edges.pop() {
                round.extend(self.of_blocks[from].learn(weight).map(|weight| (from, weight)));
                for cycle in self.exited_cycles(from, to) {
                    // A loop with no real way out can still be entered once.
                    let Some(weight) = self.of_cycles[cycle.index()].learn(weight) else { continue };
                    let weight = *self.of_cycles[cycle.index()].weight.insert(weight.max(EXCEPTIONAL));
                    for &entry in cycles.entries(body, cycle) {
                        let entering = sources(entry).filter(|&from| self.cycle_between(entry, from) == Some(cycle));
                        edges.extend(entering.map(|from| (from, entry, weight)));
                    }
                }
            }
            // Sort, so that the result does not depend on the order of the predecessor lists.
            round.sort_by_key(|&(block, weight)| (dom.depth(body, block), weight));
        }
    }

    fn of_edge(&self, from: Block, to: Block) -> Option<u64> {
        self.cycle_between(to, from).map_or(&self.of_blocks[to], |entered| &self.of_cycles[entered.index()]).weight
    }

    /// Whether the edge leads only to `unreachable`.
    pub fn is_dead_end(&self, from: Block, to: Block) -> bool {
        self.of_edge(from, to) == Some(NEVER)
    }

    /// The weights of the edges of `block`, if anything is known of one of them.
    pub fn weights(&self, block: Block) -> Option<Weights> {
        let unlikely = self.unlikely_successors(block).unwrap_or_default();
        let weigh = |to| {
            let scaled_down = |weight: Option<u64>, applies: bool, divisor: u64| match weight {
                _ if !applies || weight == Some(NEVER) => weight,
                _ => Some((weight.unwrap_or(ORDINARY) / divisor).max(EXCEPTIONAL)),
            };
            let weight =
                scaled_down(self.of_edge(block, to), self.cycle_between(block, to).is_some(), ASSUMED_TRIP_COUNT);
            scaled_down(weight, unlikely.contains(&to), 2)
        };
        let known: SmallVec<[Option<u64>; 2]> = self.body.successors(block).map(weigh).collect();
        let is_informative = known.iter().any(Option::is_some) && known.iter().any(|&weight| weight != Some(NEVER));
        is_informative.then(|| known.iter().map(|weight| weight.unwrap_or(ORDINARY)).collect())
    }

    /// The targets of `block` that make the branch go the other way in the next iteration, as the body of
    /// `if (++n > 6) n = 0;` does.
    fn unlikely_successors(&self, block: Block) -> Option<SmallVec<[Block; 2]>> {
        let (body, branch, cycle) = (self.body, self.body.terminator(block), self.cycles.cycle_of(self.body, block)?);
        let [condition, if_true, if_false] = (body.op(branch) == Op::CondBr).then(|| body.first_operands(branch))?;
        let in_cycle = |value: Value| {
            body.definition(value).filter(|&(inst, _)| self.cycles.contains(body, cycle, body.block_of(inst)))
        };

        // The condition must be a phi put through operations with constants.
        let (mut steps, mut value) = (SmallVec::<[(Inst, Const); 4]>::new(), condition);
        while let (inst, Op::ICmp(_) | Op::FCmp(_) | Op::Binary(_)) = in_cycle(value)?
            && steps.len() < MAX_VISITED
        {
            steps.push((inst, body.operand(inst, 1).as_const()?));
            value = body.operand(inst, 0);
        }
        let folder = Folder::new(self.symbols, body.function());
        let outcome = |start: Const| {
            let step = |value, &(inst, other): &(Inst, Const)| {
                folder.fold(body.op(inst), body.flags(inst), body.ty(inst), &[value, other])
            };
            steps.iter().rev().try_fold(start, step)?.as_bool()
        };

        let as_phi = |value| in_cycle(value).filter(|(_, op)| op.is_phi()).map(|(phi, _)| phi);
        let mut phis: SmallVec<[Inst; 4]> = smallvec![as_phi(value).filter(|_| !steps.is_empty())?];
        let (mut targets, mut done) = (SmallVec::new(), 0);
        while let Some(&phi) = phis.get(done).filter(|_| done < MAX_VISITED) {
            for (input, from) in body.incoming(phi).take(MAX_VISITED) {
                phis.extend(as_phi(input).filter(|phi| !phis.contains(phi)));
                let is_target = [if_true, if_false].contains(&from.into());
                let next_time = input.as_const().filter(|_| is_target).and_then(outcome);
                if next_time.is_some_and(|holds| Value::from(from) == if holds { if_false } else { if_true }) {
                    targets.push(from);
                }
            }
            done += 1;
        }
        Some(targets)
    }
}

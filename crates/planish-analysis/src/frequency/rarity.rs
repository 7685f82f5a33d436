//! Guesses from where an edge leads: out of a loop, or to code that seldom runs.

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
const TRIPS: u64 = 31;

/// An edge counts as an exit of at most this many nested cycles.
const MAX_CYCLES_LEFT: usize = 16;
/// How many operations or phi inputs the search for a self-defeating branch looks at.
const MAX_VISITED: usize = 32;

/// Something that is as rare as its least rare way out, once all of those are known to be rare.
#[derive(Clone, Default)]
struct Estimate {
    weight: Option<u64>,
    unknown_ways: usize,
    heaviest_way: u64,
}

impl Estimate {
    /// Learns the weight of one way out, and returns the heaviest if that was the last.
    fn learn(&mut self, weight: u64) -> Option<u64> {
        self.unknown_ways -= 1;
        self.heaviest_way = self.heaviest_way.max(weight);
        (self.unknown_ways == 0).then_some(self.heaviest_way)
    }
}

/// The blocks and cycles that lead only to code that seldom runs.
pub(super) struct Rarity<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    dom: Rc<DomTree>,
    cycles: Rc<Cycles>,
    of_blocks: BlockMap<Estimate>,
    of_cycles: Vec<Estimate>,
}

/// The weight of a block that is rare for what it holds.
fn own_weight(body: &Body, symbols: &Symbols, block: Block) -> Option<u64> {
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

impl<'a> Rarity<'a> {
    pub fn new(body: &'a Body, analyses: &Analyses<'a>) -> Self {
        let (symbols, dom, cycles) = (analyses.symbols, analyses.get::<DomTree>(body), analyses.get::<Cycles>(body));
        let order = dom.reverse_postorder(body).iter();
        let seeds: Vec<_> = order.filter_map(|&block| Some((block, own_weight(body, symbols, block)?))).collect();
        let (of_blocks, of_cycles) = (BlockMap::new(body), vec![Estimate::default(); cycles.len()]);
        let mut rarity = Self { body, symbols, dom, cycles, of_blocks, of_cycles };
        if !seeds.is_empty() {
            rarity.spread(seeds, &analyses.get(body));
        }
        rarity
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.dom.is_reachable(self.body, block)
    }

    /// The innermost cycle that holds `inside`, unless that holds `outside` too.
    fn cycle_between(&self, inside: Block, outside: Block) -> Option<Cycle> {
        self.cycles.cycle_of(self.body, inside).filter(|&cycle| !self.cycles.contains(self.body, cycle, outside))
    }

    /// The cycles that an edge leaves, innermost first.
    fn cycles_left(&self, from: Block, to: Block) -> SmallVec<[Cycle; 4]> {
        let (body, cycles) = (self.body, &self.cycles);
        let around = std::iter::successors(cycles.cycle_of(body, from), |&cycle| cycles.parent(body, cycle));
        around.take_while(|&cycle| !cycles.contains(body, cycle, to)).take(MAX_CYCLES_LEFT).collect()
    }

    /// For each block, the nearest dominator in the same cycle, if that runs exactly when the block does.
    fn twins(&self, post: &PostDomTree) -> BlockMap<Option<Block>> {
        let (body, mut twins) = (self.body, BlockMap::new(self.body));
        let mut paths = vec![Vec::new(); self.cycles.len() + 1];
        for &block in self.dom.preorder(body) {
            let path = &mut paths[self.cycles.cycle_of(body, block).map_or(0, |cycle| cycle.index() + 1)];
            while path.pop_if(|above| !self.dom.dominates(body, *above, block)).is_some() {}
            twins[block] = path.last().copied().filter(|&above| post.post_dominates(body, block, above));
            path.push(block);
        }
        twins
    }

    /// Carries the weights of `seeds` backwards. A block keeps the first weight that it gets.
    fn spread(&mut self, seeds: Vec<(Block, u64)>, post: &PostDomTree) {
        let (body, dom, cycles, twins) = (self.body, self.dom.clone(), self.cycles.clone(), self.twins(post));
        for &from in dom.reverse_postorder(body) {
            self.of_blocks[from].unknown_ways = body.successors(from).len();
            for to in body.successors(from) {
                self.cycles_left(from, to).iter().for_each(|cycle| self.of_cycles[cycle.index()].unknown_ways += 1);
            }
        }
        let sources = |block| body.predecessors(block).filter(|&from| dom.is_reachable(body, from));
        let mut round = seeds;
        while !round.is_empty() {
            let mut edges = Vec::new();
            for (block, weight) in std::mem::take(&mut round) {
                for to in std::iter::successors(Some(block), |&block| twins[block]) {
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
                for cycle in self.cycles_left(from, to) {
                    // A loop with no real way out can still be entered once.
                    let Some(weight) = self.of_cycles[cycle.index()].learn(weight) else { continue };
                    let weight = *self.of_cycles[cycle.index()].weight.insert(weight.max(EXCEPTIONAL));
                    for &entry in cycles.entries(body, cycle) {
                        let entering = sources(entry).filter(|&from| self.cycle_between(entry, from) == Some(cycle));
                        edges.extend(entering.map(|from| (from, entry, weight)));
                    }
                }
            }
            // The order of the lists of predecessors, which depends on past edits, must not show.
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
        let self_defeating = self.self_defeating_targets(block).unwrap_or_default();
        let weigh = |to| {
            let lessened = |weight: Option<u64>, applies: bool, divisor: u64| match weight {
                _ if !applies || weight == Some(NEVER) => weight,
                _ => Some((weight.unwrap_or(ORDINARY) / divisor).max(EXCEPTIONAL)),
            };
            let weight = lessened(self.of_edge(block, to), self.cycle_between(block, to).is_some(), TRIPS);
            lessened(weight, self_defeating.contains(&to), 2)
        };
        let known: SmallVec<[Option<u64>; 2]> = self.body.successors(block).map(weigh).collect();
        let says_something = known.iter().any(Option::is_some) && known.iter().any(|&weight| weight != Some(NEVER));
        says_something.then(|| known.iter().map(|weight| weight.unwrap_or(ORDINARY)).collect())
    }

    /// The targets of `block` that see to it that the next trip round the loop goes the other way, as the body of
    /// `if (++n > 6) n = 0;` does.
    fn self_defeating_targets(&self, block: Block) -> Option<SmallVec<[Block; 2]>> {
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

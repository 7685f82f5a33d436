//! Places counters on the edges off a maximum spanning tree, and solves for the counts of the other edges.
//!
//! What flows into a block flows out, so the edges of a spanning tree need no counters. That fails at a block that
//! may be left or re-entered in the middle: by `exit`, an exception, `longjmp`, or a call still running when the
//! counts are written. Such a block is *open*. All open blocks count as one node of the tree, whose balance is never
//! used.
//!
//! The plan depends on no attribute and no metadata, so two modules' copies of one function get the same plan.

use std::cmp::Reverse;

use planish_analysis::Cycles;
use planish_ir::{AttrKind, Block, BlockMap, Body, DomTree, Op, Symbols};
use union_find::{QuickUnionUf, UnionBySize, UnionFind};

use crate::digest::Digest;

/// The node that stands for every open block.
const OPEN: usize = 0;

/// How the count of an edge is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// It is the function's counter with this number.
    Counter(usize),
    /// It is what balances the other edges.
    Tree,
    /// It leads to a `catchswitch`, where no code can go, and gets whatever its block's other edges leave.
    Remainder,
    /// An `indirectbr` lists its target twice, and the first edge takes the whole count.
    Duplicate,
}

pub(super) struct Edge {
    pub from: Block,
    /// Its place among the edges of `from`.
    pub index: usize,
    pub to: Block,
    pub source: Source,
}

pub(super) struct Plan {
    /// The edges of the reachable blocks, in reverse postorder.
    pub edges: Vec<Edge>,
    /// Counter 0 counts calls.
    pub counter_count: usize,
    /// A digest of everything that the plan depends on.
    pub shape: u64,
    nodes: BlockMap<usize>,
    node_count: usize,
}

fn is_open(body: &Body, symbols: &Symbols, block: Block) -> bool {
    let may_not_return_once = |inst| {
        body.call(inst).is_some_and(|call| {
            let promises = |kind| symbols.callee_attrs(&call).has(symbols, kind);
            !(body.intrinsic(inst).is_some() && promises(AttrKind::WillReturn) && promises(AttrKind::NoUnwind))
        })
    };
    body.successors(block).len() == 0
        || body.successors(block).chain([block]).any(|block| is_dispatch(body, block))
        || body.insts(block).any(may_not_return_once)
}

fn is_dispatch(body: &Body, block: Block) -> bool {
    matches!(body.op(body.terminator(block)), Op::CatchSwitch { .. })
}

impl Plan {
    pub fn new(body: &Body, symbols: &Symbols) -> Self {
        let (mut nodes, mut places) = (BlockMap::filled(body, OPEN), BlockMap::<u64>::new(body));
        let dom = DomTree::new(body);
        let reachable = body.blocks().filter(|&block| dom.is_reachable(body, block));
        for (place, block) in (0..).zip(reachable) {
            places[block] = place;
        }

        let (mut edges, mut shape, mut node_count) = (Vec::new(), Digest::default(), OPEN + 1);
        let mut last_source = BlockMap::<Option<Block>>::new(body);
        for &from in dom.reverse_postorder(body) {
            if !is_open(body, symbols, from) {
                nodes[from] = node_count;
                node_count += 1;
            }
            let op = body.op(body.terminator(from));
            shape.add(op.keyword());
            shape.add_numbers([places[from], (nodes[from] == OPEN).into(), body.successors(from).len() as u64]);
            shape.add_numbers(body.successors(from).map(|to| places[to]));
            for (index, to) in body.successors(from).enumerate() {
                let source = match last_source[to].replace(from) {
                    Some(last) if last == from && op == Op::IndirectBr => Source::Duplicate,
                    _ if is_dispatch(body, to) => Source::Remainder,
                    _ => Source::Tree,
                };
                edges.push(Edge { from, index, to, source });
            }
        }
        let mut plan = Self { edges, counter_count: 1, shape: shape.finish(), nodes, node_count };
        plan.choose_counters(body);
        plan
    }

    /// Kruskal's algorithm. The tree takes the edges that cost most to count: those in deep loops, then critical edges.
    fn choose_counters(&mut self, body: &Body) {
        let cycles = Cycles::new(body);
        let depth = |block| cycles.cycle_of(body, block).map_or(0, |cycle| cycles.depth(body, cycle));
        let mut arrivals = BlockMap::<usize>::new(body);
        for edge in &self.edges {
            arrivals[edge.to] += 1;
        }
        let mut candidates: Vec<&mut Edge> = self.edges.iter_mut().filter(|edge| edge.source == Source::Tree).collect();
        candidates.sort_by_cached_key(|edge| {
            let is_critical = body.successors(edge.from).len() > 1 && arrivals[edge.to] > 1;
            Reverse((depth(edge.from).min(depth(edge.to)), is_critical))
        });
        let mut components = QuickUnionUf::<UnionBySize>::new(self.node_count);
        for edge in candidates {
            let closes_cycle = !components.union(self.nodes[edge.from], self.nodes[edge.to]);
            if closes_cycle {
                edge.source = Source::Counter(self.counter_count);
                self.counter_count += 1;
            }
        }
    }

    /// The count of each of [`Self::edges`], given the values of the counters.
    pub fn solve(&self, body: &Body, counters: &[u64]) -> Vec<u64> {
        /// A node's known inflow less its known outflow, and the number and XOR of its unknown edges.
        #[derive(Clone, Default)]
        struct Balance {
            surplus: i128,
            unknown_count: usize,
            unknown: usize,
        }
        let mut counts = vec![0; self.edges.len()];
        let mut balances = vec![Balance::default(); self.node_count];
        balances[self.nodes[body.entry()]].surplus = counters[0].into();
        for (number, edge) in self.edges.iter().enumerate() {
            if let Source::Counter(counter) = edge.source {
                counts[number] = i128::from(counters[counter]);
            }
            for (block, sign) in [(edge.from, -1), (edge.to, 1)] {
                let balance = &mut balances[self.nodes[block]];
                balance.surplus += sign * counts[number];
                if edge.source == Source::Tree {
                    balance.unknown_count += 1;
                    balance.unknown ^= number;
                }
            }
        }

        // Peel the tree from its leaves. Whichever way an edge points, the leaf's surplus moves along it.
        for start in 0..self.node_count {
            let mut leaf = start;
            while leaf != OPEN && balances[leaf].unknown_count == 1 {
                let Balance { surplus, unknown, .. } = std::mem::take(&mut balances[leaf]);
                let [from, to] = [self.edges[unknown].from, self.edges[unknown].to].map(|block| self.nodes[block]);
                (counts[unknown], leaf) = if from == leaf { (surplus, to) } else { (-surplus, from) };
                balances[leaf].surplus += surplus;
                balances[leaf].unknown_count -= 1;
                balances[leaf].unknown ^= unknown;
            }
        }

        self.assign_remainders(body, counters[0], &mut counts);
        // A thread that ran on while the counts were written can leave one below zero.
        counts.into_iter().map(|count| count.clamp(0, u64::MAX.into()) as u64).collect()
    }

    /// Gives each edge to a `catchswitch` the flow that its block's other edges leave.
    fn assign_remainders(&self, body: &Body, entry_count: u64, counts: &mut [i128]) {
        let mut surplus = BlockMap::<i128>::new(body);
        surplus[body.entry()] = entry_count.into();
        for (edge, &count) in self.edges.iter().zip(&*counts) {
            surplus[edge.from] -= count;
            surplus[edge.to] += count;
        }
        for (edge, count) in self.edges.iter().zip(counts).filter(|(edge, _)| edge.source == Source::Remainder) {
            *count = surplus[edge.from].max(0);
            surplus[edge.to] += *count;
        }
    }
}

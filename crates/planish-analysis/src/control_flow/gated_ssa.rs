//! Gated SSA: the conditions under which each input of a phi arrives, by Tu and Padua's gating paths.
//!
//! The gate of an edge into a block describes the acyclic paths that lead to that edge from the block's immediate
//! dominator. It is a product of gates along a branch of the dominator tree. Path compression shares those
//! products, so all the gates of a function make one graph of near-linear size.

use std::rc::Rc;

use planish_ir::{Aspect, Block, BlockMap, Body, DomTree, Dominators, Inst, Snapshot, Value};
use rustc_hash::FxHashMap;

use super::graph::{Lists, NONE};
use super::{Cycles, Edge};
use crate::numbered::numbered;
use crate::{Analyses, Analysis, Loop, Loops};

numbered! {
    /// A condition on the path that a function has taken. It is ordered after the gates that it is made of.
    Gate
}

impl Gate {
    /// The gate that always holds.
    pub const ALWAYS: Self = Self { number: 0, edition: 0 };

    fn new(number: u32, edition: u32) -> Self {
        if number == 0 { Self::ALWAYS } else { Self { number, edition } }
    }
}

/// What a [`Gate`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateKind {
    /// True.
    Always,
    /// When the edge's source last ran, it left by this edge.
    Takes(Edge),
    /// Control came through this block of an irreducible cycle, on its way from the block's immediate dominator.
    /// No formula of branches says when.
    Through(Block),
    /// The first and then the second. Unless the first holds, the second may name blocks that never ran.
    And(Gate, Gate),
    /// One or the other; never both.
    Or(Gate, Gate),
    /// The opposite.
    Not(Gate),
}

/// One input of a phi, with the condition under which it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GatedInput {
    /// The condition.
    pub gate: Gate,
    /// The input.
    pub value: Value,
    /// The predecessor that it arrives from.
    pub from: Block,
}

/// A phi as a gating function. Inputs from unreachable blocks are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GatedPhi {
    /// At a join: the one input whose gate holds. The gates start at the immediate dominator.
    Gamma(Vec<GatedInput>),
    /// At a loop's header.
    Mu {
        /// On entry to the loop: as [`Self::Gamma`].
        initial: Vec<GatedInput>,
        /// After each iteration: the one input whose gate holds. These gates start at the header.
        repeated: Vec<GatedInput>,
    },
    /// In an irreducible cycle that does not hold the immediate dominator, where the inputs have no gates.
    Irreducible,
}

/// The way out of a loop for a value defined in it: the value is that of the iteration in which `gate` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eta {
    /// The loop.
    pub leaves: Loop,
    /// The condition, from the loop's header, under which an iteration is the last.
    pub gate: Gate,
}

/// The gates of a function. Every query takes the body, and panics if its CFG has changed since.
pub struct GatedSsa {
    gates: Vec<GateKind>,
    /// By [`Block::index`]: each reachable predecessor once, with the gate of its edges.
    arrivals: Lists<(Block, Gate)>,
    /// For a reachable block, its gate from the entry.
    conditions: BlockMap<Option<Gate>>,
    /// By [`Loop::index`].
    exits: Vec<Gate>,
    dom: Rc<DomTree>,
    loops: Rc<Loops>,
    cycles: Rc<Cycles>,
    snapshot: Snapshot,
}

impl Analysis for GatedSsa {
    const NAME: &'static str = "gated-ssa";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, analyses.get(body), analyses.get(body), analyses.get(body))
    }
}

impl GatedSsa {
    /// Finds all the gates, in near-linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: Rc<DomTree>, loops: Rc<Loops>, cycles: Rc<Cycles>) -> Self {
        let (mut builder, certain) = (Builder::new(body, &dom), certain_blocks(body, &dom));
        let (mut local, mut exits) = (BlockMap::filled(body, Gate::ALWAYS), vec![Gate::ALWAYS; loops.len()]);
        for &top in dom.preorder(body).iter().rev() {
            // Children are in reverse postorder, so all that leads to one is linked to `top` before its turn.
            for child in dom.children(body, top) {
                let is_gated = !is_irreducible(body, &dom, &cycles, child);
                let first = builder.arrivals.len();
                if is_gated {
                    builder.add_arrivals(body, child, |from| !dom.dominates(body, child, from));
                }
                if !certain[child] {
                    local[child] =
                        if is_gated { builder.any_since(first) } else { builder.add(GateKind::Through(child)) };
                }
                builder.links[child] = Some((top, local[child]));
            }
            if let Some(own) = loops.loop_of(body, top).filter(|&own| loops.header(body, own) == top) {
                let first = builder.arrivals.len();
                builder.add_arrivals(body, top, |from| dom.dominates(body, top, from));
                let repeats = builder.any_since(first);
                exits[own.index()] = builder.not(body, repeats);
            }
        }
        let mut conditions = BlockMap::<Option<Gate>>::new(body);
        for &block in dom.preorder(body) {
            let above = dom.idom(body, block).and_then(|idom| conditions[idom]).unwrap_or(Gate::ALWAYS);
            conditions[block] = Some(builder.and(above, local[block]));
        }
        let arrivals = Lists::group(body.block_capacity(), builder.arrivals.iter().copied());
        let snapshot = body.snapshot(Aspect::Cfg);
        Self { gates: builder.gates, arrivals, conditions, exits, dom, loops, cycles, snapshot }
    }

    #[track_caller]
    fn check(&self, body: &Body) {
        self.snapshot.check(body, "gated SSA form");
    }

    /// Every gate, each after those that it is made of.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Gate> + ExactSizeIterator + Clone + use<> {
        let edition = self.snapshot.edition();
        (0..self.gates.len() as u32).map(move |number| Gate::new(number, edition))
    }

    /// What `gate` says.
    #[track_caller]
    pub fn kind(&self, body: &Body, gate: Gate) -> GateKind {
        self.check(body);
        if gate != Gate::new(gate.number, self.snapshot.edition()) {
            self.snapshot.refuse_handle(body, gate.edition, "gate", "Ask this `GatedSsa` for it again.");
        }
        self.gates[gate.index()]
    }

    /// The condition under which control comes to `block` from the entry; `None` if it is unreachable.
    #[track_caller]
    pub fn path_condition(&self, body: &Body, block: Block) -> Option<Gate> {
        self.check(body);
        self.conditions[block]
    }

    /// Whether `block` is in an irreducible cycle that does not hold its immediate dominator.
    #[track_caller]
    pub fn is_irreducible(&self, body: &Body, block: Block) -> bool {
        self.check(body);
        is_irreducible(body, &self.dom, &self.cycles, block)
    }

    /// The gating function that `phi` stands for.
    #[track_caller]
    pub fn phi(&self, body: &Body, phi: Inst) -> GatedPhi {
        let block = body.block_of(phi);
        if self.is_irreducible(body, block) {
            return GatedPhi::Irreducible;
        }
        let values: FxHashMap<Block, Value> = body.incoming(phi).map(|(value, from)| (from, value)).collect();
        let arrivals = self.arrivals.get(block.index() as u32).iter();
        let inputs = arrivals.filter_map(|&(from, gate)| Some(GatedInput { gate, value: *values.get(&from)?, from }));
        let (repeated, initial): (Vec<_>, _) = inputs.partition(|input| self.dom.dominates(body, block, input.from));
        if repeated.is_empty() { GatedPhi::Gamma(initial) } else { GatedPhi::Mu { initial, repeated } }
    }

    /// The condition, from the header, under which an iteration of `of` is the last.
    #[track_caller]
    pub fn exit_condition(&self, body: &Body, of: Loop) -> Gate {
        self.check(body);
        self.loops.check_member(body, of);
        self.exits[of.index()]
    }

    /// One eta for each loop that the value of `inst` leaves on the way to a reachable user, innermost first.
    #[track_caller]
    pub fn etas(&self, body: &Body, inst: Inst) -> Vec<Eta> {
        self.check(body);
        let (mut etas, mut around) = (Vec::new(), self.loops.loop_of(body, body.block_of(inst)));
        for block in body.users(inst).map(|user| body.block_of(user)).filter(|&at| self.conditions[at].is_some()) {
            while let Some(leaves) = around.filter(|&around| !self.loops.contains(body, around, block)) {
                etas.push(Eta { leaves, gate: self.exits[leaves.index()] });
                around = self.loops.parent(body, leaves);
            }
        }
        etas
    }
}

/// Whether control can come round to `block` again, other than by a natural loop of its own, without passing its
/// immediate dominator.
fn is_irreducible(body: &Body, dom: &DomTree, cycles: &Cycles, block: Block) -> bool {
    let around = match cycles.cycle_of(body, block) {
        Some(own) if cycles.entries(body, own) == [block] => cycles.parent(body, own),
        innermost => innermost,
    };
    around.zip(dom.idom(body, block)).is_some_and(|(around, idom)| !cycles.contains(body, around, idom))
}

/// The blocks that control must come to from their immediate dominator before it returns or closes a cycle.
/// Their gate is simply true, however many branches lie between.
fn certain_blocks(body: &Body, dom: &DomTree) -> BlockMap<bool> {
    let (blocks, mut numbers) = (dom.reverse_postorder(body), BlockMap::filled(body, NONE));
    for (number, &block) in (0..).zip(blocks) {
        numbers[block] = number;
    }
    let (end, mut reversed) = (blocks.len() as u32, Vec::new());
    for (from, &block) in (0..).zip(blocks) {
        reversed.extend(body.successors(block).map(|to| (if numbers[to] > from { numbers[to] } else { end }, from)));
        reversed.extend((body.successors(block).len() == 0).then_some((end, from)));
    }
    let reversed = Lists::group(blocks.len() + 1, reversed.iter().copied());
    let post = Dominators::new(reversed.len(), end, |node| reversed.get(node).iter().copied());
    let mut certain = BlockMap::new(body);
    for &block in blocks {
        certain[block] = dom.idom(body, block).is_some_and(|idom| post.dominates(numbers[block], numbers[idom]));
    }
    certain
}

struct Builder {
    gates: Vec<GateKind>,
    /// For each gate, the last product that ends in it. This finds most repeats, with no hashing.
    last_products: Vec<Gate>,
    /// By [`Block::index`], the edges into each block from reachable ones, grouped by source.
    edges: Lists<Edge>,
    /// The part of the dominator tree that is done: an ancestor of each block, and the gate from there.
    links: BlockMap<Option<(Block, Gate)>>,
    arrivals: Vec<(u32, (Block, Gate))>,
    edition: u32,
}

impl Builder {
    fn new(body: &Body, dom: &DomTree) -> Self {
        let reachable = body.blocks().filter(|&block| dom.is_reachable(body, block));
        let edges = reachable.flat_map(|block| Edge::leaving(body, block)).map(|edge| (edge.to.index() as u32, edge));
        let edges = Lists::group(body.block_capacity(), edges);
        let (gates, last_products) = (vec![GateKind::Always], vec![Gate::ALWAYS]);
        let edition = body.snapshot(Aspect::Cfg).edition();
        Self { gates, last_products, edges, links: BlockMap::new(body), arrivals: Vec::new(), edition }
    }

    fn add(&mut self, kind: GateKind) -> Gate {
        self.gates.push(kind);
        self.last_products.push(Gate::ALWAYS);
        Gate::new(self.gates.len() as u32 - 1, self.edition)
    }

    fn and(&mut self, first: Gate, second: Gate) -> Gate {
        match (first, second) {
            (Gate::ALWAYS, only) | (only, Gate::ALWAYS) => only,
            _ => {
                let product = GateKind::And(first, second);
                if self.gates[self.last_products[second.index()].index()] != product {
                    self.last_products[second.index()] = self.add(product);
                }
                self.last_products[second.index()]
            }
        }
    }

    fn or(&mut self, one: Option<Gate>, other: Gate) -> Gate {
        one.map_or(other, |one| self.add(GateKind::Or(one, other)))
    }

    fn not(&mut self, body: &Body, gate: Gate) -> Gate {
        let opposite = match self.gates[gate.index()] {
            GateKind::Takes(edge) if body.successors(edge.from).len() == 2 => {
                Edge::leaving(body, edge.from).find(|&other| other != edge)
            }
            _ => None,
        };
        self.add(opposite.map_or(GateKind::Not(gate), GateKind::Takes))
    }

    /// The gate to `block` from its highest linked ancestor. Every block on the way is then linked straight to that.
    fn path_to(&mut self, block: Block) -> Gate {
        let (mut below, mut top) = (Vec::new(), block);
        while let Some((above, gate)) = self.links[top] {
            below.push((top, gate));
            top = above;
        }
        below.into_iter().rev().fold(Gate::ALWAYS, |above, (block, gate)| {
            let whole = self.and(above, gate);
            self.links[block] = Some((top, whole));
            whole
        })
    }

    /// Gates the edges into `block` from each predecessor that is `chosen`.
    fn add_arrivals(&mut self, body: &Body, block: Block, chosen: impl Fn(Block) -> bool) {
        let edges = self.edges.get(block.index() as u32).to_vec();
        for parallel in edges.chunk_by(|one, next| one.from == next.from).filter(|edges| chosen(edges[0].from)) {
            let (from, mut taken) = (parallel[0].from, None);
            if parallel.len() < body.successors(from).len() {
                for &edge in parallel {
                    let gate = self.add(GateKind::Takes(edge));
                    taken = Some(self.or(taken, gate));
                }
            }
            let path = self.path_to(from);
            let gate = self.and(path, taken.unwrap_or(Gate::ALWAYS));
            self.arrivals.push((block.index() as u32, (from, gate)));
        }
    }

    /// The union of the arrivals from number `first` on, of which there is at least one.
    fn any_since(&mut self, first: usize) -> Gate {
        let (_, (_, gate)) = self.arrivals[first];
        (first + 1..self.arrivals.len()).fold(gate, |any, at| self.or(Some(any), self.arrivals[at].1.1))
    }
}

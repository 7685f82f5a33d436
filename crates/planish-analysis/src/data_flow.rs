//! The iterative solver for monotone data-flow problems, forward and backward.

use std::collections::BTreeSet;

use planish_ir::{Aspect, Block, BlockMap, Body, Inst, Snapshot, print};

use crate::BlockOrder;

/// How often a block's state may rise, beyond a few times for each value, before the problem is taken never to settle.
const SPARE_VISITS: usize = 10_000;

/// Which way facts flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the entry, as code runs: reaching definitions, taint, constants.
    Forward,
    /// From the exits, against it: liveness, anticipated expressions.
    Backward,
}

/// A lattice of states and the effect of each instruction on them, for [`DataFlow::solve`].
///
/// For facts that hold on *some* path, `bottom` is the empty set and `join` is union. For facts that must hold on
/// *every* path, let the state be an `Option`: `bottom` is `None`, for "no path yet", `boundary` is `Some` of the empty
/// set, and `join` intersects two `Some`s.
#[doc(alias("DataflowAnalysis", "lattice", "monotone framework"))]
pub trait DataFlowProblem {
    /// What is known at one point.
    type State: Clone + PartialEq;

    /// Which way it flows.
    const DIRECTION: Direction;

    /// The state where nothing has arrived yet. Joining it to another state must change nothing.
    fn bottom(&self, body: &Body) -> Self::State;

    /// The state where the flow starts: forward, at the start of the entry `block`; backward, at the end of each
    /// `block` that has no successors.
    fn boundary(&self, body: &Body, block: Block) -> Self::State {
        let _ = block;
        self.bottom(body)
    }

    /// Merges `other` into `state`, where two paths meet.
    #[doc(alias = "meet")]
    fn join(&self, state: &mut Self::State, other: &Self::State);

    /// Takes `state` across `inst`: forward, from before it to after it; backward, from after it to before it.
    /// It is called for phis and terminators too.
    fn transfer(&self, body: &Body, inst: Inst, state: &mut Self::State);

    /// Takes `state` across the edge by which the code jumps from `from` to `to`, whichever way the facts flow. This is
    /// the place for what a branch's condition says, and for the inputs of the phis of `to`.
    fn transfer_edge(&self, body: &Body, from: Block, to: Block, state: &mut Self::State) {
        let _ = (body, from, to, state);
    }

    /// Raises `new`, which has just risen from `old` around a cycle, far enough that it stops rising. Only a lattice
    /// with very long chains, such as that of ranges, needs it.
    fn widen(&self, old: &Self::State, new: &mut Self::State) {
        let _ = (old, new);
    }
}

/// The least fixed point of a [`DataFlowProblem`] on one function.
///
/// It keeps one state for each block, and finds the others again when asked. Starts and ends, before and after, are
/// always in the order that the code runs. Code that the entry cannot reach has `bottom` everywhere. Every query takes
/// the body, and panics if its code has changed since: to edit, first collect what is to be done.
#[doc(alias("DataFlowSolver", "worklist", "fixpoint"))]
pub struct DataFlow<P: DataFlowProblem> {
    problem: P,
    /// What flows into each reachable block: forward, at its start; backward, at its end.
    inputs: BlockMap<Option<P::State>>,
    snapshot: Snapshot,
}

impl<P: DataFlowProblem> DataFlow<P> {
    /// Solves `problem`, visiting in reverse postorder (or, backward, in postorder) the blocks whose input has changed.
    ///
    /// # Panics
    ///
    /// If the states never settle, which means that `join` is no least upper bound or that `widen` is needed.
    #[track_caller]
    pub fn solve(body: &Body, problem: P) -> Self {
        let is_forward = P::DIRECTION == Direction::Forward;
        let mut order = BlockOrder::new(body).reverse_postorder;
        if !is_forward {
            order.reverse();
        }
        let (mut places, mut inputs) = (BlockMap::new(body), BlockMap::new(body));
        for (place, &block) in order.iter().enumerate() {
            let is_boundary = if is_forward { block == body.entry() } else { body.successors(block).len() == 0 };
            places[block] = place;
            inputs[block] = Some(if is_boundary { problem.boundary(body, block) } else { problem.bottom(body) });
        }
        let mut flow = Self { problem, inputs, snapshot: body.snapshot(Aspect::Code) };

        let (mut pending, mut place) = (BTreeSet::from_iter(0..order.len()), 0);
        let mut visits = vec![0; order.len()];
        // Finishing each sweep before going back lets the changes to a loop's header arrive together.
        while let Some(&next) = pending.range(place..).next().or(pending.first()) {
            place = next;
            pending.remove(&place);
            let block = order[place];
            visits[place] += 1;
            assert!(
                visits[place] <= SPARE_VISITS + 4 * body.value_capacity(),
                "this data-flow problem does not settle: the state of {} keeps changing.\n\
                 `join` must only ever raise a state. If states can rise without end, implement `widen`.",
                print::value(body, block),
            );
            let output = flow.output(body, block);
            let neighbours: Vec<Block> =
                if is_forward { body.successors(block).collect() } else { body.predecessors(block).collect() };
            for neighbour in neighbours {
                let Some(input) = &mut flow.inputs[neighbour] else { continue };
                let (from, to) = if is_forward { (block, neighbour) } else { (neighbour, block) };
                let (mut arriving, mut joined) = (output.clone(), input.clone());
                flow.problem.transfer_edge(body, from, to, &mut arriving);
                flow.problem.join(&mut joined, &arriving);
                if joined == *input {
                    continue;
                }
                if places[neighbour] <= place {
                    flow.problem.widen(input, &mut joined);
                }
                *input = joined;
                pending.insert(places[neighbour]);
            }
        }
        flow
    }

    /// The problem that was solved.
    pub fn problem(&self) -> &P {
        &self.problem
    }

    /// The state at the start of `block`, ahead of its phis: for liveness, "live in".
    #[track_caller]
    pub fn at_start(&self, body: &Body, block: Block) -> P::State {
        match P::DIRECTION {
            Direction::Forward => self.input(body, block),
            Direction::Backward => self.output(body, block),
        }
    }

    /// The state at the end of `block`, past its terminator: for liveness, "live out".
    #[track_caller]
    pub fn at_end(&self, body: &Body, block: Block) -> P::State {
        match P::DIRECTION {
            Direction::Forward => self.output(body, block),
            Direction::Backward => self.input(body, block),
        }
    }

    /// The state just before `inst` runs. It takes time for the whole block; for many, use [`Self::for_each_inst`].
    #[track_caller]
    pub fn before(&self, body: &Body, inst: Inst) -> P::State {
        self.around(body, inst, P::DIRECTION == Direction::Backward)
    }

    /// The state just after `inst` runs. It takes time for the whole block; for many, use [`Self::for_each_inst`].
    #[track_caller]
    pub fn after(&self, body: &Body, inst: Inst) -> P::State {
        self.around(body, inst, P::DIRECTION == Direction::Forward)
    }

    /// Calls `visit` with each reachable instruction and the state that flows into it: forward, the one before it;
    /// backward, the one after it. Blocks come in the function's order, and their instructions in that of the flow.
    #[track_caller]
    pub fn for_each_inst(&self, body: &Body, mut visit: impl FnMut(Inst, &P::State)) {
        for block in body.blocks() {
            let mut state = self.input(body, block);
            for inst in self.insts(body, block) {
                visit(inst, &state);
                self.problem.transfer(body, inst, &mut state);
            }
        }
    }

    /// The instructions that the flow crosses in `block`, in its order.
    fn insts<'a>(&self, body: &'a Body, block: Block) -> impl Iterator<Item = Inst> + use<'a, P> {
        let is_forward = P::DIRECTION == Direction::Forward;
        let first = if is_forward { body.first_inst(block) } else { body.last_inst(block) };
        let next = move |&inst: &Inst| if is_forward { body.next_inst(inst) } else { body.prev_inst(inst) };
        std::iter::successors(first.filter(|_| self.inputs[block].is_some()), next)
    }

    #[track_caller]
    fn input(&self, body: &Body, block: Block) -> P::State {
        self.snapshot.check(body, "data-flow solution");
        self.inputs[block].clone().unwrap_or_else(|| self.problem.bottom(body))
    }

    #[track_caller]
    fn output(&self, body: &Body, block: Block) -> P::State {
        let mut state = self.input(body, block);
        for inst in self.insts(body, block) {
            self.problem.transfer(body, inst, &mut state);
        }
        state
    }

    /// The state that flows into `inst`, or if `is_past`, out of it.
    #[track_caller]
    fn around(&self, body: &Body, inst: Inst, is_past: bool) -> P::State {
        let block = body.block_of(inst);
        let mut state = self.input(body, block);
        for crossed in self.insts(body, block) {
            if crossed != inst || is_past {
                self.problem.transfer(body, crossed, &mut state);
            }
            if crossed == inst {
                break;
            }
        }
        state
    }
}

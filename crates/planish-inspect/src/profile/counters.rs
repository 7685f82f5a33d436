//! Inserts the increments of a function's counters.

use planish_ir::{
    Access, Align, AtomicOrdering, Block, BlockMap, Body, Const, Flags, Op, Position, RmwOp, Type, Value,
};

use super::spanning_tree::{Edge, Plan, Source};

/// The alignment of a counter.
pub(super) const ALIGN: Align = Align::from_log2(3).unwrap();
/// How counters are accessed: atomically, but in no order.
pub(super) const ACCESS: Access = Access { ordering: Some(AtomicOrdering::Monotonic), ..Access::simple(ALIGN) };

/// A function's part of the module's array of counters.
#[derive(Clone, Copy)]
pub(super) struct Counters {
    pub array: Const,
    pub first: usize,
}

impl Counters {
    fn slot(self, body: &Body, counter: usize) -> Value {
        body.cx().int(Type::I64, (self.first + counter) as i64).into()
    }

    fn add(self, body: &mut Body, position: Position, slot: Value, amount: Value) {
        let mut builder = body.at(position);
        let address = builder.gep(Flags::empty(), Type::I64, self.array, &[slot]);
        builder.inst(Op::AtomicRmw(RmwOp::Add, ACCESS), &[address.into(), amount]);
    }

    fn increment(self, body: &mut Body, position: Position, counter: usize) {
        let (slot, one) = (self.slot(body, counter), body.cx().int(Type::I64, 1));
        self.add(body, position, slot, one.into());
    }

    /// Adds every counter of `plan` to `body`.
    pub fn insert(self, body: &mut Body, plan: &Plan) {
        let past_slots = body.insts(body.entry()).find(|&inst| !matches!(body.op(inst), Op::Alloca(_)));
        self.increment(body, Position::Before(past_slots.expect("a block ends in a terminator")), 0);

        // For each target: the blocks that split its incoming edges, and the counters of the edges that cannot be
        // split.
        let mut split_edges = BlockMap::<Vec<(Block, Block)>>::new(body);
        let mut arrivals = BlockMap::<Vec<(Block, usize)>>::new(body);
        let operands = |edges: &[Edge]| {
            let jump = body.terminator(edges[0].from);
            body.op(jump).successor_operands(body.operands(jump).len())
        };
        let operands: Vec<usize> = plan.edges.chunk_by(|one, next| one.from == next.from).flat_map(operands).collect();
        for (&Edge { from, index, to, source }, operand) in plan.edges.iter().zip(operands) {
            let Source::Counter(counter) = source else { continue };
            let jump = body.terminator(from);
            // All edges of these terminators get the same answer, and the first is the cheapest to find.
            let has_like_edges = matches!(body.op(jump), Op::Switch | Op::IndirectBr);
            if body.op(jump) == Op::Br {
                self.increment(body, Position::Before(jump), counter);
            } else if body.single_predecessor(to).is_some() {
                self.increment(body, start_of(body, to), counter);
            } else if body.can_split_edge(from, if has_like_edges { 0 } else { index }) {
                let (middle, loc) = (body.insert_block_after(from), body.loc(jump));
                let onward = body.at_end(middle).with_loc(loc).br(to);
                self.increment(body, Position::Before(onward), counter);
                let loop_id = body.loop_id(jump);
                body.set_operand(jump, operand, middle);
                body.attach_loop_id(onward, loop_id);
                split_edges[to].push((from, middle));
            } else {
                arrivals[to].push((from, counter));
            }
        }
        for block in body.blocks().collect::<Vec<_>>() {
            update_phis(body, block, &mut split_edges[block]);
            self.count_in_target(body, block, &mut arrivals[block]);
        }
    }

    /// Counts edges that cannot be split in their target, where phis tell which was taken.
    fn count_in_target(self, body: &mut Body, block: Block, arrivals: &mut [(Block, usize)]) {
        let Some(top) = body.first_non_phi(block).filter(|_| !arrivals.is_empty()) else { return };
        arrivals.sort_unstable();
        let (mut slots, mut amounts) = (Vec::new(), Vec::new());
        for from in body.predecessors(block) {
            let found = arrivals.binary_search_by_key(&from, |&(from, _)| from).ok();
            slots.push((self.slot(body, arrivals[found.unwrap_or(0)].1), from));
            amounts.push((body.cx().int(Type::I64, found.is_some().into()).into(), from));
        }
        let [slot, amount] = [slots, amounts].map(|mut inputs| {
            inputs.sort_by_key(|&(_, from)| from);
            body.before(top).phi(Type::I64, &inputs).into()
        });
        self.add(body, start_of(body, block), slot, amount);
    }
}

fn start_of(body: &Body, block: Block) -> Position {
    body.insertion_point(block).expect("no edge to a catchswitch has a counter")
}

/// Renames one input of each phi for each split edge. Doing all at once avoids quadratic time on a large phi.
fn update_phis(body: &mut Body, block: Block, split_edges: &mut [(Block, Block)]) {
    if split_edges.is_empty() {
        return;
    }
    split_edges.sort_unstable();
    for phi in body.phis(block).collect::<Vec<_>>() {
        let mut inputs: Vec<(Block, usize)> = body.incoming(phi).map(|(_, from)| from).zip(0..).collect();
        inputs.sort_unstable();
        let mut inputs = inputs.into_iter();
        for &(source, middle) in &*split_edges {
            let (_, input) = inputs.find(|&(from, _)| from == source).expect("a phi has an input for each edge");
            body.set_operand(phi, 2 * input + 1, middle);
        }
    }
}

//! What a tree costs, less the scalar code that it saves. Operations are priced as in the loop vectorizer.

use planish_analysis::Loops;
use planish_ir::{Arch, BinOp, Block, BlockMap, Body, CastOp, Inst, Intrinsic, Op, Symbols, Type, Value};
use planish_target::{LaneOp, Subtarget, VectorUnit};
use planish_utils::has_many_uses;
use rustc_hash::FxHashSet;

use super::Root;
use super::external_uses::ExternalUses;
use super::operands::{extracted_lane, inputs, operation_of};
use super::tree::{Bundle, Kind, Node, NodeId, Operand, Tree, deduplicated};
use crate::lane_cost::{self, OperandInfo, Operation};
use crate::vplan::lane_bits;

/// How many times a loop is taken to run. It is low, so that setting up for a short loop does not look free.
const TRIP_COUNT: i64 = 4;
const MAX_LOOP_DEPTH: u32 = 8;
/// Saving a vector around a call, which keeps no whole vector register, and restoring it.
const SPILL_COST: i64 = 2;
/// Lanes are moved one at a time only within this many bits of a register.
const SEGMENT_BITS: u32 = 128;

/// The prices that depend only on the function.
#[derive(Clone, Copy)]
pub(super) struct Prices<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) body: &'a Body,
    pub(super) unit: VectorUnit,
    /// `None` if only size counts.
    pub(super) loops: Option<&'a Loops>,
    /// The calls that each block makes, in order.
    pub(super) calls: &'a BlockMap<Vec<Inst>>,
}

fn lacks_popcnt(symbols: &Symbols, body: &Body) -> bool {
    let subtarget = Subtarget::of(symbols, body.function());
    subtarget.arch() == Arch::X86_64 && !subtarget.has("popcnt")
}

/// Whether `value` can be a lane of a constant vector that needs no relocation.
pub(super) fn is_literal(symbols: &Symbols, value: Value) -> bool {
    value.as_const().is_some_and(|constant| !symbols.mentions_global(constant))
}

impl Prices<'_> {
    /// How often `block` runs.
    pub(super) fn weight(&self, block: Block) -> i64 {
        let depth = self.loops.and_then(|loops| Some(loops.depth(self.body, loops.loop_of(self.body, block)?)));
        TRIP_COUNT.pow(depth.unwrap_or(0).min(MAX_LOOP_DEPTH))
    }

    fn weight_at(&self, inst: Inst) -> i64 {
        self.weight(self.body.block_of(inst))
    }

    fn registers(&self, bits: u32, lanes: u32) -> u32 {
        lane_cost::registers(self.unit, bits, lanes)
    }

    /// A vector load or store. The narrowest go through a general register.
    pub(super) fn access(&self, ty: Type, lanes: u32) -> u32 {
        if lane_bits(ty) * lanes < 32 { 2 } else { self.registers(lane_bits(ty), lanes) }
    }

    /// Inserting or extracting one lane. A scalar float is in the first lane of a vector register already.
    fn transfer(&self, ty: Type, lane: u32) -> u32 {
        let is_first = (lane * lane_bits(ty)).is_multiple_of(SEGMENT_BITS);
        match ty {
            Type::I1 => 3,
            Type::I8 if self.unit == VectorUnit::Sse2 && !is_first => 3,
            _ => u32::from(!ty.is_float()) + u32::from(!is_first),
        }
    }

    /// Inserting all the lanes of a vector.
    pub(super) fn insertions(&self, ty: Type, lanes: u32) -> u32 {
        (0..lanes).map(|lane| self.transfer(ty, lane)).sum::<u32>() + (lanes * lane_bits(ty) - 1) / SEGMENT_BITS
    }

    fn gather(&self, ty: Type, scalars: &[Value]) -> u32 {
        let (unique, mask) = deduplicated(scalars);
        let variables = scalars.iter().filter(|&&scalar| !is_literal(self.symbols, scalar)).count() as u32;
        let lanes = scalars.len() as u32;
        match variables {
            0 => 0,
            _ if unique.len() == 1 => {
                self.transfer(ty, 0) + 1 + u32::from(lane_bits(ty) < 32 && self.unit == VectorUnit::Sse2)
            }
            _ if variables < lanes => 1 + variables * (self.transfer(ty, 1) + u32::from(self.unit == VectorUnit::Sse2)),
            _ if unique.len() == scalars.len() => self.insertions(ty, lanes),
            _ => self.insertions(ty, unique.len() as u32) + self.shuffle(lane_bits(ty), &mask, lanes),
        }
    }

    /// A shuffle of one or two vectors of `width` lanes.
    fn shuffle(&self, bits: u32, mask: &[u32], width: u32) -> u32 {
        let lanes = mask.len() as u32;
        let registers = self.registers(bits, lanes.max(width));
        let is_run = mask[0].is_multiple_of(lanes) && mask.iter().copied().eq(mask[0]..mask[0] + lanes);
        let is_blend = lanes == width && (0..).zip(mask).all(|(lane, from)| from % width == lane);
        if is_run {
            return u32::from(mask[0] != 0 || lanes > width);
        }
        if is_blend {
            return registers * if self.unit == VectorUnit::Sse2 && bits < 64 { 2 } else { 1 };
        }
        let permutation = self.unit.cost(LaneOp::Reverse, bits).unwrap_or(lanes);
        let has_two_sources = mask.iter().any(|&from| from >= width);
        let each = permutation + u32::from(has_two_sources && (width > 2 || bits < 64) && width >= lanes);
        registers * registers * each
    }

    /// One scalar instruction.
    pub(super) fn scalar(&self, inst: Inst) -> u32 {
        let body = self.body;
        let Some((_, operation)) = operation_of(self.symbols, body, inst.into()) else {
            return u32::from(!body.op(inst).is_phi());
        };
        match operation {
            _ if operation.is_free() || operation.is_resize() => 0,
            // Vectors need several instructions for these.
            Operation::Call(Intrinsic::FSHL | Intrinsic::FSHR) | Operation::Op(Op::Binary(BinOp::AShr)) => 1,
            Operation::Call(Intrinsic::CTLZ | Intrinsic::CTTZ) => 2,
            // Rust's `target_feature(enable = "avx2")` does not bring `popcnt`.
            Operation::Call(Intrinsic::CTPOP) if lacks_popcnt(self.symbols, body) => 12,
            _ => {
                let operand =
                    |place| OperandInfo { is_uniform: true, invariant: inputs(body, inst, operation).nth(place) };
                lane_cost::scalar(self.unit, operation.lane_op(self.symbols, self.unit, body.ty(inst), operand))
            }
        }
    }

    /// Joining the `lanes` of a vector by `operation`, each of `bits` bits.
    pub(super) fn reduction(&self, operation: Operation, ty: Type, bits: u32, lanes: u32) -> Option<u32> {
        let registers = self.registers(bits, lanes);
        if ty == Type::I1 {
            // The mask moves to a general register, and is compared there.
            return Some(registers + 1 + u32::from(self.unit == VectorUnit::Neon));
        }
        let (op, count) = operation.lane_op(self.symbols, self.unit, ty, |_| OperandInfo::default())?;
        let step = count * self.unit.cost(op, bits)?;
        Some((registers - 1) * step + (lanes / registers).ilog2() * (step + 1) + self.transfer(ty, 0))
    }

    /// Whether a call comes after `definition` and before `user`, in the block of either.
    fn is_live_across_call(&self, definition: Inst, user: Inst) -> bool {
        let calls = |inst| &self.calls[self.body.block_of(inst)];
        let calls_before = |inst| calls(inst).partition_point(|&call| self.body.comes_before(call, inst));
        if self.body.block_of(definition) == self.body.block_of(user) {
            return calls_before(definition) < calls_before(user);
        }
        calls_before(definition) < calls(definition).len() || calls_before(user) > 0
    }
}

/// Adds up the cost of one tree.
pub(super) struct TreeCost<'a> {
    prices: Prices<'a>,
    tree: &'a Tree,
    uses: &'a ExternalUses,
    is_counted: Vec<bool>,
    /// The bundles that look cheaper to gather, and by how much in all.
    pub(super) better_gathered: Vec<Bundle>,
    pub(super) excess: i64,
}

impl<'a> TreeCost<'a> {
    pub(super) fn new(prices: Prices<'a>, tree: &'a Tree, uses: &'a ExternalUses) -> Self {
        Self { prices, tree, uses, is_counted: vec![false; tree.nodes.len()], better_gathered: Vec::new(), excess: 0 }
    }

    /// The cost of all the nodes, where the root is used before `user`. A gain is negative.
    #[doc(alias = "getTreeCost")]
    pub(super) fn total(&mut self, root: &Root<'_>, user: Inst) -> i64 {
        let (tree, body) = (self.tree, self.prices.body);
        let mut cost = self.operand(Operand { node: tree.root, ty: tree[tree.root].ty }, user);
        let gathered =
            || tree.nodes.iter().filter(|node| matches!(node.kind, Kind::Gather)).flat_map(|node| &node.scalars);
        let still_needed: FxHashSet<Value> = gathered().chain(root.other_operands()).copied().collect();
        let is_vectorized =
            |user: Inst| root.absorbs(user) || tree.owners.contains_key(&user) && !self.uses.kept.contains(&user);
        for &extract in &tree.bypassed_extracts.iter().copied().collect::<FxHashSet<Inst>>() {
            if !has_many_uses(body, extract)
                && body.users(extract).all(is_vectorized)
                && !still_needed.contains(&extract.into())
            {
                let lane = extracted_lane(body, extract.into()).map_or(0, |(_, lane)| lane);
                cost -= i64::from(self.prices.transfer(body.ty(extract), lane)) * self.prices.weight_at(extract);
            }
        }
        cost + self.excess
    }

    /// The cost of `operand`, and of all that it needs and that is not yet counted, less the excess.
    fn operand(&mut self, operand: Operand, user: Inst) -> i64 {
        let (prices, node) = (self.prices, &self.tree[operand.node]);
        let truncation = match operand.ty {
            ty if ty == node.ty => 0,
            ty => 1 + lane_cost::resize(prices.unit, lane_bits(node.ty), lane_bits(ty).max(8), node.lanes),
        };
        let is_spilled = node.position.is_some_and(|position| prices.is_live_across_call(position, user));
        let edge = (i64::from(truncation) + SPILL_COST * i64::from(is_spilled)) * prices.weight_at(user);
        if std::mem::replace(&mut self.is_counted[operand.node], true) {
            return edge;
        }
        let (known, cost) = (self.better_gathered.len(), self.subtree(operand.node, user));
        if matches!(node.kind, Kind::Gather | Kind::Existing(_)) || node.scalars.is_empty() {
            return edge + cost;
        }
        let gather = self.gather(node, user);
        if cost <= gather {
            return edge + cost;
        }
        self.excess += cost - gather;
        self.better_gathered.truncate(known);
        self.better_gathered.push(node.scalars.clone());
        edge + gather
    }

    /// Gathering the scalars of `node`. That leaves a loop which does not change them.
    fn gather(&self, node: &Node, user: Inst) -> i64 {
        let Prices { body, loops, .. } = self.prices;
        let of = loops.and_then(|loops| Some((loops, loops.loop_of(body, body.block_of(user))?)));
        let is_invariant =
            of.is_some_and(|(loops, of)| node.scalars.iter().all(|&scalar| loops.is_invariant(body, of, scalar)));
        let weight = self.prices.weight_at(user) / if is_invariant { TRIP_COUNT } else { 1 };
        let is_table = loops.is_none() && node.scalars.iter().all(|&scalar| is_literal(self.prices.symbols, scalar));
        // A constant vector takes room, though no time.
        let room = if is_table { lane_bits(node.ty) * node.lanes / 64 } else { 0 };
        let is_zero =
            node.scalars.iter().all(|scalar| scalar.as_const().is_some_and(|scalar| body.cx().is_zero(scalar)));
        i64::from(self.prices.gather(node.ty, &node.scalars) + if is_zero { 0 } else { room }) * weight
    }

    fn subtree(&mut self, id: NodeId, user: Inst) -> i64 {
        let (prices, node, body) = (self.prices, &self.tree[id], self.prices.body);
        let position = node.position.unwrap_or(user);
        if matches!(node.kind, Kind::Gather) {
            return self.gather(node, user);
        }
        let mut cost = i64::from(self.own(id)) * prices.weight_at(position);
        for (inst, lane) in self.tree.owned(id).filter(|(inst, _)| !self.uses.kept.contains(inst)) {
            cost -= i64::from(prices.scalar(inst)) * prices.weight_at(inst);
            // An extraction sinks out of a loop, but not into one.
            let hottest =
                self.uses.extracted.get(&inst).and_then(|users| users.iter().map(|&user| prices.weight_at(user)).max());
            let extraction = prices.transfer(node.ty, lane) + u32::from(lane * lane_bits(node.ty) == SEGMENT_BITS);
            cost += i64::from(extraction) * hottest.unwrap_or(0).min(prices.weight_at(inst));
        }
        for (place, &operand) in node.operands.iter().enumerate() {
            let edge = matches!(node.kind, Kind::Phi).then(|| body.incoming(position).nth(place)).flatten();
            cost += self.operand(operand, edge.map_or(position, |(_, from)| body.terminator(from)));
        }
        cost
    }

    /// The vector instructions of the node `id`, unless it is gathered.
    pub(super) fn own(&self, id: NodeId) -> u32 {
        let node = &self.tree[id];
        match &node.kind {
            Kind::Gather | Kind::Existing(_) | Kind::Phi => 0,
            Kind::Shuffle(mask) => self.prices.shuffle(self.bits(id), mask, self.tree[node.operands[0].node].lanes),
            Kind::Load => self.prices.access(node.ty, node.lanes),
            &Kind::Lanewise(operation, _) => self.lanewise(id, operation),
        }
    }

    /// The width of the lanes of a node in a register. A mask's is that of what was compared.
    pub(super) fn bits(&self, mut id: NodeId) -> u32 {
        while self.tree[id].ty == Type::I1 {
            let Some(operand) = self.tree[id].operands.first() else { return 32 };
            id = operand.node;
        }
        lane_bits(self.tree[id].ty)
    }

    fn lanewise(&self, id: NodeId, operation: Operation) -> u32 {
        let (prices, node, bits) = (self.prices, &self.tree[id], self.bits(id));
        let bits_of =
            |operand: &Operand| if operand.ty == Type::I1 { self.bits(operand.node) } else { lane_bits(operand.ty) };
        let resize = |operand| match bits_of(operand) {
            own if own == bits => 0,
            own => lane_cost::resize(prices.unit, own, bits, node.lanes),
        };
        let resizing: u32 = node.operands.iter().map(resize).sum();
        let involves_mask = (node.ty == Type::I1) != (node.operands[0].ty == Type::I1);
        if operation.is_free() || operation.is_resize() {
            let extends_sign = operation == Operation::Op(Op::Cast(CastOp::SExt)) && prices.unit == VectorUnit::Sse2;
            return resizing + u32::from(involves_mask || extends_sign && resizing > 0);
        }
        let operand = |place: usize| {
            let scalars = &self.tree[node.operands[place].node].scalars;
            let is_uniform = !scalars.is_empty() && scalars.iter().all(|&scalar| scalar == scalars[0]);
            OperandInfo { is_uniform, invariant: is_uniform.then(|| scalars[0]) }
        };
        let own = if operation.is_priced_by_source() { bits_of(&node.operands[0]) } else { bits };
        let registers = prices.registers(node.operands.iter().map(bits_of).fold(bits, u32::max), node.lanes);
        let is_widening = || node.insts().all(|inst| lane_cost::is_widening_product(prices.symbols, prices.body, inst));
        let in_registers = operation
            .lane_op(prices.symbols, prices.unit, node.ty, operand)
            .map(|(op, count)| {
                (if op == LaneOp::Multiply && is_widening() { LaneOp::WideningMultiply } else { op }, count)
            })
            .and_then(|(op, count)| Some(count * prices.unit.cost(op, own)? * registers + resizing));
        let transfers = (1 + node.operands.len() as u32) * prices.insertions(node.ty, node.lanes);
        in_registers.unwrap_or_else(|| transfers + node.lanes * prices.scalar(node.members[0].0))
    }
}

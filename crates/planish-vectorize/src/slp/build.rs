//! Growing a tree from a bundle, up through the operands for as long as the lanes are isomorphic.
//!
//! No scalar moves. Each vector goes as early as its first member and its operands allow, so that scalar code which
//! needs a lane can mostly extract it.

use planish_ir::{BinOp, Block, Body, DomTree, Flags, Inst, Op, Symbols, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::memory::{Memory, is_plain_access, span};
use super::operands::{Lane, extracted_lane, operation_of, reorder};
use super::tree::{Bundle, Kind, Mask, Node, NodeId, Operand, Tree, deduplicated};
use crate::lane_cost::Operation;
use crate::vplan::lane_bits;

const MAX_DEPTH: u32 = 64;
const MAX_NODES: usize = 512;
const MAX_PHI_INPUTS: usize = 16;
/// The work of building and pricing one lane of a node, in operands visited.
const LANE_WORK: usize = 8;

/// What stays the same while a tree grows.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) body: &'a Body,
    pub(super) dom: &'a DomTree,
    /// The stores that the tree feeds, and the one that they all sink to.
    pub(super) stores: (&'a [Inst], Option<Inst>),
    /// The bundles that have proved cheaper to gather.
    pub(super) gathered: &'a FxHashSet<Bundle>,
    /// The instructions that were in a large tree that did not pay, each with the number of lanes.
    pub(super) hopeless: &'a FxHashSet<(Inst, usize)>,
}

struct Builder<'a, 'module> {
    scope: Scope<'a>,
    body: &'a Body,
    memory: &'a mut Memory<'module>,
    tree: Tree,
    built: FxHashMap<Bundle, NodeId>,
    /// The members of the nodes whose operands are being built. No operand can wait for those.
    unfinished: FxHashSet<Inst>,
    /// The phis whose inputs are still to be built. They wait, since an input may be an unfinished node.
    open_phis: Vec<NodeId>,
}

#[doc(alias = "buildTree")]
pub(super) fn build(scope: Scope<'_>, memory: &mut Memory<'_>, scalars: &[Value]) -> Tree {
    let (tree, built, unfinished, open_phis) = Default::default();
    let mut builder = Builder { scope, body: scope.body, memory, tree, built, unfinished, open_phis };
    builder.tree.root = builder.bundle(scalars, 0);
    while let Some(phi) = builder.open_phis.pop() {
        builder.close_phi(phi);
    }
    builder.tree
}

/// Each method gives `None` only before it has added a node.
impl Builder<'_, '_> {
    fn bundle(&mut self, scalars: &[Value], depth: u32) -> NodeId {
        if let Some(&known) = self.built.get(scalars) {
            return known;
        }
        self.memory.work += LANE_WORK * scalars.len();
        let may_grow = depth < MAX_DEPTH && self.tree.nodes.len() < MAX_NODES && !self.scope.gathered.contains(scalars);
        let vectorized = may_grow.then(|| self.vectorize(scalars, depth)).flatten();
        let id =
            vectorized.unwrap_or_else(|| self.push(Node::new(Kind::Gather, self.body.ty(scalars[0]), scalars.len())));
        if self.tree[id].scalars.is_empty() {
            self.tree.nodes[id].scalars = scalars.into();
        }
        self.built.insert(scalars.into(), id);
        id
    }

    fn vectorize(&mut self, scalars: &[Value], depth: u32) -> Option<NodeId> {
        if let Some(reused) = self.reuse(scalars, 1) {
            return Some(reused);
        }
        if scalars.iter().all(|scalar| scalar.as_inst().is_none()) {
            return None;
        }
        let (unique, mask) = deduplicated(scalars);
        if unique.len() < scalars.len() {
            if unique.len() == 1 || !unique.len().is_power_of_two() {
                return self.reuse(scalars, 2);
            }
            let source = self.bundle(&unique, depth + 1);
            return Some(self.shuffle(&[source], mask));
        }
        let is_hopeless =
            |scalar: &Value| scalar.as_inst().is_some_and(|inst| self.scope.hopeless.contains(&(inst, scalars.len())));
        if scalars.iter().all(is_hopeless) {
            return self.loads(scalars);
        }
        self.loads(scalars)
            .or_else(|| self.reuse(scalars, 2))
            .or_else(|| self.phis(scalars))
            .or_else(|| self.operations(scalars, depth))
            .or_else(|| self.halves(scalars, depth))
    }

    fn push(&mut self, node: Node) -> NodeId {
        let id = self.tree.nodes.len();
        for &(inst, lane) in &node.members {
            self.tree.owners.entry(inst).or_insert((id, lane));
        }
        self.tree.nodes.push(node);
        id
    }

    fn operand(&self, node: NodeId) -> Operand {
        Operand { node, ty: self.tree[node].ty }
    }

    fn shuffle(&mut self, sources: &[NodeId], mask: Mask) -> NodeId {
        let (first, lanes) = (&self.tree[sources[0]], mask.len());
        if mask.iter().copied().eq(0..first.lanes) {
            return sources[0];
        }
        let operands = sources.iter().map(|&source| self.operand(source)).collect();
        self.push(Node { operands, ..Node::new(Kind::Shuffle(mask), first.ty, lanes) })
    }

    /// Takes the lanes from at most `most` vectors that the tree or the function has already.
    fn reuse(&mut self, scalars: &[Value], most: usize) -> Option<NodeId> {
        #[derive(Clone, Copy, PartialEq)]
        enum Source {
            Node(NodeId),
            Vector(Value),
        }
        let (mut sources, mut mask, mut width) = (SmallVec::<[Source; 2]>::new(), Mask::new(), None);
        for &scalar in scalars {
            let (source, lane, lanes) = match self.tree.owner(scalar) {
                // A load is cheaper to broadcast from memory.
                Some(_) if scalars.iter().all(|&other| other == scalar) && self.is_load(scalar) => return None,
                Some((node, lane)) => (Source::Node(node), lane, self.tree[node].lanes),
                None => {
                    let (vector, lane) = extracted_lane(self.body, scalar)?;
                    (Source::Vector(vector), lane, self.len(vector))
                }
            };
            let place = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
            if place == most || *width.get_or_insert(lanes) != lanes {
                return None;
            }
            if place == sources.len() {
                sources.push(source);
            }
            mask.push(place as u32 * lanes + lane);
        }
        let extracts = scalars.iter().filter_map(|scalar| scalar.as_inst());
        self.tree.bypassed_extracts.extend(extracts.filter(|&inst| self.body.op(inst) == Op::ExtractElement));
        let ty = self.body.ty(scalars[0]);
        let node = |source| match source {
            Source::Node(node) => node,
            Source::Vector(vector) => self.push(Node::new(Kind::Existing(vector), ty, self.len(vector) as usize)),
        };
        let sources: SmallVec<[NodeId; 2]> = sources.into_iter().map(node).collect();
        Some(self.shuffle(&sources, mask))
    }

    fn len(&self, vector: Value) -> u32 {
        self.scope.symbols.as_vector(self.body.ty(vector)).expect("it is a vector").len
    }

    fn is_load(&self, value: Value) -> bool {
        matches!(self.body.definition(value), Some((_, Op::Load(_))))
    }

    /// The block that has all of `insts`, if they can form a node.
    fn common_block(&self, mut insts: impl Iterator<Item = Inst> + Clone) -> Option<Block> {
        let block = self.body.block_of(insts.clone().next()?);
        let fits = |inst| self.body.block_of(inst) == block && !self.unfinished.contains(&inst);
        (insts.all(fits) && self.scope.dom.is_reachable(self.body, block)).then_some(block)
    }

    /// The instructions that give `scalars`, if all are of the kind that `is_wanted` accepts, and can form a node.
    fn all(&self, scalars: &[Value], is_wanted: impl Fn(Inst) -> bool) -> Option<SmallVec<[Inst; 8]>> {
        let inst = |scalar: &Value| scalar.as_inst().filter(|&inst| is_wanted(inst) && self.body.ty(inst) != Type::I1);
        let insts: SmallVec<[Inst; 8]> = scalars.iter().map(inst).collect::<Option<_>>()?;
        self.common_block(insts.iter().copied()).map(|_| insts)
    }

    /// Loads of adjacent elements, in any order.
    fn loads(&mut self, scalars: &[Value]) -> Option<NodeId> {
        let (body, ty) = (self.body, self.body.ty(scalars[0]));
        let loads = self.all(scalars, |inst| is_plain_access(body, inst))?;
        let addresses: SmallVec<[_; 8]> = loads.iter().map(|&load| self.memory.address(body, load)).collect();
        let (lowest, size) = (*addresses.iter().min()?, i64::from(lane_bits(ty) / 8));
        let (mut ordered, mut mask) = (SmallVec::<[_; 8]>::from_elem(None, loads.len()), Mask::new());
        for (&load, address) in loads.iter().zip(addresses) {
            let distance = address.offset - lowest.offset;
            if address.base != lowest.base || distance % size != 0 {
                return None;
            }
            *ordered.get_mut((distance / size) as usize)? = Some(load);
            mask.push((distance / size) as u32);
        }
        let members = ordered.into_iter().zip(0..).map(|(load, lane)| Some((load?, lane))).collect::<Option<_>>()?;
        let (stores, last_store) = self.scope.stores;
        let position = Some(self.memory.schedule_loads(body, &loads, stores, last_store)?);
        let load = self.push(Node { members, position, ..Node::new(Kind::Load, ty, loads.len()) });
        Some(self.shuffle(&[load], mask))
    }

    fn phis(&mut self, scalars: &[Value]) -> Option<NodeId> {
        let body = self.body;
        let phis = self.all(scalars, |inst| body.op(inst).is_phi())?;
        // There must be room for code at the end of each predecessor, and after the phis.
        let has_room = |(_, from)| matches!(body.op(body.terminator(from)), Op::Br | Op::CondBr | Op::Switch);
        if body.incoming(phis[0]).len() > MAX_PHI_INPUTS || !body.incoming(phis[0]).all(has_room) {
            return None;
        }
        let (members, position) = (phis.iter().copied().zip(0..).collect(), Some(phis[0]));
        let id = self.push(Node { members, position, ..Node::new(Kind::Phi, body.ty(phis[0]), phis.len()) });
        self.open_phis.push(id);
        Some(id)
    }

    fn close_phi(&mut self, id: NodeId) {
        let body = self.body;
        for (_, from) in body.incoming(self.tree[id].members[0].0) {
            let input = |phi| body.incoming_from(phi, from).expect("the phis of a block have the same predecessors");
            let inputs: Bundle = self.tree[id].insts().map(input).collect();
            let input = self.bundle(&inputs, 0);
            let operand = self.operand(input);
            self.tree.nodes[id].operands.push(operand);
        }
    }

    /// Arithmetic: one operation in all lanes, two that alternate, or one that some lanes skip.
    fn operations(&mut self, scalars: &[Value], depth: u32) -> Option<NodeId> {
        let body = self.body;
        let own: SmallVec<[_; 8]> =
            scalars.iter().map(|&scalar| operation_of(self.scope.symbols, body, scalar)).collect();
        let mut candidates = SmallVec::<[Operation; 3]>::new();
        for &(_, operation) in own.iter().flatten() {
            if !candidates.contains(&operation) {
                candidates.push(operation);
            }
        }
        let seen_as = |wanted| own.iter().map(move |own| own.and_then(|(inst, own)| Lane::of(body, inst, own, wanted)));
        // Of two that are as common, one with a constant is the likelier to have been folded away in other lanes.
        let rank = |&operation: &Operation| {
            let has_constant = |lane: Lane| lane.operands.last().is_some_and(|last| last.as_const().is_some());
            let is_negation = operation == Operation::Op(Op::FNeg);
            (seen_as(operation).flatten().count(), is_negation || seen_as(operation).flatten().all(has_constant))
        };
        let main = if let [only] = candidates[..] { only } else { candidates.iter().copied().max_by_key(rank)? };
        let mut lanes: SmallVec<[Option<Lane>; 8]> = seen_as(main).collect();
        let is_main: SmallVec<[bool; 8]> = lanes.iter().map(Option::is_some).collect();
        let others = is_main.iter().filter(|&&is_main| !is_main).count();
        let alternate = opposite(main).filter(|&other| others > 0 && seen_as(other).flatten().count() == others);
        if let Some(alternate) = alternate {
            lanes = lanes.into_iter().zip(seen_as(alternate)).map(|(main, other)| main.or(other)).collect();
        } else if 2 * others > scalars.len() {
            return None;
        }
        let filled =
            lanes.into_iter().zip(scalars).map(|(lane, &scalar)| lane.or_else(|| Lane::passing(body, scalar, main)));
        let mut lanes: SmallVec<[Lane; 8]> = filled.collect::<Option<_>>()?;
        let operands = self.operands(scalars, &mut lanes, depth)?;

        let ty = body.ty(scalars[0]);
        let vector = self.lanewise(main, ty, &lanes, &operands, |lane| is_main[lane]);
        let rest = match alternate {
            Some(alternate) => self.lanewise(alternate, ty, &lanes, &operands, |lane| !is_main[lane]),
            None if others > 0 && ty.is_float() => operands[0].node,
            None => return Some(vector),
        };
        let count = scalars.len() as u32;
        let blend = (0..count).map(|lane| if is_main[lane as usize] { lane } else { count + lane });
        Some(self.shuffle(&[vector, rest], blend.collect()))
    }

    /// Builds the operands of `lanes`, which give `scalars`.
    fn operands(&mut self, scalars: &[Value], lanes: &mut [Lane], depth: u32) -> Option<SmallVec<[Operand; 3]>> {
        let body = self.body;
        // What is only passed through must be there in the members' block too, and the result of an `invoke` is not.
        let block = self.common_block(scalars.iter().filter_map(|scalar| scalar.as_inst()))?;
        if scalars.contains(&body.terminator(block).into())
            || lanes.iter().any(|lane| body.ty(lane.operands[0]) != body.ty(lanes[0].operands[0]))
        {
            return None;
        }
        reorder(body, self.memory, lanes);
        self.unfinished.extend(lanes.iter().filter_map(|lane| lane.member));
        let mut operands = SmallVec::new();
        for place in 0..lanes[0].operands.len() {
            let node = self.bundle(&lanes.iter().map(|lane| lane.operands[place]).collect::<Bundle>(), depth + 1);
            operands.push(self.operand(node));
        }
        for member in lanes.iter().filter_map(|lane| lane.member) {
            self.unfinished.remove(&member);
        }
        Some(operands)
    }

    /// A node that does `operation`, for the sake of the lanes that `is_own` accepts.
    fn lanewise(
        &mut self,
        operation: Operation,
        ty: Type,
        lanes: &[Lane],
        operands: &[Operand],
        is_own: impl Fn(usize) -> bool,
    ) -> NodeId {
        let (mut flags, mut members) = (Flags::all(), SmallVec::<[(Inst, u32); 8]>::new());
        for (place, lane) in lanes.iter().enumerate().filter(|&(place, _)| is_own(place)) {
            flags &= lane.flags;
            members.extend(lane.member.map(|member| (member, place as u32)));
        }
        let (first, _) = span(self.body, &members.iter().map(|&(inst, _)| inst).collect::<SmallVec<[_; 8]>>());
        let position = Some(operands.iter().fold(first, |position, operand| self.once_ready(operand.node, position)));
        let node = Node::new(Kind::Lanewise(operation, flags), ty, lanes.len());
        self.push(Node { members, operands: operands.into(), position, ..node })
    }

    /// `position`, or the first place after it at which the node `id` can be used.
    fn once_ready(&self, id: NodeId, position: Inst) -> Inst {
        let (body, node) = (self.body, &self.tree[id]);
        let is_later =
            |inst, position| body.block_of(inst) == body.block_of(position) && !body.comes_before(inst, position);
        let after = |position, value: Value| {
            let inst = value.as_inst().filter(|&inst| is_later(inst, position));
            inst.and_then(|inst| body.next_inst(inst)).unwrap_or(position)
        };
        match node.kind {
            Kind::Gather => node.scalars.iter().copied().fold(position, after),
            Kind::Existing(vector) => after(position, vector),
            Kind::Shuffle(_) => {
                node.operands.iter().fold(position, |position, source| self.once_ready(source.node, position))
            }
            _ => node.position.filter(|&own| is_later(own, position)).unwrap_or(position),
        }
    }

    /// Two bundles side by side, each of one kind.
    fn halves(&mut self, scalars: &[Value], depth: u32) -> Option<NodeId> {
        let kind = |scalar: Value| self.body.definition(scalar).map(|(_, op)| op.keyword());
        let is_of_one_kind =
            |half: &[Value]| half.iter().all(|&scalar| kind(scalar).is_some() && kind(scalar) == kind(half[0]));
        let (lower, upper) = scalars.split_at(scalars.len() / 2);
        if lower.len() < 2 || lower.len() != upper.len() || !is_of_one_kind(lower) || !is_of_one_kind(upper) {
            return None;
        }
        let halves = [lower, upper].map(|half| self.bundle(half, depth + 1));
        Some(self.shuffle(&halves, (0..scalars.len() as u32).collect()))
    }
}

/// The operation that alternates with `operation` in butterflies and complex products.
fn opposite(operation: Operation) -> Option<Operation> {
    let Operation::Op(Op::Binary(op)) = operation else { return None };
    Some(Operation::Op(Op::Binary(match op {
        BinOp::Add => BinOp::Sub,
        BinOp::Sub => BinOp::Add,
        BinOp::FAdd => BinOp::FSub,
        BinOp::FSub => BinOp::FAdd,
        _ => return None,
    })))
}

//! Writing a tree's vector code beside the scalars, which are erased once nothing needs them.

use planish_analysis::declared_scopes;
use planish_ir::{Align, Attachments, Block, Body, CastOp, Inst, MdKind, Op, Symbols, Type, Value};
use planish_utils::erase_if_dead;
use smallvec::SmallVec;

use super::Root;
use super::cost::is_literal;
use super::external_uses::ExternalUses;
use super::memory::{between, span};
use super::tree::{Kind, Node, NodeId, Operand, Tree, deduplicated};
use crate::access::is_scalar_tag;
use crate::emit::writer::Writer;
use crate::vplan::lane_bits;

struct Emitter<'a> {
    body: &'a mut Body,
    symbols: &'a Symbols,
    tree: &'a Tree,
    vectors: Vec<Option<Value>>,
}

/// Returns what replaces the root, if it is a reduction.
#[doc(alias = "vectorizeTree")]
pub(super) fn emit(
    body: &mut Body,
    symbols: &Symbols,
    tree: &Tree,
    uses: &ExternalUses,
    root: &Root<'_>,
) -> Option<Value> {
    let mut emitter = Emitter { body, symbols, tree, vectors: vec![None; tree.nodes.len()] };
    let mut extracts = Vec::new();
    for (id, node, position) in tree.placed() {
        let vector = emitter.placed(node, position);
        emitter.vectors[id] = Some(vector);
        // Phis that only feed each other are never dead, so all their uses are replaced.
        let is_phi = matches!(node.kind, Kind::Phi);
        for (inst, lane) in tree.owned(id).filter(|(inst, _)| is_phi || uses.extracted.contains_key(inst)) {
            let block = emitter.body.block_of(position);
            let position = if is_phi { emitter.body.first_non_phi(block).expect("it ends") } else { position };
            let mut out = emitter.before(position);
            out.locate(inst);
            extracts.push((inst, out.extract(vector, lane)));
        }
    }
    for (id, phi, _) in tree.placed().filter(|(_, node, _)| matches!(node.kind, Kind::Phi)) {
        emitter.close_phi(id, phi);
    }
    let (result, mut leftovers) = emitter.consume(root);

    for &(scalar, extract) in &extracts {
        body.replace_uses(scalar, extract);
        leftovers.push(extract);
    }
    // Users go before what they use.
    let members = tree.nodes.iter().flat_map(Node::insts).map(Value::from);
    for leftover in members.chain(leftovers).collect::<Vec<_>>().into_iter().rev() {
        erase_if_dead(body, symbols, leftover);
    }
    result
}

impl Emitter<'_> {
    fn before(&mut self, position: Inst) -> Writer<'_> {
        Writer::before(self.body, self.symbols, position)
    }

    fn placed(&mut self, node: &Node, position: Inst) -> Value {
        let ty = self.symbols.vector_type(node.ty, node.lanes);
        match node.kind {
            Kind::Phi => self.body.before(position).phi(ty, &[]).into(),
            Kind::Lanewise(operation, flags) => {
                let inputs: SmallVec<[Value; 3]> =
                    node.operands.iter().map(|&operand| self.operand(operand, position)).collect();
                if operation.is_resize() && self.body.ty(inputs[0]) == ty {
                    return inputs[0];
                }
                let mut out = self.before(position);
                out.locate(node.members[0].0);
                out.apply(operation, flags, ty, &inputs)
            }
            _ => {
                let loads: SmallVec<[Inst; 8]> = node.insts().collect();
                let (address, align, tags) = self.joint_access(&loads, node.ty, position);
                let load = self.body.before(position).load(ty, address, align);
                self.body.set_attachments(load, tags);
                load.into()
            }
        }
    }

    /// The address, alignment and metadata of one access, in place of the one at `position`, for all of `accesses`.
    fn joint_access(&mut self, accesses: &[Inst], ty: Type, position: Inst) -> (Value, Align, Attachments) {
        let (body, cx) = (&mut *self.body, self.symbols.cx());
        let leaves_scope = between(body, span(body, accesses)).any(|inst| declared_scopes(body, inst).is_some());
        let tags = body.attachments(accesses[0]).retain(cx, |kind, md| {
            let is_kept = match kind {
                MdKind::TBAA => is_scalar_tag(cx, md),
                MdKind::ALIAS_SCOPE | MdKind::NOALIAS => !leaves_scope,
                _ => false,
            };
            is_kept && accesses.iter().all(|&access| body.attachment(access, kind) == Some(md))
        });
        let align = body.op(accesses[0]).access().expect("it is an access").align;
        let [lowest, own] = [accesses[0], position].map(|access| body.address(access).expect("it is an access"));
        let is_late = |inst| body.block_of(inst) == body.block_of(position) && !body.comes_before(inst, position);
        if !lowest.as_inst().is_some_and(is_late) {
            return (lowest, align, tags);
        }
        let lane = accesses.iter().position(|&access| access == position).expect("it is one of them");
        let offset = cx.int(cx.index_type(body.ty(own)), -(lane as i64) * i64::from(lane_bits(ty) / 8));
        (self.before(position).inst(Op::Gep(Type::I8), &[own, offset.into()]), align, tags)
    }

    /// The vector of `operand`, for a user just before `position`.
    fn operand(&mut self, operand: Operand, position: Inst) -> Value {
        let (body, node) = (&*self.body, &self.tree[operand.node]);
        let is_before = |inst| body.block_of(inst) == body.block_of(position) && body.comes_before(inst, position);
        let known = self.vectors[operand.node]
            .filter(|known| node.position.is_some() || known.as_inst().is_some_and(is_before));
        let vector = match (known, &node.kind) {
            (Some(known), _) | (_, &Kind::Existing(known)) => known,
            (_, Kind::Shuffle(mask)) => {
                let sources: SmallVec<[Value; 2]> =
                    node.operands.iter().map(|&source| self.operand(source, position)).collect();
                self.before(position).shuffle(sources[0], sources.get(1).copied(), mask.iter().copied())
            }
            _ => self.gather(node, position),
        };
        self.vectors[operand.node] = Some(vector);
        let ty = self.symbols.vector_type(operand.ty, node.lanes);
        self.before(position).cast(CastOp::Trunc, vector, ty)
    }

    fn gather(&mut self, node: &Node, position: Inst) -> Value {
        let symbols = self.symbols;
        let mut out = self.before(position);
        let (unique, mask) = deduplicated(&node.scalars);
        let is_spread = unique.len() < mask.len() && !unique.iter().any(|&scalar| is_literal(symbols, scalar));
        let mut lanes: SmallVec<[(u32, Value); 8]> =
            (0..).zip(if is_spread { &unique } else { &node.scalars }.iter().copied()).collect();
        // Constants come first, and so fold into one.
        lanes.sort_by_key(|&(_, scalar)| !is_literal(symbols, scalar));
        let mut vector = out.poison(out.vector_type(node.ty, node.lanes));
        for (lane, scalar) in lanes {
            let scalar = out.cast(CastOp::Trunc, scalar, node.ty);
            vector = out.insert(vector, lane, scalar);
        }
        if is_spread { out.shuffle(vector, None, mask.into_iter()) } else { vector }
    }

    fn close_phi(&mut self, id: NodeId, node: &Node) {
        let phi = self.vectors[id].and_then(Value::as_inst).expect("it has been made");
        let predecessors: Vec<Block> = self.body.incoming(node.members[0].0).map(|(_, from)| from).collect();
        for (from, &input) in predecessors.into_iter().zip(&node.operands) {
            let input =
                self.body.incoming_from(phi, from).unwrap_or_else(|| self.operand(input, self.body.terminator(from)));
            self.body.add_incoming(phi, input, from);
        }
    }

    /// Hands the root's vector to what wanted its scalars. Returns the result of a reduction, and what may now be dead.
    fn consume(&mut self, root: &Root<'_>) -> (Option<Value>, Vec<Value>) {
        let (node, ty) = (self.tree.root, self.tree[self.tree.root].ty);
        let Some(position) = root.position() else { return (None, self.vectors.iter().flatten().copied().collect()) };
        let vector = self.operand(Operand { node, ty }, position);
        match *root {
            Root::Stores { stores, .. } => {
                let (address, align, tags) = self.joint_access(stores, ty, position);
                let store = self.body.before(position).store(vector, address, align);
                self.body.set_attachments(store, tags);
                let operands = stores.iter().flat_map(|&store| self.body.operands(store)).collect();
                self.body.erase_all(stores);
                (None, operands)
            }
            Root::Reduction { chain, rest } => {
                let result = chain.join(&mut self.before(position), vector, rest);
                self.body.replace_uses(position, result);
                (Some(result), vec![position.into()])
            }
            Root::Inserts(built) if !built.fields.is_empty() => {
                let lanes = self.tree[node].lanes / built.fields.len() as u32;
                let mut aggregate = self.body.operand(built.fields[0], 0);
                for (place, &field) in (0..).zip(&built.fields) {
                    let mut out = self.before(position);
                    let part = out.shuffle(vector, None, place * lanes..(place + 1) * lanes);
                    aggregate = out.inst(out.body.op(field), &[aggregate, part]);
                }
                self.body.replace_uses(position, aggregate);
                (None, vec![position.into()])
            }
            _ => {
                self.body.replace_uses(position, vector);
                (None, vec![position.into()])
            }
        }
    }
}

//! What becomes of the scalars of a tree that other code still needs: each is extracted from its vector, or kept.

use planish_ir::{Body, Inst, Op, Value};
use planish_utils::has_many_uses;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Root;
use super::tree::{Bundle, Kind, Node, NodeId, Tree};
use crate::lane_cost::Operation;

#[derive(Default)]
pub(super) struct ExternalUses {
    /// The scalars that are still computed as they were.
    pub(super) kept: FxHashSet<Inst>,
    /// The scalars that are extracted, with the users that want them.
    pub(super) extracted: FxHashMap<Inst, Vec<Inst>>,
}

/// A use of `scalar` just before `user`, or by it.
struct Need {
    scalar: Value,
    user: Inst,
    /// The node that gathers it, whose code comes before that of later nodes at the same position.
    gatherer: Option<NodeId>,
}

impl ExternalUses {
    #[doc(alias = "buildExternalUses")]
    pub(super) fn of(body: &Body, tree: &Tree, root: &Root<'_>) -> Self {
        let (mut uses, mut needs) = (Self::default(), needs(body, tree, root));
        while let Some(Need { scalar, user, gatherer }) = needs.pop() {
            let Some(inst) = scalar.as_inst() else { continue };
            let Some((owner, _)) = tree.owner(scalar) else {
                // Through a phi, the tree of a reduction may gather a link of its own chain, which then stays.
                if root.absorbs(inst) && root.position() != Some(inst) {
                    uses.keep(body, inst, &mut needs);
                }
                continue;
            };
            let position = tree[owner].position.expect("a node with members has a position");
            let is_too_early = body.block_of(user) == body.block_of(position)
                && !body.op(user).is_phi()
                && (body.comes_before(user, position)
                    || user == position && gatherer.is_some_and(|node| node <= owner));
            // Loading again is cheaper than extracting, and so is most of what needs no other lane.
            let is_cheap = match body.op(inst) {
                Op::Load(_) => true,
                Op::Binary(op) if op.is_float() || op.is_division() => false,
                Op::Binary(_) | Op::ICmp(_) => body.operands(inst).all(|operand| tree.owner(operand).is_none()),
                _ => false,
            };
            if !is_too_early && !is_cheap {
                uses.extracted.entry(inst).or_default().push(user);
            } else {
                uses.keep(body, inst, &mut needs);
            }
        }
        uses.extracted.retain(|inst, _| !uses.kept.contains(inst));
        uses
    }

    fn keep(&mut self, body: &Body, inst: Inst, needs: &mut Vec<Need>) {
        if self.kept.insert(inst) {
            needs.extend(body.operands(inst).map(|scalar| Need { scalar, user: inst, gatherer: None }));
        }
    }

    /// The bundles whose vectors would do a `freeze` that is done elsewhere too, and might pick another value.
    pub(super) fn repeated_freezes(&self, tree: &Tree) -> Vec<Bundle> {
        let repeats = |&(id, node, _): &(NodeId, &Node, Inst)| {
            matches!(node.kind, Kind::Lanewise(Operation::Op(Op::Freeze), _))
                && node.insts().any(|inst| self.kept.contains(&inst) || tree.owners[&inst].0 != id)
        };
        tree.placed().filter(repeats).map(|(_, node, _)| node.scalars.clone()).collect()
    }
}

/// The uses that the tree does not serve with vectors.
fn needs(body: &Body, tree: &Tree, root: &Root<'_>) -> Vec<Need> {
    let mut needs = Vec::new();
    for (id, node, position) in tree.placed() {
        for (inst, _) in tree.owned(id) {
            if has_many_uses(body, inst) {
                needs.push(Need { scalar: inst.into(), user: inst, gatherer: None });
                continue;
            }
            let is_external = |&user: &Inst| {
                body.address(user) == Some(inst.into()) || !tree.owners.contains_key(&user) && !root.absorbs(user)
            };
            needs.extend(body.users(inst).filter(is_external).map(|user| Need {
                scalar: inst.into(),
                user,
                gatherer: None,
            }));
        }
        for operand in &node.operands {
            add_gathered(tree, operand.node, position, id, &mut needs);
        }
    }
    if let Some(position) = root.position() {
        add_gathered(tree, tree.root, position, tree.nodes.len(), &mut needs);
        needs.extend(root.other_operands().iter().map(|&scalar| Need { scalar, user: position, gatherer: None }));
    }
    needs
}

fn add_gathered(tree: &Tree, id: NodeId, user: Inst, gatherer: NodeId, needs: &mut Vec<Need>) {
    match tree[id].kind {
        Kind::Gather => {
            needs.extend(tree[id].scalars.iter().map(|&scalar| Need { scalar, user, gatherer: Some(gatherer) }))
        }
        Kind::Shuffle(_) => {
            for source in &tree[id].operands {
                add_gathered(tree, source.node, user, gatherer, needs);
            }
        }
        _ => {}
    }
}

//! The SLP tree: the vectors that would replace bundles of scalars. Its nodes may be shared, and phis close cycles.

use std::ops::Index;

use planish_ir::{Flags, Inst, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::lane_cost::Operation;

/// One scalar for each lane.
pub(super) type Bundle = SmallVec<[Value; 8]>;
/// For each lane, a place among the lanes of a shuffle's operands.
pub(super) type Mask = SmallVec<[u32; 8]>;
/// A node's place in its tree.
pub(super) type NodeId = usize;

#[derive(Default)]
pub(super) struct Tree {
    /// Each comes after its operands, except that a phi need not.
    pub(super) nodes: Vec<Node>,
    pub(super) root: NodeId,
    /// The node and lane that give the value of each scalar that the tree replaces.
    pub(super) owners: FxHashMap<Inst, (NodeId, u32)>,
    /// The `extractelement`s whose vectors are used directly.
    pub(super) bypassed_extracts: Vec<Inst>,
}

#[doc(alias = "TreeEntry")]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// The type of a lane, which may be [narrower](super::narrow) than the scalars.
    pub(super) ty: Type,
    pub(super) lanes: u32,
    /// What it stands for. Empty if it is only a step toward another node.
    pub(super) scalars: Bundle,
    /// The instructions whose work it does, with their lanes.
    pub(super) members: SmallVec<[(Inst, u32); 8]>,
    pub(super) operands: SmallVec<[Operand; 3]>,
    /// It goes just before this instruction. With `None`, it goes just before its user.
    pub(super) position: Option<Inst>,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) node: NodeId,
    /// The type that the user wants the lanes in. If it is not the node's, they are truncated.
    pub(super) ty: Type,
}

pub(super) enum Kind {
    /// The scalars stay, and are inserted one by one.
    Gather,
    /// A vector that the function has already.
    Existing(Value),
    /// `[vector]` or `[vector, vector]`
    Shuffle(Mask),
    /// Its members are in the order of their addresses.
    Load,
    /// `[input...]`, in the order of the first member's.
    Phi,
    Lanewise(Operation, Flags),
}

impl Node {
    pub(super) fn new(kind: Kind, ty: Type, lanes: usize) -> Self {
        let (scalars, members, operands) = Default::default();
        Self { kind, ty, lanes: lanes as u32, scalars, members, operands, position: None }
    }

    pub(super) fn insts(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.members.iter().map(|&(inst, _)| inst)
    }
}

impl Tree {
    /// The nodes that have a place of their own, each after its operands.
    pub(super) fn placed(&self) -> impl Iterator<Item = (NodeId, &Node, Inst)> {
        self.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node, node.position?)))
    }

    pub(super) fn owner(&self, scalar: Value) -> Option<(NodeId, u32)> {
        self.owners.get(&scalar.as_inst()?).copied()
    }

    /// The members of the node `id` that take their values from it, since a scalar may be in several nodes.
    pub(super) fn owned(&self, id: NodeId) -> impl Iterator<Item = (Inst, u32)> + '_ {
        self[id].members.iter().copied().filter(move |(inst, _)| self.owners[inst].0 == id)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

/// Each of `scalars` once, and the mask that spreads those to the lanes again.
pub(super) fn deduplicated(scalars: &[Value]) -> (Bundle, Mask) {
    let (mut unique, mut mask) = (Bundle::new(), Mask::new());
    for &scalar in scalars {
        let place = unique.iter().position(|&known| known == scalar).unwrap_or(unique.len());
        if place == unique.len() {
            unique.push(scalar);
        }
        mask.push(place as u32);
    }
    (unique, mask)
}

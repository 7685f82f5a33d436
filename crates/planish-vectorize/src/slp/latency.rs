//! Whether a tree would be slower than its scalars, though it has fewer instructions.
//!
//! A processor runs independent scalar chains side by side already. In one vector they are a single chain, which a
//! shuffle or a rotation made of three instructions lengthens. The rounds of many hashes and ciphers are like that.

use planish_ir::{BinOp, Op};

use super::cost::{Prices, TreeCost};
use super::tree::{Kind, NodeId, Tree};
use crate::lane_cost::Operation;
use crate::vplan::lane_bits;

/// How many scalar instructions a processor does in a cycle.
const ISSUE_WIDTH: u32 = 4;
/// A chain of up to this many cycles overlaps with the code around it, unless a loop carries it.
const HIDDEN_LATENCY: u32 = 64;
/// What a floating-point operation or a product takes beyond the one cycle of an integer sum.
const EXTRA_LATENCY: u32 = 2;

/// The cycles that the longest path to a node takes.
#[derive(Clone, Copy, Default)]
struct Path {
    vector: u32,
    scalar: u32,
}

pub(super) fn is_latency_bound(prices: Prices<'_>, model: &TreeCost<'_>, tree: &Tree) -> bool {
    // The paths from any leaf, and those from a phi.
    let (mut all, mut carried) = (Vec::new(), Vec::new());
    for (id, node) in tree.nodes.iter().enumerate() {
        let (own, is_phi) = (latency(prices, model, tree, id), matches!(node.kind, Kind::Phi));
        let extend = |paths: &[Option<Path>]| {
            let inputs = node.operands.iter().filter_map(|operand| paths[operand.node]);
            let longest =
                inputs.reduce(|a, b| Path { vector: a.vector.max(b.vector), scalar: a.scalar.max(b.scalar) })?;
            Some(Path { vector: longest.vector + own.vector, scalar: longest.scalar + own.scalar })
        };
        all.push(if is_phi { Some(own) } else { extend(&all).or(Some(own)) });
        carried.push(if is_phi { Some(own) } else { extend(&carried) });
    }
    let issue = tree.owners.keys().map(|&inst| prices.scalar(inst)).sum::<u32>() / ISSUE_WIDTH;
    let is_slower = |path: &Path| path.vector > path.scalar.max(issue);
    let phis = tree.nodes.iter().filter(|node| matches!(node.kind, Kind::Phi));
    let mut recurrences = phis.flat_map(|phi| &phi.operands).filter_map(|input| carried[input.node]);
    recurrences.any(|path| is_slower(&path))
        || all[tree.root].is_some_and(|path| path.vector > HIDDEN_LATENCY && is_slower(&path))
}

fn latency(prices: Prices<'_>, model: &TreeCost<'_>, tree: &Tree, id: NodeId) -> Path {
    let node = &tree[id];
    let Kind::Lanewise(operation, _) = node.kind else { return Path { vector: model.own(id), scalar: 0 } };
    let (vector, scalar) = (model.own(id), prices.scalar(node.members[0].0));
    match operation {
        // Scalar floats are in the same registers, and take the same instructions.
        _ if node.operands.iter().any(|operand| operand.ty.is_float()) => {
            Path { vector: scalar + EXTRA_LATENCY, scalar: scalar + EXTRA_LATENCY }
        }
        Operation::Op(Op::Binary(BinOp::Mul)) => {
            Path { vector: vector + EXTRA_LATENCY * lane_bits(node.ty) / 16, scalar: scalar + EXTRA_LATENCY }
        }
        _ => Path { vector, scalar },
    }
}

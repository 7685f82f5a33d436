//! Narrowing integer lanes whose high bits nothing reads, as where C promotes pixels to `int`.

use planish_analysis::{Facts, Patterns};
use planish_ir::{BinOp, Body, CastOp, Flags, Intrinsic, Op, Symbols, Type, Value};

use super::external_uses::ExternalUses;
use super::tree::{Kind, Node, Tree};
use crate::lane_cost::Operation;
use crate::vplan::lane_bits;

#[doc(alias = "computeMinimumValueSizes")]
pub(super) fn narrow(symbols: &Symbols, body: &Body, tree: &mut Tree, uses: &ExternalUses) {
    let is_trunc = |node: &Node| matches!(node.kind, Kind::Lanewise(Operation::Op(Op::Cast(CastOp::Trunc)), _));
    if !tree.nodes.iter().any(is_trunc) {
        return;
    }
    // For each node, how many low bits of a lane its users read. Users come later, except for phis.
    let mut demanded = vec![0; tree.nodes.len()];
    let phi_inputs = tree.nodes.iter().filter(|node| matches!(node.kind, Kind::Phi)).flat_map(|phi| &phi.operands);
    let extracted = uses.extracted.keys().map(|inst| tree.owners[inst].0);
    for id in phi_inputs.map(|input| input.node).chain(extracted).chain([tree.root]) {
        demanded[id] = u32::MAX;
    }
    for id in (0..tree.nodes.len()).rev() {
        let node = &tree[id];
        if node.ty.is_int() && node.ty != Type::I1 {
            let bits = demanded[id].clamp(8, lane_bits(node.ty));
            let bits = needed_bits(Facts::new(symbols, body), body, tree, node, bits).unwrap_or(u32::MAX);
            if bits < lane_bits(node.ty) || is_trunc(node) {
                retype(&mut tree.nodes[id], Type::int(bits));
            }
        }
        for operand in &tree[id].operands {
            demanded[operand.node] = demanded[operand.node].max(lane_bits(operand.ty));
        }
    }
}

/// The narrowest lanes in which `node` gets its low `demanded` bits right.
fn needed_bits(facts: Facts<'_>, body: &Body, tree: &Tree, node: &Node, demanded: u32) -> Option<u32> {
    let operation = match node.kind {
        Kind::Gather => return Some(demanded),
        Kind::Lanewise(operation, _) => operation,
        _ => return None,
    };
    // An operand that is only a step toward another node has no scalars to ask about.
    let greatest = |place: usize, of: &dyn Fn(Value) -> Option<u32>| {
        tree[node.operands[place].node].scalars.iter().map(|&scalar| of(scalar)).reduce(|a, b| Some(a?.max(b?)))?
    };
    let width = |place, signed: bool| {
        greatest(place, &|scalar| {
            let by_bits = facts.known_bits(scalar)?.range(signed);
            let range = facts.range(scalar).and_then(|range| range.intersect(by_bits)).unwrap_or(by_bits);
            let magnitude =
                if signed { range.signed_max().max(!range.signed_min()) as u128 } else { range.unsigned_max() };
            Some(u128::BITS - magnitude.leading_zeros() + u32::from(signed))
        })
    };
    let amount = || greatest(1, &|scalar| Some(body.int(scalar)?.to_u64().filter(|&amount| amount < 64)? as u32));
    let bits = match operation {
        Operation::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) | Op::Select) => 0,
        Operation::Op(Op::Binary(op)) => match op {
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor => 0,
            BinOp::Shl => amount()? + 1,
            BinOp::LShr | BinOp::AShr => (demanded + amount()?).min(width(0, op == BinOp::AShr)?).max(amount()? + 1),
            BinOp::UDiv | BinOp::URem => width(0, false)?.max(width(1, false)?),
            _ => return None,
        },
        Operation::Call(Intrinsic::SMAX | Intrinsic::SMIN) => width(0, true)?.max(width(1, true)?),
        Operation::Call(Intrinsic::UMAX | Intrinsic::UMIN) => width(0, false)?.max(width(1, false)?),
        Operation::Call(Intrinsic::ABS) => width(0, true)? + 1,
        _ => return None,
    };
    Some(bits.max(demanded).next_power_of_two())
}

fn retype(node: &mut Node, ty: Type) {
    node.ty = ty;
    if let Kind::Lanewise(_, flags) = &mut node.kind {
        *flags = Flags::empty();
    }
    for operand in node.operands.iter_mut().filter(|operand| lane_bits(operand.ty) > lane_bits(ty)) {
        operand.ty = ty;
    }
}

//! Sending edges past a block, straight to one of its successors.

use planish_ir::{Block, Body, Inst, MdKind, Op, Value};
use smallvec::SmallVec;

/// One value for each phi of a block, in order.
pub type IncomingValues = SmallVec<[Value; 4]>;

/// Whether the edges from `predecessor` to an ordinary block can be pointed elsewhere.
pub fn is_redirectable(body: &Body, predecessor: Block) -> bool {
    matches!(body.op(body.terminator(predecessor)), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_))
}

/// What `value` is when `block` is entered from `predecessor`: a phi of `block` becomes its input.
pub fn phi_translate(body: &Body, value: Value, block: Block, predecessor: Block) -> Value {
    match body.definition(value) {
        Some((phi, Op::Phi)) if body.block_of(phi) == block => body.incoming_from(phi, predecessor).unwrap_or(value),
        _ => value,
    }
}

/// What the phis of `block` receive from `predecessor`.
pub fn incoming_values(body: &Body, block: Block, predecessor: Block) -> IncomingValues {
    body.phis(block).map_while(|phi| body.incoming_from(phi, predecessor)).collect()
}

/// Gives the phis of `block` their `inputs` for one more edge from `predecessor`.
pub fn add_incoming_values(body: &mut Body, block: Block, predecessor: Block, inputs: &[Value]) {
    let phis: SmallVec<[Inst; 4]> = body.phis(block).collect();
    for (phi, &input) in phis.into_iter().zip(inputs) {
        body.add_incoming(phi, input, predecessor);
    }
}

/// Whether the `!llvm.loop` of `branch` says more than where the loop is, which it does only under `-g`.
pub fn has_loop_hints(body: &Body, branch: Inst) -> bool {
    let node = body.attachment(branch, MdKind::LOOP).and_then(|node| node.as_tuple(body.cx()));
    node.is_some_and(|node| node.operands().skip(1).flatten().any(|entry| entry.as_loc().is_none()))
}

//! Splitting many edges at once.

use planish_ir::{Block, BlockMap, Body, Op, explain, print};

use crate::PhiUpdates;

/// Longer names are cut to this, so that one long name on a block with many edges is not copied for each.
const MAX_STEM: usize = 200;

/// Puts a block on each critical edge, one from a block with several successors to one with several predecessors, and
/// returns how many it split. Code for one edge alone can then go in the edge's source or in its target.
///
/// The edges of an `indirectbr`, and those to an exception pad, cannot have a block and stay as they are.
#[doc(alias = "SplitAllCriticalEdges")]
#[track_caller]
pub fn split_critical_edges(body: &mut Body) -> usize {
    let body = &mut *body.credit_caller();
    split_edges(body, is_critical)
}

pub(crate) fn is_critical(body: &Body, from: Block, to: Block) -> bool {
    body.successors(from).len() > 1 && body.predecessors(to).nth(1).is_some()
}

/// Puts a block on each `chosen` edge, except those of an `indirectbr` and those to an exception pad, which cannot
/// have one. Returns how many it split.
#[track_caller]
pub(crate) fn split_edges(body: &mut Body, chosen: impl Fn(&Body, Block, Block) -> bool) -> usize {
    let (cx, mut edges) = (body.shared_cx(), Vec::new());
    // Found once for each block, since it may have many phis and many predecessors.
    let mut is_pad = BlockMap::<bool>::new(body);
    for block in body.blocks() {
        is_pad[block] = body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad());
    }
    for from in body.blocks() {
        let jump = body.terminator(from);
        if body.op(jump) != Op::IndirectBr {
            let targets = body.op(jump).successor_operands(body.operands(jump).len()).zip(body.targets(jump));
            let targets = targets.filter(|&(_, to)| !is_pad[to] && chosen(body, from, to));
            edges.extend(targets.map(|(operand, to)| (from, operand, to)));
        }
    }

    let mut phi_updates = PhiUpdates::default();
    for &(from, operand, to) in &edges {
        explain!(body, from, "its edge to `{}` is split", print::value(body, to));
        let (jump, middle) = (body.terminator(from), body.insert_block_after(from));
        let [from_name, to_name] =
            [from, to].map(|block| cx.str(body.name(block))).map(|name| &name[..name.len().min(MAX_STEM)]);
        body.set_name(middle, cx.intern([&**from_name, b".", to_name, b"_crit_edge"].concat()));
        let onward = body.at_end(middle).br(to);
        body.set_loc(onward, body.loc(jump));
        let loop_id = body.loop_id(jump);
        body.set_operand(jump, operand, middle);
        body.attach_loop_id(onward, loop_id);
        phi_updates.replace(from, to, middle);
    }
    phi_updates.apply(body);
    edges.len()
}

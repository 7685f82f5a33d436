//! `break-crit-edges`: an edge from a block with several successors to one with several predecessors has no place
//! for code of its own until it is split.

use planish_ir::Body;
use planish_pass::FunctionCx;
use planish_utils::split_critical_edges;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    cx.count("edges split", split_critical_edges(body));
}

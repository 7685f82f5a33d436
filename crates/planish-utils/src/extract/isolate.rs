//! Giving a region one edge in, and one plain edge to each place that it leaves for.

use planish_ir::{Block, Body, Inst, Op, Symbols, Value};
use rustc_hash::FxHashSet;

use super::{Region, exceptions, slots};
use crate::budget::unique_blocks;
use crate::make_unreachable;
use crate::split::{Sources, gather, split_keeping_slots};
use crate::terminators::cut_off;

/// All that connects an isolated region to the rest of its function.
pub(super) struct Boundary {
    /// The only block that jumps to the region, and it jumps nowhere else.
    pub(super) caller: Block,
    /// The edges that leave it, as source and target. Each is a plain `br`, to a target of its own.
    pub(super) exits: Vec<(Block, Block)>,
    /// The values from outside that it uses.
    pub(super) inputs: Vec<Value>,
    /// Its values that are used outside.
    pub(super) outputs: Vec<Inst>,
}

/// Afterwards the first block of `region` is a new one, with no phis, that can be a function's entry.
pub(super) fn isolate(body: &mut Body, symbols: &Symbols, region: &mut Region) -> Boundary {
    clear_dead_blocks(body, region);
    cut_side_entries(body, region);
    let caller = isolate_entry(body, region);
    let root = body.split_block(body.terminator(caller));
    body.name_after(root, region.entry(), ".root");
    region.insert(0, root);

    for &block in &region.blocks {
        let end = body.terminator(block);
        if matches!(body.op(end), Op::Ret | Op::Resume) {
            let tail = body.split_block(end);
            body.name_after(tail, block, ".leave");
        }
    }
    let exits = region.exits(body).into_iter().map(|target| (isolate_exit(body, region, target), target)).collect();
    slots::settle_lifetimes(body, region, root);
    exceptions::isolate(body, symbols, region, caller);

    let mut seen = FxHashSet::default();
    let operands = region.insts(body).flat_map(|inst| body.operands(inst));
    let inputs = operands.filter(|&operand| region.is_input(body, operand) && seen.insert(operand)).collect();
    let outputs = region.insts(body).filter(|&inst| region.is_output(body, inst)).collect();
    Boundary { caller, exits, inputs, outputs }
}

/// A block that the entry of `region` does not lead to never runs, and may use values that do not exist yet at the call.
fn clear_dead_blocks(body: &mut Body, region: &Region) {
    let (mut pending, mut live) = (vec![region.entry()], FxHashSet::from_iter([region.entry()]));
    while let Some(block) = pending.pop() {
        pending.extend(body.successors(block).filter(|&next| region.contains(next) && live.insert(next)));
    }
    for &block in region.blocks.iter().filter(|block| !live.contains(block)) {
        cut_off(body, body.first_inst(block).expect("it has a terminator"));
    }
}

/// Only unreachable code may jump into the middle of `region`, as front ends leave it after a `break` or a `throw`.
fn cut_side_entries(body: &mut Body, region: &Region) {
    let sources = region.blocks[1..].iter().flat_map(|&block| body.predecessors(block));
    for source in unique_blocks(sources.filter(|&source| !region.contains(source))) {
        make_unreachable(body, body.terminator(source));
    }
}

/// Returns a block outside `region` through which all control enters it.
fn isolate_entry(body: &mut Body, region: &mut Region) -> Block {
    let entry = region.entry();
    if entry == body.entry() {
        let first = body.insts(entry).find(|&inst| !body.is_static_slot(inst)).expect("a terminator is no slot");
        let rest = split_keeping_slots(body, first);
        body.name_after(rest, entry, ".rest");
        region.members.remove(&region.blocks.remove(0));
        region.insert(0, rest);
        return entry;
    }
    let sources: Sources = body.predecessors(entry).filter(|&source| !region.contains(source)).collect();
    if !sources.is_empty() {
        return gather(body, entry, &[sources], ".call")[0];
    }
    // The region is unreachable.
    let caller = body.insert_block_before(entry);
    body.at_end(caller).br(entry);
    for phi in body.phis(entry).collect::<Vec<_>>() {
        body.add_incoming(phi, body.cx().poison(body.ty(phi)), caller);
    }
    caller
}

/// Leads the edges from `region` to `target` through a new block of the region, which has a copy of any landing pad.
fn isolate_exit(body: &mut Body, region: &mut Region, target: Block) -> Block {
    let (inside, outside): (Sources, Sources) = body.predecessors(target).partition(|&source| region.contains(source));
    let mut groups = vec![inside];
    if exceptions::pad_of(body, target).is_some() && !outside.is_empty() {
        groups.push(outside);
    }
    let stub = gather(body, target, &groups, ".exit")[0];
    region.insert(region.blocks.len(), stub);
    stub
}

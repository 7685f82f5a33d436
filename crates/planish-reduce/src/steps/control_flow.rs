//! Steps that remove blocks and edges.

use std::collections::VecDeque;

use planish_ir::{Block, Body, Inst, Module, Op};
use planish_utils::retain_cases;
use rustc_hash::FxHashSet;

use super::in_each_body;
use crate::selection::Selection;
use crate::stand_ins::{NewArguments, return_zero};

/// Edits the CFG, and erases the blocks that the edit cuts off. Those that were unreachable before stay, since many a
/// bug needs one.
pub(super) fn pruning(body: &mut Body, arguments: &mut NewArguments, edit: impl FnOnce(&mut Body, &mut NewArguments)) {
    let roots = roots(body);
    edit(body, arguments);
    keep_reachable(body, roots, arguments);
}

/// The blocks that the entry does not reach, and the entry.
fn roots(body: &Body) -> Vec<Block> {
    let reached = reachable(body, vec![body.entry()]);
    body.blocks().filter(|block| !reached.contains(block)).chain([body.entry()]).collect()
}

fn reachable(body: &Body, mut pending: Vec<Block>) -> FxHashSet<Block> {
    let mut reached = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(body.successors(block));
        }
    }
    reached
}

fn keep_reachable(body: &mut Body, roots: Vec<Block>, arguments: &mut NewArguments) {
    let reached = reachable(body, roots);
    let doomed: Vec<Block> = body.blocks().filter(|block| !reached.contains(block)).collect();
    for inst in doomed.iter().flat_map(|&block| body.insts(block)).collect::<Vec<_>>() {
        if body.contains(inst) && body.uses(inst).any(|operand| reached.contains(&body.block_of_use(operand))) {
            arguments.replace(body, inst);
        }
    }
    body.erase_blocks(&doomed);
}

fn is_pad(body: &Body, block: Block) -> bool {
    body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad())
}

fn bypassable_blocks(body: &Body) -> impl Iterator<Item = Block> {
    body.blocks().skip(1).filter(|&block| !is_pad(body, block))
}

/// [`bypass_blocks`] for those that only jump, which can usually all go at once.
pub(super) fn bypass_empty_blocks(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| bypassable_blocks(body).filter(|&block| body.insts(block).nth(1).is_none()).collect();
    in_each_body(module, selection, find, bypass);
}

/// Removes blocks, and sends each edge into one on to a block that it led to.
pub(super) fn bypass_blocks(module: &mut Module, selection: &mut Selection) {
    in_each_body(module, selection, |body| bypassable_blocks(body).collect(), bypass);
}

/// Each new edge is a shortcut for an old path, so the values that are left still dominate their uses.
fn bypass(body: &mut Body, blocks: &[Block], arguments: &mut NewArguments) {
    let doomed: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut roots = roots(body);
    roots.retain(|root| !doomed.contains(root));
    let (mut pending, mut reached) = (roots.clone(), roots.iter().copied().collect::<FxHashSet<Block>>());
    while let Some(block) = pending.pop() {
        let mut dead_ends = Vec::new();
        for (edge, mut target) in body.successors(block).enumerate().collect::<Vec<_>>() {
            if doomed.contains(&target) {
                let Some((last, exit)) = find_exit(body, target, &doomed, &reached) else {
                    dead_ends.push(edge);
                    continue;
                };
                redirect(body, block, edge, exit, last);
                target = exit;
            }
            if reached.insert(target) {
                pending.push(target);
            }
        }
        close_dead_ends(body, block, &dead_ends, &doomed);
    }
    keep_reachable(body, roots, arguments);
}

/// The nearest edge from `start` out of the `doomed` blocks. One to a block not yet `reached` is preferred, so that as
/// few as possible are cut off.
fn find_exit(
    body: &Body,
    start: Block,
    doomed: &FxHashSet<Block>,
    reached: &FxHashSet<Block>,
) -> Option<(Block, Block)> {
    let (mut pending, mut seen) = (VecDeque::from([start]), FxHashSet::from_iter([start]));
    let mut nearest = None;
    while let Some(block) = pending.pop_front() {
        for target in body.successors(block).filter(|&target| seen.insert(target) && !is_pad(body, target)) {
            if doomed.contains(&target) {
                pending.push_back(target);
            } else if !reached.contains(&target) {
                return Some((block, target));
            } else {
                nearest = nearest.or(Some((block, target)));
            }
        }
    }
    nearest
}

/// Points an edge of `block` at `target`, whose phis treat it as an edge from `like`.
fn redirect(body: &mut Body, block: Block, edge: usize, target: Block, like: Block) {
    body.redirect_edge(block, edge, target, |body, phi| {
        body.incoming_from(phi, block).or(body.incoming_from(phi, like)).expect("a phi has an input for each edge")
    });
}

/// These `edges` of `block` lead only to doomed blocks. An `invoke` or the like keeps them, and so does the exit of a
/// loop, which would otherwise never end.
fn close_dead_ends(body: &mut Body, block: Block, edges: &[usize], doomed: &FxHashSet<Block>) {
    let op = body.op(body.terminator(block));
    if edges.is_empty() || !matches!(op, Op::Br | Op::CondBr | Op::Switch) {
        return;
    }
    let Some(other) = body.successors(block).find(|target| !doomed.contains(target)) else {
        return return_zero(body, block);
    };
    if reachable(body, vec![other]).contains(&block) {
        return;
    }
    for &edge in edges {
        redirect(body, block, edge, other, block);
    }
    if body.successors(block).all(|target| target == other) {
        body.replace_terminator(block, Op::Br, &[other.into()]);
    }
}

pub(super) fn take_first_edge(module: &mut Module, selection: &mut Selection) {
    take_edge(module, selection, |body, block| body.successors(block).next());
}

pub(super) fn take_last_edge(module: &mut Module, selection: &mut Selection) {
    take_edge(module, selection, |body, block| body.successors(block).next_back());
}

/// Makes branches unconditional, and an `invoke` a call.
fn take_edge(module: &mut Module, selection: &mut Selection, choose: fn(&Body, Block) -> Option<Block>) {
    let find = |body: &Body| {
        let jump = |block| match body.op(body.terminator(block)) {
            Op::CondBr | Op::Switch | Op::IndirectBr | Op::Invoke(_) => Some((block, choose(body, block)?)),
            _ => None,
        };
        body.blocks().filter_map(jump).filter(|&(_, target)| !is_pad(body, target)).collect()
    };
    in_each_body(module, selection, find, |body, jumps, arguments| {
        pruning(body, arguments, |body, _| {
            for &(block, target) in jumps {
                let branch = body.terminator(block);
                match body.op(branch) {
                    Op::Invoke(_) => planish_utils::invoke_to_call(body, branch),
                    _ => body.replace_terminator(block, Op::Br, &[target.into()]),
                };
            }
        });
    });
}

pub(super) fn switch_cases(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| {
        let switches = body.blocks().map(|block| body.terminator(block)).filter(|&inst| body.op(inst) == Op::Switch);
        switches.flat_map(|switch| (0..body.cases(switch).count()).map(move |case| (switch, case))).collect()
    };
    in_each_body(module, selection, find, |body, cases: &[(Inst, usize)], arguments| {
        pruning(body, arguments, |body, _| {
            for cases in cases.chunk_by(|a, b| a.0 == b.0) {
                let switch = cases[0].0;
                let mut is_kept = vec![true; body.cases(switch).count()];
                cases.iter().for_each(|&(_, case)| is_kept[case] = false);
                retain_cases(body, body.block_of(switch), &is_kept);
            }
        });
    });
}

/// Ends blocks with a `ret`.
pub(super) fn return_early(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| {
        let goes_on = |&block: &Block| !matches!(body.op(body.terminator(block)), Op::Ret | Op::Unreachable);
        body.blocks().filter(goes_on).collect()
    };
    in_each_body(module, selection, find, |body, blocks, arguments| {
        pruning(body, arguments, |body, _| blocks.iter().for_each(|&block| return_zero(body, block)));
    });
}

pub(super) fn merge_blocks(module: &mut Module, selection: &mut Selection) {
    let is_mergeable = |body: &Body, block| body.mergeable_predecessor(block).is_some();
    let find = |body: &Body| body.blocks().filter(|&block| is_mergeable(body, block)).collect();
    in_each_body(module, selection, find, |body, blocks, _| {
        for &block in blocks {
            // An unreachable cycle shrinks to a block that is its own predecessor.
            if is_mergeable(body, block) {
                body.merge_into_predecessor(block);
            }
        }
    });
}

/// Sends the edges into a block that leaves the function to the first such block or, for a pad, to the first pad.
pub(super) fn share_exits(module: &mut Module, selection: &mut Selection) {
    let find = |body: &Body| {
        let is_exit = |block| body.successors(block).next().is_none();
        let blocks = body.blocks().skip(1).filter(|&block| body.phis(block).next().is_none());
        let mut pairs = Vec::new();
        for pads in [false, true] {
            let mut alike = blocks.clone().filter(|&block| is_pad(body, block) == pads && (pads || is_exit(block)));
            let Some(first) = alike.next() else { continue };
            pairs.extend(alike.filter(|&block| is_exit(block)).map(|block| (block, first)));
        }
        pairs
    };
    in_each_body(module, selection, find, |body, pairs, arguments| {
        pruning(body, arguments, |body, _| {
            for &(exit, shared) in pairs {
                for edge in body.uses(exit).collect::<Vec<_>>() {
                    body.set_operand(edge.user, edge.index, shared);
                }
            }
        });
    });
}

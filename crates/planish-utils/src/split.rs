//! Splitting blocks: around a new condition, or by their predecessors.

use planish_ir::{Block, Body, Inst, Intrinsic, Op, Position, Type, Use, Value, print};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Splits the block before `next`, and between the halves adds a block that runs if `condition` holds. Returns that
/// block's terminator: build the conditional code with `body.before(terminator)`.
///
/// The branches have the source location of `next`. For a check that does not come back, add the call that reports it
/// and then give the terminator to [`make_unreachable`](crate::make_unreachable). When the entry block is split, its
/// fixed-size `alloca`s stay in it.
///
/// # Panics
///
/// If `condition` is not an `i1`, or no code can go before `next`: it is a phi or an exception pad, or it follows a
/// `musttail` call.
#[doc(alias = "SplitBlockAndInsertIfThen")]
#[track_caller]
pub fn insert_if_then(body: &mut Body, next: Inst, condition: impl Into<Value>) -> Inst {
    let body = &mut *body.credit_caller();
    let condition = condition.into();
    let (head, tail) = split_for_branch(body, next, condition);
    let (then, end) = insert_arm(body, head, tail, ".then");
    body.replace_terminator(head, Op::CondBr, &[condition, then.into(), tail.into()]);
    end
}

/// [`insert_if_then`], with a second block that runs if `condition` is false. Returns the terminators of the two.
///
/// To merge their results, put a phi before `next`, with `body.block_of(terminator)` as each source.
#[doc(alias = "SplitBlockAndInsertIfThenElse")]
#[track_caller]
pub fn insert_if_then_else(body: &mut Body, next: Inst, condition: impl Into<Value>) -> (Inst, Inst) {
    let body = &mut *body.credit_caller();
    let condition = condition.into();
    let (head, tail) = split_for_branch(body, next, condition);
    let (then, then_end) = insert_arm(body, head, tail, ".then");
    let (otherwise, else_end) = insert_arm(body, head, tail, ".else");
    body.replace_terminator(head, Op::CondBr, &[condition, then.into(), otherwise.into()]);
    (then_end, else_end)
}

#[track_caller]
fn split_for_branch(body: &mut Body, next: Inst, condition: Value) -> (Block, Block) {
    let head = body.block_of(next);
    assert!(
        body.ty(condition) == Type::I1,
        "the condition must be an i1, not `{}`: compare it with `icmp`",
        print::typed_value(body, condition),
    );
    let is_late = |inst: Inst| body.block_of(inst) == head && !body.comes_before(inst, next);
    assert!(
        !condition.as_inst().is_some_and(is_late),
        "the condition `{}` does not come before `{}`: split at a later instruction",
        print::typed_value(body, condition),
        print::inst(body, next),
    );
    assert!(
        !follows_final_call(body, next),
        "no code can go between a `musttail` call, or one that deoptimizes, and `{}`: split before the call",
        print::inst(body, next),
    );
    let tail = split_keeping_slots(body, next);
    body.name_after(tail, head, ".cont");
    (head, tail)
}

/// Whether `next` comes after a call that must be the last thing that its function does.
pub(crate) fn follows_final_call(body: &Body, next: Inst) -> bool {
    // A `bitcast` may stand between the call and its `ret`.
    let mut earlier = std::iter::successors(body.prev_inst(next), |&inst| body.prev_inst(inst)).take(2);
    earlier.any(|inst| body.op(inst).is_must_tail() || body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE))
}

/// [`Body::split_block`], except that the function's fixed slots stay in the entry block, where they are part of its frame.
#[track_caller]
pub(crate) fn split_keeping_slots(body: &mut Body, next: Inst) -> Block {
    let head = body.block_of(next);
    let moved = std::iter::successors(Some(next), |&inst| body.next_inst(inst)).take_while(|_| head == body.entry());
    let slots: Vec<Inst> = moved.filter(|&inst| body.is_static_slot(inst)).collect();
    let tail = body.split_block(next);
    for slot in slots {
        body.move_keeping_metadata(slot, Position::Before(body.terminator(head)));
    }
    tail
}

/// A block that only jumps to `tail`, and that jump.
#[track_caller]
fn insert_arm(body: &mut Body, head: Block, tail: Block, suffix: &str) -> (Block, Inst) {
    let (arm, loc) = (body.insert_block_before(tail), body.loc(body.terminator(head)));
    body.name_after(arm, head, suffix);
    (arm, body.at_end(arm).with_loc(loc).br(tail))
}

/// The blocks that jump to one block, once for each edge.
pub(crate) type Sources = SmallVec<[Block; 4]>;

/// Leads the edges from each group to `target` through a new block, and returns those blocks. For a landing pad,
/// the groups must cover every edge.
#[doc(alias("SplitBlockPredecessors", "SplitLandingPadPredecessors"))]
pub(crate) fn gather(body: &mut Body, target: Block, groups: &[Sources], suffix: &str) -> Sources {
    if groups.is_empty() {
        return Sources::new();
    }
    let group_of: FxHashMap<Block, usize> =
        groups.iter().enumerate().flat_map(|(index, group)| group.iter().map(move |&source| (source, index))).collect();
    let edges: SmallVec<[Use; 8]> = body.uses(target).collect();
    let mut blocks = Sources::new();
    for group in groups {
        let (block, loc) = (body.insert_block_before(target), body.loc(body.terminator(group[0])));
        body.name_after(block, target, suffix);
        body.at_end(block).with_loc(loc).br(target);
        blocks.push(block);
    }
    for edge in edges {
        if let Some(&group) = group_of.get(&body.block_of(edge.user)) {
            body.set_operand(edge.user, edge.index, blocks[group]);
        }
    }
    for phi in body.phis(target).collect::<SmallVec<[Inst; 8]>>() {
        let mut inputs = vec![SmallVec::<[(Value, Block); 4]>::new(); groups.len()];
        body.retain_incoming(phi, |value, source| {
            group_of.get(&source).map(|&group| inputs[group].push((value, source))).is_none()
        });
        for (inputs, &block) in inputs.iter().zip(&blocks) {
            let (mut value, ty) = (inputs[0].0, body.ty(phi));
            if inputs.iter().any(|&(other, _)| other != value) {
                value = body.at(Position::Before(body.terminator(block))).phi(ty, inputs).into();
                body.name_after(value, phi, suffix);
            }
            body.add_incoming(phi, value, block);
        }
    }
    if let Some(pad) = body.first_non_phi(target).filter(|&first| body.op(first).is_exception_pad()) {
        let mut copy_into = |block| body.insert_copy(Position::Before(body.terminator(block)), pad, |clause| clause);
        let copies: Vec<(Value, Block)> = blocks.iter().map(|&block| (copy_into(block).into(), block)).collect();
        let ty = body.ty(pad);
        let merged = body.before(pad).phi(ty, &copies);
        body.replace_and_erase(pad, merged);
    }
    blocks
}

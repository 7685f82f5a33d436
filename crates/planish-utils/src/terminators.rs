//! Replacing terminators with simpler ones. Blocks that become unreachable stay until
//! [`erase_unreachable_blocks`](super::erase_unreachable_blocks).

use planish_ir::{Block, Body, Inst, LoopId, MdKind, Op, Position, Symbols, Value, explain, print};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{branch_weights, erase_if_dead, set_branch_weights};

/// Ends `block` with a new terminator, as [`Body::replace_terminator`] does. A condition that only the old one
/// used is erased.
///
/// The new branch may fold the old one, or do the work of its successors' branches too. If it closes a loop, it has the
/// `!llvm.loop` that all of those had for that loop.
#[track_caller]
pub fn replace_branch(body: &mut Body, symbols: &Symbols, block: Block, op: Op, operands: &[Value]) -> Inst {
    let body = &mut *body.credit_caller();
    let old = body.terminator(block);
    let (condition, loop_id) = (body.operands(old).next(), inherited_loop_id(body, block, operands));
    let new = body.replace_terminator(block, op, operands);
    body.attach_loop_id(new, loop_id);
    if let Some(condition) = condition {
        erase_if_dead(body, symbols, condition);
    }
    new
}

/// The `!llvm.loop` for a branch with `operands` that takes the place of the one in `block`.
#[track_caller]
fn inherited_loop_id(body: &Body, block: Block, operands: &[Value]) -> Option<LoopId> {
    let old = body.terminator(block);
    let has_id = |jump| body.attachment(jump, MdKind::LOOP).is_some();
    if !has_id(old) && !body.targets(old).filter_map(|target| body.last_inst(target)).any(has_id) {
        return None;
    }
    let targets = operands.iter().filter_map(|operand| operand.as_block());
    let header = body.loop_closed_by(block, targets.clone())?;
    let back_edges = |jump| body.targets(jump).filter(|&target| target == header).count();

    let mut seen: FxHashSet<Block> = targets.clone().chain([block]).collect();
    let skipped: SmallVec<[Inst; 2]> =
        body.targets(old).filter(|&target| seen.insert(target)).filter_map(|target| body.last_inst(target)).collect();
    let latches = skipped.iter().copied().chain([old]).filter(|&jump| back_edges(jump) > 0);
    // Any more back edges may come from latches further on, and two loops can share a header.
    let known_edges: usize = latches.clone().map(back_edges).sum();
    if !skipped.is_empty() && targets.filter(|&target| target == header).count() > known_edges {
        return None;
    }
    let mut ids = latches.map(|jump| body.loop_id(jump));
    let id = ids.next()??;
    (id.header == header && ids.all(|other| other == Some(id))).then_some(id)
}

/// Makes `block`, which ends in a `br`, `switch` or `indirectbr`, always go to `target`, one of its successors.
#[track_caller]
pub fn jump_to(body: &mut Body, symbols: &Symbols, block: Block, target: Block) -> Inst {
    let body = &mut *body.credit_caller();
    replace_branch(body, symbols, block, Op::Br, &[target.into()])
}

/// Where the `br`, `switch` or `indirectbr` `branch` goes when its first operand is `condition`, if that is known.
#[track_caller]
pub fn target_for(body: &Body, branch: Inst, condition: Value) -> Option<Block> {
    let constant = condition.as_const()?;
    match body.op(branch) {
        Op::CondBr => body.targets(branch).nth(usize::from(!constant.as_bool()?)),
        Op::Switch => {
            body.as_int(condition)?;
            let case = body.cases(branch).find(|&(case, _)| case == constant);
            case.map(|(_, target)| target).or_else(|| body.targets(branch).next())
        }
        Op::IndirectBr => body.addressed_block(constant).filter(|&block| body.targets(branch).any(|to| to == block)),
        _ => None,
    }
}

/// If the branch that ends `block` has a constant condition or only one target, makes it a plain jump, or
/// `unreachable` for an undefined condition. Returns whether it did.
#[doc(alias = "ConstantFoldTerminator")]
#[track_caller]
pub fn fold_terminator(body: &mut Body, symbols: &Symbols, block: Block) -> bool {
    let body = &mut *body.credit_caller();
    let branch = body.terminator(block);
    if !matches!(body.op(branch), Op::CondBr | Op::Switch | Op::IndirectBr) {
        return false;
    }
    let (condition, first) = (body.operand(branch, 0), body.targets(branch).next());
    let only = first.filter(|&first| body.targets(branch).all(|target| target == first));
    if let Some(target) = only.or_else(|| target_for(body, branch, condition)) {
        explain!(body, branch, "folded: it always goes to `{}`", print::value(body, target));
        jump_to(body, symbols, block, target);
    } else if first.is_none() || condition.as_const().is_some_and(|constant| symbols.is_undef_or_poison(constant)) {
        explain!(body, branch, "replaced by `unreachable`: it is undefined");
        replace_branch(body, symbols, block, Op::Unreachable, &[]);
    } else {
        return false;
    }
    true
}

/// Keeps the cases of the `switch` that ends `block` whose entry in `is_kept` is set. The rest fall to the default.
#[track_caller]
pub fn retain_cases(body: &mut Body, block: Block, is_kept: &[bool]) {
    let body = &mut *body.credit_caller();
    let old = body.terminator(block);
    let (old_weights, attachments) = (branch_weights(body, old), body.attachments(old));
    let weight = |edge: usize| old_weights.as_ref().map_or(0, |weights| weights[edge]);
    let (mut operands, mut weights) = (body.first_operands::<2>(old).to_vec(), vec![weight(0)]);
    for (index, (case, target)) in body.cases(old).enumerate() {
        if is_kept[index] {
            operands.extend([Value::from(case), target.into()]);
            weights.push(weight(index + 1));
        } else if operands[1] == target {
            weights[0] += weight(index + 1);
        }
    }
    let loop_id = body.loop_id(old);
    let new = body.replace_terminator(block, Op::Switch, &operands);
    body.set_attachments(new, attachments.retain(body.cx(), |kind, _| kind != MdKind::PROF && kind != MdKind::LOOP));
    body.attach_loop_id(new, loop_id);
    if old_weights.is_some() {
        set_branch_weights(body, new, &weights);
    }
}

/// Replaces `first`, which is no phi or exception pad, and the rest of its block with `unreachable`.
#[doc(alias = "changeToUnreachable")]
#[track_caller]
pub fn make_unreachable(body: &mut Body, first: Inst) {
    let op = body.op(first);
    assert!(
        op.is_terminator() || !op.is_phi() && !op.is_exception_pad(),
        "`{}` must stay at the start of its block: give an instruction after the phis and any exception pad",
        print::inst(body, first),
    );
    cut_off(body, first);
}

/// [`make_unreachable`] from any instruction, for a block that is to have no predecessors.
#[track_caller]
pub(crate) fn cut_off(body: &mut Body, first: Inst) {
    let block = body.block_of(first);
    let (terminator, loc) = (body.terminator(block), body.loc(first));
    let doomed: SmallVec<[Inst; 8]> = std::iter::successors(Some(first), |&inst| body.next_inst(inst)).collect();
    for &inst in &doomed {
        poison_uses(body, inst);
    }
    let end = body.replace_terminator(block, Op::Unreachable, &[]);
    body.set_loc(end, loc);
    for inst in doomed.into_iter().filter(|&inst| inst != terminator) {
        body.erase(inst);
    }
}

/// Makes the users of `inst`, which can never run, use `poison`.
#[track_caller]
pub fn poison_uses(body: &mut Body, inst: Inst) {
    if body.has_uses(inst) {
        body.replace_uses(inst, body.cx().poison(body.ty(inst)));
    }
}

/// Turns `invoke` into a call and a jump to its normal successor, and returns the call.
#[doc(alias = "changeToCall")]
#[track_caller]
pub fn invoke_to_call(body: &mut Body, invoke: Inst) -> Inst {
    let body = &mut *body.credit_caller();
    let Op::Invoke(info) = body.op(invoke) else { panic!("`invoke_to_call` needs an invoke") };
    let mut operands: SmallVec<[Value; 8]> = body.operands(invoke).collect();
    let targets = operands.len() - 3..operands.len() - 1;
    let normal = operands[targets.start];
    operands.drain(targets);
    let ty = body.ty(invoke);
    let call = body.at(Position::Before(invoke)).typed(Op::Call(info, None), ty, &operands);
    body.set_flags(call, body.flags(invoke));
    body.set_name(call, body.name(invoke));
    body.set_attachments(call, body.attachments(invoke));
    if branch_weights(body, invoke).is_some() {
        body.set_attachment(call, MdKind::PROF, None);
    }
    let loop_id = body.loop_id(invoke);
    body.set_attachment(call, MdKind::LOOP, None);
    body.replace_uses(invoke, call);
    let jump = body.replace_terminator(body.block_of(invoke), Op::Br, &[normal]);
    body.attach_loop_id(jump, loop_id);
    call
}

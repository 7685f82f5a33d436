//! Recognizing and erasing dead instructions.

use planish_ir::{Body, Const, Inst, Intrinsic, Op, Symbols, Value, explain};
use smallvec::{SmallVec, smallvec};

use super::salvage_debug_users;
use planish_analysis::BlockOrder;

/// Whether `inst` could be erased if nothing used its result.
#[doc(alias = "wouldInstructionBeTriviallyDead")]
#[inline]
#[track_caller]
pub fn is_removable(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    match body.op(inst) {
        op if op.is_terminator() || op.is_exception_pad() => false,
        Op::Call(..) => is_removable_call(body, symbols, inst),
        op => !op.can_access_memory() || !symbols.has_side_effects(body, inst),
    }
}

fn is_removable_call(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    let Some(call) = body.call(inst) else { return false };
    let first_arg = call.args().next().and_then(Value::as_const);
    // These intrinsics claim effects only to stay in order.
    match body.intrinsic(inst) {
        Some(Intrinsic::STACKSAVE | Intrinsic::LAUNDER_INVARIANT_GROUP) => true,
        Some(Intrinsic::ASSUME) => first_arg == Some(Const::TRUE) && call.bundles().next().is_none(),
        Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) => {
            first_arg.is_some_and(|object| symbols.is_undef_or_poison(object))
        }
        // A token ties the call to others in ways that its uses need not show.
        _ if body.ty(inst) == planish_ir::Type::TOKEN => false,
        _ => !symbols.has_side_effects(body, inst),
    }
}

/// Whether nothing uses `inst`, and running it has no effect.
#[doc(alias = "isInstructionTriviallyDead")]
#[inline]
#[track_caller]
pub fn is_dead(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    !body.has_uses(inst) && is_removable(body, symbols, inst)
}

/// Erases the unused `inst`, first restating the debug records that mention it in terms of its operands.
#[inline]
#[track_caller]
pub fn erase_salvaging(body: &mut Body, inst: Inst) {
    let body = &mut *body.credit_caller();
    if body.users(inst).all(|user| user == inst) {
        salvage_debug_users(body, inst);
    }
    body.erase(inst);
}

/// If `value` is a [dead](is_dead) instruction, erases it and whatever that leaves dead. Returns how many went.
/// `value` may have been erased already.
#[doc(alias = "RecursivelyDeleteTriviallyDeadInstructions")]
#[track_caller]
pub fn erase_if_dead(body: &mut Body, symbols: &Symbols, value: impl Into<Value>) -> usize {
    let body = &mut *body.credit_caller();
    let Some(first) = value.into().as_inst() else { return 0 };
    let mut candidates: SmallVec<[Inst; 16]> = smallvec![first];
    let mut erased = 0;
    while let Some(inst) = candidates.pop() {
        if body.contains(inst) && is_dead(body, symbols, inst) {
            candidates.extend(body.operands(inst).filter_map(Value::as_inst));
            erase_salvaging(body, inst);
            erased += 1;
        }
    }
    erased
}

/// Erases the blocks that no path from the entry reaches, and returns how many.
#[doc(alias("removeUnreachableBlocks", "EliminateUnreachableBlocks"))]
#[track_caller]
pub fn erase_unreachable_blocks(body: &mut Body) -> usize {
    let body = &mut *body.credit_caller();
    let unreachable = BlockOrder::new(body).unreachable(body);
    for &block in &unreachable {
        explain!(body, block, "erased, as nothing reaches it");
    }
    body.erase_blocks(&unreachable);
    unreachable.len()
}

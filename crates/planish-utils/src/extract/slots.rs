//! Which function each stack slot belongs to.

use planish_analysis::for_each_pointer_use;
use planish_ir::{Block, Body, Inst, Intrinsic, Op, Position, Symbols};
use rustc_hash::FxHashSet;

use super::Region;
use crate::is_lifetime_marker;

/// Whether the memory of `slot`, an `alloca` in `region` that is no part of the fixed frame, may be used after the
/// region is left.
pub(super) fn outlives(body: &Body, symbols: &Symbols, region: &Region, slot: Inst) -> bool {
    if region.is_output(body, slot) {
        return true;
    }
    // Clang saves the stack pointer just before it allocates an array of variable length.
    let precedes = |save: Inst| body.block_of(save) == body.block_of(slot) && body.comes_before(save, slot);
    if is_always_followed(body, region, slot, |inst| saved_by(body, region, inst).is_some_and(precedes)) {
        return false;
    }
    let mut escapes = false;
    let saw_all = for_each_pointer_use(symbols, body, slot.into(), |operand, captures| {
        escapes |= !captures.is_empty() || !region.holds(body, operand.user);
    });
    escapes || !saw_all || has_derived_output(body, region, slot)
}

/// Whether a pointer into `slot` leaves `region`, even if it is only used once it has come back.
fn has_derived_output(body: &Body, region: &Region, slot: Inst) -> bool {
    let (mut pending, mut seen) = (vec![slot], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if region.is_output(body, pointer) {
            return true;
        }
        let derives = |&user: &Inst| matches!(body.op(user), Op::Phi | Op::Select | Op::Gep(_) | Op::Cast(_));
        pending.extend(body.users(pointer).filter(derives).filter(|&user| seen.insert(user)));
    }
    false
}

/// If `inst` is a `stackrestore`, the `stacksave` in `region` that it goes back to.
pub(super) fn saved_by(body: &Body, region: &Region, inst: Inst) -> Option<Inst> {
    body.intrinsic(inst).filter(|&called| called == Intrinsic::STACKRESTORE)?;
    let save = body.operand(inst, 0).as_inst()?;
    (body.intrinsic(save) == Some(Intrinsic::STACKSAVE) && region.holds(body, save)).then_some(save)
}

/// Whether every path from `first` meets an instruction that `is_end` before it leaves `region`.
fn is_always_followed(body: &Body, region: &Region, first: Inst, is_end: impl Fn(Inst) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![first], FxHashSet::default());
    while let Some(start) = pending.pop() {
        if std::iter::successors(Some(start), |&inst| body.next_inst(inst)).any(&is_end) {
            continue;
        }
        let block = body.block_of(start);
        if matches!(body.op(body.terminator(block)), Op::Ret | Op::Resume) {
            return false;
        }
        for target in body.successors(block) {
            if !region.contains(target) {
                return false;
            }
            pending.extend(body.first_inst(target).filter(|_| seen.insert(target)));
        }
    }
    true
}

/// A lifetime marker must be in the function of its slot. So each outside slot that `region` marks moves to `root`, if
/// it is live only in the region, and otherwise loses all its markers, which makes it live throughout.
pub(super) fn settle_lifetimes(body: &mut Body, region: &Region, root: Block) {
    let mut seen = FxHashSet::default();
    let markers = region.insts(body).filter(|&inst| is_lifetime_marker(body, inst));
    let slots: Vec<Inst> = markers
        .filter_map(|marker| body.operand(marker, 0).as_inst())
        .filter(|&slot| !region.holds(body, slot) && seen.insert(slot))
        .collect();
    for slot in slots {
        if is_confined(body, region, slot) {
            body.move_keeping_metadata(slot, Position::Before(body.terminator(root)));
        } else {
            let markers: Vec<Inst> = body.users(slot).filter(|&user| is_lifetime_marker(body, user)).collect();
            body.erase_all(&markers);
        }
    }
}

/// Whether only `region` names `slot`, and it is dead whenever the region is entered or left.
fn is_confined(body: &Body, region: &Region, slot: Inst) -> bool {
    let marks = |inst: Inst, marker| body.intrinsic(inst) == Some(marker) && body.operand(inst, 0) == slot;
    let mut starts = body.users(slot).filter(|&user| marks(user, Intrinsic::LIFETIME_START)).peekable();
    body.is_static_slot(slot)
        && body.users(slot).all(|user| region.holds(body, user))
        && starts.peek().is_some()
        && starts.all(|start| is_always_followed(body, region, start, |inst| marks(inst, Intrinsic::LIFETIME_END)))
}

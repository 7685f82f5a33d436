//! Keeping local variables in registers. Most of what unoptimized code does is to load and store them.

use planish_ir::{Body, Inst, Intrinsic, Op};
use rustc_hash::FxHashMap;

use super::{Code, Notes, Reg, Step};

/// Replaces the steps on each stack slot that is only ever loaded and stored whole. Such accesses can break no rule
/// but that of lifetimes, so a slot takes two registers: its value, and whether it is live.
pub(crate) fn promote_slots(code: &mut Code, body: &Body) {
    // The width of each slot, and the `!tbaa` tag of its accesses so far, by the register of its address.
    let mut candidates = FxHashMap::default();
    for (step, &inst) in code.steps.iter().zip(&code.insts) {
        if let Step::Alloca(alloca) = step
            && alloca.is_static
            && let Some(width) = promotable_width(body, inst, alloca.pointer_width)
        {
            candidates.insert(alloca.result.0, (width, None));
        }
    }
    for (pc, step) in code.steps.iter().enumerate() {
        let (Step::Load { pointer, .. } | Step::Store { pointer, .. }) = step else { continue };
        let Some((_, earlier)) = candidates.get_mut(&pointer.0) else { continue };
        let tag = code.notes(pc).and_then(|notes| notes.tbaa);
        if *earlier.get_or_insert(tag) != tag || code.notes(pc).is_some_and(constrains_access) {
            candidates.remove(&pointer.0);
        }
    }

    let mut slots = FxHashMap::default();
    for (address, (width, _)) in candidates {
        slots.insert(address, (Reg(code.frame_size), width));
        code.frame_size += 2;
    }
    for step in &mut code.steps {
        let slot_at = |pointer: Reg| slots.get(&pointer.0).copied();
        *step = match *step {
            Step::Alloca(ref alloca) if let Some((slot, width)) = slot_at(alloca.result) => {
                Step::ResetSlot { slot, width, is_live: !alloca.has_lifetime_markers }
            }
            Step::Lifetime { pointer, starts } if let Some((slot, width)) = slot_at(pointer) => {
                Step::ResetSlot { slot, width, is_live: starts }
            }
            Step::Load { result, pointer, .. } if let Some((slot, _)) = slot_at(pointer) => {
                Step::Copy { result, value: slot, words: 1 }
            }
            Step::Store { value, pointer, .. } if let Some((slot, _)) = slot_at(pointer) => {
                Step::StoreSlot { slot, value }
            }
            _ => continue,
        };
    }
}

/// The width of the one scalar that `inst` allocates, if only loads and stores of that use it.
fn promotable_width(body: &Body, inst: Inst, pointer_width: u32) -> Option<u32> {
    let Op::Alloca(alloca) = body.op(inst) else { return None };
    let width = match alloca.ty {
        ty if ty == body.ty(inst) => pointer_width,
        ty => ty.int_width().or(ty.float_kind().map(|kind| kind.bits()))?,
    };
    let is_plain_use = |user: Inst| match body.op(user) {
        Op::Load(access) => body.ty(user) == alloca.ty && access.align <= alloca.align,
        Op::Store(access) => {
            let value = body.operand(user, 0);
            value.as_inst() != Some(inst) && body.ty(value) == alloca.ty && access.align <= alloca.align
        }
        _ => matches!(body.intrinsic(user), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END)),
    };
    let is_single = body.as_int(body.operand(inst, 0)).is_some_and(|count| count.is_one());
    (width <= 64 && is_single && body.users(inst).all(is_plain_use)).then_some(width)
}

fn constrains_access(notes: &Notes) -> bool {
    notes.independence.is_some() || notes.is_invariant || notes.becomes_invariant
}

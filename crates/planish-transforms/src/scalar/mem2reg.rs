//! `mem2reg`: turns the entry block's stack slots into SSA values, where they are only loaded and stored whole.

use planish_ir::{Body, Inst, Op, Symbols, Use, explain, print};
use planish_pass::FunctionCx;

use planish_utils::{MANY_USES, Promoter, has_many_uses, is_hint, is_lifetime_marker, promotable_type};

/// The `alloca`s that run exactly once, and need not stay in memory.
pub(crate) fn entry_slots(symbols: &Symbols, body: &Body) -> Vec<Inst> {
    let mut slots: Vec<Inst> =
        body.insts(body.entry()).filter(|&inst| matches!(body.op(inst), Op::Alloca(_))).collect();
    // A variable that changes between `setjmp` and `longjmp` loses its value, but a block from C's `alloca()` does not.
    let is_variable = |&slot: &Inst| body.as_int(body.operand(slot, 0)).is_some_and(|count| count.is_one());
    if !slots.iter().all(is_variable) && symbols.has_call_that_returns_twice(body) {
        slots.retain(is_variable);
    }
    slots
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let mut slots = entry_slots(cx.symbols, body);
    // Promoting a slot that held the address of another can free that one.
    while promote_among(body, cx, &mut slots) {}
    for slot in slots {
        explain!(body, slot, "stays in memory: {}", why_kept(body, slot));
    }
}

fn why_kept(body: &Body, slot: Inst) -> String {
    let is_plain = |operand: Use| match body.op(operand.user) {
        Op::Load(access) => !access.volatile,
        Op::Store(access) => !access.volatile && operand.index == 1,
        _ => is_lifetime_marker(body, operand.user) || is_hint(body, operand),
    };
    match body.uses(slot).find(|&operand| !is_plain(operand)) {
        Some(operand) => format!("{} is no plain load or store of it", print::quoted(body, operand.user)),
        None => "it is accessed with several types".into(),
    }
}

/// Promotes what it can of `slots`, and leaves the rest there. Returns whether any went.
pub(crate) fn promote_among(body: &mut Body, cx: &mut FunctionCx<'_>, slots: &mut Vec<Inst>) -> bool {
    let (count, mut promoter, mut phis) = (slots.len(), None, 0);
    let mut promote = |body: &mut Body, slot: Inst| {
        let ty = promotable_type(body, slot)?;
        explain!(body, slot, "promoted to a value of type {}", print::ty(body.cx(), ty));
        phis += promoter.get_or_insert_with(|| Promoter::new(body, cx.analysis(body))).promote(body, slot, ty);
        Some(())
    };
    let mut postponed = Vec::new();
    slots.retain(|&slot| {
        if count > MANY_USES && body.users(slot).any(|load| has_many_uses(body, load)) {
            postponed.push(slot);
            return false;
        }
        promote(body, slot).is_none()
    });
    slots.extend(postponed.into_iter().rev().filter(|&slot| promote(body, slot).is_none()));
    cx.count("allocas promoted", count - slots.len());
    cx.count("phis inserted", phis);
    slots.len() < count
}

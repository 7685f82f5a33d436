//! Wrong rewrites of accesses and calls.

use planish::prelude::*;

use super::{offset, on_each};

pub(super) fn register(registry: &mut Registry) {
    registry.function_pass("wrong-store-order", "Move a store past a load of another pointer", on_each(sink_store));
    registry.function_pass("wrong-dead-call", "Erase a call whose result is unused", on_each(drop_call));
    registry.function_pass("wrong-speculation", "Load before the test that guards it", on_each(speculate_load));
    registry.function_pass("wrong-reuse", "Reuse a loaded value across a call", on_each(reuse_load));
    registry.function_pass("wrong-dead-store", "Erase a store that a call may read", on_each(drop_store));
    registry.function_pass("wrong-alignment", "Align every load to 16 bytes", on_each(align_load));
    registry.function_pass("wrong-length", "Leave out the last byte of a memset", on_each(shorten_memset));
}

/// The instructions after `inst` in its block.
fn following(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
    std::iter::successors(body.next_inst(inst), |&next| body.next_inst(next))
}

fn is_load(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Load(_))
}

fn is_store(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Store(_))
}

fn intrinsic(body: &Body, inst: Inst) -> Option<Intrinsic> {
    body.cx().intrinsic_of(body.call(inst)?.direct_callee()?)
}

fn is_real_call(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Call(..)) && intrinsic(body, inst).is_none()
}

/// The next access to the address of `inst`, if a call comes between them.
fn same_address_after_call(body: &Body, inst: Inst) -> Option<Inst> {
    let later = following(body, inst).find(|&later| body.address(later) == body.address(inst))?;
    following(body, inst).take_while(|&between| between != later).any(|it| is_real_call(body, it)).then_some(later)
}

fn sink_store(body: &mut Body, store: Inst) {
    if !is_store(body, store) {
        return;
    }
    let next_access = following(body, store).find(|&next| body.op(next).can_access_memory());
    let load = next_access.filter(|&next| is_load(body, next) && body.address(next) != body.address(store));
    if let Some(after_load) = load.and_then(|load| body.next_inst(load)) {
        body.move_inst(store, Position::Before(after_load)); // mark: sink store
    }
}

fn drop_call(body: &mut Body, inst: Inst) {
    if is_real_call(body, inst) && !body.ty(inst).is_void() && !body.has_uses(inst) {
        body.erase(inst);
    }
}

fn speculate_load(body: &mut Body, load: Inst) {
    let block = body.block_of(load);
    if !is_load(body, load) || body.first_inst(block) != Some(load) {
        return;
    }
    let guard = body.single_predecessor(block).filter(|&guard| guard != block).map(|guard| body.terminator(guard));
    if let Some(guard) = guard.filter(|&guard| body.op(guard) == Op::CondBr) {
        body.move_inst(load, Position::Before(guard));
    }
}

fn reuse_load(body: &mut Body, load: Inst) {
    if is_load(body, load)
        && let Some(later) = same_address_after_call(body, load)
        && is_load(body, later)
        && body.ty(later) == body.ty(load)
    {
        body.replace_and_erase(later, load);
    }
}

fn drop_store(body: &mut Body, store: Inst) {
    if is_store(body, store) && same_address_after_call(body, store).is_some_and(|later| is_store(body, later)) {
        body.erase(store);
    }
}

fn align_load(body: &mut Body, inst: Inst) {
    if let Op::Load(access) = body.op(inst) {
        let align = Align::new(16).expect("it is a power of two");
        body.set_op(inst, Op::Load(planish::ir::Access { align, ..access }));
    }
}

fn shorten_memset(body: &mut Body, inst: Inst) {
    if intrinsic(body, inst) == Some(Intrinsic::MEMSET)
        && let Some(shorter) = offset(body, body.operand(inst, 2), -1)
    {
        body.set_operand(inst, 2, shorter);
    }
}

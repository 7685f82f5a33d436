//! Which regions mean the same in a frame of their own.

use std::cell::LazyCell;

use planish_analysis::BlockOrder;
use planish_ir::{AttrKind, Body, Call, Inst, Intrinsic, Op, Symbols, Type, Value, print};
use rustc_hash::FxHashSet;

use super::{Region, exceptions, slots};
use crate::demote::fits_in_slot;
use crate::inline::{calls_unwind_resume, is_tied_to_frame, switches_frames};

/// These make a function switch the state of Arm's matrix extension as it starts, so its blocks run in another state
/// than its attributes give to a callee.
const STATE_SWITCHES: [&str; 3] = ["aarch64_pstate_sm_body", "aarch64_new_za", "aarch64_new_zt0"];

pub(super) fn check(body: &Body, symbols: &Symbols, region: &Region) -> Result<(), String> {
    if let Some(reason) = function_obstacle(body, symbols).or_else(|| exceptions::obstacle(body, symbols, region)) {
        return Err(reason.into());
    }
    let reachable = LazyCell::new(|| FxHashSet::from_iter(BlockOrder::new(body).reverse_postorder));
    for &block in &region.blocks {
        let name = print::value(body, block);
        if body.is_address_taken(block) {
            return Err(format!("the address of {name} is taken"));
        }
        let is_entered = || {
            block == body.entry()
                || body.predecessors(block).any(|source| !region.contains(source) && reachable.contains(&source))
        };
        if block != region.entry() && is_entered() {
            return Err(format!("control enters at {name}, which is not the first of the blocks"));
        }
    }
    let exit_phis = region.exits(body).into_iter().flat_map(|exit| body.phis(exit));
    for inst in body.phis(region.entry()).chain(exit_phis) {
        if !fits_in_slot(body, body.ty(inst)) {
            return Err(format!("`{}` merges values that cannot be passed", print::inst(body, inst)));
        }
    }
    for inst in region.insts(body) {
        if let Some(reason) = obstacle(body, symbols, region, inst) {
            return Err(format!("`{}` {reason}", print::inst(body, inst)));
        }
    }
    Ok(())
}

fn function_obstacle(body: &Body, symbols: &Symbols) -> Option<&'static str> {
    let function = symbols.own_function(body);
    let attrs = function.attrs.function(symbols);
    if attrs.has(symbols, AttrKind::Naked) {
        return Some("it is naked, so it has no frame to make a call from");
    }
    if attrs.has(symbols, AttrKind::PresplitCoroutine) {
        return Some("it is a coroutine that has not been split");
    }
    if STATE_SWITCHES.iter().any(|key| attrs.string(symbols, key).is_some()) {
        return Some("it switches the state of the matrix extension");
    }
    (!function.gc.is_empty()).then_some("its garbage collector would not find the values that are passed")
}

fn obstacle(body: &Body, symbols: &Symbols, region: &Region, inst: Inst) -> Option<&'static str> {
    let is_stuck = |operand: Value| {
        is_special_slot(body, symbols, operand)
            || region.is_input(body, operand) && [Type::TOKEN, Type::X86_AMX].contains(&body.ty(operand))
    };
    if body.operands(inst).any(is_stuck) {
        return Some("uses a value that cannot be passed to another function");
    }
    let cannot_leave = !fits_in_slot(body, body.ty(inst)) || is_special_slot(body, symbols, inst.into());
    if cannot_leave && region.is_output(body, inst) {
        return Some("is used later, and cannot be passed back");
    }
    match body.op(inst) {
        Op::IndirectBr | Op::CallBr(..) => Some("jumps to the address of a block"),
        Op::Alloca(_) if !body.is_static_slot(inst) => {
            slots::outlives(body, symbols, region, inst).then_some("may be used after the new function has returned")
        }
        _ => call_obstacle(body, symbols, region, inst, &body.call(inst)?),
    }
}

/// Whether `value` is memory that only certain instructions of its own function may name.
fn is_special_slot(body: &Body, symbols: &Symbols, value: Value) -> bool {
    if let Some(arg) = value.as_arg() {
        return symbols.own_function(body).attrs.param(symbols, arg.index()).has(symbols, AttrKind::SwiftError);
    }
    matches!(body.definition(value), Some((_, Op::Alloca(slot))) if slot.swifterror || slot.inalloca)
}

fn call_obstacle(body: &Body, symbols: &Symbols, region: &Region, inst: Inst, call: &Call<'_>) -> Option<&'static str> {
    if body.op(inst).is_must_tail() {
        return Some("must replace the frame of its own function");
    }
    if symbols.call_has(call, AttrKind::ReturnsTwice) {
        return Some("may return again after the new function has returned");
    }
    if calls_unwind_resume(symbols, call) {
        return Some("resumes an exception, which keeps its own function from being inlined");
    }
    // `llvm.is.constant` is convergent only so that it is not duplicated.
    if symbols.call_has(call, AttrKind::Convergent) && body.intrinsic(inst) != Some(Intrinsic::IS_CONSTANT) {
        return Some("is convergent");
    }
    let describes_frame = call.bundle("deopt").is_some() || call.bundle("preallocated").is_some();
    match body.intrinsic(inst) {
        Some(Intrinsic::STACKRESTORE) if slots::saved_by(body, region, inst).is_none() => {
            Some("restores a stack pointer that may have been saved outside the blocks")
        }
        Some(Intrinsic::STACKSAVE)
            if body
                .users(inst)
                .any(|user| body.intrinsic(user) != Some(Intrinsic::STACKRESTORE) || !region.holds(body, user)) =>
        {
            Some("saves a stack pointer that may be restored outside the blocks")
        }
        intrinsic if describes_frame || intrinsic.is_some_and(depends_on_frame) => {
            Some("depends on the frame of its own function")
        }
        _ => None,
    }
}

fn depends_on_frame(intrinsic: Intrinsic) -> bool {
    use Intrinsic as I;
    is_tied_to_frame(intrinsic)
        || switches_frames(intrinsic)
        || matches!(intrinsic, I::FRAMEADDRESS | I::RETURNADDRESS | I::ADDRESSOFRETURNADDRESS | I::LOCALADDRESS)
        || matches!(intrinsic, I::SPONENTRY | I::STACKADDRESS | I::GET_DYNAMIC_AREA_OFFSET)
        || matches!(intrinsic, I::READ_REGISTER | I::READ_VOLATILE_REGISTER | I::WRITE_REGISTER)
        || matches!(intrinsic, I::EH_DWARF_CFA | I::EH_UNWIND_INIT | I::CALL_PREALLOCATED_SETUP)
        || matches!(intrinsic, I::EH_SJLJ_LSDA | I::EH_SJLJ_CALLSITE | I::EH_SJLJ_FUNCTIONCONTEXT)
        || matches!(intrinsic, I::EXPERIMENTAL_STACKMAP | I::EXPERIMENTAL_PATCHPOINT | I::EXPERIMENTAL_PATCHPOINT_VOID)
        || intrinsic.name() == "llvm.swift.async.context.addr"
}

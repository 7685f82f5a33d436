//! Replacing one call by the body of its callee.

use planish_ir::{
    Align, AttrKind, AttrList, Block, Body, CallInfo, Const, Inst, Intrinsic, Op, Position, Symbols, TailKind, Type,
    Value,
};
use smallvec::SmallVec;

use super::copy::{Copied, Copier, Surroundings};
use super::funclets::{self, Funclet, LocalUnwinds};
use super::{arc, attributes, strict_fp};
use crate::is_lifetime_marker;

/// Inlines `callee` at `call`, which [`can_inline`](super::can_inline) must allow. Returns the calls in the copy.
#[doc(alias = "InlineFunction")]
#[track_caller]
pub fn inline_call(caller: &mut Body, symbols: &Symbols, call: Inst, callee: &Body) -> Vec<Inst> {
    // The copy's types are not checked one by one.
    let is_match = caller.call(call).is_some_and(|call| call.info.signature == callee.signature());
    assert!(is_match, "this is not a call of the callee's type: ask `can_inline` first");
    let caller = &mut *caller.credit_caller();
    if strict_fp::is_strict(symbols, callee) && !strict_fp::is_strict(symbols, caller) {
        strict_fp::make_strict(caller, symbols);
    }
    let (args, mut slots) = arguments(caller, symbols, call, callee);
    let around = surroundings(caller, symbols, call, callee, slots.is_empty());
    attributes::merge(caller, symbols, callee);
    caller.request_cleanup();

    // A callee of one block needs no new blocks in the caller.
    let is_straight = callee.block_count() == 1
        && callee.op(callee.terminator(callee.entry())) == Op::Ret
        && around.unwind.is_none()
        && !around.is_must_tail;
    let (head, before_call) = (caller.block_of(call), caller.prev_inst(call));
    let tail = (!is_straight).then(|| {
        let tail = caller.split_block(call);
        caller.move_records_before(call, caller.terminator(head));
        caller.erase(caller.terminator(head));
        tail
    });
    let position = tail.map_or(Position::Before(call), |_| Position::End(head));
    let mut copied = Copier::new(symbols, callee, &args, &around, position).run(caller, tail);
    arc::take_results(caller, symbols, call, before_call, &mut copied);

    if let Some(tail) = tail {
        connect_returns(caller, call, tail, &copied);
    } else if let Some(&(_, Some(result), _)) = copied.returns.first() {
        caller.replace_uses(call, result);
    }
    if let Some((handler, tail)) = around.unwind.zip(tail) {
        connect_exceptions(caller, tail, handler, &copied);
    }

    let start = before_call.map_or(Position::Start(head), Position::After);
    // The new slots are at the very start of the entry block, and the markers must come after them.
    let start = copied
        .slots
        .first()
        .filter(|_| start == Position::Start(caller.entry()))
        .map_or(start, |&last| Position::After(last));
    for &slot in &copied.slots {
        let (pointer, is_swifterror) =
            (caller.ty(slot), matches!(caller.op(slot), Op::Alloca(alloca) if alloca.swifterror));
        if !is_swifterror && !caller.users(slot).any(|user| is_lifetime_marker(caller, user)) {
            caller.at(start).with_loc(around.loc).call_intrinsic(
                symbols,
                Intrinsic::LIFETIME_START,
                &[pointer],
                &[slot.into()],
            );
            slots.push(slot);
        }
    }
    end_frame(caller, symbols, call, start, &slots, copied.has_dynamic_slots);

    let normal = caller.targets(call).next();
    match normal {
        Some(normal) => _ = caller.replace_terminator(caller.block_of(call), Op::Br, &[normal.into()]),
        None => caller.erase(call),
    }
    copied.calls
}

fn surroundings(caller: &Body, symbols: &Symbols, call: Inst, callee: &Body, shares_no_slots: bool) -> Surroundings {
    let (unwind, funclet) = (caller.targets(call).nth(1), Funclet::of_call(caller, call));
    let has_funclet_exit =
        || callee.blocks().any(|block| funclets::unwinds_to_caller(callee, callee.terminator(block)));
    Surroundings {
        loc: caller.loc(call),
        attachments: caller.attachments(call),
        unwind,
        funclet,
        is_confined_to_funclet: unwind.is_none()
            && funclet.is_some()
            && has_funclet_exit()
            && !LocalUnwinds::new(caller).may_reach_caller(caller, call),
        never_unwinds: !symbols.may_unwind(caller, call),
        is_must_tail: caller.op(call).is_must_tail(),
        keeps_tail_calls: shares_no_slots
            && matches!(caller.op(call), Op::Call(_, Some(TailKind::Tail | TailKind::MustTail))),
        constrains_fp: strict_fp::is_strict(symbols, caller) && !strict_fp::is_strict(symbols, callee),
    }
}

/// What the callee's arguments become, and the slots made for the copies that `byval` asks for.
fn arguments(caller: &mut Body, symbols: &Symbols, call: Inst, callee: &Body) -> (SmallVec<[Value; 8]>, Vec<Inst>) {
    let mut args: SmallVec<[Value; 8]> = caller.operands(call).take(callee.args().len()).collect();
    let (declared, mut slots) = (symbols.own_function(callee).attrs, Vec::new());
    for (index, arg) in args.iter_mut().enumerate() {
        let attrs = declared.param(symbols, index);
        let Some(ty) = attrs.ty(symbols, AttrKind::ByVal) else { continue };
        let (pointer, align) =
            (caller.ty(*arg), attrs.align(symbols).unwrap_or(Align::ONE).max(symbols.pref_align(ty)));
        let slot = caller.at(Position::Start(caller.entry())).alloca(ty, align, pointer.addr_space().unwrap_or(0));
        let memcpy = symbols.declare_intrinsic(caller, Intrinsic::MEMCPY, &[pointer, pointer, Type::I64]);
        let attrs = AttrList::EMPTY.with_param_attr(symbols, 0, align);
        let size = symbols.int(Type::I64, symbols.store_size(ty).min as i64);
        let mut builder = caller.before(call);
        builder.call_intrinsic(symbols, Intrinsic::LIFETIME_START, &[pointer], &[slot.into()]);
        let info = CallInfo { attrs, ..CallInfo::new(symbols.global(memcpy).value_type) };
        builder.call(info, memcpy, &[slot.into(), *arg, size.into(), Const::FALSE.into()]);
        *arg = slot.into();
        slots.push(slot);
    }
    (args, slots)
}

/// Frees the callee's stack slots where it has returned, just before `call`.
fn end_frame(
    caller: &mut Body,
    symbols: &Symbols,
    call: Inst,
    start: Position,
    slots: &[Inst],
    has_dynamic_slots: bool,
) {
    for &slot in slots {
        let pointer = caller.ty(slot);
        caller.before(call).call_intrinsic(symbols, Intrinsic::LIFETIME_END, &[pointer], &[slot.into()]);
    }
    if has_dynamic_slots {
        let (pointer, loc) = (Type::ptr(symbols.data_layout().alloca_addr_space()), caller.loc(call));
        let top = caller.at(start).with_loc(loc).call_intrinsic(symbols, Intrinsic::STACKSAVE, &[pointer], &[]);
        caller.before(call).call_intrinsic(symbols, Intrinsic::STACKRESTORE, &[pointer], &[top.into()]);
    }
}

/// Sends each return to `tail`, which starts with `call`, and gives the users of `call` the returned value.
fn connect_returns(caller: &mut Body, call: Inst, tail: Block, copied: &Copied) {
    for &(block, _, loc) in &copied.returns {
        caller.at_end(block).with_loc(loc).br(tail);
    }
    let ty = caller.ty(call);
    let results: Vec<(Value, Block)> =
        copied.returns.iter().filter_map(|&(block, result, _)| Some((result?, block))).collect();
    let result: Value = match results[..] {
        _ if ty.is_void() => return,
        [] => caller.cx().poison(ty).into(),
        [(only, _)] => only,
        _ => caller.at(Position::Start(tail)).phi(ty, &results).into(),
    };
    caller.replace_uses(call, result);
}

/// Gives the phis of `handler` inputs for the new edges that replace the one from `source`, and sends each `resume`
/// past its pad.
fn connect_exceptions(caller: &mut Body, source: Block, handler: Block, copied: &Copied) {
    let inputs: Vec<(Inst, Value)> =
        caller.phis(handler).filter_map(|phi| Some((phi, caller.incoming_from(phi, source)?))).collect();
    for &(phi, value) in &inputs {
        for &block in &copied.unwinding {
            caller.add_incoming(phi, value, block);
        }
    }
    let pad = caller.first_non_phi(handler).filter(|_| !copied.resumes.is_empty());
    let Some((pad, past_pad)) = pad.and_then(|pad| Some((pad, caller.next_inst(pad)?))) else { return };
    let rest = caller.split_block(past_pad);
    let mut merges = Vec::new();
    for old in inputs.iter().map(|&(phi, _)| phi).chain([pad]) {
        let ty = caller.ty(old);
        let merged = caller.at(Position::Start(rest)).phi(ty, &[]);
        caller.replace_uses(old, merged);
        merges.push((old, merged));
    }
    // Only now, since in a loop an input may be one of the values just replaced.
    for (old, merged) in merges {
        caller.add_incoming(merged, old, handler);
        let input = (old != pad).then(|| caller.incoming_from(old, source)).flatten();
        for &(block, exception, _) in &copied.resumes {
            caller.add_incoming(merged, input.unwrap_or(exception), block);
        }
    }
    for &(block, _, loc) in &copied.resumes {
        caller.at_end(block).with_loc(loc).br(rest);
    }
}

//! Which stack slots move to the frame.
//!
//! Neither choice is conservative. The stack is lost at a suspension; and once the ramp has suspended, another thread
//! may free the frame while the ramp still uses a slot.

use std::rc::Rc;

use planish_ir::{
    AttrKind, Block, Body, CastOp, Const, DomTree, Inst, Intrinsic, MdKind, Op, Position, Symbols, Type, Use, Value,
};
use rustc_hash::FxHashSet;

use super::liveness::Liveness;
use super::shape::Shape;
use planish_utils::{Promoter, promotable_type};

/// Promotes the slots that are only loaded and stored to SSA values. The frame then holds only what is live.
pub(super) fn promote(body: &mut Body) {
    let mut promoter = Promoter::new(body, Rc::new(DomTree::new(body)));
    for slot in body.insts(body.entry()).collect::<Vec<Inst>>() {
        if body.contains(slot)
            && is_slot(body, slot)
            && let Some(ty) = promotable_type(body, slot)
        {
            promoter.promote(body, slot, ty);
        }
    }
}

pub(super) fn is_slot(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca(_))
}

/// Replaces each argument with an instruction that can be spilled: a slot for a `byval` one, and otherwise a copy.
/// Returns the copies.
pub(super) fn copy_arguments(body: &mut Body, symbols: &Symbols) -> Vec<Inst> {
    let (mut copies, start) = (Vec::new(), Position::Start(body.entry()));
    for arg in body.args().filter(|&arg| body.has_uses(arg)).collect::<Vec<_>>() {
        let attrs = symbols.function_attrs(body.function()).param(symbols, arg.index());
        if let Some(ty) = attrs.ty(symbols, AttrKind::ByVal) {
            let align = attrs.align(symbols).unwrap_or(symbols.abi_align(ty));
            let space = body.ty(arg).addr_space().unwrap_or_default();
            let slot = body.at(start).alloca(ty, align, space);
            body.replace_uses(arg, slot);
            let size = symbols.alloc_size(ty).fixed().unwrap_or_default();
            copy_memory(body, symbols, Position::After(slot), [slot.into(), arg.into()], size);
        } else {
            let unknown = symbols.poison(body.ty(arg));
            let copy = body.at(start).select(Const::TRUE, unknown, unknown);
            body.replace_uses(arg, copy);
            body.set_operand(copy, 1, arg);
            copies.push(copy);
        }
    }
    copies
}

pub(super) fn copy_memory(body: &mut Body, symbols: &Symbols, position: Position, [to, from]: [Value; 2], size: u64) {
    let args = [to, from, symbols.int(Type::I64, size as i64).into(), Const::FALSE.into()];
    let overloads = [body.ty(to), body.ty(from), Type::I64];
    body.at(position).call_intrinsic(symbols, Intrinsic::MEMCPY, &overloads, &args);
}

/// Rematerializes after `begin` the addresses in slots that were computed before it, since the slot may move there.
pub(super) fn rematerialize_addresses(body: &mut Body, dom: &DomTree, begin: Inst, slots: &[Inst]) {
    let mut pending: Vec<(Inst, Inst)> = slots.iter().map(|&slot| (slot, slot)).collect();
    while let Some((old, new)) = pending.pop() {
        let is_early = |&user: &Inst| {
            matches!(body.op(user), Op::Gep(_) | Op::Cast(CastOp::BitCast)) && dom.dominates_inst(body, user, begin)
        };
        for address in body.users(old).filter(is_early).collect::<Vec<Inst>>() {
            let position = Position::After(if old == new { begin } else { new });
            let copy = body.insert_copy(position, address, |value| if value == old { new.into() } else { value });
            for Use { user, index } in uses_after(body, dom, begin, address) {
                body.set_operand(user, index, copy);
            }
            pending.push((address, copy));
        }
    }
}

/// The uses of `inst` that only run after `begin`.
fn uses_after(body: &Body, dom: &DomTree, begin: Inst, inst: Inst) -> Vec<Use> {
    body.uses(inst).filter(|&operand| dom.dominates_use(body, begin, operand)).collect()
}

/// What is done with a slot, directly or through addresses in it.
#[derive(Default)]
struct Uses {
    addresses: Vec<Inst>,
    reads: Vec<Inst>,
    /// After these, the old contents do not matter.
    overwrites: Vec<Inst>,
    captures: Vec<Inst>,
    starts: Vec<Inst>,
    ends: Vec<Inst>,
}

/// Whether `slot` belongs in the frame. `spilled` has the values that are live across a suspension.
pub(super) fn lives_across_suspension(
    body: &Body,
    liveness: &Liveness,
    spilled: &FxHashSet<Inst>,
    slot: Inst,
    size: Option<u64>,
) -> bool {
    let uses = Uses::of(body, slot, size);
    let reads = || uses.reads.iter().chain(&uses.captures).copied();
    if body.attachment(slot, MdKind::CORO_OUTSIDE_FRAME).is_some()
        || reads().any(|read| liveness.is_past_end(body.block_of(read)))
    {
        return false;
    }
    let is_held_across = || {
        liveness.reaches_suspension(
            body,
            if uses.starts.is_empty() { &uses.captures } else { &uses.starts },
            &uses.ends,
        )
    };
    uses.addresses.iter().any(|address| spilled.contains(address))
        || !uses.captures.is_empty() && is_held_across()
        || !liveness.live_across(body, reads(), &uses.overwrites, 1).is_empty()
}

/// Refuses a coroutine whose resumed code destroys the proxy that the ramp converts to the return object. Clang 22
/// writes that, and the loader corrects it, but only as long as no other optimizer has changed the code.
pub(super) fn check_return_object(
    body: &Body,
    shape: &Shape,
    liveness: &Liveness,
    slots: &[Inst],
) -> Result<(), String> {
    let conversions: Vec<Block> = shape.ramp_sides(body).collect();
    for &slot in slots.iter().filter(|&&slot| body.attachment(slot, MdKind::CORO_OUTSIDE_FRAME).is_some()) {
        let captures = Uses::of(body, slot, None).captures;
        if !captures.iter().any(|&user| conversions.contains(&body.block_of(user))) {
            continue;
        }
        let resumed = liveness.resumed_blocks(body);
        if captures.iter().any(|&user| body.call(user).is_some() && resumed.contains(&body.block_of(user))) {
            return Err("it uses the result of get_return_object after the ramp has returned; give Planish the IR as \
                        clang writes it, with -Xclang -disable-llvm-passes"
                .into());
        }
    }
    Ok(())
}

/// Whether `slot` is dead outside its lifetime markers, and is not used before the frame exists.
pub(super) fn has_bounded_lifetime(body: &Body, dom: &DomTree, begin: Inst, slot: Inst) -> bool {
    body.users(slot).any(|user| body.intrinsic(user) == Some(Intrinsic::LIFETIME_START))
        && body.uses(slot).all(|operand| dom.dominates_use(body, begin, operand))
}

/// The lifetime markers of `slot`, if a suspension can come between them. A resumed coroutine would skip the start.
pub(super) fn crossing_markers(body: &Body, liveness: &Liveness, slot: Inst) -> Vec<Inst> {
    let markers = |kind| body.users(slot).filter(|&user| body.intrinsic(user) == Some(kind)).collect::<Vec<Inst>>();
    let (starts, ends) = (markers(Intrinsic::LIFETIME_START), markers(Intrinsic::LIFETIME_END));
    if liveness.reaches_suspension(body, &starts, &ends) { [starts, ends].concat() } else { Vec::new() }
}

impl Uses {
    fn of(body: &Body, slot: Inst, size: Option<u64>) -> Self {
        let (mut uses, mut pending, mut seen) = (Self::default(), vec![slot], FxHashSet::default());
        while let Some(address) = pending.pop() {
            for Use { user, index } in body.uses(address) {
                let fills = || {
                    address == slot
                        && body.cx().store_size(body.ty(body.operand(user, 0))).fixed() >= size.or(Some(u64::MAX))
                };
                match (body.op(user), body.intrinsic(user)) {
                    (Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), _) => {
                        if seen.insert(user) {
                            uses.addresses.push(user);
                            pending.push(user);
                        }
                    }
                    (Op::Store(_), _) if index == 1 => {
                        if fills() {
                            uses.overwrites.push(user);
                        }
                    }
                    (Op::Load(_), _) => uses.reads.push(user),
                    (_, Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET)) => {
                        if index == 1 {
                            uses.reads.push(user);
                        }
                    }
                    (_, Some(Intrinsic::LIFETIME_START)) => {
                        uses.starts.push(user);
                        uses.overwrites.push(user);
                    }
                    (_, Some(Intrinsic::LIFETIME_END)) => uses.ends.push(user),
                    _ => uses.captures.push(user),
                }
            }
        }
        uses
    }
}

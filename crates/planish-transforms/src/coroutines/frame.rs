//! Laying out a coroutine's frame, and moving into it what outlasts a suspension.
//!
//! A value is stored once, where it is computed, and loaded just after each suspension that it outlasts. So the frame is
//! never read after it may have been freed.

use std::cmp::Reverse;
use std::rc::Rc;

use planish_ir::{
    Align, BinOp, Block, Body, CastOp, DomTree, Flags, Inst, Op, Position, Symbols, Type, Use, Value, print,
};

use super::handles::{Entry, field, promise_offset};
use super::liveness::Liveness;
use super::shape::Shape;
use super::slots;
use crate::clone::repair_value;
use crate::utils::{SsaBuilder, is_lifetime_marker};

/// The number of the suspension that the coroutine is at.
pub(super) const INDEX: Type = Type::I32;
/// No allocator gives more, so no frame needs more.
const MAX_SIZE: u64 = 1 << 48;

pub(super) struct Frame {
    pub(super) size: u64,
    pub(super) align: Align,
    pub(super) index_offset: i64,
    slots: Vec<(Inst, Place)>,
    /// Each with the suspensions that it outlasts.
    values: Vec<(Inst, Vec<usize>, Place)>,
    /// The lifetime markers that would be wrong for the slots that stay on the stack.
    parted_markers: Vec<Inst>,
}

#[derive(Clone, Copy)]
struct Place {
    offset: i64,
    size: u64,
    align: Align,
    /// More than the frame's memory has, so that the address must be rounded up at run time.
    extra_align: Option<Align>,
}

/// A slot that is now in the frame.
pub(super) struct Moved {
    /// The instructions that compute its address from the frame's, in order.
    pub(super) address: Vec<Inst>,
    /// Where it is, if that is fixed.
    pub(super) offset: Option<u64>,
}

impl Frame {
    pub(super) fn of(body: &mut Body, symbols: &Symbols, shape: &Shape) -> Result<Self, String> {
        let all_slots: Vec<Inst> = body.all_insts().filter(|&inst| slots::is_slot(body, inst)).collect();
        slots::recompute_addresses(body, &DomTree::new(body), shape.begin, &all_slots);
        let (body, liveness) = (&*body, Liveness::new(body, shape));
        slots::check_return_object(body, shape, &liveness, &all_slots)?;
        let cannot_keep =
            |inst| format!("`{}` is needed after a suspension, but has no fixed size", print::inst(body, inst));
        let most = shape.given_align.unwrap_or(Align::from_log2(32).expect("it is the greatest"));
        let place = |size: u64, align: Align| Place {
            offset: 0,
            size,
            align: align.min(most),
            extra_align: (align > most).then_some(align),
        };

        let mut values = Vec::new();
        for inst in body.all_insts().filter(|&inst| inst != shape.begin && !slots::is_slot(body, inst)) {
            let reader = |operand: Use| {
                if body.op(operand.user).is_phi() { body.terminator(body.block_of_use(operand)) } else { operand.user }
            };
            let readers = body.uses(inst).map(reader).filter(|&reader| body.block_of(reader) != body.block_of(inst));
            let (ty, outlasted) = (body.ty(inst), liveness.before(body, readers, &[inst]));
            if !outlasted.is_empty() {
                let size = symbols
                    .is_sized(ty)
                    .then(|| symbols.alloc_size(ty).fixed())
                    .flatten()
                    .ok_or_else(|| cannot_keep(inst))?;
                values.push((inst, outlasted, place(size, symbols.abi_align(ty).min(most))));
            }
        }
        let (spilled, mut slots) = (values.iter().map(|value| value.0).collect(), Vec::new());
        let mut parted_markers = Vec::new();
        for slot in all_slots {
            let Op::Alloca(alloca) = body.op(slot) else { unreachable!("it is a slot") };
            let size = body.slot_size(slot);
            if Some(slot) == shape.promise || slots::outlasts_suspension(body, &liveness, &spilled, slot, size) {
                let size = size.filter(|_| body.ty(slot) == Type::PTR).ok_or_else(|| cannot_keep(slot))?;
                // Other object files find the promise by its alignment alone.
                let fixed = Place { offset: 0, size, align: alloca.align, extra_align: None };
                slots.push((slot, if Some(slot) == shape.promise { fixed } else { place(size, alloca.align) }));
            } else {
                parted_markers.extend(slots::parted_markers(body, &liveness, slot));
            }
        }

        let mut index = place(4, symbols.abi_align(INDEX));
        let (promise, others): (Vec<_>, Vec<_>) = slots.iter_mut().partition(|(slot, _)| Some(*slot) == shape.promise);
        let mut rest: Vec<&mut Place> = others
            .into_iter()
            .map(|slot| &mut slot.1)
            .chain(values.iter_mut().map(|value| &mut value.2))
            .chain([&mut index])
            .collect();
        rest.sort_by_key(|place| Reverse(place.align));
        let (mut size, mut align) = (promise_offset(symbols, Align::ONE), symbols.abi_align(Type::PTR));
        for place in promise.into_iter().map(|slot| &mut slot.1).chain(rest) {
            let offset = size.next_multiple_of(place.align.bytes());
            let slack = place.extra_align.map_or(0, |extra| extra.bytes() - place.align.bytes());
            // Objects of no size still have addresses of their own.
            size = offset.saturating_add(place.size.max(1)).saturating_add(slack);
            if size > MAX_SIZE {
                return Err(format!("its frame would have more than {MAX_SIZE} bytes"));
            }
            (place.offset, align) = (offset as i64, align.max(place.align));
        }
        let size = size.next_multiple_of(align.bytes());
        Ok(Self { size, align, index_offset: index.offset, slots, values, parted_markers })
    }

    /// Says, just before `before`, that the coroutine is at the suspension `number`, and whether it is done.
    pub(super) fn record_state(
        &self,
        body: &mut Body,
        shape: &Shape,
        before: Inst,
        number: Option<usize>,
        is_done: bool,
    ) {
        let (cx, builder) = (body.shared_cx(), &mut body.before(before));
        if is_done {
            Entry::Resume.store(builder, shape.begin.into(), cx.zero(Type::PTR));
        }
        if let Some(number) = number {
            let address = field(builder, shape.begin.into(), self.index_offset);
            builder.store(cx.int(INDEX, number as i64), address, cx.abi_align(INDEX));
        }
    }

    /// Stores each value, and moves each slot. There must be no edges yet that resume the coroutine.
    pub(super) fn fill(&self, body: &mut Body, symbols: &Symbols, begin: Inst) -> Result<Vec<Moved>, String> {
        body.erase_all(&self.parted_markers);
        let mut positions = Vec::new();
        for &(value, ..) in &self.values {
            positions.push(match body.op(value) {
                Op::Invoke(_) | Op::CallBr(..) => Some(Position::Start(body.split_edge(body.block_of(value), 0))),
                Op::Phi => body.insertion_point(body.block_of(value)),
                _ => Some(Position::After(value)),
            });
        }
        let dom = DomTree::new(body);
        for (&(value, _, place), position) in self.values.iter().zip(positions) {
            let position = if dom.dominates_inst(body, value, begin) { Some(Position::After(begin)) } else { position };
            let position = position.ok_or("a phi beside a `catchswitch` is needed after a suspension")?;
            let (loc, frame) = (body.loc(value), begin.into());
            let builder = &mut body.at(position).with_loc(loc);
            let address = field(builder, frame, place.offset);
            builder.store(value, address, place.align);
        }
        Ok(self.slots.iter().map(|&(slot, place)| move_slot(body, symbols, &dom, begin, slot, place)).collect())
    }

    /// Loads each value in the blocks, among `landings`, of the suspensions that it outlasts.
    pub(super) fn reload(&self, body: &mut Body, begin: Inst, landings: &[Block]) {
        let mut ssa = SsaBuilder::new(Rc::new(DomTree::new(body)));
        for (value, outlasted, place) in &self.values {
            let (ty, home) = (body.ty(*value), body.block_of(*value));
            let load = |&number: &usize| {
                let builder = &mut body.before(body.terminator(landings[number]));
                let address = field(builder, begin.into(), place.offset);
                (landings[number], builder.load(ty, address, place.align).into())
            };
            let loads: Vec<(Block, Value)> = outlasted.iter().map(load).collect();
            repair_value(body, &mut ssa, *value, &loads, |block| block == home);
        }
    }
}

fn move_slot(body: &mut Body, symbols: &Symbols, dom: &DomTree, begin: Inst, slot: Inst, place: Place) -> Moved {
    let markers: Vec<Inst> = body.users(slot).filter(|&user| is_lifetime_marker(body, user)).collect();
    body.erase_all(&markers);
    let earlier: Vec<Use> = body.uses(slot).filter(|&operand| !dom.dominates_use(body, begin, operand)).collect();
    let builder = &mut body.at(Position::After(begin));
    let start = field(builder, begin.into(), place.offset);
    let mut address = Vec::from_iter(start.as_inst());
    if let Some(align) = place.extra_align {
        let ty = symbols.index_type(Type::PTR);
        let number = builder.cast(CastOp::PtrToInt, start, ty);
        let negated = builder.binary(BinOp::Sub, symbols.zero(ty), number);
        let padding = builder.binary(BinOp::And, negated, symbols.int(ty, align.bytes() as i64 - 1));
        address.extend([number, negated, padding, builder.gep(Flags::INBOUNDS, Type::I8, start, &[padding.into()])]);
    }
    let new = address[address.len() - 1];
    body.set_name(new, body.name(slot));
    body.replace_uses(slot, new);
    earlier.iter().for_each(|operand| body.set_operand(operand.user, operand.index, slot));
    if earlier.is_empty() {
        body.erase(slot);
    } else {
        slots::copy_memory(body, symbols, Position::After(new), [new.into(), slot.into()], place.size);
    }
    Moved { address, offset: place.extra_align.is_none().then_some(place.offset as u64) }
}

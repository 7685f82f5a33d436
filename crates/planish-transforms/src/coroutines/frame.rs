//! Laying out a coroutine's frame, and moving into it what is live across a suspension.
//!
//! A value is stored once, where it is computed, and loaded just after each suspension that it is live across. So the
//! frame is never read after it may have been freed.

use std::cmp::Reverse;
use std::rc::Rc;

use planish_ir::{
    Align, BinOp, Block, Body, CastOp, DomTree, Flags, Inst, Op, Position, Symbols, Type, Use, Value, print,
};

use super::handles::{Entry, field, promise_offset};
use super::liveness::Liveness;
use super::shape::Shape;
use super::slots;
use planish_utils::repair_value;
use planish_utils::{SsaBuilder, is_lifetime_marker};

/// The number of the suspension that the coroutine is at.
pub(super) const INDEX: Type = Type::I32;
/// No allocator gives more, so no frame needs more.
const MAX_SIZE: u64 = 1 << 48;

pub(super) struct Frame {
    pub(super) size: u64,
    pub(super) align: Align,
    pub(super) index_offset: i64,
    slots: Vec<(Inst, FrameField)>,
    spills: Vec<Spill>,
    /// The lifetime markers that would be wrong for the slots that stay on the stack.
    crossing_markers: Vec<Inst>,
}

/// A value that is live across suspensions.
struct Spill {
    value: Inst,
    /// The numbers of those suspensions.
    suspensions: Vec<usize>,
    place: FrameField,
}

#[derive(Clone, Copy)]
struct FrameField {
    offset: i64,
    size: u64,
    align: Align,
    /// An alignment above the frame's, to which the address is rounded up at run time.
    extra_align: Option<Align>,
}

impl FrameField {
    /// `max_align` is what the frame's memory is known to be aligned to.
    fn new(size: u64, align: Align, max_align: Align) -> Self {
        Self { offset: 0, size, align: align.min(max_align), extra_align: (align > max_align).then_some(align) }
    }
}

/// A slot that is now in the frame.
pub(super) struct MovedSlot {
    /// The instructions that compute its address from the frame's, in order.
    pub(super) address: Vec<Inst>,
    /// Where it is, if that is fixed.
    pub(super) offset: Option<u64>,
}

impl Frame {
    pub(super) fn of(body: &mut Body, symbols: &Symbols, shape: &Shape) -> Result<Self, String> {
        let all_slots: Vec<Inst> = body.all_insts().filter(|&inst| slots::is_slot(body, inst)).collect();
        slots::rematerialize_addresses(body, &DomTree::new(body), shape.begin, &all_slots);
        let (body, liveness) = (&*body, Liveness::new(body, shape));
        slots::check_return_object(body, shape, &liveness, &all_slots)?;
        let max_align = shape.given_align.unwrap_or(Align::from_log2(32).expect("it is the greatest"));

        let mut spills = find_spills(body, symbols, shape, &liveness, max_align)?;
        let spilled = spills.iter().map(|spill| spill.value).collect();
        let (mut slots, mut crossing_markers) = (Vec::new(), Vec::new());
        for slot in all_slots {
            let Op::Alloca(alloca) = body.op(slot) else { unreachable!("it is a slot") };
            let (size, is_promise) = (body.slot_size(slot), Some(slot) == shape.promise);
            if is_promise || slots::lives_across_suspension(body, &liveness, &spilled, slot, size) {
                let size = size.filter(|_| body.ty(slot) == Type::PTR).ok_or_else(|| unsized_error(body, slot))?;
                // Other object files find the promise by its alignment alone, so it is never realigned at run time.
                slots.push((
                    slot,
                    FrameField::new(size, alloca.align, if is_promise { alloca.align } else { max_align }),
                ));
            } else {
                crossing_markers.extend(slots::crossing_markers(body, &liveness, slot));
            }
        }

        let mut index = FrameField::new(4, symbols.abi_align(INDEX), max_align);
        let (promise, others): (Vec<_>, Vec<_>) = slots.iter_mut().partition(|(slot, _)| Some(*slot) == shape.promise);
        let mut fields: Vec<&mut FrameField> = others.into_iter().map(|(_, place)| place).collect();
        fields.extend(spills.iter_mut().map(|spill| &mut spill.place));
        fields.push(&mut index);
        fields.sort_by_key(|place| Reverse(place.align));
        let (size, align) = assign_offsets(symbols, promise.into_iter().map(|(_, place)| place).chain(fields))?;
        Ok(Self { size, align, index_offset: index.offset, slots, spills, crossing_markers })
    }

    /// Inserts, before `before`, stores of the suspension index `number` and, if `is_done`, of a null resume function.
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
    pub(super) fn insert_spills(
        &self,
        body: &mut Body,
        symbols: &Symbols,
        begin: Inst,
    ) -> Result<Vec<MovedSlot>, String> {
        body.erase_all(&self.crossing_markers);
        let mut positions = Vec::new();
        for &Spill { value, .. } in &self.spills {
            positions.push(match body.op(value) {
                Op::Invoke(_) | Op::CallBr(..) => Some(Position::Start(body.split_edge(body.block_of(value), 0))),
                Op::Phi => body.insertion_point(body.block_of(value)),
                _ => Some(Position::After(value)),
            });
        }
        let dom = DomTree::new(body);
        for (&Spill { value, place, .. }, position) in self.spills.iter().zip(positions) {
            let position = if dom.dominates_inst(body, value, begin) { Some(Position::After(begin)) } else { position };
            let position = position.ok_or("a phi beside a `catchswitch` is needed after a suspension")?;
            let (loc, frame) = (body.loc(value), begin.into());
            let builder = &mut body.at(position).with_loc(loc);
            let address = field(builder, frame, place.offset);
            builder.store(value, address, place.align);
        }
        Ok(self.slots.iter().map(|&(slot, place)| move_slot(body, symbols, &dom, begin, slot, place)).collect())
    }

    /// Loads each value in the blocks, among `landings`, of the suspensions that it is live across.
    pub(super) fn insert_reloads(&self, body: &mut Body, begin: Inst, landings: &[Block]) {
        let mut ssa = SsaBuilder::new(Rc::new(DomTree::new(body)));
        for Spill { value, suspensions, place } in &self.spills {
            let (ty, home) = (body.ty(*value), body.block_of(*value));
            let load = |&number: &usize| {
                let builder = &mut body.before(body.terminator(landings[number]));
                let address = field(builder, begin.into(), place.offset);
                (landings[number], builder.load(ty, address, place.align).into())
            };
            let loads: Vec<(Block, Value)> = suspensions.iter().map(load).collect();
            repair_value(body, &mut ssa, *value, &loads, |block| block == home);
        }
    }
}

fn find_spills(
    body: &Body,
    symbols: &Symbols,
    shape: &Shape,
    liveness: &Liveness,
    max_align: Align,
) -> Result<Vec<Spill>, String> {
    // A phi reads its input at the end of the predecessor.
    let reader = |operand: Use| {
        if body.op(operand.user).is_phi() { body.terminator(body.block_of_use(operand)) } else { operand.user }
    };
    let mut spills = Vec::new();
    for value in body.all_insts().filter(|&inst| inst != shape.begin && !slots::is_slot(body, inst)) {
        let readers = body.uses(value).map(reader).filter(|&reader| body.block_of(reader) != body.block_of(value));
        let (ty, suspensions) = (body.ty(value), liveness.live_across(body, readers, &[value]));
        if suspensions.is_empty() {
            continue;
        }
        let size = if symbols.is_sized(ty) { symbols.alloc_size(ty).fixed() } else { None };
        let size = size.ok_or_else(|| unsized_error(body, value))?;
        spills.push(Spill {
            value,
            suspensions,
            place: FrameField::new(size, symbols.abi_align(ty).min(max_align), max_align),
        });
    }
    Ok(spills)
}

fn unsized_error(body: &Body, inst: Inst) -> String {
    format!("`{}` is needed after a suspension, but has no fixed size", print::inst(body, inst))
}

/// Lays out `fields` in order, after the two function pointers. Returns the frame's size and alignment.
fn assign_offsets<'a>(
    symbols: &Symbols,
    fields: impl Iterator<Item = &'a mut FrameField>,
) -> Result<(u64, Align), String> {
    let (mut size, mut align) = (promise_offset(symbols, Align::ONE), symbols.abi_align(Type::PTR));
    for place in fields {
        let offset = size.next_multiple_of(place.align.bytes());
        let slack = place.extra_align.map_or(0, |extra| extra.bytes() - place.align.bytes());
        // Objects of no size still have addresses of their own.
        size = offset.saturating_add(place.size.max(1)).saturating_add(slack);
        if size > MAX_SIZE {
            return Err(format!("its frame would have more than {MAX_SIZE} bytes"));
        }
        (place.offset, align) = (offset as i64, align.max(place.align));
    }
    Ok((size.next_multiple_of(align.bytes()), align))
}

fn move_slot(
    body: &mut Body,
    symbols: &Symbols,
    dom: &DomTree,
    begin: Inst,
    slot: Inst,
    place: FrameField,
) -> MovedSlot {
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
    for operand in &earlier {
        body.set_operand(operand.user, operand.index, slot);
    }
    if earlier.is_empty() {
        body.erase(slot);
    } else {
        slots::copy_memory(body, symbols, Position::After(new), [new.into(), slot.into()], place.size);
    }
    MovedSlot { address, offset: place.extra_align.is_none().then_some(place.offset as u64) }
}

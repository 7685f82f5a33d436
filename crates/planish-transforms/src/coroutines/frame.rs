//! Laying out a coroutine's frame, and moving into it what is live across a suspension.
//!
//! A value is stored once, where it is computed, and loaded just after each suspension that it is live across. If there
//! are many of those, it is loaded where it is used instead. The frame is never read after it may have been freed.

use std::cmp::Reverse;
use std::rc::Rc;

use planish_ir::{
    Align, AttrKind, BinOp, Block, Body, CastOp, DomTree, Flags, Inst, Op, Position, Symbols, Type, Use, Value, print,
};

use super::handles::{Entry, field, promise_offset};
use super::liveness::Liveness;
use super::shape::Shape;
use super::{sharing, slots};
use planish_utils::repair_value;
use planish_utils::{SsaBuilder, is_lifetime_marker};
use rustc_hash::{FxHashMap, FxHashSet};

/// The number of the suspension that the coroutine is at.
pub(super) const INDEX: Type = Type::I32;
/// No allocator gives more, so no frame needs more.
const MAX_SIZE: u64 = 1 << 48;
/// A value that is live across this many suspensions is reloaded at its uses, or the code would grow quadratically.
const MANY_SUSPENSIONS: usize = 6;

pub(super) struct Frame {
    pub(super) size: u64,
    pub(super) align: Align,
    pub(super) index_offset: i64,
    /// See [`elide`](super::elide).
    pub(super) heap_flag_offset: Option<i64>,
    slots: Vec<(Inst, FrameField)>,
    spills: Vec<Spill>,
    /// The lifetime markers that would be wrong for the slots that stay on the stack.
    crossing_markers: Vec<Inst>,
}

/// A value that is live across suspensions.
struct Spill {
    value: Inst,
    reloads: Reloads,
    place: FrameField,
}

enum Reloads {
    /// After the suspensions with these numbers.
    OnResumption(Vec<usize>),
    /// For each of these users, which the spill itself is not among.
    AtUses(FxHashSet<Inst>),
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
        let dom = DomTree::new(body);
        slots::rematerialize_addresses(body, &dom, shape.begin, &all_slots);
        let (body, liveness) = (&*body, Liveness::new(body, shape));
        slots::check_return_object(body, shape, &liveness, &all_slots)?;
        let max_align = shape.given_align.unwrap_or(Align::from_log2(32).expect("it is the greatest"));

        let mut spills = find_spills(body, symbols, shape, (&dom, &liveness), max_align)?;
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

        let groups = group_slots(body, symbols, shape, &dom, &mut slots);
        let mut places: Vec<FrameField> = Vec::new();
        for (&(_, place), &group) in slots.iter().zip(&groups) {
            match places.get_mut(group) {
                Some(shared) => {
                    (shared.size, shared.align) = (shared.size.max(place.size), shared.align.max(place.align))
                }
                None => places.push(place),
            }
        }

        let mut index = FrameField::new(4, symbols.abi_align(INDEX), max_align);
        let mut heap_flag = shape.heap_calls.as_ref().map(|_| FrameField::new(1, Align::ONE, max_align));
        let mut fields: Vec<&mut FrameField> = places.iter_mut().collect();
        let promise =
            slots.iter().position(|&(slot, _)| Some(slot) == shape.promise).map(|at| fields.remove(groups[at]));
        fields.extend(spills.iter_mut().map(|spill| &mut spill.place));
        fields.push(&mut index);
        fields.extend(&mut heap_flag);
        fields.sort_by_key(|place| Reverse(place.align));
        let (size, align) = assign_offsets(symbols, promise.into_iter().chain(fields))?;
        for ((_, place), &group) in slots.iter_mut().zip(&groups) {
            place.offset = places[group].offset;
        }
        let (index_offset, heap_flag_offset) = (index.offset, heap_flag.map(|flag| flag.offset));
        Ok(Self { size, align, index_offset, heap_flag_offset, slots, spills, crossing_markers })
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
        let mut occupants = FxHashMap::<i64, usize>::default();
        for (_, place) in &self.slots {
            *occupants.entry(place.offset).or_default() += 1;
        }
        for &(slot, _) in self.slots.iter().filter(|(_, place)| occupants[&place.offset] > 1) {
            sharing::insert_fences(body, symbols, slot);
        }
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

    /// Loads each value where it is needed. `landings` has the block that resumes each suspension.
    pub(super) fn insert_reloads(&self, body: &mut Body, begin: Inst, landings: &[Block]) {
        let mut ssa = SsaBuilder::new(Rc::new(DomTree::new(body)));
        for &Spill { value, ref reloads, place } in &self.spills {
            let (ty, home) = (body.ty(value), body.block_of(value));
            let load_before = |body: &mut Body, inst: Inst| {
                let builder = &mut body.before(inst);
                let address = field(builder, begin.into(), place.offset);
                Value::from(builder.load(ty, address, place.align))
            };
            match reloads {
                Reloads::OnResumption(suspensions) => {
                    let landings = suspensions.iter().map(|&number| landings[number]);
                    let loads: Vec<(Block, Value)> =
                        landings.map(|landing| (landing, load_before(body, body.terminator(landing)))).collect();
                    repair_value(body, &mut ssa, value, &loads, |block| block == home);
                }
                Reloads::AtUses(readers) => {
                    // The inputs of a phi from one block must be one value.
                    let mut loads = FxHashMap::default();
                    for operand in body.uses(value).collect::<Vec<Use>>() {
                        let reader = reader(body, operand);
                        if readers.contains(&operand.user) && body.block_of(reader) != home {
                            let load = *loads.entry(reader).or_insert_with(|| load_before(body, reader));
                            body.set_operand(operand.user, operand.index, load);
                        }
                    }
                }
            }
        }
    }
}

/// Gives each of `slots` the number of its place in the frame, counting in order of first appearance. They are sorted
/// first, so that the largest variables share with each other.
fn group_slots(
    body: &Body,
    symbols: &Symbols,
    shape: &Shape,
    dom: &DomTree,
    slots: &mut [(Inst, FrameField)],
) -> Vec<usize> {
    // A debugger shows the variables of unoptimized code even after their lifetimes.
    let is_optimized = !symbols.own_function(body).attrs.has(symbols, AttrKind::OptNone);
    let shared_size = |&(slot, place): &(Inst, FrameField)| {
        let is_ordinary = is_optimized && Some(slot) != shape.promise && place.extra_align.is_none();
        let can_share = is_ordinary && sharing::Class::of(body, slot).is_some();
        (can_share && slots::has_bounded_lifetime(body, dom, shape.begin, slot)).then_some(place.size)
    };
    slots.sort_by_cached_key(|slot| Reverse(shared_size(slot)));
    let sharers: Vec<Inst> =
        slots.iter().take_while(|slot| shared_size(slot).is_some()).map(|&(slot, _)| slot).collect();
    let mut groups = sharing::color(body, &sharers);
    let first_unshared = groups.iter().max().map_or(0, |last| last + 1);
    groups.extend((first_unshared..).take(slots.len() - sharers.len()));
    groups
}

/// Where `operand` is read: a phi reads its input at the end of the predecessor.
fn reader(body: &Body, operand: Use) -> Inst {
    if body.op(operand.user).is_phi() { body.terminator(body.block_of_use(operand)) } else { operand.user }
}

fn find_spills(
    body: &Body,
    symbols: &Symbols,
    shape: &Shape,
    (dom, liveness): (&DomTree, &Liveness),
    max_align: Align,
) -> Result<Vec<Spill>, String> {
    let can_reload = |reader: Inst| {
        !liveness.may_lack_frame(body.block_of(reader))
            && !body.op(reader).is_exception_pad()
            && dom.dominates_inst(body, shape.begin, reader)
    };
    let mut spills = Vec::new();
    for value in body.all_insts().filter(|&inst| inst != shape.begin && !slots::is_slot(body, inst)) {
        let is_elsewhere = |&reader: &Inst| body.block_of(reader) != body.block_of(value);
        let readers = || body.uses(value).map(|operand| reader(body, operand)).filter(is_elsewhere);
        let suspensions = |limit| liveness.live_across(body, readers(), &[value], limit);
        let (ty, first_few) = (body.ty(value), suspensions(MANY_SUSPENSIONS));
        let reloads = match first_few.len() {
            0 => continue,
            1..MANY_SUSPENSIONS => Reloads::OnResumption(first_few),
            _ if readers().all(can_reload) => Reloads::AtUses(body.users(value).collect()),
            _ => Reloads::OnResumption(suspensions(usize::MAX)),
        };
        let size = if symbols.is_sized(ty) { symbols.alloc_size(ty).fixed() } else { None };
        let size = size.ok_or_else(|| unsized_error(body, value))?;
        spills.push(Spill {
            value,
            reloads,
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

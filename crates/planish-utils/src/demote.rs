//! Moving values from registers to stack slots: the reverse of `mem2reg`.

use planish_ir::{
    Align, Block, Body, Inst, Intrinsic, Op, Position, TargetProperties, Type, Use, Value, explain, print,
};
use rustc_hash::FxHashMap;

use crate::critical_edges::{is_critical, split_edges};
use crate::split::follows_final_call;

/// How much [`demote_all_to_stack`] moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demoted {
    /// The phis that became loads.
    pub phis: usize,
    /// The values that other blocks now load.
    pub values: usize,
}

/// Does what the pass `reg2mem` does, so that edges can then be changed with no care for SSA form.
///
/// Afterwards there are no phis, and no value but the entry's `alloca`s is used outside its block. The exceptions are
/// where the IR allows no load or store: tokens, a `catchswitch`'s phis, and an `alloca` that an intrinsic names. The
/// result of an `invoke` is stored at the start of its normal successor, so that edge must stay. Critical edges are
/// split, and the new slots are at the start of the entry block.
#[doc(alias("reg2mem", "RegToMem", "fixStack"))]
#[track_caller]
pub fn demote_all_to_stack(body: &mut Body) -> Demoted {
    let body = &mut *body.credit_caller();
    // The result of an `invoke` exists only on its edge, so storing it for a phi needs a block there.
    split_edges(body, |body, from, to| {
        is_critical(body, from, to) || body.has_uses(body.terminator(from)) && body.phis(to).next().is_some()
    });
    let mut slots = Slots::default();
    // Every load is placed before any store, since a block may be its own predecessor.
    let blocks: Vec<Block> = body.blocks().collect();
    let phis: Vec<_> = blocks.into_iter().flat_map(|block| load_phis(body, &mut slots, block)).collect();
    for &(phi, load, slot) in &phis {
        store_inputs(body, phi, load, slot);
    }

    let values: Vec<Inst> = body.all_insts().filter(|&inst| can_store(body, inst)).collect();
    let demoted = values.into_iter().filter(|&value| demote_across_blocks(body, &mut slots, value));
    Demoted { phis: phis.len(), values: demoted.count() }
}

/// Stores the result of `value` in a new stack slot, makes each of its users load it, and returns the `alloca`.
///
/// The edge that carries the result of an `invoke` is split if it has to be. Returns `None`, having changed nothing, if
/// the IR allows no such store or load: for a token, say, a `musttail` call or an `alloca` of the entry block.
///
/// # Panics
///
/// If `value` has no result.
#[doc(alias = "DemoteRegToStack")]
#[track_caller]
pub fn demote_to_stack(body: &mut Body, value: Inst) -> Option<Inst> {
    let body = &mut *body.credit_caller();
    assert!(!body.ty(value).is_void(), "`{}` has no result to put on the stack", print::inst(body, value));
    let can_load = |operand: Use| can_reload(body, value, operand.user) && has_room(body, body.block_of_use(operand));
    let is_final = body.next_inst(value).is_some_and(|next| follows_final_call(body, next));
    if is_final || !can_store(body, value) || !has_room(body, body.block_of(value)) || !body.uses(value).all(can_load) {
        return None;
    }
    make_room_for_result(body, value);
    let uses = body.uses(value).collect();
    Some(demote_uses(body, &mut Slots::default(), value, uses))
}

/// Replaces `phi` by a load from a new stack slot that each predecessor stores to, and returns the `alloca`.
///
/// The edge that carries the result of an `invoke` is split if it has to be. Returns `None`, having changed nothing, if
/// the IR allows no such store or load, as around a `catchswitch`.
///
/// # Panics
///
/// If `phi` is not a phi.
#[doc(alias = "DemotePHIToStack")]
#[track_caller]
pub fn demote_phi_to_stack(body: &mut Body, phi: Inst) -> Option<Inst> {
    let body = &mut *body.credit_caller();
    assert!(body.op(phi).is_phi(), "`{}` is not a phi: use `demote_to_stack`", print::inst(body, phi));
    let position = place_for_phi_loads(body, body.block_of(phi)).filter(|_| can_store(body, phi))?;
    for (value, from) in body.incoming(phi).collect::<Vec<_>>() {
        if value == body.terminator(from) {
            make_room_for_result(body, body.terminator(from));
        }
    }
    let (load, slot) = load_phi(body, &mut Slots::default(), phi, position);
    store_inputs(body, phi, load, slot);
    Some(slot.0)
}

type Slot = (Inst, Align);

/// Makes stack slots, in order, at the start of the function.
#[derive(Default)]
struct Slots {
    last: Option<Inst>,
}

impl Slots {
    #[track_caller]
    fn add(&mut self, body: &mut Body, value: Inst) -> Slot {
        let position = self.last.map_or(Position::Start(body.entry()), Position::After);
        let ty = body.ty(value);
        let (align, space) = (body.cx().pref_align(ty), body.cx().data_layout().alloca_addr_space());
        explain!(body, value, "moved to a stack slot");
        let slot = body.at(position).alloca(ty, align, space);
        body.name_after(slot, value, ".reg2mem");
        self.last = Some(slot);
        (slot, align)
    }
}

/// Whether a stack slot can hold a `ty`.
pub(crate) fn fits_in_slot(body: &Body, ty: Type) -> bool {
    let cx = body.cx();
    ty != Type::X86_AMX && cx.is_sized(ty) && cx.target_types_allow(ty, TargetProperties::LOCAL)
}

fn can_store(body: &Body, inst: Inst) -> bool {
    let must_be_seen = match body.op(inst) {
        Op::Alloca(slot) => slot.swifterror || slot.inalloca || body.block_of(inst) == body.entry(),
        _ => false,
    };
    !must_be_seen && fits_in_slot(body, body.ty(inst))
}

fn can_reload(body: &Body, value: Inst, user: Inst) -> bool {
    match body.intrinsic(user) {
        Some(Intrinsic::CALLBR_LANDINGPAD) => false,
        // Lifetime markers and their like must name the slot itself.
        Some(_) => !matches!(body.op(value), Op::Alloca(_)),
        None => !body.op(user).is_exception_pad(),
    }
}

/// Whether code can be added to `block`. A `catchswitch` shares its block with phis only.
fn has_room(body: &Body, block: Block) -> bool {
    !matches!(body.op(body.terminator(block)), Op::CatchSwitch { .. })
}

/// The number of edges of `value`, from the first, that carry its result.
fn result_edges(body: &Body, value: Inst) -> usize {
    match body.op(value) {
        Op::Invoke(_) => 1,
        Op::CallBr(..) => body.targets(value).len(),
        _ => 0,
    }
}

/// If `value` is a terminator, gives each edge that carries its result a block to store it in, ahead of any phi.
#[track_caller]
pub(crate) fn make_room_for_result(body: &mut Body, value: Inst) {
    let edges: Vec<(usize, Block)> = body.targets(value).take(result_edges(body, value)).enumerate().collect();
    for (edge, target) in edges {
        if body.single_use(target).is_none() || body.phis(target).next().is_some() {
            body.split_edge(body.block_of(value), edge);
        }
    }
}

/// Stores `value` to `address` as soon as it exists. A terminator needs [`make_room_for_result`] first.
#[track_caller]
pub(crate) fn store_result(body: &mut Body, value: Inst, address: Value, align: Align) {
    let positions: Vec<Position> = match body.op(value) {
        Op::Invoke(_) | Op::CallBr(..) => {
            body.targets(value).take(result_edges(body, value)).filter_map(|to| body.insertion_point(to)).collect()
        }
        Op::Phi => body.insertion_point(body.block_of(value)).into_iter().collect(),
        _ => vec![Position::After(value)],
    };
    let loc = body.loc(value);
    for position in positions {
        body.at(position).with_loc(loc).store(value, address, align);
    }
}

fn place_for_phi_loads(body: &Body, block: Block) -> Option<Position> {
    body.insertion_point(block).filter(|_| body.predecessors(block).all(|source| has_room(body, source)))
}

/// Gives each phi of `block` that can go a slot, and a load from it.
fn load_phis(body: &mut Body, slots: &mut Slots, block: Block) -> Vec<(Inst, Inst, Slot)> {
    let Some(mut position) = place_for_phi_loads(body, block) else { return Vec::new() };
    let phis: Vec<Inst> = body.phis(block).filter(|&phi| can_store(body, phi)).collect();
    let load = |phi| {
        let (load, slot) = load_phi(body, slots, phi, position);
        position = Position::After(load);
        (phi, load, slot)
    };
    phis.into_iter().map(load).collect()
}

#[track_caller]
fn load_phi(body: &mut Body, slots: &mut Slots, phi: Inst, position: Position) -> (Inst, Slot) {
    let ((slot, align), ty, loc) = (slots.add(body, phi), body.ty(phi), body.loc(phi));
    let load = body.at(position).with_loc(loc).load(ty, slot, align);
    body.set_name(load, body.name(phi));
    (load, (slot, align))
}

/// The slot is read only on entry to the phi's block, so a store on the way to another block does no harm.
#[track_caller]
fn store_inputs(body: &mut Body, phi: Inst, load: Inst, (slot, align): Slot) {
    for (value, from) in body.incoming(phi).collect::<Vec<(Value, Block)>>() {
        body.before(body.terminator(from)).store(value, slot, align);
    }
    body.replace_and_erase(phi, load);
}

/// Makes the users of `value` in other blocks load it. Returns whether there were any.
fn demote_across_blocks(body: &mut Body, slots: &mut Slots, value: Inst) -> bool {
    let home = body.block_of(value);
    let should_load = |user| body.block_of(user) != home && !body.op(user).is_phi() && can_reload(body, value, user);
    let uses: Vec<Use> = body.uses(value).filter(|operand| should_load(operand.user)).collect();
    if uses.is_empty() || !has_room(body, home) {
        return false;
    }
    demote_uses(body, slots, value, uses);
    true
}

#[track_caller]
fn demote_uses(body: &mut Body, slots: &mut Slots, value: Inst, uses: Vec<Use>) -> Inst {
    let ((slot, align), ty) = (slots.add(body, value), body.ty(value));
    // A phi must have one value for all the edges from one block.
    let mut at_ends = FxHashMap::default();
    for operand in uses {
        let load_before = |body: &mut Body, next| {
            let load = body.before(next).load(ty, slot, align);
            body.name_after(load, value, ".reload");
            load
        };
        let load = if body.op(operand.user).is_phi() {
            let end = body.terminator(body.block_of_use(operand));
            *at_ends.entry(end).or_insert_with(|| load_before(body, end))
        } else {
            load_before(body, operand.user)
        };
        body.set_operand(operand.user, operand.index, load);
    }
    store_result(body, value, slot.into(), align);
    slot
}

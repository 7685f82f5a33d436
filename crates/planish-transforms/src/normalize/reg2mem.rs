//! `reg2mem`: the reverse of `mem2reg`. Afterwards there are no phis, and no value but the entry's stack slots is
//! used outside its own block, except where the IR allows no load or store.

use planish_ir::{Align, Block, Body, Inst, Intrinsic, Op, Position, TargetProperties, Type, Use, Value, explain};
use planish_pass::FunctionCx;

use super::break_crit_edges::{is_critical, split_edges};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    // The result of an `invoke` exists only on its edge, so storing it for a phi needs a block there.
    split_edges(body, |body, from, to| {
        is_critical(body, from, to) || body.has_uses(body.terminator(from)) && body.phis(to).next().is_some()
    });
    let mut slots = Slots { last: None };
    // Every load is placed before any store, since a block may be its own predecessor.
    let blocks: Vec<Block> = body.blocks().collect();
    let phis: Vec<_> = blocks.into_iter().flat_map(|block| load_phis(body, &mut slots, block)).collect();
    for &(phi, load, slot) in &phis {
        store_inputs(body, phi, load, slot);
    }
    cx.count("phis demoted", phis.len());

    let values: Vec<Inst> = body.all_insts().filter(|&inst| can_store(body, inst)).collect();
    let demoted = values.into_iter().filter(|&value| demote_value(body, &mut slots, value));
    cx.count("values demoted", demoted.count());
}

type Slot = (Inst, Align);

/// Makes stack slots, in order, at the start of the function.
struct Slots {
    last: Option<Inst>,
}

impl Slots {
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

fn can_store(body: &Body, inst: Inst) -> bool {
    let (cx, ty) = (body.cx(), body.ty(inst));
    let must_be_seen = match body.op(inst) {
        Op::Alloca(slot) => slot.swifterror || slot.inalloca || body.block_of(inst) == body.entry(),
        _ => false,
    };
    !must_be_seen && ty != Type::X86_AMX && cx.is_sized(ty) && cx.target_types_allow(ty, TargetProperties::LOCAL)
}

/// Whether code can be added to `block`. A `catchswitch` shares its block with phis only.
fn has_room(body: &Body, block: Block) -> bool {
    !matches!(body.op(body.terminator(block)), Op::CatchSwitch { .. })
}

/// Gives each phi of `block` that can go a slot, and a load from it.
#[doc(alias = "DemotePHIToStack")]
fn load_phis(body: &mut Body, slots: &mut Slots, block: Block) -> Vec<(Inst, Inst, Slot)> {
    let is_open = body.predecessors(block).all(|source| has_room(body, source));
    let Some(mut position) = body.insertion_point(block).filter(|_| is_open) else { return Vec::new() };
    let phis: Vec<Inst> = body.phis(block).filter(|&phi| can_store(body, phi)).collect();
    let load = |phi| {
        let ((slot, align), ty, loc) = (slots.add(body, phi), body.ty(phi), body.loc(phi));
        let load = body.at(position).with_loc(loc).load(ty, slot, align);
        body.set_name(load, body.name(phi));
        position = Position::After(load);
        (phi, load, (slot, align))
    };
    phis.into_iter().map(load).collect()
}

/// The slot is read only on entry to the phi's block, so a store on the way to another block does no harm.
fn store_inputs(body: &mut Body, phi: Inst, load: Inst, (slot, align): Slot) {
    for (value, from) in body.incoming(phi).collect::<Vec<(Value, Block)>>() {
        body.before(body.terminator(from)).store(value, slot, align);
    }
    body.replace_and_erase(phi, load);
}

/// Makes the users of `value` in other blocks load it. Returns whether there were any.
#[doc(alias = "DemoteRegToStack")]
fn demote_value(body: &mut Body, slots: &mut Slots, value: Inst) -> bool {
    let home = body.block_of(value);
    let can_reload = |user| match body.intrinsic(user) {
        Some(Intrinsic::CALLBR_LANDINGPAD) => false,
        // Lifetime markers and their like must name the slot itself.
        Some(_) => !matches!(body.op(value), Op::Alloca(_)),
        None => !body.op(user).is_phi() && !body.op(user).is_exception_pad(),
    };
    let uses: Vec<Use> =
        body.uses(value).filter(|operand| body.block_of(operand.user) != home && can_reload(operand.user)).collect();
    if uses.is_empty() || !has_room(body, home) {
        return false;
    }
    let (slot, align) = slots.add(body, value);
    let (ty, loc) = (body.ty(value), body.loc(value));
    for operand in uses {
        let load = body.before(operand.user).load(ty, slot, align);
        body.name_after(load, value, ".reload");
        body.set_operand(operand.user, operand.index, load);
    }
    let starts = |count| body.targets(value).take(count).filter_map(|to| body.insertion_point(to)).collect();
    let positions: Vec<Position> = match body.op(value) {
        Op::Invoke(_) => starts(1),
        Op::CallBr(..) => starts(usize::MAX),
        Op::Phi => body.insertion_point(home).into_iter().collect(),
        _ => vec![Position::After(value)],
    };
    for position in positions {
        body.at(position).with_loc(loc).store(value, slot, align);
    }
    true
}

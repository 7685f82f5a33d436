//! Speculating loads through a `select` or `phi` of addresses, so that the allocas behind it can be split.

use planish_analysis::Facts;
use planish_ir::{Align, Block, Body, Inst, Op, Position, Symbols, Type, Value, explain};
use planish_utils::erase_if_dead;
use smallvec::SmallVec;

/// `std::min` of a list chooses among its elements one at a time.
const MAX_NESTED_SELECTS: u32 = 5;
/// How far into its block the load of a phi may be.
const MAX_LOAD_DISTANCE: usize = 32;

/// The alignment with which a `ty` can be loaded from `address` on any path, if it lies within a stack slot.
fn safe_alignment(body: &Body, symbols: &Symbols, address: Value, ty: Type) -> Option<Align> {
    let facts = Facts::new(symbols, body);
    let parts = facts.base_and_offset(address)?;
    let (_, Op::Alloca(alloca)) = body.definition(parts.base)? else { return None };
    let align = alloca.align.at_offset(parts.offset.to_u64()?);
    facts.is_dereferenceable(address, symbols.store_size(ty).fixed()?, align).then_some(align)
}

/// Turns loads through a `select` or `phi` of addresses into a choice between loaded values.
pub(super) fn speculate_loads(body: &mut Body, symbols: &Symbols, select_or_phi: Inst) -> bool {
    // A sanitizer would report the load that the program did not ask for.
    if Facts::new(symbols, body).are_loads_checked() {
        return false;
    }
    let as_load = |user| match body.op(user) {
        Op::Load(access) if access.is_simple() => Some((user, access.align)),
        _ => None,
    };
    let Some(loads) = body.users(select_or_phi).map(as_load).collect::<Option<SmallVec<[(Inst, Align); 4]>>>() else {
        return false;
    };
    let speculated = match body.op(select_or_phi) {
        Op::Select => speculate_select_loads(body, symbols, select_or_phi, &loads),
        _ => speculate_phi_loads(body, symbols, select_or_phi, &loads),
    };
    if speculated {
        explain!(body, select_or_phi, "its loads now read each address, and choose among the values");
        erase_if_dead(body, symbols, select_or_phi);
    }
    speculated
}

/// Whether a `ty` can be loaded from everything that `address` chooses among, through up to `depth` selects.
fn are_arms_safe(body: &Body, symbols: &Symbols, address: Value, ty: Type, depth: u32) -> bool {
    match body.definition(address) {
        Some((select, Op::Select)) => {
            depth > 0 && body.operands(select).skip(1).all(|arm| are_arms_safe(body, symbols, arm, ty, depth - 1))
        }
        _ => safe_alignment(body, symbols, address, ty).is_some(),
    }
}

/// What `load` would read at `address`. No inner `select` is loaded from: where it is not chosen, it may be poison.
fn load_arms(body: &mut Body, symbols: &Symbols, load: Inst, address: Value) -> Value {
    let ty = body.ty(load);
    let Some((select, Op::Select)) = body.definition(address) else {
        let align = safe_alignment(body, symbols, address, ty).expect("`are_arms_safe` has looked at it");
        return body.before(load).load(ty, address, align).into();
    };
    let [condition, if_true, if_false] = body.first_operands(select);
    let [first, second] = [if_true, if_false].map(|arm| load_arms(body, symbols, load, arm));
    body.before(load).select(condition, first, second).into()
}

#[doc(alias = "speculateSelectInstLoads")]
fn speculate_select_loads(body: &mut Body, symbols: &Symbols, select: Inst, loads: &[(Inst, Align)]) -> bool {
    let is_safe =
        |&(load, _): &(Inst, Align)| are_arms_safe(body, symbols, select.into(), body.ty(load), MAX_NESTED_SELECTS);
    if !loads.iter().all(is_safe) {
        return false;
    }
    for &(load, _) in loads {
        let chosen = load_arms(body, symbols, load, select.into());
        body.replace_and_erase(load, chosen);
    }
    true
}

#[doc(alias = "speculatePHINodeLoads")]
fn speculate_phi_loads(body: &mut Body, symbols: &Symbols, phi: Inst, loads: &[(Inst, Align)]) -> bool {
    let Some(align) = loads.iter().map(|&(_, align)| align).min() else { return true };
    let (block, ty) = (body.block_of(phi), body.ty(loads[0].0));
    // Every load must be certain to run, and to see memory as it was on the edge.
    let is_quiet = |&inst: &Inst| !symbols.has_side_effects(body, inst) && !body.op(inst).is_exception_pad();
    let quiet_start =
        body.insts(block).skip_while(|&inst| body.op(inst).is_phi()).take(MAX_LOAD_DISTANCE).take_while(is_quiet);
    let early_loads = quiet_start.filter(|&inst| body.address(inst) == Some(phi.into()) && body.ty(inst) == ty).count();
    if early_loads != loads.len() {
        return false;
    }

    let plan = |(address, source): (Value, Block)| match body.op(body.terminator(source)) {
        _ if address == phi => None,
        Op::Br => Some((address, source, align)),
        Op::CondBr | Op::Switch => Some((address, source, safe_alignment(body, symbols, address, ty)?)),
        _ => None,
    };
    let Some(mut edges) = body.incoming(phi).map(plan).collect::<Option<SmallVec<[_; 4]>>>() else { return false };
    edges.sort_by_key(|&(_, source, _)| source);
    let loaded = body.at(Position::Before(phi)).phi(ty, &[]);
    for same_source in edges.chunk_by(|one, next| one.1 == next.1) {
        let (address, source, align) = same_source[0];
        let value = body.before(body.terminator(source)).load(ty, address, align);
        for _ in same_source {
            body.add_incoming(loaded, value, source);
        }
    }
    for &(load, _) in loads {
        body.replace_and_erase(load, loaded);
    }
    true
}

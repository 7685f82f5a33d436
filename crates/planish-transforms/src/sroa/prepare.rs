//! Removing what hides a slot's offsets: accesses to whole aggregates, and choices between addresses.

use planish_analysis::Facts;
use planish_ir::{Access, Align, Block, Body, Inst, Op, Position, Symbols, Type, Value};
use smallvec::SmallVec;

use planish_utils::erase_if_dead;
use planish_utils::inbounds_ptr_add;

/// An aggregate with more scalars than this stays whole.
const MAX_LEAVES: usize = 64;
const MAX_DEPTH: usize = 16;
/// `std::min` of a list chooses among its elements one at a time.
const MAX_NESTED_SELECTS: u32 = 5;
/// How far into its block the load of a phi may be.
const MAX_LOAD_DISTANCE: usize = 32;

pub(super) fn is_accessed_as_aggregate(body: &Body, slot: Inst) -> bool {
    body.users(slot).any(|user| match body.op(user) {
        Op::Load(_) => body.ty(user).is_aggregate(),
        Op::Store(_) => body.ty(body.operand(user, 0)).is_aggregate(),
        _ => false,
    })
}

/// Removes what it can of `obstacles`. Returns whether it removed any.
pub(super) fn remove(body: &mut Body, symbols: &Symbols, obstacles: &[Inst]) -> bool {
    let mut changed = false;
    for &inst in obstacles {
        let removed = match body.contains(inst).then(|| body.op(inst)) {
            Some(Op::Load(access)) => split_load(body, inst, access),
            Some(Op::Store(access)) => split_store(body, symbols, inst, access),
            Some(_) => load_before_choosing(body, symbols, inst),
            None => None,
        };
        changed |= removed.is_some();
    }
    changed
}

/// A scalar within an aggregate.
struct Leaf {
    path: SmallVec<[u32; 4]>,
    offset: u64,
    ty: Type,
}

fn leaves(body: &Body, ty: Type) -> Option<Vec<Leaf>> {
    let cx = body.cx();
    let (mut leaves, mut pending, mut visited) = (Vec::new(), vec![Leaf { path: SmallVec::new(), offset: 0, ty }], 0);
    while let Some(outer) = pending.pop() {
        if !outer.ty.is_aggregate() {
            leaves.push(outer);
            continue;
        }
        let count = cx.element_count(outer.ty)?;
        visited += usize::try_from(count)
            .ok()
            .filter(|&count| visited + count <= 2 * MAX_LEAVES && outer.path.len() < MAX_DEPTH)?;
        for index in (0..count).rev() {
            let ty = cx.element_type(outer.ty, index)?;
            let offset = match cx.struct_layout(outer.ty) {
                Some(layout) => layout.offsets[index as usize],
                None => index * cx.alloc_size(ty).fixed()?,
            };
            let path = outer.path.iter().copied().chain([index as u32]).collect();
            pending.push(Leaf { path, offset: outer.offset + offset, ty });
        }
    }
    (leaves.len() <= MAX_LEAVES).then_some(leaves)
}

fn split_load(body: &mut Body, load: Inst, access: Access) -> Option<()> {
    let (ty, base) = (body.ty(load), body.operand(load, 0));
    let leaves = leaves(body, ty)?;
    let mut whole = Value::from(body.cx().poison(ty));
    for leaf in leaves {
        let mut builder = body.before(load);
        let address = inbounds_ptr_add(&mut builder, base, leaf.offset);
        let part = builder.load(leaf.ty, address, access.align.at_offset(leaf.offset));
        whole = builder.insert_value(whole, part, &leaf.path).into();
    }
    body.replace_and_erase(load, whole);
    Some(())
}

fn split_store(body: &mut Body, symbols: &Symbols, store: Inst, access: Access) -> Option<()> {
    let [whole, base] = body.first_operands(store);
    for leaf in leaves(body, body.ty(whole))? {
        let known = whole.as_const().and_then(|constant| {
            leaf.path.iter().try_fold(constant, |outer, &index| symbols.const_element(outer, index.into()))
        });
        let mut builder = body.before(store);
        let part = known.map_or_else(|| builder.extract_value(whole, &leaf.path).into(), Value::from);
        let address = inbounds_ptr_add(&mut builder, base, leaf.offset);
        builder.store(part, address, access.align.at_offset(leaf.offset));
    }
    body.erase(store);
    Some(())
}

/// The alignment with which a `ty` can be loaded from `address` on any path, if it lies within a stack slot.
fn safe_alignment(body: &Body, symbols: &Symbols, address: Value, ty: Type) -> Option<Align> {
    let facts = Facts::new(symbols, body);
    let parts = facts.base_and_offset(address)?;
    let (_, Op::Alloca(alloca)) = body.definition(parts.base)? else { return None };
    let align = alloca.align.at_offset(parts.offset.to_u64()?);
    facts.is_dereferenceable(address, symbols.store_size(ty).fixed()?, align).then_some(align)
}

/// Turns loads through a `select` or `phi` of addresses into a choice between loaded values.
fn load_before_choosing(body: &mut Body, symbols: &Symbols, choice: Inst) -> Option<()> {
    // A sanitizer would report the load that the program did not ask for.
    if Facts::new(symbols, body).are_loads_checked() {
        return None;
    }
    let as_load = |user| match body.op(user) {
        Op::Load(access) if access.is_simple() => Some((user, access.align)),
        _ => None,
    };
    let loads: SmallVec<[(Inst, Align); 4]> = body.users(choice).map(as_load).collect::<Option<_>>()?;
    match body.op(choice) {
        Op::Select => load_both(body, symbols, choice, &loads)?,
        _ => load_in_predecessors(body, symbols, choice, &loads)?,
    }
    erase_if_dead(body, symbols, choice);
    Some(())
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

fn load_both(body: &mut Body, symbols: &Symbols, select: Inst, loads: &[(Inst, Align)]) -> Option<()> {
    let is_safe =
        |&(load, _): &(Inst, Align)| are_arms_safe(body, symbols, select.into(), body.ty(load), MAX_NESTED_SELECTS);
    loads.iter().all(is_safe).then_some(())?;
    for &(load, _) in loads {
        let chosen = load_arms(body, symbols, load, select.into());
        body.replace_and_erase(load, chosen);
    }
    Some(())
}

fn load_in_predecessors(body: &mut Body, symbols: &Symbols, phi: Inst, loads: &[(Inst, Align)]) -> Option<()> {
    let Some(&(first, _)) = loads.first() else { return Some(()) };
    let (block, ty) = (body.block_of(phi), body.ty(first));
    let align = loads.iter().map(|&(_, align)| align).min()?;
    // Every load must be certain to run, and to see memory as it was on the edge.
    let is_quiet = |&inst: &Inst| !symbols.has_side_effects(body, inst) && !body.op(inst).is_exception_pad();
    let quiet_start =
        body.insts(block).skip_while(|&inst| body.op(inst).is_phi()).take(MAX_LOAD_DISTANCE).take_while(is_quiet);
    let early_loads = quiet_start.filter(|&inst| body.address(inst) == Some(phi.into()) && body.ty(inst) == ty).count();
    if early_loads != loads.len() {
        return None;
    }

    let plan = |(address, source): (Value, Block)| match body.op(body.terminator(source)) {
        _ if address == phi => None,
        Op::Br => Some((address, source, align)),
        Op::CondBr | Op::Switch => Some((address, source, safe_alignment(body, symbols, address, ty)?)),
        _ => None,
    };
    let mut edges: SmallVec<[(Value, Block, Align); 4]> = body.incoming(phi).map(plan).collect::<Option<_>>()?;
    edges.sort_by_key(|&(_, source, _)| source);
    let loaded = body.at(Position::Before(phi)).phi(ty, &[]);
    for same_source in edges.chunk_by(|one, next| one.1 == next.1) {
        let (address, source, align) = same_source[0];
        let value = body.before(body.terminator(source)).load(ty, address, align);
        same_source.iter().for_each(|_| body.add_incoming(loaded, value, source));
    }
    loads.iter().for_each(|&(load, _)| body.replace_and_erase(load, loaded));
    Some(())
}

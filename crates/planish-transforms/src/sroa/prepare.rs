//! Removing what hides an alloca's offsets: loads and stores of whole aggregates, and selects and phis of addresses.

use planish_ir::{Access, Body, Inst, Op, Symbols, Type, Value, explain};
use planish_utils::inbounds_ptr_add;
use smallvec::SmallVec;

use super::speculate::speculate_loads;

/// An aggregate with more scalars than this stays whole.
const MAX_LEAVES: usize = 64;
const MAX_DEPTH: usize = 16;

pub(super) fn is_accessed_as_aggregate(body: &Body, slot: Inst) -> bool {
    body.users(slot).any(|user| match body.op(user) {
        Op::Load(_) => body.ty(user).is_aggregate(),
        Op::Store(_) => body.ty(body.operand(user, 0)).is_aggregate(),
        _ => false,
    })
}

/// Removes what it can of `obstacles`. Returns whether it removed any.
pub(super) fn remove_obstacles(body: &mut Body, symbols: &Symbols, obstacles: &[Inst]) -> bool {
    let mut changed = false;
    for &inst in obstacles {
        if !body.contains(inst) {
            continue;
        }
        changed |= match body.op(inst) {
            Op::Load(access) => split_load(body, inst, access),
            Op::Store(access) => split_store(body, symbols, inst, access),
            _ => speculate_loads(body, symbols, inst),
        };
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
        visited += usize::try_from(count).ok().filter(|&count| count <= 2 * MAX_LEAVES)?;
        if visited > 2 * MAX_LEAVES || outer.path.len() >= MAX_DEPTH {
            return None;
        }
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

#[doc(alias = "AggLoadStoreRewriter")]
fn split_load(body: &mut Body, load: Inst, access: Access) -> bool {
    let (ty, base) = (body.ty(load), body.operand(load, 0));
    let Some(leaves) = leaves(body, ty) else { return false };
    explain!(body, load, "split into {} loads", leaves.len());
    let mut whole = Value::from(body.cx().poison(ty));
    for leaf in leaves {
        let mut builder = body.before(load);
        let address = inbounds_ptr_add(&mut builder, base, leaf.offset);
        let part = builder.load(leaf.ty, address, access.align.at_offset(leaf.offset));
        whole = builder.insert_value(whole, part, &leaf.path).into();
    }
    body.replace_and_erase(load, whole);
    true
}

fn split_store(body: &mut Body, symbols: &Symbols, store: Inst, access: Access) -> bool {
    let [whole, base] = body.first_operands(store);
    let Some(leaves) = leaves(body, body.ty(whole)) else { return false };
    explain!(body, store, "split into {} stores", leaves.len());
    for leaf in leaves {
        let known = whole.as_const().and_then(|constant| {
            leaf.path.iter().try_fold(constant, |outer, &index| symbols.const_element(outer, index.into()))
        });
        let mut builder = body.before(store);
        let part = known.map_or_else(|| builder.extract_value(whole, &leaf.path).into(), Value::from);
        let address = inbounds_ptr_add(&mut builder, base, leaf.offset);
        builder.store(part, address, access.align.at_offset(leaf.offset));
    }
    body.erase(store);
    true
}

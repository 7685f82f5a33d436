//! Which instructions one function has and the other lacks.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use planish_analysis::declared_scopes;
use planish_ir::{
    Attr, AttrList, BlockMap, Body, ConstKind, Context, Inst, InstMap, Md, MdKind, Op, Type, Value, ValueKind,
};
use rustc_hash::{FxHashMap, FxHasher};

/// A block that is this many edges from a goal, or that does not lead to one, is as far as any.
const FAR: u8 = 12;

/// For each of the two bodies, in order, the instructions that are not in the other.
///
/// Two instructions are taken to be the same if they look alike, down to what gives their operands. If that finds
/// nothing, they must also be in the same place, and use the very same values and metadata.
pub(super) fn changed_instructions(bodies: [&Body; 2]) -> [Vec<Inst>; 2] {
    let mut prints =
        bodies.map(|body| body.all_insts().map(|inst| (inst, fingerprint(body, inst))).collect::<Vec<_>>());
    let changed = unmatched(&prints);
    if changed.iter().any(|insts| !insts.is_empty()) {
        return changed;
    }
    prints.iter_mut().zip(bodies).for_each(|(prints, body)| add_identities(body, prints));
    unmatched(&prints)
}

fn unmatched(prints: &[Vec<(Inst, u64)>; 2]) -> [Vec<Inst>; 2] {
    [0, 1].map(|side| {
        let mut spare = FxHashMap::<u64, u32>::default();
        prints[1 - side].iter().for_each(|&(_, print)| *spare.entry(print).or_default() += 1);
        let mut is_matched =
            |print| spare.get_mut(&print).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
        prints[side].iter().filter(|&&(_, print)| !is_matched(print)).map(|&(inst, _)| inst).collect()
    })
}

/// Adds to each fingerprint the instruction's position, those of its operands, and which metadata it shares.
fn add_identities(body: &Body, prints: &mut [(Inst, u64)]) {
    let (cx, mut positions, mut numbers) = (body.cx(), InstMap::<usize>::new(body), FxHashMap::default());
    body.all_insts().enumerate().for_each(|(position, inst)| positions[inst] = position);
    for (inst, print) in prints {
        let mut hasher = FxHasher::default();
        (*print, positions[*inst]).hash(&mut hasher);
        let mut items: Vec<Md> = declared_scopes(body, *inst).into_iter().flat_map(|list| list.items(cx)).collect();
        for (_, md) in body.attachments(*inst).iter(cx).filter(|&(kind, _)| kind != MdKind::PROF) {
            items.extend(md.items(cx));
        }
        for item in items {
            let next = numbers.len();
            item.as_const()
                .and_then(|number| cx.as_int(number))
                .ok_or_else(|| *numbers.entry(item).or_insert(next))
                .hash(&mut hasher);
        }
        for operand in body.operands(*inst) {
            let source = operand.as_inst().or_else(|| body.first_inst(operand.as_block()?));
            source.map(|source| positions[source]).hash(&mut hasher);
        }
        *print = hasher.finish();
    }
}

/// Whether the two functions seem to have the same attributes.
pub(super) fn have_same_attributes(bodies: [&Body; 2], attrs: [AttrList; 2]) -> bool {
    let [source, target] = [0, 1].map(|side| {
        let mut hasher = FxHasher::default();
        hash_attributes(bodies[side].cx(), attrs[side], &mut hasher);
        hasher.finish()
    });
    source == target
}

/// For each block, the fewest edges from it to one of `goals`.
pub(super) fn distances_to(body: &Body, goals: &[Inst]) -> BlockMap<u8> {
    let mut distances = BlockMap::filled(body, if goals.is_empty() { 0 } else { FAR });
    let mut pending: VecDeque<_> = goals.iter().map(|&goal| (body.block_of(goal), 0)).collect();
    while let Some((block, distance)) = pending.pop_front() {
        if distance < distances[block] {
            distances[block] = distance;
            // However far a block is, leading there at all is what counts most.
            pending.extend(body.predecessors(block).map(|earlier| (earlier, (distance + 1).min(FAR / 3))));
        }
    }
    distances
}

fn hash_attributes(cx: &Context, attrs: AttrList, hasher: &mut FxHasher) {
    for (index, attr) in
        attrs.sets(cx).iter().enumerate().flat_map(|(index, set)| set.attrs(cx).iter().map(move |attr| (index, attr)))
    {
        match attr {
            Attr::Type(kind, _) => (index, kind).hash(hasher),
            Attr::String(..) => {}
            _ => (index, attr).hash(hasher),
        }
    }
}

/// It must not depend on handles, since the bodies may be of different modules.
fn fingerprint(body: &Body, inst: Inst) -> u64 {
    let (cx, mut hasher) = (body.cx(), FxHasher::default());
    hash_operation(body, inst, &mut hasher);
    body.flags(inst).hash(&mut hasher);
    for (kind, md) in body.attachments(inst).iter(cx).filter(|&(kind, _)| kind != MdKind::PROF) {
        (kind.name(cx), md.items(cx).count()).hash(&mut hasher);
    }
    if let Some(info) = body.op(inst).call_info() {
        hash_attributes(cx, info.attrs, &mut hasher);
    }
    if body.op(inst).can_access_memory() {
        // An access that has moved past another has changed.
        let earlier = std::iter::successors(body.prev_inst(inst), |&later| body.prev_inst(later)).take(8);
        earlier.map(|it| body.op(it)).find(|op| op.can_access_memory()).map(Op::keyword).hash(&mut hasher);
    }
    for operand in body.operands(inst) {
        // A block stands for its first instruction.
        let source = match operand.kind() {
            ValueKind::Inst(source) => Some(source),
            ValueKind::Block(block) => body.first_non_phi(block),
            _ => {
                hash_leaf(cx, operand, &mut hasher);
                None
            }
        };
        let Some(source) = source else { continue };
        hash_operation(body, source, &mut hasher);
        for next in body.operands(source).take(3) {
            hash_leaf(cx, next, &mut hasher);
        }
    }
    hasher.finish()
}

fn hash_operation(body: &Body, inst: Inst, hasher: &mut FxHasher) {
    let (cx, op) = (body.cx(), body.op(inst));
    (op.keyword(), op.access().map(|access| (access.align, access.volatile, access.ordering))).hash(hasher);
    hash_type(cx, body.ty(inst), hasher);
    match op {
        Op::ICmp(predicate) => predicate.hash(hasher),
        Op::FCmp(predicate) => predicate.hash(hasher),
        Op::AtomicRmw(update, _) => update.hash(hasher),
        Op::Gep(ty) | Op::Alloca(planish_ir::Alloca { ty, .. }) => hash_type(cx, ty, hasher),
        Op::ExtractValue(path) | Op::InsertValue(path) => cx.path_indices(path).hash(hasher),
        _ => {}
    }
}

fn hash_type(cx: &Context, ty: Type, hasher: &mut FxHasher) {
    let scalar = cx.scalar_type(ty);
    (scalar.int_width(), scalar.float_kind(), cx.is_sized(ty).then(|| cx.size_in_bits(ty).min)).hash(hasher);
}

fn hash_leaf(cx: &Context, value: Value, hasher: &mut FxHasher) {
    value.as_arg().map(|arg| arg.index()).hash(hasher);
    let Some(constant) = value.as_const() else { return };
    for part in [constant].iter().chain(cx.const_operands(constant).iter().take(16)) {
        match cx.const_kind(*part) {
            ConstKind::Int(number) => number.hash(hasher),
            ConstKind::Float(number) => number.hash(hasher),
            ConstKind::Global(global) => cx.str(cx.global_name(global)).hash(hasher),
            other => std::mem::discriminant(&other).hash(hasher),
        }
    }
}

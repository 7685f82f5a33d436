//! Which instructions one function has and the other lacks.

use std::hash::{Hash, Hasher};

use planish_ir::{Body, ConstKind, Context, Inst, MdKind, Op, Type, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHasher};

/// For each of the two bodies, the instructions that are not in the other. Two instructions are taken to be the same
/// if they look alike, down to what gives their operands.
pub(super) fn changed_instructions(bodies: [&Body; 2]) -> [Vec<Inst>; 2] {
    let prints = bodies.map(|body| body.all_insts().map(|inst| (inst, fingerprint(body, inst))).collect::<Vec<_>>());
    [0, 1].map(|side| {
        let mut spare = FxHashMap::<u64, u32>::default();
        prints[1 - side].iter().for_each(|&(_, print)| *spare.entry(print).or_default() += 1);
        let mut is_matched =
            |print| spare.get_mut(&print).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
        prints[side].iter().filter(|&&(_, print)| !is_matched(print)).map(|&(inst, _)| inst).collect()
    })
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
        info.attrs.sets(cx).iter().for_each(|set| set.attrs(cx).len().hash(&mut hasher));
    }
    for operand in body.operands(inst) {
        match operand.kind() {
            ValueKind::Inst(source) => {
                hash_operation(body, source, &mut hasher);
                body.operands(source).take(3).for_each(|next| hash_leaf(cx, next, &mut hasher));
            }
            ValueKind::Block(block) => body.first_non_phi(block).into_iter().for_each(|first| {
                hash_operation(body, first, &mut hasher);
                body.operands(first).take(3).for_each(|next| hash_leaf(cx, next, &mut hasher));
            }),
            _ => hash_leaf(cx, operand, &mut hasher),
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

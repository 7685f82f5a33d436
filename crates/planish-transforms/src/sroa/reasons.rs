//! The words for `-debug-only=sroa`.

use planish_ir::{Body, Inst, Intrinsic, Op, explain, print};

use super::partition::{Partition, Storage};
use super::slices::{Slices, Unsplittable};

/// Each part's bytes, and what becomes of them.
pub(super) fn parts(body: &Body, parts: &[Partition]) -> String {
    let describe = |part: &Partition| match part.storage {
        Storage::Dead => format!("{:?} (unused)", part.bytes),
        Storage::Memory => format!("{:?} (memory)", part.bytes),
        Storage::Value(ty) => format!("{:?} ({})", part.bytes, print::ty(body.cx(), ty)),
    };
    format!("bytes {}", parts.iter().map(describe).collect::<Vec<_>>().join(", "))
}

/// Says why each `alloca` is still there.
pub(super) fn remaining_slots(body: &Body) {
    for slot in body.all_insts().filter(|&inst| matches!(body.op(inst), Op::Alloca(_))) {
        explain!(body, slot, "stays in memory: {}", why_kept(body, slot));
    }
}

fn why_kept(body: &Body, slot: Inst) -> String {
    let culprit = match Slices::of(body, slot) {
        _ if body.block_of(slot) != body.entry() => return "it is not in the entry block".into(),
        Ok(_) => return "its accesses cannot be cut into parts that each fit one value".into(),
        Err(Unsplittable::Opaque(culprit)) => culprit,
        Err(Unsplittable::Obstructed(obstacles)) => obstacles[0],
    };
    let is_transfer =
        matches!(body.intrinsic(culprit), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET));
    let what = match body.op(culprit) {
        Op::Alloca(_) => return "its size is not a constant, or it is `inalloca` or `swifterror`".into(),
        Op::Gep(_) => "it is indexed by a variable in",
        Op::Select | Op::Phi => "its address is one of several in",
        Op::Load(access) | Op::Store(access) if !access.is_simple() => "it has the volatile or atomic access",
        Op::Store(_) if body.ty(body.operand(culprit, 0)).is_ptr() => {
            "its address escapes, or it is written out of bounds, in"
        }
        Op::Load(_) | Op::Store(_) => "it is accessed out of bounds, or as too large a value, by",
        _ if is_transfer => "no constant range of it is all that is touched by",
        _ => "its address escapes to",
    };
    format!("{what} {}", print::quoted(body, culprit))
}

//! Replacing an instruction with an equivalent one that dominates it.

use planish_ir::{Body, Inst, MdKind};

/// The poison-generating metadata.
const POISONING: [MdKind; 4] = [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, MdKind::FPMATH];

/// Drops from `kept`, which stays where it is, whatever could make it poison when `other` is not.
#[doc(alias("combineMetadataForCSE", "andIRFlags"))]
#[track_caller]
pub fn weaken_to_cover(body: &mut Body, kept: Inst, other: Inst) {
    let body = &mut *body.credit_caller();
    body.set_flags(kept, body.flags(kept) & body.flags(other));
    intersect_call_attrs(body, kept, other);
    let (cx, ours, theirs) = (body.cx(), body.attachments(kept), body.attachments(other));
    // With `!noundef`, poison would already be undefined behaviour.
    if ours != theirs && ours.get(cx, MdKind::NOUNDEF).is_none() {
        let shared = ours.retain(cx, |kind, node| !POISONING.contains(&kind) || theirs.get(cx, kind) == Some(node));
        body.set_attachments(kept, shared);
    }
}

/// If the two are calls, intersects the attributes of `kept` with those of `other`.
#[track_caller]
pub(super) fn intersect_call_attrs(body: &mut Body, kept: Inst, other: Inst) {
    let (mut op, theirs) = (body.op(kept), body.op(other).call_info());
    if let Some((ours, theirs)) = op.call_info_mut().zip(theirs)
        && ours.attrs != theirs.attrs
        && let Some(shared) = ours.attrs.intersect(body.cx(), theirs.attrs)
    {
        ours.attrs = shared;
        body.set_op(kept, op);
    }
}

/// Replaces `duplicate` by `kept`, which dominates it and computes the same, and erases it.
#[doc(alias = "patchReplacementInstruction")]
#[track_caller]
pub fn replace_duplicate(body: &mut Body, duplicate: Inst, kept: Inst) {
    let body = &mut *body.credit_caller();
    body.replace_uses(duplicate, kept);
    weaken_to_cover(body, kept, duplicate);
    body.erase(duplicate);
}

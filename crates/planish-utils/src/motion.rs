//! Updating flags, attributes, metadata and debug locations when an instruction is moved or merged with another.

use std::iter::successors;

use planish_ir::{
    Access, AttrKind, AttrList, AttrSet, Body, Context, Field, Inst, Intrinsic, Loc, Location, Md, MdKind, NodeKind,
    Op, Position, Symbols, TailKind, Type,
};
use smallvec::SmallVec;

use super::duplicate::intersect_call_attrs;

/// How many enclosing scopes and inlined calls are searched for one that two locations share.
const MAX_NESTING: usize = 64;

/// A location for code that does the work of code at `a` and at `b`: as much as the two have in common.
#[doc(alias = "getMergedLocation")]
#[track_caller]
pub fn merged_loc(cx: &Context, a: Option<Loc>, b: Option<Loc>) -> Option<Loc> {
    cx.assert_owns_all(&[a, b]);
    let (a, b) = a.zip(b)?;
    if a == b {
        return Some(a);
    }
    let frames = |loc: Loc| successors(Some(loc), |loc| loc.inlined_at(cx)).map(|loc| loc.get(cx));
    let of_b: SmallVec<[Location; 8]> = frames(b).take(MAX_NESTING).collect();
    let shared = frames(a).take(MAX_NESTING).find_map(|a| {
        let b = of_b.iter().find(|b| b.inlined_at == a.inlined_at)?;
        let around_b: SmallVec<[Md; 8]> = scopes(cx, b.scope).collect();
        let scope = scopes(cx, a.scope).find(|scope| around_b.contains(scope))?;
        let line = if (a.scope, a.line) == (b.scope, b.line) { a.line } else { 0 };
        let column = if line != 0 && a.column == b.column { a.column } else { 0 };
        Some(cx.location(Location { inlined_at: a.inlined_at, ..Location::new(line, column, scope) }))
    });
    shared.or_else(|| lineless(cx, a))
}

fn scopes(cx: &Context, innermost: Md) -> impl Iterator<Item = Md> {
    let parent = |scope: &Md| scope.as_node(cx).filter(|node| node.kind() != NodeKind::Subprogram)?.get(Field::Scope);
    successors(Some(innermost), parent).take(MAX_NESTING)
}

/// No line in particular, in the function that holds `loc`.
fn lineless(cx: &Context, loc: Loc) -> Option<Loc> {
    let outermost = successors(Some(loc), |loc| loc.inlined_at(cx)).last()?;
    Some(cx.location(Location::new(0, 0, outermost.subprogram(cx)?.md())))
}

/// Forgets the source line of `inst`, which would mislead in another block. A call keeps a scope to be inlined at.
#[doc(alias = "dropLocation")]
#[track_caller]
pub fn drop_loc(body: &mut Body, inst: Inst) {
    let body = &mut *body.credit_caller();
    if let Some(loc) = body.loc(inst) {
        body.set_loc(inst, body.op(inst).call_info().and_then(|_| lineless(body.cx(), loc)));
    }
}

/// Drops the metadata and call attributes of `inst` whose breach is undefined behaviour, not just poison.
#[doc(alias("dropUBImplyingAttrs", "dropUBImplyingAttrsAndMetadata"))]
#[track_caller]
pub fn drop_promises(body: &mut Body, inst: Inst) {
    let body = &mut *body.credit_caller();
    let attachments = body.attachments(inst);
    if !attachments.is_empty() {
        let harmless = [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, MdKind::FPMATH];
        let descriptive = [MdKind::ANNOTATION, MdKind::PROF, MdKind::UNPREDICTABLE];
        let kept = attachments.retain(body.cx(), |kind, _| harmless.contains(&kind) || descriptive.contains(&kind));
        body.set_attachments(inst, kept);
    }
    let mut op = body.op(inst);
    if let Some(info) = op.call_info_mut().filter(|info| !info.attrs.is_empty()) {
        let (cx, attrs) = (body.cx(), info.attrs);
        let weaken = |set: AttrSet| AttrKind::IMPLYING_NO_UNDEF.iter().fold(set, |set, &kind| set.without(cx, kind));
        let params: SmallVec<[AttrSet; 4]> = attrs.params(cx).iter().copied().map(weaken).collect();
        info.attrs = AttrList::new(cx, attrs.function(cx), weaken(attrs.ret(cx)), &params);
        body.set_op(inst, op);
    }
}

/// Moves the [speculatable](planish_analysis::Facts::is_speculatable) `inst` to `position`, where it also runs on
/// paths that did not run it.
#[track_caller]
pub fn speculate(body: &mut Body, inst: Inst, position: Position) {
    let body = &mut *body.credit_caller();
    body.move_inst(inst, position);
    drop_promises(body, inst);
    drop_loc(body, inst);
}

/// Whether `inst` may be copied, so that different paths run different copies.
#[doc(alias = "cannotDuplicate")]
#[track_caller]
pub fn can_duplicate(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    let is_unique =
        |call| [AttrKind::NoDuplicate, AttrKind::Convergent].iter().any(|&kind| symbols.call_has(&call, kind));
    // No phi can merge tokens.
    body.ty(inst) != Type::TOKEN
        && !body.call(inst).is_some_and(is_unique)
        && !matches!(
            body.intrinsic(inst),
            Some(Intrinsic::CALLBR_LANDINGPAD | Intrinsic::CORO_BEGIN | Intrinsic::CORO_SUSPEND)
        )
}

/// Leaves `kept` only the flags, attributes, alignment, metadata and location that also hold for `twin`, so that it can
/// stand for both.
#[track_caller]
pub fn merge_annotations(body: &mut Body, kept: Inst, twin: Inst) {
    let body = &mut *body.credit_caller();
    body.set_flags(kept, body.flags(kept) & body.flags(twin));
    intersect_call_attrs(body, kept, twin);
    match (body.op(kept), body.op(twin)) {
        (Op::Load(ours), Op::Load(theirs)) if theirs.align < ours.align => {
            body.set_op(kept, Op::Load(Access { align: theirs.align, ..ours }));
        }
        (Op::Store(ours), Op::Store(theirs)) if theirs.align < ours.align => {
            body.set_op(kept, Op::Store(Access { align: theirs.align, ..ours }));
        }
        (Op::Call(info, Some(TailKind::Tail)), Op::Call(_, theirs)) if theirs != Some(TailKind::Tail) => {
            body.set_op(kept, Op::Call(info, theirs));
        }
        _ => {}
    }
    let (ours, theirs) = (body.attachments(kept), body.attachments(twin));
    if ours != theirs {
        let cx = body.cx();
        body.set_attachments(kept, ours.retain(cx, |kind, node| theirs.get(cx, kind) == Some(node)));
    }
    body.set_loc(kept, merged_loc(body.cx(), body.loc(kept), body.loc(twin)));
}

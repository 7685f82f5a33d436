//! Type-based alias analysis, from `!tbaa` tags.

use std::iter::successors;

use planish_ir::{Context, Md};

/// Deeper than any real nest of types.
const MAX_TYPE_DEPTH: usize = 64;

/// An access to a scalar of type `scalar`, `offset` bytes into a `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    scalar: Md,
    offset: u64,
}

impl Tag {
    fn read(cx: &Context, tag: Md) -> Option<Self> {
        let node = tag.as_tuple(cx).filter(|node| node.len() >= 3)?;
        let base = node.operand(0)?;
        // In the sized format, which we do not read, a type starts with its parent rather than its name.
        base.as_tuple(cx)?.operands().next()??.as_str()?;
        Some(Self { base, scalar: node.operand(1)?, offset: cx.as_u64(node.operand(2)?.as_const()?)? })
    }

    /// The types that hold the scalar, outermost first and on up to the root, each with the offset into it.
    fn path(self, cx: &Context) -> impl Iterator<Item = (Md, u64)> {
        successors(Some((self.base, self.offset)), |&(ty, offset)| member_at(cx, ty, offset)).take(MAX_TYPE_DEPTH)
    }

    /// Whether the accesses may alias, if `inner` may be to a subobject of this base type; otherwise `None`.
    fn may_alias_subobject(self, cx: &Context, inner: Self) -> Option<bool> {
        let (ty, offset) = self.path(cx).find(|&(ty, _)| ty == inner.base)?;
        Some(offset == inner.offset || ty == self.scalar || inner.base == inner.scalar)
    }
}

/// A type is its name, then pairs of a member and an offset. A scalar's one member is the more general type.
fn member_at(cx: &Context, ty: Md, offset: u64) -> Option<(Md, u64)> {
    let node = ty.as_tuple(cx)?;
    let start = |member: usize| match member + 1 < node.len() {
        true => cx.as_u64(node.operand(member + 1)?.as_const()?),
        false => Some(0),
    };
    // The verifier has seen that the offsets are in order.
    let mut unknown = 0..node.len() / 2;
    while !unknown.is_empty() {
        let middle = unknown.start.midpoint(unknown.end);
        if start(2 * middle + 1)? <= offset { unknown.start = middle + 1 } else { unknown.end = middle }
    }
    let member = 2 * unknown.start.checked_sub(1)? + 1;
    Some((node.operand(member)?, offset - start(member)?))
}

/// Whether accesses with these `!tbaa` tags may touch the same bytes.
pub fn types_may_alias(cx: &Context, one: Md, other: Md) -> bool {
    let Some((one, other)) = Tag::read(cx, one).zip(Tag::read(cx, other)) else { return true };
    let root = |tag: Tag| {
        tag.path(cx).last().map(|(root, _)| root).filter(|root| root.as_tuple(cx).is_some_and(|root| root.len() < 2))
    };
    // Types from different languages say nothing about each other.
    if root(one).is_none_or(|ours| Some(ours) != root(other)) {
        return true;
    }
    one.may_alias_subobject(cx, other).or_else(|| other.may_alias_subobject(cx, one)).unwrap_or(false)
}

//! Type-based alias analysis, from `!tbaa` tags.

use std::iter::successors;

use planish_ir::{Context, Md};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Deeper than any real nest of types.
const MAX_TYPE_DEPTH: usize = 64;

/// The types that hold a scalar, outermost first and on up to the root, each with the offset into it.
type Path = SmallVec<[(Md, u64); 6]>;

/// An access to a scalar of type `scalar`, `offset` bytes into a `base`.
struct Tag {
    base: Md,
    scalar: Md,
    offset: u64,
    path: Path,
    root: Md,
}

impl Tag {
    /// `None` if the tag says nothing that we understand.
    fn read(cx: &Context, tag: Md) -> Option<Self> {
        let node = tag.as_tuple(cx).filter(|node| node.len() >= 3)?;
        let base = node.operand(0)?;
        // In the sized format, which we do not read, a type starts with its parent rather than its name.
        base.as_tuple(cx)?.operands().next()??.as_str()?;
        let (scalar, offset) = (node.operand(1)?, cx.as_u64(node.operand(2)?.as_const()?)?);
        let path: Path =
            successors(Some((base, offset)), |&(ty, offset)| member_at(cx, ty, offset)).take(MAX_TYPE_DEPTH).collect();
        let &(root, _) = path.last()?;
        (root.as_tuple(cx)?.len() < 2).then_some(Self { base, scalar, offset, path, root })
    }

    fn may_alias(&self, other: &Self) -> bool {
        // Types from different languages say nothing about each other.
        self.root != other.root
            || self.may_alias_subobject(other).or_else(|| other.may_alias_subobject(self)).unwrap_or(false)
    }

    /// Whether the accesses may alias, if `inner` may be to a subobject of this base type; otherwise `None`.
    fn may_alias_subobject(&self, inner: &Self) -> Option<bool> {
        let &(ty, offset) = self.path.iter().find(|&&(ty, _)| ty == inner.base)?;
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
    Tag::read(cx, one).zip(Tag::read(cx, other)).is_none_or(|(one, other)| one.may_alias(&other))
}

/// The tags read so far. Reading one costs far more than comparing two.
#[derive(Default)]
pub(super) struct TagCache {
    tags: Vec<Tag>,
    indices: FxHashMap<Md, Option<u32>>,
}

impl TagCache {
    /// The same as [`types_may_alias`].
    pub(super) fn may_alias(&mut self, cx: &Context, one: Md, other: Md) -> bool {
        let pair = self.index(cx, one).zip(self.index(cx, other));
        pair.is_none_or(|(one, other)| self.tags[one as usize].may_alias(&self.tags[other as usize]))
    }

    fn index(&mut self, cx: &Context, tag: Md) -> Option<u32> {
        *self.indices.entry(tag).or_insert_with(|| {
            self.tags.push(Tag::read(cx, tag)?);
            Some(self.tags.len() as u32 - 1)
        })
    }
}

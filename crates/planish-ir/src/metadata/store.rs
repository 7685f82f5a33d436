//! Where a context keeps its nodes and locations, and how equal ones are found.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::attachments::AttachmentTables;
use super::location::LocationRecord;
use super::node::NodeRecord;
use super::{Field, Loc, Location, Md, Node, NodeKind, dwarf, tag};
use crate::intern::Interner;
use crate::owner::{Interned, Tag};
use crate::{Const, Context};

/// All the metadata of a [`Context`].
pub(crate) struct MetadataStore {
    nodes: Interner<NodeRecord>,
    pub(super) locations: Interner<LocationRecord>,
    pub(super) expressions: Interner<Box<[u64]>>,
    pub(super) attachments: AttachmentTables,
}

/// How much metadata a context holds: the bounds of the dense indices.
#[derive(Clone, Copy, Debug)]
pub struct MetadataCounts {
    /// Tuples and specialized nodes.
    pub nodes: usize,
    /// Locations.
    pub locations: usize,
    /// Expressions.
    pub expressions: usize,
}

impl MetadataStore {
    pub(crate) fn new(tag: Tag) -> Self {
        Self {
            nodes: Interner::new(tag, Md::NOUN),
            locations: Interner::new(tag, Loc::NOUN),
            expressions: Interner::new(tag, Md::NOUN),
            attachments: AttachmentTables::new(tag),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn node(&self, md: Md) -> Node<'_> {
        Node { md, record: self.nodes.get(md.payload()) }
    }

    /// Adds a node without looking for an equal one.
    pub(super) fn add_node(&self, kind: NodeKind, distinct: bool, words: &[u32]) -> Md {
        let words = words.iter().map(|&word| AtomicU32::new(word)).collect();
        let record = NodeRecord { kind, distinct: AtomicBool::new(distinct), words };
        Md::new(tag::NODE, self.nodes.push(record))
    }

    /// The uniqued node with these words. If there is none yet, `add` supplies it.
    pub(super) fn unique_node(&self, kind: NodeKind, words: &[u32], add: impl FnOnce() -> Md) -> Md {
        let member = self.member_identity(kind, |position| words[position]);
        let equal = |record: &NodeRecord| {
            let word = |position: usize| record.words[position].load(Relaxed);
            record.kind == kind
                && !record.distinct.load(Relaxed)
                && match member {
                    Some(_) => self.member_identity(kind, word) == member,
                    None => (0..record.words.len()).map(word).eq(words.iter().copied()),
                }
        };
        let key = (kind, member.as_ref().map_or(words, |identity| identity));
        Md::new(tag::NODE, self.nodes.find_or_add(key, equal, || add().payload()))
    }

    /// The one-definition rule: a member of a type that has an `identifier` is known by its scope
    /// and name alone, so that the copies from several translation units merge.
    pub(super) fn member_identity(&self, kind: NodeKind, word: impl Fn(usize) -> u32) -> Option<[u32; 3]> {
        let field = |field| kind.schema().position(field).map_or(0, &word);
        let name = match kind {
            NodeKind::DerivedType if field(Field::Tag) == dwarf::DW_TAG_member => Field::Name,
            NodeKind::Subprogram if field(Field::SpFlags) & dwarf::DISPFlagDefinition == 0 => Field::LinkageName,
            _ => return None,
        };
        let scope = Md::from_word(field(Field::Scope)).filter(|scope| scope.tag() == tag::NODE)?;
        (field(name) != 0 && self.node(scope).get(Field::Identifier).is_some())
            .then(|| [field(Field::Scope), field(name), field(Field::TemplateParams)])
    }

    /// Adds a location without looking for an equal one.
    #[inline]
    pub(super) fn add_location(&self, location: &Location) -> Md {
        Md::new(tag::LOC, self.locations.push(LocationRecord::new(location)))
    }

    /// The uniqued location equal to this one. If there is none yet, `add` supplies it.
    #[inline]
    pub(super) fn unique_location(&self, location: &Location, add: impl FnOnce() -> Md) -> Md {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let key = (
            pair(location.line, location.column.into()),
            pair(location.scope.0.get(), Md::word(location.inlined_at)),
            location.atom_group << 3 | u64::from(location.atom_rank),
        );
        let equal = |record: &LocationRecord| record.get() == *location;
        Md::new(tag::LOC, self.locations.find_or_add(key, equal, || add().payload()))
    }
}

impl Context {
    /// How much metadata there is, for tables indexed by [`Node::index`],
    /// [`Loc::index`](super::Loc::index) or [`DiExpr::index`](super::DiExpr::index).
    #[doc(hidden)]
    pub fn metadata_counts(&self) -> MetadataCounts {
        MetadataCounts {
            nodes: self.metadata.nodes.len(),
            locations: self.metadata.locations.len(),
            expressions: self.metadata.expressions.len(),
        }
    }

    /// Rewrites, in place, every constant that a node refers to and that mentions a global. `None` leaves null
    /// behind and, as in LLVM, makes the node `distinct`.
    ///
    /// This is how metadata follows a global that is replaced or erased. No other thread may use
    /// the context's metadata meanwhile.
    #[doc(hidden)]
    pub fn map_metadata_constants(&self, mut map: impl FnMut(Const) -> Option<Const>) {
        let store = &self.metadata;
        let address_in = |node: Node<'_>, position| {
            node.get_at(position).and_then(Md::as_const).filter(|&constant| self.mentions_global(constant))
        };
        let holders = planish_parallel::map(0..store.nodes.len(), |index| {
            let node = store.node(Md::new(tag::NODE, self.lease.tag.id(index)));
            (0..node.record.words.len()).any(|position| address_in(node, position).is_some()).then_some(node.md())
        });
        for node in holders.into_iter().flatten().map(|md| store.node(md)) {
            let kind = node.kind();
            let mut changed = false;
            for (position, word) in node.record.words.iter().enumerate() {
                let old = address_in(node, position);
                let new = old.and_then(&mut map);
                if new == old {
                    continue;
                }
                changed = true;
                word.store(Md::word(new.map(Md::from)), Relaxed);
                node.record.distinct.fetch_or(new.is_none(), Relaxed);
            }
            if changed && !node.is_distinct() {
                store.unique_node(kind, &node.words().collect::<Vec<_>>(), || node.md());
            }
        }
    }
}

//! Source locations: most of the metadata of a program built with `-g`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Field, Md, Node, NodeKind};
use crate::{Context, Interned};

/// A `DILocation`.
#[doc(alias("DILocation", "DebugLoc"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc(pub(super) Md);

/// What a location says. `Ref` is [`MdRef`](super::MdRef) while a reader builds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<Ref = Md> {
    /// The line, from 1. Zero means no line in particular.
    pub line: u32,
    /// The column, from 1, or zero.
    pub column: u16,
    /// In valid IR, a subprogram or a lexical block.
    pub scope: Ref,
    /// In valid IR, the location of the call that this code was inlined into.
    pub inlined_at: Option<Ref>,
    /// Whether the compiler wrote this code itself.
    pub implicit: bool,
    /// Whether it is `distinct`: equal to no other location.
    pub distinct: bool,
    /// The source-level step that the instruction belongs to, or zero. 61 bits are kept.
    pub atom_group: u64,
    /// The instruction's importance within its group, 1 first. 3 bits are kept.
    pub atom_rank: u8,
}

impl<Ref> Location<Ref> {
    /// A plain location: uniqued, explicit and not inlined.
    pub fn new(line: u32, column: u16, scope: Ref) -> Self {
        Location {
            line,
            column,
            scope,
            inlined_at: None,
            implicit: false,
            distinct: false,
            atom_group: 0,
            atom_rank: 0,
        }
    }

    /// The same place with other references, and its atom cut to the bits that are kept.
    #[inline]
    pub(super) fn with_references(&self, scope: Md, inlined_at: Option<Md>) -> Location {
        Location {
            line: self.line,
            column: self.column,
            scope,
            inlined_at,
            implicit: self.implicit,
            distinct: self.distinct,
            atom_group: self.atom_group & (u64::MAX >> 3),
            atom_rank: self.atom_rank & 7,
        }
    }
}

/// A stored location. The references are atomic so that a reader can close a cycle.
pub(super) struct LocationRecord {
    line: u32,
    column: u16,
    implicit: bool,
    distinct: bool,
    /// The scope, then `inlinedAt`.
    pub(super) references: [AtomicU32; 2],
    /// The group above three bits of rank, in halves to keep the record's alignment at four.
    atom: [u32; 2],
}

impl LocationRecord {
    #[inline]
    pub(super) fn new(location: &Location) -> Self {
        let atom = location.atom_group << 3 | u64::from(location.atom_rank);
        LocationRecord {
            line: location.line,
            column: location.column,
            implicit: location.implicit,
            distinct: location.distinct,
            references: [Some(location.scope), location.inlined_at].map(|md| Md::word(md).into()),
            atom: [atom as u32, (atom >> 32) as u32],
        }
    }

    #[inline]
    pub(super) fn get(&self) -> Location {
        let atom = u64::from(self.atom[1]) << 32 | u64::from(self.atom[0]);
        let reference = |index: usize| Md::from_word(self.references[index].load(Relaxed));
        Location {
            line: self.line,
            column: self.column,
            scope: reference(0).expect("every location has a scope"),
            inlined_at: reference(1),
            implicit: self.implicit,
            distinct: self.distinct,
            atom_group: atom >> 3,
            atom_rank: (atom & 7) as u8,
        }
    }
}

impl Loc {
    /// A dense index, below [`MetadataCounts::locations`](super::MetadataCounts::locations).
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        self.0.index()
    }

    /// What the location says.
    #[inline]
    #[track_caller]
    pub fn get(self, context: &Context) -> Location {
        context.metadata.locations.get(self.0.payload()).get()
    }

    /// The location of the call that this code was inlined into.
    #[inline]
    #[track_caller]
    pub fn inlined_at(self, context: &Context) -> Option<Loc> {
        self.get(context).inlined_at?.as_loc()
    }

    /// The subprogram that the location's scope lies in, if the scopes lead to one.
    #[track_caller]
    pub fn subprogram(self, context: &Context) -> Option<Node<'_>> {
        let mut scope = self.get(context).scope.as_node(context)?;
        // Only a cycle of scopes, which is invalid, is longer than this.
        for _ in 0..context.metadata_counts().nodes {
            match scope.kind() {
                NodeKind::Subprogram => return Some(scope),
                NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => {
                    scope = scope.get(Field::Scope)?.as_node(context)?;
                }
                _ => break,
            }
        }
        None
    }
}

impl Interned for Loc {
    const NOUN: &str = "source location";

    #[inline]
    fn id(self) -> Option<u32> {
        Some(self.0.payload())
    }
}

impl From<Loc> for Md {
    #[inline]
    fn from(loc: Loc) -> Md {
        loc.0
    }
}

impl Context {
    /// Creates a location, or finds the equal one if it is not `distinct`.
    #[inline]
    #[track_caller]
    pub fn location(&self, location: Location) -> Loc {
        self.assert_owns(location.scope);
        self.assert_owns(location.inlined_at);
        let location = location.with_references(location.scope, location.inlined_at);
        let add = || self.metadata.add_location(&location);
        Loc(if location.distinct { add() } else { self.metadata.unique_location(&location, add) })
    }
}

//! Metadata: strings, constants, tuples and debug info.
//!
//! An [`Md`] is a 32-bit handle into the [`Context`]. Strings and constants fit in the handle
//! itself. Source locations ([`Loc`]) and DWARF expressions ([`DiExpr`]) have compact forms of
//! their own. Everything else is a [`Node`]: one word per field, laid out by its kind's [`Schema`].
//!
//! Equal nodes have equal handles, unless they are `distinct` or lie on a cycle. Readers create
//! nodes that refer forward through a [`GraphBuilder`].

mod attachments;
mod builder;
pub mod dwarf;
mod expression;
mod location;
mod node;
mod odr;
mod schema;
mod store;
#[cfg(test)]
mod tests;

use std::fmt;
use std::num::NonZeroU32;

pub use attachments::{Attachments, MdKind};
pub use builder::{GraphBuilder, MdRef, Redefined, Undefined};
pub use expression::{DiExpr, Fragment, Operator, operators};
pub use location::{Loc, Location};
pub use node::{Node, NodeDraft};
#[doc(hidden)]
pub use odr::OdrNodes;
pub use schema::{ABSENT, Field, FieldSpec, FieldType, NodeKind, SUBPROGRAM_SHORTHANDS, Schema, Shown};
pub use store::MetadataCounts;
pub(crate) use store::MetadataStore;

use crate::owner::{Interned, index_of};
use crate::{Const, Context, Str};

/// Any piece of metadata. Null is `Option<Md>`, which is no larger.
#[doc(alias = "Metadata")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Md(NonZeroU32);

/// What an [`Md`] is, for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MdData {
    /// `!"text"`
    String(Str),
    /// `i32 7`
    Const(Const),
    /// A tuple or a specialized node, with its dense index. [`Md::as_node`] reads it.
    Node(usize),
    /// `!DILocation(...)`
    Loc(Loc),
    /// `!DIExpression(...)`
    Expr(DiExpr),
}

/// The top three bits of a handle.
mod tag {
    pub const STRING: u32 = 1;
    pub const CONST: u32 = 2;
    pub const NODE: u32 = 3;
    pub const LOC: u32 = 4;
    pub const EXPR: u32 = 5;
    /// Only in an [`MdRef`](super::MdRef): something that its builder has yet to resolve.
    pub const PENDING: u32 = 7;
}

const PAYLOAD_BITS: u32 = 29;

impl Md {
    #[inline]
    fn new(tag: u32, payload: u32) -> Md {
        debug_assert!(payload < 1 << PAYLOAD_BITS);
        Md::from_word(tag << PAYLOAD_BITS | payload).expect("tags are not zero")
    }

    #[inline]
    fn from_word(word: u32) -> Option<Md> {
        NonZeroU32::new(word).map(Md)
    }

    #[inline]
    fn word(md: Option<Md>) -> u32 {
        md.map_or(0, |md| md.0.get())
    }

    #[inline]
    fn tag(self) -> u32 {
        self.0.get() >> PAYLOAD_BITS
    }

    #[inline]
    fn payload(self) -> u32 {
        self.0.get() & ((1 << PAYLOAD_BITS) - 1)
    }

    /// The dense index of a node, location or expression.
    #[inline]
    fn index(self) -> usize {
        index_of(self.payload())
    }

    /// What this is.
    #[inline]
    pub fn data(self) -> MdData {
        match self.tag() {
            tag::STRING => MdData::String(Str(self.payload())),
            tag::CONST => MdData::Const(Const::from_bits(self.payload())),
            tag::NODE => MdData::Node(self.index()),
            tag::LOC => MdData::Loc(Loc(self)),
            _ => MdData::Expr(DiExpr(self)),
        }
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_str(self) -> Option<Str> {
        (self.tag() == tag::STRING).then(|| Str(self.payload()))
    }

    /// The constant, if this is one.
    #[inline]
    pub fn as_const(self) -> Option<Const> {
        (self.tag() == tag::CONST).then(|| Const::from_bits(self.payload()))
    }

    /// The location, if this is one.
    #[inline]
    pub fn as_loc(self) -> Option<Loc> {
        (self.tag() == tag::LOC).then_some(Loc(self))
    }

    /// The expression, if this is one.
    #[inline]
    pub fn as_expr(self) -> Option<DiExpr> {
        (self.tag() == tag::EXPR).then_some(DiExpr(self))
    }

    /// The tuple or specialized node, if this is one.
    #[inline]
    #[track_caller]
    pub fn as_node(self, context: &Context) -> Option<Node<'_>> {
        if self.tag() == tag::NODE { Some(context.metadata.node(self)) } else { None }
    }

    /// The node, if this is one of that kind.
    #[inline]
    #[track_caller]
    pub fn as_kind(self, context: &Context, kind: NodeKind) -> Option<Node<'_>> {
        self.as_node(context).filter(|node| node.kind() == kind)
    }

    /// The tuple, if this is one.
    #[inline]
    #[track_caller]
    pub fn as_tuple(self, context: &Context) -> Option<Node<'_>> {
        self.as_kind(context, NodeKind::Tuple)
    }

    /// The operands of this tuple that are not null; none if it is no tuple.
    #[track_caller]
    pub fn items(self, context: &Context) -> impl Iterator<Item = Md> + Clone + use<'_> {
        self.as_tuple(context).into_iter().flat_map(|tuple| tuple.operands().flatten())
    }

    /// Whether LLVM calls this an `MDNode`: anything but a string or a constant.
    #[inline]
    pub fn is_node_like(self) -> bool {
        self.tag() >= tag::NODE
    }

    /// Calls `visit` on the metadata that this refers to directly, in LLVM's operand order.
    #[inline]
    #[track_caller]
    pub fn for_each_reference(self, context: &Context, mut visit: impl FnMut(Md)) {
        if let Some(node) = self.as_node(context) {
            node.references().for_each(visit);
        } else if let Some(loc) = self.as_loc() {
            let location = loc.get(context);
            visit(location.scope);
            if let Some(inlined_at) = location.inlined_at {
                visit(inlined_at);
            }
        }
    }
}

impl Interned for Md {
    const NOUN: &str = "metadata";

    #[inline]
    fn id(self) -> Option<u32> {
        match self.data() {
            MdData::String(string) => string.id(),
            MdData::Const(constant) => constant.id(),
            _ => Some(self.payload()),
        }
    }
}

impl From<Str> for Md {
    #[inline]
    fn from(string: Str) -> Md {
        Md::new(tag::STRING, string.0)
    }
}

impl From<Const> for Md {
    #[inline]
    fn from(constant: Const) -> Md {
        Md::new(tag::CONST, constant.bits())
    }
}

impl fmt::Debug for Md {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = ["", "string", "const", "node", "loc", "expr", "", "pending"];
        write!(f, "md:{}{}", what[self.tag() as usize], self.payload())
    }
}

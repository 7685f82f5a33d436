//! Reading and making tuples and specialized nodes.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{Field, FieldType, Md, MdRef, NodeKind, tag};
use crate::owner::assert_beside;
use crate::{Context, Str};

/// A stored node. The words are atomic so that a cycle can be closed through a shared context.
pub(super) struct NodeRecord {
    pub(super) kind: NodeKind,
    pub(super) distinct: AtomicBool,
    /// One word for each field of the schema, then one for each operand.
    pub(super) words: Box<[AtomicU32]>,
}

/// A view of a tuple or a specialized node, from [`Md::as_node`].
///
/// A field that the node's kind does not have reads as null or zero, so that "the file of any
/// scope" is just `node.get(Field::File)`. Reading one that it has with the wrong method panics, and names the right one.
#[doc(alias("MDNode", "DINode"))]
#[derive(Clone, Copy)]
pub struct Node<'c> {
    pub(super) md: Md,
    pub(super) record: &'c NodeRecord,
}

impl<'c> Node<'c> {
    /// The node's handle.
    #[inline]
    pub fn md(self) -> Md {
        self.md
    }

    /// A dense index, below [`MetadataCounts::nodes`](super::MetadataCounts::nodes).
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        self.md.index()
    }

    /// What kind of node it is.
    #[inline]
    pub fn kind(self) -> NodeKind {
        self.record.kind
    }

    /// Whether it is `distinct`: equal to no other node, whatever it holds.
    #[inline]
    pub fn is_distinct(self) -> bool {
        self.record.distinct.load(Relaxed)
    }

    /// A field that holds metadata: a reference, a string or a constant.
    #[inline]
    #[track_caller]
    pub fn get(self, field: Field) -> Option<Md> {
        let schema = self.kind().schema();
        let position = schema.position(field)?;
        if schema.holds_metadata(position) {
            return Md::from_word(self.word(position));
        }
        // The `type` of a macro is a number, so it has none in the sense that other nodes do.
        if field == Field::Type { None } else { self.wrong_reader(field) }
    }

    /// A string field.
    #[inline]
    #[track_caller]
    pub fn string(self, field: Field) -> Option<Str> {
        let string = self.get(field)?.as_str();
        if string.is_none() && !self.kind().schema().spec(field)?.ty.is_string() {
            self.wrong_reader(field);
        }
        string
    }

    /// A field that holds a plain number: an integer, a named constant or flags.
    /// A signed one is in two's complement.
    #[inline]
    #[track_caller]
    pub fn int(self, field: Field) -> u32 {
        let schema = self.kind().schema();
        let Some(position) = schema.position(field) else { return 0 };
        if schema.holds_metadata(position) {
            self.wrong_reader(field);
        }
        self.word(position)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn wrong_reader(self, field: Field) -> ! {
        let ty = self.kind().schema().spec(field).expect("only a field that the node has is read wrongly").ty;
        let (holds, reader) = match ty {
            FieldType::Ref | FieldType::NonNullRef => ("a node", "`get`, and then `as_node`"),
            FieldType::Bool => ("a boolean", "`flag`"),
            _ if ty.is_string() => ("a string", "`string`"),
            _ if !ty.holds_metadata() => ("a plain number", "`int`"),
            _ if field == Field::Size => ("a constant or a node", "`DiType::size_in_bits`, or `get` and `as_const`"),
            _ => ("a constant or a node", "`get`, and then `as_const`"),
        };
        panic!("the `{}` of a {} is {holds}: read it with {reader}", field.name(), self.kind().name())
    }

    /// A boolean field.
    #[inline]
    #[track_caller]
    pub fn flag(self, field: Field) -> bool {
        self.int(field) != 0
    }

    /// How many operands follow the fields: the length of a tuple.
    #[inline]
    pub fn len(self) -> usize {
        self.operand_words().len()
    }

    /// Whether no operand follows the fields.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// One operand of a tuple or a `GenericDINode`. `None` if it is null or out of range.
    #[inline]
    pub fn operand(self, index: usize) -> Option<Md> {
        Md::from_word(self.operand_words().get(index)?.load(Relaxed))
    }

    /// The operands of a tuple or a `GenericDINode`.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Option<Md>> + DoubleEndedIterator + Clone + use<'c> {
        self.operand_words().iter().map(|word| Md::from_word(word.load(Relaxed)))
    }

    /// All the metadata that the node refers to, in LLVM's operand order, without the nulls.
    #[inline]
    pub fn references(self) -> impl DoubleEndedIterator<Item = Md> + use<'c> {
        let (schema, words) = (self.kind().schema(), &*self.record.words);
        let fields = schema.operand_positions().iter().map(move |&position| &words[usize::from(position)]);
        fields.chain(&words[schema.fields.len()..]).filter_map(|word| Md::from_word(word.load(Relaxed)))
    }

    /// Changes a metadata field of a `distinct` node, for every one of its users.
    #[track_caller]
    pub fn set(self, field: Field, value: Option<Md>) {
        self.assert_distinct();
        assert_beside(self.md.payload(), value);
        self.record.words[position(self.kind(), field, true)].store(Md::word(value), Relaxed);
    }

    /// Changes an operand of a `distinct` tuple, for every one of its users.
    #[track_caller]
    pub fn set_operand(self, index: usize, value: Option<Md>) {
        self.assert_distinct();
        assert_beside(self.md.payload(), value);
        assert!(index < self.len(), "this node has {} operands, and none at index {index}", self.len());
        self.operand_words()[index].store(Md::word(value), Relaxed);
    }

    /// A copy to edit and then create.
    pub fn to_draft(self) -> NodeDraft {
        NodeDraft { kind: self.kind(), distinct: self.is_distinct(), words: self.words().collect() }
    }

    #[track_caller]
    fn assert_distinct(self) {
        assert!(
            self.is_distinct(),
            "only a distinct node can change in place: edit `to_draft()` and create a new node"
        );
    }

    #[inline]
    fn operand_words(self) -> &'c [AtomicU32] {
        &self.record.words[self.kind().schema().fields.len()..]
    }

    #[inline]
    pub(crate) fn get_at(self, position: usize) -> Option<Md> {
        Md::from_word(self.word(position)).filter(|_| self.kind().schema().holds_metadata(position))
    }

    #[inline]
    pub(crate) fn word(self, position: usize) -> u32 {
        self.record.words[position].load(Relaxed)
    }

    pub(super) fn words(self) -> impl Iterator<Item = u32> + use<'c> {
        self.record.words.iter().map(|word| word.load(Relaxed))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.md == other.md
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({:?})", self.md, self.kind())
    }
}

/// The place of a field that the caller is about to write.
#[inline]
#[track_caller]
fn position(kind: NodeKind, field: Field, metadata: bool) -> usize {
    let Some(position) = kind.schema().position(field) else {
        panic!("a {kind:?} node has no field `{}`", field.name())
    };
    assert!(
        kind.schema().holds_metadata(position) == metadata,
        "the field `{}` of a {kind:?} node is written with `{}`",
        field.name(),
        if metadata { "set_int" } else { "set" },
    );
    position
}

/// A node being put together, for [`Context::md_node`] or
/// [`GraphBuilder::add_node`](super::GraphBuilder::add_node).
#[derive(Clone, Debug)]
pub struct NodeDraft {
    pub(super) kind: NodeKind,
    /// Whether the node will be `distinct`.
    pub distinct: bool,
    pub(super) words: SmallVec<[u32; 24]>,
}

impl NodeDraft {
    /// A uniqued node with every field at its default, and no operands.
    #[inline]
    pub fn new(kind: NodeKind) -> NodeDraft {
        let words = kind.schema().fields.iter().map(|spec| spec.default).collect();
        NodeDraft { kind, distinct: false, words }
    }

    /// What kind of node it will be.
    pub fn kind(&self) -> NodeKind {
        self.kind
    }

    /// Sets a field that holds metadata, to an [`Md`] or an [`MdRef`].
    #[inline]
    #[track_caller]
    pub fn set(&mut self, field: Field, value: Option<impl Into<MdRef>>) -> &mut Self {
        self.words[position(self.kind, field, true)] = MdRef::word(value.map(Into::into));
        self
    }

    /// Sets a field that holds metadata to null.
    #[track_caller]
    pub fn clear(&mut self, field: Field) -> &mut Self {
        self.set(field, None::<Md>)
    }

    /// Sets a field that holds a plain number or a boolean.
    #[inline]
    #[track_caller]
    pub fn set_int(&mut self, field: Field, value: u32) -> &mut Self {
        self.words[position(self.kind, field, false)] = value;
        self
    }

    /// Reads back a field that holds metadata.
    #[inline]
    #[track_caller]
    pub fn get(&self, field: Field) -> Option<MdRef> {
        Md::from_word(self.words[position(self.kind, field, true)]).map(MdRef)
    }

    /// Reads back a field that holds a plain number or a boolean.
    #[track_caller]
    pub fn int(&self, field: Field) -> u32 {
        self.words[position(self.kind, field, false)]
    }

    /// Appends an operand to a tuple or a `GenericDINode`.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, operand: Option<impl Into<MdRef>>) -> &mut Self {
        assert!(self.kind.has_operands(), "a {:?} node has only named fields", self.kind);
        self.words.push(MdRef::word(operand.map(Into::into)));
        self
    }

    /// Replaces each piece of metadata that the draft holds: the step that cloning repeats.
    pub fn map_references(&mut self, mut map: impl FnMut(Md) -> Option<MdRef>) -> &mut Self {
        let schema = self.kind.schema();
        for (position, word) in self.words.iter_mut().enumerate() {
            let md = Md::from_word(*word).filter(|_| schema.holds_metadata(position));
            if let Some(md) = md.filter(|md| md.tag() != tag::PENDING) {
                *word = MdRef::word(map(md));
            }
        }
        self
    }
}

impl Context {
    /// Creates a node, or finds the equal one if it is not `distinct`.
    #[track_caller]
    pub fn md_node(&self, draft: &NodeDraft) -> Md {
        let NodeDraft { kind, distinct, ref words } = *draft;
        assert!(
            MdRef::first_pending(kind, words, 0).is_none(),
            "this draft refers forward: give it to the `GraphBuilder` that made the reference"
        );
        for (position, &word) in words.iter().enumerate() {
            self.assert_owns(Md::from_word(word).filter(|_| kind.schema().holds_metadata(position)));
        }
        let add = || self.metadata.add_node(kind, distinct, words);
        if distinct { add() } else { self.metadata.unique_node(kind, words, add) }
    }

    /// `!"text"`
    #[doc(alias = "MDString")]
    pub fn md_string(&self, text: impl AsRef<[u8]>) -> Md {
        self.intern(text).into()
    }

    /// `!{...}`. The operands are `Md`s, or `Option<Md>`s if some may be null.
    #[doc(alias = "MDTuple")]
    #[track_caller]
    pub fn md_tuple(&self, operands: impl IntoIterator<Item: Into<Option<Md>>>) -> Md {
        self.md_node(&tuple_draft(operands, false))
    }

    /// `distinct !{...}`
    #[doc(alias = "getDistinct")]
    #[track_caller]
    pub fn md_distinct_tuple(&self, operands: impl IntoIterator<Item: Into<Option<Md>>>) -> Md {
        self.md_node(&tuple_draft(operands, true))
    }

    /// `!0 = distinct !{!0, ...}`: the shape of loop ids and alias scopes.
    #[track_caller]
    pub fn md_self_tuple(&self, rest: impl IntoIterator<Item: Into<Option<Md>>>) -> Md {
        let md = self.md_distinct_tuple([None].into_iter().chain(rest.into_iter().map(Into::into)));
        self.metadata.node(md).set_operand(0, Some(md));
        md
    }
}

fn tuple_draft(operands: impl IntoIterator<Item: Into<Option<Md>>>, distinct: bool) -> NodeDraft {
    let words = operands.into_iter().map(|operand| Md::word(operand.into())).collect();
    NodeDraft { kind: NodeKind::Tuple, distinct, words }
}

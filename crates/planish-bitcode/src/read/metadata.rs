//! A block of metadata, the module's or a function's.

use planish_ir::metadata::{GraphBuilder, MdRef, OdrNodes, Undefined};
use planish_ir::{
    Attachments, Context, Field, Location, Md, MdKind, NamedMetadata, NodeDraft, NodeKind, Str, Type, dwarf,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Fault, Result, require};
use super::fields::{Fields, narrow};
use super::module::Tables;
use super::stream::Item;
use super::types::has_values;
use super::values::{Defined, ValueTable};
use crate::bitstream::{Bits, BlockSpan};
use crate::codes::metadata as code;
use crate::metadata_layout::{EXPRESSION_HEADER, Layout};

/// What a metadata id stands for.
#[derive(Clone, Copy)]
pub(super) enum Metadata {
    /// Metadata proper. It is a promise only while its block is being read.
    Shared(MdRef),
    /// An argument or an instruction's result, which may not be defined yet.
    Local { id: u32, ty: Type },
    /// A `DIArgList`: a run of [`MetadataTable::list_items`].
    ArgList { start: u32, len: u32 },
}

/// The module's metadata by id, or a function's, whose ids follow those.
#[derive(Default)]
pub(super) struct MetadataTable<'outer> {
    outer: &'outer [Metadata],
    own: Vec<Metadata>,
    list_items: Vec<Metadata>,
    /// Whether any of `own` is a constant that mentions a global.
    pub mentions_globals: bool,
}

impl<'outer> MetadataTable<'outer> {
    /// A function's table, in the memory of the empty `room`.
    pub fn within(outer: &'outer MetadataTable, room: Vec<Metadata>) -> Self {
        Self { outer: &outer.own, own: room, ..Self::default() }
    }

    pub fn into_room(mut self) -> Vec<Metadata> {
        self.own.clear();
        self.own
    }

    #[inline]
    fn len(&self) -> usize {
        self.outer.len() + self.own.len()
    }

    #[inline]
    fn find(&self, id: u64) -> Option<Metadata> {
        let id = usize::try_from(id).ok()?;
        self.outer.get(id).or_else(|| self.own.get(id - self.outer.len())).copied()
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<Metadata> {
        self.find(id).ok_or_else(|| Fault::undefined("metadata", id))
    }

    /// The metadata `id`, which must be a node, a location or an expression.
    #[inline]
    pub fn node(&self, id: u64) -> Result<Md> {
        match self.get(id)? {
            Metadata::Shared(reference) => reference.resolved().filter(|md| md.is_node_like()),
            _ => None,
        }
        .ok_or_else(|| "a string or a value is used where a metadata node belongs".into())
    }

    pub fn list_item(&self, index: u32) -> Metadata {
        self.list_items[index as usize]
    }

    /// The attachments that a record lists as pairs of a kind and a node.
    pub fn attachments(&self, cx: &Context, tables: &Tables, pairs: &[u64]) -> Result<Attachments> {
        let (pairs, []) = pairs.as_chunks() else { return Err("an attachment has no node".into()) };
        let mut entries = SmallVec::<[(MdKind, Md); 4]>::new();
        for &[kind, node] in pairs {
            let kind = *tables.kinds.get(&kind).ok_or_else(|| Fault::undefined("attachment kind", kind))?;
            entries.push((kind, self.node(node)?));
        }
        Ok(Attachments::new(cx, entries))
    }
}

/// The attachments that one thread has read, by their fields. Most instructions repeat a few.
#[derive(Default)]
pub(super) struct KnownAttachments {
    /// The lists of one entry, which are by far the commonest, and cheaper to hash and compare this way.
    single: FxHashMap<(u64, u64), Attachments>,
    longer: FxHashMap<Box<[u64]>, Attachments>,
}

impl KnownAttachments {
    /// [`MetadataTable::attachments`], in a function.
    #[inline]
    pub fn get(
        &mut self,
        cx: &Context,
        tables: &Tables,
        metadata: &MetadataTable,
        pairs: &[u64],
    ) -> Result<Attachments> {
        let known = match *pairs {
            [kind, node] => self.single.get(&(kind, node)),
            _ => self.longer.get(pairs),
        };
        if let Some(&known) = known {
            return Ok(known);
        }
        let attachments = metadata.attachments(cx, tables, pairs)?;
        // The ids of a function's own metadata mean something else in the next.
        if pairs.as_chunks().0.iter().all(|&[_, node]| node < metadata.outer.len() as u64) {
            match *pairs {
                [kind, node] => self.single.insert((kind, node), attachments),
                _ => self.longer.insert(pairs.into(), attachments),
            };
        }
        Ok(attachments)
    }
}

/// What the module's block says besides defining metadata.
#[derive(Default)]
pub(super) struct ModuleMetadata {
    pub named: Vec<NamedMetadata>,
    /// By the value id of a global.
    pub attachments: Vec<(u32, Attachments)>,
}

struct MetadataReader<'a, 'outer> {
    cx: &'a Context,
    tables: &'a Tables<'a>,
    values: &'a ValueTable<'a>,
    table: &'a mut MetadataTable<'outer>,
    in_function: bool,
    /// The builder counts from this id.
    first: u32,
    builder: GraphBuilder<'a>,
    name: Option<Str>,
    /// Records that need finished nodes, and so wait for the end of the block.
    named: Vec<(Str, Box<[u64]>)>,
    attachments: Vec<(u32, Box<[u64]>)>,
}

/// Adds the metadata of the block `span` to `table`. For `odr`, see [`GraphBuilder::share`].
pub(super) fn read(
    cx: &Context,
    tables: &Tables,
    span: BlockSpan,
    values: &ValueTable,
    table: &mut MetadataTable,
    odr: Option<(&OdrNodes, u64)>,
) -> Result<ModuleMetadata> {
    let (first, in_function, mut builder) = (table.len() as u32, values.is_local(), GraphBuilder::new(cx));
    if let Some((nodes, rank)) = odr {
        builder.share(nodes, rank);
    }
    let (name, named, attachments) = Default::default();
    let mut reader =
        MetadataReader { cx, tables, values, table, in_function, first, builder, name, named, attachments };
    tables.stream.walk(span, |item| match item {
        Item::Record(code, fields, blob) => reader.record(code, fields, blob),
        Item::Block(_) => Err(item.unknown()),
    })?;
    reader.finish().map_err(|fault| fault.at_end_of(span))
}

impl MetadataReader<'_, '_> {
    #[inline]
    fn record(&mut self, code: u32, mut fields: Fields, blob: &[u8]) -> Result<()> {
        match code {
            code::STRINGS => self.strings(&mut fields, blob)?,
            code::VALUE => self.value(&mut fields)?,
            code::TUPLE | code::DISTINCT_TUPLE => {
                let mut draft = NodeDraft::new(NodeKind::Tuple);
                draft.distinct = code == code::DISTINCT_TUPLE;
                for &operand in fields.rest() {
                    draft.push(self.optional_reference(operand)?);
                }
                self.define_node(&draft)?;
            }
            code::LOCATION => {
                let (distinct, line, column) = (fields.flag()?, fields.next_u32()?, fields.next()?);
                let scope = self.reference(fields.next_u32()?);
                let inlined_at = self.optional_reference(fields.next()?)?;
                let location = Location { distinct, inlined_at, ..location(line, column, scope, &mut fields) };
                let location = self.builder.add_location(location);
                self.define(location)?;
            }
            code::EXPRESSION => {
                if fields.next()? & !1 != EXPRESSION_HEADER {
                    return Err(Fault::unsupported(
                        "a `DIExpression` is in a revision of its layout that is not supported",
                    ));
                }
                self.define(Md::from(self.cx.expression(fields.rest())).into())?;
            }
            code::ARG_LIST if self.in_function => self.arg_list(fields.rest())?,
            code::NAME if !self.in_function => self.name = Some(self.cx.intern(fields.text()?)),
            code::NAMED_LIST => {
                self.named.push((self.name.take().ok_or("named metadata has no name")?, fields.rest().into()));
            }
            code::GLOBAL_ATTACHMENT if !self.in_function => {
                self.attachments.push((fields.next_u32()?, fields.rest().into()));
            }
            // An index for readers that load nodes on demand.
            code::INDEX_OFFSET | code::INDEX => return Ok(()),
            _ => self.specialized(
                Layout::of_code(code).ok_or_else(|| Fault::unknown("record code", code))?,
                fields.rest(),
            )?,
        }
        fields.end()
    }

    /// The blob holds the strings' lengths as a bitstream, then their bytes.
    fn strings(&mut self, fields: &mut Fields, blob: &[u8]) -> Result<()> {
        const DAMAGED: &str = "the metadata strings do not fit their record";
        let (count, offset) = (fields.next()?, fields.next_u32()?);
        let (lengths, mut bytes) = blob.split_at_checked(offset as usize).ok_or(DAMAGED)?;
        let mut lengths = Bits::new(lengths, 0);
        for _ in 0..count {
            let length = narrow(lengths.vbr(6))?;
            let string = bytes.split_off(..length as usize).filter(|_| !lengths.overran()).ok_or(DAMAGED)?;
            self.define(self.cx.md_string(string).into())?;
        }
        Ok(())
    }

    fn value(&mut self, fields: &mut Fields) -> Result<()> {
        let (ty, id) = (self.tables.types.next(fields)?, fields.next_u32()?);
        require(has_values(ty), "a value in metadata has a type that has no values")?;
        let constant = match self.values.get(id) {
            // Metadata cannot hold instructions, so as in `opt` the value is unknown.
            Some(Defined::Retired(retired)) => Some(self.cx.poison(retired.ty)),
            Some(Defined::Value(value)) => value.as_const(),
            None if self.in_function => None,
            None => return Err(Fault::undefined("value", id)),
        };
        let Some(constant) = constant else {
            self.table.own.push(Metadata::Local { id, ty });
            return Ok(());
        };
        require(self.cx.const_type(constant) == ty, "a value in metadata does not have the type that it is given")?;
        self.table.mentions_globals |= self.cx.mentions_global(constant);
        self.define(Md::from(constant).into())
    }

    fn arg_list(&mut self, ids: &[u64]) -> Result<()> {
        let start = self.table.list_items.len() as u32;
        for &id in ids {
            let item = self.table.get(id)?;
            let is_value = match item {
                Metadata::Shared(reference) => reference.resolved().and_then(Md::as_const).is_some(),
                Metadata::Local { .. } => true,
                Metadata::ArgList { .. } => false,
            };
            require(is_value, "a `DIArgList` holds something that is not a value")?;
            self.table.list_items.push(item);
        }
        self.table.own.push(Metadata::ArgList { start, len: ids.len() as u32 });
        Ok(())
    }

    fn specialized(&mut self, layout: &Layout, mut fields: &[u64]) -> Result<()> {
        let possible_widths = match layout.kind {
            NodeKind::Enumerator => fields.get(1..2),
            NodeKind::FixedPointType => fields.get(9..),
            _ => None,
        };
        for &field in possible_widths.unwrap_or_default() {
            self.tables.stream.spend_on_int((field as u32).min(Type::MAX_INT_WIDTH).into())?;
        }
        // Before LLVM 19, this last field held annotations or pointer authentication, by vendor. `opt` skips it.
        if layout.kind == NodeKind::DerivedType && fields.len() == layout.slots.len() {
            fields = &fields[..fields.len() - 1];
        }
        let mut draft = layout
            .decode(self.cx, fields, |id| self.reference(id))
            .map_err(|problem| Fault::unsupported(format!("a `{}` {problem}", layout.kind.name())))?;
        draft.distinct = match layout.kind {
            NodeKind::CompileUnit => true,
            NodeKind::Subprogram => draft.distinct || draft.int(Field::SpFlags) & dwarf::DISPFlagDefinition != 0,
            NodeKind::Subrange | NodeKind::GenericSubrange => false,
            _ => draft.distinct,
        };
        self.define_node(&draft)
    }

    /// A local value is never defined in the builder, so a node that refers to one fails at the end of the block.
    #[inline]
    fn reference(&mut self, id: u32) -> MdRef {
        match self.table.find(id.into()) {
            Some(Metadata::Shared(reference)) if reference.resolved().is_some() => reference,
            _ => self.builder.reference(id.wrapping_sub(self.first)),
        }
    }

    #[inline]
    fn optional_reference(&mut self, id_plus_one: u64) -> Result<Option<MdRef>> {
        Ok(narrow(id_plus_one)?.checked_sub(1).map(|id| self.reference(id)))
    }

    fn define_node(&mut self, draft: &NodeDraft) -> Result<()> {
        let node = self.builder.add_node(draft);
        self.define(node)
    }

    #[inline]
    fn define(&mut self, meaning: MdRef) -> Result<()> {
        let number = self.table.len() as u32 - self.first;
        self.table.own.push(Metadata::Shared(meaning));
        self.builder.define(number, meaning).map_err(|_| "metadata is defined twice".into())
    }

    fn finish(mut self) -> Result<ModuleMetadata> {
        let undefined =
            |Undefined(number): Undefined| Fault::undefined("metadata node", number.wrapping_add(self.first));
        self.builder.finish().map_err(undefined)?;
        for entry in &mut self.table.own[self.first as usize - self.table.outer.len()..] {
            if let Metadata::Shared(reference) = entry {
                *reference = self.builder.get(*reference).expect("the builder has finished").into();
            }
        }
        let mut found = ModuleMetadata::default();
        for (name, ids) in self.named {
            let nodes = ids.iter().map(|&id| self.table.node(id)).collect::<Result<_>>()?;
            found.named.push(NamedMetadata { name, nodes });
        }
        for (global, pairs) in self.attachments {
            found.attachments.push((global, self.table.attachments(self.cx, self.tables, &pairs)?));
        }
        Ok(found)
    }
}

/// A location, completed by the fields that end both of its record layouts. A column that is too large is unknown.
#[inline]
pub(super) fn location<Ref>(line: u32, column: u64, scope: Ref, tail: &mut Fields) -> Location<Ref> {
    Location {
        implicit: tail.or_zero() != 0,
        atom_group: tail.or_zero(),
        atom_rank: tail.or_zero() as u8,
        ..Location::new(line, column.try_into().unwrap_or(0), scope)
    }
}

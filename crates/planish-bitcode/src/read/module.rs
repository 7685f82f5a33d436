//! The module's block: its tables, then its globals, constants and metadata, then its bodies in parallel.

use planish_ir::{Context, DataLayout, MdKind, Module, Str, SyncScope};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::AttributeTable;
use super::constants;
use super::error::{Fault, Result, require};
use super::fields::{Fields, Text};
use super::function::{self, Outer};
use super::globals::{GlobalReader, Globals};
use super::metadata::{self, KnownAttachments, MetadataTable};
use super::stream::{Item, Stream};
use super::types::TypeTable;
use super::values::{BlockAddresses, ValueTable};
use crate::bitstream::{BLOCK_INFO_ID, BlockSpan};
use crate::codes::{self, block, module as code, table};

/// What the records of a module refer to by number, other than values and metadata.
pub(super) struct Tables<'file> {
    pub stream: Stream<'file>,
    pub types: TypeTable,
    pub attributes: AttributeTable,
    pub kinds: FxHashMap<u64, MdKind>,
    pub bundle_tags: Vec<Str>,
    pub sync_scopes: Vec<SyncScope>,
    pub addresses: BlockAddresses,
}

/// Reads the module in the block `span`, whose globals are named in `names`.
pub(super) fn read<'file>(
    stream: Stream<'file>,
    span: BlockSpan,
    names: &'file [u8],
    triple: Option<&str>,
) -> Result<Module> {
    let mut module = Module::new();
    let blocks = read_outline(&stream, span, triple, &mut module)?;
    let tables = Tables::read(stream, &blocks, &module)?;
    read_contents(&mut module, tables, span, &blocks, names).map_err(|fault| fault.at_end_of(span))?;
    Ok(module)
}

/// Whether a record describes the module as a whole.
fn is_property(code: u32) -> bool {
    matches!(code, code::VERSION | code::TRIPLE | code::DATA_LAYOUT | code::ASM | code::SOURCE_FILENAME)
}

/// Reads the module's own properties, and finds its blocks.
fn read_outline(stream: &Stream, span: BlockSpan, triple: Option<&str>, module: &mut Module) -> Result<Vec<BlockSpan>> {
    let (mut blocks, mut version, mut layout) = (Vec::new(), 0, Text::new());
    stream.walk(span, |item| {
        match item {
            Item::Block(inner) => blocks.push(inner),
            Item::Record(code::VERSION, mut fields, _) => version = fields.next_u32()?,
            Item::Record(code::TRIPLE, mut fields, _) => module.triple = module.intern(fields.text()?),
            Item::Record(code::DATA_LAYOUT, mut fields, _) => layout = fields.text()?,
            Item::Record(code::ASM, mut fields, _) => module.asm = fields.text()?.into_vec(),
            Item::Record(code::SOURCE_FILENAME, mut fields, _) => {
                module.source_filename = module.intern(fields.text()?)
            }
            Item::Record(..) => {}
        }
        Ok(())
    })?;
    let here = |fault: Fault| fault.at(span.bytes().start, Some(span.id));
    if version != code::CURRENT_VERSION {
        return Err(here(Fault::unknown("module version", version)));
    }
    if module.asm.last().is_some_and(|&last| last != b'\n') {
        module.asm.push(b'\n');
    }
    if let Some(triple) = triple {
        module.triple = module.intern(triple);
    }
    set_data_layout(module, &layout).map_err(here)?;
    Ok(blocks)
}

/// Like `opt`, gives a module that states no layout the one of its target.
fn set_data_layout(module: &Module, stated: &[u8]) -> Result<()> {
    let triple = String::from_utf8_lossy(module.str(module.triple));
    let layout = match planish_upgrade::data_layout(&String::from_utf8_lossy(stated), &triple).as_str() {
        "" => DataLayout::for_triple(&triple).unwrap_or_default(),
        text => {
            DataLayout::parse(text).map_err(|error| Fault::damaged(format!("the data layout is wrong: {error}")))?
        }
    };
    assert!(module.set_data_layout(layout), "nothing has asked for a size yet");
    Ok(())
}

impl<'file> Tables<'file> {
    fn read(stream: Stream<'file>, blocks: &[BlockSpan], cx: &Context) -> Result<Self> {
        let (types, attributes, kinds, bundle_tags, addresses) = Default::default();
        let sync_scopes = vec![SyncScope(cx.intern("singlethread")), SyncScope::SYSTEM];
        let mut tables = Self { stream, types, attributes, kinds, bundle_tags, sync_scopes, addresses };
        for &span in blocks {
            tables.read_block(span, cx).map_err(|fault| fault.at(span.bytes().start, Some(block::MODULE)))?;
        }
        Ok(tables)
    }

    fn read_block(&mut self, span: BlockSpan, cx: &Context) -> Result<()> {
        match span.id {
            BLOCK_INFO_ID => self.stream.read_block_info(span)?,
            block::TYPES => {
                require(self.types.is_empty(), "the module has two type tables")?;
                self.types = TypeTable::read(&self.stream, span, cx)?;
            }
            block::ATTRIBUTE_GROUPS => self.attributes.read_groups(&self.stream, span, cx, &self.types)?,
            block::ATTRIBUTE_LISTS => self.attributes.read_lists(&self.stream, span, cx)?,
            block::METADATA_KINDS => {
                let kind = |mut fields: Fields| Ok((fields.next()?, cx.md_kind(fields.text()?)));
                self.kinds.extend(self.read_list(span, codes::metadata::KIND, kind)?);
            }
            block::BUNDLE_TAGS => {
                self.bundle_tags =
                    self.read_list(span, table::BUNDLE_TAG, |mut fields| Ok(cx.intern(fields.text()?)))?;
            }
            block::SYNC_SCOPES => {
                let scope = |mut fields: Fields| Ok(SyncScope(cx.intern(fields.text()?)));
                self.sync_scopes = self.read_list(span, table::SYNC_SCOPE, scope)?;
            }
            // These need the globals.
            block::CONSTANTS | block::METADATA | block::FUNCTION => {}
            // These only repeat what the rest says. The module's names block holds the offsets of the bodies.
            block::VALUE_NAMES | block::USE_LISTS | block::SUMMARY | block::FULL_LTO_SUMMARY => {}
            _ => return Err(Fault::unknown_block(span)),
        }
        Ok(())
    }

    /// Reads a block whose records all have the code `expected`.
    fn read_list<T>(&self, span: BlockSpan, expected: u32, read: impl Fn(Fields) -> Result<T>) -> Result<Vec<T>> {
        let mut list = Vec::new();
        self.stream.records(span, |code, fields| match code == expected {
            true => read(fields).map(|item| list.push(item)),
            false => Err(Fault::unknown("record code", code)),
        })?;
        Ok(list)
    }
}

fn read_contents(
    module: &mut Module,
    tables: Tables,
    span: BlockSpan,
    blocks: &[BlockSpan],
    names: &[u8],
) -> Result<()> {
    let blocks_of = |id| blocks.iter().copied().filter(move |block: &BlockSpan| block.id == id);
    let globals = read_globals(module, &tables, span, names)?;

    let mut values = ValueTable::default();
    globals.all.iter().for_each(|&global| values.push(global));
    blocks_of(block::CONSTANTS).try_for_each(|span| constants::read(module, &tables, span, &mut values))?;
    globals.fill_in(module, &values)?;

    let mut metadata = MetadataTable::default();
    for span in blocks_of(block::METADATA) {
        let found = metadata::read(module, &tables, span, &values, &mut metadata)?;
        module.named_metadata.extend(found.named);
        for (global, attachments) in found.attachments {
            module.global_mut(global).attachments = attachments;
        }
    }
    let mut list_names = FxHashSet::default();
    let names_differ = module.named_metadata.iter().all(|list| list_names.insert(list.name));
    require(names_differ, "two lists of named metadata have the same name")?;

    let spans: Vec<BlockSpan> = blocks_of(block::FUNCTION).collect();
    require(spans.len() == globals.defined.len(), "the module does not have one body for each function it defines")?;
    let outer = Outer::new(module, &tables, &values, &metadata);
    let results =
        planish_parallel::map_with((&globals.defined, spans), KnownAttachments::default, |known, (&it, span)| {
            function::read(&outer, known, it, span)
        });
    tables.stream.check_spending()?;
    let mut functions = results.into_iter().collect::<Result<Vec<_>>>()?;

    tables.addresses.bind(functions.iter_mut().map(|function| (&mut *function.body, function.declared_blocks)))?;
    for function in &functions {
        module.global_mut(function.body.function()).attachments = function.attachments;
    }
    module.set_bodies(functions.into_iter().map(|function| function.body));
    Ok(())
}

fn read_globals(module: &mut Module, tables: &Tables, span: BlockSpan, names: &[u8]) -> Result<Globals> {
    let mut reader = GlobalReader::new(module, tables, names);
    tables.stream.walk(span, |item| match item {
        Item::Block(_) | Item::Record(code::VALUE_NAMES_OFFSET | code::HASH, ..) => Ok(()),
        Item::Record(code, ..) if is_property(code) => Ok(()),
        Item::Record(code, fields, _) => reader.record(code, fields),
    })?;
    Ok(reader.found)
}

//! The module's block, read in steps: its outline, its types, its symbols, their contents, and then any of its bodies.

use std::sync::Arc;

use planish_ir::metadata::OdrNodes;
use planish_ir::{AttrKind, Block, Const, Context, DataLayout, Global, MdKind, NamedMetadata, Str, Symbols, SyncScope};
use planish_upgrade::DebugIntrinsic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::AttributeTable;
use super::error::{Fault, ReadError, Result, require};
use super::fields::{Fields, Text};
use super::function::{self, BodyCache, Outer, ReadFunction};
use super::globals::{GlobalReader, HeldConstants, Symbol};
use super::metadata::{self, MetadataTable};
use super::stream::{Item, Stream};
use super::types::{NamedStructs, TypeTable};
use super::values::{BlockAddresses, ValueTable};
use super::{SUPPORTED, constants, find_module, llvm_release};
use crate::bitstream::{BLOCK_INFO_ID, BlockSpan};
use crate::codes::{self, block, module as code, table};
use crate::wrapper;

/// What a file says of its module as a whole.
#[derive(Default)]
pub struct Outline {
    /// The target triple, or empty.
    pub triple: Vec<u8>,
    /// As in `opt`, that of the target if the file states none.
    pub data_layout: DataLayout,
    /// The `source_filename`.
    pub source_filename: Vec<u8>,
    /// The `module asm`, each line ended by a newline.
    pub asm: Vec<u8>,
}

/// A module that is read only as far as it is needed, into a context that other modules may share.
///
/// Each `read_` method needs those above it to have run. None of them upgrades what it reads.
pub struct LazyModule<'file> {
    /// What needs no context.
    pub outline: Outline,
    producer: Option<String>,
    /// Where the bitstream starts in the file.
    start: usize,
    span: BlockSpan,
    /// The blocks in the module's, apart from the `bodies`.
    blocks: Vec<BlockSpan>,
    bodies: Vec<BlockSpan>,
    global_count: usize,
    names: &'file [u8],
    tables: Tables<'file>,
    held: HeldConstants,
    values: ValueTable<'static>,
    metadata: MetadataTable<'static>,
    debug_intrinsics: FxHashMap<Global, DebugIntrinsic>,
    odr: Option<(Arc<OdrNodes>, u32)>,
}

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

impl<'file> LazyModule<'file> {
    /// Finds the module in `bytes`, and reads its outline. `triple` takes the place of the file's own.
    pub fn open(bytes: &'file [u8], triple: Option<&str>) -> Result<Self, ReadError> {
        let Some(range) = wrapper::stream_range(bytes) else {
            return Err(Fault::damaged("the wrapper's header points past the end of the file").into_error(0, None));
        };
        let (start, bytes, mut producer) = (range.start, &bytes[range], None);
        let found = find_module(bytes, &mut producer);
        let error = |fault: Fault| fault.into_error(start, producer.clone());
        let ((span, names), stream) = (found.map_err(error)?, Stream::new(bytes));
        let (outline, blocks, global_count) = read_outline(&stream, span, triple).map_err(error)?;
        let (bodies, blocks) = blocks.into_iter().partition(|span| span.id == block::FUNCTION);
        let (types, attributes, kinds, bundle_tags, sync_scopes, addresses) = Default::default();
        let tables = Tables { stream, types, attributes, kinds, bundle_tags, sync_scopes, addresses };
        let (held, values, metadata, debug_intrinsics, odr) = Default::default();
        Ok(Self {
            outline,
            producer,
            start,
            span,
            blocks,
            bodies,
            global_count,
            names,
            tables,
            held,
            values,
            metadata,
            debug_intrinsics,
            odr,
        })
    }

    /// Whether `bytes` are the bitcode of the latest supported LLVM, or of a later one.
    pub fn is_current(bytes: &[u8]) -> bool {
        let mut producer = None;
        wrapper::stream_range(bytes).is_some_and(|range| find_module(&bytes[range], &mut producer).is_ok())
            && producer.as_deref().and_then(llvm_release).is_some_and(|release| release >= *SUPPORTED.end())
    }

    /// Reads the types and the kinds of metadata. The order in which modules take this step shows in the context.
    /// Without `named_structs`, each struct gets the file's name for it.
    pub fn read_types(&mut self, cx: &Context, mut named_structs: Option<NamedStructs>) -> Result<(), ReadError> {
        if self.blocks.iter().filter(|span| span.id == block::TYPES).count() > 1 {
            return Err(self.error_at_end("the module has two type tables".into()));
        }
        self.read_tables(|tables, span| tables.read_ordered_block(span, cx, &mut named_structs))
    }

    /// Leaves the flag `kind` out of the attributes of all the functions and calls that are yet to be read.
    pub fn ignore_attribute(&mut self, kind: AttrKind) {
        self.tables.attributes.ignored = Some(kind);
    }

    /// Reads the globals. `cx` must have its data layout by now.
    pub fn read_symbols(&mut self, cx: &Context) -> Result<Vec<Symbol>, ReadError> {
        self.tables.sync_scopes = vec![SyncScope(cx.intern("singlethread")), SyncScope::SYSTEM];
        self.read_tables(|tables, span| tables.read_block(span, cx))?;
        let mut reader = GlobalReader::new(cx, &self.tables, self.names, self.global_count);
        let walked = self.tables.stream.walk(self.span, |item| match item {
            Item::Block(_) | Item::Record(code::VALUE_NAMES_OFFSET | code::HASH, ..) => Ok(()),
            Item::Record(code, ..) if is_property(code) => Ok(()),
            Item::Record(code, fields, _) => reader.record(code, fields),
        });
        let GlobalReader { symbols, body_count, held, .. } = reader;
        let has_bodies = self.bodies.len() == body_count as usize;
        let checked = require(has_bodies, "the module does not have one body for each function it defines");
        walked.and(checked).map_err(|fault| self.error_at_end(fault))?;
        self.held = held;
        Ok(symbols)
    }

    fn read_tables(&mut self, mut read: impl FnMut(&mut Tables, BlockSpan) -> Result<()>) -> Result<(), ReadError> {
        let read = self.blocks.iter().try_for_each(|&span| {
            read(&mut self.tables, span).map_err(|fault| fault.at(span.bytes().start, Some(block::MODULE)))
        });
        read.map_err(|fault| self.error(fault))
    }

    /// Gives `symbols` their constants and attachments, and returns the named metadata. From here on, each symbol's
    /// address is that of the one of `globals` in its place, which must have its name if it is an intrinsic.
    ///
    /// `odr` has the debug types that are shared with other modules, and the rank of this one among those.
    pub fn read_contents(
        &mut self,
        cx: &Context,
        symbols: &mut [Symbol],
        globals: &[Global],
        odr: Option<(Arc<OdrNodes>, u32)>,
    ) -> Result<Vec<NamedMetadata>, ReadError> {
        self.odr = odr;
        for (&global, symbol) in globals.iter().zip(&*symbols) {
            self.values.push(global);
            let intrinsic = symbol.data.as_function().and_then(|_| DebugIntrinsic::named(cx.str(symbol.name)));
            self.debug_intrinsics.extend(intrinsic.map(|intrinsic| (global, intrinsic)));
        }
        self.read_constants_and_metadata(cx, symbols).map_err(|fault| self.error_at_end(fault))
    }

    fn read_constants_and_metadata(&mut self, cx: &Context, symbols: &mut [Symbol]) -> Result<Vec<NamedMetadata>> {
        let blocks_of = |id| self.blocks.iter().copied().filter(move |block: &BlockSpan| block.id == id);
        blocks_of(block::CONSTANTS).try_for_each(|span| constants::read(cx, &self.tables, span, &mut self.values))?;
        std::mem::take(&mut self.held).fill_in(cx, symbols, &self.values)?;

        let mut named = Vec::new();
        for span in blocks_of(block::METADATA) {
            let found = metadata::read(cx, &self.tables, span, &self.values, &mut self.metadata, ranked(&self.odr, 0))?;
            named.extend(found.named);
            for (id, attachments) in found.attachments {
                let symbol = symbols.get_mut(id as usize).ok_or_else(|| Fault::undefined("global", id))?;
                symbol.data.attachments = attachments;
            }
        }
        let mut names = FxHashSet::default();
        require(named.iter().all(|list| names.insert(list.name)), "two lists of named metadata have the same name")?;
        Ok(named)
    }

    /// Whether the metadata outside the bodies mentions a global.
    pub fn has_globals_in_metadata(&self) -> bool {
        self.metadata.mentions_globals
    }

    /// Reads the body of `symbol`, which [has one](Symbol::has_body), as that of `function`.
    pub fn read_body(
        &self,
        symbols: &Symbols,
        symbol: &Symbol,
        function: Global,
        cache: &mut BodyCache,
    ) -> Result<ReadFunction, ReadError> {
        let Self { tables, values, metadata, debug_intrinsics, .. } = self;
        let outer =
            Outer { symbols, tables, values, metadata, debug_intrinsics, odr: ranked(&self.odr, symbol.body + 1) };
        function::read(&outer, cache, function, symbol.data.value_type, self.bodies[symbol.body as usize])
            .map_err(|fault| self.error_at_end(fault))
    }

    /// Fails if what has been read is far larger than the file. Ask before reporting the error of a body that was read
    /// beside others: which of those notices this depends on timing.
    pub fn check_proportion(&self) -> Result<(), ReadError> {
        self.tables.stream.check_spending().map_err(|fault| self.error_at_end(fault))
    }

    /// Once all the bodies are read: each `blockaddress` that the file has for `function`, with its block in `read`.
    pub fn take_block_addresses(
        &mut self,
        function: Global,
        read: &ReadFunction,
    ) -> Result<Vec<(Block, Const)>, ReadError> {
        self.tables.addresses.take(function, read).map_err(|fault| self.error_at_end(fault))
    }

    /// The addresses of blocks that are left after that.
    pub fn take_unbound_addresses(&mut self) -> Vec<Const> {
        self.tables.addresses.take_rest()
    }

    pub(super) fn error(&self, fault: Fault) -> ReadError {
        fault.into_error(self.start, self.producer.clone())
    }

    pub(super) fn error_at_end(&self, fault: Fault) -> ReadError {
        self.error(fault.at_end_of(self.span))
    }
}

/// The rank of a module's `block` of metadata: its own is the first, and those of its bodies follow.
fn ranked(odr: &Option<(Arc<OdrNodes>, u32)>, block: u32) -> Option<(&OdrNodes, u64)> {
    odr.as_ref().map(|(nodes, module)| (&**nodes, u64::from(*module) << 32 | u64::from(block)))
}

/// Whether a record describes the module as a whole.
fn is_property(code: u32) -> bool {
    matches!(code, code::VERSION | code::TRIPLE | code::DATA_LAYOUT | code::ASM | code::SOURCE_FILENAME)
}

/// Reads the module's own properties, finds its blocks, and counts its globals.
fn read_outline(stream: &Stream, span: BlockSpan, triple: Option<&str>) -> Result<(Outline, Vec<BlockSpan>, usize)> {
    let (mut outline, mut blocks, mut version, mut layout) = (Outline::default(), Vec::new(), 0, Text::new());
    let mut global_count = 0;
    stream.walk(span, |item| {
        match item {
            Item::Block(inner) => blocks.push(inner),
            Item::Record(code::VERSION, mut fields, _) => version = fields.next_u32()?,
            Item::Record(code::TRIPLE, mut fields, _) => outline.triple = fields.text()?.into_vec(),
            Item::Record(code::DATA_LAYOUT, mut fields, _) => layout = fields.text()?,
            Item::Record(code::ASM, mut fields, _) => outline.asm = fields.text()?.into_vec(),
            Item::Record(code::SOURCE_FILENAME, mut fields, _) => outline.source_filename = fields.text()?.into_vec(),
            Item::Record(code::GLOBAL_VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC, ..) => global_count += 1,
            Item::Record(..) => {}
        }
        Ok(())
    })?;
    let here = |fault: Fault| fault.at(span.bytes().start, Some(span.id));
    if version != code::CURRENT_VERSION {
        return Err(here(Fault::unknown("module version", version)));
    }
    if outline.asm.last().is_some_and(|&last| last != b'\n') {
        outline.asm.push(b'\n');
    }
    if let Some(triple) = triple {
        outline.triple = triple.into();
    }
    outline.data_layout = data_layout(&layout, &outline.triple).map_err(here)?;
    // The count only sizes tables, and a real global takes more than this of the file.
    Ok((outline, blocks, global_count.min(span.bytes().len() / 4)))
}

fn data_layout(stated: &[u8], triple: &[u8]) -> Result<DataLayout> {
    let triple = String::from_utf8_lossy(triple);
    match planish_upgrade::data_layout(&String::from_utf8_lossy(stated), &triple).as_str() {
        "" => Ok(DataLayout::for_triple(&triple).unwrap_or_default()),
        text => DataLayout::parse(text).map_err(|error| Fault::damaged(format!("the data layout is wrong: {error}"))),
    }
}

impl Tables<'_> {
    /// Reads `span` if it is one of the blocks of [`LazyModule::read_types`].
    fn read_ordered_block(&mut self, span: BlockSpan, cx: &Context, structs: &mut Option<NamedStructs>) -> Result<()> {
        match span.id {
            BLOCK_INFO_ID => self.stream.read_block_info(span)?,
            block::TYPES => {
                self.types = TypeTable::read(&self.stream, span, cx, structs.take())?;
            }
            block::METADATA_KINDS => {
                let kind = |mut fields: Fields| Ok((fields.next()?, cx.md_kind(fields.text()?)));
                self.kinds.extend(self.read_list(span, codes::metadata::KIND, kind)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn read_block(&mut self, span: BlockSpan, cx: &Context) -> Result<()> {
        match span.id {
            BLOCK_INFO_ID | block::TYPES | block::METADATA_KINDS => {}
            block::ATTRIBUTE_GROUPS => self.attributes.read_groups(&self.stream, span, cx, &self.types)?,
            block::ATTRIBUTE_LISTS => self.attributes.read_lists(&self.stream, span, cx)?,
            block::BUNDLE_TAGS => {
                self.bundle_tags =
                    self.read_list(span, table::BUNDLE_TAG, |mut fields| Ok(cx.intern(fields.text()?)))?;
            }
            block::SYNC_SCOPES => {
                let scope = |mut fields: Fields| Ok(SyncScope(cx.intern(fields.text()?)));
                self.sync_scopes = self.read_list(span, table::SYNC_SCOPE, scope)?;
            }
            // These need the globals.
            block::CONSTANTS | block::METADATA => {}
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

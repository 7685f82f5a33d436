//! A function's block.

mod calls;
mod debug;
mod expand;
mod instructions;
mod operands;
mod size;

use std::mem::take;

use planish_ir::metadata::OdrNodes;
use planish_ir::{Attachments, Block, Body, Context, Global, Inst, MdKind, Record, Symbols, Type, Unchecked, Value};
use planish_upgrade::DebugIntrinsic;
use rustc_hash::FxHashMap;

use self::calls::PendingBundles;
use self::expand::Expansion;
use self::size::Size;
use super::batch::Batch;
use super::constants;
use super::error::{Fault, Result, entry, require};
use super::fields::{Fields, checked_name};
use super::metadata::{self, KnownAttachments, Metadata, MetadataTable};
use super::module::Tables;
use super::stream::Item;
use super::values::{self, ValueTable};
use crate::bitstream::BlockSpan;
use crate::codes::{self, block, function as code, value_name};

/// The module, as one of its bodies sees it.
pub(super) struct Outer<'a> {
    pub symbols: &'a Symbols,
    pub tables: &'a Tables<'a>,
    pub values: &'a ValueTable<'a>,
    pub metadata: &'a MetadataTable<'a>,
    /// The `llvm.dbg.*` functions, whose calls become debug records.
    pub debug_intrinsics: &'a FxHashMap<Global, DebugIntrinsic>,
    pub odr: Option<(&'a OdrNodes, u64)>,
}

/// What a function's block holds.
pub struct ReadFunction {
    /// The body, whose blocks have no addresses yet.
    pub body: Box<Body>,
    /// The function's own metadata.
    pub attachments: Attachments,
    /// Whether the metadata that only this function has mentions a global.
    pub has_globals_in_metadata: bool,
    /// The blocks that the file numbers are those with an index below this.
    pub(super) declared_blocks: usize,
}

/// What one thread keeps from one body to the next.
#[derive(Default)]
pub struct BodyCache {
    known: KnownAttachments,
    batch: Batch,
    room: Room,
}

impl BodyCache {
    /// Makes it fit for the bodies of another module.
    pub fn forget_module(&mut self) {
        self.known = KnownAttachments::default();
    }
}

/// The memory of a [`FunctionReader`]'s tables, which are empty.
#[derive(Default)]
struct Room {
    values: values::Room,
    metadata: Vec<Metadata>,
    blocks: Vec<Block>,
    made: Vec<Made>,
    operands: Vec<Value>,
}

/// What an instruction's record became.
#[derive(Clone, Copy)]
enum Made {
    Inst(Inst),
    /// From a call of a debug intrinsic.
    Record(Record),
}

struct FunctionReader<'a> {
    cx: &'a Context,
    tables: &'a Tables<'a>,
    outer: &'a Outer<'a>,
    body: Body,
    attachments: Attachments,
    values: ValueTable<'a>,
    metadata: MetadataTable<'a>,
    /// The values that were used ahead of their definition, by id.
    placeholders: FxHashMap<u32, Value>,
    blocks: Vec<Block>,
    /// The index in `blocks` of the one being filled.
    current: usize,
    made: Vec<Made>,
    /// The operands of the instruction or debug record being read.
    operands: Vec<Value>,
    bundles: PendingBundles,
    last_loc: Option<planish_ir::Loc>,
    expansion: Expansion,
}

/// Reads the body of `function` from the block `span`.
pub(super) fn read(
    outer: &Outer,
    cache: &mut BodyCache,
    function: Global,
    signature: Type,
    span: BlockSpan,
) -> Result<ReadFunction> {
    let (cx, tables) = (outer.symbols.cx(), outer.tables);
    let arg_count = cx.signature(signature).params.len();
    tables.stream.spend(arg_count as u64 * expand::BYTES_PER_VALUE)?;
    let Room { values, metadata, blocks, made, operands } = take(&mut cache.room);
    let mut reader = FunctionReader {
        cx,
        tables,
        outer,
        body: outer.symbols.new_reserved_body(function, signature),
        attachments: Attachments::EMPTY,
        values: ValueTable::within(outer.values, values),
        metadata: MetadataTable::within(outer.metadata, metadata),
        placeholders: FxHashMap::default(),
        blocks,
        current: 0,
        made,
        operands,
        bundles: PendingBundles::default(),
        last_loc: None,
        expansion: Expansion::default(),
    };
    reader.body.args().for_each(|arg| reader.values.push(arg));
    tables.stream.batches(span, &mut cache.batch, |batch| {
        let size = Size::of(batch);
        Unchecked::new(&mut reader.body).reserve(size.slots, size.operands);
        batch.walk(span, |item| match item {
            Item::Record(code::DECLARE_BLOCKS, fields, _) => reader.declare_blocks(fields, span),
            Item::Record(code, fields, _) => reader.record(code, fields),
            Item::Block(inner) => reader.sub_block(inner, &mut cache.known),
        })
    })?;
    reader.finish(&mut cache.room).map_err(|fault| fault.at_end_of(span))
}

impl FunctionReader<'_> {
    fn declare_blocks(&mut self, mut fields: Fields, span: BlockSpan) -> Result<()> {
        require(self.blocks.is_empty(), "a function declares its blocks twice")?;
        // Each needs a terminator, and no record is shorter than three bits.
        let count = fields.next()?;
        require(count <= span.bytes().len() as u64 * 8 / 3, "a function declares more blocks than it has room for")?;
        Unchecked::new(&mut self.body).reserve_blocks(count as usize);
        self.blocks.extend((0..count).map(|_| self.body.append_block()));
        fields.end()
    }

    #[inline]
    fn record(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        self.operands.clear();
        match code {
            code::DEBUG_LOC => self.debug_loc(&mut fields)?,
            code::DEBUG_LOC_AGAIN => self.locate_last()?,
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE => self.debug_record(code, &mut fields)?,
            code::OPERAND_BUNDLE => self.operand_bundle(&mut fields)?,
            // A hint for readers that load bodies on demand.
            code::BLOCK_ADDRESS_USERS => return Ok(()),
            _ => self.instruction(code, &mut fields)?,
        }
        fields.end()
    }

    fn sub_block(&mut self, span: BlockSpan, known: &mut KnownAttachments) -> Result<()> {
        let tables = self.tables;
        match span.id {
            block::CONSTANTS => {
                require(self.made.is_empty(), "a function has constants after its first instruction")?;
                constants::read(self.cx, tables, span, &mut self.values)
            }
            block::METADATA => {
                metadata::read(self.cx, tables, span, &self.values, &mut self.metadata, self.outer.odr).map(drop)
            }
            block::VALUE_NAMES => tables.stream.records(span, |code, fields| self.name(code, fields)),
            block::METADATA_ATTACHMENTS => tables.stream.records(span, |code, fields| self.attach(code, fields, known)),
            block::USE_LISTS => Ok(()),
            _ => Err(Fault::unknown_block(span)),
        }
    }

    #[inline]
    fn name(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        let named = match code {
            value_name::VALUE => {
                let local = self.values.value(fields.next_u32()?).filter(|value| value.local_index().is_some());
                local.ok_or("a name is for neither an argument nor an instruction")?
            }
            value_name::BLOCK => self.block(fields.next()?)?.into(),
            _ => return Err(Fault::unknown("record code", code)),
        };
        self.body.set_name(named, self.cx.intern(checked_name(fields.text()?)?));
        Ok(())
    }

    /// An odd number of fields starts with an instruction's number; an even one is for the function.
    fn attach(&mut self, code: u32, mut fields: Fields, known: &mut KnownAttachments) -> Result<()> {
        if code != codes::metadata::ATTACHMENT {
            return Err(Fault::unknown("record code", code));
        }
        let target = if fields.len() % 2 == 1 { Some(entry(&self.made, fields.next()?, "instruction")?) } else { None };
        let attachments = known.get(self.cx, self.tables, &self.metadata, fields.rest())?;
        match target {
            None => self.attachments = attachments,
            Some(Made::Inst(inst)) => {
                let list = attachments.as_slice(self.cx);
                let is_valid = list.is_sorted_by(|a, b| a.0 < b.0) && list.iter().all(|entry| entry.0 != MdKind::DBG);
                require(is_valid, "an instruction has two attachments of one kind, or a location among them")?;
                self.body.set_attachments(inst, attachments);
            }
            // A debug record has no place for them.
            Some(Made::Record(_)) => {}
        }
        Ok(())
    }

    #[inline]
    fn block(&self, number: u64) -> Result<Block> {
        entry(&self.blocks, number, "block")
    }

    #[inline]
    fn current_block(&self) -> Result<Block> {
        self.blocks.get(self.current).copied().ok_or_else(|| "an instruction is in no block".into())
    }

    fn finish(mut self, room: &mut Room) -> Result<ReadFunction> {
        require(!self.blocks.is_empty(), "a function has no blocks")?;
        require(self.current == self.blocks.len(), "a function ends before its last block does")?;
        require(self.bundles.is_empty(), "an operand bundle belongs to no call")?;
        if let Some(&id) = self.placeholders.keys().min() {
            return Err(Fault::undefined("value", id));
        }
        self.place_edge_blocks()?;
        Unchecked::new(&mut self.body).note_well_typed();
        Unchecked::new(&mut self.body).finish();
        let (declared_blocks, has_globals_in_metadata) = (self.blocks.len(), self.metadata.mentions_globals);
        self.blocks.clear();
        self.made.clear();
        self.operands.clear();
        *room = Room {
            values: self.values.into_room(),
            metadata: self.metadata.into_room(),
            blocks: self.blocks,
            made: self.made,
            operands: self.operands,
        };
        Ok(ReadFunction {
            body: self.body.into(),
            attachments: self.attachments,
            has_globals_in_metadata,
            declared_blocks,
        })
    }
}

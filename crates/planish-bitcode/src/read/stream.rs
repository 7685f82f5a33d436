//! Walking the blocks of a file, and keeping what is built from them in proportion to its size.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::batch::Batch;
use super::error::{Fault, Result};
use super::fields::Fields;
use crate::bitstream::{BlockInfo, BlockSpan, Cursor, Entry, Record};

/// One entry of a block.
pub(super) enum Item<'record, 'file> {
    /// A record's code, fields and blob.
    Record(u32, Fields<'record>, &'file [u8]),
    Block(BlockSpan),
}

impl Item<'_, '_> {
    /// The error for an entry that the block's reader does not know.
    pub fn unknown(&self) -> Fault {
        match *self {
            Item::Record(code, ..) => Fault::unknown("record code", code),
            Item::Block(span) => Fault::unknown_block(span),
        }
    }
}

/// A file's bitstream.
pub(super) struct Stream<'file> {
    bytes: &'file [u8],
    info: BlockInfo,
    spent: AtomicU64,
}

impl<'file> Stream<'file> {
    pub fn new(bytes: &'file [u8]) -> Self {
        Self { bytes, info: BlockInfo::new(), spent: AtomicU64::new(0) }
    }

    pub fn bit_count(&self) -> u64 {
        8 * self.bytes.len() as u64
    }

    /// Takes on the abbreviations that the block `span` defines for the others.
    pub fn read_block_info(&mut self, span: BlockSpan) -> Result<()> {
        let mut cursor = Cursor::enter(self.bytes, span, &self.info);
        self.info = cursor.read_block_info().map_err(|error| Fault::from(error).at(cursor.offset(), Some(span.id)))?;
        Ok(())
    }

    /// Calls `visit` on each entry of a block. An error is given the place of its entry.
    #[inline]
    pub fn walk(&self, span: BlockSpan, mut visit: impl FnMut(Item<'_, 'file>) -> Result<()>) -> Result<()> {
        let mut cursor = Cursor::enter(self.bytes, span, &self.info);
        let mut record = Record::default();
        let fault = loop {
            let item = match cursor.next(&mut record) {
                Ok(Entry::Record) => Item::Record(record.code, Fields::new(&record.fields), record.blob),
                Ok(Entry::Block(inner)) => Item::Block(inner),
                Ok(Entry::End) => return Ok(()),
                Err(error) => break error.into(),
            };
            if let Err(fault) = visit(item) {
                break fault;
            }
        };
        Err(fault.at(cursor.offset(), Some(span.id)))
    }

    /// Calls `visit` each time that `batch` has been filled with the next entries of a block.
    #[inline]
    pub fn batches(
        &self,
        span: BlockSpan,
        batch: &mut Batch,
        mut visit: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = Cursor::enter(self.bytes, span, &self.info);
        loop {
            let has_ended = batch.fill(&mut cursor);
            visit(batch)?;
            if has_ended.map_err(|error| Fault::from(error).at(cursor.offset(), Some(span.id)))? {
                return Ok(());
            }
        }
    }

    /// [`Self::walk`] for a block that holds only records, with no blobs.
    #[inline]
    pub fn records(&self, span: BlockSpan, mut visit: impl FnMut(u32, Fields) -> Result<()>) -> Result<()> {
        self.walk(span, |item| match item {
            Item::Record(code, fields, _) => visit(code, fields),
            Item::Block(_) => Err(item.unknown()),
        })
    }

    /// Accounts for about `bytes` of memory or steps of work that the size of the record at hand does not bound.
    ///
    /// A few bits can ask for an integer of a megabyte, or for another copy of something long.
    pub fn spend(&self, bytes: u64) -> Result<()> {
        self.spent.fetch_add(bytes.min(u32::MAX.into()), Relaxed);
        self.check_spending()
    }

    /// Whether threads overspend together does not depend on their timing, though which one notices does.
    pub fn check_spending(&self) -> Result<()> {
        if self.spent.load(Relaxed) > (64 << 20) + 256 * self.bytes.len() as u64 {
            return Err(Fault::refused("the file describes a module that is out of all proportion to its own size"));
        }
        Ok(())
    }

    /// [`Self::spend`] for an integer of `width` bits.
    #[inline]
    pub fn spend_on_int(&self, width: u64) -> Result<()> {
        if width > 128 { self.spend(width / 8) } else { Ok(()) }
    }
}

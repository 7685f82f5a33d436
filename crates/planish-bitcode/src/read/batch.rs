//! Entries that are decoded ahead of their reader, so that it can first make room for what they become.

use super::error::{Fault, Result};
use super::fields::Fields;
use super::stream::Item;
use crate::bitstream::{BlockSpan, Cursor, Entry, FieldBuffer, Record, StreamError};

/// A batch ends once it has this many fields and entries. Few functions have more.
const LIMIT: usize = 1 << 17;

#[derive(Clone, Copy)]
enum Decoded {
    Record {
        code: u32,
        field_count: usize,
    },
    /// An index in [`Batch::blocks`].
    Block(usize),
}

/// Consecutive entries of a block, without their blobs.
#[derive(Default)]
pub(super) struct Batch {
    /// Each with its offset in the stream.
    entries: Vec<(Decoded, usize)>,
    fields: FieldBuffer,
    blocks: Vec<BlockSpan>,
}

impl Batch {
    /// Replaces the entries by the next of `cursor`, and says whether its block has ended. Keeps those before an error.
    pub fn fill(&mut self, cursor: &mut Cursor) -> Result<bool, StreamError> {
        self.entries.clear();
        self.fields.clear();
        self.blocks.clear();
        let mut record = Record { fields: std::mem::take(&mut self.fields), ..Record::default() };
        let mut size = 0;
        let has_ended = loop {
            let entry = match cursor.next(&mut record) {
                Ok(Entry::Record) => {
                    let field_count = record.fields.len();
                    record.fields.keep();
                    size += field_count;
                    Decoded::Record { code: record.code, field_count }
                }
                Ok(Entry::Block(inner)) => {
                    self.blocks.push(inner);
                    Decoded::Block(self.blocks.len() - 1)
                }
                Ok(Entry::End) => break Ok(true),
                Err(error) => break Err(error),
            };
            self.entries.push((entry, cursor.offset()));
            if size + self.entries.len() >= LIMIT {
                break Ok(false);
            }
        };
        self.fields = record.fields;
        has_ended
    }

    /// The fields of all the records.
    pub fn fields(&self) -> &[u64] {
        self.fields.kept()
    }

    /// Each entry, with its offset in the stream.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = (Item<'_, 'static>, usize)> {
        let mut rest = self.fields();
        self.entries.iter().map(move |&(entry, offset)| match entry {
            Decoded::Record { code, field_count } => {
                let fields;
                (fields, rest) = rest.split_at(field_count);
                (Item::Record(code, Fields::new(fields), &[]), offset)
            }
            Decoded::Block(index) => (Item::Block(self.blocks[index]), offset),
        })
    }

    /// Calls `visit` on each entry, which is from the block `span`. An error is given the place of its entry.
    #[inline]
    pub fn walk(&self, span: BlockSpan, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        for (item, offset) in self.items() {
            visit(item).map_err(|fault: Fault| fault.at(offset, Some(span.id)))?;
        }
        Ok(())
    }
}

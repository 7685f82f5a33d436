//! A bitcode file as a tree of blocks and records, for tests and tools to edit and encode again.

use super::{Abbrev, BLOCK_INFO_ID, BlockInfo, BlockSpan, Cursor, Entry, MAGIC, Operand, Record, Writer};

/// One entry of a block.
#[derive(Clone)]
pub enum Item {
    /// A record, with the parts that a [`Record`] has.
    #[allow(missing_docs)]
    Record { code: u32, fields: Vec<u64>, blob: Vec<u8> },
    /// A block's id and contents.
    Block(u32, Tree),
}

/// A record without a blob.
pub fn record(code: u32, fields: impl IntoIterator<Item: Into<u64>>) -> Item {
    Item::Record { code, fields: fields.into_iter().map(Into::into).collect(), blob: Vec::new() }
}

/// The contents of a block, or of the whole file.
#[derive(Clone)]
pub struct Tree(pub Vec<Item>);

impl Tree {
    /// Reads a stream without a wrapper, and panics if it is damaged.
    pub fn decode(file: &[u8]) -> Self {
        let (mut items, mut offset, mut info) = (Vec::new(), MAGIC.len(), BlockInfo::new());
        while let Ok(Entry::Block(span)) = Cursor::top_level(file, offset).next(&mut Record::default()) {
            items.push(Item::Block(span.id, Self::decode_block(file, span, &mut info)));
            offset = span.bytes().end;
        }
        Self(items)
    }

    fn decode_block(file: &[u8], span: BlockSpan, info: &mut BlockInfo) -> Self {
        let inherited = info.clone();
        let (mut cursor, mut record, mut items) =
            (Cursor::enter(file, span, &inherited), Record::default(), Vec::new());
        loop {
            match cursor.next(&mut record).expect("the block is sound") {
                Entry::Record => {
                    let Record { code, fields, blob } = record.clone();
                    items.push(Item::Record { code, fields: fields.to_vec(), blob: blob.to_vec() });
                }
                Entry::Block(inner) if inner.id == BLOCK_INFO_ID => {
                    *info = Cursor::enter(file, inner, &inherited).read_block_info().expect("the block is sound");
                }
                Entry::Block(inner) => items.push(Item::Block(inner.id, Self::decode_block(file, inner, info))),
                Entry::End => return Self(items),
            }
        }
    }

    /// The stream, with no abbreviations but those that blobs need.
    pub fn encode(&self) -> Vec<u8> {
        let info = BlockInfo::new();
        let mut writer = Writer::new(&info);
        writer.bytes(&MAGIC);
        self.encode_into(&mut writer);
        writer.finish()
    }

    fn encode_into(&self, writer: &mut Writer) {
        for item in &self.0 {
            match item {
                Item::Record { code, fields, blob } if blob.is_empty() => writer.record(*code, fields),
                Item::Record { code, fields, blob } => {
                    let operands = [vec![Operand::Vbr(6); fields.len()], vec![Operand::Blob]].concat();
                    let abbrev = writer.define_abbrev(Abbrev::new(*code, &operands));
                    writer.record_with_blob(abbrev, *code, fields, blob);
                }
                Item::Block(id, inner) => {
                    writer.enter_block(*id, 4);
                    inner.encode_into(writer);
                    writer.end_block();
                }
            }
        }
    }

    /// The contents of the first block reached through these ids.
    pub fn block(&mut self, path: &[u32]) -> &mut Vec<Item> {
        let Some((first, rest)) = path.split_first() else { return &mut self.0 };
        let inner = self.0.iter_mut().find_map(|item| match item {
            Item::Block(id, inner) if id == first => Some(inner),
            _ => None,
        });
        inner.expect("there is such a block").block(rest)
    }

    /// The number of items at any depth.
    pub fn count(&self) -> usize {
        self.0.iter().map(|item| if let Item::Block(_, inner) = item { 1 + inner.count() } else { 1 }).sum()
    }

    /// The block that holds the item numbered `number` in the order of [`Self::count`], and its place there.
    pub fn find(&mut self, mut number: usize) -> (&mut Vec<Item>, usize) {
        for index in 0.. {
            let inside = if let Item::Block(_, inner) = &self.0[index] { inner.count() } else { 0 };
            if number == 0 {
                return (&mut self.0, index);
            } else if number <= inside {
                let Item::Block(_, inner) = &mut self.0[index] else { unreachable!() };
                return inner.find(number - 1);
            }
            number -= 1 + inside;
        }
        unreachable!()
    }
}

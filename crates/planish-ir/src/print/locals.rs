//! How the arguments, instructions and blocks of one function are spelled.

use super::text::Text;
use crate::{Body, Const, LocalNames, Value};

/// Most spellings fit in this many bytes, which are copied at once whatever the length.
const SHORT: usize = 16;

#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    len: usize,
}

/// The `%name` or `%7` of each local value. Its buffers serve one function after another.
#[derive(Default)]
pub(super) struct Locals {
    /// Every spelling, then `SHORT` bytes of padding.
    text: Vec<u8>,
    values: Vec<Span>,
    blocks: Vec<Span>,
    /// The blocks whose address is taken.
    addresses: Vec<(Const, Value)>,
}

impl Locals {
    pub(super) fn fill(&mut self, body: &Body) {
        self.text.clear();
        self.addresses.clear();
        for (spans, len) in [(&mut self.values, body.value_capacity()), (&mut self.blocks, body.block_capacity())] {
            spans.clear();
            spans.resize(len, Span::default());
        }

        let names = LocalNames::new(body);
        let mut next_number = 0_u32;
        let mut spell = |value: Value| {
            let start = self.text.len();
            self.text.push(b'%');
            match (!names.is_empty()).then(|| names.get(body, value)).filter(|name| !name.is_empty()) {
                Some(name) => self.text.name(body.cx().str(name)),
                None => {
                    self.text.unsigned(next_number);
                    next_number += 1;
                }
            }
            Span { start, len: self.text.len() - start }
        };
        for arg in body.args() {
            self.values[arg.index()] = spell(arg.into());
        }
        for block in body.blocks() {
            self.blocks[block.index()] = spell(block.into());
            self.addresses.extend(body.existing_address(block).map(|address| (address, block.into())));
            for inst in body.insts(block).filter(|&inst| !body.ty(inst).is_void()) {
                self.values[inst.index()] = spell(inst.into());
            }
        }
        // What a loader has yet to place, or what was erased and is shown as it was, keeps its name.
        for value in body.unplaced_values().filter(|&value| !body.name(value).is_empty()) {
            match value.as_block() {
                Some(block) => self.blocks[block.index()] = spell(value),
                None => {
                    if let Some(index) = value.local_index() {
                        self.values[index] = spell(value);
                    }
                }
            }
        }
        self.text.put([0; SHORT]);
    }

    #[inline]
    fn span(&self, value: Value) -> Span {
        let span = match value.as_block() {
            Some(block) => self.blocks.get(block.index()),
            None => value.local_index().and_then(|index| self.values.get(index)),
        };
        span.copied().unwrap_or_default()
    }

    /// Appends the spelling of `value`.
    #[inline]
    pub(super) fn write(&self, value: Value, out: &mut Vec<u8>) {
        match self.span(value) {
            Span { start, len: len @ 1..=SHORT } => {
                out.put(&self.text[start..start + SHORT]);
                out.truncate(out.len() - (SHORT - len));
            }
            _ => out.put(self.spelling(value)),
        }
    }

    /// The spelling of `value`, with its `%`.
    pub(super) fn spelling(&self, value: Value) -> &[u8] {
        match self.span(value) {
            Span { len: 0, .. } => b"%<unnumbered>",
            Span { start, len } => &self.text[start..start + len],
        }
    }

    /// Each `blockaddress` into the function, with the spelling of its block.
    pub(super) fn addresses(&self) -> impl Iterator<Item = (Const, &[u8])> {
        self.addresses.iter().map(|&(address, block)| (address, self.spelling(block)))
    }
}

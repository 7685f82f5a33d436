//! How the arguments, instructions and blocks of one function are spelled.

use rustc_hash::FxHashMap;

use super::steady::SteadyNames;
use super::text::Text;
use crate::{Body, Const, LocalNames, Str, Value};

/// Most spellings fit in this many bytes, which are copied at once whatever the length.
const SHORT: usize = 16;

#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    len: usize,
}

/// What follows the `%`.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Number(u32),
    Text(Str),
}

/// The `%name` or `%7` of each local value. Its buffers serve one function after another.
#[derive(Default)]
pub(super) struct Locals {
    /// Every spelling, then `SHORT` bytes of padding.
    text: Vec<u8>,
    values: Vec<Span>,
    blocks: Vec<Span>,
    /// In place of those two, when only a few values are spelled.
    few: FxHashMap<Value, Span>,
    /// The blocks whose address is taken.
    addresses: Vec<(Const, Value)>,
}

impl Locals {
    /// Spells every value of `body`, with its steady name if `is_steady` and it has one.
    pub(super) fn fill(&mut self, body: &Body, is_steady: bool) {
        if let Some(mut names) = is_steady.then(|| body.steady_names()).flatten() {
            names.bequeath(body);
            return self.fill_with(body, |value| names.name(body, value));
        }
        let (names, mut numbers) = (LocalNames::new(body), 0..);
        self.fill_with(body, |value| {
            match (!names.is_empty()).then(|| names.get(body, value)).filter(|name| !name.is_empty()) {
                Some(name) => Name::Text(name),
                None => Name::Number(numbers.next().unwrap_or_default()),
            }
        });
    }

    /// Spells just `subject` and its operands, so that a message takes no longer in a large function.
    pub(super) fn fill_for(&mut self, body: &Body, subject: Value, names: &mut SteadyNames) {
        let operands = subject.as_inst().into_iter().flat_map(|inst| body.operands(inst));
        for value in std::iter::once(subject).chain(operands) {
            if value.as_const().is_none() && body.contains(value) && !body.ty(value).is_void() {
                self.few.insert(value, spell(&mut self.text, body, names.name(body, value)));
            }
        }
    }

    fn fill_with(&mut self, body: &Body, mut name: impl FnMut(Value) -> Name) {
        self.text.clear();
        self.addresses.clear();
        for (spans, len) in [(&mut self.values, body.value_capacity()), (&mut self.blocks, body.block_capacity())] {
            spans.clear();
            spans.resize(len, Span::default());
        }

        let mut spell = |value: Value| spell(&mut self.text, body, name(value));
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
        match self.few.get(&value).copied().unwrap_or_else(|| self.span(value)) {
            Span { len: 0, .. } => b"%<unnumbered>",
            Span { start, len } => &self.text[start..start + len],
        }
    }

    /// Each `blockaddress` into the function, with the spelling of its block.
    pub(super) fn addresses(&self) -> impl Iterator<Item = (Const, &[u8])> {
        self.addresses.iter().map(|&(address, block)| (address, self.spelling(block)))
    }
}

#[inline]
fn spell(text: &mut Vec<u8>, body: &Body, name: Name) -> Span {
    let start = text.len();
    text.push(b'%');
    match name {
        Name::Number(number) => text.unsigned(number),
        Name::Text(name) => text.name(body.cx().str(name)),
    }
    Span { start, len: text.len() - start }
}

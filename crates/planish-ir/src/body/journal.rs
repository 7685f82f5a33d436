//! An optional record of the values that a body gains and loses, and of the lines that did it.

use std::panic::Location;

use rustc_hash::FxHashMap;

use super::{Body, Inst, State, Value};
use crate::print;

/// What happened to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The instruction or block was created.
    Created,
    /// All its uses went to this value.
    Replaced(Value),
    /// Some of its uses went to this value.
    PartlyReplaced(Value),
    /// The instruction or block was erased.
    Erased,
}

/// One edit in a body's journal, from [`Body::take_journal`].
#[derive(Clone, Debug)]
pub struct JournalEntry {
    /// What happened.
    pub change: Change,
    /// What it happened to. The handle may since have been erased, or made stale by [`Body::compact`].
    pub value: Value,
    /// The line that asked for the edit.
    pub line: &'static Location<'static>,
    /// The whole instruction, or an argument or block with its type; empty unless text was asked for.
    ///
    /// This is its last state, since an instruction gets its name and flags after it is created.
    pub text: String,
    /// The replacement with its type, if there is one and text was asked for.
    pub replacement_text: String,
}

pub(super) struct Journal {
    entries: Vec<JournalEntry>,
    lines: Vec<&'static Location<'static>>,
    /// The line that last changed or moved each instruction.
    changes: FxHashMap<Inst, &'static Location<'static>>,
    /// How many of the entries have their text; `None` if none is wanted.
    spelled: Option<usize>,
}

/// The edit journal.
impl Body {
    /// Starts an empty journal of the values created, replaced and erased, with their text if `with_text`.
    pub fn start_journal(&mut self, with_text: bool) {
        self.journal = Some(Box::new(Journal {
            entries: Vec::new(),
            lines: Vec::new(),
            changes: FxHashMap::default(),
            spelled: with_text.then_some(0),
        }));
    }

    /// Each line that has edited the code since the journal started, in the order that they first did. Some edits have
    /// no entry, such as those of flags, of one operand, or of an instruction's place.
    pub fn journal_lines(&self) -> &[&'static Location<'static>] {
        self.journal.as_ref().map_or(&[], |journal| &journal.lines)
    }

    /// Takes the line that last changed or moved each instruction since the journal started.
    #[doc(hidden)]
    pub fn take_journal_changes(&mut self) -> FxHashMap<Inst, &'static Location<'static>> {
        self.journal.as_mut().map(|journal| std::mem::take(&mut journal.changes)).unwrap_or_default()
    }

    #[inline]
    #[track_caller]
    pub(super) fn log_change(&mut self, inst: Inst) {
        let line = self.editing_line();
        if let Some(journal) = &mut self.journal {
            journal.note_change(inst, line);
        }
    }

    /// Ends the journal and returns its entries, oldest first; none if it was not started.
    pub fn take_journal(&mut self) -> Vec<JournalEntry> {
        self.spell_journal();
        self.journal.take().map_or_else(Vec::new, |journal| journal.entries)
    }

    #[inline]
    #[track_caller]
    pub(super) fn log(&mut self, change: Change, value: impl Into<Value>) {
        let (value, line) = (value.into(), self.editing_line());
        if let Some(journal) = &mut self.journal {
            journal.push(change, value, line);
        }
        if self.narration.is_some() {
            self.narrate_change(change, value);
        }
    }

    /// Gives text to the entries that lack it. Doing them together numbers the body once, and the same for all.
    pub(super) fn spell_journal(&mut self) {
        let Some(mut journal) = self.journal.take() else { return };
        if let Some(first) = journal.spelled.filter(|&spelled| spelled < journal.entries.len()) {
            let past = self.with_erased_named();
            let mut speller = print::Speller::new(&past);
            for entry in &mut journal.entries[first..] {
                entry.text = speller.definition(entry.value);
                if let Change::Replaced(new) | Change::PartlyReplaced(new) = entry.change {
                    entry.replacement_text = speller.typed_value(new);
                }
            }
            journal.spelled = Some(journal.entries.len());
        }
        self.journal = Some(journal);
    }

    /// Only what is in a block has a number, so the erased values without a name need one to be told apart.
    fn with_erased_named(&self) -> Self {
        let mut past = self.with_erased_revived();
        let values = past.notes.iter_mut().zip(&self.slots).filter(|(_, slot)| !slot.ty.is_void());
        let values = values.map(|(notes, slot)| (&mut notes.name, slot.state));
        let blocks = past.blocks.iter_mut().zip(&self.blocks).map(|(block, was)| (&mut block.name, was.state));
        let nameless = values.chain(blocks).filter(|(name, state)| name.is_empty() && *state == State::Erased);
        for (number, (name, _)) in nameless.enumerate() {
            *name = self.cx.intern(format!("erased.{number}"));
        }
        past
    }
}

impl Journal {
    #[cold]
    fn note_change(&mut self, inst: Inst, line: &'static Location<'static>) {
        self.changes.insert(inst, line);
    }

    #[cold]
    pub(super) fn note_line(&mut self, line: &'static Location<'static>) {
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    #[cold]
    fn push(&mut self, change: Change, value: Value, line: &'static Location<'static>) {
        let (text, replacement_text) = Default::default();
        self.entries.push(JournalEntry { change, value, line, text, replacement_text });
    }
}

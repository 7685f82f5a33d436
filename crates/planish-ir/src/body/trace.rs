//! Every edit of a body in words, for `-trace-values`. Unlike the journal, it has the edits in place too.

use std::panic::Location;

use super::{Block, Body, Change, Inst, Value};
use crate::print;

type Line = &'static Location<'static>;

pub(super) struct Trace {
    events: Vec<(Event, Line)>,
    /// The first instruction that the pass made. Those are shown once, as they end up.
    first_new: usize,
}

enum Event {
    /// Put into words at the end, since an instruction gets its name, flags and location after it is created.
    Unspelled(Change, Value),
    Spelled(String),
}

impl Trace {
    pub(super) fn new(body: &Body) -> Self {
        Self { events: Vec::new(), first_new: body.value_capacity() }
    }

    pub(super) fn take(&mut self, body: &Body) -> Vec<String> {
        self.spell(body).map(|(text, line)| format!("{text} at {line}")).collect()
    }

    /// Prepares for the handles of `old` to go stale.
    pub(super) fn move_to(&mut self, old: &Body, new: &Body) {
        let events = self.spell(old).map(|(text, line)| (Event::Spelled(text), line)).collect();
        *self = Self { events, ..Self::new(new) };
    }

    fn spell(&mut self, body: &Body) -> impl Iterator<Item = (String, Line)> {
        let mut past = None;
        std::mem::take(&mut self.events).into_iter().map(move |(event, line)| match event {
            Event::Spelled(text) => (text, line),
            Event::Unspelled(change, value) => {
                (describe(past.get_or_insert_with(|| body.with_erased_revived()), change, value), line)
            }
        })
    }
}

fn describe(body: &Body, change: Change, value: Value) -> String {
    let value = print::quoted(body, value);
    match change {
        Change::Created => format!("created {value}"),
        Change::Replaced(new) => format!("replaced {value} with `{}`", print::typed_value(body, new)),
        Change::PartlyReplaced(new) => {
            format!("replaced some uses of {value} with `{}`", print::typed_value(body, new))
        }
        Change::Erased => format!("erased {value}"),
    }
}

impl Body {
    #[cold]
    #[track_caller]
    pub(super) fn narrate_change(&self, change: Change, value: Value) {
        if let (Change::Replaced(new), Some(mut names)) = (change, self.steady_names()) {
            names.note_replacement(value, new);
        }
        if let Some(mut trace) = self.trace() {
            trace.events.push((Event::Unspelled(change, value), self.editing_line()));
        }
    }

    /// The text of `inst` for [`Self::trace_change`], if it is traced.
    #[inline]
    pub(super) fn before_change(&self, inst: Inst) -> Option<String> {
        self.is_traced(inst).then(|| self.traced_text(inst))
    }

    #[inline]
    #[track_caller]
    pub(super) fn trace_change(&self, inst: Inst, before: Option<String>) {
        if let Some(before) = before {
            self.trace_new_text(inst, &before);
        }
    }

    /// To be called before `inst` moves to `block`.
    #[inline]
    #[track_caller]
    pub(super) fn trace_move(&self, inst: Inst, block: impl FnOnce() -> Block) {
        if self.is_traced(inst) {
            let [from, to] = [self.block_of(inst), block()].map(|block| print::value(self, block).to_string());
            let way = if from == to { format!("within `{to}`") } else { format!("from `{from}` to `{to}`") };
            self.add_to_trace(format!("moved {} {way}", print::quoted(self, inst)));
        }
    }

    #[inline]
    fn is_traced(&self, inst: Inst) -> bool {
        self.narration.is_some() && self.trace().is_some_and(|trace| inst.index() < trace.first_new)
    }

    /// The instruction on one line, with the kinds of its metadata.
    #[cold]
    fn traced_text(&self, inst: Inst) -> String {
        let kinds = self.attachments(inst).iter(&self.cx).map(|(kind, _)| String::from_utf8_lossy(kind.name(&self.cx)));
        kinds.fold(print::one_line(self, inst), |text, kind| format!("{text}, !{kind}"))
    }

    #[cold]
    #[track_caller]
    fn trace_new_text(&self, inst: Inst, before: &str) {
        let (after, source) = (self.traced_text(inst), print::source_of(self, inst.into()));
        self.add_to_trace(match before == after {
            true => format!("changed `{before}`{source} in a part that is not shown"),
            false => format!("changed `{before}`{source} to `{after}`"),
        });
    }

    #[track_caller]
    fn add_to_trace(&self, text: String) {
        if let Some(mut trace) = self.trace() {
            trace.events.push((Event::Spelled(text), self.editing_line()));
        }
    }
}

//! Edit counts: how an analysis knows that it is still true.

use std::panic::Location;

use super::{Body, Stamp};
use crate::Op;

/// A part of a body that a fact can depend on.
#[doc(alias = "PreservedAnalyses")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aspect {
    /// The blocks and the edges between them.
    Cfg,
    /// The CFG, and the instructions that can access memory, with their direct operands.
    Memory,
    /// Everything but names and debug information.
    Code,
    /// Everything.
    All,
}

/// For each aspect, how often it changed. An edit counts for its own aspect and all wider ones.
#[derive(Clone, Copy, Default)]
pub(super) struct EditCounts {
    counts: [u64; 4],
    last_edit: [Option<&'static Location<'static>>; 4],
    /// The call of the helper that is editing, if one is.
    pub(super) credited: Option<&'static Location<'static>>,
}

/// One aspect of one body at one moment. A result keeps it in order to refuse to answer once stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot {
    stamp: Stamp,
    aspect: Aspect,
    count: u64,
}

impl Snapshot {
    /// Whether `body` is the same body, and unchanged in this aspect.
    #[inline]
    pub fn is_current(&self, body: &Body) -> bool {
        *self == body.snapshot(self.aspect)
    }

    /// Panics unless [current](Self::is_current). `what` names the result, as in "dominator tree".
    #[inline]
    #[track_caller]
    pub fn check(&self, body: &Body, what: &str) {
        if !self.is_current(body) {
            self.stale(body, what);
        }
    }

    /// A digest, for the small handles that a result gives out to carry. It differs from run to run.
    #[doc(hidden)]
    #[inline]
    pub fn edition(&self) -> u32 {
        self.stamp.0.get().wrapping_mul(0x9E37_79B9).wrapping_add(self.count as u32)
    }

    /// Stops at a `what`, such as a "loop", of another [edition](Self::edition) than this current one.
    #[doc(hidden)]
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn refuse_handle(&self, body: &Body, edition: u32, what: &str, remedy: &str) -> ! {
        let here = body.describe_function();
        if !(1..=self.count).contains(&self.edition().wrapping_sub(edition).into()) {
            panic!("this {what} is from another function, pass or analysis, but was used in {here}.\n{remedy}");
        }
        panic!("this {what} is out of date: {}.\n{remedy}", self.last_change(body));
    }

    #[cold]
    #[track_caller]
    fn stale(&self, body: &Body, what: &str) -> ! {
        if self.stamp != body.stamp {
            body.foreign_handle(what, self.stamp);
        }
        panic!("this {what} is out of date: {}.\nAsk for it again after the edit.", self.last_change(body));
    }

    fn last_change(&self, body: &Body) -> String {
        let changed = if self.aspect == Aspect::Cfg { "control flow" } else { "code" };
        let last_edit = body.edits.last_edit[self.aspect as usize];
        let place = last_edit.map_or_else(String::new, |line| format!(" at {line}"));
        format!("the {changed} of {} was changed{place}", body.describe_function())
    }
}

impl Body {
    /// The present state of `aspect`.
    #[inline]
    pub fn snapshot(&self, aspect: Aspect) -> Snapshot {
        Snapshot { stamp: self.stamp, aspect, count: self.edits.counts[aspect as usize] }
    }

    /// The line that made the latest edit of the code, if any has.
    pub fn last_edit(&self) -> Option<&'static Location<'static>> {
        self.edits.last_edit[Aspect::Code as usize]
    }

    /// Counts an edit whose narrowest aspect is `aspect`.
    #[inline]
    #[track_caller]
    pub(super) fn count_edit(&mut self, aspect: Aspect) {
        let line = self.editing_line();
        for wider in aspect as usize..=Aspect::All as usize {
            self.edits.counts[wider] += 1;
            self.edits.last_edit[wider] = Some(line);
        }
        if let Some(journal) = self.journal.as_mut().filter(|_| aspect != Aspect::All) {
            journal.note_line(line);
        }
    }

    /// Counts an edit to an instruction that leaves the edges alone.
    #[inline]
    #[track_caller]
    pub(super) fn count_change(&mut self, op: Op) {
        if op.can_access_memory() { self.count_edit(Aspect::Memory) } else { self.count_edit(Aspect::Code) }
    }

    /// Counts the arrival or departure of an instruction.
    #[inline]
    #[track_caller]
    pub(super) fn count_placement(&mut self, op: Op) {
        if op.is_terminator() { self.count_edit(Aspect::Cfg) } else { self.count_change(op) }
    }
}

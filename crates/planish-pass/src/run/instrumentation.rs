//! Pass instrumentation: prints the name of a pass, the IR around it, and each value that it touches.

use std::fmt::Write;
use std::panic::Location;

use planish_ir::{Body, Change, Global, JournalEntry, print};
use rustc_hash::FxHashSet;
use similar::{Algorithm, ChangeTag};

use super::unit::{Unit, is_shown};
use super::{ChangeStyle, RunOptions};
use crate::Log;

/// The edits of one pass, for each function.
pub(super) type Journals = Vec<Journal>;

pub(super) struct Journal {
    pub(super) function: Global,
    pub(super) entries: Vec<JournalEntry>,
    /// Every line that edited the code, those that have no entry included.
    pub(super) lines: Vec<&'static Location<'static>>,
}

impl Journal {
    pub(super) fn take(body: &mut Body) -> Self {
        Self { function: body.function(), lines: body.journal_lines().to_vec(), entries: body.take_journal() }
    }
}

/// The state captured before a pass, to compare with the state after it.
pub(super) struct Instrumentation<'a> {
    options: &'a RunOptions,
    /// The pass and what it runs on.
    title: String,
    text: Option<String>,
    /// The globals with their names, when a module pass is traced.
    globals: Option<Vec<(Global, String)>>,
}

impl<'a> Instrumentation<'a> {
    pub(super) fn before(unit: &Unit<'_, '_>, log: &mut Log, options: &'a RunOptions) -> Self {
        let title = format!("{} on {}", log.pass, unit.name());
        if options.announce_passes {
            let size: usize = unit.bodies().iter().map(|body| body.inst_count()).sum();
            let plural = if size == 1 { "" } else { "s" };
            let _ = writeln!(log.stderr, "Running pass: {title} ({size} instruction{plural})");
        }
        let prints = options.print_before.has(log.pass);
        let text = (prints || options.print_changed.is_some()).then(|| unit.text(&options.shown_functions)).flatten();
        if let Some(text) = text.as_ref().filter(|_| prints) {
            let _ = write!(log.stderr, "; *** IR Dump Before {title} ***\n{text}");
        }
        let globals = (options.trace_values.is_some() && matches!(unit, Unit::Module(_)))
            .then(|| globals(unit, &options.shown_functions));
        Self { options, title, text, globals }
    }

    pub(super) fn after(&self, unit: &Unit<'_, '_>, log: &mut Log) {
        let (options, title) = (self.options, &self.title);
        let prints = options.print_after.has(log.pass);
        let text = (prints || options.print_changed.is_some()).then(|| unit.text(&options.shown_functions)).flatten();
        if let Some(text) = text.as_ref().filter(|_| prints) {
            let _ = write!(log.stderr, "; *** IR Dump After {title} ***\n{text}");
        }
        let Some(ChangeStyle { diff, quiet }) = options.print_changed else { return };
        let _ = match (self.text.as_deref().unwrap_or_default(), text.as_deref().unwrap_or_default()) {
            (old, new) if old == new && (quiet || new.is_empty()) => Ok(()),
            (old, new) if old == new => writeln!(log.stderr, "*** IR Dump After {title} omitted because no change ***"),
            (old, new) if diff => write!(log.stderr, "*** IR Dump After {title} ***\n{}", line_diff(old, new)),
            (_, new) => write!(log.stderr, "*** IR Dump After {title} ***\n{new}"),
        };
    }

    pub(super) fn trace(&self, unit: &Unit<'_, '_>, journals: &Journals, log: &mut Log) {
        let Some(pattern) = &self.options.trace_values else { return };
        let (symbols, shown, pass) = (unit.symbols(), &self.options.shown_functions, log.pass);
        let mut say = |line: String| {
            if pattern.is_match(&line) {
                let _ = writeln!(log.stderr, "{line}");
            }
        };
        for Journal { function, entries, .. } in journals.iter().filter(|it| is_shown(symbols, it.function, shown)) {
            let function = print::global_name(symbols, *function);
            for JournalEntry { change, line, text, replacement_text, .. } in entries {
                let what = match change {
                    Change::Created => format!("created `{text}`"),
                    Change::Replaced(_) => format!("replaced `{text}` with `{replacement_text}`"),
                    Change::PartlyReplaced(_) => format!("replaced some uses of `{text}` with `{replacement_text}`"),
                    Change::Erased => format!("erased `{text}`"),
                };
                say(format!("{pass} in {function}: {what} at {line}"));
            }
        }
        if let Some(old) = &self.globals {
            let new = globals(unit, shown);
            for (verb, these, others) in [("created", &new, old), ("erased", old, &new)] {
                let others: FxHashSet<Global> = others.iter().map(|&(global, _)| global).collect();
                for (_, name) in these.iter().filter(|(global, _)| !others.contains(global)) {
                    say(format!("{pass}: {verb} `{name}`"));
                }
            }
        }
    }
}

fn globals(unit: &Unit<'_, '_>, shown: &[String]) -> Vec<(Global, String)> {
    let symbols = unit.symbols();
    let globals = symbols.globals().iter().filter(|&&global| is_shown(symbols, global, shown));
    globals.map(|&global| (global, print::global_name(symbols, global).to_string())).collect()
}

/// Every line of both texts, after a space, a `-` or a `+`.
fn line_diff(old: &str, new: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut marked = String::new();
    for run in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        for change in run.iter_changes(&old, &new) {
            let mark = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = writeln!(marked, "{mark}{}", change.value());
        }
    }
    marked
}

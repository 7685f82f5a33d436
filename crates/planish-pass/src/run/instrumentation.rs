//! Pass instrumentation: prints the name of a pass, the IR around it, what it explains, and each edit.

use std::fmt::Write;
use std::panic::Location;

use planish_ir::{Body, Global, Inst, JournalEntry, print};
use rustc_hash::{FxHashMap, FxHashSet};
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
    /// The line that last changed or moved each instruction.
    pub(super) changes: FxHashMap<Inst, &'static Location<'static>>,
}

impl Journal {
    pub(super) fn take(body: &mut Body) -> Self {
        let (lines, changes) = (body.journal_lines().to_vec(), body.take_journal_changes());
        Self { function: body.function(), lines, changes, entries: body.take_journal() }
    }
}

/// The state captured before a pass, to compare with the state after it.
pub(super) struct Instrumentation<'a> {
    options: &'a RunOptions,
    /// The pass and what it runs on.
    title: String,
    text: Option<String>,
    /// The numbers in that text, when a module pass's changes are shown as a diff.
    numbers: Option<print::SteadyNumbers>,
    /// The globals with their names, when a module pass is traced.
    globals: Option<Vec<(Global, String)>>,
}

impl<'a> Instrumentation<'a> {
    pub(super) fn before(unit: &mut Unit<'_, '_>, log: &mut Log, options: &'a RunOptions) -> Self {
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
        let diffs = options.print_changed.is_some_and(|style| style.diff) && text.is_some();
        let numbers = match unit {
            Unit::Module(module) if diffs => Some(print::SteadyNumbers::new(module)),
            _ => None,
        };
        let (explains, traces) = (log.wants_debug(), options.trace_values.is_some());
        if explains || traces || diffs {
            unit.map_bodies(|body| body.start_narration(explains, traces));
        }
        Self { options, title, text, numbers, globals }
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
            (old, _) if diff => {
                let new = unit.steady_text(&options.shown_functions, self.numbers.as_ref());
                write!(log.stderr, "*** IR Dump After {title} ***\n{}", line_diff(old, &new))
            }
            (_, new) => write!(log.stderr, "*** IR Dump After {title} ***\n{new}"),
        };
    }

    /// Prints what the pass explained, and the trace of its edits.
    pub(super) fn narrate(&self, unit: &Unit<'_, '_>, log: &mut Log) {
        let (symbols, shown, pass) = (unit.symbols(), &self.options.shown_functions, log.pass);
        let trace = |log: &mut Log, line: String| {
            if self.options.trace_values.as_ref().is_some_and(|pattern| pattern.is_match(&line)) {
                let _ = writeln!(log.stderr, "{line}");
            }
        };
        for body in unit.bodies().into_iter().filter(|body| is_shown(symbols, body.function(), shown)) {
            let (function, narrative) = (print::global_name(symbols, body.function()), body.take_narrative());
            for explanation in narrative.explanations {
                log.debug(format_args!("{function}: {explanation}"));
            }
            for edit in narrative.trace {
                trace(log, format!("{pass} in {function}: {edit}"));
            }
        }
        if let Some(old) = &self.globals {
            let new = globals(unit, shown);
            for (verb, these, others) in [("created", &new, old), ("erased", old, &new)] {
                let others: FxHashSet<Global> = others.iter().map(|&(global, _)| global).collect();
                for (_, name) in these.iter().filter(|(global, _)| !others.contains(global)) {
                    trace(log, format!("{pass}: {verb} `{name}`"));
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

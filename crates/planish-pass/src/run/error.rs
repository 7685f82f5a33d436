//! Why a run stopped, in words that lead to the cause.

use std::fmt::{self, Write};
use std::io;

use planish_ir::{Body, Change, Field, MdKind, Module, Symbols, print};
use planish_verify::Report;

use super::Baseline;
use super::blame::blame;
use super::instrumentation::Journals;
use super::unit::Unit;
use crate::{Panic, PassError};

/// How many functions of a recursive group a message names.
const FUNCTIONS_SHOWN: usize = 4;

/// How many of a pass's lines a message names.
const LINES_SHOWN: usize = 12;

/// Why a run stopped.
#[derive(Debug)]
#[non_exhaustive]
pub enum RunError {
    /// A pass has a bug.
    Bug(Box<Bug>),
    /// A pass gave up.
    Failed {
        /// The pass.
        pass: &'static str,
        /// Its reason.
        error: PassError,
    },
    /// What the passes printed could not be written.
    Io(io::Error),
}

/// A pass that panicked, left invalid IR or changed what the code does.
#[derive(Debug)]
pub struct Bug {
    /// The pass.
    pub pass: String,
    /// Whether it came from a plugin.
    pub in_plugin: bool,
    /// The functions that it was working on, with their places in the source; empty for a module pass. Of a
    /// miscompile, the one that differs.
    pub functions: Vec<String>,
    /// What went wrong.
    pub symptom: Symptom,
}

/// How a [`Bug`] showed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Symptom {
    /// The pass panicked, perhaps because it misused the API.
    Panic(Panic),
    /// It left IR that does not verify. The text gives each problem, its instruction and the edit behind it.
    InvalidIr(String),
    /// It changed what a function does.
    Miscompile(Miscompile),
}

/// A function that does not do what it did before a pass.
pub struct Miscompile {
    /// Its name, without the `@`.
    pub function: String,
    /// The input and both outcomes, as indented lines.
    pub difference: String,
    /// The lines of the pass that edited it, each with what it did.
    pub edits: Vec<String>,
    /// The pipeline that runs this pass alone.
    pub pipeline: String,
    pub(super) baseline: Box<dyn Baseline>,
}

impl Miscompile {
    /// Gives `module`, which the run has left, the code that the pass began with. Other functions may be further
    /// optimized, or be declarations.
    pub fn restore(self, module: &mut Module) {
        self.baseline.restore(module);
    }
}

impl fmt::Debug for Miscompile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Miscompile").field("difference", &self.difference).finish_non_exhaustive()
    }
}

/// Indented lines, without the last newline.
impl fmt::Display for Miscompile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.difference)?;
        for (index, edit) in self.edits.iter().take(LINES_SHOWN).enumerate() {
            write!(out, "\n  {:11}{edit}", if index == 0 { "edits:" } else { "" })?;
        }
        if self.edits.len() > LINES_SHOWN {
            write!(out, "\n  {:11}and {} more", "", self.edits.len() - LINES_SHOWN)?;
        }
        Ok(())
    }
}

impl RunError {
    #[cold]
    pub(super) fn bug(pass: &str, in_plugin: bool, unit: &Unit<'_, '_>, symptom: Symptom) -> Self {
        let bodies = if let Unit::Module(_) = unit { Vec::new() } else { unit.bodies() };
        let functions = bodies.into_iter().map(|body| function_and_place(body, unit.symbols())).collect();
        Self::Bug(Box::new(Bug { pass: pass.into(), in_plugin, functions, symptom }))
    }
}

impl Symptom {
    #[cold]
    pub(super) fn invalid_ir(report: &Report, unit: &Unit<'_, '_>, journals: &Journals) -> Self {
        let (bodies, mut text) = (unit.bodies(), String::new());
        for problem in report.problems() {
            let _ = writeln!(text, "{problem}");
            let body = bodies.iter().find(|body| Some(body.function()) == problem.global);
            for line in blame(problem, body.copied(), unit, journals) {
                let _ = writeln!(text, "  {line}.");
            }
        }
        if report.omitted() > 0 {
            let _ = writeln!(text, "and {} more", report.omitted());
        }
        Self::InvalidIr(text)
    }
}

/// Each line of the pass that edited `body`, in the order that they first did.
pub(super) fn edit_lines(body: &Body, journals: &Journals) -> Vec<String> {
    let Some(journal) = journals.iter().find(|journal| journal.function == body.function()) else { return Vec::new() };
    let describe = |&line| {
        let verb = match journal.entries.iter().find(|entry| entry.line == line).map(|entry| entry.change) {
            Some(Change::Created) => "created",
            Some(Change::Replaced(_) | Change::PartlyReplaced(_)) => "replaced",
            Some(Change::Erased) => "erased",
            None => "changed",
        };
        format!("{verb} at {line}")
    };
    journal.lines.iter().map(describe).collect()
}

/// `@name (main.c:3)`
pub(super) fn function_and_place(body: &Body, symbols: &Symbols) -> String {
    let name = print::global_name(symbols, body.function());
    let place = || {
        let subprogram = symbols.global(body.function()).attachments.get(symbols, MdKind::DBG)?.as_node(symbols)?;
        let file = subprogram.get(Field::File)?.as_node(symbols)?.string(Field::Filename)?;
        Some(format!(" ({}:{})", symbols.str(file), subprogram.int(Field::Line)))
    };
    format!("{name}{}", place().unwrap_or_default())
}

impl fmt::Display for Bug {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the pass `{}`", self.pass)?;
        if !self.functions.is_empty() {
            let (shown, rest) = self.functions.split_at(self.functions.len().min(FUNCTIONS_SHOWN));
            write!(out, ", running on {}{},", shown.join(", "), if rest.is_empty() { "" } else { " and others" })?;
        }
        match &self.symptom {
            Symptom::Panic(panic) if self.in_plugin && panic.is_in_planish() && panic.backtrace.is_none() => {
                write!(
                    out,
                    " stopped{panic}\n  That line is inside a call that the pass made. RUST_BACKTRACE=1 shows which."
                )
            }
            Symptom::Panic(panic) => write!(out, " stopped{panic}"),
            Symptom::Miscompile(miscompile) => write!(out, " changed what the code does:\n{miscompile}"),
            Symptom::InvalidIr(problems) => {
                out.write_str(" left invalid IR:")?;
                problems.lines().try_for_each(|line| write!(out, "\n  {line}"))
            }
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bug(bug) => bug.fmt(out),
            Self::Failed { pass, error } => write!(out, "{pass}: {error}"),
            Self::Io(error) => write!(out, "cannot write what the passes printed: {error}"),
        }
    }
}

impl std::error::Error for RunError {}

//! What the verifier found.

use std::fmt;

use planish_ir::{Global, Inst};

/// A report lists this many problems, and counts the rest.
const MAX_PROBLEMS: usize = 20;

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The rule, as a sentence without its full stop.
    pub rule: String,
    /// The function or other global that breaks it, if it is not the module as a whole.
    pub global: Option<Global>,
    /// The name of that global, with its `@`; empty if there is none.
    pub global_name: String,
    /// The instruction that breaks it, in the body of `global`.
    pub inst: Option<Inst>,
    /// The instruction or metadata at fault, as text, abridged if it is long; it may be empty.
    pub text: String,
    /// Whether stripping the debug info would cure it.
    pub in_debug_info: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.global_name.is_empty() {
            write!(out, "in {}: ", self.global_name)?;
        }
        out.write_str(&self.rule)?;
        self.text.lines().try_for_each(|line| write!(out, "\n    {line}"))
    }
}

/// The problems in invalid IR, in the same order on every run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    in_code: Vec<Problem>,
    in_debug_info: Vec<Problem>,
    found: usize,
}

impl Report {
    /// The first problems, at most twenty. Those in debug info come last.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.in_code.iter().chain(&self.in_debug_info).take(MAX_PROBLEMS)
    }

    /// How many problems were found beyond [`Self::problems`].
    pub fn omitted(&self) -> usize {
        self.found.saturating_sub(MAX_PROBLEMS)
    }

    /// Whether the IR is valid once its debug info is stripped.
    pub fn only_debug_info(&self) -> bool {
        self.in_code.is_empty()
    }

    /// Counts a problem, and describes it only if there is room.
    #[cold]
    pub(crate) fn add(&mut self, in_debug_info: bool, describe: impl FnOnce() -> Problem) {
        self.found += 1;
        let list = if in_debug_info { &mut self.in_debug_info } else { &mut self.in_code };
        if list.len() < MAX_PROBLEMS {
            list.push(describe());
        }
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.found += later.found;
        for (list, more) in [(&mut self.in_code, later.in_code), (&mut self.in_debug_info, later.in_debug_info)] {
            list.extend(more.into_iter().take(MAX_PROBLEMS - list.len()));
        }
    }

    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self.found == 0 { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.problems().enumerate() {
            write!(out, "{}{problem}", if index == 0 { "" } else { "\n" })?;
        }
        match self.omitted() {
            0 => Ok(()),
            omitted => write!(out, "\nand {omitted} more"),
        }
    }
}

impl std::error::Error for Report {}

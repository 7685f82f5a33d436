//! What to check, measure and show during a run.

use std::sync::Arc;

use planish_analysis::AliasEvidence;
use regex_lite::Regex;

use super::{Check, Progress};

/// A choice of passes or functions.
#[derive(Clone, Debug, Default)]
pub enum Names {
    /// None of them.
    #[default]
    None,
    /// All of them.
    All,
    /// Those called one of these.
    Only(Vec<String>),
    /// Those with a match in their name.
    Matching(Regex),
}

impl Names {
    #[inline]
    pub(super) fn has(&self, name: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Only(names) => names.iter().any(|chosen| chosen == name),
            Self::Matching(pattern) => pattern.is_match(name),
        }
    }

    fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }
}

/// How to show the IR that a pass has changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeStyle {
    /// Mark the lines that went and came with `-` and `+`.
    pub diff: bool,
    /// Leave out the input, and the passes that changed nothing.
    pub quiet: bool,
}

/// What to check, measure and show during a run. All of it goes to standard error, in an order that does not depend on
/// the number of threads.
#[doc(alias = "StandardInstrumentations")]
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Verify after every pass that edits. A plugin's passes are always verified.
    pub verify_each: bool,
    /// Run each function before and after these passes, and stop at a difference. It implies `verify_each`.
    pub check: Option<Check>,
    /// What alias analysis may reason from.
    pub alias_evidence: AliasEvidence,
    /// Measure each pass.
    pub time_passes: bool,
    /// Keep the passes' statistics.
    pub statistics: bool,
    /// Drop whatever the passes print.
    pub silent: bool,
    /// The passes whose debug messages are shown.
    pub debug: Names,
    /// For each kind of [`Remark`](crate::Remark), the passes whose remarks are shown.
    pub remarks: [Names; 3],
    /// Name each pass as it runs.
    pub announce_passes: bool,
    /// The passes to print the IR before.
    pub print_before: Names,
    /// The passes to print the IR after.
    pub print_after: Names,
    /// Print the IR after each pass that changes it.
    pub print_changed: Option<ChangeStyle>,
    /// Print each value that is created, replaced or erased, if its line matches.
    pub trace_values: Option<Regex>,
    /// The functions to print and trace; if it is empty, all of them.
    pub shown_functions: Vec<String>,
    /// Number each run of a pass that is not required, and skip those past this one. They then run one at a time.
    pub bisect_limit: Option<u64>,
    /// Who is told how far the run has come.
    pub progress: Option<Arc<dyn Progress>>,
}

impl RunOptions {
    /// Whether anything is to be shown just before or after a pass.
    pub(super) fn is_instrumented(&self) -> bool {
        self.announce_passes
            || !self.print_before.is_none()
            || !self.print_after.is_none()
            || self.print_changed.is_some()
            || self.trace_values.is_some()
            || !self.debug.is_none()
    }
}

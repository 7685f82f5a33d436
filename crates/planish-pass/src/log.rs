//! What passes say. Each task buffers its own words, and they are merged in the module's order, so that the number
//! of threads does not show.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::time::Duration;

use planish_ir::{Body, Loc, print};

use crate::run::Declarations;
use crate::{Panic, PassError};

/// What a remark reports. Each kind has its own option.
#[doc(alias = "OptimizationRemark")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    /// Something that the pass did: `-pass-remarks=`.
    Passed,
    /// Something that it could not do: `-pass-remarks-missed=`.
    Missed,
    /// A finding that explains either: `-pass-remarks-analysis=`.
    Analysis,
}

/// What the user wants to hear from the running pass.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) statistics: bool,
    pub(crate) debug: bool,
    /// By [`Remark`].
    pub(crate) remarks: [bool; 3],
    /// Whether it is checked for wrong code.
    pub(crate) check: bool,
}

/// Why the running pass ends the run.
pub(crate) enum Stop {
    Error(PassError),
    Panic(Box<Panic>),
}

/// What one task has said so far.
#[derive(Default)]
pub struct Log {
    /// Text for standard output.
    pub stdout: String,
    /// Text for standard error.
    pub stderr: String,
    /// The pass that is running.
    pub(crate) pass: &'static str,
    pub(crate) wanted: Wanted,
    pub(crate) stop: Option<Stop>,
    pub(crate) declarations: Declarations,
    pub(crate) skipped_optnone: bool,
    pub(crate) statistics: BTreeMap<(&'static str, &'static str), u64>,
    pub(crate) times: BTreeMap<&'static str, Duration>,
}

/// Prints a line under `-debug`, or `-debug-only=` with this pass's name. Otherwise it does not even evaluate its
/// arguments.
///
/// ```
/// # use planish_ir::{Body, print};
/// # use planish_pass::{FunctionCx, debug};
/// fn show(body: &mut Body, cx: &mut FunctionCx) {
///     for inst in body.all_insts() {
///         debug!(cx, "looking at {}", print::inst(body, inst));
///     }
/// }
/// ```
#[macro_export]
macro_rules! debug {
    ($log:expr, $($message:tt)+) => {
        if $log.wants_debug() {
            let message = ::std::format!($($message)+);
            $log.debug(message);
        }
    };
}

impl Log {
    /// Whether it has nothing for the output or the report.
    pub(crate) fn is_empty(&self) -> bool {
        self.stdout.is_empty()
            && self.stderr.is_empty()
            && !self.skipped_optnone
            && self.statistics.is_empty()
            && self.times.is_empty()
    }

    /// Adds `amount` to the running pass's statistic `what`, such as "allocas promoted", for `-stats`.
    #[doc(alias = "STATISTIC")]
    #[inline]
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if self.wanted.statistics && amount > 0 {
            *self.statistics.entry((self.pass, what)).or_default() += amount as u64;
        }
    }

    /// Whether statistics are kept, for a pass whose counts take work to find.
    #[inline]
    pub fn wants_statistics(&self) -> bool {
        self.wanted.statistics
    }

    /// Whether this pass's debug messages are shown.
    #[inline]
    pub fn wants_debug(&self) -> bool {
        self.wanted.debug
    }

    /// Prints a debug message, if they are shown. [`debug!`](crate::debug) is the usual way to call it.
    #[doc(alias = "LLVM_DEBUG")]
    #[inline]
    pub fn debug(&mut self, message: impl Display) {
        if self.wants_debug() {
            let _ = writeln!(self.stderr, "{}: {message}", self.pass);
        }
    }

    /// Whether this pass's remarks of one kind are shown.
    #[inline]
    pub fn wants_remarks(&self, kind: Remark) -> bool {
        self.wanted.remarks[kind as usize]
    }

    /// Tells the author of the program about the code at `loc`, if remarks of this kind are shown. Give the message
    /// as `format_args!(...)`, which formats nothing until then.
    #[doc(alias = "OptimizationRemarkEmitter")]
    #[inline]
    pub fn remark(&mut self, kind: Remark, body: &Body, loc: Option<Loc>, message: impl Display) {
        if self.wants_remarks(kind) {
            let _ = match loc {
                Some(loc) => writeln!(self.stderr, "remark: {}: {message}", print::source_location(body.cx(), loc)),
                None => writeln!(self.stderr, "remark: <unknown>:0:0: {message}"),
            };
        }
    }

    /// Tells `-check-each` that this run of the pass adds calls of the function `name`, or accesses to the variable
    /// `name`, on purpose. Everything else is still compared. A name that ends in `*` is a prefix.
    pub fn declare_instrumentation(&mut self, name: &str) {
        if self.wanted.check {
            self.declarations.instrumentation.push(name.into());
        }
    }

    /// Tells `-check-each` that running the code cannot judge this run of the pass, for `reason`. The functions that
    /// it edits count as unchecked.
    pub fn exempt_from_check(&mut self, reason: &'static str) {
        if self.wanted.check {
            self.declarations.exemption = Some(reason);
        }
    }

    /// Ends the run with `error` once this pass returns.
    pub fn fail(&mut self, error: impl Into<PassError>) {
        self.stop.get_or_insert(Stop::Error(error.into()));
    }

    pub(crate) fn add_time(&mut self, time: Duration) {
        *self.times.entry(self.pass).or_default() += time;
    }
}

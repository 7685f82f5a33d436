//! Why a function cannot be cloned.

use std::fmt;

use planish_ir::{Context, Global, print};

/// Something about a function or a module that rules out a clone. Nothing has been changed.
///
/// A mistake in the request itself, such as an unmapped argument, panics at the caller's line instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloneError {
    /// The function, as in `@f`.
    pub function: String,
    /// What stands in the way.
    pub reason: String,
}

impl CloneError {
    pub(super) fn new(cx: &Context, function: Global, reason: impl Into<String>) -> Self {
        Self { function: print::global_name(cx, function).to_string(), reason: reason.into() }
    }
}

impl fmt::Display for CloneError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "cannot clone {}: {}", self.function, self.reason)
    }
}

impl std::error::Error for CloneError {}

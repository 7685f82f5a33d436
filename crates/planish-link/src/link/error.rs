//! Why modules could not be linked.

use std::fmt::Display;

use planish_bitcode::ReadError;

pub(super) type Result<T> = std::result::Result<T, LinkError>;

/// Why modules could not be linked. It names the files at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// An input is damaged, or from an unsupported producer.
    #[error("{0}: {1}")]
    Bitcode(String, ReadError),
    /// An input breaks a rule of the IR.
    #[error("cannot link {0}: {1}")]
    Invalid(String, String),
    /// Two inputs cannot go together.
    #[error("cannot link {first} and {second}: {problem}")]
    Conflict {
        /// The name of the earlier one.
        first: String,
        /// The name of the later one.
        second: String,
        /// What they disagree on.
        problem: String,
    },
}

impl LinkError {
    pub(super) fn conflict(first: &str, second: &str, problem: impl Display) -> Self {
        Self::Conflict { first: first.into(), second: second.into(), problem: problem.to_string() }
    }

    pub(super) fn reading(name: &str) -> impl FnOnce(ReadError) -> Self {
        move |error| Self::Bitcode(name.into(), error)
    }
}

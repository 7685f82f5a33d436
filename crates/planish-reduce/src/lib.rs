//! Shrinks a module for as long as a test holds, by delta debugging.
//!
//! Each step lists the items of one kind that could go, such as bodies, blocks or flags. The
//! search gives it ever smaller ranges of them, and keeps each candidate that is valid and passes the test.

mod search;
mod selection;
mod signature;
mod stand_ins;
mod steps;

use std::sync::atomic::AtomicBool;

use planish_ir::{Global, Module};

use crate::search::Search;

planish_source::bundle!();

/// How to [`reduce`]. By default it goes on until nothing more can be removed.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// How many candidates to make at most. Invalid and repeated ones count, though they are not tested.
    pub max_attempts: Option<usize>,
    /// The function that the test is probably about. It is first tried alone, and then with what it calls.
    pub focus: Option<Global>,
    /// One more way to shrink a module, such as running passes on it. It returns whether it worked. Its result is a
    /// candidate if it has fewer instructions.
    pub simplify: Option<&'a (dyn Fn(&mut Module) -> bool + Sync)>,
    /// Is shown each module that is kept, of which the last is the result.
    pub on_progress: Option<&'a (dyn Fn(&Module) + Sync)>,
    /// Once this is set, no more tests start, and the result is the best so far.
    pub stop: Option<&'a AtomicBool>,
}

/// What [`reduce`] found.
pub struct Reduced {
    /// The smallest module that passed the test. It is valid, and its globals have the names that they had.
    pub module: Module,
    /// How many candidates were made, as [`Options::max_attempts`] counts them.
    pub attempts: usize,
    /// Whether no step can remove anything more. If not, the attempts ran out or the search was stopped.
    pub is_minimal: bool,
}

/// Why a module cannot be reduced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The test does not hold of the input.
    #[error("the test does not hold of the input")]
    NotInteresting,
    /// The input is invalid, or has something that bitcode cannot hold.
    #[error("the input cannot be reduced: {0}")]
    BadInput(String),
}

/// Shrinks `module` while `is_interesting` holds.
///
/// The test gets a valid module of its own, as if just read from bitcode, so it must find globals by name. Several tests
/// run at once, on the current thread pool. If its answer depends only on the module, the result is the same on any
/// number of threads. Without a [focus](Options::focus), the first test is of the whole input, and runs alone.
///
/// A value that is removed becomes a new argument or zero, never `undef` or `poison`, so a function's signature may
/// change. Its direct calls change with it.
///
/// # Errors
///
/// If the module is invalid, or the test does not hold of it.
pub fn reduce(
    module: &Module,
    options: &Options,
    is_interesting: impl Fn(Module) -> bool + Sync,
) -> Result<Reduced, Error> {
    Ok(Search::start(module, options, &is_interesting)?.run())
}

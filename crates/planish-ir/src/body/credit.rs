//! Which line of Rust an edit is credited to, in reports, journals and traces.
//!
//! It is the line that asked for the edit. A helper that makes many credits them all to its own caller, which
//! `#[track_caller]` alone cannot do through a closure.

use std::ops::{Deref, DerefMut};
use std::panic::Location;

use super::Body;

type Line = &'static Location<'static>;

/// A body whose edits are credited to one line until this is dropped.
struct Credited<'body> {
    body: &'body mut Body,
    outer: Option<Line>,
}

impl Body {
    /// This body, with every edit credited to the caller's line, unless an enclosing helper has named one.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn credit_caller(&mut self) -> impl DerefMut<Target = Self> {
        self.credit_line(Location::caller())
    }

    /// [`Self::credit_caller`], for a helper that gets the body inside a closure.
    #[doc(hidden)]
    #[inline]
    pub fn credit_line(&mut self, line: Line) -> impl DerefMut<Target = Self> {
        let outer = self.edits.credited;
        self.edits.credited = outer.or(Some(line));
        Credited { body: self, outer }
    }

    #[inline]
    #[track_caller]
    pub(super) fn editing_line(&self) -> Line {
        self.edits.credited.unwrap_or(Location::caller())
    }
}

impl Deref for Credited<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

impl DerefMut for Credited<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        self.body
    }
}

impl Drop for Credited<'_> {
    #[inline]
    fn drop(&mut self) {
        self.body.edits.credited = self.outer;
    }
}

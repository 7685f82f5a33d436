//! Which of a step's items one candidate loses.

use std::ops::Range;

/// A range of items, numbered in the order in which a step offers them.
pub(crate) struct Selection {
    range: Range<usize>,
    offered: usize,
}

impl Selection {
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { range, offered: 0 }
    }

    pub(crate) fn all() -> Self {
        Self::new(0..usize::MAX)
    }

    /// A step that is given this only counts its items.
    pub(crate) fn none() -> Self {
        Self::new(0..0)
    }

    pub(crate) fn offered(&self) -> usize {
        self.offered
    }

    /// Offers one item, and says whether it is to go.
    pub(crate) fn takes_next(&mut self) -> bool {
        self.offered += 1;
        self.range.contains(&(self.offered - 1))
    }

    /// Offers `items`, and returns those that are to go.
    pub(crate) fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().filter(|_| self.takes_next()).collect()
    }

    /// Offers `value` unless it is the default, which it becomes if it is to go.
    pub(crate) fn reset<T: Default + PartialEq>(&mut self, value: &mut T) {
        if *value != T::default() && self.takes_next() {
            *value = T::default();
        }
    }
}

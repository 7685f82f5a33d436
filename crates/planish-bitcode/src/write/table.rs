//! Numbering things in the order they are met.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A list without duplicates, which knows each item's place.
pub(super) struct Table<T> {
    items: Vec<T>,
    ids: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), ids: FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher) }
    }

    /// Appends `item` unless it is there already, and says whether it did.
    #[inline]
    pub(super) fn add(&mut self, item: T) -> bool {
        let Entry::Vacant(entry) = self.ids.entry(item) else { return false };
        entry.insert(self.items.len() as u32);
        self.items.push(item);
        true
    }

    #[inline]
    pub(super) fn contains(&self, item: T) -> bool {
        self.ids.contains_key(&item)
    }

    /// The place of `item`, which must have been added.
    #[inline]
    pub(super) fn id(&self, item: T) -> u32 {
        self.ids[&item]
    }

    /// For fields where zero means "none": one more than the place of `item`, or zero if it was never added.
    #[inline]
    pub(super) fn id_plus_one(&self, item: T) -> u32 {
        self.ids.get(&item).map_or(0, |id| id + 1)
    }

    pub(super) fn items(&self) -> &[T] {
        &self.items
    }

    pub(super) fn into_items(self) -> Vec<T> {
        self.items
    }
}

impl<T: Copy + Eq + Hash> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut table = Self::default();
        for item in items {
            table.add(item);
        }
        table
    }
}

//! The append-only, thread-safe table behind every shared handle.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::owner::{MAX_ENTRIES, Tag, foreign};

const SHARDS: usize = 32;

/// Gives equal items the same id: a dense index under the module's [`Tag`].
/// Reading takes no lock, and items never move.
///
/// Which id an item gets depends on thread timing, so ids must never decide an order.
pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: Box<[Shard; SHARDS]>,
    tag: Tag,
    /// What a message calls a handle into this table.
    noun: &'static str,
}

/// Aligned so that two threads on different shards do not share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<Entry>>);

/// Keeps the hash beside the id, so that growing a shard reads no items.
#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    id: u32,
}

/// `HashTable` looks at both ends of a 64-bit hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Interner<T> {
    pub(crate) fn new(tag: Tag, noun: &'static str) -> Self {
        Self { items: boxcar::Vec::new(), shards: Box::default(), tag, noun }
    }

    /// The id of the item that `matches`, which `make` builds if there is none.
    ///
    /// Equal items need equal `key`s. Neither closure may intern into this table.
    #[inline]
    pub(crate) fn intern_with(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        self.find_or_add(key, matches, || self.push(make()))
    }

    /// Like [`Self::intern_with`], where `add` gives the id of an item already [pushed](Self::push).
    #[inline]
    pub(crate) fn find_or_add(&self, key: impl Hash, matches: impl Fn(&T) -> bool, add: impl FnOnce() -> u32) -> u32 {
        // Some bits of this hash depend on little of the key, and both the shard and the table need good ones.
        let mixed = FxBuildHasher.hash_one(key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let hash = (mixed >> 32) as u32;
        let shard = &self.shards[(mixed as u32 >> 24) as usize % SHARDS];
        let mut table = shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = table.find(widen(hash), |entry| entry.hash == hash && matches(self.get(entry.id))) {
            return entry.id;
        }
        let id = add();
        table.insert_unique(widen(hash), Entry { hash, id }, |entry| widen(entry.hash));
        id
    }

    /// Adds an item with an identity of its own: no lookup finds it.
    #[inline]
    pub(crate) fn push(&self, item: T) -> u32 {
        let index = self.items.push(item);
        assert!(index < MAX_ENTRIES, "a module holds at most {MAX_ENTRIES} distinct items of one kind");
        self.tag.id(index)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn get(&self, id: u32) -> &T {
        match self.tag.index(id).and_then(|index| self.items.get(index)) {
            Some(item) => item,
            None => self.foreign(),
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn foreign(&self) -> ! {
        foreign(self.noun)
    }

    /// The id of every item so far.
    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = u32> + use<T> {
        let tag = self.tag;
        (0..self.len()).map(move |index| tag.id(index))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.count()
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    #[inline]
    pub(crate) fn intern(&self, item: &T) -> u32 {
        self.intern_with(item, |known| known == item, || item.clone())
    }
}

impl<T: Hash + Eq + Clone> Interner<Box<[T]>> {
    #[inline]
    pub(crate) fn intern_slice(&self, items: &[T]) -> u32 {
        self.intern_with(items, |known| **known == *items, || items.into())
    }

    /// A table that keeps index 0 for the empty slice, whose handle is 0 in every module and is never looked up.
    pub(crate) fn starting_with_empty(tag: Tag, noun: &'static str) -> Self {
        let table = Self::new(tag, noun);
        table.intern_slice(&[]);
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_indices() {
        let table = Interner::<u64>::new(Tag::default(), "number");
        let fill = || (0..5000).map(|n| table.intern(&n)).collect::<Vec<_>>();
        let (first, second) = rayon::join(fill, fill);
        assert_eq!(first, second);
        assert_eq!(table.len(), 5000);
        assert_eq!(*table.get(first[1234]), 1234);
    }
}

//! Dense tables of facts about a body's instructions or blocks.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::{Block, Body, Inst, Stamp, Value};

/// A `T` for every instruction.
pub type InstMap<T> = SideTable<Inst, T>;
/// A `T` for every block.
pub type BlockMap<T> = SideTable<Block, T>;

/// What a [`SideTable`] is indexed by: [`Inst`] or [`Block`].
pub trait TableKey: Copy + Into<Value> {
    /// One more than the highest index of such a key in `body`.
    fn capacity(body: &Body) -> usize;
}

impl TableKey for Inst {
    fn capacity(body: &Body) -> usize {
        body.value_capacity()
    }
}

impl TableKey for Block {
    fn capacity(body: &Body) -> usize {
        body.block_capacity()
    }
}

/// An array with an entry for every key of one body, including keys created after the table.
#[derive(Clone, Debug)]
pub struct SideTable<K, T> {
    entries: Vec<T>,
    fill: T,
    stamp: Stamp,
    key: PhantomData<K>,
}

impl<K: TableKey, T: Clone> SideTable<K, T> {
    /// A table in which every key has the default value.
    pub fn new(body: &Body) -> Self
    where
        T: Default,
    {
        Self::filled(body, T::default())
    }

    /// A table in which every key has `fill`.
    pub fn filled(body: &Body, fill: T) -> Self {
        Self { entries: vec![fill.clone(); K::capacity(body)], fill, stamp: body.stamp, key: PhantomData }
    }

    /// Gives every key its first value again.
    pub fn reset(&mut self) {
        self.entries.fill(self.fill.clone());
    }

    #[inline]
    #[track_caller]
    fn position(&self, key: K) -> usize {
        let key: Value = key.into();
        assert!(key.stamp == self.stamp, "this table was made for another function: make one for each body");
        key.raw.index() as usize
    }
}

impl<K: TableKey, T: Clone> Index<K> for SideTable<K, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, key: K) -> &T {
        self.entries.get(self.position(key)).unwrap_or(&self.fill)
    }
}

impl<K: TableKey, T: Clone> IndexMut<K> for SideTable<K, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, key: K) -> &mut T {
        let position = self.position(key);
        if position >= self.entries.len() {
            self.entries.resize(position + 1, self.fill.clone());
        }
        &mut self.entries[position]
    }
}

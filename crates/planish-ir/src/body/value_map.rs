//! A map whose keys follow a body's edits.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::value_handles::lock;
use super::{Body, Stamp, Value};

/// A map from the values of one body, which that body keeps up to date.
///
/// When all uses of a key are [replaced](Body::replace_uses), its entry moves to the replacement, unless that has
/// one already. When a key is erased, so is its entry. The map lasts from one pass to the next, and empties when
/// the body is dropped. For a table that only has to last while nothing is erased, [`InstMap`](super::InstMap) is
/// faster.
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = planish::parse("define i8 @f(i8 %x) {\n %same = or i8 %x, 0\n ret i8 %same\n}", "in.ll")?;
/// module.edit(module.global_named("f").unwrap(), |body, _| {
///     let (same, x) = (body.first_inst(body.entry()).unwrap(), body.arg(0));
///     let mut notes = ValueMap::new(body);
///     notes.insert(body, same, "tainted");
///
///     body.replace_and_erase(same, x);
///     assert_eq!(notes.get(x), Some(&"tainted"));
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ValueMap<T> {
    keys: Arc<Mutex<Keys>>,
    /// In the order of insertion. One whose key has gone waits here for the next sweep.
    items: Vec<Option<T>>,
}

/// The part of a [`ValueMap`] that the body can reach: each key's place among the items.
pub(super) struct Keys {
    stamp: Stamp,
    places: FxHashMap<Value, usize>,
}

impl Keys {
    pub(super) fn remove(&mut self, key: Value) -> Option<usize> {
        self.places.remove(&key)
    }

    pub(super) fn rename(&mut self, old: Value, new: Value) {
        if let Some(place) = self.remove(old) {
            self.places.entry(new).or_insert(place);
        }
    }

    pub(super) fn renumber(&mut self, stamp: Stamp, renumber: impl Fn(Value) -> Value) {
        *self = Self { stamp, places: self.places.drain().map(|(key, place)| (renumber(key), place)).collect() };
    }

    pub(super) fn clear(&mut self) {
        self.places.clear();
    }

    fn in_order(&self) -> Vec<(Value, usize)> {
        let mut keys: Vec<_> = self.places.iter().map(|(&key, &place)| (key, place)).collect();
        keys.sort_unstable_by_key(|&(_, place)| place);
        keys
    }
}

impl<T> ValueMap<T> {
    /// An empty map for the values of `body`.
    pub fn new(body: &Body) -> Self {
        let keys = Arc::new(Mutex::new(Keys { stamp: body.stamp, places: FxHashMap::default() }));
        body.lock_watchers().add_map(&keys);
        Self { keys, items: Vec::new() }
    }

    /// Sets the entry of `key`, which must be alive in the map's body, and returns the one that it had.
    #[track_caller]
    pub fn insert(&mut self, body: &Body, key: impl Into<Value>, item: T) -> Option<T> {
        let key = key.into();
        body.check_value(key);
        let mut keys = lock(&self.keys);
        if keys.stamp != body.stamp {
            body.foreign_handle("value map", keys.stamp);
        }
        if self.items.len() > 2 * keys.places.len() + 16 {
            let live = keys.in_order();
            self.items = live.iter().map(|&(_, place)| self.items[place].take()).collect();
            keys.places = live.iter().enumerate().map(|(place, &(key, _))| (key, place)).collect();
        }
        let place = *keys.places.entry(key).or_insert_with(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[place].replace(item)
    }

    fn place(&self, key: Value) -> Option<usize> {
        lock(&self.keys).places.get(&key).copied()
    }

    /// The entry of `key`.
    #[inline]
    pub fn get(&self, key: impl Into<Value>) -> Option<&T> {
        self.items[self.place(key.into())?].as_ref()
    }

    /// The entry of `key`, to change.
    pub fn get_mut(&mut self, key: impl Into<Value>) -> Option<&mut T> {
        let place = self.place(key.into())?;
        self.items[place].as_mut()
    }

    /// Takes the entry of `key` out.
    pub fn remove(&mut self, key: impl Into<Value>) -> Option<T> {
        self.items[lock(&self.keys).remove(key.into())?].take()
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        lock(&self.keys).places.len()
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entries as they are now, in the order they were inserted.
    pub fn iter(&self) -> impl Iterator<Item = (Value, &T)> {
        let keys = lock(&self.keys).in_order();
        keys.into_iter().filter_map(|(key, place)| Some((key, self.items[place].as_ref()?)))
    }
}

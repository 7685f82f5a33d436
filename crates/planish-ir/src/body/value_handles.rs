//! Handles that a body keeps up to date: through erasing, replacing, compaction and its own end.
//!
//! The body and the handle share a cell, which the body holds weakly. Either may be dropped first.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::value_map::Keys;
use super::{Arg, Block, Body, Inst, Stamp, Value};

/// What a [`WeakHandle`] or an [`AssertingHandle`] can hold: an [`Inst`], [`Arg`], [`Block`] or [`Value`].
pub trait HandleTarget: Copy + Into<Value> {
    /// `value`, if it is of this kind.
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! handle_targets {
    ($($target:ty: $narrow:expr,)*) => {$(
        impl HandleTarget for $target {
            fn from_value(value: Value) -> Option<Self> {
                $narrow(value)
            }
        }
    )*};
}

handle_targets! { Inst: Value::as_inst, Arg: Value::as_arg, Block: Value::as_block, Value: Some, }

/// No update is left half done by a panic, so a poisoned lock holds good data.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Weak,
    Tracking,
    Asserting,
}

struct Cell {
    role: Role,
    made_at: &'static Location<'static>,
    value: Mutex<Option<Value>>,
}

impl Cell {
    #[inline]
    fn get(&self) -> Option<Value> {
        *lock(&self.value)
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(out)
    }
}

/// Holds a value until it is erased, or its function is. From [`Body::weak_handle`].
#[doc(alias = "WeakVH")]
#[derive(Clone, Debug)]
pub struct WeakHandle<T = Value>(Arc<Cell>, PhantomData<T>);

impl<T: HandleTarget> WeakHandle<T> {
    /// The value, if it still exists.
    #[inline]
    pub fn get(&self) -> Option<T> {
        self.0.get().and_then(T::from_value)
    }
}

/// Holds a value, then whatever takes over all its uses, until that is erased. From [`Body::tracking_handle`].
#[doc(alias("WeakTrackingVH", "TrackingVH"))]
#[derive(Clone, Debug)]
pub struct TrackingHandle(Arc<Cell>);

impl TrackingHandle {
    /// The value or its latest replacement, if that still exists.
    #[inline]
    pub fn get(&self) -> Option<Value> {
        self.0.get()
    }
}

/// Forbids erasing a value for as long as it, or a clone of it, is held. From [`Body::asserting_handle`].
///
/// The whole function or module can still be dropped; only asking for the value afterwards is an error.
#[doc(alias = "AssertingVH")]
#[derive(Clone, Debug)]
pub struct AssertingHandle<T = Value>(Arc<Cell>, PhantomData<T>);

impl<T: HandleTarget> AssertingHandle<T> {
    /// The value.
    #[track_caller]
    pub fn get(&self) -> T {
        let Some(value) = self.0.get().and_then(T::from_value) else {
            panic!(
                "the asserting handle made at {} has outlived its function.\n\
                 Drop it with the function, or use a `weak_handle`.",
                self.0.made_at,
            )
        };
        value
    }
}

/// The handles and value maps of one body.
#[derive(Default)]
pub(super) struct Watchers {
    cells: FxHashMap<Value, Vec<Weak<Cell>>>,
    maps: Vec<Weak<Mutex<Keys>>>,
}

/// Pushes `item`, making room first among those that were dropped.
fn push_live<T>(list: &mut Vec<Weak<T>>, item: &Arc<T>) {
    if list.len() == list.capacity() {
        list.retain(|old| old.strong_count() > 0);
        list.reserve(list.len());
    }
    list.push(Arc::downgrade(item));
}

impl Watchers {
    pub(super) fn add_map(&mut self, keys: &Arc<Mutex<Keys>>) {
        push_live(&mut self.maps, keys);
    }

    fn update_maps(&mut self, mut update: impl FnMut(&mut Keys)) {
        self.maps.retain(|map| map.upgrade().inspect(|keys| update(&mut lock(keys))).is_some());
    }

    fn take_cells(&mut self, value: Value) -> impl Iterator<Item = Arc<Cell>> + use<> {
        self.cells.remove(&value).into_iter().flatten().filter_map(|cell| cell.upgrade())
    }

    fn point(&mut self, cell: &Arc<Cell>, value: Value) {
        *lock(&cell.value) = Some(value);
        push_live(self.cells.entry(value).or_default(), cell);
    }

    #[cold]
    pub(super) fn erased(&mut self, value: Value) {
        self.take_cells(value).for_each(|cell| *lock(&cell.value) = None);
        self.update_maps(|keys| _ = keys.remove(value));
    }

    #[cold]
    pub(super) fn replaced(&mut self, old: Value, new: Value) {
        for cell in self.take_cells(old) {
            self.point(&cell, if cell.role == Role::Tracking { new } else { old });
        }
        self.update_maps(|keys| keys.rename(old, new));
    }

    /// The body was compacted, and now has `stamp`.
    pub(super) fn renumbered(&mut self, stamp: Stamp, renumber: impl Fn(Value) -> Value) {
        for (old, cells) in std::mem::take(&mut self.cells) {
            cells.iter().filter_map(Weak::upgrade).for_each(|cell| self.point(&cell, renumber(old)));
        }
        self.update_maps(|keys| keys.renumber(stamp, &renumber));
    }
}

impl Drop for Watchers {
    fn drop(&mut self) {
        self.cells.values().flatten().filter_map(Weak::upgrade).for_each(|cell| *lock(&cell.value) = None);
        self.update_maps(Keys::clear);
    }
}

/// Handles that follow edits. Unlike a plain [`Inst`] or [`Value`], they stay good from one pass to the next.
impl Body {
    /// A handle that empties when `value` is erased.
    #[track_caller]
    pub fn weak_handle<T: HandleTarget>(&self, value: T) -> WeakHandle<T> {
        WeakHandle(self.watch(value.into(), Role::Weak), PhantomData)
    }

    /// A handle that follows [`Self::replace_uses`], and empties when its value is erased with no replacement.
    #[track_caller]
    pub fn tracking_handle(&self, value: impl Into<Value>) -> TrackingHandle {
        TrackingHandle(self.watch(value.into(), Role::Tracking))
    }

    /// A handle that makes erasing `value` an error, which names the line of this call.
    #[track_caller]
    pub fn asserting_handle<T: HandleTarget>(&self, value: T) -> AssertingHandle<T> {
        AssertingHandle(self.watch(value.into(), Role::Asserting), PhantomData)
    }

    #[track_caller]
    fn watch(&self, value: Value, role: Role) -> Arc<Cell> {
        self.check_value(value);
        let cell = Arc::new(Cell { role, made_at: Location::caller(), value: Mutex::default() });
        self.lock_watchers().point(&cell, value);
        cell
    }

    pub(super) fn lock_watchers(&self) -> MutexGuard<'_, Watchers> {
        lock(self.watchers.get_or_init(Box::default))
    }

    /// `None` unless a handle or map was ever made.
    #[inline]
    pub(super) fn watchers_mut(&mut self) -> Option<&mut Watchers> {
        Some(self.watchers.get_mut()?.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Stops an erase of `values` if an asserting handle holds one of them.
    #[inline]
    #[track_caller]
    pub(super) fn require_unpinned(&self, values: impl IntoIterator<Item: Into<Value>>) {
        if self.watchers.get().is_some() {
            for value in values {
                self.require_no_assertion(value.into());
            }
        }
    }

    #[cold]
    #[track_caller]
    fn require_no_assertion(&self, value: Value) {
        let cells = self.lock_watchers().cells.get(&value).cloned().unwrap_or_default();
        if let Some(cell) = cells.iter().filter_map(Weak::upgrade).find(|cell| cell.role == Role::Asserting) {
            panic!(
                "cannot erase this from {}:\n  {}\nThe asserting handle made at {} still holds it.\n\
                 Drop that handle first, or make it a `weak_handle`.",
                self.describe_function(),
                self.describe(value),
                cell.made_at,
            );
        }
    }
}

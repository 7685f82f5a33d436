//! Telling one module's types, constants, globals and metadata from another's.
//!
//! A shared handle holds an id: an index into a table, under the tag of its module. A table takes the tag off as it
//! looks an id up, so a read of another module's handle is out of range. What only stores a handle asks
//! [`Context::assert_owns`].

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::{Attr, Context, Op};

const INDEX_BITS: u32 = 20;

/// Marks the id of an entry whose index leaves no room for a tag. Only its bound is checked.
const UNTAGGED: u32 = 1 << 26;

/// Handles keep the bits above an id for themselves, so no table may outgrow this.
pub(crate) const MAX_ENTRIES: usize = UNTAGGED as usize;

/// Half of the tags are the host's, and half its plugins'.
const TAGS_EACH: usize = (UNTAGGED >> INDEX_BITS) as usize / 2;

/// A module's mark, in the place that it has in an id.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tag(u32);

impl Tag {
    /// The id of the entry at `index`.
    #[inline]
    pub(crate) fn id(self, index: usize) -> u32 {
        index as u32 | if index < 1 << INDEX_BITS { self.0 } else { UNTAGGED }
    }

    /// The index in `id`, unless that is another module's.
    #[inline(always)]
    pub(crate) fn index(self, id: u32) -> Option<usize> {
        if id ^ self.0 < 1 << INDEX_BITS {
            return Some((id ^ self.0) as usize);
        }
        std::hint::cold_path();
        if id >= UNTAGGED { Some((id - UNTAGGED) as usize) } else { None }
    }
}

/// The index in `id`, whatever its module.
#[inline]
pub(crate) const fn index_of(id: u32) -> usize {
    (if id >= UNTAGGED { id - UNTAGGED } else { id % (1 << INDEX_BITS) }) as usize
}

/// Holds a tag while its module lives.
pub(crate) struct Lease {
    pub(crate) tag: Tag,
    /// Not a `Drop`, which a host would run against its own list for a module that a plugin made.
    _alive: Arc<()>,
}

static IN_PLUGIN: AtomicBool = AtomicBool::new(false);

impl Lease {
    /// The next tag in turn that no module has, so that a handle which outlives its module is caught too.
    pub(crate) fn new() -> Self {
        static TAGS: Mutex<(usize, [Weak<()>; TAGS_EACH])> = Mutex::new((0, [const { Weak::new() }; TAGS_EACH]));
        let (next, holders) = &mut *TAGS.lock().unwrap_or_else(PoisonError::into_inner);
        let mut in_turn = (*next..*next + TAGS_EACH).map(|number| number % TAGS_EACH);
        let number = in_turn.find(|&number| holders[number].strong_count() == 0).unwrap_or(*next);
        let alive = holders[number].upgrade().unwrap_or_default();
        (*next, holders[number]) = ((number + 1) % TAGS_EACH, Arc::downgrade(&alive));
        let first = if IN_PLUGIN.load(Relaxed) { TAGS_EACH } else { 0 };
        Self { tag: Tag(((first + number) as u32) << INDEX_BITS), _alive: alive }
    }
}

/// Says that this copy of the crate is a plugin's, which cannot see the tags that its host has given out.
#[doc(hidden)]
pub fn use_plugin_tags() {
    IN_PLUGIN.store(true, Relaxed);
}

/// A handle that means something in only one module.
#[doc(hidden)]
pub trait Interned: Copy {
    /// What a message calls it.
    const NOUN: &str;

    /// Its id, unless it is wholly in the handle, and so the same in every module.
    fn id(self) -> Option<u32>;
}

impl<H: Interned> Interned for Option<H> {
    const NOUN: &str = H::NOUN;

    #[inline]
    fn id(self) -> Option<u32> {
        self?.id()
    }
}

pub(crate) fn foreign_message(noun: &str) -> String {
    format!(
        "this {noun} belongs to another module.\n\
         Make it again or look it up in this module, or bring the code over with `clone_function_into`."
    )
}

#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn foreign(noun: &str) -> ! {
    panic!("{}", foreign_message(noun))
}

/// Panics if `handle` is not of the module that has `id`, for code that has no [`Context`] to ask.
#[track_caller]
pub(crate) fn assert_beside<H: Interned>(id: u32, handle: H) {
    if handle.id().is_some_and(|other| id.max(other) < UNTAGGED && (id ^ other) >> INDEX_BITS != 0) {
        foreign(H::NOUN);
    }
}

impl Context {
    /// Whether `handle` may be used in this module; if not, what to call it.
    #[inline]
    pub(crate) fn owns<H: Interned>(&self, handle: H) -> Result<(), &'static str> {
        if handle.id().is_none_or(|id| self.lease.tag.index(id).is_some()) { Ok(()) } else { Err(H::NOUN) }
    }

    /// Panics at the caller's line if `handle` belongs to another module.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn assert_owns(&self, handle: impl Interned) {
        if let Err(noun) = self.owns(handle) {
            foreign(noun);
        }
    }

    /// [`Self::assert_owns`] for each of `handles`.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn assert_owns_all(&self, handles: &[impl Interned]) {
        for &handle in handles {
            self.assert_owns(handle);
        }
    }

    /// [`Self::assert_owns`] for the handles inside `op`.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_owns_op(&self, op: Op) {
        match op {
            Op::Alloca(slot) => self.assert_owns(slot.ty),
            Op::Gep(source) => self.assert_owns(source),
            Op::ExtractValue(path) | Op::InsertValue(path) => self.assert_owns(path),
            Op::Fence(_, scope) => self.assert_owns(scope.0),
            Op::Call(info, _) | Op::Invoke(info) | Op::CallBr(info, _) => {
                self.assert_owns(info.signature);
                self.assert_owns(info.attrs);
            }
            _ => self.assert_owns(op.access().map(|access| access.scope.0)),
        }
    }

    /// [`Self::assert_owns`] for the handles inside `attr`.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_owns_attr(&self, attr: &Attr) {
        match *attr {
            Attr::Type(_, ty) => self.assert_owns(ty),
            Attr::String(key, value) => self.assert_owns_all(&[key, value]),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_its_index_back_on_both_sides_of_the_last_tagged_one() {
        let (ours, theirs) = (Lease::new(), Lease::new());
        for index in [0, (1 << INDEX_BITS) - 1, 1 << INDEX_BITS, MAX_ENTRIES - 1] {
            let id = ours.tag.id(index);
            assert_eq!((ours.tag.index(id), index_of(id)), (Some(index), index));
            assert_eq!(theirs.tag.index(id).is_none(), index < 1 << INDEX_BITS);
        }
    }

    #[test]
    fn a_tag_is_not_given_out_while_its_module_lives() {
        let kept = Lease::new();
        assert!((0..3 * TAGS_EACH).all(|_| Lease::new().tag.0 != kept.tag.0));
    }
}

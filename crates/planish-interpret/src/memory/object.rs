//! An allocated object, and the pages that hold its bytes.

use std::ops::Range;

use planish_ir::{Const, Global};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Byte;
use crate::value::ObjectId;

/// The bytes in a page. A page takes memory only once it is accessed, so an object may be of any size.
pub(crate) const PAGE_SIZE: u64 = 64;

/// Where an object comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectKind {
    /// An `alloca`, or the copy of a `byval` argument.
    Stack,
    Heap,
    Variable(Global),
    Function(Global),
    /// What a `blockaddress` points to.
    Label(Const),
    /// Memory that was there before the run, and is made on demand.
    Outside,
}

/// What an object's bytes are until they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Undef,
    Zero,
    /// [Lazy](Byte::lazy) bytes, from this place on.
    Lazy(u64),
    Initializer(Const),
    /// None: the object is this variable, which nothing defines.
    Missing(Global),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Liveness {
    Live,
    /// A stack slot outside its lifetime markers.
    Dormant,
    Freed,
}

#[derive(Default)]
pub(crate) struct Page {
    /// Empty until the page is accessed.
    pub(crate) bytes: Vec<Byte>,
    pub(crate) written_at: u64,
}

pub(crate) struct Object {
    pub(crate) id: ObjectId,
    pub(crate) kind: ObjectKind,
    pub(crate) base: u64,
    pub(crate) size: u64,
    pub(crate) fill: Fill,
    pub(crate) liveness: Liveness,
    pub(crate) is_constant: bool,
    /// Whether its address is a free choice, rather than an input that two runs share.
    pub(crate) is_movable: bool,
    /// The [time](super::Memory::clock) of its allocation, or 0 for a global or the outside.
    pub(crate) born_at: u64,
    /// The time of its latest lifetime marker, or 0.
    pub(crate) started_at: u64,
    /// The time of the latest change to its bytes, or 0.
    pub(crate) written_at: u64,
    /// The offsets that have been accessed.
    pub(crate) accessed: Range<u64>,
    /// The offsets that the run needs to exist: those accessed, promised `dereferenceable` or reached `inbounds`.
    pub(crate) needed: Range<u64>,
    /// The offsets that metadata or `llvm.invariant.start` has declared unchanging.
    pub(crate) invariant: Vec<Range<u64>>,
    /// The `noalias` parameters that now point into it, by their places in [`Restrictions`](super::Restrictions).
    pub(crate) exclusive: SmallVec<[u32; 2]>,
    /// Whether a store with `!captures` has limited what may be done through a pointer to it.
    pub(crate) has_limited_capture: bool,
    /// Whether the caller ignores its contents after a return, and after unwinding.
    pub(crate) is_dead_on_return: bool,
    pub(crate) is_dead_on_unwind: bool,
    /// Whether it is a variable among the [visited](super::Memory::visited).
    pub(super) is_visited: bool,
    first_page: Page,
    other_pages: FxHashMap<u64, Page>,
}

impl Object {
    pub(crate) fn new(kind: ObjectKind, base: u64, size: u64, fill: Fill) -> Self {
        Self {
            id: ObjectId::NOTHING,
            kind,
            base,
            size,
            fill,
            liveness: Liveness::Live,
            is_constant: false,
            is_movable: true,
            born_at: 0,
            started_at: 0,
            written_at: 0,
            accessed: 0..0,
            needed: 0..0,
            invariant: Vec::new(),
            exclusive: SmallVec::new(),
            has_limited_capture: false,
            is_dead_on_return: false,
            is_dead_on_unwind: false,
            is_visited: false,
            first_page: Page::default(),
            other_pages: FxHashMap::default(),
        }
    }

    /// The offset of `address`, if the `size` bytes there are all inside.
    #[inline]
    pub(crate) fn offset_of(&self, address: u64, size: u64) -> Option<u64> {
        let offset = address.wrapping_sub(self.base);
        (offset <= self.size && size <= self.size - offset).then_some(offset)
    }

    #[inline]
    pub(super) fn page_mut(&mut self, index: u64) -> &mut Page {
        if index == 0 { &mut self.first_page } else { self.other_pages.entry(index).or_default() }
    }

    /// The pages that have been accessed, in no order.
    pub(crate) fn pages(&self) -> impl Iterator<Item = (u64, &Page)> {
        let pages = self.other_pages.iter().map(|(&index, page)| (index, page));
        [(0, &self.first_page)].into_iter().chain(pages).filter(|(_, page)| !page.bytes.is_empty())
    }

    /// Returns its bytes to the fill. The result is how many it held.
    pub(super) fn clear(&mut self) -> usize {
        let held = self.pages().map(|(_, page)| page.bytes.len()).sum();
        self.first_page.bytes.clear();
        if !self.other_pages.is_empty() {
            self.other_pages = FxHashMap::default();
        }
        self.invariant.clear();
        held
    }

    /// Takes over the buffer of an object that is gone.
    pub(super) fn inherit_buffer(&mut self, old: &mut Object) {
        self.first_page.bytes = std::mem::take(&mut old.first_page.bytes);
    }
}

/// Grows `range` to cover `other` too. `0..0` stands for nothing.
#[inline]
pub(crate) fn cover(range: &mut Range<u64>, other: Range<u64>) {
    *range = if range.end == 0 { other } else { range.start.min(other.start)..range.end.max(other.end) };
}

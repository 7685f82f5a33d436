//! Keeping an [`Aliasing`] right when its user edits the body between questions.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use planish_ir::{Aspect, Body, Inst, Snapshot, print};
use rustc_hash::FxHashSet;

use super::{Aliasing, DecomposedGep, Object, Region};

/// What an [`Aliasing`] needs in order to notice edits.
pub(super) struct Watch {
    /// The code that the caches describe.
    code: Snapshot,
    cfg: Snapshot,
    /// For each address, how it was found.
    origins: Vec<Origin>,
}

#[derive(Default)]
struct Origin {
    /// The pointers that gave this address.
    pointers: FxHashSet<Inst>,
    /// The code in which they were last seen to give it.
    checked: Option<Snapshot>,
}

impl Watch {
    pub(super) fn new(body: &Body) -> Self {
        Self { code: body.snapshot(Aspect::Code), cfg: body.snapshot(Aspect::Cfg), origins: Vec::new() }
    }

    fn origin(&mut self, index: usize) -> &mut Origin {
        self.origins.resize_with(self.origins.len().max(index + 1), Origin::default);
        &mut self.origins[index]
    }

    pub(super) fn note_pointer(&mut self, index: usize, pointer: Inst) {
        self.origin(index).pointers.insert(pointer);
    }
}

/// Where to start numbering addresses, far from where recent analyses did, so that a region of one is out of range
/// in another.
pub(super) fn first_address() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(0x9E37_79B9, Relaxed)
}

impl Aliasing<'_> {
    /// Drops what an edit may have made false.
    #[inline]
    #[track_caller]
    pub(super) fn catch_up(&mut self, body: &Body) {
        if let Some(watch) = self.watch.as_mut().filter(|watch| !watch.code.is_current(body)) {
            watch.cfg.check(body, "alias analysis");
            watch.code = body.snapshot(Aspect::Code);
            self.forget();
        }
    }

    /// [`Self::catch_up`], and panics if the pointer of `region` has been given another address since.
    #[inline]
    #[track_caller]
    pub(super) fn check(&mut self, body: &Body, region: Region) {
        if self.watch.is_some() {
            self.check_watched(body, region);
        }
    }

    #[cold]
    #[track_caller]
    fn check_watched(&mut self, body: &Body, region: Region) {
        self.catch_up(body);
        let index = self.index(region.address);
        let is_alive = self.is_alive(body, region.address);
        let Some(watch) = &mut self.watch else { return };
        let (code, origin, address) = (watch.code, watch.origin(index), &mut self.addresses[index]);
        // If a part of the address is gone, it was replaced by an equal value.
        if origin.checked == Some(code) || !is_alive {
            return;
        }
        origin.pointers.retain(|&pointer| body.contains(pointer));
        let has_moved = |&pointer: &Inst| DecomposedGep::of(body, pointer.into()) != address.sum;
        if let Some(pointer) = origin.pointers.iter().copied().filter(has_moved).min() {
            let place =
                body.last_edit().map_or_else(String::new, |line| format!(", by an edit up to the one at {line}"));
            panic!(
                "this region is out of date: the address that {} computes was changed{place}.\n\
                 Ask for the region again after the edit.",
                print::value(body, pointer)
            );
        }
        (address.object, address.alternatives) = Object::with_alternatives(self.symbols, body, address.sum.base);
        origin.checked = Some(code);
    }
}

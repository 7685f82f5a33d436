//! What metadata promises about pairs of accesses in one call: `!alias.scope`, `!noalias` and
//! `llvm.loop.parallel_accesses`.

use rustc_hash::FxHashMap;

use super::Place;
use super::restrictions::page_masks;
use crate::code::{Code, Independence};
use crate::fault::{Result, Rule, require};

/// A longer log starts afresh, so that a call that never ends does not fill the memory.
const MAX_PAGES: usize = 1 << 16;

/// The accesses with such metadata that one call has made.
pub(crate) struct ScopeLog<'p> {
    /// By the base of the object, and the page.
    pages: FxHashMap<(u64, u64), Vec<Record<'p>>>,
    /// When each scope last began. One with a declaration promises nothing until that has run.
    scope_starts: Vec<u64>,
    /// The step that last declared each scope.
    declared_at: Vec<usize>,
    /// When each parallel loop was entered, and when its present iteration began.
    loop_starts: Vec<(u64, u64)>,
}

struct Record<'p> {
    claims: &'p Independence,
    is_write: bool,
    bytes: u64,
    time: u64,
}

impl<'p> ScopeLog<'p> {
    pub(crate) fn new(code: &Code) -> Self {
        Self {
            pages: FxHashMap::default(),
            scope_starts: code.is_scope_declared.iter().map(|&declared| if declared { u64::MAX } else { 0 }).collect(),
            declared_at: vec![usize::MAX; code.is_scope_declared.len()],
            loop_starts: vec![(u64::MAX, u64::MAX); code.parallel_loops],
        }
    }

    /// With `may_continue`, the declaration at `pc` does not end what another declaration has begun.
    pub(crate) fn begin_scope(&mut self, scope: u32, pc: usize, may_continue: bool, now: u64) {
        let previous = std::mem::replace(&mut self.declared_at[scope as usize], pc);
        if previous == pc || !may_continue {
            self.scope_starts[scope as usize] = now;
        }
    }

    pub(crate) fn begin_iteration(&mut self, of_loop: u32, is_first: bool, now: u64) {
        let (entered, iteration) = &mut self.loop_starts[of_loop as usize];
        *iteration = now;
        if is_first {
            *entered = now;
        }
    }

    /// Checks and records an access.
    pub(crate) fn check(&mut self, access: ScopedAccess<'p>, now: u64) -> Result<()> {
        let ScopedAccess { claims, base, place, size, is_write, is_parallel } = access;
        if self.pages.len() > MAX_PAGES {
            self.pages.clear();
        }
        for (page, bytes) in page_masks(place.offset, size) {
            let records = self.pages.entry((base, page)).or_default();
            for earlier in records.iter().filter(|earlier| earlier.bytes & bytes != 0 && (is_write || earlier.is_write))
            {
                let is_current = |scope: u32| self.scope_starts[scope as usize] < earlier.time;
                let is_excluded =
                    claims.excludes(earlier.claims, is_current) || earlier.claims.excludes(claims, is_current);
                require(!is_excluded, Rule::AliasScope)?;
                for shared in claims.loops.iter().filter(|&shared| is_parallel && earlier.claims.loops.contains(shared))
                {
                    let (entered, iteration) = self.loop_starts[*shared as usize];
                    require(!(entered..iteration).contains(&earlier.time), Rule::ParallelAccesses)?;
                }
            }
            // Only the latest access of a kind to a byte is kept.
            records.retain_mut(|earlier| {
                if std::ptr::eq(earlier.claims, claims) && earlier.is_write == is_write {
                    earlier.bytes &= !bytes;
                }
                earlier.bytes != 0
            });
            records.push(Record { claims, is_write, bytes, time: now });
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ScopedAccess<'p> {
    pub(crate) claims: &'p Independence,
    /// The address of the object, which no other has had.
    pub(crate) base: u64,
    pub(crate) place: Place,
    pub(crate) size: u64,
    pub(crate) is_write: bool,
    /// Whether the promise of a parallel loop covers it.
    pub(crate) is_parallel: bool,
}

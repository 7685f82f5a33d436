//! What the attributes of the running functions forbid: `noalias`, `readonly`, `writeonly`, `readnone` and `memory`.
//!
//! Each parameter with a restriction gets a serial number at the call, which the pointers based on it carry.

use std::ops::Range;

use planish_ir::{MemoryEffects, MemoryKind, ModRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Memory, PAGE_SIZE, Place};
use crate::fault::{Result, Rule, require};
use crate::value::{Mode, ObjectId, Provenance, low_bits};

/// How many of the latest parameters are remembered. What a pointer from an older one is based on is unknown.
const HISTORY: usize = 1 << 16;

/// An access is checked against this many of the innermost calls, so that deep recursion stays linear.
const MAX_CHECKED: usize = 64;

#[derive(Default)]
pub(crate) struct Restrictions {
    /// The parameter with each serial number from 1, in a ring.
    history: Vec<Parameter>,
    count: u32,
    /// The parameters of the calls in progress.
    active: Vec<u32>,
    exclusive: Vec<Exclusive>,
    limits: Vec<Limit>,
    /// Whether a read that breaks `noalias` is only forbidden, and so gives poison. Passes speculate such reads.
    pub(crate) allows_speculation: bool,
}

/// How much of each stack in [`Restrictions`] belongs to a call's callers.
#[derive(Clone, Copy)]
pub(crate) struct Mark([u32; 3]);

#[derive(Clone, Copy)]
struct Parameter {
    /// What the argument was based on.
    parent: u32,
    /// Everything, once the call has ended.
    allows: ModRef,
}

/// A `noalias` parameter.
struct Exclusive {
    serial: u32,
    object: ObjectId,
    pages: FxHashMap<u64, Usage>,
}

/// Masks of the bytes in a page.
#[derive(Default)]
struct Usage {
    through_parameter: u64,
    through_others: u64,
    written: u64,
}

/// A function's `memory` attribute.
struct Limit {
    effects: MemoryEffects,
    started_at: u64,
    parameters: Range<u32>,
}

impl Restrictions {
    pub(crate) const NONE: Mark = Mark([0; 3]);

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark([self.active.len(), self.exclusive.len(), self.limits.len()].map(|len| len as u32))
    }

    /// Starts the `memory` attribute of a call. Its pointer parameters are the next `count` to be restricted.
    pub(crate) fn limit(&mut self, effects: MemoryEffects, count: u32, memory: &mut Memory) {
        let first = self.count.saturating_add(1);
        self.limits.push(Limit { effects, started_at: memory.tick(), parameters: first..first.saturating_add(count) });
    }

    /// Starts the restrictions of a parameter, and returns the basis of its pointer. `exclusive` is the object that a
    /// `noalias` one points into.
    pub(crate) fn restrict(
        &mut self,
        parent: u32,
        allows: ModRef,
        exclusive: Option<ObjectId>,
        memory: &mut Memory,
    ) -> u32 {
        if self.count + 1 == Provenance::UNKNOWN_BASIS {
            return Provenance::UNKNOWN_BASIS;
        }
        let parameter = Parameter { parent, allows };
        match self.history.get_mut(self.count as usize % HISTORY) {
            Some(old) => *old = parameter,
            None => self.history.push(parameter),
        }
        self.count += 1;
        self.active.push(self.count);
        if let Some(object) = exclusive {
            memory[object].exclusive.push(self.exclusive.len() as u32);
            self.exclusive.push(Exclusive { serial: self.count, object, pages: FxHashMap::default() });
        }
        self.count
    }

    /// Ends the restrictions that started after `mark`.
    #[inline]
    pub(crate) fn release(&mut self, Mark([active, exclusive, limits]): Mark, memory: &mut Memory) {
        for index in active as usize..self.active.len() {
            if let Some(place) = self.place_in_history(self.active[index]) {
                self.history[place].allows = ModRef::ModRef;
            }
        }
        self.active.truncate(active as usize);
        for ended in self.exclusive.drain(exclusive as usize..) {
            if memory.exists(ended.object) {
                memory[ended.object].exclusive.pop();
            }
        }
        self.limits.truncate(limits as usize);
    }

    /// Forgets a run.
    pub(crate) fn reset(&mut self, memory: &mut Memory) {
        self.release(Self::NONE, memory);
        self.history.clear();
        self.count = 0;
    }

    fn place_in_history(&self, serial: u32) -> Option<usize> {
        (serial <= self.count && ((self.count - serial) as usize) < HISTORY).then(|| (serial - 1) as usize % HISTORY)
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.active.is_empty() && self.limits.is_empty()
    }

    /// Whether a pointer into `object` with this basis is based on every `noalias` parameter that points there.
    pub(crate) fn may_use(&self, basis: u32, object: ObjectId, memory: &Memory) -> bool {
        let (bases, _) = self.bases(basis);
        memory[object].exclusive.iter().all(|&index| bases.contains(&self.exclusive[index as usize].serial))
    }

    /// The parameters that a pointer is based on, and whether those are certainly all.
    fn bases(&self, mut basis: u32) -> (SmallVec<[u32; 16]>, bool) {
        let mut bases = SmallVec::new();
        while basis != 0 {
            let Some(place) = self.place_in_history(basis).filter(|_| bases.len() < 4 * MAX_CHECKED) else {
                return (bases, false);
            };
            bases.push(basis);
            basis = self.history[place].parent;
        }
        (bases, true)
    }

    /// Checks and records an access through a pointer with this basis.
    pub(crate) fn check(&mut self, basis: u32, place: Place, size: u64, is_write: bool, memory: &Memory) -> Result<()> {
        let object = &memory[place.object];
        let (bases, is_complete) = self.bases(basis);
        if object.is_constant || !is_complete && memory.encoding.mode != Mode::Source {
            return Ok(());
        }
        let check = |allows: ModRef| match is_write {
            true => require(allows.writes(), Rule::ForbiddenWrite),
            false => require(allows.reads(), Rule::ForbiddenRead),
        };
        for &serial in &bases {
            check(self.history[(serial - 1) as usize % HISTORY].allows)?;
        }
        for limit in self.limits.iter().rev().take(MAX_CHECKED).take_while(|limit| object.born_at < limit.started_at) {
            let is_argument = bases.iter().any(|serial| limit.parameters.contains(serial));
            let other = limit.effects.get(MemoryKind::Other) | limit.effects.get(MemoryKind::Errno);
            check(if is_argument { limit.effects.get(MemoryKind::Arg) } else { other })?;
        }
        for &index in object.exclusive.iter().rev().take(MAX_CHECKED) {
            let exclusive = &mut self.exclusive[index as usize];
            let is_based = bases.contains(&exclusive.serial);
            for (page, mask) in page_masks(place.offset, size) {
                let usage = exclusive.pages.entry(page).or_default();
                if self.allows_speculation && !is_write {
                    let written_otherwise = if is_based { usage.through_others } else { usage.through_parameter };
                    require(written_otherwise & mask == 0, Rule::ForbiddenRead)?;
                    continue;
                }
                *if is_based { &mut usage.through_parameter } else { &mut usage.through_others } |= mask;
                usage.written |= if is_write { mask } else { 0 };
                require(usage.through_parameter & usage.through_others & usage.written == 0, Rule::NoAlias)?;
            }
        }
        Ok(())
    }
}

/// The pages that `size` bytes at `offset` touch, each with a mask of its bytes.
pub(super) fn page_masks(offset: u64, size: u64) -> impl Iterator<Item = (u64, u64)> {
    (offset / PAGE_SIZE..(offset + size).div_ceil(PAGE_SIZE)).map(move |page| {
        let below = |at: u64| low_bits(at.saturating_sub(page * PAGE_SIZE).min(PAGE_SIZE) as u32);
        (page, below(offset + size) & !below(offset))
    })
}

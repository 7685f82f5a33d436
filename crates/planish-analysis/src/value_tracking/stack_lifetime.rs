//! Whether two stack slots are live at the same time. Stack coloring may give one address to those that are not.

use planish_ir::{Block, Body, Inst, Intrinsic};
use smallvec::{SmallVec, smallvec};

use super::Facts;

/// How many uses of a slot are searched for its lifetime markers.
const MAX_USES: usize = 256;
const MAX_MARKERS: usize = 16;
/// How many blocks are searched for the marker that last ran.
const MAX_BLOCKS: usize = 64;

impl Facts<'_> {
    /// Whether one of the two `alloca`s is certain to be live whenever the lifetime of the other starts.
    pub(super) fn lifetimes_overlap(&self, one: Inst, other: Inst) -> bool {
        let body = self.body;
        let (Some(one), Some(other)) = (Lifetime::of(body, one), Lifetime::of(body, other)) else { return false };
        one.markers.is_empty() || other.markers.is_empty() || one.covers_starts(&other) || other.covers_starts(&one)
    }
}

struct Lifetime<'a> {
    body: &'a Body,
    markers: SmallVec<[Inst; 4]>,
}

impl<'a> Lifetime<'a> {
    fn of(body: &'a Body, slot: Inst) -> Option<Self> {
        let is_marker =
            |&user: &Inst| matches!(body.intrinsic(user), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END));
        let mut users = body.users(slot);
        let markers: SmallVec<[Inst; 4]> = users.by_ref().take(MAX_USES).filter(is_marker).collect();
        (users.next().is_none() && markers.len() <= MAX_MARKERS).then_some(Self { body, markers })
    }

    fn is_start(&self, marker: Inst) -> bool {
        self.body.intrinsic(marker) == Some(Intrinsic::LIFETIME_START)
    }

    fn covers_starts(&self, inner: &Self) -> bool {
        let mut starts = inner.markers.iter().filter(|&&marker| self.is_start(marker)).peekable();
        starts.peek().is_some() && starts.all(|&start| self.is_live_at(start))
    }

    /// The last marker of `block`, among those before `limit` if there is one.
    fn last_marker(&self, block: Block, limit: Option<Inst>) -> Option<Inst> {
        let body = self.body;
        let is_candidate = |&marker: &Inst| {
            body.block_of(marker) == block && limit.is_none_or(|limit| body.comes_before(marker, limit))
        };
        let later = |one, other| if body.comes_before(one, other) { other } else { one };
        self.markers.iter().copied().filter(is_candidate).reduce(later)
    }

    /// Whether, on every path to `inst`, the marker that last ran is a start.
    fn is_live_at(&self, inst: Inst) -> bool {
        let body = self.body;
        let mut visited: SmallVec<[(Block, Option<Inst>); 8]> = smallvec![(body.block_of(inst), Some(inst))];
        let mut next = 0;
        while let Some(&(block, limit)) = visited.get(next) {
            next += 1;
            match self.last_marker(block, limit) {
                Some(marker) if self.is_start(marker) => continue,
                None if block != body.entry() => {}
                _ => return false,
            }
            for (count, predecessor) in body.predecessors(block).enumerate() {
                if visited.len().max(count) == MAX_BLOCKS {
                    return false;
                }
                if !visited.contains(&(predecessor, None)) {
                    visited.push((predecessor, None));
                }
            }
        }
        true
    }
}

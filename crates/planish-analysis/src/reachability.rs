//! A conservative, constant-time test of whether one instruction can reach another.

use planish_ir::{Aspect, Block, BlockMap, Body, DomTree, Snapshot};

use crate::{Analyses, Analysis};

/// Places blocks in reverse postorder, where only an edge that closes a cycle goes backwards.
#[doc(alias = "isPotentiallyReachable")]
pub struct Reachability {
    /// Unreachable blocks come after all others.
    place: BlockMap<u32>,
    /// For each place that backward edges span, the first place of that run of overlapping spans.
    cycle_start: Vec<Option<u32>>,
    snapshot: Snapshot,
}

impl Analysis for Reachability {
    const NAME: &'static str = "reachability";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        let dom = analyses.get::<DomTree>(body);
        let order = dom.reverse_postorder(body);
        let mut place = BlockMap::filled(body, order.len() as u32);
        for (index, &block) in (0..).zip(order) {
            place[block] = index;
        }

        let mut cycle_start = vec![None; order.len() + 1];
        let (mut lowest_target, mut run_end) = (u32::MAX, order.len());
        for (index, &block) in order.iter().enumerate().rev() {
            lowest_target = body.successors(block).map(|target| place[target]).fold(lowest_target, u32::min);
            if lowest_target as usize >= index {
                cycle_start[index..run_end].fill((lowest_target as usize == index).then_some(lowest_target));
                run_end = index;
            }
        }
        Self { place, cycle_start, snapshot: body.snapshot(Aspect::Cfg) }
    }
}

impl Reachability {
    /// The place of `block` in reverse postorder.
    #[inline]
    #[track_caller]
    pub fn place(&self, body: &Body, block: Block) -> u32 {
        self.snapshot.check(body, "reachability");
        self.place[block]
    }

    /// If `block` may be on a cycle, the earliest [place](Self::place) that it may lead back to.
    #[inline]
    #[track_caller]
    pub fn cycle_start(&self, body: &Body, block: Block) -> Option<u32> {
        self.cycle_start[self.place(body, block) as usize]
    }

    /// Whether the edge from `source` to `target` goes backwards. Every cycle has such an edge.
    #[inline]
    #[track_caller]
    pub fn is_backward(&self, body: &Body, source: Block, target: Block) -> bool {
        self.place(body, target) <= self.place[source]
    }
}

//! Numbers the reachable blocks and instructions, and finds the stretches that a walk may cross in one step.

use std::ops::Range;

use planish_analysis::{Analyses, Loops};
use planish_ir::{Block, BlockMap, Body, Inst};
use smallvec::SmallVec;

/// A stretch of fewer blocks is walked through, which is more precise.
const MIN_STRETCH: u32 = 32;

/// How many blocks and inner stretches the search for the end of a stretch looks at.
const MAX_PARTS: usize = 256;

/// The number of an instruction.
pub(super) type Place = u32;

type Neighbours = SmallVec<[u32; 2]>;

pub(super) struct Layout {
    /// By place.
    pub(super) insts: Vec<Inst>,
    /// The first place of each block, then the end of the last.
    starts: Vec<Place>,
    pub(super) predecessors: Vec<Neighbours>,
    pub(super) successors: Vec<Neighbours>,
    /// Lists of blocks, each joined to the next by a stretch: the blocks numbered between the two, which are entered
    /// only from the first and left only for the second.
    chains: Vec<Vec<u32>>,
    /// By block, if there are enough of them for a stretch.
    chain_of: Vec<Option<u32>>,
}

impl Layout {
    pub(super) fn new(body: &Body, analyses: &Analyses<'_>) -> Self {
        let has_stretches = body.block_count() > MIN_STRETCH as usize;
        let order = reverse_postorder(body, has_stretches.then(|| analyses.get::<Loops>(body)).as_deref());
        let mut numbers = BlockMap::<u32>::new(body);
        (0..).zip(&order).for_each(|(number, &block)| numbers[block] = number);
        let mut layout = Self {
            insts: Vec::with_capacity(body.inst_count()),
            starts: Vec::with_capacity(order.len() + 1),
            predecessors: order.iter().map(|_| Neighbours::new()).collect(),
            successors: Vec::with_capacity(order.len()),
            chains: Vec::new(),
            chain_of: Vec::new(),
        };
        for (number, &block) in (0..).zip(&order) {
            layout.starts.push(layout.insts.len() as Place);
            layout.insts.extend(body.insts(block));
            let mut successors = Neighbours::new();
            for successor in body.successors(block).map(|successor| numbers[successor]) {
                successors.push(successor);
                layout.predecessors[successor as usize].push(number);
            }
            layout.successors.push(successors);
        }
        layout.starts.push(layout.insts.len() as Place);
        if has_stretches {
            layout.link_chains();
        }
        layout
    }

    pub(super) fn inst(&self, place: Place) -> Inst {
        self.insts[place as usize]
    }

    pub(super) fn places(&self, block: u32) -> Range<Place> {
        self.starts[block as usize]..self.starts[block as usize + 1]
    }

    pub(super) fn block_at(&self, place: Place) -> u32 {
        self.starts.partition_point(|&start| start <= place) as u32 - 1
    }

    /// The furthest block that a long stretch leads to from `block`, without passing `obstacle`.
    pub(super) fn leap_forward(&self, block: u32, obstacle: impl FnOnce() -> Option<Place>) -> Option<u32> {
        let chain = &self.chains[(*self.chain_of.get(block as usize)?)? as usize];
        let limit = obstacle().map_or(u32::MAX, |place| self.block_at(place));
        let end = *chain[..chain.partition_point(|&member| member <= limit)].last()?;
        (end > block + MIN_STRETCH).then_some(end)
    }

    /// The mirror image of [`Self::leap_forward`].
    pub(super) fn leap_back(&self, block: u32, obstacle: impl FnOnce() -> Option<Place>) -> Option<u32> {
        let chain = &self.chains[(*self.chain_of.get(block as usize)?)? as usize];
        let limit = obstacle().map_or(0, |place| self.block_at(place));
        let start = *chain.get(chain.partition_point(|&member| member < limit))?;
        (block > start + MIN_STRETCH).then_some(start)
    }

    fn link_chains(&mut self) {
        let bounds = |blocks: &Neighbours| blocks.iter().copied().min().zip(blocks.iter().copied().max());
        let from: Vec<_> = self.predecessors.iter().map(bounds).collect();
        let to: Vec<_> = self.successors.iter().map(bounds).collect();
        let mut ends: Vec<Option<u32>> = vec![None; to.len()];
        for start in (0..to.len() as u32).rev() {
            ends[start as usize] = stretch_end(start, &from, &to, &ends);
        }
        self.chain_of = vec![None; ends.len()];
        for start in 0..ends.len() as u32 {
            let members = std::iter::successors(Some(start), |&block| ends[block as usize]);
            let chain: Vec<u32> = members.take_while(|&block| self.chain_of[block as usize].is_none()).collect();
            if chain.len() > 1 {
                chain.iter().for_each(|&block| self.chain_of[block as usize] = Some(self.chains.len() as u32));
                self.chains.push(chain);
            }
        }
    }
}

/// The least and greatest numbers among some blocks.
type Bounds = Option<(u32, u32)>;

/// The nearest block that a stretch leads to from `start`, given each block's sources, its targets, and the answers
/// for the blocks after `start`.
fn stretch_end(start: u32, from: &[Bounds], to: &[Bounds], ends: &[Option<u32>]) -> Option<u32> {
    let last_target = |block: u32| to[block as usize].filter(|&(first, _)| first > start).map(|(_, last)| last);
    let (mut block, mut least_end) = (start + 1, last_target(start)?);
    for _ in 0..MAX_PARTS {
        let (_, last_source) = (*from.get(block as usize)?).filter(|&(first, _)| first >= start)?;
        least_end = least_end.max(last_source + 1);
        if least_end <= block {
            return Some(block);
        }
        least_end = least_end.max(last_target(block)?);
        block = ends[block as usize].unwrap_or(block + 1);
    }
    None
}

/// Given `loops`, it tries to keep each loop ahead of its exits.
fn reverse_postorder(body: &Body, loops: Option<&Loops>) -> Vec<Block> {
    if body.block_count() == 1 {
        return vec![body.entry()];
    }
    let depth = |block| loops.and_then(|loops| Some(loops.depth(body, loops.loop_of(body, block)?)));
    let (mut order, mut seen) = (Vec::with_capacity(body.block_count()), BlockMap::<bool>::new(body));
    let mut pending = Vec::with_capacity(2 * body.block_count());
    pending.push((body.entry(), false));
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block], true) {
            pending.push((block, true));
            let first = pending.len();
            pending.extend(body.successors(block).map(|successor| (successor, false)));
            if loops.is_some() {
                pending[first..].sort_by_key(|&(successor, _)| std::cmp::Reverse(depth(successor)));
            }
        }
    }
    order.reverse();
    order
}

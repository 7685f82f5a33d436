//! Numbers the reachable blocks and instructions, and finds the single-entry, single-exit (SESE) regions that a
//! walk may cross in one step.

use std::cmp::Reverse;
use std::ops::Range;

use planish_analysis::BlockOrder;
use planish_analysis::{Analyses, Loops};
use planish_ir::{Block, BlockMap, Body, Inst};
use smallvec::SmallVec;

/// A region of fewer blocks is walked through, which is more precise.
const MIN_REGION_BLOCKS: u32 = 32;

/// How many blocks and inner regions the search for the end of a region looks at.
const MAX_PARTS: usize = 256;

/// An instruction's position in reverse postorder.
pub(super) type Place = u32;

type Neighbours = SmallVec<[u32; 2]>;

pub(super) struct Numbering {
    /// By place.
    pub(super) insts: Vec<Inst>,
    /// The first place of each block, then the end of the last.
    starts: Vec<Place>,
    pub(super) predecessors: Vec<Neighbours>,
    pub(super) successors: Vec<Neighbours>,
    /// Lists of blocks, each joined to the next by a region: the blocks numbered between the two, which are entered
    /// only from the first and left only for the second.
    chains: Vec<Vec<u32>>,
    /// By block, if there are enough of them for a region.
    chain_of: Vec<Option<u32>>,
}

impl Numbering {
    pub(super) fn new(body: &Body, analyses: &Analyses<'_>) -> Self {
        let has_regions = body.block_count() > MIN_REGION_BLOCKS as usize;
        let order = reverse_postorder(body, has_regions.then(|| analyses.get::<Loops>(body)).as_deref());
        let mut numbers = BlockMap::<u32>::new(body);
        for (number, &block) in (0..).zip(&order) {
            numbers[block] = number;
        }
        let mut numbering = Self {
            insts: Vec::with_capacity(body.inst_count()),
            starts: Vec::with_capacity(order.len() + 1),
            predecessors: order.iter().map(|_| Neighbours::new()).collect(),
            successors: Vec::with_capacity(order.len()),
            chains: Vec::new(),
            chain_of: Vec::new(),
        };
        for (number, &block) in (0..).zip(&order) {
            numbering.starts.push(numbering.insts.len() as Place);
            numbering.insts.extend(body.insts(block));
            let mut successors = Neighbours::new();
            for successor in body.successors(block).map(|successor| numbers[successor]) {
                successors.push(successor);
                numbering.predecessors[successor as usize].push(number);
            }
            numbering.successors.push(successors);
        }
        numbering.starts.push(numbering.insts.len() as Place);
        if has_regions {
            numbering.link_chains();
        }
        numbering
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

    /// The furthest block that a long region leads to from `block`, without passing `obstacle`.
    pub(super) fn skip_forward(&self, block: u32, obstacle: impl FnOnce() -> Option<Place>) -> Option<u32> {
        let chain = &self.chains[(*self.chain_of.get(block as usize)?)? as usize];
        let limit = obstacle().map_or(u32::MAX, |place| self.block_at(place));
        let end = *chain[..chain.partition_point(|&member| member <= limit)].last()?;
        (end > block + MIN_REGION_BLOCKS).then_some(end)
    }

    /// The mirror image of [`Self::skip_forward`].
    pub(super) fn skip_back(&self, block: u32, obstacle: impl FnOnce() -> Option<Place>) -> Option<u32> {
        let chain = &self.chains[(*self.chain_of.get(block as usize)?)? as usize];
        let limit = obstacle().map_or(0, |place| self.block_at(place));
        let start = *chain.get(chain.partition_point(|&member| member < limit))?;
        (block > start + MIN_REGION_BLOCKS).then_some(start)
    }

    fn link_chains(&mut self) {
        let bounds = |blocks: &Neighbours| blocks.iter().copied().min().zip(blocks.iter().copied().max());
        let from: Vec<_> = self.predecessors.iter().map(bounds).collect();
        let to: Vec<_> = self.successors.iter().map(bounds).collect();
        let mut ends: Vec<Option<u32>> = vec![None; to.len()];
        for start in (0..to.len() as u32).rev() {
            ends[start as usize] = region_exit(start, &from, &to, &ends);
        }
        self.chain_of = vec![None; ends.len()];
        for start in 0..ends.len() as u32 {
            let members = std::iter::successors(Some(start), |&block| ends[block as usize]);
            let chain: Vec<u32> = members.take_while(|&block| self.chain_of[block as usize].is_none()).collect();
            if chain.len() > 1 {
                for &block in &chain {
                    self.chain_of[block as usize] = Some(self.chains.len() as u32);
                }
                self.chains.push(chain);
            }
        }
    }
}

/// The least and greatest numbers among some blocks.
type Bounds = Option<(u32, u32)>;

/// The nearest block that a region leads to from `start`, given each block's sources, its targets, and the answers
/// for the blocks after `start`.
fn region_exit(start: u32, from: &[Bounds], to: &[Bounds], ends: &[Option<u32>]) -> Option<u32> {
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
    let Some(loops) = loops else { return BlockOrder::new(body).reverse_postorder };
    let deepest_first = |block| {
        let mut successors: SmallVec<[Block; 2]> = body.successors(block).collect();
        successors.sort_by_key(|&next| Reverse(loops.loop_of(body, next).map(|around| loops.depth(body, around))));
        successors.into_iter()
    };
    BlockOrder::with_successors(body, deepest_first).reverse_postorder
}

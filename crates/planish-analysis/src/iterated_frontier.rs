//! Iterated dominance frontiers, at a cost that follows the answer and not the function.
//!
//! The frontier of a block is where the edges lead that start in its subtree and end no deeper than it. With the
//! edges sorted by their source's place in preorder, that is a range, which a tree of minimum depths searches.
//! Stored frontiers would be quadratic in size on a ladder of `goto`s, and a walk for each variable would be
//! quadratic in time.

use planish_ir::{Block, BlockMap, Body, DomTree};

const TAKEN: u32 = u32::MAX;

/// Finds the iterated dominance frontiers of many sets of blocks, in one CFG.
#[doc(alias("IDFCalculator", "IteratedDominanceFrontier"))]
pub struct FrontierFinder {
    /// The targets of the edges that are not in the dominator tree, by source in preorder.
    targets: Vec<Block>,
    /// For each place in preorder, where its edges start in `targets`.
    first_edge: Vec<u32>,
    /// A binary heap layout whose leaves are the least depth of a block that needs each edge, and whose other nodes
    /// are minima.
    min_depth: Vec<u32>,
    is_found: BlockMap<bool>,
}

impl FrontierFinder {
    /// Indexes the edges of `body`, in linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: &DomTree) -> Self {
        let (mut targets, mut depths, mut first_edge) = (Vec::new(), Vec::new(), vec![0]);
        // The places of the current block's dominators, and for each target that of its latest source.
        let (mut dominators, mut latest_source) = (Vec::new(), BlockMap::<Option<u32>>::new(body));
        let root_depth = dom.depth(body, body.entry());
        for (place, &block) in (0..).zip(dom.preorder(body)) {
            dominators.truncate((dom.depth(body, block) - root_depth) as usize);
            dominators.push(place);
            for target in body.successors(block).filter(|&target| dom.idom(body, target) != Some(block)) {
                // A block that also dominates the previous source finds the target by that edge.
                let previous = latest_source[target].replace(place);
                let shared = previous.map_or(0, |previous| dominators.partition_point(|&above| above <= previous));
                targets.push(target);
                depths.push(dom.depth(body, target).max(root_depth + shared as u32));
            }
            first_edge.push(targets.len() as u32);
        }
        let mut min_depth = vec![TAKEN; targets.len()];
        min_depth.extend(depths);
        for node in (1..targets.len()).rev() {
            min_depth[node] = min_depth[2 * node].min(min_depth[2 * node + 1]);
        }
        Self { targets, first_edge, min_depth, is_found: BlockMap::new(body) }
    }

    /// Where values defined in `blocks` meet: the blocks that need a phi. `dom` is the tree given to [`Self::new`].
    #[track_caller]
    pub fn iterated(&mut self, body: &Body, dom: &DomTree, blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
        self.iterated_below(body, dom, blocks, 0)
    }

    /// Those of the [iterated frontier](Self::iterated) that are at least `min_depth` deep in the tree. No frontier is
    /// deeper than its block, so the rest cost nothing.
    pub fn iterated_below(
        &mut self,
        body: &Body,
        dom: &DomTree,
        blocks: impl IntoIterator<Item = Block>,
        min_depth: u32,
    ) -> Vec<Block> {
        let mut pending: Vec<Block> = blocks.into_iter().collect();
        let (mut frontier, mut taken, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(block) = pending.pop() {
            let (subtree, depth) = (dom.by_index(body).subtree(block.index() as u32), dom.depth(body, block));
            self.cover(self.first_edge[subtree.start] as usize, self.first_edge[subtree.end] as usize, &mut nodes);
            while let Some(node) = nodes.pop() {
                if self.min_depth[node] > depth {
                    continue;
                }
                let Some(edge) = node.checked_sub(self.targets.len()) else {
                    nodes.extend([2 * node, 2 * node + 1]);
                    continue;
                };
                // Taking the edge out means that no later block finds it again.
                taken.push((node, self.min_depth[node]));
                self.set_leaf(node, TAKEN);
                let target = self.targets[edge];
                if dom.depth(body, target) >= min_depth && !std::mem::replace(&mut self.is_found[target], true) {
                    frontier.push(target);
                    pending.push(target);
                }
            }
        }
        for (leaf, depth) in taken {
            self.set_leaf(leaf, depth);
        }
        for &block in &frontier {
            self.is_found[block] = false;
        }
        frontier
    }

    /// Adds the fewest nodes whose leaves are exactly the edges `start..end`.
    fn cover(&self, start: usize, end: usize, nodes: &mut Vec<usize>) {
        let (mut low, mut high) = (start + self.targets.len(), end + self.targets.len());
        while low < high {
            nodes.extend((low % 2 == 1).then_some(low));
            nodes.extend((high % 2 == 1).then_some(high - 1));
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    fn set_leaf(&mut self, mut node: usize, mut depth: u32) {
        while std::mem::replace(&mut self.min_depth[node], depth) != depth && node > 1 {
            depth = depth.min(self.min_depth[node ^ 1]);
            node /= 2;
        }
    }
}

//! Updating phis for many redirected edges at once. One edge at a time would be quadratic at a large join.

use planish_ir::{Block, BlockMap, Body, Inst, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// For pairs of blocks, the edges that have taken the place of all those from the one to the other.
#[derive(Default)]
pub struct PhiUpdates {
    sources: FxHashMap<(Block, Block), Sources>,
    targets: Vec<Block>,
}

#[derive(Default)]
struct Sources {
    blocks: SmallVec<[Block; 2]>,
    is_last: bool,
}

impl PhiUpdates {
    fn entry(&mut self, from: Block, to: Block) -> &mut Sources {
        self.targets.push(to);
        self.sources.entry((from, to)).or_default()
    }

    /// Notes that the edges from `from` to `to` are gone.
    pub fn remove(&mut self, from: Block, to: Block) {
        self.entry(from, to);
    }

    /// Notes that they are gone, and that an edge from `source` is among those that replace them.
    pub fn replace(&mut self, from: Block, to: Block, source: Block) {
        self.entry(from, to).blocks.push(source);
    }

    /// Lists the inputs for their replacements at the end of each phi, rather than where the old ones were.
    pub fn list_last(&mut self, from: Block, to: Block) {
        self.entry(from, to).is_last = true;
    }

    /// Rewrites the phis.
    pub fn apply(self, body: &mut Body) {
        let mut is_done = BlockMap::<bool>::new(body);
        for target in self.targets.iter().copied().filter(|&target| !std::mem::replace(&mut is_done[target], true)) {
            for phi in body.phis(target).collect::<Vec<Inst>>() {
                let (mut inputs, mut seen) = (Vec::<(bool, Value, Block)>::new(), FxHashSet::default());
                for (value, from) in body.incoming(phi) {
                    match self.sources.get(&(from, target)) {
                        None => inputs.push((false, value, from)),
                        Some(new) if seen.insert(from) => {
                            inputs.extend(new.blocks.iter().map(|&source| (new.is_last, value, source)));
                        }
                        Some(_) => {}
                    }
                }
                inputs.sort_by_key(|&(is_last, ..)| is_last);
                body.retain_incoming(phi, |_, _| false);
                for (_, value, from) in inputs {
                    body.add_incoming(phi, value, from);
                }
            }
        }
    }
}

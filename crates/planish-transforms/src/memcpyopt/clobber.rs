//! Searching backwards, along every path, for what last wrote some bytes.

use planish_analysis::Region;
use planish_ir::{Block, Body, Inst};
use smallvec::{SmallVec, smallvec};

use super::{MemCpyOpt, starts_lifetime};

/// How many instructions and how many blocks one search looks at.
const MAX_INSTRUCTIONS: usize = 200;
const MAX_BLOCKS: usize = 32;

impl MemCpyOpt<'_> {
    /// The one instruction before `inst` that may last have written `region`, or that allocates it.
    pub(super) fn last_clobber(&mut self, body: &Body, inst: Inst, region: Region) -> Option<Inst> {
        let root = self.aliasing.object(region).root;
        self.search_back(body, inst, |pass, earlier| {
            starts_lifetime(body, earlier, root) || pass.aliasing.effect(body, earlier, region).writes()
        })
    }

    /// Whether `region` may be read just before `last` rather than at `first`.
    pub(super) fn may_delay_read(&mut self, body: &Body, first: Inst, last: Inst, region: Region) -> bool {
        let found = self.search_back(body, last, |pass, inst| {
            inst == first
                || pass.aliasing.effect(body, inst, region).writes()
                || pass.aliasing.may_release(body, inst, region)
        });
        found == Some(first)
    }

    /// The instruction at which every path back from `start` first `stops`, if that is one and the same. No path may
    /// go round a loop, where an address could have had another value.
    pub(super) fn search_back(
        &mut self,
        body: &Body,
        start: Inst,
        mut stops: impl FnMut(&mut Self, Inst) -> bool,
    ) -> Option<Inst> {
        let mut reached: SmallVec<[Block; 8]> = smallvec![body.block_of(start)];
        let (mut found, mut budget, mut done) = (None, MAX_INSTRUCTIONS, 0);
        'blocks: while let Some(&block) = reached.get(done) {
            let last = if done == 0 { body.prev_inst(start) } else { body.last_inst(block) };
            done += 1;
            for inst in std::iter::successors(last, |&inst| body.prev_inst(inst)) {
                budget = budget.checked_sub(1)?;
                if stops(self, inst) {
                    found.replace(inst).is_none().then_some(())?;
                    continue 'blocks;
                }
            }
            body.predecessors(block).next()?;
            for predecessor in body.predecessors(block).filter(|&it| self.dom.is_reachable(body, it)) {
                budget = budget.checked_sub(1)?;
                if self.order.is_backward(body, predecessor, block) || reached.len() == MAX_BLOCKS {
                    return None;
                }
                if !reached.contains(&predecessor) {
                    reached.push(predecessor);
                }
            }
        }
        found
    }
}

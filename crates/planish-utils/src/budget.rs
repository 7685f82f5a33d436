//! Keeps a pass linear although some of its steps are not: changing one edge rewrites whole phis, however wide.

use planish_ir::{Block, Body};
use smallvec::SmallVec;

/// A step that costs no more than this is always allowed.
const FREE: usize = 256;
/// The allowance for each instruction of the function. To spend it all takes less time than the rest of `-O2`.
const PER_INSTRUCTION: usize = 128;
/// The allowance of the smallest function: enough to change each edge into a phi of a thousand inputs a few times.
const BASE: usize = 1 << 22;

/// What a pass over the function costs for each block.
const PER_BLOCK_IN_ROUND: usize = 8;

/// What is left for costly steps, in operands visited. A pass declines the steps that it cannot afford.
pub struct Budget(usize);

impl Budget {
    /// The allowance for one run of a pass over `body`.
    pub fn new(body: &Body) -> Self {
        Self(BASE + PER_INSTRUCTION * body.inst_count())
    }

    /// Pays for a step, if it can.
    pub fn spend(&mut self, cost: usize) -> Option<()> {
        if cost > FREE {
            self.0 = self.0.checked_sub(cost)?;
        }
        Some(())
    }

    /// Pays for one more pass over all the blocks. It is never free, so every repetition ends.
    pub fn spend_on_round(&mut self, body: &Body) -> Option<()> {
        self.spend(FREE + PER_BLOCK_IN_ROUND * body.block_count())
    }

    /// Pays for changing the edges that leave `block`.
    pub fn spend_on_successors(&mut self, body: &Body, block: Block) -> Option<()> {
        let cost = |successor| 1 + phi_input_count(body, successor);
        match body.successors(block) {
            successors if successors.len() <= 2 => self.spend(successors.map(cost).sum()),
            successors => self.spend(unique_blocks(successors).into_iter().map(cost).sum()),
        }
    }
}

/// The number of inputs of all the phis of `block`.
pub fn phi_input_count(body: &Body, block: Block) -> usize {
    body.phis(block).map(|phi| body.operands(phi).len() / 2).sum()
}

/// Each of `blocks` once, in order of creation.
pub fn unique_blocks(blocks: impl Iterator<Item = Block>) -> SmallVec<[Block; 4]> {
    let mut blocks: SmallVec<[Block; 4]> = blocks.collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

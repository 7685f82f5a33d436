//! The reachable blocks in reverse postorder, found without a dominator tree.

use planish_ir::{Block, BlockMap, Body};

/// One depth-first search from the entry. It is a plain record, which later edits do not update.
#[doc(alias("ReversePostOrderTraversal", "RPOT"))]
pub struct BlockOrder {
    /// The reachable blocks, each before its successors except along a cycle.
    pub reverse_postorder: Vec<Block>,
    /// Whether an edge closes a cycle at the block.
    pub is_loop_header: BlockMap<bool>,
    visits: BlockMap<Visit>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    Never,
    Open,
    Done,
}

impl BlockOrder {
    /// Searches `body`.
    pub fn new(body: &Body) -> Self {
        Self::with_successors(body, |block| body.successors(block))
    }

    /// Searches `body`, with each block's successors in the given order. Earlier ones tend to come first in the result.
    pub fn with_successors<I: DoubleEndedIterator<Item = Block>>(
        body: &Body,
        successors_of: impl Fn(Block) -> I,
    ) -> Self {
        let (mut visits, mut is_loop_header) = (BlockMap::new(body), BlockMap::new(body));
        let mut order = Vec::with_capacity(body.block_count());
        // Each block with the state that it goes to next. An open one lies below the successors that it has yet to try.
        let mut stack = Vec::with_capacity(body.block_count());
        stack.push((body.entry(), Visit::Open));
        while let Some((block, visit)) = stack.pop() {
            if visit == Visit::Done {
                visits[block] = Visit::Done;
                order.push(block);
            } else if visits[block] == Visit::Never {
                visits[block] = Visit::Open;
                stack.push((block, Visit::Done));
                for next in successors_of(block) {
                    match visits[next] {
                        Visit::Never => stack.push((next, Visit::Open)),
                        Visit::Open => is_loop_header[next] = true,
                        Visit::Done => {}
                    }
                }
            }
        }
        order.reverse();
        Self { reverse_postorder: order, is_loop_header, visits }
    }

    /// Whether some block that can run can run twice.
    pub fn has_cycle(&self) -> bool {
        self.reverse_postorder.iter().any(|&block| self.is_loop_header[block])
    }

    /// The blocks of `body` that the search did not reach.
    #[track_caller]
    pub fn unreachable(&self, body: &Body) -> Vec<Block> {
        if self.reverse_postorder.len() == body.block_count() {
            return Vec::new();
        }
        body.blocks().filter(|&block| self.visits[block] == Visit::Never).collect()
    }
}

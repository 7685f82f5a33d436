//! The edges that branches on constants do not take. `gvn` keeps the CFG as it is, but ignores what comes along those.
//!
//! One decided branch often decides the next, as when a short string is appended to again and again.

use planish_ir::{Block, BlockMap, Body, DomTree, Inst, Op, Value, explain};
use planish_utils::target_for;
use smallvec::SmallVec;

/// A block with more ways in is taken to be live.
const MAX_PREDECESSORS: usize = 16;

#[derive(Clone, Copy, Default)]
enum Exit {
    #[default]
    Any,
    Only(Block),
    Never,
}

#[derive(Default)]
#[doc(alias = "DeadBlocks")]
pub(super) struct DeadEdges {
    /// Made once there is a dead edge.
    exits: Option<BlockMap<Exit>>,
}

impl DeadEdges {
    #[inline]
    pub(super) fn is_dead(&self, from: Block, to: Block) -> bool {
        self.exits.as_ref().is_some_and(|exits| match exits[from] {
            Exit::Any => false,
            Exit::Only(target) => target != to,
            Exit::Never => true,
        })
    }

    /// Whether `block` can run, going by the blocks before it. If so, its phis get poison along the dead edges.
    pub(super) fn enter(&mut self, body: &mut Body, dom: &DomTree, block: Block) -> bool {
        if self.exits.is_none() || body.uses(block).nth(MAX_PREDECESSORS).is_some() {
            return true;
        }
        if !body.predecessors(block).any(|from| self.is_dead(from, block)) {
            return true;
        }
        if body.predecessors(block).all(|from| self.is_dead(from, block) || dom.dominates(body, block, from)) {
            self.set(body, block, Exit::Never);
            return false;
        }
        for phi in body.phis(block).collect::<SmallVec<[Inst; 4]>>() {
            explain!(body, phi, "gets poison along the edges that decided branches do not take");
            let poison = Value::from(body.cx().poison(body.ty(phi)));
            let count = body.incoming(phi).len();
            for index in 0..count {
                if body.operand(phi, 2 * index + 1).as_block().is_some_and(|from| self.is_dead(from, block)) {
                    body.set_operand(phi, 2 * index, poison);
                }
            }
        }
        true
    }

    /// Notes where `block` goes, if its branch is decided.
    pub(super) fn leave(&mut self, body: &Body, block: Block) {
        let branch = body.terminator(block);
        if matches!(body.op(branch), Op::CondBr | Op::Switch)
            && body.as_int(body.operand(branch, 0)).is_some()
            && let Some(target) = target_for(body, branch, body.operand(branch, 0))
        {
            self.set(body, block, Exit::Only(target));
        }
    }

    fn set(&mut self, body: &Body, block: Block, exit: Exit) {
        self.exits.get_or_insert_with(|| BlockMap::new(body))[block] = exit;
    }
}

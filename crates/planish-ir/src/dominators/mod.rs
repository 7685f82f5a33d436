//! Dominance, on which the validity of SSA rests.

mod tree;

pub use tree::Dominators;

use crate::{Aspect, Block, Body, Inst, Op, Snapshot, Use, Value};

/// The dominator tree of a body. Every query takes the body, and panics if its CFG has changed since.
///
/// As in LLVM, an unreachable block is dominated by every block, and dominates no reachable one.
///
/// ```
/// use planish::ir::DomTree;
///
/// let text = "
///     define void @f(i1 %c) {
///     entry:
///       br i1 %c, label %then, label %join
///     then:
///       br label %join
///     join:
///       ret void
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [entry, then, join] = body.blocks().collect::<Vec<_>>()[..] else { unreachable!() };
/// let dom = DomTree::new(body); // in a function pass, `cx.analysis::<DomTree>(body)`
///
/// assert!(dom.dominates(body, entry, join) && !dom.dominates(body, then, join));
/// assert_eq!(dom.idom(body, join), Some(entry));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "DominatorTree")]
#[derive(Clone, Debug)]
pub struct DomTree {
    tree: Dominators,
    preorder: Vec<Block>,
    reverse_postorder: Vec<Block>,
    snapshot: Snapshot,
}

impl DomTree {
    /// Builds the tree, in near-linear time.
    #[track_caller]
    pub fn new(body: &Body) -> Self {
        let successors = |node| body.successors(body.block_handle(node)).map(|block| block.index() as u32);
        let tree = Dominators::new(body.block_capacity(), body.entry().index() as u32, successors);
        let blocks = |nodes: &[u32]| nodes.iter().map(|&node| body.block_handle(node)).collect();
        let (preorder, reverse_postorder) = (blocks(tree.preorder()), blocks(tree.reverse_postorder()));
        Self { tree, preorder, reverse_postorder, snapshot: body.snapshot(Aspect::Cfg) }
    }

    /// The tree over [`Block::index`], for an algorithm that makes many queries and no edits.
    #[inline]
    #[track_caller]
    pub fn by_index(&self, body: &Body) -> &Dominators {
        self.snapshot.check(body, "dominator tree");
        &self.tree
    }

    /// Whether the CFG is still the one that the tree was built from.
    pub fn is_current(&self, body: &Body) -> bool {
        self.snapshot.is_current(body)
    }

    /// Whether the entry reaches `block`.
    #[doc(alias = "isReachableFromEntry")]
    #[inline]
    #[track_caller]
    pub fn is_reachable(&self, body: &Body, block: Block) -> bool {
        self.by_index(body).is_reachable(node(body, block))
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    #[doc(alias = "getIDom")]
    #[inline]
    #[track_caller]
    pub fn idom(&self, body: &Body, block: Block) -> Option<Block> {
        self.by_index(body).parent(node(body, block)).map(|parent| body.block_handle(parent))
    }

    /// The number of strict dominators of `block`.
    #[doc(alias = "getLevel")]
    #[inline]
    #[track_caller]
    pub fn depth(&self, body: &Body, block: Block) -> u32 {
        self.by_index(body).depth(node(body, block))
    }

    /// The blocks that `block` immediately dominates.
    #[track_caller]
    pub fn children<'a>(&'a self, body: &'a Body, block: Block) -> impl Iterator<Item = Block> + Clone + 'a {
        self.by_index(body).children(node(body, block)).map(|child| body.block_handle(child))
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    #[track_caller]
    pub fn preorder(&self, body: &Body) -> &[Block] {
        self.by_index(body);
        &self.preorder
    }

    /// `block` and all that it dominates, as a run of [`Self::preorder`]; none if it is unreachable.
    #[track_caller]
    pub fn subtree(&self, body: &Body, block: Block) -> &[Block] {
        &self.preorder[self.by_index(body).subtree(node(body, block))]
    }

    /// The reachable blocks, each before its successors, apart from edges that close a cycle.
    #[track_caller]
    pub fn reverse_postorder(&self, body: &Body) -> &[Block] {
        self.by_index(body);
        &self.reverse_postorder
    }

    /// Whether every path from the entry to `below` passes `above`. A block dominates itself.
    #[inline]
    #[track_caller]
    pub fn dominates(&self, body: &Body, above: Block, below: Block) -> bool {
        self.by_index(body).dominates(node(body, above), node(body, below))
    }

    /// Whether every path from the entry to `below` takes the one edge from `from` to `to`.
    /// False if there are two such edges.
    #[track_caller]
    pub fn edge_dominates(&self, body: &Body, (from, to): (Block, Block), below: Block) -> bool {
        let mut entries = body.predecessors(to).filter(|&source| source == from || !self.dominates(body, to, source));
        self.dominates(body, to, below) && entries.next() == Some(from) && entries.next().is_none()
    }

    /// Whether `definition` can be used throughout `block`, which is not its own.
    #[inline]
    #[track_caller]
    fn reaches_block(&self, body: &Body, definition: Inst, block: Block) -> bool {
        let home = body.block_of(definition);
        match normal_target(body, definition) {
            Some(target) => self.edge_dominates(body, (home, target), block),
            None => self.dominates(body, home, block),
        }
    }

    /// Whether `value` can be used just before `inst`.
    #[inline]
    #[track_caller]
    pub fn dominates_inst(&self, body: &Body, value: impl Into<Value>, inst: Inst) -> bool {
        let Some(definition) = value.into().as_inst() else { return true };
        let block = body.block_of(inst);
        if !self.is_reachable(body, block) {
            true
        } else if body.block_of(definition) == block {
            body.comes_before(definition, inst)
        } else {
            self.reaches_block(body, definition, block)
        }
    }

    /// Whether `value` may be the operand `operand`. A phi needs it only on the edge that it arrives by.
    #[inline]
    #[track_caller]
    pub fn dominates_use(&self, body: &Body, value: impl Into<Value>, operand: Use) -> bool {
        let Some(definition) = value.into().as_inst() else { return true };
        if !body.op(operand.user).is_phi() {
            return self.dominates_inst(body, definition, operand.user);
        }
        let source = body.block_of_use(operand);
        if !self.is_reachable(body, source) {
            true
        } else if body.block_of(definition) == source {
            normal_target(body, definition).is_none_or(|target| target == body.block_of(operand.user))
        } else {
            self.reaches_block(body, definition, source)
        }
    }
}

#[inline]
#[track_caller]
fn node(body: &Body, block: Block) -> u32 {
    body.check_block(block) as u32
}

/// For an `invoke`, whose result exists only on its normal edge, where that edge leads.
#[inline]
fn normal_target(body: &Body, definition: Inst) -> Option<Block> {
    matches!(body.op(definition), Op::Invoke(_)).then(|| body.targets(definition).next())?
}

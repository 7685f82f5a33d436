//! Nearest common ancestors in a dominator tree, in constant time.

use std::rc::Rc;

use planish_ir::{Aspect, Block, Body, DomTree, Dominators};

use super::range_min::RangeMin;
use crate::{Analyses, Analysis};

/// For each place in a tree's preorder, the place of its parent. After one node and up to another, the least of
/// these is their nearest common ancestor.
#[derive(Clone, Debug)]
pub(super) struct Ancestors(RangeMin);

/// The place of a reachable node in the tree's preorder.
pub(super) fn place(tree: &Dominators, node: u32) -> u32 {
    tree.subtree(node).start as u32
}

impl Ancestors {
    pub fn new(tree: &Dominators) -> Self {
        let parents = tree.preorder().iter().map(|&node| tree.parent(node).map_or(0, |parent| place(tree, parent)));
        Self(RangeMin::new(parents.collect()))
    }

    /// The nearest common ancestor, with all three nodes given by their places.
    pub fn common(&self, left: u32, right: u32) -> u32 {
        if left == right { left } else { self.0.min(left.min(right) as usize + 1..left.max(right) as usize + 1).1 }
    }
}

/// Nearest common dominators. They are apart from [`DomTree`] so that only their users pay for the index.
pub struct CommonDominators {
    dom: Rc<DomTree>,
    ancestors: Ancestors,
}

impl Analysis for CommonDominators {
    const NAME: &'static str = "common-dominators";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, analyses.get(body))
    }
}

impl CommonDominators {
    /// Indexes `dom`, in linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: Rc<DomTree>) -> Self {
        Self { ancestors: Ancestors::new(dom.by_index(body)), dom }
    }

    /// The deepest block that dominates both, in constant time; `None` if either is unreachable.
    #[doc(alias = "findNearestCommonDominator")]
    #[track_caller]
    pub fn nearest(&self, body: &Body, left: Block, right: Block) -> Option<Block> {
        let tree = self.dom.by_index(body);
        let is_reachable = self.dom.is_reachable(body, left) && self.dom.is_reachable(body, right);
        let [left, right] = [left, right].map(|block| place(tree, block.index() as u32));
        is_reachable.then_some(self.dom.preorder(body)[self.ancestors.common(left, right) as usize])
    }
}

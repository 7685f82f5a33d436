//! Dominance frontiers and control dependence, in linear space even when the relation is quadratic.
//!
//! An edge is in the frontier of the nodes on one upward path of the tree. So both are kept as a set of paths.

use std::rc::Rc;

use planish_ir::{Aspect, Block, Body, DomTree, Dominators};

use super::PostDomTree;
use super::common_dominators::{Ancestors, place};
use super::graph::Lists;
use super::range_min::RangeMin;
use crate::{Analyses, Analysis};

/// Labelled paths that lead up a tree, from a bottom node to just below a top one.
struct Paths<T> {
    /// By the place of the bottom in preorder: the place of the top, and the label.
    paths: Lists<(u32, T)>,
    tops: RangeMin,
}

impl<T: Copy> Paths<T> {
    fn new(tree: &Dominators, paths: &[(u32, (u32, T))]) -> Self {
        let paths = Lists::group(tree.preorder().len(), paths.iter().copied());
        Self { tops: RangeMin::new(paths.items().iter().map(|&(top, _)| top).collect()), paths }
    }

    /// The labels of the paths through `node`, in constant time for each: they start in its subtree and leave it.
    fn through(&self, tree: &Dominators, node: u32) -> Vec<T> {
        let subtree = tree.subtree(node);
        let (mut found, mut ranges) = (Vec::new(), vec![self.paths.span(subtree.clone())]);
        while let Some(range) = ranges.pop() {
            if !range.is_empty()
                && let (at, top) = self.tops.min(range.clone())
                && (top as usize) < subtree.start
            {
                found.push(self.paths.items()[at].1);
                ranges.extend([at + 1..range.end, range.start..at]);
            }
        }
        found
    }
}

/// The dominance frontier of each block. For iterated frontiers, see [`FrontierFinder`](crate::FrontierFinder).
///
/// ```
/// use planish::analysis::{Analyses, Frontiers};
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
/// let frontiers = Analyses::new(&module).get::<Frontiers>(body);
///
/// // A variable that is set in `then` needs a phi in `join`.
/// assert_eq!(frontiers.of(body, then), [join]);
/// assert_eq!(frontiers.of(body, entry), []);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "DominanceFrontier")]
pub struct Frontiers {
    dom: Rc<DomTree>,
    paths: Paths<Block>,
}

impl Analysis for Frontiers {
    const NAME: &'static str = "domfrontier";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, analyses.get(body))
    }
}

impl Frontiers {
    /// Indexes the edges, in linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: Rc<DomTree>) -> Self {
        let tree = dom.by_index(body);
        let ancestors = Ancestors::new(tree);
        // A path stops where it meets the last one with the same target, so that no block is reported twice.
        let (mut last_source, mut paths) = (vec![None; body.block_capacity()], Vec::new());
        for (source, &block) in (0..).zip(dom.preorder(body)) {
            for target in body.successors(block) {
                let top = match last_source[target.index()].replace(source) {
                    Some(last) => ancestors.common(last, source),
                    None => tree.parent(target.index() as u32).map_or(0, |idom| place(tree, idom)),
                };
                paths.extend((top != source).then_some((source, (top, target))));
            }
        }
        Self { paths: Paths::new(tree, &paths), dom }
    }

    /// The blocks that `block` does not strictly dominate, though it dominates a reachable predecessor of each.
    /// The time is in proportion to their number.
    #[track_caller]
    pub fn of(&self, body: &Body, block: Block) -> Vec<Block> {
        if !self.dom.is_reachable(body, block) {
            return Vec::new();
        }
        self.paths.through(self.dom.by_index(body), block.index() as u32)
    }
}

/// An edge of the CFG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The block that it leaves.
    pub from: Block,
    /// Its place among that block's successors.
    pub index: u32,
    /// The block that it leads to.
    pub to: Block,
}

impl Edge {
    /// The edges that leave `from`.
    #[track_caller]
    pub fn leaving(body: &Body, from: Block) -> impl Iterator<Item = Self> + Clone + '_ {
        (0..).zip(body.successors(from)).map(move |(index, to)| Self { from, index, to })
    }
}

/// Which edges decide whether a block runs. A block depends on an edge if it post-dominates the edge's target and
/// does not strictly post-dominate its source.
///
/// ```
/// use planish::analysis::{Analyses, ControlDependence};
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
/// let control = Analyses::new(&module).get::<ControlDependence>(body);
///
/// let [edge] = control.controllers(body, then)[..] else { unreachable!() };
/// assert_eq!((edge.from, edge.to), (entry, then));
/// assert!(control.controllers(body, join).is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ControlDependence {
    post: Rc<PostDomTree>,
    paths: Paths<Edge>,
}

impl Analysis for ControlDependence {
    const NAME: &'static str = "control-dependence";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, analyses.get(body))
    }
}

impl ControlDependence {
    /// Indexes the edges, in linear time.
    #[track_caller]
    pub fn new(body: &Body, post: Rc<PostDomTree>) -> Self {
        let mut paths = Vec::new();
        for edge in body.blocks().flat_map(|block| Edge::leaving(body, block)) {
            let bottom = place(&post.tree, post.node(body, Some(edge.to)));
            let top = place(&post.tree, post.node(body, post.ipdom(body, edge.from)));
            paths.extend((top != bottom).then_some((bottom, (top, edge))));
        }
        Self { paths: Paths::new(&post.tree, &paths), post }
    }

    /// Whether `block` depends on `edge`, in constant time.
    #[track_caller]
    pub fn depends_on(&self, body: &Body, block: Block, edge: Edge) -> bool {
        self.post.post_dominates(body, block, edge.to)
            && (block == edge.from || !self.post.post_dominates(body, block, edge.from))
    }

    /// The edges that `block` depends on. The time is in proportion to their number.
    #[track_caller]
    pub fn controllers(&self, body: &Body, block: Block) -> Vec<Edge> {
        self.paths.through(&self.post.tree, self.post.node(body, Some(block)))
    }

    /// The blocks that depend on `edge`, in the order that they run.
    #[track_caller]
    pub fn dependents<'a>(&'a self, body: &'a Body, edge: Edge) -> impl Iterator<Item = Block> + 'a {
        let end = self.post.ipdom(body, edge.from);
        std::iter::successors(Some(edge.to), |&block| self.post.ipdom(body, block))
            .take_while(move |&block| Some(block) != end)
    }
}

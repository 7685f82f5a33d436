//! A dominator tree that follows the CFG as edges come and go.
//!
//! An insertion uses the depth-based search of Georgiadis, Italiano, Laura and Santaroni. A deletion can move only
//! the siblings of the edge's target, so it solves a small graph made of them. Moving a block takes its subtree
//! along at no cost, since depths are not stored but asked of a link-cut forest.

use std::cell::RefCell;
use std::collections::BinaryHeap;

use planish_ir::{Aspect, Block, Body, DomTree, Dominators, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::link_cut::LinkCutForest;

type Nodes = SmallVec<[u32; 2]>;

/// A dominator tree that is told of changes to the CFG rather than rebuilt.
///
/// Edit the body, then report each edge that came or went, in any order. New and erased blocks need no more than
/// that; the entry must stay the same. A query panics if the CFG has changed since the last report. Each takes
/// amortized logarithmic time at most, and unreachable blocks are treated as [`DomTree`] treats them.
#[doc(alias = "DomTreeUpdater")]
pub struct UpdatableDomTree {
    /// By [`Block::index`].
    nodes: Vec<Node>,
    root: u32,
    forest: RefCell<LinkCutForest>,
    snapshot: Snapshot,
}

#[derive(Clone, Default)]
struct Node {
    block: Option<Block>,
    successors: Nodes,
    predecessors: Nodes,
    parent: Option<u32>,
    children: Nodes,
    /// Its place among its parent's children.
    place: usize,
}

/// A small graph over some of the nodes, which it numbers in the order that it meets them. The first is its root.
#[derive(Default)]
struct Subgraph {
    nodes: Vec<u32>,
    numbers: FxHashMap<u32, u32>,
    successors: Vec<Nodes>,
}

impl Subgraph {
    fn new(root: u32) -> Self {
        let mut subgraph = Self::default();
        subgraph.number(root);
        subgraph
    }

    fn number(&mut self, node: u32) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.successors.push(Nodes::new());
            self.nodes.len() as u32 - 1
        })
    }

    fn add_edge(&mut self, from: u32, to: u32) {
        let (from, to) = (self.number(from), self.number(to));
        self.successors[from as usize].push(to);
    }

    /// Each node but the root with its immediate dominator, dominators first.
    fn solve(&self) -> Vec<(u32, u32)> {
        let tree = Dominators::new(self.nodes.len(), 0, |number| self.successors[number as usize].iter().copied());
        let with_parent = |&number| Some((self.nodes[number as usize], self.nodes[tree.parent(number)? as usize]));
        tree.preorder().iter().filter_map(with_parent).collect()
    }
}

impl UpdatableDomTree {
    /// Starts from `dom`, in linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: &DomTree) -> Self {
        let (root, snapshot) = (body.entry().index() as u32, body.snapshot(Aspect::Cfg));
        let mut tree = Self { nodes: Vec::new(), root, forest: RefCell::default(), snapshot };
        for block in body.blocks() {
            let from = tree.add_node(block);
            for target in body.successors(block) {
                let to = tree.add_node(target);
                tree.link(from, to);
            }
        }
        for &block in dom.preorder(body) {
            tree.set_parent(block.index() as u32, dom.by_index(body).parent(block.index() as u32));
        }
        tree
    }

    /// Reports that `body` has gained an edge. The time follows the part of the tree below the blocks that move.
    #[doc(alias = "insertEdge")]
    #[track_caller]
    pub fn insert_edge(&mut self, body: &Body, from: Block, to: Block) {
        body.assert_contains(from);
        body.assert_contains(to);
        self.keep_edges(body);
        let (from, to) = (self.add_node(from), self.add_node(to));
        if self.reaches(from) && !self.reaches(to) {
            self.link(from, to);
            self.insert_unreachable(from, to);
        } else {
            self.insert(from, to);
        }
    }

    /// Reports that `body` has lost an edge. Its blocks may have been erased. The time follows the siblings of `to`
    /// with the ways into them, and the blocks that become unreachable.
    #[doc(alias = "deleteEdge")]
    #[track_caller]
    pub fn delete_edge(&mut self, body: &Body, from: Block, to: Block) {
        self.keep_edges(body);
        let (from, to) = (self.add_node(from), self.add_node(to));
        assert!(self.unlink(from, to), "the dominator tree has no such edge: report each insertion and deletion once");
        let Some(idom) = self.node(to).parent.filter(|_| !self.is_above(to, from)) else { return };
        if self.node(to).predecessors.iter().all(|&source| self.is_above(to, source)) {
            self.delete_unreachable(to);
        } else if !self.node(from).successors.contains(&to) {
            self.sink_children(idom);
        }
    }

    /// Reports that edits to `body` have left its edges as they were, as replacing a branch with its inverse does.
    pub fn keep_edges(&mut self, body: &Body) {
        self.snapshot = body.snapshot(Aspect::Cfg);
    }

    /// Whether the entry reaches `block`.
    #[track_caller]
    pub fn is_reachable(&self, body: &Body, block: Block) -> bool {
        self.reaches(self.number(body, block))
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    #[track_caller]
    pub fn idom(&self, body: &Body, block: Block) -> Option<Block> {
        self.node(self.nodes.get(self.number(body, block) as usize)?.parent?).block
    }

    /// The blocks that `block` immediately dominates.
    #[track_caller]
    pub fn children(&self, body: &Body, block: Block) -> impl Iterator<Item = Block> + Clone + use<'_> {
        let children = self.nodes.get(self.number(body, block) as usize).into_iter().flat_map(|node| &node.children);
        children.filter_map(|&child| self.node(child).block)
    }

    /// The number of strict dominators of `block`; 0 if it is unreachable.
    #[track_caller]
    pub fn depth(&self, body: &Body, block: Block) -> u32 {
        let node = self.number(body, block);
        if self.reaches(node) { self.depth_of(node) } else { 0 }
    }

    /// Whether every path from the entry to `below` passes `above`. A block dominates itself.
    #[track_caller]
    pub fn dominates(&self, body: &Body, above: Block, below: Block) -> bool {
        self.is_above(self.number(body, above), self.number(body, below))
    }

    /// The deepest block that dominates both; `None` if either is unreachable.
    #[doc(alias = "findNearestCommonDominator")]
    #[track_caller]
    pub fn nearest_common(&self, body: &Body, left: Block, right: Block) -> Option<Block> {
        self.node(self.common(self.number(body, left), self.number(body, right))?).block
    }

    #[track_caller]
    fn number(&self, body: &Body, block: Block) -> u32 {
        self.snapshot.check(body, "updatable dominator tree");
        // The body says what is wrong with a block that is erased or is another function's.
        body.first_inst(block);
        block.index() as u32
    }

    fn add_node(&mut self, block: Block) -> u32 {
        if block.index() >= self.nodes.len() {
            self.nodes.resize(block.index() + 1, Node::default());
            self.forest.get_mut().grow(self.nodes.len());
        }
        self.nodes[block.index()].block = Some(block);
        block.index() as u32
    }

    fn node(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }

    fn reaches(&self, node: u32) -> bool {
        node == self.root || self.nodes.get(node as usize).is_some_and(|node| node.parent.is_some())
    }

    fn depth_of(&self, node: u32) -> u32 {
        self.forest.borrow_mut().depth(node)
    }

    fn common(&self, left: u32, right: u32) -> Option<u32> {
        (self.reaches(left) && self.reaches(right)).then(|| self.forest.borrow_mut().common_ancestor(left, right))
    }

    fn is_above(&self, above: u32, below: u32) -> bool {
        !self.reaches(below) || self.common(above, below) == Some(above)
    }

    fn link(&mut self, from: u32, to: u32) {
        self.nodes[from as usize].successors.push(to);
        self.nodes[to as usize].predecessors.push(from);
    }

    fn unlink(&mut self, from: u32, to: u32) -> bool {
        let remove = |list: &mut Nodes, node| list.iter().rposition(|&at| at == node).map(|at| list.swap_remove(at));
        remove(&mut self.nodes[from as usize].successors, to).is_some()
            && remove(&mut self.nodes[to as usize].predecessors, from).is_some()
    }

    fn set_parent(&mut self, node: u32, parent: Option<u32>) {
        let old = std::mem::replace(&mut self.nodes[node as usize].parent, parent);
        if old == parent {
            return;
        }
        if let Some(old) = old {
            let place = self.node(node).place;
            self.nodes[old as usize].children.swap_remove(place);
            if let Some(&moved) = self.node(old).children.get(place) {
                self.nodes[moved as usize].place = place;
            }
        }
        if let Some(parent) = parent {
            self.nodes[node as usize].place = self.node(parent).children.len();
            self.nodes[parent as usize].children.push(node);
        }
        self.forest.get_mut().set_parent(node, parent);
    }

    /// Adds an edge that makes nothing reachable. A node moves up to the common dominator of the edge's ends if a
    /// path leads to it from `to` that passes nothing shallower than itself.
    fn insert(&mut self, from: u32, to: u32) {
        self.link(from, to);
        let Some(top) = self.common(from, to) else { return };
        let floor = self.depth_of(top) + 1;
        let mut deepest: BinaryHeap<_> = Some((self.depth_of(to), to)).filter(|at| at.0 > floor).into_iter().collect();
        let (mut seen, mut moved, mut pending) = (FxHashSet::from_iter([to]), Vec::new(), Vec::new());
        while let Some((level, start)) = deepest.pop() {
            moved.push(start);
            pending.push(start);
            while let Some(node) = pending.pop() {
                for &next in self.node(node).successors.iter().filter(|&&next| seen.insert(next)) {
                    match self.depth_of(next) {
                        depth if depth > level => pending.push(next),
                        depth if depth > floor => deepest.push((depth, next)),
                        _ => {}
                    }
                }
            }
        }
        for node in moved {
            self.set_parent(node, Some(top));
        }
    }

    /// Attaches the newly reachable blocks below `from`, and then treats the edges that leave it as new.
    fn insert_unreachable(&mut self, from: u32, to: u32) {
        let (mut subgraph, mut leaving, mut done) = (Subgraph::new(to), Vec::new(), 0);
        while let Some(&node) = subgraph.nodes.get(done) {
            for &next in &self.node(node).successors {
                if self.reaches(next) { leaving.push((node, next)) } else { subgraph.add_edge(node, next) }
            }
            done += 1;
        }
        for &(source, target) in leaving.iter().rev() {
            self.unlink(source, target);
        }
        self.set_parent(to, Some(from));
        for (node, idom) in subgraph.solve() {
            self.set_parent(node, Some(idom));
        }
        for (source, target) in leaving {
            self.insert(source, target);
        }
    }

    /// Takes `top` and all that it dominates out of the tree, and then treats the edges that leave them as deleted.
    fn delete_unreachable(&mut self, top: u32) {
        let (mut dead, mut done) = (vec![top], 0);
        while let Some(&node) = dead.get(done) {
            dead.extend_from_slice(&self.node(node).children);
            done += 1;
        }
        let targets = dead.iter().flat_map(|&node| self.node(node).successors.iter().map(move |&to| (node, to)));
        let bereaved = targets.filter(|&(from, to)| !self.is_above(top, to) && !self.is_above(to, from));
        let mut parents: Vec<_> =
            bereaved.filter_map(|(_, to)| self.node(to).parent).map(|idom| (self.depth_of(idom), idom)).collect();
        parents.sort_unstable();
        parents.dedup();
        for node in dead.into_iter().rev() {
            self.set_parent(node, None);
        }
        for (_, idom) in parents.into_iter().rev() {
            self.sink_children(idom);
        }
    }

    /// Finds the dominators of `top`'s children again, given that the subtree of each is right. The tree's own
    /// edges stand in for the paths within those subtrees.
    fn sink_children(&mut self, top: u32) {
        let mut subgraph = Subgraph::new(top);
        for &child in &self.node(top).children {
            subgraph.number(child);
        }
        for &child in &self.node(top).children {
            for &source in self.node(child).predecessors.iter().filter(|&&source| !self.is_above(child, source)) {
                let ancestors = std::iter::successors(Some(source), |&node| self.node(node).parent);
                let unmet: Nodes = ancestors.take_while(|node| !subgraph.numbers.contains_key(node)).collect();
                for node in unmet {
                    if let Some(parent) = self.node(node).parent {
                        subgraph.add_edge(parent, node);
                    }
                }
                subgraph.add_edge(source, child);
            }
        }
        for (node, idom) in subgraph.solve() {
            self.set_parent(node, Some(idom));
        }
    }
}

//! Sleator and Tarjan's link-cut forest: ancestry in a changing tree, in amortized logarithmic time.
//!
//! The forest is split into downward paths. Each is a splay tree ordered by depth, whose root points up at the
//! parent of the path's first node.

use super::graph::NONE;

#[derive(Clone, Copy)]
struct Node {
    up: u32,
    /// The shallower and the deeper part of the path.
    sides: [u32; 2],
    size: u32,
}

#[derive(Default)]
pub(super) struct LinkCutForest {
    nodes: Vec<Node>,
}

impl LinkCutForest {
    /// Adds lone nodes until there are `count`.
    pub fn grow(&mut self, count: usize) {
        self.nodes.resize(count, Node { up: NONE, sides: [NONE; 2], size: 1 });
    }

    /// Moves `node`, with its subtree, below `parent`, which is not in that subtree.
    pub fn set_parent(&mut self, node: u32, parent: Option<u32>) {
        self.expose(node);
        let above = self.nodes[node as usize].sides[0];
        if let Some(above) = self.nodes.get_mut(above as usize) {
            above.up = NONE;
        }
        self.nodes[node as usize] = Node { up: parent.unwrap_or(NONE), sides: [NONE; 2], size: 1 };
    }

    /// The number of nodes above `node`.
    pub fn depth(&mut self, node: u32) -> u32 {
        self.expose(node);
        self.nodes[node as usize].size - 1
    }

    /// The nearest common ancestor of two nodes of one tree.
    pub fn common_ancestor(&mut self, left: u32, right: u32) -> u32 {
        self.expose(left);
        self.expose(right)
    }

    /// Makes one path of `node` and its ancestors, with `node` at the root of its splay tree. Returns the node at
    /// which it joined the path that held the tree's root before.
    fn expose(&mut self, node: u32) -> u32 {
        let (mut at, mut below) = (node, NONE);
        while at != NONE {
            self.splay(at);
            self.attach(at, 1, below);
            (below, at) = (at, self.nodes[at as usize].up);
        }
        self.splay(node);
        below
    }

    /// The parent of `node` in its splay tree, and which side of it `node` is on.
    fn splay_parent(&self, node: u32) -> Option<(u32, usize)> {
        let up = self.nodes[node as usize].up;
        Some((up, self.nodes.get(up as usize)?.sides.iter().position(|&side| side == node)?))
    }

    fn attach(&mut self, parent: u32, side: usize, child: u32) {
        self.nodes[parent as usize].sides[side] = child;
        if let Some(child) = self.nodes.get_mut(child as usize) {
            child.up = parent;
        }
        let sides = self.nodes[parent as usize].sides.into_iter().filter_map(|side| self.nodes.get(side as usize));
        self.nodes[parent as usize].size = 1 + sides.map(|side| side.size).sum::<u32>();
    }

    fn rotate(&mut self, node: u32) {
        let Some((parent, side)) = self.splay_parent(node) else { return };
        if let Some((grandparent, side)) = self.splay_parent(parent) {
            self.nodes[grandparent as usize].sides[side] = node;
        }
        self.nodes[node as usize].up = self.nodes[parent as usize].up;
        self.attach(parent, side, self.nodes[node as usize].sides[1 - side]);
        self.attach(node, 1 - side, parent);
    }

    fn splay(&mut self, node: u32) {
        while let Some((parent, side)) = self.splay_parent(node) {
            if let Some((_, parents_side)) = self.splay_parent(parent) {
                self.rotate(if side == parents_side { parent } else { node });
            }
            self.rotate(node);
        }
    }
}

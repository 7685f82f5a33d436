//! Dominators of any graph with numbered nodes, by the Semi-NCA algorithm. Nothing here recurses.

use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

/// The dominator tree of a graph whose nodes are numbered densely. [`DomTree`](super::DomTree) is this for a CFG.
#[doc(alias = "DominatorTreeBase")]
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<Node>,
    /// The reachable nodes, each before all that it dominates, and siblings in reverse postorder.
    preorder: Vec<u32>,
    reverse_postorder: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    depth: u32,
    /// The subtree is `preorder[start..start + size]`. An unreachable node has size 0.
    start: u32,
    size: u32,
}

/// A reachable node. Vertices are numbered as a depth-first search discovers them, and name each other by number.
#[derive(Clone, Copy)]
struct Vertex {
    node: u32,
    parent: u32,
    /// A list in [`Search::edges`] of the predecessors other than `parent`.
    first_edge: u32,
    semi: u32,
    /// A forest over the vertices processed so far. `least` is the least semidominator from here up to `ancestor`.
    ancestor: u32,
    least: u32,
    idom: u32,
    /// A skew-binary jump pointer, which keeps each climb logarithmic, even in a very deep tree.
    jump: u32,
    depth: u32,
    size: u32,
    next_child_start: u32,
}

/// A depth-first search. Most graphs are small, so the cost is in the number of arrays.
struct Search {
    vertices: Vec<Vertex>,
    postorder: Vec<u32>,
    /// A source, and the next edge of the list.
    edges: SmallVec<[(u32, u32); 32]>,
}

impl Search {
    /// Leaves each node's number in its `start`.
    fn run<I: Iterator<Item = u32>>(nodes: &mut [Node], root: u32, successors: impl Fn(u32) -> I) -> Self {
        let (vertices, postorder) = (Vec::with_capacity(nodes.len()), Vec::with_capacity(nodes.len()));
        let mut search = Self { vertices, postorder, edges: SmallVec::new() };
        nodes[root as usize].start = search.discover(root, 0);
        let mut path: SmallVec<[(u32, I); 32]> = SmallVec::new();
        let (mut from, mut remaining) = (0, successors(root));
        loop {
            let Some(node) = remaining.next() else {
                search.postorder.push(from);
                let Some(above) = path.pop() else { return search };
                (from, remaining) = above;
                continue;
            };
            let number = &mut nodes[node as usize].start;
            if *number == NONE {
                *number = search.discover(node, from);
                path.push((from, remaining));
                (from, remaining) = (*number, successors(node));
            } else {
                let first = &mut search.vertices[*number as usize].first_edge;
                let next = std::mem::replace(first, search.edges.len() as u32);
                search.edges.push((from, next));
            }
        }
    }

    fn discover(&mut self, node: u32, parent: u32) -> u32 {
        let number = self.vertices.len() as u32;
        self.vertices.push(Vertex {
            node,
            parent,
            first_edge: NONE,
            semi: parent,
            ancestor: parent,
            least: number,
            idom: 0,
            jump: 0,
            depth: 0,
            size: 1,
            next_child_start: 1,
        });
        number
    }

    fn find_semidominators(&mut self) {
        let (vertices, mut path) = (&mut self.vertices[..], SmallVec::<[usize; 32]>::new());
        for number in (1..vertices.len()).rev() {
            let Vertex { first_edge: mut edge, mut semi, .. } = vertices[number];
            while edge != NONE {
                let (predecessor, next) = self.edges[edge as usize];
                let mut top = predecessor as usize;
                while top > number && vertices[top].ancestor as usize > number {
                    path.push(top);
                    top = vertices[top].ancestor as usize;
                }
                while let Some(below) = path.pop() {
                    vertices[below].least = vertices[below].least.min(vertices[top].least);
                    vertices[below].ancestor = vertices[top].ancestor;
                    top = below;
                }
                (semi, edge) = (semi.min(vertices[predecessor as usize].least), next);
            }
            (vertices[number].semi, vertices[number].least) = (semi, semi);
        }
    }

    /// A node's dominator is the nearest ancestor of its search parent that is not below its semidominator.
    fn find_immediate_dominators(&mut self) {
        let vertices = &mut self.vertices[..];
        for number in 1..vertices.len() {
            let Vertex { parent: mut above, semi, .. } = vertices[number];
            while above > semi {
                let Vertex { jump, idom, .. } = vertices[above as usize];
                above = if jump > semi { jump } else { idom };
            }
            let near = &vertices[above as usize];
            let far = &vertices[near.jump as usize];
            let equal_leaps = near.depth - far.depth == far.depth - vertices[far.jump as usize].depth;
            let (jump, depth) = (if equal_leaps { far.jump } else { above }, near.depth + 1);
            let vertex = &mut vertices[number];
            (vertex.idom, vertex.jump, vertex.depth) = (above, jump, depth);
        }
        for number in (1..vertices.len()).rev() {
            let Vertex { idom, size, .. } = vertices[number];
            vertices[idom as usize].size += size;
        }
    }
}

impl Dominators {
    /// The dominators of what `root` reaches, among nodes numbered below `node_count`.
    pub fn new<I: Iterator<Item = u32>>(node_count: usize, root: u32, successors: impl Fn(u32) -> I) -> Self {
        let mut nodes = vec![Node { parent: NONE, depth: 0, start: NONE, size: 0 }; node_count];
        let mut search = Search::run(&mut nodes, root, successors);
        search.find_semidominators();
        search.find_immediate_dominators();

        let Search { mut vertices, postorder: mut order, .. } = search;
        let mut preorder = vec![root; vertices.len()];
        nodes[root as usize].size = vertices[0].size;
        order.reverse();
        order[0] = root;
        for entry in &mut order[1..] {
            let Vertex { node, idom, depth, size, .. } = vertices[*entry as usize];
            let Vertex { node: parent, next_child_start: start, .. } = vertices[idom as usize];
            vertices[idom as usize].next_child_start += size;
            vertices[*entry as usize].next_child_start = start + 1;
            nodes[node as usize] = Node { parent, depth, start, size };
            (preorder[start as usize], *entry) = (node, node);
        }
        Self { nodes, preorder, reverse_postorder: order }
    }

    /// Whether the root reaches `node`.
    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].size != 0
    }

    /// The immediate dominator of `node`; `None` for the root and for what it does not reach.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The number of strict dominators of `node`.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.nodes[node as usize].depth
    }

    /// Where `node` and what it dominates lie in [`Self::preorder`]; empty if it is unreachable.
    #[inline]
    pub fn subtree(&self, node: u32) -> std::ops::Range<usize> {
        let Node { start, size, .. } = self.nodes[node as usize];
        if size == 0 { 0..0 } else { start as usize..(start + size) as usize }
    }

    /// Whether every path from the root to `below` passes `above`; so, true if there is no such path.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let (above, below) = (&self.nodes[above as usize], &self.nodes[below as usize]);
        below.size == 0 || below.start.wrapping_sub(above.start) < above.size
    }

    /// The nodes that `node` immediately dominates, in reverse postorder.
    pub fn children(&self, node: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        let subtree = self.subtree(node);
        let child_at = move |at: usize| (at < subtree.end).then(|| self.preorder[at]);
        std::iter::successors(child_at(subtree.start + 1), move |&child| child_at(self.subtree(child).end))
    }

    /// The reachable nodes, each directly followed by all that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// The reachable nodes, each before its successors, apart from edges that close a cycle.
    pub fn reverse_postorder(&self) -> &[u32] {
        &self.reverse_postorder
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches_avoiding(graph: &[Vec<u32>], target: u32, avoided: u32) -> bool {
        let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(node) = pending.pop() {
            if node != avoided && !std::mem::replace(&mut seen[node as usize], true) {
                pending.extend(&graph[node as usize]);
            }
        }
        seen[target as usize]
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.u32(1..16);
            let graph: Vec<Vec<u32>> =
                (0..count).map(|_| (0..random.u32(0..4)).map(|_| random.u32(0..count)).collect()).collect();
            let tree = Dominators::new(graph.len(), 0, |node| graph[node as usize].iter().copied());
            for (above, below) in (0..count).flat_map(|above| (0..count).map(move |below| (above, below))) {
                assert_eq!(tree.dominates(above, below), !reaches_avoiding(&graph, below, above), "{graph:?}");
                assert_eq!(tree.children(above).any(|child| child == below), tree.parent(below) == Some(above));
            }
        }
    }
}

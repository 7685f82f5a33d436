//! Dominators of any graph with numbered nodes, by the Semi-NCA algorithm. Nothing here recurses.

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

/// A depth-first search. Apart from `postorder`'s order, everything is in terms of discovery numbers.
struct Search {
    node_at: Vec<u32>,
    parent: Vec<u32>,
    postorder: Vec<u32>,
    /// For each number, a list in `edges` of its predecessors.
    first_edge: Vec<u32>,
    edges: Vec<(u32, u32)>,
}

impl Search {
    fn run<I: Iterator<Item = u32>>(node_count: usize, root: u32, successors: impl Fn(u32) -> I) -> Self {
        let list = || Vec::with_capacity(node_count);
        let edges = Vec::with_capacity(2 * node_count);
        let mut search = Self { node_at: list(), parent: list(), postorder: list(), first_edge: list(), edges };
        let mut number_of = vec![NONE; node_count];
        number_of[root as usize] = search.discover(root, 0);
        let mut path = vec![(0, successors(root))];
        while let Some((from, remaining)) = path.last_mut() {
            let from = *from;
            let Some(node) = remaining.next() else {
                search.postorder.push(from);
                path.pop();
                continue;
            };
            match number_of[node as usize] {
                NONE => {
                    number_of[node as usize] = search.discover(node, from);
                    path.push((number_of[node as usize], successors(node)));
                }
                seen => {
                    let next = std::mem::replace(&mut search.first_edge[seen as usize], search.edges.len() as u32);
                    search.edges.push((from, next));
                }
            }
        }
        search
    }

    fn discover(&mut self, node: u32, parent: u32) -> u32 {
        self.node_at.push(node);
        self.parent.push(parent);
        self.first_edge.push(NONE);
        self.node_at.len() as u32 - 1
    }

    fn semidominators(&self) -> Vec<u32> {
        // A forest over the numbers processed so far. `least[n]` is the least semidominator between `n` and `ancestor[n]`.
        let mut ancestor = self.parent.clone();
        let mut least: Vec<u32> = (0..self.parent.len() as u32).collect();
        let mut semi = self.parent.clone();
        let mut path = Vec::new();
        for number in (1..self.parent.len()).rev() {
            let mut edge = self.first_edge[number];
            while edge != NONE {
                let (predecessor, next) = self.edges[edge as usize];
                let mut top = predecessor as usize;
                while top > number && ancestor[top] as usize > number {
                    path.push(top);
                    top = ancestor[top] as usize;
                }
                while let Some(below) = path.pop() {
                    (least[below], ancestor[below]) = (least[below].min(least[top]), ancestor[top]);
                    top = below;
                }
                semi[number] = semi[number].min(least[predecessor as usize]);
                edge = next;
            }
            least[number] = semi[number];
        }
        semi
    }

    /// A node's dominator is the nearest ancestor of its search parent that is not below its semidominator.
    fn immediate_dominators(&self) -> Vec<u32> {
        let semi = self.semidominators();
        let count = semi.len();
        // Skew-binary jump pointers keep each climb logarithmic, even in a very deep tree.
        let (mut idom, mut jump, mut depth) = (vec![0; count], vec![0_u32; count], vec![0_u32; count]);
        for number in 1..count {
            let mut above = self.parent[number] as usize;
            while above as u32 > semi[number] {
                above = if jump[above] > semi[number] { jump[above] } else { idom[above] } as usize;
            }
            let (far, farther) = (jump[above] as usize, jump[jump[above] as usize] as usize);
            let equal_leaps = depth[above] - depth[far] == depth[far] - depth[farther];
            jump[number] = if equal_leaps { farther } else { above } as u32;
            (idom[number], depth[number]) = (above as u32, depth[above] + 1);
        }
        idom
    }
}

impl Dominators {
    /// The dominators of what `root` reaches, among nodes numbered below `node_count`.
    pub fn new<I: Iterator<Item = u32>>(node_count: usize, root: u32, successors: impl Fn(u32) -> I) -> Self {
        let search = Search::run(node_count, root, successors);
        let idom = search.immediate_dominators();
        let mut sizes = vec![1; idom.len()];
        for number in (1..idom.len()).rev() {
            sizes[idom[number] as usize] += sizes[number];
        }

        let mut nodes = vec![Node { parent: NONE, depth: 0, start: NONE, size: 0 }; node_count];
        let mut preorder = vec![root; idom.len()];
        let mut next_child_start = vec![1; idom.len()];
        nodes[root as usize] = Node { parent: NONE, depth: 0, start: 0, size: sizes[0] };
        for &number in search.postorder.iter().rev().skip(1) {
            let (number, above) = (number as usize, idom[number as usize] as usize);
            let (node, parent, start) = (search.node_at[number], search.node_at[above], next_child_start[above]);
            next_child_start[above] += sizes[number];
            next_child_start[number] = start + 1;
            nodes[node as usize] = Node { parent, depth: nodes[parent as usize].depth + 1, start, size: sizes[number] };
            preorder[start as usize] = node;
        }
        let reverse_postorder = search.postorder.iter().rev().map(|&number| search.node_at[number as usize]).collect();
        Self { nodes, preorder, reverse_postorder }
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

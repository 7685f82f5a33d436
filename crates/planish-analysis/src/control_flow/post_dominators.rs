//! Post-dominators: the dominators of the reversed CFG, from an exit that all ends of the function lead to.

use std::cell::OnceCell;

use planish_ir::{Aspect, Block, Body, Dominators, Snapshot};

use super::common_dominators::{Ancestors, place};
use super::graph::{Graph, Lists, Numbering, search};
use crate::{Analyses, Analysis, strong_components};

/// The post-dominator tree. Every query takes the body, and panics if its CFG has changed since.
///
/// It holds every block, reachable or not. Its root is the *exit*, which is no block and is written `None`.
/// Each of [`Self::roots`] is taken to have an edge to the exit.
///
/// ```
/// use planish::analysis::PostDomTree;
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
/// let post = PostDomTree::new(body); // in a function pass, `cx.analysis::<PostDomTree>(body)`
///
/// assert!(post.post_dominates(body, join, entry) && !post.post_dominates(body, then, entry));
/// assert_eq!(post.ipdom(body, join), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "PostDominatorTree")]
pub struct PostDomTree {
    pub(super) numbering: Numbering,
    /// The exit has the number after the last block's.
    pub(super) tree: Dominators,
    roots: Vec<Block>,
    children: Lists<Block>,
    ancestors: OnceCell<Ancestors>,
    snapshot: Snapshot,
}

impl Analysis for PostDomTree {
    const NAME: &'static str = "postdomtree";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, _: &Analyses<'_>) -> Self {
        Self::new(body)
    }
}

impl PostDomTree {
    /// Builds the tree, in near-linear time.
    pub fn new(body: &Body) -> Self {
        let numbering = Numbering::new(body);
        let graph = numbering.graph(body);
        let (roots, exit) = (find_roots(&graph), graph.len() as u32);
        let reversed = |node| if node == exit { &roots[..] } else { graph.predecessors.get(node) }.iter().copied();
        let tree = Dominators::new(graph.len() + 1, exit, reversed);

        let block = |node: u32| numbering.blocks[node as usize];
        let found = search(exit, &mut vec![false; graph.len() + 1], reversed);
        let children =
            Lists::group(found.len(), found.iter().filter_map(|&node| Some((tree.parent(node)?, block(node)))));
        let roots = roots.iter().map(|&root| block(root)).collect();
        Self { numbering, tree, roots, children, ancestors: OnceCell::new(), snapshot: body.snapshot(Aspect::Cfg) }
    }

    #[track_caller]
    pub(super) fn node(&self, body: &Body, block: Option<Block>) -> u32 {
        self.snapshot.check(body, "post-dominator tree");
        match block {
            Some(block) => self.numbering.numbers[block],
            None => self.numbering.blocks.len() as u32,
        }
    }

    fn block(&self, node: u32) -> Option<Block> {
        self.numbering.blocks.get(node as usize).copied()
    }

    /// Whether the CFG is still the one that the tree was built from.
    pub fn is_current(&self, body: &Body) -> bool {
        self.snapshot.is_current(body)
    }

    /// The blocks with no successors, and then one block of each cycle that can never be left.
    #[track_caller]
    pub fn roots(&self, body: &Body) -> &[Block] {
        self.node(body, None);
        &self.roots
    }

    /// The immediate post-dominator; `None` if that is the exit.
    #[track_caller]
    pub fn ipdom(&self, body: &Body, block: Block) -> Option<Block> {
        self.block(self.tree.parent(self.node(body, Some(block)))?)
    }

    /// The number of strict post-dominators of `block`, counting the exit.
    #[track_caller]
    pub fn depth(&self, body: &Body, block: Block) -> u32 {
        self.tree.depth(self.node(body, Some(block)))
    }

    /// The blocks that `parent`, or with `None` the exit, immediately post-dominates.
    #[track_caller]
    pub fn children(&self, body: &Body, parent: Option<Block>) -> &[Block] {
        self.children.get(self.node(body, parent))
    }

    /// Whether every path from `below` to the exit passes `above`. A block post-dominates itself.
    #[track_caller]
    pub fn post_dominates(&self, body: &Body, above: Block, below: Block) -> bool {
        self.tree.dominates(self.node(body, Some(above)), self.node(body, Some(below)))
    }

    /// The deepest block that post-dominates both; `None` if only the exit does.
    ///
    /// The first call builds an index in linear time, and the others take constant time.
    #[doc(alias = "findNearestCommonDominator")]
    #[track_caller]
    pub fn nearest_common(&self, body: &Body, left: Block, right: Block) -> Option<Block> {
        let (left, right) = (self.node(body, Some(left)), self.node(body, Some(right)));
        let ancestors = self.ancestors.get_or_init(|| Ancestors::new(&self.tree));
        self.block(self.tree.preorder()[ancestors.common(place(&self.tree, left), place(&self.tree, right)) as usize])
    }
}

/// The fewest nodes such that every node leads to one.
///
/// Any block of an endless cycle would do. To give LLVM's tree, the choice is the last block that a forward search
/// finds, when it starts at the first block that leads to no root yet, and prefers successors that print later.
fn find_roots(graph: &Graph) -> Vec<u32> {
    let nodes = 0..graph.len() as u32;
    let mut is_led = vec![false; graph.len()];
    let lead_to =
        |root, is_led: &mut [bool]| search(root, is_led, |node| graph.predecessors.get(node).iter().copied()).len();
    let mut roots: Vec<u32> = nodes.clone().filter(|&node| graph.successors.get(node).is_empty()).collect();
    if roots.iter().map(|&root| lead_to(root, &mut is_led)).sum::<usize>() == graph.len() {
        return roots;
    }

    let is_final = in_final_component(graph);
    let ascending = Lists::group(graph.len(), graph.predecessors.pairs().map(|(to, from)| (from, to)));
    // Searches can cover the same ground again and again. Past this budget, they start only where they must end.
    let mut budget = 16 * ascending.items().len();
    for start in nodes {
        if !is_led[start as usize] && (budget > 0 || is_final[start as usize]) {
            let ahead = search(start, &mut is_led, |node| {
                budget = budget.saturating_sub(ascending.get(node).len());
                ascending.get(node).iter().rev().copied()
            });
            for &node in &ahead {
                is_led[node as usize] = false;
            }
            roots.push(ahead[ahead.len() - 1]);
            lead_to(roots[roots.len() - 1], &mut is_led);
        }
    }
    let mut at = 0;
    while let Some(&root) = roots.get(at) {
        if is_final[root as usize] {
            at += 1;
        } else {
            roots.swap_remove(at);
        }
    }
    roots
}

/// For each node, whether no edge leaves its strongly connected component.
fn in_final_component(graph: &Graph) -> Vec<bool> {
    let successors: Vec<Vec<u32>> = (0..graph.len() as u32).map(|node| graph.successors.get(node).to_vec()).collect();
    let (mut is_final, mut is_earlier) = (vec![false; graph.len()], vec![false; graph.len()]);
    for members in strong_components(&successors) {
        let is_left =
            members.iter().flat_map(|&member| &successors[member as usize]).any(|&to| is_earlier[to as usize]);
        for member in members {
            (is_final[member as usize], is_earlier[member as usize]) = (!is_left, true);
        }
    }
    is_final
}

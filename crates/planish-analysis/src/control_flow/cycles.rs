//! Cycles: loops that may have several entries.
//!
//! The outermost cycles are the strongly connected components of the reachable blocks. The header of one is the
//! block that a depth-first search meets first, and the cycles inside it are those of the rest of its blocks.

use std::ops::{Deref, Range};

use planish_ir::{Aspect, Block, BlockMap, Body};

use super::graph::{Graph, Lists, NONE, Numbering};
use crate::loop_forest::{Forest, Member, Set};
use crate::numbered::numbered;
use crate::{Analyses, Analysis};

numbered! {
    /// One of a function's [`Cycles`]. An outer cycle is ordered before those inside it.
    Cycle
}

impl Member for Cycle {
    const FOREST: &str = "cycle information";
    const NOUN: &str = "cycle";
    const REMEDY: &str = "Keep its header instead, and find it again with `cycle_of`.";

    #[inline]
    fn new(number: u32, edition: u32) -> Self {
        Self { number, edition }
    }

    #[inline]
    fn number(self) -> u32 {
        self.number
    }

    #[inline]
    fn edition(self) -> u32 {
        self.edition
    }
}

/// The cycles of a function, irreducible ones too. It dereferences to their [`Forest`], which has their nesting and
/// their blocks. Every query takes the body, and panics if its CFG has changed since.
///
/// ```
/// use planish::analysis::Cycles;
///
/// let text = "
///     define void @f(i1 %c) {
///     entry:
///       br i1 %c, label %ping, label %pong
///     ping:
///       br label %pong
///     pong:
///       br label %ping
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let cycles = Cycles::new(body);
/// let cycle = cycles.all().next().unwrap();
///
/// assert_eq!(cycles.entries(body, cycle).len(), 2);
/// assert!(!cycles.is_reducible(body, cycle));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "CycleInfo")]
pub struct Cycles {
    forest: Forest<Cycle>,
    /// By [`Cycle::index`].
    entries: Vec<Vec<Block>>,
}

impl Deref for Cycles {
    type Target = Forest<Cycle>;

    #[inline]
    fn deref(&self) -> &Forest<Cycle> {
        &self.forest
    }
}

/// A count of blocks and a count of cycles.
type Extent = (u32, u32);

/// What is known of one block, as cycles are collapsed into their headers from the inside out.
#[derive(Clone, Default)]
struct Node {
    /// The discovery numbers of it and its descendants in the search; empty if it is unreachable.
    descendants: Range<u32>,
    /// The header that it was collapsed into, and how much that held before.
    enclosing: Option<(u32, Extent)>,
    /// A shortcut to a header farther out.
    outer: Option<u32>,
    size: Extent,
    /// For a header, the entries of its cycle other than itself.
    side_entries: Vec<u32>,
}

struct Nest {
    nodes: Vec<Node>,
    preorder: Vec<u32>,
    /// The predecessors of each node by discovery number, so that those below a header are a range.
    sources: Lists<(u32, u32)>,
    /// The headers of the outermost cycles.
    outermost: Vec<u32>,
}

impl Nest {
    /// Like LLVM's, the search takes a block's last successor first, so that both choose the same headers.
    fn search(graph: &Graph) -> Self {
        let (mut nodes, mut preorder) = (vec![Node { size: (1, 0), ..Node::default() }; graph.len()], vec![0]);
        nodes[0].descendants = 0..1;
        let mut path = vec![(0, graph.successors.get(0).iter())];
        while let Some((node, remaining)) = path.last_mut() {
            let count = preorder.len() as u32;
            if let Some(&next) = remaining.rfind(|&&next| nodes[next as usize].descendants.is_empty()) {
                nodes[next as usize].descendants = count..count + 1;
                preorder.push(next);
                path.push((next, graph.successors.get(next).iter()));
            } else {
                nodes[*node as usize].descendants.end = count;
                path.pop();
            }
        }
        let leaving = |(number, &from)| graph.successors.get(from).iter().map(move |&to| (to, (number, from)));
        let sources = Lists::group(graph.len(), (0..).zip(&preorder).flat_map(leaving));
        Self { nodes, preorder, sources, outermost: Vec::new() }
    }

    /// Which of the sources of `node` are descendants of `header`.
    fn sources_below(&self, node: u32, header: u32) -> Range<usize> {
        let below = &self.nodes[header as usize].descendants;
        let before = |limit| self.sources.get(node).partition_point(|&(number, _)| number < limit);
        before(below.start)..before(below.end)
    }

    /// Queues the sources of `node` that are below `header` and not below `inner`, which has seen to the others.
    /// Returns whether any is left outside.
    fn queue_sources(&self, node: u32, header: u32, inner: Option<u32>, pending: &mut Vec<u32>) -> bool {
        let (sources, inside, first) = (self.sources.get(node), self.sources_below(node, header), pending.len());
        let done = inner.map_or(inside.end..inside.end, |inner| self.sources_below(node, inner));
        let fresh = sources[inside.start..done.start].iter().chain(&sources[done.end..inside.end]);
        pending.extend(fresh.map(|&(_, source)| source));
        pending[first..].sort_unstable_by(|left, right| right.cmp(left));
        inside.len() < sources.len()
    }

    fn outermost_header(&mut self, mut node: u32) -> u32 {
        while let Some(outer) = self.nodes[node as usize].outer {
            self.nodes[node as usize].outer = self.nodes[outer as usize].outer.or(Some(outer));
            node = outer;
        }
        node
    }

    /// Walks back from the edges into each header, latest header first, stepping over a finished cycle as one block.
    fn collapse(&mut self) {
        let (mut pending, mut outermost_at) = (Vec::new(), vec![0; self.nodes.len()]);
        for header in self.preorder.clone().into_iter().rev() {
            self.queue_sources(header, header, None, &mut pending);
            if pending.is_empty() {
                continue;
            }
            let (mut size, mut side_entries) = ((1, 1), Vec::new());
            while let Some(source) = pending.pop() {
                let member = self.outermost_header(source);
                if member == header {
                    continue;
                }
                let node = &mut self.nodes[member as usize];
                (node.enclosing, node.outer) = (Some((header, size)), Some(header));
                size = (size.0 + node.size.0, size.1 + node.size.1);
                let inner = (node.size.1 > 0).then_some(member);
                if inner.is_some() {
                    let at = outermost_at[member as usize];
                    self.outermost.swap_remove(at);
                    if let Some(&moved) = self.outermost.get(at) {
                        outermost_at[moved as usize] = at;
                    }
                }
                let entries = [member].into_iter().chain(self.nodes[member as usize].side_entries.iter().copied());
                side_entries.extend(entries.filter(|&entry| self.queue_sources(entry, header, inner, &mut pending)));
            }
            let node = &mut self.nodes[header as usize];
            (node.size, node.side_entries) = (size, side_entries);
            outermost_at[header as usize] = self.outermost.len();
            self.outermost.push(header);
        }
    }
}

impl Analysis for Cycles {
    const NAME: &'static str = "cycles";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, _: &Analyses<'_>) -> Self {
        Self::new(body)
    }
}

impl Cycles {
    /// Finds the cycles, in time near-linear in the size of the function and of their lists of entries.
    pub fn new(body: &Body) -> Self {
        let numbering = Numbering::new(body);
        let mut nest = Nest::search(&numbering.graph(body));
        nest.collapse();

        let (mut starts, mut total) = (vec![None; nest.nodes.len()], (0, 0));
        for &header in &nest.outermost {
            starts[header as usize] = Some(total);
            let size = nest.nodes[header as usize].size;
            total = (total.0 + size.0, total.1 + size.1);
        }
        let (mut order, mut places) = (vec![body.entry(); total.0 as usize], BlockMap::filled(body, (NONE, None)));
        let mut cycles = vec![Set { parent: None, depth: 0, blocks: 0..0, end: 0 }; total.1 as usize];
        let mut entries = vec![Vec::new(); cycles.len()];
        for &number in &nest.preorder {
            let (node, block) = (&nest.nodes[number as usize], numbering.blocks[number as usize]);
            let around = node.enclosing.and_then(|(header, offset)| Some((starts[header as usize]?, offset)));
            let start = around.map(|(base, offset)| (base.0 + offset.0, base.1 + offset.1));
            let Some((place, own)) = start.or(starts[number as usize]) else { continue };
            let parent = around.map(|(base, _)| base.1);
            (starts[number as usize], order[place as usize]) = (Some((place, own)), block);
            places[block] = (place, if node.size.1 == 0 { parent } else { Some(own) });
            if node.size.1 > 0 {
                let side_entries = node.side_entries.iter().map(|&entry| numbering.blocks[entry as usize]);
                entries[own as usize] = [block].into_iter().chain(side_entries).collect();
                cycles[own as usize] = Set {
                    parent,
                    depth: parent.map_or(0, |parent| cycles[parent as usize].depth) + 1,
                    blocks: place..place + node.size.0,
                    end: own + node.size.1,
                };
            }
        }
        Self { forest: Forest::new(body, cycles, order, places), entries }
    }

    /// The innermost cycle that holds `block`.
    #[track_caller]
    pub fn cycle_of(&self, body: &Body, block: Block) -> Option<Cycle> {
        self.innermost(body, block)
    }

    /// The blocks of `of` that a reachable block outside it jumps to, the header first.
    #[track_caller]
    pub fn entries(&self, body: &Body, of: Cycle) -> &[Block] {
        self.check_member(body, of);
        &self.entries[of.index()]
    }

    /// Whether `of` has only one entry, and so is a natural loop.
    #[track_caller]
    pub fn is_reducible(&self, body: &Body, of: Cycle) -> bool {
        self.entries(body, of).len() == 1
    }
}

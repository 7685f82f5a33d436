//! Allen and Cocke's intervals, and the sequence of graphs derived from them.

use planish_ir::{Aspect, Block, BlockMap, Body, DomTree, Snapshot};

use super::graph::{Graph, Lists, NONE};
use crate::numbered::numbered;
use crate::{Analyses, Analysis};

numbered! {
    /// One of the [`Intervals`] of one order. The first holds the entry.
    Interval
}

/// A partition of the reachable blocks into intervals. Every query takes the body, and panics if its CFG has
/// changed since.
///
/// An interval is a largest set of nodes that is entered only at its header, and whose every cycle passes its
/// header. In the first order, which is what the cache gives, the nodes are blocks. In each
/// [later order](Self::derived), they are the intervals of the one before.
#[doc(alias = "IntervalPartition")]
#[derive(Clone)]
pub struct Intervals {
    order: u32,
    is_reducible: bool,
    members: Lists<Block>,
    blocks: Lists<Block>,
    interval_of: BlockMap<Option<Interval>>,
    /// The derived graph, with no edge twice and none from a node to itself.
    graph: Graph,
    snapshot: Snapshot,
    /// That of the snapshot, told apart from those of the other orders.
    edition: u32,
}

impl Analysis for Intervals {
    const NAME: &'static str = "intervals";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, &analyses.get(body))
    }
}

impl Intervals {
    /// The intervals of the first order, in linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: &DomTree) -> Self {
        let (blocks, mut numbers) = (dom.reverse_postorder(body), BlockMap::filled(body, NONE));
        for (number, &block) in (0..).zip(blocks) {
            numbers[block] = number;
        }
        let (mut edges, mut is_reducible) = (Vec::new(), true);
        for &from in blocks {
            for to in body.successors(from) {
                is_reducible &= numbers[to] > numbers[from] || dom.dominates(body, to, from);
                edges.push((numbers[from], numbers[to]));
            }
        }
        let graph = Graph::new(blocks.len(), &edges);
        Self::partition(body, &graph, |node| std::slice::from_ref(&blocks[node as usize]), 1, is_reducible)
    }

    /// Partitions a graph whose nodes are numbered in a reverse postorder. The intervals then are too.
    fn partition<'a>(
        body: &Body,
        graph: &Graph,
        blocks_of: impl Fn(u32) -> &'a [Block] + Copy,
        order: u32,
        is_reducible: bool,
    ) -> Self {
        // A node joins the interval that holds all its predecessors. One that is not yet placed closes a cycle.
        let (mut owners, mut count) = (vec![NONE; graph.len()], 0);
        for node in 0..graph.len() {
            let mut sources = graph.predecessors.get(node as u32).iter().map(|&source| owners[source as usize]);
            let shared = sources.next().filter(|&first| first != NONE && sources.all(|other| other == first));
            owners[node] = shared.unwrap_or(count);
            count += u32::from(shared.is_none());
        }
        let nodes = Lists::group(count as usize, owners.iter().copied().zip(0..));
        let (mut last_source, mut edges) = (vec![NONE; nodes.len()], Vec::new());
        for (from, node) in nodes.pairs() {
            for to in graph.successors.get(node).iter().map(|&target| owners[target as usize]) {
                if to != from && std::mem::replace(&mut last_source[to as usize], from) != from {
                    edges.push((from, to));
                }
            }
        }
        let members = Lists::group(nodes.len(), nodes.pairs().map(|(owner, node)| (owner, blocks_of(node)[0])));
        let owned = nodes.pairs().flat_map(|(owner, node)| blocks_of(node).iter().map(move |&block| (owner, block)));
        let (blocks, mut interval_of) = (Lists::group(nodes.len(), owned), BlockMap::new(body));
        let (graph, snapshot) = (Graph::new(nodes.len(), &edges), body.snapshot(Aspect::Cfg));
        let edition = snapshot.edition() ^ (order - 1).reverse_bits();
        for (number, block) in blocks.pairs() {
            interval_of[block] = Some(Interval { number, edition });
        }
        Self { order, is_reducible, members, blocks, interval_of, graph, snapshot, edition }
    }

    #[track_caller]
    fn check(&self, body: &Body) {
        self.snapshot.check(body, "interval partition");
    }

    #[track_caller]
    fn number(&self, body: &Body, of: Interval) -> u32 {
        self.check(body);
        if of.edition != self.edition {
            let remedy = "Keep its header instead, and find it again with `interval_of`.";
            self.snapshot.refuse_handle(body, of.edition, "interval", remedy);
        }
        of.number
    }

    fn numbered(&self) -> impl Fn(u32) -> Interval + Clone + use<> {
        let edition = self.edition;
        move |number| Interval { number, edition }
    }

    /// The intervals of the next order, in linear time; `None` if these already are the nodes of the limit graph.
    #[track_caller]
    pub fn derived(&self, body: &Body) -> Option<Self> {
        self.check(body);
        let next = Self::partition(body, &self.graph, |node| self.blocks.get(node), self.order + 1, self.is_reducible);
        (next.len() < self.len()).then_some(next)
    }

    /// Whether the CFG is still the one that the intervals were found in.
    pub fn is_current(&self, body: &Body) -> bool {
        self.snapshot.is_current(body)
    }

    /// 1 for the intervals of the CFG itself.
    pub fn order(&self) -> u32 {
        self.order
    }

    /// Whether the limit graph is a single node. This does not need the derived sequence.
    #[track_caller]
    pub fn is_reducible(&self, body: &Body) -> bool {
        self.check(body);
        self.is_reducible
    }

    /// The number of intervals.
    #[expect(clippy::len_without_is_empty, reason = "the entry is always in an interval")]
    pub fn len(&self) -> usize {
        self.graph.len()
    }

    /// Every interval, each before its successors, apart from edges that close a cycle.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Interval> + ExactSizeIterator + Clone + use<> {
        (0..self.len() as u32).map(self.numbered())
    }

    /// The interval that holds `block`; `None` if it is unreachable.
    #[track_caller]
    pub fn interval_of(&self, body: &Body, block: Block) -> Option<Interval> {
        self.check(body);
        self.interval_of[block]
    }

    /// The block that every entry into `of` goes to.
    #[track_caller]
    pub fn header(&self, body: &Body, of: Interval) -> Block {
        self.blocks(body, of)[0]
    }

    /// All the blocks of `of`. In the first order, each but the header comes after all its reachable predecessors.
    #[track_caller]
    pub fn blocks(&self, body: &Body, of: Interval) -> &[Block] {
        self.blocks.get(self.number(body, of))
    }

    /// The nodes of `of`: its blocks in the first order, and after that, the headers of the intervals that it joins.
    #[track_caller]
    pub fn members(&self, body: &Body, of: Interval) -> &[Block] {
        self.members.get(self.number(body, of))
    }

    /// The other intervals that `of` jumps to, each once.
    #[track_caller]
    pub fn successors(&self, body: &Body, of: Interval) -> impl ExactSizeIterator<Item = Interval> + Clone + use<'_> {
        self.graph.successors.get(self.number(body, of)).iter().copied().map(self.numbered())
    }

    /// The other intervals that jump to `of`, each once.
    #[track_caller]
    pub fn predecessors(&self, body: &Body, of: Interval) -> impl ExactSizeIterator<Item = Interval> + Clone + use<'_> {
        self.graph.predecessors.get(self.number(body, of)).iter().copied().map(self.numbered())
    }

    /// Whether a block of `of` jumps back to its header.
    #[track_caller]
    pub fn is_loop(&self, body: &Body, of: Interval) -> bool {
        body.predecessors(self.header(body, of)).any(|source| self.interval_of[source] == Some(of))
    }
}

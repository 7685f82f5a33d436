//! Natural loops: a header, and the blocks that it dominates and that lead back to it.

use std::ops::Deref;

use planish_ir::{Aspect, Block, BlockMap, Body, DomTree, Value};

use crate::loop_forest::{Forest, Member, Set};
use crate::numbered::numbered;
use crate::{Analyses, Analysis};

numbered! {
    /// One of a function's [`Loops`]. An outer loop is ordered before those inside it.
    Loop
}

impl Member for Loop {
    const FOREST: &str = "loop information";
    const NOUN: &str = "loop";
    const REMEDY: &str = "Keep its header instead, and find it again with `loop_of`.";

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

/// The natural loops of a function. It dereferences to their [`Forest`], which has their nesting and their blocks.
/// Every query takes the body, and panics if its CFG has changed since.
///
/// ```
/// use planish::prelude::*;
///
/// let text = "
///     define void @f() {
///     entry:
///       br label %header
///     header:
///       %i = phi i32 [ 0, %entry ], [ %next, %header ]
///       %next = add nuw i32 %i, 2
///       %more = icmp ult i32 %next, 100
///       br i1 %more, label %header, label %exit
///     exit:
///       ret void
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [entry, header, exit] = body.blocks().collect::<Vec<_>>()[..] else { unreachable!() };
/// let loops = Loops::new(body, &DomTree::new(body)); // in a function pass, `cx.analysis::<Loops>(body)`
/// let of = loops.loop_of(body, header).unwrap();
///
/// assert_eq!(loops.blocks(body, of), [header]);
/// assert_eq!(loops.preheader(body, of), Some(entry));
/// assert_eq!(loops.exit_edges(body, of).collect::<Vec<_>>(), [(header, exit)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "LoopInfo")]
pub struct Loops(Forest<Loop>);

impl Deref for Loops {
    type Target = Forest<Loop>;

    #[inline]
    fn deref(&self) -> &Forest<Loop> {
        &self.0
    }
}

/// The nesting of loops, by their headers.
struct Nest {
    /// For a header, the header of the loop around it; for another block, that of its own loop.
    enclosing: BlockMap<Option<Block>>,
    /// For a header, the number of blocks and of loops in its loop.
    sizes: BlockMap<(u32, u32)>,
}

impl Nest {
    /// Walks back from each header's latches, inner loops first, stepping over a finished loop as one block.
    #[track_caller]
    fn find(body: &Body, dom: &DomTree) -> Self {
        let mut nest = Self { enclosing: BlockMap::new(body), sizes: BlockMap::new(body) };
        let mut outermost = BlockMap::<Option<Block>>::new(body);
        let mut pending = Vec::new();
        for &header in dom.preorder(body).iter().rev() {
            pending.extend(
                body.predecessors(header)
                    .filter(|&latch| dom.is_reachable(body, latch) && dom.dominates(body, header, latch)),
            );
            let (mut blocks, mut loops) = if pending.is_empty() { continue } else { (1, 1) };
            while let Some(mut block) = pending.pop() {
                while let Some(outer) = outermost[block] {
                    outermost[block] = outermost[outer].or(Some(outer));
                    block = outer;
                }
                if block != header {
                    (nest.enclosing[block], outermost[block]) = (Some(header), Some(header));
                    (blocks, loops) = (blocks + nest.sizes[block].0.max(1), loops + nest.sizes[block].1);
                    pending.extend(body.predecessors(block).filter(|&source| dom.is_reachable(body, source)));
                }
            }
            nest.sizes[header] = (blocks, loops);
        }
        nest
    }
}

impl Analysis for Loops {
    const NAME: &'static str = "loops";
    const DEPENDS_ON: Aspect = Aspect::Cfg;

    fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
        Self::new(body, &analyses.get(body))
    }
}

impl Loops {
    /// Finds the loops, in near-linear time.
    #[track_caller]
    pub fn new(body: &Body, dom: &DomTree) -> Self {
        let (nest, reverse_postorder) = (Nest::find(body, dom), dom.reverse_postorder(body));
        let mut order = reverse_postorder.to_vec();
        let mut places = BlockMap::filled(body, (u32::MAX, None));
        let mut loops: Vec<(u32, Set)> = Vec::new();
        // For the function and for each header: the next free place and loop number inside it, and its depth.
        let (mut free_at_top, mut free) = ((0, 0, 0), BlockMap::<(u32, u32, u32)>::new(body));
        for &block in reverse_postorder {
            let (enclosing, (block_count, loop_count)) = (nest.enclosing[block], nest.sizes[block]);
            let room = enclosing.map_or(&mut free_at_top, |header| &mut free[header]);
            let (place, number, depth) = *room;
            *room = (place + block_count.max(1), number + loop_count, depth);

            let parent = enclosing.and_then(|header| places[header].1);
            order[place as usize] = block;
            places[block] = (place, if loop_count == 0 { parent } else { Some(number) });
            if loop_count > 0 {
                free[block] = (place + 1, number + 1, depth + 1);
                let blocks = place..place + block_count;
                loops.push((number, Set { parent, depth: depth + 1, blocks, end: number + loop_count }));
            }
        }
        loops.sort_unstable_by_key(|&(number, _)| number);
        Self(Forest::new(body, loops.into_iter().map(|(_, set)| set).collect(), order, places))
    }

    /// The innermost loop that holds `block`.
    #[doc(alias = "getLoopFor")]
    #[inline]
    #[track_caller]
    pub fn loop_of(&self, body: &Body, block: Block) -> Option<Loop> {
        self.innermost(body, block)
    }

    /// Whether `value` is defined outside `of`.
    #[doc(alias = "isLoopInvariant")]
    #[inline]
    #[track_caller]
    pub fn is_invariant(&self, body: &Body, of: Loop, value: Value) -> bool {
        self.check_member(body, of);
        value.as_inst().is_none_or(|inst| !self.contains(body, of, body.block_of(inst)))
    }

    /// The blocks of `of` that jump back to its header, once for each edge.
    #[doc(alias = "getLoopLatches")]
    #[track_caller]
    pub fn latches<'a>(&'a self, body: &'a Body, of: Loop) -> impl Iterator<Item = Block> + Clone + 'a {
        body.predecessors(self.header(body, of)).filter(move |&source| self.contains(body, of, source))
    }

    /// The source of the only edge back to the header, if there is just one.
    #[doc(alias = "getLoopLatch")]
    #[track_caller]
    pub fn latch(&self, body: &Body, of: Loop) -> Option<Block> {
        let mut latches = self.latches(body, of);
        latches.next().filter(|_| latches.next().is_none())
    }

    /// The only block outside `of` that jumps to its header, if that jump is a plain `br`.
    #[doc(alias = "getLoopPreheader")]
    #[track_caller]
    pub fn preheader(&self, body: &Body, of: Loop) -> Option<Block> {
        let mut entries = body.predecessors(self.header(body, of)).filter(|&source| !self.contains(body, of, source));
        entries
            .next()
            .filter(|&entry| entries.next().is_none() && body.op(body.terminator(entry)) == planish_ir::Op::Br)
    }

    /// The edges that leave `of`, as source and target.
    #[doc(alias = "getExitEdges")]
    #[track_caller]
    pub fn exit_edges<'a>(&'a self, body: &'a Body, of: Loop) -> impl Iterator<Item = (Block, Block)> + Clone + 'a {
        let edges = self
            .blocks(body, of)
            .iter()
            .flat_map(move |&source| body.successors(source).map(move |target| (source, target)));
        edges.filter(move |&(_, target)| !self.contains(body, of, target))
    }
}

//! The nesting forest that natural loops and cycles share.

use std::marker::PhantomData;
use std::ops::Range;

use planish_ir::{Aspect, Block, BlockMap, Body, Snapshot};

/// A handle to one set of a [`Forest`]: a [`Loop`](crate::Loop) or a [`Cycle`](crate::Cycle).
pub trait Member: Copy {
    /// What a message calls the forest.
    const FOREST: &str;
    /// What a message calls one of its sets.
    const NOUN: &str;
    /// What to do about a handle from another forest.
    const REMEDY: &str;

    fn new(number: u32, edition: u32) -> Self;

    fn number(self) -> u32;

    fn edition(self) -> u32;
}

/// Nested sets of blocks, each with a header: [`Loops`](crate::Loops) and [`Cycles`](crate::Cycles) dereference to
/// this. Every query takes the body, and panics if its CFG has changed since, or if it is given a set that was found in
/// another CFG.
pub struct Forest<M> {
    /// In preorder.
    sets: Vec<Set>,
    /// Blocks, with those of each set together.
    order: Vec<Block>,
    /// For a block in a set, its place in `order` and its innermost set.
    places: BlockMap<(u32, Option<u32>)>,
    snapshot: Snapshot,
    edition: u32,
    member: PhantomData<M>,
}

#[derive(Clone)]
pub(crate) struct Set {
    pub(crate) parent: Option<u32>,
    pub(crate) depth: u32,
    /// Its places in the order of blocks.
    pub(crate) blocks: Range<u32>,
    /// The sets inside it are numbered from its own number up to this.
    pub(crate) end: u32,
}

impl<M: Member> Forest<M> {
    pub(crate) fn new(body: &Body, sets: Vec<Set>, order: Vec<Block>, places: BlockMap<(u32, Option<u32>)>) -> Self {
        let snapshot = body.snapshot(Aspect::Cfg);
        Self { sets, order, places, snapshot, edition: snapshot.edition(), member: PhantomData }
    }

    #[inline]
    #[track_caller]
    fn check(&self, body: &Body) {
        self.snapshot.check(body, M::FOREST);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn check_member(&self, body: &Body, of: M) {
        self.check(body);
        if of.edition() != self.edition {
            self.snapshot.refuse_handle(body, of.edition(), M::NOUN, M::REMEDY);
        }
    }

    #[inline]
    fn member(&self, number: u32) -> M {
        M::new(number, self.edition)
    }

    #[inline]
    #[track_caller]
    fn set(&self, body: &Body, of: M) -> &Set {
        self.check_member(body, of);
        &self.sets[of.number() as usize]
    }

    #[inline]
    #[track_caller]
    pub(crate) fn innermost(&self, body: &Body, block: Block) -> Option<M> {
        self.check(body);
        self.places[block].1.map(|number| self.member(number))
    }

    /// Whether the CFG is still the one that they were found in.
    pub fn is_current(&self, body: &Body) -> bool {
        self.snapshot.is_current(body)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.sets.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    /// All of them, each directly followed by those inside it. Reversed, inner ones come first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = M> + ExactSizeIterator + Clone + use<M> {
        let edition = self.edition;
        (0..self.sets.len() as u32).map(move |number| M::new(number, edition))
    }

    /// Those directly inside `parent`, or with `None`, the outermost ones.
    #[doc(alias = "getSubLoops")]
    #[track_caller]
    pub fn children(&self, body: &Body, parent: Option<M>) -> impl Iterator<Item = M> + Clone + use<'_, M> {
        match parent {
            Some(parent) => self.check_member(body, parent),
            None => self.check(body),
        }
        let end_of = |set: M| self.sets[set.number() as usize].end;
        let (first, end) = parent.map_or((0, self.len() as u32), |parent| (parent.number() + 1, end_of(parent)));
        let numbered = move |number| (number < end).then(|| self.member(number));
        std::iter::successors(numbered(first), move |&child| numbered(end_of(child)))
    }

    /// The one directly around `of`.
    #[doc(alias = "getParentLoop")]
    #[track_caller]
    pub fn parent(&self, body: &Body, of: M) -> Option<M> {
        self.set(body, of).parent.map(|number| self.member(number))
    }

    /// 1 for an outermost one.
    #[doc(alias = "getLoopDepth")]
    #[track_caller]
    pub fn depth(&self, body: &Body, of: M) -> u32 {
        self.set(body, of).depth
    }

    /// Whether none is inside `of`.
    #[track_caller]
    pub fn is_innermost(&self, body: &Body, of: M) -> bool {
        self.set(body, of).end == of.number() + 1
    }

    /// The blocks of `of` and of those inside it, the header first. A loop's are in reverse postorder.
    #[doc(alias = "getBlocks")]
    #[track_caller]
    pub fn blocks(&self, body: &Body, of: M) -> &[Block] {
        let places = &self.set(body, of).blocks;
        &self.order[places.start as usize..places.end as usize]
    }

    /// The block that every entry into a loop goes to; for a cycle, the entry that is in no cycle inside it.
    #[doc(alias = "getHeader")]
    #[track_caller]
    pub fn header(&self, body: &Body, of: M) -> Block {
        self.blocks(body, of)[0]
    }

    /// Whether `block` is in `of`, or in one inside it.
    #[inline]
    #[track_caller]
    pub fn contains(&self, body: &Body, of: M, block: Block) -> bool {
        self.set(body, of).blocks.contains(&self.places[block].0)
    }
}

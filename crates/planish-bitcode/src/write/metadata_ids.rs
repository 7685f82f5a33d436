//! Which block each piece of metadata is written in, and under which id.
//!
//! What only one body reaches goes in that body's block, where a reader can decode it in parallel, or never. Its ids
//! follow the module's, and start again in the next body.

use planish_ir::{Const, Context, Md, MdData};
use rustc_hash::FxHashMap;

/// The module or one body: whatever has a metadata block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Owner(u32);

impl Owner {
    const NOBODY: Self = Self(0);
    pub(super) const MODULE: Self = Self(1);

    /// The body at `index` in the module's order.
    pub(super) fn body(index: usize) -> Self {
        Self(index as u32 + 2)
    }

    fn block(self) -> usize {
        self.0 as usize - 1
    }
}

/// A number for every piece of metadata, zero at first.
struct Slots {
    strings: Vec<u32>,
    nodes: Vec<u32>,
    locations: Vec<u32>,
    expressions: Vec<u32>,
    constants: FxHashMap<Const, u32>,
}

impl Slots {
    fn new(cx: &Context) -> Self {
        let counts = cx.metadata_counts();
        Self {
            strings: vec![0; cx.string_capacity()],
            nodes: vec![0; counts.nodes],
            locations: vec![0; counts.locations],
            expressions: vec![0; counts.expressions],
            constants: FxHashMap::default(),
        }
    }

    #[inline]
    fn get(&self, md: Md) -> u32 {
        match md.data() {
            MdData::String(string) => self.strings[string.index()],
            MdData::Node(index) => self.nodes[index],
            MdData::Loc(loc) => self.locations[loc.index()],
            MdData::Expr(expr) => self.expressions[expr.index()],
            MdData::Const(constant) => self.constants.get(&constant).copied().unwrap_or(0),
        }
    }

    #[inline]
    fn set(&mut self, md: Md, value: u32) {
        *match md.data() {
            MdData::String(string) => &mut self.strings[string.index()],
            MdData::Node(index) => &mut self.nodes[index],
            MdData::Loc(loc) => &mut self.locations[loc.index()],
            MdData::Expr(expr) => &mut self.expressions[expr.index()],
            MdData::Const(constant) => self.constants.entry(constant).or_default(),
        } = value;
    }
}

/// The parts of a block, in order.
///
/// Referring forward is cheap for a reader from a distinct node, and dear from a uniqued one, which it cannot look up
/// until its operands are known. So the uniqued nodes come last, each after its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Strings,
    Constants,
    Distinct,
    Uniqued,
}

const PARTS: usize = 4;

enum Step {
    Enter(Md),
    Leave(Md),
}

/// Finds the metadata that is in use, and who uses it.
pub(super) struct MetadataWalk<'cx> {
    cx: &'cx Context,
    owners: Slots,
    found: [Vec<Md>; PARTS],
    /// How many of the distinct nodes found have had their operands visited.
    distinct_done: usize,
    steps: Vec<Step>,
}

impl<'cx> MetadataWalk<'cx> {
    pub(super) fn new(cx: &'cx Context) -> Self {
        Self { cx, owners: Slots::new(cx), found: Default::default(), distinct_done: 0, steps: Vec::new() }
    }

    /// Notes that `owner` uses `md` and all that it reaches. The uses of one owner must be added together.
    #[inline]
    pub(super) fn add(&mut self, owner: Owner, md: Md) {
        if !self.is_visible(owner, md) {
            self.walk(owner, md);
        }
    }

    #[inline]
    fn is_visible(&self, owner: Owner, md: Md) -> bool {
        let holder = Owner(self.owners.get(md));
        holder == owner || holder == Owner::MODULE
    }

    fn walk(&mut self, owner: Owner, root: Md) {
        self.enter(owner, root);
        loop {
            while let Some(step) = self.steps.pop() {
                match step {
                    Step::Enter(md) if self.is_visible(owner, md) => {}
                    Step::Enter(md) => self.enter(owner, md),
                    Step::Leave(md) => self.found[Part::Uniqued as usize].push(md),
                }
            }
            // Cycles pass through distinct nodes. Leaving those for later keeps the uniqued ones in order.
            let Some(&distinct) = self.found[Part::Distinct as usize].get(self.distinct_done) else { break };
            self.distinct_done += 1;
            self.visit_references(owner, distinct);
        }
    }

    fn enter(&mut self, owner: Owner, md: Md) {
        if Owner(self.owners.get(md)) != Owner::NOBODY {
            // An earlier body has it, and all that it reaches: now they are shared.
            self.owners.set(md, Owner::MODULE.0);
            return self.visit_references(owner, md);
        }
        self.owners.set(md, owner.0);
        let part = match md.data() {
            MdData::String(_) => Part::Strings,
            MdData::Const(_) => Part::Constants,
            MdData::Loc(loc) if loc.get(self.cx).distinct => Part::Distinct,
            MdData::Node(_) if md.as_node(self.cx).is_some_and(|node| node.is_distinct()) => Part::Distinct,
            _ => Part::Uniqued,
        };
        if part == Part::Uniqued {
            self.steps.push(Step::Leave(md));
            self.visit_references(owner, md);
        } else {
            self.found[part as usize].push(md);
        }
    }

    fn visit_references(&mut self, owner: Owner, md: Md) {
        md.for_each_reference(self.cx, |reference| {
            if !self.is_visible(owner, reference) {
                self.steps.push(Step::Enter(reference));
            }
        });
    }

    /// The constants that the metadata found so far holds.
    pub(super) fn constants(&self) -> impl Iterator<Item = Const> {
        self.found[Part::Constants as usize].iter().filter_map(|md| md.as_const())
    }

    /// Gives out the ids, for a module with this many bodies.
    pub(super) fn finish(self, body_count: usize) -> MetadataIds {
        let mut sizes = vec![0; 1 + body_count];
        let block_of = |ids: &Slots, md| Owner(ids.get(md)).block();
        self.found.iter().flatten().for_each(|&md| sizes[block_of(&self.owners, md)] += 1);
        let shared = sizes[Owner::MODULE.block()];
        let mut blocks: Vec<_> = sizes.into_iter().map(Vec::with_capacity).collect();
        // Each is found once, so its id can take the place of its owner.
        let mut ids = self.owners;
        for md in self.found.into_iter().flatten() {
            let index = block_of(&ids, md);
            let first = if index == Owner::MODULE.block() { 0 } else { shared };
            ids.set(md, (first + blocks[index].len()) as u32);
            blocks[index].push(md);
        }
        MetadataIds { ids, blocks }
    }
}

/// The outcome of a [`MetadataWalk`].
pub(super) struct MetadataIds {
    ids: Slots,
    blocks: Vec<Vec<Md>>,
}

impl MetadataIds {
    #[inline]
    pub(super) fn id(&self, md: Md) -> u32 {
        self.ids.get(md)
    }

    /// The contents of `owner`'s block, strings first.
    pub(super) fn block(&self, owner: Owner) -> &[Md] {
        &self.blocks[owner.block()]
    }

    /// The first id after the block of `owner`, which is a body.
    pub(super) fn end(&self, owner: Owner) -> u32 {
        (self.block(Owner::MODULE).len() + self.block(owner).len()) as u32
    }

    /// A bound on every id plus one.
    pub(super) fn limit(&self) -> usize {
        self.blocks[0].len() + self.blocks[1..].iter().map(Vec::len).max().unwrap_or(0)
    }
}

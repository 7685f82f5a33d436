//! Memory dependence: searching backwards from a load for the value that its bytes have there.

use std::rc::Rc;

use planish_analysis::{Aliasing, Analyses, Extent, Folder, Region, tracks_initialization};
use planish_ir::{Block, Body, Const, DomTree, Inst, Intrinsic, Op, Symbols, Type, Value, print};
use smallvec::SmallVec;

use super::dead_edges::DeadEdges;
use planish_utils::{has_plain_bits, moves_exactly};

/// How far a search goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchScope {
    /// Until paths join.
    SinglePredecessors,
    /// Along all paths, for one value.
    Dominators,
    /// Along all paths, each of which may have its own value.
    AllPaths,
}

impl SearchScope {
    /// The work allowed for one load, where stepping over an instruction costs 1.
    fn budget(self) -> u32 {
        if self == Self::SinglePredecessors { 200 } else { 1200 }
    }
}

const ALIAS_QUERY_COST: u32 = 6;
const EDGE_COST: u32 = 8;

/// Where the value comes from on some path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum AvailableValue {
    /// Just this value.
    Value(Value),
    /// This earlier load of the same bytes, perhaps of another type.
    Load(Inst),
    /// The bytes from this offset on, of what this store wrote.
    Store(Inst, u64),
    /// The byte that this `memset` wrote.
    Memset(Inst),
    /// One source for each edge: an index into [`Search::joins`].
    Join(usize),
}

/// A block where paths meet, and what the search looked for on entering it.
pub(super) struct Join {
    pub(super) block: Block,
    pub(super) region: Region,
    pub(super) inputs: SmallVec<[(AvailableValue, Block); 4]>,
}

#[doc(alias = "MemoryDependenceAnalysis")]
pub(super) struct MemoryDependence<'module> {
    pub(super) symbols: &'module Symbols,
    pub(super) aliasing: Aliasing<'module>,
    pub(super) dom: Rc<DomTree>,
    pub(super) dead_edges: DeadEdges,
    pub(super) joins: Vec<Join>,
    /// The values that earlier searches found at the start of a block.
    pub(super) found: rustc_hash::FxHashMap<(Block, Region, Type), Value>,
    ty: Type,
    budget: u32,
    /// The last write that a search could not see past.
    clobber: Option<Inst>,
}

/// The result of scanning backwards through single predecessors.
#[doc(alias = "MemDepResult")]
pub(super) enum Dependency {
    Def(AvailableValue),
    Clobber,
    /// The start of this block, where the bytes are this region, and which has several predecessors.
    NonLocal(Block, Region),
}

impl<'module> MemoryDependence<'module> {
    pub(super) fn new(body: &Body, analyses: &Analyses<'module>) -> Self {
        let (aliasing, dom) = (Aliasing::across_edits(body, analyses), analyses.get(body));
        Self {
            symbols: analyses.symbols,
            aliasing,
            dom,
            dead_edges: DeadEdges::default(),
            joins: Vec::new(),
            found: Default::default(),
            ty: Type::VOID,
            budget: 0,
            clobber: None,
        }
    }

    /// Starts a search for the `ty` that `region` holds just before `inst`.
    pub(super) fn start(
        &mut self,
        body: &Body,
        inst: Inst,
        region: Region,
        ty: Type,
        scope: SearchScope,
    ) -> Dependency {
        self.joins.clear();
        (self.ty, self.budget, self.clobber) = (ty, scope.budget(), None);
        self.scan(body, body.block_of(inst), body.prev_inst(inst), region)
    }

    /// Why the last search found no value.
    pub(super) fn why_unknown(&self, body: &Body) -> String {
        match self.clobber {
            Some(clobber) => format!("{} may write what it reads", print::quoted(body, clobber)),
            None if self.budget == 0 => "the search ran out of its budget".into(),
            None => "no earlier access gives its value on every path that this pass follows".into(),
        }
    }

    /// Charges the budget, and returns whether it could pay.
    fn spend(&mut self, cost: u32) -> bool {
        let can_pay = cost <= self.budget;
        self.budget = self.budget.saturating_sub(cost);
        can_pay
    }

    /// Goes back from `next` in `block`, and on through blocks with one predecessor.
    fn scan(&mut self, body: &Body, mut block: Block, mut next: Option<Inst>, mut region: Region) -> Dependency {
        loop {
            while let Some(inst) = next {
                if let Some(dependency) = self.step(body, inst, region) {
                    return dependency;
                }
                next = body.prev_inst(inst);
            }
            let mut predecessors = body.predecessors(block);
            let Some(predecessor) = predecessors.next() else { return Dependency::Clobber };
            if predecessors.next().is_some() {
                let known = self.found.get(&(block, region, self.ty)).filter(|&&value| body.contains(value));
                return known.map_or(Dependency::NonLocal(block, region), |&value| {
                    Dependency::Def(AvailableValue::Value(value))
                });
            }
            let Some(earlier) = self.aliasing.in_predecessor(body, region, block, predecessor) else {
                return Dependency::Clobber;
            };
            (block, next, region) = (predecessor, body.last_inst(predecessor), earlier);
        }
    }

    /// The dependency on `inst`, if the scan stops there.
    #[inline]
    fn step(&mut self, body: &Body, inst: Inst, region: Region) -> Option<Dependency> {
        let op = body.op(inst);
        if !self.spend(if op.can_access_memory() { ALIAS_QUERY_COST } else { 1 }) {
            return Some(Dependency::Clobber);
        }
        match op {
            Op::Alloca(_) if self.aliasing.object(region).root == inst => Some(Dependency::Def(self.undef())),
            _ if !op.can_access_memory() => None,
            Op::Load(access) if access.is_simple() => {
                // Nothing above the load that gives the pointer can use it. Beyond a join the scan goes on, since
                // what it spends there is taken from the other edges.
                if self.joins.is_empty() && self.aliasing.object(region).root == inst {
                    return Some(Dependency::Clobber);
                }
                let start = self.aliasing.region(body, body.operand(inst, 0), Extent::Onward);
                let is_same = self.aliasing.distance(start, region) == Some(0)
                    && self.aliasing.accessed(body, inst)?.extent == region.extent;
                (is_same && self.can_reuse_load(body, body.ty(inst)))
                    .then_some(Dependency::Def(AvailableValue::Load(inst)))
            }
            _ if !self.aliasing.effect(body, inst, region).writes() => None,
            _ => {
                let written = self.written_by(body, inst, region);
                if written.is_none() {
                    self.clobber = Some(inst);
                }
                Some(written.map_or(Dependency::Clobber, Dependency::Def))
            }
        }
    }

    fn undef(&self) -> AvailableValue {
        AvailableValue::Value(self.symbols.undef(self.ty).into())
    }

    fn converts_from(&self, body: &Body, ty: Type) -> bool {
        let hides_lanes = || ty.is_vector() && tracks_initialization(self.symbols, body);
        ty == self.ty || has_plain_bits(self.symbols, ty) && has_plain_bits(self.symbols, self.ty) && !hides_lanes()
    }

    fn can_reuse_load(&self, body: &Body, ty: Type) -> bool {
        ty == self.ty || self.converts_from(body, ty) && moves_exactly(self.symbols, body, ty)
    }

    /// What `writer` leaves in `region`, if it writes all of it.
    fn written_by(&mut self, body: &Body, writer: Inst, region: Region) -> Option<AvailableValue> {
        let folder = Folder::new(self.symbols, body.function());
        let constant = |constant: Const| AvailableValue::Value(constant.into());
        if let Op::Store(access) = body.op(writer) {
            let (stored, value) = (self.aliasing.accessed(body, writer)?, body.operand(writer, 0));
            let offset = self.aliasing.offset_within(stored, region).filter(|_| access.is_simple())?;
            if body.ty(value) == self.ty {
                return Some(AvailableValue::Value(value));
            }
            let folded = value.as_const().and_then(|value| folder.read(value, offset, self.ty)).map(constant);
            return folded
                .or_else(|| self.converts_from(body, body.ty(value)).then_some(AvailableValue::Store(writer, offset)));
        }
        if body.intrinsic(writer) == Some(Intrinsic::LIFETIME_START) {
            return (body.operand(writer, 0) == self.aliasing.object(region).root).then(|| self.undef());
        }
        let transfer = self.aliasing.transfer(body, writer)?;
        let offset = self.aliasing.offset_within(transfer.destination, region)?;
        if transfer.source.is_none() {
            return has_plain_bits(self.symbols, self.ty).then_some(AvailableValue::Memset(writer));
        }
        let source = body
            .operand(writer, 1)
            .as_global()
            .filter(|&global| self.symbols.global(global).as_variable().is_some_and(|variable| variable.constant))?;
        folder.read(self.symbols.definitive_initializer(source)?, offset, self.ty).map(constant)
    }

    /// The source on the edge from `predecessor`, of `region` as it is at the start of `block`.
    pub(super) fn on_edge(
        &mut self,
        body: &Body,
        predecessor: Block,
        block: Block,
        region: Region,
    ) -> Option<AvailableValue> {
        if !self.spend(EDGE_COST) {
            return None;
        }
        if !self.dom.is_reachable(body, predecessor) || self.dead_edges.is_dead(predecessor, block) {
            return Some(AvailableValue::Value(self.symbols.poison(self.ty).into()));
        }
        let region = self.aliasing.in_predecessor(body, region, block, predecessor)?;
        match self.scan(body, predecessor, body.last_inst(predecessor), region) {
            Dependency::Def(source) => Some(source),
            Dependency::Clobber => None,
            Dependency::NonLocal(block, region) => self.at_join(body, block, region),
        }
    }

    /// The source of `region` at the start of `block`, if every edge has one. A cycle back to a join that is still
    /// being searched changed nothing on the way, and so has that join's own value.
    pub(super) fn at_join(&mut self, body: &Body, block: Block, region: Region) -> Option<AvailableValue> {
        if let Some(seen) = self.joins.iter().position(|join| join.block == block && join.region == region) {
            return Some(AvailableValue::Join(seen));
        }
        let index = self.open_join(block, region)?;
        for predecessor in body.predecessors(block) {
            let source = self.input(body, index, predecessor)?;
            self.joins[index].inputs.push((source, predecessor));
        }
        Some(AvailableValue::Join(index))
    }

    pub(super) fn open_join(&mut self, block: Block, region: Region) -> Option<usize> {
        if !matches!(region.extent, Extent::Bytes(_)) {
            return None;
        }
        self.joins.push(Join { block, region, inputs: SmallVec::new() });
        Some(self.joins.len() - 1)
    }

    /// The input of join `index` from `predecessor`. Two edges from one block must agree.
    pub(super) fn input(&mut self, body: &Body, index: usize, predecessor: Block) -> Option<AvailableValue> {
        let Join { block, region, ref inputs } = self.joins[index];
        match inputs.iter().find(|&&(_, from)| from == predecessor) {
            Some(&(source, _)) => self.spend(EDGE_COST).then_some(source),
            None => self.on_edge(body, predecessor, block, region),
        }
    }
}

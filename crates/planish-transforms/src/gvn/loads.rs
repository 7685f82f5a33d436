//! Replacing a load by the values that reach it, and moving it up to the one edge that has none.

use planish_analysis::{Analyses, Facts, Region};
use planish_ir::{Block, Body, Inst, MdKind, Op, Position, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::available::{Reach, Search, Source, Trail};
use planish_utils::{ValueCoercer, erase_if_dead, prune_phis, weaken_to_cover};

/// How many instructions deep an address is recomputed on an edge.
const MAX_ADDRESS_DEPTH: u32 = 4;

pub(super) struct Loads<'module> {
    search: Search<'module>,
    reach: Reach,
    /// Loads that could move up if this critical edge had a block of its own.
    blocked: Vec<(Inst, Block, Block)>,
    removed: usize,
}

impl<'module> Loads<'module> {
    pub(super) fn new(body: &Body, analyses: &Analyses<'module>, reach: Reach) -> Self {
        Self { search: Search::new(body, analyses), reach, blocked: Vec::new(), removed: 0 }
    }

    /// Splits the edges that held loads back, and tries those again. Returns how many accesses went in all.
    pub(super) fn finish(self, body: &mut Body, analyses: &Analyses<'module>) -> usize {
        if self.blocked.is_empty() {
            return self.removed;
        }
        for &(_, source, target) in &self.blocked {
            let edge = body.successors(source).position(|successor| successor == target);
            edge.into_iter().for_each(|edge| _ = body.split_edge(source, edge));
        }
        let mut again = Self::new(body, analyses, self.reach);
        for (load, ..) in self.blocked {
            if body.contains(load) {
                again.visit_load(body, load);
            }
        }
        self.removed + again.removed
    }

    /// Drops what was worked out about addresses, which may have relied on a flag that is now gone.
    pub(super) fn forget_addresses(&mut self) {
        self.search.aliasing.forget();
        self.search.found = FxHashMap::default();
    }

    /// Erases a store of what was just loaded from the same place.
    pub(super) fn visit_store(&mut self, body: &mut Body, store: Inst) -> Option<()> {
        let (load, Op::Load(_)) = body.definition(body.operand(store, 0))? else { return None };
        // A store with a type of its own changes the type of the memory, and later loads may rely on that.
        let stored_type = body.attachment(store, MdKind::TBAA);
        if stored_type.is_some() && stored_type != body.attachment(load, MdKind::TBAA) {
            return None;
        }
        let aliasing = &mut self.search.aliasing;
        let (loaded, stored) = (aliasing.accessed(body, load)?, aliasing.accessed(body, store)?);
        // The store may change the type of the memory, so it cannot vouch for what it does not alias.
        let stored = (aliasing.distance(loaded, stored)? == 0).then_some(stored.untagged())?;
        if let Trail::Found(source) = self.search.start(body, store, stored, body.ty(load), Reach::Straight)
            && source == Source::Load(load)
        {
            body.erase(store);
            self.removed += 1 + erase_if_dead(body, self.search.symbols, load);
        }
        Some(())
    }

    pub(super) fn visit_load(&mut self, body: &mut Body, load: Inst) {
        if let Some(value) = self.value_of(body, load) {
            let address = body.operand(load, 0);
            body.replace_and_erase(load, value);
            erase_if_dead(body, self.search.symbols, address);
            self.removed += 1;
        }
    }

    fn value_of(&mut self, body: &mut Body, load: Inst) -> Option<Value> {
        let region = self.search.aliasing.accessed(body, load)?;
        let (block, region) = match self.search.start(body, load, region, body.ty(load), self.reach) {
            Trail::Found(source) => return Some(self.materialize(body, load, source)),
            Trail::Forks(block, region) if self.reach != Reach::Straight && body.ty(load) != Type::X86_AMX => {
                (block, region)
            }
            _ => return None,
        };
        if self.reach == Reach::Paths {
            self.complete_join(body, load, block, region)?;
        } else {
            self.search.at_join(body, block, region)?;
        }
        match self.sole_source(load) {
            Some(source) => Some(self.materialize(body, load, source)),
            None => (self.reach == Reach::Paths).then(|| self.build_phis(body, load)),
        }
    }

    /// The sources that the search ended at, apart from `load` itself on the way round a loop.
    fn leaves(&self, load: Inst) -> impl Iterator<Item = Source> {
        let sources = self.search.joins.iter().flat_map(|join| &join.inputs).map(|&(source, _)| source);
        sources.filter(move |&source| !matches!(source, Source::Join(_)) && source != Source::Load(load))
    }

    fn sole_source(&self, load: Inst) -> Option<Source> {
        let first = self.leaves(load).next()?;
        self.leaves(load).all(|source| source == first).then_some(first)
    }

    /// Finds a source on each edge into `block`. One edge may lack one, and gets a load of its own.
    fn complete_join(&mut self, body: &mut Body, load: Inst, block: Block, region: Region) -> Option<()> {
        let top = self.search.open_join(block, region)?;
        let mut lacking = None;
        for predecessor in body.predecessors(block) {
            let joins = self.search.joins.len();
            match self.search.input(body, top, predecessor) {
                Some(source) => self.search.joins[top].inputs.push((source, predecessor)),
                None if lacking.replace(predecessor).is_none() => self.search.joins.truncate(joins),
                None => return None,
            }
        }
        let Some(predecessor) = lacking else { return Some(()) };
        // The edge may be one on which a coroutine has suspended, and must leave its frame alone.
        let symbols = self.search.symbols;
        (!symbols.function_attrs(body.function()).has(symbols, planish_ir::AttrKind::PresplitCoroutine))
            .then_some(())?;
        (self.is_certain_from(body, block, load) && !self.only_slides(body, load, top)).then_some(())?;
        self.can_recompute(body, body.operand(load, 0), block, MAX_ADDRESS_DEPTH).then_some(())?;
        match body.op(body.terminator(predecessor)) {
            Op::Br => {}
            // Splitting the edge that closes a loop would cost a jump on every iteration.
            Op::CondBr if !self.search.dom.dominates(body, block, predecessor) => {
                self.blocked.push((load, predecessor, block));
                return None;
            }
            _ => return None,
        }
        let address = self.recompute(body, body.operand(load, 0), predecessor, block);
        let moved = body.insert_copy(Position::Before(body.terminator(predecessor)), load, |_| address);
        let kept = |kind, _| ![MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP].contains(&kind);
        body.set_attachments(moved, body.attachments(moved).retain(body.cx(), kept));
        self.search.joins[top].inputs.push((Source::Value(moved.into()), predecessor));
        Some(())
    }

    /// Whether `load` would only get the number that its loop loaded in the last iteration, as in the window of a
    /// filter. That saves little, and vectors are quicker loaded again than shuffled along.
    fn only_slides(&self, body: &Body, load: Inst, join: usize) -> bool {
        let join = &self.search.joins[join];
        !body.ty(load).is_ptr()
            && matches!(join.inputs[..], [(Source::Load(other), latch)] if other != load && self.search.dom.dominates(body, join.block, latch))
    }

    /// Whether `load` runs whenever `block` starts.
    fn is_certain_from(&self, body: &Body, block: Block, load: Inst) -> bool {
        let symbols = self.search.symbols;
        let following = |&inst: &Inst| match body.op(inst) {
            Op::Br => body.first_inst(body.targets(inst).next()?),
            op if op.is_exception_pad() || !symbols.always_continues(body, inst) => None,
            _ => body.next_inst(inst),
        };
        // The search came this way, so the walk is no longer than its budget.
        let is_only_way =
            |&inst: &Inst| body.block_of(inst) == block || body.single_predecessor(body.block_of(inst)).is_some();
        !Facts::new(symbols, body).are_loads_checked()
            && std::iter::successors(body.first_inst(block), following).take_while(is_only_way).any(|inst| inst == load)
    }

    /// The instruction that gives `value`, if it runs in `block` or later.
    fn defined_from(&self, body: &Body, value: Value, block: Block) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.search.dom.dominates(body, block, body.block_of(inst)))
    }

    fn can_recompute(&self, body: &Body, value: Value, block: Block, depth: u32) -> bool {
        self.defined_from(body, value, block).is_none_or(|inst| match body.op(inst) {
            Op::Phi => body.block_of(inst) == block,
            Op::Binary(op) if op.is_division() => false,
            Op::Gep(_) | Op::Cast(_) | Op::Binary(_) => {
                depth > 0 && body.operands(inst).all(|operand| self.can_recompute(body, operand, block, depth - 1))
            }
            _ => false,
        })
    }

    /// What `value` will be after the jump from `predecessor` to `block`, computed before that jump.
    fn recompute(&self, body: &mut Body, value: Value, predecessor: Block, block: Block) -> Value {
        let Some(inst) = self.defined_from(body, value, block) else { return value };
        if body.op(inst).is_phi() {
            return body.incoming_from(inst, predecessor).unwrap_or(value);
        }
        let old: SmallVec<[Value; 4]> = body.operands(inst).collect();
        let new: SmallVec<[Value; 4]> =
            old.iter().map(|&operand| self.recompute(body, operand, predecessor, block)).collect();
        let mut operands = new.into_iter();
        body.insert_copy(Position::Before(body.terminator(predecessor)), inst, |old| operands.next().unwrap_or(old))
            .into()
    }

    fn build_phis(&mut self, body: &mut Body, load: Inst) -> Value {
        let (ty, joins) = (body.ty(load), std::mem::take(&mut self.search.joins));
        let mut phis: Vec<Inst> = joins.iter().map(|join| body.at(Position::Start(join.block)).phi(ty, &[])).collect();
        let mut values = FxHashMap::<Source, Value>::default();
        for (join, &phi) in joins.iter().zip(&phis) {
            body.name_after(phi, load, "");
            // The sources are only weakened as far as this load needs, so the value is for loads like it.
            if join.region.tags == body.attachments(load) {
                self.search.found.insert((join.block, join.region, ty), phi.into());
            }
            for &(source, predecessor) in join.inputs.iter().rev() {
                let value = match source {
                    Source::Join(index) => phis[index].into(),
                    _ => *values.entry(source).or_insert_with(|| self.materialize(body, load, source)),
                };
                body.add_incoming(phi, value, predecessor);
            }
        }
        // The first phi may itself be needless; a use of it follows it to its replacement.
        let holder = body.before(load).freeze(phis[0]);
        body.replace_uses(load, phis[0]);
        prune_phis(body, &mut phis);
        let value = body.operand(holder, 0);
        body.erase(holder);
        value
    }

    /// The value that `load` gets from `source`, converted where the source is.
    fn materialize(&self, body: &mut Body, load: Inst, source: Source) -> Value {
        let (cx, ty) = (self.search.symbols.cx(), body.ty(load));
        match source {
            Source::Value(value) => value,
            Source::Load(earlier) => {
                weaken_to_cover(body, earlier, load);
                ValueCoercer { builder: &mut body.at(Position::After(earlier)), cx }.reinterpret(earlier.into(), ty)
            }
            Source::Store(store, offset) => {
                let stored = body.operand(store, 0);
                ValueCoercer { builder: &mut body.before(store), cx }.extract(stored, offset, ty)
            }
            Source::Fill(fill) => {
                let byte = body.operand(fill, 1);
                let mut bits = ValueCoercer { builder: &mut body.before(fill), cx };
                let bytes = bits.repeat(byte, cx.store_size(ty).min);
                bits.reinterpret(bytes, ty)
            }
            Source::Join(_) => unreachable!("a join becomes a phi"),
        }
    }
}

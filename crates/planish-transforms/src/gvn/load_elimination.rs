//! Redundant load elimination: replacing a load by the values that reach it, with phis where they differ.

use planish_analysis::Analyses;
use planish_ir::{Block, Body, Inst, MdKind, Op, Position, Type, Value, decline, explain, print};
use rustc_hash::FxHashMap;

use super::memory_dependence::{AvailableValue, Dependency, MemoryDependence, SearchScope};
use planish_utils::{ValueCoercer, erase_if_dead, prune_phis, weaken_to_cover};

pub(super) struct LoadElimination<'module> {
    pub(super) memdep: MemoryDependence<'module>,
    scope: SearchScope,
    /// Loads that could move up if this critical edge had a block of its own.
    pub(super) blocked_by_critical_edge: Vec<(Inst, Block, Block)>,
    removed: usize,
}

impl<'module> LoadElimination<'module> {
    pub(super) fn new(body: &Body, analyses: &Analyses<'module>, scope: SearchScope) -> Self {
        Self { memdep: MemoryDependence::new(body, analyses), scope, blocked_by_critical_edge: Vec::new(), removed: 0 }
    }

    /// Splits the critical edges that blocked load PRE, and retries it. Returns how many accesses were removed in all.
    pub(super) fn finish(self, body: &mut Body, analyses: &Analyses<'module>) -> usize {
        if self.blocked_by_critical_edge.is_empty() {
            return self.removed;
        }
        for &(_, source, target) in &self.blocked_by_critical_edge {
            let edge = body.successors(source).position(|successor| successor == target);
            if let Some(edge) = edge {
                body.split_edge(source, edge);
            }
        }
        let mut again = Self::new(body, analyses, self.scope);
        for (load, ..) in self.blocked_by_critical_edge {
            if body.contains(load) {
                again.visit_load(body, load);
            }
        }
        self.removed + again.removed
    }

    /// Drops what was worked out about addresses, which may have relied on a flag that is now gone.
    pub(super) fn forget_addresses(&mut self) {
        self.memdep.aliasing.forget();
        self.memdep.found = FxHashMap::default();
    }

    /// Erases a store of what was just loaded from the same place.
    pub(super) fn visit_store(&mut self, body: &mut Body, store: Inst) -> Option<()> {
        let (load, Op::Load(_)) = body.definition(body.operand(store, 0))? else { return None };
        // A store with a type of its own changes the type of the memory, and later loads may rely on that.
        let stored_type = body.attachment(store, MdKind::TBAA);
        if stored_type.is_some() && stored_type != body.attachment(load, MdKind::TBAA) {
            return None;
        }
        let aliasing = &mut self.memdep.aliasing;
        let (loaded, stored) = (aliasing.accessed(body, load)?, aliasing.accessed(body, store)?);
        // Ignore the store's TBAA tag: a write of another type in between still makes the store necessary.
        let stored = (aliasing.distance(loaded, stored)? == 0).then_some(stored.untagged())?;
        if let Dependency::Def(source) =
            self.memdep.start(body, store, stored, body.ty(load), SearchScope::SinglePredecessors)
            && source == AvailableValue::Load(load)
        {
            explain!(body, store, "erased: the memory holds that value already");
            body.erase(store);
            self.removed += 1 + erase_if_dead(body, self.memdep.symbols, load);
        }
        Some(())
    }

    pub(super) fn visit_load(&mut self, body: &mut Body, load: Inst) {
        let Some(value) = self.value_of(body, load) else {
            return decline!(body, load, "stays: {}", self.memdep.why_unknown(body));
        };
        explain!(body, load, "replaced by {}", print::quoted(body, value));
        let address = body.operand(load, 0);
        body.replace_and_erase(load, value);
        erase_if_dead(body, self.memdep.symbols, address);
        self.removed += 1;
    }

    #[doc(alias("processLoad", "processNonLocalLoad"))]
    fn value_of(&mut self, body: &mut Body, load: Inst) -> Option<Value> {
        let region = self.memdep.aliasing.accessed(body, load)?;
        let (block, region) = match self.memdep.start(body, load, region, body.ty(load), self.scope) {
            Dependency::Def(source) => return Some(self.materialize(body, load, source)),
            Dependency::NonLocal(block, region)
                if self.scope != SearchScope::SinglePredecessors && body.ty(load) != Type::X86_AMX =>
            {
                (block, region)
            }
            _ => return None,
        };
        if self.scope == SearchScope::AllPaths {
            self.perform_load_pre(body, load, block, region)?;
        } else {
            self.memdep.at_join(body, block, region)?;
        }
        match self.sole_source(body, load) {
            Some(source) => Some(self.materialize(body, load, source)),
            None => (self.scope == SearchScope::AllPaths).then(|| self.build_phis(body, load)),
        }
    }

    /// The sources that the search ended at, apart from `load` itself on the way round a loop.
    fn leaves(&self, load: Inst) -> impl Iterator<Item = AvailableValue> {
        let sources = self.memdep.joins.iter().flat_map(|join| &join.inputs).map(|&(source, _)| source);
        sources
            .filter(move |&source| !matches!(source, AvailableValue::Join(_)) && source != AvailableValue::Load(load))
    }

    /// The source on every path that gives more than poison, if it is available at `load`.
    fn sole_source(&self, body: &Body, load: Inst) -> Option<AvailableValue> {
        let poison = AvailableValue::Value(body.cx().poison(body.ty(load)).into());
        let mut sources = self.leaves(load).filter(|&source| source != poison);
        let only = sources.next().filter(|&first| sources.all(|source| source == first))?;
        if !self.leaves(load).any(|source| source == poison) {
            return Some(only);
        }
        let definition = match only {
            AvailableValue::Value(value) => value.as_inst(),
            AvailableValue::Load(inst) | AvailableValue::Store(inst, _) | AvailableValue::Memset(inst) => Some(inst),
            AvailableValue::Join(_) => return None,
        };
        // What dominates every join of the search cannot have run again on the way.
        let is_above = |inst: Inst, block: Block| {
            body.block_of(inst) != block
                && body.first_inst(block).is_some_and(|first| self.memdep.dom.dominates_inst(body, inst, first))
        };
        definition.is_none_or(|inst| self.memdep.joins.iter().all(|join| is_above(inst, join.block))).then_some(only)
    }

    #[doc(alias = "ConstructSSAForLoadSet")]
    fn build_phis(&mut self, body: &mut Body, load: Inst) -> Value {
        let (ty, joins) = (body.ty(load), std::mem::take(&mut self.memdep.joins));
        let mut phis: Vec<Inst> = joins.iter().map(|join| body.at(Position::Start(join.block)).phi(ty, &[])).collect();
        let mut values = FxHashMap::<AvailableValue, Value>::default();
        for (join, &phi) in joins.iter().zip(&phis) {
            body.name_after(phi, load, "");
            // The sources lose only the metadata that this load lacks, so cache the phi just for loads with the same.
            if join.region.tags == body.attachments(load) {
                self.memdep.found.insert((join.block, join.region, ty), phi.into());
            }
            for &(source, predecessor) in join.inputs.iter().rev() {
                let value = match source {
                    AvailableValue::Join(index) => phis[index].into(),
                    _ => *values.entry(source).or_insert_with(|| self.materialize(body, load, source)),
                };
                body.add_incoming(phi, value, predecessor);
            }
        }
        // Pruning may replace the first phi. A temporary use tracks what it becomes.
        let holder = body.before(load).freeze(phis[0]);
        body.replace_uses(load, phis[0]);
        prune_phis(body, &mut phis);
        let value = body.operand(holder, 0);
        body.erase(holder);
        value
    }

    /// The value that `load` gets from `source`, converted where the source is.
    fn materialize(&self, body: &mut Body, load: Inst, source: AvailableValue) -> Value {
        let (cx, ty) = (self.memdep.symbols.cx(), body.ty(load));
        match source {
            AvailableValue::Value(value) => value,
            AvailableValue::Load(earlier) => {
                weaken_to_cover(body, earlier, load);
                ValueCoercer { builder: &mut body.at(Position::After(earlier)), cx }.reinterpret(earlier.into(), ty)
            }
            AvailableValue::Store(store, offset) => {
                let stored = body.operand(store, 0);
                ValueCoercer { builder: &mut body.before(store), cx }.extract(stored, offset, ty)
            }
            AvailableValue::Memset(fill) => {
                let byte = body.operand(fill, 1);
                let mut bits = ValueCoercer { builder: &mut body.before(fill), cx };
                let bytes = bits.repeat(byte, cx.store_size(ty).min);
                bits.reinterpret(bytes, ty)
            }
            AvailableValue::Join(_) => unreachable!("a join becomes a phi"),
        }
    }
}

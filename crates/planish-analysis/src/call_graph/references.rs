//! Reference edges: a function whose address is taken, or is in a constant table such as a vtable, may come to be
//! called directly once the code that takes it is inlined and simplified.

use planish_ir::{Body, Global, Symbols};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CallGraph, is_callee, strong_components};

/// Each user of a table gets an edge to each function in it, so a larger one is ignored.
const MAX_TABLE: usize = 128;

impl CallGraph {
    /// Counts a reference to a function that `is_picked` as a call, unless that would close a cycle. The components
    /// keep their members and heights, but come after what they refer to wherever the calls allow it.
    #[doc(hidden)]
    pub fn add_references(&mut self, symbols: &Symbols, bodies: &[&Body], is_picked: impl Fn(u32) -> bool + Sync) {
        let tables = self.tables(symbols, &is_picked);
        let references = planish_parallel::map(bodies, |body| self.references_in(body, &tables, &is_picked));
        if references.iter().all(Vec::is_empty) {
            return;
        }
        let rank = self.rank_components(&references);
        self.is_referenced = vec![false; bodies.len()];
        for (user, referenced) in references.into_iter().enumerate().filter(|(_, all)| !all.is_empty()) {
            let mut seen: FxHashSet<u32> = self.callees[user].iter().copied().collect();
            for function in referenced {
                self.is_referenced[function as usize] = true;
                if rank[function as usize] < rank[user] && seen.insert(function) {
                    self.callees[user].push(function);
                }
            }
        }
        let old = std::mem::take(&mut self.places);
        self.find_components();
        for (place, old) in self.places.iter_mut().zip(old) {
            place.height = old.height;
        }
    }

    /// Whether [`Self::add_references`] saw a reference to function `number`.
    #[doc(hidden)]
    pub fn is_referenced(&self, number: u32) -> bool {
        self.is_referenced.get(number as usize) == Some(&true)
    }

    /// The constant variables that hold picked functions, with those.
    fn tables(&self, symbols: &Symbols, is_picked: impl Fn(u32) -> bool) -> FxHashMap<Global, Vec<u32>> {
        let mut tables = FxHashMap::default();
        for global in symbols.variables() {
            let variable = symbols.global(global).as_variable().filter(|variable| variable.constant);
            let Some(contents) = variable.and_then(|variable| variable.initializer) else { continue };
            let mut entries = Vec::new();
            symbols.for_each_global_in(contents, &mut FxHashSet::default(), |entry| {
                entries.extend(self.number(entry).filter(|&number| is_picked(number)));
            });
            if (1..=MAX_TABLE).contains(&entries.len()) {
                tables.insert(global, entries);
            }
        }
        tables
    }

    fn references_in(
        &self,
        body: &Body,
        tables: &FxHashMap<Global, Vec<u32>>,
        is_picked: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        let (mut referenced, mut seen) = (Vec::new(), FxHashSet::default());
        for (global, operand) in body.mentioned_globals() {
            if let Some(number) = self.number(global) {
                if !is_callee(body, global, operand) && is_picked(number) && seen.insert(global) {
                    referenced.push(number);
                }
            } else if let Some(entries) = tables.get(&global)
                && seen.insert(global)
            {
                referenced.extend(entries);
            }
        }
        referenced
    }

    /// For each function, the place of its component in an order that all calls follow, and most `references`.
    fn rank_components(&self, references: &[Vec<u32>]) -> Vec<u32> {
        let all_edges: Vec<Vec<u32>> = self
            .callees
            .iter()
            .zip(references)
            .map(|(called, referenced)| [&called[..], referenced].concat())
            .collect();
        let preferred = strong_components(&all_edges).concat();
        super::rank_callees_first(&preferred, |caller| self.callees(caller).iter().copied())
    }
}

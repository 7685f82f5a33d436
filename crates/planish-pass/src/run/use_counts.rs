//! Counts the uses of each function while the inliner runs, so that a dead function is freed at once.
//! Otherwise every level of a nest of inlined functions would be in memory together.

use std::sync::{Mutex, PoisonError};

use planish_analysis::CallGraph;
use planish_ir::{Global, Str, Symbols};
use rustc_hash::FxHashMap;

/// A function's new uses are counted before its old ones are dropped, so a count of zero is final, and which
/// functions reach it does not depend on timing.
pub(super) struct UseCounts(Mutex<Vec<Entry>>);

struct Entry {
    uses: usize,
    /// Whether it may be erased once it has no uses.
    is_discardable: bool,
    /// The functions that it refers to, once it is finished.
    references: Option<Vec<u32>>,
}

impl Entry {
    fn is_dead(&self) -> bool {
        self.is_discardable && self.uses == 0
    }
}

impl UseCounts {
    pub(super) fn new(symbols: &Symbols, graph: &CallGraph) -> Self {
        let mut comdat_sizes = FxHashMap::<Str, usize>::default();
        for comdat in symbols.globals().iter().filter_map(|&global| symbols.global(global).comdat) {
            *comdat_sizes.entry(comdat.name).or_default() += 1;
        }
        let entry = |(number, &function)| {
            let (data, uses) = (symbols.global(function), graph.mentions(number) as usize);
            let stands_alone = data.comdat.is_none_or(|comdat| comdat_sizes[&comdat.name] == 1);
            Entry { uses, is_discardable: uses > 0 && data.linkage.is_discardable() && stands_alone, references: None }
        };
        Self(Mutex::new((0..).zip(graph.functions()).map(entry).collect()))
    }

    /// Records finished functions, each with those that it now refers to. Returns the finished ones that are now dead.
    pub(super) fn update(&self, graph: &CallGraph, finished: Vec<(u32, Vec<u32>)>) -> Vec<u32> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut dropped, mut dead) = (Vec::new(), Vec::new());
        for (function, references) in finished {
            for &used in &references {
                entries[used as usize].uses += 1;
            }
            dropped.extend(graph.mentioned_by(function));
            // Add a temporary use, so that the loop below also frees a function that was dead before it finished.
            let entry = &mut entries[function as usize];
            entry.uses += 1;
            entry.references = Some(references);
            dropped.push(function);
        }
        while let Some(function) = dropped.pop() {
            let entry = &mut entries[function as usize];
            entry.uses -= 1;
            if entry.is_dead()
                && let Some(references) = entry.references.take()
            {
                dropped.extend(references);
                dead.push(function);
            }
        }
        dead
    }

    pub(super) fn into_dead(self, graph: &CallGraph) -> Vec<Global> {
        let entries = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        entries
            .iter()
            .zip(graph.functions())
            .filter(|(entry, _)| entry.is_dead())
            .map(|(_, &function)| function)
            .collect()
    }
}

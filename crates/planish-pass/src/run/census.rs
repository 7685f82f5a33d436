//! Counting who names each function while the inliner runs, so that one that is no longer needed is freed at once.
//! Otherwise every level of a nest of inlined functions would be in memory together.

use std::sync::{Mutex, PoisonError};

use planish_analysis::CallGraph;
use planish_ir::{Global, Str, Symbols};
use rustc_hash::FxHashMap;

/// A function's new mentions are counted before its old ones are dropped, so a count of zero is final, and which
/// functions reach it does not depend on timing.
pub(super) struct Census(Mutex<Vec<Entry>>);

struct Entry {
    mentions: usize,
    /// Whether it may go when its last mention does.
    is_discardable: bool,
    /// What it names, once it is finished.
    names: Option<Vec<u32>>,
}

impl Entry {
    fn is_unnamed(&self) -> bool {
        self.is_discardable && self.mentions == 0
    }
}

impl Census {
    pub(super) fn new(symbols: &Symbols, graph: &CallGraph) -> Self {
        let mut comdat_sizes = FxHashMap::<Str, usize>::default();
        for comdat in symbols.globals().iter().filter_map(|&global| symbols.global(global).comdat) {
            *comdat_sizes.entry(comdat.name).or_default() += 1;
        }
        let entry = |(number, &function)| {
            let (data, mentions) = (symbols.global(function), graph.mentions(number) as usize);
            let stands_alone = data.comdat.is_none_or(|comdat| comdat_sizes[&comdat.name] == 1);
            Entry {
                mentions,
                is_discardable: mentions > 0 && data.linkage.is_discardable() && stands_alone,
                names: None,
            }
        };
        Self(Mutex::new((0..).zip(graph.functions()).map(entry).collect()))
    }

    /// Takes note of functions that are finished, and of what each now names. Returns the finished ones to free.
    pub(super) fn update(&self, graph: &CallGraph, finished: Vec<(u32, Vec<u32>)>) -> Vec<u32> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut dropped, mut unnamed) = (Vec::new(), Vec::new());
        for (function, names) in finished {
            names.iter().for_each(|&named| entries[named as usize].mentions += 1);
            dropped.extend(graph.mentioned_by(function));
            // A mention of its own, dropped with the rest, frees it below if it is unnamed already.
            let entry = &mut entries[function as usize];
            (entry.mentions, entry.names) = (entry.mentions + 1, Some(names));
            dropped.push(function);
        }
        while let Some(function) = dropped.pop() {
            let entry = &mut entries[function as usize];
            entry.mentions -= 1;
            if entry.is_unnamed()
                && let Some(names) = entry.names.take()
            {
                dropped.extend(names);
                unnamed.push(function);
            }
        }
        unnamed
    }

    pub(super) fn into_unnamed(self, graph: &CallGraph) -> Vec<Global> {
        let entries = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        entries
            .iter()
            .zip(graph.functions())
            .filter(|(entry, _)| entry.is_unnamed())
            .map(|(_, &function)| function)
            .collect()
    }
}

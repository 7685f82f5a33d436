//! The search: which candidates are made, in what order, and which are kept.
//!
//! The result is that of trying the candidates one by one. Other threads only work ahead, on the guess that the
//! candidates before theirs will fail.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use planish_ir::{Body, Global, Module};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::selection::Selection;
use crate::steps::{self, Edit, Step};
use crate::{Error, Options, Reduced};

/// With no more items than this, trying groups of them costs more tests than it saves.
const FEW_ITEMS: usize = 3;

/// A module as bitcode, from which each thread reads a copy of its own.
struct Snapshot {
    bitcode: Vec<u8>,
}

impl Snapshot {
    fn new(module: &Module) -> Result<Self, String> {
        planish_verify::verify_module(module).map_err(|report| report.to_string())?;
        let mut bitcode = Vec::new();
        planish_bitcode::write(module, &mut bitcode).map_err(|error| error.to_string())?;
        Ok(Self { bitcode })
    }

    fn read(&self) -> Result<Module, String> {
        planish_bitcode::read(&self.bitcode).map_err(|error| error.to_string())
    }

    /// A copy of a module that was kept.
    fn copy(&self) -> Module {
        self.read().expect("it was read once, for the test")
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.bitcode.hash(&mut hasher);
        hasher.finish()
    }
}

pub(crate) struct Search<'a> {
    options: &'a Options<'a>,
    is_interesting: &'a (dyn Fn(Module) -> bool + Sync),
    best: Snapshot,
    /// The fingerprints of the modules that were kept or that failed the test. None is worth testing again.
    settled: Mutex<FxHashSet<u64>>,
    attempts: usize,
}

impl<'a> Search<'a> {
    /// Finds a first module that passes the test: a part of `input` around the focus, or all of it.
    pub(crate) fn start(
        input: &Module,
        options: &'a Options,
        is_interesting: &'a (dyn Fn(Module) -> bool + Sync),
    ) -> Result<Self, Error> {
        let best = Snapshot::new(input).map_err(Error::BadInput)?;
        let mut search = Self { options, is_interesting, best, settled: Mutex::default(), attempts: 0 };
        if options.focus.is_some_and(|focus| search.cut_to(input, focus)) {
            return Ok(search);
        }
        if !is_interesting(search.best.read().map_err(Error::BadInput)?) {
            return Err(Error::NotInteresting);
        }
        search.note_progress();
        Ok(search)
    }

    fn cut_to(&mut self, input: &Module, focus: Global) -> bool {
        let Some(position) = input.functions().position(|function| function == focus) else { return false };
        for keeps_callees in [false, true] {
            if self.attempts_left() == 0 {
                break;
            }
            self.attempts += 1;
            let Ok(mut module) = self.best.read() else { break };
            let focus = module.functions().nth(position).expect("bitcode keeps the functions in order");
            steps::isolate(&mut module, focus, keeps_callees);
            if self.keep_if_interesting(module) {
                return true;
            }
        }
        false
    }

    /// Goes round the steps until each has failed on the same module.
    pub(crate) fn run(mut self) -> Reduced {
        let mut failures = 0;
        for step in steps::ALL.iter().cycle() {
            let is_smaller = match *step {
                Step::Halving(edit) => self.run_step(edit, usize::MAX),
                Step::Singly(edit) => self.run_step(edit, 1),
                Step::Simplify => self.simplify(),
            };
            if self.attempts_left() == 0 {
                break;
            }
            failures = if is_smaller { 0 } else { failures + 1 };
            if failures == steps::ALL.len() {
                break;
            }
        }
        Reduced { module: self.best.copy(), attempts: self.attempts, is_minimal: failures == steps::ALL.len() }
    }

    fn simplify(&mut self) -> bool {
        let Some(simplify) = self.options.simplify.filter(|_| self.attempts_left() > 0) else { return false };
        let size = |module: &Module| module.bodies().map(Body::inst_count).sum::<usize>();
        let mut module = self.best.copy();
        let old_size = size(&module);
        self.attempts += 1;
        let is_smaller = simplify(&mut module) && size(&module) < old_size;
        is_smaller && self.keep_if_interesting(module)
    }

    fn keep_if_interesting(&mut self, module: Module) -> bool {
        self.test(module).map(|candidate| self.keep(candidate)).is_some()
    }

    /// Tries at most `max_size` items at once, and returns whether any went.
    fn run_step(&mut self, step: Edit, max_size: usize) -> bool {
        let mut count = self.count_items(step);
        let mut next = Chunk { size: count.min(max_size), end: count };
        let mut is_smaller = false;
        loop {
            let mut plan = next.and_following(count);
            // After a success, removing all that is left would come to what failed at first.
            plan.retain(|chunk| !is_smaller || chunk.items().len() < count);
            let Some(removed) = self.keep_first(step, &plan) else { return is_smaller };
            if removed.items().len() == count {
                return true;
            }
            is_smaller = true;
            count = self.count_items(step);
            next = Chunk { size: removed.size, end: removed.items().start.min(count) };
        }
    }

    fn count_items(&self, step: Edit) -> usize {
        let mut selection = Selection::none();
        step(&mut self.best.copy(), &mut selection);
        selection.offered()
    }

    /// Keeps the first candidate of `plan` that passes the test, and returns its entry.
    fn keep_first(&mut self, step: Edit, plan: &[Chunk]) -> Option<Chunk> {
        let plan = &plan[..plan.len().min(self.attempts_left())];
        let (next, first_found) = (AtomicUsize::new(0), AtomicUsize::new(plan.len()));
        let work = |_| {
            loop {
                let index = next.fetch_add(1, Relaxed);
                if index >= first_found.load(Relaxed) || self.is_stopped() {
                    return None;
                }
                let mut module = self.best.copy();
                step(&mut module, &mut Selection::new(plan[index].items()));
                if let Some(candidate) = self.test(module) {
                    first_found.fetch_min(index, Relaxed);
                    return Some((index, candidate));
                }
            }
        };
        let workers = (0..rayon::current_num_threads().min(plan.len())).into_par_iter().with_max_len(1);
        let Some((index, candidate)) = workers.filter_map(work).min_by_key(|&(index, _)| index) else {
            self.attempts += plan.len();
            return None;
        };
        self.attempts += index + 1;
        self.keep(candidate);
        Some(plan[index])
    }

    /// The snapshot of `module`, if it is valid, new and interesting.
    fn test(&self, module: Module) -> Option<Snapshot> {
        let candidate = Snapshot::new(&module).ok()?;
        drop(module);
        let fingerprint = candidate.fingerprint();
        if self.settled().contains(&fingerprint) {
            return None;
        }
        if candidate.read().is_ok_and(self.is_interesting) {
            return Some(candidate);
        }
        self.settled().insert(fingerprint);
        None
    }

    fn keep(&mut self, candidate: Snapshot) {
        self.best = candidate;
        self.note_progress();
    }

    fn note_progress(&self) {
        self.settled().insert(self.best.fingerprint());
        if let Some(on_progress) = self.options.on_progress {
            on_progress(&self.best.copy());
        }
    }

    fn settled(&self) -> std::sync::MutexGuard<'_, FxHashSet<u64>> {
        self.settled.lock().expect("nothing panics under the lock")
    }

    fn is_stopped(&self) -> bool {
        self.options.stop.is_some_and(|stop| stop.load(Relaxed))
    }

    fn attempts_left(&self) -> usize {
        if self.is_stopped() { 0 } else { self.options.max_attempts.unwrap_or(usize::MAX) - self.attempts }
    }
}

/// The `size` items before `end`, or as many as there are.
#[derive(Clone, Copy)]
struct Chunk {
    size: usize,
    end: usize,
}

impl Chunk {
    fn items(self) -> Range<usize> {
        self.end.saturating_sub(self.size)..self.end
    }

    /// This chunk and all that follow it if none can go. They run from the last item to the first, so that users go
    /// before what they use and a success renumbers no chunk still to come. Then they run again at half the size.
    fn and_following(self, count: usize) -> Vec<Self> {
        let mut plan = Vec::new();
        let Self { mut size, mut end } = self;
        loop {
            plan.extend((1..=end).rev().step_by(size.max(1)).map(|end| Self { size, end }));
            size = size.min(count);
            if size <= 1 {
                return plan;
            }
            (size, end) = (if count <= FEW_ITEMS { 1 } else { size.div_ceil(2) }, count);
        }
    }
}

//! Fork and join on the current `rayon` pool, with the work and span of what was run.
//!
//! The *work* of a computation is the CPU time of all its tasks, and its *span* is that of the longest chain of tasks
//! that wait for one another. Both are read from the clocks of the threads, and tasks are cut alike on any number of
//! threads, so one busy core can tell what 64 would gain.
//!
//! Parallel work that does not go through this crate counts as serial on the thread that starts it, and not at all on
//! the others.

mod clock;
mod meter;
mod stages;

use std::sync::{Mutex, PoisonError};

pub use meter::{Fork, TaskGraph, WorkSpan, measure};
use rayon::prelude::*;
pub use stages::Stages;

/// A loop is cut into about this many tasks: enough for any machine, and few enough to cost nothing.
const TASKS_PER_LOOP: usize = 512;

/// The result of `task` for each of `items`, in their order.
pub fn map<Items, R: Send>(items: Items, task: impl Fn(Items::Item) -> R + Sync) -> Vec<R>
where
    Items: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    map_with(items, || (), |(), item| task(item))
}

/// [`map`], with scratch state that `init` makes for each thread. No result may depend on what it held before.
pub fn map_with<Items, State: Send, R: Send>(
    items: Items,
    init: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, Items::Item) -> R + Sync,
) -> Vec<R>
where
    Items: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    run_loop(items, init, task).0
}

/// Adds each of `items` to one of a few states that `init` makes. Which one, and in what order, depends on timing.
pub fn fold<Items, State: Send>(
    items: Items,
    init: impl Fn() -> State + Sync,
    add: impl Fn(&mut State, Items::Item) + Sync,
) -> Vec<State>
where
    Items: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    run_loop(items, init, add).1
}

fn run_loop<Items, State: Send, R: Send>(
    items: Items,
    init: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, Items::Item) -> R + Sync,
) -> (Vec<R>, Vec<State>)
where
    Items: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    let (items, idle, fork) = (items.into_par_iter(), Mutex::new(Vec::new()), Fork::new());
    let run_length = items.len().div_ceil(TASKS_PER_LOOP);
    let begin_run = || {
        let strand = fork.strand();
        let state = idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        (strand, Loan { state: Some(state.unwrap_or_else(&init)), idle: &idle })
    };
    let runs = items.with_min_len(run_length).with_max_len(run_length);
    let results = runs.map_init(begin_run, |(_, loan), item| task(loan.state(), item));
    (results.collect(), idle.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// A state that goes back among the `idle` ones when its run of items ends.
struct Loan<'a, State> {
    state: Option<State>,
    idle: &'a Mutex<Vec<State>>,
}

impl<State> Loan<'_, State> {
    fn state(&mut self) -> &mut State {
        self.state.as_mut().expect("only `drop` takes it")
    }
}

impl<State> Drop for Loan<'_, State> {
    fn drop(&mut self) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(self.state.take());
    }
}

/// The results of both tasks.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    let fork = Fork::new();
    rayon::join(|| fork.task(first), || fork.task(second))
}

planish_source::bundle!();

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::clock::advance;

    /// The work and span of `run` in seconds, which must be the same on one thread and on several.
    fn seconds(run: impl Fn() + Sync) -> (u64, u64) {
        let [one, several] = [1, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| measure(&run).1)
        });
        assert_eq!(one, several);
        (one.work.as_secs(), one.span.as_secs())
    }

    #[test]
    fn a_loop_adds_its_longest_task_to_the_span() {
        let run = || {
            advance(1);
            assert_eq!(map([3, 7, 5], |seconds| (advance(seconds), seconds).1), [3, 7, 5]);
            advance(2);
        };
        assert_eq!(seconds(run), (18, 10));
    }

    #[test]
    fn a_long_loop_is_timed_in_the_runs_that_it_is_scheduled_in() {
        assert_eq!(seconds(|| drop(map(0..4 * TASKS_PER_LOOP, |_| advance(1)))), (4 * TASKS_PER_LOOP as u64, 4));
    }

    #[test]
    fn a_thread_keeps_its_state_from_one_run_of_items_to_the_next() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let sums = pool.install(|| fold(0..10_000_u32, || 0, |sum, item| *sum += item));
        assert!(sums.len() <= 3 && sums.iter().sum::<u32>() == (0..10_000).sum(), "{sums:?}");
    }

    #[test]
    fn forks_and_measurements_nest() {
        let inner = || {
            advance(1);
            let (_, cost) = measure(|| map([2, 4], advance));
            assert_eq!(cost, WorkSpan { work: Duration::from_secs(6), span: Duration::from_secs(4) });
        };
        assert_eq!(seconds(|| _ = join(inner, || advance(3))), (10, 5));
    }

    #[test]
    fn a_task_of_a_graph_starts_when_the_last_that_it_waits_for_ends() {
        let run = || {
            let graph = TaskGraph::new(4);
            for (task, waiting, seconds) in [(0, &[2][..], 5), (1, &[2, 3], 1), (2, &[], 2), (3, &[], 4)] {
                graph.task(task, waiting, || advance(seconds));
            }
        };
        assert_eq!(seconds(run), (12, 7));
    }

    #[test]
    fn the_table_ends_with_the_speed_up_to_expect() {
        let mut stages = Stages::new(true);
        stages.run("reading", || advance(1));
        stages.run("passes", || map(0..64, |_| advance(1)));
        let table = stages.to_string();
        for line in ["64.0000 s    1.0000 s  passes", "Work over chain: 32.5", "10.9 on 16 cores, 21.8 on 64"] {
            assert!(table.contains(line), "{table}");
        }
    }
}
